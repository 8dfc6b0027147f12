//! The header's list of type versions, which tells a build that a save is too new for it.
//!
//! The header has a limit, and a game may have more names than fit. No build is older than version 1,
//! so only the higher versions must be listed.

use std::collections::BTreeMap;

use savestone_format::{Encoding, Limit, Limits, Record, Region, Versions};
use savestone_serial::{ValueLimits, nested_types};

use crate::{RuntimeError, limits};

/// Versions by stored name.
pub(crate) type Listed = BTreeMap<String, u32>;

/// The part of the header that is left to the title and the other fields.
fn reserve(limits: &Limits) -> u64 {
    limits.max_header_bytes / 16
}

fn room(limits: &Limits) -> u64 {
    limits.max_header_bytes - reserve(limits)
}

fn entry_bytes(name: &str, version: u32) -> u64 {
    let varint = |number: u64| u64::from(number.max(1).ilog2() / 7 + 1);
    let len = name.len() as u64;
    varint(len) + len + varint(version.into())
}

/// What an entry takes of a list that is as short as it can be.
fn needed_bytes(name: &str, version: u32) -> u64 {
    if version > 1 {
        entry_bytes(name, version)
    } else {
        0
    }
}

fn list_bytes(listed: &Listed) -> u64 {
    let entries = listed.iter();
    entries
        .map(|(name, &version)| entry_bytes(name, version))
        .sum()
}

/// Lists each type with the highest of its versions.
pub(crate) fn raise<'a>(listed: &mut Listed, versions: impl Iterator<Item = (&'a str, u32)>) {
    for (name, version) in versions {
        match listed.get_mut(name) {
            Some(highest) => *highest = version.max(*highest),
            None => drop(listed.insert(name.to_owned(), version)),
        }
    }
}

/// Lists the versions of the nested types in a block of the type `holder`.
pub(crate) fn note_nested(listed: &mut Listed, holder: &str, bytes: &[u8], limits: &ValueLimits) {
    // Damage is reported when the block is read.
    for nested in nested_types(bytes, limits).unwrap_or_default() {
        let name = Versions::nested_name(nested.name, holder);
        raise(listed, [(&*name, nested.version)].into_iter());
    }
}

pub(crate) fn note_nested_of(listed: &mut Listed, record: &Record, limits: &ValueLimits) {
    if record.encoding == Encoding::Values {
        note_nested(listed, &record.type_name, &record.bytes, limits);
    }
}

pub(crate) fn note_nested_in(listed: &mut Listed, region: &Region, limits: &ValueLimits) {
    for block in region
        .blocks
        .iter()
        .filter(|it| it.encoding == Encoding::Values)
    {
        note_nested(listed, &block.type_name, &block.bytes, limits);
    }
    region
        .data
        .iter()
        .for_each(|record| note_nested_of(listed, record, limits));
}

/// Takes the values that are declared and not stored out of a long list. They pile up over the games
/// of a session, and each later save would carry them on.
pub(crate) fn drop_unused(listed: &mut Listed, limits: &Limits, is_unused: impl Fn(&str) -> bool) {
    let is_long = list_bytes(listed) > reserve(limits);
    listed.retain(|name, _| (!is_long && limits::name_fits(name, limits)) || !is_unused(name));
}

/// Takes version 1 out of a list that is too long: first for values, and then for all types.
pub(crate) fn fit(listed: &mut Listed, limits: &Limits, is_value: impl Fn(&str) -> bool) {
    if list_bytes(listed) > room(limits) {
        listed.retain(|name, version| *version > 1 || !is_value(name));
    }
    if list_bytes(listed) > room(limits) {
        listed.retain(|_, version| *version > 1);
    }
}

/// The versions that the loaded save listed, some of which are of data that is carried, and those of
/// the values that the game has stored since.
#[derive(Default)]
pub(crate) struct StoredVersions {
    listed: Listed,
    needed_bytes: u64,
}

impl StoredVersions {
    pub(crate) fn iter(&self) -> impl Iterator<Item = (&str, u32)> {
        (self.listed.iter()).map(|(name, &version)| (name.as_str(), version))
    }

    /// Checks that the header has room to list this version.
    pub(crate) fn check_room(
        &self,
        name: &str,
        version: u32,
        limits: &Limits,
    ) -> Result<(), RuntimeError> {
        let added = self.added_bytes(name, version);
        if added == 0 || self.needed_bytes + added <= room(limits) {
            return Ok(());
        }
        Err(limits::over(
            name,
            Limit::HeaderBytes,
            limits.max_header_bytes,
        ))
    }

    pub(crate) fn raise(&mut self, name: &str, version: u32) {
        self.needed_bytes += self.added_bytes(name, version);
        raise(&mut self.listed, [(name, version)].into_iter());
    }

    pub(crate) fn remove(&mut self, name: &str) {
        if let Some(version) = self.listed.remove(name) {
            self.needed_bytes -= needed_bytes(name, version);
        }
    }

    fn added_bytes(&self, name: &str, version: u32) -> u64 {
        let listed = self.listed.get(name).copied().unwrap_or_default();
        needed_bytes(name, version).saturating_sub(needed_bytes(name, listed))
    }
}

impl From<Listed> for StoredVersions {
    fn from(listed: Listed) -> Self {
        let entries = listed.iter();
        Self {
            needed_bytes: entries
                .map(|(name, &version)| needed_bytes(name, version))
                .sum(),
            listed,
        }
    }
}
