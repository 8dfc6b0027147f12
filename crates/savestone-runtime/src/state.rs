//! The struct that owns the parts of a running game, and lends them to each tick.

use savestone_format::UnknownSection;
use savestone_serial::{Code, ImportReport};

use crate::{
    Engine, FailureKind, Host, ModelFailure, Object, ProcessReport, RecordType, Registry,
    RuntimeError, Selection,
    error::{attempt, guarded},
    model::{Models, Stage, Statics},
    settings::Budget,
    versions::StoredVersions,
    world::{Atlas, WorldState},
};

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
    pub(crate) fn needs_census(&self, selection: &Selection<E>) -> bool {
        selection.listed().is_none_or(|objects| {
            let mut entities = objects.iter().filter_map(Object::entity);
            entities.any(|entity| self.game.world.id(entity).is_none())
        })
    }

    pub(crate) fn write_statics(&mut self) {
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

    pub(crate) fn refresh_statics(&mut self, chosen: impl Fn(&str) -> bool) {
        let limits = self.budget.settings.file.limits;
        self.for_each_static(
            FailureKind::Record,
            chosen,
            |statics, name, registry, notes| {
                statics.refresh(name, &registry.migrations, &limits, notes)
            },
        );
    }

    pub(crate) fn for_each_static(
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
    pub(crate) fn announce(&mut self, restored: &[E::Entity]) {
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
