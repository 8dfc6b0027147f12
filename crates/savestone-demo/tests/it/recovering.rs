use crate::support::{Folder, assert_has, feed, last_view};

/// Provokes the troll, and waits for the end.
fn die() -> String {
    format!("go forest\ngo cave\nattack troll\n{}", "wait\n".repeat(20))
}

#[test]
fn a_game_that_a_new_one_was_saved_over_can_be_recovered() {
    let folder = Folder::new();
    assert_has(&folder.run("recover").ok(), "nothing to recover");
    let old = folder.play("open\nwait\nsave hero\nlook\n").ok();
    let new = folder.play("save hero\n".repeat(5)).ok();
    assert_eq!(new.matches("`recover`").count(), 1, "{new}");

    assert_has(
        &folder.run("recover").ok(),
        "1  kept    The village, turn 2",
    );
    assert_has(&folder.run("recover 9").failure(), "no save number");
    assert_has(&folder.run("recover 1").ok(), "Recovered \"hero\"");
    assert_eq!(last_view(&folder.play("continue\n").ok()), last_view(&old));
    let undone = folder.play("recover 1\ncontinue\n").ok();
    assert_has(last_view(&undone), "turn 0");
}

#[test]
fn a_death_in_permadeath_erases_that_run_and_no_other() {
    let folder = Folder::new();
    folder.play("save other\n").ok();
    let before = folder.saves();
    feed(
        &mut folder.command("play --permadeath"),
        b"save run\nsave run\n",
    )
    .ok();

    // The mode belongs to the run, not to the launch.
    let out = folder.play(format!("load run\n{}", die())).ok();
    assert_has(&out, "You die");
    assert_eq!(folder.saves(), before);
    assert_has(&folder.run("recover").ok(), "nothing to recover");
    assert_has(
        &folder.play(format!("load other\n{}", die())).ok(),
        "You faint",
    );
}
