//! The part of the world directory that belongs to one region: the actors that its level data places.

use std::sync::{Arc, Mutex};

use super::place::{Address, AddressCell, Place, lock};
use crate::{
    Limit, Limits, PersistentId,
    error::Fault,
    wire::{put_varint, take_varint},
};

/// One placed actor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PlacedKey<'a> {
    /// Its key.
    pub key: &'a str,
    /// Its id.
    pub id: PersistentId,
    /// Whether it has a tombstone.
    pub is_destroyed: bool,
}

/// The placed actors of one region, in a few bytes each. They never change, and clones share them.
#[derive(Clone, Debug)]
pub struct PlacedKeys(Arc<Inner>);

#[derive(Debug)]
struct Inner {
    address: AddressCell,
    bytes: Box<[u8]>,
    place: Mutex<Option<Place>>,
}

impl PlacedKeys {
    /// These actors, no two of which have the same key.
    pub fn new(mut actors: Vec<PlacedKey<'_>>) -> Self {
        actors.sort_unstable_by_key(|actor| actor.key);
        let (mut bytes, mut previous, mut previous_id) = (Vec::new(), &b""[..], 0_u64);
        for actor in actors {
            let key = actor.key.as_bytes();
            let shared = previous.iter().zip(key).take_while(|(a, b)| a == b).count();
            put_varint(&mut bytes, shared as u64);
            put_varint(&mut bytes, (key.len() - shared) as u64);
            bytes.extend_from_slice(&key[shared..]);
            let step = actor.id.get().wrapping_sub(previous_id).cast_signed();
            put_varint(&mut bytes, (step << 1 ^ step >> 63).cast_unsigned());
            bytes.push(actor.is_destroyed.into());
            (previous, previous_id) = (key, actor.id.get());
        }
        Self::unchecked(bytes.into())
    }

    fn unchecked(bytes: Box<[u8]>) -> Self {
        let (address, place) = Default::default();
        Self(Arc::new(Inner {
            address,
            bytes,
            place,
        }))
    }

    pub(super) fn read(bytes: &[u8], limits: &Limits) -> Result<Self, Fault> {
        // A few bytes can stand for a long key, so the limits are on what they stand for.
        let (mut total, mut within) = (0, Ok(()));
        let whole = walk(bytes, |PlacedKey { key, .. }| {
            total += key.len() as u64;
            within = (limits.check(Limit::NameBytes, key.len() as u64))
                .and(limits.check(Limit::SectionBytes, total));
            within.is_ok()
        });
        within?;
        Fault::unless(whole.is_some(), "a list of placed actors is not valid")?;
        Ok(Self::unchecked(bytes.into()))
    }

    /// Its stored form.
    pub fn bytes(&self) -> &[u8] {
        &self.0.bytes
    }

    /// Visits each actor, in the order of their keys.
    pub fn for_each(&self, mut visit: impl FnMut(PlacedKey<'_>)) {
        walk(self.bytes(), |actor| {
            visit(actor);
            true
        });
    }

    /// Where it was last written, if it was.
    pub fn place(&self) -> Option<Place> {
        lock(&self.0.place).clone()
    }

    /// The address of that place.
    #[inline]
    pub fn address(&self) -> Option<Address> {
        self.0.address.get()
    }

    /// Notes where it has been written, and returns where it was.
    pub fn move_to(&self, place: Place) -> Option<Place> {
        let mut own = lock(&self.0.place);
        self.0.address.set(Some(place.address));
        own.replace(place)
    }
}

impl PartialEq for PlacedKeys {
    fn eq(&self, other: &Self) -> bool {
        self.bytes() == other.bytes()
    }
}

/// `None` if the bytes are not valid, or `visit` says to stop.
fn walk(mut bytes: &[u8], mut visit: impl FnMut(PlacedKey<'_>) -> bool) -> Option<()> {
    let (mut key, mut id, mut is_first) = (Vec::new(), 0_u64, true);
    while !bytes.is_empty() {
        let shared = usize::try_from(take_varint(&mut bytes)?).ok()?;
        let len = usize::try_from(take_varint(&mut bytes)?).ok()?;
        let rest = bytes.split_off(..len)?;
        (key.get(shared..)? < rest || is_first).then_some(())?;
        is_first = false;
        key.truncate(shared);
        key.extend_from_slice(rest);
        let step = take_varint(&mut bytes)?;
        id = id.wrapping_add(step >> 1 ^ (step & 1).wrapping_neg());
        let flag = *bytes.split_off_first().filter(|flag| **flag < 2)?;
        let actor = PlacedKey {
            key: str::from_utf8(&key).ok()?,
            id: PersistentId::new(id)?,
            is_destroyed: flag == 1,
        };
        visit(actor).then_some(())?;
    }
    Some(())
}
