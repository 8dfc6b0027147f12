//! Regions that are entered and left while the game runs.

use std::collections::BTreeSet;

use foldhash::HashSet;
use savestone_format::{Limits, RegionName, WriteOptions};
use savestone_serial::{ImportReport, PersistentId, SaveKey};

use super::{
    capture::{CaptureRules, Extent, Group, capture_groups},
    links::suspend_links,
    live::{Actor, Origin, RegionSlot},
    placed::{Candidate, find_candidates, find_duplicates},
    refresh::{ActorMarks, refresh_changed},
    restore::{
        Created, Decoder, Known, OpenedRegion, Reason, build_level, create_regions, or_roll_back,
    },
    teardown::{clear_again, clear_region, remove_actors},
    tick::WorldTick,
};
use crate::{
    Engine, RuntimeError, Tolerance,
    schema::check_region,
    stored::{joined, versions},
};

/// Creates the actors of a region that is not live. On an error or a panic nothing has changed,
/// unless the report has an error too.
pub(crate) fn stream_in<E: Engine>(
    tick: &mut WorldTick<'_, E>,
    name: &RegionName,
    limits: &Limits,
    tolerance: Tolerance,
) -> Result<Created<E>, RuntimeError> {
    check_region(name, tick.table.migrations(), limits)?;
    let decoder = Decoder {
        table: tick.table,
        types: tick.types,
        directory: &tick.stored.directory,
        tolerance,
    };
    let (source, mut notes) = (
        tick.stored.unloaded.open(name, limits)?,
        ImportReport::new(),
    );
    let region = decoder.whole(name.clone(), source, &mut notes)?;
    refresh_changed(tick, None);
    let mut waiting = find_candidates(tick);
    waiting.extend(held_back_in(tick, &region.opened));
    clear_again(tick, |region| region == name);
    E::begin_restore(tick.world);
    let mut existing = tick.leftovers.held_back().clone();
    existing.extend(waiting.iter().map(|candidate| candidate.entity));
    let mut known = Known::new(existing.clone());
    let (built, outcome) = build_level(tick, &region.opened, &mut known);
    if let Err(error) = outcome {
        // Half a region must never be captured as the whole.
        remove_region(tick, name, &built.entities());
        tick.attempt("ending a restore", |tick| E::end_restore(tick.world, &[]));
        return Err(error);
    }
    tick.report.append(&notes, "");

    let regions = vec![region];
    let mut created = Created::begin(&regions, tick.stored);
    or_roll_back(tick, &mut created, Some(&existing), |tick, created| {
        let mut candidates = built.make_live(tick, name, &known);
        candidates.extend(waiting);
        create_regions(tick, regions, candidates, Reason::EnterRegion, created);
    });
    Ok(created)
}

/// The actors that are held back, and that entering `region` gives another chance.
fn held_back_in<E: Engine>(tick: &WorldTick<'_, E>, region: &OpenedRegion) -> Vec<Candidate<E>> {
    let (mut candidates, held_back) = (Vec::new(), tick.leftovers.held_back());
    if held_back.is_empty() {
        return candidates;
    }
    E::for_each_placed(tick.world, |entity, marks| {
        let placed = marks
            .placed
            .and_then(|key| tick.stored.directory.placed(key));
        if held_back.contains(&entity)
            && !tick.leftovers.is_unremoved(entity)
            && tick.actors.id(entity).is_none()
            && placed.is_some_and(|placed| placed.home == region.name || region.holds(placed.id))
        {
            candidates.extend(Candidate::of_game(tick.world, tick.types, entity, marks));
        }
    });
    candidates
}

/// The key of an actor in a live region that the game has placed there by itself.
pub(crate) fn find_spawned_by_game<E: Engine>(
    tick: &mut WorldTick<'_, E>,
    name: &RegionName,
) -> Option<SaveKey> {
    let slot = tick.regions.slot(name)?;
    let marks = refresh_changed(tick, Some(slot));
    let here = tick.actors.in_region(slot);
    here.filter(|it| it.origin() == Some(Origin::Game) && !marks.moves.contains_key(&it.entity))
        .filter_map(Actor::key)
        .find(|key| tick.stored.directory.is_from(key, name))
        .cloned()
}

