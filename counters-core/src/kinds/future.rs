//! A timed `async fn`: one call, whose time is what its polls took.

use std::pin::Pin;
use std::task::{Context, Poll};

use super::{AsTimer, Scope, TimerId};
use crate::declare::Site;
use crate::store;
use crate::timing::{self, Suspended};

pin_project_lite::pin_project! {
    pub struct Timed<F> {
        // An option, so that a cancelled future can be dropped inside its scope.
        #[pin]
        future: Option<F>,
        call: Call,
    }

    impl<F> PinnedDrop for Timed<F> {
        fn drop(this: Pin<&mut Self>) {
            let mut this = this.project();
            if !this.call.suspended.is_empty() {
                let _scope = this.call.resume();
                this.future.set(None);
            }
        }
    }
}

struct Call {
    /// Taken by the first poll.
    site: Option<Site>,
    suspended: Suspended,
}

impl Call {
    #[inline]
    fn resume(&mut self) -> Scope {
        Scope::new(match self.site.take() {
            Some(site) => timing::enter(site),
            None => self.suspended.resume(),
        })
    }
}

impl<F: Future> Future for Timed<F> {
    type Output = F::Output;

    #[inline]
    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<F::Output> {
        let this = self.project();
        let Some(future) = this.future.as_pin_mut() else {
            return Poll::Pending;
        };
        if !crate::ON {
            return future.poll(context);
        }
        let depth = store::stack().depth();
        let scope = this.call.resume();
        let result = future.poll(context);
        if result.is_pending() {
            this.call.suspended.suspend(scope.into_entry(), depth);
        }
        result
    }
}

#[inline]
pub fn timed_future<F>(site: Site, future: F) -> Timed<F> {
    timed(Some(site), future)
}

#[inline]
pub fn timed_future_as<F>(timer: TimerId, future: F) -> Timed<F> {
    timed(timer.site(), future)
}

#[inline]
fn timed<F>(site: Option<Site>, future: F) -> Timed<F> {
    let call = Call {
        site,
        suspended: Suspended::new(),
    };
    let future = Some(future);
    Timed { future, call }
}
