//! One build saves, and a later one loads.

use std::net::IpAddr;

use savestone::{
    Code, Content, Event, Key, LoadReport, LoadRequest, SavedType, Saves, Severity, Shared,
    contributor::{Descriptor, Upgrade},
    hecs::{Hecs, Saved},
};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use tempfile::TempDir;

use crate::support::*;

fn released<T: Serialize + DeserializeOwned + 'static>(key: Key<T>, value: &T) -> TempDir {
    let dir = folder();
    let mut saves = open(&dir);
    saves.put(key, value).unwrap();
    saves.save("quick").unwrap();
    dir
}

fn read_as<T: Serialize + DeserializeOwned + 'static>(
    mut saves: Saves,
    key: Key<T>,
) -> (T, LoadReport) {
    saves.register().value(key.clone()).unwrap();
    let dry = saves.load(LoadRequest::quick().dry_run()).unwrap();
    assert!(!saves.contains(key.clone()));
    let report = saves.load("quick").unwrap();
    assert_eq!(dry.notes().messages(), report.notes().messages());
    (saves.get(key).unwrap(), report)
}

#[derive(Clone, Serialize, Deserialize)]
struct Abc {
    a: u8,
    b: u8,
    c: u8,
}

const ABC: Abc = Abc { a: 1, b: 2, c: 3 };

#[test]
fn a_value_whose_rename_was_forgotten_is_noted() {
    let dir = released(Key::new("clock"), &12_u32);
    let notes = |declared: &[&'static str]| {
        let mut saves = open(&dir);
        for &name in declared {
            saves.register().value(Key::<u32>::new(name)).unwrap();
        }
        let report = saves.load("quick").unwrap();
        let messages = report.notes().messages();
        // The game may yet ask for the value, so a round trip must not fail on this.
        assert!(messages.iter().all(|note| note.severity == Severity::Info));
        messages.iter().map(ToString::to_string).collect::<String>()
    };
    assert_says(notes(&["calendar"]), &["clock", "calendar", "rename_type"]);
    assert_eq!(notes(&[]), "");
    assert_eq!(notes(&["calendar", "clock"]), "");
}

#[test]
fn reordered_fields_keep_their_values_and_a_dropped_one_is_reported() {
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Ca {
        c: u8,
        a: u8,
    }
    #[derive(Serialize, Deserialize)]
    struct Outer<T> {
        one: T,
        many: Vec<T>,
    }

    let dir = released(
        Key::new("x"),
        &Outer {
            one: ABC,
            many: vec![ABC; 2],
        },
    );
    let (read, report) = read_as::<Outer<Ca>>(open(&dir), Key::new("x"));
    assert!(
        read.many
            .iter()
            .chain([&read.one])
            .all(|it| *it == Ca { c: 3, a: 1 })
    );
    assert_eq!(
        report.notes().count_code(Code::DROPPED_FIELD),
        3,
        "{report}"
    );
    assert!(report.is_complete());
}

#[test]
fn added_fields_take_their_defaults_and_never_a_made_up_zero() {
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Grown {
        #[serde(default)]
        first: u8,
        a: u8,
        lives: u8,
        b: u8,
        c: u8,
        last: Option<u8>,
    }
    impl Default for Grown {
        fn default() -> Self {
            Self {
                first: 0,
                a: 0,
                lives: 9,
                b: 0,
                c: 0,
                last: None,
            }
        }
    }
    let dir = released(Key::new("x"), &ABC);
    let (read, report) = read_as::<Grown>(open(&dir), Key::new("x").with_default());
    assert_eq!(
        read,
        Grown {
            a: 1,
            b: 2,
            c: 3,
            ..Grown::default()
        }
    );
    assert_eq!(report.notes().count_code(Code::DEFAULT_FILLED), 1);

    let mut saves = open(&dir);
    saves.register().value(Key::<Grown>::new("x")).unwrap();
    assert_says(
        saves.load("quick").unwrap_err(),
        &["lives", "#[serde(default)]"],
    );
}

#[test]
fn fields_and_variants_are_redirected_and_an_inserted_variant_shifts_nothing() {
    #[derive(Serialize, Deserialize)]
    enum Old {
        Calm,
        Mad { hp: u8 },
        Asleep,
    }
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    enum New {
        Calm,
        Wary,
        Angry { health: u8 },
        Asleep,
    }

    let dir = released(
        Key::new("moods"),
        &vec![Old::Calm, Old::Mad { hp: 4 }, Old::Asleep],
    );
    let mut saves = open(&dir);
    saves
        .register()
        .migrations()
        .rename_variant("moods", "Mad", "Angry")
        .rename_field("moods", "hp", "health");
    let (read, _) = read_as::<Vec<New>>(saves, Key::new("moods"));
    assert_eq!(read, [New::Calm, New::Angry { health: 4 }, New::Asleep]);
}

