//! The errors of times that are sums of estimates.

use std::time::Duration;

use crate::snapshot::Frame;

/// The error of a sum: independent errors add in quadrature. `None` if there are none.
pub fn error_of_sum(errors: impl IntoIterator<Item = Duration>) -> Option<Duration> {
    let errors = errors.into_iter().map(|error| error.as_nanos() as f64);
    Some(Duration::from_nanos(errors.reduce(f64::hypot)? as u64))
}

/// Per frame of a call tree, the error of its total, unless that is what the clock measured.
///
/// A frame's total is the sum of the self times under it. Where its own calls were timed, the
/// errors of those cancel, but the sum may lack up to `discounted_ns` of the scopes' own cost.
pub fn total_errors(frames: &[Frame<'_>], discounted_ns: u64) -> Vec<Option<Duration>> {
    let discounted = Duration::from_nanos(discounted_ns);
    let mut errors: Vec<_> = frames.iter().map(|frame| frame.self_error).collect();
    for (at, frame) in frames.iter().enumerate().rev() {
        if frame.calls.is_some() && discounted <= frame.total_time / 100 {
            errors[at] = None;
        } else if let Some(parent) = frame.parent {
            errors[parent] = error_of_sum(errors[parent].into_iter().chain(errors[at]));
        }
    }
    errors
}
