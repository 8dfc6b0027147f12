//! The section of a slot file that lists its packs, and what it needs of each.

use std::ops::Range;

use bytes::Bytes;

use super::{body::KeyId, name::PackName};
use crate::{
    Limit, PlaythroughId, RegionName,
    error::Fault,
    wire::{Layout, Reader, Writer},
};

/// The packs of one save, ascending by name.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PackList(pub Vec<ListedPack>);

/// What never changes about a pack.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PackInfo {
    /// Its name.
    pub name: PackName,
    /// The key that it is encrypted with.
    pub key: Option<KeyId>,
    /// Where its table is. The content ends with that.
    pub table: Range<u64>,
}

/// One pack of a save.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ListedPack {
    /// Which pack.
    pub info: PackInfo,
    /// A bit for each entry of its table, set if the entry is part of this save.
    pub needed: Vec<u8>,
    /// The entries that this save has under another name.
    pub renamed: Vec<(u32, RegionName)>,
    /// Where the second copy of its table is.
    pub spare: Spare,
}

/// The second copy of a pack's table, which tells what is lost with the pack.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Spare {
    /// There is none.
    None,
    /// It is in the slot file, until a later pack takes it.
    Here(Bytes),
    /// It is in this pack, at this offset.
    In(PackName, u64),
}

impl ListedPack {
    /// Makes an entry part of the save.
    #[inline]
    pub fn need(&mut self, entry: u32) {
        let byte = entry as usize / 8;
        if self.needed.len() <= byte {
            self.needed.resize(byte + 1, 0);
        }
        self.needed[byte] |= 1 << (entry % 8);
    }

    /// Whether an entry is part of the save.
    pub fn needs(&self, entry: u32) -> bool {
        (self.needed.get(entry as usize / 8)).is_some_and(|byte| byte >> (entry % 8) & 1 == 1)
    }
}

impl PackList {
    /// The names of its packs.
    pub fn names(&self) -> impl Iterator<Item = PackName> + Clone {
        self.0.iter().map(|pack| pack.info.name)
    }

    fn playthrough(&self) -> PlaythroughId {
        self.names()
            .next()
            .map(|name| name.playthrough)
            .unwrap_or_default()
    }

    fn validate(&self, limits: &crate::Limits) -> Result<(), Fault> {
        limits.check(Limit::Packs, self.0.len() as u64)?;
        let playthrough = self.playthrough();
        let is_valid = self.names().is_sorted_by(|a, b| a < b)
            && self.names().all(|name| name.playthrough == playthrough);
        Fault::unless(is_valid, "its packs are repeated or out of order")?;
        self.0
            .iter()
            .try_for_each(|ListedPack { info, spare, .. }| {
                let at = if let Spare::In(_, at) = spare { *at } else { 0 };
                // The bound keeps every sum of offsets from overflowing, whatever the limits are.
                let is_valid = !info.table.is_empty() && info.table.end.max(at) < 1 << 48;
                Fault::unless(is_valid, "a pack's table has no valid place")?;
                limits.check(Limit::FileBytes, info.table.end)
            })
    }
}

impl Layout for PackList {
    fn write(&self, out: &mut Writer<'_>) -> Result<(), Fault> {
        self.validate(out.limits)?;
        out.raw(&self.playthrough().get().to_le_bytes());
        out.list(&self.0, |out, pack| {
            let PackInfo { name, key, table } = &pack.info;
            out.raw(&name.id.to_le_bytes());
            out.byte(key.is_some());
            key.iter().for_each(|key| out.raw(key));
            out.number(table.start);
            out.number(table.end);
            out.slice(&pack.needed);
            out.list(&pack.renamed, |out, (entry, name)| {
                out.number(*entry);
                out.name(name.as_str())
            })?;
            match &pack.spare {
                Spare::None => out.byte(0),
                Spare::Here(table) => {
                    out.byte(1);
                    out.payload(table);
                }
                Spare::In(holder, offset) => {
                    out.byte(2);
                    out.raw(&holder.id.to_le_bytes());
                    out.number(*offset);
                }
            }
            Ok(())
        })
    }

    fn read(input: &mut Reader<'_>) -> Result<Self, Fault> {
        let playthrough = PlaythroughId::new(u128::from_le_bytes(input.array()?));
        let name = |input: &mut Reader<'_>| {
            let id = u128::from_le_bytes(input.array()?);
            Ok(PackName { playthrough, id })
        };
        let list = Self(input.list_under(Limit::Packs, |input| {
            Ok(ListedPack {
                info: PackInfo {
                    name: name(input)?,
                    key: input.flag()?.then(|| input.array()).transpose()?,
                    table: input.number()?..input.number()?,
                },
                needed: input.slice()?.to_vec(),
                renamed: input.list(|input| Ok((input.number()?, input.name()?.into())))?,
                spare: match input.choice(&[0, 1, 2])? {
                    0 => Spare::None,
                    // A copy, so that a running game does not keep the whole file.
                    1 => Spare::Here(Bytes::copy_from_slice(input.slice()?)),
                    _ => Spare::In(name(input)?, input.number()?),
                },
            })
        })?);
        list.validate(input.limits)?;
        Ok(list)
    }
}
