//! Putting a captured save together, away from the game thread.

use savestone_format::{Header, History, Versions};
use savestone_runtime::{ProcessReport, Snapshot, Tolerance};
use savestone_serial::Code;
use savestone_store::{Pending, Slots};

use super::{
    header_limit,
    write::{Place, Rules},
};
use crate::{
    Error, SaveReport, ThumbnailSource,
    contributors::{StoredRecords, for_build},
    progress::Ancestry,
    state::Checkpoint,
};

/// All that a captured save needs to become a file. It shares nothing with the running game.
pub(crate) struct Job {
    pub(super) snapshot: Snapshot,
    pub(super) header: Header,
    pub(super) contributors: StoredRecords,
    pub(crate) thumbnail: Option<ThumbnailSource>,
    pub(super) target: Target,
    pub(super) tolerance: Tolerance,
    pub(super) rules: Rules,
    /// This build's versions, by which a slot is too new to be replaced.
    pub(super) versions: Versions,
    pub(super) slots: Slots,
    pub(super) report: ProcessReport,
}

pub(super) enum Target {
    Checkpoint(String, Ancestry),
    File(Place, History),
}

pub(crate) struct Done {
    pub(crate) report: SaveReport,
    pub(crate) checkpoint: Option<(String, Checkpoint)>,
}

impl Job {
    /// Assembles and writes the save. The writing starts once the `earlier` save has ended.
    pub(crate) async fn run(mut self, earlier: Option<Pending<()>>) -> Result<Done, Error> {
        let (limits, notes) = (&self.slots.write_options().limits, &mut self.report.notes);
        let finished = self.snapshot.finish(notes);
        let thumbnail = match self.thumbnail {
            Some(source) => source.get(limits).await.map(Some),
            None => Ok(None),
        };
        // Even a failed save waits, since the next save waits only for this one.
        if let Some(earlier) = earlier {
            earlier.await;
        }
        let mut game = finished?;
        self.header.versions.types = std::mem::take(&mut game.header.versions.types);
        header_limit::fit(&mut self.header, limits, self.tolerance, notes);
        (game.header, game.contributors) = (self.header, self.contributors);
        game.thumbnail = thumbnail.unwrap_or_else(|error| {
            notes.add_warning(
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
                let slots = for_build(self.slots, versions);
                self.rules.store(game, place, &slots, &mut report).await?;
                None
            }
        };
        Ok(Done { report, checkpoint })
    }
}
