//! The files of the released commit, which are taken from git and kept in the target folder.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use super::release::COMMIT;
use crate::{
    Result, cargo, tools,
    workspace::{Member, Workspace},
};

pub(super) struct Trees {
    pub(super) today: Workspace,
    pub(super) released: Workspace,
    /// For all that the checks keep between runs. Another release or compiler empties it.
    pub(super) folder: PathBuf,
}

impl Trees {
    pub(super) fn open() -> Result<Self> {
        let today = Workspace::ours()?;
        let folder = today.target_directory.join("released");
        let (files, stamp) = (folder.join("files"), folder.join("stamp"));
        let wanted = format!(
            "{COMMIT} {}",
            cargo::output(Command::new("rustc").arg("-V"))?
        );
        if !fs::read_to_string(&stamp).is_ok_and(|found| found == wanted) {
            remove(&folder)?;
            check_out(COMMIT, &files)?;
            fs::write(stamp, wanted)?;
        }
        Ok(Self {
            today,
            released: Workspace::at(&files)?,
            folder,
        })
    }

    /// A cargo command in `workspace` that shares the checkout's builds of third-party crates. Its
    /// programs and docs go to the folder `output`, where they replace none of the checkout's.
    pub(super) fn cargo(&self, workspace: &Path, output: &str, arguments: &str) -> Command {
        // It starts in the checkout, to have the same toolchain and settings as any build.
        let mut command = cargo::command(&cargo::root(), arguments);
        command
            .arg("--manifest-path")
            .arg(workspace.join("Cargo.toml"))
            .env("CARGO_BUILD_BUILD_DIR", &self.today.build_directory)
            .env("CARGO_TARGET_DIR", self.folder.join(output));
        command
    }

    /// As [`Self::cargo`], for the release as it was.
    pub(super) fn released_cargo(&self, output: &str, arguments: &str) -> Command {
        let mut command = self.cargo(&self.released.workspace_root, output, arguments);
        // Cargo tells builds apart by name, version, profile and path within the workspace. Without
        // a profile of its own, a released crate and today's would be taken for each other.
        for Member { name, .. } in &self.released.members {
            command.arg(format!(
                "--config=profile.dev.package.{name}.codegen-units=17"
            ));
        }
        command.arg("--locked");
        command
    }
}

/// Writes the files of `commit` to a new `folder`, which appears whole or not at all.
pub(super) fn check_out(commit: &str, folder: &Path) -> Result {
    let git = tools::program("git", "to read the released commit")?;
    let parent = folder.with_file_name("");
    fs::create_dir_all(&parent)?;
    let scratch = tempfile::tempdir_in(parent)?;
    let git = |arguments: &[&str]| {
        let mut command = Command::new(&git);
        command.current_dir(cargo::root()).args(arguments);
        // With an index of its own, git leaves the checkout as it is.
        command.env("GIT_INDEX_FILE", scratch.path().join("index"));
        command
    };
    let object = format!("{commit}^{{commit}}");
    if cargo::output(&mut git(&["rev-parse", "--quiet", "--verify", &object])).is_err() {
        let hint = "it needs a clone with history, so run `git fetch --unshallow` in a shallow one";
        return Err(format!("the released commit {commit} is not in this checkout: {hint}").into());
    }
    cargo::run(&mut git(&["read-tree", commit]))?;
    let files = scratch.path().join("files");
    let prefix = format!("--prefix={}/", files.display());
    cargo::run(&mut git(&["checkout-index", "--all", &prefix]))?;
    Ok(fs::rename(files, folder)?)
}

/// Removes a folder, if it is there.
pub(super) fn remove(folder: &Path) -> Result {
    if folder.exists() {
        fs::remove_dir_all(folder)?;
    }
    Ok(())
}
