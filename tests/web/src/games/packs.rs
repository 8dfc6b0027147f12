//! A world whose regions are in packs, and too large for its memory budget.

use hecs::World;
use savestone::{
    Event, LoadRequest, Saves,
    hecs::{Hecs, InRegion, Saved},
};
use savestone_store::{IndexedDbStore, Store, StorePath};
use serde::{Deserialize, Serialize};
use wasm_bindgen::prelude::*;

use crate::browser::next_frame;

const CAVES: u32 = 12;

#[derive(Serialize, Deserialize)]
struct Gold(u32);

struct Game {
    saves: Saves<Hecs>,
    world: World,
}

impl Game {
    fn new(name: &str) -> Self {
        let mut saves = Saves::<Hecs>::open(name).unwrap().with_packs();
        saves.manager_mut().settings_mut().region_memory = 1000;
        saves.register().component::<Gold>("gold").unwrap();
        let world = World::new();
        Self { saves, world }
    }

    async fn finish_requests(&mut self) {
        while self.saves.is_busy() {
            next_frame().await;
            for event in self.saves.with(&mut self.world).tick() {
                match event {
                    Event::Saved(_, result) => drop(result.unwrap()),
                    Event::Loaded(_, result) => drop(result.unwrap()),
                    Event::Entered(_, result) => drop(result.unwrap()),
                    _ => {}
                }
            }
        }
    }

    /// Goes through every cave, and adds so many coins to each.
    async fn walk(&mut self, coins: usize) -> String {
        let mut gold = 0;
        for number in 1..=CAVES {
            let cave = format!("cave {number}");
            self.saves.request_enter_region(&*cave);
            self.finish_requests().await;
            for _ in 0..coins {
                (self.world).spawn((Saved, InRegion::new(&*cave), Gold(number)));
            }
            let coins = self.world.query_mut::<&Gold>().into_iter();
            gold += coins.map(|it| it.0).sum::<u32>();
            (self.saves.with(&mut self.world).leave_region(&*cave)).unwrap();
        }
        format!("{CAVES} caves, {gold} gold")
    }

    async fn save(&mut self) {
        self.saves.request_save("quick");
        self.finish_requests().await;
    }
}

async fn count_files(game: &str, ending: &str) -> usize {
    let folder = StorePath::root().join("packs").unwrap();
    let store = IndexedDbStore::for_game(game).unwrap();
    let names = store.list(&folder, None).await.unwrap().objects;
    names.iter().filter(|it| it.ends_with(ending)).count()
}

#[wasm_bindgen]
pub async fn packs_play(name: String) -> String {
    let mut game = Game::new(&name);
    let described = game.walk(1000).await;
    game.save().await;
    assert!(count_files(&name, ".pack").await > 0);
    // A tab that is closed runs no destructors.
    std::mem::forget(game);
    described
}

#[wasm_bindgen]
pub async fn packs_resume(name: String) -> String {
    let mut game = Game::new(&name);
    (game.saves).request_load(LoadRequest::slot("quick").dry_run());
    game.saves.request_load("quick");
    game.finish_requests().await;
    let described = game.walk(0).await;
    game.save().await;
    assert_eq!(count_files(&name, ".pin").await, 1, "the old tab's is gone");
    described
}
