//! What `cargo metadata` says of a workspace's own packages.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use serde::Deserialize;

use crate::{Result, cargo};

/// It builds Bevy's renderer, which takes longer than all the rest and needs Rust 1.97.1.
/// Only `test-bevy-game` checks it.
pub(crate) const HEAVY_FEATURE: &str = "screenshot";

#[derive(Deserialize)]
pub(crate) struct Workspace {
    #[serde(rename = "packages")]
    pub(crate) members: Vec<Member>,
    pub(crate) target_directory: PathBuf,
    /// Where cargo keeps what it has compiled. It is the target folder, unless a setting moves it.
    pub(crate) build_directory: PathBuf,
    pub(crate) workspace_root: PathBuf,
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
    pub(crate) targets: Vec<Target>,
    manifest_path: PathBuf,
    /// The registries that it may go to, if not all.
    publish: Option<Vec<String>>,
}

#[derive(Deserialize)]
pub(crate) struct Dependency {
    pub(crate) name: String,
    pub(crate) rename: Option<String>,
    pub(crate) req: String,
    /// The platforms that it is for, if not all.
    pub(crate) target: Option<String>,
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
pub(crate) struct Target {
    pub(crate) name: String,
    pub(crate) src_path: PathBuf,
    /// Whether `cargo test` runs its tests.
    pub(crate) test: bool,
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

    /// The arguments that take every member, with every light feature.
    pub(crate) fn everything(&self) -> String {
        format!("--workspace {}", all_features(&self.members))
    }

    pub(crate) fn member(&self, name: &str) -> Option<&Member> {
        self.members.iter().find(|member| member.name == name)
    }

    pub(crate) fn published(&self) -> impl Iterator<Item = &Member> {
        self.members.iter().filter(|member| member.is_published())
    }

    pub(crate) fn published_libraries(&self) -> impl Iterator<Item = &Member> {
        self.published().filter(|member| member.library().is_some())
    }
}

/// The argument that turns on every [light](Member::light_features) feature of `members`.
pub(crate) fn all_features<'a>(members: impl IntoIterator<Item = &'a Member>) -> String {
    let of =
        |member: &'a Member| (member.light_features()).map(|it| format!("{}/{it}", member.name));
    format!(
        "--features={}",
        Vec::from_iter(members.into_iter().flat_map(of)).join(",")
    )
}

impl Member {
    pub(crate) fn light_features(&self) -> impl Iterator<Item = &str> {
        self.features
            .keys()
            .map(String::as_str)
            .filter(|&it| it != HEAVY_FEATURE)
    }

    /// The dependencies that it has with every light feature on.
    pub(crate) fn light_dependencies(&self) -> impl Iterator<Item = &Dependency> {
        let heavy = self
            .features
            .get(HEAVY_FEATURE)
            .map_or(&[][..], Vec::as_slice);
        (self.dependencies.iter()).filter(|used| !heavy.contains(&format!("dep:{}", used.name)))
    }

    pub(crate) fn folder(&self) -> PathBuf {
        self.manifest_path.with_file_name("")
    }

    pub(crate) fn is_published(&self) -> bool {
        !self.publish.as_ref().is_some_and(Vec::is_empty)
    }

    pub(crate) fn library(&self) -> Option<&Target> {
        self.targets.iter().find(|target| target.is("lib"))
    }
}

impl Target {
    /// Whether it is a `lib`, a `bin`, a `test` or an `example`.
    pub(crate) fn is(&self, kind: &str) -> bool {
        self.kind == [kind]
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
