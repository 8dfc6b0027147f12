use std::collections::HashMap;

use savestone_serial::{
    Actor, KeyProblem, KeyTrust, ObjectDescription, SaveIdentity, SaveKey, Scope, check_keys,
};

use crate::captured_log::logged;

fn named(actor: Actor, name: &str) -> ObjectDescription {
    ObjectDescription::new("Stash")
        .with_actor(actor)
        .with_name(name)
}

fn tagged(actor: Actor, tag: &str, key: &str, scope: Scope) -> ObjectDescription {
    named(actor, "ignored").with_identity(SaveIdentity::new(tag).with_key(key).with_scope(scope))
}

#[track_caller]
fn assert_key(object: ObjectDescription, key: &str, trust: KeyTrust) {
    assert_eq!(
        (object.key(), object.trust()),
        (Some(SaveKey::new(key)), trust)
    );
}

#[test]
fn an_identity_makes_the_key_from_its_owner_tag_and_key() {
    for (actor, scope, start) in [
        (Actor::player("7"), Scope::Owner, "Player.7"),
        (Actor::placed("Chest"), Scope::Owner, "Chest"),
        (
            Actor::placed_in("/Maps/Cave_2", "Chest"),
            Scope::Owner,
            "/Maps/Cave_2.Chest",
        ),
        (
            Actor::placed_in("/Maps/Cave_2", "Chest"),
            Scope::World,
            "World",
        ),
        (Actor::spawned("Orc_3"), Scope::World, "World"),
        (Actor::None, Scope::Owner, "World"),
    ] {
        let with_key = |key| tagged(actor.clone(), "Save.Stash", key, scope);
        assert_key(
            with_key(""),
            &format!("{start}.Save.Stash"),
            KeyTrust::Stable,
        );
        assert_key(
            with_key("North"),
            &format!("{start}.Save.Stash.North"),
            KeyTrust::Stable,
        );
    }
    assert_eq!(SaveIdentity::new("Save.Stash").scope, Scope::Owner);
}

#[test]
fn without_an_identity_the_key_is_made_from_names() {
    assert_key(
        named(Actor::player("7"), "Bag"),
        "Player.7.Bag",
        KeyTrust::NameBased,
    );
    assert_key(
        named(Actor::placed("Chest"), "Bag"),
        "Chest.Bag",
        KeyTrust::NameBased,
    );
    assert_key(
        named(Actor::placed_in("Cave", "Chest"), "Bag"),
        "Cave.Chest.Bag",
        KeyTrust::NameBased,
    );
    assert_key(named(Actor::None, "Clock"), "Clock", KeyTrust::NameBased);
    assert_key(
        named(Actor::placed("Chest"), ""),
        "Chest",
        KeyTrust::NameBased,
    );
    assert_key(named(Actor::player("7"), ""), "Player.7", KeyTrust::Stable);
    assert_key(
        tagged(Actor::None, "", "North", Scope::World),
        "ignored",
        KeyTrust::NameBased,
    );
}

#[test]
fn a_spawned_actors_name_depends_on_spawn_order_with_or_without_an_identity() {
    assert_key(
        named(Actor::spawned("Orc_3"), "Bag"),
        "Orc_3.Bag",
        KeyTrust::SpawnOrder,
    );
    assert_key(
        tagged(Actor::spawned("Orc_3"), "T", "", Scope::Owner),
        "Orc_3.T",
        KeyTrust::SpawnOrder,
    );
}

#[test]
fn with_nothing_to_go_by_there_is_no_key() {
    for object in [
        named(Actor::None, ""),
        named(Actor::spawned(""), "Bag"),
        named(Actor::placed_in("Cave", ""), "Bag"),
        tagged(Actor::player(""), "T", "", Scope::World),
    ] {
        assert_eq!((object.key(), object.trust()), (None, KeyTrust::None));
    }
}

#[test]
fn world_scope_on_a_player_stays_per_player_and_warns_once_per_type() {
    let log = logged(|| {
        for (type_name, id) in [("OnceA", "1"), ("OnceA", "2"), ("OnceB", "1")] {
            let mut object = tagged(Actor::player(id), "T", "", Scope::World);
            object.type_name = type_name.into();
            assert_key(object, &format!("Player.{id}.T"), KeyTrust::Stable);
        }
    });
    let [first, second] = &log[..] else {
        panic!("{log:?}")
    };
    assert!(
        first.starts_with("WARN") && first.contains("OnceA"),
        "{first}"
    );
    assert!(second.contains("OnceB"), "{second}");
}

