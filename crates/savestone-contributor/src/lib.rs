//! The contract by which a plugin adds its own state to a game's saves.
//!
//! A plugin implements [`Contributor`] and registers a factory in a [`FactoryRegistry`]. Each game
//! holds a [`Contributors`] set, which captures [`Record`]s on a save. On a load it checks all
//! records before anything is touched, and then restores them [`Phase`] by phase.
//!
//! ```
//! use savestone_contributor::{
//!     BoxError, Context, Contributor, Contributors, Descriptor, Phase, PreflightOptions,
//!     StateMap, decode_payload, encode_payload,
//! };
//!
//! struct Checkpoint(u32);
//! struct SaveCheckpoint;
//!
//! impl Contributor for SaveCheckpoint {
//!     fn describe(&self) -> Descriptor {
//!         Descriptor::new("my-game.checkpoint", 1)
//!     }
//!     fn capture(&mut self, game: &Context) -> Result<Vec<u8>, BoxError> {
//!         Ok(encode_payload(&game.get::<Checkpoint>()?.0)?)
//!     }
//!     fn validate(&self, payload: &[u8], _: &Context) -> Result<(), BoxError> {
//!         decode_payload::<u32>(payload)?;
//!         Ok(())
//!     }
//!     fn restore(&mut self, payload: &[u8], game: &mut Context) -> Result<(), BoxError> {
//!         game.get_mut::<Checkpoint>()?.0 = decode_payload(payload)?;
//!         Ok(())
//!     }
//! }
//!
//! let mut contributors = Contributors::default();
//! contributors.add(SaveCheckpoint)?;
//! let saved = contributors.capture(&StateMap::new().with(Checkpoint(7)))?;
//!
//! let mut game = StateMap::new().with(Checkpoint(0));
//! let mut plan = contributors.preflight(saved.records, &game, PreflightOptions::default())?;
//! for phase in Phase::ALL {
//!     assert!(contributors.restore(&mut plan, phase, &mut game).failures.is_empty());
//! }
//! assert_eq!(game.get::<Checkpoint>()?.0, 7);
//! # Ok::<(), BoxError>(())
//! ```

mod callback;
mod capture;
mod context;
mod contributor;
mod descriptor;
mod display;
mod error;
mod instance;
mod payload;
mod plan;
mod preflight;
mod record;
mod registry;
mod restore;
mod set;
mod state;
mod upgrade;
mod warning;

pub use callback::{Callback, Cause};
pub use capture::Captured;
pub use context::Context;
pub use contributor::{Contributor, Readiness};
pub use descriptor::{Descriptor, Exposure, Phase, Requirement};
pub use error::{ContributorError, ErrorKind};
pub use payload::{PayloadError, decode_payload, encode_payload};
pub use plan::{Plan, Upgraded};
pub use preflight::PreflightOptions;
pub use record::Record;
pub use registry::{Factory, FactoryRegistry, Registration};
pub use restore::RestoreOutcome;
pub use set::{Contributors, Listing};
pub use state::{GameState, MissingState, StateMap};
pub use upgrade::Upgrade;
pub use warning::{Warning, WarningKind};

/// Any error of a callback. `?` converts to it, and so does `"text".into()`.
pub type BoxError = Box<dyn std::error::Error + Send + Sync>;
