//! Where a part of a world is stored.

use std::{
    any::Any,
    fmt,
    num::NonZeroU32,
    ops::Range,
    sync::{
        Arc, Mutex, MutexGuard, PoisonError,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use bytes::Bytes;

use crate::{FormatError, Region, RegionName};

/// A pack that is in use. It is not collected for as long as this lives.
pub trait PackReader: Any + fmt::Debug + Send + Sync {
    /// The body at `range`, verified and decrypted. It waits for storage where the platform can.
    /// Elsewhere it starts the read, and is [`FormatError::NotInMemory`] until that has ended.
    fn read_now(self: Arc<Self>, range: Range<u64>) -> Result<Bytes, FormatError>;
}

/// Where an entry is stored.
#[derive(Clone, Debug)]
pub struct Place {
    /// The pack.
    pub pack: Arc<dyn PackReader>,
    /// Which entry of which pack it is.
    pub address: Address,
    /// Its name there.
    pub name: RegionName,
    /// Where a region's body is. Placed keys are in the table, so only the length counts for them.
    pub range: Range<u64>,
    /// The types of a region.
    pub types: RegionTypes,
}

/// An entry of a pack.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Address {
    /// Tells apart the [readers](PackReader) that this program has.
    pub pack: NonZeroU32,
    /// Its number in the pack's table.
    pub entry: u32,
}

/// A copy of an address that is read without a lock. Each save reads that of every region, and a lock
/// would keep those cache misses from overlapping.
#[derive(Debug, Default)]
pub(super) struct AddressCell(AtomicU64);

impl AddressCell {
    pub(super) fn set(&self, address: Option<Address>) {
        let bits = address.map_or(0, |it| u64::from(it.pack.get()) << 32 | u64::from(it.entry));
        self.0.store(bits, Relaxed);
    }

    #[inline]
    pub(super) fn get(&self) -> Option<Address> {
        let bits = self.0.load(Relaxed);
        let (pack, entry) = (NonZeroU32::new((bits >> 32) as u32)?, bits as u32);
        Some(Address { pack, entry })
    }
}

/// What a pack's table says of the types in a region. The regions of a pack share equal lists.
#[derive(Clone, Debug, Default)]
pub struct RegionTypes {
    /// [`Region::registered`].
    pub registered: Arc<[String]>,
    /// The name and version of each type that it has values of, so that a load need not open it.
    pub used: UsedTypes,
}

/// Names of types, each with a version.
pub type UsedTypes = Arc<[(Arc<str>, u32)]>;

impl RegionTypes {
    /// Those of `region`.
    pub fn of(region: &Region) -> Self {
        let blocks = region.blocks.iter().map(|it| (&it.type_name, it.version));
        let data = region.data.iter().map(|it| (&it.type_name, it.version));
        let mut used: Vec<_> = blocks.chain(data).collect();
        used.sort_unstable();
        used.dedup();
        let used = used
            .into_iter()
            .map(|(name, at)| (name.as_str().into(), at));
        Self {
            registered: region.registered.as_slice().into(),
            used: used.collect(),
        }
    }
}

/// No lock here guards a half-made change.
pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
