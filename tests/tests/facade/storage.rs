//! A folder that a test can stall, fill up and watch.

use std::{
    ops::Range,
    path::Path,
    sync::{Arc, Condvar, Mutex},
};

use savestone::{
    Pending, Saves, Slots, StoreError,
    format::Summary,
    store::{
        Bytes, Chunk, Durability, FileStore, Page, PageToken, Precondition, Reply, Store,
        StorePath, VersionToken,
    },
};

#[derive(Default)]
struct State {
    is_stalled: bool,
    is_full: bool,
    keeps_files: bool,
    /// A file, and how many of its first bytes can be read.
    bad_file: Option<(String, u64)>,
    reads: Vec<Range<u64>>,
}

#[derive(Clone)]
pub(crate) struct Disk {
    files: Arc<FileStore>,
    state: Arc<(Mutex<State>, Condvar)>,
}

/// The disk answers again once this is dropped.
pub(crate) struct Stall(Disk);

impl Disk {
    pub(crate) fn open(folder: impl AsRef<Path>) -> (Self, Saves) {
        let disk = Self {
            files: Arc::new(FileStore::new(folder)),
            state: Arc::default(),
        };
        (disk.clone(), Saves::new(Slots::new(disk)))
    }

    pub(crate) fn stall(&self) -> Stall {
        self.state.0.lock().unwrap().is_stalled = true;
        Stall(self.clone())
    }

    pub(crate) fn refuse_deletes(&self) {
        self.state.0.lock().unwrap().keeps_files = true;
    }

    pub(crate) fn fill_up(&self) {
        self.state.0.lock().unwrap().is_full = true;
    }

    pub(crate) fn fail_reads_of(&self, file: &str) {
        self.state.0.lock().unwrap().bad_file = Some((file.into(), 0));
    }

    pub(crate) fn fail_the_body_of(&self, file: &str) {
        self.state.0.lock().unwrap().bad_file = Some((file.into(), Summary::PREFIX_LEN));
    }

    pub(crate) fn reads(&self) -> Vec<Range<u64>> {
        self.state.0.lock().unwrap().reads.clone()
    }

    fn later<T: Send + 'static>(
        &self,
        work: impl FnOnce(&FileStore, &mut State) -> Reply<T> + Send + 'static,
    ) -> Reply<T> {
        let disk = self.clone();
        Pending::spawn(async move {
            let (state, changed) = &*disk.state;
            let reply = work(
                &disk.files,
                &mut changed
                    .wait_while(state.lock().unwrap(), |state| state.is_stalled)
                    .unwrap(),
            );
            reply.await
        })
    }
}

impl Drop for Stall {
    fn drop(&mut self) {
        self.0.state.0.lock().unwrap().is_stalled = false;
        self.0.state.1.notify_all();
    }
}

impl Store for Disk {
    fn list(&self, folder: &StorePath, page: Option<PageToken>) -> Reply<Page> {
        let folder = folder.clone();
        self.later(move |files, _| files.list(&folder, page))
    }

    fn read(&self, path: &StorePath, range: Range<u64>) -> Reply<Option<Chunk>> {
        let path = path.clone();
        self.later(move |files, state| {
            let is_bad = |(file, good): &(String, u64)| file == path.as_str() && range.end > *good;
            if state.bad_file.as_ref().is_some_and(is_bad) {
                return Pending::ready(Err(StoreError::Io {
                    location: path.to_string(),
                    source: "bad sector".into(),
                }));
            }
            state.reads.push(range.clone());
            files.read(&path, range)
        })
    }

    fn put(&self, path: &StorePath, bytes: Bytes, when: Precondition) -> Reply<Durability> {
        let path = path.clone();
        self.later(move |files, state| {
            if state.is_full {
                return Pending::ready(Err(StoreError::Full {
                    location: path.to_string(),
                    source: "no space left".into(),
                }));
            }
            files.put(&path, bytes, when)
        })
    }

    fn delete(&self, path: &StorePath, version: Option<VersionToken>) -> Reply<()> {
        let path = path.clone();
        self.later(move |files, state| {
            if state.keeps_files {
                return Pending::ready(Err(StoreError::Io {
                    location: path.to_string(),
                    source: "in use".into(),
                }));
            }
            files.delete(&path, version)
        })
    }
}
