use std::{
    any::{Any, type_name},
    collections::BTreeMap,
    fmt,
    sync::Weak,
};

use crate::{
    Contributor, ContributorError, Descriptor, ErrorKind, FactoryRegistry, Requirement, Upgrade,
    instance::{Instance, Origin},
    upgrade::{Chain, Steps},
};

/// One game's contributors: an instance of each active factory, and those added directly.
///
/// Each call first catches up with the registry. While a factory makes a contributor with a blank
/// or taken id or with schema 0, saving and loading fail: a save is never silently incomplete.
/// `Default` gives a set with a registry of its own. The [crate's docs](crate) have an example.
#[derive(Default)]
pub struct Contributors {
    registry: FactoryRegistry,
    /// The registry's revision when every factory last had its instance.
    revision: u64,
    /// Sorted by id, then by factory.
    pub(crate) instances: Vec<Instance>,
    /// The game's upgrade steps, by contributor id.
    upgrades: BTreeMap<String, Steps>,
}

/// A contributor as it is now, and which saves it can load.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Listing {
    /// What it says about itself.
    pub descriptor: Descriptor,
    /// The lowest schema from which upgrade steps lead to the current one.
    pub oldest_schema: u32,
    /// Whether upgrade steps lead from no record to the current schema.
    pub upgrades_from_no_record: bool,
}

impl Listing {
    /// Whether a save with a record of this schema, or with no record, gets as far as validation.
    pub fn accepts(&self, saved_schema: Option<u32>) -> bool {
        match saved_schema {
            Some(schema) => (self.oldest_schema..=self.descriptor.schema).contains(&schema),
            None => {
                self.upgrades_from_no_record || self.descriptor.requirement == Requirement::Optional
            }
        }
    }
}

impl Contributors {
    /// The set of a new game, which follows this registry from now on.
    pub fn new(registry: &FactoryRegistry) -> Self {
        Self {
            registry: registry.clone(),
            ..Self::default()
        }
    }

    /// The registry that this set follows.
    pub fn registry(&self) -> &FactoryRegistry {
        &self.registry
    }

    /// Adds a contributor to this game alone, with no factory, for as long as the set lives.
    ///
    /// # Errors
    /// If its id is blank or taken, or its schema is 0. Nothing is added.
    pub fn add<C: Contributor>(&mut self, contributor: C) -> Result<(), ContributorError> {
        self.follow_registry();
        let instance = Instance::new(type_name::<C>(), None, || Box::new(contributor))?;
        if let Some(index) = self.index_of(&instance.descriptor.id) {
            return Err(duplicate(&self.instances[index], &instance));
        }
        self.insert(instance);
        Ok(())
    }

    /// Adds an upgrade step for the contributor with this id, which may join later.
    ///
    /// It replaces the contributor's own step from the same place.
    ///
    /// # Errors
    /// If the game has already added one from there, or if it names schema 0.
    pub fn add_upgrade(&mut self, id: &str, step: Upgrade) -> Result<(), ContributorError> {
        let steps = self.upgrades.entry(id.to_owned()).or_default();
        steps
            .insert(step)
            .map_err(|kind| ContributorError::new(id, "", kind))
    }

    /// This game's instance with this id, if there is one and it is a `C`.
    pub fn get_mut<C: Contributor>(&mut self, id: &str) -> Option<&mut C> {
        self.follow_registry();
        let index = self.index_of(id)?;
        let contributor: &mut dyn Any = self.instances[index].contributor.as_mut();
        contributor.downcast_mut()
    }

    /// Every contributor, in id order.
    pub fn listing(&mut self) -> Result<Vec<Listing>, ContributorError> {
        self.refresh()?;
        let list = |instance: &Instance| {
            let chain = self.chain(instance);
            Listing {
                descriptor: instance.descriptor.clone(),
                oldest_schema: chain.oldest(),
                upgrades_from_no_record: chain.path(None).is_ok(),
            }
        };
        Ok(self.instances.iter().map(list).collect())
    }

    pub(crate) fn chain<'a>(&'a self, instance: &'a Instance) -> Chain<'a> {
        let Descriptor { id, schema, .. } = &instance.descriptor;
        Chain {
            game: self.upgrades.get(id),
            own: &instance.steps,
            current: *schema,
        }
    }

    pub(crate) fn index_of(&self, id: &str) -> Option<usize> {
        self.instances
            .binary_search_by(|instance| instance.descriptor.id.as_str().cmp(id))
            .ok()
    }

    /// Catches up with the registry, and fails if a factory failed or two contributors share an id.
    pub(crate) fn refresh(&mut self) -> Result<(), ContributorError> {
        if let Some(error) = self.follow_registry() {
            return Err(error);
        }
        let clash = self
            .instances
            .windows(2)
            .find(|two| two[0].descriptor.id == two[1].descriptor.id);
        clash.map_or(Ok(()), |two| Err(duplicate(&two[0], &two[1])))
    }

    /// Drops the instances of factories that were unregistered, and makes those of new factories.
    ///
    /// Returns the first failure. That factory is tried again next time, so a caller that can work
    /// without its contributor may ignore the failure.
    pub(crate) fn follow_registry(&mut self) -> Option<ContributorError> {
        let entries = self.registry.changed_since(self.revision)?;
        let mut added = entries.factories;
        self.instances.retain(|instance| {
            let Some(origin) = &instance.origin else {
                return true;
            };
            let stays = added
                .get(&origin.id)
                .is_some_and(|now| Weak::ptr_eq(now, &origin.factory));
            if stays {
                added.remove(&origin.id);
            }
            stays
        });

        let ran_a_factory = !added.is_empty();
        let mut failure = None;
        for (id, factory) in added {
            let Some(alive) = factory.upgrade() else {
                continue;
            };
            let origin = Origin {
                id: id.clone(),
                factory,
            };
            match Instance::new(&id, Some(origin), || alive.create()) {
                Ok(instance) => self.insert(instance),
                Err(error) => failure = failure.or(Some(error)),
            }
        }
        if failure.is_some() {
            return failure;
        }
        self.revision = entries.revision;
        // A factory may have registered another, which this very save must not miss.
        ran_a_factory.then(|| self.follow_registry()).flatten()
    }

    fn insert(&mut self, new: Instance) {
        let order = (&new.descriptor.id, new.factory_id());
        let index = self
            .instances
            .partition_point(|old| (&old.descriptor.id, old.factory_id()) < order);
        self.instances.insert(index, new);
    }
}

pub(crate) fn duplicate(first: &Instance, second: &Instance) -> ContributorError {
    let factories = [first, second].into_iter().filter_map(Instance::factory_id);
    let kind = ErrorKind::DuplicateContributor {
        factories: factories.map(str::to_owned).collect(),
    };
    ContributorError::of(&second.descriptor, kind)
}

impl fmt::Debug for Contributors {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Contributors")?;
        f.debug_list()
            .entries(self.instances.iter().map(|it| &it.descriptor))
            .finish()
    }
}
