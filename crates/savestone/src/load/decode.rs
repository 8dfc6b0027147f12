//! Migrating and decoding a save, which needs no game.

use std::{
    ops::ControlFlow::{self, Break, Continue},
    sync::{
        Arc,
        atomic::{AtomicU32, Ordering},
    },
};

use savestone_runtime::{Depth, Engine, Pace, Preparation, PreparedLoad, Settings};
use savestone_store::Pending;

use super::{Load, Stage, fetch::Fetched};
use crate::{Error, pending::take_result, playthrough::warn_of_absent_content, state::Tick};

/// How many jobs a worker decodes between two reports of its progress.
const JOBS_PER_REPORT: usize = 64;

impl<E: Engine> Load<E> {
    /// A load of only some models skips this stage, since the manager decodes those as it restores.
    pub(super) fn start_decoding(
        &mut self,
        (game, report): Fetched,
        tick: &mut Tick<'_, '_, E>,
    ) -> Result<Stage<E>, Error> {
        (self.report, self.history) = (report, game.history());
        let (manager, notes) = (&mut tick.state.manager, &mut self.report.process.notes);
        let depth = if self.request.dry_run {
            Depth::Everything
        } else if let Some(models) = self.request.part.take() {
            return Ok(Stage::Restoring(manager.start_load(models, Some(&game))?));
        } else {
            Depth::Live
        };
        warn_of_absent_content(&game.header, &tick.state.info, manager.migrations(), notes);
        self.contributors = game.contributors.clone();
        let preparation = manager.prepare(game, self.request.tolerance, depth);
        Ok(Stage::Decoding(Decoding::start(preparation, tick.pace)))
    }
}

/// A save that is being decoded, with the fraction that is done.
pub(super) enum Decoding<E: Engine> {
    /// On the game thread: a little in each frame where there are no threads, or all at once.
    Here(Box<Preparation<E>>, f32),
    OnWorker(Pending<Result<PreparedLoad, Error>>, Arc<AtomicU32>),
}

impl<E: Engine> Decoding<E> {
    fn start(mut preparation: Preparation<E>, pace: Pace) -> Self {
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
    ) -> Result<ControlFlow<PreparedLoad, Self>, Error> {
        let mut preparation = match self {
            Self::OnWorker(mut work, fraction) => {
                let prepared = take_result(&mut work, pace).transpose()?;
                return Ok(prepared.map_or(Continue(Self::OnWorker(work, fraction)), Break));
            }
            Self::Here(preparation, _) => preparation,
        };
        if pace == Pace::Frame {
            let deadline = settings.clock.now().saturating_add(settings.budget);
            let mut before = None;
            while let progress = preparation.advance(1)?
                && progress.done != progress.total
            {
                // It makes no progress while it waits for a pack.
                if before.replace(progress.done) == Some(progress.done)
                    || settings.clock.now() >= deadline
                {
                    return Ok(Continue(Self::Here(preparation, progress.fraction())));
                }
            }
        }
        Ok(Break(preparation.finish()?))
    }
}
