//! The derives and their function-like twins.

use counters_core::prelude::*;
use counters_core::{Role, set_thread_role, snapshot};

use crate::{counts, recorded};

/// The names of the rows whose names start with `prefix`.
fn listed(prefix: &str) -> Vec<String> {
    let snapshot = snapshot();
    let mut names: Vec<_> = snapshot.rows().map(|row| row.name.to_owned()).collect();
    names.retain(|name| name.starts_with(prefix));
    names.sort();
    names
}

#[test]
fn names_are_snake_case_without_raw_prefixes() {
    #[derive(Counters)]
    #[allow(dead_code, non_camel_case_types, clippy::upper_case_acronyms)]
    enum JitIR {
        I32Add,
        HTTPRequest,
        LOAD_CONST,
        r#loop,
        Größe,
        #[counter(name = "Kept As-Is")]
        Renamed,
    }
    let expected = [
        "Kept As-Is",
        "größe",
        "http_request",
        "i32_add",
        "load_const",
        "loop",
    ];
    assert_eq!(
        listed("jit_ir."),
        expected.map(|name| format!("jit_ir.{name}"))
    );
}

#[test]
fn a_prefix_may_be_empty_or_computed_by_a_macro() {
    #[derive(Counters)]
    #[counter(prefix = "")]
    enum Bare {
        NoPrefix,
    }
    #[derive(Counters)]
    #[counter(prefix = concat!("tier", 2))]
    enum Tier {
        Entered,
    }
    let counts = counts(|| {
        Bare::NoPrefix.incr();
        Tier::Entered.incr();
    });
    assert_eq!(counts, ["no_prefix 1", "tier2.entered 1"]);
}

#[test]
fn a_row_has_its_help_unit_and_location() {
    const FIRST_LINE: u32 = line!();
    #[derive(Counters)]
    #[counter(unit = "bytes")]
    #[allow(dead_code)]
    enum Described {
        /// Wrapped
        /// lines.
        ///
        /// Second paragraph.
        Plain,
        #[doc = concat!("Made by ", "a macro.")]
        #[counter(unit = "words")]
        Generated,
    }
    let snapshot = snapshot();
    let meta = |name| {
        snapshot
            .counters()
            .find(|row| row.name == name)
            .unwrap()
            .meta
    };
    let (plain, generated) = (meta("described.plain"), meta("described.generated"));
    assert_eq!(
        (&*plain.help, &*plain.unit),
        ("Wrapped lines.\nSecond paragraph.", "bytes")
    );
    assert_eq!(
        (&*generated.help, &*generated.unit),
        ("Made by a macro.", "words")
    );
    let location = plain.location.as_ref().unwrap();
    assert_eq!((&*location.file, location.line), (file!(), FIRST_LINE + 9));
}

#[test]
fn nested_and_skipped_variants_leave_their_neighbours_in_place() {
    #[derive(Counters)]
    enum Opcode {
        Add,
        #[counter(skip)]
        Nop,
        Sub,
    }
    #[derive(Counters)]
    enum Inner {
        #[counter(nested)]
        Op(Opcode),
    }
    #[derive(Counters)]
    #[counter(prefix = "exit")]
    enum SideExit<'a> {
        First,
        #[counter(nested)]
        Unhandled(Opcode),
        #[counter(skip)]
        Requested,
        Guard(#[allow(dead_code)] &'a str),
        #[counter(nested)]
        Deep {
            inner: &'a Inner,
        },
        Last,
    }
    let counts = counts(|| {
        SideExit::First.add(1);
        SideExit::Unhandled(Opcode::Add).add(2);
        SideExit::Unhandled(Opcode::Sub).add(3);
        SideExit::Unhandled(Opcode::Nop).add(100);
        SideExit::Requested.add(100);
        SideExit::Guard("int").add(4);
        SideExit::Deep {
            inner: &Inner::Op(Opcode::Sub),
        }
        .add(5);
        SideExit::Last.add(6);
    });
    let expected = [
        "deep.op.sub 5",
        "first 1",
        "guard 4",
        "last 6",
        "unhandled.add 2",
        "unhandled.sub 3",
    ];
    assert_eq!(counts, expected.map(|row| format!("exit.{row}")));
    assert_eq!((SideExit::total(), Opcode::total()), (21, 0));
}

#[test]
fn cfg_removes_a_variant_and_its_twin() {
    counters! {
        enum Gated {
            #[cfg(any())]
            #[counter(thread_specific)]
            Gone,
            #[cfg_attr(all(), counter(name = "here"))]
            Present,
        }
    }
    assert_eq!(counts(|| Gated::Present.incr()), ["gated.here 1"]);
    assert_eq!(listed("gated."), ["gated.here"]);
}

#[test]
fn an_enum_may_have_no_variants() {
    #[derive(Counters, Timers, Gauges, Histograms, Ratios)]
    enum Nothing {}
    assert_eq!(<Nothing as Counters>::total(), 0);
    assert!(listed("nothing").is_empty());
}

