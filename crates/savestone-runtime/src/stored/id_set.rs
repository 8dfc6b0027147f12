//! A set of persistent ids. Ids are handed out in order, so a bit for each, in pages, takes a
//! fraction of the room of a hash set.

use foldhash::HashMap;
use savestone_serial::PersistentId;

/// How many ids share a page.
pub(crate) const PAGE: usize = 64;

/// The number of the page that `id` is on, and its place there.
pub(crate) fn page_of(id: PersistentId) -> (u64, usize) {
    (id.get() / PAGE as u64, (id.get() % PAGE as u64) as usize)
}

#[derive(Default)]
pub(crate) struct IdSet(HashMap<u64, u64>);

impl IdSet {
    pub(crate) fn insert(&mut self, id: PersistentId) {
        let (page, place) = page_of(id);
        *self.0.entry(page).or_default() |= 1 << place;
    }

    pub(crate) fn remove(&mut self, id: PersistentId) {
        let (page, place) = page_of(id);
        if let Some(bits) = self.0.get_mut(&page) {
            *bits &= !(1 << place);
        }
    }

    pub(crate) fn contains(&self, id: PersistentId) -> bool {
        let (page, place) = page_of(id);
        self.0.get(&page).is_some_and(|bits| bits & 1 << place != 0)
    }
}
