//! Encoding tracked components over several frames, and still saving one instant.
//!
//! Each pass over a type encodes the values that are new or have changed since the last one, for as
//! long as time allows. The last pass has no limit, and runs in the tick of the capture, so every
//! value that it visits is encoded as it is then. Putting the pieces in order is left to a worker.

use std::sync::Arc;

use derive_where::derive_where;
use fixedbitset::FixedBitSet;
use savestone_serial::{Encoder, ImportReport, PersistentId, ValueLimits};

use super::{
    CaptureSource, DANGLING,
    blocks::{Blocks, Rows},
    order::CaptureOrder,
    warn_dangling,
};
use crate::{
    Engine, RuntimeError, parallel,
    schema::{Fingerprint, Schema},
    stored::{Label, is_full, rows},
    world::live::Actors,
};

/// How many values are encoded between two checks of the clock.
const VALUES_PER_CHECK: usize = 128;
/// However late it is, a pass encodes a value for one actor in this many. Otherwise a world whose
/// search for changes alone takes the whole budget would never be caught up with.
const LEAST_SHARE: usize = 32;

/// One pass over every tracked type.
pub(crate) struct Pass<'a> {
    /// The engine's change tick at its start.
    pub(crate) change_tick: u64,
    /// Says when to stop. The last pass has none.
    pub(crate) is_spent: Option<&'a (dyn Fn() -> bool + Sync)>,
}

/// The number of one encoding among all of its type, in the order that they were made.
type EncodingIndex = u32;

/// A reference inside an encoded value. The value is stale if the target's id has changed.
struct Reference<E: Engine> {
    encoding: EncodingIndex,
    target: E::Entity,
    id: Option<PersistentId>,
}

/// What has been encoded of one type so far.
#[derive_where(Default)]
pub(crate) struct Ahead<E: Engine> {
    /// The change tick of the last pass.
    since: u64,
    /// There has been a pass, and the last one left no value to encode.
    has_caught_up: bool,
    /// The entity indexes whose encoding the last pass found current. A pass reads nothing else for a
    /// value that has not changed.
    current: FixedBitSet,
    /// The latest encoding of each entity index.
    latest: Vec<EncodingIndex>,
    /// The entity that each encoding was made for.
    holders: Vec<E::Entity>,
    /// All encodings, in the order that they were made, cut to the size of blocks.
    pieces: Vec<Vec<u8>>,
    references: Vec<Reference<E>>,
}

impl<E: Engine> Ahead<E> {
    pub(crate) fn is_behind(&self) -> bool {
        !self.has_caught_up
    }

    /// The entity whose latest encoding this is.
    fn holder(&self, encoding: EncodingIndex) -> Option<E::Entity> {
        let holder = *self.holders.get(encoding as usize)?;
        (self.latest[E::index(holder)] == encoding).then_some(holder)
    }

    pub(crate) fn begin<'a>(
        &'a mut self,
        source: &'a CaptureSource<'a, E>,
        schema: &'a Schema,
        pass: &'a Pass<'a>,
    ) -> Writer<'a, E> {
        let bound = source.actors.by_index().len().max(self.latest.len());
        self.latest.resize(bound, 0);
        if pass.is_spent.is_none() {
            self.drop_stale(source.actors);
        }
        Writer {
            was_current: std::mem::take(&mut self.current),
            current: FixedBitSet::with_capacity(bound),
            ahead: self,
            source,
            schema,
            pass,
            encoder: Encoder::with_limits(source.limits),
            encoded: 0,
            spent: false,
            outcome: Ok(true),
        }
    }

    /// Drops the encodings whose values have not changed, but whose actor is gone, or that refer to
    /// an entity whose id has changed.
    fn drop_stale(&mut self, actors: &Actors<E>) {
        let changed = actors.changed();
        for index in changed.ones() {
            if self.current.contains(index)
                && actors
                    .get(self.holders[self.latest[index] as usize])
                    .is_none()
            {
                self.current.remove(index);
            }
        }
        for reference in &self.references {
            if changed.contains(E::index(reference.target))
                && actors.referenced_id(reference.target) != reference.id
                && let Some(holder) = self.holder(reference.encoding)
            {
                self.current.remove(E::index(holder));
            }
        }
    }

    /// Ends the work of the game thread, after the last pass.
    pub(crate) fn finish(
        self,
        source: &CaptureSource<'_, E>,
        schema: &Schema,
        report: &mut ImportReport,
    ) -> Pieces {
        let dangling = self.references.iter().filter(|it| it.id.is_none());
        let holders = dangling.filter_map(|reference| self.holder(reference.encoding));
        let holders: Vec<_> = holders
            .filter(|&one| self.current.contains(E::index(one)) && source.actors.get(one).is_some())
            .collect();
        warn_dangling(report, DANGLING, &holders, |holder| {
            source.record(&schema.name, holder)
        });
        Pieces {
            name: Arc::clone(&schema.name),
            version: schema.version,
            current: self.current,
            latest: self.latest,
            pieces: self.pieces,
        }
    }
}

