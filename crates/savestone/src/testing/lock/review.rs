//! Compares today's schemas with all that were ever locked.
//!
//! Older schemas stay in the lock, even those of today's version: a default or a redirect that made a
//! change harmless could be removed again.

use std::collections::{BTreeMap, BTreeSet};

use savestone_contributor::{Listing, Requirement};
use savestone_runtime::{
    Engine,
    tracer::{Samples, StoredType, stored_types},
};

use super::{
    compatibility, current,
    schema::{Kind, Schema},
    write,
};
use crate::{Saves, testing::Failure};

/// What the schemas of one group share: whether they are a contributor's, and today's name.
type GroupKey = (bool, String);

#[derive(Default)]
pub(super) struct Review {
    /// The lock as a refresh would write it: the schemas of each type or contributor, newest first.
    pub(super) groups: Vec<Vec<Schema>>,
    /// The name and the explanation of each breakage that the lock has not accepted.
    pub(super) breaking: BTreeSet<(String, String)>,
    /// How `groups` differs from the lock.
    pub(super) changes: Vec<String>,
}

impl Review {
    /// `locked` is `None` if nothing was released yet.
    pub(super) fn new<E: Engine>(
        saves: &mut Saves<E>,
        samples: &Samples,
        locked: Option<&[Schema]>,
    ) -> Result<Self, Failure> {
        let contributors = (saves.contributors().listing())
            .map_err(|cause| Failure::caused("the contributors cannot be listed", cause))?;
        let migrations = saves.manager().migrations().clone();
        let types = stored_types(saves.register());
        let key_of = |schema: &Schema| match schema.is_contributor() {
            true => (true, schema.name.clone()),
            false => (false, migrations.type_name(&schema.name).to_owned()),
        };

        let mut groups = BTreeMap::<GroupKey, (Option<Schema>, Vec<Schema>)>::new();
        for schema in locked.unwrap_or_default() {
            groups
                .entry(key_of(schema))
                .or_default()
                .1
                .push(schema.clone());
        }
        for schema in current_schemas(&types, &contributors, samples)? {
            let (today, earlier) = groups
                .entry((schema.is_contributor(), schema.name.clone()))
                .or_default();
            if schema.is_contributor() && earlier.is_empty() && locked.is_some() {
                earlier.push(Schema::new(Kind::AbsentContributor, &schema.name, 0));
            }
            *today = Some(schema);
        }
        if groups.is_empty() {
            let problem = "the setup must register every saved type; declare those that are only `put` with `Registry::value`";
            return Err(Failure::new(
                "there is nothing to lock",
                vec![problem.to_owned()],
            ));
        }

        let mut review = Self::default();
        for ((is_contributor, name), (today, mut schemas)) in groups {
            for schema in &mut schemas {
                let breakages = if is_contributor {
                    compatibility::contributor(
                        schema,
                        contributors
                            .iter()
                            .find(|listed| listed.descriptor.id == name),
                    )
                } else {
                    compatibility::stored_type(
                        schema,
                        types.iter().find(|stored| stored.name() == name),
                    )
                };
                review.note_breakages(schema, breakages);
            }
            if let Some(today) = today {
                review.put_first(today, &mut schemas);
            }
            review.groups.push(schemas);
        }
        Ok(review)
    }

    /// Notes those that `schema` has not accepted yet, and then has it accept exactly these.
    fn note_breakages(&mut self, schema: &mut Schema, breakages: compatibility::Breakages) {
        let all = breakages.keys().cloned().collect();
        if schema.accepted != all {
            self.changes.push(format!(
                "{}: what is accepted has changed",
                write::heading(schema)
            ));
        }
        let new = breakages
            .into_iter()
            .filter(|(breakage, _)| !schema.accepted.contains(breakage));
        self.breaking
            .extend(new.map(|(breakage, explanation)| (breakage.1, explanation)));
        schema.accepted = all;
    }

    /// Makes today's schema the newest of its group, and notes the change if it was not.
    fn put_first(&mut self, today: Schema, schemas: &mut Vec<Schema>) {
        let heading = write::heading(&today);
        match schemas.first() {
            Some(newest) if newest.is_same(&today) => return,
            Some(newest) if write::heading(newest) == heading => {
                let changes = write::changes(&newest.layout, &today.layout);
                self.changes
                    .push(format!("{heading}: {}", changes.join(", ")));
            }
            _ => self.changes.push(format!("{heading} is new")),
        }
        schemas.retain(|schema| !schema.is_same(&today));
        schemas.insert(0, today);
    }
}

fn current_schemas(
    types: &[StoredType<'_>],
    contributors: &[Listing],
    samples: &Samples,
) -> Result<Vec<Schema>, Failure> {
    let (mut schemas, mut problems) = (Vec::new(), Vec::new());
    for stored in types {
        let (name, redirected) = (stored.name(), stored.migrations().type_name(stored.name()));
        match current::schema(stored, samples) {
            Ok(_) if name != redirected => problems.push(format!(
                "{name}: `rename_type` sends this name to {redirected:?}, so what is saved under it never comes back; choose another name"
            )),
            Ok(schema) => schemas.push(schema),
            Err(problem) => problems.push(format!("{name}: {problem}")),
        }
    }
    if !problems.is_empty() {
        return Err(Failure::new("some types cannot be locked", problems));
    }
    schemas.extend(contributors.iter().map(|Listing { descriptor, .. }| {
        let kind = match descriptor.requirement {
            Requirement::Required => Kind::RequiredContributor,
            Requirement::Optional => Kind::OptionalContributor,
        };
        Schema::new(kind, &descriptor.id, descriptor.schema)
    }));
    Ok(schemas)
}
