//! A body is one region or one table in a pack: compressed, and encrypted if the save is.

use bytes::Bytes;

use super::name::PackName;
use crate::{
    Encryption, FORMAT_VERSION, FormatError, Limits, Part, ReadOptions, Region, WriteOptions,
    encryption::{Envelope, Protection},
    wire::{Layout, Packed, Reader, put_varint},
};

/// Tells the keys of a game apart, and says nothing about them.
pub type KeyId = [u8; 8];

/// The key that these options write with.
pub fn key_id(options: &WriteOptions) -> Option<KeyId> {
    options.encryption.as_ref().map(Encryption::key_id)
}

pub(super) fn encode(
    value: &impl Layout,
    part: &Part,
    options: &WriteOptions,
) -> Result<Bytes, FormatError> {
    let packed = Packed::new(value, part, options)?;
    let mut body = Vec::with_capacity(packed.stored_len as usize + 11);
    body.push(packed.compression);
    put_varint(&mut body, packed.raw_len);
    (packed.pieces.iter()).for_each(|piece| body.extend_from_slice(piece));
    Ok(body.into())
}

pub(super) fn decode<T: Layout>(
    body: &Bytes,
    part: &Part,
    limits: &Limits,
) -> Result<T, FormatError> {
    let mut input = Reader::new(body, limits);
    let head = input.byte().and_then(|it| Ok((it, input.number()?)));
    let (compression, raw_len) = head.map_err(|fault| fault.reading(part))?;
    let stored = vec![body.slice(input.position()..)];
    Packed::from_pieces(stored, compression, raw_len).open(part, limits)
}

/// A region's body. It lacks the list of registered types, which the pack's table holds once.
pub fn region_body(
    region: &Region,
    part: &Part,
    options: &WriteOptions,
) -> Result<Bytes, FormatError> {
    let mut bare = Region::new(region.members.clone(), region.blocks.clone());
    bare.data.clone_from(&region.data);
    encode(&bare, part, options)
}

/// The associated data, which ties a body to its pack and its place there.
fn context(name: PackName, offset: u64) -> Vec<u8> {
    let (version, offset) = (FORMAT_VERSION.to_le_bytes(), offset.to_le_bytes());
    [b"pack", &version[..], &name.to_bytes(), &offset].concat()
}

pub(super) fn seal(
    body: Bytes,
    (name, offset): (PackName, u64),
    options: &WriteOptions,
) -> Result<Bytes, FormatError> {
    match &options.encryption {
        Some(encryption) => encryption.wrap(Protection::Encrypted, &context(name, offset), &[body]),
        None => Ok(body),
    }
}

/// Decrypts and authenticates a body of an encrypted pack, which starts at `offset`.
pub fn unseal(
    stored: &Bytes,
    (name, offset): (PackName, u64),
    options: &ReadOptions,
) -> Result<Bytes, FormatError> {
    let envelope = Envelope::parse(stored, &Part::Packs)?;
    let key = envelope.key(options.encryption.as_ref())?;
    envelope.open(
        key,
        Protection::Encrypted,
        &context(name, offset),
        &Part::Packs,
    )
}
