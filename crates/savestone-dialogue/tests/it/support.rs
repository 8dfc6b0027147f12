use savestone_dialogue::*;

pub(crate) const GATE: &str = include_str!("../../examples/gate.json");

/// What `after_haggling` captures.
pub(crate) const PINNED: &str = include_str!("pinned.json").trim_ascii_end();

pub(crate) const CAST: [(&str, Participant); 2] =
    [("guard", Participant(1)), ("player", Participant(2))];

#[derive(Default)]
pub(crate) struct Game {
    pub(crate) gold: u32,
    pub(crate) lucky: bool,
    pub(crate) slow: bool,
    pub(crate) attempts: Vec<(Attempt, ActivationScope)>,
}

impl Provider for Game {
    fn condition(&self, condition: &str, _: &Scene<'_>) -> bool {
        condition == "has_gold" && self.gold > 0
    }

    fn check(&mut self, _: &str, attempt: Attempt, scene: &Scene<'_>) -> CheckOutcome {
        let scope = scene.frame().activation_scope().clone();
        self.attempts.push((attempt, scope));
        self.lucky.into()
    }

    fn action(&mut self, action: &str, _: ActionTicket, _: &Scene<'_>) -> ActionStatus {
        if action == "give_gold" {
            self.gold += 10;
        }
        if self.slow {
            ActionStatus::Pending
        } else {
            ActionStatus::Done
        }
    }
}

pub(crate) fn from_json(json: &str) -> Director {
    Director::new(Graphs::from_json(json).unwrap())
}

pub(crate) fn from_code(dialogue: Dialogue) -> Director {
    Director::new(Graphs::new([dialogue]).unwrap())
}

pub(crate) fn at_gate(game: &mut Game) -> Director {
    let mut director = from_json(GATE);
    director.start("gate", "north", CAST, game).unwrap();
    director
}

/// Inside the sub-dialogue, at a choice, after the action that gives gold.
pub(crate) fn at_offer(game: &mut Game) -> Director {
    let mut director = at_gate(game);
    director.choose("ask", game).unwrap();
    director
}

pub(crate) fn after_haggling(game: &mut Game) -> Director {
    let mut director = at_offer(game);
    director.choose("haggle", game).unwrap();
    director
}

pub(crate) fn save(director: &Director) -> String {
    String::from_utf8(director.capture().unwrap().encode().unwrap()).unwrap()
}

/// A new director for `graphs`, restored and with its participants bound.
pub(crate) fn load(graphs: &str, saved: &str) -> Director {
    let mut director = from_json(graphs);
    let snapshot = Snapshot::decode(saved).unwrap();
    let report = director.restore(&snapshot, OnMismatch::Refuse).unwrap();
    for role in report.missing_roles {
        director.bind(role.as_str(), Participant(9)).unwrap();
    }
    director
}

pub(crate) fn offered<'a>(director: &'a Director, game: &Game) -> Vec<&'a str> {
    let choices = director.prompt(game).unwrap().choices;
    choices.into_iter().map(|c| c.id().as_str()).collect()
}

/// Replaces the first `from`, which must be there.
#[track_caller]
pub(crate) fn edit(text: &str, from: &str, to: &str) -> String {
    assert!(text.contains(from), "{from} is not in the text");
    text.replacen(from, to, 1)
}

/// The same text as editors and shells save it.
pub(crate) fn resaved(text: &str) -> Vec<Vec<u8>> {
    let utf16 = |text: &str, unit: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(unit).collect();
    let marked = format!("\u{FEFF}{text}");
    let value: serde_json::Value = serde_json::from_str(text).unwrap();
    let sorted = serde_json::to_string_pretty(&value).unwrap();
    vec![
        utf16(text, u16::to_le_bytes),
        utf16(text, u16::to_be_bytes),
        utf16(&marked, u16::to_le_bytes),
        utf16(&marked, u16::to_be_bytes),
        marked.into(),
        sorted.replace('\n', "\r\n").replace("  ", "\t").into(),
        text.replace('a', "\\u0061")
            .replace("f\\u0061lse", "false")
            .into(),
    ]
}
