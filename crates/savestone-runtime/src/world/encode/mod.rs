//! Encoding the components of one type as blocks: in one tick, or ahead of a save over several.

mod ahead;
mod blocks;
mod order;

use savestone_serial::{
    Code, Encoder, ImportReport, Message, Migrations, PersistentId, Severity, ValueLimits,
};

pub(crate) use self::{
    ahead::{Ahead, Pass, Pieces},
    blocks::{Blocks, Rows},
    order::{CaptureOrder, Rank},
};
use super::live::Actors;
use crate::{Engine, RuntimeError, SavedType, Stores, Storing, error::guarded, schema::TypeTable};

/// What a capture reads.
pub(crate) struct CaptureSource<'a, E: Engine> {
    pub(crate) world: &'a E::World,
    pub(crate) actors: &'a Actors<E>,
    pub(crate) migrations: &'a Migrations,
    pub(crate) limits: ValueLimits,
    /// The actors that are captured, unless all are.
    pub(crate) only: Option<&'a [E::Entity]>,
}

impl<'a, E: Engine> CaptureSource<'a, E> {
    pub(crate) fn new(world: &'a E::World, actors: &'a Actors<E>, table: &'a TypeTable) -> Self {
        Self {
            world,
            actors,
            migrations: table.migrations(),
            limits: table.value_limits(),
            only: None,
        }
    }

    /// Lends at least the values of the actors that are captured.
    pub(crate) fn with_values<C: 'static, R>(
        &self,
        read: impl for<'w> FnOnce(&mut dyn Iterator<Item = (E::Entity, &'w C)>) -> R,
    ) -> R
    where
        E: Stores<C>,
    {
        match self.only {
            Some(entities) => E::with_some(self.world, entities, read),
            None => E::with_all(self.world, read),
        }
    }

    /// Encodes one value, with failures and panics that name the `record`. `on_reference` is as for
    /// [`Self::mapping`].
    pub(crate) fn write<C>(
        &self,
        saved: &SavedType<E, C>,
        value: &C,
        encoder: &mut Encoder,
        record: &dyn Fn() -> String,
        on_reference: impl FnMut(E::Entity, Option<PersistentId>),
    ) -> Result<(), RuntimeError> {
        let mut map = self.mapping(on_reference);
        let context = &mut Storing::new(self.world, &mut map);
        guarded(record, || saved.conversion.write(value, context, encoder))?
            .map_err(|failure| failure.at(record()))
    }

    /// From a live reference to its stored form. `on_reference` gets each, with its id.
    #[inline]
    pub(crate) fn mapping(
        &self,
        mut on_reference: impl FnMut(E::Entity, Option<PersistentId>),
    ) -> impl FnMut(E::Entity) -> E::Entity {
        move |entity| {
            let id = self.actors.referenced_id(entity);
            if entity != E::NOWHERE {
                on_reference(entity, id);
            }
            E::stored_reference(id)
        }
    }

    /// Names one actor's value in a message.
    pub(crate) fn record(&self, name: &str, entity: E::Entity) -> String {
        format!("{name:?} of {}", self.actors.describe(entity))
    }
}

pub(crate) const DANGLING: &str =
    "refers to an entity that is gone or not saved, and points at no entity once loaded";

/// Adds one warning for all the `holders` of a type's lost references. It names the first.
pub(crate) fn warn_dangling<H: Copy + PartialEq>(
    report: &mut ImportReport,
    text: &str,
    holders: &[H],
    record: impl FnOnce(H) -> String,
) {
    let Some(&first) = holders.first() else {
        return;
    };
    let mut context = record(first);
    if holders.iter().any(|&holder| holder != first) {
        context += ", among others";
    }
    let warning = Message::new(Severity::Warning, Code::DANGLING_REFERENCE, context, text);
    report.add(warning.times(holders.len() as u64));
}
