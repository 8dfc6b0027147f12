//! Which of the components that level data or a spawner gave an actor it has lost since.
//!
//! A type that is missing from a record counts as removed only if it could have been saved.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use savestone_serial::PersistentId;

use super::{
    WorldState,
    create::Placing,
    decode::{Part, Position},
    rows::{REGISTERED, RESERVED_PREFIX, Row},
};
use crate::{Engine, Registry, RuntimeError, registry::Kind};

/// For each type, the actors whose record shows them not to have it.
pub(super) type Lacking<E> = BTreeMap<Kind, HashSet<<E as Engine>::Entity>>;

/// A type that could have been saved.
struct Listed<'a> {
    name: &'a str,
    /// `None` if this build does not know it.
    kind: Option<Kind>,
    holders: Option<&'a HashSet<PersistentId>>,
}

impl<E: Engine> WorldState<E> {
    /// Notes what the furnished members lack. That an actor lacks a type of an absent mod is carried
    /// to the next save, so that the mod's level data does not hand it out again.
    pub(super) fn note_lacking(
        &mut self,
        placing: &Placing<E>,
        registry: &Registry<E>,
        lacking: &mut Lacking<E>,
    ) -> Result<(), RuntimeError> {
        let (outline, migrations) = (&placing.region.outline, &registry.migrations);
        let mut furnishable = placing.furnished.clone();
        let mut own_lists: HashMap<Position, Vec<&String>> = HashMap::default();
        for part in &placing.region.parts {
            match part {
                Part::Registered(lists) => lists.iter().for_each(|(position, names)| {
                    own_lists.entry(*position).or_default().extend(names);
                }),
                Part::Classes(classes) => furnishable.extend(classes.iter().map(|&(at, _)| at)),
                _ => {}
            }
        }
        furnishable.extend(&placing.unplaced);
        furnishable.sort_unstable();
        furnishable.dedup();
        if furnishable.is_empty() {
            return Ok(());
        }

        let id = |position: Position| outline.members[position as usize];
        let wanted: HashSet<_> = furnishable.iter().copied().map(id).collect();
        let mut held: HashMap<&str, HashSet<PersistentId>> = HashMap::default();
        for block in &outline.source.blocks {
            held.entry(migrations.type_name(&block.type_name))
                .or_default()
                .extend(block.ids.iter().filter(|id| wanted.contains(id)));
        }
        let listed = |stored| {
            let name = migrations.type_name(String::as_str(stored));
            (!name.starts_with(RESERVED_PREFIX)).then(|| Listed {
                name,
                kind: registry.names.get(name).map(|&(kind, _)| kind),
                holders: held.get(name),
            })
        };
        let region_list = outline.source.registered.iter().filter_map(listed);
        let region_list: Vec<_> = region_list.collect();

        let mut rows: HashMap<Vec<&str>, Row> = HashMap::default();
        for position in furnishable {
            let Some(entity) = placing.entities[position as usize] else {
                continue;
            };
            let own_list: Option<Vec<_>> = own_lists
                .remove(&position)
                .map(|names| names.into_iter().filter_map(listed).collect());
            let mut unknown = Vec::new();
            for listed in own_list.as_ref().unwrap_or(&region_list) {
                match listed.kind {
                    _ if listed
                        .holders
                        .is_some_and(|ids| ids.contains(&id(position))) => {}
                    Some(kind) => drop(lacking.entry(kind).or_default().insert(entity)),
                    None => unknown.push(listed.name),
                }
            }
            if unknown.is_empty() {
                continue;
            }
            if !rows.contains_key(&unknown) {
                let mut names = registry.actor_types();
                names.extend(unknown.iter().map(|&name| name.to_owned()));
                let row = Row::own(REGISTERED, &names, *migrations.limits())?;
                rows.insert(unknown.clone(), row);
            }
            let carried = self.carried.entry(id(position)).or_default();
            carried.extend(rows.get(&unknown).cloned());
        }
        Ok(())
    }
}
