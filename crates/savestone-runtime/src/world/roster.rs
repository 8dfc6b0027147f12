//! The order in which a capture writes actors: by group, then by id.

use std::ops::Range;

use savestone_serial::PersistentId;

use super::actors::{Actor, Actors};
use crate::Engine;

/// An actor's place in that order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Seat(u32);

impl Seat {
    const NONE: Self = Self(u32::MAX);

    #[inline]
    pub(super) fn number(self) -> usize {
        self.0 as usize
    }
}

/// The captured actors, in groups. Each group becomes one region.
#[derive(Clone)]
pub(crate) struct Roster {
    /// By entity index.
    seats: Vec<Seat>,
    /// By seat.
    ids: Vec<PersistentId>,
    /// For each group, the first seat after it.
    ends: Vec<u32>,
}

impl Roster {
    /// `group_of` picks one of so many `groups`, or leaves the actor out.
    pub(crate) fn new<E: Engine>(
        actors: &Actors<E>,
        groups: usize,
        group_of: impl Fn(&Actor<E>) -> Option<usize>,
    ) -> Self {
        // Until the groups are counted, a seat holds the group of its actor.
        let mut next = vec![0_u32; groups];
        let mut known = 0;
        let seats = actors.by_index().map(|actor| {
            known += usize::from(actor.is_some());
            actor.and_then(&group_of).map_or(Seat::NONE, |group| {
                next[group] += 1;
                Seat(group as u32)
            })
        });
        let mut seats: Vec<_> = seats.collect();
        let mut len = 0;
        for next in &mut next {
            len += std::mem::replace(next, len);
        }

        let mut ids = vec![PersistentId::FIRST; len as usize];
        let seat = |(id, entity)| {
            let seat = &mut seats[E::index(entity)];
            if let Some(next) = next.get_mut(seat.number()) {
                *seat = Seat(*next);
                ids[seat.number()] = id;
                *next += 1;
            }
        };
        if known == actors.len() {
            actors.in_id_order().for_each(seat);
        } else {
            // A file has listed one id in two regions, and the table by id knows only one of them.
            let mut all: Vec<_> = actors.iter().map(|one| (one.id, one.entity)).collect();
            all.sort_by_key(|&(id, _)| id);
            all.into_iter().for_each(seat);
        }
        Self {
            seats,
            ids,
            ends: next,
        }
    }

    /// The same order, in which the entities with these indexes have no seat.
    pub(super) fn without(&self, indexes: impl Iterator<Item = usize>) -> Self {
        let mut roster = self.clone();
        indexes.for_each(|index| roster.seats[index] = Seat::NONE);
        roster
    }

    pub(crate) fn len(&self) -> usize {
        self.ids.len()
    }

    pub(super) fn groups(&self) -> usize {
        self.ends.len()
    }

    /// By seat.
    pub(super) fn ids(&self) -> &[PersistentId] {
        &self.ids
    }

    /// The seat of the live entity with this index, if it is captured.
    #[inline]
    pub(crate) fn seat(&self, index: usize) -> Option<Seat> {
        self.seats
            .get(index)
            .copied()
            .filter(|&seat| seat != Seat::NONE)
    }

    #[inline]
    pub(crate) fn id(&self, seat: Seat) -> PersistentId {
        self.ids[seat.number()]
    }

    pub(crate) fn group(&self, seat: Seat) -> usize {
        self.ends.partition_point(|&end| end <= seat.0)
    }

    pub(super) fn seats_of(&self, group: usize) -> Range<usize> {
        let start = group.checked_sub(1).map_or(0, |before| self.ends[before]);
        start as usize..self.ends[group] as usize
    }

    /// The ids in a group, in order.
    pub(crate) fn members(&self, group: usize) -> &[PersistentId] {
        &self.ids[self.seats_of(group)]
    }
}
