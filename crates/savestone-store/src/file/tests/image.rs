//! What a fake disk holds, with what was only written kept apart from what was synced.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use unicode_normalization::UnicodeNormalization;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Os {
    /// Names are bytes. Unsynced changes to names survive in any combination.
    Unix,
    /// Case is ignored and some names are refused. Folders cannot be synced; changes to names
    /// survive in order, and syncing any file commits them.
    Windows,
    /// Like Unix, but case and normalisation are ignored, and names are stored decomposed.
    Mac,
}

pub(super) const EVERY_OS: [Os; 3] = [Os::Unix, Os::Windows, Os::Mac];

impl Os {
    pub(super) fn key(self, path: &Path) -> PathBuf {
        let text = path.to_str().unwrap();
        match self {
            Os::Unix => text.into(),
            Os::Windows => text.to_uppercase().into(),
            Os::Mac => text.to_lowercase().nfd().collect::<String>().into(),
        }
    }

    fn stored_name(self, path: &Path) -> io::Result<String> {
        let name = path.file_name().unwrap().to_str().unwrap();
        let base = name.split('.').next().unwrap().trim_end().to_uppercase();
        let port = |prefix| (1..=9).any(|n| base == format!("{prefix}{n}"));
        let windows_refuses = name.contains(|c| c < ' ' || r#"<>:"\|?*"#.contains(c))
            || name.ends_with(['.', ' '])
            || ["CON", "PRN", "AUX", "NUL"].contains(&&*base)
            || port("COM")
            || port("LPT");
        match self {
            _ if name.len() > 255 => Err(ErrorKind::InvalidFilename.into()),
            Os::Windows if windows_refuses => Err(ErrorKind::InvalidFilename.into()),
            Os::Mac => Ok(name.nfd().collect()),
            _ => Ok(name.into()),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Entry {
    pub(super) name: String,
    /// None for a folder.
    pub(super) file: Option<usize>,
}

#[derive(Clone, Default, PartialEq)]
pub(super) struct FileData {
    pub(super) written: Vec<u8>,
    pub(super) synced_len: usize,
}

/// One atomic change to the names in one folder.
type Change = Vec<(PathBuf, Option<Entry>)>;
type Names = BTreeMap<PathBuf, Entry>;

#[derive(Clone, PartialEq)]
pub(super) struct DiskImage {
    pub(super) os: Os,
    pub(super) files: Vec<FileData>,
    pub(super) names: Names,
    synced_names: Names,
    unsynced: Vec<Change>,
}

/// What a power cut does to bytes that were not synced.
#[derive(Clone, Copy)]
enum Fate {
    Dropped,
    CutShort,
    /// The end arrived, and the start did not.
    Reordered,
    Kept,
}

fn apply(names: &mut Names, change: &Change) {
    for (key, entry) in change {
        match entry {
            Some(entry) => names.insert(key.clone(), entry.clone()),
            None => names.remove(key),
        };
    }
}

impl DiskImage {
    pub(super) fn new(os: Os) -> Self {
        let (name, file) = (String::new(), None);
        let names = Names::from([("/".into(), Entry { name, file })]);
        Self {
            os,
            files: Vec::new(),
            synced_names: names.clone(),
            names,
            unsynced: Vec::new(),
        }
    }

    pub(super) fn find(&self, path: &Path) -> io::Result<&Entry> {
        (self.names.get(&self.os.key(path))).ok_or(ErrorKind::NotFound.into())
    }

    /// Gives `file` (or a new folder) the name `path`, taking away the name `instead_of`.
    pub(super) fn link(
        &mut self,
        path: &Path,
        file: Option<usize>,
        instead_of: Option<&Path>,
    ) -> io::Result<()> {
        self.find(path.parent().unwrap())?;
        let name = self.os.stored_name(path)?;
        let mut change = vec![(self.os.key(path), Some(Entry { name, file }))];
        change.extend(instead_of.map(|old| (self.os.key(old), None)));
        self.record(change);
        Ok(())
    }

    pub(super) fn unlink(&mut self, path: &Path) -> io::Result<()> {
        self.find(path)?;
        self.record(vec![(self.os.key(path), None)]);
        Ok(())
    }

    fn record(&mut self, change: Change) {
        apply(&mut self.names, &change);
        self.unsynced.push(change);
    }

    /// Commits the changes in one folder, or in all.
    pub(super) fn sync_names(&mut self, folder: Option<&Path>) {
        let folder = folder.map(|folder| self.os.key(folder));
        let inside =
            |change: &mut Change| folder.is_none() || change[0].0.parent() == folder.as_deref();
        for change in self.unsynced.extract_if(.., inside) {
            apply(&mut self.synced_names, &change);
        }
    }

    pub(super) fn used(&self) -> usize {
        let files: BTreeSet<_> = self.names.values().filter_map(|entry| entry.file).collect();
        files
            .into_iter()
            .map(|file| self.files[file].written.len())
            .sum()
    }

    /// Every state that the disk may be in after losing power now.
    pub(super) fn after_power_cut(&self) -> Vec<DiskImage> {
        let count = self.unsynced.len();
        // Only a disk that ignores syncs gathers more than a few changes.
        let survivors: Vec<u64> = match self.os == Os::Windows || count > 6 {
            true => (0..=count).map(|first| (1 << first) - 1).collect(),
            false => (0..1 << count).collect(),
        };
        let dirty = (self.files.iter()).any(|file| file.synced_len < file.written.len());
        let fates = [Fate::Kept, Fate::Dropped, Fate::CutShort, Fate::Reordered];
        let fates = &fates[..if dirty { 4 } else { 1 }];
        let with_each_fate = |mask| fates.iter().map(move |fate| self.survive(mask, *fate));
        survivors.into_iter().flat_map(with_each_fate).collect()
    }

    fn survive(&self, changes: u64, fate: Fate) -> DiskImage {
        let mut after = self.clone();
        for (n, change) in std::mem::take(&mut after.unsynced).iter().enumerate() {
            if changes & (1 << n) != 0 {
                apply(&mut after.synced_names, change);
            }
        }
        let all = after.synced_names.clone();
        (after.synced_names)
            .retain(|key, _| key.ancestors().all(|folder| all.contains_key(folder)));
        after.names = after.synced_names.clone();
        for file in &mut after.files {
            let middle = file.synced_len.midpoint(file.written.len());
            match fate {
                Fate::Dropped => file.written.truncate(file.synced_len),
                Fate::CutShort => file.written.truncate(middle),
                Fate::Reordered => file.written[file.synced_len..middle].fill(0),
                Fate::Kept => {}
            }
            file.synced_len = file.written.len();
        }
        after
    }
}
