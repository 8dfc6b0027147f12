//! The states in which the game is played, and the `DespawnOnExit` that actors have for them.
//!
//! Such a state may have no serde, so a scope is stored as its `Debug` text.

use std::any::TypeId;

use bevy_ecs::prelude::*;
use bevy_state::{
    state::{State, States},
    state_scoped::DespawnOnExit,
};
use savestone::{Code, SavedType, runtime::Stores};

use crate::{Bevy, scan};

#[derive(Resource, Default)]
pub(super) struct GameStates {
    states: Vec<(GameScope, Box<dyn GameState>)>,
    /// The index of the one that was current after the last transition.
    pub(super) previous: Option<usize>,
}

/// The types of the states that are saved. Their scopes are stored with their own serde.
#[derive(Resource, Default)]
pub(super) struct SavedStates(pub(super) Vec<TypeId>);

/// One value of one type of state.
trait GameState: Send + Sync {
    fn state_type(&self) -> TypeId;
    fn is_current(&self, world: &World) -> bool;
    fn is_scope_of(&self, world: &World, entity: Entity) -> bool;
    fn scoped(&self, world: &World) -> Vec<Entity>;
    fn scope(&self, entity: &mut EntityWorldMut<'_>);
}

impl<S: States> GameState for S {
    fn state_type(&self) -> TypeId {
        TypeId::of::<S>()
    }

    fn is_current(&self, world: &World) -> bool {
        world.get_resource::<State<S>>().map(State::get) == Some(self)
    }

    fn is_scope_of(&self, world: &World, entity: Entity) -> bool {
        world
            .get(entity)
            .is_some_and(|DespawnOnExit::<S>(own)| own == self)
    }

    fn scoped(&self, world: &World) -> Vec<Entity> {
        scan::with_all::<DespawnOnExit<S>, _>(world, |all| {
            let own = all.filter(|(_, scope)| scope.0 == *self);
            own.map(|(entity, _)| entity).collect()
        })
    }

    fn scope(&self, entity: &mut EntityWorldMut<'_>) {
        entity.insert(DespawnOnExit(self.clone()));
    }
}

impl GameStates {
    pub(super) fn add(&mut self, playing: impl States) {
        self.states
            .push((GameScope(format!("{playing:?}")), Box::new(playing)));
    }

    pub(super) fn current(&self, world: &World) -> Option<usize> {
        self.states
            .iter()
            .position(|(_, state)| state.is_current(world))
    }

    /// With only one, its name does not matter, so a patch may change it.
    fn named(&self, name: &str) -> Option<&(GameScope, Box<dyn GameState>)> {
        let is_meant = |(own, _): &&(GameScope, _)| own.0 == name || self.states.len() == 1;
        self.states.iter().find(is_meant)
    }
}

/// Stands for the `DespawnOnExit` of the game state with this text.
#[derive(Clone)]
pub(super) struct GameScope(String);

pub(super) fn saved_game_scopes() -> SavedType<Bevy, GameScope> {
    let saved = SavedType::<Bevy, _>::stand_in(
        "bevy.game_scope",
        |scope: &GameScope, _| scope.0.clone(),
        |name: String, context| {
            let states = context.world().get_resource::<GameStates>();
            let scope = states.and_then(|it| it.named(&name)).map(|it| it.0.clone());
            if scope.is_none() {
                let text = "is the state scope of an actor, and no `play_in_state` names it";
                context.report().add_warning(Code::UNKNOWN_TAG, name, text);
            }
            scope
        },
    );
    saved.built_in()
}

/// The game states whose scopes nothing else stores.
fn unsaved_states(world: &World) -> impl Iterator<Item = &(GameScope, Box<dyn GameState>)> {
    let saved = world.get_resource().map_or(&[][..], |SavedStates(all)| all);
    let states = world.get_resource::<GameStates>().into_iter();
    (states.flat_map(|it| &it.states)).filter(|(_, state)| !saved.contains(&state.state_type()))
}

impl Stores<GameScope> for Bevy {
    fn with_all<R>(
        world: &World,
        read: impl for<'w> FnOnce(&mut dyn Iterator<Item = (Entity, &'w GameScope)>) -> R,
    ) -> R {
        let mut all: Vec<_> = unsaved_states(world)
            .flat_map(|(scope, state)| state.scoped(world).into_iter().map(move |one| (one, scope)))
            .collect();
        // An actor has one value of a type, even if it is scoped to two states.
        all.sort_by_key(|&(entity, _)| entity);
        all.dedup_by_key(|&mut (entity, _)| entity);
        read(&mut all.into_iter())
    }

    fn with<R>(world: &World, entity: Entity, read: impl FnOnce(&GameScope) -> R) -> Option<R> {
        let found = unsaved_states(world).find(|(_, state)| state.is_scope_of(world, entity));
        found.map(|(scope, _)| read(scope))
    }

    fn insert(world: &mut World, values: Vec<(Entity, GameScope)>) {
        world.try_resource_scope(|world, states: Mut<'_, GameStates>| {
            for (entity, scope) in values {
                if let (Ok(mut entity), Some((_, state))) =
                    (world.get_entity_mut(entity), states.named(&scope.0))
                {
                    state.scope(&mut entity);
                }
            }
        });
    }

    /// A scope that level data or a spawner gives is meant, whatever the save says.
    fn remove(_: &mut World, _: Entity) {}
}
