//! `--clox`, for test suites that expect the limits and the numbers of the book's VM.

use counters_demo_vm::Options;

use crate::support::{Outcome, interpreted, outcome};

fn like_clox(source: &str) -> Outcome {
    let options = Options {
        like_clox: true,
        ..interpreted()
    };
    outcome(source, &options)
}

#[test]
fn numbers_have_six_digits() {
    for (expression, expected) in [
        ("-0", "-0"),
        ("2 / 3", "0.666667"),
        ("0.1 + 0.2", "0.3"),
        ("999999", "999999"),
        ("999999.5", "1e+06"),
        ("-1234567", "-1.23457e+06"),
        ("0.0001", "0.0001"),
        ("0.00001234", "1.234e-05"),
        ("-1 / 0", "-inf"),
    ] {
        let output = like_clox(&format!("print {expression};")).output;
        assert_eq!(output.trim_end(), expected);
    }
}

#[test]
fn a_function_has_256_constants_and_reuses_none() {
    let source = |count, last| format!("fun f(p) {{ {} {last} }}", "1;".repeat(count));
    for (last, place) in [
        ("1;", "1"),
        ("\"a\";", "\"a\""),
        ("global;", "global"),
        ("p.field;", "field"),
        ("fun g() { 1; }", "}"),
    ] {
        assert_eq!(like_clox(&source(255, last)).error, "");
        assert_eq!(
            like_clox(&source(256, last)).error.lines().next().unwrap(),
            format!("[line 1] Error at '{place}': Too many constants in one chunk.")
        );
        assert_eq!(outcome(&source(256, last), &interpreted()).error, "");
    }
}

#[test]
fn a_jump_spans_64_kib() {
    for (keyword, message) in [
        ("while", "Loop body too large."),
        ("if", "Too much code to jump over."),
    ] {
        let source = |count| format!("{keyword} (false) {{ {} }}", "nil;".repeat(count));
        assert_eq!(like_clox(&source(32_763)).error, "");
        assert_eq!(
            like_clox(&source(32_767)).error,
            format!("[line 1] Error at '}}': {message}")
        );
    }
}
