//! The language, by example.
//!
//! A file in `tests/cases` holds programs, each under a line `// case: NAME`. In a program,
//! `// out: TEXT` expects a line of output and `// err: TEXT` a line of the error.

use crate::support::agreed_outcome;

fn check(file: &str) {
    let cases: Vec<_> = file.split("// case: ").skip(1).collect();
    assert!(!cases.is_empty());
    for case in cases {
        let (name, source) = case.split_once('\n').unwrap();
        let expected = |marker| -> Vec<_> {
            source
                .lines()
                .filter_map(|line| Some(line.split_once(marker)?.1))
                .collect()
        };
        let outcome = agreed_outcome(source);
        assert_eq!(
            outcome.error.lines().collect::<Vec<_>>(),
            expected("// err: "),
            "{name}"
        );
        assert_eq!(
            outcome.output.lines().collect::<Vec<_>>(),
            expected("// out: "),
            "{name}"
        );
    }
}

macro_rules! case_files {
    ($($name:ident),*) => {$(
        #[test]
        fn $name() {
            check(include_str!(concat!("../cases/", stringify!($name), ".lox")));
        }
    )*};
}

case_files!(
    expressions,
    control_flow,
    closures,
    classes,
    compile_errors,
    runtime_errors,
    speculation
);

#[test]
fn a_byte_order_mark_and_crlf_change_nothing() {
    let clean = "var two = \"a\nb\"; // comment\nprint two;\nprint -two;\n";
    let saved_on_windows = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
    let outcome = agreed_outcome(&saved_on_windows);
    assert_eq!(outcome.output, "a\nb\n");
    assert_eq!(outcome, agreed_outcome(clean));
}

#[test]
fn an_error_shows_a_terminal_escape_as_text() {
    let outcome = agreed_outcome("var \"\x1b[2J\";");
    assert_eq!(
        outcome.error,
        r#"[line 1] Error at '"\u{1b}[2J"': Expect variable name."#
    );
}
