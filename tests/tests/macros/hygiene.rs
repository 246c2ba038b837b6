//! Generated code depends on no name in the user's scope.

use crate::recorded;

mod hostile {
    #![no_implicit_prelude]
    #![allow(dead_code, non_camel_case_types, unused_macros)]

    mod core {}
    mod std {}
    mod counters_core {}
    struct Option;
    struct Some;
    struct None;
    struct usize;
    struct str;
    struct Group;
    struct Counters;

    macro_rules! shadow {
        ($($name:ident)*) => {
            $(macro_rules! $name { () => { ::core::compile_error!("shadowed") }; })*
        };
    }
    shadow!(line file module_path concat register);

    #[derive(::counters_core::Counters)]
    enum Inner {
        A,
    }

    ::counters_core::counters! {
        #[counter(prefix = "hostile")]
        enum Outer {
            #[counter(nested)]
            Nested(Inner),
            #[counter(thread_specific)]
            Split,
            #[counter(skip)]
            Skipped,
        }
    }

    ::counters_core::ratio!(
        "hostile.ratio",
        of = Outer::Nested(Inner::A),
        to = total(Outer)
    );

    #[::counters_core::timed(name = "hostile.async")]
    pub async fn suspending((__counters_output, _): (u8, u8)) -> u8 {
        __counters_output
    }

    #[::counters_core::timed(name = "hostile.plain")]
    #[::counters_core::counted(Outer::Nested(Inner::A))]
    pub fn plain(__counters_scope: u64) -> u64 {
        const __COUNTERS_GROUP: u64 = 2;
        let __counters_amount = "key";
        ::counters_core::scope!("hostile.scope", label = __counters_scope);
        ::counters_core::count!("hostile_keyed", __COUNTERS_GROUP, key = __counters_amount);
        __counters_scope
    }
}

#[test]
fn shadowed_names_change_nothing() {
    let snapshot = recorded(|| {
        assert_eq!(hostile::plain(5), 5);
        assert_eq!(crate::block_on(hostile::suspending((6, 0))), 6);
    });
    assert_eq!(snapshot.counter("hostile.nested.a"), Some(1));
    assert_eq!(snapshot.counter("hostile_keyed"), Some(2));
    assert_eq!(snapshot.ratio("hostile.ratio"), Some(1.0));
    for timer in ["hostile.plain", "hostile.scope", "hostile.async"] {
        assert_eq!(snapshot.timer(timer).unwrap().calls, 1, "{timer}");
    }
}
