//! Programs at and past each limit, and long ones that must not hit any.

use crate::support::{Outcome, agreed_outcome, interpreted, outcome};

fn numbered(count: usize, separator: &str, item: impl Fn(usize) -> String) -> String {
    (0..count).map(item).collect::<Vec<_>>().join(separator)
}

fn interpret(source: &str) -> Outcome {
    outcome(source, &interpreted())
}

#[test]
fn a_function_takes_255_arguments() {
    let names = |count| numbered(count, ", ", |i| format!("p{i}"));
    let numbers = |count| numbered(count, ", ", |i| i.to_string());
    let source = format!(
        "fun f({}) {{ print p254; }} f({});",
        names(255),
        numbers(255)
    );
    assert_eq!(agreed_outcome(&source).output, "254\n");
    assert_eq!(
        interpret(&format!(
            "fun f({}) {{}}\nprint f({});",
            names(256),
            numbers(256)
        ))
        .error,
        "[line 1] Error at 'p255': Can't have more than 255 parameters.\n\
         [line 2] Error at '255': Can't have more than 255 arguments."
    );
}

#[test]
fn a_function_has_256_slots_for_locals() {
    let source = |count| {
        format!(
            "{{ {} print v254; }}",
            numbered(count, " ", |i| format!("var v{i} = {i};"))
        )
    };
    assert_eq!(agreed_outcome(&source(255)).output, "254\n");
    assert_eq!(
        interpret(&source(256)).error,
        "[line 1] Error at 'v255': Too many local variables in function."
    );
}

#[test]
fn a_function_captures_256_variables() {
    let source = |count| {
        let outer = numbered(200, " ", |i| format!("var v{i} = 1;"));
        let middle = numbered(count - 200, " ", |i| format!("var v{0} = {0};", i + 200));
        let uses = numbered(count, " ", |i| format!("v{i};"));
        format!("{{ {outer} fun f() {{ {middle} fun g() {{ {uses} print v255; }} g(); }} f(); }}")
    };
    assert_eq!(agreed_outcome(&source(256)).output, "255\n");
    assert_eq!(
        interpret(&source(257)).error,
        "[line 1] Error at 'v256': Too many closure variables in function."
    );
}

#[test]
fn nesting_is_generous_and_then_one_error() {
    let shapes = [
        ("print ", "(", "1", ")", ";"),
        ("print ", "-", "1", "", ";"),
        ("var a; ", "a = ", "1", "", ";"),
        ("fun f(x) {} ", "f(", "1", ")", ";"),
        ("", "{", "", "}", ""),
        ("", "if (true) ", "1;", "", ""),
        ("", "for (;false;) ", "1;", "", ""),
        ("", "fun f() {", "", "}", ""),
        ("", "class C { m() {", "", "}}", ""),
    ];
    for (before, open, inside, close, after) in shapes {
        let error = |depth| {
            interpret(
                &[
                    before,
                    &open.repeat(depth),
                    inside,
                    &close.repeat(depth),
                    after,
                ]
                .concat(),
            )
            .error
        };
        assert_eq!(error(990), "", "{open}");
        let refusal = error(20_000);
        assert!(
            refusal.ends_with("Too much nesting.") && refusal.lines().count() == 1,
            "{open}: {refusal}"
        );
    }
}

#[test]
fn running_out_of_registers_is_a_compile_error() {
    let source = format!(
        "{}0{};",
        format!("f({}", "0,".repeat(254)).repeat(300),
        ")".repeat(300)
    );
    assert!(
        interpret(&source)
            .error
            .ends_with("Too many temporary values in function.")
    );
}

#[test]
fn chains_are_not_nesting() {
    const LENGTH: usize = 20_000;
    let chains = [
        format!("print {};", numbered(LENGTH, " + ", |_| "1".into())),
        format!(
            "print {} or 20000;",
            numbered(LENGTH, " or ", |_| "nil".into())
        ),
        format!(
            "var n = 20000; {} else print n;",
            numbered(LENGTH, " else ", |i| format!("if (n == {i}) {{}}"))
        ),
        format!(
            "class C {{}} var c = C(); c.c = c; c.n = 20000; print c{}.n;",
            ".c".repeat(LENGTH)
        ),
    ];
    for source in chains {
        assert_eq!(interpret(&source).output, "20000\n");
    }
}

#[test]
fn globals_constants_fields_and_jumps_pass_16_bits() {
    let globals = numbered(70_000, "", |i| format!("var g{i} = \"{i}\";"));
    let fields = numbered(70_000, "", |i| format!("o.g{i} = g{i};"));
    let source = format!(
        "{globals} class C {{}} var o = C(); for (var i = 0; i < 2; i = i + 1) {{ {fields} }} print o.g69999;"
    );
    assert_eq!(interpret(&source).output, "69999\n");
}

#[test]
fn the_collector_follows_a_long_list() {
    let source = "
        class Link {}
        var list;
        for (var i = 0; i < 100000; i = i + 1) { var link = Link(); link.next = list; list = link; }
        var length = 0;
        for (; list != nil; list = list.next) length = length + 1;
        print length;";
    assert_eq!(interpret(source).output, "100000\n");
}

#[test]
fn generated_code_recurses_past_its_share_of_the_native_stack() {
    let source =
        "fun depth(n) { if (n == 0) return 0; return depth(n - 1) + 1; } print depth(100000);";
    assert_eq!(agreed_outcome(source).output, "100000\n");
}

#[test]
fn recursion_goes_deep_and_then_overflows() {
    let locals = numbered(254, " ", |i| format!("var v{i};"));
    let source = format!("fun f(n) {{ {locals}\n if (n == 10000) print n; f(n + 1); }}\nf(0);");
    let outcome = agreed_outcome(&source);
    assert_eq!(outcome.output, "10000\n");
    let lines: Vec<_> = outcome.error.lines().collect();
    assert_eq!(lines[..2], ["Stack overflow.", "[line 2] in f()"]);
    assert_eq!(lines[33], "... 11656 more calls ...");
    assert_eq!(lines[65..], ["[line 3] in script"]);
}
