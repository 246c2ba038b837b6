//! The processor's tick counter.

pub(super) use imp::is_trustworthy;
pub(crate) use imp::ticks;

pub(super) const EXISTS: bool = cfg!(any(target_arch = "x86_64", target_arch = "aarch64"));

#[cfg(target_arch = "x86_64")]
mod imp {
    #[inline(always)]
    pub(crate) fn ticks() -> u64 {
        // SAFETY: every x86-64 processor has the instruction.
        unsafe { std::arch::x86_64::_rdtsc() }
    }

    /// Linux checks that the counter is steady and agrees between cores, and offers it only then.
    #[cfg(target_os = "linux")]
    pub(crate) fn is_trustworthy() -> bool {
        use std::io::Read;

        let path = "/sys/devices/system/clocksource/clocksource0/available_clocksource";
        let mut names = [0; 256];
        let read = std::fs::File::open(path).and_then(|mut file| file.read(&mut names));
        read.is_ok() && names.split(u8::is_ascii_whitespace).any(|n| n == b"tsc")
    }

    /// The processor's own word that the counter is invariant.
    #[cfg(not(target_os = "linux"))]
    #[allow(unused_unsafe, reason = "`__cpuid` is safe in newer versions of Rust")]
    pub(crate) fn is_trustworthy() -> bool {
        use std::arch::x86_64::__cpuid;

        const POWER: u32 = 0x8000_0007;
        // SAFETY: every x86-64 processor has the instruction.
        unsafe { __cpuid(0x8000_0000).eax >= POWER && __cpuid(POWER).edx & 1 << 8 != 0 }
    }
}

#[cfg(target_arch = "aarch64")]
mod imp {
    #[inline(always)]
    pub(crate) fn ticks() -> u64 {
        let ticks;
        // SAFETY: Linux, macOS and Windows let programs read the virtual counter.
        unsafe { std::arch::asm!("mrs {}, cntvct_el0", out(reg) ticks, options(nomem, nostack)) };
        ticks
    }

    /// The architecture requires one steady counter for all cores.
    pub(crate) fn is_trustworthy() -> bool {
        true
    }
}

#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
mod imp {
    pub(crate) fn ticks() -> u64 {
        0
    }

    pub(crate) fn is_trustworthy() -> bool {
        false
    }
}
