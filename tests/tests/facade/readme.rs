//! The README's first example saves to the user's data folder, so it runs in a process with a
//! home of its own.

use std::{env, fs, path::Path, process::Command};

const IS_CHILD: &str = "SAVESTONE_README_CHILD";

mod example {
    include!("first_save.rs");

    pub(super) fn run() {
        main().unwrap();
    }
}

fn holds(folder: &Path, ending: &str) -> bool {
    fs::read_dir(folder).unwrap().any(|entry| {
        let path = entry.unwrap().path();
        path.ends_with(ending) || (path.is_dir() && holds(&path, ending))
    })
}

#[test]
fn the_first_example_saves_to_the_data_folder_and_loads() {
    if env::var_os(IS_CHILD).is_some() {
        return example::run();
    }
    let first_block = include_str!("../../../README.md").split("```").nth(1);
    let code = first_block.and_then(|block| block.strip_prefix("rust,no_run\n"));
    assert_eq!(code, Some(include_str!("first_save.rs")));

    let home = tempfile::tempdir().unwrap();
    let folders = ["HOME", "XDG_DATA_HOME", "APPDATA", "LOCALAPPDATA"];
    // The second launch is a blank game that saves over the first.
    for _ in 0..2 {
        let child = Command::new(env::current_exe().unwrap())
            .arg("the_first_example_saves_to_the_data_folder_and_loads")
            .env(IS_CHILD, "1")
            .envs(folders.map(|name| (name, home.path())))
            .output()
            .unwrap();
        assert!(child.status.success(), "{child:?}");
    }
    assert!(holds(home.path(), "quick.sav"));
}
