//! `cargo xtask torture [--kills N] [--seed S] [--packs]`: kills a process while it saves, over and over.
//!
//! The process is the demo's `soak`, which prints each save once it is durable. After each kill the
//! slot must load, and hold the last save that was printed or the one after it.

use std::{
    collections::{BTreeMap, BTreeSet},
    env, fs,
    io::{BufRead, BufReader, Read},
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    thread::sleep,
    time::{Duration, Instant},
};

use crate::{Result, cargo};

const USAGE: &str =
    "usage: cargo xtask torture [--kills N] [--seed S] [--packs], where N is at least 1";
/// Few, so that most of the time goes to files.
const ENTITIES: &str = "200";
/// How many a slot keeps by default.
const BACKUPS: usize = 3;
/// Well above what the warrens need, and far below one for each kill.
const MOST_PACKS: usize = 40;

pub(crate) fn run() -> Result {
    let (mut kills, mut seed, mut packs) = (1000, 1, false);
    let mut words = env::args_os().skip(2);
    while let Some(option) = words.next() {
        if option == "--packs" {
            packs = true;
            continue;
        }
        let value = words.next().and_then(|word| word.to_str()?.parse().ok());
        match (option.to_str(), value) {
            (Some("--kills"), Some(value @ 1..)) => kills = value,
            (Some("--seed"), Some(value)) => seed = value,
            _ => return Err(USAGE.into()),
        }
    }
    let build = "build --package savestone-demo";
    round(&cargo::binary(build, "savestone-demo")?, kills, seed, packs)
}

pub(crate) fn short_round(program: &Path) -> Result {
    round(program, 30, 1, false)?;
    round(program, 30, 1, true)
}

fn round(program: &Path, kills: u64, seed: u64, packs: bool) -> Result {
    // Beside the build, since the system's temp folder may be in memory.
    let root = tempfile::tempdir_in(program.parent().ok_or("the demo has no folder")?)?;
    torture(program, root.path(), kills, seed, packs).map_err(|error| {
        let kept = root.keep();
        format!(
            "{error}\nThe seed was {seed}, and the files are in {}",
            kept.display()
        )
        .into()
    })
}

fn torture(program: &Path, root: &Path, kills: u64, seed: u64, packs: bool) -> Result {
    let demo = |name| Demo {
        program,
        folder: root.join(name),
        packs,
    };
    let (victim, mut ledger) = (demo("killed"), Ledger::default());
    let pace = victim.measure(&mut ledger)?;
    let mut random = fastrand::Rng::with_seed(seed);
    let (mut in_slot, mut in_backup, mut in_packs, mut unacknowledged) = (0, 0, 0, 0);

    for kill in 1..=kills {
        let mut once = || -> Result {
            let earlier = victim.files("tmp");
            let printed = victim.kill(&mut random, &pace, &earlier)?;
            ledger.acknowledge(&printed)?;
            // Before the load, whose pin clears the folder of packs.
            let temps = victim.files("tmp");
            unacknowledged += u64::from(ledger.check(&victim.load()?)?);

            match temps.difference(&earlier).next() {
                Some(temp) if temp.parent() == Some(&victim.folder) => in_slot += 1,
                Some(temp) if temp.starts_with(victim.folder.join("packs")) => in_packs += 1,
                Some(_) => in_backup += 1,
                None => {}
            }
            // A write clears its own folder, and a save that ends prunes the backups.
            victim.require_tidy(
                2 + usize::from(packs),
                if printed.is_empty() {
                    usize::MAX
                } else {
                    BACKUPS + 1
                },
            )
        };
        once().map_err(|error| format!("kill {kill}: {error}"))?;
        if kill % 100 == 0 {
            println!("{kill} kills");
        }
    }
    ledger.acknowledge(&output(&mut victim.soak(1))?)?;
    victim.require_tidy(0, BACKUPS)?;
    for (extension, most) in [
        ("pack", MOST_PACKS),
        ("held", MOST_PACKS),
        ("pin", 1),
        ("lock", 4),
    ] {
        victim.require_at_most(extension, most)?;
    }
    // The world goes the same way in every run, so this knows the digest of each unprinted save too.
    let mut unbroken = Ledger::default();
    unbroken.acknowledge(&output(&mut demo("unbroken").soak(ledger.count))?)?;
    if let Some((count, _)) = ledger
        .digests
        .iter()
        .find(|&(count, digest)| unbroken.digests.get(count) != Some(digest))
    {
        return Err(
            format!("save {count} differs from that of a run that was never killed").into(),
        );
    }
    controls(&victim, &mut ledger)?;

    println!(
        "{kills} kills in {} saves with seed {seed}: none lost or wrong, and no leftovers.",
        ledger.count
    );
    println!("{in_slot:6} while writing the new save");
    println!("{in_backup:6} while linking the backup");
    if packs {
        println!("{in_packs:6} while writing a pack, a mark or a pin");
    }
    println!("{unacknowledged:6} with the new save in place but not yet acknowledged");
    println!(
        "{:6} at other moments",
        kills.saturating_sub(in_slot + in_backup + in_packs + unacknowledged)
    );
    if kills >= 30 && (if packs { in_packs } else { in_slot }) == 0 {
        return Err("no kill fell inside a write, so this round shows nothing".into());
    }
    Ok(())
}

