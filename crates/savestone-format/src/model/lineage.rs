use std::{
    collections::VecDeque,
    fmt,
    str::FromStr,
    sync::{Mutex, PoisonError},
};

use serde::{Deserialize, Serialize};

use super::stamps::{ParseError, random_u64};

/// The saves that a save follows, so that two copies of a slot can be compared without clocks.
///
/// History is kept as *runs*: unbranched chains of saves made by one process. A run of any length
/// takes about nine bytes, and the latest [`MAX_RUNS`](Self::MAX_RUNS) are kept. Copies further
/// apart than that compare as [`Diverged`](LineageOrder::Diverged), which loses nothing.
///
/// The default is no history at all. It is diverged from everything, itself included, since
/// nothing is known of such a save.
///
/// ```
/// use savestone_format::{Lineage, LineageOrder};
///
/// let synced = Lineage::default().successor();
/// let desktop = synced.successor();
/// let laptop = synced.successor();
/// assert_eq!(desktop.compare(&synced), LineageOrder::Ahead);
/// assert_eq!(desktop.compare(&laptop), LineageOrder::Diverged);
///
/// let resolved = desktop.successor_of_both(&laptop);
/// assert_eq!(laptop.compare(&resolved), LineageOrder::Behind);
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Lineage {
    generation: u64,
    /// Latest first. The first one ends at this very save.
    runs: Vec<Run>,
}

/// The first `saves` saves of the chain called `id`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Run {
    pub(crate) id: u64,
    pub(crate) saves: u64,
}

/// How one copy of a slot stands to another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LineageOrder {
    /// They are the same save.
    Same,
    /// This one follows the other, and may replace it.
    Ahead,
    /// The other follows this one.
    Behind,
    /// Neither is known to follow the other: keep both, or ask the player.
    Diverged,
}

impl Lineage {
    /// How many runs a lineage remembers.
    pub const MAX_RUNS: usize = 256;

    /// The lineage of a new save that replaces this one. Each call gives a different one.
    #[must_use]
    pub fn successor(&self) -> Self {
        self.successor_of_both(&Self::default())
    }

    /// The lineage of a new save that is ahead of both this one and `other`, which settles a
    /// divergence.
    #[must_use]
    pub fn successor_of_both(&self, other: &Self) -> Self {
        let mut runs = vec![next_run(self.runs.first().copied())];
        // Taking turns keeps the recent history of both parents when the oldest is cut off.
        let parents = (0..Self::MAX_RUNS).flat_map(|age| [self.runs.get(age), other.runs.get(age)]);
        for &run in parents.flatten() {
            match runs.iter_mut().find(|kept| kept.id == run.id) {
                Some(kept) => kept.saves = kept.saves.max(run.saves),
                None => runs.push(run),
            }
        }
        runs.truncate(Self::MAX_RUNS);
        Self {
            generation: self.generation.max(other.generation).saturating_add(1),
            runs,
        }
    }

    /// How this save stands to `other`.
    pub fn compare(&self, other: &Self) -> LineageOrder {
        match (self.includes(other), other.includes(self)) {
            (true, true) if self.runs.first() == other.runs.first() => LineageOrder::Same,
            (true, false) => LineageOrder::Ahead,
            (false, true) => LineageOrder::Behind,
            _ => LineageOrder::Diverged,
        }
    }

    /// How many saves the longest line up to this one has. Zero means no history.
    pub fn generation(&self) -> u64 {
        self.generation
    }

    fn includes(&self, other: &Self) -> bool {
        other.runs.first().is_some_and(|tip| {
            self.runs
                .iter()
                .any(|run| run.id == tip.id && run.saves >= tip.saves)
        })
    }

    pub(crate) fn runs(&self) -> &[Run] {
        &self.runs
    }

    pub(crate) fn from_runs(generation: u64, runs: Vec<Run>) -> Option<Self> {
        let valid = runs.len() <= Self::MAX_RUNS && runs.iter().all(|run| run.saves > 0);
        valid.then_some(Self { generation, runs })
    }
}

/// The run that ends at the save after `parent`.
///
/// A run must never branch, or one branch would pass for the other's ancestor. So only the process
/// that began a run extends it, and only from its very end; anything else begins a new run.
fn next_run(parent: Option<Run>) -> Run {
    /// The ends of this process's latest runs. Forgetting one only costs a new run.
    static ENDS: Mutex<VecDeque<(u32, Run)>> = Mutex::new(VecDeque::new());
    const MAX_ENDS: usize = 4096;

    // A forked process inherits the table, and must not use it.
    let process = if cfg!(unix) { std::process::id() } else { 0 };
    let mut ends = ENDS.lock().unwrap_or_else(PoisonError::into_inner);
    let ours = parent.and_then(|parent| ends.iter().position(|&end| end == (process, parent)));
    let run = match ours.and_then(|position| ends.remove(position)) {
        Some((_, end)) => Run {
            saves: end.saves + 1,
            ..end
        },
        None => Run {
            id: random_u64(),
            saves: 1,
        },
    };
    ends.truncate(MAX_ENDS - 1);
    ends.push_front((process, run));
    run
}

/// The generation, then each run as `id:saves`, with spaces between.
impl fmt::Display for Lineage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.generation)?;
        self.runs
            .iter()
            .try_for_each(|run| write!(f, " {:016x}:{}", run.id, run.saves))
    }
}

impl FromStr for Lineage {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let parse_run = |word: &str| {
            let (id, saves) = word.split_once(':')?;
            Some(Run {
                id: u64::from_str_radix(id, 16).ok()?,
                saves: saves.parse().ok()?,
            })
        };
        let mut words = text.split_ascii_whitespace();
        let generation = words.next().and_then(|word| word.parse().ok());
        let runs = words
            .take(Self::MAX_RUNS + 1)
            .map(parse_run)
            .collect::<Option<_>>();
        generation
            .zip(runs)
            .and_then(|(generation, runs)| Self::from_runs(generation, runs))
            .ok_or(ParseError("a lineage, such as \"3 00c0ffee00c0ffee:3\""))
    }
}

impl From<Lineage> for String {
    fn from(lineage: Lineage) -> Self {
        lineage.to_string()
    }
}

impl TryFrom<String> for Lineage {
    type Error = ParseError;

    fn try_from(text: String) -> Result<Self, ParseError> {
        text.parse()
    }
}
