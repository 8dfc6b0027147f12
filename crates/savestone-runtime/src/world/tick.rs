//! What one tick lends to the steps that change the world.

use savestone_format::Limits;
use savestone_serial::ImportReport;

use super::{
    live::{Actors, Leftovers, LiveRegions},
    types::WorldTypes,
};
use crate::{
    Engine,
    error::{guarded, note_panic},
    schema::TypeTable,
    stored::StoredWorld,
};

/// The engine's world, the registered types, and the runtime's record of both sides.
pub(crate) struct WorldTick<'a, E: Engine> {
    pub(crate) world: &'a mut E::World,
    pub(crate) table: &'a TypeTable,
    pub(crate) types: &'a WorldTypes<E>,
    pub(crate) actors: &'a mut Actors<E>,
    pub(crate) regions: &'a mut LiveRegions,
    pub(crate) leftovers: &'a mut Leftovers<E>,
    pub(crate) stored: &'a mut StoredWorld,
    pub(crate) limits: &'a Limits,
    pub(crate) report: &'a mut ImportReport,
}

impl<E: Engine> WorldTick<'_, E> {
    /// Runs a step that there is no way back from, and makes a panic an error in the report.
    pub(crate) fn attempt<T>(
        &mut self,
        step: &str,
        call: impl FnOnce(&mut Self) -> T,
    ) -> Option<T> {
        note_panic(guarded(|| step.to_owned(), || call(self)), self.report)
    }
}
