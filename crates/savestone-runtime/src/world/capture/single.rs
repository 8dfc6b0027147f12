//! Storing one placed actor whose entity is about to go, although the actor is not destroyed.

use savestone_serial::PersistentId;

use crate::{
    Engine, Marks, RuntimeError,
    schema::TypeTable,
    stored::{CLASS, Link, MARKER, PendingRecords, REGISTERED, Row},
    world::{encode::CaptureSource, types::WorldTypes},
};

/// Adds the actor's components, marks and links to other actors to what is carried for it.
///
/// A component that cannot be saved is left to level data too, and the first such error is returned.
pub(crate) fn carry_actor<E: Engine>(
    source: &CaptureSource<'_, E>,
    (table, types): (&TypeTable, &WorldTypes<E>),
    (id, entity): (PersistentId, E::Entity),
    marks: Marks<'_>,
    pending: &mut PendingRecords,
) -> Result<(), RuntimeError> {
    let (mut rows, mut saved_types, mut outcome) = (Vec::new(), vec![CLASS], Ok(()));
    for column in types
        .components()
        .iter()
        .filter(|it| !it.schema().is_built_in)
    {
        match column.capture_one(source, entity) {
            Ok(row) => {
                rows.extend(row);
                saved_types.push(&column.schema().name);
            }
            Err(error) => outcome = outcome.and(Err(error)),
        }
    }
    for (name, relation) in types.relations() {
        let target = relation.target_of(source.world, entity);
        if let target @ Some(_) = target.and_then(|target| source.actors.referenced_id(target)) {
            rows.push(Row::own(name, &Link { target, order: 0 }, source.limits)?);
        }
    }
    rows.push(Row::own(REGISTERED, &saved_types, source.limits)?);
    if let Some(class) = marks.class {
        rows.push(Row::own(CLASS, &class, source.limits)?);
    }
    if let Some(region) = marks.region {
        rows.push(Row::own(MARKER, &Some(region.as_str()), source.limits)?);
    }
    let today = |row: &Row| table.migrations().type_name(&row.type_name).to_owned();
    let is_superseded = |old: &Row| rows.iter().any(|new| *new.type_name == *today(old));
    let kept = pending
        .rows(id)
        .iter()
        .filter(|old| *old.type_name == *REGISTERED || !is_superseded(old));
    let kept: Vec<_> = kept.cloned().collect();
    pending.forget(id);
    pending.carry(kept.into_iter().chain(rows).map(|row| (id, row)));
    outcome
}
