//! The table of stored names: what each is registered as, and how old data reaches it.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use savestone_format::Record;
use savestone_serial::{ImportReport, Migrations, ValueLimits};

use super::Schema;
use crate::RuntimeError;

/// The start of the names of the runtime's own blocks.
pub(crate) const RESERVED_PREFIX: &str = "savestone.";

/// What a stored name is registered as. The number is its index among the types of that kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Kind {
    Component(usize),
    Relation(usize),
    Resource(usize),
    RegionData(usize),
    Model(usize),
    Value,
}

/// Every stored name, with its one kind and schema.
#[derive(Clone, Default)]
pub(crate) struct TypeTable {
    migrations: Migrations,
    names: BTreeMap<Arc<str>, (Kind, Schema)>,
    redeclared: BTreeSet<Arc<str>>,
    /// The relations whose targets own their sources.
    owning: BTreeSet<Arc<str>>,
}

impl TypeTable {
    pub(crate) fn migrations(&self) -> &Migrations {
        &self.migrations
    }

    pub(crate) fn migrations_mut(&mut self) -> &mut Migrations {
        &mut self.migrations
    }

    pub(crate) fn add_owning(&mut self, relation: Arc<str>) {
        self.owning.insert(relation);
    }

    /// Whether this is a stored name of a relation whose targets own their sources.
    pub(crate) fn is_owning(&self, stored_name: &str) -> bool {
        self.owning.contains(self.migrations.type_name(stored_name))
    }

    pub(crate) fn value_limits(&self) -> ValueLimits {
        *self.migrations.limits()
    }

    /// What is registered under one of today's names.
    pub(crate) fn get(&self, name: &str) -> Option<(Kind, &Schema)> {
        self.names.get(name).map(|(kind, schema)| (*kind, schema))
    }

    /// What a name in a save means today, after redirects.
    pub(crate) fn find(&self, stored_name: &str) -> Option<(Kind, &Schema)> {
        self.get(self.migrations.type_name(stored_name))
    }

    /// In the order of their names.
    pub(crate) fn iter(&self) -> impl Iterator<Item = (Kind, &Schema)> {
        self.names.values().map(|(kind, schema)| (*kind, schema))
    }

    pub(crate) fn versions(&self) -> impl Iterator<Item = (&str, u32)> {
        self.iter()
            .map(|(_, schema)| (&*schema.name, schema.version))
    }

    /// The values whose declaration has changed, perhaps after they were put.
    pub(crate) fn redeclared(&self) -> impl Iterator<Item = &Schema> {
        self.redeclared.iter().map(|name| &self.names[name].1)
    }

    fn check_unclaimed(&self, name: &str) -> Result<(), RuntimeError> {
        let name = name.to_owned();
        if name.is_empty() || name.starts_with(RESERVED_PREFIX) {
            return Err(RuntimeError::ReservedName { name });
        }
        if self.names.contains_key(&*name) {
            return Err(RuntimeError::DuplicateName { name });
        }
        Ok(())
    }

    pub(crate) fn claim(&mut self, kind: Kind, schema: &Schema) -> Result<(), RuntimeError> {
        self.check_unclaimed(&schema.name)?;
        self.names
            .insert(Arc::clone(&schema.name), (kind, schema.clone()));
        Ok(())
    }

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
