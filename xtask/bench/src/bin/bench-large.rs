//! One step of `cargo xtask large-world`: `make FOLDER REGIONS`, or `play FOLDER REGIONS`.

use std::{env, fs, hint::black_box, path::Path};

use savestone::Slots;
use savestone_bench::{
    Result,
    measure::{Figures, median, timed},
    packed::{Played, measure_folder},
};

const SAVES: usize = 200;
/// The process must be unable to get this much, or the run shows nothing.
const CAP: usize = 1_000_000_000;

fn main() -> Result {
    let [_, step, folder, regions] = &env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: bench-large make|play FOLDER REGIONS".into());
    };
    let mut probe = Vec::<u8>::new();
    if probe.try_reserve_exact(CAP).is_ok() {
        black_box(probe);
        return Err("this process may use more than 1 GB".into());
    }
    let (slots, regions, mut figures) = (
        || Slots::in_dir(folder),
        regions.parse()?,
        Figures::default(),
    );
    if step == "make" {
        figures.set(
            "make_s",
            timed(|| Played::make(slots(), regions))?.0.wall / 1e3,
        );
    } else {
        let (load, mut game) = timed(|| Played::load(slots(), regions))?;
        figures.set("load_ms", load.wall);
        let times = (0..SAVES)
            .map(|_| game.round())
            .collect::<Result<Vec<_>>>()?;
        figures.set("save_ms", times.iter().sum::<f64>() / SAVES as f64);
        figures.set("median_save_ms", median(times.into_iter()));
        figures.set(
            "walk_and_check_s",
            timed(|| game.check(slots()))?.0.wall / 1e3,
        );
    }
    let (bytes, packs) = measure_folder(Path::new(folder))?;
    figures.set("folder_gb", bytes as f64 / 1e9);
    figures.set("packs", packs as f64);
    let status = fs::read_to_string("/proc/self/status")?;
    let peak = status
        .lines()
        .find_map(|line| line.strip_prefix("VmHWM:")?.trim().strip_suffix(" kB"));
    figures.set(
        "peak_resident_mb",
        peak.ok_or("the system tells no peak")?.parse::<f64>()? * 1024.0 / 1e6,
    );
    Ok(())
}
