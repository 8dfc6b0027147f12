//! The collector of objects that the game hands over one by one.

use std::fmt;

use foldhash::HashMap;

use super::{Object, Purpose};
use crate::{Engine, Host, ProcessReport};

pub(crate) type OnLoaded = Box<dyn FnOnce(&ProcessReport) + Send>;

/// How a registered object is treated. Every flag is on by default.
#[non_exhaustive]
pub struct RegisterOptions {
    /// Saves include it.
    pub collect_for_save: bool,
    /// Loads include it.
    pub collect_for_load: bool,
    /// Its record, if there is one, is applied now.
    pub load_on_register: bool,
    /// It is unregistered once it is found to be gone. Otherwise it is skipped while it is.
    /// [State](Object::state) is only ever skipped.
    pub remove_if_destroyed: bool,
    pub(crate) on_loaded: Option<OnLoaded>,
}

impl Default for RegisterOptions {
    fn default() -> Self {
        Self {
            collect_for_save: true,
            collect_for_load: true,
            load_on_register: true,
            remove_if_destroyed: true,
            on_loaded: None,
        }
    }
}

impl RegisterOptions {
    /// Sets [`Self::collect_for_save`].
    #[must_use]
    pub fn with_collect_for_save(self, collect_for_save: bool) -> Self {
        Self {
            collect_for_save,
            ..self
        }
    }

    /// Sets [`Self::collect_for_load`].
    #[must_use]
    pub fn with_collect_for_load(self, collect_for_load: bool) -> Self {
        Self {
            collect_for_load,
            ..self
        }
    }

    /// Sets [`Self::load_on_register`].
    #[must_use]
    pub fn with_load_on_register(self, load_on_register: bool) -> Self {
        Self {
            load_on_register,
            ..self
        }
    }

    /// Sets [`Self::remove_if_destroyed`].
    #[must_use]
    pub fn with_remove_if_destroyed(self, remove_if_destroyed: bool) -> Self {
        Self {
            remove_if_destroyed,
            ..self
        }
    }

    /// Calls `loaded` once, when the load on registering has ended, well or not.
    #[must_use]
    pub fn on_loaded(self, loaded: impl FnOnce(&ProcessReport) + Send + 'static) -> Self {
        Self {
            on_loaded: Some(Box::new(loaded)),
            ..self
        }
    }
}

impl fmt::Debug for RegisterOptions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RegisterOptions")
            .field("collect_for_save", &self.collect_for_save)
            .field("collect_for_load", &self.collect_for_load)
            .field("load_on_register", &self.load_on_register)
            .field("remove_if_destroyed", &self.remove_if_destroyed)
            .finish_non_exhaustive()
    }
}

pub(crate) struct Registered<E: Engine>(HashMap<Object<E>, RegisterOptions>);

impl<E: Engine> Registered<E> {
    pub(super) fn new() -> Self {
        Self(HashMap::default())
    }

    /// Says whether the object is new here.
    pub(crate) fn add(&mut self, object: Object<E>, options: RegisterOptions) -> bool {
        self.0.insert(object, options).is_none()
    }

    pub(crate) fn remove(&mut self, object: &Object<E>) -> bool {
        self.0.remove(object).is_some()
    }

    pub(crate) fn contains(&self, object: &Object<E>) -> bool {
        self.0.contains_key(object)
    }

    pub(super) fn collect(
        &mut self,
        purpose: Purpose,
        host: &Host<'_, E>,
        objects: &mut Vec<Object<E>>,
    ) {
        self.0
            .retain(|object, options| !options.remove_if_destroyed || !object.is_gone(host));
        let wanted = self.0.iter().filter(|(_, options)| match purpose {
            Purpose::Save => options.collect_for_save,
            Purpose::Load => options.collect_for_load,
        });
        objects.extend(wanted.map(|(object, _)| object.clone()));
    }
}
