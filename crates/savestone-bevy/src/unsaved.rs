//! Naming, in a debug build, the components that actors have and that a load will not bring back.

use std::{
    any::TypeId,
    collections::{BTreeSet, HashMap, HashSet},
};

use bevy_ecs::{
    archetype::{Archetype, ArchetypeEntity},
    component::ComponentId,
    prelude::*,
    relationship::RelationshipAccessor,
};

use crate::{Class, Placed, appeared::Appeared, scan::actor_archetypes};

/// The ends of the names of components that Bevy's own systems add again.
const DERIVED: &[&str] = &[
    "::Aabb",
    "::ChildOf",
    "::ObservedBy",
    "::RenderEntity",
    "::SyncToRenderWorld",
];

type Components = HashSet<ComponentId>;

#[derive(Resource, Default)]
struct Unsaved {
    /// Those that were named already, that the game means to lose, or that are saved in another way.
    settled: Components,
    /// What placed actors have had when they were spawned.
    from_level_data: Components,
    /// What each class's spawner has added. Until it has run, nothing can be said about its actors.
    from_spawner: HashMap<String, Components>,
    /// What the actors of such a class had in the meantime.
    undecided: HashMap<String, Components>,
}

pub(crate) fn install(world: &mut World) {
    if cfg!(debug_assertions) {
        world.init_resource::<Unsaved>();
    }
}

fn components(world: &World, entities: &[Entity]) -> Components {
    let entities = entities
        .iter()
        .filter_map(|&one| world.get_entity(one).ok());
    let archetypes: HashSet<_> = entities.map(|one| one.archetype().id()).collect();
    let archetypes = archetypes.into_iter().map(|id| &world.archetypes()[id]);
    archetypes.flat_map(Archetype::iter_components).collect()
}

/// Never names the components of `B`.
pub(crate) fn allow<B: Bundle>(world: &mut World) {
    let ids = world.register_bundle::<B>().explicit_components().to_vec();
    install(world);
    if let Some(mut unsaved) = world.get_resource_mut::<Unsaved>() {
        unsaved.settled.extend(ids);
    }
}

/// Notes what the placed actors that have just appeared came with.
pub(crate) fn note_level_data(world: &mut World) {
    let placed = world
        .get_resource::<Appeared>()
        .map_or(&[][..], |it| &it.new);
    if world.contains_resource::<Unsaved>() && !placed.is_empty() {
        let ids = components(world, placed);
        world.resource_mut::<Unsaved>().from_level_data.extend(ids);
    }
}

pub(crate) fn note_spawner(world: &mut World, class: &str, entity: Entity) {
    if !world.contains_resource::<Unsaved>() {
        return;
    }
    let ids = components(world, &[entity]);
    let unsaved = world.resource_mut::<Unsaved>().into_inner();
    let seen = unsaved.undecided.remove(class).unwrap_or_default();
    let lost = &seen - &ids;
    unsaved
        .from_spawner
        .entry(class.to_owned())
        .or_default()
        .extend(ids);
    name(world, lost);
}

/// Looks at every kind of actor, after a capture that stored the `saved` types.
pub(crate) fn check(world: &mut World, saved: &[TypeId]) {
    if !world.contains_resource::<Unsaved>() {
        return;
    }
    note_level_data(world);
    let known = world.resource::<Unsaved>();
    let (mut lost, mut undecided) = (Components::new(), Vec::new());
    for archetype in actor_archetypes(world) {
        let mut own = unexplained(world, archetype, saved);
        if (world.component_id::<Placed>()).is_some_and(|placed| archetype.contains(placed)) {
            own = &own - &known.from_level_data;
        }
        let entities = archetype.entities().iter().map(ArchetypeEntity::id);
        let entities = entities.take_while(|_| !own.is_empty());
        let classes: HashSet<_> = entities.map(|one| world.get::<Class>(one)).collect();
        for class in classes {
            match class.map(|Class(name)| (name, known.from_spawner.get(&**name))) {
                None => lost.extend(&own),
                Some((_, Some(brought))) => lost.extend(&own - brought),
                Some((class, None)) => undecided.push((class.to_string(), own.clone())),
            }
        }
    }
    let known = world.resource_mut::<Unsaved>().into_inner();
    for (class, own) in undecided {
        known.undecided.entry(class).or_default().extend(own);
    }
    name(world, lost);
}

/// The components that are not saved, and that nothing else in the archetype brings with it.
fn unexplained(world: &World, archetype: &Archetype, saved: &[TypeId]) -> Components {
    let all = || {
        (archetype.iter_components()).filter_map(|id| Some((id, world.components().get_info(id)?)))
    };
    let required = all().flat_map(|(_, info)| info.required_components().iter_ids());
    let required: Components = required.collect();
    let unexplained = all().filter(|(id, info)| {
        let name = info.name().to_string();
        let is_derived = name.starts_with("savestone_bevy::")
            || (name.starts_with("bevy_") && DERIVED.iter().any(|end| name.ends_with(end)))
            || matches!(
                info.relationship_accessor(),
                Some(RelationshipAccessor::RelationshipTarget { .. })
            );
        !is_derived
            && !required.contains(id)
            && !info.type_id().is_some_and(|it| saved.contains(&it))
    });
    unexplained.map(|(id, _)| id).collect()
}

fn name(world: &mut World, mut lost: Components) {
    let settled = &mut world.resource_mut::<Unsaved>().settled;
    lost.retain(|&id| settled.insert(id));
    let names = lost
        .iter()
        .filter_map(|&id| world.components().get_name(id));
    let names: BTreeSet<_> = names.map(|name| format!("`{name}`")).collect();
    if !names.is_empty() {
        tracing::warn!(
            "actors have components that are not saved, and that a load will not bring back: {}; \
             register each with `save_component`, add it in a spawner, or say that this is meant \
             with `leave_unsaved`",
            Vec::from_iter(names).join(", ")
        );
    }
}
