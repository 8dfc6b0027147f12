//! The game, as the runtime borrows it.

use std::any::{Any, TypeId};

use derive_where::derive_where;

use crate::{Engine, NoWorld};

/// The game, as one call or tick borrows it: a world, and any other state that callbacks look up
/// by type.
///
/// ```
/// use savestone_runtime::Host;
///
/// struct Weather { rain: u8 }
/// let mut weather = Weather { rain: 80 };
/// let host = Host::default().lend(&mut weather);
/// assert_eq!(host.get::<Weather>().map(|weather| weather.rain), Some(80));
/// ```
#[derive_where(Debug)]
#[derive_where(skip_inner)]
pub struct Host<'a, E: Engine> {
    pub(crate) world: &'a mut E::World,
    lent: Vec<&'a mut dyn Any>,
}

impl<'a, E: Engine> Host<'a, E> {
    /// Borrows a world.
    pub fn new(world: &'a mut E::World) -> Self {
        Self {
            world,
            lent: Vec::new(),
        }
    }

    /// Lets callbacks find `state` by its type.
    #[must_use]
    pub fn lend(mut self, state: &'a mut impl Any) -> Self {
        self.lent.push(state);
        self
    }

    /// The world.
    pub fn world(&self) -> &E::World {
        self.world
    }

    /// The world, to change it.
    pub fn world_mut(&mut self) -> &mut E::World {
        self.world
    }

    /// State of type `T`: what was lent, the world itself, or what the world holds by type.
    pub fn get<T: Any>(&self) -> Option<&T> {
        self.get_by_id(TypeId::of::<T>())?.downcast_ref()
    }

    /// The same as [`Self::get`], to change it.
    pub fn get_mut<T: Any>(&mut self) -> Option<&mut T> {
        self.get_by_id_mut(TypeId::of::<T>())?.downcast_mut()
    }

    /// [`Self::get`], for code that has only the id of the type, as behind a trait object.
    pub fn get_by_id(&self, id: TypeId) -> Option<&dyn Any> {
        match self.position(id) {
            Some(position) => Some(&*self.lent[position]),
            None if id == TypeId::of::<E::World>() => Some(&*self.world),
            None => E::state(self.world, id),
        }
    }

    /// The same as [`Self::get_by_id`], to change it.
    pub fn get_by_id_mut(&mut self, id: TypeId) -> Option<&mut dyn Any> {
        match self.position(id) {
            Some(position) => Some(&mut *self.lent[position]),
            None if id == TypeId::of::<E::World>() => Some(&mut *self.world),
            None => E::state_mut(self.world, id),
        }
    }

    pub(crate) fn reborrow(&mut self) -> Host<'_, E> {
        Host {
            world: self.world,
            lent: self.lent.iter_mut().map(|state| &mut **state).collect(),
        }
    }

    fn position(&self, id: TypeId) -> Option<usize> {
        self.lent.iter().position(|state| (**state).type_id() == id)
    }
}

impl Default for Host<'_, NoWorld> {
    fn default() -> Self {
        // `()` has no size, so nothing is allocated or leaked.
        Self::new(Box::leak(Box::new(())))
    }
}
