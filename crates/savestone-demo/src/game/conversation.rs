//! Talking to the ferryman. The lines are in `assets/ferry.json`.

use hecs::{Entity, World};
use savestone::dialogue::{
    ActionStatus, ActionTicket, Attempt, CheckOutcome, Director, Graphs, Participant, Provider,
    Scene, Status,
};

use super::{
    Game,
    components::{Ferryman, Player},
};
use crate::{Error, Line, Tone};

const ROLE: &str = "ferryman";
/// The least roll of a twenty-sided die that passes a check.
const DIFFICULTY: u64 = 11;

pub(super) fn director() -> Result<Director, Error> {
    let graphs = Graphs::from_json(include_str!("../../assets/ferry.json"));
    Ok(Director::new(
        graphs.map_err(|error| Error::Conversation(error.into()))?,
    ))
}

impl Game {
    pub(super) fn is_talking(&self) -> bool {
        self.director.status() != Status::Idle
    }

    pub(super) fn talk(&mut self) -> Result<Vec<Line>, Error> {
        let ferryman = ferryman(&self.world)
            .ok_or_else(|| Error::refused("there is nobody to talk to here"))?;
        let mut script = Script::new(&self.world);
        self.director
            .start("ferry", "village", [(ROLE, ferryman)], &mut script)?;
        run_to_choice(&mut self.director, script)
    }

    /// Takes the answer with this number, counted from 1.
    pub(super) fn answer(&mut self, number: usize) -> Result<Vec<Line>, Error> {
        if !self.is_talking() {
            return Err(Error::refused(
                "nobody is waiting for an answer; `talk` first",
            ));
        }
        let mut script = Script::new(&self.world);
        let choices = self.director.prompt(&script)?.choices;
        let choice = number.checked_sub(1).and_then(|index| choices.get(index));
        let id = choice.map(|choice| choice.id().clone()).ok_or_else(|| {
            Error::refused(format!("answer with a number from 1 to {}", choices.len()))
        })?;
        self.director.choose(id.as_str(), &mut script)?;
        run_to_choice(&mut self.director, script)
    }

    /// The line that waits for an answer, if any.
    pub(super) fn conversation(&self) -> Result<Vec<Line>, Error> {
        if !self.is_talking() {
            return Ok(Vec::new());
        }
        current_line(&self.director, &Script::new(&self.world))
    }
}

pub(super) fn ferryman(world: &World) -> Option<Participant> {
    let mut ferrymen = world.query::<Entity>().with::<&Ferryman>();
    let entity = ferrymen.iter().next()?;
    Some(Participant(entity.to_bits().get()))
}

/// Plays lines until one asks for an answer, or the conversation ends.
fn run_to_choice(director: &mut Director, mut script: Script<'_>) -> Result<Vec<Line>, Error> {
    while director.status() == Status::AtLine {
        let line = current_line(director, &script)?;
        script.told.extend(line);
        if !director.prompt(&script)?.choices.is_empty() {
            break;
        }
        director.advance(&mut script)?;
    }
    Ok(script.told)
}

fn current_line(director: &Director, script: &Script<'_>) -> Result<Vec<Line>, Error> {
    let prompt = director.prompt(script)?;
    let mut lines = vec![Tone::Speech.line(format!("Ferryman: \"{}\"", prompt.text))];
    for (number, choice) in (1..).zip(prompt.choices) {
        lines.push(Tone::Plain.line(format!("  {number}. {}", choice.text())));
    }
    Ok(lines)
}

/// What the conditions, checks and actions in the graph mean.
struct Script<'a> {
    world: &'a World,
    told: Vec<Line>,
}

impl<'a> Script<'a> {
    fn new(world: &'a World) -> Self {
        Self {
            world,
            told: Vec::new(),
        }
    }

    fn with_cast<T>(
        &self,
        scene: &Scene<'_>,
        act: impl FnOnce(&mut Player, &mut Ferryman) -> T,
    ) -> Option<T> {
        let ferryman = Entity::from_bits(scene.participant(ROLE)?.0)?;
        let mut ferryman = self.world.get::<&mut Ferryman>(ferryman).ok()?;
        let mut players = self.world.query::<&mut Player>();
        Some(act(players.iter().next()?, &mut ferryman))
    }
}

impl Provider for Script<'_> {
    fn condition(&self, condition: &str, scene: &Scene<'_>) -> bool {
        let holds = self.with_cast(scene, |player, ferryman| match condition {
            "must_pay" => !player.has_passage,
            "can_pay" => !player.has_passage && player.gold >= ferryman.fare,
            _ => false,
        });
        holds.unwrap_or(false)
    }

    fn check(&mut self, check: &str, attempt: Attempt, _: &Scene<'_>) -> CheckOutcome {
        // The seed is the same after a reload, so loading cannot buy a better roll.
        let roll = attempt.seed() % 20 + 1;
        let text = format!("({check}: you roll {roll}, and need {DIFFICULTY})");
        self.told.push(Tone::Quiet.line(text));
        (roll >= DIFFICULTY).into()
    }

    fn action(&mut self, action: &str, _: ActionTicket, scene: &Scene<'_>) -> ActionStatus {
        let told = self.with_cast(scene, |player, ferryman| match action {
            "halve_fare" => {
                ferryman.fare /= 2;
                Some(format!("The fare is now {} gold.", ferryman.fare))
            }
            "take_fare" => {
                player.gold = player.gold.saturating_sub(ferryman.fare);
                player.has_passage = true;
                Some(format!(
                    "You pay {} gold, and may now `go island`.",
                    ferryman.fare
                ))
            }
            _ => None,
        });
        self.told
            .extend(told.flatten().map(|text| Tone::Good.line(text)));
        ActionStatus::Done
    }
}
