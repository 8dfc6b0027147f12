//! [`Saves`], the one object that a game holds.

mod importing;
mod requests;
mod session;
mod values;

use std::{any::Any, collections::BTreeMap, fmt, time::Duration};

use savestone_contributor::Contributors;
use savestone_format::{PlaythroughId, Timestamp};
use savestone_runtime::{Engine, Host, Manager, NoWorld, Registry};
use savestone_store::{Pending, SlotInfo, Slots};

pub use self::session::Session;
#[cfg(not(target_arch = "wasm32"))]
use crate::{EraseRequest, LoadReport, LoadRequest, SaveReport, SaveRequest};
use crate::{
    Error, Event, GameInfo, ThumbnailSource,
    progress::{Profile, Status},
    scheduler::Scheduler,
    state::State,
};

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
    state: State<E>,
    scheduler: Scheduler<E, session::Call<E>>,
    /// The work that was left in the slots of earlier profiles.
    earlier_work: Vec<Pending<()>>,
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
            state: State::new(slots),
            scheduler: Scheduler::new(),
            earlier_work: Vec::new(),
            kept_models: BTreeMap::new(),
        };
        saves.adopt_limits();
        saves
    }

    /// Keeps unloaded regions in [packs](Slots::with_packs), for a world that is too large to hold in
    /// memory or to write whole at each save.
    ///
    /// ```
    /// # let folder = tempfile::tempdir()?;
    /// let saves: savestone::Saves = savestone::Saves::in_dir(&folder).with_packs();
    /// # Ok::<(), std::io::Error>(())
    /// ```
    #[must_use]
    pub fn with_packs(mut self) -> Self {
        self.set_slots(Slots::clone(&self.state.profile.slots).with_packs());
        self
    }

    /// Uses other slots from now on, as when the player picks a profile. Their limits become those of
    /// the manager and the migrations. A game that uses packs goes on using them.
    ///
    /// Requests that were made before stay with the earlier slots. So do the timer's autosaves of a
    /// game from another [profile](Slots::profile), until the next load, new game, save or `put`.
    pub fn set_slots(&mut self, mut slots: Slots) {
        if self.state.profile.slots.uses_packs() {
            slots = slots.with_packs();
        }
        self.earlier_work.retain_mut(|work| work.poll().is_none());
        self.earlier_work.push(self.state.profile.slots.flush());
        self.state.profile = Profile::new(slots);
        self.adopt_limits();
    }

    fn adopt_limits(&mut self) {
        let file = self.state.profile.slots.write_options().clone();
        self.register().migrations().set_limits(file.limits.values);
        let settings = self.state.manager.settings_mut();
        (settings.file, settings.uses_packs) = (file, self.state.profile.slots.uses_packs());
    }

    #[cfg(not(target_arch = "wasm32"))]
    fn flush(&mut self) {
        self.earlier_work.drain(..).for_each(Pending::wait);
        self.state.profile.slots.flush().wait();
    }

    /// The slots, to copy, delete, restore or sync them. They know this build's versions, so
    /// they tell which saves are too new.
    pub fn slots(&mut self) -> Slots {
        crate::contributors::for_build(
            Slots::clone(&self.state.profile.slots),
            self.state.versions(),
        )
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

    /// Borrows the game's world, to save, load or tick.
    pub fn with<'a>(&'a mut self, world: &'a mut E::World) -> Session<'a, E> {
        Session::new(self, Host::new(world))
    }

    /// The saved types, their migrations and the world's callbacks, to add to them.
    pub fn register(&mut self) -> &mut Registry<E> {
        self.state.manager.register()
    }

    /// The contributors, to add one or to reach their registry of factories.
    pub fn contributors(&mut self) -> &mut Contributors {
        &mut self.state.contributions.set
    }

    /// The manager, to look up actors, regions and records.
    pub fn manager(&self) -> &Manager<E> {
        &self.state.manager
    }

    /// The manager, for collectors and settings. Start saves and loads here, not there.
    pub fn manager_mut(&mut self) -> &mut Manager<E> {
        &mut self.state.manager
    }

    /// What goes into the header of each save.
    pub fn info(&self) -> &GameInfo {
        &self.state.info
    }

    /// What goes into the header of each save, to change it.
    pub fn info_mut(&mut self) -> &mut GameInfo {
        &mut self.state.info
    }

    /// The id that all saves of this playthrough share.
    pub fn playthrough(&self) -> PlaythroughId {
        self.state.playthrough.id
    }

    /// The time since the new game, over all sessions.
    pub fn play_time(&self) -> Duration {
        self.state.playthrough.play_time(self.state.now())
    }

    /// Corrects the play time, as a game does that leaves out its pauses.
    pub fn set_play_time(&mut self, play_time: Duration) {
        let now = self.state.now();
        self.state.playthrough.set_play_time(play_time, now);
    }

    /// Has play time follow a clock of the game, such as one that stands still in a pause. `elapsed`
    /// gives the time since any fixed start.
    pub fn set_play_clock(&mut self, elapsed: impl Fn() -> Duration + Send + 'static) {
        let now = self.state.now();
        self.state
            .playthrough
            .set_play_clock(Box::new(elapsed), now);
    }

    /// Sets what gives a picture to each save to a slot that has none of its own, the timer's
    /// included. It is called as the save captures the game. If it panics, the save has no picture.
    pub fn on_thumbnail(
        &mut self,
        picture: impl FnMut(&mut Host<'_, E>) -> Option<ThumbnailSource> + Send + 'static,
    ) {
        self.state.thumbnail = Some(Box::new(picture));
    }

    /// Sets where the time of a save comes from, in place of the system's clock: a server, or a test.
    pub fn set_wall_clock(&mut self, now: impl Fn() -> Timestamp + Send + 'static) {
        self.state.playthrough.wall_clock = Box::new(now);
    }

    /// Sets what brings the game to a save's level. It is called on every tick of a load, once the
    /// save has been checked, until it returns `true`. The restore waits for that.
    pub fn on_level(
        &mut self,
        is_ready: impl FnMut(&mut Host<'_, E>, &str) -> bool + Send + 'static,
    ) {
        self.state.level = Some(Box::new(is_ready));
    }

    /// Frees a checkpoint, and says whether there was one.
    pub fn drop_checkpoint(&mut self, name: &str) -> bool {
        self.state.checkpoints.remove(name).is_some()
    }

    /// Stops carrying what is stored under a name: a type, a contributor's id or a content id.
    pub fn purge(&mut self, name: &str) -> Result<(), Error> {
        self.state.manager.purge(name)?;
        self.state.contributions.purge(name);
        let absent = &mut self.state.playthrough.absent_content;
        absent.retain(|content| content.id != name);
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
        self.scheduler.close();
        let state = &mut self.state;
        if state.game.status == Status::Erased && state.profile.slots.uses_packs() {
            // The packs of an erased playthrough have stayed only for the game that still ran.
            state.manager = Manager::new();
            drop(state.profile.slots.collect_packs());
        }
        #[cfg(not(target_arch = "wasm32"))]
        self.flush();
    }
}

impl<E: Engine> fmt::Debug for Saves<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Saves")
            .field("info", &self.state.info)
            .field("manager", &self.state.manager)
            .finish_non_exhaustive()
    }
}
