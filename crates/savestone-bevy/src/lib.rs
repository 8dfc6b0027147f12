#![doc = include_str!("../README.md")]

mod app;
#[cfg(feature = "asset")]
mod asset;
mod commands;
#[cfg(feature = "dialogue")]
mod dialogue;
mod driver;
mod engine;
mod events;
mod lent;
mod mapping;
mod markers;
mod plugin;
#[cfg(feature = "reflect")]
mod reflect;
mod relation;
mod resource;
mod restores;
mod scan;
#[cfg(feature = "state")]
mod state;
#[cfg(any(feature = "indexeddb", not(target_arch = "wasm32")))]
mod unavailable;
mod world;

pub use savestone;

#[cfg(feature = "asset")]
pub use self::asset::{StoredHandle, by_asset_path};
#[cfg(feature = "dialogue")]
pub use self::dialogue::Dialogue;
#[cfg(feature = "reflect")]
pub use self::reflect::{Reflected, reflected};
pub use self::{
    app::SaveAppExt,
    commands::SaveCommandsExt,
    engine::Bevy,
    events::{
        LoadFinished, RecordsArrived, RegionEntered, RegionLeft, Restored, SaveFinished,
        SaveProgress, Ticket,
    },
    mapping::{IntoSaved, cloned, saved},
    markers::{Class, InRegion, Placed, Saved},
    plugin::{SavestonePlugin, SavestoneSystems},
    relation::Related,
    resource::Savestone,
    restores::{Restores, world_is_whole},
    world::SaveWorldExt,
};

/// What most games need.
pub mod prelude {
    pub use savestone::{Key, LoadRequest, RegionName, SaveRequest, SavedType, Visit};

    pub use crate::{
        Class, InRegion, LoadFinished, Placed, RegionEntered, RegionLeft, Restored, Restores,
        SaveAppExt, SaveCommandsExt, SaveFinished, SaveProgress, SaveWorldExt, Saved, Savestone,
        SavestonePlugin, SavestoneSystems,
    };
}

#[cfg(doctest)]
#[doc = include_str!("../../../docs/bevy.md")]
struct Manual;

#[cfg(doctest)]
#[doc = include_str!("../../../README.md")]
struct ProjectReadme;
