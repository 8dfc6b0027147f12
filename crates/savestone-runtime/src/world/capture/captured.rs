//! What is left of a capture once the world is no longer needed.

use savestone_format::{IdList, Region, RegionName};
use savestone_serial::{Code, ImportReport, PersistentId, ValueLimits};

use crate::{
    RuntimeError,
    stored::{rows, sort_blocks},
    world::encode::{Blocks, CaptureOrder, Pieces},
};

/// One instant of the live regions. It no longer needs the world.
pub(crate) struct CapturedWorld {
    pub(super) order: CaptureOrder,
    /// The region of each group, still without its live actors and their blocks.
    pub(super) regions: Vec<Option<(RegionName, Region)>>,
    /// The types that actors could be saved with, and the groups that list them: the whole regions.
    pub(super) registered: (Vec<String>, Vec<usize>),
    pub(super) blocks: Blocks,
    /// In debug builds, each comes with a capture of the same instant that did not rely on ticks.
    pub(super) tracked: Vec<(Pieces, Option<Blocks>)>,
    pub(super) limits: ValueLimits,
}

impl CapturedWorld {
    pub(crate) fn actors(&self) -> usize {
        self.order.len()
    }

    /// The finished regions. With tracked types this is slow enough to belong on a worker.
    pub(crate) fn finish(
        mut self,
        report: &mut ImportReport,
    ) -> Result<Vec<(RegionName, Region)>, RuntimeError> {
        for (pieces, fresh) in self.tracked {
            let name = pieces.name().to_owned();
            let blocks = pieces.into_blocks(&self.order, self.limits)?;
            if let Some(fresh) = &fresh
                && !hold_the_same(&blocks, fresh, &self.limits)?
            {
                report.add_error(
                    Code::UNTRACKED_CHANGE,
                    format!("{name:?}"),
                    "changed without a change tick, so a release build would save an old value; do not mark it as tracked",
                );
            }
            self.blocks.extend(fresh.unwrap_or(blocks));
        }
        let (types, whole) = self.registered;
        for group in whole {
            if let Some((_, region)) = &mut self.regions[group] {
                region.registered.clone_from(&types);
            }
        }
        for (group, block) in self.blocks {
            if let Some((_, region)) = &mut self.regions[group] {
                region.blocks.push(block);
            }
        }
        let regions = self.regions.into_iter().enumerate();
        let regions = regions.filter_map(|(group, region)| {
            let (name, mut region) = region?;
            let live = self.order.members(group).iter().copied();
            region.members = IdList::from_iter(live.chain(region.members.iter()));
            sort_blocks(&mut region.blocks);
            Some((name, region))
        });
        Ok(regions.collect())
    }
}

fn hold_the_same(a: &Blocks, b: &Blocks, limits: &ValueLimits) -> Result<bool, RuntimeError> {
    let values = |blocks: &Blocks| -> Result<Vec<(PersistentId, _)>, RuntimeError> {
        let mut values = Vec::new();
        for (_, block) in blocks {
            values.extend(
                rows::split(block, limits)?
                    .into_iter()
                    .map(|(id, row)| (id, row.value)),
            );
        }
        Ok(values)
    };
    Ok(values(a)? == values(b)?)
}
