//! The checks of the Bevy plugin that need a workspace of their own.

mod display;
mod game;

pub(crate) use self::game::{GAME, game};
use crate::{
    Result, cargo,
    workspace::{Workspace, all_features},
};

pub(crate) const PACKAGE_0_19: &str = "crates/savestone-bevy-0-19";

/// `cargo xtask test-bevy-0-19`: the plugin's own tests, on the older Bevy.
pub(crate) fn version_0_19() -> Result {
    let folder = cargo::root().join(PACKAGE_0_19);
    let (ours, older) = (Workspace::ours()?, Workspace::at(&folder)?);
    let features = ours.member("savestone-bevy").map(|it| &it.features);
    if older.members.first().map(|it| &it.features) != features {
        return Err(format!("{PACKAGE_0_19} must have the features of savestone-bevy").into());
    }
    let mut test = cargo::command(&folder, "test --test it");
    // The crates that do not depend on Bevy's version need not be built again.
    test.env("CARGO_TARGET_DIR", &ours.target_directory);
    cargo::run(test.arg(all_features(&older.members)))
}
