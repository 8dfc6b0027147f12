use std::{
    fmt,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use crate::{
    Directory, FormatError, Limits, Objects, Part, Record, Region, RegionName, WriteOptions,
    wire::{Layout, Packed},
};

/// What a [`Section`] can hold: a [`Record`], [`Objects`], a [`Directory`] or a [`Region`].
#[expect(
    private_bounds,
    reason = "the layouts are private, which also seals the trait"
)]
pub trait SectionContent: Layout + Unnamed + Send + Sync {}

impl SectionContent for Record {}
impl SectionContent for Objects {}
impl SectionContent for Directory {}
impl SectionContent for Region {}

/// How errors refer to content that is in no [`SaveGame`](crate::SaveGame) yet.
trait Unnamed {
    fn part(&self) -> Part;
}

impl Unnamed for Record {
    fn part(&self) -> Part {
        Part::Static(self.type_name.clone())
    }
}

impl Unnamed for Objects {
    fn part(&self) -> Part {
        Part::Objects
    }
}

impl Unnamed for Directory {
    fn part(&self) -> Part {
        Part::Directory
    }
}

impl Unnamed for Region {
    fn part(&self) -> Part {
        Part::Region(RegionName::default())
    }
}

/// An unchanging part of a save, held either as a value or *packed*: compressed and checksummed as
/// a file holds it. Clones share.
///
/// A section that was read from a file is packed, and goes into the next file by a plain copy. One
/// that was made from a value is packed by the first write or by [`pack`](Self::pack); the value
/// is then let go, and every clone has the packed form.
///
/// ```
/// use savestone_format::{Record, Section, WriteOptions};
///
/// let options = WriteOptions::default();
/// let section = Section::new(Record::opaque("tiles", 1, vec![0; 100_000]));
/// section.clone().pack(&options)?; // on any thread
/// assert!(section.packed_len().is_some_and(|len| len < 1000));
/// assert_eq!(section.open(&options.limits)?.bytes.len(), 100_000);
/// # Ok::<(), savestone_format::FormatError>(())
/// ```
pub struct Section<T>(Arc<Mutex<State<T>>>);

enum State<T> {
    Value(Arc<T>),
    Packed(Part, Packed),
    /// It is read from its pack each time that it is opened.
    Lazy(Arc<Read<T>>),
}

type Read<T> = dyn Fn(&Limits) -> Result<Arc<T>, FormatError> + Send + Sync;

impl<T> Section<T> {
    /// A section that holds `value`. Nothing is encoded or checked until it is packed.
    pub fn new(value: T) -> Self {
        Arc::new(value).into()
    }

    /// The size in a file, if the section is packed.
    pub fn packed_len(&self) -> Option<u64> {
        match &*self.lock() {
            State::Value(_) | State::Lazy(_) => None,
            State::Packed(_, packed) => Some(packed.stored_len),
        }
    }

    /// Whether the two are clones of one section.
    pub fn ptr_eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    pub(crate) fn from_packed(part: Part, packed: Packed) -> Self {
        Self(Arc::new(Mutex::new(State::Packed(part, packed))))
    }

    pub(crate) fn lazy(
        read: impl Fn(&Limits) -> Result<Arc<T>, FormatError> + Send + Sync + 'static,
    ) -> Self {
        Self(Arc::new(Mutex::new(State::Lazy(Arc::new(read)))))
    }

    /// Stops sharing the buffer of the file that it was read from.
    pub(crate) fn detach(&self) {
        if let State::Packed(_, packed) = &mut *self.lock() {
            *packed = packed.clone().compacted();
        }
    }

    /// The lock is never held across work, so the game's thread never waits for a packing one.
    fn lock(&self) -> MutexGuard<'_, State<T>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn state(&self) -> State<T> {
        match &*self.lock() {
            State::Value(value) => State::Value(value.clone()),
            State::Packed(part, packed) => State::Packed(part.clone(), packed.clone()),
            State::Lazy(read) => State::Lazy(Arc::clone(read)),
        }
    }
}

impl<T: SectionContent> Section<T> {
    /// The content. A packed section is decompressed and validated on each call, and stays packed.
    pub fn open(&self, limits: &Limits) -> Result<Arc<T>, FormatError> {
        match self.state() {
            State::Value(value) => Ok(value),
            State::Packed(part, packed) => packed.open(&part, limits).map(Arc::new),
            State::Lazy(read) => read(limits),
        }
    }

    /// Packs the section now, for all its clones, to free memory and to spare the next save the
    /// work. On an error it keeps its value.
    pub fn pack(&self, options: &WriteOptions) -> Result<(), FormatError> {
        if let State::Value(value) = self.state() {
            let part = value.part();
            let packed = Packed::new(&*value, &part, options)?;
            self.set_packed(part, packed.compacted());
        }
        Ok(())
    }

    pub(crate) fn pack_as(
        &self,
        part: &Part,
        options: &WriteOptions,
    ) -> Result<Packed, FormatError> {
        match self.state() {
            State::Value(value) => {
                let packed = Packed::new(&*value, part, options)?;
                self.set_packed(part.clone(), packed.clone());
                Ok(packed)
            }
            State::Packed(_, packed) => Ok(packed),
            State::Lazy(read) => Packed::new(&*read(&options.limits)?, part, options),
        }
    }

    /// Roughly how much memory it takes. Hidden, since it is only good enough for a budget.
    #[doc(hidden)]
    pub fn footprint(&self) -> u64 {
        (self.packed_len()).unwrap_or_else(|| self.pending_bytes() as u64)
    }

    /// Roughly how many bytes packing has yet to work through.
    pub(crate) fn pending_bytes(&self) -> usize {
        match self.state() {
            State::Value(value) => value.weight(),
            State::Packed(..) | State::Lazy(_) => 0,
        }
    }

    /// Replaces the value with its packed form. Callers still hold the value, so it is freed outside
    /// the lock.
    fn set_packed(&self, part: Part, packed: Packed) {
        *self.lock() = State::Packed(part, packed);
    }
}

impl<T> Clone for Section<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T: Default> Default for Section<T> {
    fn default() -> Self {
        Self::new(T::default())
    }
}

impl<T> From<Arc<T>> for Section<T> {
    fn from(value: Arc<T>) -> Self {
        Self(Arc::new(Mutex::new(State::Value(value))))
    }
}

/// Compares content, opening both sides. One that does not open equals only its own clones.
impl<T: SectionContent + PartialEq> PartialEq for Section<T> {
    fn eq(&self, other: &Self) -> bool {
        let open = |section: &Self| section.open(&Limits::none()).ok();
        self.ptr_eq(other) || open(self).is_some_and(|ours| Some(ours) == open(other))
    }
}

impl<T> fmt::Debug for Section<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.packed_len() {
            Some(len) => write!(f, "Section(packed, {len} bytes)"),
            None => f.write_str("Section(not packed)"),
        }
    }
}
