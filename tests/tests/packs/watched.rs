//! A back end that counts bytes, and can hold up the reads of packs or refuse their writes.

use std::{
    ops::Range,
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
    },
};

use savestone::{
    Bytes, Pending, Slots, StoreError,
    store::{
        Chunk, Claim, Completer, Durability, MemoryStore, Page, PageToken, Precondition, Reply,
        Store, StorePath, VersionToken,
    },
};

type HeldRead = (
    StorePath,
    Range<u64>,
    Completer<Result<Option<Chunk>, StoreError>>,
);

#[derive(Default)]
pub(crate) struct Watched {
    memory: MemoryStore,
    written: AtomicU64,
    read: AtomicU64,
    held: Mutex<Option<Vec<HeldRead>>>,
    pub(crate) is_full: AtomicBool,
    /// It then has neither links nor claims, like a bucket.
    pub(crate) is_plain: AtomicBool,
}

impl Watched {
    pub(crate) fn new() -> (Arc<Self>, Slots) {
        let store = Arc::new(Self::default());
        (Arc::clone(&store), Slots::new(store).with_packs())
    }

    /// The bytes written since the last call.
    pub(crate) fn written(&self) -> u64 {
        self.written.swap(0, Relaxed)
    }

    /// The bytes of packs read since the last call.
    pub(crate) fn read_from_packs(&self) -> u64 {
        self.read.swap(0, Relaxed)
    }

    pub(crate) fn hold_reads(&self) {
        *self.held.lock().unwrap() = Some(Vec::new());
    }

    pub(crate) fn release_reads(&self) {
        let held = self.held.lock().unwrap().take();
        for (path, range, completer) in held.unwrap() {
            completer.complete(self.read(&path, range).wait());
        }
    }

    /// The size of each pack.
    pub(crate) fn packs(&self) -> Vec<u64> {
        let (folder, mut names, mut next) =
            (StorePath::root().join("packs").unwrap(), Vec::new(), None);
        loop {
            let page = self.memory.list(&folder, next).wait().unwrap();
            names.extend(page.objects);
            next = page.next;
            if next.is_none() {
                break;
            }
        }
        let paths = names
            .iter()
            .filter(|it| it.ends_with(".pack"))
            .map(|it| folder.join(it).unwrap());
        paths
            .filter_map(|path| Some(self.memory.read(&path, 0..0).wait().unwrap()?.size))
            .collect()
    }
}

fn is_pack(path: &StorePath) -> bool {
    path.as_str().ends_with(".pack")
}

impl Store for Watched {
    fn list(&self, folder: &StorePath, page: Option<PageToken>) -> Reply<Page> {
        self.memory.list(folder, page)
    }

    fn read(&self, path: &StorePath, range: Range<u64>) -> Reply<Option<Chunk>> {
        if let Some(held) = self
            .held
            .lock()
            .unwrap()
            .as_mut()
            .filter(|_| is_pack(path) && !range.is_empty())
        {
            let (completer, pending) = Pending::channel();
            held.push((path.clone(), range, completer));
            return pending;
        }
        let chunk = self.memory.read(path, range).wait();
        let len = chunk.iter().flatten().map(|it| it.bytes.len() as u64).sum();
        self.read
            .fetch_add(if is_pack(path) { len } else { 0 }, Relaxed);
        Pending::ready(chunk)
    }

    fn put(&self, path: &StorePath, bytes: Bytes, when: Precondition) -> Reply<Durability> {
        if self.is_full.load(Relaxed) {
            let (location, source) = (path.to_string(), "no room".into());
            return Pending::ready(Err(StoreError::Full { location, source }));
        }
        self.written.fetch_add(bytes.len() as u64, Relaxed);
        self.memory.put(path, bytes, when)
    }

    fn delete(&self, path: &StorePath, version: Option<VersionToken>) -> Reply<()> {
        self.memory.delete(path, version)
    }

    fn link(
        &self,
        from: &StorePath,
        version: &VersionToken,
        to: &StorePath,
    ) -> Reply<Option<Durability>> {
        match self.is_plain.load(Relaxed) {
            true => Pending::ready(Ok(None)),
            false => self.memory.link(from, version, to),
        }
    }

    fn claim(&self, path: &StorePath) -> Reply<Claim> {
        match self.is_plain.load(Relaxed) {
            true => Pending::ready(Ok(Claim::Unsupported)),
            false => self.memory.claim(path),
        }
    }
}
