//! Timing, with the sides of a comparison taking turns.

use std::{collections::BTreeMap, hint::black_box, time::Instant};

use cpu_time::ProcessTime;

use crate::{Result, village::Village};

/// One timing, in milliseconds.
#[derive(Clone, Copy, Default)]
pub struct Sample {
    pub wall: f64,
    /// Processor time of all threads.
    pub cpu: f64,
}

/// Times `work`. Dropping its result is not timed.
pub fn timed<T>(work: impl FnOnce() -> Result<T>) -> Result<(Sample, T)> {
    let (cpu, wall) = (ProcessTime::now(), Instant::now());
    let result = black_box(work()?);
    let sample = Sample {
        wall: wall.elapsed().as_secs_f64() * 1e3,
        cpu: cpu.elapsed().as_secs_f64() * 1e3,
    };
    Ok((sample, result))
}

pub type Runner<'a> = &'a mut dyn FnMut() -> Result<Sample>;

/// Runs the sides in turn, once to warm up and then `rounds` times, and gives each one's median.
pub fn race<const SIDES: usize>(
    rounds: usize,
    mut sides: [Runner<'_>; SIDES],
) -> Result<[Sample; SIDES]> {
    let mut samples = [(); SIDES].map(|()| Vec::new());
    for _ in 0..=rounds {
        for (side, samples) in sides.iter_mut().zip(&mut samples) {
            samples.push(side()?);
        }
    }
    Ok(samples.map(|samples| Sample {
        wall: median(samples[1..].iter().map(|sample| sample.wall)),
        cpu: median(samples[1..].iter().map(|sample| sample.cpu)),
    }))
}

pub fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<_> = values.collect();
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// Enough rounds for a steady median, without making a large run take minutes.
pub fn rounds_for(entities: usize) -> usize {
    (2_100_000 / entities.max(1)).clamp(3, 21) | 1
}

/// A way to save a village's world to bytes, and to load it.
pub trait Contender {
    /// Builds a fresh world of the village, and times its save.
    fn save(&self, village: &Village) -> Result<(Sample, Vec<u8>)>;

    /// Times a load into a world whose entity ids are shifted, then checks it against the village.
    fn load(&self, bytes: Vec<u8>, village: &Village) -> Result<Sample>;
}

/// The medians of a contender's saves and loads, and the size of its bytes.
#[derive(Clone, Copy)]
pub struct Standing {
    pub save: Sample,
    pub load: Sample,
    pub bytes: f64,
}

pub fn compare<const SIDES: usize>(
    rounds: usize,
    village: &Village,
    sides: [&dyn Contender; SIDES],
) -> Result<[Standing; SIDES]> {
    let files = sides
        .iter()
        .map(|side| Ok(side.save(village)?.1))
        .collect::<Result<Vec<_>>>()?;
    let mut savers = sides.map(|side| move || Ok(side.save(village)?.0));
    let saves = race(rounds, savers.each_mut().map(|saver| saver as Runner<'_>))?;
    let mut loaders: [_; SIDES] = std::array::from_fn(|index| {
        let (side, file) = (sides[index], &files[index]);
        move || side.load(file.clone(), village)
    });
    let loads = race(
        rounds,
        loaders.each_mut().map(|loader| loader as Runner<'_>),
    )?;
    Ok(std::array::from_fn(|index| Standing {
        save: saves[index],
        load: loads[index],
        bytes: files[index].len() as f64,
    }))
}

/// The figures of a run, by key.
#[derive(Default)]
pub struct Figures(BTreeMap<String, f64>);

impl Figures {
    pub fn set(&mut self, key: impl Into<String>, value: f64) {
        let key = key.into();
        eprintln!("  {key} = {value:.4}");
        self.0.insert(key, (value * 1e4).round() / 1e4);
    }

    /// Sets `NAME_save_ms`, `NAME_load_ms` and `NAME_mb`.
    pub fn set_standing(&mut self, name: &str, standing: Standing) {
        self.set(format!("{name}_save_ms"), standing.save.wall);
        self.set(format!("{name}_load_ms"), standing.load.wall);
        self.set(format!("{name}_mb"), standing.bytes / 1e6);
    }

    /// Sets `PREFIXsave_vs_THEIRS` and `PREFIXload_vs_THEIRS`.
    pub fn set_ratios(&mut self, prefix: &str, name: &str, ours: Standing, theirs: Standing) {
        self.set(
            format!("{prefix}save_vs_{name}"),
            ours.save.wall / theirs.save.wall,
        );
        self.set(
            format!("{prefix}load_vs_{name}"),
            ours.load.wall / theirs.load.wall,
        );
    }

    pub fn print(&self) -> Result {
        println!("{}", serde_json::to_string(&self.0)?);
        Ok(())
    }
}
