//! Who the calling thread is, found without the global allocator.

use crate::memory::Text;

/// Whether this is the thread that the process started with.
pub(super) fn is_main() -> bool {
    #[cfg(any(target_os = "linux", target_os = "android"))]
    // SAFETY: `gettid` takes no argument and cannot fail.
    return unsafe { libc::syscall(libc::SYS_gettid) } as u32 == std::process::id();

    #[cfg(target_vendor = "apple")]
    // SAFETY: it takes no argument and cannot fail.
    return unsafe { libc::pthread_main_np() } != 0;

    #[cfg(not(any(target_os = "linux", target_os = "android", target_vendor = "apple")))]
    return cfg!(target_family = "wasm") || std::thread::current().name() == Some("main");
}

pub(super) fn name() -> Text {
    let given = given_name();
    match given.as_str() {
        _ if is_main() => Text::of(format_args!("main")),
        "" => Text::of(format_args!("(unnamed)")),
        _ => given,
    }
}

fn std_name() -> Text {
    Text::of(format_args!(
        "{}",
        std::thread::current().name().unwrap_or_default()
    ))
}

#[rustversion::since(1.93)]
fn given_name() -> Text {
    std_name()
}

/// Before Rust 1.93, `thread::current` can abort if an allocator calls it while a thread starts.
/// The system's copy of the name is safe to ask for, but Linux keeps only 15 bytes of it.
#[rustversion::before(1.93)]
fn given_name() -> Text {
    #[cfg(any(target_os = "linux", target_vendor = "apple"))]
    {
        let _ = std_name;
        let mut name = [0_u8; 64];
        // SAFETY: the buffer is writable for the length given.
        unsafe {
            libc::pthread_getname_np(libc::pthread_self(), name.as_mut_ptr().cast(), name.len())
        };
        let text = name.utf8_chunks().next().map_or("", |chunk| chunk.valid());
        Text::of(format_args!("{}", text.trim_end_matches('\0')))
    }
    #[cfg(not(any(target_os = "linux", target_vendor = "apple")))]
    std_name()
}
