//! What players, their games and their machines do.

mod folders;

use std::{sync::atomic::Ordering::Relaxed, time::Duration};

use savestone::{Error, Event, LoadRequest, SaveReport, SaveRequest, StoreError, hecs::Hecs};

use crate::{
    folder::{File, PROFILES},
    game::{AUTOSAVE_INTERVAL, Build, Game, Panic},
    life::{Excuse, Life, Place, Rule},
    model::{EventKind, Fault, Position, Save, SaveId},
};

const SLOTS: [&str; 3] = ["quick", "quick", "hero"];
/// For a step that puts no new file in a slot.
const NO_EVENT: (EventKind, &[usize]) = (EventKind::Choice, &[]);

type Checked = Result<(), Fault>;
type Step = fn(&mut Life, &mut Game) -> Checked;

/// Each with how often it is picked.
const STEPS: [(u32, Step); 19] = [
    (24, Life::save_by_hand),
    (16, Life::autosave),
    (7, Life::relaunch),
    (3, Life::new_game),
    (4, Life::load_latest),
    (6, Life::load_slot),
    (3, Life::make_checkpoint),
    (4, Life::roll_back),
    (1, Life::cancel_load),
    (2, Life::panic_in_load),
    (2, Life::switch_profile),
    (2, Life::idle_in_menu),
    (10, Life::sync),
    (3, Life::jump_clock),
    (3, Life::damage),
    (2, Life::run_older_build),
    (1, Life::erase_run),
    (1, Life::delete_slot),
    (2, Life::recover),
];

fn place_of(game: &Game) -> Place {
    (game.device, game.profile)
}

fn ensure(holds: bool, what: &str) -> Checked {
    holds.then_some(()).ok_or_else(|| Fault::Other(what.into()))
}

fn saved(events: Vec<Event>) -> Option<Result<SaveReport, Error>> {
    events.into_iter().find_map(|event| match event {
        Event::Saved(_, result) => Some(result),
        _ => None,
    })
}

impl Life {
    /// Gets all the games onto one save, which random steps seldom do.
    pub(crate) fn share_a_save(&mut self, games: &mut [Game]) -> Checked {
        self.log.push("all games:".into());
        self.save_by_hand(&mut games[0])?;
        for game in games {
            self.sync(game)?;
            self.load_latest(game)?;
        }
        Ok(())
    }

    pub(crate) fn step(&mut self, game: &mut Game) -> Checked {
        let mut pick = self.rng.u32(..STEPS.iter().map(|step| step.0).sum::<u32>());
        let step = STEPS.iter().find(|(weight, _)| {
            let is_picked = pick < *weight;
            pick = pick.wrapping_sub(*weight);
            is_picked
        });
        step.unwrap().1(self, game)
    }

    fn pass(&mut self, game: &Game, time: Duration) {
        game.pass(time);
        for clock in &self.wall_clocks {
            clock.fetch_add(time.as_millis() as u64, Relaxed);
        }
    }

    fn any_slot_file(&mut self, place: Place) -> Option<File> {
        let files: Vec<_> = self.folders[&place].slot_files().cloned().collect();
        self.rng.choice(files)
    }

    /// Plays for a while, up to the save that comes next.
    fn play(&mut self, game: &mut Game) {
        game.play(self.model.saves.len());
        let most = [10, 1000, 100_000][self.rng.usize(..3)];
        let time = Duration::from_secs(self.rng.u64(..most));
        self.pass(game, time);
    }

