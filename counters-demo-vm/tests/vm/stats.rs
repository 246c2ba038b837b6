//! What the VM records, and through that, what the JIT does.

use counters_core::Snapshot;
use counters_demo_vm::Options;

use crate::cli::vm_on;
use crate::support::{agreed_outcome, compiled_after, interpreted, measure};

/// Adds up 100 numbers in a variable of an enclosing function.
const SUM: &str = "
    fun sum() {
      var total = 0;
      fun add(n) { total = total + n; }
      for (var i = 0; i < 100; i = i + 1) add(i);
      return total;
    }
    print sum();";

fn stats(source: &str, options: &Options) -> Snapshot {
    let (outcome, stats) = measure(source, options);
    assert_eq!(outcome.error, "");
    stats
}

#[track_caller]
fn check(stats: &Snapshot, expected: &[(&str, u64)]) {
    for &(name, value) in expected {
        assert_eq!(stats.counter(name), Some(value), "{name}\n{stats}");
    }
}

/// Runs the binary, and reads the report that it writes at exit.
fn report(name: &str, source: &str, arguments: &[&str], detail: &str) -> Snapshot {
    let path = format!("{}/{name}.json", env!("CARGO_TARGET_TMPDIR"));
    let mut command = vm_on(&format!("{name}.lox"), source);
    command
        .args(arguments)
        .env("COUNTERS_REPORT", &path)
        .env("COUNTERS_DETAIL", detail);
    assert!(command.output().unwrap().status.success());
    Snapshot::from_json(&std::fs::read_to_string(path).unwrap()).unwrap()
}

#[test]
fn only_accesses_from_an_inner_function_are_parent_local() {
    let outcome = agreed_outcome(SUM);
    assert_eq!(
        (outcome.parent_reads, outcome.parent_writes),
        (Some(100), Some(100))
    );
}

#[test]
fn a_captured_this_is_parent_local_and_super_is_not() {
    let source = "class A { m() {} } class B < A { m() { super.m(); fun f() { return this; } f(); } } B().m();";
    assert_eq!(agreed_outcome(source).parent_reads, Some(1));
}

#[test]
fn a_running_loop_is_entered_and_stays_in_generated_code() {
    let stats = stats(SUM, &compiled_after(5));
    // The loop is hot one iteration before its callee, which costs one exit and a second entry.
    check(
        &stats,
        &[
            ("jit.compiled", 2),
            ("jit.loop_entries", 2),
            ("exit.interpreted_callee", 1),
        ],
    );
    assert_eq!(stats.total("exit"), Some(1));
    assert!(stats.counter("jit.code_bytes") > Some(0));
    assert_eq!(stats.timer("jit.generate").unwrap().calls, 2);
}

#[test]
fn each_wrong_guess_has_its_exit_and_is_not_made_again() {
    let guesses = [
        (
            "exit.not_number",
            "fun f(x) { return x + x; }",
            "1",
            "\"a\"",
        ),
        (
            "exit.untaken_branch",
            "fun f(x) { if (x) return 1; }",
            "true",
            "false",
        ),
        (
            "exit.shape",
            "class A {} class B {} fun f(x) { x.y = 1; }",
            "A()",
            "B()",
        ),
    ];
    for (exit, function, usual, unusual) in guesses {
        let calls = |argument| format!("f({argument});").repeat(100);
        let stats = stats(
            &[function, &calls(usual), &calls(unusual)].concat(),
            &compiled_after(20),
        );
        check(
            &stats,
            &[(exit, 20), ("jit.invalidated", 1), ("jit.compiled", 2)],
        );
        assert_eq!(stats.total("exit"), Some(20));
    }
}

#[test]
fn a_function_that_keeps_exiting_is_given_up() {
    let arms: String = (0..40)
        .map(|arm| format!("if (n == {arm}) return o.x;"))
        .collect();
    let calls: String = (0..40).map(|arm| format!("f({arm}, o);")).collect();
    let source = format!("class C {{}} var o = C(); o.x = 1; fun f(n, o) {{ {arms} }} {calls}");
    let expected = [
        ("jit.compiled", 32),
        ("exit.unprofiled", 32),
        ("jit.given_up", 1),
    ];
    check(&stats(&source, &compiled_after(1)), &expected);
}