/// One pass over one type.
pub(crate) struct Writer<'a, E: Engine> {
    ahead: &'a mut Ahead<E>,
    was_current: FixedBitSet,
    current: FixedBitSet,
    source: &'a CaptureSource<'a, E>,
    schema: &'a Schema,
    pass: &'a Pass<'a>,
    encoder: Encoder,
    encoded: usize,
    spent: bool,
    /// Whether every value so far is current.
    outcome: Result<bool, RuntimeError>,
}

type OnReference<'a, E> = &'a mut dyn FnMut(<E as Engine>::Entity, Option<PersistentId>);

impl<E: Engine> Writer<'_, E> {
    pub(crate) fn since(&self) -> u64 {
        self.ahead.since
    }

    #[inline(always)]
    pub(crate) fn visit(
        &mut self,
        entity: E::Entity,
        changed: bool,
        write: impl FnOnce(&mut Encoder, OnReference<'_, E>) -> Result<(), RuntimeError>,
    ) {
        let index = E::index(entity);
        if !changed && self.was_current.contains(index) {
            self.current.insert(index);
        } else if !self.spent {
            self.encode(entity, write);
        } else if let Ok(complete @ true) = &mut self.outcome {
            *complete = self.source.actors.get(entity).is_none();
        }
    }

    #[inline(never)]
    fn encode(
        &mut self,
        holder: E::Entity,
        write: impl FnOnce(&mut Encoder, OnReference<'_, E>) -> Result<(), RuntimeError>,
    ) {
        if self.source.actors.get(holder).is_none() {
            return;
        }
        let ahead = &mut *self.ahead;
        let encoding = ahead.holders.len() as EncodingIndex;
        let written = write(&mut self.encoder, &mut |target, id| {
            ahead.references.push(Reference {
                encoding,
                target,
                id,
            });
        });
        if let Err(error) = written {
            (self.outcome, self.spent) = (Err(error), true);
            return;
        }
        self.current.insert(E::index(holder));
        ahead.latest[E::index(holder)] = encoding;
        ahead.holders.push(holder);
        if is_full(&self.encoder)
            && let Err(error) = self.end_piece()
        {
            (self.outcome, self.spent) = (Err(error), true);
            return;
        }
        self.encoded += 1;
        if self.encoded.is_multiple_of(VALUES_PER_CHECK)
            && self.encoded >= self.source.actors.len() / LEAST_SHARE
        {
            self.spent = self.pass.is_spent.is_some_and(|is_spent| is_spent());
        }
    }

    fn end_piece(&mut self) -> Result<(), RuntimeError> {
        let (source, name) = (self.source, &*self.schema.name);
        let holders = &self.ahead.holders[self.ahead.holders.len() - self.encoder.len()..];
        let culprit = |index: Option<usize>| match index.and_then(|index| holders.get(index)) {
            Some(&holder) => source.record(name, holder),
            None => format!("{name:?}"),
        };
        let fingerprint = Fingerprint::of_components(&self.encoder, source.actors.len());
        let piece = self.encoder.finish();
        (self.schema).read_back(&piece, fingerprint, source.migrations, &culprit)?;
        self.ahead.pieces.push(piece);
        Ok(())
    }

    pub(crate) fn end(mut self) -> Result<(), RuntimeError> {
        if self.outcome.is_ok() && !self.encoder.is_empty() {
            self.end_piece()?;
        }
        self.ahead.has_caught_up = self.outcome?;
        self.ahead.current = self.current;
        self.ahead.since = self.pass.change_tick;
        Ok(())
    }
}

/// All values of one type at the instant of a capture, not yet in order.
pub(crate) struct Pieces {
    name: Arc<str>,
    version: u32,
    current: FixedBitSet,
    latest: Vec<EncodingIndex>,
    pieces: Vec<Vec<u8>>,
}

impl Pieces {
    pub(crate) fn name(&self) -> &str {
        &self.name
    }

    /// The blocks that a capture in one tick would have written.
    pub(crate) fn into_blocks(
        self,
        order: &CaptureOrder,
        limits: ValueLimits,
    ) -> Result<Blocks, RuntimeError> {
        let name = &*self.name;
        let pieces = parallel::map(&self.pieces, order.len(), |piece| {
            rows::values(name, piece, &limits)
        });
        let pieces = pieces.into_iter().collect::<Result<Vec<_>, _>>()?;
        let values: Vec<_> = pieces.iter().flatten().collect();
        let rows = self
            .current
            .ones()
            .filter_map(|index| Some((order.rank(index)?, values[self.latest[index] as usize])));
        let label = Label {
            name,
            version: self.version,
        };
        Rows::new(order, rows).write_each(label, limits, |encoder, value| encoder.push_value(value))
    }
}
