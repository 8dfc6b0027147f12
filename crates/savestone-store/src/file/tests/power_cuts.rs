use super::fake_disk::{FakeDisk, Op};
use super::image::{EVERY_OS, Os};
use super::scenarios::{SCENARIOS, Scenario, save, summary, title};
use crate::Durability;

#[derive(Default)]
struct Tally {
    cuts: usize,
    states: usize,
    losses: Vec<String>,
}

/// Cuts the power before each operation of the scenario and after the last, in every way.
fn cut_everywhere(scenario: &Scenario, disk: &FakeDisk, tally: &mut Tally) {
    let (os, ignored) = {
        let state = disk.state();
        (state.image.os, state.ignored)
    };
    disk.state().history = Some(Vec::new());
    assert_eq!((scenario.act)(&disk.slots()).unwrap(), Durability::Durable);
    let mut history = disk.state().history.take().unwrap();
    history.push(disk.state().image.clone());

    tally.cuts += history.len();
    // A read changes nothing, so a cut after it needs no second look.
    history.dedup();
    for (step, image) in history.iter().enumerate() {
        let acknowledged = step == history.len() - 1;
        for survivor in image.after_power_cut() {
            tally.states += 1;
            let disk = FakeDisk::holding(survivor);
            let seen = summary(&disk.slots());
            // Windows may bring back a backup that was removed last, having no folder sync.
            let slack = if os == Os::Windows { 2 } else { 1 };
            let allowed = match acknowledged {
                true => &scenario.summaries[scenario.summaries.len() - slack..],
                false => scenario.summaries,
            };
            let undone = acknowledged && seen[..1] != scenario.after()[..1];
            if undone || !allowed.contains(&&*seen) {
                (tally.losses).push(format!("{os:?}, {}, step {step}: {seen}", scenario.name));
            } else if ignored.is_none() {
                goes_on_cleanly(&disk);
            }
        }
    }
}

fn goes_on_cleanly(disk: &FakeDisk) {
    let slots = disk.slots();
    for next in ["8", "9"] {
        save(&slots, "a", next).unwrap();
    }
    assert_eq!(title(&slots, "a"), "9");
    let is_temp =
        |path: &std::path::PathBuf| path.to_string_lossy().to_lowercase().ends_with(".tmp");
    assert!(!disk.files().keys().any(is_temp));
}

#[test]
fn a_power_cut_after_any_operation_leaves_the_old_state_or_a_later_whole_one() {
    let mut tally = Tally::default();
    for os in EVERY_OS {
        for scenario in SCENARIOS {
            for can_link in [true, false] {
                let disk = scenario.set_up(os);
                disk.state().can_link = can_link;
                cut_everywhere(scenario, &disk, &mut tally);
            }
        }
    }
    println!("{} cuts, {} disk states", tally.cuts, tally.states);
    assert_eq!(tally.losses, [""; 0]);
}

#[test]
fn a_file_that_another_program_never_synced_outlasts_a_power_cut_as_a_backup() {
    for os in EVERY_OS {
        let disk = SCENARIOS[1].set_up(os);
        (disk.state().image.files.iter_mut()).for_each(|file| file.synced_len = 0);
        assert_eq!(save(&disk.slots(), "a", "2").unwrap(), Durability::Durable);
        let survivors = disk.state().image.after_power_cut();
        for survivor in survivors {
            assert_eq!(summary(&FakeDisk::holding(survivor).slots()), "2[1] -[]");
        }
    }
}

fn losses_without(sync: Op, os: Os) -> Vec<String> {
    let mut tally = Tally::default();
    let disk = SCENARIOS[1].set_up(os);
    disk.state().ignored = Some(sync);
    cut_everywhere(&SCENARIOS[1], &disk, &mut tally);
    let (lost, of) = (tally.losses.len(), tally.states);
    println!("{os:?} without {sync:?}: {lost} of {of} disk states are wrong");
    tally.losses
}

#[test]
fn without_the_sync_of_the_content_the_cuts_find_a_torn_save() {
    for os in EVERY_OS {
        let losses = losses_without(Op::SyncFile, os);
        assert!(losses.iter().any(|loss| loss.contains(": ![")), "{os:?}");
    }
}

#[test]
fn without_the_sync_of_the_name_the_cuts_find_an_acknowledged_save_undone() {
    for os in EVERY_OS {
        let losses = losses_without(Op::SyncFolder, os);
        assert!(losses.iter().any(|loss| loss.contains(": 1[")), "{os:?}");
    }
}
