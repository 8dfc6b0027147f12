//! The part of a save that follows the capture, away from the game thread.

use savestone_format::{Header, History, SaveGame, Versions};
use savestone_runtime::{ProcessReport, Snapshot, Tolerance};
use savestone_serial::{Code, ImportReport};
use savestone_store::{Overwrite, Pending, SaveOptions, Slots, StoreError, Written};

use crate::{
    Autosave, Error, SaveReport, ThumbnailSource, autosave,
    contributors::StoredRecords,
    header_limit,
    progress::{Ancestry, Guard, SeenSaves},
    request::Replace,
    saves::Checkpoint,
};

/// All that a captured save needs to become a file. It shares nothing with the running game.
pub(super) struct Job {
    pub(super) snapshot: Snapshot,
    pub(super) header: Header,
    pub(super) contributors: StoredRecords,
    pub(super) thumbnail: Option<ThumbnailSource>,
    pub(super) target: Target,
    pub(super) tolerance: Tolerance,
    pub(super) rules: Rules,
    /// This build's, for the too-new guard.
    pub(super) versions: Versions,
    pub(super) slots: Slots,
    pub(super) report: ProcessReport,
}

pub(super) enum Target {
    Checkpoint(String, Ancestry),
    File(Place, History),
}

pub(super) enum Place {
    Bytes,
    Data(String),
    Slot(String),
    Rotation(Autosave),
    /// The timer's save of a world that has lost its actors. It has a slot of its own, which
    /// "continue" passes over.
    Emptied,
}

/// What a save may replace.
pub(super) struct Rules {
    pub(super) force: bool,
    pub(super) replace: Replace,
    pub(super) guard: Option<Guard>,
    pub(super) seen: SeenSaves,
}

pub(super) struct Done {
    pub(super) report: SaveReport,
    pub(super) checkpoint: Option<(String, Checkpoint)>,
}

impl Job {
    pub(super) async fn run(mut self, earlier: Option<Pending<()>>) -> Result<Done, Error> {
        let finished = self.snapshot.finish(&mut self.report.notes);
        let thumbnail = match self.thumbnail {
            Some(source) => source
                .get(&self.slots.write_options().limits)
                .await
                .map(Some),
            None => Ok(None),
        };
        // Even a failed save waits, since the one after it goes by its end.
        if let Some(earlier) = earlier {
            earlier.await;
        }
        let mut game = finished?;
        self.header.versions.types = std::mem::take(&mut game.header.versions.types);
        let limits = &self.slots.write_options().limits;
        header_limit::fit(
            &mut self.header,
            limits,
            self.tolerance,
            &mut self.report.notes,
        );
        (game.header, game.contributors) = (self.header, self.contributors);
        game.thumbnail = thumbnail.unwrap_or_else(|error| {
            self.report.notes.add_warning(
                Code::NO_THUMBNAIL,
                "thumbnail",
                format!("is left out: {error}"),
            );
            None
        });
        let mut report = SaveReport {
            slot: None,
            kind: game.header.kind,
            size: 0,
            durability: None,
            bytes: Vec::new(),
            kept: Vec::new(),
            process: self.report,
        };
        // What best effort left out may still be in the saves before this one.
        let is_complete = report.process.is_complete();
        let checkpoint = match self.target {
            Target::Checkpoint(name, mut ancestry) => {
                if !is_complete {
                    ancestry.branch.note_loss();
                }
                Some((name, Checkpoint { game, ancestry }))
            }
            Target::File(place, history) => {
                game.stored_history = Some(if is_complete {
                    history
                } else {
                    history.with_loss()
                });
                // Byte-saveables are not registered, so only this save knows their versions.
                let mut versions = game.header.versions.clone();
                versions.types.extend(self.versions.types);
                let slots = self.slots.with_versions(versions);
                self.rules.store(game, place, &slots, &mut report).await?;
                None
            }
        };
        Ok(Done { report, checkpoint })
    }
}

