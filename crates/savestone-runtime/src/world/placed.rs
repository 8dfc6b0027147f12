//! The placed entities that have no id yet, and may turn out to be stored actors.

use savestone_format::RegionName;
use savestone_serial::SaveKey;

use super::{live::Origin, tick::WorldTick, types::WorldTypes};
use crate::{Engine, Marks, RuntimeError, global_region};

/// A live placed actor that has no id.
pub(super) struct Candidate<E: Engine> {
    pub(super) entity: E::Entity,
    pub(super) key: SaveKey,
    pub(super) home: RegionName,
    pub(super) origin: Origin,
    /// It is left over from the game before a load, and gives way to what the load brings.
    pub(super) left_over: bool,
}

impl<E: Engine> Candidate<E> {
    /// The error for its having the key of `holder`.
    pub(super) fn duplicates(&self, holder: E::Entity) -> RuntimeError {
        RuntimeError::DuplicateKey {
            key: self.key.clone(),
            first: format!("entity {holder:?}"),
            second: format!("entity {:?}", self.entity),
        }
    }

    /// An actor that the game spawned outside the level callback, if it is a placed one.
    pub(super) fn of_game(
        world: &E::World,
        types: &WorldTypes<E>,
        entity: E::Entity,
        marks: Marks<'_>,
    ) -> Option<Self> {
        let key = marks.placed?.clone();
        let home = marks
            .region
            .cloned()
            .or_else(|| types.callbacks.locate.as_ref()?(world, entity));
        Some(Self {
            entity,
            key,
            home: home.unwrap_or_else(global_region),
            origin: Origin::Game,
            left_over: false,
        })
    }
}

/// The placed entities that have no id, and are not held back.
pub(super) fn find_candidates<E: Engine>(tick: &WorldTick<'_, E>) -> Vec<Candidate<E>> {
    let (mut candidates, held_back) = (Vec::new(), tick.leftovers.held_back());
    E::for_each_placed(tick.world, |entity, marks| {
        if tick.actors.get_marked(entity, marks).is_none() && !held_back.contains(&entity) {
            candidates.extend(Candidate::of_game(tick.world, tick.types, entity, marks));
        }
    });
    candidates
}

/// The placed entities that are no actors because another has their key, each with that other.
pub(super) fn find_duplicates<E: Engine>(
    tick: &WorldTick<'_, E>,
) -> Vec<(Candidate<E>, E::Entity)> {
    let with_holder = |candidate: Candidate<E>| {
        let holder = tick
            .actors
            .entity(tick.stored.directory.id(&candidate.key)?)?;
        Some((candidate, holder))
    };
    find_candidates(tick)
        .into_iter()
        .filter_map(with_holder)
        .collect()
}
