//! Each published crate has its metadata, and stands without the rest of the repository.

use std::{
    fs,
    path::{Component, Path},
};

use crate::{
    Result, cargo,
    workspace::{Member, Workspace},
};

/// What comes before a path in Rust and in Markdown.
const PATH_OPENERS: [&str; 5] = [
    "include!(\"",
    "include_bytes!(\"",
    "include_str!(\"",
    "#[path = \"",
    "](",
];

pub(crate) fn run() -> Result {
    let faults = faults(&cargo::root())?;
    if faults.is_empty() {
        return Ok(());
    }
    Err(faults.join("\n  ").into())
}

fn faults(root: &Path) -> Result<Vec<String>> {
    let mut faults = Vec::new();
    for member in Workspace::at(root)?.published() {
        let name = &member.name;
        faults.extend(lacking(member).map(|what| format!("{name} lacks {what}")));
        let outside = paths_outside(&member.folder(), 0)?.into_iter();
        faults.extend(outside.map(|path| format!("{name} reaches outside its folder, to {path}")));
    }
    Ok(faults)
}

fn lacking(member: &Member) -> impl Iterator<Item = &'static str> {
    let fields = [
        ("a description", member.description.is_some()),
        ("keywords", !member.keywords.is_empty()),
        ("categories", !member.categories.is_empty()),
    ];
    let files = ["README.md", "LICENSE-APACHE", "LICENSE-MIT"];
    let files = files.map(|file| (file, member.folder().join(file).is_file()));
    let all = fields.into_iter().chain(files);
    all.filter(|(_, is_there)| !is_there).map(|(what, _)| what)
}

/// The paths that leave the crate, in the files under a folder that is `depth` levels inside it.
fn paths_outside(folder: &Path, depth: usize) -> Result<Vec<String>> {
    let mut found = Vec::new();
    for entry in fs::read_dir(folder)? {
        let file = entry?.path();
        if file.is_dir() {
            found.extend(paths_outside(&file, depth + 1)?);
        } else if file.extension().is_some_and(|it| it == "rs" || it == "md") {
            let text = fs::read_to_string(&file)?;
            let after = PATH_OPENERS.iter().flat_map(|it| text.split(it).skip(1));
            let paths = after.filter_map(|rest| rest.split(['"', ')']).next());
            found.extend(paths.filter(|path| climbs(path) > depth).map(str::to_owned));
        }
    }
    Ok(found)
}

fn climbs(path: &str) -> usize {
    let parts = Path::new(path).components();
    parts.take_while(|it| *it == Component::ParentDir).count()
}

#[cfg(test)]
mod tests {
    use std::fs;

    use crate::workspace;

    #[test]
    fn gaps_and_paths_that_leave_a_published_crate_are_caught() {
        let root = workspace::sample(&[
            ("crates/a", "version = '1.0.0'\nkeywords = ['k']"),
            ("crates/private", "version = '1.0.0'\npublish = false"),
        ]);
        let write = |file, text| fs::write(root.path().join("crates/a").join(file), text).unwrap();
        write("LICENSE-MIT", "");
        write("README.md", "[in](src/lib.rs) [out](../b.md)");
        write(
            "src/lib.rs",
            r#"include_str!("../README.md"); include_str!("../../c.md");"#,
        );

        let mut faults = super::faults(root.path()).unwrap();
        faults.sort();
        let expected = [
            "a lacks LICENSE-APACHE",
            "a lacks a description",
            "a lacks categories",
            "a reaches outside its folder, to ../../c.md",
            "a reaches outside its folder, to ../b.md",
        ];
        assert_eq!(faults, expected);
    }
}
