use super::{
    frame::{Frame, check_sizes},
    header,
    index::Listing,
    preamble::{PREAMBLE_LEN, Preamble},
};
use crate::{
    ContributorRecord, FormatError, History, Limit, Part, SaveGame, Section, SectionContent,
    UnknownSection, WriteOptions,
    encryption::{Protection, secure_random},
    error::Fault,
    packs::PackList,
    wire::{Packed, map_in_parallel},
};

/// Something that becomes a section.
trait Pack: Sync {
    /// Roughly how many bytes packing has to work through.
    fn work(&self) -> usize {
        0
    }

    fn to_packed(&self, part: &Part, options: &WriteOptions) -> Result<Packed, FormatError>;
}

impl<T: SectionContent> Pack for Section<T> {
    fn work(&self) -> usize {
        self.pending_bytes()
    }

    fn to_packed(&self, part: &Part, options: &WriteOptions) -> Result<Packed, FormatError> {
        self.pack_as(part, options)
    }
}

impl Pack for ContributorRecord {
    fn work(&self) -> usize {
        self.payload.len()
    }

    fn to_packed(&self, part: &Part, options: &WriteOptions) -> Result<Packed, FormatError> {
        Packed::new(self, part, options)
    }
}

impl Pack for History {
    /// It is never compressed, so that a build which carries it writes the same bytes as this one.
    fn to_packed(&self, part: &Part, options: &WriteOptions) -> Result<Packed, FormatError> {
        Packed::uncompressed(self, part, &options.limits)
    }
}

impl Pack for PackList {
    fn to_packed(&self, part: &Part, options: &WriteOptions) -> Result<Packed, FormatError> {
        Packed::new(self, part, options)
    }
}

impl Pack for UnknownSection {
    fn to_packed(&self, part: &Part, _: &WriteOptions) -> Result<Packed, FormatError> {
        Fault::unless(
            self.kind > Part::LAST_KNOWN_CODE,
            "its kind is not an unknown one",
        )
        .map_err(|fault| fault.writing(part))?;
        Ok(Packed::from_pieces(
            vec![self.stored.clone()],
            self.compression,
            self.raw_len,
        ))
    }
}

impl SaveGame {
    /// Writes the game as a file.
    ///
    /// Sections that are packed already are copied; the others are validated, packed on rayon's
    /// pool if they are large, and stay packed. Without encryption, nothing in the file is random.
    ///
    /// # Errors
    /// [`FormatError::Invalid`] or [`FormatError::OverLimit`] if the file would not read back, and
    /// [`FormatError::NoRandomness`] if it cannot be encrypted. The file holds the whole game, so
    /// regions that are in packs are read, which may fail too.
    pub fn to_bytes(&self, options: &WriteOptions) -> Result<Vec<u8>, FormatError> {
        match &self.packed {
            Some(world) => {
                world.check_fits_one_file(&options.limits)?;
                write_slot_file(&self.clone().into_whole(&options.limits)?, None, options)
            }
            None => write_slot_file(self, None, options),
        }
    }

    /// Every section but the index, in file order.
    fn frames(
        &self,
        packs: Option<&PackList>,
        file_id: u64,
        options: &WriteOptions,
    ) -> Result<Vec<Frame>, FormatError> {
        let mut frames = vec![Frame::new(
            Part::Header,
            header::pack(&self.header, packs.is_some(), file_id, options)?,
        )];
        if let Some(thumbnail) = &self.thumbnail {
            frames.push(Frame::new(
                Part::Thumbnail,
                Packed::new(thumbnail, &Part::Thumbnail, options)?,
            ));
        }

        let mut jobs: Vec<(Part, &dyn Pack)> = Vec::with_capacity(self.regions.len() + 16);
        for (name, section) in &self.statics {
            jobs.push((Part::Static(name.clone()), section));
        }
        for (id, record) in &self.contributors {
            jobs.push((Part::Contributor(id.clone()), record));
        }
        jobs.push((Part::Objects, &self.objects));
        jobs.push((Part::Directory, &self.directory));
        for (name, section) in &self.regions {
            jobs.push((Part::Region(name.clone()), section));
        }
        let known = jobs.len();
        if let Some(history) = &self.stored_history {
            jobs.push((Part::History, history));
        }
        if let Some(packs) = packs {
            jobs.push((Part::Packs, packs));
        }
        for section in &self.unknown {
            let (kind, name) = (section.kind, section.name.clone());
            let part = match Part::from_code(kind, &name) {
                // An earlier release's export holds the history as an unknown section.
                Some(Part::History) => Part::History,
                _ => Part::Unknown { kind, name },
            };
            jobs.push((part, section));
        }
        let unknown = &mut jobs[known..];
        unknown.sort_by(|a, b| a.0.cmp(&b.0));
        if let Some(pair) = unknown.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            return Err(Fault::Broken("there are two of it").writing(&pair[0].0));
        }

