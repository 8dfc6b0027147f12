//! What an engine that records changes can tell of its actors.

use super::{Engine, Marks};

/// Tells the runtime which actors have changed, so that a tick, and entering or leaving a region,
/// need not look at all of them. A save always does.
///
/// A list may name more entities than it must, some twice, and some that are gone. `None` means that
/// the watcher has lost track. Its next answer then starts from this moment.
pub trait Watcher<E: Engine>: Send + Sync + 'static {
    /// The entities that have become placed actors, or have got another key, since the last call or
    /// since the watcher was made. It runs on every tick.
    fn changed_placed(&mut self, world: &mut E::World) -> Option<Vec<E::Entity>>;

    /// The entities that have become actors, have stopped being actors, have got another key or
    /// region, or have lost their key, since the last call or since the watcher was made.
    fn changed_actors(&mut self, world: &mut E::World) -> Option<Vec<E::Entity>>;

    /// Visits those of `entities` that [`Engine::for_each_actor`] would, in this order.
    fn for_each_of(
        &self,
        world: &E::World,
        entities: &[E::Entity],
        visit: &mut dyn FnMut(E::Entity, Marks<'_>),
    );
}
