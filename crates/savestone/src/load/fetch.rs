//! Getting the save that a load asks for, or what can stand in for it.

use savestone_format::{Bytes, FormatError, Salvage, SaveGame, Versions};
use savestone_runtime::{Engine, Tolerance};
use savestone_serial::{Code, ImportReport};
use savestone_store::{LoadOptions, Pending, Slots, StoreError};

use super::Load;
use crate::{
    Error, LoadReport, autosave,
    contributors::{for_build, too_new_payload},
    error::has_damaged_pack,
    files::warn_of_fallback,
    request::{Rescue, Source},
    state::State,
};

/// A save, and the beginnings of its load's report.
pub(super) type Fetched = (SaveGame, LoadReport);

impl<E: Engine> Load<E> {
    pub(super) fn start_fetch(&mut self, state: &mut State<E>) -> Pending<Result<Fetched, Error>> {
        let source = self.request.source.clone();
        let (rescue, tolerance) = (self.request.rescue, self.request.tolerance);
        let ours = state.versions();
        let readable = match tolerance {
            Tolerance::BestEffort => Versions::new(u32::MAX),
            _ => ours.clone(),
        };
        let slots = for_build(Slots::clone(&self.profile.slots), readable);
        let checkpoint = match &source {
            Source::Checkpoint(name) => state.checkpoints.get(name),
            _ => None,
        };
        self.checkpoint_ancestry = checkpoint.map(|it| it.ancestry.fork());
        let checkpoint = checkpoint.map(|it| it.game.clone());
        Pending::spawn(async move {
            let (mut game, mut report) = match source {
                Source::NewGame => Fetched::default(),
                Source::Checkpoint(name) => whole(checkpoint.ok_or(Error::NoCheckpoint { name })?),
                Source::Bytes(file) => from_bytes(file.0, &slots, rescue)?,
                Source::Data(name) => from_file(&slots.data(), &name, rescue).await?,
                Source::Slot(name) => from_slot(&slots, name, rescue).await?,
                Source::Latest => latest(&slots, rescue).await?,
            };
            let too_new = game.header.versions.newer_than(&ours);
            if let Some(too_new) = too_new.or_else(|| too_new_payload(&game, &ours)) {
                if tolerance == Tolerance::Strict {
                    return Err(FormatError::TooNew(too_new).into());
                }
                let notes = &mut report.process.notes;
                notes.add_error(Code::TOO_NEW, "header", too_new.to_string());
            }
            if slots.uses_packs() && game.packed.is_none() {
                savestone_format::packs::detach(&mut game);
            }
            report.header = game.header.clone();
            Ok((game, report))
        })
    }
}

fn whole(game: SaveGame) -> Fetched {
    (game, LoadReport::default())
}

fn from_bytes(file: Bytes, slots: &Slots, rescue: Rescue) -> Result<Fetched, FormatError> {
    match SaveGame::from_bytes(file.clone(), slots.read_options()) {
        Err(error) if rescue.salvage && (error.is_damaged() || error == FormatError::Foreign) => {
            let salvage = savestone_format::salvage(file, slots.read_options());
            salvage.map(salvaged).map_err(|_| error)
        }
        game => game.map(whole),
    }
}

async fn from_file(slots: &Slots, name: &str, rescue: Rescue) -> Result<Fetched, StoreError> {
    let mut options = LoadOptions::default();
    options.fall_back = rescue.fall_back;
    match slots.load(name, options).await {
        Ok(loaded) => {
            let (game, mut report) = whole(loaded.game);
            if let Some(fallback) = loaded.fallback {
                warn_of_fallback(report.fallback.insert(fallback), &mut report.process.notes);
            }
            Ok((game, report))
        }
        // A save whose first bytes are lost looks foreign.
        Err(
            error @ (StoreError::Damaged { .. }
            | StoreError::Foreign { .. }
            | StoreError::Packs { .. }),
        ) if rescue.salvage => slots.salvage(name).await.map(salvaged).map_err(|_| error),
        Err(error) => Err(error),
    }
}

async fn from_slot(slots: &Slots, name: String, rescue: Rescue) -> Result<Fetched, StoreError> {
    let (game, mut report) = from_file(slots, &name, rescue).await?;
    report.slot = Some(name);
    Ok((game, report))
}

fn salvaged(salvage: Salvage) -> Fetched {
    let (game, mut report) = whole(salvage.game);
    let notes = &mut report.process.notes;
    notes.add_warning(Code::CORRUPT, "file", "is damaged, and was salvaged");
    for loss in &salvage.lost {
        let text = format!("is lost: {}", loss.damage);
        notes.add_error(Code::CORRUPT, loss.part.to_string(), text);
    }
    if !salvage.all_losses_known {
        let text = "has lost its list of sections, so more of it may be missing";
        notes.add_error(Code::CORRUPT, "file", text);
    }
    report.lost = salvage.lost;
    (game, report)
}

/// The last save that the player made or chose, of those that verify.
async fn latest(slots: &Slots, rescue: Rescue) -> Result<Fetched, Error> {
    let mut listed = slots.list_latest_first().await?;
    // A file without a readable header may have been the latest, so it comes first and is reported.
    listed.sort_by_key(|slot| slot.header.is_some());
    let mut best: Option<Fetched> = None;
    let (mut passed_over, mut first_error) = (ImportReport::new(), None);
    for slot in listed {
        match from_slot(slots, slot.name.clone(), rescue).await {
            // The timer's save of an emptied world, unless the player has chosen it since.
            Ok((game, _))
                if slot.name == autosave::emptied_slot(game.header.playthrough)
                    && game.history().order() == 0 => {}
            Ok(found) => {
                // What stood in for a damaged slot can be older than the next slot.
                let is_stand_in = found.1.notes().has_warnings();
                let order = |(game, _): &Fetched| game.history().order();
                let passed = match &best {
                    Some(best) if order(best) >= order(&found) => Some(found),
                    _ => best.replace(found),
                };
                if let Some(fallback) = passed.and_then(|(_, report)| report.fallback) {
                    let (slot, cause) = (fallback.backup.slot, fallback.cause.to_string());
                    passed_over.add_warning(Code::PASSED_OVER, slot, cause);
                }
                if !is_stand_in {
                    break;
                }
            }
            // With no backup, nothing says that it was ever a save of ours.
            Err(StoreError::Foreign { backup: None, .. }) => {}
            // A pack that is missing may only be late, and an older save would then lose progress.
            Err(error @ StoreError::Packs { .. }) if !has_damaged_pack(&error) => {
                return Err(error.into());
            }
            Err(
                error @ (StoreError::Damaged { .. }
                | StoreError::Packs { .. }
                | StoreError::Foreign { .. }
                | StoreError::TooNew { .. }
                | StoreError::Refused { .. }
                | StoreError::Io { .. }
                | StoreError::Missing { .. }),
            ) => {
                passed_over.add_warning(Code::PASSED_OVER, slot.name, error.to_string());
                first_error.get_or_insert(error);
            }
            Err(error) => return Err(error.into()),
        }
    }
    let (game, mut report) =
        best.ok_or_else(|| first_error.map_or(Error::NothingToContinue, Error::from))?;
    report.process.notes.append(&passed_over, "");
    Ok((game, report))
}
