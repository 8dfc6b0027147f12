//! Streaming regions in and out, and looking actors up.

use savestone_format::RegionName;
use savestone_serial::{Code, PersistentId, SaveKey};

use super::Manager;
use crate::{
    Engine, Host, ProcessReport, RuntimeError, Selection, Tolerance, save::leave_region,
    world::is_global,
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
        self.require_whole()?;
        self.notice_clearing(host);
        if self.game.world.is_live(region) {
            return Ok(());
        }
        let mut report = ProcessReport::default();
        let created = self.with_game(host, &mut report, |tick| {
            let (limits, notes) = (&tick.budget.settings.file.limits, &mut tick.report.notes);
            (tick.game.world).enter(tick.host.world, tick.registry, region, limits, notes)
        });
        self.arrived.append(report);
        self.arrive(host, Some(created?), &Selection::all_models(), None);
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
        self.require_whole()?;
        self.notice_clearing(host);
        if is_global(region) {
            return Err(RuntimeError::GlobalRegion);
        }
        let mut report = ProcessReport::default();
        if !self.game.world.is_live(region) {
            return Ok(report);
        }
        let duplicate = self.admit(host, true);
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
            .world
            .live_regions()
            .filter(|region| !is_global(region))
    }

    /// The regions that are stored and not loaded.
    pub fn unloaded_regions(&self) -> impl Iterator<Item = &RegionName> {
        self.game.world.atlas.unloaded_regions()
    }

    /// The keys of the placed actors that live regions have records of, but that have not appeared.
    pub fn absent_actors(&self) -> impl Iterator<Item = &SaveKey> {
        self.game.world.absent_actors()
    }

    /// The id of an actor. One that the game has spawned gets its id at the next capture.
    pub fn persistent_id(&self, entity: E::Entity) -> Option<PersistentId> {
        self.game.world.id(entity)
    }

    /// The entity that an actor had at the last capture or restore.
    pub fn actor(&self, id: PersistentId) -> Option<E::Entity> {
        self.game.world.entity(id)
    }

    /// Lifts the tombstone of a destroyed placed actor, so that it can be placed again as a new one.
    /// Says whether there was one.
    ///
    /// # Errors
    /// A restore is in progress, or the game's code panics.
    pub fn revive(&mut self, host: &mut Host<'_, E>, key: &SaveKey) -> Result<bool, RuntimeError> {
        self.require_whole()?;
        self.notice_clearing(host);
        self.with_game(host, &mut ProcessReport::default(), |tick| {
            tick.game.world.take_census(tick.host.world, tick.registry);
            Ok(tick.game.world.atlas.revive(key))
        })
    }
}
