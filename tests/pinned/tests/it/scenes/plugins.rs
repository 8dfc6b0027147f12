//! Contributors of each requirement and exposure, and a conversation inside a sub-dialogue.

use std::{fs, path::Path};

use savestone::{
    BoxError, Saves,
    contributor::{
        Context, Contributor, Descriptor, Exposure, Requirement, decode_payload, encode_payload,
    },
    dialogue::{
        ActionStatus, ActionTicket, Attempt, CheckOutcome, DialogueContributor, Director, Graphs,
        Participant, Provider, Scene, Status,
    },
};

use super::whole;

/// A game ships this file, so it is pinned beside the save. It has every type of node.
const GRAPHS: &str = r#"{"dialogues": [
  {"id": "gate", "roles": ["guard"], "start": "halt", "nodes": [
    {"id": "halt", "type": "line", "role": "guard", "text": "Halt.", "choices": [
      {"id": "ask", "text": "Any work?", "next": "work", "once": true},
      {"id": "leave", "text": "Farewell.", "next": "done", "when": {"chosen": "ask"}}
    ]},
    {"id": "work", "type": "call", "dialogue": "errand", "next": "again"},
    {"id": "again", "type": "jump", "next": "halt"},
    {"id": "done", "type": "end"}
  ]},
  {"id": "errand", "roles": ["guard"], "start": "known", "nodes": [
    {"id": "known", "type": "branch", "when": {"not": {"visited": "pay"}}, "then": "pay", "else": "charm"},
    {"id": "pay", "type": "action", "action": "pay", "next": "charm"},
    {"id": "charm", "type": "check", "check": "charm", "success": "end", "failure": "no",
     "retry": {"max_attempts": 2}},
    {"id": "no", "type": "line", "role": "guard", "text": "Not you.", "next": "known"},
    {"id": "end", "type": "end"}
  ]}
]}
"#;

/// Fails every check, and notes what it was asked.
#[derive(Default)]
struct Guard {
    paid: u32,
    seeds: Vec<u64>,
}

impl Provider for Guard {
    fn condition(&self, _: &str, _: &Scene<'_>) -> bool {
        true
    }

    fn check(&mut self, _: &str, attempt: Attempt, _: &Scene<'_>) -> CheckOutcome {
        self.seeds.push(attempt.seed());
        false.into()
    }

    fn action(&mut self, _: &str, _: ActionTicket, _: &Scene<'_>) -> ActionStatus {
        self.paid += 1;
        ActionStatus::Done
    }
}

type Entry = (String, i64, Option<f32>);

#[derive(Debug, Default, PartialEq)]
struct Entries([Entry; 2]);

fn entries() -> Entries {
    Entries([
        ("rain".into(), -300, Some(0.5)),
        ("token".into(), 1 << 40, None),
    ])
}

/// Saves one of the entries.
struct Plugin(usize, Descriptor);

impl Contributor for Plugin {
    fn describe(&self) -> Descriptor {
        self.1.clone()
    }

    fn capture(&mut self, game: &Context<'_>) -> Result<Vec<u8>, BoxError> {
        Ok(encode_payload(&game.get::<Entries>()?.0[self.0])?)
    }

    fn validate(&self, payload: &[u8], _: &Context<'_>) -> Result<(), BoxError> {
        Ok(decode_payload::<Entry>(payload).map(drop)?)
    }

    fn restore(&mut self, payload: &[u8], game: &mut Context<'_>) -> Result<(), BoxError> {
        game.get_mut::<Entries>()?.0[self.0] = decode_payload(payload)?;
        Ok(())
    }
}

fn game(folder: &Path) -> (Saves, Director) {
    let weather = Descriptor::new("weather", 3)
        .with_provider("winter")
        .with_requirement(Requirement::Required);
    let account = Descriptor::new("account", 1)
        .with_requirement(Requirement::Optional)
        .with_exposure(Exposure::Sensitive);
    let mut saves = Saves::in_dir(folder);
    saves.contributors().add(Plugin(0, weather)).unwrap();
    saves.contributors().add(Plugin(1, account)).unwrap();
    saves
        .contributors()
        .add(DialogueContributor::default())
        .unwrap();
    let graphs = Graphs::from_json(fs::read(folder.join("graphs.json")).unwrap());
    (saves, Director::new(graphs.unwrap()))
}

pub(super) fn write(folder: &Path) {
    fs::write(folder.join("graphs.json"), GRAPHS).unwrap();
    let ((mut saves, mut director), mut guard) = (game(folder), Guard::default());
    let cast = [("guard", Participant(1))];
    director.start("gate", "north", cast, &mut guard).unwrap();
    director.choose("ask", &mut guard).unwrap();
    let mut entries = entries();
    let mut session = saves.session().lend(&mut director).lend(&mut entries);
    session.save("talk").unwrap();
}

pub(super) fn check(folder: &Path) {
    let ((mut saves, mut director), mut loaded) = (game(folder), Entries::default());
    whole(
        saves
            .session()
            .lend(&mut director)
            .lend(&mut loaded)
            .load("talk"),
    );
    assert_eq!(loaded, entries());

    let mut guard = Guard::default();
    assert_eq!(director.status(), Status::NeedsParticipantRebind);
    director.bind("guard", Participant(2)).unwrap();
    assert_eq!(director.stack().len(), 2);
    assert_eq!(director.prompt(&guard).unwrap().text, "Not you.");
    assert_eq!(director.times_chosen("gate", "north", "ask"), 1);
    assert_eq!(director.times_visited("errand", "north", "pay"), 1);
    // One attempt is left, and it rolls as it would have on the day of the save.
    for _ in 0..2 {
        director.advance(&mut guard).unwrap();
    }
    assert_eq!(
        (guard.paid, guard.seeds),
        (0, vec![5_961_593_712_203_194_129])
    );

    let stored = saves
        .slots()
        .load("talk", Default::default())
        .wait()
        .unwrap();
    let records = stored.game.contributors;
    let marks = |id: &str| {
        (
            records[id].schema,
            records[id].required,
            records[id].sensitive,
        )
    };
    assert_eq!(
        (marks("weather"), marks("account")),
        ((3, true, false), (1, false, true))
    );
    assert_eq!(records["weather"].provider, "winter");
}
