//! How the manager spends its time, and what it does about bad data.

use std::{fmt, sync::Arc, time::Duration};

use savestone_format::WriteOptions;
use savestone_serial::{Code, ImportReport};

use crate::RuntimeError;

/// How the manager spends its time.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Settings {
    /// How long one tick may work on what can be spread over frames. The default is 2 ms.
    pub budget: Duration,
    /// How many models are processed between two looks at the clock, and so the least that a tick
    /// gets done. The default is 32.
    pub chunk_size: usize,
    /// How long a model may stay unready, unless it has a timeout of its own. The default is 10 s.
    pub timeout: Duration,
    /// Where the time comes from.
    pub clock: Clock,
    /// The limits under which sections are opened, and how unloaded regions are packed.
    pub file: WriteOptions,
    /// In a game that uses packs, about how many bytes of unloaded regions stay in memory. The others are
    /// read when they are needed. The default is 16 MiB.
    pub region_memory: u64,
    /// Whether the game uses packs. Hidden, since the facade sets it from its slots.
    #[doc(hidden)]
    pub uses_packs: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            budget: Duration::from_millis(2),
            chunk_size: 32,
            timeout: Duration::from_secs(10),
            clock: Clock::default(),
            file: WriteOptions::default(),
            region_memory: 16 << 20,
            uses_packs: false,
        }
    }
}

/// A source of time that never goes back. The default is the system's.
#[derive(Clone)]
pub struct Clock(Arc<dyn Fn() -> Duration + Send + Sync>);

impl Clock {
    /// A clock that asks `now` for the time since any fixed moment.
    pub fn new(now: impl Fn() -> Duration + Send + Sync + 'static) -> Self {
        Self(Arc::new(now))
    }

    /// The time since the clock's fixed moment.
    pub fn now(&self) -> Duration {
        (self.0)()
    }
}

impl Default for Clock {
    fn default() -> Self {
        let start = web_time::Instant::now();
        Self::new(move || start.elapsed())
    }
}

impl fmt::Debug for Clock {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Clock").finish_non_exhaustive()
    }
}

/// Whether the game gets more frames before a process must end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Pace {
    /// Work within [`Settings::budget`], and wait for models on later ticks.
    Frame,
    /// Work without a limit. A model that is not ready fails at once, as nothing could change that.
    Blocking,
}

/// The time that is left in one tick.
#[derive(Clone)]
pub(crate) struct Budget {
    pub(crate) settings: Settings,
    pub(crate) pace: Pace,
    deadline: Duration,
}

impl Budget {
    pub(crate) fn start(settings: &Settings, pace: Pace) -> Self {
        Self {
            deadline: settings.clock.now().saturating_add(settings.budget),
            settings: settings.clone(),
            pace,
        }
    }

    /// Lets work that must not be split run on past the budget.
    pub(crate) fn lift(&mut self) {
        self.deadline = Duration::MAX;
    }

    /// Whether to stop after this many models. The clock is only asked at the end of a chunk.
    pub(crate) fn is_spent_after(&self, models: usize) -> bool {
        models > 0 && models.is_multiple_of(self.settings.chunk_size.max(1)) && self.is_spent()
    }

    pub(crate) fn is_spent(&self) -> bool {
        self.pace == Pace::Frame && self.settings.clock.now() >= self.deadline
    }
}

/// What to do about data that cannot be read, or cannot be saved.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Tolerance {
    /// Refuse the load or save, and leave the game untouched.
    #[default]
    Strict,
    /// Go on with the rest. Each loss is an error in the report, and what a load did not read is
    /// carried on.
    BestEffort,
}

impl Tolerance {
    /// Passes an error on, or with best effort moves it into the report.
    pub(crate) fn absorb<T>(
        self,
        result: Result<T, RuntimeError>,
        report: &mut ImportReport,
    ) -> Result<Option<T>, RuntimeError> {
        match (result, self) {
            (Err(error), Self::BestEffort) => {
                report.add_error(Code::UNREADABLE, "", error.to_string());
                report.count_skipped(1);
                Ok(None)
            }
            (result, _) => result.map(Some),
        }
    }
}
