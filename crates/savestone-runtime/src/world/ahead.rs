//! Encoding tracked components over several frames, and still saving one instant.
//!
//! Each pass over a type encodes the values that are new or have changed since the last one, for as
//! long as time allows. The last pass has no limit, and runs in the tick of the capture, so every
//! value that it visits is encoded as it is then. Putting the pieces in order is left to a worker.

use std::sync::Arc;

use savestone_serial::{Encoder, ImportReport, Limits, PersistentId};

use super::{
    column::{Scene, warn_dangling},
    roster::{BLOCK_BYTES, Blocks, Label, Roster, Rows},
    rows,
};
use crate::{
    Engine, RuntimeError, parallel,
    registry::{Schema, WriteFailure},
};

/// How many values are encoded between two looks at the clock.
const VALUES_PER_LOOK: usize = 128;
/// However late it is, a pass encodes the values of one actor in so many. Otherwise a world whose
/// search for changes alone takes the whole budget would never be caught up with.
const LEAST_SHARE: usize = 32;
const PIECE_VALUES: usize = 4096;

/// One pass over every tracked type.
pub(crate) struct Pass<'a> {
    /// The engine's change tick at its start.
    pub(crate) tick: u64,
    /// Says when to stop. The last pass has none.
    pub(crate) is_spent: Option<&'a (dyn Fn() -> bool + Sync)>,
}

/// Where a value's latest encoding is.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Spot {
    piece: u32,
    row: u32,
}

#[derive(Clone, Copy, Default)]
struct Cell {
    spot: Spot,
    /// The last pass that found this encoding current, or 0.
    pass: u32,
}

/// A reference inside an encoded value. The value is stale if the target's id has changed.
struct Reference<E: Engine> {
    holder: E::Entity,
    spot: Spot,
    target: E::Entity,
    id: Option<PersistentId>,
}

/// What has been encoded of one type so far. `cells` and `holders` go by entity index.
pub(crate) struct Ahead<E: Engine> {
    since: u64,
    pass: u32,
    /// The last pass left values to encode, or there has been none.
    is_behind: bool,
    cells: Vec<Cell>,
    holders: Vec<E::Entity>,
    pieces: Vec<Vec<u8>>,
    references: Vec<Reference<E>>,
}

impl<E: Engine> Default for Ahead<E> {
    fn default() -> Self {
        Self {
            since: 0,
            pass: 1,
            is_behind: true,
            cells: Vec::new(),
            holders: Vec::new(),
            pieces: Vec::new(),
            references: Vec::new(),
        }
    }
}

impl<E: Engine> Ahead<E> {
    pub(crate) fn is_behind(&self) -> bool {
        self.is_behind
    }

    pub(crate) fn begin<'a>(
        &'a mut self,
        scene: &'a Scene<'a, E>,
        pass: &'a Pass<'a>,
    ) -> Writer<'a, E> {
        let bound = scene.actors.index_bound().max(self.cells.len());
        self.cells.resize(bound, Cell::default());
        self.holders.resize(bound, E::NOWHERE);
        if pass.is_spent.is_none() {
            for reference in &self.references {
                let cell = &mut self.cells[E::index(reference.holder)];
                if cell.spot == reference.spot
                    && scene.actors.referenced_id(reference.target) != reference.id
                {
                    cell.pass = 0;
                }
            }
        }
        self.pass += 1;
        Writer {
            ahead: self,
            scene,
            pass,
            encoder: Encoder::with_limits(scene.limits),
            encoded: 0,
            spent: false,
            outcome: Ok(true),
        }
    }

    /// Ends the work of the game thread, after the last pass.
    pub(crate) fn finish(
        self,
        scene: &Scene<'_, E>,
        schema: &Schema,
        report: &mut ImportReport,
    ) -> Pieces {
        for reference in self
            .references
            .iter()
            .filter(|reference| reference.id.is_none())
        {
            let cell = self.cells[E::index(reference.holder)];
            if cell.spot == reference.spot
                && cell.pass == self.pass
                && scene.actors.get(reference.holder).is_some()
            {
                warn_dangling(report, scene.record(&schema.name, reference.holder));
            }
        }
        Pieces {
            name: Arc::clone(&schema.name),
            version: schema.version,
            pass: self.pass,
            cells: self.cells,
            pieces: self.pieces,
        }
    }
}

