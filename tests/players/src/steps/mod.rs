//! What players, their games and their machines do.

use std::{sync::atomic::Ordering::Relaxed, time::Duration};

use savestone::{
    Error, Event, LoadRequest, SaveReport, SaveRequest, StoreError, Timestamp,
    hecs::Hecs,
    store::{LoadOptions, SaveOptions, Side},
};

use crate::{
    folder::{File, PROFILES, saves},
    game::{AUTOSAVE_INTERVAL, Build, Game, Panic},
    life::{CLOUD, Excuse, Life, Place, Rule},
    model::{EventKind, Fault, Position, Save, SaveId},
};

const SLOTS: [&str; 3] = ["quick", "quick", "hero"];
const YEAR: u64 = 365 * 24 * 3_600_000;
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

    fn sync(&mut self, game: &mut Game) -> Checked {
        let places = [place_of(game), (CLOUD, game.profile)];
        let [local, cloud] = places.map(|place| self.slots(place));
        let report = local.sync(&cloud).wait().unwrap();
        self.note(format!("syncs {:?};", places[0]));
        self.count("syncs");
        let erased = places.map(|place| self.folders[&place].erased.clone());
        for place in places {
            let folder = self.folders.get_mut(&place).unwrap();
            folder.erased.extend(erased.iter().flatten());
            self.check(place, Excuse::None, NO_EVENT)?;
        }
        for divergence in report.divergences() {
            let Some(winner) = [Some(Side::Local), Some(Side::Remote), None][self.rng.usize(..3)]
            else {
                continue;
            };
            self.note(format!("resolves {:?} for {winner:?};", divergence.slot));
            self.count("conflicts resolved");
            let seen = places.map(|place| self.events_in(place)).concat();
            local.resolve(&cloud, divergence, winner).wait().unwrap();
            for place in places {
                self.check(place, Excuse::None, (EventKind::Resolution, &seen))?;
            }
        }
        for fork in &report.forks {
            self.count("forks reported");
            let slot = if self.rng.bool() {
                &fork.local.slot
            } else {
                &fork.remote.slot
            };
            self.note(format!("chooses {slot:?};"));
            let seen = self.events_in(places[0]);
            local.choose(slot).wait().unwrap();
            self.check(places[0], Excuse::None, (EventKind::Choice, &seen))?;
        }
        Ok(())
    }

    fn jump_clock(&mut self, game: &mut Game) -> Checked {
        let (clock, jump) = (&self.wall_clocks[game.device], self.rng.u64(..2 * YEAR));
        clock.store(clock.load(Relaxed) + jump - YEAR, Relaxed);
        self.note("has its clock jump;");
        self.count("clock jumps");
        Ok(())
    }

    fn damage(&mut self, game: &mut Game) -> Checked {
        let place = place_of(game);
        let file = match self.rng.bool() {
            true => self.any_slot_file(place),
            false => self.rng.choice(self.folders[&place].files.clone()),
        };
        let Some(file) = file.filter(|file| file.save.is_some()) else {
            return Ok(());
        };
        // By a share of the length, which differs by a few bytes from one run to the next.
        let mut bytes = file.bytes.to_vec();
        let at = (self.rng.f64() * bytes.len() as f64) as usize;
        match self.rng.u8(..4) {
            0 => bytes.clear(),
            1 => bytes.truncate(at),
            _ => bytes[at] ^= 1,
        }
        self.note(format!("has {} damaged at {at};", file.path));
        self.count("files damaged");
        self.folders[&place].overwrite(&file.path, bytes);
        self.check(place, Excuse::Damage, NO_EVENT)
    }

    /// A build from before histories: it carries the section unchanged, and keeps nothing.
    fn run_older_build(&mut self, game: &mut Game) -> Checked {
        let place = place_of(game);
        let Some(File {
            slot,
            save: Some(mut parent),
            ..
        }) = self.any_slot_file(place)
        else {
            return Ok(());
        };
        let slots = self.slots(place).with_kept(0);
        let mut save = slots
            .load(&slot, LoadOptions::default())
            .wait()
            .unwrap()
            .game;
        self.is_exact = false;
        for _ in 0..self.rng.u8(1..=3) {
            let (id, played) = (
                self.model.saves.len(),
                Duration::from_secs(self.rng.u64(1..1000)),
            );
            self.pass(game, played);
            let header = &mut save.header;
            let now = self.wall_clocks[game.device].load(Relaxed);
            header.saved_at =
                Timestamp::from_unix_millis(now.max(header.saved_at.unix_millis() + 1));
            (header.title, header.play_time) = (id.to_string(), header.play_time + played);
            self.model.saves.push(Save {
                // Nothing says what it may have dropped.
                from: Position {
                    after: Some(parent),
                    has_lost: true,
                },
                play_time: header.play_time,
                has_hero: false,
                ..self.model.saves[parent]
            });
            let slot = SLOTS[self.rng.usize(..SLOTS.len())];
            self.note(format!(
                "has an older build save {id} from {parent} to {slot:?};"
            ));
            self.count("saves by an older build");
            let written = slots.save(slot, save.clone(), SaveOptions::default());
            written.wait().unwrap();
            self.check(place, Excuse::OlderBuild, NO_EVENT)?;
            parent = id;
        }
        Ok(())
    }

    /// The hero dies in the frame of a save request.
    fn erase_run(&mut self, game: &mut Game) -> Checked {
        let (place, run) = (place_of(game), game.saves.playthrough());
        self.note(format!("erases its run in {place:?};"));
        self.count("runs erased");
        game.saves.request_save("quick");
        game.session().erase(run).unwrap();
        let waiting = saved(game.session().finish());
        ensure(
            matches!(waiting, Some(Err(_))),
            "a waiting save revived the run",
        )?;
        let folder = self.folders.get_mut(&place).unwrap();
        let of_run = |save: &SaveId| self.model.saves[*save].playthrough == run;
        folder
            .erased
            .extend(saves(&folder.files).into_iter().filter(of_run));
        // What was damaged went too, if it could still be told.
        folder
            .maybe_erased
            .extend(folder.ever_held.iter().copied().filter(of_run));
        self.check(place, Excuse::None, NO_EVENT)?;
        self.wait_for_timer(game, EventKind::Choice)?;
        ensure(!game.saves.is_in_progress(), "an erased run goes on")?;
        self.new_game(game)
    }

    fn delete_slot(&mut self, game: &mut Game) -> Checked {
        let place = place_of(game);
        let Some(file) = self.any_slot_file(place) else {
            return Ok(());
        };
        self.note(format!("deletes {:?};", file.slot));
        self.slots(place).delete(&file.slot).wait().unwrap();
        self.check(place, Excuse::None, NO_EVENT)
    }

    fn recover(&mut self, game: &mut Game) -> Checked {
        let (place, slots) = (place_of(game), game.saves.slots());
        let Some(backup) = self.rng.choice(slots.recoverable().wait().unwrap()) else {
            return Ok(());
        };
        let mut files = self.folders[&place].files.iter();
        let save = files.find(|file| file.path == *backup.path()).unwrap().save;
        let seen = self.events_in(place);
        let restored = slots.restore(&backup, &backup.slot, SaveOptions::default());
        ensure(
            restored.wait().is_ok() == save.is_some(),
            "a good backup was not restored",
        )?;
        self.note(format!("recovers {save:?} to {:?};", backup.slot));
        self.count("saves recovered");
        self.check(place, Excuse::None, (EventKind::Choice, &seen))?;
        self.load_latest(game)
    }
}
