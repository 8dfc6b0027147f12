use crate::support::{Folder, assert_has, last_view};

/// Kills the wolf, which leaves a hoard and turns the boar on the player, and goes on to the cave.
const HUNT: &str = "go forest\nopen stump\nattack wolf\ngo cave\nwait\n";

#[test]
fn the_game_can_be_won() {
    let moves = "open\ngo forest\nopen\ngo cave\nopen\ngo forest\ngo village\n\
                 talk\n1\n1\n1\n3\ngo island\n";
    let out = Folder::new().play(moves).ok();
    assert_has(last_view(&out), "You have won.");
    assert_has(last_view(&out), "29 gold");
}

#[test]
fn another_process_sees_what_was_saved() {
    let folder = Folder::new();
    let before = folder.play(format!("{HUNT}save hunt\nlook\n")).ok();
    let after = folder.play("load hunt\n").ok();
    assert_eq!(last_view(&before), last_view(&after));
    assert_has(last_view(&after), "fighting the troll");
}

#[test]
fn a_region_that_was_left_comes_back_from_a_save_as_it_was() {
    let folder = Folder::new();
    let unbroken = folder
        .play(format!("{HUNT}save hunt\ngo forest\nlook\n"))
        .ok();
    let loaded = folder.play("load hunt\ngo forest\nlook\n").ok();
    let forest = last_view(&loaded);
    assert_eq!(last_view(&unbroken), forest);
    assert_has(forest, "stump           empty");
    assert_has(forest, "wolf's hoard    unopened");
    assert_has(forest, "fighting you");
    assert!(!forest.contains("wolf  "), "{forest}");
}

#[test]
fn loading_undoes_what_happened_since() {
    let folder = Folder::new();
    let start = folder.play("").ok();
    let undone = folder
        .play(format!("save start\nopen\n{HUNT}load start\n"))
        .ok();
    assert_eq!(last_view(&undone), last_view(&start));
    assert_eq!(
        last_view(&folder.play("open\ntalk\nnew\n").ok()),
        last_view(&start)
    );
}

#[test]
fn reloading_does_not_change_a_roll() {
    let out = Folder::new().play("talk\n1\nsave a\n1\nload a\n1\n").ok();
    let rolls: Vec<_> = out
        .lines()
        .filter(|line| line.contains("you roll"))
        .collect();
    assert!(
        matches!(rolls[..], [first, second] if first == second),
        "{out}"
    );
}

#[test]
fn travel_autosaves_to_three_slots_and_continue_takes_the_newest() {
    let folder = Folder::new();
    folder
        .play("go forest\ngo village\n".repeat(2) + "go forest\n")
        .ok();
    assert_eq!(folder.saves().len(), 3);
    assert_has(
        last_view(&folder.play("continue\n").ok()),
        "The forest (turn 5,",
    );
}

#[test]
fn a_player_who_faints_wakes_in_the_village() {
    let moves =
        "go forest\ngo cave\nattack spider\nattack troll\n".to_owned() + &"wait\n".repeat(7);
    let out = Folder::new().play(moves).ok();
    assert_has(&out, "You faint");
    assert_has(last_view(&out), "The village");
    assert_has(last_view(&out), "2 gold, 20/20 health");
}

#[test]
fn a_failed_command_changes_nothing_and_the_game_goes_on() {
    let folder = Folder::new();
    let wrong = [
        "dance",
        "go moon",
        "go island",
        "go",
        "open door",
        "attack ferryman",
        "7",
        "save",
        "load",
        "load x",
        "continue",
    ];
    let run = folder.play(wrong.join("\n") + "\nlook\n");
    assert_eq!(run.code, Some(0));
    assert_eq!(
        run.err
            .lines()
            .filter(|line| line.starts_with("error: "))
            .count(),
        wrong.len()
    );
    assert_eq!(run.out, folder.play("look\n").ok());
}

#[test]
fn a_conversation_takes_only_its_own_answers() {
    let folder = Folder::new();
    let run = folder.play("talk\n0\n4\ngo forest\nlook\n");
    assert_eq!(run.err.lines().count(), 3, "{}", run.err);
    assert_eq!(run.out, folder.play("talk\nlook\n").ok());
}

#[test]
fn quit_ignores_the_rest_of_the_input() {
    let folder = Folder::new();
    assert_has(&folder.play("help\nquit\nsave late\n").ok(), "save NAME");
    assert!(folder.saves().is_empty());
}
