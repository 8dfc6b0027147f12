//! How far a save or a load has come.

/// How far a process is, for a loading bar.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// Steps that are done.
    pub done: usize,
    /// All steps that are known so far.
    pub total: usize,
}

impl Progress {
    /// From 0 to 1.
    pub fn fraction(self) -> f32 {
        self.done as f32 / self.total.max(1) as f32
    }
}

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

/// Where a process stands after a tick.
pub(crate) enum Advance<T> {
    Working(Progress),
    Boundary(Boundary),
    Done(T),
}

impl<T> Advance<T> {
    pub(crate) fn map<U>(self, map: impl FnOnce(T) -> U) -> Advance<U> {
        match self {
            Self::Working(progress) => Advance::Working(progress),
            Self::Boundary(boundary) => Advance::Boundary(boundary),
            Self::Done(result) => Advance::Done(map(result)),
        }
    }
}
