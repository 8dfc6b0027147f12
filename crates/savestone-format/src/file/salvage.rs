use std::{
    collections::{BTreeMap, btree_map::Entry},
    ops::Range,
    sync::Arc,
};

use bytes::Bytes;

use super::{
    frame::{Frame, check_sizes},
    header,
    index::{Listing, REQUIRED},
    preamble::{PREAMBLE_LEN, Preamble},
    scan::{Found, scan},
};
use crate::{
    Damage, Directory, FormatError, IdList, Limits, Lineage, Objects, Part, PersistentId,
    ReadOptions, Record, Region, RegionName, SaveGame, Section, Versions, error::UNISSUED_ID,
    model::overlapping, packs::PackList, wire::Packed,
};

/// When the directory is lost, so is the next id. Surviving values may refer to lost entities with
/// higher ids than any survivor, so new ids start this far above the highest that survives.
const ID_GAP: u64 = 1 << 32;

/// What [`salvage`] rescued, and what it could not.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Salvage {
    /// Every section that verifies, as a game that can be written and loaded.
    pub game: SaveGame,
    /// The sections that are not in `game`, in file order.
    pub lost: Vec<Loss>,
    /// Whether `lost` is known to be the whole list. That takes one of the two copies of the index.
    pub all_losses_known: bool,
    /// The bytes of the file that belong to no intact section.
    pub unreadable: Vec<Range<u64>>,
}

impl Salvage {
    /// Whether the game is certainly all that was saved.
    pub fn is_complete(&self) -> bool {
        self.lost.is_empty() && self.all_losses_known
    }

    /// Notes what was lost with a pack. Hidden, since only the store reads those.
    #[doc(hidden)]
    pub fn note_lost(&mut self, part: Part, damage: Damage) {
        if self.is_complete() {
            start_anew(&mut self.game);
        }
        self.lost.push(Loss { part, damage });
    }
}

/// A section that could not be rescued.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Loss {
    /// Which section.
    pub part: Part,
    /// What was wrong with it.
    pub damage: Damage,
}

/// Rescues every section that still verifies from a damaged or cut-short file.
///
/// | Lost | In the rescued game |
/// |---|---|
/// | A region | It counts as never visited, and is built from level data again. Its spawned entities are gone, and their ids are not reused. Destroyed placed actors stay destroyed. |
/// | The directory | It is rebuilt from the regions, all of them live. Placed actors' keys and tombstones are gone, so level data makes those actors anew, beside the saved ones. |
/// | The header, in both copies | It is empty, but for the versions that the records give. The data version is zero. |
/// | Anything else | It is absent. |
///
/// An incomplete game starts a new [`Lineage`] and notes the loss in its [`History`](crate::History),
/// so that it never passes for the same as an intact copy, or for its successor.
///
/// # Errors
/// If nothing verifies, and for what is not damage: a file that is foreign, too new or
/// over a limit, a missing or wrong key, or [a slot file without its packs](FormatError::NeedsPacks).
///
/// # Examples
/// ```
/// use savestone_format::{Part, ReadOptions, Record, SaveGame, Section, WriteOptions, salvage};
///
/// let mut game = SaveGame::default();
/// game.statics.insert("a".into(), Section::new(Record::opaque("a", 1, "first")));
/// game.statics.insert("b".into(), Section::new(Record::opaque("b", 1, "second")));
/// let mut file = game.to_bytes(&WriteOptions::default())?;
/// let at = file.windows(5).position(|bytes| bytes == b"first").expect("too short to compress");
/// file[at] ^= 1;
///
/// let rescued = salvage(file.into(), &ReadOptions::default())?;
/// assert_eq!(rescued.lost[0].part, Part::Static("a".into()));
/// assert!(rescued.game.statics.contains_key("b"));
/// # Ok::<(), savestone_format::FormatError>(())
/// ```
pub fn salvage(file: Bytes, options: &ReadOptions) -> Result<Salvage, FormatError> {
    match salvage_slot_file(file, options)? {
        (salvage, None) => Ok(salvage),
        (_, Some(_)) => Err(FormatError::NeedsPacks),
    }
}

