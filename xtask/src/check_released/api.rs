//! Compares the public API of each released library with today's.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use super::{
    reexports::{self, Crate},
    release::PRIVATE_FEATURES,
    rustdoc,
    tree::{self, Trees},
};
use crate::{
    Result, cargo, tools,
    workspace::{Member, Workspace},
};

/// `.ci/run` reads this line.
const SEMVER_CHECKS: &str = "0.51.0";

#[derive(Clone, Copy, Debug)]
pub(super) enum Features {
    All,
    /// This shows an item that has moved behind a feature.
    None,
}

pub(super) fn run(features: Features) -> Result {
    let install = format!("cargo install --locked cargo-semver-checks --version {SEMVER_CHECKS}");
    let tool = tools::program("cargo-semver-checks", &install)?;
    let found = cargo::output(Command::new(&tool).arg("--version"))?;
    if found.split_whitespace().last() != Some(SEMVER_CHECKS) {
        return Err(tools::Missing(format!("another cargo-semver-checks ({install})")).into());
    }

    let trees = Trees::open()?;
    let released = released_docs(&trees, features)?;
    let today = todays_docs(&trees, features)?;

    let mut breaks = Vec::new();
    for old in trees.released.published_libraries() {
        let name = &old.name;
        let Some(new) = trees
            .today
            .published_libraries()
            .find(|it| it.name == *name)
        else {
            breaks.push(format!("{name} is no longer a published library"));
            continue;
        };
        breaks.extend(lost_features(old, new).map(|it| format!("{name} has lost {it}")));

        let file = format!("{}.json", name.replace('-', "_"));
        let (released, today) = (released.join(&file), today.join(&file));
        let lost = reexports::lost(&Crate::read(&released)?, &Crate::read(&today)?);
        breaks.extend(
            lost.iter()
                .map(|it| format!("{name} no longer re-exports `{it}`")),
        );

        if !is_compatible(&tool, name, &released, &today)? {
            breaks.push(format!("{name} fails cargo-semver-checks, as shown above"));
        }
    }
    if !breaks.is_empty() {
        return Err(format!("\n  {}", breaks.join("\n  ")).into());
    }
    Ok(())
}

impl Features {
    /// The cargo command that documents the libraries of `workspace`.
    fn doc(self, workspace: &Workspace) -> String {
        let mut doc = String::from("doc --no-deps --lib");
        match self {
            // As the docs check of `cargo xtask ci` has it, so that both use the same builds.
            Self::All => doc += &format!(" {}", workspace.everything()),
            // Any other member would turn on the features that it uses.
            Self::None => {
                doc += " --no-default-features";
                let libraries = workspace.published_libraries();
                doc.extend(libraries.map(|it| format!(" --package {}", it.name)));
            }
        }
        doc
    }
}

fn released_docs(trees: &Trees, features: Features) -> Result<PathBuf> {
    let docs = trees.folder.join(format!("api-with-{features:?}"));
    if !docs.exists() {
        rustdoc::write_json(trees.released_cargo("target", &features.doc(&trees.released)))?;
        fs::rename(trees.folder.join("target/doc"), &docs)?;
    }
    Ok(docs)
}

fn todays_docs(trees: &Trees, features: Features) -> Result<PathBuf> {
    let docs = trees.folder.join("today/doc");
    // Cargo would take a file that was written with other features for this run's.
    tree::remove(&docs)?;
    rustdoc::write_json(trees.cargo(&cargo::root(), "today", &features.doc(&trees.today)))?;
    Ok(docs)
}

fn is_compatible(tool: &Path, name: &str, released: &Path, today: &Path) -> Result<bool> {
    // Whatever the versions say, only what a minor release may do is allowed: additions and
    // deprecations. Going by them, the tool would skip every check for a step from 0.1 to 0.2.
    let output = Command::new(tool)
        .args([
            "semver-checks",
            "--release-type",
            "minor",
            "--color",
            "never",
        ])
        .arg("--baseline-rustdoc")
        .arg(released)
        .arg("--current-rustdoc")
        .arg(today)
        .output()?;
    let findings = String::from_utf8_lossy(&output.stdout);
    // It only warns of some breaks, such as a new order for the variants of an `Ord` enum.
    let passed = output.status.success() && !findings.contains("--- warning ");
    if !passed {
        println!(
            "{name}:\n{findings}{}",
            String::from_utf8_lossy(&output.stderr)
        );
    }
    Ok(passed)
}

/// The features that are gone, or no longer turn on another. Rustdoc's JSON does not list them.
fn lost_features<'a>(old: &'a Member, new: &'a Member) -> impl Iterator<Item = String> {
    let features = old.features.iter();
    let promised = features.filter(|(name, _)| !PRIVATE_FEATURES.contains(&name.as_str()));
    promised.filter_map(|(name, enabled)| {
        let Some(still_enabled) = new.features.get(name) else {
            return Some(format!("the feature `{name}`"));
        };
        let mut own = enabled.iter().filter(|it| old.features.contains_key(*it));
        let lost = own.find(|it| !still_enabled.contains(it))?;
        Some(format!("`{lost}` from the feature `{name}`"))
    })
}

#[cfg(test)]
mod tests {
    use crate::workspace::{self, Workspace};

    #[test]
    fn a_feature_that_is_gone_or_no_longer_a_default_is_caught() {
        let root = workspace::sample(&[
            (
                "crates/old",
                "[features]\ndefault = ['a']\na = []\nb = []\ntracer = []",
            ),
            ("crates/new", "[features]\ndefault = ['c']\na = []\nc = []"),
        ]);
        let workspace = Workspace::at(root.path()).unwrap();
        let [old, new] = ["old", "new"].map(|name| workspace.member(name).unwrap());
        let lost: Vec<_> = super::lost_features(old, new).collect();
        assert_eq!(lost, ["the feature `b`", "`a` from the feature `default`"]);
    }
}
