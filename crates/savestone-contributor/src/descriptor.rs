/// Whether a load can go on when the save and the game disagree about a contributor's presence.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Requirement {
    /// The contributor needs its record, and the record needs its contributor.
    #[default]
    Required,
    /// Either may be absent.
    Optional,
}

/// Whether a payload may be shown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Exposure {
    /// Logs and tools may show it.
    #[default]
    Normal,
    /// Kept out of `Debug`, logs, errors and warnings, as is any text that may quote it. This is
    /// not encryption.
    Sensitive,
}

/// When in a load a contributor is restored. Phases compare in the order in which they run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Phase {
    /// Before any actor is touched.
    BeforeActorRestore,
    /// Actors were found, spawned and removed, but do not have their saved state yet. A placed
    /// actor that is not in the world may still be absent.
    AfterActorCreationBeforeProperties,
    /// Actors have their saved state.
    AfterActorPropertyRestore,
    /// After everything else.
    #[default]
    FinalPostRestore,
}

impl Phase {
    /// The phases, in the order in which they run.
    pub const ALL: [Self; 4] = [
        Self::BeforeActorRestore,
        Self::AfterActorCreationBeforeProperties,
        Self::AfterActorPropertyRestore,
        Self::FinalPostRestore,
    ];
}

/// Who a contributor is, and how its payload is treated.
///
/// ```
/// use savestone_contributor::{Descriptor, Phase, Requirement};
///
/// let weather = Descriptor::new("storms.weather", 2)
///     .with_provider("storms")
///     .with_requirement(Requirement::Optional)
///     .with_phase(Phase::BeforeActorRestore);
/// assert_eq!(weather.restore_priority, 0);
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Descriptor {
    /// Names the record in every save: not blank, unique in the game, and never derived from a
    /// slot, world, session or process.
    pub id: String,
    /// The version of the payload's layout, from 1.
    pub schema: u32,
    /// The plugin that provides it, for messages only.
    pub provider: String,
    /// Whether a load can go on without it.
    pub requirement: Requirement,
    /// The one phase in which it is restored.
    pub phase: Phase,
    /// Lower restores first within a phase. Ties go by id.
    pub restore_priority: i32,
    /// Whether its payload may be shown.
    pub exposure: Exposure,
}

impl Descriptor {
    /// A Required contributor with Normal exposure, restored in the last phase at priority 0.
    pub fn new(id: impl Into<String>, schema: u32) -> Self {
        Self {
            id: id.into(),
            schema,
            provider: String::new(),
            requirement: Requirement::default(),
            phase: Phase::default(),
            restore_priority: 0,
            exposure: Exposure::default(),
        }
    }

    /// Sets [`Self::provider`].
    #[must_use]
    pub fn with_provider(self, provider: impl Into<String>) -> Self {
        Self {
            provider: provider.into(),
            ..self
        }
    }

    /// Sets [`Self::requirement`].
    #[must_use]
    pub fn with_requirement(self, requirement: Requirement) -> Self {
        Self {
            requirement,
            ..self
        }
    }

    /// Sets [`Self::phase`].
    #[must_use]
    pub fn with_phase(self, phase: Phase) -> Self {
        Self { phase, ..self }
    }

    /// Sets [`Self::restore_priority`].
    #[must_use]
    pub fn with_restore_priority(self, restore_priority: i32) -> Self {
        Self {
            restore_priority,
            ..self
        }
    }

    /// Sets [`Self::exposure`].
    #[must_use]
    pub fn with_exposure(self, exposure: Exposure) -> Self {
        Self { exposure, ..self }
    }

    pub(crate) fn restore_order(&self) -> (Phase, i32, &str) {
        (self.phase, self.restore_priority, &self.id)
    }
}
