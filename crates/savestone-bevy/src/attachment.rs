//! The way back from an actor to a parent that is not saved, such as a bone or the root of a level.

use std::collections::{HashMap, HashSet};

use bevy_ecs::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{
    LevelRoot, Placed, Saved,
    hierarchy::{children, parent, upwards},
    markers::LevelOf,
    scan,
};

/// What is stored for such an actor.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Attachment {
    pub(crate) place: Place,
    /// Its index among the parent's children.
    order: u32,
}

/// Names an unsaved entity. One that has no `Name` shares the place of its parent.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Place {
    pub(crate) anchor: Anchor,
    /// The `Name`s from the entity up to the anchor.
    names: Vec<String>,
}

/// The nearest ancestor that a load is sure to find.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Anchor {
    Actor(Entity),
    /// The root of this region's level.
    Level(String),
    World,
}

/// A restored actor whose parent has not been found yet.
#[derive(Component)]
#[component(storage = "SparseSet")]
pub(crate) struct Unattached {
    attachment: Attachment,
    /// The parent that the last search left it with. Any other is the game's choice, and stays.
    left_with: Option<Option<Entity>>,
}

impl Unattached {
    pub(crate) fn new(attachment: Attachment) -> Self {
        let left_with = None;
        Self {
            attachment,
            left_with,
        }
    }

    fn still_applies(&self, world: &World, entity: Entity) -> bool {
        self.left_with
            .is_none_or(|left| left == parent(world, entity))
    }
}

/// Whether an unsaved entity has a place of its own.
pub(crate) fn can_be_found(world: &World, entity: Entity) -> bool {
    world.get::<Name>(entity).is_some() || world.get::<LevelRoot>(entity).is_some()
}

fn place_of(world: &World, unsaved: Entity) -> Option<Place> {
    let (mut anchor, mut names, mut is_known) = (Anchor::World, Vec::new(), false);
    for entity in upwards(world, unsaved) {
        if world.get::<Saved>(entity).is_some() {
            (anchor, is_known) = (Anchor::Actor(entity), true);
            break;
        }
        is_known |= can_be_found(world, entity);
        names.extend(world.get::<Name>(entity).map(Name::to_string));
        if let Some(LevelOf(region, _)) = world.get(entity) {
            anchor = Anchor::Level(region.to_string());
            break;
        }
    }
    is_known.then_some(Place { anchor, names })
}

/// Level data links a placed actor to its level again, but not to another actor's bone.
fn is_stored(world: &World, child: Entity, place: &Place) -> bool {
    matches!(place.anchor, Anchor::Actor(_)) || world.get::<Placed>(child).is_none()
}

pub(crate) fn attachment_of(world: &World, entity: Entity) -> Option<Attachment> {
    let waiting = world.get::<Unattached>(entity);
    if let Some(waiting) = waiting.filter(|it| it.still_applies(world, entity)) {
        return Some(waiting.attachment.clone());
    }
    let parent = parent(world, entity).filter(|&it| world.get::<Saved>(it).is_none())?;
    let place = place_of(world, parent).filter(|place| is_stored(world, entity, place))?;
    let order = (children(world, parent).iter()).position(|&child| child == entity)? as u32;
    Some(Attachment { place, order })
}

/// [`attachment_of`] for every actor, with each parent looked at once.
pub(crate) fn all_attachments(world: &World) -> Vec<(Entity, Attachment)> {
    attachments_to(world, scan::with_without::<Children, Saved>(world))
}

/// The same for at least these actors.
pub(crate) fn attachments_of(world: &World, actors: &[Entity]) -> Vec<(Entity, Attachment)> {
    let mut seen = HashSet::new();
    let parents = actors.iter().filter_map(|&actor| parent(world, actor));
    let unsaved = parents.filter(|&it| world.get::<Saved>(it).is_none() && seen.insert(it));
    attachments_to(world, unsaved)
}

/// Those of the children of unsaved `parents`, and of the actors that have yet to find their parent.
fn attachments_to(
    world: &World,
    parents: impl Iterator<Item = Entity>,
) -> Vec<(Entity, Attachment)> {
    let mut found = unattached(world);
    let is_attached = |child| {
        let waiting = world.get::<Unattached>(child);
        world.get::<Saved>(child).is_some()
            && !waiting.is_some_and(|it| it.still_applies(world, child))
    };
    for parent in parents {
        let mut place = None;
        for (order, &child) in (0..).zip(children(world, parent)) {
            if is_attached(child)
                && let Some(place) = place.get_or_insert_with(|| place_of(world, parent))
                && is_stored(world, child, place)
            {
                let place = place.clone();
                found.push((child, Attachment { place, order }));
            }
        }
    }
    found
}

fn unattached(world: &World) -> Vec<(Entity, Attachment)> {
    scan::with_all::<Unattached, _>(world, |all| {
        all.filter(|(entity, waiting)| waiting.still_applies(world, *entity))
            .map(|(entity, waiting)| (entity, waiting.attachment.clone()))
            .collect()
    })
}

