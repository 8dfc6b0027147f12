//! Taking down the running world, and creating the actors of a loaded one.

use foldhash::HashSet;
use savestone_serial::{Code, SaveKey};

use super::{
    create::{Reason, create_regions},
    created::Created,
    decode::DecodedRegion,
    level::{Known, build_level},
    rollback::or_roll_back,
};
use crate::{
    Engine,
    error::attempt,
    stored::{StoredWorld, describe_region},
    world::{
        live::{Actor, Actors, LiveRegions, Origin},
        placed::Candidate,
        teardown::{clear_again, clear_region, remove_actors},
        tick::WorldTick,
    },
};

/// Placed actors that the game spawned by itself stay if `keep_placed` is set, since nothing here
/// could make them again.
pub(crate) fn replace_world<E: Engine>(
    tick: &mut WorldTick<'_, E>,
    stored: StoredWorld,
    regions: Vec<DecodedRegion>,
    keep_placed: bool,
) -> Created<E> {
    let mut created = Created::begin(&regions, &stored);
    let (kept, mut existing) = take_down(tick, keep_placed, &mut created.undo.from_records);
    existing.extend(tick.leftovers.held_back());
    (*tick.regions, *tick.stored) = (LiveRegions::default(), stored);

    let mut known = Known::new(existing.clone());
    or_roll_back(tick, &mut created, Some(&existing), |tick, created| {
        let mut candidates = Vec::new();
        for DecodedRegion { opened, .. } in &regions {
            let (built, outcome) = build_level(tick, opened, &mut known);
            if let Err(error) = outcome {
                let region = describe_region(&opened.name);
                tick.report
                    .add_error(Code::LEVEL_FAILED, region, error.to_string());
            }
            candidates.extend(built.make_live(tick, &opened.name, &known));
        }
        // A level callback that swaps scenes has despawned the actors of the old one.
        let is_alive = |one: &Candidate<E>| E::contains(tick.world, one.entity);
        candidates.extend(kept.into_iter().filter(is_alive));
        create_regions(tick, regions, candidates, Reason::Load, created);
    });
    created
}

/// Removes the actors and the scenery, and adds the keys of those that came `from_records` alone.
/// Returns the placed actors that stay, and their entities even if locating them failed.
fn take_down<E: Engine>(
    tick: &mut WorldTick<'_, E>,
    keep_placed: bool,
    from_records: &mut HashSet<SaveKey>,
) -> (Vec<Candidate<E>>, HashSet<E::Entity>) {
    let (mut spared, mut doomed) = (HashSet::default(), Vec::new());
    from_records.extend(tick.leftovers.from_records.drain());
    E::for_each_actor(tick.world, |entity, marks| {
        let actor = tick.actors.get_marked(entity, marks);
        let origin = actor.and_then(Actor::origin);
        if origin == Some(Origin::Records) {
            from_records.extend(marks.placed.cloned());
        }
        let stays = keep_placed && origin.is_none_or(|origin| origin == Origin::Game);
        if stays && marks.placed.is_some() && !tick.leftovers.is_unremoved(entity) {
            spared.insert(entity);
        } else {
            doomed.push(entity);
        }
    });
    tick.leftovers.forget_entities();
    let mut kept = Vec::new();
    attempt(tick.report, "locating actors", |_| {
        E::for_each_placed(tick.world, |entity, marks| {
            if spared.contains(&entity) {
                kept.extend(Candidate::of_game(tick.world, tick.types, entity, marks));
            }
        });
    });
    kept.iter_mut().for_each(|one| one.left_over = true);

    remove_actors(tick, &doomed, |_, entity| spared.contains(&entity));
    clear_again(tick, |_| true);
    // With no actors known, clearing a region unlinks none from its scenery first.
    *tick.actors = Actors::default();
    let built = tick
        .regions
        .names()
        .filter(|name| tick.regions.is_built(name));
    for region in built.cloned().collect::<Vec<_>>() {
        clear_region(tick, &region);
    }
    (kept, spared)
}
