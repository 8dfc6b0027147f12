//! The parts of a load that need no game: getting the file, and decoding it.

use std::{
    cmp::Reverse,
    sync::{
        Arc,
        atomic::{AtomicU32, Ordering},
    },
};

use savestone_format::{FormatError, SaveGame, Versions};
use savestone_runtime::{Engine, Pace, Preparation, PreparedLoad, Settings, Tolerance};
use savestone_serial::Code;
use savestone_store::{GetOptions, Health, Loaded, Pending, Slots, StoreError};

use super::settle;
use crate::{Error, LoadReport, Saves, files::warn_of_fallback, request::Source};

/// How many jobs a worker decodes between two reports of its progress.
const JOBS_PER_REPORT: usize = 64;

pub(super) type Reading = Pending<Result<(SaveGame, LoadReport), Error>>;

impl<E: Engine> Saves<E> {
    /// Starts to fetch and verify a save.
    pub(super) fn read(
        &mut self,
        source: Source,
        fall_back: bool,
        tolerance: Tolerance,
    ) -> Reading {
        let ours = self.versions();
        let guard = match tolerance {
            Tolerance::Strict => ours.clone(),
            Tolerance::BestEffort => Versions {
                data: u32::MAX,
                ..Versions::default()
            },
        };
        let slots = self.slots.clone().with_versions(guard);
        let options = GetOptions::default().with_fall_back(fall_back);
        let checkpoint = match &source {
            Source::Checkpoint(name) => self.checkpoints.get(name).cloned(),
            _ => None,
        };
        Pending::spawn(async move {
            let mut report = LoadReport::default();
            let mut unwrap = |loaded: Loaded| {
                report.fallback = loaded.fallback;
                loaded.game
            };
            let game = match source {
                Source::NewGame => SaveGame::default(),
                Source::Checkpoint(name) => checkpoint.ok_or(Error::NoCheckpoint { name })?,
                Source::Bytes(file) => SaveGame::from_bytes(file, slots.read_options())?,
                Source::Data(name) => unwrap(slots.data().load(&name, options).await?),
                Source::Slot(name) => unwrap(slots.load(report.slot.insert(name), options).await?),
                Source::Latest => {
                    let (name, loaded) = latest(&slots, options, &mut report.process.notes).await?;
                    report.slot = Some(name);
                    unwrap(loaded)
                }
            };
            if let Some(fallback) = &report.fallback {
                warn_of_fallback(fallback, &mut report.process.notes);
            }
            match (game.header.versions.newer_than(&ours), tolerance) {
                (Some(too_new), Tolerance::Strict) => {
                    return Err(FormatError::TooNew(too_new).into());
                }
                (Some(too_new), Tolerance::BestEffort) => report.process.notes.add_error(
                    Code::new("TooNew"),
                    "header",
                    too_new.to_string(),
                ),
                (None, _) => {}
            }
            report.header = game.header.clone();
            Ok((game, report))
        })
    }
}

/// The newest save that verifies.
async fn latest(
    slots: &Slots,
    options: GetOptions,
    notes: &mut savestone_serial::ImportReport,
) -> Result<(String, Loaded), Error> {
    let mut listed = slots.list().await?;
    listed.retain(|slot| slot.health != Health::Foreign);
    // A file without a readable header may have been the newest, so it comes first and is reported.
    listed.sort_by_key(|slot| slot.header.as_ref().map(|header| Reverse(header.saved_at)));
    let mut best: Option<(String, Loaded)> = None;
    let mut first_error = None;
    for slot in listed {
        let saved_at = slot.header.map(|header| header.saved_at);
        // A backup that stood in for a damaged slot can be older than the next slot.
        if best
            .as_ref()
            .is_some_and(|(_, best)| saved_at.is_some_and(|time| time <= best.game.header.saved_at))
        {
            break;
        }
        match slots.load(&slot.name, options.clone()).await {
            Ok(loaded)
                if best.as_ref().is_none_or(|(_, best)| {
                    loaded.game.header.saved_at > best.game.header.saved_at
                }) =>
            {
                best = Some((slot.name, loaded));
            }
            Ok(_) => {}
            Err(
                error @ (StoreError::Damaged { .. }
                | StoreError::TooNew { .. }
                | StoreError::Refused { .. }
                | StoreError::Missing { .. }),
            ) => {
                notes.add_warning(Code::new("PassedOver"), slot.name, error.to_string());
                first_error.get_or_insert(error);
            }
            Err(error) => return Err(error.into()),
        }
    }
    best.ok_or_else(|| first_error.map_or(Error::NothingToContinue, Error::from))
}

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
