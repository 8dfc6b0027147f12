#![doc = include_str!("../README.md")]

mod commands;
mod error;
mod game;
mod terminal;

pub use commands::run;
pub use error::Error;
pub use game::{DATA_VERSION, Digest, Game};
pub use terminal::{Line, Tone};
