//! The entity of each persistent id. Ids are handed out in order, so pages keep neighbours together,
//! and take a fraction of the room of a hash table.

use derive_where::derive_where;
use foldhash::HashMap;
use savestone_serial::PersistentId;

use crate::{
    Engine,
    stored::{PAGE, page_of},
};

struct Page<E: Engine> {
    number: u64,
    /// A bit for each place that is in use.
    used: u64,
    /// `NOWHERE` at the other places, so that a lookup reads one cache line of a page.
    entities: [E::Entity; PAGE],
}

#[derive_where(Default)]
pub(super) struct EntitiesById<E: Engine> {
    pages: Vec<Box<Page<E>>>,
    /// Where each page is, by its number.
    positions: HashMap<u64, usize>,
    len: usize,
}

impl<E: Engine> EntitiesById<E> {
    pub(super) fn len(&self) -> usize {
        self.len
    }

    #[inline]
    pub(super) fn get(&self, id: PersistentId) -> Option<E::Entity> {
        let (page, place) = page_of(id);
        let page = &self.pages[*self.positions.get(&page)?];
        Some(page.entities[place]).filter(|&entity| entity != E::NOWHERE)
    }

    pub(super) fn in_order(&self) -> impl Iterator<Item = (PersistentId, E::Entity)> {
        let mut pages: Vec<_> = self.pages.iter().collect();
        pages.sort_unstable_by_key(|page| page.number);
        pages.into_iter().flat_map(|page| {
            let used = (0..PAGE).filter(|place| page.used & 1 << place != 0);
            used.filter_map(move |place| {
                let id = PersistentId::new(page.number * PAGE as u64 + place as u64)?;
                Some((id, page.entities[place]))
            })
        })
    }

    #[inline]
    pub(super) fn insert(&mut self, id: PersistentId, entity: E::Entity) {
        let (number, place) = page_of(id);
        // Ids mostly arrive in order.
        let position = match self.pages.last() {
            Some(last) if last.number == number => self.pages.len() - 1,
            _ => self.find_or_add(number),
        };
        let page = &mut self.pages[position];
        self.len += usize::from(page.used & 1 << place == 0);
        page.used |= 1 << place;
        page.entities[place] = entity;
    }

    #[inline(never)]
    fn find_or_add(&mut self, number: u64) -> usize {
        *self.positions.entry(number).or_insert_with(|| {
            self.pages.push(Box::new(Page {
                number,
                used: 0,
                entities: [E::NOWHERE; PAGE],
            }));
            self.pages.len() - 1
        })
    }

    pub(super) fn remove(&mut self, id: PersistentId) {
        let (number, place) = page_of(id);
        let Some(&position) = self.positions.get(&number) else {
            return;
        };
        let page = &mut self.pages[position];
        self.len -= usize::from(page.used & 1 << place != 0);
        page.used &= !(1 << place);
        page.entities[place] = E::NOWHERE;
        if page.used == 0 {
            self.positions.remove(&number);
            self.pages.swap_remove(position);
            if let Some(moved) = self.pages.get(position) {
                self.positions.insert(moved.number, position);
            }
        }
    }
}
