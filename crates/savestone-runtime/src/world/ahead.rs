//! Encoding tracked components over several frames, and still saving one instant.
//!
//! Each pass over a type encodes the values that are new or have changed since the last one, for as
//! long as time allows. The last pass has no limit, and runs in the tick of the capture, so every
//! value that it visits is encoded as it is then. Putting the pieces in order is left to a worker.

use std::sync::Arc;

use savestone_serial::{Encoder, ImportReport, PersistentId, ValueLimits};

use super::{
    actors::Actors,
    blocks::{Blocks, Label, Rows, is_full},
    column::{Scene, warn_dangling},
    indexes::Indexes,
    roster::Roster,
    rows,
};
use crate::{
    Engine, RuntimeError, parallel,
    schema::{Fingerprint, Schema},
};

/// How many values are encoded between two looks at the clock.
const VALUES_PER_LOOK: usize = 128;
/// However late it is, a pass encodes the values of one actor in so many. Otherwise a world whose
/// search for changes alone takes the whole budget would never be caught up with.
const LEAST_SHARE: usize = 32;

/// One pass over every tracked type.
pub(crate) struct Pass<'a> {
    /// The engine's change tick at its start.
    pub(crate) tick: u64,
    /// Says when to stop. The last pass has none.
    pub(crate) is_spent: Option<&'a (dyn Fn() -> bool + Sync)>,
}

/// The number of one encoding among all of its type, in the order that they were made.
type Spot = u32;

/// A reference inside an encoded value. The value is stale if the target's id has changed.
struct Reference<E: Engine> {
    spot: Spot,
    target: E::Entity,
    id: Option<PersistentId>,
}

/// What has been encoded of one type so far.
pub(crate) struct Ahead<E: Engine> {
    since: u64,
    /// The last pass left values to encode, or there has been none.
    is_behind: bool,
    /// The entities whose encoding the last pass found current. A pass reads nothing else for a
    /// value that has not changed.
    current: Indexes,
    /// By entity index, its latest encoding.
    spots: Vec<Spot>,
    /// By spot.
    holders: Vec<E::Entity>,
    pieces: Vec<Vec<u8>>,
    references: Vec<Reference<E>>,
}

impl<E: Engine> Default for Ahead<E> {
    fn default() -> Self {
        Self {
            since: 0,
            is_behind: true,
            current: Indexes::default(),
            spots: Vec::new(),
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

    /// The entity whose latest encoding is at `spot`.
    fn holder(&self, spot: Spot) -> Option<E::Entity> {
        let holder = *self.holders.get(spot as usize)?;
        (self.spots[E::index(holder)] == spot).then_some(holder)
    }

    pub(crate) fn begin<'a>(
        &'a mut self,
        scene: &'a Scene<'a, E>,
        schema: &'a Schema,
        pass: &'a Pass<'a>,
    ) -> Writer<'a, E> {
        let bound = scene.actors.index_bound().max(self.spots.len());
        self.spots.resize(bound, 0);
        if pass.is_spent.is_none() {
            self.follow_turnover(scene.actors);
        }
        Writer {
            was_current: std::mem::take(&mut self.current),
            current: Indexes::default(),
            ahead: self,
            scene,
            schema,
            pass,
            encoder: Encoder::with_limits(scene.limits),
            encoded: 0,
            spent: false,
            outcome: Ok(true),
        }
    }

    /// Gives up the encodings that are stale although their values have not changed.
    fn follow_turnover(&mut self, actors: &Actors<E>) {
        let turnover = actors.turnover();
        for index in turnover.iter() {
            if self.current.contains(index)
                && actors
                    .get(self.holders[self.spots[index] as usize])
                    .is_none()
            {
                self.current.remove(index);
            }
        }
        for reference in &self.references {
            if turnover.contains(E::index(reference.target))
                && actors.referenced_id(reference.target) != reference.id
                && let Some(holder) = self.holder(reference.spot)
            {
                self.current.remove(E::index(holder));
            }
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
            if let Some(holder) = self.holder(reference.spot)
                && self.current.contains(E::index(holder))
                && scene.actors.get(holder).is_some()
            {
                warn_dangling(report, scene.record(&schema.name, holder));
            }
        }
        Pieces {
            name: Arc::clone(&schema.name),
            version: schema.version,
            current: self.current,
            spots: self.spots,
            pieces: self.pieces,
        }
    }
}

