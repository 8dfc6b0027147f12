//! A [`Disk`] that records its state after every operation, and fails on request.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, SystemTime};

use super::image::{DiskImage, FileData, Os};
use crate::file::FileStore;
use crate::file::disk::{Disk, Reader, Writer};
use crate::{Claim, Page, Slots};

pub(super) const FOLDER: &str = "/home/game/saves";

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Op {
    List,
    Probe,
    Open,
    Read,
    Create,
    Write,
    SyncFile,
    HardLink,
    Rename,
    Remove,
    CreateFolder,
    SyncFolder,
    Lock,
}

/// Given an operation's number, kind and path, the error that it meets.
type Fault = Box<dyn FnMut(usize, Op, &Path) -> Option<io::Error> + Send>;

pub(super) struct State {
    pub(super) image: DiskImage,
    pub(super) operations: usize,
    /// When set, receives the disk image as it was before each operation.
    pub(super) history: Option<Vec<DiskImage>>,
    pub(super) capacity: usize,
    /// Operations that report success and do nothing, as if the call had been left out.
    pub(super) ignored: Option<Op>,
    pub(super) paused: Duration,
    pub(super) can_lock: bool,
    pub(super) can_link: bool,
    fault: Fault,
    locks: BTreeSet<PathBuf>,
    /// Files open for writing, which Windows will not rename.
    writing: BTreeSet<usize>,
}

#[derive(Clone)]
pub(super) struct FakeDisk(Arc<Mutex<State>>);

impl FakeDisk {
    pub(super) fn new(os: Os) -> Self {
        Self::holding(DiskImage::new(os))
    }

    pub(super) fn holding(image: DiskImage) -> Self {
        Self(Arc::new(Mutex::new(State {
            image,
            operations: 0,
            history: None,
            capacity: usize::MAX,
            ignored: None,
            paused: Duration::ZERO,
            can_lock: true,
            can_link: true,
            fault: Box::new(|_, _, _| None),
            locks: BTreeSet::new(),
            writing: BTreeSet::new(),
        })))
    }

    pub(super) fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap()
    }

    pub(super) fn store(&self) -> FileStore {
        FileStore::on_disk(FOLDER.into(), Arc::new(self.clone()))
    }

    pub(super) fn slots(&self) -> Slots {
        Slots::new(self.store()).with_backups(2)
    }

    pub(super) fn fail(
        &self,
        fault: impl FnMut(usize, Op, &Path) -> Option<io::Error> + Send + 'static,
    ) {
        self.state().fault = Box::new(fault);
    }

    pub(super) fn mend(&self) {
        self.fail(|_, _, _| None);
    }

    /// Every file but the locks.
    pub(super) fn files(&self) -> BTreeMap<PathBuf, Vec<u8>> {
        let image = &self.state().image;
        (image.names.iter())
            .filter(|(_, entry)| !entry.name.ends_with(".lock"))
            .filter_map(|(key, entry)| {
                Some((key.clone(), image.files[entry.file?].written.clone()))
            })
            .collect()
    }

    fn begin(&self, op: Op, path: &Path) -> io::Result<MutexGuard<'_, State>> {
        let mut guard = self.state();
        let state = &mut *guard;
        if let Some(history) = &mut state.history {
            history.push(state.image.clone());
        }
        state.operations += 1;
        (state.fault)(state.operations - 1, op, path).map_or(Ok(guard), Err)
    }

    fn handle(&self, state: &State, path: &Path) -> io::Result<Box<Handle>> {
        let file = (state.image.find(path)?.file).ok_or(ErrorKind::IsADirectory)?;
        let (disk, path) = (self.clone(), path.to_owned());
        Ok(Box::new(Handle { disk, path, file }))
    }
}

fn new_file(image: &mut DiskImage, path: &Path) -> io::Result<()> {
    image.files.push(FileData::default());
    image.link(path, Some(image.files.len() - 1), None)
}

impl Disk for FakeDisk {
    fn is_windows(&self) -> bool {
        self.state().image.os == Os::Windows
    }

    fn list(&self, folder: &Path) -> io::Result<Page> {
        let image = &self.begin(Op::List, folder)?.image;
        image.find(folder)?;
        let (folder, mut page) = (image.os.key(folder), Page::default());
        for (key, entry) in &image.names {
            match entry.file {
                _ if key.parent() != Some(&folder) => {}
                Some(_) => page.objects.push(entry.name.clone()),
                None => page.folders.push(entry.name.clone()),
            }
        }
        Ok(page)
    }

    fn probe(&self, path: &Path) -> io::Result<()> {
        self.begin(Op::Probe, path)?.image.find(path).map(drop)
    }

    /// Links are tested on real files.
    fn read_link(&self, path: &Path) -> io::Result<Option<PathBuf>> {
        self.probe(path).map(|()| None)
    }

    fn open(&self, path: &Path) -> io::Result<Box<dyn Reader>> {
        Ok(self.handle(&*self.begin(Op::Open, path)?, path)?)
    }