/// Does what a broken save system would, to show that the checks notice.
fn controls(victim: &Demo<'_>, ledger: &mut Ledger) -> Result {
    let slot = victim.folder.join("soak.sav");
    let stale = fs::read(&slot)?;
    ledger.acknowledge(&output(&mut victim.soak(1))?)?;
    let current = fs::read(&slot)?;
    for (fault, file) in [
        ("a lost save", &stale[..]),
        ("a torn file", &current[..current.len() / 2]),
    ] {
        fs::write(&slot, file)?;
        if victim
            .load()
            .and_then(|loaded| ledger.check(&loaded))
            .is_ok()
        {
            return Err(format!("the checks did not notice {fault}").into());
        }
        println!("Control: {fault} is noticed.");
    }
    if victim.packs {
        fs::write(&slot, current)?;
        victim.load()?;
        fs::remove_dir_all(victim.folder.join("packs"))?;
        if victim.load().is_ok() {
            return Err("the checks did not notice lost packs".into());
        }
        println!("Control: lost packs are noticed.");
    }
    Ok(())
}

/// What the saving process has promised so far.
#[derive(Default)]
struct Ledger {
    /// The newest save that was printed or loaded.
    count: u64,
    digests: BTreeMap<u64, String>,
}

impl Ledger {
    fn acknowledge(&mut self, printed: &str) -> Result {
        for line in printed.lines() {
            let (count, digest) = parse("saved", line)?;
            if count != self.count + 1 {
                return Err(format!("save {count} came after save {}", self.count).into());
            }
            self.count = count;
            self.digests.insert(count, digest.into());
        }
        Ok(())
    }

    /// Judges what `load` printed, and says whether that save was never acknowledged.
    fn check(&mut self, loaded: &str) -> Result<bool> {
        let (count, digest) = parse("loaded", loaded)?;
        let is_ahead = count == self.count + 1;
        if count != self.count && !is_ahead {
            return Err(format!(
                "save {} was acknowledged, but the slot holds save {count}",
                self.count
            )
            .into());
        }
        let saved = self.digests.entry(count).or_insert_with(|| digest.into());
        if saved != digest {
            return Err(
                format!("save {count} had the digest {saved}, but loads as {digest}").into(),
            );
        }
        self.count = count;
        Ok(is_ahead)
    }
}

fn parse<'a>(verb: &str, line: &'a str) -> Result<(u64, &'a str)> {
    match line.split_whitespace().collect::<Vec<_>>()[..] {
        [word, count, digest] if word == verb => Ok((count.parse()?, digest)),
        _ => Err(format!("expected `{verb} <count> <digest>`, and got {line:?}").into()),
    }
}

/// How long things take on this machine.
struct Pace {
    first_save: Duration,
    save: Duration,
}

/// The demo, with a save folder.
struct Demo<'a> {
    program: &'a Path,
    folder: PathBuf,
    packs: bool,
}

