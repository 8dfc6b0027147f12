//! Writing the records that belong to no object: static models, values and resources.

use savestone_serial::{Code, ImportReport};

use crate::{
    Engine, FailureKind, ModelFailure, RecordType, RuntimeError, global_region,
    model::Statics,
    state::Tick,
    world::{CaptureRules, CaptureSource},
};

pub(super) fn write_statics<E: Engine>(tick: &mut Tick<'_, E>) {
    let (migrations, limits) = (tick.registry.table.migrations(), tick.limits());
    let write = |statics: &mut Statics, name: &str, notes: &mut ImportReport| {
        if !statics.is_unapplied(name) {
            return statics.write(name, migrations, &limits).map(drop);
        }
        let text =
            "was not loaded, so its stored record is kept; call `save_static_model` to replace it";
        notes.add_warning(Code::NOT_LOADED, name, text);
        Ok(())
    };
    let statics = &mut tick.game.statics;
    statics.for_each_requested(|_| true, FailureKind::Hook, tick.report, write);
}

/// Fails each value that was put under one declaration, and that a later one cannot read.
pub(super) fn check_redeclared<E: Engine>(tick: &mut Tick<'_, E>) {
    let (statics, table) = (&tick.game.statics, &tick.registry.table);
    for schema in table.redeclared() {
        let (name, notes) = (&*schema.name, &mut ImportReport::new());
        // What a load could not read, or could not open, is carried as it is.
        if !statics.is_unapplied(name)
            && let Ok(Some(record)) = statics.open(name, &tick.limits())
            && let Err(cause) = schema.decode_static(table.migrations(), &record, notes)
        {
            let failure = ModelFailure::new(RecordType::Static, name, FailureKind::Record, cause);
            tick.report.failed.push(failure);
        }
    }
}

/// Says what the game has lost by replacing values that no load had read. After a failure it says so
/// again, since this save may then be refused.
pub(super) fn report_losses<E: Engine>(tick: &mut Tick<'_, E>) {
    let losses = &mut tick.game.statics.unread.losses;
    tick.report.notes.append(losses, "");
    if tick.report.failed.is_empty() {
        *losses = ImportReport::new();
    }
}

pub(super) fn capture_resources<E: Engine>(
    tick: &mut Tick<'_, E>,
    rules: CaptureRules,
) -> Result<(), RuntimeError> {
    let source = CaptureSource::new(tick.host.world, &tick.game.actors, &tick.registry.table);
    let (statics, notes) = (&mut tick.game.statics, &mut tick.report.notes);
    let migrations = tick.registry.table.migrations();
    for resource in tick.registry.world.resources() {
        let name = &*resource.schema().name;
        match resource.capture(&source, &global_region(), &rules.limits, notes) {
            Ok(Some(record)) => {
                statics.store(record, resource.schema(), migrations, &rules.limits);
            }
            Ok(None) if statics.is_unapplied(name) => {}
            Ok(None) => statics.remove(name),
            // Its last record stays.
            Err(error) => rules.leave_out(error, notes)?,
        }
    }
    Ok(())
}
