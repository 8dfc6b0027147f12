//! Replacing the running game with a prepared save, one boundary at a time.

use std::{cmp::Reverse, mem::take};

use savestone_serial::{Code, ImportReport};

use super::{
    models::{Loader, Turn, reset_unrecorded},
    partial::refuse_locked,
    prepare::{PreparedLoad, Resources},
};
use crate::{
    Boundary, Engine, Progress, Purpose, RuntimeError, Selection,
    error::attempt,
    model::{Newcomers, check_byte_version},
    progress::Advance,
    schema::Decoded,
    state::Tick,
    world::Created,
};

#[derive(Clone, Copy)]
enum Task {
    Validate,
    /// Lets other systems restore their part.
    StopAt(Boundary),
    TakeRecords,
    RefreshStatics,
    EarlyResources,
    CreateActors,
    AddUnownedModels,
    LateResources,
    FillActors,
    AddModels,
    LoadModels(Turn),
    Announce,
}

/// A task that panics is not tried again, and the restore goes on with the next. So every boundary is
/// reached, and no other part is left with the state of the game before.
const TASKS: &[Task] = &[
    Task::Validate,
    Task::StopAt(Boundary::BeforeActorRestore),
    Task::TakeRecords,
    Task::RefreshStatics,
    // The level callback may need resources, and those that hold no entities can come first.
    Task::EarlyResources,
    Task::CreateActors,
    Task::AddUnownedModels,
    Task::StopAt(Boundary::AfterActorCreationBeforeProperties),
    Task::LateResources,
    Task::FillActors,
    Task::AddModels,
    Task::LoadModels(Turn::Priority(Reverse(i32::MIN))),
    Task::StopAt(Boundary::AfterActorPropertyRestore),
    Task::LoadModels(Turn::Last),
    Task::StopAt(Boundary::FinalPostRestore),
    Task::Announce,
];

pub(crate) struct Restore<E: Engine> {
    /// An index into [`TASKS`].
    next: usize,
    has_touched_the_game: bool,
    /// Each task takes its part out.
    prepared: PreparedLoad,
    late_resources: Vec<DueResource>,
    created: Created<E>,
    loader: Loader,
    restored: Vec<E::Entity>,
}

impl<E: Engine> Restore<E> {
    pub(crate) fn new(prepared: PreparedLoad) -> Self {
        Self {
            next: 0,
            has_touched_the_game: false,
            prepared,
            late_resources: Vec::new(),
            created: Created::default(),
            loader: Loader::default(),
            restored: Vec::new(),
        }
    }

    pub(crate) fn has_touched_the_game(&self) -> bool {
        self.has_touched_the_game
    }

    pub(crate) fn advance(&mut self, tick: &mut Tick<'_, E>) -> Result<Advance<()>, RuntimeError> {
        while let Some(&task) = TASKS.get(self.next) {
            self.next += 1;
            match task {
                Task::Validate => {
                    validate(&self.prepared, tick)?;
                    E::begin_restore(tick.host.world);
                    self.has_touched_the_game = true;
                }
                Task::StopAt(boundary) => return Ok(Advance::Boundary(boundary)),
                Task::TakeRecords => self.take_records(tick),
                Task::RefreshStatics => refresh_statics(tick),
                Task::EarlyResources => {
                    let early;
                    (early, self.late_resources) =
                        order_resources(take(&mut self.prepared.resources), tick);
                    restore_resources(early, tick);
                }
                Task::CreateActors => self.create_actors(tick),
                Task::AddUnownedModels => self.add_unowned_models(tick),
                Task::LateResources => restore_resources(take(&mut self.late_resources), tick),
                Task::FillActors => self.fill_actors(tick),
                Task::AddModels => self.add_models(tick),
                Task::LoadModels(until) => {
                    let (models, mut stage) = tick.stage();
                    if !self.loader.advance(until, models, &mut stage) {
                        self.next -= 1;
                        let models = self.loader.progress();
                        return Ok(Advance::Working(Progress {
                            done: models.done + 1,
                            total: models.total + 1,
                        }));
                    }
                }
                Task::Announce => {
                    self.restored
                        .retain(|&entity| E::contains(tick.host.world, entity));
                    tick.announce(&self.restored);
                }
            }
        }
        Ok(Advance::Done(()))
    }

    pub(crate) fn end(self, tick: &mut Tick<'_, E>) {
        self.loader.end_all(&mut tick.game.models);
    }

    fn take_records(&mut self, tick: &mut Tick<'_, E>) {
        let (game, prepared) = (&mut *tick.game, &mut self.prepared);
        tick.report.notes.append(&prepared.notes, "");
        game.unknown_sections = take(&mut prepared.unknown_sections);
        game.stored_versions = take(&mut prepared.versions);
        game.statics.records = take(&mut prepared.statics);
        game.statics.unapplied = take(&mut prepared.unreadable);
        game.models
            .replace_records(take(&mut prepared.objects), |_| true);
        game.models.waiting = game.models.records.keys().cloned().collect();
        self.loader.states = take(&mut prepared.states);
        // Last, since a model's `Drop` may panic.
        game.models.retain_models(|has_record| has_record);
    }

