//! The part of a save that follows the capture, away from the game thread.

use std::{collections::VecDeque, time::Duration};

use savestone_format::{Header, Versions};
use savestone_runtime::{Engine, Pace, ProcessReport, Snapshot, Tolerance};
use savestone_serial::Code;
use savestone_store::{Pending, SaveOptions, SlotInfo, Slots};

use super::{saved, settle};
use crate::{
    Autosave, Error, RequestId, SaveReport, Saves, ThumbnailSource, autosave,
    contributors::StoredRecords,
    header_limit,
    origin::{Origin, SourceSave},
    request::Destination,
    saves::Checkpoint,
    thumbnail::Mailbox,
};

/// All that a captured save needs to become a file. It shares nothing with the running game.
pub(super) struct Job {
    pub(super) snapshot: Snapshot,
    pub(super) header: Header,
    pub(super) contributors: StoredRecords,
    pub(super) thumbnail: Option<ThumbnailSource>,
    pub(super) destination: Destination,
    pub(super) force: bool,
    pub(super) tolerance: Tolerance,
    pub(super) origin: Origin,
    /// What was protected at the capture.
    pub(super) protected: Option<SourceSave>,
    pub(super) spares_other_playthroughs: bool,
    /// This build's, for the too-new guard.
    pub(super) versions: Versions,
    pub(super) slots: Slots,
    pub(super) autosave: Autosave,
    pub(super) report: ProcessReport,
}

struct Written {
    report: SaveReport,
    checkpoint: Option<(String, Checkpoint)>,
}

impl Job {
    async fn run(mut self, earlier: Option<Pending<()>>) -> Result<Written, Error> {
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
            process: self.report,
        };

        // Byte-saveables are not registered, so only this save knows their versions.
        let mut versions = game.header.versions.clone();
        versions.types.extend(self.versions.types);
        let slots = self.slots.with_versions(versions);
        let guarded = self.protected.as_ref().filter(|_| !self.force);
        let mut outdated = Vec::new();
        let (slots, name) = match self.destination {
            Destination::Checkpoint(name) => {
                return Ok(Written {
                    report,
                    checkpoint: Some((
                        name,
                        Checkpoint {
                            game,
                            origin: self.origin,
                        },
                    )),
                });
            }
            Destination::Bytes => {
                game.header.lineage = game.header.lineage.successor();
                report.bytes = game.to_bytes(slots.write_options())?;
                report.size = report.bytes.len() as u64;
                return Ok(Written {
                    report,
                    checkpoint: None,
                });
            }
            Destination::Data(name) => (slots.data(), name),
            Destination::Slot(name) => {
                if let Some(source) = guarded {
                    refuse_source(source, &slots.list().await?, &name)?;
                }
                if self.spares_other_playthroughs {
                    refuse_other_playthrough(&game.header, &slots.list().await?, &name)?;
                }
                (slots, report.slot.insert(name).clone())
            }
            Destination::Rotation => {
                let listed = slots.list().await?;
                let name = autosave::next_slot(
                    &listed,
                    self.autosave.slots,
                    self.protected.as_ref(),
                    &mut game.header,
                );
                if let Some(source) = guarded {
                    refuse_source(source, &listed, &name)?;
                }
                if let Some(kept) = self.autosave.playthroughs
                    && !self.spares_other_playthroughs
                {
                    outdated = autosave::outdated(&listed, kept, game.header.playthrough);
                }
                (slots, report.slot.insert(name).clone())
            }
        };
        let mut options = SaveOptions::default();
        options.force = self.force;
        let saved = slots.save(&name, game, options).await?;
        (report.size, report.durability) = (saved.size, Some(saved.durability));
        // Only now is there a save to take their place.
        for slot in outdated {
            if let Err(error) = slots.delete(&slot).await {
                let text = format!("is outdated, but could not be deleted: {error}");
                let notes = &mut report.process.notes;
                notes.add_warning(Code::NOT_DELETED, slot, text);
            }
        }
        Ok(Written {
            report,
            checkpoint: None,
        })
    }
}

