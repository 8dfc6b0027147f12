//! The order in which a capture writes actors, and the cutting of their values into blocks.

use savestone_format::{Block, Encoding, IdList};
use savestone_serial::{Encoder, Limits, PersistentId};

use super::actors::{Actor, Actors};
use crate::{Engine, RuntimeError, parallel};

/// A block holds at most this many values, so that blocks can be worked on side by side.
const BLOCK_VALUES: usize = 4096;
/// A block ends early at about this size, so that large values stay within the limits of a reader.
pub(crate) const BLOCK_BYTES: usize = 1 << 20;

/// The position of an actor among all that are captured: by group, then by id.
pub(crate) type Rank = u32;

const NOT_CAPTURED: Rank = Rank::MAX;

/// The captured actors, in groups. Each group becomes one region.
pub(crate) struct Roster {
    ranks: Vec<Rank>,
    ids: Vec<PersistentId>,
    /// The rank after the last of each group.
    ends: Vec<Rank>,
}

/// Blocks, each with the group that it belongs to.
pub(crate) type Blocks = Vec<(usize, Block)>;

/// The name and version that a column's blocks carry.
#[derive(Clone, Copy)]
pub(crate) struct Label<'a> {
    pub(crate) name: &'a str,
    pub(crate) version: u32,
}

impl Roster {
    pub(crate) fn new<E: Engine>(
        actors: &Actors<E>,
        groups: usize,
        group_of: impl Fn(&Actor<E>) -> Option<usize>,
    ) -> Self {
        let mut members = vec![Vec::new(); groups];
        for actor in actors.iter() {
            if let Some(group) = group_of(actor) {
                members[group].push((actor.id, E::index(actor.entity)));
            }
        }
        let mut roster = Self {
            ranks: vec![NOT_CAPTURED; actors.index_bound()],
            ids: Vec::with_capacity(members.iter().map(Vec::len).sum()),
            ends: Vec::with_capacity(groups),
        };
        for mut group in members {
            // The stable sort merges the long ordered runs that are the usual case.
            group.sort_by_key(|&(id, _)| id);
            for (id, index) in group {
                roster.ranks[index] = roster.ids.len() as Rank;
                roster.ids.push(id);
            }
            roster.ends.push(roster.ids.len() as Rank);
        }
        roster
    }

    pub(crate) fn len(&self) -> usize {
        self.ids.len()
    }

    /// The rank of the live entity with this index, if it is captured.
    #[inline]
    pub(crate) fn rank(&self, index: usize) -> Option<Rank> {
        self.ranks
            .get(index)
            .copied()
            .filter(|&rank| rank != NOT_CAPTURED)
    }

    pub(crate) fn id(&self, rank: Rank) -> PersistentId {
        self.ids[rank as usize]
    }

    pub(crate) fn group(&self, rank: Rank) -> usize {
        self.ends.partition_point(|&end| end <= rank)
    }

    pub(crate) fn members(&self, group: usize) -> &[PersistentId] {
        let start = group.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.ids[start as usize..self.ends[group] as usize]
    }

    /// Encodes one column. `push` writes a row's value, and may note things in its last argument.
    pub(crate) fn write<T: Sync, Notes: Default + Send>(
        &self,
        label: Label<'_>,
        mut rows: Vec<(Rank, T)>,
        limits: Limits,
        push: impl Fn(&mut Encoder, Rank, &T, &mut Notes) -> Result<(), RuntimeError> + Sync,
    ) -> Result<(Blocks, Vec<Notes>), RuntimeError> {
        rows.sort_by_key(|&(rank, _)| rank);
        let written = parallel::map(self.runs(&rows), rows.len(), |(group, run)| {
            let mut notes = Notes::default();
            let blocks = write_run(
                label,
                run,
                limits,
                |rank| self.id(rank),
                |encoder, rank, row| push(encoder, rank, row, &mut notes),
            )?;
            Ok((group, blocks, notes))
        });
        let (mut column, mut all_notes) = (Vec::new(), Vec::new());
        for run in written {
            let (group, blocks, notes) = run?;
            column.extend(blocks.into_iter().map(|block| (group, block)));
            all_notes.push(notes);
        }
        Ok((column, all_notes))
    }

    fn runs<'r, T>(&self, mut rows: &'r [(Rank, T)]) -> Vec<(usize, &'r [(Rank, T)])> {
        let mut runs = Vec::new();
        while let Some(&(first, _)) = rows.first() {
            let group = self.group(first);
            let (inside, rest) =
                rows.split_at(rows.partition_point(|&(rank, _)| rank < self.ends[group]));
            runs.extend(inside.chunks(BLOCK_VALUES).map(|run| (group, run)));
            rows = rest;
        }
        runs
    }
}

/// Encodes rows of one region, which are in id order, into as many blocks as they need.
pub(crate) fn write_run<K: Copy, T>(
    label: Label<'_>,
    rows: &[(K, T)],
    limits: Limits,
    id: impl Fn(K) -> PersistentId,
    mut push: impl FnMut(&mut Encoder, K, &T) -> Result<(), RuntimeError>,
) -> Result<Vec<Block>, RuntimeError> {
    let mut encoder = Encoder::with_limits(limits);
    let (mut blocks, mut start) = (Vec::new(), 0);
    for (index, (key, row)) in rows.iter().enumerate() {
        push(&mut encoder, *key, row)?;
        let end = index + 1;
        if end == rows.len() || end - start == BLOCK_VALUES || encoder.byte_len() >= BLOCK_BYTES {
            blocks.push(Block {
                type_name: label.name.to_owned(),
                version: label.version,
                encoding: Encoding::Values,
                ids: IdList::from_sorted(rows[start..end].iter().map(|&(key, _)| id(key))),
                bytes: encoder.finish().into(),
            });
            start = end;
        }
    }
    Ok(blocks)
}
