use std::{io, process::Stdio};

use crate::support::{Folder, Run, assert_has, demo};

#[test]
fn the_folder_may_follow_the_command_and_is_made_when_needed() {
    let folder = Folder::new();
    let mut tour = demo();
    tour.current_dir(folder.path())
        .args(["tour", "--dir=-new/sauvegardes é"]);
    Run::of(&mut tour).ok();
    assert!(folder.path().join("-new/sauvegardes é/tour.sav").is_file());
}

#[cfg(target_os = "linux")]
#[test]
fn without_a_folder_saves_go_to_the_data_folder() {
    let home = Folder::new();
    Run::of(
        demo()
            .arg("tour")
            .env("HOME", home.path())
            .env_remove("XDG_DATA_HOME"),
    )
    .ok();
    assert!(home.path().join(".local/share/savestone-demo").is_dir());
}

#[test]
fn a_wrong_call_exits_with_2_and_writes_nothing() {
    let folder = Folder::new();
    for call in [
        "dance",
        "load",
        "soak --saves many",
        "soak --entities 99999999",
    ] {
        let run = folder.run(call);
        assert_eq!((run.code, &*run.out), (Some(2), ""), "{call}");
        assert_has(&run.err, "--help");
    }
    assert!(folder.saves().is_empty());
}

#[test]
fn a_pipe_gets_no_colour() {
    let folder = Folder::new();
    assert!(!folder.run("tour").ok().contains('\u{1b}'));
    assert!(!folder.run("load --slot x").failure().contains('\u{1b}'));
}

#[test]
fn a_closed_output_ends_each_command_without_a_panic() {
    let folder = Folder::new();
    let cut_off = |arguments| {
        let (reader, writer) = io::pipe().unwrap();
        drop(reader);
        Run::of(
            folder
                .command(arguments)
                .stdin(Stdio::null())
                .stdout(writer),
        )
    };
    assert_has(
        &cut_off("soak --entities 9 --saves 100000").failure(),
        "cannot write the output",
    );
    for arguments in ["tour", "play", "load --slot soak"] {
        cut_off(arguments).ok();
    }
}
