//! The links of relations, such as from a child to its parent, between the world and the stored side.

use foldhash::{HashMap, HashSet};
use savestone_serial::PersistentId;

use super::{live::Actors, tick::WorldTick};
use crate::{
    Engine, Relation,
    stored::{Link, PendingLink},
};

/// The links of one relation whose source is an actor.
pub(super) fn live_links<E: Engine>(
    world: &E::World,
    actors: &Actors<E>,
    relation: &dyn Relation<E>,
) -> Vec<(E::Entity, Link)> {
    let mut links = Vec::new();
    let mut counts: HashMap<_, u32> = HashMap::default();
    relation.for_each(world, &mut |source, target| {
        if actors.get(source).is_some() {
            let count = counts.entry(target).or_default();
            let (target, order) = (actors.id(target), *count);
            links.push((source, Link { target, order }));
            *count += 1;
        }
    });
    links
}

/// Forgets the pending links that have lost an end, or whose source the game has linked anew.
pub(super) fn drop_superseded_links<E: Engine>(tick: &mut WorldTick<'_, E>) {
    if tick.stored.links.is_empty() {
        return;
    }
    let mut linked = HashSet::default();
    for (index, (_, relation)) in tick.types.relations().iter().enumerate() {
        relation.for_each(tick.world, &mut |source, _| {
            linked.extend(tick.actors.id(source).map(|source| (index, source)));
        });
    }
    let mut links = std::mem::take(&mut tick.stored.links);
    let exists = |id| tick.actors.exists(id, tick.stored);
    links.retain(|link| {
        exists(link.source)
            && exists(link.target)
            && !linked.contains(&(link.relation, link.source))
    });
    tick.stored.links = links;
}

/// Cuts the links from actors that stay to those that are `leaving`, and keeps them pending.
pub(super) fn suspend_links<E: Engine>(
    tick: &mut WorldTick<'_, E>,
    leaving: &HashSet<PersistentId>,
) {
    let pending = &mut tick.stored.links;
    pending.retain(|link| !leaving.contains(&link.source));
    for (relation, (_, linker)) in tick.types.relations().iter().enumerate() {
        for (entity, Link { target, order }) in live_links(tick.world, tick.actors, &**linker) {
            if let (Some(source), Some(target)) = (tick.actors.id(entity), target)
                && leaving.contains(&target)
                && !leaving.contains(&source)
            {
                linker.unlink(tick.world, entity);
                pending.push(PendingLink {
                    relation,
                    source,
                    target,
                    order,
                });
            }
        }
    }
}

/// Makes the pending links whose target is alive, unless the game has linked the source anew.
pub(super) fn make_links<E: Engine>(tick: &mut WorldTick<'_, E>) {
    let mut pending = std::mem::take(&mut tick.stored.links);
    pending.sort_by_key(|link| (link.relation, link.target, link.order, link.source));
    let (world, actors, stored) = (&mut *tick.world, &*tick.actors, &mut *tick.stored);
    for links in pending.chunk_by(|a, b| a.relation == b.relation) {
        let (_, relation) = &tick.types.relations()[links[0].relation];
        let mut linked = HashSet::default();
        relation.for_each(world, &mut |source, _| _ = linked.insert(source));
        for link in links {
            let alive = |id| actors.entity(id).filter(|&one| E::contains(world, one));
            match (alive(link.source), alive(link.target)) {
                (Some(source), _) if linked.contains(&source) => {}
                (Some(source), Some(target)) => relation.link(world, source, target),
                (Some(_), None) if actors.exists(link.target, stored) => stored.links.push(*link),
                _ => {}
            }
        }
    }
}
