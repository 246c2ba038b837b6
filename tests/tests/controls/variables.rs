//! What each variable does, and how it meets choices made in code.

use counters_core::{Clock, Snapshot, Timing};
use counters_tests::Run;

use crate::{Folder, assert_one_warning};

#[track_caller]
fn report_of(line: &str) -> Snapshot {
    let folder = Folder::new();
    assert_eq!(
        folder
            .host(&format!("REPORT=r.json {line} work"))
            .stderr_text(),
        ""
    );
    folder.report("r.json")
}

#[test]
fn without_init_no_variable_is_read() {
    let folder = Folder::new();
    assert_eq!(
        folder.host("REPORT=r.json TIMING=bad work").stderr_text(),
        ""
    );
    assert_eq!(folder.names(), [""; 0]);
}

#[test]
fn timing_comes_from_the_variable_or_else_from_code_or_else_is_auto() {
    for (line, timing, calls) in [
        ("init", Timing::Auto, 1),
        ("TIMING= init", Timing::Auto, 1),
        ("TIMING=exact init", Timing::Exact, 1),
        ("TIMING=Exact\r init", Timing::Exact, 1),
        ("TIMING=off init", Timing::Off, 0),
        ("exact init", Timing::Exact, 1),
        ("off init", Timing::Off, 0),
        ("TIMING=auto off init", Timing::Auto, 1),
        ("TIMING=auto init exact init", Timing::Exact, 1),
    ] {
        let report = report_of(line);
        assert_eq!(report.conditions().timing, timing, "{line}");
        assert_eq!(report.timer("work").unwrap().calls, calls, "{line}");
    }
}

#[test]
fn detail_comes_from_the_variable_or_else_from_code() {
    for (line, count) in [
        ("init", 0),
        ("DETAIL=1 init", 1),
        ("detail init", 1),
        ("DETAIL=0 detail init", 0),
    ] {
        let counted = report_of(line).counter("host.detail");
        assert_eq!(counted.unwrap_or(0), count, "{line}");
    }
}

#[test]
fn the_clock_and_the_timeline_can_be_chosen() {
    assert_eq!(report_of("init").conditions().clock, Clock::Wall);
    assert_eq!(report_of("CLOCK=cpu init").conditions().clock, Clock::Cpu);
    assert_eq!(report_of("TRACE=0 init").timeline().len(), 0);
    assert_eq!(report_of("TRACE=1 init").timeline().len(), 1);
}

#[test]
fn a_bad_value_gets_one_line_and_the_rest_still_applies() {
    for (setting, accepted) in [
        ("TIMING=fast", "auto or exact or off"),
        ("TIMING=a\nb\x1b[31m", "auto or exact or off"),
        ("CLOCK=tsc", "wall or cpu"),
        ("DETAIL=2", "1 or 0"),
        ("TRACE=yes", "1 or 0"),
        ("PERF=1", "map or jitdump"),
        ("INTERVAL=0", "seconds"),
        ("INTERVAL=-1", "seconds"),
        ("INTERVAL=NaN", "seconds"),
        ("INTERVAL=1e99", "seconds"),
        ("INTERVAL=5m", "seconds"),
        ("LISTEN=99999", "host:port"),
    ] {
        let folder = Folder::new();
        let line = format!("{setting} REPORT=r.json init init work exit=7");
        let name = format!("COUNTERS_{}", setting.split_once('=').unwrap().0);
        assert_one_warning(&folder.host(&line).output().unwrap(), 7, &[&name, accepted]);
        assert_eq!(folder.report("r.json").conditions().timing, Timing::Auto);
    }
}

#[test]
fn the_manual_shows_a_real_warning() {
    let output = Folder::new().host("TIMING=fast init").output().unwrap();
    let shown = format!("```text\n{}```", String::from_utf8_lossy(&output.stderr));
    assert!(include_str!("../../../docs/controls.md").contains(&shown));
}

#[test]
fn an_interval_needs_a_report() {
    let output = Folder::new().host("INTERVAL=1 init").output().unwrap();
    assert_one_warning(&output, 0, &["COUNTERS_INTERVAL", "COUNTERS_REPORT"]);
}

#[test]
fn a_host_with_its_own_flags_reads_no_variable() {
    let folder = Folder::new();
    let line = "REPORT=env.json TIMING=bad init-with=flag.json init work";
    assert_eq!(folder.host(line).stderr_text(), "");
    assert_eq!(folder.names(), ["flag.json"]);
    assert_eq!(folder.report("flag.json").conditions().timing, Timing::Auto);
}

#[test]
fn a_later_destination_replaces_an_earlier_one() {
    let folder = Folder::new();
    folder
        .host("REPORT=env.json init init-with=flag.json work")
        .succeed();
    assert_eq!(folder.names(), ["flag.json"]);
}
