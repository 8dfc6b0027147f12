//! Waiting for a model to be ready to save or to load.

use std::time::Duration;

use savestone_serial::SaveKey;

use super::{collector::Purpose, tick::ModelTick};
use crate::{Engine, FailureKind, Pace, RuntimeError};

pub(crate) type Failure = (FailureKind, RuntimeError);

pub(crate) fn in_hook(cause: RuntimeError) -> Failure {
    (FailureKind::Hook, cause)
}

/// Whether a model that has been waited for `since` then is ready.
pub(crate) fn poll<E: Engine>(
    tick: &mut ModelTick<'_, E>,
    key: &SaveKey,
    since: Duration,
    purpose: Purpose,
) -> Result<bool, Failure> {
    if tick.cache.was_signalled(key) {
        return Ok(true);
    }
    let unready = tick.call(key, |model, context| {
        let ready = match purpose {
            Purpose::Save => model.hooks().is_ready_to_save(context),
            Purpose::Load => model.hooks().is_ready_to_load(context),
        };
        Ok((!ready).then(|| model.hooks().timeout(context)))
    });
    let Some(timeout) = unready
        .map_err(in_hook)?
        .filter(|_| !tick.cache.was_signalled(key))
    else {
        return Ok(true);
    };
    let settings = &tick.budget.settings;
    let waited = settings.clock.now().saturating_sub(since);
    if tick.budget.pace == Pace::Blocking {
        Err((FailureKind::NeedsFrame, RuntimeError::NeedsFrame))
    } else if waited >= timeout.unwrap_or(settings.timeout) {
        Err((FailureKind::TimedOut, RuntimeError::TimedOut { waited }))
    } else {
        Ok(false)
    }
}
