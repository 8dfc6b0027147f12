//! The player's moves, and what the world does in return.

use hecs::{Component, Entity};
use savestone::{
    SaveRequest,
    hecs::{InRegion, Saved},
};

use super::{
    Game,
    components::{Chest, Health, Monster, Name},
    level::Place,
    view::abridged,
    weather::Weather,
};
use crate::{Error, Line, Tone, terminal::quoted};

const PLAYER_STRENGTH: u32 = 5;

impl Game {
    /// Makes one of the game's own moves, such as `("go", "forest")`, and tells what happened.
    pub fn act(&mut self, verb: &str, object: &str) -> Result<Vec<Line>, Error> {
        match (verb, verb.parse()) {
            (_, Ok(number)) => self.answer(number),
            ("go" | "open" | "attack" | "wait" | "talk", _) if self.is_talking() => {
                Err(Error::refused(
                    "the ferryman is waiting; answer with a number, or `look` to see the answers",
                ))
            }
            ("go", _) => self.go(object),
            ("open", _) => self.open(object),
            ("attack", _) => self.attack(object),
            ("wait", _) => self.end_turn(Tone::Plain.line("You wait.")),
            ("talk", _) => self.talk(),
            _ => Err(Error::refused(format!(
                "there is no command {}; `help` lists them",
                quoted(verb)
            ))),
        }
    }

    fn go(&mut self, name: &str) -> Result<Vec<Line>, Error> {
        let (_, player, _) = self.player()?;
        let paths = player.place.paths();
        let Some(to) = Place::named(name).filter(|place| paths.contains(place)) else {
            let paths: Vec<_> = paths.iter().map(|place| format!("`go {place}`")).collect();
            return Err(Error::refused(format!(
                "from here you can {}",
                paths.join(" or ")
            )));
        };
        if to == Place::Island && !player.has_passage {
            return Err(Error::refused(
                "the river is too wide to swim; `talk` to the ferryman",
            ));
        }
        self.travel(to)
    }

    fn travel(&mut self, to: Place) -> Result<Vec<Line>, Error> {
        let from = self.player()?.1.place;
        let entered = (from != to).then(|| self.stream(from, to)).transpose()?;
        let (player, health) = self.player_mut()?;
        player.place = to;
        if to == Place::Village {
            health.current = health.max;
        }
        self.sky.advance();

        let mut lines = self.look()?;
        let notes = entered.iter().flat_map(|report| report.notes.messages());
        lines.extend(notes.map(|note| Tone::Quiet.line(note.to_string())));
        // The player has arrived whether or not the disk works.
        lines.push(match self.save(SaveRequest::autosave()) {
            Ok(saved) => Tone::Quiet.line(format!(
                "Autosaved to {}.",
                quoted(&saved.slot.unwrap_or_default())
            )),
            Err(error) => Tone::Bad.line(format!("The autosave failed: {error}")),
        });
        Ok(lines)
    }

    fn open(&mut self, name: &str) -> Result<Vec<Line>, Error> {
        let (entity, name) = self.pick(name, "open", |chest: &Chest| chest.coins > 0)?;
        let chest = self.world.query_one_mut::<&mut Chest>(entity);
        let coins = chest.map_or(0, |chest| std::mem::take(&mut chest.coins));
        let (player, _) = self.player_mut()?;
        player.gold = player.gold.saturating_add(coins);
        self.end_turn(Tone::Good.line(format!("You take {coins} gold from the {name}.")))
    }

    fn attack(&mut self, name: &str) -> Result<Vec<Line>, Error> {
        let (player, ..) = self.player()?;
        let (entity, name) = self.pick(name, "attack", |_: &Monster| true)?;
        if let Ok((monster, health)) = self
            .world
            .query_one_mut::<(&mut Monster, &mut Health)>(entity)
        {
            health.lose(PLAYER_STRENGTH);
            monster.target = Some(player);
        }
        self.end_turn(Tone::Plain.line(format!("You hit the {name} for {PLAYER_STRENGTH}.")))
    }

