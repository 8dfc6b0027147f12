//! Tables by persistent id. Ids are handed out in order, so each table keeps neighbours together,
//! and is a fraction of the size of a hash table with an entry for each.

use foldhash::HashMap;
use savestone_serial::PersistentId;

use crate::Engine;

/// How many ids share a page.
const PAGE: usize = 64;

fn locate(id: PersistentId) -> (u64, usize) {
    (id.get() / PAGE as u64, (id.get() % PAGE as u64) as usize)
}

#[derive(Default)]
pub(crate) struct IdSet(HashMap<u64, u64>);

impl IdSet {
    pub(crate) fn insert(&mut self, id: PersistentId) {
        let (page, place) = locate(id);
        *self.0.entry(page).or_default() |= 1 << place;
    }

    pub(crate) fn remove(&mut self, id: PersistentId) {
        let (page, place) = locate(id);
        if let Some(bits) = self.0.get_mut(&page) {
            *bits &= !(1 << place);
        }
    }

    pub(crate) fn contains(&self, id: PersistentId) -> bool {
        let (page, place) = locate(id);
        self.0.get(&page).is_some_and(|bits| bits & 1 << place != 0)
    }
}

struct Page<E: Engine> {
    /// A bit for each place that is in use.
    used: u64,
    entities: [E::Entity; PAGE],
}

pub(super) struct EntitiesById<E: Engine> {
    pages: HashMap<u64, Box<Page<E>>>,
    len: usize,
}

impl<E: Engine> Default for EntitiesById<E> {
    fn default() -> Self {
        Self {
            pages: HashMap::default(),
            len: 0,
        }
    }
}

impl<E: Engine> EntitiesById<E> {
    pub(super) fn len(&self) -> usize {
        self.len
    }

    #[inline]
    pub(super) fn get(&self, id: PersistentId) -> Option<E::Entity> {
        let (page, place) = locate(id);
        let page = self.pages.get(&page)?;
        (page.used & 1 << place != 0).then_some(page.entities[place])
    }

    #[inline]
    pub(super) fn insert(&mut self, id: PersistentId, entity: E::Entity) {
        let (page, place) = locate(id);
        let page = self.pages.entry(page).or_insert_with(|| {
            Box::new(Page {
                used: 0,
                entities: [E::NOWHERE; PAGE],
            })
        });
        self.len += usize::from(page.used & 1 << place == 0);
        page.used |= 1 << place;
        page.entities[place] = entity;
    }

    pub(super) fn remove(&mut self, id: PersistentId) {
        let (number, place) = locate(id);
        let Some(page) = self.pages.get_mut(&number) else {
            return;
        };
        self.len -= usize::from(page.used & 1 << place != 0);
        page.used &= !(1 << place);
        if page.used == 0 {
            self.pages.remove(&number);
        }
    }
}
