//! Finds the re-exports of other crates' items that a library has lost.
//!
//! cargo-semver-checks reads one crate at a time and passes over these, though they are most of the
//! `savestone` crate's root.

use std::{
    collections::{BTreeMap, HashMap},
    fs,
    path::Path,
};

use serde::Deserialize;
use serde_json::Value;

use crate::Result;

/// The part of rustdoc's JSON that says what each module holds.
#[derive(Deserialize)]
pub(super) struct Crate {
    root: u64,
    index: HashMap<u64, Item>,
}

#[derive(Deserialize)]
struct Item {
    name: Option<String>,
    visibility: Value,
    attrs: Value,
    inner: Inner,
}

#[derive(Deserialize)]
struct Inner {
    module: Option<Module>,
    #[serde(rename = "use")]
    import: Option<Import>,
}

#[derive(Deserialize)]
struct Module {
    items: Vec<u64>,
}

#[derive(Deserialize)]
struct Import {
    name: String,
    id: Option<u64>,
    is_glob: bool,
}

#[derive(PartialEq)]
enum Origin {
    ThisCrate,
    OtherCrate,
}

pub(super) fn lost(released: &Crate, today: &Crate) -> Vec<String> {
    let kept = today.paths(today.root);
    let promised = released.paths(released.root).into_iter();
    let lost =
        promised.filter(|(path, from)| *from == Origin::OtherCrate && !kept.contains_key(path));
    lost.map(|(path, _)| path).collect()
}

impl Crate {
    pub(super) fn read(file: &Path) -> Result<Self> {
        Ok(serde_json::from_slice(&fs::read(file)?)?)
    }

    /// The public, documented paths below an item. Only a module has any.
    fn paths(&self, id: u64) -> BTreeMap<String, Origin> {
        let mut paths = BTreeMap::new();
        let module = self.index.get(&id).and_then(|it| it.inner.module.as_ref());
        for &id in module.iter().flat_map(|module| &module.items) {
            let Some(item) = self.index.get(&id).filter(|item| item.is_promised()) else {
                continue;
            };
            let (name, id, is_glob) = match (&item.inner.import, &item.name) {
                (Some(import), _) => (&import.name, import.id, import.is_glob),
                (None, Some(name)) => (name, Some(id), false),
                (None, None) => continue,
            };
            match id.filter(|id| self.index.contains_key(id)) {
                Some(id) if is_glob => paths.extend(self.paths(id)),
                Some(id) => {
                    let below = self.paths(id).into_iter();
                    paths.extend(below.map(|(path, from)| (format!("{name}::{path}"), from)));
                    paths.insert(name.clone(), Origin::ThisCrate);
                }
                None => {
                    let path = if is_glob {
                        format!("* of {name}")
                    } else {
                        name.clone()
                    };
                    paths.insert(path, Origin::OtherCrate);
                }
            }
        }
        paths
    }
}

impl Item {
    fn is_promised(&self) -> bool {
        self.visibility == "public" && !self.attrs.to_string().contains("doc(hidden)")
    }
}
