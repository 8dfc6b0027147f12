//! Random play, checked against the model after every step.

use std::ops::Range;

use savestone_runtime::{Engine, Relation};

use super::{
    Harness,
    game::Game,
    model::{Actor, GLOBAL, Model, REGIONS, placed_in},
    play::{Health, Name, Play, Position, Sword, Target, Tiles, World},
};
use crate::{Event, LoadRequest, SaveRequest, Slots};

const SEEDS: Range<u64> = 0..24;
const STEPS: usize = 100;

pub(super) fn random_play_matches_a_simple_model<H: Harness>() {
    play_randomly::<H>(SEEDS);
}

/// Plays one random game for each seed, and compares the world with a simple model after every step.
/// Odd seeds play with packs. The suite plays a few, and this is for playing more.
///
/// # Panics
///
/// At the first difference, with the seed and the steps that led to it.
pub fn play_randomly<H: Harness>(seeds: Range<u64>) {
    for seed in seeds {
        let slots = Slots::in_memory();
        let mut run = Run::<H> {
            game: start(if seed % 2 == 0 {
                slots
            } else {
                slots.with_packs()
            }),
            model: Model::default(),
            saved: Vec::new(),
            random: seed,
            log: vec![format!("seed {seed}")],
        };
        for _ in 0..STEPS {
            run.step();
            run.compare();
        }
        // Whatever is stored must come back too.
        for region in REGIONS {
            run.enter(region);
            run.compare();
        }
    }
}

fn start<H: Harness>(slots: Slots) -> Game<H> {
    let mut game = Game::on(slots);
    // With packs, every region that is left then goes out of memory.
    game.saves.manager_mut().settings_mut().region_memory = 0;
    game.with_level(|world: &mut World<H>, region| {
        if region != GLOBAL {
            let placed = placed_in(region).map(|name| H::place(world, &name, 10));
            placed
                .iter()
                .for_each(|&actor| H::set(world, actor, Some(Sword)));
            H::hierarchy().link(world, placed[1], placed[0]);
        }
    })
}

struct Run<H: Harness> {
    game: Game<H>,
    model: Model,
    /// The model at each save. A save's slot or checkpoint is named after its index in this list.
    saved: Vec<(Model, Medium)>,
    random: u64,
    log: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Medium {
    Slot,
    Checkpoint,
    /// A checkpoint of a game that has quit.
    Gone,
}

impl<H: Harness> Run<H> {
    /// A linear congruential generator, of which the high bits are random enough.
    fn below(&mut self, bound: usize) -> usize {
        self.random = (self.random.wrapping_mul(6_364_136_223_846_793_005))
            .wrapping_add(1_442_695_040_888_963_407);
        (self.random >> 33) as usize % bound
    }

    fn region(&mut self) -> &'static str {
        REGIONS[self.below(REGIONS.len())]
    }

    fn pick(&mut self) -> Option<String> {
        let loaded = self.model.loaded();
        let index = self.below(loaded.len().max(1));
        loaded.into_keys().nth(index)
    }

    fn step(&mut self) {
        let region = self.region();
        match (self.below(32), self.pick().zip(self.pick())) {
            (0..4, _) => self.enter(region),
            (4..7, _) => {
                self.log.push(format!("leave {region}"));
                self.model.leave(region);
                self.game.leave(region);
            }
            (7..9, _) => self.save(),
            (9..11, _) => self.load(),
            (11, _) if self.model.live.contains(region) => {
                let tiles = vec![self.log.len() as u8];
                self.log.push(format!("dig in {region}"));
                self.model.tiles.insert(region.to_owned(), tiles.clone());
                Game::<H>::set_tiles(&mut self.game.world, region, Some(Tiles(tiles)));
            }
            (12, _) => {
                self.log.push("tick".to_owned());
                self.game.tick();
            }
            (13..16, _) | (_, None) => {
                let name = format!("spawned {}", self.log.len());
                self.log.push(name.clone());
                self.model.spawn(&name, GLOBAL, Actor::default());
                self.game.spawn(&name);
            }
            (_, Some((name, other))) => self.change(&name, &other, region),
        }
    }

    fn enter(&mut self, region: &str) {
        self.log.push(format!("enter {region}"));
        self.model.enter(region);
        self.game.enter(region);
    }

