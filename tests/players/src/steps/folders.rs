//! What happens to the folders, apart from the running game's own saves.

use std::{sync::atomic::Ordering::Relaxed, time::Duration};

use savestone::{
    Timestamp,
    store::{LoadOptions, SaveOptions, Side},
};

use super::{Checked, NO_EVENT, SLOTS, ensure, place_of, saved};
use crate::{
    folder::{File, saves},
    game::Game,
    life::{CLOUD, Excuse, Life},
    model::{EventKind, Position, Save, SaveId},
};

const YEAR: u64 = 365 * 24 * 3_600_000;

impl Life {
    pub(super) fn sync(&mut self, game: &mut Game) -> Checked {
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

    pub(super) fn jump_clock(&mut self, game: &mut Game) -> Checked {
        let (clock, jump) = (&self.wall_clocks[game.device], self.rng.u64(..2 * YEAR));
        clock.store(clock.load(Relaxed) + jump - YEAR, Relaxed);
        self.note("has its clock jump;");
        self.count("clock jumps");
        Ok(())
    }

    pub(super) fn damage(&mut self, game: &mut Game) -> Checked {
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
    pub(super) fn run_older_build(&mut self, game: &mut Game) -> Checked {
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
    pub(super) fn erase_run(&mut self, game: &mut Game) -> Checked {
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

    pub(super) fn delete_slot(&mut self, game: &mut Game) -> Checked {
        let place = place_of(game);
        let Some(file) = self.any_slot_file(place) else {
            return Ok(());
        };
        self.note(format!("deletes {:?};", file.slot));
        self.slots(place).delete(&file.slot).wait().unwrap();
        self.check(place, Excuse::None, NO_EVENT)
    }

    pub(super) fn recover(&mut self, game: &mut Game) -> Checked {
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
