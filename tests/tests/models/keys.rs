//! The key and the model that an entity's object gets.

use savestone_format::{Limits, SaveGame};
use savestone_hecs::{Hecs, Placed, Saved};
use savestone_runtime::*;
use savestone_serial::{
    Actor, BoxError, ByteSaveable, Code, ImportReport, KeyProblem, KeyTrust, ObjectDescription,
    SaveIdentity, Scope,
};

use crate::{Cart, Carts, Game, MOVED};

/// Describes itself as it is told to.
struct Pouch(ObjectDescription);

impl ByteSaveable for Pouch {
    fn save_to_bytes(&self) -> Result<Vec<u8>, BoxError> {
        Ok(Vec::new())
    }
    fn load_from_bytes(&mut self, _: &[u8], _: &mut ImportReport) -> Result<(), BoxError> {
        Ok(())
    }
    fn describe(&self) -> ObjectDescription {
        self.0.clone()
    }
}

fn pouch(scope: Scope) -> Pouch {
    Pouch(
        ObjectDescription::new("Pouch").with_identity(SaveIdentity::new("Pouch").with_scope(scope)),
    )
}

fn with_pouches() -> Game {
    let mut game = Game::loading(LoadType::ExistingOnly);
    game.manager
        .add_collector(ActorCollector::<Hecs, Pouch>::new());
    game
}

/// Each record, as its key and its model.
fn records(game: &SaveGame) -> Vec<String> {
    let objects = game.objects.open(&Limits::default()).unwrap();
    let records = objects.records.iter();
    records
        .map(|(key, stored)| format!("{key}: {}", stored.record.type_name))
        .collect()
}

#[test]
fn the_actor_model_takes_only_what_has_no_factory_and_saves_no_bytes() {
    let mut game = with_pouches();
    let actor = |name| ModelFactory::actor(name, Carts, ActorOptions::default());
    game.world.spawn((Cart, pouch(Scope::World)));
    let pouch = "World.Pouch: savestone.bytes.Pouch";
    assert_eq!(records(&game.save()), ["World.Cart: actor", pouch]);
    game.manager.register().model(actor("later")).unwrap();
    assert_eq!(records(&game.save()), ["World.Cart: later", pouch]);
    for factory in [actor("narrow").for_type::<Cart>(), actor("last")] {
        game.manager.register().model(factory).unwrap();
    }
    assert_eq!(records(&game.save()), ["World.Cart: narrow", pouch]);
}

#[test]
fn a_key_starts_with_the_placed_actor_or_the_player() {
    let mut game = with_pouches();
    game.world
        .spawn((Saved, Placed::new("Mill"), pouch(Scope::Owner)));
    let of_player = pouch(Scope::Owner).0.with_actor(Actor::player("ann"));
    game.world.spawn((Saved, Pouch(of_player)));
    game.save();
    for key in ["Mill.Pouch", "Player.ann.Pouch"] {
        assert!(game.manager.has_record(RecordType::Collected, key), "{key}");
    }
}

#[test]
fn the_key_check_lists_the_untrustworthy_keys_of_a_world() {
    let mut game = with_pouches();
    let problems = |game: &mut Game| {
        let issues = game.manager.check_keys(&mut Host::new(&mut game.world));
        let issues = issues.unwrap().into_iter();
        issues.map(|issue| issue.problem).collect::<Vec<_>>()
    };
    game.world
        .spawn((Saved, Placed::new("Mill"), pouch(Scope::Owner)));
    game.world.spawn((Saved, pouch(Scope::Owner)));
    game.world.spawn((pouch(Scope::World),));
    assert_eq!(problems(&mut game), []);

    let bare = || ObjectDescription::new("Pouch");
    let of_player = pouch(Scope::World).0.with_actor(Actor::player("ann"));
    for (is_actor, description, problem) in [
        (
            true,
            bare().with_name("pouch"),
            KeyProblem::Untrusted(KeyTrust::NameBased),
        ),
        (
            false,
            pouch(Scope::Owner).0,
            KeyProblem::Untrusted(KeyTrust::SpawnOrder),
        ),
        (true, bare(), KeyProblem::Untrusted(KeyTrust::NameBased)),
        (true, of_player, KeyProblem::WorldScopeOnPlayer),
    ] {
        let entity = game.world.spawn((Pouch(description),));
        if is_actor {
            game.world.insert_one(entity, Saved).unwrap();
        }
        assert_eq!(problems(&mut game), [problem]);
        game.world.despawn(entity).unwrap();
    }
    game.world.spawn((pouch(Scope::World),));
    assert!(matches!(
        problems(&mut game)[..],
        [KeyProblem::SameKeyAs(_)]
    ));
}

