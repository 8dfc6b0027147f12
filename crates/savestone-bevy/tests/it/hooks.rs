use std::collections::HashMap;

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use savestone::{
    BoxError, Error, Key, Slots,
    runtime::{ActorCollector, RuntimeError},
    serial::{ByteSaveable, Done, ImportReport, SaveIdentity, SaveTiming},
};
use savestone_bevy::{Bevy, prelude::*};

use crate::game::{Health, Log, Tag, Target, app, find, of, on, settle, take, take_log};

#[test]
fn observers_tell_restored_entities_from_those_spawned_meanwhile() {
    let mut app = app(&Slots::in_memory());
    app.init_resource::<Log>()
        .add_observer(
            |add: on!(Add, Saved), restores: Res<Restores>, mut commands: Commands| {
                let health = Health(restores.is_restoring(add.entity).into());
                commands.entity(add.entity).insert(health);
                commands.spawn(Health(2));
            },
        )
        .add_observer(
            |insert: on!(Insert, Health),
             restores: Res<Restores>,
             healths: Query<&Health>,
             mut log: ResMut<Log>| {
                let health = healths.get(insert.entity).unwrap().0;
                let restoring = restores.is_restoring(insert.entity);
                log.0.push(format!("{health} {restoring}"));
            },
        );
    app.world_mut().spawn((Saved, Tag(1))).insert(Health(9));
    assert_eq!(take_log(&mut app), ["0 false", "2 false", "9 false"]);

    app.world_mut().save_game("slot").unwrap();
    app.world_mut().load_game("slot").unwrap();
    let hero = find(app.world_mut(), 1);
    app.world_mut().entity_mut(hero).insert(Health(8));
    assert_eq!(
        take_log(&mut app),
        ["1 true", "2 false", "9 true", "8 false"]
    );
}

#[test]
fn each_of_many_actors_gets_its_components_in_the_order_of_registration() {
    #[derive(Component, serde::Serialize, serde::Deserialize)]
    struct Nth<const N: usize>;
    #[derive(Resource, Default)]
    struct Arrivals(HashMap<Entity, Vec<usize>>);

    /// Every so many actors get the type, so that its blocks end where those of the others do not.
    fn deal<const N: usize>(app: &mut App, actors: &[Entity], every: usize) {
        // The names sort against the order of registration.
        app.save_component::<Nth<N>>(Key::named((9 - N).to_string()))
            .add_observer(|add: on!(Add, Nth<N>), mut arrivals: ResMut<Arrivals>| {
                arrivals.0.entry(add.entity).or_default().push(N);
            });
        for &actor in actors.iter().step_by(every) {
            app.world_mut().entity_mut(actor).insert(Nth::<N>);
        }
    }
    fn take_arrivals(app: &mut App) -> Vec<Vec<usize>> {
        let mut arrivals = app.world_mut().resource_mut::<Arrivals>();
        let mut orders: Vec<_> = std::mem::take(&mut arrivals.0).into_values().collect();
        orders.sort();
        orders
    }

    let mut app = app(&Slots::in_memory());
    app.init_resource::<Arrivals>();
    let actors: Vec<_> = app
        .world_mut()
        .spawn_batch((0..14_000).map(|_| Saved))
        .collect();
    deal::<0>(&mut app, &actors[100..], 1);
    deal::<1>(&mut app, &actors, 500);
    deal::<2>(&mut app, &actors, 1);
    deal::<3>(&mut app, &actors, 3);
    deal::<4>(&mut app, &actors[..9000], 2);
    let dealt = take_arrivals(&mut app);

    app.world_mut().save_game("slot").unwrap();
    app.world_mut().load_game("slot").unwrap();
    assert!(take_arrivals(&mut app) == dealt);
}

#[test]
fn observers_tell_unloading_from_death() {
    let mut app = app(&Slots::in_memory());
    app.init_resource::<Log>().add_observer(
        |_: on!(Remove, Tag), restores: Res<Restores>, mut log: ResMut<Log>| {
            log.0.push(restores.is_unloading().to_string());
        },
    );
    let world = app.world_mut();
    world
        .with_saves(|saves| saves.enter_region("cave"))
        .unwrap();
    let [_, slain] = [1, 2].map(|tag| world.spawn((Saved, Tag(tag), InRegion::new("cave"))).id());
    world.despawn(slain);
    world
        .with_saves(|saves| saves.leave_region("cave"))
        .unwrap();
    world.spawn(Tag(3)).despawn();
    assert_eq!(take_log(&mut app), ["false", "true", "false"]);
}

