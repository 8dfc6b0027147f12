//! Giving actors that are created, and not yet filled, other entities.

use foldhash::{HashMap, HashSet};
use savestone_format::RegionName;
use savestone_serial::{Code, Encoder, ImportReport, SaveKey};

use super::{created::Created, decode::Part, references::with_references, rollback::or_roll_back};
use crate::{
    Engine, Marks,
    stored::AUTHORED,
    world::{encode::CaptureSource, live::in_order, owners::despawn, tick::WorldTick},
};

/// From the entity that an actor has to the one that it is to have.
type Swaps<E> = HashMap<<E as Engine>::Entity, <E as Engine>::Entity>;

/// A copy of an actor's marks, which does not borrow the world.
struct OwnedMarks {
    placed: Option<SaveKey>,
    region: Option<RegionName>,
    class: Option<String>,
}

impl OwnedMarks {
    fn of(marks: Marks<'_>) -> Self {
        Self {
            placed: marks.placed.cloned(),
            region: marks.region.cloned(),
            class: marks.class.map(str::to_owned),
        }
    }

    fn give<E: Engine>(&self, world: &mut E::World, entity: E::Entity) {
        let (placed, region) = (self.placed.as_ref(), self.region.as_ref());
        let marks = Marks::new(placed, region, self.class.as_deref());
        E::mark(world, entity, marks);
    }
}

/// Moves the id and the marks of each actor to its new entity, and despawns the old one.
pub(crate) fn swap_entities<E: Engine>(
    tick: &mut WorldTick<'_, E>,
    created: &mut Created<E>,
    mut swaps: Swaps<E>,
) {
    if swaps.is_empty() {
        return;
    }
    or_roll_back(tick, created, None, |tick, created| {
        let mut marked = Vec::new();
        let olds = in_order::<E>(swaps.keys().copied());
        tick.actors
            .unchecked
            .for_each_of(tick.world, &olds, |old, marks| {
                marked.extend(
                    swaps
                        .get(&old)
                        .map(|&new| (old, new, OwnedMarks::of(marks))),
                );
            });
        for (_, new, marks) in &marked {
            marks.give::<E>(tick.world, *new);
        }
        let mut doomed = drop_unmarked(tick, &mut swaps);
        marked.retain(|(old, ..)| swaps.contains_key(old));
        for old in created.following_level_data() {
            if let Some(&new) = swaps.get(&old) {
                copy_components(tick, old, new);
            }
        }
        for &(old, new, _) in &marked {
            move_id(tick, old, new);
            doomed.push(old);
        }
        update_created(created, &swaps);
        let is_actor = |entity| tick.actors.id(entity).is_some();
        despawn(tick.world, tick.types, &doomed, &is_actor);
        for (_, new, marks) in &marked {
            if let Some(spawn) = (marks.class.as_deref()).and_then(|it| tick.types.spawner(it)) {
                spawn(tick.world, *new);
                marks.give::<E>(tick.world, *new);
            }
        }
    });
}

/// Takes out and returns the new entities that [`Engine::mark`] has not made actors. The next save
/// would take such an actor for destroyed.
fn drop_unmarked<E: Engine>(tick: &mut WorldTick<'_, E>, swaps: &mut Swaps<E>) -> Vec<E::Entity> {
    let new: Vec<_> = swaps.values().copied().collect();
    let mut unmarked: HashSet<_> = new.iter().copied().collect();
    (tick.actors.unchecked).for_each_of(tick.world, &new, |entity, _| _ = unmarked.remove(&entity));
    let refused = swaps.extract_if(|_, new| unmarked.contains(new));
    let refused = refused.map(|(old, new)| {
        let text =
            "lacks its unsaved parts: its model must spawn it with the marker of saved entities";
        (tick.report).add_warning(Code::MISSING_SPAWNER, tick.actors.describe(old), text);
        new
    });
    refused.collect()
}

/// Hands on what level data has made, which the actor's record leaves out. A component that cannot be
/// copied could not be compared either, so the record has it.
fn copy_components<E: Engine>(tick: &mut WorldTick<'_, E>, old: E::Entity, new: E::Entity) {
    let mut encoder = Encoder::with_limits(tick.table.value_limits());
    for column in tick.types.components() {
        let source = CaptureSource::new(tick.world, tick.actors, tick.table);
        let Some(bytes) = column.encode_one(&source, old, &mut encoder) else {
            continue;
        };
        let (schema, notes) = (column.schema(), &mut ImportReport::new());
        let record = schema.record(bytes);
        if let Ok(value) = schema.decode_static(tick.table.migrations(), &record, notes) {
            with_references(tick, &schema.name, |context| {
                column.restore(value, &mut [Some(new)].into_iter(), context)
            });
        }
    }
}

fn move_id<E: Engine>(tick: &mut WorldTick<'_, E>, old: E::Entity, new: E::Entity) {
    let Some(actor) = tick.actors.get(old) else {
        return;
    };
    let (id, region) = (actor.id, actor.region);
    let placement = actor.placement.as_deref().cloned();
    tick.actors.forget(id);
    tick.actors.insert(new, id, region, placement, tick.stored);
}

fn update_created<E: Engine>(created: &mut Created<E>, swaps: &Swaps<E>) {
    for entity in created.revived.values_mut() {
        *entity = swaps.get(entity).copied().unwrap_or(*entity);
    }
    // Level data may have put the old entities into values that are saved.
    created.revived.extend(swaps);
    for region in &mut created.regions {
        for (position, entity) in (0..).zip(&mut region.entities) {
            if let Some(&new) = entity.and_then(|old| swaps.get(&old)) {
                *entity = Some(new);
                region.prebuilt.push(position);
            }
        }
    }
}

impl<E: Engine> Created<E> {
    /// The entities whose records leave components to level data.
    fn following_level_data(&self) -> Vec<E::Entity> {
        let mut following = Vec::new();
        for region in &self.regions {
            for part in &region.decoded.parts {
                if let Part::Registered(lists) = part {
                    let lists = (lists.iter()).filter(|(_, it)| it.iter().any(|it| it == AUTHORED));
                    following.extend(lists.filter_map(|&(at, _)| region.entities[at as usize]));
                }
            }
        }
        following
    }

    /// Each actor's entity, and whether level data or a spawner has given it components.
    pub(crate) fn built_entities(&self) -> HashMap<E::Entity, bool> {
        let mut all = HashMap::default();
        for region in &self.regions {
            all.extend(region.entities.iter().flatten().map(|&one| (one, false)));
            let built = (region.prebuilt.iter()).filter_map(|&at| region.entities[at as usize]);
            all.extend(built.map(|one| (one, true)));
        }
        all
    }
}
