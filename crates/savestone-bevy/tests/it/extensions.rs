//! Contributors, static models, byte-saveables and dialogue, used from systems.

use bevy_ecs::{prelude::*, system::RunSystemOnce};
use savestone::{
    BoxError, StaticModel,
    contributor::{Context, Contributor, Descriptor, decode_payload, encode_payload},
    runtime::{Object, RegisterOptions},
    serial::{ByteSaveable, ImportReport, SaveIdentity},
};
use savestone_bevy::prelude::*;
use serde::{Deserialize, Serialize};

use crate::game::round_trip;

#[derive(Resource, Default, Serialize, Deserialize)]
struct Deaths(u8);

struct Statistics;

impl Contributor for Statistics {
    fn describe(&self) -> Descriptor {
        Descriptor::new("statistics", 1)
    }

    fn capture(&mut self, game: &Context<'_>) -> Result<Vec<u8>, BoxError> {
        Ok(encode_payload(game.get::<Deaths>()?)?)
    }

    fn validate(&self, payload: &[u8], game: &Context<'_>) -> Result<(), BoxError> {
        game.get::<World>()?;
        Ok(decode_payload::<Deaths>(payload).map(drop)?)
    }

    fn restore(&mut self, payload: &[u8], game: &mut Context<'_>) -> Result<(), BoxError> {
        *game.get_mut()? = decode_payload::<Deaths>(payload)?;
        Ok(())
    }
}

#[test]
fn a_contributor_finds_lent_resources_and_the_world() {
    let app = round_trip(
        |app| {
            app.init_resource::<Deaths>()
                .lend_resource::<Deaths>()
                .configure_saves(|saves| Ok(saves.contributors().add(Statistics).map(drop)?));
        },
        |world| world.insert_resource(Deaths(3)),
    );
    assert_eq!(app.world().resource::<Deaths>().0, 3);
}

impl StaticModel for Deaths {}

#[test]
fn a_system_uses_a_static_model() {
    fn die(mut savestone: ResMut<Savestone>) -> u8 {
        let saves = savestone.saves().unwrap();
        let deaths = saves.static_model(Key::<Deaths>::new("deaths")).unwrap();
        deaths.lock().0 += 1;
        deaths.lock().0
    }
    let mut app = round_trip(|_| {}, |world| _ = world.run_system_once(die).unwrap());
    assert_eq!(app.world_mut().run_system_once(die).unwrap(), 2);
}

impl ByteSaveable for Deaths {
    fn save_to_bytes(&self) -> Result<Vec<u8>, BoxError> {
        Ok(vec![self.0])
    }

    fn load_from_bytes(&mut self, bytes: &[u8], _: &mut ImportReport) -> Result<(), BoxError> {
        self.0 = u8::from_le_bytes(bytes.try_into()?);
        Ok(())
    }

    fn save_identity(&self) -> Option<SaveIdentity> {
        Some(SaveIdentity::new("deaths"))
    }
}

#[test]
fn a_system_registers_a_byte_saveable_resource() {
    fn register(mut commands: Commands) {
        commands.with_saves(|saves| {
            saves.register_object(Object::state::<Deaths>(), RegisterOptions::default());
        });
    }
    let app = round_trip(
        |app| {
            app.init_resource::<Deaths>().lend_resource::<Deaths>();
            app.world_mut().run_system_once(register).unwrap();
        },
        |world| world.insert_resource(Deaths(6)),
    );
    assert_eq!(app.world().resource::<Deaths>().0, 6);
}

#[cfg(feature = "dialogue")]
#[test]
fn a_conversation_resumes_on_its_line() {
    use savestone::dialogue::{
        self as talk, ActionStatus, ActionTicket, Attempt, CheckOutcome, DialogueContributor,
        Director, Graphs, Line, Provider, Scene,
    };
    use savestone_bevy::DialogueDirector;

    struct Game;
    impl Provider for Game {
        fn condition(&self, _: &str, _: &Scene<'_>) -> bool {
            true
        }
        fn check(&mut self, _: &str, _: Attempt, _: &Scene<'_>) -> CheckOutcome {
            true.into()
        }
        fn action(&mut self, _: &str, _: ActionTicket, _: &Scene<'_>) -> ActionStatus {
            ActionStatus::Done
        }
    }
    fn greet(mut dialogue: ResMut<DialogueDirector>) {
        let cast: [(&str, talk::Participant); 0] = [];
        dialogue.start("greeting", "town", cast, &mut Game).unwrap();
    }

    let graph = talk::Dialogue::new("greeting", "hello").node("hello", Line::new("Well met."));
    let graphs = Graphs::new([graph]).unwrap();
    let app = round_trip(
        |app| {
            app.insert_resource(DialogueDirector(Director::new(graphs.clone())))
                .save_dialogue(DialogueContributor::default());
        },
        |world| world.run_system_once(greet).unwrap(),
    );
    let dialogue = app.world().resource::<DialogueDirector>();
    assert_eq!(dialogue.prompt(&Game).unwrap().text, "Well met.");
}
