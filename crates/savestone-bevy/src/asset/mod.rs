//! Asset handles: storing them, and waiting for those that a load has started.

mod handle;
mod loading;

#[cfg(feature = "reflect")]
pub(crate) use self::handle::Source;
pub(crate) use self::loading::install;
pub use self::{
    handle::{StoredHandle, by_asset_path},
    loading::AssetsLoaded,
};
