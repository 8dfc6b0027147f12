//! The blocks of a region: the values of one type, for many actors.

use savestone_format::{Block, IdList, Record};
use savestone_serial::{Encoder, PersistentId};

use crate::schema::{Kind, TypeTable};

/// A block holds at most this many values, so that blocks can be worked on side by side.
pub(crate) const BLOCK_VALUES: usize = 4096;
/// A block ends early at about this size, so that large values stay within the limits of a reader.
const BLOCK_BYTES: usize = 1 << 20;

#[inline]
pub(crate) fn is_full(encoder: &Encoder) -> bool {
    encoder.len() >= BLOCK_VALUES || encoder.byte_len() >= BLOCK_BYTES
}

/// The name and version that a column's blocks carry.
#[derive(Clone, Copy)]
pub(crate) struct Label<'a> {
    pub(crate) name: &'a str,
    pub(crate) version: u32,
}

impl Label<'_> {
    /// Names an actor's value in a message, where its key is not at hand.
    pub(crate) fn record(self, id: PersistentId) -> String {
        format!("{:?} of actor {id}", self.name)
    }

    /// Takes what `encoder` holds, which are the values of `ids`.
    pub(crate) fn block(self, ids: IdList, encoder: &mut Encoder) -> Block {
        Block::new(
            ids,
            Record::values(self.name, self.version, encoder.finish()),
        )
    }
}

// The runtime's own blocks, which it stores for an actor beside the game's types.

/// The name of an actor's spawner.
pub(crate) const CLASS: &str = "savestone.class";
/// An actor's region marker: `None` for the region that holds it.
pub(crate) const MARKER: &str = "savestone.region";
/// The types that an actor could have been saved with, where that is not its region's list. Several
/// lists of one actor add up.
pub(crate) const REGISTERED: &str = "savestone.registered";
/// In such a list, it says that the actor's other components are as its level data has them.
pub(crate) const AUTHORED: &str = savestone_format::Versions::LEVEL_DATA;

/// In such a list, says that the actor's value of this type is what level data gave it. A split or a
/// merge raises the version, so its result no longer counts as that.
pub(crate) fn authored_value(type_name: &str, version: u32) -> String {
    format!("{AUTHORED}:{type_name}:{version}")
}

/// The types that an actor can be captured with, for a region's list.
pub(crate) fn actor_types(table: &TypeTable) -> Vec<String> {
    let of_actors = |(kind, _): &(Kind, _)| matches!(kind, Kind::Component(_) | Kind::Relation(_));
    let names = table
        .iter()
        .filter(of_actors)
        .map(|(_, schema)| &*schema.name);
    // The list is never empty, which tells a captured region from one that only received actors.
    names.chain([CLASS]).map(str::to_owned).collect()
}

/// Keeps the order of registration out of the file.
pub(crate) fn sort_blocks(blocks: &mut [Block]) {
    blocks.sort_by(|a, b| a.type_name.cmp(&b.type_name));
}
