//! Old names, and what they are called today.

use std::collections::BTreeMap;

use crate::decode::Target;

/// Old names to newer ones, which may have been renamed in turn.
#[derive(Clone, Debug, Default)]
pub(super) struct Redirects(BTreeMap<String, String>);

impl Redirects {
    /// The newest rename wins: `new` is in use again, so it no longer leads anywhere if that would
    /// close a circle. Chains therefore always end.
    pub(super) fn add(&mut self, old: String, new: String) {
        if old == new {
            return;
        }
        if self.chain(&new).any(|name| name == old) {
            self.0.remove(&new);
        }
        self.0.insert(old, new);
    }

    fn chain<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a str> {
        std::iter::successors(Some(name), |name| self.0.get(*name).map(String::as_str))
    }

    pub(super) fn today<'a>(&'a self, stored: &'a str) -> &'a str {
        self.chain(stored).last().unwrap_or(stored)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Member {
    Field,
    Variant,
}

/// A renamed field or variant somewhere inside a stored type.
#[derive(Clone, Debug)]
pub(super) struct Rename {
    pub(super) member: Member,
    /// Perhaps with a Rust type's name and `::` before it.
    pub(super) old: String,
    pub(super) new: String,
}

impl Rename {
    fn applies(&self, member: Member, target: Target, name: &str) -> bool {
        let owner = self.old.strip_suffix(name);
        self.member == member
            && owner.is_some_and(|owner| {
                owner.is_empty() || owner.strip_suffix("::") == Some(target.name)
            })
    }
}

/// The renames inside the one stored type that is being read.
pub(crate) struct Renames<'a>(pub(super) &'a [&'a Rename]);

impl<'a> Renames<'a> {
    pub(crate) const NONE: Renames<'static> = Renames(&[]);

    pub(crate) fn field(&self, target: Target, stored: &'a str) -> &'a str {
        self.resolve(Member::Field, target, stored)
    }

    pub(crate) fn variant(&self, target: Target, stored: &'a str) -> &'a str {
        self.resolve(Member::Variant, target, stored)
    }

    /// The nearest name along the renames that `target` has, or else `stored`. Stopping at the
    /// nearest lets the old type of a migration step use the names of its own day.
    fn resolve(&self, member: Member, target: Target, stored: &'a str) -> &'a str {
        if self.0.is_empty() {
            return stored;
        }
        let mut reached = vec![stored];
        let mut next = 0;
        while let Some(&name) = reached.get(next) {
            if target.names.contains(&name) {
                return name;
            }
            for rename in self
                .0
                .iter()
                .filter(|rename| rename.applies(member, target, name))
            {
                if !reached.contains(&rename.new.as_str()) {
                    reached.push(&rename.new);
                }
            }
            next += 1;
        }
        stored
    }
}
