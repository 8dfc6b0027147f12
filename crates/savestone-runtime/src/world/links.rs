//! The links of relations, such as from a child to its parent, between the world and the stored side.

use foldhash::{HashMap, HashSet};
use savestone_serial::PersistentId;

use super::{
    link_index::LinkIndex,
    live::{Actors, in_order},
    tick::WorldTick,
};
use crate::{
    Engine,
    stored::{Link, PendingLink},
};

/// The links of one relation whose source is an actor. `for_each` visits them as the relation does.
pub(super) fn live_links<E: Engine>(
    actors: &Actors<E>,
    for_each: impl FnOnce(&mut dyn FnMut(E::Entity, E::Entity)),
) -> Vec<(E::Entity, Link)> {
    let mut links = Vec::new();
    let mut counts: HashMap<_, u32> = HashMap::default();
    for_each(&mut |source, target| {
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
    let relations = tick.types.relations().iter();
    let indexes = relations.map(|(_, relation)| LinkIndex::new(&*tick.world, &**relation));
    let indexes: Vec<_> = indexes.collect();
    let mut links = tick.stored.links.clone();
    let exists = |id| tick.actors.exists(id, tick.stored);
    links.retain(|link| {
        let source = tick.actors.entity(link.source);
        let is_linked = source.is_some_and(|it| indexes[link.relation].target(it).is_some());
        exists(link.source) && exists(link.target) && !is_linked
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
    let targets = in_order::<E>(leaving.iter().filter_map(|&id| tick.actors.entity(id)));
    for (relation, (_, linker)) in tick.types.relations().iter().enumerate() {
        let links = LinkIndex::new(tick.world, &**linker).to(targets.iter().copied());
        let links = live_links(tick.actors, |visit| {
            links.iter().for_each(|it| visit(it.0, it.1))
        });
        for (entity, Link { target, order }) in links {
            if let (Some(source), Some(target)) = (tick.actors.id(entity), target)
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
        let index = LinkIndex::new(world, &**relation);
        let sources = links.iter().filter_map(|link| actors.entity(link.source));
        let linked: HashSet<_> = sources.filter(|&it| index.target(it).is_some()).collect();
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
