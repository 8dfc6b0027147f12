//! The content of each kind of section as bytes, and its compression.
//!
//! Layouts are spelled out field by field, so that changing a type cannot change the file.

mod chunks;
mod header;
mod history;
mod packed;
mod reader;
mod records;
mod world;
mod writer;

pub(crate) use header::{Menu, WireHeader};
pub(crate) use packed::{Packed, checksum, map_in_parallel};
pub(crate) use reader::{Reader, take_varint};
pub(crate) use writer::{Writer, put_varint};

use crate::error::Fault;

/// A value with a fixed layout. `write` refuses whatever `read` would.
pub(crate) trait Layout: Sized {
    fn write(&self, out: &mut Writer<'_>) -> Result<(), Fault>;

    fn read(input: &mut Reader<'_>) -> Result<Self, Fault>;

    /// A cheap guess at the encoded size, to decide whether threads are worth waking.
    fn weight(&self) -> usize {
        0
    }
}
