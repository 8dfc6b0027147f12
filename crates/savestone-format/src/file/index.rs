use std::ops::Range;

use bytes::Bytes;

use super::{
    Summary,
    frame::{Descriptor, Frame, check_sizes},
    summary::{Source, clamp},
};
use crate::{
    Compression, Damage, FormatError, History, Limit, Part, ReadOptions, Record,
    encryption::Protection,
    error::Fault,
    packs::PackList,
    wire::{Layout, Reader, Writer},
};

/// The sections that every file has.
pub(super) const REQUIRED: [Part; 3] = [Part::Header, Part::Objects, Part::Directory];

/// The content of the index: every other section's descriptor, in file order.
pub(super) struct Listing(pub(super) Vec<Descriptor>);

impl Layout for Listing {
    fn write(&self, out: &mut Writer<'_>) -> Result<(), Fault> {
        let mut bytes = Vec::with_capacity(self.0.len() * 32);
        self.0
            .iter()
            .for_each(|descriptor| descriptor.write(&mut bytes));
        out.number(self.0.len() as u64);
        out.raw(&bytes);
        Ok(())
    }

    fn read(input: &mut Reader<'_>) -> Result<Self, Fault> {
        input
            .list_under(Limit::Sections, Descriptor::read)
            .map(Self)
    }
}

impl Listing {
    pub(super) fn open(
        frame: &Frame,
        file_id: u64,
        options: &ReadOptions,
    ) -> Result<Self, FormatError> {
        let Self(listed) = frame.open(file_id, options)?;
        listed.iter().try_for_each(Descriptor::check_understood)?;
        check_sizes(listed.iter(), &options.limits)?;
        let has = |part| {
            listed
                .binary_search_by(|found| found.part.cmp(&part))
                .is_ok()
        };
        let valid = listed.is_sorted_by(|a, b| a.part < b.part)
            && REQUIRED.into_iter().all(has)
            && !has(Part::Index);
        if !valid {
            let rule = "sections are missing, repeated or out of order";
            return Err(Damage::Malformed(rule).at(&Part::Index));
        }
        Ok(Self(listed))
    }
}

/// The sections of a file and where they are, for tools and for reading one static model alone.
///
/// ```
/// use savestone_format::{Bytes, Index, ReadOptions, Record, SaveGame, Section, WriteOptions};
///
/// let mut game = SaveGame::default();
/// game.statics.insert("stats".into(), Section::new(Record::opaque("stats", 1, vec![9])));
/// let file = Bytes::from(game.to_bytes(&WriteOptions::default())?);
///
/// let options = ReadOptions::default();
/// let index = Index::read(&file, &options)?; // or by range, through `Summary`
/// let range = index.static_range("stats").expect("it was saved");
/// let bytes = file.slice(range.start as usize..range.end as usize);
/// assert_eq!(index.read_static("stats", bytes, &options)?.bytes, [9][..]);
/// # Ok::<(), savestone_format::FormatError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Index {
    pub(super) source: Source,
    sections: Vec<SectionInfo>,
}

/// One section of a file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SectionInfo {
    descriptor: Descriptor,
    range: Range<u64>,
}

impl SectionInfo {
    /// Its kind and name.
    pub fn part(&self) -> &Part {
        &self.descriptor.part
    }

    /// Where it is in the file, framing included.
    pub fn range(&self) -> Range<u64> {
        self.range.clone()
    }

    /// The size of its body in the file.
    pub fn stored_len(&self) -> u64 {
        self.descriptor.stored_len
    }

    /// The size of its content once decompressed.
    pub fn raw_len(&self) -> u64 {
        self.descriptor.raw_len
    }

    /// How it is compressed, if this build knows the method.
    pub fn compression(&self) -> Option<Compression> {
        Compression::from_code(self.descriptor.compression)
    }

    /// Whether reading it takes the key.
    pub fn is_encrypted(&self) -> bool {
        self.descriptor.protection == Protection::Encrypted
    }
}

