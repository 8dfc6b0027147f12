use std::{
    any::Any,
    ops::{Deref, DerefMut},
};

use bevy_ecs::prelude::*;
use savestone::dialogue::Director;

use crate::lent::LentResources;

/// The game's dialogue [`Director`], as the resource that
/// [`save_dialogue`](crate::SaveAppExt::save_dialogue) saves.
#[derive(Resource, Debug)]
pub struct DialogueDirector(pub Director);

impl DialogueDirector {
    pub(crate) fn lend(world: &mut World) {
        LentResources::add::<Director>(
            world,
            |world| Some(&world.get_resource::<Self>()?.0 as &dyn Any),
            |world| Some(&mut world.get_resource_mut::<Self>()?.into_inner().0 as &mut dyn Any),
        );
    }
}

impl Deref for DialogueDirector {
    type Target = Director;

    fn deref(&self) -> &Director {
        &self.0
    }
}

impl DerefMut for DialogueDirector {
    fn deref_mut(&mut self) -> &mut Director {
        &mut self.0
    }
}