#[test]
fn restored_is_sent_once_everything_is_in_place() {
    let mut app = app(&Slots::in_memory());
    app.init_resource::<Log>().add_observer(
        |restored: On<Restored>,
         hunters: Query<(&Target, &ChildOf)>,
         tags: Query<&Tag>,
         mut savestone: ResMut<Savestone>,
         mut log: ResMut<Log>| {
            assert!(savestone.saves().is_some());
            assert_eq!(restored.entities.len(), 2);
            let (target, child_of) = hunters.single().unwrap();
            assert_eq!(target.0, child_of.parent());
            log.0.push(format!("{:?}", tags.get(target.0).unwrap()));
        },
    );
    let world = app.world_mut();
    let prey = world.spawn((Saved, Tag(1))).id();
    world.spawn((Saved, Target(prey), ChildOf(prey)));
    world.commands().save_game("slot");
    world.commands().load_game("slot");
    assert_eq!(settle::<Restored>(&mut app).len(), 1);
    assert_eq!(take_log(&mut app), ["Tag(1)"]);
}

#[test]
fn a_save_asked_for_by_a_hook_in_mid_load_holds_the_whole_world() {
    for blocking in [false, true] {
        let mut app = app(&Slots::in_memory());
        app.world_mut().spawn((Saved, Tag(1), Health(5)));
        app.world_mut().save_game("slot").unwrap();
        // Tags are inserted before healths.
        let observer = app.world_mut().add_observer(
            |_: on!(Add, Tag), mut savestone: ResMut<Savestone>, mut commands: Commands| {
                assert!(savestone.saves().is_none());
                commands.save_game("from-hook");
                commands.queue(|world: &mut World| {
                    let refused = world.save_game("blocking").unwrap_err();
                    assert!(matches!(refused, Error::Runtime(RuntimeError::Restoring)));
                });
            },
        );
        let observer = observer.id();
        if blocking {
            app.world_mut().load_game("slot").unwrap();
        } else {
            app.world_mut().commands().load_game("slot");
        }
        assert_eq!(settle::<SaveFinished>(&mut app).len(), 1);
        app.world_mut().despawn(observer);
        app.world_mut().load_game("from-hook").unwrap();
        assert_eq!(of(app.world_mut(), 1), Some(&Health(5)));
    }
}

/// It takes as many frames to load as the test wants.
#[derive(Component, Default)]
struct Terrain(Option<std::sync::Mutex<Done<()>>>);

impl ByteSaveable for Terrain {
    fn save_to_bytes(&self) -> Result<Vec<u8>, BoxError> {
        Ok(vec![1])
    }

    fn load_from_bytes(&mut self, _: &[u8], _: &mut ImportReport) -> Result<(), BoxError> {
        Err("it only loads in the background".into())
    }

    fn save_identity(&self) -> Option<SaveIdentity> {
        Some(SaveIdentity::new("terrain"))
    }

    fn save_timing(&self) -> SaveTiming {
        SaveTiming::Asynchronous
    }

    fn begin_load_from_bytes(&mut self, _: &[u8], done: Done<()>) {
        self.0 = Some(done.into());
    }
}

#[test]
fn gameplay_is_paused_while_a_model_waits_in_a_load_or_an_entered_region() {
    for by_load in [true, false] {
        let mut app = app(&Slots::in_memory());
        let play = |mut log: ResMut<Log>| log.0.push("played".into());
        app.init_resource::<Log>()
            .add_systems(Update, play.in_set(SavestoneSystems::Gameplay))
            .add_spawner("terrain", |mut land| _ = land.insert(Terrain::default()))
            .configure_saves(|saves| {
                let terrains = ActorCollector::<Bevy, Terrain>::new();
                saves.manager_mut().add_collector(terrains);
                Ok(())
            });
        let world = app.world_mut();
        world
            .with_saves(|saves| saves.enter_region("isle"))
            .unwrap();
        let marks = (Class::new("terrain"), InRegion::new("isle"));
        world.spawn((marks, Tag(1), Terrain::default()));
        if by_load {
            world.commands().save_game("slot");
            world.commands().load_game("slot");
        } else {
            world.commands().leave_region("isle");
            world.commands().enter_region("isle");
        }
        world.flush();
        while app.world().resource::<Savestone>().is_busy()
            && !app.world().resource::<Restores>().in_progress()
        {
            take_log(&mut app);
            std::thread::yield_now();
            app.update();
        }
        let bystander = app.world_mut().spawn((Saved, Tag(2))).id();
        for _ in 0..3 {
            app.update();
        }
        assert_eq!(take_log(&mut app), [""; 0]);
        assert!(take::<Restored>(&mut app).is_empty());
        let land = find(app.world_mut(), 1);
        let restores = app.world().resource::<Restores>();
        assert!(restores.is_restoring(land) && !restores.is_restoring(bystander));

        let done = app.world_mut().get_mut::<Terrain>(land).unwrap().0.take();
        done.unwrap().into_inner().unwrap().finish(Ok(()));
        app.update();
        assert_eq!(take_log(&mut app), ["played"]);
        assert_eq!(take::<Restored>(&mut app)[0].entities, [land]);
    }
}
