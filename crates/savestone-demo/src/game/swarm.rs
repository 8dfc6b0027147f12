//! A plague of rats, to make a world of any size that never stops changing.

use std::collections::HashMap;

use hecs::Entity;
use savestone::hecs::{InRegion, Saved};

use super::{
    Game,
    components::{Health, Monster, Name},
};
use crate::Error;

impl Game {
    /// Adds a ring of rats, each fighting the next, until the world has this many entities.
    pub(crate) fn infest(&mut self, entities: u32) -> Result<(), Error> {
        let region = InRegion::new(self.player()?.1.place.name());
        let rats = (self.world.len()..entities).map(|number| {
            let monster = Monster {
                strength: 1 + number % 3,
                target: None,
            };
            let health = Health::full(3 + number % 29);
            (
                Saved,
                region.clone(),
                Name(format!("rat {number}")),
                monster,
                health,
            )
        });
        let rats: Vec<_> = self.world.spawn_batch(rats).collect();
        for (&rat, &next) in rats.iter().zip(rats.iter().cycle().skip(1)) {
            if let Ok(monster) = self.world.query_one_mut::<&mut Monster>(rat) {
                monster.target = Some(next);
            }
        }
        Ok(())
    }

    /// Every monster bites, and a new entity takes the place of each that dies.
    ///
    /// The outcome does not depend on the order of entities, so a world that is saved and loaded
    /// between two calls goes the same way as one that is not.
    pub(crate) fn churn(&mut self) -> Result<(), Error> {
        self.sky.advance();
        let (player, _) = self.player_mut()?;
        player.gold = player.gold.wrapping_add(1);

        let monsters = self.world.query_mut::<&Monster>().into_iter();
        let bites: Vec<_> = monsters
            .filter_map(|monster| Some((monster.target?, monster.strength)))
            .collect();
        for (target, strength) in bites {
            if let Ok(health) = self.world.query_one_mut::<&mut Health>(target) {
                health.lose(strength);
            }
        }

        let region = InRegion::new(self.player()?.1.place.name());
        let monsters = self.world.query_mut::<(Entity, &Name, &Monster, &Health)>();
        let dead: Vec<_> = monsters
            .into_iter()
            .filter(|(.., health)| health.current == 0)
            .map(|(entity, name, monster, health)| {
                (
                    entity,
                    (
                        Saved,
                        region.clone(),
                        name.clone(),
                        *monster,
                        Health::full(health.max),
                    ),
                )
            })
            .collect();
        let mut heirs = HashMap::new();
        for (entity, heir) in dead {
            self.world.despawn(entity).ok();
            heirs.insert(entity, self.world.spawn(heir));
        }
        for monster in self.world.query_mut::<&mut Monster>() {
            monster.target = monster
                .target
                .map(|target| *heirs.get(&target).unwrap_or(&target));
        }
        Ok(())
    }
}
