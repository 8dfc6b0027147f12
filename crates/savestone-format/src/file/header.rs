//! The header's frame, with its optionally encrypted menu.

use super::frame::{Frame, file_context};
use crate::{
    Damage, FormatError, Header, Limit, Part, ReadOptions, WriteOptions,
    encryption::{Envelope, Protection},
    wire::{Menu, Packed, Reader, WireHeader},
};

/// The menu's associated data. It differs from every frame's, which has a nonzero kind in place
/// of the zero.
fn menu_context(file_id: u64) -> Vec<u8> {
    let mut context = file_context(file_id);
    context.push(0);
    context
}

pub(super) fn pack(
    header: &Header,
    has_packs: bool,
    file_id: u64,
    options: &WriteOptions,
) -> Result<Packed, FormatError> {
    let menu = Packed::uncompressed(&Menu(header.clone()), &Part::Header, &options.limits)?;
    let sealer = options
        .encryption
        .as_ref()
        .filter(|encryption| encryption.seals_header);
    let wire = WireHeader {
        guard: header.clone(),
        has_packs,
        menu_is_encrypted: sealer.is_some(),
        menu: match sealer {
            Some(sealer) => {
                sealer.wrap(Protection::Encrypted, &menu_context(file_id), &menu.pieces)?
            }
            None => menu.joined(),
        },
    };
    Packed::uncompressed(&wire, &Part::Header, &options.limits)
}

/// What the header's frame holds.
#[derive(Clone, Debug)]
pub(super) struct Opened {
    pub(super) header: Header,
    /// Whether its menu stayed sealed for want of the key.
    pub(super) is_sealed: bool,
    pub(super) has_packs: bool,
}

pub(super) fn open(
    frame: &Frame,
    file_id: u64,
    options: &ReadOptions,
) -> Result<Opened, FormatError> {
    let part = &Part::Header;
    let limits = &options.limits;
    (limits.check(Limit::HeaderBytes, frame.descriptor.raw_len))
        .map_err(|over| over.reading(part))?;
    let WireHeader {
        guard: mut header,
        has_packs,
        menu_is_encrypted,
        mut menu,
    } = frame.open(file_id, options)?;
    let opened = |header, is_sealed| Opened {
        header,
        is_sealed,
        has_packs,
    };
    if menu_is_encrypted {
        let envelope = Envelope::parse(&menu, part)?;
        let key = match (
            envelope.key(options.encryption.as_ref()),
            frame.check_key(options),
        ) {
            (Ok(key), _) => key,
            (Err(_), Err(_)) => return Ok(opened(header, true)),
            (Err(_), Ok(())) => return Err(Damage::Altered.at(part)),
        };
        menu = envelope.open(key, Protection::Encrypted, &menu_context(file_id), part)?;
    }
    Reader::whole::<Menu>(&menu, limits)
        .map_err(|fault| fault.reading(part))?
        .fill(&mut header);
    Ok(opened(header, false))
}
