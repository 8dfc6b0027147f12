//! The facade with a hecs world, ticked from animation frames.

use hecs::{Entity, World};
use savestone::{
    Event, Key, SavedType, Saves,
    hecs::{Hecs, InRegion, Saved},
};
use serde::{Deserialize, Serialize};
use wasm_bindgen::prelude::*;

use crate::browser::next_frame;

#[derive(Serialize, Deserialize)]
struct Health(u32);

#[derive(Clone, Serialize, Deserialize)]
struct Follows(Entity);

const CHAPTER: Key<u32> = Key::new("chapter");

struct Game {
    saves: Saves<Hecs>,
    world: World,
}

impl Game {
    fn new(name: &str) -> Self {
        let mut saves = Saves::<Hecs>::open(name).unwrap();
        let follows = SavedType::with_entities("follows", |it: &mut Follows, map| it.0 = map(it.0));
        saves.register().component::<Health>("health").unwrap();
        saves.register().component(follows).unwrap();
        let world = World::new();
        Self { saves, world }
    }

    async fn finish_request(&mut self) {
        loop {
            next_frame().await;
            for event in self.saves.with(&mut self.world).tick() {
                match event {
                    Event::Saved(_, result) => return drop(result.unwrap()),
                    Event::Loaded(_, result) => return drop(result.unwrap()),
                    _ => {}
                }
            }
        }
    }

    fn describe(&mut self) -> String {
        let chapter = self.saves.get(CHAPTER).unwrap();
        let healths = self.world.query_mut::<&Health>().into_iter();
        let health: u32 = healths.map(|health| health.0).sum();
        let prey = self
            .world
            .query_mut::<&Follows>()
            .into_iter()
            .next()
            .unwrap()
            .0;
        let (actors, prey) = (self.world.len(), self.world.get::<&Health>(prey).unwrap().0);
        format!(
            "chapter {chapter}: {actors} actors, {health} health, the hunter follows health {prey}"
        )
    }
}

#[wasm_bindgen]
pub async fn hecs_play(name: String) -> String {
    let mut game = Game::new(&name);
    game.saves.put(CHAPTER, &3).unwrap();
    // Enough that a desktop would share the work between threads.
    let herd: Vec<_> = (0..5000)
        .map(|health| game.world.spawn((Saved, Health(health))))
        .collect();
    let prey = herd[4999];
    game.world.spawn((Saved, Health(7), Follows(prey)));

    let mut session = game.saves.with(&mut game.world);
    session.enter_region("cave").unwrap();
    (game.world).spawn((Saved, InRegion::new("cave"), Health(1_000_000)));
    (game.saves.with(&mut game.world).leave_region("cave")).unwrap();

    game.saves.request_save("quick");
    game.finish_request().await;
    game.describe()
}

#[wasm_bindgen]
pub async fn hecs_resume(name: String) -> String {
    let mut game = Game::new(&name);
    game.saves.request_load("quick");
    game.finish_request().await;
    let loaded = game.describe();

    (game.saves.with(&mut game.world).enter_region("cave")).unwrap();
    assert!(game.describe().contains("5002 actors, 13497507 health"));
    loaded
}
