//! Old names, and what they are called today.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use crate::decode::Target;
use crate::{Code, ImportReport};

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

/// A rename during one read.
pub(super) struct Watched<'a> {
    rename: &'a Rename,
    /// The names that it has led to, directly or through later renames.
    led_to: RefCell<BTreeSet<&'static str>>,
}

impl<'a> Watched<'a> {
    pub(super) fn new(rename: &'a Rename) -> Self {
        Self {
            rename,
            led_to: RefCell::default(),
        }
    }

    pub(super) fn note(self, context: &str, report: &mut ImportReport) {
        let Rename { member, old, .. } = self.rename;
        let old = old.rsplit("::").next().unwrap_or(old);
        let member = match member {
            Member::Field => "field",
            Member::Variant => "variant",
        };
        for new in self.led_to.into_inner() {
            let text = format!("read the saved {member} `{old}` as `{new}`");
            report.add_info(Code::RENAMED, context, text);
        }
    }
}

/// The renames inside the one stored type that is being read.
pub(crate) struct Renames<'a>(pub(super) &'a [Watched<'a>]);

impl<'a> Renames<'a> {
    pub(crate) const NONE: Renames<'static> = Renames(&[]);

    pub(crate) fn field(&self, target: Target, stored: &'a str) -> &'a str {
        self.field_among(target, stored, &[])
    }

    /// A redirect does not apply where `all` has the new name too, since that is another field.
    pub(crate) fn field_among(&self, target: Target, stored: &'a str, all: &[&str]) -> &'a str {
        self.resolve(Member::Field, target, stored, all)
    }

    pub(crate) fn variant(&self, target: Target, stored: &'a str) -> &'a str {
        self.resolve(Member::Variant, target, stored, &[])
    }

    /// The nearest name along the renames that `target` has, or else `stored`. Stopping at the
    /// nearest lets the old type of a migration step use the names of its own day.
    fn resolve(&self, member: Member, target: Target, stored: &'a str, taken: &[&str]) -> &'a str {
        if self.0.is_empty() {
            return stored;
        }
        // Each name, with the first rename on the way to it.
        let mut reached: Vec<(&str, Option<&Watched<'_>>)> = vec![(stored, None)];
        let mut next = 0;
        while let Some(&(name, first)) = reached.get(next) {
            if let Some(&today) = target.names.iter().find(|&&today| today == name) {
                if taken.contains(&today) {
                    break;
                }
                if let Some(first) = first {
                    first.led_to.borrow_mut().insert(today);
                }
                return today;
            }
            for watched in self.0 {
                let new = watched.rename.new.as_str();
                if watched.rename.applies(member, target, name)
                    && reached.iter().all(|&(name, _)| name != new)
                {
                    reached.push((new, first.or(Some(watched))));
                }
            }
            next += 1;
        }
        stored
    }
}
