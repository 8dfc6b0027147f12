//! Many small regions under the village, to make a world that needs packs.

use hecs::World;
use savestone::{
    Key, RegionName,
    hecs::{InRegion, Placed},
};
use twox_hash::XxHash64;

use super::{Game, components::Name};
use crate::Error;

const PREFIX: &str = "warren ";
const WARRENS: usize = 40;
const RABBITS: usize = 6;
const RAIDED_PER_SAVE: u64 = 3;

/// How often each warren has been raided. The slot file holds this, and the packs hold the warrens.
const RAIDS: Key<Vec<u32>> = Key::new("raids");

pub(super) fn is_warren(region: &RegionName) -> bool {
    region.as_str().starts_with(PREFIX)
}

/// It is long and does not compress, so that the packs have something to hold.
fn rabbit_name(warren: &RegionName, raids: u32) -> Name {
    let hash = |at| XxHash64::oneshot(u64::from(raids) << 8 | at, warren.as_str().as_bytes());
    Name((0..128).map(|at| format!("{:016x}", hash(at))).collect())
}

pub(super) fn build(world: &mut World, warren: &RegionName) {
    for number in 0..RABBITS {
        let key = Placed::new(format!("{warren}.rabbit {number}"));
        world.spawn((key, InRegion::new(warren), rabbit_name(warren, 0)));
    }
}

impl Game {
    /// Turns packs on, with so little memory that warrens go to storage between saves too.
    pub(crate) fn use_packs(&mut self) {
        let slots = self.saves.slots().with_packs();
        self.saves.set_slots(slots);
        self.saves.manager_mut().settings_mut().region_memory = 30_000;
    }

    pub(crate) fn uses_packs(&mut self) -> bool {
        self.saves.slots().uses_packs()
    }

    /// In a few warrens, catches a rabbit while there are several, and renames the rest.
    pub(crate) fn raid_warrens(&mut self) -> Result<(), Error> {
        let mut raids = self.saves.get_optional(RAIDS)?.unwrap_or_default();
        raids.resize(WARRENS, 0);
        for turn in 0..RAIDED_PER_SAVE {
            let number =
                XxHash64::oneshot(turn, &self.save_count()?.to_le_bytes()) as usize % WARRENS;
            let (warren, rabbits) = self.enter_warren(number, raids[number])?;
            raids[number] += 1;
            for (index, rabbit) in rabbits.iter().enumerate() {
                if index == 0 && rabbits.len() > RABBITS / 2 {
                    self.world.despawn(*rabbit).ok();
                } else {
                    self.world
                        .insert_one(*rabbit, rabbit_name(&warren, raids[number]))
                        .ok();
                }
            }
            self.session().leave_region(warren)?;
        }
        Ok(self.saves.put(RAIDS, &raids)?)
    }

    /// Fails unless every warren is as its raids have left it. A world without warrens passes.
    pub(crate) fn check_warrens(&mut self) -> Result<(), Error> {
        for (number, raids) in self
            .saves
            .get_optional(RAIDS)?
            .into_iter()
            .flatten()
            .enumerate()
        {
            let (warren, _) = self.enter_warren(number, raids)?;
            self.session().leave_region(warren)?;
        }
        Ok(())
    }

    fn enter_warren(
        &mut self,
        number: usize,
        raids: u32,
    ) -> Result<(RegionName, Vec<hecs::Entity>), Error> {
        let warren = RegionName::from(format!("{PREFIX}{number}"));
        self.session().enter_region(&warren)?;
        let (name, here) = (rabbit_name(&warren, raids), InRegion::new(&warren));
        let mut all = self.world.query::<(hecs::Entity, &InRegion, &Name)>();
        let (right, wrong): (Vec<_>, Vec<_>) =
            (all.iter().filter(|it| *it.1 == here)).partition(|it| it.2.0 == name.0);
        if !wrong.is_empty()
            || right.len() != RABBITS.saturating_sub(raids as usize).max(RABBITS / 2)
        {
            return Err(Error::WrongWarren(warren));
        }
        Ok((warren, right.into_iter().map(|it| it.0).collect()))
    }
}
