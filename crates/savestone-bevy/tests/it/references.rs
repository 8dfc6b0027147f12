use bevy_ecs::{entity::EntityHashSet, prelude::*};
use savestone::{
    Slots,
    runtime::{Engine, PersistentId},
};
use savestone_bevy::{Bevy, RecordsArrived, cloned, prelude::*};
use serde::{Deserialize, Serialize};

use crate::game::{Tag, Target, app, bare_app, find, of, round_trip, settle};

#[test]
fn the_plain_call_maps_entities_wherever_serde_puts_them() {
    #[derive(Component, Serialize, Deserialize)]
    #[serde(transparent)]
    #[component(immutable)]
    struct Transparent(#[entities] Entity);
    #[derive(Component, Debug, PartialEq, Serialize, Deserialize)]
    #[serde(untagged)]
    enum Plan {
        Hunt {
            #[entities]
            prey: EntityHashSet,
            #[entities]
            lair: Option<Entity>,
            /// It has the bits of an entity, and is none.
            seed: u64,
        },
    }

    let mut seed = 0;
    let mut app = round_trip(
        |app| {
            app.save_component::<Transparent>("transparent")
                .save_component::<Plan>("plan");
        },
        |world| {
            let [a, b] = [1, 2].map(|tag| world.spawn((Saved, Tag(tag))).id());
            seed = a.to_bits();
            let (prey, lair) = ([a, b].into_iter().collect(), Some(b));
            world.spawn((
                Saved,
                Tag(3),
                Transparent(a),
                Plan::Hunt { prey, lair, seed },
            ));
        },
    );
    let world = app.world_mut();
    let [a, b] = [1, 2].map(|tag| find(world, tag));
    assert_ne!(a.to_bits(), seed);
    assert_eq!(of::<Transparent>(world, 3).unwrap().0, a);
    let (prey, lair) = ([a, b].into_iter().collect(), Some(b));
    assert_eq!(of(world, 3), Some(&Plan::Hunt { prey, lair, seed }));
}

#[test]
fn a_name_on_the_registry_maps_entities_as_the_plain_call_does() {
    let mut app = round_trip(
        |app| {
            app.configure_saves(|saves| {
                saves.register().component::<Target>("target")?;
                Ok(())
            });
        },
        |world| {
            let prey = world.spawn((Saved, Tag(1))).id();
            world.spawn((Saved, Tag(2), Target(prey)));
        },
    );
    let prey = find(app.world_mut(), 1);
    assert_eq!(of(app.world_mut(), 2), Some(&Target(prey)));
}

#[test]
fn stored_state_that_reaches_a_late_actor_is_told_of() {
    let slots = Slots::in_memory();
    let (mut first, mut second) = (app(&slots), app(&slots));
    first.world_mut().spawn((Placed::new("guest"), Tag(1)));
    first.world_mut().save_game("slot").unwrap();
    second.world_mut().load_game("slot").unwrap();
    assert!(settle::<RecordsArrived>(&mut second).is_empty());

    let guest = second.world_mut().spawn(Placed::new("guest")).id();
    assert_eq!(settle::<RecordsArrived>(&mut second)[0].report.actors, 1);
    assert_eq!(find(second.world_mut(), 1), guest);
}

#[test]
fn a_cloned_type_reads_what_the_plain_call_wrote() {
    let slots = Slots::in_memory();
    let mut plain = app(&slots);
    let prey = plain.world_mut().spawn((Saved, Tag(1))).id();
    plain.world_mut().spawn((Saved, Tag(2), Target(prey)));
    plain.world_mut().save_game("slot").unwrap();

    let mut app = bare_app(&slots, 5);
    app.save_component::<Target>(cloned("target"));
    app.world_mut().load_game("slot").unwrap();
    let prey = find(app.world_mut(), 1);
    assert_eq!(of(app.world_mut(), 2), Some(&Target(prey)));
}

#[test]
fn an_entity_in_a_form_of_its_own_fails_loudly() {
    #[derive(Component, Serialize, Deserialize)]
    struct AsText(
        #[entities]
        #[serde(serialize_with = "write", deserialize_with = "read")]
        Entity,
    );
    fn write<S: serde::Serializer>(entity: &Entity, to: S) -> Result<S::Ok, S::Error> {
        to.collect_str(&entity.to_bits())
    }
    fn read<'de, D: serde::Deserializer<'de>>(from: D) -> Result<Entity, D::Error> {
        Ok(Entity::from_bits(
            String::deserialize(from)?.parse().unwrap(),
        ))
    }

    let mut app = bare_app(&Slots::in_memory(), 0);
    let world = app.save_component::<AsText>("as_text").world_mut();
    let prey = world.spawn(Saved).id();
    world.spawn((Saved, Tag(1), AsText(prey)));
    world.save_game("slot").unwrap();
    let report = world.load_game("slot").unwrap().to_string();
    assert!(
        report.contains("as_text") && report.contains("not mapped"),
        "{report}"
    );
    assert_eq!(of::<AsText>(world, 1).unwrap().0, Entity::PLACEHOLDER);
}

#[test]
fn a_reference_into_a_returning_region_is_mended_in_place() {
    #[derive(Component, Serialize, Deserialize)]
    #[component(immutable)]
    struct Quest {
        #[entities]
        giver: Entity,
        #[serde(skip)]
        highlighted: bool,
    }
    let mut app = bare_app(&Slots::in_memory(), 0);
    let world = app.save_component::<Quest>("quest").world_mut();
    world.commands().enter_region("town");
    world.finish_saves();
    let giver = world.spawn((Saved, Tag(1), InRegion::new("town"))).id();
    let highlighted = true;
    world.spawn((Saved, Tag(2), Quest { giver, highlighted }));

    world.commands().leave_region("town");
    world.commands().enter_region("town");
    world.finish_saves();
    let returned = find(world, 1);
    let quest = of::<Quest>(world, 2).unwrap();
    assert_ne!(returned, giver);
    assert_eq!((quest.giver, quest.highlighted), (returned, true));
}

#[test]
fn children_and_other_relationships_keep_their_order() {
    #[derive(Component)]
    #[relationship(relationship_target = Followers)]
    struct Follows(Entity);
    #[derive(Component)]
    #[relationship_target(relationship = Follows)]
    struct Followers(Vec<Entity>);

    let mut app = round_trip(
        |app| _ = app.save_relationship::<Follows>("follows"),
        |world| {
            let [leader, a, b, c] = [0, 1, 2, 3].map(|tag| world.spawn((Saved, Tag(tag))).id());
            let unsaved = world.spawn_empty().id();
            world
                .entity_mut(leader)
                .add_children(&[c, unsaved, a])
                .add_related::<Follows>(&[b, c, a]);
        },
    );
    let world = app.world_mut();
    let [a, b, c] = [1, 2, 3].map(|tag| find(world, tag));
    assert_eq!(**of::<Children>(world, 0).unwrap(), [c, a]);
    assert_eq!(of::<Followers>(world, 0).unwrap().0, [b, c, a]);
}

#[test]
fn stored_references_have_pinned_bits() {
    for (id, bits) in [
        (0, 1),
        (1, 2),
        ((1 << 30) - 1, 1 << 30),
        (1 << 30, (1 << 32) + 1),
        ((5 << 30) + 7, (5 << 32) + 8),
    ] {
        let id = PersistentId::new(id);
        assert_eq!(Bevy::stored_reference(id).to_bits(), bits);
        assert_eq!(Bevy::referenced_id(Entity::from_bits(bits)), id);
    }
}
