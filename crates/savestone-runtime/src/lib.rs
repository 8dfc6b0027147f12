//! The part of Savestone that moves state between a running game and a save game in memory. It
//! knows no files and no engine.
//!
//! Most games use it through the `savestone` crate. There are three ways to save something:
//!
//! - **Components** of the actors in a world, in bulk: [`Registry::component`].
//! - **Objects** that need hooks, each through a [`Model`] that a [`Collector`] leads to.
//! - **Game-wide values**: [`Manager::put`], or a [`StaticModel`] that loads refresh in place.
//!
//! ```
//! use savestone_runtime::{Depth, Host, Manager, NoWorld, Tolerance};
//! use savestone_serial::{ImportReport, Key};
//!
//! const GOLD: Key<u64> = Key::new("gold");
//! let (mut manager, mut host) = (Manager::<NoWorld>::new(), Host::default());
//!
//! manager.put(GOLD, &250)?;
//! let save = manager.start_save(None);
//! let snapshot = manager.run(&mut host, save)?.snapshot.unwrap();
//! let game = snapshot.finish(&mut ImportReport::new())?;
//!
//! manager.put(GOLD, &0)?;
//! let prepared = manager.prepare(game, Tolerance::Strict, Depth::Live).finish()?;
//! let load = manager.start_restore(prepared);
//! manager.run(&mut host, load)?;
//! assert_eq!(manager.get(GOLD, None)?, 250);
//! # Ok::<(), savestone_runtime::RuntimeError>(())
//! ```

mod engine;
mod error;
mod host;
mod limits;
mod load;
mod manager;
mod model;
mod parallel;
mod progress;
mod registry;
mod report;
mod save;
mod schema;
mod settings;
mod shared;
mod state;
mod stored;
// For the test kit of the `savestone` crate, and outside the promise of a stable API.
#[cfg(feature = "tracer")]
#[doc(hidden)]
pub mod tracer;
mod world;

pub use engine::{
    Engine, IntoSaved, Marks, Mutates, NoWorld, Relation, Restoring, SavedType, Stores, Storing,
    Watcher,
};
pub use error::{FailureKind, ModelFailure, RecordType, RuntimeError};
pub use host::Host;
pub use load::{Depth, Preparation, PreparedLoad};
pub use manager::{Finished, Manager, ProcessId, RegionInfo, Retention, Step};
pub use model::{
    ActorCollector, ActorOptions, ActorTransform, ActorWorld, Collector, CollectorId, LoadTarget,
    LoadType, Model, ModelContext, ModelFactory, Object, Purpose, ReadySignal, RegisterOptions,
    Saveable, Selection, SpawnRequest, StaticModel, Teleport, TransformFlags, read_static,
    read_static_model, write_static,
};
pub use progress::{Boundary, Progress};
pub use registry::Registry;
pub use report::ProcessReport;
pub use save::Snapshot;
pub use savestone_format as format;
pub use savestone_format::RegionName;
pub use savestone_serial as serial;
pub use savestone_serial::{PersistentId, SaveKey};
pub use settings::{Clock, Pace, Settings, Tolerance};
pub use shared::Shared;
pub use stored::{find_static, global_region};
pub use world::Visit;
