//! The types of model that a game has registered.

use std::sync::Arc;

use derive_where::derive_where;
use savestone_format::Record;
use savestone_serial::{ImportReport, SaveKey};

use super::{
    bytes::{ByteModel, is_byte_record},
    factory::{Instance, ModelFactory},
    hooks::LoadType,
    object::Object,
};
use crate::{
    Engine, RuntimeError,
    schema::{Decoded, Kind, TypeTable},
};

/// Which type of model an object or a record has.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum ModelType {
    Bytes,
    /// An index into [`ModelTypes`].
    Factory(usize),
}

impl ModelType {
    pub(crate) fn of(record: &Record, table: &TypeTable) -> Option<Self> {
        match table.find(&record.type_name) {
            Some((Kind::Model(factory), _)) => Some(Self::Factory(factory)),
            _ => is_byte_record(record).then_some(Self::Bytes),
        }
    }
}

/// Each factory has its name in the [`TypeTable`], whose [`Kind`] holds its index.
#[derive_where(Clone, Default)]
pub(crate) struct ModelTypes<E: Engine>(Vec<Arc<ModelFactory<E>>>);

impl<E: Engine> ModelTypes<E> {
    pub(crate) fn add(
        &mut self,
        table: &mut TypeTable,
        factory: ModelFactory<E>,
    ) -> Result<(), RuntimeError> {
        table.claim(Kind::Model(self.0.len()), &factory.schema)?;
        self.0.push(Arc::new(factory));
        Ok(())
    }

    pub(crate) fn spawns_any(&self) -> bool {
        (self.0.iter()).any(|factory| factory.load_type != LoadType::ExistingOnly)
    }

    /// What the factory of this record has declared.
    pub(crate) fn load_type(&self, record: &Record, table: &TypeTable) -> LoadType {
        match ModelType::of(record, table) {
            Some(ModelType::Factory(factory)) => self.0[factory].load_type,
            _ => LoadType::ExistingOnly,
        }
    }

    pub(super) fn named(&self, name: &str) -> Option<ModelType> {
        self.last(|factory| *factory.schema.name == *name)
    }

    /// A factory that asks for the object comes first, then its own bytes, then the actor model.
    pub(super) fn for_object(&self, object: &Object<E>, saves_bytes: bool) -> Option<ModelType> {
        self.last(|factory| factory.accepts(object))
            .or(saves_bytes.then_some(ModelType::Bytes))
            .or_else(|| self.last(|factory| factory.for_any_actor && object.entity().is_some()))
    }

    fn last(&self, is_wanted: impl Fn(&ModelFactory<E>) -> bool) -> Option<ModelType> {
        let index = self.0.iter().rposition(|factory| is_wanted(factory));
        index.map(ModelType::Factory)
    }

    pub(super) fn make(&self, model_type: ModelType) -> Box<dyn Instance<E>> {
        match model_type {
            ModelType::Bytes => Box::new(ByteModel::default()),
            ModelType::Factory(factory) => self.0[factory].make(),
        }
    }
}

/// The state in a record, or `None` if its model type is unknown.
pub(crate) fn decode_state(
    key: &SaveKey,
    record: &Record,
    table: &TypeTable,
    report: &mut ImportReport,
) -> Result<Option<Decoded>, RuntimeError> {
    let Some((Kind::Model(_), schema)) = table.find(&record.type_name) else {
        return Ok(is_byte_record(record).then(|| Box::new(record.bytes.clone()) as Decoded));
    };
    let name = |_| format!("the record {:?}", key.as_str());
    schema
        .decode(table.migrations(), record.into(), 1, report, &name)
        .map(Some)
}