#[test]
fn a_record_that_nothing_can_ever_claim_is_dropped_and_reported() {
    let (mut first, mut second) = (with_pouches(), with_pouches());
    first.world.spawn((pouch(Scope::Owner), Cart));
    let save = first.save();
    assert_eq!(first.restore(&save).processed, 2);

    // The same entity in another run is not the same object.
    second.world.spawn((pouch(Scope::Owner),));
    let report = second.restore(&save);
    assert_eq!(report.notes.count_code(Code::ORPHANED), 1);
    assert_eq!((report.processed, report.deferred), (0, 1));
    second.world.clear();
    assert_eq!(records(&second.save()), ["World.Cart: actor"]);
}

#[test]
fn a_registered_component_is_unregistered_once_its_entity_is_destroyed() {
    let mut game = Game::loading(LoadType::ExistingOnly);
    let entity = game.world.spawn((pouch(Scope::World),));
    let object = Object::component::<Pouch>(entity);
    game.manager.register_object(
        &mut Host::new(&mut game.world),
        object.clone(),
        RegisterOptions::default(),
    );
    assert_eq!(records(&game.save()).len(), 1);
    game.world.despawn(entity).unwrap();
    game.save();
    assert!(!game.manager.is_registered(&object));
}

#[test]
fn a_renamed_actor_keeps_its_records_with_the_scope_world_or_a_redirect() {
    let built = |name: &'static str, scope| {
        let mut game = with_pouches();
        game.manager.register().on_build_region(move |world, _, _| {
            world.spawn((Saved, Placed::new(name), pouch(scope)));
            Ok(())
        });
        let new_game = game.manager.start_restore(PreparedLoad::new_game());
        game.run(new_game);
        game
    };
    for (old, new) in [("Mill", "Windmill"), (r"Player\1.x", "a.b"), ("a", "World")] {
        for (scope, is_redirected, loaded) in [
            (Scope::Owner, false, 0),
            (Scope::World, false, 1),
            (Scope::Owner, true, 1),
            (Scope::World, true, 1),
        ] {
            let (save, mut patched) = (built(old, scope).save(), built(new, scope));
            if is_redirected {
                patched
                    .manager
                    .register()
                    .migrations()
                    .rename_save_key(old, new);
            }
            assert_eq!(
                patched.restore(&save).processed,
                loaded,
                "{old}, {scope:?}, redirected: {is_redirected}"
            );
        }
    }
}

#[test]
fn a_redirect_of_a_players_actor_leaves_the_players_keys_alone() {
    let mut game = with_pouches();
    let of_player = pouch(Scope::Owner).0.with_actor(Actor::player("ann"));
    game.world
        .spawn((Saved, Placed::new("Player"), Pouch(of_player)));
    let save = game.save();
    let migrations = game.manager.register().migrations();
    migrations.rename_save_key("Player", "Hero");
    let upgraded = game.manager.upgrade(&save, &mut ImportReport::new());
    assert_eq!(records(&upgraded.unwrap()), records(&save));
}

#[test]
fn an_entity_is_saved_only_with_a_collector_a_model_and_the_collected_component() {
    let mut game = Game::loading(LoadType::ExistingOnly);
    game.world.spawn((Saved, MOVED, pouch(Scope::World)));
    assert!(records(&game.save()).is_empty());

    game.manager = Manager::new();
    game.world.spawn((Cart,));
    assert!(records(&game.save()).is_empty());
    game.manager
        .add_collector(ActorCollector::<Hecs, Cart>::new());
    let save = game.manager.start_save(None);
    let report = game.run(save);
    assert!(matches!(
        report.failed[0].cause,
        RuntimeError::NoModel { .. }
    ));
}
