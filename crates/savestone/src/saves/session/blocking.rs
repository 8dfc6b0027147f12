//! The calls that wait: each is the ticked one, run to its end.

use savestone_contributor::PreflightOptions;
use savestone_runtime::{Engine, Pace};
use savestone_serial::{BoxError, ImportReport};
use savestone_store::{BackupKind, Health, LoadOptions, Overwrite, SaveOptions, Slots, StoreError};

use crate::{
    EraseRequest, Error, Event, LoadReport, LoadRequest, RequestId, SaveReport, SaveRequest,
    Session, contributors, panics::caught, progress::has_loss,
};

impl<E: Engine> Session<'_, E> {
    /// Saves, after any earlier requests. A save to a slot is durable when this returns.
    ///
    /// A model that needs another frame fails it at once.
    pub fn save(&mut self, request: impl Into<SaveRequest<E>>) -> Result<SaveReport, Error> {
        let id = self.saves.request_save(request);
        match self.wait_for(id) {
            Some(Event::Saved(_, result)) => result,
            _ => Err(Error::Cancelled),
        }
    }

    /// Loads, after any earlier requests. Whatever can be known beforehand refuses the load and
    /// leaves the game untouched. What fails later is [`Error::Incomplete`].
    pub fn load(&mut self, request: impl Into<LoadRequest<E>>) -> Result<LoadReport, Error> {
        let id = self.saves.request_load(request);
        match self.wait_for(id) {
            Some(Event::Loaded(_, result)) => result,
            _ => Err(Error::Cancelled),
        }
    }

    /// Ends a playthrough for good, after any earlier requests. See [`Saves::request_erase`].
    ///
    /// [`Saves::request_erase`]: crate::Saves::request_erase
    pub fn erase(&mut self, request: impl Into<EraseRequest>) -> Result<(), Error> {
        let id = self.saves.request_erase(request);
        match self.wait_for(id) {
            Some(Event::Erased(_, result)) => result,
            _ => Err(Error::Cancelled),
        }
    }

    /// Carries out every request and waits for storage. Call it before the game exits.
    pub fn finish(&mut self) -> Vec<Event> {
        self.run_until(None);
        self.saves.flush();
        self.take_events()
    }

    /// Carries out the requests and the calls up to `goal`, or all of them.
    fn run_until(&mut self, goal: Option<RequestId>) {
        loop {
            self.run_calls_at(Pace::Blocking);
            self.with_tick(Pace::Blocking, |it, tick| it.advance(tick, goal));
            if !self.saves.scheduler.has_calls() {
                return;
            }
        }
    }

    fn wait_for(&mut self, id: RequestId) -> Option<Event> {
        self.run_until(Some(id));
        let events = &mut self.saves.state.events;
        events.extract_if(.., |event| event.ends(id)).next()
    }

    /// Moves one of the game's own old saves into `slot`.
    ///
    /// It starts a new game, into which `old_loader` reads the old save, or `put`s its values. The
    /// game is then saved, and the save checked by a dry run before and after it is written. The old
    /// files are never changed: one that has the slot's own file name is set aside among its backups.
    ///
    /// In the loader, [`Saves::migrate`](crate::Saves::migrate) brings data of an earlier version up
    /// to date, and [`Saves::set_saved_at`](crate::Saves::set_saved_at) keeps the old save's time.
    ///
    /// A slot that already holds a save, even a damaged one, is refused with
    /// [`StoreError::Exists`] before anything is touched.
    ///
    /// ```
    /// use savestone::{Key, Saves, Slots};
    /// const GOLD: Key<u64> = Key::new("gold");
    ///
    /// let (mut saves, old_save) = (Saves::new(Slots::in_memory()), "90");
    /// saves.session().import("Slot 1", |session| Ok(session.saves().put(GOLD, &old_save.parse()?)?))?;
    /// assert_eq!(saves.get(GOLD)?, 90);
    /// # Ok::<(), savestone::Error>(())
    /// ```
    pub fn import(
        &mut self,
        slot: &str,
        old_loader: impl FnOnce(&mut Self) -> Result<(), BoxError>,
    ) -> Result<LoadReport, Error> {
        self.run_until(None);
        refuse_taken(&self.saves.slots(), slot)?;
        // Nothing of the last import, or of the game before, may leak into this one.
        self.load(LoadRequest::new_game())?;
        let imported = caught("the loader of old saves", || {
            old_loader(self)?;
            Ok(self.write_verified(slot)?)
        });
        // The time of an old save that failed must not go to the next save.
        std::mem::take(&mut *self.saves.state.game.ancestry.imported);
        // Half an old save must not be autosaved, where "continue" would find it.
        imported
            .unwrap_or_else(|panic| Err(panic.into()))
            .map_err(Error::Import)
            .inspect_err(|_| self.saves.state.game.origin().note_partial())
    }

    fn write_verified(&mut self, slot: &str) -> Result<LoadReport, Error> {
        let imported = &mut self.saves.state.game.ancestry.imported;
        let notes = std::mem::take(&mut imported.notes);
        let mut options = SaveOptions::default();
        options.latest = imported.saved_at.is_none();
        let file = savestone_format::Bytes::from(self.save(SaveRequest::bytes())?.bytes);
        self.load(LoadRequest::bytes(file.clone()).dry_run())?;
        self.saves.slots().import(slot, file, options).wait()?;
        let mut report = self.load(LoadRequest::slot(slot).dry_run())?;
        report.process.notes.append(&notes, "");
        Ok(report)
    }

    /// Rewrites a slot with every registered type and contributor at today's version, in every region,
    /// without loading it. What it held becomes a backup.
    pub fn upgrade(&mut self, slot: &str) -> Result<ImportReport, Error> {
        self.run_until(None);
        let slots = self.saves.slots();
        let stored = slots.load(slot, LoadOptions::default()).wait()?.game;
        let mut notes = ImportReport::new();
        let (state, host) = (&mut self.saves.state, &mut self.host);
        let mut page_out = |regions| {
            slots
                .page_out(stored.header.playthrough, regions)
                .wait()
                .is_ok()
        };
        let mut game = (state.manager).upgrade_paged(&stored, &mut notes, &mut page_out)?;
        let (records, options) = (&game.contributors, PreflightOptions::default());
        let plan = (state.contributions).preflight(host, records, options, &mut notes)?;
        game.contributors
            .extend(plan.records().map(contributors::stored));
        game.header.versions.contributors = contributors::versions(&game.contributors);
        game.header.versions.data = state.info.data_version;
        if has_loss(&notes) {
            game.stored_history = Some(stored.history().edited(&game.header));
        }
        let unchanged = Overwrite::Only(stored.header.lineage);
        slots
            .save(slot, game, SaveOptions::default().with_overwrite(unchanged))
            .wait()?;
        Ok(notes)
    }
}

/// The old files stay, so a game may well try to import them again after its slot has been played on.
fn refuse_taken(slots: &Slots, name: &str) -> Result<(), StoreError> {
    // This refuses a bad name, too.
    if !slots.exists(name).wait()? {
        return Ok(());
    }
    let looks_foreign =
        slots.list().wait()?.iter().any(|slot| {
            slot.name == name && matches!(slot.health, Health::Foreign | Health::Empty)
        });
    let was_ours = slots
        .backups(name)
        .wait()?
        .iter()
        .any(|backup| backup.kind == BackupKind::Earlier);
    if looks_foreign && !was_ours {
        return Ok(());
    }
    Err(StoreError::Exists {
        slot: name.to_owned(),
    })
}
