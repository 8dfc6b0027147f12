//! Making requests, and the switches that stop or pause autosaves.

use savestone_runtime::{Engine, RegionName};

use super::{Saves, session::Call};
use crate::{
    Autosave, AutosaveHold, EraseRequest, Event, LoadRequest, Moment, RequestId, SaveRequest,
    erase::Erase,
    log,
    progress::{Start, Status},
    save::Save,
    scheduler::Request,
};

impl<E: Engine> Saves<E> {
    /// Asks for a save, which later ticks carry out. The game is captured when its turn comes.
    pub fn request_save(&mut self, request: impl Into<SaveRequest<E>>) -> RequestId {
        let (request, moment) = (request.into(), self.moment());
        let save = Save {
            request,
            moment,
            is_timed: false,
        };
        self.push(save.request.id(), Request::Save(save))
    }

    /// Asks for a load or a new game, which later ticks carry out.
    pub fn request_load(&mut self, request: impl Into<LoadRequest<E>>) -> RequestId {
        let (request, moment) = (request.into(), self.moment());
        self.push(request.id(), Request::Load(request, moment))
    }

    /// Asks to end a playthrough for good, as for permadeath or "delete character". Its slots,
    /// autosaves, backups, kept saves and checkpoints go, and nothing of any other. The next sync
    /// removes their copies.
    ///
    /// If it is the running one, its waiting saves and any later ones fail with
    /// [`GameEnded`](crate::Error::GameEnded). The request cannot be cancelled, and dropping `Saves` carries it out.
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
        let (request, moment) = (request.into(), self.moment());
        let erase = Erase {
            playthrough: request.playthrough,
            moment,
            removal: None,
        };
        self.push(request.id(), Request::Erase(erase))
    }

    /// Asks to enter a region, which a later tick does without waiting for storage.
    /// [`Event::Entered`](crate::Event::Entered) follows, and later requests wait for that.
    ///
    /// With [packs](Self::with_packs), this is how a game streams: the region is read in the background
    /// first, if it is not in memory.
    pub fn request_enter_region(&mut self, region: impl Into<RegionName>) {
        let region = region.into();
        let fetch = self.state.start_fetch(region.clone());
        self.scheduler
            .push_call(Call::new(Some(fetch), |session, fetched| {
                let fetched = fetched.inspect_err(|error| log::failure("entering a region", error));
                let result = fetched.and_then(|()| session.enter_region(&region));
                session
                    .saves()
                    .state
                    .events
                    .push(Event::Entered(region, result));
            }));
    }

    /// Starts to read a region from its pack, so that entering it later need not wait. Call it for the
    /// regions that the player is nearing. It does nothing if the region is in memory, as without packs.
    pub fn prefetch_region(&mut self, region: impl Into<RegionName>) {
        self.state.prefetch(region.into());
    }

    fn push(&mut self, id: RequestId, request: Request<E>) -> RequestId {
        self.scheduler.push(id, request, &mut self.state);
        id
    }

    /// What a request that is made now belongs to.
    pub fn moment(&self) -> Moment {
        self.state.moment()
    }

    /// Makes a waiting request belong to an earlier [`Moment`] than that of handing it over. It does
    /// nothing once the request's turn has come.
    pub fn backdate(&mut self, request: RequestId, moment: Moment) {
        self.scheduler.backdate(request, moment);
    }

    /// Says that the player has left the game, as for the main menu. Nothing autosaves until the next
    /// load or new game. Saves that were asked for before this are still made.
    pub fn end_game(&mut self) {
        if self.state.game.status == Status::Playing {
            self.state.game.status = Status::Ended;
        }
    }

    /// Says that the player is back in the game that [ended](Self::end_game), without a load.
    pub fn resume_game(&mut self) {
        if self.state.game.status == Status::Ended {
            self.state.game.status = Status::Playing;
            // The time in the menu must not make an autosave due before the level is back.
            if self.state.timer.has_started() {
                self.state.timer.restart(self.state.now());
            }
        }
    }

    /// Says that the world has been torn down although some actors are left, or that it is back. Until
    /// then, or until a load or a requested save, the timer treats it as a world that has lost all its
    /// actors: it neither pushes out the saves that had them, nor becomes "continue".
    pub fn set_torn_down(&mut self, is_torn_down: bool) {
        self.state.game.set_torn_down(is_torn_down);
    }

    /// Whether a game has begun, with a load, a new game, a save, a `put` or an actor, and has
    /// not [ended](Self::end_game).
    pub fn is_in_progress(&self) -> bool {
        self.state.game.status == Status::Playing && self.state.timer.has_started()
    }

    /// Whether a request has yet to end, or a [call](crate::Session::call_in_turn) to run.
    pub fn is_busy(&self) -> bool {
        self.scheduler.is_busy()
    }

    /// Whether the game is half restored, so that gameplay must not run.
    pub fn is_restoring(&self) -> bool {
        self.state.manager.is_restoring()
    }

    /// The autosave interval, and how many autosaves are kept.
    pub fn autosave(&self) -> &Autosave {
        &self.state.timer.settings
    }

    /// The autosave settings, to change them.
    pub fn autosave_mut(&mut self) -> &mut Autosave {
        &mut self.state.timer.settings
    }

    /// Keeps autosaves waiting until the result is dropped.
    pub fn hold_autosave(&self) -> AutosaveHold {
        self.state.timer.hold()
    }

    /// Whether a part of the running game failed to load. Autosave is then paused, and the slot that
    /// it came from is only overwritten by force.
    pub fn is_partly_loaded(&self) -> bool {
        self.state.game.origin().is_partial()
    }

    /// Goes on with a partly loaded game as if it were whole, or with a blank one whose first load
    /// failed, and lifts the guard on saves.
    pub fn accept_partial_load(&mut self) {
        self.state.game.origin().accept_partial();
        if self.state.game.start == Start::Failed {
            self.state.game.start = Start::Made;
        }
    }
}