impl Rules {
    async fn store(
        &self,
        mut game: SaveGame,
        place: Place,
        slots: &Slots,
        report: &mut SaveReport,
    ) -> Result<(), Error> {
        let written = match place {
            Place::Bytes => {
                game.header.lineage = game.header.lineage.successor();
                report.bytes = game.to_bytes(slots.write_options())?;
                report.size = report.bytes.len() as u64;
                return Ok(());
            }
            Place::Data(name) => {
                let options = self.options(None);
                slots.data().save(&name, game, options).await?
            }
            Place::Slot(name) => {
                if let Some(guard) = self.guard() {
                    guard.check(&slots.list().await?, &name)?;
                }
                self.write(slots, report.slot.insert(name), game).await?
            }
            Place::Rotation(settings) => self.rotate(slots, game, &settings, report).await?,
            Place::Emptied => {
                let name = report
                    .slot
                    .insert(autosave::emptied_slot(game.header.playthrough));
                game.stored_history = Some(game.history().with_order(0));
                slots.save(name, game, self.options(None)).await?
            }
        };
        (report.size, report.durability) = (written.size, Some(written.durability));
        for backup in &written.kept {
            let text =
                format!("held a save that this game does not descend from, kept as {backup}");
            (report.process.notes).add_info(Code::KEPT, &backup.slot, text);
        }
        report.kept = written.kept;
        Ok(())
    }

    fn guard(&self) -> Option<&Guard> {
        self.guard.as_ref().filter(|_| !self.force)
    }

    fn options(&self, seen: Option<History>) -> SaveOptions {
        let mut options = SaveOptions::default().with_overwrite(match self.replace {
            Replace::Any => Overwrite::Any,
            Replace::Never => Overwrite::Never,
            Replace::Known => Overwrite::Known(seen),
        });
        options.force = self.force;
        options
    }

    async fn write(
        &self,
        slots: &Slots,
        name: &str,
        game: SaveGame,
    ) -> Result<Written, StoreError> {
        let (history, options) = (game.history(), self.options(self.seen.get(name)));
        let written = slots.save(name, game, options.latest()).await?;
        self.seen.insert(name.to_owned(), history);
        Ok(written)
    }

    async fn rotate(
        &self,
        slots: &Slots,
        mut game: SaveGame,
        settings: &Autosave,
        report: &mut SaveReport,
    ) -> Result<Written, Error> {
        let spares_others = self.guard().is_some_and(Guard::protects_other_playthroughs);
        let playthroughs = settings.playthroughs.filter(|_| !spares_others);
        let listed = match playthroughs {
            Some(_) => slots.list_latest_first().await?,
            None => slots.list().await?,
        };
        let (history, running) = (game.history(), game.header.playthrough);
        let usual = autosave::next_slots(
            &listed,
            settings.slots,
            self.guard.as_ref(),
            &mut game.header,
        );
        game.stored_history = Some(history.describing(&game.header));
        let notes = &mut report.process.notes;
        let mut usual = usual.into_iter().peekable();
        let mut extra = autosave::extra_slots(running, settings.slots);
        let (name, written) = loop {
            let name = usual.next().or_else(|| extra.next()).unwrap_or_default();
            (self.guard()).map_or(Ok(()), |guard| guard.check(&listed, &name))?;
            match self.write(slots, &name, game.clone()).await {
                Ok(written) => break (name, written),
                // A strict save leaves a branch that it does not know, while it has another slot.
                Err(StoreError::Conflict { .. }) if usual.peek().is_some() => {}
                // One file that cannot be read or replaced must not stop every later autosave.
                Err(
                    error @ (StoreError::Io { .. }
                    | StoreError::Refused { .. }
                    | StoreError::Busy { .. }),
                ) if listed.iter().any(|slot| slot.name == name) => {
                    notes.add_warning(Code::PASSED_OVER, name, error.to_string());
                }
                Err(error) => return Err(error.into()),
            }
        };
        // Only now is there a save to take their place.
        if let Some(playthroughs) = playthroughs {
            delete_all(
                slots,
                autosave::outdated(&listed, playthroughs, running),
                notes,
            )
            .await;
        }
        report.slot = Some(name);
        Ok(written)
    }
}

async fn delete_all(slots: &Slots, outdated: Vec<String>, notes: &mut ImportReport) {
    for slot in outdated {
        if let Err(error) = slots.delete(&slot).await {
            let text = format!("is outdated, but could not be deleted: {error}");
            notes.add_warning(Code::NOT_DELETED, slot, text);
        }
    }
}
