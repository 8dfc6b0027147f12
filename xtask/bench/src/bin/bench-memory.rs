//! The figures of the heap. They have their own process, since counting slows every allocation.

use peak_alloc::PeakAlloc;
use savestone::Slots;
use savestone_bench::{
    Result,
    baseline::Baseline,
    entities_argument,
    measure::{Contender, Figures},
    on_bevy::{OnBevy, load, read_back, save},
    village::Village,
};

#[global_allocator]
static HEAP: PeakAlloc = PeakAlloc;

/// How far the heap rises, at its peak, during `work`.
fn peak<T>(work: impl FnOnce() -> Result<T>) -> Result<(f64, T)> {
    HEAP.reset_peak_usage();
    let before = HEAP.current_usage();
    let result = work()?;
    Ok((HEAP.peak_usage().saturating_sub(before) as f64, result))
}

/// The peaks of a save and of a load. That of the load includes the loaded world.
fn peaks(village: &Village) -> Result<(f64, f64)> {
    let mut app = OnBevy::Cloned.game(village);
    let (saving, file) = peak(|| save(&mut app))?;
    app = OnBevy::Cloned.app(Slots::in_memory());
    let (loading, _) = peak(|| load(&mut app, file))?;
    village.check(read_back(app.world_mut()))?;
    Ok((saving, loading))
}

fn main() -> Result {
    let entities = entities_argument()?;
    let village = Village::new(entities);
    let (small, large) = (peaks(&village)?, peaks(&Village::new(entities * 10))?);
    let mut figures = Figures::default();
    figures.set(
        "peak_memory_vs_postcard",
        small.0 / Baseline.save(&village)?.1.len() as f64,
    );
    figures.set(
        "memory_growth_10x",
        (large.0 + large.1) / (small.0 + small.1),
    );
    figures.print()
}
