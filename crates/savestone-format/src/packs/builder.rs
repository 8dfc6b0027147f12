//! Making a pack.

use std::{collections::HashSet, hash::Hash, ops::Range, sync::Arc};

use bytes::Bytes;

use super::{
    blocks::{file_len, into_file},
    body::{encode, key_id, seal},
    keys::PlacedKeys,
    list::PackInfo,
    name::PackName,
    place::{RegionTypes, UsedTypes},
    table::{Entry, Item, Table},
};
use crate::{
    FORMAT_VERSION, FormatError, IdList, Limit, Part, RegionName, WriteOptions, error::Fault,
};

/// Far enough from a save's that no reader takes a pack for a damaged save.
const MAGIC: [u8; 8] = *b"\x8fSTNPACK";

/// A pack that is being filled.
#[derive(Debug)]
pub struct PackBuilder {
    name: PackName,
    options: WriteOptions,
    content: Vec<u8>,
    entries: Vec<Entry>,
    table_len: usize,
    registered: HashSet<Arc<[String]>>,
    used: HashSet<UsedTypes>,
}

/// A pack that is ready to be stored.
#[derive(Debug)]
pub struct BuiltPack {
    /// What a save lists of it.
    pub info: PackInfo,
    /// What was added, in order.
    pub entries: Vec<Entry>,
    /// The bytes of its table, for the spare.
    pub table: Bytes,
    /// Its file.
    pub file: Bytes,
}

fn shared<T: Eq + Hash + ?Sized>(all: &mut HashSet<Arc<T>>, value: &Arc<T>) -> Arc<T> {
    all.get(value).cloned().unwrap_or_else(|| {
        all.insert(Arc::clone(value));
        Arc::clone(value)
    })
}

impl PackBuilder {
    /// An empty pack, with room for about `expected` bytes.
    pub fn new(name: PackName, options: &WriteOptions, expected: u64) -> Self {
        let mut content = Vec::with_capacity(file_len(expected + expected / 32) as usize);
        content.extend(MAGIC);
        content.extend(FORMAT_VERSION.to_le_bytes());
        Self {
            name,
            options: options.clone(),
            content,
            entries: Vec::new(),
            table_len: 0,
            registered: HashSet::new(),
            used: HashSet::new(),
        }
    }

    /// About how many bytes it holds.
    pub fn size(&self) -> u64 {
        (self.content.len() + self.table_len) as u64
    }

    /// Adds bytes that are no entry, and gives their offset.
    pub fn add_bytes(&mut self, bytes: &[u8]) -> u64 {
        let (len, room) = (self.content.len(), self.content.capacity());
        if len + bytes.len() > room {
            // Doubling would hold a full pack twice.
            self.content.reserve_exact(bytes.len() + len / 4);
        }
        self.content.extend_from_slice(bytes);
        len as u64
    }

    fn add_body(&mut self, body: Bytes) -> Result<Range<u64>, FormatError> {
        let stored = seal(body, (self.name, self.content.len() as u64), &self.options)?;
        let start = self.add_bytes(&stored);
        Ok(start..self.content.len() as u64)
    }

    fn add(&mut self, name: &RegionName, item: Item, len: usize) {
        self.table_len += name.as_str().len() + len + 8;
        let name = name.clone();
        self.entries.push(Entry { name, item });
    }

    /// Adds a piece of a region, whose `body` is not encrypted.
    pub fn add_piece(
        &mut self,
        (name, members): (&RegionName, &IdList),
        types: &RegionTypes,
        body: Bytes,
    ) -> Result<(), FormatError> {
        let types = RegionTypes {
            registered: shared(&mut self.registered, &types.registered),
            used: shared(&mut self.used, &types.used),
        };
        let item = Item::Piece(members.clone(), self.add_body(body)?, types);
        self.add(name, item, members.as_bytes().len());
        Ok(())
    }

    /// Adds the placed actors of a region.
    pub fn add_keys(&mut self, name: &RegionName, keys: &PlacedKeys) {
        self.add(name, Item::Keys(keys.clone()), keys.bytes().len());
    }

    /// Adds the table and the parity.
    pub fn finish(mut self) -> Result<BuiltPack, FormatError> {
        let table = Table(std::mem::take(&mut self.entries));
        let range = self.add_body(encode(&table, &Part::Packs, &self.options)?)?;
        let failed = |fault: Fault| fault.writing(&Part::Packs);
        (self.options.limits.check(Limit::FileBytes, range.end)).map_err(failed)?;
        Ok(BuiltPack {
            entries: table.0,
            table: Bytes::copy_from_slice(&self.content[range.start as usize..]),
            info: PackInfo {
                name: self.name,
                key: key_id(&self.options),
                table: range,
            },
            file: (into_file(self.name, self.content).map(Bytes::from))
                .ok_or_else(|| failed(Fault::Broken("a pack's parity cannot be computed")))?,
        })
    }
}
