//! Which file holds which slot. Worked out from the folder each time, since players change it.

use std::collections::{BTreeMap, BTreeSet};

use super::folder::{SaveFile, SlotFolder};
use crate::names::{self, SAVE_EXTENSION};
use crate::pending::lock;
use crate::store::list_all;
use crate::{StoreError, StorePath, packs};

pub(super) struct Index {
    /// Each slot's file, by slot name.
    pub(super) files: BTreeMap<String, StorePath>,
    folder: StorePath,
    /// The names of all files and folders in `folder`, whether they are saves or not.
    entries: Vec<String>,
    /// The same as [folded](names::fold) names. They move here when a slot is first added.
    taken: BTreeSet<String>,
}

impl Index {
    /// Picks the path for a slot that has no file, and lists it here. No system confuses its name
    /// with another in the folder.
    pub(super) fn add(&mut self, slot: &str) -> Result<StorePath, StoreError> {
        let stem = names::checked_stem(slot)?;
        (self.taken).extend(self.entries.drain(..).map(|it| names::fold(&it)));
        let (mut file, mut tag) = (format!("{stem}{SAVE_EXTENSION}"), 1);
        while !self.taken.insert(names::fold(&file)) {
            tag += 1;
            file = names::tagged(&stem, tag) + SAVE_EXTENSION;
        }
        let path = self.folder.child(&file);
        self.files.insert(slot.into(), path.clone());
        Ok(path)
    }
}

impl SlotFolder {
    pub(super) async fn index(&self) -> Result<Index, StoreError> {
        let page = list_all(&*self.store, &self.path).await?;
        if page.folders.iter().any(|folder| folder == packs::FOLDER) {
            lock(&self.packs).entry(self.path.clone()).or_default();
        }
        let mut saves = Vec::new();
        for file in &page.objects {
            if let Some(stem) = names::save_stem(file)
                && !self.is_side_file(&self.path, file).await
            {
                saves.push((names::name_of(stem), file));
            }
        }
        // When files spell one name differently, the plainest spelling gets it.
        saves.sort_by_key(|(_, file)| (!file.ends_with(SAVE_EXTENSION), file.len()));
        let (mut files, mut duplicates) = (BTreeMap::new(), Vec::new());
        for (name, file) in saves {
            let path = self.path.child(file);
            if *files.entry(name).or_insert_with(|| path.clone()) != path {
                duplicates.push((file.clone(), path));
            }
        }
        // The others go by their whole file name, so that no file is hidden.
        for (mut name, path) in duplicates {
            while files.contains_key(&name) {
                name.push('+');
            }
            files.insert(name, path);
        }
        Ok(Index {
            files,
            folder: self.path.clone(),
            entries: page.objects.into_iter().chain(page.folders).collect(),
            taken: BTreeSet::new(),
        })
    }

    /// The path of the slot's file, or [`StoreError::Missing`].
    pub(super) async fn locate(&self, slot: &str) -> Result<StorePath, StoreError> {
        names::check(slot)?;
        // Some file systems leave a file out of a long listing while it is being replaced.
        for _ in 0..2 {
            if let Some(path) = self.index().await?.files.remove(slot) {
                return Ok(path);
            }
        }
        Err(StoreError::missing(slot))
    }

    pub(super) async fn fetch_slot(&self, slot: &str) -> Result<SaveFile, StoreError> {
        let found = self.fetch(slot, &self.locate(slot).await?).await?;
        found.ok_or_else(|| StoreError::missing(slot))
    }
}
