//! A folder that counts the bytes that are written to it and read from it.

use std::{
    ops::Range,
    path::Path,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use savestone::store::{
    Bytes, Chunk, Claim, Durability, FileStore, Page, PageToken, Pending, Precondition, Reply,
    Store, StorePath, VersionToken,
};

pub struct Counting {
    files: FileStore,
    written: AtomicU64,
    read: Arc<AtomicU64>,
}

impl Counting {
    pub fn new(folder: &Path) -> Arc<Self> {
        Arc::new(Self {
            files: FileStore::new(folder),
            written: AtomicU64::new(0),
            read: Arc::default(),
        })
    }

    /// The bytes written and read since the last call.
    pub fn take(&self) -> [f64; 2] {
        [&self.written, &*self.read].map(|it| it.swap(0, Relaxed) as f64)
    }
}

impl Store for Counting {
    fn list(&self, folder: &StorePath, page: Option<PageToken>) -> Reply<Page> {
        self.files.list(folder, page)
    }

    fn read(&self, path: &StorePath, range: Range<u64>) -> Reply<Option<Chunk>> {
        let (mut reply, read) = (self.files.read(path, range), Arc::clone(&self.read));
        let count = move |chunk: &Option<Chunk>| {
            read.fetch_add(
                chunk.as_ref().map_or(0, |it| it.bytes.len() as u64),
                Relaxed,
            );
        };
        // A thread for each read would be timed too.
        match reply.poll() {
            Some(chunk) => Pending::ready(chunk.inspect(count)),
            None => Pending::spawn(async move { reply.await.inspect(count) }),
        }
    }

    fn put(&self, path: &StorePath, bytes: Bytes, when: Precondition) -> Reply<Durability> {
        self.written.fetch_add(bytes.len() as u64, Relaxed);
        self.files.put(path, bytes, when)
    }

    fn delete(&self, path: &StorePath, version: Option<VersionToken>) -> Reply<()> {
        self.files.delete(path, version)
    }

    fn link(
        &self,
        from: &StorePath,
        version: &VersionToken,
        to: &StorePath,
    ) -> Reply<Option<Durability>> {
        self.files.link(from, version, to)
    }

    fn claim(&self, path: &StorePath) -> Reply<Claim> {
        self.files.claim(path)
    }
}
