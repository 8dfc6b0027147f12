//! Saves and locks of a game whose dialogue a patch has changed.

use std::fs;

use savestone::{
    BoxError, Code, Key, LoadRequest, SaveRequest, Saves, Slots,
    contributor::{Context, Contributor, Descriptor},
    dialogue::*,
    testing::{OldSaves, TestGame},
};
use tempfile::TempDir;

use crate::locked::{Locked, Setup};

const GOLD: Key<u32> = Key::new("gold");
const RELEASED: &str = r#"{"dialogues": [
  {"id": "gate", "start": "work", "nodes": [
    {"id": "work", "type": "call", "dialogue": "errand", "next": "done"},
    {"id": "done", "type": "end"}]},
  {"id": "errand", "start": "offer", "nodes": [
    {"id": "offer", "type": "line", "text": "Well?", "choices": [{"id": "haggle", "text": "More.", "next": "charm"}]},
    {"id": "charm", "type": "check", "check": "", "success": "offer", "failure": "offer"}]}]}"#;

struct Unlucky;

impl Provider for Unlucky {
    fn condition(&self, _: &str, _: &Scene<'_>) -> bool {
        false
    }

    fn check(&mut self, _: &str, _: Attempt, _: &Scene<'_>) -> CheckOutcome {
        CheckOutcome::Failure
    }

    fn action(&mut self, _: &str, _: ActionTicket, _: &Scene<'_>) -> ActionStatus {
        ActionStatus::Done
    }
}

