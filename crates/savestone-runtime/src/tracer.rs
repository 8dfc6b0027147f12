//! Shows the test kit what is registered, and which form each type is stored in.
//!
//! It is hidden and behind a feature, since only the schema lock of the `savestone` crate reads it.
//! It cannot live there: tracing needs each Rust type, which is known only as it is registered.

use std::fmt;

use savestone_format::Encoding;
use savestone_serial::{EncodeError, ImportReport, Migrations, ReadError};

pub use crate::schema::trace::{
    Layout, Node, Part, Samples, Untraceable, integer, integer_like, scalars,
};
use crate::{
    Engine, Registry,
    schema::{Kind, Schema, Stored},
};

/// A registered type.
pub struct StoredType<'a> {
    /// What it is registered as.
    pub kind: StoredKind,
    schema: &'a Schema,
    migrations: &'a Migrations,
}

/// What a type is registered as. Static models are values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "each is named for its method of `Registry`")]
pub enum StoredKind {
    Component,
    Relation,
    Resource,
    RegionData,
    Model,
    Value,
}

/// Every type that the game has registered, in the order of their names.
pub fn stored_types<E: Engine>(registry: &Registry<E>) -> Vec<StoredType<'_>> {
    let own = registry.table.iter().filter(|(_, it)| !it.is_built_in);
    let types = own.map(|(kind, schema)| StoredType {
        kind: match kind {
            Kind::Component(_) => StoredKind::Component,
            Kind::Relation(_) => StoredKind::Relation,
            Kind::Resource(_) => StoredKind::Resource,
            Kind::RegionData(_) => StoredKind::RegionData,
            Kind::Model(_) => StoredKind::Model,
            Kind::Value => StoredKind::Value,
        },
        schema,
        migrations: registry.table.migrations(),
    });
    types.collect()
}

impl StoredType<'_> {
    /// The stored name.
    pub fn name(&self) -> &str {
        &self.schema.name
    }

    /// The version that this build writes.
    pub fn version(&self) -> u32 {
        self.schema.version
    }

    /// The migrations that it is read through.
    pub fn migrations(&self) -> &Migrations {
        self.migrations
    }

    /// Finds its fields and variants.
    pub fn trace(&self, samples: &Samples) -> Result<Layout, Untraceable> {
        (self.schema.trace)(samples)
    }

    /// Reads a block as a load does, and writes it as a save does.
    pub fn rewrite(
        &self,
        version: u32,
        bytes: &[u8],
        report: &mut ImportReport,
    ) -> Result<Result<Vec<u8>, EncodeError>, ReadError> {
        let stored = Stored {
            version,
            encoding: Encoding::Values,
            bytes,
        };
        (self.schema.upgrade)(self.migrations, stored, report)
    }
}

impl fmt::Debug for StoredType<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("StoredType")
            .field("name", &self.name())
            .finish_non_exhaustive()
    }
}