impl Demo<'_> {
    fn command(&self) -> Command {
        let mut command = Command::new(self.program);
        command.arg("--dir").arg(&self.folder).env("NO_COLOR", "1");
        command
    }

    fn soak(&self, saves: u64) -> Command {
        let mut command = self.command();
        command.args([
            "soak",
            "--entities",
            ENTITIES,
            "--saves",
            &saves.to_string(),
        ]);
        command.args(self.packs.then_some("--packs"));
        command
    }

    fn load(&self) -> Result<String> {
        output(self.command().args(["load", "--slot", "soak"]))
    }

    fn measure(&self, ledger: &mut Ledger) -> Result<Pace> {
        let mut time = |saves: u32| -> Result<Duration> {
            let start = Instant::now();
            ledger.acknowledge(&output(&mut self.soak(saves.into()))?)?;
            Ok(start.elapsed() / saves)
        };
        Ok(Pace {
            save: time(20)?,
            first_save: time(1)?,
        })
    }

    /// Starts `soak`, kills it at a random moment, and returns all that it printed.
    fn kill(
        &self,
        random: &mut fastrand::Rng,
        pace: &Pace,
        earlier: &BTreeSet<PathBuf>,
    ) -> Result<String> {
        let mut soak = self.soak(u64::MAX);
        let mut child = Running(soak.stdout(Stdio::piped()).spawn()?);
        let mut stdout = BufReader::new(child.0.stdout.take().ok_or("no pipe")?);
        let mut printed = String::new();

        let (kind, fraction) = (random.u8(..if self.packs { 18 } else { 10 }), random.f64());
        if kind == 0 {
            // While it starts, loads and clears up after the last kill.
            sleep(pace.first_save.mul_f64(fraction));
        } else if !(3..14).contains(&kind) {
            stdout.read_line(&mut printed)?;
            sleep(pace.save.mul_f64(2.0 * fraction));
        } else {
            // Soon after a write has begun: that of the backup, the slot or a pack.
            stdout.read_line(&mut printed)?;
            let folder = match kind {
                ..6 => self.folder.join("backups"),
                6..10 => self.folder.clone(),
                _ => self.folder.join("packs"),
            };
            let give_up = Instant::now() + 20 * pace.save;
            while files_in(&folder, "tmp").all(|temp| earlier.contains(&temp))
                && Instant::now() < give_up
            {
                sleep(Duration::from_micros(50));
            }
            // With packs, playing takes much of the pace, so a pause may outlast the write.
            if !self.packs || random.bool() {
                sleep(pace.save.mul_f64(fraction.powi(3) / 8.0));
            }
        }
        if let Some(status) = child.0.try_wait()? {
            return Err(format!("`soak` ended by itself ({status})").into());
        }
        child.0.kill()?;
        child.0.wait()?;
        stdout.read_to_string(&mut printed)?;
        Ok(printed)
    }

    fn files(&self, extension: &str) -> BTreeSet<PathBuf> {
        let folders = [
            self.folder.clone(),
            self.folder.join("backups"),
            self.folder.join("packs"),
        ];
        folders
            .iter()
            .flat_map(|folder| files_in(folder, extension))
            .collect()
    }

    /// `kept` files are damaged saves that were set aside, so there must never be one.
    fn require_tidy(&self, temps: usize, backups: usize) -> Result {
        for (extension, most) in [("tmp", temps), ("bak", backups), ("kept", 0), ("sav", 1)] {
            self.require_at_most(extension, most)?;
        }
        Ok(())
    }

    fn require_at_most(&self, extension: &str, most: usize) -> Result {
        match self.files(extension) {
            files if files.len() <= most => Ok(()),
            files => Err(format!("more than {most} .{extension} files are left: {files:?}").into()),
        }
    }
}

/// A child that does not outlive an error of ours.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).ok();
    }
}

fn files_in(folder: &Path, extension: &str) -> impl Iterator<Item = PathBuf> {
    let paths = fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path());
    paths.filter(move |path| path.extension().is_some_and(|end| end == extension))
}

fn output(command: &mut Command) -> Result<String> {
    let output = command.output()?;
    if !output.status.success() {
        let reason = String::from_utf8_lossy(&output.stderr);
        return Err(format!("the demo failed ({}): {}", output.status, reason.trim()).into());
    }
    Ok(String::from_utf8(output.stdout)?)
}

#[cfg(test)]
mod tests {
    use super::Ledger;

    #[test]
    fn only_the_last_acknowledged_save_or_the_next_passes() {
        let verdict = |loaded| {
            let mut ledger = Ledger::default();
            ledger.acknowledge("saved 1 aa\nsaved 2 bb\n").unwrap();
            ledger.check(loaded).ok()
        };
        assert_eq!(verdict("loaded 2 bb\n"), Some(false));
        assert_eq!(verdict("loaded 3 cc\n"), Some(true));
        for wrong in ["loaded 1 aa\n", "loaded 2 aa\n", "loaded 4 dd\n", ""] {
            assert_eq!(verdict(wrong), None, "{wrong}");
        }
    }

    #[test]
    fn a_process_that_starts_anew_is_noticed() {
        assert!(
            Ledger::default()
                .acknowledge("saved 1 aa\nsaved 1 aa\n")
                .is_err()
        );
    }
}