/// `RELEASED` with "new" in place of `id`.
fn renamed(id: &str, redirects: bool) -> String {
    let json = RELEASED.replace(&format!("\"{id}\""), "\"new\"");
    let was = if redirects {
        format!(r#", "was": "{id}""#)
    } else {
        String::new()
    };
    json.replace(r#""id": "new""#, &format!(r#""id": "new"{was}"#))
}

fn saves() -> Result<Saves, BoxError> {
    let mut saves = Saves::new(Slots::in_memory());
    saves.register().value(GOLD)?;
    saves.contributors().add(DialogueContributor::default())?;
    Ok(saves)
}

fn game(json: &str) -> Setup {
    Ok(TestGame::new(saves()?, ()).lend(Director::new(Graphs::from_json(json)?)))
}

fn game_in(folder: &TempDir, json: &str) -> TestGame {
    let mut game = game(json).unwrap();
    game.saves.set_slots(Slots::in_dir(folder));
    game
}

#[test]
fn a_changed_line_id_is_refused_until_it_is_redirected_or_loaded_with_best_effort() {
    let folder = tempfile::tempdir().unwrap();
    let mut released = game_in(&folder, RELEASED);
    let director = released.state_mut::<Director>().unwrap();
    director.start("gate", "north", [], &mut Unlucky).unwrap();
    released.saves.put(GOLD, &250).unwrap();
    released.session().save("quick").unwrap();

    let forgetful = renamed("offer", false);
    OldSaves::new(&folder)
        .check(|| game(&forgetful))
        .unwrap_err();
    let mut patched = game_in(&folder, &forgetful);
    assert!(
        patched
            .session()
            .load("quick")
            .unwrap_err()
            .to_string()
            .contains("`was`")
    );
    let report = patched
        .session()
        .load(LoadRequest::quick().best_effort())
        .unwrap();
    assert!(
        report.is_complete() && report.notes().has_warnings(),
        "{report}"
    );
    assert_eq!(patched.saves.get(GOLD).unwrap(), 250);
    let director = patched.state::<Director>().unwrap();
    assert_eq!(
        (
            director.status(),
            director.times_visited("gate", "north", "work")
        ),
        (Status::Idle, 1)
    );

    let mended = renamed("offer", true);
    OldSaves::new(&folder).check(|| game(&mended)).unwrap();
    let mut patched = game_in(&folder, &mended);
    patched.session().load("quick").unwrap();
    assert_eq!(
        patched.state::<Director>().unwrap().stack()[1].node(),
        "new"
    );
}

#[test]
fn the_lock_needs_a_redirect_for_each_changed_id_for_good() {
    for (id, names) in [
        ("offer", &["dialogue.errand.node.offer"][..]),
        ("charm", &["dialogue.errand.node.charm"]),
        ("haggle", &["dialogue.errand.choice.haggle"]),
        ("work", &["dialogue.gate.node.work"]),
        ("done", &["dialogue.gate.node.done"]),
        ("errand", &["dialogue.errand", "dialogue.gate.node.work"]),
    ] {
        let locked = Locked::at(|| game(RELEASED));
        locked.objects(|| game(&renamed(id, false)), names);
        locked.allows(|| game(&renamed(id, true)));
        locked.objects(|| game(&renamed(id, false)), names);
    }
}

#[test]
fn the_lock_sees_a_line_that_became_another_node_and_ignores_text() {
    let locked = Locked::at(|| game(RELEASED));
    locked
        .lock()
        .check(|| game(&RELEASED.replace("Well?", "Yes?")))
        .unwrap();
    locked.allows(|| game(&RELEASED.replace(r#""end""#, r#""line", "text": "Bye.""#)));
    locked.objects(|| game(RELEASED), &["dialogue.gate.node.done"]);
}

#[test]
fn a_new_lock_needs_the_director_and_a_released_one_gains_its_graphs() {
    let unlent = || Ok(TestGame::new(saves()?, ()));
    let failure = Locked::missing().lock().refresh(unlent, &[]).unwrap_err();
    assert!(
        failure.to_string().contains("lend the `Director`"),
        "{failure}"
    );

    let locked = Locked::holding(
        "savestone schema lock 1\nvalue gold version 1\nself: u32\noptional-contributor \"Dialogue.SaveGame\" version 1",
    );
    locked.lock().check(unlent).unwrap();
    locked.lock().check(|| game(RELEASED)).unwrap();
    locked.lock().refresh(|| game(RELEASED), &[]).unwrap();
    assert_eq!(locked.text(), Locked::at(|| game(RELEASED)).text());
    assert!(
        locked
            .text()
            .ends_with("dialogue gate\n  node done\n  call work errand\n")
    );
}

/// The dialogue contributor of a build whose snapshots are of version 4.
struct Later;

impl Contributor for Later {
    fn describe(&self) -> Descriptor {
        DialogueContributor::default().describe()
    }

    fn capture(&mut self, _: &Context<'_>) -> Result<Vec<u8>, BoxError> {
        Ok(br#"{"version": 4, "format": "DialogueRuntimeSnapshot", "state": []}"#.to_vec())
    }

    fn validate(&self, _: &[u8], _: &Context<'_>) -> Result<(), BoxError> {
        Ok(())
    }

    fn restore(&mut self, _: &[u8], _: &mut Context<'_>) -> Result<(), BoxError> {
        Ok(())
    }
}

fn later(folder: &TempDir) -> Saves {
    let mut saves = Saves::in_dir(folder);
    saves.contributors().add(Later).unwrap();
    saves.put(GOLD, &250).unwrap();
    saves
}

#[test]
fn a_snapshot_of_a_later_version_is_too_new_and_is_not_overwritten() {
    let folder = tempfile::tempdir().unwrap();
    later(&folder).save("quick").unwrap();
    let file = || fs::read(folder.path().join("quick.sav")).unwrap();
    let before = file();

    let mut game = game_in(&folder, RELEASED);
    assert!(game.session().save("quick").unwrap_err().is_too_new());
    for request in [
        LoadRequest::quick(),
        LoadRequest::latest(),
        LoadRequest::bytes(file()),
    ] {
        let error = game.session().load(request).unwrap_err();
        assert!(error.is_too_new(), "{error}");
    }
    let report = game
        .session()
        .load(LoadRequest::quick().best_effort())
        .unwrap();
    assert!(
        report
            .notes()
            .messages()
            .iter()
            .any(|it| it.code == Code::TOO_NEW)
    );
    assert_eq!(game.saves.get(GOLD).unwrap(), 250);
    game.session().save("quick").unwrap_err();
    assert_eq!(file(), before);

    // A game without dialogue carries the record.
    Saves::in_dir(&folder).load("quick").unwrap();
}

#[test]
fn autosaves_pass_over_a_slot_with_a_later_snapshot() {
    let folder = tempfile::tempdir().unwrap();
    let mut game = game_in(&folder, RELEASED);
    let slot = game
        .session()
        .save(SaveRequest::autosave())
        .unwrap()
        .slot
        .unwrap();
    let (mut later, path) = (later(&folder), folder.path().join(format!("{slot}.sav")));
    later.load(slot.as_str()).unwrap();
    later.save(slot.as_str()).unwrap();
    let before = fs::read(&path).unwrap();
    for _ in 0..5 {
        game.session().save(SaveRequest::autosave()).unwrap();
    }
    assert_eq!(fs::read(&path).unwrap(), before);
}
