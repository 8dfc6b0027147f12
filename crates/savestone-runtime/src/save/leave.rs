//! Leaving a region: its models are saved, and then its actors are captured and removed.

use savestone_format::RegionName;

use super::models::Saver;
use crate::{
    Engine, Purpose, RuntimeError, Selection, Tolerance, error::attempt, state::Tick,
    world::Omissions,
};

pub(crate) fn leave_region<E: Engine>(
    tick: &mut Tick<'_, E>,
    region: &RegionName,
    tolerance: Tolerance,
) -> Result<(), RuntimeError> {
    let mut census = tick.game.world.take_census(tick.host.world, tick.registry);
    let actors = tick.game.world.actors_in(region);

    let (models, mut stage) = tick.stage();
    let mut found = models.find(Purpose::Save, &Selection::all_models(), &stage);
    found.keep_only(|entity| actors.contains(&entity));
    let keys: Vec<_> = found.objects.keys().cloned().collect();
    let mut saver = Saver::new();
    saver.add(found, models, &mut stage);
    saver.advance(models, &mut stage);
    saver.capture(models, &mut stage);
    if tolerance == Tolerance::Strict
        && let Some(failure) = tick.report.failed.pop()
    {
        return Err(RuntimeError::Model(Box::new(failure)));
    }
    if !keys.is_empty() {
        // Hooks have had the world in their hands.
        census = tick.game.world.take_census(tick.host.world, tick.registry);
    }

    let file = &tick.budget.settings.file;
    tick.game.world.leave(
        tick.host.world,
        tick.registry,
        (region, &census),
        file,
        &mut Omissions {
            tolerance,
            limits: file.limits,
            report: &mut tick.report.notes,
        },
    )?;
    tick.report.actors = actors.len();
    attempt(&mut tick.report.notes, "dropping models", |_| {
        tick.game.models.set_aside(keys, &tick.game.world)
    });
    Ok(())
}