/// [`salvage`], for a file that may have packs. The game lacks all that those hold.
pub fn salvage_slot_file(
    file: Bytes,
    options: &ReadOptions,
) -> Result<(Salvage, Option<PackList>), FormatError> {
    let limits = &options.limits;
    limits.check_file_len(file.len() as u64)?;
    let preamble = match Preamble::read(&file, limits) {
        Err(error) if !error.is_damaged() && error != FormatError::Foreign => return Err(error),
        preamble => preamble,
    };
    // Twice the sections, and the spares: a file may have been spliced with another.
    let most = usize::try_from(limits.max_sections.saturating_mul(2).saturating_add(6));
    let found: Vec<_> = scan(&file, limits)
        .take(most.unwrap_or(usize::MAX))
        .collect();
    let file_id = preamble
        .as_ref()
        .map_or_else(|_| likeliest_id(&file, &found), |it| it.file_id);

    let mut rescue = Rescue {
        options,
        file_id,
        frames: BTreeMap::new(),
        lost: BTreeMap::new(),
        packs: None,
    };
    let unreadable = rescue.gather(found, file.len() as u64, preamble.is_ok());
    if rescue.frames.is_empty() {
        let nothing = Damage::Malformed("no section of it is intact").at(&Part::File);
        return Err(SaveGame::from_bytes(file, options).err().unwrap_or(nothing));
    }
    rescue.check_keys()?;
    let all_losses_known = rescue.compare_with_index()?;
    let game = rescue.build()?;
    let lost = rescue.lost.into_iter();
    let mut salvage = Salvage {
        game,
        lost: lost.map(|(part, damage)| Loss { part, damage }).collect(),
        all_losses_known,
        unreadable,
    };
    if !salvage.is_complete() {
        start_anew(&mut salvage.game);
    }
    Ok((salvage, rescue.packs))
}

/// Keeps a game that has lost something from passing for an intact copy, or for its successor.
fn start_anew(game: &mut SaveGame) {
    game.header.lineage = Lineage::default().successor();
    let stored = game.stored_history.is_some();
    game.stored_history = stored.then(|| game.history().edited(&game.header));
}

/// The id in a damaged preamble if any frame confirms it, or else that of the last frame. That is
/// the spare index if the end survives, and never a save nested in a section's payload.
fn likeliest_id(file: &[u8], found: &[Found]) -> u64 {
    let stated = file
        .first_chunk()
        .map(|bytes| Preamble::unchecked(bytes).file_id);
    stated
        .filter(|&id| found.iter().any(|frame| frame.file_id == id))
        .or(found
            .iter()
            .max_by_key(|frame| frame.range.end)
            .map(|frame| frame.file_id))
        .unwrap_or_default()
}

struct Rescue<'a> {
    options: &'a ReadOptions,
    file_id: u64,
    frames: BTreeMap<Part, Frame>,
    lost: BTreeMap<Part, Damage>,
    packs: Option<PackList>,
}

impl Rescue<'_> {
    /// Keeps the intact frames that have this file's id, and gives the gaps between them.
    fn gather(&mut self, found: Vec<Found>, len: u64, has_preamble: bool) -> Vec<Range<u64>> {
        let mut gaps = Vec::new();
        let mut end = if has_preamble { PREAMBLE_LEN as u64 } else { 0 };
        for Found {
            file_id,
            part,
            range,
            frame,
        } in found
        {
            match frame {
                _ if file_id != self.file_id => {}
                Some(frame) => {
                    gaps.push(end..range.start);
                    end = range.end;
                    self.frames.entry(part).or_insert(frame);
                }
                None if range.end > len => drop(self.lost.insert(part, Damage::Missing)),
                None => drop(self.lost.insert(part, Damage::Checksum)),
            }
        }
        self.lost.retain(|part, _| !self.frames.contains_key(part));
        gaps.push(end..len);
        gaps.retain(|gap| !gap.is_empty());
        gaps
    }

    /// Fails unless the options open the file, and drops the frames that they do not open.
    fn check_keys(&mut self) -> Result<(), FormatError> {
        let is_plain = self.frames.values().all(Frame::is_plain);
        let alike = self
            .frames
            .values()
            .filter(|frame| frame.is_plain() == is_plain);
        alike
            .map(|frame| frame.check_key(self.options))
            .reduce(Result::or)
            .unwrap_or(Ok(()))?;
        self.frames.retain(|part, frame| {
            let trusted = frame
                .check_like_header(is_plain, &Ok(()), self.options)
                .is_ok();
            if !trusted {
                self.lost.insert(part.clone(), Damage::Altered);
            }
            trusted
        });
        Ok(())
    }

    /// Notes as lost the sections that the index lists and the scan did not find. Returns whether
    /// an index survived.
    fn compare_with_index(&mut self) -> Result<bool, FormatError> {
        let listing = match self.frames.remove(&Part::Index) {
            Some(frame) => self.tolerate(Listing::open(&frame, self.file_id, self.options))?,
            None => None,
        };
        // The index is no part of the game: the next write makes a new one.
        self.lost.remove(&Part::Index);
        let expected = match &listing {
            Some(Listing(listed)) => {
                self.frames.retain(|part, frame| {
                    let position = listed.binary_search_by(|listed| listed.part.cmp(part));
                    position.is_ok_and(|position| listed[position] == frame.descriptor)
                });
                listed.iter().map(|listed| listed.part.clone()).collect()
            }
            None => REQUIRED.to_vec(),
        };
        for part in expected
            .into_iter()
            .filter(|part| !self.frames.contains_key(part))
        {
            self.lost.entry(part).or_insert(Damage::Missing);
        }
        let descriptors = self.frames.values().map(|frame| &frame.descriptor);
        descriptors
            .clone()
            .try_for_each(|descriptor| descriptor.check_understood())?;
        check_sizes(descriptors, &self.options.limits)?;
        Ok(listing.is_some())
    }

    /// Turns damage into a loss. Any other error ends the rescue.
    fn tolerate<T>(&mut self, result: Result<T, FormatError>) -> Result<Option<T>, FormatError> {
        match result {
            Err(FormatError::Damaged { part, damage }) => {
                self.lost.insert(part, damage);
                Ok(None)
            }
            result => result.map(Some),
        }
    }

    fn build(&mut self) -> Result<SaveGame, FormatError> {
        let (options, file_id) = (self.options, self.file_id);
        let mut game = SaveGame::default();
        let (mut survey, mut has_packs) = (Survey::default(), false);
        for (part, frame) in std::mem::take(&mut self.frames) {
            let kept = if part == Part::Header {
                header::open(&frame, file_id, options).map(|opened| {
                    (game.header, has_packs) = (opened.header, opened.has_packs);
                })
            } else if part == Part::Packs {
                (frame.open(file_id, options)).map(|packs| self.packs = Some(packs))
            } else {
                frame.unprotect(file_id, options).and_then(|packed| {
                    survey.open(&part, &packed, &options.limits)?;
                    game.insert(part, packed, &options.limits)
                })
            };
            self.tolerate(kept)?;
        }
        if has_packs && self.packs.is_none() {
            self.lost.entry(Part::Packs).or_insert(Damage::Missing);
        }
        if self.lost.contains_key(&Part::Header) {
            let schemas = game
                .contributors
                .iter()
                .map(|(id, record)| (id.clone(), record.schema));
            let types = std::mem::take(&mut survey.types);
            game.header.versions = Versions {
                data: 0,
                types,
                contributors: schemas.collect(),
            };
        }
        for name in overlapping(&survey.members) {
            game.regions.remove(&name);
            survey.members.remove(&name);
            let damage = Damage::Malformed("it holds an entity that another region holds");
            self.lost.insert(Part::Region(name), damage);
        }
        if let Some(directory) = survey.mended_directory(&mut self.lost) {
            game.directory = Section::new(directory);
        }
        Ok(game)
    }
}

