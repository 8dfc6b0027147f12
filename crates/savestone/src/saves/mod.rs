use std::{any::Any, collections::BTreeMap, fmt, time::Duration};

use savestone_contributor::Contributors;
use savestone_format::{PlaythroughId, SaveGame, Timestamp, Versions};
use savestone_runtime::{
    Engine, Host, Manager, NoWorld, RecordType, Registry, RuntimeError, Shared, StaticModel,
};
use savestone_serial::{ImportReport, Key};
use savestone_store::{Pending, SlotInfo, Slots};
use serde::{Serialize, de::DeserializeOwned};

use crate::{
    Autosave, AutosaveHold, DataFile, EraseRequest, Error, Event, GameInfo, LoadRequest, Moment,
    RequestId, SaveRequest, Session, Stored,
    autosave::Timer,
    contributors::Contributions,
    data_file::{DATA_VERSION, DataVersion},
    pipeline::{Asker, Erasing, Request, Save, Schedule},
    playthrough::Playthrough,
    progress::{Ancestry, Profile, RunningGame, Start, Status, lock},
    read_from_slot,
};
#[cfg(not(target_arch = "wasm32"))]
use crate::{LoadReport, SaveReport};

pub(crate) type LevelCallback<E> = Box<dyn FnMut(&mut Host<'_, E>, &str) -> bool + Send>;

pub(crate) struct Checkpoint {
    pub(crate) game: SaveGame,
    pub(crate) ancestry: Ancestry,
}

/// The one object that a game holds to save and load.
///
/// `E` is the engine of the game's world, if it has one. Whatever needs the game goes through
/// [`with`](Self::with), which borrows it for one call.
///
/// ```
/// use savestone::{Key, Saves};
/// const GOLD: Key<u64> = Key::new("gold");
///
/// # let folder = tempfile::tempdir()?;
/// let mut saves = Saves::in_dir(&folder);
/// saves.put(GOLD, &250)?;
/// saves.save("quick")?;
///
/// saves.load("quick")?;
/// assert_eq!(saves.get(GOLD)?, 250);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// Dropping it waits for the files that are being written. Only [`Session::finish`] can also carry
/// out requests that have not captured the game yet.
pub struct Saves<E: Engine = NoWorld> {
    pub(crate) manager: Manager<E>,
    pub(crate) profile: Profile,
    /// The work that was left in the slots of earlier profiles.
    earlier_work: Vec<Pending<()>>,
    pub(crate) contributions: Contributions,
    pub(crate) info: GameInfo,
    pub(crate) playthrough: Playthrough,
    pub(crate) timer: Timer,
    pub(crate) schedule: Schedule<E>,
    pub(crate) checkpoints: BTreeMap<String, Checkpoint>,
    pub(crate) level: Option<LevelCallback<E>>,
    pub(crate) game: RunningGame,
    /// That of `info`, for the handles of data files.
    data_version: DataVersion,
    /// The manager only holds weak references to static models.
    kept_models: BTreeMap<String, Box<dyn Any + Send>>,
}

impl<E: Engine> Saves<E> {
    /// Saves in the platform's data folder, under the name of the `game`. On wasm32 it needs the
    /// feature `indexeddb`, and saves in the browser's database.
    ///
    /// # Errors
    /// If the platform has no such folder, or `game` cannot name one.
    #[cfg(any(feature = "indexeddb", not(target_arch = "wasm32")))]
    pub fn open(game: &str) -> Result<Self, Error> {
        Ok(Self::new(Slots::open(game)?))
    }

    /// Saves in `folder`, which the first save makes.
    #[cfg(not(target_arch = "wasm32"))]
    pub fn in_dir(folder: impl AsRef<std::path::Path>) -> Self {
        Self::new(Slots::in_dir(folder))
    }

    /// Saves in any slots: those of a profile, in memory, in the cloud, or encrypted.
    pub fn new(slots: Slots) -> Self {
        let mut saves = Self {
            manager: Manager::new(),
            profile: Profile::new(slots),
            earlier_work: Vec::new(),
            contributions: Contributions::default(),
            info: GameInfo::default(),
            playthrough: Playthrough::new(),
            timer: Timer::default(),
            schedule: Schedule::new(),
            checkpoints: BTreeMap::new(),
            level: None,
            game: RunningGame::default(),
            data_version: DataVersion::default(),
            kept_models: BTreeMap::new(),
        };
        saves.adopt_limits();
        saves
    }

    /// Uses other slots from now on, as when the player picks a profile. Their limits become those of
    /// the manager and the migrations.
    ///
    /// Requests that were made before stay with the earlier slots. So do the timer's autosaves of a
    /// game from another [profile](Slots::profile), until the next load, new game, save or `put`.
    pub fn set_slots(&mut self, slots: Slots) {
        self.earlier_work.retain_mut(|work| work.poll().is_none());
        self.earlier_work.push(self.profile.slots.flush());
        self.profile = Profile::new(slots);
        self.adopt_limits();
    }

    fn adopt_limits(&mut self) {
        let file = self.profile.slots.write_options().clone();
        self.register().migrations().set_limits(file.limits.values);
        self.manager.settings_mut().file = file;
    }

    #[cfg(not(target_arch = "wasm32"))]
    pub(crate) fn flush(&mut self) {
        self.earlier_work.drain(..).for_each(Pending::wait);
        self.profile.slots.flush().wait();
    }

    /// The slots, to copy, delete, restore or sync them. They know this build's versions, so
    /// they tell which saves are too new.
    pub fn slots(&mut self) -> Slots {
        Slots::clone(&self.profile.slots).with_versions(self.versions())
    }

    /// What a load menu shows: every slot, starting with the one that "continue" takes. Files without a
    /// readable header come last. It does not wait for saves that are under way.
    ///
    /// ```
    /// use savestone::{SaveRequest, Saves, Slots};
    ///
    /// let mut saves = Saves::new(Slots::in_memory());
    /// saves.save(SaveRequest::slot("1").with_title("The mill"))?;
    /// saves.save(SaveRequest::autosave().with_title("The cave"))?;
    ///
    /// let headers = saves.list().wait()?.into_iter().filter_map(|slot| slot.header);
    /// assert!(headers.map(|header| header.title).eq(["The cave", "The mill"]));
    /// # Ok::<(), savestone::Error>(())
    /// ```
    pub fn list(&mut self) -> Pending<Result<Vec<SlotInfo>, Error>> {
        let listing = self.slots().list_latest_first();
        Pending::spawn(async move { Ok(listing.await?) })
    }

    pub(crate) fn publish_data_version(&self) {
        *lock(&self.data_version) = Some(self.info.data_version);
    }

    pub(crate) fn versions(&mut self) -> Versions {
        let mut versions = Versions::new(self.info.data_version);
        versions.types = self.manager.type_versions();
        (versions.types).insert(DATA_VERSION.into(), self.info.data_version);
        // A set that cannot be listed fails the save or load itself, with the cause.
        versions.contributors = self.contributions.versions().unwrap_or_default();
        versions
    }

    /// Borrows the game's world, to save, load or tick.
    pub fn with<'a>(&'a mut self, world: &'a mut E::World) -> Session<'a, E> {
        Session::new(self, Host::new(world))
    }

    /// The saved types, their migrations and the world's callbacks, to add to them.
    pub fn register(&mut self) -> &mut Registry<E> {
        self.manager.register()
    }

    /// The contributors, to add one or to reach their registry of factories.
    pub fn contributors(&mut self) -> &mut Contributors {
        &mut self.contributions.set
    }

    /// The manager, to look up actors, regions and records.
    pub fn manager(&self) -> &Manager<E> {
        &self.manager
    }

    /// The manager, for collectors and settings. Start saves and loads here, not there.
    pub fn manager_mut(&mut self) -> &mut Manager<E> {
        &mut self.manager
    }

    /// What goes into the header of each save.
    pub fn info(&self) -> &GameInfo {
        &self.info
    }

    /// What goes into the header of each save, to change it.
    pub fn info_mut(&mut self) -> &mut GameInfo {
        &mut self.info
    }

    /// The id that all saves of this playthrough share.
    pub fn playthrough(&self) -> PlaythroughId {
        self.playthrough.id
    }

    /// The time since the new game, over all sessions.
    pub fn play_time(&self) -> Duration {
        self.playthrough.play_time(&self.manager.settings().clock)
    }

    /// Corrects the play time, as a game does that leaves out its pauses.
    pub fn set_play_time(&mut self, play_time: Duration) {
        self.playthrough
            .set_play_time(play_time, &self.manager.settings().clock);
    }

    /// Sets where the time of a save comes from, in place of the system's clock: a server, or a test.
    pub fn set_wall_clock(&mut self, now: impl Fn() -> Timestamp + Send + 'static) {
        self.playthrough.wall_clock = Box::new(now);
    }

    /// Sets what brings the game to a save's level. It is called on every tick of a load, once the
    /// save has been checked, until it returns `true`. The restore waits for that.
    pub fn on_level(
        &mut self,
        is_ready: impl FnMut(&mut Host<'_, E>, &str) -> bool + Send + 'static,
    ) {
        self.level = Some(Box::new(is_ready));
    }

    /// Stores a value for the next save, under the name of `key`. It is encoded now, so a later
    /// change needs another `put`.
    ///
    /// # Errors
    /// If its `Serialize` fails, or the name is reserved or registered as another kind.
    pub fn put<T: Serialize + DeserializeOwned + 'static>(
        &mut self,
        key: Key<T>,
        value: &T,
    ) -> Result<(), Error> {
        self.note_play();
        Ok(self.manager.put(key, value)?)
    }

    /// There is a sign that someone is playing, with the slots that are in use now.
    pub(crate) fn note_play(&mut self) {
        self.timer.start(self.manager.settings().clock.now());
        self.game
            .home
            .take_if(|home| home.slots.path() != self.profile.slots.path());
    }

    /// The value that was put or loaded under `key`, migrated to today's type.
    ///
    /// What the migration changed is logged. It is in the load's report too, and a value that cannot
    /// be read refuses the load, if the key was [declared](Registry::value) or put before. Otherwise
    /// it fails here, and the game counts as [partly loaded](Self::is_partly_loaded).
    ///
    /// # Errors
    /// [`Error::NoValue`] if there is none, and [`Error::Runtime`] if it no longer fits its type.
    pub fn get<T: DeserializeOwned>(&self, key: Key<T>) -> Result<T, Error> {
        let (origin, name) = (&self.game.ancestry.origin, key.name().to_owned());
        let mut notes = ImportReport::new();
        let value = self.manager.get(key, Some(&mut notes));
        if !notes.messages().is_empty() {
            notes.log(&name);
            origin.note_reading(&notes);
        }
        value.map_err(|error| match error {
            RuntimeError::NoRecord { name, .. } => Error::NoValue { name },
            error => {
                origin.note_late_failure(&error);
                error.into()
            }
        })
    }

    /// [`get`](Self::get), for a key that a new game or an older save lacks. A value that is there
    /// and cannot be read is still an error, so that no default takes its place.
    ///
    /// ```
    /// use savestone::{Key, Saves, Slots};
    /// const DEATHS: Key<u32> = Key::new("deaths");
    ///
    /// let saves: Saves = Saves::new(Slots::in_memory());
    /// assert_eq!(saves.get_optional(DEATHS)?.unwrap_or_default(), 0);
    /// # Ok::<(), savestone::Error>(())
    /// ```
    pub fn get_optional<T: DeserializeOwned>(&self, key: Key<T>) -> Result<Option<T>, Error> {
        match self.get(key) {
            Err(Error::NoValue { .. }) => Ok(None),
            value => value.map(Some),
        }
    }

    /// Whether there is a value under `key`.
    pub fn contains<T>(&self, key: Key<T>) -> bool {
        self.manager.has_record(RecordType::Static, key.name())
    }

    /// The static model under `key`. It is the same one on every call, every save writes it, and every
    /// load refreshes it in place.
    pub fn static_model<T: StaticModel>(&mut self, key: Key<T>) -> Result<Shared<T>, Error> {
        let (origin, name) = (&self.game.ancestry.origin, key.name().to_owned());
        if !self.kept_models.contains_key(&name) {
            // The load did not know of it, so this is the first that is heard of a dropped field.
            let mut notes = ImportReport::new();
            if self.manager.get(key.clone(), Some(&mut notes)).is_ok() {
                origin.note_reading(&notes);
            }
        }
        let model = (self.manager.static_model(key))
            .inspect_err(|error| origin.note_late_failure(error))?;
        self.kept_models.insert(name, Box::new(model.clone()));
        Ok(model)
    }

    /// Reads one value from a slot without loading it, as a menu does. See [`read_from_slot`].
    pub fn peek<T: DeserializeOwned + Send + 'static>(
        &self,
        slot: &str,
        key: Key<T>,
    ) -> Pending<Result<Option<Stored<T>>, Error>> {
        read_from_slot(&self.profile.slots, slot, key, self.manager.migrations())
    }

    /// A file outside the slots, for what no load or new game should reset.
    pub fn data_file<T>(&self, name: impl Into<String>, key: Key<T>) -> DataFile<T> {
        // Zero may only mean that the game has yet to set it, until it saves, loads or ticks.
        if self.info.data_version > 0 {
            self.publish_data_version();
        }
        DataFile::new(&self.profile.slots, name, key, self.manager.migrations())
            .of_game(&self.profile, &self.data_version)
    }

    /// Asks for a save, which later ticks carry out. The game is captured when its turn comes.
    pub fn request_save(&mut self, request: impl Into<SaveRequest<E>>) -> RequestId {
        self.push_save(request.into(), Asker::Game)
    }

    pub(crate) fn push_save(&mut self, mut request: SaveRequest<E>, asker: Asker) -> RequestId {
        let (id, moment) = (request.id(), request.moment.take());
        let save = Save {
            request,
            moment: moment.unwrap_or_else(|| self.moment()),
            asker,
        };
        self.schedule.push(id, Request::Save(save))
    }

    /// Asks for a load or a new game, which later ticks carry out.
    pub fn request_load(&mut self, request: impl Into<LoadRequest<E>>) -> RequestId {
        let mut request = request.into();
        let moment = request.moment.take().unwrap_or_else(|| self.moment());
        (self.schedule).push(request.id(), Request::Load(request, moment))
    }

    /// Asks to end a playthrough for good, as for permadeath or "delete character". Its slots,
    /// autosaves, backups, kept saves and checkpoints go, and nothing of any other. The next sync
    /// removes their copies.
    ///
    /// If it is the running one, its waiting saves and any later ones fail with
    /// [`Error::GameEnded`]. The request cannot be cancelled, and dropping `Saves` carries it out.
    ///
    /// ```
    /// use savestone::{LoadRequest, Saves, Slots};
    ///
    /// let mut saves = Saves::new(Slots::in_memory());
    /// saves.save("hero")?;
    /// saves.request_erase(saves.playthrough());
    /// assert!(saves.load(LoadRequest::latest()).is_err_and(|error| error.is_missing()));
    /// # Ok::<(), savestone::Error>(())
    /// ```
    pub fn request_erase(&mut self, request: impl Into<EraseRequest>) -> RequestId {
        let mut request = request.into();
        let moment = request.moment.take().unwrap_or_else(|| self.moment());
        self.note_erased(request.playthrough);
        let erasing = Erasing::new(request.playthrough, moment);
        self.schedule.push(request.id(), Request::Erase(erasing))
    }

    /// What a request that is made now belongs to.
    pub fn moment(&self) -> Moment {
        Moment {
            profile: self.profile.clone(),
            is_held: self.timer.is_held(),
            has_ended: self.game.status != Status::Playing,
        }
    }

    /// Says that the player has left the game, as for the main menu. Nothing autosaves until the next
    /// load or new game. Saves that were asked for before this are still made.
    pub fn end_game(&mut self) {
        if self.game.status == Status::Playing {
            self.game.status = Status::Ended;
        }
    }

    /// Whether a game has begun, with a load, a new game, a save, a `put` or an actor, and has
    /// not [ended](Self::end_game).
    pub fn is_in_progress(&self) -> bool {
        self.game.status == Status::Playing && self.timer.has_started()
    }

    /// Whether a request has yet to end.
    pub fn is_busy(&self) -> bool {
        self.schedule.is_busy()
    }

    /// Whether the game is half restored, so that gameplay must not run.
    pub fn is_restoring(&self) -> bool {
        self.manager.is_restoring()
    }

    /// The autosave interval, and how many autosaves are kept.
    pub fn autosave(&self) -> &Autosave {
        &self.timer.settings
    }

    /// The autosave settings, to change them.
    pub fn autosave_mut(&mut self) -> &mut Autosave {
        &mut self.timer.settings
    }

    /// Keeps autosaves waiting until the result is dropped.
    pub fn hold_autosave(&self) -> AutosaveHold {
        self.timer.hold()
    }

    /// Whether a part of the running game failed to load. Autosave is then paused, and the slot that
    /// it came from is only overwritten by force.
    pub fn is_partly_loaded(&self) -> bool {
        self.game.ancestry.origin.is_partial()
    }

    /// Goes on with a partly loaded game as if it were whole, or with a blank one whose first load
    /// failed, and lifts the guard on saves.
    pub fn accept_partial_load(&mut self) {
        self.game.ancestry.origin.accept_partial();
        if self.game.start == Start::Failed {
            self.game.start = Start::Made;
        }
    }

    /// Frees a checkpoint, and says whether there was one.
    pub fn drop_checkpoint(&mut self, name: &str) -> bool {
        self.checkpoints.remove(name).is_some()
    }

    /// Stops carrying what is stored under a name: a type, a contributor's id or a content id.
    pub fn purge(&mut self, name: &str) -> Result<(), Error> {
        self.manager.purge(name)?;
        self.contributions.purge(name);
        self.playthrough
            .absent_content
            .retain(|content| content.id != name);
        Ok(())
    }
}

