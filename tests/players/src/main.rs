//! Simulated players: seeded random lives, checked against a model after every step.
//!
//! See "Simulated players" in `docs/reliability.md`.
#![allow(clippy::unwrap_used, clippy::panic, clippy::print_stdout)]

mod folder;
mod game;
mod life;
mod model;
mod steps;

use std::{collections::BTreeMap, ops::Range, process::ExitCode};

use clap::Parser;
use rayon::prelude::*;

use self::{
    game::PLANNED_PANIC,
    life::{Life, Rule},
    model::Fault,
};

/// Plays random lives, and fails if one loses progress or continues from the wrong save.
#[derive(Parser)]
struct Arguments {
    /// How many lives to play
    #[arg(long, default_value_t = 1000)]
    lives: u64,
    /// The seed of the first
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Switch the keeping of saves off, and fail unless that loses some
    #[arg(long)]
    control: bool,
}

#[derive(Default)]
struct Outcome {
    /// How often each thing happened, over all lives.
    counts: BTreeMap<&'static str, u64>,
    /// Each life's first fault, with its seed and the steps that led to it.
    faults: Vec<(u64, Fault, Vec<String>)>,
}

impl Outcome {
    fn losses(&self) -> usize {
        let losses = self.faults.iter();
        losses.filter(|it| matches!(it.1, Fault::Lost(_))).count()
    }

    fn merge(mut self, other: Self) -> Self {
        for (what, count) in other.counts {
            *self.counts.entry(what).or_default() += count;
        }
        self.faults.extend(other.faults);
        self
    }
}

fn play(seeds: Range<u64>, rule: Rule) -> Outcome {
    let one = |seed| {
        let mut life = Life::new(seed, rule);
        let fault = life.live().err();
        Outcome {
            counts: life.counts,
            faults: Vec::from_iter(fault.map(|fault| (seed, fault, life.log))),
        }
    };
    let lives = seeds.into_par_iter().map(one);
    lives.reduce(Outcome::default, Outcome::merge)
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    let usual_hook = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if panic.payload_as_str() != Some(PLANNED_PANIC) {
            usual_hook(panic);
        }
    }));
    let rule = if arguments.control {
        Rule::Off
    } else {
        Rule::On
    };
    let outcome = play(arguments.seed..arguments.seed + arguments.lives, rule);
    for (what, count) in &outcome.counts {
        println!("{count:>9}  {what}");
    }
    if let (Some((seed, fault, log)), Rule::On) = (outcome.faults.first(), rule) {
        println!("\nWith seed {seed}:\n  {}\n{fault:?}", log.join("\n  "));
    }
    let (losses, faults) = (outcome.losses(), outcome.faults.len());
    println!(
        "\n{} lives: {losses} lost progress, and {} went wrong otherwise",
        arguments.lives,
        faults - losses
    );
    let passed = match rule {
        Rule::On => faults == 0,
        Rule::Off => losses > 0,
    };
    ExitCode::from(u8::from(!passed))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_life_loses_progress_or_continues_from_the_wrong_save() {
        let outcome = play(0..300, Rule::On);
        assert!(outcome.faults.is_empty(), "{:#?}", outcome.faults[0]);
        for what in [
            "saves kept",
            "saves dropped by the bound",
            "conflicts resolved",
            "forks reported",
            "loads that panicked",
            "loads that dropped a field",
            "runs erased",
            "lives with packs",
        ] {
            assert!(outcome.counts.contains_key(what), "there were no {what}");
        }
    }

    #[test]
    fn without_the_rule_lives_lose_progress() {
        assert!(play(0..30, Rule::Off).losses() > 0);
    }
}
