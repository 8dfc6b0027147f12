//! Taking the result of background work, in a frame or in a blocking call.

use savestone_runtime::Pace;
use savestone_store::{Interrupted, Pending};

/// The result of `work`, or `None` if it has yet to come. A blocking pace waits for it, where the
/// platform can wait.
pub(crate) fn take_result<T, E: From<Interrupted>>(
    work: &mut Pending<Result<T, E>>,
    pace: Pace,
) -> Option<Result<T, E>> {
    match pace {
        #[cfg(not(target_arch = "wasm32"))]
        Pace::Blocking => Some(std::mem::replace(work, Pending::channel().1).wait()),
        _ => work.poll(),
    }
}
