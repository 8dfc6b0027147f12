//! The order in which a capture writes actors, and the cutting of their values into blocks.

use savestone_format::{Block, Encoding, IdList};
use savestone_serial::{Encoder, Limits, PersistentId};

use super::actors::{Actor, Actors};
use crate::{Engine, RuntimeError, parallel};

/// A block holds at most this many values, so that blocks can be worked on side by side.
const BLOCK_VALUES: usize = 4096;
/// A block ends early at about this size, so that large values stay within the limits of a reader.
pub(crate) const BLOCK_BYTES: usize = 1 << 20;

/// Where an actor goes in a capture. Values are written in this order: by group, then by id.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Seat {
    pub(crate) group: usize,
    pub(crate) id: PersistentId,
}

/// The captured actors, in groups. Each group becomes one region.
///
/// Making one sorts nothing, so the game thread only pays for the order of what it encodes.
pub(crate) struct Roster {
    /// By entity index.
    seats: Vec<Option<Seat>>,
    len: usize,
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
        group_of: impl Fn(&Actor<E>) -> Option<usize>,
    ) -> Self {
        let mut len = 0;
        let seats = actors.by_index().map(|actor| {
            let (group, id) = (group_of(actor?)?, actor?.id);
            len += 1;
            Some(Seat { group, id })
        });
        Self {
            seats: seats.collect(),
            len,
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.len
    }

    /// The seat of the live entity with this index, if it is captured.
    #[inline]
    pub(crate) fn seat(&self, index: usize) -> Option<Seat> {
        *self.seats.get(index)?
    }

    /// The ids in each of so many groups, in no order.
    pub(crate) fn members(&self, groups: usize) -> Vec<Vec<PersistentId>> {
        let mut members = vec![Vec::new(); groups];
        for seat in self.seats.iter().flatten() {
            members[seat.group].push(seat.id);
        }
        members
    }
}

/// Encodes one column. `push` writes a row's value, and may note things in its last argument.
pub(crate) fn write_column<T: Sync, Notes: Default + Send>(
    label: Label<'_>,
    mut rows: Vec<(Seat, T)>,
    limits: Limits,
    push: impl Fn(&mut Encoder, PersistentId, &T, &mut Notes) -> Result<(), RuntimeError> + Sync,
) -> Result<(Blocks, Vec<Notes>), RuntimeError> {
    // The stable sort merges the long ordered runs that are the usual case.
    rows.sort_by_key(|&(seat, _)| seat);
    let groups = rows.chunk_by(|(a, _), (b, _)| a.group == b.group);
    let runs: Vec<_> = groups
        .flat_map(|group| group.chunks(BLOCK_VALUES))
        .collect();
    let new_encoder = || Encoder::with_limits(limits);
    let written = parallel::map_with(runs, rows.len(), new_encoder, |encoder, run| {
        let mut notes = Notes::default();
        let blocks = write_run(
            label,
            run,
            encoder,
            |seat| seat.id,
            |encoder, id, row| push(encoder, id, row, &mut notes),
        )?;
        Ok((run[0].0.group, blocks, notes))
    });
    let (mut column, mut all_notes) = (Vec::new(), Vec::new());
    for run in written {
        let (group, blocks, notes) = run?;
        column.extend(blocks.into_iter().map(|block| (group, block)));
        all_notes.push(notes);
    }
    Ok((column, all_notes))
}

/// Encodes rows of one region, which are in id order, into as many blocks as they need. After an
/// error, `encoder` holds a part of a block.
pub(crate) fn write_run<K: Copy, T>(
    label: Label<'_>,
    rows: &[(K, T)],
    encoder: &mut Encoder,
    id: impl Fn(K) -> PersistentId,
    mut push: impl FnMut(&mut Encoder, PersistentId, &T) -> Result<(), RuntimeError>,
) -> Result<Vec<Block>, RuntimeError> {
    let (mut blocks, mut start) = (Vec::new(), 0);
    for (index, (key, row)) in rows.iter().enumerate() {
        push(encoder, id(*key), row)?;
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
