use std::any::Any;

use crate::{BoxError, Context, Descriptor, Upgrade};

/// Adds one opaque payload to each save, and takes it back on a load.
///
/// Callbacks run on the thread that calls the [`Contributors`](crate::Contributors) set. A panic
/// in one becomes an error that names the contributor. The [crate's docs](crate) have an example.
pub trait Contributor: Any + Send {
    /// Who this is. Asked once, when the instance joins a game, so the answer cannot drift.
    fn describe(&self) -> Descriptor;

    /// Whether a capture is possible right now. Keep it cheap: a waiting autosave asks each frame.
    fn readiness(&self, _game: &Context<'_>) -> Readiness {
        Readiness::Ready
    }

    /// Writes the payload. An empty one is stored like any other.
    fn capture(&mut self, game: &Context<'_>) -> Result<Vec<u8>, BoxError>;

    /// Checks that [`Self::restore`] would accept the payload, and changes nothing.
    ///
    /// The payload is always of the current schema. The game is still as it was before the load.
    fn validate(&self, payload: &[u8], game: &Context<'_>) -> Result<(), BoxError>;

    /// Applies a validated payload, once a load, in the descriptor's phase.
    fn restore(&mut self, payload: &[u8], game: &mut Context<'_>) -> Result<(), BoxError>;

    /// Forgets the game before: on a new game, and on a load that has no payload for this
    /// contributor. The default does nothing.
    fn reset(&mut self, _game: &mut Context<'_>) -> Result<(), BoxError> {
        Ok(())
    }

    /// The steps that bring older records to the current schema. Asked once. Without any, only a
    /// record of exactly the current schema loads.
    fn upgrades(&self) -> Vec<Upgrade> {
        Vec::new()
    }
}

/// Whether a contributor can be captured right now.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Readiness {
    /// It can.
    Ready,
    /// It cannot, for this reason. The reason may be shown to the player, whatever the exposure.
    NotReady(String),
}
