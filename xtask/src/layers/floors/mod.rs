//! Inside a crate, a module imports only from the floors below its own.
//!
//! The check reads paths, and knows no types. So it does not see a call of a method that a higher
//! floor adds to a lower floor's type, or of a macro that `#[macro_use]` brings in.

mod parse;
mod resolve;
mod table;
#[cfg(test)]
mod tests;

use std::{collections::BTreeSet, path::Path};

pub(super) use self::table::TABLE;
use self::{
    parse::{GLOB, Modules},
    table::Floors,
};
use crate::{Result, workspace::Workspace};

/// In a table, the items that the parent's own file defines.
const SELF: &str = "self";

pub(super) fn violations(workspace: &Path, table: &[Floors]) -> Result<Vec<String>> {
    let workspace = Workspace::at(workspace)?;
    let mut found = Vec::new();
    for floors in table {
        let mut segments = floors.parent.split("::");
        let member = segments.next().and_then(|name| workspace.member(name));
        let parent: Vec<_> = segments.map(str::to_owned).collect();
        let modules = match member.and_then(|member| member.library()) {
            Some(library) => parse::read_crate(&library.src_path)?,
            None => Modules::new(),
        };
        if !modules.contains_key(&parent) {
            found.push(format!("{} is listed, but does not exist", floors.parent));
            continue;
        }
        let check = Check {
            floors,
            parent,
            modules,
        };
        found.extend(check.table_errors());
        found.extend(check.forbidden_imports(&workspace.workspace_root));
    }
    Ok(found)
}

/// One entry of the table, with the crate that it describes.
struct Check<'a> {
    floors: &'a Floors,
    parent: Vec<String>,
    modules: Modules,
}

impl Check<'_> {
    fn table_errors(&self) -> Vec<String> {
        let parent = self.floors.parent;
        let children = &self.modules[&self.parent].children;
        let mut errors = Vec::new();
        let mut listed = BTreeSet::new();
        for name in self.floors.floors.concat() {
            if !listed.insert(name) {
                errors.push(format!("{parent}::{name} is listed twice"));
            } else if name != SELF && !children.contains(name) {
                errors.push(format!("{parent}::{name} is listed, but does not exist"));
            }
        }
        let unlisted = children.iter().filter(|it| !listed.contains(it.as_str()));
        errors.extend(unlisted.map(|name| format!("{parent}::{name} is not listed")));
        errors
    }

    /// Reports each item once for each module that names it, at the first mention.
    fn forbidden_imports(&self, root: &Path) -> Vec<String> {
        let mut found = Vec::new();
        for (path, module) in &self.modules {
            let Some(from) = self.child_holding(path) else {
                continue;
            };
            let file = module.file.strip_prefix(root).unwrap_or(&module.file);
            let file = file.to_string_lossy().replace('\\', "/");
            let mut reported = BTreeSet::new();
            for mention in &module.mentions {
                if from == SELF && mention.is_reexport {
                    continue;
                }
                let stop = |target: &[String]| self.stops_at(target);
                for target in resolve::targets(&self.modules, path, &mention.path, &stop) {
                    if let Some(problem) = self.problem(from, &target)
                        && reported.insert(target)
                    {
                        found.push(format!("{file}:{}: {problem}", mention.line));
                    }
                }
            }
        }
        found
    }

    /// Why the child `from` must not name `target`, if it must not.
    fn problem(&self, from: &str, target: &[String]) -> Option<String> {
        let (last, module) = target.split_last()?;
        let item = target.join("::");
        if last == GLOB && from != SELF && self.parent.starts_with(module) {
            let from = self.label(from);
            return Some(format!(
                "{from} must not import crate::{item}, which reaches every floor"
            ));
        }
        let to = self.child_holding(target)?;
        let is_allowed =
            *target == self.parent || from == to || self.level(from)? < self.level(to)?;
        (!is_allowed).then(|| {
            let (from, to) = (self.label(from), self.label(to));
            format!("{from} must not import from {to} (crate::{item})")
        })
    }

    /// Re-exports are followed only as far as one of the parent's children. What that child
    /// imports in turn is checked as its own import.
    fn stops_at(&self, target: &[String]) -> bool {
        self.child_holding(target).is_some_and(|it| it != SELF)
    }

    /// The parent's child that holds `path`, or [`SELF`]. `None` if it is outside the parent.
    fn child_holding<'p>(&self, path: &'p [String]) -> Option<&'p str> {
        let first = path.strip_prefix(self.parent.as_slice())?.first();
        let children = &self.modules[&self.parent].children;
        let child = first.filter(|name| children.contains(*name));
        Some(child.map_or(SELF, String::as_str))
    }

    /// Counts down from 1, the top floor. `None` for a child that is not listed.
    fn level(&self, child: &str) -> Option<usize> {
        let mut floors = self.floors.floors.iter();
        let index = floors.position(|floor| floor.contains(&child));
        index.map(|it| it + 1).or((child == SELF).then_some(0))
    }

    fn label(&self, child: &str) -> String {
        match (self.parent.join("::").as_str(), child) {
            ("", SELF) => "the crate root".to_owned(),
            (parent, SELF) => format!("`{parent}` itself"),
            ("", child) => format!("`{child}`"),
            (parent, child) => format!("`{parent}::{child}`"),
        }
    }
}
