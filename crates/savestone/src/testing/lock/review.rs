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
    compatibility,
    current::{self, Current},
    dialogues::{self, Dialogues},
    marks::idle_steps,
    schema::{Breakages, Kind, Lock, Revision, Schema},
    write,
};
use crate::{Session, testing::Failure};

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
    /// Whether `groups` says more than the lock about what has not changed. A refresh writes that,
    /// but a check does not ask for it, so that a lock stays good when Savestone is updated.
    pub(super) has_more_detail: bool,
}

impl Review {
    /// `locked` is `None` if nothing was released yet.
    pub(super) fn new<E: Engine>(
        session: &mut Session<'_, E>,
        samples: &Samples,
        locked: Option<&Lock>,
    ) -> Result<Self, Failure> {
        let revision = locked.map_or(Revision::Second, |lock| lock.revision);
        let (locked_dialogues, locked_data): (Vec<_>, Vec<_>) =
            (locked.iter().flat_map(|lock| &lock.schemas)).partition(|schema| schema.is_dialogue());
        let contributors = (session.saves().contributors().listing())
            .map_err(|cause| Failure::caused("the contributors cannot be listed", cause))?;
        let graphs = match dialogues::of_game(session, &contributors) {
            // The first revision did not need the game to lend its director.
            Err(_) if revision == Revision::First => None,
            graphs => graphs?,
        };
        let saves = session.saves();
        let migrations = saves.manager().migrations().clone();
        let types = stored_types(saves.register());
        let key_of = |schema: &Schema| match schema.is_contributor() {
            true => (true, schema.name.clone()),
            false => (false, migrations.type_name(&schema.name).to_owned()),
        };

        let mut groups = BTreeMap::<GroupKey, (Option<Current>, Vec<Schema>)>::new();
        for schema in locked_data {
            groups
                .entry(key_of(schema))
                .or_default()
                .1
                .push(schema.clone());
        }
        for current in current_schemas(&types, &contributors, samples)? {
            let schema = &current.schema;
            let (today, earlier) = groups
                .entry((schema.is_contributor(), schema.name.clone()))
                .or_default();
            if schema.is_contributor() && earlier.is_empty() && locked.is_some() {
                earlier.push(Schema::new(Kind::AbsentContributor, &schema.name, 0));
            }
            *today = Some(current);
        }
        if groups.is_empty() {
            let problem = "the setup must register every saved type; declare those that are only `put` with `Registry::value`";
            return Err(Failure::new(
                "there is nothing to lock",
                vec![problem.to_owned()],
            ));
        }

        let known = groups
            .values()
            .flat_map(|(today, earlier)| today.iter().map(|it| &it.schema).chain(earlier));
        let idle = idle_steps(
            &migrations,
            known.map(|schema| (&*schema.name, &schema.layout)),
        );
        if !idle.is_empty() && revision != Revision::First {
            return Err(Failure::new("some steps belong to no type", idle));
        }

        let mut review = Self {
            has_more_detail: revision == Revision::First,
            ..Self::default()
        };
        for ((is_contributor, name), (today, mut schemas)) in groups {
            let listing = contributors.iter().find(|it| it.descriptor.id == name);
            let stored = types.iter().find(|stored| stored.name() == name);
            let stored = stored.zip(today.as_ref().map(|today| &today.schema.layout));
            let breakages = |schema: &Schema, revision| match is_contributor {
                true => compatibility::contributor(schema, listing),
                // A merge takes it in.
                false if stored.is_none() && migrations.regroups(&name, schema.version) => {
                    Breakages::new()
                }
                false => compatibility::stored_type(schema, stored, revision),
            };
            let broken_before = review.breaking.len();
            for schema in &mut schemas {
                review.note_breakages(schema, breakages(schema, revision));
                if revision == Revision::First {
                    // What the lock could not tell is taken to have always been as it is today.
                    schema.accepted = breakages(schema, Revision::Second).into_keys().collect();
                }
            }
            if let Some(Current { schema, coarse }) = today {
                if let Some(newest) = schemas.first_mut()
                    && review.breaking.len() == broken_before
                    && newest.is_same(&coarse)
                    && !newest.is_same(&schema)
                {
                    (*newest, review.has_more_detail) = (schema.clone(), true);
                }
                review.put_first(schema, &mut schemas);
            }
            review.groups.push(schemas);
        }
        review.add_dialogues(&locked_dialogues, graphs.as_deref(), revision);
        Ok(review)
    }

    /// A dialogue has one block, which gains today's ids and never loses any.
    fn add_dialogues(
        &mut self,
        locked: &[&Schema],
        today: Option<&dyn Dialogues>,
        revision: Revision,
    ) {
        let mut blocks = BTreeMap::new();
        for &schema in locked {
            let mut schema = schema.clone();
            let breakages = dialogues::breakages(&schema, today);
            self.note_breakages(&mut schema, breakages);
            blocks.insert(schema.name.clone(), schema);
        }
        for (name, ids) in today.map(Dialogues::ids).unwrap_or_default() {
            let new = Schema::new(Kind::Dialogue, &name, 0);
            let block = blocks.entry(name).or_insert(new);
            let added: Vec<_> = ids.difference(&block.ids).map(write::id).collect();
            if !added.is_empty() && revision != Revision::First {
                self.changes
                    .push(format!("{}: {}", write::heading(block), added.join(", ")));
            }
            block.ids.extend(ids);
        }
        self.groups
            .extend(blocks.into_values().map(|block| vec![block]));
    }

    /// Notes those that `schema` has not accepted yet, and then has it accept exactly these.
    fn note_breakages(&mut self, schema: &mut Schema, breakages: Breakages) {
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
) -> Result<Vec<Current>, Failure> {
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
        Schema::new(kind, &descriptor.id, descriptor.schema).into()
    }));
    Ok(schemas)
}