/// The source of a partly loaded game may have been renamed since, so its name is not enough.
fn refuse_source(source: &SourceSave, listed: &[SlotInfo], name: &str) -> Result<(), Error> {
    refuse_if(listed, name, |slot| source.is_in(slot))
}

fn refuse_other_playthrough(ours: &Header, listed: &[SlotInfo], name: &str) -> Result<(), Error> {
    refuse_if(listed, name, |slot| {
        (slot.header.as_ref()).is_some_and(|header| header.playthrough != ours.playthrough)
    })
}

fn refuse_if(
    listed: &[SlotInfo],
    name: &str,
    is_guarded: impl Fn(&SlotInfo) -> bool,
) -> Result<(), Error> {
    if listed
        .iter()
        .any(|slot| slot.name == name && is_guarded(slot))
    {
        return Err(Error::Protected {
            slot: name.to_owned(),
        });
    }
    Ok(())
}

struct Write {
    id: RequestId,
    result: Pending<Result<Written, Error>>,
    /// A thumbnail that the game has yet to send, and when to give up on it.
    thumbnail: Option<(Mailbox, Duration)>,
}

/// The saves that are being written, oldest first. Each reaches storage after the one before it.
#[derive(Default)]
pub(super) struct Writes {
    running: VecDeque<Write>,
    last_ended: Option<Pending<()>>,
}

impl Writes {
    pub(super) fn is_empty(&self) -> bool {
        self.running.is_empty()
    }

    pub(super) fn contains(&self, id: RequestId) -> bool {
        self.running.iter().any(|write| write.id == id)
    }

    pub(super) fn start(&mut self, id: RequestId, job: Job, thumbnail_deadline: Duration) {
        let thumbnail = job.thumbnail.as_ref().and_then(ThumbnailSource::mailbox);
        let (ending, ended) = Pending::channel_or(|| ());
        let earlier = self.last_ended.replace(ended);
        let result = Pending::spawn(async move {
            // Dropping it lets the next save go on, however this one ends.
            let _ending = ending;
            job.run(earlier).await
        });
        self.running.push_back(Write {
            id,
            result,
            thumbnail: thumbnail.map(|mailbox| (mailbox, thumbnail_deadline)),
        });
    }

    fn give_up_on_thumbnails(&self, now: Duration) {
        let overdue = self
            .running
            .iter()
            .filter_map(|write| write.thumbnail.as_ref())
            .filter(|(_, deadline)| now >= *deadline);
        overdue.for_each(|(mailbox, _)| mailbox.close());
    }

    /// Waits for every write, where the platform can wait.
    pub(super) fn close(&mut self) {
        self.give_up_on_thumbnails(Duration::MAX);
        for write in self.running.drain(..) {
            if let Ok(Err(error)) = settle(write.result, Pace::Blocking) {
                tracing::error!(%error, "a save failed while the game was closing");
            }
        }
    }
}

impl<E: Engine> Saves<E> {
    /// Turns the writes that have ended into events, and says whether that was all of them.
    pub(super) fn collect_writes(&mut self, pace: Pace) -> bool {
        let writes = &mut self.schedule.writes;
        writes.give_up_on_thumbnails(match pace {
            Pace::Frame => self.manager.settings().clock.now(),
            Pace::Blocking => Duration::MAX,
        });
        while let Some(write) = writes.running.pop_front() {
            let written = match settle(write.result, pace) {
                Ok(written) => written,
                Err(result) => {
                    writes.running.push_front(Write { result, ..write });
                    return false;
                }
            };
            let report = written.map(|Written { report, checkpoint }| {
                self.checkpoints.extend(checkpoint);
                report
            });
            self.schedule.events.push(saved(write.id, report));
        }
        true
    }
}
