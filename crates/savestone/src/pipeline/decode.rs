//! Decoding a save, which needs no game.

use std::sync::{
    Arc,
    atomic::{AtomicU32, Ordering},
};

use savestone_runtime::{Engine, Pace, Preparation, PreparedLoad, Settings};
use savestone_store::Pending;

use super::settle;
use crate::Error;

/// How many jobs a worker decodes between two reports of its progress.
const JOBS_PER_REPORT: usize = 64;

/// A save that is being decoded.
pub(super) enum Decoding<E: Engine> {
    /// On the game thread: a little in each frame where there are no threads, or all at once.
    Here(Box<Preparation<E>>, f32),
    OnWorker(Pending<Result<PreparedLoad, Error>>, Arc<AtomicU32>),
}

impl<E: Engine> Decoding<E> {
    pub(super) fn start(mut preparation: Preparation<E>, pace: Pace) -> Self {
        if cfg!(target_arch = "wasm32") || pace == Pace::Blocking {
            return Self::Here(Box::new(preparation), 0.0);
        }
        let fraction = Arc::new(AtomicU32::new(0));
        let published = Arc::clone(&fraction);
        let work = async move {
            loop {
                let progress = preparation.advance(JOBS_PER_REPORT)?;
                published.store(progress.fraction().to_bits(), Ordering::Relaxed);
                if progress.done == progress.total {
                    return Ok(preparation.finish()?);
                }
            }
        };
        Self::OnWorker(Pending::spawn(work), fraction)
    }

    pub(super) fn fraction(&self) -> f32 {
        match self {
            Self::Here(_, fraction) => *fraction,
            Self::OnWorker(_, fraction) => f32::from_bits(fraction.load(Ordering::Relaxed)),
        }
    }

    /// The result, or else the rest of the work.
    pub(super) fn advance(
        self,
        pace: Pace,
        settings: &Settings,
    ) -> Result<Result<PreparedLoad, Error>, Self> {
        let mut preparation = match self {
            Self::OnWorker(pending, fraction) => {
                return settle(pending, pace).map_err(|pending| Self::OnWorker(pending, fraction));
            }
            Self::Here(preparation, _) => preparation,
        };
        if pace == Pace::Blocking {
            return Ok(preparation.finish().map_err(Error::from));
        }
        let deadline = settings.clock.now().saturating_add(settings.budget);
        loop {
            match preparation.advance(1) {
                Err(error) => return Ok(Err(error.into())),
                Ok(progress) if progress.done == progress.total => break,
                Ok(progress) if settings.clock.now() >= deadline => {
                    return Err(Self::Here(preparation, progress.fraction()));
                }
                Ok(_) => {}
            }
        }
        Ok(preparation.finish().map_err(Error::from))
    }
}