    fn create_actors(&mut self, tick: &mut Tick<'_, E>) {
        let prepared = &mut self.prepared;
        self.created = tick.game.world.replace(
            tick.host.world,
            tick.registry,
            (take(&mut prepared.atlas), take(&mut prepared.regions)),
            !prepared.is_new_game,
            &mut tick.report.notes,
        );
    }

    /// The objects of actors have no components yet, so their records come after the filling.
    fn add_unowned_models(&mut self, tick: &mut Tick<'_, E>) {
        let (models, mut stage) = tick.stage();
        let unowned = models
            .records
            .iter()
            .filter(|(_, record)| record.owner.is_none());
        let unowned: Vec<_> = unowned.map(|(key, _)| key.clone()).collect();
        if !unowned.is_empty() {
            let found = models.find(Purpose::Load, &Selection::all_models(), &stage);
            for key in &unowned {
                self.loader.add(key, &found, models, &mut stage);
            }
        }
    }

    fn fill_actors(&mut self, tick: &mut Tick<'_, E>) {
        self.restored = tick.game.world.fill(
            tick.host.world,
            tick.registry,
            take(&mut self.created),
            &mut tick.report.notes,
        );
    }

    fn add_models(&mut self, tick: &mut Tick<'_, E>) {
        let (models, mut stage) = tick.stage();
        let mut found = models.find(Purpose::Load, &Selection::all_models(), &stage);
        let is_live = |owner| stage.world.entity(owner).is_some();
        let due = models.records.iter().filter(|(key, record)| {
            found.objects.contains_key(*key) || record.owner.is_some_and(is_live)
        });
        for key in due.map(|(key, _)| key.clone()).collect::<Vec<_>>() {
            self.loader.add(&key, &found, models, &mut stage);
        }
        self.loader.states.clear();
        self.loader.drop_orphans(models, &mut stage);
        models.newcomers =
            Newcomers::knowing(found.objects.values().map(|(object, _)| object.clone()));
        reset_unrecorded(&found, models, &mut stage);
        stage.report.collected = found.objects.len();
        stage.report.deferred =
            models.records.len() - self.loader.progress().total.min(models.records.len());
        stage.report.failed.append(&mut found.failures);
    }
}

/// The checks that need the game, and change nothing in it.
pub(crate) fn validate<E: Engine>(
    prepared: &PreparedLoad,
    tick: &mut Tick<'_, E>,
) -> Result<(), RuntimeError> {
    tick.game.statics.check_unlocked()?;
    let (models, stage) = tick.stage();
    let mut found = models.find(Purpose::Load, &Selection::all_models(), &stage);
    refuse_locked(&mut found)?;
    for (key, (object, _)) in &found.objects {
        if let Some(stored) = prepared.objects.get(key) {
            // With best effort, the model fails when its turn comes.
            let checked = check_byte_version(key, &stored.record, object, &stage.host);
            prepared
                .tolerance
                .absorb(checked, &mut ImportReport::new())?;
        }
    }
    Ok(())
}

fn refresh_statics<E: Engine>(tick: &mut Tick<'_, E>) {
    // The preparation has reported on these records already.
    let notes = take(&mut tick.report.notes);
    tick.refresh_statics(|_| true);
    tick.report.notes = notes;
    tick.game.statics.reset_unapplied(&tick.registry.migrations);
}

/// A resource's place in the registry, and its stored value.
type DueResource = (usize, Option<Decoded>);

/// Every registered resource: those that can come before the actors, and those that need them.
fn order_resources<E: Engine>(
    mut stored: Resources,
    tick: &mut Tick<'_, E>,
) -> (Vec<DueResource>, Vec<DueResource>) {
    let mut resources: Vec<_> = tick.registry.resources.iter().enumerate().collect();
    resources.sort_by_key(|(_, resource)| !resource.is_restored_first());
    let (mut early, mut late) = (Vec::new(), Vec::new());
    for (index, resource) in resources {
        let mut value = stored.remove(&index);
        let step = format!("restoring {:?}", resource.schema().name);
        let needs_actors = attempt(&mut tick.report.notes, &step, |_| {
            resource.needs_actors(value.as_mut())
        });
        if needs_actors.unwrap_or(true) {
            late.push((index, value));
        } else {
            early.push((index, value));
        }
    }
    (early, late)
}

/// Each is an attempt of its own, or one panic would leave the later ones those of the game before.
fn restore_resources<E: Engine>(resources: Vec<DueResource>, tick: &mut Tick<'_, E>) {
    let (game, registry, notes) = (&mut *tick.game, tick.registry, &mut tick.report.notes);
    for (index, value) in resources {
        let name = &*registry.resources[index].schema().name;
        let mut restore = |value| {
            attempt(notes, &format!("restoring {name:?}"), |notes| {
                (game.world).restore_resource(tick.host.world, registry, index, value, notes)
            })
        };
        match restore(value) {
            Some(true) => continue,
            Some(false) => {
                let text = "was refused by its conversion; its record is kept";
                notes.add_skipped(Code::NOT_ALLOWED, name, text);
            }
            // As after a refusal, the game is told that there is none.
            None => _ = restore(None),
        }
        game.statics.unapplied.insert(name.to_owned());
    }
}
