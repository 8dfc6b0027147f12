//! What becomes of actors whose restore is cut off by a panic: they go back to being stored.
//!
//! Half an actor must never be captured as the whole, nor a missing one as destroyed. So a region is
//! unloaded again with the bytes that it had, and members of regions that stay live are deferred.

use foldhash::HashSet;
use savestone_serial::{Code, SaveKey};

use super::created::{Created, Undo};
use crate::{
    Engine,
    error::ignoring_panic,
    stored::{describe_region, is_global},
    world::{
        links::suspend_links,
        live::{Actor, Origin},
        teardown::{clear_region, remove_actors},
        tick::WorldTick,
    },
};

/// Runs one half of a restore. A panic goes into the report, and leaves `created` empty.
///
/// If `work` spawns actors, `existing` are all those that had no id before it.
pub(crate) fn or_roll_back<'a, E: Engine, T>(
    tick: &mut WorldTick<'a, E>,
    created: &mut Created<E>,
    existing: Option<&HashSet<E::Entity>>,
    work: impl FnOnce(&mut WorldTick<'a, E>, &mut Created<E>) -> T,
) -> Option<T> {
    let done = tick.attempt("restoring actors", |tick| work(tick, created));
    if done.is_none() {
        let mut spawned = Vec::new();
        if let Some(existing) = existing {
            E::for_each_actor(tick.world, |entity, _| spawned.push(entity));
            spawned.retain(|one| tick.actors.id(*one).is_none() && !existing.contains(one));
        }
        roll_back(tick, std::mem::take(created), spawned);
    }
    done
}

fn roll_back<E: Engine>(
    tick: &mut WorldTick<'_, E>,
    created: Created<E>,
    mut doomed: Vec<E::Entity>,
) {
    let undo = created.undo;
    tick.actors.unchecked.note_all();
    let members = undo.regions.iter().flat_map(|(_, it, _)| it.members.iter());
    let stored: HashSet<_> = members.chain(undo.deferred.iter().map(|it| it.0)).collect();
    let (mut ids, mut built) = (stored.clone(), Vec::new());
    for (name, ..) in &undo.regions {
        tick.stored.pending.forget_data(name);
        if let Some(slot) = tick.regions.slot(name).filter(|_| !is_global(name)) {
            ids.extend(tick.actors.in_region(slot).map(|actor| actor.id));
            tick.regions.remove(name);
            built.push(name.clone());
        }
    }
    // Only to unlink the actors that stay: `undo` has their links.
    ignoring_panic(|| suspend_links(tick, &ids));
    for id in ids {
        tick.stored.pending.forget(id);
        tick.stored.directory.remove_tombstone(id);
        let Some(entity) = tick.actors.entity(id) else {
            continue;
        };
        // Nothing here could make an entity again that the game itself spawned.
        if tick.actors.get(entity).and_then(Actor::origin) != Some(Origin::Game) {
            doomed.push(entity);
        }
        if stored.contains(&id) {
            tick.actors.unload(entity);
        } else {
            tick.actors.forget(id);
        }
    }
    put_back(tick, undo);
    // References may hold an actor's old dead handle or its new entity by now, so both stand for it.
    for (handle, entity) in created.revived {
        if let Some(id) = tick.actors.referenced_id(entity) {
            tick.actors.add_dead_handle(id, handle);
        }
    }

    let is_doomed: HashSet<_> = doomed.iter().copied().collect();
    let mut actors = HashSet::default();
    E::for_each_actor(tick.world, |entity, _| _ = actors.insert(entity));
    remove_actors(tick, &doomed, |_, entity| {
        actors.contains(&entity) && !is_doomed.contains(&entity)
    });
    built.iter().for_each(|name| clear_region(tick, name));
    E::for_each_placed(tick.world, |entity, marks| {
        let id = marks.placed.and_then(|key| tick.stored.directory.id(key));
        if id.is_some() && tick.actors.get(entity).is_none() {
            tick.leftovers.hold_back(entity);
        }
    });
    ignoring_panic(|| drop(created.regions));
}

fn put_back<E: Engine>(tick: &mut WorldTick<'_, E>, undo: Undo) {
    let (stored, report) = (&mut *tick.stored, &mut *tick.report);
    stored.links = undo.links;
    tick.leftovers.from_records.extend(undo.from_records);
    for (id, region, rows) in undo.deferred {
        stored.pending.forget(id);
        stored.pending.carry(rows.into_iter().map(|row| (id, row)));
        stored.pending.defer(id, &region);
        let text = "was not restored, and is not saved; its record is kept for the next load";
        let key = stored.directory.key(id).map_or("", SaveKey::as_str);
        report.add_warning(Code::NOT_LOADED, key, text);
    }
    for (name, content, unloaded) in undo.regions {
        let place = describe_region(&name);
        if !is_global(&name) {
            if let Some(unloaded) = unloaded {
                stored.unloaded.insert(name, unloaded);
            }
            let text = "is not loaded, and keeps what it stores";
            report.add_warning(Code::NOT_LOADED, place, text);
            continue;
        }
        // The global region cannot be unloaded, so all of its members are deferred.
        stored.unloaded.remove(&name);
        let (pending, limits) = (&mut stored.pending, tick.table.value_limits());
        content
            .members
            .iter()
            .for_each(|id| pending.defer(id, &name));
        if let Err(error) = pending.carry_all(&content, content.members.iter().collect(), limits) {
            report.add_error(Code::CORRUPT, "carried records", error.to_string());
        }
        for record in &content.data {
            pending.carry_data(&name, record.clone());
        }
        let text = "lacks its actors; their records are kept for the next load";
        report.add_warning(Code::NOT_LOADED, place, text);
    }
}
