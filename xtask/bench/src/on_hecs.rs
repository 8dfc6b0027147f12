//! The village on hecs.

use hecs::{Entity, World};
use savestone::{
    LoadRequest, SaveRequest, SavedType, Saves, Slots,
    hecs::{Hecs, Saved},
};

use crate::{
    Result,
    measure::{Contender, Sample, timed},
    village::{Health, ID_SHIFT, Inventory, Mind, Pose, Village, Villager},
};

type Brain = Mind<Entity>;

pub struct OnHecs;

fn saves() -> Result<Saves<Hecs>> {
    let mut saves = Saves::new(Slots::in_memory());
    let brain = SavedType::with_entities("brain", |brain: &mut Brain, map| {
        brain.target = brain.target.map(map)
    });
    saves
        .register()
        .component::<Pose>("pose")?
        .component::<Health>("health")?
        .component::<Inventory>("inventory")?
        .component(brain)?;
    Ok(saves)
}

impl Contender for OnHecs {
    fn save(&self, village: &Village) -> Result<(Sample, Vec<u8>)> {
        let (mut saves, mut world) = (saves()?, World::new());
        let entities: Vec<_> = village
            .0
            .iter()
            .map(|villager| world.spawn((Saved, villager.pose.clone(), villager.health.clone())))
            .collect();
        for (villager, &entity) in village.0.iter().zip(&entities) {
            if let Some(inventory) = villager.inventory.clone() {
                world.insert_one(entity, inventory)?;
            }
            if let Some(mind) = villager.mind.clone() {
                world.insert_one(entity, mind.map(|target| entities[target]))?;
            }
        }
        timed(|| Ok(saves.with(&mut world).save(SaveRequest::bytes())?.bytes))
    }

    fn load(&self, bytes: Vec<u8>, village: &Village) -> Result<Sample> {
        let (mut saves, mut world) = (saves()?, World::new());
        world
            .spawn_batch((0..ID_SHIFT).map(|_| ((),)))
            .for_each(drop);
        let (sample, _) = timed(|| Ok(saves.with(&mut world).load(LoadRequest::bytes(bytes))?))?;
        let found = world
            .query_mut::<(Entity, &Pose, &Health, Option<&Inventory>, Option<&Brain>)>()
            .into_iter();
        let found = found.map(|(entity, pose, health, inventory, mind)| {
            let (pose, health, inventory, mind) = (
                pose.clone(),
                health.clone(),
                inventory.cloned(),
                mind.cloned(),
            );
            (
                entity,
                Villager {
                    pose,
                    health,
                    inventory,
                    mind,
                },
            )
        });
        village.check(found.collect()).map(|()| sample)
    }
}
