//! Storing a type through `Reflect`.

#[cfg(feature = "asset")]
mod handles;
#[cfg(not(feature = "asset"))]
#[path = "no_handles.rs"]
mod handles;
mod opt_in;
mod read;
mod stored;
mod types;
mod walk;

pub(crate) use self::opt_in::register_opted_in;
pub use self::{
    opt_in::{ReflectSavedComponent, ReflectSavedResource, SavedAs},
    stored::{Reflected, reflected},
};