    /// Runs `save`, and checks what it did to the folder that the game was using.
    fn saving(
        &mut self,
        game: &mut Game,
        kind: EventKind,
        save: impl FnOnce(&mut Game) -> Option<Result<SaveReport, Error>>,
    ) -> Checked {
        let (id, place) = (self.model.saves.len(), place_of(game));
        game.saves.info_mut().title = id.to_string();
        let result = save(game);
        self.note(match &result {
            Some(Ok(report)) => format!("saves {id} to {:?} in {place:?};", report.slot),
            other => format!("does not save: {other:?};"),
        });
        let report = match result {
            None | Some(Err(Error::AutosavePaused | Error::GameEnded)) => return Ok(()),
            Some(Ok(report)) => Some(report),
            Some(Err(
                Error::Protected { .. }
                | Error::Store(StoreError::Conflict { .. } | StoreError::Exists { .. }),
            )) => None,
            Some(Err(error)) => return Err(Fault::Other(error.to_string())),
        };
        self.model.saves.push(Save {
            from: game.position,
            playthrough: game.saves.playthrough(),
            play_time: game.saves.play_time(),
            has_charm: game.build == Build::Full,
            has_hero: game.has_hero(id),
        });
        game.position = Position {
            after: Some(id),
            has_lost: false,
        };
        let Some(report) = report else {
            self.count("saves refused");
            return self.check(place, Excuse::None, NO_EVENT);
        };
        self.count("saves acknowledged");
        let in_slot = |life: &Self| {
            let mut files = life.folders[&place].slot_files();
            files
                .find(|file| Some(&file.slot) == report.slot.as_ref())?
                .save
        };
        let (displaced, seen) = (in_slot(self), self.events_in(place));
        self.check(place, Excuse::None, (kind, &seen))?;
        if in_slot(self) != Some(id) {
            return Err(Fault::Lost(format!("the save {id} is not in its slot")));
        }
        if let Some(displaced) = displaced.filter(|&it| !self.model.descends(id, it))
            && self.rule == Rule::On
        {
            let mut kept = report.kept.iter().filter_map(|it| it.header.as_ref());
            let is_reported = kept.any(|header| header.title == displaced.to_string());
            ensure(is_reported, "a displaced save was not reported")?;
            self.count("saves kept");
        }
        Ok(())
    }

    fn save_by_hand(&mut self, game: &mut Game) -> Checked {
        self.play(game);
        let request = SaveRequest::slot(SLOTS[self.rng.usize(..SLOTS.len())]);
        let request = match self.rng.u8(..12) {
            0 => request.force(),
            1 => request.replace_only_known(),
            2 => request.never_replace(),
            _ => request,
        };
        self.saving(game, EventKind::Choice, |game| {
            Some(game.session().save(request))
        })
    }

    fn autosave(&mut self, game: &mut Game) -> Checked {
        self.play(game);
        self.wait_for_timer(game, EventKind::Choice)
    }

    fn wait_for_timer(&mut self, game: &mut Game, kind: EventKind) -> Checked {
        self.pass(game, AUTOSAVE_INTERVAL);
        self.saving(game, kind, |game| {
            let mut events = game.session().tick();
            events.extend(game.session().finish());
            saved(events)
        })
    }

    fn relaunch(&mut self, game: &mut Game) -> Checked {
        use Build::{Broken, Full, Plain, PlainUndeclared};
        let build = [Full, Full, Full, Full, Plain, PlainUndeclared, Broken][self.rng.usize(..7)];
        self.note(format!("launches {build:?};"));
        self.count("launches");
        *game = self.launch(place_of(game), build);
        match self.rng.u8(..5) {
            0 => Ok(()),
            1 => self.new_game(game),
            _ => self.load_latest(game),
        }
    }

    fn new_game(&mut self, game: &mut Game) -> Checked {
        self.note("starts a new game;");
        game.session().load(LoadRequest::new_game()).unwrap();
        game.position = Position::default();
        Ok(())
    }

    fn load_latest(&mut self, game: &mut Game) -> Checked {
        self.load(game, LoadRequest::latest())
    }

    fn load_slot(&mut self, game: &mut Game) -> Checked {
        match self.any_slot_file(place_of(game)) {
            Some(file) => self.load(game, LoadRequest::slot(file.slot)),
            None => Ok(()),
        }
    }

