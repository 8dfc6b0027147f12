//! Every timed figure but the peers'. A second argument picks one group, for profiling.

use savestone_bench::{
    Result,
    baseline::Baseline,
    codec, counts, entities_argument, evolved, listing,
    measure::{Contender, Figures, compare, race, rounds_for},
    models::PerObject,
    on_bevy::OnBevy,
    on_hecs::OnHecs,
    packed, running, shapes, traffic,
    village::Village,
};

type Group = fn(&Village, &mut Figures) -> Result;

const GROUPS: [(&str, Group); 13] = [
    ("codec", codec::run),
    ("world", world),
    ("paths", other_paths),
    ("evolved", evolved::run),
    ("streamed", running::streamed),
    ("background", running::background),
    ("between", running::between_saves),
    ("growth", growth),
    ("listing", listing::run),
    ("shapes", |_, figures| shapes::run(figures)),
    ("counts", |_, figures| counts::run(figures)),
    ("traffic", |_, figures| traffic::run(figures)),
    ("packed", |_, figures| packed::run(figures)),
];

fn main() -> Result {
    let (village, only) = (Village::new(entities_argument()?), std::env::args().nth(2));
    let mut figures = Figures::default();
    figures.set("entities", village.0.len() as f64);
    for (name, run) in GROUPS {
        if only.as_deref().is_none_or(|only| only == name) {
            run(&village, &mut figures)?;
        }
    }
    figures.print()
}

fn world(village: &Village, figures: &mut Figures) -> Result {
    let [ours, baseline] = compare(
        rounds_for(village.0.len()),
        village,
        [&OnBevy::Cloned, &Baseline],
    )?;
    figures.set_standing("savestone", ours);
    figures.set_standing("baseline", baseline);
    figures.set_ratios("", "baseline", ours, baseline);
    figures.set("save_cpu_vs_baseline", ours.save.cpu / baseline.save.cpu);
    figures.set("size_vs_postcard", ours.bytes / baseline.bytes);
    Ok(())
}

fn other_paths(village: &Village, figures: &mut Figures) -> Result {
    let rounds = rounds_for(village.0.len()).min(7);
    let [named, hecs, models, baseline] = compare(
        rounds,
        village,
        [&OnBevy::Named, &OnHecs, &PerObject, &Baseline],
    )?;
    for (name, standing) in [("uncloned_", named), ("hecs_", hecs), ("models_", models)] {
        figures.set_ratios(name, "baseline", standing, baseline);
    }
    Ok(())
}

fn growth(village: &Village, figures: &mut Figures) -> Result {
    let large = Village::new(village.0.len() * 10);
    let round_trips = |side: &dyn Contender| {
        let round_trip = |village| {
            let (mut sample, file) = side.save(village)?;
            sample.wall += side.load(file, village)?.wall;
            Ok(sample)
        };
        race(9, [&mut || round_trip(village), &mut || round_trip(&large)])
    };
    let [small, large] = round_trips(&OnBevy::Cloned)?;
    figures.set("time_growth_10x", large.wall / small.wall);
    figures.set("save_and_load_10x_ms", large.wall);
    // It tells how much of the growth comes from the machine's caches and page faults.
    let [small, large] = round_trips(&Baseline)?;
    figures.set("baseline_time_growth_10x", large.wall / small.wall);
    Ok(())
}
