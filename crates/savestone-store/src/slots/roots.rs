//! Which packs the saves of a folder need, and collecting the others.

use std::sync::Arc;

use savestone_format::FormatError;
use savestone_format::packs::{PackList, file_len, salvage_slot_file};

use super::folder::{Peek, SaveFile, SlotFolder};
use crate::packs::{Needs, PackFolder, Root, Roots};
use crate::pending::lock;
use crate::store::read_each;
use crate::{StoreError, StorePath, names};

fn needs_of(list: Option<PackList>) -> Needs {
    let packs = list.into_iter().flat_map(|list| list.0);
    Needs::Packs(
        packs
            .map(|it| (it.info.name, file_len(it.info.table.end)))
            .collect(),
    )
}

impl SlotFolder {
    /// This program's use of the folder's packs. It lasts while any of them is in use.
    pub(super) fn pack_folder(&self) -> Arc<PackFolder> {
        let mut all = lock(&self.packs);
        let known = all.entry(self.path.clone()).or_default();
        known.folder.upgrade().unwrap_or_else(|| {
            let folder = PackFolder::new(Arc::clone(&self.store), &self.path, false);
            known.folder = Arc::downgrade(&folder);
            folder
        })
    }

    /// That use, if it has met a pack that is missing or beyond repair.
    pub(super) fn with_lost_packs(&self) -> Option<Arc<PackFolder>> {
        let folder = lock(&self.packs).get(&self.path)?.folder.upgrade();
        folder.filter(|it| it.has_lost_any())
    }

    pub(super) fn needs_lost_pack(&self, save: &SaveFile) -> bool {
        let mut packs = save.packs.iter().flat_map(PackList::names);
        (self.with_lost_packs()).is_some_and(|folder| packs.any(|name| folder.is_lost(name)))
    }

    /// Removes the packs that nothing needs. It costs nothing in a folder that was not seen to have
    /// any. A failure only leaves them to the next time.
    pub(super) async fn collect_packs(&self) {
        if lock(&self.packs).contains_key(&self.path)
            && let Err(error) = self.pack_folder().collect(|| self.read_roots()).await
        {
            tracing::warn!(%error, "unused packs stay until a later save");
        }
    }

    /// Runs `remove`, which takes saves away, and then collects their packs.
    pub(super) async fn removing<T>(&self, remove: impl Future<Output = T>) -> T {
        // A pack is collected only once a save here was seen to need it.
        if self.settings.uses_packs && self.index().await.is_ok() {
            self.collect_packs().await;
        }
        let result = remove.await;
        self.collect_packs().await;
        result
    }

    /// Every slot and backup. It fails if the storage cannot read one, since that could need any pack.
    pub(super) async fn read_roots(&self) -> Result<Roots, StoreError> {
        let known = lock(&self.packs).get(&self.path).map(|it| it.roots.clone());
        let known = &known.unwrap_or_default();
        let mut roots = Roots::new();
        // A save gets its name as a backup before it loses that of its slot, so the slots come first.
        for is_slot in [true, false] {
            let paths: Vec<_> = match is_slot {
                true => self.index().await?.files.into_values().collect(),
                false => (self.backup_folder().await?.saves())
                    .map(|it| it.1.path.clone())
                    .collect(),
            };
            let read = read_each(&paths, |path| {
                self.read_root(path, is_slot, known.get(path))
            });
            let read = read.await?;
            roots.extend(paths.into_iter().zip(read));
        }
        lock(&self.packs)
            .entry(self.path.clone())
            .or_default()
            .roots = roots.clone();
        Ok(roots)
    }

    async fn read_root(
        &self,
        path: &StorePath,
        is_slot: bool,
        known: Option<&Root>,
    ) -> Result<Root, StoreError> {
        if let Some(known) = known
            && (self.store.read(path, 0..0).await?).is_some_and(|it| it.version == known.version)
        {
            return Ok(known.clone());
        }
        // If it has gone since the listing, it may be under a name that the listing lacks.
        let peek = (self.peek(path).await?).ok_or_else(|| StoreError::conflict(path.as_str()))?;
        let needs = match self.listed_packs(path, &peek).await? {
            Some(list) => needs_of(list),
            None => self.needs_of_unreadable(path, &peek).await?,
        };
        Ok(Root {
            version: peek.chunk.version,
            is_slot,
            needs: Arc::new(needs),
        })
    }

    /// The file's list of packs, if it has one. `None` if that cannot be told.
    async fn listed_packs(
        &self,
        path: &StorePath,
        peek: &Peek,
    ) -> Result<Option<Option<PackList>>, StoreError> {
        let options = &self.settings.read;
        let Ok(summary) = &peek.summary else {
            return Ok(None);
        };
        if !summary.has_packs() {
            return Ok(Some(None));
        }
        let index = self.part_of(path, peek, summary.index_range()).await?;
        let index = summary.read_index(index, options).ok();
        let Some((range, index)) = index.and_then(|it| Some((it.packs_range()?, it))) else {
            return Ok(None);
        };
        let list = self.part_of(path, peek, range).await?;
        Ok(index.read_packs(list, options).ok().map(Some))
    }

    async fn needs_of_unreadable(
        &self,
        path: &StorePath,
        peek: &Peek,
    ) -> Result<Needs, StoreError> {
        let salvaged = match self.fetch(path.as_str(), path).await {
            Err(StoreError::Refused { .. }) => None,
            found => found?.map(|it| salvage_slot_file(it.bytes, &self.settings.read)),
        };
        Ok(match salvaged {
            Some(Ok((_, list @ Some(_)))) => needs_of(list),
            Some(Err(FormatError::Foreign)) => needs_of(None),
            _ => {
                let header = peek.summary.as_ref().ok().map(|it| it.header());
                let hash = names::hash(&peek.chunk.bytes) ^ peek.chunk.size;
                Needs::Unknown(hash, header.map(|it| it.playthrough))
            }
        })
    }
}
