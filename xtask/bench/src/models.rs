//! The village through the per-object path: one model, key and record for each villager.

use hecs::World;
use savestone::{
    LoadRequest, SaveRequest, Saves, Slots,
    hecs::Hecs,
    runtime::{ActorCollector, ModelFactory, SaveKey, Saveable},
    serial::ObjectDescription,
};
use serde::{Deserialize, Serialize};

use crate::{
    Result,
    measure::{Contender, Sample, timed},
    village::{Village, Villager},
};

#[derive(Clone, Serialize, Deserialize)]
struct Person {
    number: usize,
    villager: Option<Villager>,
}

impl Saveable for Person {
    fn save_key(&self, _: &ObjectDescription) -> Option<SaveKey> {
        Some(format!("villager.{}", self.number).into())
    }
}

pub struct PerObject;

fn game(people: impl Iterator<Item = Option<Villager>>) -> Result<(Saves<Hecs>, World)> {
    let (mut saves, mut world) = (Saves::new(Slots::in_memory()), World::new());
    saves
        .register()
        .model(ModelFactory::whole_object::<Person>("person"))?;
    saves
        .manager_mut()
        .add_collector(ActorCollector::<Hecs, Person>::new());
    world.extend(
        people
            .enumerate()
            .map(|(number, villager)| (Person { number, villager },)),
    );
    Ok((saves, world))
}

impl Contender for PerObject {
    fn save(&self, village: &Village) -> Result<(Sample, Vec<u8>)> {
        let (mut saves, mut world) = game(village.0.iter().cloned().map(Some))?;
        timed(|| Ok(saves.with(&mut world).save(SaveRequest::bytes())?.bytes))
    }

    fn load(&self, bytes: Vec<u8>, village: &Village) -> Result<Sample> {
        let (mut saves, mut world) = game(village.0.iter().map(|_| None))?;
        let (sample, _) = timed(|| Ok(saves.with(&mut world).load(LoadRequest::bytes(bytes))?))?;
        let found = world
            .query_mut::<&Person>()
            .into_iter()
            .filter_map(|person| Some((person.number, person.villager.clone()?)));
        village.check(found.collect()).map(|()| sample)
    }
}
