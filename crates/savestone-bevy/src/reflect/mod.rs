//! Storing a type through `Reflect`.

#[cfg(feature = "asset")]
mod handles;
#[cfg(not(feature = "asset"))]
mod no_handles;
mod opt_in;
mod read;
mod stored;
mod types;
mod walk;

#[cfg(not(feature = "asset"))]
use self::no_handles as handles;
pub(crate) use self::opt_in::register_opted_in;
pub use self::{
    opt_in::{ReflectSavedComponent, ReflectSavedResource, SavedAs},
    stored::{Reflected, reflected},
};
