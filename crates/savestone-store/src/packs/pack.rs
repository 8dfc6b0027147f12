//! One pack that is in use, and reading from it.

use std::any::Any;
use std::num::NonZeroU32;
use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use bytes::Bytes;
use savestone_format::packs::{
    Address, Entry, Item, PackInfo, PackReader, Place, Spare, blocks_of, content_in, file_len,
    unseal,
};
use savestone_format::{FormatError, ReadOptions, RegionName};

use super::error::PackError;
use super::files::Whole;
use super::folder::{Hold, PackFolder};
use crate::{Chunk, Pending, StoreError, VersionToken};

/// What an entry takes of a table besides its content, roughly.
const ENTRY_LEN: u64 = 32;

#[derive(Debug)]
pub(super) struct Pack {
    hold: Hold,
    number: NonZeroU32,
    /// The name and the [`weight`] of each entry.
    pub(super) entries: Box<[(RegionName, u64)]>,
    pub(super) info: PackInfo,
    pub(super) options: ReadOptions,
    pub(super) spare: Mutex<Spare>,
    /// The [`weight`] of all its entries, whether any save needs them or not.
    pub(super) weight: u64,
    #[cfg(target_arch = "wasm32")]
    reads: Mutex<super::retries::Reads>,
}

/// What an entry counts for when packs are compacted.
pub(super) fn weight(range: &Range<u64>) -> u64 {
    range.end - range.start + ENTRY_LEN
}

fn range_of(item: &Item) -> Range<u64> {
    match item {
        Item::Piece(_, range, _) => range.clone(),
        Item::Keys(keys) => 0..keys.bytes().len() as u64,
    }
}

impl Pack {
    pub(super) fn new(
        folder: &Arc<PackFolder>,
        (info, spare): (PackInfo, Spare),
        entries: &[Entry],
        options: &ReadOptions,
    ) -> Arc<Self> {
        static OPENED: AtomicU32 = AtomicU32::new(0);
        let named = |it: &Entry| (it.name.clone(), weight(&range_of(&it.item)));
        let entries: Box<[_]> = entries.iter().map(named).collect();
        folder.state().lost.remove(&info.name);
        Arc::new(Self {
            hold: folder.hold(info.name),
            info,
            options: options.clone(),
            spare: Mutex::new(spare),
            number: NonZeroU32::MIN.saturating_add(OPENED.fetch_add(1, Relaxed)),
            weight: entries.iter().map(|it| it.1).sum(),
            entries,
            #[cfg(target_arch = "wasm32")]
            reads: Mutex::default(),
        })
    }

    /// The pack of a place. Only this crate makes places, so there is one.
    pub(super) fn of(place: &Place) -> Option<Arc<Self>> {
        let pack: Arc<dyn Any + Send + Sync> = place.pack.clone();
        pack.downcast().ok()
    }

    /// The place of the entry with this number.
    pub(super) fn place(self: &Arc<Self>, number: u32, entry: &Entry) -> Place {
        Place {
            pack: self.clone(),
            address: Address {
                pack: self.number,
                entry: number,
            },
            name: entry.name.clone(),
            range: range_of(&entry.item),
            types: match &entry.item {
                Item::Piece(.., types) => types.clone(),
                Item::Keys(_) => Default::default(),
            },
        }
    }

    pub(super) async fn read(&self, range: &Range<u64>) -> Result<Bytes, PackError> {
        let read = read(&self.hold.folder, &self.info, range).await;
        if matches!(read, Err(PackError::Faults(_))) {
            self.hold.folder.state().lost.insert(self.info.name);
        }
        read
    }

    /// Whether a read has failed for good, so that no compaction need try it again.
    pub(super) fn is_lost(&self) -> bool {
        self.hold.folder.is_lost(self.info.name)
    }

    /// Decrypts the body that was read at `offset`.
    pub(super) fn body(&self, stored: Bytes, offset: u64) -> Result<Bytes, PackError> {
        match self.info.key {
            Some(_) => Ok(unseal(&stored, (self.info.name, offset), &self.options)?),
            None => Ok(stored),
        }
    }

    fn start_reading(self: Arc<Self>, range: Range<u64>) -> Pending<Result<Bytes, PackError>> {
        Pending::spawn(async move { self.body(self.read(&range).await?, range.start) })
    }
}

/// A part of a pack's content, verified. Damage that is met is mended, in the file too.
pub(super) async fn read(
    folder: &PackFolder,
    info: &PackInfo,
    range: &Range<u64>,
) -> Result<Bytes, PackError> {
    let (blocks, len) = (blocks_of(range), file_len(info.table.end));
    for path in folder.files.both(info.name) {
        match folder.files.store.read(&path, blocks.clone()).await {
            Ok(None) => continue,
            // Every load reads the table, so that is where the size is checked.
            Ok(Some(found)) if found.size == len || *range != info.table => {
                if let Some(content) = content_in(info.name, &found.bytes, range) {
                    return Ok(content);
                }
            }
            Ok(_) | Err(StoreError::Io { .. }) => {}
            Err(error) => return Err(error.into()),
        }
        break;
    }
    let whole = mended(folder, info).await?;
    let blocks = Chunk::of(&whole.file, blocks, VersionToken(String::new())).bytes;
    let is_cut =
        *range == info.table && whole.problem == Some(savestone_format::PackProblem::CutShort);
    let content = content_in(info.name, &blocks, range).filter(|_| !is_cut);
    content.ok_or_else(|| whole.into_error(info.name))
}

/// All of a pack. If it was damaged and its parity mends that, the file is replaced.
pub(super) async fn mended(folder: &PackFolder, info: &PackInfo) -> Result<Whole, PackError> {
    let (name, files) = (info.name, &folder.files);
    let whole = files.whole(name, file_len(info.table.end)).await?;
    if whole.differs && whole.problem.is_none() && !folder.is_read_only {
        match files.replace(name, whole.file.clone()).await {
            Ok(()) => tracing::warn!(%name, "a pack was damaged, and has been mended"),
            Err(error) => tracing::warn!(%name, %error, "a pack is damaged, but can be read"),
        }
    }
    Ok(whole)
}

#[cfg(not(target_arch = "wasm32"))]
impl PackReader for Pack {
    fn read_now(self: Arc<Self>, range: Range<u64>) -> Result<Bytes, FormatError> {
        let name = self.info.name;
        let read = self.start_reading(range).wait();
        read.map_err(|error| error.into_format(name))
    }
}

#[cfg(target_arch = "wasm32")]
impl PackReader for Pack {
    fn read_now(self: Arc<Self>, range: Range<u64>) -> Result<Bytes, FormatError> {
        let start = || Arc::clone(&self).start_reading(range.clone());
        let read = crate::pending::lock(&self.reads).poll(range.start, start);
        (read.ok_or(FormatError::NotInMemory)?).map_err(|error| error.into_format(self.info.name))
    }
}
