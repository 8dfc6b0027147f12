//! A frame is one section in a file: a head that says what and whose it is, and a body.

use std::{ops::Range, sync::Arc};

use bytes::Bytes;
use twox_hash::XxHash3_64;

use super::{FORMAT_VERSION, MARKER, preamble::Preamble};
use crate::{
    Compression, Damage, Encryption, FormatError, Limit, Limits, Part, ReadOptions, TooNew,
    encryption::{Envelope, Protection},
    error::Fault,
    wire::{Layout, Packed, Reader, checksum, put_varint},
};

/// What a head holds besides its descriptor: the marker, the file's id and the head's checksum.
const HEAD_OVERHEAD: u64 = 4 + 8 + 8;

/// Seeded with the version, so that salvage never takes another version's frames for ours.
pub(super) fn head_checksum(head: &[u8]) -> u64 {
    XxHash3_64::oneshot_with_seed(FORMAT_VERSION.into(), head)
}

/// All that is known of a section without its body. The frame and the index each hold a copy.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Descriptor {
    pub(super) part: Part,
    pub(super) skippable: bool,
    pub(super) protection: Protection,
    pub(super) compression: u8,
    pub(super) raw_len: u64,
    pub(super) stored_len: u64,
    pub(super) checksum: u64,
}

impl Descriptor {
    /// Writes the fields that are known before the body is encrypted.
    fn write_identity(&self, out: &mut Vec<u8>) {
        let name = self.part.name();
        put_varint(out, self.part.code().into());
        put_varint(out, name.len() as u64);
        out.extend_from_slice(name.as_bytes());
        out.extend([
            self.skippable.into(),
            self.protection as u8,
            self.compression,
        ]);
        put_varint(out, self.raw_len);
    }

    pub(super) fn write(&self, out: &mut Vec<u8>) {
        self.write_identity(out);
        put_varint(out, self.stored_len);
        out.extend(self.checksum.to_le_bytes());
    }

    pub(super) fn read(input: &mut Reader<'_>) -> Result<Self, Fault> {
        use Protection::{Authenticated, Encrypted, Plain};
        let (kind, name) = (input.number()?, input.name()?);
        let part = Part::from_code(kind, name)
            .ok_or(Fault::Broken("a section's kind does not fit its name"))?;
        let skippable = input.flag()?;
        // The first release lets a program write a skippable section of any higher kind.
        let is_packs = kind == Part::PACKS_CODE && name.is_empty() && !skippable;
        Ok(Self {
            part: if is_packs { Part::Packs } else { part },
            skippable,
            protection: input.choice(&[Plain, Authenticated, Encrypted])?,
            compression: input.byte()?,
            raw_len: input.number()?,
            stored_len: input.number()?,
            checksum: u64::from_le_bytes(input.array()?),
        })
    }

    /// The length of the whole frame: head and body.
    pub(super) fn frame_len(&self) -> u64 {
        let mut written = Vec::with_capacity(64);
        self.write(&mut written);
        (HEAD_OVERHEAD + written.len() as u64).saturating_add(self.stored_len)
    }

    /// The associated data for encryption, which ties a body to its file, name and compression.
    pub(super) fn context(&self, file_id: u64) -> Vec<u8> {
        let mut context = file_context(file_id);
        self.write_identity(&mut context);
        context
    }

    pub(super) fn check_understood(&self) -> Result<(), TooNew> {
        match self.part {
            Part::Unknown { .. } if self.skippable => Ok(()),
            Part::Unknown { kind, .. } => Err(TooNew::SectionKind { kind }),
            _ if Compression::from_code(self.compression).is_some() => Ok(()),
            _ => Err(TooNew::Compression {
                method: self.compression,
            }),
        }
    }
}

pub(super) fn file_context(file_id: u64) -> Vec<u8> {
    [&FORMAT_VERSION.to_le_bytes()[..], &file_id.to_le_bytes()].concat()
}

/// Checks the limits that descriptors alone decide, for reading and writing alike.
pub(super) fn check_sizes<'a>(
    descriptors: impl Iterator<Item = &'a Descriptor>,
    limits: &Limits,
) -> Result<(), FormatError> {
    let (mut count, mut total) = (0, 0u64);
    for Descriptor { part, raw_len, .. } in descriptors {
        (limits.check(Limit::NameBytes, part.name().len() as u64))
            .and(limits.check(Limit::SectionBytes, *raw_len))
            .map_err(|over| over.reading(part))?;
        count += 1;
        total = total.saturating_add(*raw_len);
    }
    (limits.check(Limit::Sections, count))
        .and(limits.check(Limit::TotalBytes, total))
        .map_err(|over| over.reading(&Part::File))
}

/// The head of a frame, whose checksum may or may not hold.
pub(super) struct Head {
    pub(super) file_id: u64,
    pub(super) descriptor: Descriptor,
    pub(super) len: usize,
    pub(super) intact: bool,
}

impl Head {
    pub(super) fn parse(bytes: &Bytes, limits: &Limits) -> Option<Self> {
        let mut input = Reader::new(bytes, limits);
        input.array().ok().filter(|marker| *marker == MARKER)?;
        let file_id = u64::from_le_bytes(input.array().ok()?);
        let descriptor = Descriptor::read(&mut input).ok()?;
        let expected = head_checksum(&bytes[..input.position()]);
        let intact = u64::from_le_bytes(input.array().ok()?) == expected;
        Some(Self {
            file_id,
            descriptor,
            len: input.position(),
            intact,
        })
    }
}

