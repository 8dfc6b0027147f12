//! Storing one placed actor whose entity is about to go, although the actor is not destroyed.

use savestone_serial::PersistentId;

use crate::{
    Engine, Marks, RuntimeError,
    schema::TypeTable,
    stored::{CLASS, MARKER, PendingRecords, REGISTERED, Row},
    world::{encode::CaptureSource, types::WorldTypes},
};

/// Adds the actor's components and marks to what is carried for it. Its links are left to the level
/// data that places it again, since their other ends may be gone already.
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
    for column in types.components() {
        match column.capture_one(source, entity) {
            Ok(row) => {
                rows.extend(row);
                saved_types.push(&column.schema().name);
            }
            Err(error) => outcome = outcome.and(Err(error)),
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
