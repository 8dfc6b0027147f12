//! A back end that lives as long as the process.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::{Bound, Range};
use std::sync::{Arc, Mutex, Weak};

use bytes::Bytes;

use crate::pending::lock;
use crate::{
    Chunk, Claim, Durability, Page, PageToken, Pending, Precondition, Reply, Store, StoreError,
    StorePath, VersionToken,
};

const PAGE_LEN: usize = 100;

/// A [`Store`] in memory, for tests and throwaway games. Clones share their content.
#[derive(Clone, Default)]
pub struct MemoryStore(Arc<Mutex<Content>>);

#[derive(Default)]
struct Content {
    objects: BTreeMap<String, (Bytes, VersionToken)>,
    writes: u64,
    claims: BTreeMap<StorePath, Weak<()>>,
}

impl MemoryStore {
    /// An empty store.
    pub fn new() -> Self {
        Self::default()
    }
}

impl Content {
    fn check(&self, path: &StorePath, when: &Precondition) -> Result<(), StoreError> {
        let current = self.objects.get(path.as_str()).map(|(_, version)| version);
        if when.holds(current) {
            return Ok(());
        }
        Err(StoreError::conflict(path.as_str()))
    }

    fn put(
        &mut self,
        path: &StorePath,
        bytes: Bytes,
        when: &Precondition,
    ) -> Result<Durability, StoreError> {
        self.check(path, when)?;
        self.writes += 1;
        let version = VersionToken(self.writes.to_string());
        self.objects.insert(path.to_string(), (bytes, version));
        Ok(Durability::Durable)
    }
}

impl Store for MemoryStore {
    fn list(&self, folder: &StorePath, page: Option<PageToken>) -> Reply<Page> {
        let prefix = folder.prefix();
        let start = page.map_or_else(|| prefix.clone(), |token| token.0);
        let content = lock(&self.0);
        let paths = (content.objects).range((Bound::Included(start), Bound::Unbounded));
        let mut inside = paths.map_while(|(path, _)| path.strip_prefix(&prefix));
        let mut page = Page::default();
        for rest in inside.by_ref().take(PAGE_LEN) {
            match rest.split_once('/') {
                Some((folder, _)) => page.folders.push(folder.to_owned()),
                None => page.objects.push(rest.to_owned()),
            }
        }
        page.folders.dedup();
        page.next = (inside.next()).map(|rest| PageToken(format!("{prefix}{rest}")));
        Pending::ready(Ok(page))
    }

    fn read(&self, path: &StorePath, range: Range<u64>) -> Reply<Option<Chunk>> {
        let object = lock(&self.0).objects.get(path.as_str()).cloned();
        let chunk = object.map(|(bytes, version)| Chunk::of(&bytes, range, version));
        Pending::ready(Ok(chunk))
    }

    fn put(&self, path: &StorePath, bytes: Bytes, when: Precondition) -> Reply<Durability> {
        Pending::ready(lock(&self.0).put(path, bytes, &when))
    }

    fn link(
        &self,
        from: &StorePath,
        version: &VersionToken,
        to: &StorePath,
    ) -> Reply<Option<Durability>> {
        let mut content = lock(&self.0);
        let source = (content.objects.get(from.as_str())).filter(|(_, own)| own == version);
        let bytes = source.map(|(bytes, _)| bytes.clone());
        let linked = bytes.map(|bytes| content.put(to, bytes, &Precondition::Absent));
        Pending::ready(linked.transpose())
    }

    fn claim(&self, path: &StorePath) -> Reply<Claim> {
        let (mut content, claim) = (lock(&self.0), Arc::new(()));
        content.claims.retain(|_, claim| claim.strong_count() > 0);
        if content.claims.contains_key(path) {
            return Pending::ready(Ok(Claim::Taken));
        }
        content.claims.insert(path.clone(), Arc::downgrade(&claim));
        let made = content.put(path, Bytes::new(), &Precondition::Always);
        Pending::ready(made.map(|_| Claim::Held(Box::new(claim))))
    }

    fn delete(&self, path: &StorePath, version: Option<VersionToken>) -> Reply<()> {
        let mut content = lock(&self.0);
        let when = version.map_or(Precondition::Always, Precondition::Version);
        Pending::ready(content.check(path, &when).map(|()| {
            content.objects.remove(path.as_str());
        }))
    }
}

impl fmt::Debug for MemoryStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (f.debug_set().entries(lock(&self.0).objects.keys())).finish()
    }
}
