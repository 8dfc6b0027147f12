//! Taking actors out of a stored region, and adding them to one.

use foldhash::{HashMap, HashSet};
use savestone_format::{IdList, Region};
use savestone_serial::{PersistentId, ValueLimits};

use super::{
    block::{REGISTERED, sort_blocks},
    link::Link,
    rows::{self, Row},
};
use crate::{RuntimeError, schema::TypeTable};

/// The members that `is_picked`, and all that those own, such as what they carry.
pub(super) fn with_owned(
    region: &Region,
    is_picked: impl Fn(PersistentId) -> bool,
    table: &TypeTable,
) -> Result<HashSet<PersistentId>, RuntimeError> {
    let mut owned = HashMap::<_, Vec<_>>::default();
    for block in region
        .blocks
        .iter()
        .filter(|it| table.is_owning(&it.type_name))
    {
        for (source, row) in rows::split(block, &table.value_limits())? {
            let target = row.value.to_serde::<Link>().ok().and_then(|it| it.target);
            owned.entry(target).or_default().push(source);
        }
    }
    let mut open: Vec<_> = region.members.iter().filter(|&id| is_picked(id)).collect();
    let mut all = HashSet::default();
    while let Some(id) = open.pop() {
        all.insert(id);
        open.extend(owned.remove(&Some(id)).into_iter().flatten());
    }
    Ok(all)
}

/// The members that `is_picked`, as a region that only received them, and all the rest.
pub(crate) fn divide(
    region: &Region,
    is_picked: impl Fn(PersistentId) -> bool,
    limits: ValueLimits,
) -> Result<(Region, Region), RuntimeError> {
    let (picked, others): (Vec<_>, Vec<_>) = region.members.iter().partition(|&id| is_picked(id));
    let mut rest = region.clone();
    let (mut blocks, mut listed) = (Vec::new(), HashSet::default());
    for block in std::mem::take(&mut rest.blocks) {
        if !block.ids.iter().any(&is_picked) {
            rest.blocks.push(block);
            continue;
        }
        if block.type_name == REGISTERED {
            listed.extend(block.ids.iter());
        }
        let rows = rows::split(&block, &limits)?;
        let is_picked = &is_picked;
        let half = |wanted| rows.iter().filter(move |(id, _)| is_picked(*id) == wanted);
        blocks.extend(rows::join(half(true).map(|(id, row)| (*id, row)), limits)?);
        rest.blocks
            .extend(rows::join(half(false).map(|(id, row)| (*id, row)), limits)?);
    }
    // Wherever they go has another list of the types that they could have been saved with.
    let registered = Row::own(REGISTERED, &region.registered, limits)?;
    let unlisted = picked.iter().filter(|id| !listed.contains(id));
    blocks.extend(rows::join(unlisted.map(|&id| (id, &registered)), limits)?);
    sort_blocks(&mut blocks);
    rest.members = IdList::from_iter(others);
    Ok((Region::new(IdList::from_iter(picked), blocks), rest))
}

/// `stored`, with the actors of `joining`.
pub(crate) fn joined(stored: &Region, joining: Region) -> Region {
    let mut region = stored.clone();
    region.members = IdList::from_iter(stored.members.iter().chain(joining.members.iter()));
    region.blocks.extend(joining.blocks);
    sort_blocks(&mut region.blocks);
    region
}