/// Captures a live region, then removes its actors. On an error or a panic it is still live.
pub(crate) fn stream_out<E: Engine>(
    tick: &mut WorldTick<'_, E>,
    name: &RegionName,
    marks: &ActorMarks<E>,
    tolerance: Tolerance,
    file: &WriteOptions,
) -> Result<(), RuntimeError> {
    let Some(slot) = tick.regions.slot(name) else {
        return Ok(());
    };
    let limits = file.limits;
    // An actor that has moved to an unloaded region joins that, if it can be opened and saved. One
    // that is in a pack is not read.
    let is_here = |entity| tick.actors.get(entity).is_some_and(|it| it.region == slot);
    let moves = marks.moves.iter().filter(|&(&entity, _)| is_here(entity));
    let destinations: BTreeSet<_> = moves.map(|(_, name)| name).collect();
    let destinations: Vec<_> = destinations
        .into_iter()
        .filter(|name| check_region(name, tick.table.migrations(), &limits).is_ok())
        .filter_map(|name| match tick.stored.unloaded.in_pack(name) {
            Some(_) => Some((name, None)),
            None => Some((name, Some(tick.stored.unloaded.open(name, &limits).ok()?))),
        })
        .collect();

    let mut groups = vec![Group::Region(name.clone())];
    groups.extend(destinations.iter().map(|it| Group::Joining(it.0.clone())));
    let group_of = |actor: &Actor<E>| {
        let destination = marks.moves.get(&actor.entity);
        let joined = destination.and_then(|to| destinations.iter().position(|it| it.0 == to));
        joined.map_or(0, |index| index + 1)
    };
    let members: Vec<_> = tick.actors.in_region(slot).map(|it| it.entity).collect();
    let rules = CaptureRules { tolerance, limits };
    let captured = capture_groups(
        tick,
        marks,
        &groups,
        group_of,
        Extent::Only(&members),
        rules,
    )?;

    let mut leaving = HashSet::default();
    let stored = [None].into_iter().chain(destinations.iter().map(Some));
    for ((name, region), stored) in captured.finish(tick.report)?.into_iter().zip(stored) {
        leaving.extend(region.members.iter());
        versions::note_nested_in(&mut tick.stored.listed, &region, &limits.values);
        let unloaded = &mut tick.stored.unloaded;
        match stored {
            None => unloaded.store(name, region, file),
            Some((_, Some(stored))) => unloaded.store(name, joined(stored, region), file),
            Some((_, None)) => unloaded.add_joining(name, region, &limits),
        }
    }
    unload(tick, slot, name, &leaving);
    (tick.stored).compact(
        |name| tick.regions.contains(name),
        tick.table.migrations(),
        &limits,
    );
    Ok(())
}

/// Takes a region that has just been stored out of the world, with the actors that are `leaving`.
fn unload<E: Engine>(
    tick: &mut WorldTick<'_, E>,
    slot: RegionSlot,
    name: &RegionName,
    leaving: &HashSet<PersistentId>,
) {
    tick.attempt("unlinking actors", |tick| suspend_links(tick, leaving));
    leaving
        .iter()
        .for_each(|&id| tick.stored.pending.forget(id));
    tick.stored.pending.forget_data(name);
    // Level data brings a duplicate back with the actor whose key it has.
    let duplicates = tick.attempt("locating actors", |tick| find_duplicates(tick));
    let mut entities: Vec<_> = duplicates
        .into_iter()
        .flatten()
        .filter(|&(_, holder)| {
            tick.actors
                .id(holder)
                .is_some_and(|id| leaving.contains(&id))
        })
        .map(|(duplicate, _)| duplicate.entity)
        .collect();
    entities.extend(tick.actors.in_region(slot).map(|actor| actor.entity));
    entities.iter().for_each(|&one| tick.actors.unload(one));
    (tick.actors).mark_away(tick.stored.directory.placed_from(name));
    tick.regions.remove(name);
    remove_region(tick, name, &entities);
}

/// Removes the entities of a region that is not live.
fn remove_region<E: Engine>(
    tick: &mut WorldTick<'_, E>,
    name: &RegionName,
    entities: &[E::Entity],
) {
    remove_actors(tick, entities, |actors, entity| actors.id(entity).is_some());
    clear_region(tick, name);
}
