use std::{fmt, iter::FusedIterator, sync::Arc};

use savestone_serial::PersistentId;

use crate::{
    error::Fault,
    wire::{put_varint, take_varint},
};

/// Strictly ascending ids. Evenly spaced ones take a few bytes in all, and others a byte or two
/// each. Clones share.
///
/// ```
/// use savestone_format::{IdList, PersistentId};
///
/// let ids: IdList = (1..=1_000_000).step_by(2).filter_map(PersistentId::new).collect();
/// assert_eq!(ids.len(), 500_000);
/// assert!(ids.contains(PersistentId::FIRST));
/// ```
#[derive(Clone, Default)]
pub struct IdList(Arc<Inner>);

#[derive(Default)]
struct Inner {
    /// The form that files hold, so that writing is a copy: for each stretch its step, then, if it
    /// has more ids than one, a zero and how many more.
    bytes: Vec<u8>,
    /// Where every `MARK_EVERY`th stretch starts, so that a search need not decode from the start.
    marks: Vec<Mark>,
    stretches: usize,
    len: usize,
    last: u64,
}

const MARK_EVERY: usize = 32;

struct Mark {
    offset: usize,
    previous: u64,
}

/// The ids `previous + step`, `previous + 2 * step`, and so on, `count` of them.
#[derive(Clone, Copy, Debug, Default)]
struct Stretch {
    previous: u64,
    step: u64,
    count: u64,
}

impl Stretch {
    fn last(self) -> u64 {
        self.previous + self.step * self.count
    }

    fn contains(self, id: u64) -> bool {
        id > self.previous && id <= self.last() && (id - self.previous).is_multiple_of(self.step)
    }
}

/// Reads one step and its count.
#[inline]
fn take_stretch(bytes: &mut &[u8]) -> Option<(u64, u64)> {
    let step = take_varint(bytes)?;
    let Some(rest) = bytes.strip_prefix(&[0]) else {
        return Some((step, 1));
    };
    *bytes = rest;
    Some((step, take_varint(bytes)?.checked_add(1)?))
}

impl Inner {
    fn push(&mut self, step: u64, count: u64) {
        self.note(self.bytes.len(), step, count);
        put_varint(&mut self.bytes, step);
        if count > 1 {
            self.bytes.push(0);
            put_varint(&mut self.bytes, count - 1);
        }
    }

    /// Adds the stretch that starts at `offset` to the totals and the marks.
    #[inline]
    fn note(&mut self, offset: usize, step: u64, count: u64) {
        if self.stretches > 0 && self.stretches.is_multiple_of(MARK_EVERY) {
            self.marks.push(Mark {
                offset,
                previous: self.last,
            });
        }
        self.stretches += 1;
        self.len += count as usize;
        self.last += step * count;
    }
}

impl IdList {
    /// How many ids there are.
    pub fn len(&self) -> usize {
        self.0.len
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.0.len == 0
    }

    /// The highest id.
    pub fn last(&self) -> Option<PersistentId> {
        PersistentId::new(self.0.last)
    }

    /// The ids, ascending.
    pub fn iter(&self) -> Ids<'_> {
        Ids {
            cursor: self.cursor(),
            left: self.0.len,
        }
    }

    /// Whether `id` is in the list, in logarithmic time.
    pub fn contains(&self, id: PersistentId) -> bool {
        self.seek(&mut self.cursor(), id.get())
    }

    fn cursor(&self) -> Cursor<'_> {
        Cursor {
            rest: &self.0.bytes,
            stretch: Stretch::default(),
        }
    }

    /// Moves forward to the stretch that spans `id`, and says whether it holds it.
    fn seek<'a>(&'a self, cursor: &mut Cursor<'a>, id: u64) -> bool {
        let Inner { bytes, marks, .. } = &*self.0;
        // The next id is usually close by.
        for _ in 0..8 {
            if id <= cursor.stretch.last() || !cursor.advance() {
                break;
            }
        }
        if id > cursor.stretch.last() {
            let passed = marks.partition_point(|mark| mark.previous < id);
            if let Some(mark) = marks[..passed].last()
                && mark.previous > cursor.stretch.last()
            {
                cursor.rest = &bytes[mark.offset..];
                cursor.stretch = Stretch {
                    previous: mark.previous,
                    step: 0,
                    count: 0,
                };
            }
            while id > cursor.stretch.last() && cursor.advance() {}
        }
        cursor.stretch.contains(id)
    }

    /// Whether every id of `lists` is in this one.
    pub(crate) fn includes_all<'a>(&self, mut lists: impl Iterator<Item = &'a Self>) -> bool {
        // A world that has seen many spawns and deaths has about a stretch for each id, and then
        // a bitmap is quicker than seeking, as long as it is not much larger than the list.
        let first = self.iter().next().map_or(0, PersistentId::get);
        let words = (self.0.last - first) / 64 + 1;
        if self.0.stretches <= MARK_EVERY || words > self.0.bytes.len() as u64 {
            return lists.all(|list| list.is_subset(self));
        }
        let mut bitmap = vec![0u64; words as usize];
        for offset in self.iter().map(|id| id.get() - first) {
            bitmap[(offset / 64) as usize] |= 1 << (offset % 64);
        }
        let is_set = |offset: u64| bitmap[(offset / 64) as usize] >> (offset % 64) & 1 == 1;
        lists.all(|list| {
            list.0.last <= self.0.last
                && list
                    .iter()
                    .all(|id| id.get().checked_sub(first).is_some_and(is_set))
        })
    }

    /// Its time depends on the number of stretches, and not of ids.
    fn is_subset(&self, of: &Self) -> bool {
        if self.0.last > of.0.last {
            return false;
        }
        // If `of` has no gaps, comparing the first and last ids is enough.
        let first = |list: &Self| list.iter().next().map_or(u64::MAX, PersistentId::get);
        if self.is_empty() || of.0.last - (first(of) - 1) == of.len() as u64 {
            return first(self) >= first(of);
        }
        let (mut ours, mut theirs) = (self.cursor(), of.cursor());
        while ours.advance() {
            let Stretch {
                previous: mut id,
                step,
                ..
            } = ours.stretch;
            let last = ours.stretch.last();
            while id < last {
                id += step;
                if !of.seek(&mut theirs, id) {
                    return false;
                }
                if id < last && step.is_multiple_of(theirs.stretch.step) {
                    id += (last.min(theirs.stretch.last()) - id) / step * step;
                }
            }
        }
        true
    }

    pub(crate) fn as_bytes(&self) -> &[u8] {
        &self.0.bytes
    }

    pub(crate) fn from_bytes(mut bytes: &[u8]) -> Result<Self, Fault> {
        let mut list = Inner {
            bytes: bytes.to_vec(),
            ..Inner::default()
        };
        while !bytes.is_empty() {
            let offset = list.bytes.len() - bytes.len();
            let (step, count) = take_stretch(&mut bytes)
                .filter(|&(step, count)| {
                    let last = step
                        .checked_mul(count)
                        .and_then(|span| list.last.checked_add(span));
                    let len = usize::try_from(count)
                        .ok()
                        .and_then(|n| list.len.checked_add(n));
                    step > 0 && last.is_some() && len.is_some()
                })
                .ok_or(Fault::Broken("a list of ids does not ascend"))?;
            list.note(offset, step, count);
        }
        Ok(Self(Arc::new(list)))
    }
}

