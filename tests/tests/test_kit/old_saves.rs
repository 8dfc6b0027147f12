use std::{fs, path::Path};

use savestone::{
    BoxError, Code, Key, LoadRequest, SaveRequest, SavedType, Saves, Slots,
    contributor::Descriptor,
    hecs::{Hecs, InRegion, Placed, Saved},
    testing::{OldSaves, TestGame},
};
use tempfile::TempDir;

use crate::support::{SaveWeather, Stored, Weather, game, patched, says, stored};

stored! {
    struct Hero { gold: u32, luck: u8, fame: u8 }
    struct Poorer { gold: u32 }
}

fn keep<E: savestone::runtime::Engine>(game: &mut TestGame<E>, path: &Path) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(
        path,
        game.session().save(SaveRequest::bytes()).unwrap().bytes,
    )
    .unwrap();
}

fn released() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, gold) in [
        ("start.sav", 5),
        ("1.1/end/RICH.SAV", 70_000),
        ("1.1/from a player.bin", 9),
    ] {
        let mut game = game::<Hero>().unwrap();
        game.saves
            .put(
                Key::new("hero"),
                &Hero {
                    gold,
                    luck: 1,
                    fame: 2,
                },
            )
            .unwrap();
        keep(&mut game, &folder.path().join(name));
    }
    fs::write(folder.path().join("README.md"), "Saves of each release").unwrap();
    fs::write(folder.path().join(".gitkeep"), "").unwrap();
    folder
}

fn snapshot(path: &Path) -> Vec<(std::path::PathBuf, Vec<u8>)> {
    match fs::read_dir(path) {
        Ok(entries) => entries
            .flat_map(|entry| snapshot(&entry.unwrap().path()))
            .collect(),
        Err(_) => vec![(path.to_owned(), fs::read(path).unwrap())],
    }
}

#[test]
fn every_save_in_every_sub_folder_is_loaded_and_left_as_it_was() {
    let folder = released();
    let before = snapshot(folder.path());
    assert_eq!(OldSaves::new(&folder).check(game::<Hero>).unwrap(), 3);
    assert_eq!(snapshot(folder.path()), before);
}

#[test]
fn a_folder_without_saves_fails() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("notes.txt"), "soon").unwrap();
    says(
        OldSaves::new(&folder).check(game::<Hero>),
        &["there is no save"],
    );
    says(
        OldSaves::new(folder.path().join("typo")).check(game::<Hero>),
        &["cannot read", "typo"],
    );
}

#[test]
fn a_refusal_names_the_file_and_the_field_once() {
    stored! { struct Narrow { gold: u16, luck: u8, fame: u8 } }
    let failure = says(
        OldSaves::new(released().path()).check(game::<Narrow>),
        &["1 of 3", "RICH.SAV", "`gold`", "70000"],
    );
    assert_eq!(failure.problems().len(), 1, "{failure}");
}

#[test]
fn damaged_and_foreign_files_fail() {
    let folder = released();
    let file = fs::read(folder.path().join("start.sav")).unwrap();
    fs::write(folder.path().join("cut.sav"), &file[..file.len() - 3]).unwrap();
    fs::write(
        folder.path().join("pointer.sav"),
        "version 1\noid sha256:00",
    )
    .unwrap();
    says(
        OldSaves::new(&folder).check(game::<Hero>),
        &["2 of 5", "cut.sav", "pointer.sav"],
    );
}

