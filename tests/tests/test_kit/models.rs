//! The checks on a game of its own type, whose state is in a model.

use savestone::{
    BoxError, Error, NoWorld, SaveKey, Saves, Session, Shared, Slots,
    runtime::{ModelFactory, Object, RegisterOptions, Saveable},
    serial::ObjectDescription,
    testing::{OldSaves, SchemaLock, Testable, check_round_trip},
};

use crate::support::{Locked, Stored, says, stored};

stored! {
    #[derive(Clone, Default)] struct Gate { open: bool, #[serde(skip)] rust: u8 }
    #[derive(Clone, Default)] struct Portcullis { raised: bool }
}

impl Saveable for Gate {
    fn save_key(&self, _: &ObjectDescription) -> Option<SaveKey> {
        Some("north".into())
    }
}

impl Saveable for Portcullis {
    fn save_key(&self, _: &ObjectDescription) -> Option<SaveKey> {
        Some("north".into())
    }
}

struct Castle<T> {
    saves: Saves,
    gate: Shared<T>,
}

impl<T> Testable<NoWorld> for Castle<T> {
    fn with_session<R>(
        &mut self,
        work: impl FnOnce(&mut Session<'_, NoWorld>) -> R,
    ) -> Result<R, Error> {
        self.saves.with_session(work)
    }
}

fn castle<T: Stored + Saveable + Clone + Default + Send>() -> Result<Castle<T>, BoxError> {
    let (mut saves, gate) = (Saves::new(Slots::in_memory()), Shared::new(T::default()));
    saves
        .register()
        .model(ModelFactory::whole_object::<T>("gate"))?;
    saves
        .session()
        .register_object(Object::shared(&gate), RegisterOptions::default());
    Ok(Castle { saves, gate })
}

fn redirected() -> Result<Castle<Portcullis>, BoxError> {
    let mut castle = castle()?;
    castle
        .saves
        .register()
        .migrations()
        .rename_field("gate", "open", "raised");
    Ok(castle)
}

#[test]
fn an_old_save_needs_the_rename_of_a_models_field() {
    let folder = tempfile::tempdir().unwrap();
    let mut released = castle::<Gate>().unwrap();
    released.saves.set_slots(Slots::in_dir(&folder));
    released.saves.save("1.0").unwrap();

    let old_saves = OldSaves::new(&folder);
    says(
        old_saves.check(castle::<Portcullis>),
        &["does not load", "`raised`"],
    );
    assert_eq!(old_saves.check(redirected).unwrap(), 1);
}

#[test]
fn the_lock_needs_the_rename_of_a_models_field() {
    let locked = Locked::missing();
    let lock = SchemaLock::new(&locked.path);
    lock.refresh(castle::<Gate>, &[]).unwrap();
    says(
        lock.check(castle::<Portcullis>),
        &["changes break", "rename_field"],
    );
    lock.refresh(redirected, &[]).unwrap();
    lock.check(redirected).unwrap();
}

#[test]
fn the_round_trip_finds_what_a_model_skips() {
    let failure = check_round_trip(
        castle::<Gate>,
        |castle| {
            *castle.gate.lock() = Gate {
                open: true,
                rust: 3,
            };
            Ok(())
        },
        |castle| {
            let gate = castle.gate.lock();
            (gate.open, gate.rust)
        },
    );
    assert_eq!(
        failure.unwrap_err().problems(),
        ["view.1: was 3, came back as 0"]
    );
}
