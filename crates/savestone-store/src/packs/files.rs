//! The files of the folder `packs`.
//!
//! A pack has two names. Cloud sync delivers and deletes `<name>.pack` as other devices please. The
//! *mark* is this device's own: a second link to the pack, which outlasts such a deletion, or an empty
//! file until a link can be made. Only a marked pack is ever collected, since a pack without a mark may
//! belong to a save that is still on its way.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use bytes::Bytes;
use savestone_format::PackProblem;
use savestone_format::packs::{BLOCK_LEN, Healed, PackName, WriterId, content_in, heal};

use super::error::PackError;
use crate::store::list_all;
use crate::{Precondition, Store, StoreError, StorePath};

/// Starts the name of each file that belongs to this device alone. Folder sync programs take such
/// names for temporary files, and leave them out.
const LOCAL: &str = "~$";

/// The kinds of file that are not packs.
#[derive(Clone, Copy)]
pub(super) enum Local {
    Link,
    /// The mark of a pack that has no link.
    Seen,
    Pin,
    /// What the writer of a pin claims while it runs.
    Claim,
    /// The packs that a save which cannot be read may need.
    Needs,
}

impl Local {
    fn extension(self) -> &'static str {
        match self {
            Self::Link => ".held",
            Self::Seen => ".seen",
            Self::Pin => ".pin",
            Self::Claim => ".lock",
            Self::Needs => ".needs",
        }
    }

    fn stem(self, file: &str) -> Option<&str> {
        file.strip_prefix(LOCAL)?.strip_suffix(self.extension())
    }
}

/// Which names of a pack exist.
#[derive(Clone, Copy, Default)]
pub(super) struct Names {
    pub(super) shared: bool,
    link: bool,
    seen: bool,
}

impl Names {
    pub(super) fn is_marked(self) -> bool {
        self.link || self.seen
    }
}

#[derive(Default)]
pub(crate) struct Listing {
    pub(super) packs: BTreeMap<PackName, Names>,
    pub(super) pins: BTreeSet<WriterId>,
    pub(super) claims: BTreeSet<WriterId>,
    pub(super) needs: BTreeSet<String>,
}

impl Listing {
    pub(crate) fn has(&self, name: PackName) -> bool {
        self.packs.get(&name).is_some_and(|it| it.shared || it.link)
    }
}

/// A whole pack, as far as it can be had.
pub(super) struct Whole {
    pub(super) file: Bytes,
    /// What is wrong with the parts that could not be mended.
    pub(super) problem: Option<PackProblem>,
    /// Whether the file that sync shares is not like this.
    pub(super) differs: bool,
}

impl Whole {
    pub(super) fn into_error(self, name: PackName) -> PackError {
        PackError::fault(name, self.problem.unwrap_or(PackProblem::Damaged))
    }
}

pub(super) struct Files {
    pub(super) store: Arc<dyn Store>,
    pub(super) path: StorePath,
}

impl Files {
    pub(super) fn shared(&self, name: PackName) -> StorePath {
        self.path.child(&name.file_name())
    }

    pub(super) fn local(&self, stem: impl std::fmt::Display, kind: Local) -> StorePath {
        self.path
            .child(&format!("{LOCAL}{stem}{}", kind.extension()))
    }

    /// Where a pack may be read.
    pub(super) fn both(&self, name: PackName) -> [StorePath; 2] {
        [self.shared(name), self.local(name, Local::Link)]
    }

    pub(super) async fn list(&self) -> Result<Listing, StoreError> {
        let mut listing = Listing::default();
        for file in list_all(&*self.store, &self.path).await?.objects {
            if let Some(name) = file.strip_suffix(".pack").and_then(PackName::parse) {
                listing.packs.entry(name).or_default().shared = true;
            } else if let Some(name) = Local::Link.stem(&file).and_then(PackName::parse) {
                listing.packs.entry(name).or_default().link = true;
            } else if let Some(name) = Local::Seen.stem(&file).and_then(PackName::parse) {
                listing.packs.entry(name).or_default().seen = true;
            }
            (listing.pins).extend(Local::Pin.stem(&file).and_then(WriterId::parse));
            (listing.claims).extend(Local::Claim.stem(&file).and_then(WriterId::parse));
            (listing.needs).extend(Local::Needs.stem(&file).map(str::to_owned));
        }
        Ok(listing)
    }

