//! The Bevy plugin, updated from animation frames.

use bevy_app::App;
use bevy_ecs::prelude::*;
use savestone_bevy::prelude::*;
use serde::{Deserialize, Serialize};
use wasm_bindgen::prelude::*;

use crate::browser::next_frame;

#[derive(Component, Serialize, Deserialize)]
struct Health(u32);

#[derive(Component, Serialize, Deserialize)]
struct Follows(#[entities] Entity);

#[derive(Resource, Default, Serialize, Deserialize)]
struct Chapter(u32);

fn game(name: &str) -> App {
    let mut app = App::new();
    app.add_plugins(SavestonePlugin::new(name))
        .init_resource::<Chapter>()
        .save_resource::<Chapter>("chapter")
        .save_component::<Health>("health")
        .save_component::<Follows>("follows");
    app
}

async fn update_until<M: Message>(app: &mut App) -> M {
    app.world_mut().flush();
    loop {
        next_frame().await;
        app.update();
        if let Some(message) = app.world_mut().resource_mut::<Messages<M>>().drain().next() {
            return message;
        }
    }
}

fn describe(world: &mut World) -> String {
    let chapter = world.resource::<Chapter>().0;
    let actors = world.query::<&Saved>().iter(world).count();
    let health: u32 = world.query::<&Health>().iter(world).map(|it| it.0).sum();
    let (follows, rides) = world.query::<(&Follows, &ChildOf)>().single(world).unwrap();
    let [prey, mount] = [follows.0, rides.parent()].map(|it| world.get::<Health>(it).unwrap().0);
    format!(
        "chapter {chapter}: {actors} actors, {health} health, \
         the hunter follows health {prey} and rides health {mount}"
    )
}

#[wasm_bindgen]
pub async fn bevy_play(name: String) -> String {
    let mut app = game(&name);
    let world = app.world_mut();
    world.insert_resource(Chapter(3));
    // Enough that a desktop would share the work between threads.
    let herd: Vec<_> = (0..5000)
        .map(|health| world.spawn((Saved, Health(health))).id())
        .collect();
    world.spawn((Saved, Health(7), Follows(herd[4999]), ChildOf(herd[12])));

    world.commands().save_game("quick");
    update_until::<SaveFinished>(&mut app).await.result.unwrap();
    describe(app.world_mut())
}

#[wasm_bindgen]
pub async fn bevy_resume(name: String) -> String {
    let mut app = game(&name);
    app.world_mut().commands().load_game("quick");
    update_until::<LoadFinished>(&mut app).await.result.unwrap();
    describe(app.world_mut())
}
