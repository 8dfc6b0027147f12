/// A set of entity indexes. At a bit each, that of a large world still fits the nearest cache.
#[derive(Default)]
pub(crate) struct Indexes(Vec<u64>);

impl Indexes {
    #[inline]
    pub(crate) fn insert(&mut self, index: usize) {
        match self.0.get_mut(index / 64) {
            Some(bits) => *bits |= 1 << (index % 64),
            None => self.insert_beyond(index),
        }
    }

    #[cold]
    fn insert_beyond(&mut self, index: usize) {
        self.0.resize(index / 64, 0);
        self.0.push(1 << (index % 64));
    }

    pub(crate) fn remove(&mut self, index: usize) {
        if let Some(bits) = self.0.get_mut(index / 64) {
            *bits &= !(1 << (index % 64));
        }
    }

    #[inline]
    pub(crate) fn contains(&self, index: usize) -> bool {
        let bits = self.0.get(index / 64);
        bits.is_some_and(|bits| bits & 1 << (index % 64) != 0)
    }

    pub(crate) fn clear(&mut self) {
        self.0.fill(0);
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = usize> {
        let words = self.0.iter().enumerate().filter(|&(_, &bits)| bits != 0);
        words.flat_map(|(word, &bits)| {
            let set = (0..64).filter(move |bit| bits & 1 << bit != 0);
            set.map(move |bit| word * 64 + bit)
        })
    }
}
