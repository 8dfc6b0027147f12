//! Lines in and lines out.

mod input;
mod screen;

pub(crate) use input::Input;
pub use screen::{Line, Tone};
pub(crate) use screen::{Screen, quoted};