    /// The entity called `wanted`, or the first that fits if the player named none.
    fn pick<C: Component>(
        &self,
        wanted: &str,
        verb: &str,
        fits: impl Fn(&C) -> bool,
    ) -> Result<(Entity, String), Error> {
        let mut candidates = self.world.query::<(Entity, &Name, &C)>();
        let found = candidates
            .iter()
            .filter(|(_, name, component)| {
                fits(component) && (wanted.is_empty() || name.0.eq_ignore_ascii_case(wanted))
            })
            .min_by_key(|(_, name, _)| &name.0);
        let (entity, name, _) = found.ok_or_else(|| match wanted {
            "" => Error::refused(format!("there is nothing to {verb} here")),
            _ => Error::refused(format!("there is no {} to {verb} here", quoted(wanted))),
        })?;
        Ok((entity, name.0.clone()))
    }

    fn end_turn(&mut self, deed: Line) -> Result<Vec<Line>, Error> {
        let mut lines = vec![deed];
        lines.extend(self.bury_the_dead()?);
        lines.extend(self.bite()?);
        lines.extend(self.bury_the_dead()?);
        if self.sky.advance() {
            lines.push(Tone::Quiet.line(format!("The weather turns {}.", self.sky.weather)));
        }
        let is_permadeath = self.is_permadeath()?;
        let (player, health) = self.player_mut()?;
        if health.current == 0 && is_permadeath {
            self.start_over()?;
            lines.push(
                Tone::Bad.line("You die, and your saves die with you. Another hero sets out."),
            );
            lines.extend(self.look()?);
        } else if health.current == 0 {
            player.gold /= 2;
            lines.push(Tone::Bad.line("You faint, and wake in the village with half your gold."));
            lines.extend(self.travel(Place::Village)?);
        }
        Ok(lines)
    }

    fn bite(&mut self) -> Result<Vec<Line>, Error> {
        let (player, ..) = self.player()?;
        let mut bites = Vec::new();
        for (name, monster) in &mut self.world.query::<(&Name, &Monster)>() {
            let Some(target) = monster.target.filter(|_| self.sky.weather != Weather::Fog) else {
                continue;
            };
            if let Ok(mut health) = self.world.get::<&mut Health>(target) {
                health.lose(monster.strength);
                let tone = if target == player {
                    Tone::Bad
                } else {
                    Tone::Plain
                };
                let text = format!(
                    "The {} bites {} for {}.",
                    name.0,
                    self.mention(target),
                    monster.strength
                );
                bites.push(tone.line(text));
            }
        }
        Ok(abridged(bites))
    }

    /// A dead monster is a placed entity destroyed, and its hoard an entity spawned in play. Both
    /// are saved with no word to Savestone.
    fn bury_the_dead(&mut self) -> Result<Vec<Line>, Error> {
        let (player, here, _) = self.player()?;
        let monsters = self
            .world
            .query_mut::<(Entity, &Name, &Health)>()
            .with::<&Monster>();
        let dead: Vec<_> = monsters
            .into_iter()
            .filter(|(_, _, health)| health.current == 0)
            .map(|(entity, name, health)| (entity, name.0.clone(), health.max))
            .collect();
        let mut lines = Vec::new();
        for (entity, name, size) in dead {
            self.world.despawn(entity).ok();
            self.world.spawn((
                Saved,
                InRegion::new(here.place.name()),
                Name(format!("{name}'s hoard")),
                Chest {
                    coins: u64::from(size / 2),
                },
            ));
            lines.push(Tone::Good.line(format!("The {name} dies, and leaves its hoard.")));
        }
        for monster in &mut self.world.query::<&mut Monster>() {
            if monster
                .target
                .is_some_and(|target| !self.world.contains(target))
            {
                monster.target = Some(player);
            }
        }
        Ok(abridged(lines))
    }
}
