use std::{collections::BTreeMap, time::Duration};

use bytes::Bytes;
use savestone_serial::PersistentId;

use super::Layout;
use crate::{IdList, Limit, Limits, error::Fault};

const ENDS_EARLY: Fault = Fault::Broken("its content ends early");
const BAD_NUMBER: Fault = Fault::Broken("a number is cut off or out of range");

/// Reads an unsigned LEB128 number. Only the shortest form is valid, so that each number has one
/// length.
#[inline]
pub(crate) fn take_varint(bytes: &mut &[u8]) -> Option<u64> {
    if let [byte @ ..0x80, rest @ ..] = *bytes {
        *bytes = rest;
        return Some((*byte).into());
    }
    let mut number = 0;
    for (position, &byte) in bytes.iter().take(10).enumerate() {
        number |= u64::from(byte & 0x7f) << (7 * position);
        if byte < 0x80 {
            if (position > 0 && byte == 0) || (position == 9 && byte > 1) {
                return None;
            }
            *bytes = &bytes[position + 1..];
            return Some(number);
        }
    }
    None
}

/// Reads a section's content. A stored count is not trusted for an allocation: collections grow as
/// their entries are read.
pub(crate) struct Reader<'a> {
    pub(crate) limits: &'a Limits,
    source: &'a Bytes,
    rest: &'a [u8],
}

impl<'a> Reader<'a> {
    pub(crate) fn new(source: &'a Bytes, limits: &'a Limits) -> Self {
        Self {
            limits,
            source,
            rest: source,
        }
    }

    /// Reads one value that fills `source`.
    pub(crate) fn whole<T: Layout>(source: &Bytes, limits: &Limits) -> Result<T, Fault> {
        let mut input = Reader::new(source, limits);
        let value = T::read(&mut input)?;
        Fault::unless(input.rest.is_empty(), "bytes follow its content")?;
        Ok(value)
    }

    pub(crate) fn position(&self) -> usize {
        self.source.len() - self.rest.len()
    }

    pub(crate) fn array<const N: usize>(&mut self) -> Result<[u8; N], Fault> {
        let (array, rest) = self.rest.split_first_chunk().ok_or(ENDS_EARLY)?;
        self.rest = rest;
        Ok(*array)
    }

    pub(crate) fn byte(&mut self) -> Result<u8, Fault> {
        self.array().map(|[byte]| byte)
    }

    /// Reads a byte that is a position in `choices`.
    pub(crate) fn choice<T: Copy>(&mut self, choices: &[T]) -> Result<T, Fault> {
        let choice = choices.get(usize::from(self.byte()?));
        choice
            .copied()
            .ok_or(Fault::Broken("a flag or kind has an unknown value"))
    }

    pub(crate) fn flag(&mut self) -> Result<bool, Fault> {
        self.choice(&[false, true])
    }

    pub(crate) fn number<T: TryFrom<u64>>(&mut self) -> Result<T, Fault> {
        take_varint(&mut self.rest)
            .and_then(|number| number.try_into().ok())
            .ok_or(BAD_NUMBER)
    }

    pub(crate) fn id(&mut self) -> Result<PersistentId, Fault> {
        PersistentId::new(self.number()?).ok_or(Fault::Broken("an id is zero"))
    }

    pub(crate) fn play_time(&mut self) -> Result<Duration, Fault> {
        let (seconds, nanos) = (self.number()?, self.number()?);
        Fault::unless(nanos < 1_000_000_000, "its play time is not valid")?;
        Ok(Duration::new(seconds, nanos))
    }

    pub(crate) fn slice(&mut self) -> Result<&'a [u8], Fault> {
        let len: usize = self.number()?;
        self.rest.split_off(..len).ok_or(ENDS_EARLY)
    }

    pub(crate) fn text(&mut self) -> Result<&'a str, Fault> {
        str::from_utf8(self.slice()?).map_err(|_| Fault::Broken("some text is not UTF-8"))
    }

    pub(crate) fn name(&mut self) -> Result<&'a str, Fault> {
        let name = self.text()?;
        self.limits.check(Limit::NameBytes, name.len() as u64)?;
        Ok(name)
    }

    /// Shares the source's buffer.
    pub(crate) fn payload(&mut self) -> Result<Bytes, Fault> {
        self.slice().map(|slice| self.source.slice_ref(slice))
    }

    pub(crate) fn ids(&mut self) -> Result<IdList, Fault> {
        let ids = IdList::from_bytes(self.slice()?)?;
        self.limits.check(Limit::Entities, ids.len() as u64)?;
        Ok(ids)
    }

    pub(crate) fn list<T>(
        &mut self,
        read: impl FnMut(&mut Self) -> Result<T, Fault>,
    ) -> Result<Vec<T>, Fault> {
        self.list_under(Limit::Entries, read)
    }

    pub(crate) fn list_under<T>(
        &mut self,
        limit: Limit,
        mut read: impl FnMut(&mut Self) -> Result<T, Fault>,
    ) -> Result<Vec<T>, Fault> {
        let count: u64 = self.number()?;
        if count > self.rest.len() as u64 {
            return Err(ENDS_EARLY);
        }
        self.limits.check(limit, count)?;
        (0..count).map(|_| read(self)).collect()
    }

    pub(crate) fn map<K: Ord, V>(
        &mut self,
        key: impl Fn(&'a str) -> K,
        mut read: impl FnMut(&mut Self) -> Result<V, Fault>,
    ) -> Result<BTreeMap<K, V>, Fault> {
        let mut previous = None;
        let entries = self.list(|input| {
            let name = input.name()?;
            Fault::unless(previous < Some(name), "names are repeated or out of order")?;
            previous = Some(name);
            Ok((key(name), read(input)?))
        })?;
        Ok(entries.into_iter().collect())
    }
}