/// One pass over one type.
pub(crate) struct Writer<'a, E: Engine> {
    ahead: &'a mut Ahead<E>,
    was_current: Indexes,
    current: Indexes,
    scene: &'a Scene<'a, E>,
    schema: &'a Schema,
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

    #[inline(always)]
    pub(crate) fn visit(
        &mut self,
        entity: E::Entity,
        changed: bool,
        write: impl FnOnce(&mut Encoder, Noted<'_, E>) -> Result<(), RuntimeError>,
    ) {
        let index = E::index(entity);
        if !changed && self.was_current.contains(index) {
            self.current.insert(index);
        } else if !self.spent {
            self.encode(entity, write);
        } else if let Ok(complete @ true) = &mut self.outcome {
            *complete = self.scene.actors.get(entity).is_none();
        }
    }

    #[inline(never)]
    fn encode(
        &mut self,
        holder: E::Entity,
        write: impl FnOnce(&mut Encoder, Noted<'_, E>) -> Result<(), RuntimeError>,
    ) {
        if self.scene.actors.get(holder).is_none() {
            return;
        }
        let ahead = &mut *self.ahead;
        let spot = ahead.holders.len() as Spot;
        let written = write(&mut self.encoder, &mut |target, id| {
            ahead.references.push(Reference { spot, target, id });
        });
        if let Err(error) = written {
            (self.outcome, self.spent) = (Err(error), true);
            return;
        }
        self.current.insert(E::index(holder));
        ahead.spots[E::index(holder)] = spot;
        ahead.holders.push(holder);
        if is_full(&self.encoder)
            && let Err(error) = self.end_piece()
        {
            (self.outcome, self.spent) = (Err(error), true);
            return;
        }
        self.encoded += 1;
        if self.encoded.is_multiple_of(VALUES_PER_LOOK)
            && self.encoded >= self.scene.actors.len() / LEAST_SHARE
        {
            self.spent = self.pass.is_spent.is_some_and(|is_spent| is_spent());
        }
    }

    fn end_piece(&mut self) -> Result<(), RuntimeError> {
        let (scene, name) = (self.scene, &*self.schema.name);
        let holders = &self.ahead.holders[self.ahead.holders.len() - self.encoder.len()..];
        let culprit = |index: Option<usize>| match index.and_then(|index| holders.get(index)) {
            Some(&holder) => scene.record(name, holder),
            None => format!("{name:?}"),
        };
        let fingerprint = Fingerprint::of_components(&self.encoder, scene.actors.len());
        let piece = self.encoder.finish();
        (self.schema).read_back(&piece, fingerprint, scene.migrations, &culprit)?;
        self.ahead.pieces.push(piece);
        Ok(())
    }

    pub(crate) fn end(mut self) -> Result<(), RuntimeError> {
        if self.outcome.is_ok() && !self.encoder.is_empty() {
            self.end_piece()?;
        }
        self.ahead.is_behind = !self.outcome?;
        self.ahead.current = self.current;
        self.ahead.since = self.pass.tick;
        Ok(())
    }
}

/// All values of one type at the instant of a capture, not yet in order.
pub(crate) struct Pieces {
    name: Arc<str>,
    version: u32,
    current: Indexes,
    spots: Vec<Spot>,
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
        limits: ValueLimits,
    ) -> Result<Blocks, RuntimeError> {
        let name = &*self.name;
        let pieces = parallel::map(&self.pieces, roster.len(), |piece| {
            rows::values(name, piece, &limits)
        });
        let pieces = pieces.into_iter().collect::<Result<Vec<_>, _>>()?;
        let values: Vec<_> = pieces.iter().flatten().collect();
        let rows = self
            .current
            .iter()
            .filter_map(|index| Some((roster.seat(index)?, values[self.spots[index] as usize])));
        let label = Label {
            name,
            version: self.version,
        };
        Rows::new(roster, rows)
            .write_each(label, limits, |encoder, value| encoder.push_value(value))
    }
}