#[test]
fn serde_attributes_give_the_same_values_back() {
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    #[serde(untagged)]
    enum Untagged {
        Number(u8),
        Host { address: IpAddr },
    }
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    #[serde(tag = "kind")]
    enum Tagged {
        Sword { edge: u8 },
    }
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct All {
        #[serde(skip)]
        cache: u8,
        #[serde(skip_serializing_if = "Option::is_none")]
        rare: Option<u8>,
        #[serde(rename(serialize = "old"), alias = "old")]
        new: Vec<Untagged>,
        #[serde(flatten)]
        flat: Tagged,
    }
    let new = vec![
        Untagged::Number(1),
        Untagged::Host {
            address: [127, 0, 0, 1].into(),
        },
    ];
    let value = All {
        cache: 0,
        rare: None,
        new,
        flat: Tagged::Sword { edge: 3 },
    };
    let dir = released(Key::new("x"), &value);
    assert_eq!(read_as::<All>(open(&dir), Key::new("x")).0, value);
}

const PURSE: Key<String> = Key::new("purse").with_version(4);

/// The build with version 4 of the gold, and how many steps it has run.
fn fourth_build(dir: &TempDir) -> (Saves, Shared<u32>) {
    let (mut saves, steps) = (open(dir), Shared::new(0));
    let counted = |steps: Shared<u32>, step: fn(u64) -> u64| {
        move |old| {
            *steps.lock() += 1;
            step(old)
        }
    };
    let migrations = saves.register().value(PURSE).unwrap().migrations();
    migrations.step("purse", 3, |old: u64| format!("{old} copper"));
    migrations.step("gold", 1, counted(steps.clone(), |old| old + 1));
    migrations.step("coins", 2, counted(steps.clone(), |old| old * 100));
    migrations
        .rename_type("gold", "coins")
        .rename_type("coins", "purse");
    (saves, steps)
}

#[test]
fn a_renamed_type_goes_from_version_1_to_4() {
    let dir = released(GOLD, &2);
    let (mut saves, steps) = fourth_build(&dir);
    let report = saves.load("quick").unwrap();
    assert_eq!(
        (
            report.notes().data_version(),
            report.notes().migrated_to_version()
        ),
        (Some(1), Some(4))
    );
    assert_eq!(*steps.lock(), 2);
    assert_eq!(saves.get(PURSE).unwrap(), "300 copper");

    // A value that was only carried is still migrated from its own version.
    saves.save("again").unwrap();
    saves.load("again").unwrap();
    assert_eq!(saves.get(PURSE).unwrap(), "300 copper");
}

#[test]
fn an_upgraded_save_needs_no_migrations_and_keeps_unknown_data() {
    let dir = folder();
    let mut saves = open(&dir);
    plug_in(&mut saves, Descriptor::new("shop", 1), b"old");
    plug_in(&mut saves, optional("mod"), b"unknown");
    saves.put(Key::new("modded"), &9_u8).unwrap();
    save_gold(&mut saves, "quick", 2);
    let before = saves.load("quick").unwrap().header;

    let (mut saves, _) = fourth_build(&dir);
    let shop = plug_in(&mut saves, Descriptor::new("shop", 2), b"running");
    saves
        .contributors()
        .add_upgrade(
            "shop",
            Upgrade::from_schema(1, |old| Ok([old, b"er"].concat())),
        )
        .unwrap();
    assert_eq!(
        saves
            .session()
            .upgrade("quick")
            .unwrap()
            .count_code(Code::MIGRATED),
        2
    );
    assert!(!saves.contains(PURSE) && shop.lock().payload == b"running");
    assert_eq!(saves.slots().backups("quick").wait().unwrap().len(), 1);

    let mut saves = open(&dir);
    let plugins =
        [Descriptor::new("shop", 2), optional("mod")].map(|it| plug_in(&mut saves, it, b""));
    let after = saves.load("quick").unwrap().header;
    assert_eq!(
        plugins.map(|it| it.lock().payload.clone()),
        [&b"older"[..], b"unknown"]
    );
    assert_eq!(
        (
            saves.get(PURSE).unwrap(),
            saves.get(Key::<u8>::new("modded")).unwrap()
        ),
        ("300 copper".into(), 9)
    );
    assert_eq!(
        (after.saved_at, after.playthrough),
        (before.saved_at, before.playthrough)
    );
}

#[test]
fn upgrade_steps_give_a_new_required_contributor_its_first_record() {
    let dir = released(GOLD, &1);
    let mut saves = open(&dir);
    let shop = plug_in(&mut saves, Descriptor::new("shop", 2), b"running");
    for step in [
        Upgrade::from_no_record(1, || Ok(b"new".to_vec())),
        Upgrade::from_schema(1, |old| Ok([old, b"er"].concat())),
    ] {
        saves.contributors().add_upgrade("shop", step).unwrap();
    }
    assert_says(
        saves.load("quick").unwrap(),
        &["shop", "from no record to schema 2"],
    );
    assert_eq!(shop.lock().payload, b"newer");
}