    fn load(&mut self, game: &mut Game, request: LoadRequest<Hecs>) -> Checked {
        let request = if self.rng.bool() {
            request.fall_back()
        } else {
            request
        };
        let (report, is_whole) = match game.session().load(request) {
            Ok(report) => (report, true),
            Err(Error::Incomplete(_)) if *game.panic.lock() == Some(Panic::Level) => {
                game.position.has_lost = true;
                self.is_exact = false;
                return Ok(());
            }
            Err(Error::Incomplete(report)) => (*report, false),
            Err(error) => {
                self.note(format!("fails to load: {error};"));
                self.count("loads that failed");
                return Ok(());
            }
        };
        let id: SaveId = report.header.title.parse().unwrap();
        self.note(format!("loads {id};"));
        self.count("loads");
        let save = &self.model.saves[id];
        let is_right = !is_whole || game.has_hero(id) == save.has_hero;
        ensure(is_right, "a load gave another save's hero")?;
        ensure(
            !is_whole || !save.has_hero || game.has_wall(id),
            "a load gave another save's cave",
        )?;
        game.read_bag();
        let drops_charm = save.has_charm && game.build != Build::Full;
        game.position = Position {
            after: Some(id),
            has_lost: !is_whole || drops_charm || game.saves.is_partly_loaded(),
        };
        if drops_charm {
            self.count("loads that dropped a field");
        }
        if !is_whole {
            self.count("loads that panicked");
            ensure(game.saves.is_partly_loaded(), "half a game counts as whole")?;
        }
        Ok(())
    }

    fn make_checkpoint(&mut self, game: &mut Game) -> Checked {
        self.play(game);
        if game.session().save(SaveRequest::checkpoint("door")).is_ok() {
            self.note("makes a checkpoint;");
            game.checkpoint = Some(game.position);
        }
        Ok(())
    }

    fn roll_back(&mut self, game: &mut Game) -> Checked {
        if game.session().load(LoadRequest::checkpoint("door")).is_ok() {
            self.note("rolls back;");
            self.count("checkpoints loaded");
            game.position = game.checkpoint.unwrap();
        }
        Ok(())
    }

    fn cancel_load(&mut self, game: &mut Game) -> Checked {
        let request = game.saves.request_load(LoadRequest::latest());
        ensure(
            game.session().cancel(request),
            "a waiting load was not cancelled",
        )?;
        game.session().finish();
        self.count("loads cancelled");
        Ok(())
    }

    fn panic_in_load(&mut self, game: &mut Game) -> Checked {
        let panic = [Panic::Spawner, Panic::Level][self.rng.usize(..2)];
        self.note(format!("has a panic planned in the {panic:?};"));
        *game.panic.lock() = Some(panic);
        self.load_slot(game)?;
        *game.panic.lock() = None;
        if self.rng.bool() {
            game.saves.accept_partial_load();
        }
        Ok(())
    }

    fn switch_profile(&mut self, game: &mut Game) -> Checked {
        self.play(game);
        self.saving(game, EventKind::Choice, |game| {
            game.saves.request_save("quick");
            game.profile = 1 - game.profile;
            let slots = game.root.profile(PROFILES[game.profile]).unwrap();
            game.saves.set_slots(slots);
            saved(game.session().finish())
        })?;
        self.note("switches the profile;");
        self.count("profile switches");
        self.check(place_of(game), Excuse::None, NO_EVENT)?;
        match self.rng.bool() {
            true => self.load_latest(game),
            false => self.new_game(game),
        }
    }

    /// The world is torn down, and the game may or may not say so.
    fn idle_in_menu(&mut self, game: &mut Game) -> Checked {
        self.autosave(game)?;
        let (says_so, saves_before) = (self.rng.bool(), self.model.saves.len());
        self.note(format!("idles in the menu (ended: {says_so});"));
        if says_so {
            game.saves.end_game();
        }
        game.despawn_all();
        game.position.has_lost = true;
        for _ in 0..4 {
            self.wait_for_timer(game, EventKind::Idle)?;
        }
        ensure(
            !says_so || self.model.saves.len() == saves_before,
            "a menu was autosaved",
        )?;
        self.new_game(game)?;
        self.load_latest(game)
    }
}
