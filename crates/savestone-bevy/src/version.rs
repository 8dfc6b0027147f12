//! What Bevy 0.19 and 0.20 spell differently. The package for 0.19 sets `bevy_0_19`.

use bevy_ecs::prelude::*;

#[cfg(bevy_0_19)]
pub(crate) type OnInsert<'w, 't, C> = On<'w, 't, Insert, C>;
#[cfg(not(bevy_0_19))]
pub(crate) type OnInsert<'w, 't, C> = On<'w, 't, Insert<C>>;

#[cfg(bevy_0_19)]
pub(crate) type OnDespawn<'w, 't, C> = On<'w, 't, Despawn, C>;
#[cfg(not(bevy_0_19))]
pub(crate) type OnDespawn<'w, 't, C> = On<'w, 't, Despawn<C>>;
