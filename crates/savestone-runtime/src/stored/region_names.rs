//! The global region, and how messages name what a region holds.

use savestone_format::RegionName;
use savestone_serial::{Migrations, PersistentId, SaveKey};

/// The region of every actor that is in no other. It is always loaded, and its name is empty.
pub fn global_region() -> RegionName {
    RegionName::from("")
}

pub(crate) fn is_global(region: &RegionName) -> bool {
    region.as_str().is_empty()
}

/// Today's name of a stored region.
pub(super) fn renamed_region(stored: &RegionName, migrations: &Migrations) -> RegionName {
    match migrations.region(stored.as_str()) {
        name if is_global(stored) || name == stored.as_str() => stored.clone(),
        name => RegionName::from(name),
    }
}

/// Names a region in a message.
pub(crate) fn describe_region(region: &RegionName) -> String {
    if is_global(region) {
        "the global region".to_owned()
    } else {
        format!("region {:?}", region.as_str())
    }
}

/// Names a resource, a kind of region data or a whole block in a message.
pub(crate) fn describe_type(name: &str, region: &RegionName) -> String {
    if is_global(region) {
        format!("{name:?}")
    } else {
        format!("{name:?} of {}", describe_region(region))
    }
}

/// Names an actor in a message.
pub(crate) fn describe_actor(id: PersistentId, key: Option<&SaveKey>) -> String {
    match key {
        Some(key) => format!("actor {:?}", key.as_str()),
        None => format!("actor {id}"),
    }
}