const RAIN: Key<u8> = Key::new("storms.rain");

/// The slot "quick" was saved with a mod, and this game has loaded it without.
fn without_the_mod(dir: &TempDir) -> Saves {
    let mut saves = open(dir);
    saves.info_mut().content.push(Content::new("storms", "1.0"));
    plug_in(&mut saves, optional("storms.wind"), b"gale");
    saves.put(RAIN, &80).unwrap();
    saves.save("quick").unwrap();

    let mut saves = open(dir);
    let report = saves.load("quick").unwrap();
    assert!(report.is_complete());
    assert_says(report, &["[MissingContent] storms", "storms.wind"]);
    saves
}

#[test]
fn a_mods_data_is_back_whole_after_saves_without_it() {
    let dir = folder();
    without_the_mod(&dir).save("quick").unwrap();
    assert_says(
        open(&dir).load("quick").unwrap(),
        &["[MissingContent] storms"],
    );

    let mut saves = open(&dir);
    saves
        .info_mut()
        .content
        .push(Content::new("weather", "2.0"));
    saves
        .register()
        .migrations()
        .rename_content("storms", "weather");
    let wind = plug_in(&mut saves, optional("storms.wind"), b"");
    assert!(saves.load("quick").unwrap().notes().is_clean());
    assert_eq!(
        (saves.get(RAIN).unwrap(), &*wind.lock().payload),
        (80, &b"gale"[..])
    );
}

#[test]
fn a_contributor_that_joins_later_gets_its_record_before_it_can_overwrite_it() {
    let dir = folder();
    let mut saves = without_the_mod(&dir);
    let wind = plug_in(&mut saves, optional("storms.wind"), b"");
    saves.save("quick").unwrap();
    assert_eq!(wind.lock().payload, b"gale");
    wind.lock().payload = b"calm".to_vec();
    assert!(matches!(saves.tick()[..], [Event::Arrived(_)]));
    assert_eq!(wind.lock().payload, b"calm");
}

#[test]
fn a_purge_ends_the_carrying() {
    let dir = folder();
    let mut saves = without_the_mod(&dir);
    for name in ["storms", "storms.wind", "storms.rain"] {
        saves.purge(name).unwrap();
    }
    saves.save("quick").unwrap();
    let report = saves.load("quick").unwrap();
    assert!(
        report.notes().is_clean() && !saves.contains(RAIN),
        "{report}"
    );
    assert!(report.header.versions.types.is_empty());
}

#[test]
fn an_objects_key_is_redirected() {
    let dir = folder();
    let mut saves = with_heroes(open(&dir));
    let _ada = join(&mut saves, "ada", 12);
    saves.save("quick").unwrap();

    let mut saves = with_heroes(open(&dir));
    saves.register().migrations().rename_save_key("ada", "lady");
    saves.load("quick").unwrap();
    assert_eq!(join(&mut saves, "lady", 1).lock().level, 12);
}

#[test]
fn an_asset_is_restored_then_redirected_then_reported_as_missing() {
    struct Sprite(String);
    let dir = folder();
    let build = |shipped: &'static str| {
        let mut saves = Saves::<Hecs>::in_dir(&dir);
        let sprite = SavedType::stand_in(
            "sprite",
            |sprite: &Sprite, _| sprite.0.clone(),
            move |stored: String, context| {
                let path = context.asset(&stored);
                if path != shipped {
                    context
                        .report()
                        .add_warning(Code::MISSING_ASSET, &path, "is not in the game");
                }
                (path == shipped).then_some(Sprite(path))
            },
        );
        saves.register().component(sprite).unwrap();
        saves
    };
    let mut world = hecs::World::new();
    world.spawn((Saved, Sprite("orc.png".into())));
    build("orc.png").with(&mut world).save("quick").unwrap();

    let load = |shipped, moved: bool| {
        let (mut saves, mut world) = (build(shipped), hecs::World::new());
        if moved {
            saves
                .register()
                .migrations()
                .rename_asset("orc.png", "foes/orc.png");
        }
        let report = saves.with(&mut world).load("quick").unwrap();
        let paths: String = world
            .query::<&Sprite>()
            .iter()
            .map(|sprite| &*sprite.0)
            .collect();
        (paths, report.notes().count_code(Code::MISSING_ASSET))
    };
    assert_eq!(load("orc.png", false), ("orc.png".into(), 0));
    assert_eq!(load("foes/orc.png", true), ("foes/orc.png".into(), 0));
    assert_eq!(load("elf.png", true), (String::new(), 1));
}
