use std::ops::Range;

use super::{FORMAT_VERSION, MARKER};
use crate::{Damage, FormatError, Limit, Limits, Part, TooNew, wire::checksum};

/// A transfer in text mode changes the high bit or the line ending, and so is detected.
const MAGIC: [u8; 8] = *b"\x8fSAVST\r\n";
const CHECKED_LEN: usize = 40;
pub(super) const PREAMBLE_LEN: usize = CHECKED_LEN + 8;

/// The start of a file. Its length and the places of the magic, version and checksum are the same
/// in every format version, which is how a newer file is told from a damaged one.
#[derive(Clone, Copy, Debug)]
pub(super) struct Preamble {
    pub(super) header_len: u32,
    pub(super) thumbnail_len: u32,
    pub(super) index_len: u32,
    pub(super) file_len: u64,
    pub(super) file_id: u64,
}

fn field<const N: usize>(bytes: &[u8; PREAMBLE_LEN], offset: usize) -> [u8; N] {
    std::array::from_fn(|position| bytes[offset + position])
}

/// Whether the checksum holds, if the first bytes are taken to be the magic.
fn checksum_holds(bytes: &[u8; PREAMBLE_LEN]) -> bool {
    let mut checked: [u8; CHECKED_LEN] = field(bytes, 0);
    checked[..MAGIC.len()].copy_from_slice(&MAGIC);
    checksum(&checked).to_le_bytes() == field(bytes, CHECKED_LEN)
}

/// Whether a file without the magic was a save all the same.
fn was_a_save(file: &[u8]) -> bool {
    let matching = file
        .iter()
        .zip(MAGIC)
        .filter(|&(&found, magic)| found == magic)
        .count();
    let Some((preamble, rest)) = file.split_first_chunk::<PREAMBLE_LEN>() else {
        return matching >= 6;
    };
    // Zeros are what a file system leaves of data that it lost.
    matching >= 6 || checksum_holds(preamble) || rest.starts_with(&MARKER) || *preamble == [0; _]
}

impl Preamble {
    pub(super) fn write(&self, out: &mut Vec<u8>) {
        let start = out.len();
        out.extend(MAGIC);
        for number in [
            FORMAT_VERSION,
            self.header_len,
            self.thumbnail_len,
            self.index_len,
        ] {
            out.extend(number.to_le_bytes());
        }
        out.extend(self.file_len.to_le_bytes());
        out.extend(self.file_id.to_le_bytes());
        out.extend(checksum(&out[start..]).to_le_bytes());
    }

    pub(super) fn read(file: &[u8], limits: &Limits) -> Result<Self, FormatError> {
        if file.is_empty() {
            return Err(FormatError::Empty);
        }
        if !file.starts_with(&MAGIC) && !MAGIC.starts_with(file) {
            return Err(if was_a_save(file) {
                Damage::Checksum.at(&Part::Preamble)
            } else {
                FormatError::Foreign
            });
        }
        let bytes = file.first_chunk().ok_or(FormatError::CutShort {
            expected: PREAMBLE_LEN as u64,
            actual: file.len() as u64,
        })?;
        if !checksum_holds(bytes) {
            return Err(Damage::Checksum.at(&Part::Preamble));
        }
        let version = u32::from_le_bytes(field(bytes, 8));
        if version > FORMAT_VERSION {
            return Err(TooNew::Format {
                stored: version,
                current: FORMAT_VERSION,
            }
            .into());
        }
        let preamble = Self::unchecked(bytes);
        if version == 0 || preamble.index().end > preamble.file_len {
            return Err(Damage::Malformed("their numbers are impossible").at(&Part::Preamble));
        }
        preamble.check(limits)?;
        Ok(preamble)
    }

    pub(super) fn unchecked(bytes: &[u8; PREAMBLE_LEN]) -> Self {
        Self {
            header_len: u32::from_le_bytes(field(bytes, 12)),
            thumbnail_len: u32::from_le_bytes(field(bytes, 16)),
            index_len: u32::from_le_bytes(field(bytes, 20)),
            file_len: u64::from_le_bytes(field(bytes, 24)),
            file_id: u64::from_le_bytes(field(bytes, 32)),
        }
    }

    pub(super) fn check(&self, limits: &Limits) -> Result<(), FormatError> {
        limits.check_file_len(self.file_len)?;
        (limits.check(Limit::HeaderBytes, self.header_len.into()))
            .map_err(|over| over.reading(&Part::Header))
    }

    pub(super) fn check_len(&self, actual: u64) -> Result<(), FormatError> {
        if actual < self.file_len {
            return Err(self.cut_short(actual));
        }
        if actual > self.file_len {
            return Err(Damage::Malformed("it is longer than when it was saved").at(&Part::File));
        }
        Ok(())
    }

    pub(super) fn cut_short(&self, actual: u64) -> FormatError {
        FormatError::CutShort {
            expected: self.file_len,
            actual,
        }
    }

    pub(super) fn header(&self) -> Range<u64> {
        PREAMBLE_LEN as u64..PREAMBLE_LEN as u64 + u64::from(self.header_len)
    }

    pub(super) fn thumbnail(&self) -> Range<u64> {
        self.header().end..self.header().end + u64::from(self.thumbnail_len)
    }

    pub(super) fn index(&self) -> Range<u64> {
        self.thumbnail().end..self.thumbnail().end + u64::from(self.index_len)
    }

    /// The length of the spare copies of the header and the index, which end the file.
    pub(super) fn spares_len(&self) -> u64 {
        u64::from(self.header_len) + u64::from(self.index_len)
    }
}
