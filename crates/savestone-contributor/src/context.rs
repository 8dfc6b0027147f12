use std::{any::Any, cell::RefCell, fmt};

use crate::{GameState, MissingState, state};

/// A callback's view of the game, and its place for warnings.
///
/// Only `restore` and `reset` get `&mut Context`, so no other callback can change the game:
///
/// ```compile_fail,E0596
/// fn validate(game: &savestone_contributor::Context) {
///     let _ = game.get_mut::<u32>();
/// }
/// ```
pub struct Context<'a> {
    access: Access<'a>,
    best_effort: bool,
    warnings: RefCell<Vec<String>>,
}

enum Access<'a> {
    Read(&'a dyn GameState),
    Write(&'a mut dyn GameState),
}

impl<'a> Context<'a> {
    pub(crate) fn reading(state: &'a dyn GameState) -> Self {
        Self {
            access: Access::Read(state),
            best_effort: false,
            warnings: RefCell::default(),
        }
    }

    pub(crate) fn writing(state: &'a mut dyn GameState) -> Self {
        Self {
            access: Access::Write(state),
            best_effort: false,
            warnings: RefCell::default(),
        }
    }

    pub(crate) fn with_best_effort(self, best_effort: bool) -> Self {
        Self {
            best_effort,
            ..self
        }
    }

    pub(crate) fn into_warnings(self) -> Vec<String> {
        self.warnings.into_inner()
    }

    /// The game's value of type `T`.
    pub fn get<T: Any>(&self) -> Result<&T, MissingState> {
        match &self.access {
            Access::Read(game) => state::look_up(*game),
            Access::Write(game) => state::look_up(&**game),
        }
    }

    /// The game's value of type `T`, to change.
    pub fn get_mut<T: Any>(&mut self) -> Result<&mut T, MissingState> {
        match &mut self.access {
            // Unreachable: a callback gets a reading context only by shared reference.
            Access::Read(_) => Err(state::missing::<T>()),
            Access::Write(game) => state::look_up_mut(&mut **game),
        }
    }

    /// Whether this is a load that should take what it can, and warn about the rest.
    pub fn is_best_effort(&self) -> bool {
        self.best_effort
    }

    /// Notes that data was lost or changed, without failing.
    pub fn warn(&self, text: impl Into<String>) {
        let text = text.into();
        self.warnings.borrow_mut().push(text);
    }
}

impl fmt::Debug for Context<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Context")
            .field("best_effort", &self.best_effort)
            .finish_non_exhaustive()
    }
}
