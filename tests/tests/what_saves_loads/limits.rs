//! The limits of a file refuse the one thing that passes them, and saving goes on.

use savestone::{
    Code, Content, Key, SaveRequest, Saves, Shared, Slots,
    format::Limits,
    runtime::{ModelFactory, Object, RegisterOptions, SaveKey, Saveable},
    serial::ObjectDescription,
};
use serde::{Deserialize, Serialize};
use tempfile::TempDir;

use crate::support::*;

const GOLD: Key<u64> = Key::new("gold");

fn flag(number: usize) -> Key<bool> {
    Key::named(format!("quest/flag/{number:06}"))
}

fn open_with(dir: &TempDir, change: impl FnOnce(&mut Limits)) -> Saves {
    let slots = Slots::in_dir(dir);
    let mut options = slots.write_options().clone();
    change(&mut options.limits);
    Saves::new(slots.with_write_options(options))
}

#[test]
fn sixty_thousand_keys_save_and_the_too_new_guard_holds() {
    let dir = folder();
    let mut saves = open(&dir);
    (0..60_000).for_each(|number| saves.put(flag(number), &true).unwrap());
    saves.put(GOLD.with_version(2), &5).unwrap();
    saves.save("quick").unwrap();

    let mut same = open(&dir);
    same.load("quick").unwrap();
    assert!(same.get(flag(59_999)).unwrap());

    let mut older = open(&dir);
    older.put(GOLD, &0).unwrap();
    assert!(older.save("quick").unwrap_err().is_too_new());
}

#[test]
fn the_put_that_the_header_has_no_room_for_is_refused_also_in_a_later_session() {
    let dir = folder();
    let launch = || open_with(&dir, |limits| limits.max_header_bytes = 100_000);
    let put = |saves: &mut Saves, number| saves.put(flag(number).with_version(2), &true);
    let mut saves = launch();
    let refused = (0..10_000).find(|&number| put(&mut saves, number).is_err());
    assert!(refused.unwrap() > 4000);
    saves.save("quick").unwrap();

    let mut saves = launch();
    saves.load("quick").unwrap();
    assert_says(put(&mut saves, 99_999).unwrap_err(), &["max_header_bytes"]);
    put(&mut saves, 0).unwrap();
    saves.purge(flag(1).name()).unwrap();
    put(&mut saves, 99_999).unwrap();
    saves.save("quick").unwrap();
}

#[test]
fn keys_of_earlier_games_do_not_fill_the_header() {
    let dir = folder();
    let mut saves = open_with(&dir, |limits| limits.max_header_bytes = 100_000);
    for game in 0..3 {
        saves.load(savestone::LoadRequest::new_game()).unwrap();
        for number in game * 3000..(game + 1) * 3000 {
            saves.put(flag(number).with_version(2), &true).unwrap();
        }
        saves.save(format!("game {game}")).unwrap();
    }
    saves.session().upgrade("game 0").unwrap();
}

#[test]
fn a_put_past_a_limit_is_refused_and_saving_goes_on() {
    let dir = folder();
    let mut saves = open_with(&dir, |limits| {
        (limits.max_section_bytes, limits.max_sections) = (10_000, 20);
    });
    let long = Key::named("n".repeat(5000));
    assert_says(
        saves.put(long.clone(), &0).unwrap_err(),
        &["max_name_bytes"],
    );
    saves.register().value(long).unwrap();
    let large = saves.put(Key::new("map"), &vec![7_u8; 10_000]);
    assert_says(large.unwrap_err(), &["\"map\"", "max_section_bytes"]);
    let one_too_many = (0..20).find_map(|number| saves.put(flag(number), &true).err());
    assert_says(one_too_many.unwrap(), &["max_sections"]);
    saves.put(flag(0), &false).unwrap();
    saves.save("quick").unwrap();
    saves.load("quick").unwrap();
}

#[derive(Clone, Serialize, Deserialize)]
struct Pet(String);

impl Saveable for Pet {
    fn save_key(&self, _: &ObjectDescription) -> Option<SaveKey> {
        Some(self.0.as_str().into())
    }
}

#[test]
fn an_object_whose_key_is_too_long_fails_alone() {
    let dir = folder();
    let mut saves = open(&dir);
    let factory = ModelFactory::whole_object::<Pet>("pet");
    saves.register().model(factory).unwrap();
    let pet = Shared::new(Pet("p".repeat(5000)));
    (saves.session()).register_object(Object::shared(&pet), RegisterOptions::default());
    assert_says(saves.save("quick").unwrap_err(), &["max_name_bytes"]);
    saves.save(SaveRequest::quick().best_effort()).unwrap();
    pet.lock().0 = "Rex".into();
    saves.save("quick").unwrap();
}

#[test]
fn what_only_menus_show_is_cut_to_fit_the_header() {
    let enormous: [fn(&mut Saves); 4] = [
        |saves| saves.info_mut().title = "é".repeat(1 << 20),
        |saves| saves.info_mut().game_version = "1".repeat(2 << 20),
        |saves| saves.info_mut().content = vec![Content::new("a-mod", "1.0"); 200_000],
        |saves| saves.info_mut().content = vec![Content::new("m".repeat(5000), "")],
    ];
    for make_enormous in enormous {
        let dir = folder();
        let mut saves = open(&dir);
        saves.info_mut().level = "cave".into();
        make_enormous(&mut saves);
        let report = saves.save("quick").unwrap();
        assert_eq!(report.notes().count_code(Code::NOT_SAVED), 1);
        assert_eq!(open(&dir).load("quick").unwrap().header.level, "cave");
    }
}

#[test]
fn a_level_that_does_not_fit_is_left_out_only_with_best_effort() {
    let dir = folder();
    let mut saves = open(&dir);
    saves.info_mut().level = "l".repeat(2 << 20);
    saves.info_mut().title = "The mill".into();
    assert_says(saves.save("quick").unwrap_err(), &["max_header_bytes"]);
    let report = saves.save(SaveRequest::quick().best_effort()).unwrap();
    assert!(!report.process.is_complete());
    assert_says(report, &["level"]);
    assert_eq!(open(&dir).load("quick").unwrap().header.title, "The mill");
}
