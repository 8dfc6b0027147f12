//! Leaving a region: its models are saved, and then its actors are captured and removed.

use foldhash::HashSet;
use savestone_format::RegionName;

use super::models::Saver;
use crate::{
    Engine, Purpose, RuntimeError, Selection, Tolerance,
    error::guarded,
    model::{find_objects, release_unloaded},
    state::Tick,
    world::{refresh_changed, stream_out},
};

pub(crate) fn leave_region<E: Engine>(
    tick: &mut Tick<'_, E>,
    region: &RegionName,
    tolerance: Tolerance,
) -> Result<(), RuntimeError> {
    let slot = tick.game.regions.slot(region);
    let mut marks = refresh_changed(&mut tick.world(), slot);
    let actors = slot
        .into_iter()
        .flat_map(|slot| tick.game.actors.in_region(slot));
    let actors: HashSet<_> = actors.map(|actor| actor.entity).collect();

    let models = &mut tick.models();
    let mut found = find_objects(models, Purpose::Save, &Selection::all_models());
    found.keep_only(|entity| actors.contains(&entity));
    let keys: Vec<_> = found.objects.keys().cloned().collect();
    let mut saver = Saver::default();
    saver.add(found, models);
    saver.advance(models);
    saver.capture(models);
    if tolerance == Tolerance::Strict
        && let Some(failure) = tick.report.failed.pop()
    {
        return Err(RuntimeError::Model(Box::new(failure)));
    }
    if !keys.is_empty() {
        // The hooks of models may have changed the world since the refresh.
        marks = refresh_changed(&mut tick.world(), slot);
    }

    let file = tick.budget.settings.file.clone();
    stream_out(&mut tick.world(), region, &marks, tolerance, &file)?;
    tick.report.actors = actors.len();
    let release = || release_unloaded(&mut tick.models(), keys);
    let released = guarded(|| "dropping models".to_owned(), release);
    tick.report.note_panic(released);
    Ok(())
}
