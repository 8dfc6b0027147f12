//! The parts that saves and loads work on.

use std::{collections::BTreeMap, time::Duration};

use savestone_format::{PlaythroughId, SaveGame, Versions};
use savestone_runtime::{Engine, Host, Manager, Pace, ProcessReport, RegionName, Step};
use savestone_store::Slots;

use crate::{
    Error, Event, GameInfo, Moment, ThumbnailSource,
    autosave::Timer,
    contributors::Contributions,
    data_file::{DATA_VERSION, DataVersion, nested_versions},
    log,
    paging::{Fetch, Paging},
    panics::lock,
    playthrough::Playthrough,
    progress::{Ancestry, Profile, RunningGame, Status},
};

pub(crate) type LevelCallback<E> = Box<dyn FnMut(&mut Host<'_, E>, &str) -> bool + Send>;

type ThumbnailCallback<E> = Box<dyn FnMut(&mut Host<'_, E>) -> Option<ThumbnailSource> + Send>;

pub(crate) struct Checkpoint {
    pub(crate) game: SaveGame,
    pub(crate) ancestry: Ancestry,
}

pub(crate) struct State<E: Engine> {
    /// It is given one process at a time, so its own queue never decides the order.
    pub(crate) manager: Manager<E>,
    pub(crate) profile: Profile,
    pub(crate) contributions: Contributions,
    pub(crate) info: GameInfo,
    pub(crate) playthrough: Playthrough,
    pub(crate) timer: Timer,
    pub(crate) checkpoints: BTreeMap<String, Checkpoint>,
    pub(crate) level: Option<LevelCallback<E>>,
    pub(crate) thumbnail: Option<ThumbnailCallback<E>>,
    pub(crate) game: RunningGame,
    paging: Paging,
    /// A copy of `info.data_version` that the handles of data files share.
    pub(crate) data_version: DataVersion,
    /// What the next tick returns.
    pub(crate) events: Vec<Event>,
}

/// What the steps of a request work with, during one tick or blocking call.
pub(crate) struct Tick<'a, 'h, E: Engine> {
    pub(crate) state: &'a mut State<E>,
    pub(crate) host: &'a mut Host<'h, E>,
    pub(crate) pace: Pace,
}

impl<E: Engine> State<E> {
    pub(crate) fn new(slots: Slots) -> Self {
        Self {
            manager: Manager::new(),
            profile: Profile::new(slots),
            contributions: Contributions::default(),
            info: GameInfo::default(),
            playthrough: Playthrough::new(),
            timer: Timer::default(),
            checkpoints: BTreeMap::new(),
            level: None,
            thumbnail: None,
            game: RunningGame::default(),
            paging: Paging::default(),
            data_version: DataVersion::default(),
            events: Vec::new(),
        }
    }

    pub(crate) fn now(&self) -> Duration {
        self.manager.settings().clock.now()
    }

    pub(crate) fn moment(&self) -> Moment {
        Moment {
            profile: self.profile.clone(),
            is_held: self.timer.is_held(),
            has_ended: self.game.status != Status::Playing,
        }
    }

    /// The versions of this build, by which a save counts as too new.
    pub(crate) fn versions(&mut self) -> Versions {
        let mut versions = Versions::new(self.info.data_version);
        versions.types = self.manager.type_versions();
        (versions.types).insert(DATA_VERSION.into(), self.info.data_version);
        versions
            .types
            .extend(nested_versions(self.manager.migrations()));
        // A set that cannot be listed fails the save or load itself, with the cause.
        versions.contributors = self.contributions.versions().unwrap_or_default();
        versions
    }

    pub(crate) fn publish_data_version(&self) {
        *lock(&self.data_version) = Some(self.info.data_version);
    }

    /// A `put` or a first actor shows that someone is playing, in the profile that is in use now.
    pub(crate) fn note_play(&mut self) {
        self.timer.start(self.now());
        if self.game.home_apart_from(&self.profile).is_some() {
            self.game.home = None;
        }
    }

    /// Keeps the unloaded regions within their budget. They go to the profile that the game belongs to.
    pub(crate) fn page_regions(&mut self, pace: Pace) {
        let profile = self
            .game
            .home_apart_from(&self.profile)
            .unwrap_or(&self.profile);
        let playthrough = Some(self.playthrough.id).filter(|_| self.game.status != Status::Erased);
        // During a restore, the regions and the playthrough may be of different games.
        if !self.manager.is_restoring() {
            (self.paging).advance(&mut self.manager, (&profile.slots, playthrough), pace);
        }
    }

    pub(crate) fn prefetch(&mut self, region: RegionName) {
        (self.paging).prefetch(region, &mut self.manager, &self.profile.slots);
    }

    pub(crate) fn start_fetch(&self, region: RegionName) -> Fetch {
        Fetch::start(region, &self.manager, &self.profile.slots)
    }

    pub(crate) fn advance_fetch(
        &mut self,
        fetch: &mut Fetch,
        pace: Pace,
    ) -> Option<Result<(), Error>> {
        fetch.advance(&mut self.manager, &self.profile.slots, pace)
    }

    /// Stops all saving of the running game, if it belongs to `playthrough`.
    pub(crate) fn note_erased(&mut self, playthrough: PlaythroughId) {
        if playthrough == self.playthrough.id {
            self.game.status = Status::Erased;
        }
    }

    /// Gives the actors, objects and contributors that have appeared the records that wait for them.
    pub(crate) fn apply_waiting_records(&mut self, host: &mut Host<'_, E>) {
        while let Step::Finished(..) | Step::Boundary(..) = self.manager.tick(host, Pace::Frame) {}
        self.restore_late_contributors(host);
    }

    pub(crate) fn restore_late_contributors(&mut self, host: &mut Host<'_, E>) {
        if let Some(notes) = self.contributions.restore_late(host) {
            let mut report = ProcessReport::default();
            report.notes = notes;
            self.report_arrival(report);
        }
    }

    /// Turns what the manager has applied outside a load into an [`Event::Arrived`].
    pub(crate) fn report_arrivals(&mut self) {
        if let Some(report) = self.manager.take_arrivals() {
            self.report_arrival(report);
        }
    }

    fn report_arrival(&mut self, report: ProcessReport) {
        self.note_late_losses(&report);
        // A game that only makes blocking calls never collects these, so they must not pile up.
        match self.events.last_mut() {
            Some(Event::Arrived(earlier)) => earlier.append(report),
            _ => self.events.push(Event::Arrived(report)),
        }
    }

    /// Stored state that fails after the load leaves the game partly loaded too.
    pub(crate) fn note_late_losses(&self, report: &ProcessReport) {
        log::process("applying stored state", report);
        self.game.origin().note_reading(&report.notes);
        if !report.is_complete() {
            self.game.origin().note_partial();
        }
    }
}
