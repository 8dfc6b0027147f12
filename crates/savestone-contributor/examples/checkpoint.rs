//! A plugin saves its checkpoint, and after a patch still loads a record of its first release.
#![allow(clippy::print_stdout)]

use savestone_contributor::{
    BoxError, Context, Contributor, Contributors, Descriptor, FactoryRegistry, Phase,
    PreflightOptions, Record, Requirement, StateMap, Upgrade, decode_payload, encode_payload,
};
use serde::{Deserialize, Serialize};

#[derive(Debug, Default, Serialize, Deserialize)]
struct Checkpoint {
    index: u32,
    place: String,
}

struct SaveCheckpoint;

impl Contributor for SaveCheckpoint {
    fn describe(&self) -> Descriptor {
        Descriptor::new("trail.checkpoint", 2).with_phase(Phase::BeforeActorRestore)
    }

    fn capture(&mut self, game: &Context) -> Result<Vec<u8>, BoxError> {
        Ok(encode_payload(game.get::<Checkpoint>()?)?)
    }

    fn validate(&self, payload: &[u8], _: &Context) -> Result<(), BoxError> {
        decode_payload::<Checkpoint>(payload)?;
        Ok(())
    }

    fn restore(&mut self, payload: &[u8], game: &mut Context) -> Result<(), BoxError> {
        *game.get_mut::<Checkpoint>()? = decode_payload(payload)?;
        Ok(())
    }

    fn upgrades(&self) -> Vec<Upgrade> {
        // Schema 1 was the index alone.
        vec![Upgrade::from_schema(1, |old| {
            Ok(encode_payload(&(decode_payload::<u32>(old)?, "Village"))?)
        })]
    }
}

fn main() -> Result<(), BoxError> {
    let registry = FactoryRegistry::new();
    let _registration = registry.register_fn("trail", || SaveCheckpoint)?;
    let mut contributors = Contributors::new(&registry);
    let mut game = StateMap::new().with(Checkpoint::default());

    let removed_mod = Descriptor::new("storms.weather", 1).with_requirement(Requirement::Optional);
    let old_save = [
        Record::new(
            &Descriptor::new("trail.checkpoint", 1),
            encode_payload(&7_u32)?,
        ),
        Record::new(&removed_mod, vec![1, 2, 3]),
    ];

    let mut plan = contributors.preflight(old_save, &game, PreflightOptions::default())?;
    for warning in &plan.warnings {
        println!("warning: {warning}");
    }
    for phase in Phase::ALL {
        if let Some(failure) = contributors
            .restore(&mut plan, phase, &mut game)
            .failures
            .pop()
        {
            return Err(failure.into());
        }
    }
    println!("loaded {:?}", game.get::<Checkpoint>()?);

    for record in contributors
        .capture(&game)?
        .records
        .iter()
        .chain(&plan.carried)
    {
        println!(
            "the next save holds {} at schema {}",
            record.id, record.schema
        );
    }
    Ok(())
}
