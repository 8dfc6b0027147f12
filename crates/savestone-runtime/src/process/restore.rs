//! Replacing the running game with a prepared save, one boundary at a time.

use std::cmp::Reverse;

use savestone_serial::{Code, ImportReport};

use super::{
    Advance, Boundary, Progress, Tick,
    load::refuse_locked,
    loader::{Loader, Turn, reset_unrecorded},
};
use crate::{
    Engine, PreparedLoad, Purpose, RuntimeError, Selection,
    model::{Newcomers, check_byte_version},
    prepare::Resources,
    registry::Decoded,
    world::Created,
};

enum Next<E: Engine> {
    Validate(Box<PreparedLoad>),
    Create(Box<PreparedLoad>),
    Fill(Created<E>, Vec<DueResource>),
    ObjectModels,
    LastModels,
    Announce,
}

pub(crate) struct Restore<E: Engine> {
    next: Next<E>,
    loader: Loader,
    restored: Vec<E::Entity>,
}

impl<E: Engine> Restore<E> {
    pub(crate) fn new(prepared: PreparedLoad) -> Self {
        Self {
            next: Next::Validate(Box::new(prepared)),
            loader: Loader::default(),
            restored: Vec::new(),
        }
    }

    pub(crate) fn has_touched_the_game(&self) -> bool {
        !matches!(self.next, Next::Validate(_))
    }

    pub(crate) fn advance(&mut self, tick: &mut Tick<'_, E>) -> Result<Advance, RuntimeError> {
        let (next, boundary) = match std::mem::replace(&mut self.next, Next::Announce) {
            Next::Validate(prepared) => {
                validate(&prepared, tick)?;
                E::begin_restore(tick.host.world);
                (Next::Create(prepared), Boundary::BeforeActorRestore)
            }
            Next::Create(prepared) => (
                self.create(*prepared, tick),
                Boundary::AfterActorCreationBeforeProperties,
            ),
            Next::Fill(created, resources) => {
                self.fill(created, resources, tick);
                self.next = Next::ObjectModels;
                return self.advance(tick);
            }
            Next::ObjectModels if self.load_models(Turn::Priority(Reverse(i32::MIN)), tick) => {
                (Next::LastModels, Boundary::AfterActorPropertyRestore)
            }
            Next::LastModels if self.load_models(Turn::Last, tick) => {
                (Next::Announce, Boundary::FinalPostRestore)
            }
            waiting @ (Next::ObjectModels | Next::LastModels) => {
                self.next = waiting;
                let models = self.loader.progress();
                return Ok(Advance::Working(Progress {
                    done: models.done + 1,
                    total: models.total + 1,
                }));
            }
            Next::Announce => {
                self.restored
                    .retain(|&entity| E::contains(tick.host.world, entity));
                tick.announce(&self.restored);
                return Ok(Advance::Loaded);
            }
        };
        self.next = next;
        Ok(Advance::Boundary(boundary))
    }

    fn load_models(&mut self, until: Turn, tick: &mut Tick<'_, E>) -> bool {
        let (models, mut stage) = tick.stage();
        self.loader.advance(until, models, &mut stage)
    }

    /// Takes in the records, refreshes the static models, and makes the actors exist.
    fn create(&mut self, prepared: PreparedLoad, tick: &mut Tick<'_, E>) -> Next<E> {
        let game = &mut *tick.game;
        tick.report.notes.append(&prepared.notes, "");
        (game.unknown_sections, game.stored_versions) =
            (prepared.unknown_sections, prepared.versions);
        (game.statics.records, game.statics.unapplied) = (prepared.statics, prepared.unreadable);
        game.models
            .replace_records(prepared.objects, |has_record| has_record);
        game.models.waiting = game.models.records.keys().cloned().collect();
        self.loader.states = prepared.states;

        // The preparation has reported on these records already.
        let notes = std::mem::take(&mut tick.report.notes);
        tick.refresh_statics(|_| true);
        tick.report.notes = notes;
        tick.game.statics.reset_unapplied(&tick.registry.migrations);
        // The level callback may need resources, and those that hold no entities can come first.
        let (early, resources) = order_resources(prepared.resources, tick);
        restore_resources(early, tick);

        let (world, notes) = (&mut tick.game.world, &mut tick.report.notes);
        let created = world.replace(
            tick.host.world,
            tick.registry,
            (prepared.atlas, prepared.regions),
            !prepared.is_new_game,
            notes,
        );

        // The objects of actors have no components yet, so their records come after the filling.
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
        Next::Fill(created, resources)
    }

    fn fill(&mut self, created: Created<E>, resources: Vec<DueResource>, tick: &mut Tick<'_, E>) {
        restore_resources(resources, tick);
        self.restored = tick.game.world.fill(
            tick.host.world,
            tick.registry,
            created,
            &mut tick.report.notes,
        );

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

/// A resource's place in the registry, and its stored value.
type DueResource = (usize, Option<Decoded>);

/// Every registered resource: those that can come before the actors, and those that need them.
fn order_resources<E: Engine>(
    mut stored: Resources,
    tick: &Tick<'_, E>,
) -> (Vec<DueResource>, Vec<DueResource>) {
    let mut resources: Vec<_> = tick.registry.resources.iter().enumerate().collect();
    resources.sort_by_key(|(_, resource)| !resource.is_restored_first());
    let (mut early, mut late) = (Vec::new(), Vec::new());
    for (index, resource) in resources {
        let mut value = stored.remove(&index);
        if resource.needs_actors(value.as_mut()) {
            late.push((index, value));
        } else {
            early.push((index, value));
        }
    }
    (early, late)
}

fn restore_resources<E: Engine>(resources: Vec<DueResource>, tick: &mut Tick<'_, E>) {
    let (game, notes) = (&mut *tick.game, &mut tick.report.notes);
    for (index, value) in resources {
        if !game
            .world
            .restore_resource(tick.host.world, tick.registry, index, value, notes)
        {
            let name = &*tick.registry.resources[index].schema().name;
            notes.add_skipped(
                Code::NOT_ALLOWED,
                name,
                "was refused by its conversion; its record is kept",
            );
            game.statics.unapplied.insert(name.to_owned());
        }
    }
}
