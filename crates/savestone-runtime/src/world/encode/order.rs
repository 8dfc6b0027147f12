//! The order in which a capture writes actors: by group, then by id.

use std::ops::Range;

use savestone_serial::PersistentId;

use crate::{
    Engine,
    world::live::{Actor, Actors},
};

/// An actor's index in that order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Rank(u32);

impl Rank {
    const NONE: Self = Self(u32::MAX);

    #[inline]
    pub(crate) fn number(self) -> usize {
        self.0 as usize
    }
}

/// The captured actors, in groups. Each group becomes one region.
#[derive(Clone)]
pub(crate) struct CaptureOrder {
    /// The rank of each entity index.
    ranks: Vec<Rank>,
    /// The id at each rank.
    ids: Vec<PersistentId>,
    /// For each group, the first rank after it.
    ends: Vec<u32>,
}

impl CaptureOrder {
    /// `group_of` gives an actor's group, which is less than `groups`, or `None` to leave it out.
    pub(crate) fn new<E: Engine>(
        actors: &Actors<E>,
        groups: usize,
        mut group_of: impl FnMut(&Actor<E>) -> Option<usize>,
    ) -> Self {
        // A counting sort. Until the groups are counted, `ranks` holds each actor's group.
        let mut next = vec![0_u32; groups];
        let mut known = 0;
        let ranks = actors.by_index().map(|actor| {
            known += usize::from(actor.is_some());
            actor.and_then(&mut group_of).map_or(Rank::NONE, |group| {
                next[group] += 1;
                Rank(group as u32)
            })
        });
        let mut ranks: Vec<_> = ranks.collect();
        let mut len = 0;
        for next in &mut next {
            len += std::mem::replace(next, len);
        }

        let mut ids = vec![PersistentId::FIRST; len as usize];
        let assign = |(id, entity)| {
            let rank = &mut ranks[E::index(entity)];
            if let Some(next) = next.get_mut(rank.number()) {
                *rank = Rank(*next);
                ids[rank.number()] = id;
                *next += 1;
            }
        };
        if known == actors.len() {
            actors.in_id_order().for_each(assign);
        } else {
            // A file has listed one id in two regions, and the table by id knows only one of them.
            let mut all: Vec<_> = actors
                .by_index()
                .flatten()
                .map(|one| (one.id, one.entity))
                .collect();
            all.sort_by_key(|&(id, _)| id);
            all.into_iter().for_each(assign);
        }
        Self {
            ranks,
            ids,
            ends: next,
        }
    }

    /// [`Self::new`] for a few of the actors.
    pub(crate) fn of_some<'a, E: Engine>(
        actors: impl Iterator<Item = &'a Actor<E>>,
        groups: usize,
        mut group_of: impl FnMut(&Actor<E>) -> Option<usize>,
    ) -> Self {
        let sorted = actors.filter_map(|it| Some((group_of(it)?, it.id, E::index(it.entity))));
        let mut sorted: Vec<_> = sorted.collect();
        sorted.sort_unstable();
        let len = sorted.iter().map(|&(.., index)| index + 1).max();
        let mut ranks = vec![Rank::NONE; len.unwrap_or_default()];
        for (rank, &(.., index)) in (0..).zip(&sorted) {
            ranks[index] = Rank(rank);
        }
        let end_of = |group| sorted.partition_point(|&(own, ..)| own <= group) as u32;
        Self {
            ranks,
            ids: sorted.iter().map(|&(_, id, _)| id).collect(),
            ends: (0..groups).map(end_of).collect(),
        }
    }

    /// The same order, in which the entities with these indexes have no rank.
    pub(crate) fn without(&self, indexes: impl Iterator<Item = usize>) -> Self {
        let mut order = self.clone();
        indexes.for_each(|index| order.ranks[index] = Rank::NONE);
        order
    }

    pub(crate) fn len(&self) -> usize {
        self.ids.len()
    }

    pub(crate) fn groups(&self) -> usize {
        self.ends.len()
    }

    /// All ids, in this order.
    pub(crate) fn ids(&self) -> &[PersistentId] {
        &self.ids
    }

    /// The rank of the live entity with this index, if it is captured.
    #[inline]
    pub(crate) fn rank(&self, index: usize) -> Option<Rank> {
        self.ranks
            .get(index)
            .copied()
            .filter(|&rank| rank != Rank::NONE)
    }

    #[inline]
    pub(crate) fn id(&self, rank: Rank) -> PersistentId {
        self.ids[rank.number()]
    }

    pub(crate) fn group(&self, rank: Rank) -> usize {
        self.ends.partition_point(|&end| end <= rank.0)
    }

    pub(crate) fn ranks_of(&self, group: usize) -> Range<usize> {
        let start = group.checked_sub(1).map_or(0, |before| self.ends[before]);
        start as usize..self.ends[group] as usize
    }

    /// The ids in a group, in order.
    pub(crate) fn members(&self, group: usize) -> &[PersistentId] {
        &self.ids[self.ranks_of(group)]
    }
}
