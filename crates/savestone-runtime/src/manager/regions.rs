//! Streaming regions in and out, and looking actors up.

use savestone_format::RegionName;
use savestone_serial::{Code, PersistentId, SaveKey};

use super::Manager;
use crate::{
    Engine, Host, ProcessReport, RuntimeError, Selection, Tolerance,
    save::leave_region,
    stored::{StoredWorld, is_global},
    world::{refresh_actors, stream_in},
};

impl<E: Engine> Manager<E> {
    /// Builds a region through the level callback, and applies what is stored for it. It does
    /// nothing to a region that is loaded. What was applied is in [`Self::take_arrivals`].
    ///
    /// If the game's code panics while the actors are restored, that report is incomplete, and the
    /// region is unloaded again with the bytes that it had.
    ///
    /// # Errors
    /// A restore is in progress, the stored region cannot be read, or the level callback fails. The
    /// region then stays unloaded and keeps its bytes.
    pub fn enter_region(
        &mut self,
        host: &mut Host<'_, E>,
        region: &RegionName,
    ) -> Result<(), RuntimeError> {
        self.require_not_restoring()?;
        self.notice_clearing(host);
        if self.game.regions.contains(region) {
            return Ok(());
        }
        let mut report = ProcessReport::default();
        let created = self.with_game(host, &mut report, |tick| {
            let limits = tick.limits();
            stream_in(&mut tick.world(), region, &limits)
        });
        self.arrived.append(report);
        self.start_arrival(host, Some(created?), &Selection::all_models(), None);
        Ok(())
    }

    /// Captures a region as it is now, then removes its actors. It does nothing to a region that is
    /// not loaded.
    ///
    /// If the game's code panics after the capture, the region is still stored and unloaded, and both
    /// this report and that of [`Self::take_arrivals`] are incomplete.
    ///
    /// # Errors
    /// A restore is in progress, it is the global region, or something in it cannot be captured,
    /// such as a model that is not ready. The region then stays loaded.
    pub fn leave_region(
        &mut self,
        host: &mut Host<'_, E>,
        region: &RegionName,
    ) -> Result<ProcessReport, RuntimeError> {
        self.leave_region_with(host, region, Tolerance::Strict)
    }

    /// [`Self::leave_region`], where best effort leaves out what cannot be captured, and lists it in
    /// the report.
    ///
    /// # Errors
    /// As for [`Self::leave_region`].
    pub fn leave_region_with(
        &mut self,
        host: &mut Host<'_, E>,
        region: &RegionName,
        tolerance: Tolerance,
    ) -> Result<ProcessReport, RuntimeError> {
        self.require_not_restoring()?;
        self.notice_clearing(host);
        if is_global(region) {
            return Err(RuntimeError::GlobalRegion);
        }
        let mut report = ProcessReport::default();
        if !self.game.regions.contains(region) {
            return Ok(report);
        }
        let duplicate = self.apply_to_new(host, true);
        duplicate
            .filter(|_| tolerance == Tolerance::Strict)
            .map_or(Ok(()), Err)?;
        self.with_game(host, &mut report, |tick| {
            leave_region(tick, region, tolerance)
        })?;
        if report.notes.count_code(Code::PANICKED) > 0 {
            // The world may hold what is stored too, which matters beyond this call.
            self.arrived.notes.append(&report.notes, "");
        }
        Ok(report)
    }

    /// The regions that are loaded, apart from the global one.
    pub fn live_regions(&self) -> impl Iterator<Item = &RegionName> {
        self.game
            .regions
            .names()
            .filter(|region| !is_global(region))
    }

    /// The regions that are stored and not loaded.
    pub fn unloaded_regions(&self) -> impl Iterator<Item = &RegionName> {
        self.game.stored.unloaded.names()
    }

    /// The keys of the placed actors that live regions have records of, but that have not appeared.
    pub fn absent_actors(&self) -> impl Iterator<Item = &SaveKey> {
        let StoredWorld {
            directory, pending, ..
        } = &self.game.stored;
        pending.deferred().filter_map(|(id, _)| directory.key(id))
    }

    /// The id of an actor. One that the game has spawned gets its id at the next capture.
    pub fn persistent_id(&self, entity: E::Entity) -> Option<PersistentId> {
        self.game.actors.id(entity)
    }

    /// The entity that an actor had at the last capture or restore.
    pub fn actor(&self, id: PersistentId) -> Option<E::Entity> {
        self.game.actors.entity(id)
    }

    /// Lifts the tombstone of a destroyed placed actor, so that it can be placed again as a new one.
    /// Says whether there was one.
    ///
    /// # Errors
    /// A restore is in progress, or the game's code panics.
    pub fn revive(&mut self, host: &mut Host<'_, E>, key: &SaveKey) -> Result<bool, RuntimeError> {
        self.require_not_restoring()?;
        self.notice_clearing(host);
        self.with_game(host, &mut ProcessReport::default(), |tick| {
            refresh_actors(&mut tick.world());
            Ok(tick.game.stored.directory.revive(key))
        })
    }
}
