//! What the player sees.

use hecs::{Entity, EntityRef};

use super::{
    Game,
    components::{Chest, Ferryman, Health, Monster, Name, Player},
};
use crate::{Error, Line, Tone};

/// More things than this are a crowd, which is counted and not listed.
const IN_SIGHT: usize = 20;

impl Game {
    /// The whole visible state: the place, the player, what is there and the conversation.
    pub fn look(&self) -> Result<Vec<Line>, Error> {
        let (_, player, health) = self.player()?;
        let (place, sky) = (player.place, self.sky);
        let paths: Vec<_> = place.paths().iter().map(|place| place.name()).collect();
        let things = self
            .world
            .iter()
            .filter_map(|entity| self.describe(entity, &player));

        let mut lines = vec![
            Tone::Heading.line(format!("The {place} (turn {}, {})", sky.turn, sky.weather)),
            Tone::Quiet.line(place.scenery()),
            Tone::Plain.line(format!("  {:16}{} gold, {health}", "you", player.gold)),
        ];
        lines.extend(abridged(things.collect()).into_iter().map(Line::indented));
        lines.push(Tone::Plain.line(format!("  {:16}{}", "paths", paths.join(", "))));
        lines.extend(self.conversation()?);
        Ok(lines)
    }

    fn describe(&self, entity: EntityRef<'_>, player: &Player) -> Option<Line> {
        let state = if let Some(chest) = entity.get::<&Chest>() {
            if chest.coins == 0 {
                "empty"
            } else {
                "unopened"
            }
            .to_owned()
        } else if let Some(ferryman) = entity.get::<&Ferryman>() {
            if player.has_passage {
                "ready to row".to_owned()
            } else {
                format!("asks a fare of {}", ferryman.fare)
            }
        } else {
            let (monster, health) = (entity.get::<&Monster>()?, *entity.get::<&Health>()?);
            match monster.target {
                Some(target) => format!("{health}, fighting {}", self.mention(target)),
                None => format!("{health}, asleep"),
            }
        };
        Some(Tone::Plain.line(format!("{:15} {state}", entity.get::<&Name>()?.0)))
    }

    /// An entity as the object of a sentence.
    pub(super) fn mention(&self, entity: Entity) -> String {
        match self.world.get::<&Name>(entity) {
            _ if self.world.satisfies::<&Player>(entity) => "you".into(),
            Ok(name) => format!("the {}", name.0),
            Err(_) => "nothing".into(),
        }
    }
}

/// Sorts lines about entities, since a world's own order changes with a load, and cuts a crowd short.
pub(super) fn abridged(mut lines: Vec<Line>) -> Vec<Line> {
    lines.sort_by(|a, b| a.text().cmp(b.text()));
    if let Some(rest @ 1..) = lines.len().checked_sub(IN_SIGHT) {
        lines.truncate(IN_SIGHT);
        lines.push(Tone::Quiet.line(format!("... and {rest} more")));
    }
    lines
}