    /// Gives a pack of `len` bytes whichever of its two names it lacks, and says whether it is there.
    /// With no `len`, a pack of any size counts.
    pub(super) async fn complete(
        &self,
        name: PackName,
        len: Option<u64>,
        names: &mut Names,
    ) -> Result<bool, StoreError> {
        let [shared, link] = self.both(name);
        // In a file system a link may only have failed because another program held the file.
        let may_link = !names.seen || self.store.local_path(&shared).is_some();
        let (from, to) = match (names.shared, names.link) {
            (true, false) if may_link => (shared, link),
            (false, true) => (link, shared),
            (shared, _) => return Ok(shared),
        };
        let found = self.store.read(&from, 0..0).await?;
        // One that is still being delivered gets its mark later.
        let Some(found) = found.filter(|it| len.is_none_or(|len| len == it.size)) else {
            return Ok(names.shared);
        };
        match self.store.link(&from, &found.version, &to).await {
            Ok(Some(_)) | Err(StoreError::Conflict { .. }) => {
                (names.shared, names.link) = (true, true)
            }
            Ok(None) if !names.is_marked() => {
                let seen = self.local(name, Local::Seen);
                (self.store.put(&seen, Bytes::new(), Precondition::Always)).await?;
                names.seen = true;
            }
            Ok(None) => {}
            Err(error) => return Err(error),
        }
        Ok(true)
    }

    /// Puts a right copy in place of a pack that is damaged or missing.
    pub(super) async fn replace(&self, name: PackName, file: Bytes) -> Result<(), StoreError> {
        let [shared, mark] = self.both(name);
        self.store.put(&shared, file, Precondition::Always).await?;
        // The mark is a link to the old file.
        self.store.delete(&mark, None).await?;
        let names = &mut Names {
            shared: true,
            ..Names::default()
        };
        self.complete(name, None, names).await.map(drop)
    }

    pub(super) async fn delete(&self, name: PackName, names: Names) -> Result<(), StoreError> {
        // The mark goes last, or a crash would leave a pack that is never collected.
        let marks = [(names.link, Local::Link), (names.seen, Local::Seen)];
        let marks = (marks.into_iter().filter(|it| it.0)).map(|it| self.local(name, it.1));
        for path in std::iter::once(self.shared(name)).chain(marks) {
            self.store.delete(&path, None).await?;
        }
        Ok(())
    }

    /// Reads all of a pack of `len` bytes, and mends what its parity can.
    pub(super) async fn whole(&self, name: PackName, len: u64) -> Result<Whole, PackError> {
        let (mut best, mut failure) = (None::<(usize, Whole)>, PackProblem::Missing);
        for (index, path) in self.both(name).iter().enumerate() {
            let (bytes, size) = match self.read_what_is_left(path, len).await {
                Ok(Some(found)) => found,
                Ok(None) => continue,
                Err(error @ StoreError::Io { .. }) => {
                    failure = PackProblem::Unreadable(error.to_string());
                    continue;
                }
                Err(error) => return Err(error.into()),
            };
            let (lost, mut whole) = mend(name, bytes, size, len);
            whole.differs |= index > 0;
            if lost == 0 {
                return Ok(whole);
            }
            best = best.filter(|it| it.0 <= lost).or(Some((lost, whole)));
        }
        let best = best.map(|(_, whole)| whole);
        best.ok_or_else(|| PackError::fault(name, failure))
    }

    /// The first `len` bytes of a file, with zeros for the blocks that the disk cannot read, and its size.
    async fn read_what_is_left(
        &self,
        path: &StorePath,
        len: u64,
    ) -> Result<Option<(Vec<u8>, u64)>, StoreError> {
        match self.store.read(path, 0..len).await {
            Err(StoreError::Io { .. }) => {}
            found => return Ok(found?.map(|it| (it.bytes.into(), it.size))),
        }
        let Some(size) = self.store.read(path, 0..0).await?.map(|it| it.size) else {
            return Ok(None);
        };
        let mut bytes = Vec::new();
        for start in (0..size.min(len)).step_by(BLOCK_LEN) {
            match self.store.read(path, start..start + BLOCK_LEN as u64).await {
                Err(StoreError::Io { .. }) => {}
                found => bytes.extend(found?.iter().flat_map(|it| &it.bytes[..])),
            }
            bytes.resize(start as usize + BLOCK_LEN, 0);
        }
        Ok(Some((bytes, size)))
    }
}

/// What can be made of a file of `size` bytes that should have `len`, and how many blocks are lost.
fn mend(name: PackName, bytes: Vec<u8>, size: u64, len: u64) -> (usize, Whole) {
    // No parity makes up for so much, and a save must not make us allocate what no file has.
    let healed = match usize::try_from(len)
        .ok()
        .filter(|_| size.saturating_mul(8) >= len)
    {
        Some(len) => heal(name, bytes, len),
        None => Healed {
            intact: usize::from(content_in(name, &bytes, &(0..1)).is_some()),
            file: bytes,
            mended: 0,
            lost: usize::MAX,
        },
    };
    let problem = if healed.intact == 0 && size >= BLOCK_LEN as u64 {
        PackProblem::Foreign
    } else if size < len {
        PackProblem::CutShort
    } else {
        PackProblem::Damaged
    };
    let whole = Whole {
        file: healed.file.into(),
        problem: (healed.lost > 0).then_some(problem),
        differs: healed.mended > 0 || size != len,
    };
    (healed.lost, whole)
}
