use std::ops::Range;

use bytes::Bytes;

use super::{SectionInfo, Summary, frame::Frame, scan, summary::clamp};
use crate::{
    Damage, FormatError, Limits, Part, ReadOptions, SaveGame, Section, UnknownSection,
    packs::PackList,
    wire::{Packed, map_in_parallel},
};

impl SaveGame {
    /// Reads a file, verifying every checksum.
    ///
    /// Statics, objects, the directory and regions stay packed, sharing `file`'s buffer, until they
    /// are [opened](Section::open). Whether the game's own version numbers are too new is for the
    /// caller to ask, with [`Versions::newer_than`](crate::Versions::newer_than).
    ///
    /// # Errors
    /// If the file is [damaged](FormatError::is_damaged), foreign, too new or over a limit, or if
    /// `options` lack its key. [`FormatError::NeedsPacks`] for the slot file of a packed save, which
    /// only a store can load.
    pub fn from_bytes(file: Bytes, options: &ReadOptions) -> Result<Self, FormatError> {
        match read_slot_file(file, options)? {
            (game, None) => Ok(game),
            (_, Some(_)) => Err(FormatError::NeedsPacks),
        }
    }

    pub(super) fn insert(
        &mut self,
        part: Part,
        packed: Packed,
        limits: &Limits,
    ) -> Result<(), FormatError> {
        match part.clone() {
            Part::Thumbnail => self.thumbnail = Some(packed.open(&part, limits)?),
            Part::Static(name) => {
                self.statics
                    .insert(name, Section::from_packed(part, packed));
            }
            Part::Contributor(id) => {
                self.contributors.insert(id, packed.open(&part, limits)?);
            }
            Part::Objects => self.objects = Section::from_packed(part, packed),
            Part::Directory => self.directory = Section::from_packed(part, packed),
            Part::Region(name) => {
                self.regions
                    .insert(name, Section::from_packed(part, packed));
            }
            Part::History => self.stored_history = Some(packed.open(&part, limits)?),
            Part::Unknown { kind, name } => self.unknown.push(UnknownSection {
                kind,
                name,
                compression: packed.compression,
                raw_len: packed.raw_len,
                stored: packed.joined(),
            }),
            Part::File
            | Part::Preamble
            | Part::Header
            | Part::Index
            | Part::Spares
            | Part::Packs => {}
        }
        Ok(())
    }
}

/// [`SaveGame::from_bytes`], for a file that may have packs. The game lacks all that those hold.
pub fn read_slot_file(
    file: Bytes,
    options: &ReadOptions,
) -> Result<(SaveGame, Option<PackList>), FormatError> {
    let (summary, frames) = verified_frames(&file, options)?;
    summary.check_key()?;
    let file_id = summary.source.preamble.file_id;
    let to_decrypt = if summary.is_encrypted() {
        summary.file_len()
    } else {
        0
    };
    let sections = map_in_parallel(frames, to_decrypt, |frame| {
        Ok((frame.unprotect(file_id, options)?, frame.descriptor.part))
    })?;
    let mut game = SaveGame {
        header: summary.into_header(),
        ..SaveGame::default()
    };
    let mut packs = None;
    for (packed, part) in sections {
        match part {
            Part::Packs => packs = Some(packed.open(&part, &options.limits)?),
            part => game.insert(part, packed, &options.limits)?,
        }
    }
    Ok((game, packs))
}

/// Checks that every byte of a file is as it was written. It needs no key, and decompresses nothing.
///
/// ```
/// use savestone_format::{Limits, SaveGame, WriteOptions, verify_checksums};
///
/// let mut file = SaveGame::default().to_bytes(&WriteOptions::default())?;
/// assert!(verify_checksums(&file.clone().into(), &Limits::default()).is_ok());
/// file[100] ^= 1;
/// assert!(verify_checksums(&file.into(), &Limits::default()).is_err());
/// # Ok::<(), savestone_format::FormatError>(())
/// ```
pub fn verify_checksums(file: &Bytes, limits: &Limits) -> Result<(), FormatError> {
    verified_frames(
        file,
        &ReadOptions {
            limits: *limits,
            encryption: None,
        },
    )
    .map(drop)
}

fn verified_frames(
    file: &Bytes,
    options: &ReadOptions,
) -> Result<(Summary, Vec<Frame>), FormatError> {
    let summary = Summary::read(file, options).map_err(|error| match error {
        FormatError::Foreign if scan::ends_like_a_save(file, &options.limits) => {
            Damage::Checksum.at(&Part::Preamble)
        }
        error => error,
    })?;
    summary.check_len(file.len() as u64)?;
    let slice = |range: Range<u64>| file.slice(clamp(&range, file.len()));
    let index = summary.read_index(slice(summary.index_range()), options)?;
    let read = |info: &SectionInfo| index.frame(info, &slice(info.range()), options);
    let frames = index
        .sections()
        .iter()
        .map(read)
        .collect::<Result<_, _>>()?;

    let preamble = summary.source.preamble;
    let spares = slice(preamble.file_len - preamble.spares_len()..preamble.file_len);
    if spares.strip_prefix(&slice(preamble.header())[..]) != Some(&slice(preamble.index())) {
        return Err(Damage::Checksum.at(&Part::Spares));
    }
    Ok((summary, frames))
}
