//! A player joins after the game was loaded, and gets their purse back.
#![allow(clippy::print_stdout)]

use savestone_runtime::serial::{Actor, BoxError, ImportReport, ObjectDescription, SaveIdentity};
use savestone_runtime::{
    Depth, Host, Manager, ModelFactory, NoWorld, Object, RegisterOptions, Saveable, Shared,
    Tolerance,
};

#[derive(Clone, serde::Serialize, serde::Deserialize)]
struct Purse {
    player: String,
    gold: u32,
}

impl Saveable for Purse {
    fn describe(&self) -> ObjectDescription {
        ObjectDescription::new("Purse")
            .with_actor(Actor::player(&self.player))
            .with_identity(SaveIdentity::new("Purse"))
    }
}

fn join(manager: &mut Manager<NoWorld>, player: &str) -> Shared<Purse> {
    let purse = Shared::new(Purse {
        player: player.to_owned(),
        gold: 0,
    });
    manager.register_object(
        &mut Host::default(),
        Object::shared(&purse),
        RegisterOptions::default(),
    );
    purse
}

fn main() -> Result<(), BoxError> {
    let (mut manager, mut host) = (Manager::new(), Host::default());
    manager
        .register()
        .model(ModelFactory::whole_object::<Purse>("purse"))?;

    let purse = join(&mut manager, "ada");
    purse.lock().gold = 250;
    let save = manager.start_save(None);
    let snapshot = manager
        .run(&mut host, save)?
        .snapshot
        .ok_or("no snapshot")?;
    let game = snapshot.finish(&mut ImportReport::new())?;
    drop(purse);

    let prepared = manager
        .prepare(game, Tolerance::Strict, Depth::Live)
        .finish()?;
    let load = manager.start_restore(prepared);
    println!(
        "records waiting: {}",
        manager.run(&mut host, load)?.report.deferred
    );
    println!(
        "ada joins with {} gold",
        join(&mut manager, "ada").lock().gold
    );
    Ok(())
}
