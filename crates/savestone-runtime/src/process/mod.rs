//! Saves and loads, as work that is done over several ticks.

mod arrival;
mod load;
mod loader;
mod readiness;
mod report;
mod restore;
mod save;
mod saver;

use savestone_format::UnknownSection;
use savestone_serial::{Code, ImportReport};

pub use self::report::{FailureKind, ModelFailure, ProcessReport, Progress};
pub(crate) use self::{
    arrival::Arrival,
    load::{PartLoad, Source},
    restore::{Restore, validate},
    save::Save,
    saver::Saver,
};
use crate::{
    Engine, Host, RecordType, Registry, RuntimeError, Selection, Snapshot,
    error::{attempt, guarded},
    model::{Models, Stage, Statics},
    settings::Budget,
    versions::StoredVersions,
    world::{Atlas, WorldState},
};

/// Names a save or load that a manager has started.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ProcessId(pub(crate) u64);

/// A point in a restore at which the manager stops, so that other systems can restore their part.
/// The `savestone` crate runs the contributors' `Phase` of the same name there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Boundary {
    /// Everything is checked, and nothing is touched yet. There is no way back from here.
    BeforeActorRestore,
    /// Static models are loaded and actors exist, without their saved components.
    AfterActorCreationBeforeProperties,
    /// Components, links and object models are applied.
    AfterActorPropertyRestore,
    /// The models without an object are applied too.
    FinalPostRestore,
}

/// What a tick came to.
#[derive(Debug)]
#[non_exhaustive]
pub enum Step {
    /// No process is waiting.
    Idle,
    /// The process needs another frame.
    Working(ProcessId, Progress),
    /// A restore has reached a boundary. Tick again, in the same frame, to go on.
    Boundary(ProcessId, Boundary),
    /// The process has ended. After an error, the game is as it was. A panic in the game's code is
    /// such an error, or once the game is touched, an error in the report.
    Finished(ProcessId, Result<Box<Finished>, RuntimeError>),
}

/// The result of a process that ran to its end.
#[derive(Debug)]
#[non_exhaustive]
pub struct Finished {
    /// What it did, and which models failed.
    pub report: ProcessReport,
    /// What a save has captured.
    pub snapshot: Option<Snapshot>,
}

/// Where a process stands after a tick.
pub(crate) enum Advance {
    Working(Progress),
    Boundary(Boundary),
    Loaded,
    Saved(Box<Snapshot>),
}

/// All that a manager knows of the running game.
pub(crate) struct Game<E: Engine> {
    pub(crate) world: WorldState<E>,
    pub(crate) models: Models<E>,
    pub(crate) statics: Statics,
    pub(crate) unknown_sections: Vec<UnknownSection>,
    pub(crate) stored_versions: StoredVersions,
}

impl<E: Engine> Game<E> {
    pub(crate) fn new() -> Self {
        Self {
            world: WorldState::new(Atlas::default()),
            models: Models::new(),
            statics: Statics::default(),
            unknown_sections: Vec::new(),
            stored_versions: StoredVersions::default(),
        }
    }
}

/// What a process has to work with during one tick.
pub(crate) struct Tick<'a, E: Engine> {
    pub(crate) game: &'a mut Game<E>,
    pub(crate) host: Host<'a, E>,
    pub(crate) registry: &'a Registry<E>,
    pub(crate) budget: Budget,
    pub(crate) report: &'a mut ProcessReport,
}

impl<E: Engine> Tick<'_, E> {
    pub(crate) fn stage(&mut self) -> (&mut Models<E>, Stage<'_, E>) {
        let stage = Stage {
            host: self.host.reborrow(),
            world: &self.game.world,
            registry: self.registry,
            budget: &self.budget,
            report: self.report,
        };
        (&mut self.game.models, stage)
    }

    /// Whether keys may depend on ids that actors have yet to get. A few listed objects should not
    /// cost a pass over the world.
    fn needs_census(&self, selection: &Selection<E>) -> bool {
        selection.listed().is_none_or(|objects| {
            let mut entities = objects.iter().filter_map(crate::Object::entity);
            entities.any(|entity| self.game.world.id(entity).is_none())
        })
    }

    fn write_statics(&mut self) {
        let limits = self.budget.settings.file.limits;
        self.for_each_static(FailureKind::Hook, |_| true, |statics, name, registry, notes| {
            if statics.unapplied.contains(name) {
                let text = "was not loaded, so its stored record is kept; call `save_static_model` to replace it";
                notes.add_warning(Code::NOT_LOADED, name, text);
                return Ok(());
            }
            statics.write(name, &registry.migrations, &limits).map(drop)
        });
    }

    fn refresh_statics(&mut self, chosen: impl Fn(&str) -> bool) {
        let limits = self.budget.settings.file.limits;
        self.for_each_static(
            FailureKind::Record,
            chosen,
            |statics, name, registry, notes| {
                statics.refresh(name, &registry.migrations, &limits, notes)
            },
        );
    }

    fn for_each_static(
        &mut self,
        kind: FailureKind,
        chosen: impl Fn(&str) -> bool,
        work: impl Fn(&mut Statics, &str, &Registry<E>, &mut ImportReport) -> Result<(), RuntimeError>,
    ) {
        self.report.static_models = 0;
        self.report
            .failed
            .retain(|failure| failure.record_type != RecordType::Static);
        for name in self
            .game
            .statics
            .requested()
            .into_iter()
            .filter(|name| chosen(name))
        {
            match work(
                &mut self.game.statics,
                &name,
                self.registry,
                &mut self.report.notes,
            ) {
                Ok(()) => self.report.static_models += 1,
                Err(cause) => self.report.failed.push(ModelFailure::new(
                    RecordType::Static,
                    &name,
                    kind,
                    cause,
                )),
            }
        }
    }

    /// Tells the engine and the game that these actors are in place.
    fn announce(&mut self, restored: &[E::Entity]) {
        self.report.actors += restored.len();
        if let Some(listener) = self
            .registry
            .restored
            .as_ref()
            .filter(|_| !restored.is_empty())
        {
            let told = guarded(
                || "`on_restored`".to_owned(),
                || listener(self.host.world, restored),
            );
            self.report.note_panic(told);
        }
        attempt(&mut self.report.notes, "ending a restore", |_| {
            E::end_restore(self.host.world, restored)
        });
    }
}
