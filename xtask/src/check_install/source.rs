//! The two places that a user can take Savestone from.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use super::{TOOL, Trial, seed_lock};
use crate::{Result, cargo, tools, workspace::Member};

pub(super) enum Source {
    /// The folder of the unpacked `.crate` files, which stand in for those of crates.io.
    Packages(PathBuf),
    /// The URL of a repository.
    Git(String),
}

impl Source {
    pub(super) fn packages(trial: &Trial<'_>) -> Result<Self> {
        let tar = tools::program("tar", "to unpack the crates")?;
        // The game and the tool build them all. Cargo cannot lock a package against its unpublished
        // siblings where a mirror replaces crates.io.
        let mut package = trial.cargo("package --no-verify --exclude-lockfile --allow-dirty");
        for member in trial.workspace.published() {
            package.args(["--package", &member.name]);
        }
        cargo::run(&mut package)?;

        let folder = trial.outside.join("crates");
        fs::create_dir(&folder)?;
        for member in trial.workspace.published() {
            let file = format!("{}-{}.crate", member.name, member.version);
            let file = fs::File::open(trial.target.join("package").join(file))?;
            // With today's times, or cargo could take an earlier run's build for this one's.
            let mut unpack = Command::new(&tar);
            cargo::run(unpack.current_dir(&folder).args(["-xzmf", "-"]).stdin(file))?;
            for licence in ["LICENSE-APACHE", "LICENSE-MIT"] {
                let packaged = fs::read(unpacked(&folder, member).join(licence)).ok();
                if packaged != Some(fs::read(cargo::root().join(licence))?) {
                    let name = &member.name;
                    let hint = "which is a symbolic link that the checkout must support";
                    return Err(format!("{name} is packaged without {licence}, {hint}").into());
                }
            }
        }
        Ok(Self::Packages(folder))
    }

    /// A repository of the files as they are now, so that both trials see uncommitted work.
    pub(super) fn git(trial: &Trial<'_>) -> Result<Self> {
        let git = tools::program("git", "to make a repository")?;
        // At one URL, since cargo keeps a clone of each that it has seen.
        let repository = trial.target.join("savestone.git");
        if repository.exists() {
            fs::remove_dir_all(&repository)?;
        }
        fs::create_dir_all(&repository)?;
        let git = |arguments: &str| {
            let mut command = Command::new(&git);
            command
                .current_dir(cargo::root())
                .args(arguments.split(' '));
            command
                .env("GIT_DIR", &repository)
                .env("GIT_WORK_TREE", ".");
            // A hook that runs this check would otherwise have the checkout's own index changed.
            command.env_remove("GIT_INDEX_FILE");
            for role in ["AUTHOR", "COMMITTER"] {
                // The same files make the same commit, whose build cargo then keeps.
                command.env(format!("GIT_{role}_DATE"), "2000-01-01T00:00:00Z");
                command.env(format!("GIT_{role}_NAME"), "check-install");
                command.env(format!("GIT_{role}_EMAIL"), "check-install");
            }
            cargo::output(&mut command)
        };
        git("init --quiet")?;
        git("add --all")?;
        let tree = git("write-tree")?;
        let commit = git(&format!("commit-tree -m snapshot {}", tree.trim()))?;
        git(&format!("update-ref HEAD {}", commit.trim()))?;

        Ok(Self::Git(file_url(&repository)))
    }

    /// How a manifest asks for a crate of ours.
    pub(super) fn dependency(&self, member: &Member) -> String {
        match self {
            Self::Packages(_) => format!("version = \"={}\"", member.version),
            Self::Git(url) => format!("git = {url:?}"),
        }
    }

    /// The options that make cargo find these crates here.
    pub(super) fn patches<'a>(&self, members: impl Iterator<Item = &'a Member>) -> Vec<String> {
        let Self::Packages(folder) = self else {
            return Vec::new();
        };
        let patch = |member: &Member| {
            // A JSON string is a TOML string too.
            let path = serde_json::json!(unpacked(folder, member).to_string_lossy());
            format!("--config=patch.crates-io.{}.path={path}", member.name)
        };
        members.map(patch).collect()
    }

    /// Whether a `place` that `cargo tree` gives for a crate is this one.
    pub(super) fn is_at(&self, member: &Member, place: &str) -> bool {
        match self {
            Self::Packages(folder) => {
                place.starts_with(&*unpacked(folder, member).to_string_lossy())
            }
            Self::Git(url) => place.starts_with(url),
        }
    }

    /// Points `cargo install` at the tool.
    pub(super) fn offer_tool(&self, trial: &Trial<'_>, install: &mut Command) -> Result {
        match self {
            Self::Git(url) => install.args(["--git", url, TOOL]),
            Self::Packages(folder) => {
                let member = trial.member(TOOL)?;
                let tool = unpacked(folder, member);
                let ours = member.dependencies.iter();
                let patches = self.patches(ours.filter_map(|it| trial.workspace.member(&it.name)));
                // `cargo install` takes a lock file only if it fits as it is.
                seed_lock(&tool)?;
                let mut update = trial.cargo("update --workspace --manifest-path");
                cargo::run(update.arg(tool.join("Cargo.toml")).args(&patches))?;
                install.arg("--path").arg(tool).args(patches)
            }
        };
        Ok(())
    }
}

fn unpacked(folder: &Path, member: &Member) -> PathBuf {
    folder.join(format!("{}-{}", member.name, member.version))
}

fn file_url(path: &Path) -> String {
    let path = path.to_string_lossy().replace('\\', "/");
    let escape = |byte: u8| match byte {
        _ if byte.is_ascii_alphanumeric() || b"/:._-".contains(&byte) => char::from(byte).into(),
        _ => format!("%{byte:02X}"),
    };
    let path: String = path.trim_start_matches('/').bytes().map(escape).collect();
    format!("file:///{path}")
}