    fn change(&mut self, name: &str, other: &str, region: &str) {
        let (choice, health) = (self.below(14), self.log.len() as u32);
        let would_loop = self.model.lineage(other).any(|above| above == name);
        let (actor, entity) = (self.model.actor(name), self.game.entity(name));
        let world = &mut self.game.world;
        let done = match choice {
            0 | 1 => {
                actor.health = (choice == 0).then_some(health);
                H::set(world, entity, actor.health.map(Health));
                format!("health {:?}", actor.health)
            }
            2 => {
                actor.has_sword = !actor.has_sword;
                H::set(world, entity, actor.has_sword.then_some(Sword));
                format!("sword {}", actor.has_sword)
            }
            3..7 => {
                let marker = [None, Some(GLOBAL), Some(region), Some(region)][choice - 3];
                actor.marker = marker.map(str::to_owned);
                H::relabel(world, entity, |labels| {
                    labels.region = marker.map(Into::into)
                });
                format!("marker {marker:?}")
            }
            7 => {
                actor.position = Some(region.to_owned());
                H::set(world, entity, actor.position.clone().map(Position));
                format!("position {region}")
            }
            8 | 9 => {
                actor.target = Some(Some(other.to_owned()));
                self.game.point(name, other);
                format!("point at {other}")
            }
            10 | 11 if !would_loop => {
                self.model.detach(name);
                self.model.actor(other).children.push(name.to_owned());
                self.game.attach(name, other);
                format!("attach to {other}")
            }
            10..13 => {
                self.model.detach(name);
                self.game.detach(name);
                "detach".to_owned()
            }
            _ => {
                self.model.destroy(name);
                self.game.destroy(name);
                "destroy".to_owned()
            }
        };
        self.log.push(format!("{name}: {done}"));
    }

    fn save(&mut self) {
        let name = self.saved.len().to_string();
        let medium = [Medium::Slot, Medium::Slot, Medium::Checkpoint][self.below(3)];
        self.log.push(format!("save {medium:?} {name}"));
        self.model.settle();
        self.saved.push((self.model.clone(), medium));
        self.game.saves.request_save(match medium {
            Medium::Slot => SaveRequest::slot(name),
            _ => SaveRequest::checkpoint(name),
        });
        self.carry_out();
    }

    fn load(&mut self) {
        // Mostly the newest, so that games get somewhere.
        let back = self.below(8).saturating_sub(5) + 1;
        let Some(index) = self.saved.len().checked_sub(back) else {
            return self.save();
        };
        let (model, medium) = self.saved[index].clone();
        if medium == Medium::Slot && self.below(2) == 0 {
            self.log.push("restart".to_owned());
            self.game = start(self.game.saves.slots());
            let checkpoints = self
                .saved
                .iter_mut()
                .filter(|(_, medium)| *medium != Medium::Slot);
            checkpoints.for_each(|(_, medium)| *medium = Medium::Gone);
        }
        self.game.saves.request_load(match medium {
            Medium::Slot => LoadRequest::slot(index.to_string()),
            Medium::Checkpoint => LoadRequest::checkpoint(index.to_string()),
            Medium::Gone => return self.save(),
        });
        self.log.push(format!("load {index}"));
        self.model = model;
        self.carry_out();
    }

    /// Carries out the one request, at once or over frames.
    fn carry_out(&mut self) {
        let events = match self.below(2) {
            0 => self.game.session().finish(),
            _ => self.game.run_frames(|_| {}),
        };
        let is_complete = |event: &Event| match event {
            Event::Saved(_, Ok(saved)) => saved.process.is_complete(),
            Event::Loaded(_, Ok(loaded)) => loaded.is_complete(),
            _ => false,
        };
        assert!(
            events.iter().any(is_complete),
            "{events:?} after {:#?}",
            self.log
        );
    }

    fn compare(&self) {
        let (game, expected) = (&self.game, self.model.loaded());
        let world = &game.world;
        let found = H::all(world).into_iter().map(|(entity, Name(name))| {
            let children = H::children(world, entity).into_iter();
            let actor = Actor {
                health: H::get(world, entity).map(|Health(health)| health),
                has_sword: H::get::<Sword>(world, entity).is_some(),
                marker: H::labels(world, entity).region.map(Into::into),
                position: H::get(world, entity).map(|Position(region)| region),
                target: H::get(world, entity).map(|Target(entity)| game.name(entity)),
                children: children.filter_map(|child| game.name(child)).collect(),
            };
            (name, actor)
        });
        let mut found: Vec<_> = found.collect();
        found.sort_by(|(a, _), (b, _)| a.cmp(b));
        assert_eq!(found, Vec::from_iter(expected), "after {:#?}", self.log);
        let mut actors = 0;
        H::Engine::for_each_actor(world, |_, _| actors += 1);
        assert_eq!(actors, found.len(), "nameless actors after {:#?}", self.log);
        for region in REGIONS {
            let tiles = self
                .model
                .tiles
                .get(region)
                .filter(|_| self.model.live.contains(region));
            assert_eq!(
                game.tiles(region).as_ref(),
                tiles,
                "{region} after {:#?}",
                self.log
            );
        }
        assert!(!game.saves.is_partly_loaded(), "after {:#?}", self.log);
    }
}
