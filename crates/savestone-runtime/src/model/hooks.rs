//! The trait that a game implements to save one kind of object.

use std::time::Duration;

use savestone_serial::BoxError;
use serde::{Serialize, de::DeserializeOwned};

use super::{context::ModelContext, object::Saveable};
use crate::{Engine, FailureKind};

/// Saves and loads one object, or state that belongs to no object, with hooks around each step.
///
/// A model is made when its key is first needed, and is then cached. It starts with
/// [`init_new`](Self::init_new) or [`init_from_record`](Self::init_from_record).
///
/// - A save calls [`pre_save`](Self::pre_save), waits for readiness, then calls
///   [`capture`](Self::capture) and [`post_save`](Self::post_save). All models capture in one tick.
/// - A load calls [`init_from_record`](Self::init_from_record),
///   [`init_without_object`](Self::init_without_object) if no collector found the object,
///   [`prepare_load_target`](Self::prepare_load_target) and [`pre_load`](Self::pre_load), waits for
///   readiness, then calls [`restore`](Self::restore) and [`post_load`](Self::post_load).
///
/// ```
/// use savestone_runtime::{Manager, Model, ModelContext, ModelFactory, NoWorld};
/// use savestone_serial::BoxError;
///
/// struct Door { open: bool }
/// struct DoorModel;
///
/// impl Model<NoWorld> for DoorModel {
///     type State = bool;
///
///     fn capture(&mut self, context: &mut ModelContext<'_, NoWorld>) -> Result<bool, BoxError> {
///         Ok(context.read(|door: &Door| door.open)?)
///     }
///
///     fn restore(&mut self, open: bool, context: &mut ModelContext<'_, NoWorld>) -> Result<(), BoxError> {
///         Ok(context.write(|door: &mut Door| door.open = open)?)
///     }
/// }
///
/// let mut manager = Manager::<NoWorld>::new();
/// manager.register().model(ModelFactory::new("door", || DoorModel).for_type::<Door>())?;
/// # Ok::<(), savestone_runtime::RuntimeError>(())
/// ```
#[allow(
    unused_variables,
    reason = "the defaults show the names of the arguments"
)]
pub trait Model<E: Engine>: Send + 'static {
    /// The fields that are stored. Their type name and version are the factory's key.
    type State: Serialize + DeserializeOwned + Send + 'static
    where
        Self: Sized;

    /// Reads the state from the game.
    fn capture(&mut self, context: &mut ModelContext<'_, E>) -> Result<Self::State, BoxError>
    where
        Self: Sized;

    /// Applies a stored state, which is already migrated.
    fn restore(
        &mut self,
        state: Self::State,
        context: &mut ModelContext<'_, E>,
    ) -> Result<(), BoxError>
    where
        Self: Sized;

    /// There is no record for this key.
    fn init_new(&mut self, context: &mut ModelContext<'_, E>) {}

    /// There is a record for this key.
    fn init_from_record(&mut self, state: &Self::State, context: &mut ModelContext<'_, E>)
    where
        Self: Sized,
    {
    }

    /// A record is being loaded, and no collector found its object.
    fn init_without_object(&mut self, context: &mut ModelContext<'_, E>) {}

    /// A whole load or a new game has no record for this object. It follows
    /// [`init_new`](Self::init_new), and is the place to clear what the game before left.
    fn reset(&mut self, context: &mut ModelContext<'_, E>) -> Result<(), BoxError> {
        Ok(())
    }

    /// A save has begun.
    fn pre_save(&mut self, context: &mut ModelContext<'_, E>) -> Result<(), BoxError> {
        Ok(())
    }

    /// Asked on every tick until it is `true` or a [`ReadySignal`](crate::ReadySignal) is sent, and again in the tick of
    /// the capture. By default, a model that took a signal waits for it, and any other asks its object.
    fn is_ready_to_save(&mut self, context: &mut ModelContext<'_, E>) -> bool {
        !context.awaits_signal() && context.ask(Saveable::is_ready_to_save).unwrap_or(true)
    }

    /// The record is written.
    fn post_save(&mut self, context: &mut ModelContext<'_, E>) {}

    /// Finds or makes what the state is applied to. An error fails this model's load. By default
    /// the record waits unless a collector found its object.
    fn prepare_load_target(
        &mut self,
        state: &Self::State,
        context: &mut ModelContext<'_, E>,
    ) -> Result<LoadTarget, BoxError>
    where
        Self: Sized,
    {
        Ok(if context.is_collected() {
            LoadTarget::Ready
        } else {
            LoadTarget::Absent
        })
    }

    /// Every model of a higher priority has loaded.
    fn pre_load(&mut self, context: &mut ModelContext<'_, E>) -> Result<(), BoxError> {
        Ok(())
    }

    /// The same as [`is_ready_to_save`](Self::is_ready_to_save), for a load.
    fn is_ready_to_load(&mut self, context: &mut ModelContext<'_, E>) -> bool {
        !context.awaits_signal() && context.ask(Saveable::is_ready_to_load).unwrap_or(true)
    }

    /// The state is applied.
    fn post_load(&mut self, context: &mut ModelContext<'_, E>) {}

    /// The state was not applied. By default the object is told.
    fn load_failed(&mut self, kind: FailureKind, context: &mut ModelContext<'_, E>) {
        context.tell(|object| object.load_failed(kind));
    }

    /// `false` keeps the record in memory, but out of every file. The default is the object's
    /// answer, or `true`.
    fn is_persistent(&self, context: &ModelContext<'_, E>) -> bool {
        context.ask(Saveable::is_persistent).unwrap_or(true)
    }

    /// Higher loads first, and ties go by key. The default is the object's answer, or else what was
    /// stored, or else `i32::MIN`. Without an object, `i32::MIN` loads after every object model.
    fn load_priority(&self, context: &ModelContext<'_, E>) -> i32 {
        context
            .ask(Saveable::load_priority)
            .or(context.stored.map(|stored| stored.load_priority))
            .unwrap_or(i32::MIN)
    }

    /// How long it may stay unready, in place of [`Settings::timeout`](crate::Settings::timeout).
    /// The default is the object's answer.
    fn timeout(&self, context: &ModelContext<'_, E>) -> Option<Duration> {
        context.ask(Saveable::timeout).flatten()
    }

    /// Whether the record is kept once its object is gone, as for a player who leaves. The records
    /// of a destroyed actor are always deleted.
    fn outlives_object(&self) -> bool {
        true
    }
}

/// Whether a model has something to apply its record to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum LoadTarget {
    /// Go on with the load.
    Ready,
    /// Keep the record, and apply it when its object appears.
    Absent,
}

/// Where the actor for a record comes from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum LoadType {
    /// It must be in the world. Until it is, the record waits.
    #[default]
    ExistingOnly,
    /// It is spawned if it is not in the world. An entity with the `Saved` marker counts as being
    /// there if level data or the spawner of its class has built it.
    ExistingOrSpawn,
    /// It is spawned on every load, in place of the one in the world. One that has no record and
    /// no `Saved` marker is removed, so a save always loads to the same world.
    AlwaysSpawn,
}
