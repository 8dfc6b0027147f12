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
mod markers;
mod moments;
mod outbox;
mod plugin;
#[cfg(feature = "reflect")]
mod reflect;
mod relation;
mod resource;
mod restores;
mod scan;
#[cfg(feature = "state")]
mod state;
#[cfg(all(feature = "testing", not(target_arch = "wasm32")))]
mod testing;
#[cfg(any(feature = "indexeddb", not(target_arch = "wasm32")))]
mod unavailable;
mod world;

pub use savestone;
pub use savestone::runtime::{IntoSaved, Restoring, Storing};
pub use savestone::{
    BoxError, Content, Error, Key, LoadReport, LoadRequest, ProcessReport, RegionName, RequestId,
    SaveKey, SaveKind, SaveReport, SaveRequest, SavedType, Saves, Session, SlotInfo, Slots, Visit,
};

#[cfg(feature = "asset")]
pub use self::asset::{StoredHandle, by_asset_path};
#[cfg(feature = "reflect")]
pub use self::reflect::{Reflected, reflected};
pub use self::{
    app::SaveAppExt,
    commands::SaveCommandsExt,
    engine::{Bevy, cloned, saved},
    events::{
        LoadFinished, PlaythroughErased, RecordsArrived, RegionEntered, RegionLeft,
        RequestProgress, Restored, SaveFinished, SavesListed,
    },
    markers::{Class, InRegion, Placed, Saved},
    plugin::{SavestonePlugin, SavestoneSystems},
    relation::Related,
    resource::Savestone,
    restores::{Restores, world_is_whole},
    world::SaveWorldExt,
};
#[cfg(feature = "dialogue")]
pub use {self::dialogue::DialogueDirector, savestone::dialogue::DialogueContributor};

/// What most games need. The rest is in the crate root, and in [`savestone`].
pub mod prelude {
    pub use crate::{
        Class, InRegion, Key, LoadFinished, LoadRequest, Placed, PlaythroughErased, RegionEntered,
        RegionLeft, RegionName, RequestId, RequestProgress, Restored, Restores, SaveAppExt,
        SaveCommandsExt, SaveFinished, SaveKind, SaveRequest, SaveWorldExt, Saved, SavedType,
        SavesListed, Savestone, SavestonePlugin, SavestoneSystems, SlotInfo, Visit,
    };
}

/// Keeps the extension traits free to gain methods.
mod sealed {
    pub trait Sealed {}

    impl Sealed for bevy_app::App {}
    impl Sealed for bevy_ecs::system::Commands<'_, '_> {}
    impl Sealed for bevy_ecs::world::World {}
}