/// One pass over one type.
pub(crate) struct Writer<'a, E: Engine> {
    ahead: &'a mut Ahead<E>,
    scene: &'a Scene<'a, E>,
    pass: &'a Pass<'a>,
    encoder: Encoder,
    encoded: usize,
    spent: bool,
    /// Whether every value so far is current.
    outcome: Result<bool, RuntimeError>,
}

type Noted<'a, E> = &'a mut dyn FnMut(<E as Engine>::Entity, Option<PersistentId>);

impl<E: Engine> Writer<'_, E> {
    pub(crate) fn since(&self) -> u64 {
        self.ahead.since
    }

    #[inline]
    pub(crate) fn visit(
        &mut self,
        entity: E::Entity,
        changed: bool,
        write: impl FnOnce(&mut Encoder, Noted<'_, E>) -> Result<(), RuntimeError>,
    ) {
        let (index, pass) = (E::index(entity), self.ahead.pass);
        let Some(cell) = self.ahead.cells.get_mut(index) else {
            return;
        };
        if !changed && cell.pass == pass - 1 && self.ahead.holders[index] == entity {
            cell.pass = pass;
        } else if self.spent {
            if let Ok(complete @ true) = &mut self.outcome {
                *complete = self.scene.actors.get(entity).is_none();
            }
        } else if self.scene.actors.get(entity).is_some() {
            self.encode(entity, write);
        }
    }

    #[inline(never)]
    fn encode(
        &mut self,
        holder: E::Entity,
        write: impl FnOnce(&mut Encoder, Noted<'_, E>) -> Result<(), RuntimeError>,
    ) {
        let ahead = &mut *self.ahead;
        let spot = Spot {
            piece: ahead.pieces.len() as u32,
            row: self.encoder.len() as u32,
        };
        let written = write(&mut self.encoder, &mut |target, id| {
            ahead.references.push(Reference {
                holder,
                spot,
                target,
                id,
            });
        });
        if let Err(error) = written {
            (self.outcome, self.spent) = (Err(error), true);
            return;
        }
        let pass = ahead.pass;
        ahead.cells[E::index(holder)] = Cell { spot, pass };
        ahead.holders[E::index(holder)] = holder;
        if self.encoder.len() >= PIECE_VALUES || self.encoder.byte_len() >= BLOCK_BYTES {
            ahead.pieces.push(self.encoder.finish());
        }
        self.encoded += 1;
        if self.encoded.is_multiple_of(VALUES_PER_LOOK)
            && self.encoded >= self.scene.actors.len() / LEAST_SHARE
        {
            self.spent = self.pass.is_spent.is_some_and(|is_spent| is_spent());
        }
    }

    pub(crate) fn end(mut self) -> Result<(), RuntimeError> {
        self.ahead.is_behind = !self.outcome?;
        if !self.encoder.is_empty() {
            self.ahead.pieces.push(self.encoder.finish());
        }
        self.ahead.since = self.pass.tick;
        Ok(())
    }
}

/// All values of one type at the instant of a capture, not yet in order.
pub(crate) struct Pieces {
    name: Arc<str>,
    version: u32,
    pass: u32,
    cells: Vec<Cell>,
    pieces: Vec<Vec<u8>>,
}

impl Pieces {
    pub(crate) fn name(&self) -> &str {
        &self.name
    }

    /// The blocks that a capture in one tick would have written.
    pub(crate) fn into_blocks(
        self,
        roster: &Roster,
        limits: Limits,
    ) -> Result<Blocks, RuntimeError> {
        let name = &*self.name;
        let pieces = parallel::map(&self.pieces, roster.len(), |piece| {
            rows::values(name, piece, &limits)
        });
        let pieces = pieces.into_iter().collect::<Result<Vec<_>, _>>()?;
        let current = self
            .cells
            .iter()
            .enumerate()
            .filter(|(_, cell)| cell.pass == self.pass);
        let column: Rows<_> = current
            .filter_map(|(index, Cell { spot, .. })| {
                Some((
                    roster.seat(index)?,
                    &pieces[spot.piece as usize][spot.row as usize],
                ))
            })
            .collect();
        let label = Label {
            name,
            version: self.version,
        };
        let (blocks, _) = column.write(
            label,
            limits,
            &|id| label.record(id),
            |encoder, _, value, _| encoder.push_value(value).map_err(WriteFailure::Encode),
        )?;
        Ok(blocks)
    }
}