impl Summary {
    /// Reads the bytes of [`index_range`](Self::index_range). This needs no key.
    pub fn read_index(&self, bytes: Bytes, options: &ReadOptions) -> Result<Index, FormatError> {
        let source = self.source.clone();
        let preamble = source.preamble;
        let frame = source.frame(&bytes, preamble.index(), &Part::Index, options)?;
        let Listing(mut listed) = Listing::open(&frame, preamble.file_id, options)?;
        let position = listed.partition_point(|descriptor| descriptor.part < Part::Index);
        listed.insert(position, frame.descriptor);

        let mut end = preamble.header().start;
        let place = |descriptor: Descriptor| {
            let start = end;
            end = end.saturating_add(descriptor.frame_len());
            SectionInfo {
                descriptor,
                range: start..end,
            }
        };
        let sections: Vec<_> = listed.into_iter().map(place).collect();
        let fits = sections[0].range == preamble.header()
            && sections[position].range == preamble.index()
            && end.checked_add(preamble.spares_len()) == Some(preamble.file_len);
        if !fits {
            return Err(Damage::Malformed("its sizes do not add up to the file's").at(&Part::Index));
        }
        let index = Index { source, sections };
        if index.packs_range().is_some() != self.has_packs() {
            let rule = "the header and the list of sections disagree about it";
            return Err(Damage::Malformed(rule).at(&Part::Packs));
        }
        Ok(index)
    }
}

impl Index {
    /// Reads the index from a whole file. This needs no key, and checks no section after the index.
    pub fn read(file: &[u8], options: &ReadOptions) -> Result<Self, FormatError> {
        let summary = Summary::read(file, options)?;
        let bytes = &file[clamp(&summary.index_range(), file.len())];
        summary.read_index(Bytes::copy_from_slice(bytes), options)
    }

    /// Every section, in file order. Only the 48-byte preamble before them and the spare header and
    /// index after them are left out.
    pub fn sections(&self) -> &[SectionInfo] {
        &self.sections
    }

    /// Where the static model with this name is, if the save has it.
    pub fn static_range(&self, name: &str) -> Option<Range<u64>> {
        self.find(&Part::Static(name.into()))
            .map(SectionInfo::range)
    }

    /// Reads the bytes of [`static_range`](Self::static_range).
    pub fn read_static(
        &self,
        name: &str,
        bytes: Bytes,
        options: &ReadOptions,
    ) -> Result<Record, FormatError> {
        self.open(&Part::Static(name.into()), &bytes, options)
    }

    /// Where the history is, if the save has one.
    pub fn history_range(&self) -> Option<Range<u64>> {
        self.find(&Part::History).map(SectionInfo::range)
    }

    /// Reads the bytes of [`history_range`](Self::history_range), for [`History::of`].
    pub fn read_history(
        &self,
        bytes: Bytes,
        options: &ReadOptions,
    ) -> Result<History, FormatError> {
        self.open(&Part::History, &bytes, options)
    }

    /// Where the list of packs is, if the save has one. Hidden, like all of [`packs`](crate::packs).
    #[doc(hidden)]
    pub fn packs_range(&self) -> Option<Range<u64>> {
        self.find(&Part::Packs).map(SectionInfo::range)
    }

    /// Reads the bytes of [`packs_range`](Self::packs_range). This needs no key.
    #[doc(hidden)]
    pub fn read_packs(&self, bytes: Bytes, options: &ReadOptions) -> Result<PackList, FormatError> {
        self.open_unkeyed(&Part::Packs, &bytes, options)
    }

    fn open<T: Layout>(
        &self,
        part: &Part,
        bytes: &Bytes,
        options: &ReadOptions,
    ) -> Result<T, FormatError> {
        self.source.key.clone()?;
        self.open_unkeyed(part, bytes, options)
    }

    fn open_unkeyed<T: Layout>(
        &self,
        part: &Part,
        bytes: &Bytes,
        options: &ReadOptions,
    ) -> Result<T, FormatError> {
        let info = self.find(part).ok_or_else(|| Damage::Missing.at(part))?;
        self.frame(info, bytes, options)?
            .open(self.source.preamble.file_id, options)
    }

    fn find(&self, part: &Part) -> Option<&SectionInfo> {
        let position = self
            .sections
            .binary_search_by(|info| info.part().cmp(part))
            .ok()?;
        self.sections.get(position)
    }

    pub(super) fn frame(
        &self,
        info: &SectionInfo,
        bytes: &Bytes,
        options: &ReadOptions,
    ) -> Result<Frame, FormatError> {
        let frame = self
            .source
            .frame(bytes, info.range(), info.part(), options)?;
        if frame.descriptor != info.descriptor {
            return Err(Damage::Misplaced.at(info.part()));
        }
        Ok(frame)
    }
}
