use std::{
    collections::BTreeMap,
    fmt,
    sync::{Arc, Mutex, MutexGuard, PoisonError, Weak},
};

use crate::{Contributor, ContributorError, ErrorKind};

/// Makes a contributor for each game. [`FactoryRegistry::register_fn`] makes one from a closure.
pub trait Factory: Send + Sync + 'static {
    /// Names the factory: not blank, and unique in its registry. Asked once.
    fn id(&self) -> &str;

    /// Makes the one instance for a game.
    fn create(&self) -> Box<dyn Contributor>;
}

struct FnFactory<F> {
    id: String,
    create: F,
}

impl<F, C> Factory for FnFactory<F>
where
    F: Fn() -> C + Send + Sync + 'static,
    C: Contributor,
{
    fn id(&self) -> &str {
        &self.id
    }

    fn create(&self) -> Box<dyn Contributor> {
        Box::new((self.create)())
    }
}

/// The factories that are active now. Clones are handles to the same registry.
///
/// The registry owns no factory: each lives as long as its [`Registration`].
///
/// ```
/// # use savestone_contributor::*;
/// # struct Quests;
/// # impl Contributor for Quests {
/// #     fn describe(&self) -> Descriptor { Descriptor::new("quests", 1) }
/// #     fn capture(&mut self, _: &Context) -> Result<Vec<u8>, BoxError> { Ok(Vec::new()) }
/// #     fn validate(&self, _: &[u8], _: &Context) -> Result<(), BoxError> { Ok(()) }
/// #     fn restore(&mut self, _: &[u8], _: &mut Context) -> Result<(), BoxError> { Ok(()) }
/// # }
/// let registry = FactoryRegistry::new();
/// let mut game = Contributors::new(&registry);
///
/// let registration = registry.register_fn("quests.factory", || Quests)?;
/// assert_eq!(game.listing()?.len(), 1);
/// drop(registration);
/// assert_eq!(game.listing()?.len(), 0);
/// # Ok::<(), ContributorError>(())
/// ```
#[derive(Clone, Default)]
pub struct FactoryRegistry(Arc<Mutex<Entries>>);

#[derive(Clone, Default)]
pub(crate) struct Entries {
    /// Rises with each change, so that a game can tell cheaply that there was none.
    pub(crate) revision: u64,
    pub(crate) factories: BTreeMap<String, Weak<dyn Factory>>,
}

impl FactoryRegistry {
    /// An empty registry.
    pub fn new() -> Self {
        Self::default()
    }

    /// Makes the factory active in every game of this registry, until the result is dropped.
    ///
    /// # Errors
    /// If its id is blank or taken.
    pub fn register(&self, factory: impl Factory) -> Result<Registration, ContributorError> {
        let id = factory.id().to_owned();
        if id.trim().is_empty() {
            return Err(ContributorError::new(&id, "", ErrorKind::BlankId));
        }
        let factory: Arc<dyn Factory> = Arc::new(factory);
        let mut entries = self.lock();
        if entries.factories.contains_key(&id) {
            return Err(ContributorError::new(&id, "", ErrorKind::DuplicateFactory));
        }
        entries
            .factories
            .insert(id.clone(), Arc::downgrade(&factory));
        entries.revision += 1;
        Ok(Registration {
            id,
            registry: self.clone(),
            _factory: factory,
        })
    }

    /// [`Self::register`] for a closure that makes the contributor.
    pub fn register_fn<C: Contributor>(
        &self,
        id: impl Into<String>,
        create: impl Fn() -> C + Send + Sync + 'static,
    ) -> Result<Registration, ContributorError> {
        self.register(FnFactory {
            id: id.into(),
            create,
        })
    }

    /// A copy, so that no lock is held while a factory runs: it may use the registry itself.
    pub(crate) fn changed_since(&self, revision: u64) -> Option<Entries> {
        let entries = self.lock();
        (entries.revision != revision).then(|| entries.clone())
    }

    fn lock(&self) -> MutexGuard<'_, Entries> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl fmt::Debug for FactoryRegistry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("FactoryRegistry")
            .field(&self.lock().factories.keys())
            .finish()
    }
}

/// Owns a registered factory. Dropping it unregisters exactly that factory, and each game drops
/// the factory's instance at its next call.
#[must_use = "dropping it unregisters the factory"]
pub struct Registration {
    id: String,
    registry: FactoryRegistry,
    _factory: Arc<dyn Factory>,
}

impl Registration {
    /// Keeps the factory registered until the process ends.
    pub fn keep_forever(self) {
        std::mem::forget(self);
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        let mut entries = self.registry.lock();
        entries.factories.remove(&self.id);
        entries.revision += 1;
    }
}

impl fmt::Debug for Registration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Registration").field(&self.id).finish()
    }
}