#[test]
fn each_loop_of_a_long_script_is_compiled_alone() {
    let stats = |loops| {
        let source = "for (var i = 0; i < 70; i = i + 1) o.x = i;".repeat(loops);
        stats(
            &format!("class C {{}} var o = C(); o.x = 0; {source}"),
            &compiled_after(20),
        )
    };
    let (one, many) = (stats(1), stats(40));
    check(&many, &[("jit.compiled", 40), ("jit.given_up", 0)]);
    assert_eq!(many.total("exit"), Some(0));
    let bytes = |stats: &Snapshot| stats.counter("jit.code_bytes").unwrap();
    assert!(bytes(&many) < 2 * 40 * bytes(&one), "{many}");
}

#[test]
fn two_field_orders_top_the_cache_report() {
    let source =
        include_str!("../../programs/field_order.lox").replace("round < 25000", "round < 2");
    for mode in ["--no-jit", "--jit-sync"] {
        let stats = report("field_order", &source, &[mode], "0");
        let worst = stats.caches().ranked().into_iter().next().unwrap();
        let position = worst.site.position.as_ref().unwrap();
        let line = source.lines().nth(position.line as usize - 1).unwrap();
        assert_eq!(&line[position.column as usize - 1..], "x * rise;");
        let text = stats.to_string();
        assert!(text.contains("<x, y>") && text.contains("<y, x>"), "{text}");
    }
}

#[test]
fn allocations_collections_natives_and_caches_are_counted() {
    let source = "class C {} for (var i = 0; i < 10; i = i + 1) C().now = clock();";
    let stats = stats(
        source,
        &Options {
            gc_stress: true,
            ..interpreted()
        },
    );
    check(
        &stats,
        &[
            ("alloc.instance", 10),
            ("alloc.class", 1),
            ("native.calls", 10),
            ("cache.miss", 1),
            ("cache.hit", 9),
        ],
    );
    // One for the class, each instance, and the new shape.
    assert_eq!(stats.timer("gc.pause").unwrap().calls, 12);
}

#[test]
fn appending_to_a_string_allocates_in_proportion_to_its_length() {
    let source = "var s = \"\"; for (var i = 0; i < 10000; i = i + 1) s = s + \"ab\";";
    let allocated = stats(source, &interpreted()).counter("heap.allocated");
    assert!(allocated.unwrap() < 50 * 10_000, "{allocated:?}");
}

#[test]
fn generated_code_handles_many_shapes_and_fields_itself() {
    let fields: String = (0..13).map(|i| format!("this.f{i} = {i};")).collect();
    let classes: String = (0..20)
        .map(|i| format!("class C{i} < Base {{}} list = C{i}(list);"))
        .collect();
    let source = |rounds| {
        format!(
            "class Base {{ init(next) {{ {fields} this.next = next; }} }} var list; {classes}
            var sum = 0;
            for (var i = 0; i < {rounds}; i = i + 1)
              for (var link = list; link; link = link.next) sum = sum + link.f7 + link.f12;
            print sum;"
        )
    };
    assert_eq!(agreed_outcome(&source(10)).output, "3800\n");
    let lookups = |rounds| stats(&source(rounds), &compiled_after(50)).total("cache");
    assert_eq!(lookups(10), lookups(100));
}

#[test]
fn opcodes_are_counted_only_in_detail() {
    let plain = report("plain", SUM, &["--no-jit"], "0");
    assert_eq!(plain.counter("op.call"), None);
    let detailed = report("detailed", SUM, &["--no-jit"], "1");
    check(
        &detailed,
        &[("op.call", 101), ("op.print", 1), ("jit.compiled", 0)],
    );

    let mixed = report("mixed", SUM, &["--jit-sync", "--jit-threshold", "4"], "1");
    let in_both_tiers = mixed.total("op").unwrap() + mixed.counter("jit.instructions").unwrap();
    assert!(mixed.total("op") < Some(100));
    assert_eq!(Some(in_both_tiers), detailed.total("op"));
    assert_eq!(mixed.timer("jit.translate.main").unwrap().calls, 2);
}
