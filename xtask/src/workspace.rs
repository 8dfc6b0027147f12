//! What `cargo metadata` says of a workspace's own packages.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use serde::Deserialize;

use crate::{Result, cargo};

#[derive(Deserialize)]
pub(crate) struct Workspace {
    #[serde(rename = "packages")]
    pub(crate) members: Vec<Member>,
    pub(crate) target_directory: PathBuf,
}

#[derive(Deserialize)]
pub(crate) struct Member {
    pub(crate) name: String,
    pub(crate) version: String,
    pub(crate) edition: String,
    pub(crate) description: Option<String>,
    pub(crate) keywords: Vec<String>,
    pub(crate) categories: Vec<String>,
    pub(crate) features: BTreeMap<String, Vec<String>>,
    pub(crate) dependencies: Vec<Dependency>,
    manifest_path: PathBuf,
    /// The registries that it may go to, if not all.
    publish: Option<Vec<String>>,
    targets: Vec<Target>,
}

#[derive(Deserialize)]
pub(crate) struct Dependency {
    pub(crate) name: String,
    pub(crate) req: String,
    pub(crate) features: Vec<String>,
    pub(crate) uses_default_features: bool,
    /// `None` for a normal dependency.
    pub(crate) kind: Option<DependencyKind>,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
pub(crate) enum DependencyKind {
    Build,
    Dev,
}

#[derive(Deserialize)]
struct Target {
    kind: Vec<String>,
}

impl Workspace {
    pub(crate) fn ours() -> Result<Self> {
        Self::at(&cargo::root())
    }

    pub(crate) fn at(root: &Path) -> Result<Self> {
        let mut metadata = cargo::command(root, "metadata --no-deps --format-version 1");
        Ok(serde_json::from_str(&cargo::output(&mut metadata)?)?)
    }

    pub(crate) fn member(&self, name: &str) -> Option<&Member> {
        self.members.iter().find(|member| member.name == name)
    }

    pub(crate) fn published(&self) -> impl Iterator<Item = &Member> {
        let members = self.members.iter();
        members.filter(|member| !member.publish.as_ref().is_some_and(Vec::is_empty))
    }

    pub(crate) fn published_libraries(&self) -> impl Iterator<Item = &Member> {
        let is_library = |target: &Target| target.kind == ["lib"];
        self.published()
            .filter(move |member| member.targets.iter().any(is_library))
    }
}

impl Member {
    pub(crate) fn folder(&self) -> PathBuf {
        self.manifest_path.with_file_name("")
    }
}

/// Writes a real workspace. Each crate is a folder and the end of its manifest; those outside
/// `crates/` stand for other people's.
#[cfg(test)]
pub(crate) fn sample(crates: &[(&str, &str)]) -> tempfile::TempDir {
    use std::fs;

    let root = tempfile::tempdir().unwrap();
    let workspace = "[workspace]\nresolver = '3'\nmembers = ['crates/*']\nexclude = ['other']";
    fs::write(root.path().join("Cargo.toml"), workspace).unwrap();
    for (folder, rest) in crates {
        let name = folder.rsplit('/').next().unwrap();
        let folder = root.path().join(folder);
        fs::create_dir_all(folder.join("src")).unwrap();
        fs::write(folder.join("src/lib.rs"), "").unwrap();
        let manifest = format!("[package]\nname = '{name}'\nedition = '2024'\n{rest}");
        fs::write(folder.join("Cargo.toml"), manifest).unwrap();
    }
    root
}
