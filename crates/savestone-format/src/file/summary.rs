use std::ops::Range;

use bytes::Bytes;

use super::{frame::Frame, header, preamble::Preamble};
use crate::{Damage, FormatError, Header, Limits, Part, ReadOptions, Thumbnail};

/// What the start of a file says: enough for a load menu, and for finding the other parts.
///
/// Nothing here does I/O. Each `*_range` method says which bytes of the file to fetch, and the
/// matching `read_*` method verifies and decodes them. Damage elsewhere goes unseen.
///
/// ```
/// use savestone_format::{Bytes, ReadOptions, SaveGame, Summary, Thumbnail, WriteOptions};
///
/// let mut game = SaveGame::default();
/// game.header.title = "Chapter 2".into();
/// game.thumbnail = Some(Thumbnail::new("image/png", vec![1, 2, 3]));
/// let file = game.to_bytes(&WriteOptions::default())?;
/// let fetch = |start: u64, end: u64| {
///     Bytes::copy_from_slice(&file[start as usize..file.len().min(end as usize)])
/// };
///
/// let options = ReadOptions::default();
/// let mut prefix = fetch(0, Summary::PREFIX_LEN);
/// let needed = Summary::needed_len(&prefix, &options.limits)?;
/// if needed > prefix.len() as u64 {
///     prefix = fetch(0, needed);
/// }
/// let summary = Summary::read(&prefix, &options)?;
/// summary.check_len(file.len() as u64)?;
/// assert_eq!(summary.header().title, "Chapter 2");
///
/// if let Some(range) = summary.thumbnail_range() {
///     let thumbnail = summary.read_thumbnail(fetch(range.start, range.end), &options)?;
///     assert_eq!(thumbnail.bytes, [1, 2, 3][..]);
/// }
/// # Ok::<(), savestone_format::FormatError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Summary {
    opened: header::Opened,
    pub(super) source: Source,
}

/// What the preamble and the header say about a file, against which its other frames are checked.
#[derive(Clone, Debug)]
pub(super) struct Source {
    pub(super) preamble: Preamble,
    is_plain: bool,
    /// Whether the options had the header's key.
    pub(super) key: Result<(), FormatError>,
}

impl Source {
    /// Reads the frame of `part` from the bytes of `range`.
    pub(super) fn frame(
        &self,
        bytes: &Bytes,
        range: Range<u64>,
        part: &Part,
        options: &ReadOptions,
    ) -> Result<Frame, FormatError> {
        let frame = Frame::read(bytes, range, part, &self.preamble, &options.limits)?;
        frame.check_like_header(self.is_plain, &self.key, options)?;
        Ok(frame)
    }
}

/// The part of `range` that lies within `len` bytes.
pub(super) fn clamp(range: &Range<u64>, len: usize) -> Range<usize> {
    let clamp = |offset: u64| offset.min(len as u64) as usize;
    clamp(range.start)..clamp(range.end)
}

impl Summary {
    /// How many bytes to fetch first. Nearly every header ends within them.
    pub const PREFIX_LEN: u64 = 4096;

    /// How long a prefix [`read`](Self::read) needs, judging by a shorter one of at least 48 bytes.
    pub fn needed_len(prefix: &[u8], limits: &Limits) -> Result<u64, FormatError> {
        Ok(Preamble::read(prefix, limits)?.header().end)
    }

    /// Verifies and reads the header from the start of a file, or from all of it.
    ///
    /// This succeeds without the right key too, since guards need the versions and lineage of any
    /// file. See [`check_key`](Self::check_key).
    pub fn read(prefix: &[u8], options: &ReadOptions) -> Result<Self, FormatError> {
        let preamble = Preamble::read(prefix, &options.limits)?;
        let range = preamble.header();
        let bytes = Bytes::copy_from_slice(&prefix[clamp(&range, prefix.len())]);
        let frame = Frame::read(&bytes, range, &Part::Header, &preamble, &options.limits)?;
        let opened = header::open(&frame, preamble.file_id, options)?;
        let source = Source {
            preamble,
            is_plain: frame.is_plain(),
            key: frame.check_key(options),
        };
        Ok(Self { opened, source })
    }

    /// The header. If it [is sealed](Self::is_sealed), the fields for menus are empty.
    pub fn header(&self) -> &Header {
        &self.opened.header
    }

    /// Gives up the header.
    pub fn into_header(self) -> Header {
        self.opened.header
    }

    /// The length that the file was written with.
    pub fn file_len(&self) -> u64 {
        self.source.preamble.file_len
    }

    /// Fails if a file of `actual` bytes is cut short or has grown.
    pub fn check_len(&self, actual: u64) -> Result<(), FormatError> {
        self.source.preamble.check_len(actual)
    }

    /// Whether the file is encrypted.
    pub fn is_encrypted(&self) -> bool {
        !self.source.is_plain
    }

    /// Whether the title, level, play time, game version and content list could not be read, for
    /// want of the key.
    pub fn is_sealed(&self) -> bool {
        self.opened.is_sealed
    }

    /// Whether the file is the slot of a save that keeps its unloaded regions in packs.
    pub fn has_packs(&self) -> bool {
        self.opened.has_packs
    }

    /// Fails as a load would if the key is missing or wrong, or if the file is plain and must not
    /// be. The header has then passed its checksum, but is not authenticated.
    pub fn check_key(&self) -> Result<(), FormatError> {
        self.source.key.clone()
    }

    /// Where the thumbnail is, if there is one.
    pub fn thumbnail_range(&self) -> Option<Range<u64>> {
        Some(self.source.preamble.thumbnail()).filter(|range| !range.is_empty())
    }

    /// Reads the bytes of [`thumbnail_range`](Self::thumbnail_range).
    pub fn read_thumbnail(
        &self,
        bytes: Bytes,
        options: &ReadOptions,
    ) -> Result<Thumbnail, FormatError> {
        let part = &Part::Thumbnail;
        let range = self
            .thumbnail_range()
            .ok_or_else(|| Damage::Missing.at(part))?;
        self.source
            .frame(&bytes, range, part, options)?
            .open(self.source.preamble.file_id, options)
    }

    /// Where the list of sections is.
    pub fn index_range(&self) -> Range<u64> {
        self.source.preamble.index()
    }
}