/// A game without a world has nothing to pass to [`Saves::with`].
impl Saves<NoWorld> {
    /// Starts a call, to lend state to it or for the rarer jobs of a [`Session`].
    pub fn session(&mut self) -> Session<'_, NoWorld> {
        Session::new(self, Host::default())
    }

    /// [`Session::save`]: the save is durable when this returns.
    #[cfg(not(target_arch = "wasm32"))]
    pub fn save(&mut self, request: impl Into<SaveRequest>) -> Result<SaveReport, Error> {
        self.session().save(request)
    }

    /// [`Session::load`]: the game is replaced when this returns.
    #[cfg(not(target_arch = "wasm32"))]
    pub fn load(&mut self, request: impl Into<LoadRequest>) -> Result<LoadReport, Error> {
        self.session().load(request)
    }

    /// [`Session::erase`]: nothing of the playthrough is left when this returns.
    #[cfg(not(target_arch = "wasm32"))]
    pub fn erase(&mut self, request: impl Into<EraseRequest>) -> Result<(), Error> {
        self.session().erase(request)
    }

    /// [`Session::tick`]: one frame's work on the requests.
    pub fn tick(&mut self) -> Vec<Event> {
        self.session().tick()
    }

    /// [`Session::finish`]: every request has ended when this returns.
    #[cfg(not(target_arch = "wasm32"))]
    pub fn finish(&mut self) -> Vec<Event> {
        self.session().finish()
    }
}

/// A game that quits must not lose a save that it has captured, or a data file that it has written.
impl<E: Engine> Drop for Saves<E> {
    fn drop(&mut self) {
        self.schedule.close();
        #[cfg(not(target_arch = "wasm32"))]
        self.flush();
    }
}

impl<E: Engine> fmt::Debug for Saves<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Saves")
            .field("info", &self.info)
            .field("manager", &self.manager)
            .finish_non_exhaustive()
    }
}
