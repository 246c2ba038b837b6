//! Symbol names for compiled methods.

use std::fmt::Write;

const MAX_PREFIX: usize = 32;
const MAX_PATH: usize = 64;
const MAX_METHOD: usize = 96;

/// A symbol for a compiled method: `_`, the prefix, the id, a short path and the method.
///
/// The name is a C identifier of at most 215 bytes, and is unique if `id` is. The path loses
/// everything through its last `lib` folder and its last version folder. Operators are spelled out,
/// letters beyond ASCII become their code points, and anything else becomes `_`.
///
/// ```
/// use counters_core::jit::code_name;
///
/// let path = "/gems/rack-2.2.3/lib/rack/method_override.rb";
/// assert_eq!(code_name("mjit", 42, path, "call"), "_mjit42_rack_method_override_rb_call");
/// assert_eq!(code_name("mjit", 43, "vec.rb", "[]="), "_mjit43_vec_rb_ASET");
/// ```
#[must_use]
pub fn code_name(prefix: &str, id: u64, path: &str, method: &str) -> String {
    let mut name = format!("_{}{id}", head(&identifier(prefix), MAX_PREFIX));
    let path = identifier(short_path(path));
    let method = method_identifier(method);
    // A path says most at its end, and a method at its start.
    for part in [tail(&path, MAX_PATH), head(&method, MAX_METHOD)] {
        if !part.is_empty() {
            name.push('_');
            name.push_str(part);
        }
    }
    name
}

fn head(ascii: &str, max: usize) -> &str {
    &ascii[..ascii.len().min(max)]
}

fn tail(ascii: &str, max: usize) -> &str {
    &ascii[ascii.len().saturating_sub(max)..]
}

fn short_path(path: &str) -> &str {
    const SEPARATORS: [char; 2] = ['/', '\\'];
    let (mut start, mut end) = (0, 0);
    for part in path.split_inclusive(SEPARATORS) {
        end += part.len();
        let Some(folder) = part.strip_suffix(SEPARATORS) else {
            break;
        };
        let is_leading = start + part.len() == end && matches!(folder, "" | "." | "..");
        if is_leading || folder == "lib" || is_version(folder) {
            start = end;
        }
    }
    &path[start..]
}

fn is_version(folder: &str) -> bool {
    let is_number = |part: &str| !part.is_empty() && part.bytes().all(|b| b.is_ascii_digit());
    folder.contains('.') && folder.split('.').all(is_number)
}

fn identifier(text: &str) -> String {
    let mut out = String::new();
    text.chars().for_each(|c| push_plain(&mut out, c));
    out
}

fn push_plain(out: &mut String, c: char) {
    if c.is_ascii_alphanumeric() {
        out.push(c);
    } else if c.is_ascii() {
        out.push('_');
    } else {
        // Writing to a `String` cannot fail.
        let _ = write!(out, "u{:04X}", u32::from(c));
    }
}

fn method_identifier(method: &str) -> String {
    let mut out = String::new();
    let mut rest = method;
    while let Some(c) = rest.chars().next() {
        let operator = OPERATORS.iter().find(|(sign, _)| rest.starts_with(sign));
        if let Some((sign, word)) = operator {
            if !out.is_empty() && !out.ends_with('_') {
                out.push('_');
            }
            out.push_str(word);
            rest = &rest[sign.len()..];
            if rest.starts_with(char::is_alphanumeric) {
                out.push('_');
            }
        } else {
            push_plain(&mut out, c);
            rest = &rest[c.len_utf8()..];
        }
    }
    out
}

/// The first match wins, so longer signs come first.
const OPERATORS: [(&str, &str); 17] = [
    ("[]=", "ASET"),
    ("[]", "AREF"),
    ("+", "PLUS"),
    ("-", "MINUS"),
    ("*", "STAR"),
    ("/", "SLASH"),
    ("%", "PERCENT"),
    ("<", "LT"),
    (">", "GT"),
    ("=", "EQ"),
    ("!", "BANG"),
    ("?", "QUERY"),
    ("&", "AND"),
    ("|", "OR"),
    ("^", "XOR"),
    ("~", "TILDE"),
    ("@", "AT"),
];

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn paths_lose_library_and_version_folders() {
        for (path, short) in [
            ("/usr/lib/ruby/2.8.0/set.rb", "set.rb"),
            ("/lib/2.8.0/x.rb", "x.rb"),
            ("/2.8.0/gems/a/lib/a/b.rb", "a/b.rb"),
            (r"C:\Ruby\lib\net\http.rb", r"net\http.rb"),
            ("../bench/fib.lox", "bench/fib.lox"),
            ("/home/stdlib/7/../lib", "home/stdlib/7/../lib"),
            ("", ""),
        ] {
            assert_eq!(short_path(path), short);
        }
    }

    #[test]
    fn methods_that_differ_read_differently() {
        let methods = "+ - +@ -@ * ** / % < <= << <=> > >> == === != =~ ! & | ^ ~ [] []= \
                       a a? a! a= 加 减";
        let mut names = HashSet::new();
        for method in methods.split(' ') {
            assert!(names.insert(code_name("j", 1, "", method)), "{method}");
        }
        assert_eq!(code_name("j", 1, "", "Vec.[]"), "_j1_Vec_AREF");
        assert_eq!(code_name("j", 1, "", "a<=b"), "_j1_a_LT_EQ_b");
        assert_eq!(code_name("mjit", 42, "", ""), "_mjit42");
    }

    #[test]
    fn any_text_gives_a_bounded_identifier() {
        let mut rng = fastrand::Rng::with_seed(7);
        let alphabet: Vec<char> = "ab/\\.1[]=+\n\0 é加🦀".chars().collect();
        for _ in 0..300 {
            let [prefix, path, method] = [(); 3].map(|()| {
                (0..rng.usize(..200))
                    .map(|_| alphabet[rng.usize(..alphabet.len())])
                    .collect::<String>()
            });
            let name = code_name(&prefix, u64::MAX, &path, &method);
            assert!(name.len() <= 215, "{name}");
            assert!(name.bytes().all(|b| b == b'_' || b.is_ascii_alphanumeric()));
            assert!(name.contains(&u64::MAX.to_string()));
        }
    }
}
