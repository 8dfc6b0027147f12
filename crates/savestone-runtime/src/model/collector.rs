//! The trait that finds objects, the collector of components, and selections of models.

use std::{fmt, hash::BuildHasher, marker::PhantomData, sync::Arc};

use derive_where::derive_where;
use savestone_serial::SaveKey;

use super::object::{Object, Saveable};
use crate::{Engine, Host, Mutates, RuntimeError, error::guarded};

/// What objects are being collected for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Purpose {
    /// Their records are about to be written.
    Save,
    /// Their records are about to be applied.
    Load,
}

/// Finds the objects that models save and load.
///
/// ```
/// use savestone_runtime::{Collector, Host, Manager, NoWorld, Object, Purpose, Saveable, Shared};
///
/// struct Hero;
/// impl Saveable for Hero {}
///
/// struct Party(Vec<Shared<Hero>>);
///
/// impl Collector<NoWorld> for Party {
///     fn collect(&mut self, _: Purpose, _: &Host<'_, NoWorld>, objects: &mut Vec<Object<NoWorld>>) {
///         objects.extend(self.0.iter().map(Object::shared));
///     }
/// }
///
/// Manager::<NoWorld>::new().add_collector(Party(vec![Shared::new(Hero)]));
/// ```
pub trait Collector<E: Engine>: Send + 'static {
    /// Adds its objects to `objects`. A save or load may ask more than once. An object that several
    /// collectors find is processed once.
    fn collect(&mut self, purpose: Purpose, host: &Host<'_, E>, objects: &mut Vec<Object<E>>);

    /// Whether it may have objects that it did not have when it was last asked this.
    ///
    /// It is asked on every tick, so that an object gets its record before the player changes it.
    /// The default, `true`, has every tick call [`collect`](Self::collect): override it if that is slow.
    fn has_new_objects(&mut self, _host: &Host<'_, E>) -> bool {
        true
    }
}

/// Names a collector that was added to a manager.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CollectorId(pub(crate) usize);

impl CollectorId {
    /// The collector of registered objects, which every manager has.
    pub const REGISTERED: Self = Self(0);
}

type Filter<E> = Box<dyn Fn(&<E as Engine>::World, <E as Engine>::Entity) -> bool + Send>;

/// Collects the `C` of every entity that has one and passes the filters.
#[derive_where(Debug)]
#[derive_where(skip_inner)]
pub struct ActorCollector<E: Engine, C> {
    filters: Vec<(Option<Purpose>, Filter<E>)>,
    fingerprint: u64,
    component: PhantomData<fn() -> C>,
}

impl<E: Mutates<C>, C: Saveable> ActorCollector<E, C> {
    /// A collector with no filters.
    pub fn new() -> Self {
        Self {
            filters: Vec::new(),
            fingerprint: 0,
            component: PhantomData,
        }
    }

    /// Leaves out of saves and loads the entities that `keep` refuses.
    #[must_use]
    pub fn filter(mut self, keep: impl Fn(&E::World, E::Entity) -> bool + Send + 'static) -> Self {
        self.filters.push((None, Box::new(keep)));
        self
    }

    /// Leaves out of either saves or loads the entities that `keep` refuses.
    #[must_use]
    pub fn filter_for(
        mut self,
        purpose: Purpose,
        keep: impl Fn(&E::World, E::Entity) -> bool + Send + 'static,
    ) -> Self {
        self.filters.push((Some(purpose), Box::new(keep)));
        self
    }

    fn entities(&self, purpose: Purpose, world: &E::World) -> Vec<E::Entity> {
        let mut entities: Vec<_> =
            E::with_all(world, |all| all.map(|(entity, _)| entity).collect());
        for (only, keep) in &self.filters {
            if only.is_none_or(|only| only == purpose) {
                entities.retain(|&entity| keep(world, entity));
            }
        }
        entities
    }
}

impl<E: Mutates<C>, C: Saveable> Default for ActorCollector<E, C> {
    fn default() -> Self {
        Self::new()
    }
}

impl<E: Mutates<C>, C: Saveable> Collector<E> for ActorCollector<E, C> {
    fn collect(&mut self, purpose: Purpose, host: &Host<'_, E>, objects: &mut Vec<Object<E>>) {
        let entities = self.entities(purpose, host.world());
        objects.extend(entities.into_iter().map(Object::component::<C>));
    }

    fn has_new_objects(&mut self, host: &Host<'_, E>) -> bool {
        let hasher = foldhash::quality::FixedState::default();
        let fingerprint = self
            .entities(Purpose::Load, host.world())
            .iter()
            .fold(0, |sum: u64, entity| {
                sum.wrapping_add(hasher.hash_one(entity))
            });
        std::mem::replace(&mut self.fingerprint, fingerprint) != fingerprint
    }
}

/// The models that a partial save or load is about.
#[derive_where(Clone)]
pub struct Selection<E: Engine>(pub(crate) Chosen<E>);

#[derive_where(Clone)]
pub(crate) enum Chosen<E: Engine> {
    All,
    Collector(CollectorId),
    Objects(Vec<Object<E>>),
    Keys(Arc<dyn Fn(&SaveKey) -> bool + Send + Sync>),
}

impl<E: Engine> Selection<E> {
    /// Every model, and the static models, but not the actors and their components.
    pub fn all_models() -> Self {
        Self(Chosen::All)
    }

    /// The objects of one collector.
    pub fn collector(collector: CollectorId) -> Self {
        Self(Chosen::Collector(collector))
    }

    /// These objects, whether or not a collector knows them.
    pub fn objects(objects: impl IntoIterator<Item = Object<E>>) -> Self {
        Self(Chosen::Objects(objects.into_iter().collect()))
    }

    /// The collected objects and the records whose key `keep` accepts, such as one player's.
    pub fn keys(keep: impl Fn(&SaveKey) -> bool + Send + Sync + 'static) -> Self {
        Self(Chosen::Keys(Arc::new(keep)))
    }

    pub(crate) fn is_all(&self) -> bool {
        matches!(self.0, Chosen::All)
    }

    /// Whether it can cover records for which no object was found.
    pub(crate) fn is_open(&self) -> bool {
        matches!(self.0, Chosen::All | Chosen::Keys(_))
    }

    /// Its objects, if it lists them.
    pub(crate) fn listed(&self) -> Option<&[Object<E>]> {
        match &self.0 {
            Chosen::Objects(objects) => Some(objects),
            _ => None,
        }
    }

    /// Whether it covers a record for which no object was found.
    pub(crate) fn covers(&self, key: &SaveKey) -> Result<bool, RuntimeError> {
        match &self.0 {
            Chosen::All => Ok(true),
            Chosen::Keys(keep) => guarded(
                || format!("the selection, asked about {:?},", key.as_str()),
                || keep(key),
            ),
            Chosen::Collector(_) | Chosen::Objects(_) => Ok(false),
        }
    }
}

impl<E: Engine> fmt::Debug for Selection<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Selection").finish_non_exhaustive()
    }
}
