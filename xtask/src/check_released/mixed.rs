//! A workspace of the release's demo, examples and tests, on today's libraries.
//!
//! It is a copy of the release with new manifests. Those leave out the library or binary of each
//! published crate, and take it from the checkout.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
};

use serde_json::json;

use super::{
    release::COMMIT,
    tree::{self, Trees},
};
use crate::{
    Result, cargo, test_web,
    workspace::{Dependency, DependencyKind, Member, Target, Workspace},
};

/// What the names of the release's packages start with here, to differ from today's.
pub(super) const RELEASED: &str = "released-";

const OUTPUT: &str = "mixed-target";

pub(super) struct Mixed<'a> {
    trees: &'a Trees,
    root: PathBuf,
}

impl<'a> Mixed<'a> {
    pub(super) fn write(trees: &'a Trees) -> Result<Self> {
        let Trees {
            today, released, ..
        } = trees;
        let root = trees.folder.join("mixed");
        if !root.exists() {
            tree::check_out(COMMIT, &root)?;
        }

        let mut folders = Vec::new();
        for member in &released.members {
            let old_folder = member.folder();
            let place = old_folder.strip_prefix(&released.workspace_root)?;
            if place.starts_with("xtask") || member.name == test_web::PACKAGE {
                continue;
            }
            let folder = root.join(place);
            let manifest = package(RELEASED, member, today) + &released_targets(member)?;
            write_changed(&folder.join("Cargo.toml"), &manifest)?;
            folders.push(folder);
        }
        // These ask for the same features of third-party crates as today's workspace does, so that
        // cargo can use its builds of them. They also hold today's tool.
        for member in &today.members {
            let folder = root.join("today").join(&member.name);
            let manifest = package("today-", member, today) + &todays_targets(member);
            write_changed(&folder.join("Cargo.toml"), &manifest)?;
            write_changed(&folder.join("empty.rs"), "")?;
            folders.push(folder);
        }

        let profiles = profiles(&fs::read_to_string(cargo::root().join("Cargo.toml"))?);
        let members = json!(folders);
        let manifest = format!("[workspace]\nresolver = \"3\"\nmembers = {members}\n{profiles}");
        write_changed(&root.join("Cargo.toml"), &manifest)?;
        // Cargo adds whatever only the release uses.
        fs::copy(cargo::root().join("Cargo.lock"), root.join("Cargo.lock"))?;
        Ok(Self { trees, root })
    }

    pub(super) fn root(&self) -> &Path {
        &self.root
    }

    /// Every command takes the whole workspace, so that all of them use the same builds.
    pub(super) fn cargo(&self, arguments: &str) -> Command {
        let mut command = self.trees.cargo(&self.root, OUTPUT, arguments);
        command.args(["--workspace", "--all-features"]);
        // Cargo sets this only for a binary of the tests' own package.
        let tool = format!("{OUTPUT}/debug/savestone{}", env::consts::EXE_SUFFIX);
        command.env("CARGO_BIN_EXE_savestone", self.trees.folder.join(tool));
        command
    }
}

/// A manifest, but for its targets, with the features and dependencies of `member`. JSON's strings
/// and lists are TOML's too.
fn package(prefix: &str, member: &Member, today: &Workspace) -> String {
    let Member {
        name,
        version,
        edition,
        ..
    } = member;
    // Warnings are allowed, since a later release may deprecate what an old program uses.
    let mut manifest = format!(
        "[package]\nname = \"{prefix}{name}\"\nversion = {version:?}\nedition = {edition:?}\n\
         autolib = false\nautobins = false\n[lints.rust]\nwarnings = \"allow\"\n[features]\n"
    );
    for feature in member.features.keys() {
        manifest += &format!("{feature:?} = []\n");
    }
    // The tests and examples of a library now reach it as a dependency.
    if let Some(library) = today.published_libraries().find(|it| it.name == *name) {
        let (path, features) = (library.folder(), Vec::from_iter(library.light_features()));
        let (path, features) = (json!(path), json!(features));
        manifest += &format!("[dependencies.{name}]\npath = {path}\nfeatures = {features}\n");
    }
    let dependencies = member.light_dependencies();
    manifest.extend(dependencies.map(|used| dependency(used, today)));
    manifest
}

/// An optional dependency becomes a plain one, as it does with all features on.
fn dependency(used: &Dependency, today: &Workspace) -> String {
    let platform = used.target.as_ref();
    let platform = platform.map_or(String::new(), |it| format!("target.{it:?}."));
    let kind = match used.kind {
        None => "",
        Some(DependencyKind::Build) => "build-",
        Some(DependencyKind::Dev) => "dev-",
    };
    let origin = match today.member(&used.name) {
        Some(ours) => format!("path = {}", json!(ours.folder())),
        None => format!("version = {:?}", used.req),
    };
    format!(
        "[{platform}{kind}dependencies.{}]\npackage = {:?}\n{origin}\n\
         default-features = {}\nfeatures = {:?}\n",
        used.rename.as_ref().unwrap_or(&used.name),
        used.name,
        used.uses_default_features,
        used.features
    )
}

fn released_targets(member: &Member) -> Result<String> {
    let kinds: &[&str] = if member.is_published() {
        &["test", "example"]
    } else {
        &["lib", "bin", "test", "example"]
    };
    let mut tables = String::new();
    for kind in kinds {
        for target in member.targets.iter().filter(|target| target.is(kind)) {
            let path = target.src_path.strip_prefix(member.folder())?;
            tables += &table(kind, target, path, target.test);
        }
    }
    Ok(tables)
}

fn todays_targets(member: &Member) -> String {
    let targets = member.targets.iter();
    let tools = targets.filter(|target| member.is_published() && target.is("bin"));
    // A package needs a target, and no command here builds a benchmark.
    let mut tables = String::from("[[bench]]\nname = \"empty\"\npath = \"empty.rs\"\n");
    tables.extend(tools.map(|tool| table("bin", tool, &tool.src_path, false)));
    tables
}

fn table(kind: &str, Target { name, .. }: &Target, path: &Path, test: bool) -> String {
    let header = match kind {
        "lib" => "[lib]".into(),
        _ => format!("[[{kind}]]"),
    };
    let path = json!(path);
    format!("{header}\nname = {name:?}\npath = {path}\ntest = {test}\n")
}

/// The `[profile]` tables of a manifest.
fn profiles(manifest: &str) -> String {
    let tables = manifest.split("\n[");
    let profiles = tables.filter(|table| table.starts_with("profile."));
    profiles.map(|table| format!("[{table}\n")).collect()
}

/// Leaves a file that is right as it is, since cargo rebuilds by a file's time.
fn write_changed(file: &Path, text: &str) -> Result {
    if !fs::read_to_string(file).is_ok_and(|found| found == text) {
        fs::create_dir_all(file.with_file_name(""))?;
        fs::write(file, text)?;
    }
    Ok(())
}
