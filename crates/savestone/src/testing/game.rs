use std::{any::Any, fmt};

use savestone_runtime::{Engine, NoWorld};
use savestone_serial::BoxError;

use super::Failure;
use crate::{Error, Saves, Session};

/// A game that the checks can save and load.
///
/// A [`Saves`] without a world is one, as are a [`TestGame`] and, with `savestone-bevy`, an `App`. A
/// game that keeps its parts in a struct of its own implements it for that:
///
/// ```
/// use savestone::{Error, NoWorld, Saves, Session, testing::Testable};
///
/// struct Weather { rain: u8 }
/// struct Game { saves: Saves, weather: Weather }
///
/// impl Testable<NoWorld> for Game {
///     fn with_session<R>(
///         &mut self,
///         work: impl FnOnce(&mut Session<'_, NoWorld>) -> R,
///     ) -> Result<R, Error> {
///         Ok(work(&mut self.saves.session().lend(&mut self.weather)))
///     }
/// }
/// ```
pub trait Testable<E: Engine> {
    /// Runs `work` with the saves, the world, and all the state that the game lends.
    ///
    /// # Errors
    /// If the game cannot lend them now, which fails the check.
    fn with_session<R>(&mut self, work: impl FnOnce(&mut Session<'_, E>) -> R) -> Result<R, Error>;
}

impl Testable<NoWorld> for Saves {
    fn with_session<R>(
        &mut self,
        work: impl FnOnce(&mut Session<'_, NoWorld>) -> R,
    ) -> Result<R, Error> {
        Ok(work(&mut self.session()))
    }
}

impl<E: Engine> Testable<E> for TestGame<E> {
    fn with_session<R>(&mut self, work: impl FnOnce(&mut Session<'_, E>) -> R) -> Result<R, Error> {
        Ok(work(&mut self.session()))
    }
}

/// Lends a value as the type that it really has.
type Lend<E> = for<'a> fn(Session<'a, E>, &'a mut dyn Any) -> Session<'a, E>;

/// A [`Testable`] game made of its parts: its [`Saves`] with everything registered, its world, and the
/// state that it lends.
///
/// The checks save to bytes, so they write nothing to the slots.
///
/// ```
/// use savestone::{BoxError, Key, Saves, Slots, testing::TestGame};
///
/// #[derive(Default)]
/// struct Weather { rain: u8 }
///
/// fn setup() -> Result<TestGame, BoxError> {
///     let mut saves = Saves::new(Slots::in_memory());
///     saves.register().value(Key::<u64>::new("gold"))?;
///     Ok(TestGame::new(saves, ()).lend(Weather::default()))
/// }
/// assert_eq!(setup()?.state::<Weather>().unwrap().rain, 0);
/// # Ok::<(), BoxError>(())
/// ```
pub struct TestGame<E: Engine = NoWorld> {
    /// The saves.
    pub saves: Saves<E>,
    /// The world, which is `()` for a game without one.
    pub world: E::World,
    lent: Vec<(Box<dyn Any>, Lend<E>)>,
}

impl<E: Engine> TestGame<E> {
    /// A game that lends nothing.
    pub fn new(saves: Saves<E>, world: E::World) -> Self {
        Self {
            saves,
            world,
            lent: Vec::new(),
        }
    }

    /// Keeps `state`, and [lends](Session::lend) it to every save and load.
    #[must_use]
    pub fn lend<T: Any>(mut self, state: T) -> Self {
        let lend: Lend<E> = |session, state| match state.downcast_mut::<T>() {
            Some(state) => session.lend(state),
            None => session,
        };
        self.lent.push((Box::new(state), lend));
        self
    }

    /// The lent state of type `T`.
    pub fn state<T: Any>(&self) -> Option<&T> {
        self.lent.iter().find_map(|(state, _)| state.downcast_ref())
    }

    /// The lent state of type `T`, to change it.
    pub fn state_mut<T: Any>(&mut self) -> Option<&mut T> {
        let mut lent = self.lent.iter_mut();
        lent.find_map(|(state, _)| state.downcast_mut())
    }

    /// Starts a call with the world and all lent state.
    pub fn session(&mut self) -> Session<'_, E> {
        let session = self.saves.with(&mut self.world);
        let lent = self.lent.iter_mut();
        lent.fold(session, |session, (state, lend)| {
            lend(session, &mut **state)
        })
    }
}

impl<E: Engine> fmt::Debug for TestGame<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TestGame")
            .field("saves", &self.saves)
            .finish_non_exhaustive()
    }
}

pub(super) fn start<G>(setup: impl FnOnce() -> Result<G, BoxError>) -> Result<G, Failure> {
    setup().map_err(|cause| Failure::caused("the game could not be set up", cause))
}

pub(super) fn in_session<E: Engine, R>(
    game: &mut impl Testable<E>,
    work: impl FnOnce(&mut Session<'_, E>) -> R,
) -> Result<R, Failure> {
    (game.with_session(work))
        .map_err(|cause| Failure::caused("the game could not be reached", cause))
}
