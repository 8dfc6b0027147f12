//! Which file holds which slot. Worked out from the folder each time, since players change it.

use std::collections::{BTreeMap, BTreeSet};

use super::folder::SlotFolder;
use crate::names::{self, SAVE_EXTENSION};
use crate::store::list_all;
use crate::{Page, StoreError};

pub(super) struct Index {
    /// Slot name to file name.
    pub(super) files: BTreeMap<String, String>,
    page: Page,
}

impl Index {
    pub(super) async fn read(folder: &SlotFolder) -> Result<Self, StoreError> {
        let page = list_all(&*folder.store, &folder.path).await?;
        let mut saves = Vec::new();
        for file in &page.objects {
            if let Some(stem) = names::save_stem(file)
                && !folder.is_side_file(&folder.path, file).await
            {
                saves.push((names::name_of(stem), file));
            }
        }
        // When files spell one name differently, the plainest spelling gets it.
        saves.sort_by_key(|(_, file)| (!file.ends_with(SAVE_EXTENSION), file.len()));
        let (mut files, mut duplicates) = (BTreeMap::new(), Vec::new());
        for (name, file) in saves {
            if *files.entry(name).or_insert_with(|| file.clone()) != *file {
                duplicates.push(file);
            }
        }
        // The others go by their whole file name, so that no file is hidden.
        for file in duplicates {
            let mut name = file.clone();
            while files.contains_key(&name) {
                name.push('+');
            }
            files.insert(name, file.clone());
        }
        Ok(Self { files, page })
    }

    /// A file name for a slot that has none, which no system confuses with one in the folder.
    pub(super) fn new_file(&self, name: &str) -> Result<String, StoreError> {
        let stem = names::checked_stem(name)?;
        let present = self.page.objects.iter().chain(&self.page.folders);
        let taken: BTreeSet<_> = present.map(|file| names::fold(file)).collect();
        let (mut file, mut tag) = (format!("{stem}{SAVE_EXTENSION}"), 1);
        while taken.contains(&names::fold(&file)) {
            tag += 1;
            file = names::tagged(&stem, tag) + SAVE_EXTENSION;
        }
        Ok(file)
    }

    /// Notes a file that was made after the folder was listed.
    pub(super) fn add(&mut self, name: &str, file: String) {
        self.page.objects.push(file.clone());
        self.files.insert(name.into(), file);
    }
}