/// What the surviving sections say about the ones that may be lost.
#[derive(Default)]
struct Survey {
    types: BTreeMap<String, u32>,
    members: BTreeMap<RegionName, IdList>,
    highest_id: Option<PersistentId>,
    directory: Option<Directory>,
}

impl Survey {
    /// Opens a section and notes its types and ids. That also proves that it will load.
    fn open(&mut self, part: &Part, packed: &Packed, limits: &Limits) -> Result<(), FormatError> {
        match part {
            Part::Static(_) => self.note_record(&packed.open(part, limits)?),
            Part::Objects => {
                for object in packed.open::<Objects>(part, limits)?.records.values() {
                    self.note_record(&object.record);
                    self.highest_id = self.highest_id.max(object.owner);
                }
            }
            Part::Directory => self.directory = Some(packed.open(part, limits)?),
            Part::Region(name) => {
                let region: Region = packed.open(part, limits)?;
                let next_id = self
                    .directory
                    .as_ref()
                    .map_or(u64::MAX, |it| it.next_id.get());
                if region.members.last().is_some_and(|id| id.get() >= next_id) {
                    return Err(Damage::Malformed(UNISSUED_ID).at(part));
                }
                region
                    .data
                    .iter()
                    .for_each(|record| self.note_record(record));
                region
                    .blocks
                    .iter()
                    .for_each(|block| self.note(&block.type_name, block.version));
                self.highest_id = self.highest_id.max(region.members.last());
                self.members.insert(name.clone(), region.members);
            }
            _ => {}
        }
        Ok(())
    }

    fn note_record(&mut self, record: &Record) {
        self.note(&record.type_name, record.version);
    }

    fn note(&mut self, type_name: &str, version: u32) {
        let highest = self.types.entry(type_name.into()).or_default();
        *highest = version.max(*highest);
    }

    /// A directory that lists no lost region and no entity twice, or `None` if the saved one is so.
    fn mended_directory(self, lost: &mut BTreeMap<Part, Damage>) -> Option<Directory> {
        let Some(mut directory) = self.directory else {
            let highest = self.highest_id.map_or(0, PersistentId::get);
            return Some(Directory {
                next_id: PersistentId::new(highest.saturating_add(ID_GAP))?,
                placed: Arc::default(),
                live: self.members.keys().cloned().collect(),
                members: self.members,
                ..Directory::default()
            });
        };
        let listed = directory.members.len();
        directory.members.retain(|name, ids| {
            self.members.contains_key(name)
                || match lost.entry(Part::Region(name.clone())) {
                    Entry::Vacant(_) if ids.is_empty() => true,
                    entry => {
                        entry.or_insert(Damage::Missing);
                        false
                    }
                }
        });
        if !overlapping(&directory.members).is_empty() {
            directory.members = self.members;
            return Some(directory);
        }
        (directory.members.len() < listed).then_some(directory)
    }
}
