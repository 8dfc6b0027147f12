//! `cargo xtask layers`: crates depend on each other one way, and so do the modules inside them.

mod crates;
mod floors;

use crate::{Result, cargo};

pub(crate) fn run() -> Result {
    let root = cargo::root();
    let found = [
        ("crates.rs", crates::violations(&root)?),
        ("floors/table.rs", floors::violations(&root, floors::TABLE)?),
    ];
    let reports: Vec<_> = found
        .iter()
        .filter(|(_, violations)| !violations.is_empty())
        .map(|(table, violations)| {
            let lines = violations.join("\n  ");
            format!("against the table in xtask/src/layers/{table},\n  {lines}")
        })
        .collect();
    if reports.is_empty() {
        return Ok(());
    }
    Err(reports.join("\n").into())
}
