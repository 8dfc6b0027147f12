//! Finds what a path names, through imports and re-exports.

use std::collections::BTreeSet;

use super::parse::{GLOB, Modules};

/// The items or modules of the crate that `path` names in `module`, as paths from the crate root.
///
/// There are several if `cfg` chooses between imports, and none if the path leads to another
/// crate or to a local name. A re-export is not followed if `stop` accepts its module.
pub(super) fn targets(
    modules: &Modules,
    module: &[String],
    path: &[String],
    stop: &dyn Fn(&[String]) -> bool,
) -> Vec<Vec<String>> {
    let mut resolver = Resolver {
        modules,
        stop,
        following: BTreeSet::new(),
    };
    resolver.path(module, path)
}

struct Resolver<'a> {
    modules: &'a Modules,
    stop: &'a dyn Fn(&[String]) -> bool,
    /// The names that are being looked up. Globs may import each other in a cycle.
    following: BTreeSet<Vec<String>>,
}

impl Resolver<'_> {
    fn path(&mut self, module: &[String], path: &[String]) -> Vec<Vec<String>> {
        let mut found = vec![module.to_vec()];
        for (index, segment) in path.iter().enumerate() {
            let (is_first, is_last) = (index == 0, index + 1 == path.len());
            let step = |at: Vec<String>| match segment.as_str() {
                // What follows an item is a variant or an associated item.
                _ if !self.modules.contains_key(&at) => vec![at],
                "crate" => vec![Vec::new()],
                "self" => vec![at],
                "super" => vec![at[..at.len().saturating_sub(1)].to_vec()],
                name if is_first => self.name(&at, name, is_last),
                name => {
                    let own = join(&at, name);
                    if name == GLOB || (is_last && (self.stop)(&at)) {
                        return vec![own];
                    }
                    let found = self.name(&at, name, is_last);
                    // A name that the module neither defines nor imports comes from a macro.
                    let is_imported = self.modules[&at].imports.contains_key(name);
                    if found.is_empty() && !is_imported {
                        return vec![own];
                    }
                    found
                }
            };
            found = found.into_iter().flat_map(step).collect();
        }
        found
    }

    /// Looks up one name in `at`. A function may share its name with a module, and only the last
    /// segment of a path can be the function.
    fn name(&mut self, at: &[String], name: &str, is_last: bool) -> Vec<Vec<String>> {
        let Some(module) = self.modules.get(at) else {
            return Vec::new();
        };
        let own = join(at, name);
        let imports = module.imports.get(name);
        let is_child = module.children.contains(name) && !(is_last && imports.is_some());
        if is_child || module.items.contains(name) {
            return vec![own];
        }
        if !self.following.insert(own.clone()) {
            return Vec::new();
        }
        let mut found = Vec::new();
        for import in imports.into_iter().flatten() {
            found.extend(self.path(at, import));
        }
        if imports.is_none() {
            for glob in module.imports.get(GLOB).into_iter().flatten() {
                for source in self.path(at, &glob[..glob.len() - 1]) {
                    found.extend(self.name(&source, name, is_last));
                }
            }
        }
        self.following.remove(&own);
        found
    }
}

fn join(module: &[String], name: &str) -> Vec<String> {
    [module, &[name.to_owned()]].concat()
}
