//! The order in which a region's decoded blocks are inserted.
//!
//! Each new component moves its entity to another table. Type by type, every table on the way would
//! grow to hold the whole region, so a stretch of actors gets all of its types before the next does.

use std::collections::VecDeque;

use super::decode::{Components, Position};

/// Keeps neighbouring actors together, while each one still gets its types in the order of
/// registration.
pub(super) fn interleave(mut blocks: Vec<Components>) -> Vec<Components> {
    blocks.sort_by_key(|block| (block.column, block.positions.first().copied()));
    let mut ordered = Vec::with_capacity(blocks.len());
    let mut columns: Vec<VecDeque<Components>> = Vec::new();
    for block in blocks {
        match columns.last_mut() {
            Some(column) if column[0].column == block.column => column.push_back(block),
            _ => columns.push([block].into()),
        }
    }
    take_through(&mut columns, Position::MAX, &mut ordered);
    ordered
}

/// Takes every block that starts no later than `end`, each after those that it depends on.
fn take_through(
    mut columns: &mut [VecDeque<Components>],
    end: Position,
    ordered: &mut Vec<Components>,
) {
    let is_due = |block: &mut Components| block.positions.first() <= Some(&end);
    while let Some((column, earlier)) = columns.split_last_mut() {
        while let Some(block) = column.pop_front_if(is_due) {
            if let Some(&last) = block.positions.last() {
                take_through(earlier, last, ordered);
            }
            ordered.push(block);
        }
        columns = earlier;
    }
}
