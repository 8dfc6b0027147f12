//! Tests of the whole system, through its public API.
//!
//! The Rust blocks of the pages under `docs/` are this crate's doc tests.

macro_rules! pages {
    ($($module:ident: $path:literal,)*) => {
        $(
            #[cfg(doctest)]
            #[doc = include_str!(concat!("../../", $path))]
            mod $module {}
        )*

        #[cfg(test)]
        const PAGES: &[&str] = &[$($path),*];
    };
}

pages! {
    architecture: "docs/architecture.md",
    changing_saved_types: "docs/changing-saved-types.md",
    cli: "docs/cli.md",
    contributors: "docs/contributors.md",
    dialogue: "docs/dialogue.md",
    format: "docs/format.md",
    identity: "docs/identity.md",
    models: "docs/models.md",
    moving_over: "docs/moving-over.md",
    performance: "docs/performance.md",
    reliability: "docs/reliability.md",
    saving: "docs/saving.md",
    storage: "docs/storage.md",
    testing_your_saves: "docs/testing-your-saves.md",
    values: "docs/values.md",
    worlds: "docs/worlds.md",
}

#[cfg(test)]
mod tests {
    use std::{
        fs,
        path::{Path, PathBuf},
    };

    use super::PAGES;

    /// The Bevy crate runs these pages, so that these tests need no engine.
    const TESTED_ELSEWHERE: [&str; 2] = ["README.md", "docs/bevy.md"];

    fn root() -> PathBuf {
        Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
    }

    /// The README and every page under `docs/`.
    fn pages_on_disk() -> Vec<String> {
        let docs = fs::read_dir(root().join("docs")).unwrap();
        let docs = docs.map(|entry| format!("docs/{}", entry.unwrap().file_name().display()));
        docs.chain(["README.md".to_owned()])
            .filter(|page| page.ends_with(".md") && root().join(page).exists())
            .collect()
    }

    #[test]
    fn every_page_is_a_doc_test() {
        let mut missing = pages_on_disk();
        missing.retain(|page| {
            !TESTED_ELSEWHERE.contains(&page.as_str()) && !PAGES.contains(&page.as_str())
        });
        assert!(
            missing.is_empty(),
            "add {missing:?} to `pages!` in tests/src/lib.rs"
        );
    }

    #[test]
    fn no_page_runs_code_on_the_real_data_folder() {
        for page in PAGES.iter().chain(&TESTED_ELSEWHERE) {
            let text = fs::read_to_string(root().join(page)).unwrap();
            let blocks = text.split("```").skip(1).step_by(2);
            let run = blocks.filter(|block| matches!(block.lines().next(), Some("rust" | "")));
            for line in run.flat_map(str::lines) {
                let code = line.split("//").next().unwrap();
                let opens = code.contains("Saves") && code.contains("::open(")
                    || code.contains("Slots::open(")
                    || code.contains("::for_game(");
                assert!(
                    !opens,
                    "{page}: use a temporary folder, or `rust,no_run`: {line}"
                );
            }
        }
    }
}