        let work = jobs.iter().map(|(_, job)| job.work() as u64).sum();
        frames.extend(map_in_parallel(jobs, work, |(part, job)| {
            job.to_packed(&part, options)
                .map(|packed| Frame::new(part, packed))
        })?);
        Ok(frames)
    }
}

/// Writes a game without its packed world, for which `packs` stands.
pub fn write_slot_file(
    game: &SaveGame,
    packs: Option<&PackList>,
    options: &WriteOptions,
) -> Result<Vec<u8>, FormatError> {
    let Some(encryption) = &options.encryption else {
        return assemble(game.frames(packs, 0, options)?, None, options);
    };
    let file_id = u64::from_le_bytes(secure_random()?);
    let frames = game.frames(packs, file_id, options)?;
    let bytes = frames.iter().map(|frame| frame.body.stored_len).sum();
    let frames = map_in_parallel(frames, bytes, |frame| {
        let protection = match frame.descriptor.part {
            // A program without the key must still see which packs are needed.
            Part::Header | Part::Packs => Protection::Authenticated,
            Part::Thumbnail if !encryption.seals_header => Protection::Authenticated,
            _ => Protection::Encrypted,
        };
        frame.protect(protection, encryption, file_id)
    })?;
    assemble(frames, Some(file_id), options)
}

/// Adds the index and the preamble to `frames`. An encrypted file has chosen its id already; a
/// plain one takes the checksum of its index, which covers every other section's.
pub(super) fn assemble(
    mut frames: Vec<Frame>,
    file_id: Option<u64>,
    options: &WriteOptions,
) -> Result<Vec<u8>, FormatError> {
    let limits = &options.limits;
    let listing = Listing(
        frames
            .iter()
            .map(|frame| frame.descriptor.clone())
            .collect(),
    );
    check_sizes(listing.0.iter(), limits)?;
    let index = Packed::uncompressed(&listing, &Part::Index, limits)?;
    let file_id = file_id.unwrap_or(index.checksum);
    let mut index = Frame::new(Part::Index, index);
    if let Some(encryption) = &options.encryption {
        index = index.protect(Protection::Authenticated, encryption, file_id)?;
    }
    let position = frames.partition_point(|frame| frame.descriptor.part < Part::Index);
    frames.insert(position, index);

    let len_of = |part: Part| {
        let frame = frames[..=position]
            .iter()
            .find(|frame| frame.descriptor.part == part);
        let len = frame.map_or(0, |frame| frame.descriptor.frame_len());
        u32::try_from(len).map_err(|_| Fault::Broken("it is over 4 GiB").writing(&part))
    };
    let mut preamble = Preamble {
        header_len: len_of(Part::Header)?,
        thumbnail_len: len_of(Part::Thumbnail)?,
        index_len: len_of(Part::Index)?,
        file_len: PREAMBLE_LEN as u64,
        file_id,
    };
    preamble.file_len += frames
        .iter()
        .map(|frame| frame.descriptor.frame_len())
        .sum::<u64>();
    preamble.file_len += preamble.spares_len();
    preamble.check(limits)?;

    let max = isize::MAX as u64;
    if preamble.file_len > max {
        let over = Fault::Over {
            limit: Limit::FileBytes,
            found: preamble.file_len,
            max,
        };
        return Err(over.writing(&Part::File));
    }
    let mut file = Vec::with_capacity(preamble.file_len as usize);
    preamble.write(&mut file);
    for frame in frames.iter().chain([&frames[0], &frames[position]]) {
        frame.write(file_id, &mut file);
    }
    Ok(file)
}
