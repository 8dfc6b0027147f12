//! The exact order of both pipelines, ticked and blocking.

use savestone::{
    BoxError, Key, LoadRequest, Saves, Shared, StaticModel,
    contributor::{Context, Contributor, Descriptor, Phase},
    hecs::{Hecs, Saved},
    runtime::{
        LoadTarget, Model, ModelContext, ModelFactory, Object, RegisterOptions, SaveKey, Saveable,
    },
    serial::ObjectDescription,
};
use serde::{Deserialize, Serialize};

use crate::support::{folder, frames, succeeded};

thread_local! {
    /// A static model's hooks have no context, and every hook runs on the game's thread.
    static LOG: std::cell::RefCell<Vec<String>> = const { std::cell::RefCell::new(Vec::new()) };
}

fn log(line: impl Into<String>) {
    LOG.with_borrow_mut(|log| log.push(line.into()));
}

struct Witness(&'static str, Phase, i32);

impl Contributor for Witness {
    fn describe(&self) -> Descriptor {
        Descriptor::new(self.0, 1)
            .with_phase(self.1)
            .with_restore_priority(self.2)
    }

    fn capture(&mut self, _: &Context<'_>) -> Result<Vec<u8>, BoxError> {
        log(format!("capture {}", self.0));
        Ok(Vec::new())
    }

    fn validate(&self, _: &[u8], _: &Context<'_>) -> Result<(), BoxError> {
        log(format!("validate {}", self.0));
        Ok(())
    }

    fn restore(&mut self, _: &[u8], game: &mut Context<'_>) -> Result<(), BoxError> {
        let world = game.get::<hecs::World>()?;
        let health: Vec<_> = world.query::<&u32>().iter().copied().collect();
        log(format!(
            "restore {}: {} actors, health {health:?}",
            self.0,
            world.len()
        ));
        Ok(())
    }

    fn reset(&mut self, _: &mut Context<'_>) -> Result<(), BoxError> {
        log(format!("reset {}", self.0));
        Ok(())
    }
}

#[derive(Default, Serialize, Deserialize)]
struct Meta;

impl StaticModel for Meta {
    fn pre_save(&mut self) {
        log("capture static model");
    }

    fn post_load(&mut self) {
        log("restore static model");
    }
}

struct Thing(&'static str, i32);

impl Saveable for Thing {
    fn save_key(&self, _: &ObjectDescription) -> Option<SaveKey> {
        Some(self.0.into())
    }

    fn load_priority(&self) -> i32 {
        self.1
    }
}

struct Logged;

impl Model<Hecs> for Logged {
    type State = ();

    fn capture(&mut self, _: &mut ModelContext<'_, Hecs>) -> Result<(), BoxError> {
        log("capture model");
        Ok(())
    }

    fn prepare_load_target(
        &mut self,
        (): &(),
        _: &mut ModelContext<'_, Hecs>,
    ) -> Result<LoadTarget, BoxError> {
        Ok(LoadTarget::Ready)
    }

    fn restore(&mut self, (): (), context: &mut ModelContext<'_, Hecs>) -> Result<(), BoxError> {
        log(format!("restore model {}", context.key().as_str()));
        Ok(())
    }
}

struct Game {
    saves: Saves<Hecs>,
    world: hecs::World,
    _things: [Shared<Thing>; 2],
}

fn game(dir: &tempfile::TempDir) -> Game {
    let (mut saves, mut world) = (Saves::<Hecs>::in_dir(dir), hecs::World::new());
    let registry = saves.register().component::<u32>("health").unwrap();
    registry
        .model(ModelFactory::new("logged", || Logged).for_type::<Thing>())
        .unwrap();
    registry.on_restored(|_, actors| log(format!("announce {}", actors.len())));
    saves.static_model(Key::<Meta>::new("meta")).unwrap();
    saves.on_level(|_, _| {
        log("level");
        true
    });
    for witness in [
        Witness("e", Phase::BeforeActorRestore, 0),
        Witness("a", Phase::FinalPostRestore, 1),
        Witness("c", Phase::AfterActorPropertyRestore, 0),
        Witness("b", Phase::FinalPostRestore, -1),
        Witness("d", Phase::AfterActorCreationBeforeProperties, 0),
    ] {
        saves.contributors().add(witness).unwrap();
    }
    let things = [Thing("early-key-low", 1), Thing("late-key-high", 2)].map(Shared::new);
    for object in things
        .iter()
        .map(Object::shared)
        .chain([Object::detached("alone", "logged")])
    {
        saves
            .with(&mut world)
            .register_object(object, RegisterOptions::default());
    }
    world.spawn((Saved, 10_u32));
    LOG.take();
    Game {
        saves,
        world,
        _things: things,
    }
}

impl Game {
    fn tick_to_the_end(&mut self) {
        frames(|| {
            succeeded(self.saves.with(&mut self.world).tick());
            !self.saves.is_busy()
        });
    }

    fn play_on(&mut self) {
        self.world
            .query_mut::<&mut u32>()
            .into_iter()
            .for_each(|health| *health = 3);
        self.world.spawn((Saved,));
    }
}

const SAVE: [&str; 9] = [
    "capture static model",
    "capture model",
    "capture model",
    "capture model",
    "capture a",
    "capture b",
    "capture c",
    "capture d",
    "capture e",
];

const LOAD: [&str; 16] = [
    "validate a",
    "validate b",
    "validate c",
    "validate d",
    "validate e",
    "level",
    "restore e: 2 actors, health [3]",
    "restore static model",
    "restore d: 1 actors, health []",
    "restore model late-key-high",
    "restore model early-key-low",
    "restore c: 1 actors, health [10]",
    "restore model alone",
    "restore b: 1 actors, health [10]",
    "restore a: 1 actors, health [10]",
    "announce 1",
];

#[test]
fn blocking_calls_run_every_step_in_order() {
    let dir = folder();
    let mut game = game(&dir);
    game.saves.with(&mut game.world).save("quick").unwrap();
    assert_eq!(LOG.take(), SAVE);
    game.play_on();
    game.saves.with(&mut game.world).load("quick").unwrap();
    assert_eq!(LOG.take(), LOAD);
}

#[test]
fn ticks_run_the_same_steps_in_the_same_order() {
    let dir = folder();
    let mut game = game(&dir);
    game.saves.request_save("quick");
    game.tick_to_the_end();
    assert_eq!(LOG.take(), SAVE);
    game.play_on();
    game.saves.request_load("quick");
    game.tick_to_the_end();
    assert_eq!(LOG.take(), LOAD);
}

#[test]
fn a_dry_run_only_validates_and_a_new_game_only_resets() {
    let dir = folder();
    let mut game = game(&dir);
    let mut session = game.saves.with(&mut game.world);
    session.save("quick").unwrap();
    LOG.take();
    session.load(LoadRequest::slot("quick").dry_run()).unwrap();
    assert_eq!(LOG.take(), LOAD[..5]);
    session.load(LoadRequest::new_game()).unwrap();
    assert_eq!(
        LOG.take(),
        ["reset e", "reset d", "reset c", "reset b", "reset a"]
    );
    assert!(game.world.is_empty());
}