/// The entities that some places could mean, by their anchor and their own name.
struct Candidates(HashMap<NameBelow, Vec<(Entity, Place)>>);

type NameBelow = (Anchor, Option<String>);

impl Candidates {
    fn new<'a>(world: &World, wanted: impl Iterator<Item = &'a Place>) -> Self {
        let names: HashSet<_> = wanted.filter_map(|it| Some(&**it.names.first()?)).collect();
        let mut entities: Vec<_> = scan::with_all::<Name, _>(world, |all| {
            let named = all.filter(|(_, name)| names.contains(name.as_str()));
            named.map(|(entity, _)| entity).collect()
        });
        scan::with_all::<LevelRoot, _>(world, |roots| {
            let roots = roots.map(|(root, _)| root);
            entities.extend(roots.filter(|&root| world.get::<Name>(root).is_none()));
        });
        let mut candidates = HashMap::<_, Vec<_>>::new();
        for entity in entities {
            if world.get::<Saved>(entity).is_none()
                && let Some(place) = place_of(world, entity)
            {
                candidates
                    .entry(Self::key(&place))
                    .or_default()
                    .push((entity, place));
            }
        }
        Self(candidates)
    }

    fn key(place: &Place) -> NameBelow {
        (place.anchor.clone(), place.names.first().cloned())
    }

    /// The names above the parent only choose between namesakes, so a patch may add a bone.
    fn find(&self, place: &Place) -> Option<Entity> {
        let found = self.0.get(&Self::key(place))?;
        let mut fitting = found
            .iter()
            .filter(|(_, own)| found.len() == 1 || own == place);
        let &(entity, _) = fitting.next()?;
        fitting.next().is_none().then_some(entity)
    }
}

/// Gives each [`Unattached`] actor its parent. Until that appears, it hangs from the actor above it.
pub(crate) fn attach(world: &mut World) {
    let mut due = unattached(world);
    let mut settled: Vec<_> = scan::with_all::<Unattached, _>(world, |all| {
        let moved = all.filter(|(entity, waiting)| !waiting.still_applies(world, *entity));
        moved.map(|(entity, _)| entity).collect()
    });
    if due.is_empty() && settled.is_empty() {
        return;
    }
    due.sort_by_key(|(_, attachment)| attachment.order);
    let candidates = Candidates::new(world, due.iter().map(|(_, it)| &it.place));
    for (entity, Attachment { place, .. }) in due {
        let above = match place.anchor {
            Anchor::Actor(actor) => Some(actor),
            _ => None,
        };
        let unsaved = parent(world, entity).filter(|&it| world.get::<Saved>(it).is_none());
        let found = match unsaved.and_then(|parent| place_of(world, parent)) {
            // Level data has put it there already.
            Some(current) if current == place => unsaved,
            _ if above.is_some() && place.names.is_empty() => above,
            _ => candidates.find(&place),
        };
        let is_below = |above| upwards(world, entity).any(|one| one == above);
        let target = found.or(above.filter(|&above| !is_below(above)));
        let is_possible = |&target: &Entity| {
            world.get_entity(target).is_ok() && upwards(world, target).all(|one| one != entity)
        };
        let target = target.filter(is_possible);
        let left_with = target.or(parent(world, entity));
        let is_new = left_with != parent(world, entity);
        let Ok(mut actor) = world.get_entity_mut(entity) else {
            continue;
        };
        if let Some(mut waiting) = actor.get_mut::<Unattached>() {
            waiting.left_with = Some(left_with);
        }
        if let Some(target) = target.filter(|_| is_new) {
            actor.insert(ChildOf(target));
        }
        if (found.is_some() && target.is_some()) || above == Some(Entity::PLACEHOLDER) {
            settled.push(entity);
        }
    }
    for entity in settled {
        if let Ok(mut actor) = world.get_entity_mut(entity) {
            actor.remove::<Unattached>();
        }
    }
}

type MayBeParent = Or<(Changed<Name>, Added<LevelRoot>, Changed<ChildOf>)>;

/// The run condition of [`attach`], which is too slow for every frame.
pub(crate) fn may_have_parent(
    waiting: Query<
        '_,
        '_,
        (),
        (
            With<Unattached>,
            Allow<bevy_ecs::entity_disabling::Disabled>,
        ),
    >,
    changed: Query<'_, '_, (), MayBeParent>,
) -> bool {
    !waiting.is_empty() && !changed.is_empty()
}

/// Says once that actors are saved while their parent is still missing, as after a patch renamed it.
pub(crate) fn warn_of_unattached(world: &mut World) {
    #[derive(Resource)]
    struct HasWarned;

    let waiting = unattached(world);
    if let Some((_, first)) = waiting.first()
        && !world.contains_resource::<HasWarned>()
    {
        world.insert_resource(HasWarned);
        tracing::warn!(
            "{} restored actor(s) have not found their unsaved parent, such as {:?}; it needs the \
             `Name` that it was saved with, and one that nothing beside it has",
            waiting.len(),
            first
                .place
                .names
                .first()
                .map_or("a `LevelRoot`", |name| name),
        );
    }
}
