use std::collections::{BTreeMap, HashMap, HashSet};

use savestone::{
    BoxError, Key, LoadRequest, Saves, Slots,
    contributor::Descriptor,
    hecs::{Hecs, Saved},
    testing::{TestGame, check_round_trip},
};

use crate::support::{SaveWeather, Weather, game, says, stored};

stored! {
    #[derive(Clone)] struct Name(String);
    #[derive(Clone)] struct Health { now: u32, #[allow(dead_code)] #[serde(skip)] poison: u8 }
    #[derive(Clone)] struct Memory { seen: HashSet<String>, debts: HashMap<String, Vec<i32>> }
}

#[derive(Clone, Debug)]
struct Cursed;

fn village() -> Result<TestGame<Hecs>, BoxError> {
    let mut saves = Saves::new(Slots::in_memory());
    saves
        .register()
        .component::<Name>("name")?
        .component::<Health>("health")?
        .component::<Memory>("memory")?;
    let mut game = TestGame::new(saves, hecs::World::new());
    game.session().load(LoadRequest::new_game())?;
    Ok(game)
}

fn villager(name: &str, poison: u8) -> (Saved, Name, Health, Memory) {
    let others = || (0..20).map(|n| format!("\"{n}\", {{the}}: elder"));
    let memory = Memory {
        seen: others().collect(),
        debts: others().map(|name| (name, vec![1, -2])).collect(),
    };
    (
        Saved,
        Name(name.to_owned()),
        Health { now: 9, poison },
        memory,
    )
}

fn people(game: &mut TestGame<Hecs>) -> HashMap<String, (Health, Memory, Option<Cursed>)> {
    let people = game
        .world
        .query_mut::<(&Name, &Health, &Memory, Option<&Cursed>)>()
        .into_iter();
    people
        .map(|(name, health, memory, cursed)| {
            (
                name.0.clone(),
                (health.clone(), memory.clone(), cursed.cloned()),
            )
        })
        .collect()
}

#[test]
fn the_order_of_maps_and_sets_does_not_count() {
    let play = |game: &mut TestGame<Hecs>| {
        for n in 0..20 {
            game.world.spawn(villager(&format!("no. {n}"), 0));
        }
        Ok(())
    };
    check_round_trip(village, play, people).unwrap();
}

#[test]
fn skipped_fields_unregistered_components_and_unsaved_entities_are_named() {
    let play = |game: &mut TestGame<Hecs>| {
        game.world.spawn(villager("Ada", 3));
        let bo = game.world.spawn(villager("Bo", 0));
        game.world.insert_one(bo, Cursed)?;
        let cy = game.world.spawn(villager("Cy", 0));
        game.world.remove_one::<Saved>(cy)?;
        Ok(())
    };
    let failure = check_round_trip(village, play, people).unwrap_err();
    let [ada, bo, cy] = failure.problems() else {
        panic!("{failure}")
    };
    assert_eq!(ada, r#"view["Ada"].0.poison: was 3, came back as 0"#);
    assert_eq!(bo, r#"view["Bo"].2: was Some(Cursed), came back as None"#);
    assert!(
        cy.starts_with(r#"view["Cy"]: was (Health"#) && cy.ends_with("is gone"),
        "{cy}"
    );
}

/// The differences between two views of a game in which nothing else happens.
fn differences<V: std::fmt::Debug>(before: V, after: V) -> Vec<String> {
    let mut views = [before, after].into_iter();
    let result = check_round_trip(game::<u8>, |_| Ok(()), |_| views.next().unwrap());
    result
        .err()
        .map_or_else(Vec::new, |failure| failure.problems().to_vec())
}

#[test]
fn the_order_and_the_length_of_lists_count() {
    assert_eq!(
        differences([1, 2], [2, 1]),
        [
            "view[0]: was 1, came back as 2",
            "view[1]: was 2, came back as 1"
        ]
    );
    assert_eq!(
        differences(vec![1, 2], vec![1]),
        ["view: had 2 elements [1, 2], came back with 1 [1]"]
    );
    let map = |key| BTreeMap::from([((key, '}'), f32::NAN)]);
    assert_eq!(differences(map(1), map(2)).len(), 2);
}

#[test]
fn any_debug_output_is_compared() {
    struct Raw(String);
    impl std::fmt::Debug for Raw {
        fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            f.write_str(&self.0)
        }
    }
    let deep = "[".repeat(5000);
    for text in [
        "a, b) N",
        "it's {N",
        "[x(1) y(N)]",
        "f(1) N",
        "{k: v: N}",
        "\"é\\N",
        &(deep + "N"),
    ] {
        let view = |number| Raw(text.replace('N', number));
        assert_eq!(differences(view("1"), view("1")), [""; 0], "{text}");
        assert!(!differences(view("1"), view("2")).is_empty(), "{text}");
    }
}

#[test]
fn what_a_load_changes_is_found_without_a_view() {
    stored! { struct Lossy { #[serde(deserialize_with = "halved")] gold: u32 } }
    fn halved<'de, D: serde::Deserializer<'de>>(stored: D) -> Result<u32, D::Error> {
        <u32 as serde::Deserialize>::deserialize(stored).map(|gold| gold / 2)
    }
    let setup = || {
        let mut game = village()?;
        game.saves.register().component::<Lossy>("purse")?;
        game.saves
            .contributors()
            .add(SaveWeather(Descriptor::new("weather", 1)))?;
        Ok(game.lend(Weather::default()))
    };
    let play = |game: &mut TestGame<Hecs>| {
        game.world.spawn((Saved, Lossy { gold: 8 }));
        game.state_mut::<Weather>().unwrap().rain = 222;
        Ok(game.saves.put(Key::new("day"), &3)?)
    };
    let parts = [
        r#""purse".gold: was 8u32, came back as 4u32"#,
        r#"contributor "weather": holds other bytes"#,
    ];
    assert_eq!(
        says(check_round_trip(setup, play, |_| ()), &parts)
            .problems()
            .len(),
        2
    );
}

#[test]
fn a_failing_setup_or_play_is_reported_with_its_cause() {
    says(
        check_round_trip(game::<u8>, |_| Err("no map".into()), |_| ()),
        &["could not be played", "no map"],
    );
    let setup = || Err::<TestGame, _>("no assets".into());
    says(
        check_round_trip(setup, |_| Ok(()), |_| ()),
        &["could not be set up", "no assets"],
    );
}
