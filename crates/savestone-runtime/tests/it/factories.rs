//! Which model an object gets.

use savestone_format::{Limits, SaveGame};
use savestone_runtime::*;
use savestone_serial::{BoxError, ByteSaveable, ImportReport, Key, SaveIdentity};

use crate::rig::*;

#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
struct Lamp {
    oil: u8,
    colour: String,
    #[serde(skip)]
    flicker: u8,
}

impl ByteSaveable for Lamp {
    fn save_to_bytes(&self) -> Result<Vec<u8>, BoxError> {
        Ok(vec![self.oil])
    }
    fn load_from_bytes(&mut self, bytes: &[u8], _: &mut ImportReport) -> Result<(), BoxError> {
        self.oil = bytes[0];
        Ok(())
    }
    fn save_identity(&self) -> Option<SaveIdentity> {
        Some(SaveIdentity::new("Lamp"))
    }
}

fn whole(name: &'static str) -> ModelFactory<NoWorld> {
    ModelFactory::whole_object::<Lamp>(name)
}

fn rig_with(factories: impl IntoIterator<Item = ModelFactory<NoWorld>>) -> (Rig, Shared<Lamp>) {
    let (mut rig, lamp) = (Rig::new(), Shared::<Lamp>::default());
    for factory in factories {
        rig.manager.register().model(factory).unwrap();
    }
    rig.register(&lamp, RegisterOptions::default());
    (rig, lamp)
}

fn model_of(game: &SaveGame, key: &str) -> String {
    let objects = game.objects.open(&Limits::default()).unwrap();
    objects.records[key].record.type_name.clone()
}

#[test]
fn the_last_factory_that_accepts_an_object_wins_and_bytes_are_the_fall_back() {
    for (names, expected) in [
        (&[][..], "savestone.bytes.Lamp"),
        (&["old"], "old"),
        (&["old", "new"], "new"),
        (&["new", "old"], "old"),
    ] {
        let (mut rig, _lamp) = rig_with(names.iter().copied().map(whole));
        let _a = rig.add("a", 1);
        let game = rig.save().0;
        assert_eq!(model_of(&game, "World.Lamp"), expected);
        assert_eq!(model_of(&game, "a"), "chest");
    }
}

#[test]
fn a_whole_object_comes_back_with_every_field_but_the_skipped_ones() {
    let (mut rig, lamp) = rig_with([whole("lamp")]);
    let lit = |oil, colour: &str, flicker| Lamp {
        oil,
        colour: colour.to_owned(),
        flicker,
    };
    *lamp.lock() = lit(3, "red", 1);
    let game = rig.save().0;
    *lamp.lock() = lit(4, "blue", 2);
    rig.load(&game);
    assert_eq!(*lamp.lock(), lit(3, "red", 0));
}

#[test]
fn a_model_saves_only_the_fields_that_it_lists() {
    let mut rig = Rig::new();
    let a = rig.add("a", 1);
    let game = rig.save().0;
    a.lock().gold = 2;
    a.lock().priority = 9;
    rig.load(&game);
    let a = a.lock();
    assert_eq!((a.gold, a.priority), (1, 9));
}

#[test]
fn a_record_is_loaded_by_the_model_that_wrote_it_and_saved_by_todays() {
    let (mut old, lamp) = rig_with([]);
    lamp.lock().oil = 3;
    let (mut rig, lamp) = rig_with([whole("lamp")]);
    rig.load(&old.save().0);
    assert_eq!(lamp.lock().oil, 3);
    assert_eq!(model_of(&rig.save().0, "World.Lamp"), "lamp");
}

#[test]
fn a_record_of_a_renamed_model_fails_until_it_is_redirected() {
    let (game, mut rig) = (saved(&[("a", 7)]), Rig::with_key(Key::new("coffer")));
    let a = rig.add("a", 0);
    let report = rig.load(&game);
    assert_eq!(kinds(&report), [FailureKind::Record]);
    assert!(report.failed[0].to_string().contains("rename_type"));
    assert_eq!(a.lock().failure, Some(FailureKind::Record));
    let migrations = rig.manager.register().migrations();
    migrations.rename_type("chest", "coffer");
    assert!(rig.load(&game).is_complete());
    assert_eq!(a.lock().gold, 7);
}

#[test]
fn an_object_that_no_factory_accepts_is_named() {
    struct Stray;
    impl Saveable for Stray {}

    let (mut rig, stray) = (Rig::new(), Shared::new(Stray));
    rig.register(&stray, RegisterOptions::default());
    let report = rig.save().1;
    assert_eq!(kinds(&report), [FailureKind::Collection]);
    assert!(
        matches!(&report.failed[0].cause, RuntimeError::NoModel { object, .. } if object.contains("Stray"))
    );
}