/// A frame whose checksums hold, or one about to be written.
pub(super) struct Frame {
    pub(super) descriptor: Descriptor,
    pub(super) body: Packed,
}

impl Frame {
    pub(super) fn new(part: Part, body: Packed) -> Self {
        let descriptor = Descriptor {
            skippable: part.code() > Part::LAST_KNOWN_CODE && part != Part::Packs,
            part,
            protection: Protection::Plain,
            compression: body.compression,
            raw_len: body.raw_len,
            stored_len: body.stored_len,
            checksum: body.checksum,
        };
        Self { descriptor, body }
    }

    pub(super) fn protect(
        self,
        protection: Protection,
        encryption: &Encryption,
        file_id: u64,
    ) -> Result<Self, FormatError> {
        let Self { descriptor, body } = self;
        let context = Descriptor {
            protection,
            ..descriptor.clone()
        }
        .context(file_id);
        let envelope = encryption.wrap(protection, &context, &body.pieces)?;
        let body = Packed::from_pieces(vec![envelope], body.compression, body.raw_len);
        let mut frame = Self::new(descriptor.part, body);
        frame.descriptor.protection = protection;
        Ok(frame)
    }

    pub(super) fn write(&self, file_id: u64, out: &mut Vec<u8>) {
        let start = out.len();
        out.extend(MARKER);
        out.extend(file_id.to_le_bytes());
        self.descriptor.write(out);
        out.extend(head_checksum(&out[start..]).to_le_bytes());
        self.body
            .pieces
            .iter()
            .for_each(|piece| out.extend_from_slice(piece));
    }

    /// The frame with this head, if `body` matches its checksum.
    pub(super) fn verified(descriptor: Descriptor, body: Bytes) -> Option<Self> {
        let Descriptor {
            compression,
            raw_len,
            stored_len,
            checksum: expected,
            ..
        } = descriptor;
        (checksum(&body) == expected).then(|| Self {
            descriptor,
            body: Packed {
                pieces: Arc::new([body]),
                compression,
                raw_len,
                stored_len,
                checksum: expected,
            },
        })
    }

    /// Reads the frame of `part`, from `bytes` that were asked for as `range` of the file.
    pub(super) fn read(
        bytes: &Bytes,
        range: Range<u64>,
        part: &Part,
        preamble: &Preamble,
        limits: &Limits,
    ) -> Result<Self, FormatError> {
        let len = range.end - range.start;
        if (bytes.len() as u64) < len {
            return Err(preamble.cut_short(range.start + bytes.len() as u64));
        }
        let head = Head::parse(bytes, limits).filter(|head| head.intact);
        let head = head.ok_or_else(|| Damage::Checksum.at(part))?;
        if head.file_id != preamble.file_id
            || head.descriptor.part != *part
            || head.descriptor.frame_len() != len
        {
            return Err(Damage::Misplaced.at(part));
        }
        let body = bytes.slice(head.len..len as usize);
        Self::verified(head.descriptor, body).ok_or_else(|| Damage::Checksum.at(part))
    }

    pub(super) fn is_plain(&self) -> bool {
        self.descriptor.protection == Protection::Plain
    }

    /// Fails if `options` lack this frame's key, or refuse it for not being encrypted.
    pub(super) fn check_key(&self, options: &ReadOptions) -> Result<(), FormatError> {
        match &options.encryption {
            encryption if !self.is_plain() => self.envelope()?.key(encryption.as_ref()).map(drop),
            Some(encryption) if !encryption.accepts_plain => Err(FormatError::NotEncrypted),
            _ => Ok(()),
        }
    }

    fn envelope(&self) -> Result<Envelope, FormatError> {
        Envelope::parse(&self.body.joined(), &self.descriptor.part)
    }

    /// The body, decrypted and authenticated. One that is not encrypted is given even without the
    /// key, unauthenticated, so a caller that must trust it calls `check_key` as well.
    pub(super) fn unprotect(
        &self,
        file_id: u64,
        options: &ReadOptions,
    ) -> Result<Packed, FormatError> {
        if self.is_plain() {
            return Ok(self.body.clone());
        }
        let Descriptor {
            ref part,
            protection,
            compression,
            raw_len,
            ..
        } = self.descriptor;
        let envelope = self.envelope()?;
        let message = match envelope.key(options.encryption.as_ref()) {
            Ok(key) => envelope.open(key, protection, &self.descriptor.context(file_id), part)?,
            Err(_) if protection == Protection::Authenticated => envelope.message,
            Err(error) => return Err(error),
        };
        Ok(Packed::from_pieces(vec![message], compression, raw_len))
    }

    pub(super) fn open<T: Layout>(
        &self,
        file_id: u64,
        options: &ReadOptions,
    ) -> Result<T, FormatError> {
        self.unprotect(file_id, options)?
            .open(&self.descriptor.part, &options.limits)
    }

    /// Fails unless this frame is protected as the file's header is. If the key opens the header
    /// and not this frame, the frame was put there afterwards.
    pub(super) fn check_like_header(
        &self,
        file_is_plain: bool,
        header_key: &Result<(), FormatError>,
        options: &ReadOptions,
    ) -> Result<(), FormatError> {
        if self.is_plain() != file_is_plain
            || (header_key.is_ok() && self.check_key(options).is_err())
        {
            return Err(Damage::Altered.at(&self.descriptor.part));
        }
        Ok(())
    }
}
