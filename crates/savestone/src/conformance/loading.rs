//! What a load does to the running game, and what a save sees of it.

use std::time::Duration;

use savestone_runtime::Engine;
use serde::{Deserialize, Serialize, Serializer, ser::Error as _};

use super::{
    Harness,
    game::{Game, assert_mentions},
    play::{Health, Play, Sword},
};
use crate::{Event, LoadRequest, SaveRequest};

fn busy_game<H: Harness>() -> Game<H> {
    let mut game = Game::<H>::new();
    game.enter("cave");
    game.enter("town");
    game.spawn("hero");
    game.spawn("lamp");
    game.attach("lamp", "hero");
    game.point("hero", "guard");
    game.destroy("p");
    game.leave("cave");
    game
}

#[track_caller]
fn assert_busy<H: Harness>(game: &mut Game<H>) {
    assert_eq!(game.names(), ["cat", "guard", "hero", "lamp"]);
    assert_eq!(game.children("hero"), ["lamp"]);
    assert_eq!(game.target("hero").as_deref(), Some("guard"));
    game.enter("cave");
    assert_eq!(game.holders::<Health>(), ["chest", "guard", "q"]);
}

pub(super) fn loading_the_same_save_twice_gives_the_same_world<H: Harness>() {
    let mut game = busy_game::<H>();
    game.save("a");
    game.load("a");
    game.load("a");
    assert_busy(&mut game);
}

pub(super) fn a_checkpoint_rolls_back_every_region_as_often_as_asked<H: Harness>() {
    let mut game = busy_game::<H>();
    game.save(SaveRequest::checkpoint("gate"));
    for _ in 0..2 {
        game.enter("cave");
        game.destroy("q");
        game.destroy("guard");
        game.spawn_in("cave", "bat");
        game.leave("cave");
        game.leave("town");
        game.load(LoadRequest::checkpoint("gate"));
        assert_busy(&mut game);
    }
    assert!(game.saves.slots().list().wait().unwrap().is_empty());
}

pub(super) fn a_new_game_forgets_every_region_and_tombstone<H: Harness>() {
    let mut game = busy_game::<H>();
    game.spawn_unsaved("camera");
    game.load(LoadRequest::new_game());
    assert_eq!(game.names(), ["camera"]);
    assert_eq!(game.tiles("town"), None);
    game.enter("cave");
    assert_eq!(game.names(), ["camera", "chest", "p", "q"]);
}

pub(super) fn a_save_that_does_not_fit_leaves_the_running_game_untouched<H: Harness>() {
    let mut game = busy_game::<H>();
    let mut other = Game::<H>::bare(game.saves.slots());
    other.register::<String>("health".into());
    other.spawn("stranger");
    other.set("stranger", "plenty".to_owned());
    other.save("other");

    let hero = game.entity("hero");
    let error = game.session().load("other").unwrap_err();
    assert_mentions(&error, &["health"]);
    assert!(!error.touched_game());
    assert_eq!(game.entity("hero"), hero);
    assert_busy(&mut game);
}

pub(super) fn a_load_from_the_menu_waits_for_the_level_of_the_save<H: Harness>() {
    let mut game = busy_game::<H>();
    game.saves.info_mut().level = "valley".into();
    game.save("a");

    let mut game = game.restart();
    let mut frames = 0;
    game.saves.on_level(move |host, level| {
        assert_eq!(level, "valley");
        assert!(H::all::<Health>(host.world()).is_empty());
        frames += 1;
        frames == 3
    });
    game.saves.request_load("a");
    let ended = game.run_frames(|_| {});
    assert!(matches!(ended[..], [Event::Loaded(_, Ok(_))]), "{ended:?}");
    assert_busy(&mut game);
}

pub(super) fn a_background_save_is_one_instant_while_the_sword_changes_hands<H: Harness>() {
    let mut game = Game::<H>::new();
    game.saves.manager_mut().settings_mut().budget = Duration::ZERO;
    game.spawn("hero");
    game.enter("cave");
    for extra in H::Engine::spawn(&mut game.world, 600) {
        H::set(&mut game.world, extra, Some(Health(1)));
    }
    let mut frame = 0;
    let mut pass_the_sword = |game: &mut Game<H>| {
        frame += 1;
        let [from, to] = [["hero", "chest"], ["chest", "hero"]][frame as usize % 2];
        game.remove::<Sword>(from);
        game.set(to, Sword);
        game.set(from, Health(frame));
        game.set(to, Health(frame));
    };
    pass_the_sword(&mut game);
    game.saves.request_save("a");
    let ended = game.run_frames(pass_the_sword);
    let [Event::Saved(_, Ok(saved))] = &ended[..] else {
        panic!("{ended:?}");
    };
    assert!(saved.process.is_complete(), "{:?}", saved.process);

    game.load("a");
    let Health(frame) = game.get("hero").unwrap();
    assert_eq!(game.get("chest"), Some(Health(frame)));
    assert_eq!(
        game.holders::<Sword>(),
        [["chest", "hero"][frame as usize % 2]]
    );
}

#[derive(Clone, Deserialize)]
struct Unwritable;

impl Serialize for Unwritable {
    fn serialize<S: Serializer>(&self, _: S) -> Result<S::Ok, S::Error> {
        Err(S::Error::custom("it is on fire"))
    }
}

pub(super) fn a_value_that_cannot_be_written_keeps_its_region_loaded<H: Harness>() {
    let mut game = Game::<H>::new();
    game.register::<Unwritable>("flame".into());
    game.enter("town");
    game.set("guard", Unwritable);
    let subjects = ["flame", "guard", "it is on fire"];
    assert_mentions(&game.session().save("a").unwrap_err(), &subjects);
    assert!(!game.saves.slots().exists("a").wait().unwrap());
    assert_mentions(&game.session().leave_region("town").unwrap_err(), &subjects);
    assert_eq!(game.names(), ["cat", "guard"]);
}