#[test]
fn each_loss_is_accepted_by_its_own_name() {
    let folder = released();
    let saves = OldSaves::new(&folder).accept("DroppedField:hero.luck");
    let failure = says(
        saves.check(game::<Poorer>),
        &[r#".accept("DroppedField:hero.fame")"#],
    );
    assert!(!failure.to_string().contains("luck"));
    assert_eq!(
        saves
            .accept("DroppedField:hero.fame")
            .check(game::<Poorer>)
            .unwrap(),
        3
    );
}

#[test]
fn a_migration_is_no_loss() {
    let setup = || patched::<u32>(2, |m| m.step("hero", 1, |old: Hero| old.gold));
    assert_eq!(OldSaves::new(released().path()).check(setup).unwrap(), 3);
}

#[test]
fn a_value_that_nothing_reads_is_a_loss() {
    let setup = || Ok(TestGame::new(<Saves>::new(Slots::in_memory()), ()));
    says(
        OldSaves::new(released().path()).check(setup),
        &["UnknownType:hero"],
    );
}

#[test]
fn contributors_get_the_lent_state() {
    let setup = |lends: bool| {
        move || {
            let mut game = game::<u8>()?;
            game.saves
                .contributors()
                .add(SaveWeather(Descriptor::new("weather", 1)))?;
            Ok(if lends {
                game.lend(Weather::default())
            } else {
                game
            })
        }
    };
    let folder = tempfile::tempdir().unwrap();
    keep(&mut setup(true)().unwrap(), &folder.path().join("a.sav"));
    assert_eq!(OldSaves::new(&folder).check(setup(true)).unwrap(), 1);
    says(
        OldSaves::new(&folder).check(setup(false)),
        &["does not load", "Weather"],
    );
}

fn world<C: Stored + Send + Sync>(
    saved: impl savestone::IntoSaved<Hecs, C>,
) -> Result<TestGame<Hecs>, BoxError> {
    let mut saves = Saves::new(Slots::in_memory());
    saves.register().component::<C>(saved)?;
    Ok(TestGame::new(saves, hecs::World::new()))
}

#[test]
fn regions_that_the_player_had_left_are_decoded_and_entered() {
    let mut game = world::<u32>("loot").unwrap();
    game.session().load(LoadRequest::new_game()).unwrap();
    game.session().enter_region("cave").unwrap();
    game.world.spawn((Saved, InRegion::new("cave"), 300_u32));
    game.session().leave_region("cave").unwrap();
    let folder = tempfile::tempdir().unwrap();
    keep(&mut game, &folder.path().join("a.sav"));

    let saves = OldSaves::new(&folder);
    assert_eq!(saves.check(|| world::<u32>("loot")).unwrap(), 1);
    says(
        saves.check(|| world::<u8>("loot")),
        &["does not load", "cave"],
    );
    says(
        saves.check(|| world::<u32>("treasure")),
        &["UnknownType:loot"],
    );
    let retired = || {
        world::<u32>(SavedType::stand_in(
            "loot",
            |loot: &u32, _| *loot,
            |_, context| {
                context
                    .report()
                    .add_warning(Code::MISSING_ASSET, "lamp", "it was cut");
                None
            },
        ))
    };
    says(saves.check(retired), &["MissingAsset:lamp"]);
}

#[test]
fn a_placed_actor_whose_key_changed_is_a_loss_until_it_is_redirected() {
    let setup = |key: &'static str, redirects: bool| {
        move || {
            let mut game = world::<u32>("loot")?;
            game.saves
                .register()
                .on_build_region(move |world, region, _| {
                    if region.as_str() == "cave" {
                        world.spawn((Saved, Placed::new(key), InRegion::new("cave"), 0_u32));
                    }
                    Ok(())
                });
            if redirects {
                game.saves
                    .register()
                    .migrations()
                    .rename_save_key("chest", key);
            }
            Ok(game)
        }
    };
    let folder = tempfile::tempdir().unwrap();
    let mut game = setup("chest", false)().unwrap();
    game.session().load(LoadRequest::new_game()).unwrap();
    game.session().enter_region("cave").unwrap();
    keep(&mut game, &folder.path().join("inside.sav"));
    game.session().leave_region("cave").unwrap();
    keep(&mut game, &folder.path().join("outside.sav"));

    let saves = OldSaves::new(&folder);
    says(
        saves.check(setup("coffer", false)),
        &["2 of 2", "AbsentActor:chest"],
    );
    assert_eq!(saves.check(setup("coffer", true)).unwrap(), 2);
}
