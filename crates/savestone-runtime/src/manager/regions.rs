//! Streaming regions in and out, and looking actors up.

use savestone_format::RegionName;
use savestone_serial::{Code, PersistentId, SaveKey};

use super::Manager;
use crate::{
    Engine, Host, ProcessReport, RuntimeError, Selection, Tolerance,
    save::leave_region,
    stored::{StoredWorld, Visitors, is_global, reset_region},
    world::{find_spawned_by_game, refresh_changed, stream_in},
};

/// A region that the running game has visited.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RegionInfo {
    /// Its name.
    pub name: RegionName,
    /// How many actors are stored with it. `None` while it is loaded.
    pub stored_actors: Option<usize>,
}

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
        self.enter_region_with(host, region, Tolerance::Strict)
    }

    /// [`Self::enter_region`], where best effort leaves out the components that cannot be read, lists
    /// them in the report, and carries them into later saves.
    ///
    /// # Errors
    /// As for [`Self::enter_region`].
    pub fn enter_region_with(
        &mut self,
        host: &mut Host<'_, E>,
        region: &RegionName,
        tolerance: Tolerance,
    ) -> Result<(), RuntimeError> {
        self.require_not_restoring()?;
        self.notice_clearing(host);
        if self.game.regions.contains(region) {
            return Ok(());
        }
        let mut report = ProcessReport::default();
        let created = self.with_game(host, &mut report, |tick| {
            let limits = tick.limits();
            stream_in(&mut tick.world(), region, &limits, tolerance)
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

    /// Makes a region as it was authored, so that its next visit is a first one. A loaded region is left
    /// and entered again.
    ///
    /// Its placed actors come back, destroyed or not, unless they are in another region now. Placed
    /// actors from other regions stay in it, with what they own. Its data and its other actors without a
    /// key are gone. The report accounts for each.
    ///
    /// # Errors
    /// As for leaving and entering it. Or it is loaded and holds an actor with a key, such as the player,
    /// that the game spawned there outside the level callback. Nothing would place that again.
    pub fn reset_region(
        &mut self,
        host: &mut Host<'_, E>,
        region: &RegionName,
    ) -> Result<ProcessReport, RuntimeError> {
        let was_live = self.game.regions.contains(region);
        if was_live && !is_global(region) {
            self.require_only_level_actors(host, region)?;
        }
        let report = self.drop_region(host, region, Visitors::Stay)?;
        if was_live {
            self.enter_region(host, region)?;
        }
        Ok(report)
    }

    /// Drops all that is stored for a region that the game no longer has, even a damaged one. Placed
    /// actors from other regions that were in it will be placed again where they were authored.
    ///
    /// # Errors
    /// As for leaving it.
    pub fn forget_region(
        &mut self,
        host: &mut Host<'_, E>,
        region: &RegionName,
    ) -> Result<ProcessReport, RuntimeError> {
        self.drop_region(host, region, Visitors::GoHome)
    }

    fn require_only_level_actors(
        &mut self,
        host: &mut Host<'_, E>,
        region: &RegionName,
    ) -> Result<(), RuntimeError> {
        self.require_not_restoring()?;
        self.notice_clearing(host);
        self.apply_to_new(host, false);
        self.with_game(
            host,
            &mut ProcessReport::default(),
            |tick| match find_spawned_by_game(&mut tick.world(), region) {
                Some(key) => Err(RuntimeError::WouldLoseActor { key }),
                None => Ok(()),
            },
        )
    }

    fn drop_region(
        &mut self,
        host: &mut Host<'_, E>,
        region: &RegionName,
        visitors: Visitors,
    ) -> Result<ProcessReport, RuntimeError> {
        let mut report = self.leave_region(host, region)?;
        self.with_game(host, &mut report, |tick| {
            // Its actors that were destroyed elsewhere come back too.
            refresh_changed(&mut tick.world(), None);
            let (game, file) = (&mut *tick.game, &tick.budget.settings.file);
            let is_alive = |id| game.actors.entity(id).is_some();
            let gone = reset_region(
                &mut game.stored,
                (region, visitors),
                is_alive,
                &tick.registry.table,
                file,
                &mut tick.report.notes,
            )?;
            game.records
                .retain(|record| !record.owner.is_some_and(|owner| gone.contains(&owner)));
            game.cache.retain(|key| game.records.get(key).is_some());
            Ok(())
        })?;
        Ok(report)
    }

    /// Every region that is loaded or stored, apart from the global one, in the order of their names.
    pub fn regions(&self) -> Vec<RegionInfo> {
        let info = |name: &RegionName, stored_actors| RegionInfo {
            name: name.clone(),
            stored_actors,
        };
        let live = self.live_regions().map(|name| info(name, None));
        let stored = self.game.stored.unloaded.sizes();
        let mut all: Vec<_> = live
            .chain(stored.map(|(name, count)| info(name, Some(count))))
            .collect();
        all.sort_by(|a, b| a.name.cmp(&b.name));
        all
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
            refresh_changed(&mut tick.world(), None);
            Ok(tick.game.stored.directory.revive(key))
        })
    }
}
