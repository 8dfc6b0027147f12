//! Plays any dialogue, saving and restoring on the way.

use savestone_dialogue::*;

use crate::accepted;

/// Graphs with every kind of node.
pub const GATE: &str = include_str!("../../../crates/savestone-dialogue/examples/gate.json");

/// Answers by the number of the step.
struct Game(usize);

impl Provider for Game {
    fn condition(&self, _: &str, _: &Scene<'_>) -> bool {
        self.0.is_multiple_of(2)
    }

    fn check(&mut self, _: &str, attempt: Attempt, _: &Scene<'_>) -> CheckOutcome {
        attempt.seed().is_multiple_of(3).into()
    }

    fn action(&mut self, _: &str, _: ActionTicket, _: &Scene<'_>) -> ActionStatus {
        match self.0 % 4 {
            0 => ActionStatus::Pending,
            _ => ActionStatus::Done,
        }
    }
}

/// Plays some steps, checks that each state survives a save, and returns those saves.
pub fn play(mut director: Director, steps: std::ops::Range<usize>) -> Vec<Vec<u8>> {
    let mut saves = Vec::new();
    for number in steps {
        // A refused step must leave a state that can still be saved.
        accepted(step(&mut director, number));
        let Ok(snapshot) = director.capture() else {
            continue;
        };
        let bytes = snapshot.encode().unwrap();
        assert_eq!(Snapshot::decode(&bytes).unwrap(), snapshot);
        let mut fresh = Director::new(director.graphs().clone());
        fresh.restore(&snapshot, OnMismatch::Refuse).unwrap();
        assert_eq!(fresh.stack(), director.stack());
        saves.push(bytes);
    }
    saves
}

fn step(director: &mut Director, number: usize) -> Result<Status, TraversalError> {
    let game = &mut Game(number);
    match director.status() {
        Status::Idle => {
            let graphs = director.graphs().clone();
            let ids: Vec<_> = graphs.ids().collect();
            let Some(id) = ids.iter().cycle().nth(number) else {
                return Ok(Status::Idle);
            };
            let roles = graphs.roles(id.as_str());
            let cast = roles.map(|role| (role.as_str(), Participant(1)));
            director.start(id.as_str(), "north", cast, game)
        }
        Status::NeedsParticipantRebind => {
            let role = director.missing_roles().next().unwrap().clone();
            director.bind(role.as_str(), Participant(1))
        }
        Status::ActionPending(ticket) => director.finish_action(ticket, game),
        _ => {
            let choices = director.prompt(game)?.choices;
            match choices
                .iter()
                .cycle()
                .nth(number / 3)
                .map(|it| it.id().clone())
            {
                Some(choice) => director.choose(choice.as_str(), game),
                None => director.advance(game),
            }
        }
    }
}
