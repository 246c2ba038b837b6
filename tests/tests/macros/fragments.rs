//! A `macro_rules!` fragment stays one operand, as it does without our macros.

use std::fmt::Debug;

use counters_core::prelude::*;

use crate::{block_on, counts, timed_calls};

macro_rules! doubling {
    ($two:expr) => {
        #[timed]
        #[counted]
        fn plain() -> usize {
            $two * 2
        }

        #[timed]
        async fn suspending() -> usize {
            $two * 2
        }

        #[timed]
        fn leading_item() -> usize {
            const FOUR: [usize; 1] = [$two * 2];
            FOUR[0]
        }

        #[timed]
        fn signature(array: [(); $two * 2]) -> usize {
            array.len()
        }

        #[timed]
        mod members {
            pub const FOUR: usize = $two * 2;

            pub const fn left_out() -> usize {
                $two * 2
            }
        }

        counters! {
            enum Numbered {
                Four = $two * 2,
            }
        }

        fn site() {
            count!("doubled", u64::min($two * 2, 9));
        }
    };
}

doubling!(1 + 1);

#[test]
fn an_expression_keeps_its_precedence() {
    assert_eq!(plain(), 4);
    assert_eq!(block_on(suspending()), 4);
    assert_eq!(leading_item(), 4);
    assert_eq!(signature([(); 4]), 4);
    assert_eq!((members::FOUR, members::left_out()), (4, 4));
    assert_eq!(Numbered::Four as u8, 4);
    assert_eq!(counts(site), ["doubled 4"]);
}

macro_rules! shaped {
    ($closure:expr, $bounds:ty, $($statement:stmt);*) => {
        #[timed(name = "shaped")]
        fn shaped(_: &$bounds) -> i8 {
            #![allow(unused_variables)]
            $($statement)*
            $closure()
        }
    };
}

shaped!(|| 2, dyn Debug + Send, let a = 1; let b = a);

#[test]
fn other_fragments_keep_their_extent() {
    assert_eq!(timed_calls(|| assert_eq!(shaped(&()), 2)), ["shaped 1"]);
}
