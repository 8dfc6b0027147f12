//! The order in which a capture writes actors, and the cutting of their values into blocks.

use std::cell::Cell;

use savestone_format::{Block, Encoding, IdList};
use savestone_serial::{Encoder, Limits, PersistentId};

use super::actors::{Actor, Actors};
use crate::{Engine, RuntimeError, error::guarded, parallel, registry::WriteFailure};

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

/// A value's seat, and its place among the values of its column.
#[derive(Clone, Copy)]
struct Entry {
    group: u32,
    value: u32,
    id: PersistentId,
}

/// The values of one column, in any order.
pub(crate) struct Rows<T> {
    entries: Vec<Entry>,
    values: Vec<T>,
}

impl<T> FromIterator<(Seat, T)> for Rows<T> {
    fn from_iter<I: IntoIterator<Item = (Seat, T)>>(rows: I) -> Self {
        let rows = rows.into_iter();
        let expected = rows.size_hint().1.unwrap_or_default();
        let (mut entries, mut values) =
            (Vec::with_capacity(expected), Vec::with_capacity(expected));
        for (Seat { group, id }, value) in rows {
            entries.push(Entry {
                group: group as u32,
                value: values.len() as u32,
                id,
            });
            values.push(value);
        }
        Self { entries, values }
    }
}

impl Label<'_> {
    /// Names an actor's value in a message, where its key is not at hand.
    pub(crate) fn record(self, id: PersistentId) -> String {
        format!("{:?} of actor {id}", self.name)
    }
}

/// The actors that a column has something to report about.
pub(crate) type Noted = Vec<PersistentId>;

impl<T: Sync> Rows<T> {
    /// Encodes the column. `push` writes one value, and `record` names one in a message.
    pub(crate) fn write(
        self,
        label: Label<'_>,
        limits: Limits,
        record: &Name<'_>,
        push: impl Fn(&mut Encoder, PersistentId, &T, &mut Noted) -> Result<(), WriteFailure> + Sync,
    ) -> Result<(Blocks, Noted), RuntimeError> {
        let values = &self.values;
        write_entries(
            label,
            self.entries,
            limits,
            record,
            &|encoder, entry, noted| push(encoder, entry.id, &values[entry.value as usize], noted),
        )
    }
}

type Push<'a> = dyn Fn(&mut Encoder, Entry, &mut Noted) -> Result<(), WriteFailure> + Sync + 'a;
type Name<'a> = dyn Fn(PersistentId) -> String + Sync + 'a;

/// It is not generic, so that a game does not compile the sorting and the threading for each type.
fn write_entries(
    label: Label<'_>,
    mut entries: Vec<Entry>,
    limits: Limits,
    record: &Name<'_>,
    push: &Push<'_>,
) -> Result<(Blocks, Noted), RuntimeError> {
    // The stable sort merges the long ordered runs that are the usual case.
    entries.sort_by_key(|entry| (entry.group, entry.id));
    let groups = entries.chunk_by(|a, b| a.group == b.group);
    let runs: Vec<_> = groups
        .flat_map(|group| group.chunks(BLOCK_VALUES))
        .collect();
    let new_encoder = || Encoder::with_limits(limits);
    let written = parallel::map_with(runs, entries.len(), new_encoder, |encoder, run| {
        let (mut noted, current) = (Noted::new(), Cell::new(run[0].id));
        let push = |encoder: &mut Encoder, &entry: &Entry| {
            current.set(entry.id);
            push(encoder, entry, &mut noted)
        };
        let record = || record(current.get());
        let blocks = guarded(record, || {
            write_run(label, run, encoder, |entry| entry.id, push)
        })?
        .map_err(|failure| failure.at(record()))?;
        Ok((run[0].group as usize, blocks, noted))
    });
    let (mut column, mut all_noted) = (Vec::new(), Noted::new());
    for run in written {
        let (group, blocks, noted) = run?;
        column.extend(blocks.into_iter().map(|block| (group, block)));
        all_noted.extend(noted);
    }
    Ok((column, all_noted))
}

/// Encodes rows of one region, which are in id order, into as many blocks as they need. After an
/// error, `encoder` holds a part of a block.
pub(crate) fn write_run<T, Failure>(
    label: Label<'_>,
    rows: &[T],
    encoder: &mut Encoder,
    id: impl Fn(&T) -> PersistentId,
    mut push: impl FnMut(&mut Encoder, &T) -> Result<(), Failure>,
) -> Result<Vec<Block>, Failure> {
    let (mut blocks, mut start) = (Vec::new(), 0);
    for (index, row) in rows.iter().enumerate() {
        push(encoder, row)?;
        let end = index + 1;
        if end == rows.len() || end - start == BLOCK_VALUES || encoder.byte_len() >= BLOCK_BYTES {
            blocks.push(Block {
                type_name: label.name.to_owned(),
                version: label.version,
                encoding: Encoding::Values,
                ids: IdList::from_sorted(rows[start..end].iter().map(&id)),
                bytes: encoder.finish().into(),
            });
            start = end;
        }
    }
    Ok(blocks)
}