#[test]
fn a_key_from_a_spawned_name_is_logged_once_per_type() {
    let log = logged(|| {
        for actor in [
            Actor::placed("Chest"),
            Actor::spawned("Orc_1"),
            Actor::spawned("Orc_2"),
        ] {
            ObjectDescription::new("OnceC").with_actor(actor).key();
        }
    });
    let [line] = &log[..] else { panic!("{log:?}") };
    assert!(
        line.starts_with("INFO") && line.contains("OnceC") && line.contains("Orc_1"),
        "{line}"
    );
}

#[test]
fn only_a_players_key_starts_with_player() {
    for (object, key) in [
        (
            tagged(Actor::None, "Player.Stats", "", Scope::Owner),
            "World.Player.Stats",
        ),
        (named(Actor::placed("Player"), "7"), r"\Player.7"),
        (
            named(Actor::spawned("PlayerStart"), "Bag"),
            r"\PlayerStart.Bag",
        ),
        (
            named(Actor::placed_in("Player", "7"), "Bag"),
            r"\Player.7.Bag",
        ),
        (named(Actor::None, "Player.7.Bag"), r"\Player\.7\.Bag"),
    ] {
        assert_eq!(object.key().unwrap().as_str(), key);
        assert!(!object.key().unwrap().is_player());
    }
}

#[test]
fn a_key_tells_which_player_it_belongs_to() {
    let ids = ["1", "12", "1.2", r"1\"];
    for (owner, name) in ids.into_iter().flat_map(|id| [(id, ""), (id, "2")]) {
        let key = named(Actor::player(owner), name).key().unwrap();
        assert!(key.is_player());
        assert_eq!(
            ids.map(|id| key.belongs_to_player(id)),
            ids.map(|id| id == owner),
            "{key}"
        );
    }
}

#[test]
fn dots_and_backslashes_in_names_ids_and_keys_never_make_two_keys_equal() {
    let parts = [
        "a", "a.a", "a.", ".a", ".", r"\", r"a\", r"\.", "World", "Player", r"\Player",
    ];
    let mut seen = HashMap::new();
    for (owner, key) in parts.into_iter().flat_map(|a| parts.map(|b| (a, b))) {
        let mut actors = vec![Actor::None, Actor::player(owner), Actor::placed(owner)];
        actors.extend(parts.map(|level| Actor::placed_in(level, owner)));
        for actor in actors {
            let object = tagged(actor, "a", key, Scope::Owner);
            let earlier = seen
                .entry(object.key().unwrap())
                .or_insert_with(|| object.clone());
            assert_eq!(*earlier, object);
        }
    }
}

#[test]
fn the_check_names_both_objects_when_a_dotted_tag_makes_their_keys_equal() {
    let objects = [("Stash.North", ""), ("Stash", "North")];
    let issues = check_keys(objects.map(|(tag, key)| {
        ObjectDescription::new("Stash").with_identity(SaveIdentity::new(tag).with_key(key))
    }));
    let [issue] = &issues[..] else {
        panic!("{issues:?}")
    };
    assert_eq!(
        issue.to_string(),
        "Stash (tag \"Stash\", key \"North\") has the key `World.Stash.North`, \
         and so has Stash (tag \"Stash.North\"); give one of them another tag or key"
    );
}

#[test]
fn the_check_lists_each_untrustworthy_key_and_no_other() {
    let objects = [
        tagged(Actor::placed("Chest"), "T", "", Scope::Owner),
        named(Actor::placed("Chest"), "Bag"),
        named(Actor::spawned("Orc"), "Bag"),
        named(Actor::None, ""),
        named(Actor::None, ""),
        tagged(Actor::player("1"), "T", "", Scope::World),
    ];
    let problems: Vec<_> = check_keys(&objects)
        .into_iter()
        .map(|it| it.problem)
        .collect();
    let untrusted = [
        KeyTrust::NameBased,
        KeyTrust::SpawnOrder,
        KeyTrust::None,
        KeyTrust::None,
    ];
    assert_eq!(problems[..4], untrusted.map(KeyProblem::Untrusted));
    assert_eq!(problems[4..], [KeyProblem::WorldScopeOnPlayer]);
}

#[test]
fn a_key_is_stored_as_its_text_and_shown_without_control_characters() {
    let key = SaveKey::new("a\n.b");
    assert_eq!(serde_json::to_string(&key).unwrap(), r#""a\n.b""#);
    assert_eq!(serde_json::from_str::<SaveKey>(r#""a\n.b""#).unwrap(), key);
    assert_eq!(key.to_string(), r"a\n.b");
}