    fn create(&self, path: &Path) -> io::Result<Box<dyn Writer>> {
        let mut state = self.begin(Op::Create, path)?;
        if state.image.find(path).is_ok() {
            return Err(ErrorKind::AlreadyExists.into());
        }
        new_file(&mut state.image, path)?;
        let handle = self.handle(&state, path)?;
        state.writing.insert(handle.file);
        Ok(handle)
    }

    fn reopen(&self, path: &Path) -> io::Result<Box<dyn Writer>> {
        let mut state = self.begin(Op::Open, path)?;
        if state.ignored == Some(Op::SyncFolder) {
            return Ok(Box::new(Nothing));
        }
        let handle = self.handle(&state, path)?;
        state.writing.insert(handle.file);
        Ok(handle)
    }

    fn copy_permissions(&self, _: &Path, _: &Path) -> io::Result<()> {
        Err(ErrorKind::Unsupported.into())
    }

    fn hard_link(&self, from: &Path, to: &Path) -> io::Result<()> {
        let mut state = self.begin(Op::HardLink, to)?;
        if !state.can_link {
            return Err(ErrorKind::Unsupported.into());
        }
        let file = state.image.find(from)?.file;
        state.image.link(to, file, None)
    }

    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        let mut state = self.begin(Op::Rename, to)?;
        assert_eq!(from.parent(), to.parent());
        let file = state.image.find(from)?.file;
        if state.image.os == Os::Windows && state.writing.contains(&file.unwrap()) {
            return Err(sharing_violation());
        }
        state.image.link(to, file, Some(from))
    }

    fn remove(&self, path: &Path) -> io::Result<()> {
        self.begin(Op::Remove, path)?.image.unlink(path)
    }

    fn create_folders(&self, folder: &Path) -> io::Result<()> {
        if self.state().image.find(folder).is_ok() {
            return Ok(());
        }
        self.create_folders(folder.parent().unwrap())?;
        (self.begin(Op::CreateFolder, folder)?.image).link(folder, None, None)
    }

    fn sync_folder(&self, folder: &Path) -> io::Result<()> {
        let mut state = self.begin(Op::SyncFolder, folder)?;
        assert_ne!(state.image.os, Os::Windows, "Windows has no folder sync");
        if state.ignored != Some(Op::SyncFolder) {
            state.image.sync_names(Some(folder));
        }
        Ok(())
    }

    fn try_lock(&self, path: &Path) -> io::Result<Claim> {
        let mut state = self.begin(Op::Lock, path)?;
        if state.image.find(path).is_err() {
            new_file(&mut state.image, path)?;
        }
        if !state.can_lock {
            return Ok(Claim::Unsupported);
        }
        Ok(match state.locks.insert(path.into()) {
            true => Claim::Held(Box::new(Held(self.clone(), path.into()))),
            false => Claim::Taken,
        })
    }

    fn pause(&self, time: Duration) {
        self.state().paused += time;
    }
}

pub(super) fn sharing_violation() -> io::Error {
    io::Error::from_raw_os_error(32)
}

struct Held(FakeDisk, PathBuf);

impl Drop for Held {
    fn drop(&mut self) {
        self.0.state().locks.remove(&self.1);
    }
}

struct Handle {
    disk: FakeDisk,
    path: PathBuf,
    file: usize,
}

impl Drop for Handle {
    fn drop(&mut self) {
        self.disk.state().writing.remove(&self.file);
    }
}

impl Reader for Handle {
    /// No file times at all: nothing may depend on them.
    fn size_and_time(&self) -> io::Result<(u64, Option<SystemTime>)> {
        let state = self.disk.state();
        Ok((state.image.files[self.file].written.len() as u64, None))
    }

    fn read(&mut self, start: u64, len: u64) -> io::Result<Vec<u8>> {
        let state = self.disk.begin(Op::Read, &self.path)?;
        Ok(state.image.files[self.file].written[start as usize..][..len as usize].to_vec())
    }
}

impl Writer for Handle {
    fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        let mut state = self.disk.begin(Op::Write, &self.path)?;
        let room = state.capacity.saturating_sub(state.image.used());
        (state.image.files[self.file].written).extend(bytes.iter().take(room));
        match bytes.len() <= room {
            true => Ok(()),
            false => Err(ErrorKind::StorageFull.into()),
        }
    }

    fn sync(&mut self) -> io::Result<()> {
        let mut state = self.disk.begin(Op::SyncFile, &self.path)?;
        // On Windows the sync of a file under its final name stands in for the folder's.
        let of_content = self.path.extension().is_some_and(|ext| ext == "tmp");
        if of_content && state.ignored == Some(Op::SyncFile) {
            return Ok(());
        }
        let file = &mut state.image.files[self.file];
        file.synced_len = file.written.len();
        if state.image.os == Os::Windows {
            state.image.sync_names(None);
        }
        Ok(())
    }
}

struct Nothing;

impl Writer for Nothing {
    fn write(&mut self, _: &[u8]) -> io::Result<()> {
        unreachable!("a reopened file is only synced")
    }

    fn sync(&mut self) -> io::Result<()> {
        Ok(())
    }
}