#[test]
fn discriminants_are_neither_used_nor_moved() {
    counters! {
        #[derive(Clone, Copy)]
        #[repr(i16)]
        enum Code {
            Low = -300,
            #[counter(thread_specific)]
            High = 300,
            Next,
        }
    }
    let counts = counts(|| {
        Code::Low.add(1);
        Code::Next.add(2);
    });
    assert_eq!(counts, ["code.low 1", "code.next 2"]);
    assert_eq!((Code::High as i16, Code::Next as i16), (300, 301));
}

#[test]
fn a_generic_enum_has_one_row_per_variant() {
    #[derive(Counters)]
    #[allow(dead_code)]
    enum Event<'a, T: ?Sized + 'a = str, const N: usize = 1>
    where
        T: Send,
    {
        Seen([&'a T; N]),
    }
    let counts = counts(|| {
        Event::Seen(["a"]).incr();
        Event::Seen([&1, &2]).incr();
    });
    assert_eq!(counts, ["event.seen 2"]);
}

#[test]
fn a_twin_means_the_background_row_on_any_thread() {
    timers! {
        #[timer(thread_specific)]
        enum Stage {
            Optimize,
        }
    }
    set_thread_role(Role::Main);
    let snapshot = recorded(|| {
        drop(Stage::Optimize.enter());
        drop(Stage::OptimizeBackground.enter());
        drop(Stage::OptimizeBackground.enter());
    });
    let calls = ["stage.optimize.main", "stage.optimize.background"]
        .map(|name| snapshot.timer(name).unwrap().calls);
    assert_eq!(calls, [1, 2]);
}

#[test]
fn options_of_a_variant_add_to_the_enums() {
    #[derive(Counters)]
    enum Tiered {
        Coarse,
        #[counter(detail)]
        Fine,
    }
    let both = || {
        [Tiered::Coarse, Tiered::Fine]
            .iter()
            .for_each(Counters::incr)
    };
    assert_eq!(counts(both), ["tiered.coarse 1"]);
    Tiered::set_detail(true);
    assert_eq!(counts(both), ["tiered.coarse 1", "tiered.fine 1"]);
}

#[test]
fn one_enum_may_derive_several_kinds() {
    #[derive(Counters, Timers)]
    #[counter(prefix = "pass.runs")]
    enum Pass {
        #[timer(name = "gvn")]
        Numbering,
    }
    let snapshot = recorded(|| {
        Pass::Numbering.incr();
        drop(Pass::Numbering.enter());
    });
    assert_eq!(snapshot.counter("pass.runs.numbering"), Some(1));
    assert_eq!(snapshot.timer("pass.gvn").unwrap().calls, 1);
}

#[test]
fn deprecated_variants_raise_no_warning() {
    #[derive(Counters)]
    enum Legacy {
        #[deprecated]
        #[allow(dead_code)]
        Old,
        New,
    }
    assert_eq!(counts(|| Legacy::New.incr()), ["legacy.new 1"]);
}

#[test]
fn ratios_and_computed_gauges_are_reported_without_being_named_again() {
    fn pages() -> i64 {
        7
    }
    gauges! {
        #[gauge(peak)]
        enum Memory {
            #[gauge(computed = pages)]
            Pages,
            Used,
        }
    }
    histograms! {
        enum Sizes {
            Object,
        }
    }
    counters! {
        enum Lookup {
            Hit,
            Miss,
        }
    }
    ratios! {
        enum Share {
            #[ratio(of = Lookup::Hit, to = total(Lookup))]
            Hits,
            #[ratio(of = "lookup.miss", to = Lookup::Hit + Lookup::Miss + "lookup")]
            Mixed,
        }
    }
    Lookup::Hit.add(3);
    Lookup::Miss.incr();
    Memory::Used.set(2);
    Sizes::Object.record(16);

    let snapshot = snapshot();
    assert_eq!(
        (snapshot.ratio("share.hits"), snapshot.ratio("share.mixed")),
        (Some(0.75), Some(0.125))
    );
    assert_eq!(snapshot.gauge("memory.pages"), Some(7));
    assert_eq!(
        listed("memory."),
        ["memory.pages", "memory.used", "memory.used.peak"]
    );
    assert_eq!(snapshot.histogram("sizes.object").unwrap().count(), 1);
}

#[test]
fn an_enum_may_come_from_a_users_macro() {
    macro_rules! opcodes {
        ($prefix:literal, $payload:ty, $($(#[$attr:meta])* $name:ident),*) => {
            counters! {
                #[counter(prefix = $prefix)]
                enum Made {
                    $($(#[$attr])* $name,)*
                    #[counter(nested)]
                    Other($payload),
                }
            }
        };
    }
    #[derive(Counters)]
    enum Width {
        Wide,
    }
    opcodes!(
        "made",
        Width,
        #[counter(name = "ld")]
        Load
    );
    let counts = counts(|| {
        Made::Load.incr();
        Made::Other(Width::Wide).incr();
    });
    assert_eq!(counts, ["made.ld 1", "made.other.wide 1"]);
}

#[test]
fn a_nested_payload_may_be_boxed() {
    #[derive(Counters)]
    enum Cause {
        Cold,
    }
    #[derive(Counters)]
    enum Boxed {
        #[counter(nested)]
        Bailout(Box<Cause>),
    }
    let counts = counts(|| Boxed::Bailout(Box::new(Cause::Cold)).incr());
    assert_eq!(counts, ["boxed.bailout.cold 1"]);
}