/// A place in bytes that are known to be valid.
#[derive(Clone, Debug)]
struct Cursor<'a> {
    rest: &'a [u8],
    stretch: Stretch,
}

impl Cursor<'_> {
    #[inline]
    fn advance(&mut self) -> bool {
        let Some((step, count)) = take_stretch(&mut self.rest) else {
            return false;
        };
        self.stretch = Stretch {
            previous: self.stretch.last(),
            step,
            count,
        };
        true
    }
}

/// The ids of an [`IdList`], ascending.
#[derive(Clone, Debug)]
pub struct Ids<'a> {
    cursor: Cursor<'a>,
    left: usize,
}

impl Iterator for Ids<'_> {
    type Item = PersistentId;

    #[inline]
    fn next(&mut self) -> Option<PersistentId> {
        if self.cursor.stretch.count == 0 && !self.cursor.advance() {
            return None;
        }
        let stretch = &mut self.cursor.stretch;
        stretch.previous += stretch.step;
        stretch.count -= 1;
        self.left -= 1;
        PersistentId::new(stretch.previous)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.left, Some(self.left))
    }
}

impl ExactSizeIterator for Ids<'_> {}
impl FusedIterator for Ids<'_> {}

impl<'a> IntoIterator for &'a IdList {
    type Item = PersistentId;
    type IntoIter = Ids<'a>;

    fn into_iter(self) -> Ids<'a> {
        self.iter()
    }
}

/// Ascending order is the fast path. Any other is sorted, and repeats are dropped.
impl FromIterator<PersistentId> for IdList {
    fn from_iter<I: IntoIterator<Item = PersistentId>>(ids: I) -> Self {
        let mut ids = ids.into_iter();
        let mut list = Inner::default();
        let (mut previous, mut step, mut count) = (0, 0, 0);
        let mut out_of_order = None;
        for id in ids.by_ref() {
            if id.get() <= previous {
                out_of_order = Some(id);
                break;
            }
            if id.get() - previous != step {
                if count > 0 {
                    list.push(step, count);
                }
                (step, count) = (id.get() - previous, 0);
            }
            count += 1;
            previous = id.get();
        }
        if count > 0 {
            list.push(step, count);
        }
        let list = Self(Arc::new(list));
        if out_of_order.is_none() {
            return list;
        }
        let mut all: Vec<_> = list.iter().chain(out_of_order).chain(ids).collect();
        all.sort_unstable();
        all.dedup();
        Self::from_iter(all)
    }
}

impl PartialEq for IdList {
    fn eq(&self, other: &Self) -> bool {
        // Another writer may split the same ids into other stretches.
        self.0.bytes == other.0.bytes || self.len() == other.len() && self.is_subset(other)
    }
}

impl Eq for IdList {}

impl fmt::Debug for IdList {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SHOWN: usize = 16;
        let mut list = f.debug_list();
        list.entries(self.iter().take(SHOWN).map(PersistentId::get));
        if self.len() > SHOWN {
            list.entry(&format_args!("and {} more", self.len() - SHOWN));
        }
        list.finish()
    }
}
