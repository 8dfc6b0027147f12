//! The table that ends a pack. It is that pack's part of the list of regions and of the world directory.

use std::{collections::HashMap, hash::Hash, ops::Range, sync::Arc};

use bytes::Bytes;

use super::{
    body::{decode, unseal},
    keys::PlacedKeys,
    list::PackInfo,
    place::RegionTypes,
};
use crate::{
    Damage, FormatError, IdList, Part, ReadOptions, RegionName,
    error::Fault,
    wire::{Layout, Reader, Writer},
};

/// One entry of a table.
#[derive(Clone, Debug)]
pub struct Entry {
    /// The region that it belongs to.
    pub name: RegionName,
    /// What it is.
    pub item: Item,
}

/// What a pack holds for a region.
#[derive(Clone, Debug)]
pub enum Item {
    /// A piece of its content: its actors, where its body is, and its types.
    Piece(IdList, Range<u64>, RegionTypes),
    /// The actors that its level data places.
    Keys(PlacedKeys),
}

/// The entries of a pack, out of the bytes of its table or of the spare.
pub fn read_table(
    info: &PackInfo,
    stored: Bytes,
    options: &ReadOptions,
) -> Result<Vec<Entry>, FormatError> {
    let body = match info.key {
        Some(_) => unseal(&stored, (info.name, info.table.start), options)?,
        None => stored,
    };
    let Table(entries) = decode(&body, &Part::Packs, &options.limits)?;
    let is_outside = |entry: &Entry| matches!(&entry.item, Item::Piece(_, range, _) if range.is_empty() || range.end > info.table.start);
    if entries.iter().any(is_outside) {
        return Err(Damage::Malformed("a region lies outside its pack").at(&Part::Packs));
    }
    Ok(entries)
}

#[derive(Default)]
pub(super) struct Table(pub(super) Vec<Entry>);

/// Numbers the distinct values, in the order in which they come.
struct Numbered<T>(HashMap<T, u64>, Vec<T>);

impl<T: Clone + Eq + Hash> Numbered<T> {
    fn of(values: impl Iterator<Item = T>) -> Self {
        let (mut numbers, mut distinct) = (HashMap::new(), Vec::new());
        for value in values {
            numbers.entry(value).or_insert_with_key(|value| {
                distinct.push(value.clone());
                distinct.len() as u64 - 1
            });
        }
        Self(numbers, distinct)
    }
}

impl Layout for Table {
    fn write(&self, out: &mut Writer<'_>) -> Result<(), Fault> {
        let types = self.0.iter().filter_map(|entry| match &entry.item {
            Item::Piece(.., types) => Some(types),
            Item::Keys(_) => None,
        });
        let lists = Numbered::of(types.clone().map(|it| &it.registered));
        let used = Numbered::of(types.flat_map(|it| it.used.iter()));
        out.list(&lists.1, |out, list| {
            out.list(list.iter(), |out, name| out.name(name))
        })?;
        out.list(&used.1, |out, (name, version)| {
            out.name(name)?;
            out.number(*version);
            Ok(())
        })?;
        out.list(&self.0, |out, Entry { name, item }| {
            out.name(name.as_str())?;
            out.byte(matches!(item, Item::Keys(_)));
            match item {
                Item::Keys(keys) => out.slice(keys.bytes()),
                Item::Piece(members, range, types) => {
                    out.ids(members)?;
                    out.number(range.start);
                    out.number(range.end - range.start);
                    out.number(lists.0[&types.registered]);
                    out.list(types.used.iter(), |out, one| {
                        out.number(used.0[one]);
                        Ok(())
                    })?;
                }
            }
            Ok(())
        })
    }

    fn read(input: &mut Reader<'_>) -> Result<Self, Fault> {
        const NO_SUCH: Fault = Fault::Broken("an entry has a type that its table lacks");
        let lists: Vec<Arc<[String]>> =
            input.list(|input| Ok(input.list(|input| input.name().map(String::from))?.into()))?;
        let types: Vec<(Arc<str>, u32)> =
            input.list(|input| Ok((input.name()?.into(), input.number()?)))?;
        let mut shared = HashMap::<Vec<usize>, Arc<[_]>>::new();
        let mut name = RegionName::default();
        let entries = input.list(|input| {
            // A region's two entries are usually neighbours, and then share their name.
            match input.name()? {
                same if same == name.as_str() => {}
                other => name = other.into(),
            }
            let item = if input.flag()? {
                Item::Keys(PlacedKeys::read(input.slice()?, input.limits)?)
            } else {
                let (members, start): (_, u64) = (input.ids()?, input.number()?);
                let range = start..start.saturating_add(input.number()?);
                let registered = Arc::clone(lists.get(input.number::<usize>()?).ok_or(NO_SUCH)?);
                let numbers = input.list(|input| {
                    let number = input.number::<usize>()?;
                    (number < types.len()).then_some(number).ok_or(NO_SUCH)
                })?;
                let used = Arc::clone(shared.entry(numbers).or_insert_with_key(|numbers| {
                    numbers
                        .iter()
                        .map(|&number| types[number].clone())
                        .collect()
                }));
                Item::Piece(members, range, RegionTypes { registered, used })
            };
            let name = name.clone();
            Ok(Entry { name, item })
        });
        entries.map(Self)
    }
}
