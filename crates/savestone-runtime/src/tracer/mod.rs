//! Shows the test kit what is registered, and which form each type is stored in.
//!
//! `serde-reflection` does not fit here: it needs each nested enum named in Rust, tells generic types
//! apart by their bare name, and has no place for a type that only a self-describing format can read.

mod explore;
mod layout;
mod replay;
mod visit;

use std::{collections::BTreeMap, fmt};

use savestone_format::Encoding;
use savestone_serial::{EncodeError, ImportReport, Migrations, ReadError, Value};

pub(crate) use self::explore::trace;
pub use self::layout::{Layout, Node, Part, scalars};
use crate::{
    Engine, Registry,
    registry::{Kind, Schema, Stored},
};

/// Values of the types that cannot be traced, by [`std::any::type_name`].
pub type Samples = BTreeMap<&'static str, Vec<Value>>;

pub(crate) type Trace = fn(&Samples) -> Result<Layout, Untraceable>;

/// A type needs samples.
#[derive(Debug)]
pub struct Untraceable {
    /// The innermost Rust type that a game could give samples of.
    pub rust_type: &'static str,
    /// What stopped the tracer.
    pub reason: String,
}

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

/// Every registered type, in the order of their names.
pub fn stored_types<E: Engine>(registry: &Registry<E>) -> Vec<StoredType<'_>> {
    let types = registry.names.values().map(|(kind, schema)| StoredType {
        kind: match kind {
            Kind::Component(_) => StoredKind::Component,
            Kind::Relation(_) => StoredKind::Relation,
            Kind::Resource(_) => StoredKind::Resource,
            Kind::RegionData(_) => StoredKind::RegionData,
            Kind::Model(_) => StoredKind::Model,
            Kind::Value => StoredKind::Value,
        },
        schema,
        migrations: &registry.migrations,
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
