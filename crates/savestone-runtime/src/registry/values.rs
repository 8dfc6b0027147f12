//! The names of values and static models, which a game may declare as it goes.

use std::sync::Arc;

use savestone_format::Record;
use savestone_serial::ImportReport;

use super::{Kind, Registry};
use crate::{Engine, RuntimeError, schema::Schema};

impl<E: Engine> Registry<E> {
    /// Makes `schema` the one that loads read its name with.
    pub(crate) fn declare_value(&mut self, schema: Schema) -> Result<(), RuntimeError> {
        let Some((Kind::Value, known)) = self.names.get_mut(&schema.name) else {
            return self.claim(Kind::Value, &schema);
        };
        if !known.is_same_as(&schema) {
            self.redeclared.insert(Arc::clone(&schema.name));
        }
        *known = schema;
        Ok(())
    }

    /// Whether `name` is that of a value or a static model.
    pub(crate) fn is_value(&self, name: &str) -> bool {
        matches!(self.names.get(name), Some((Kind::Value, _)))
    }

    /// Whether the name of `schema` is declared with another type or version.
    pub(crate) fn is_declared_otherwise(&self, schema: &Schema) -> bool {
        (self.names.get(&schema.name)).is_some_and(|(_, declared)| !declared.is_same_as(schema))
    }

    /// Checks that a value of `schema` may be stored under its name. If that is declared with
    /// another type, the declared one must read all of the record that `write` gives.
    pub(crate) fn check_value(
        &self,
        schema: &Schema,
        write: impl FnOnce() -> Result<Record, RuntimeError>,
    ) -> Result<(), RuntimeError> {
        let Some((Kind::Value, declared)) = self.names.get(&schema.name) else {
            return self.check_unclaimed(&schema.name);
        };
        let reads = |record: Record| {
            let (bytes, mut report) = (&record.bytes, ImportReport::new());
            let read =
                declared.try_reading(bytes, &self.migrations, &mut report, &|_| String::new());
            read.is_ok() && !report.has_warnings()
        };
        if declared.is_same_as(schema) || (declared.version == schema.version && reads(write()?)) {
            return Ok(());
        }
        Err(RuntimeError::KeyMismatch {
            name: schema.name.to_string(),
            declared: declared.describe(),
            given: schema.describe(),
        })
    }
}

impl Schema {
    fn is_same_as(&self, other: &Self) -> bool {
        (self.rust_type, self.version) == (other.rust_type, other.version)
    }

    fn describe(&self) -> String {
        format!("`{}` at version {}", self.rust_name, self.version)
    }
}
