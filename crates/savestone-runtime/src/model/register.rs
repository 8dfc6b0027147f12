//! The collector of objects that the game hands over one by one.

use std::fmt;

use derive_where::derive_where;
use foldhash::HashMap;

use super::{collector::Purpose, object::Object};
use crate::{Engine, Host, ProcessReport};

pub(crate) type OnLoaded = Box<dyn FnOnce(&ProcessReport) + Send>;

/// How a registered object is treated. By default saves and loads include it, its record is applied
/// as it is registered, and it is unregistered once it is gone.
///
/// ```
/// use savestone_runtime::RegisterOptions;
///
/// let read_only = RegisterOptions::default()
///     .skip_saves()
///     .on_loaded(|report| assert!(report.is_complete()));
/// ```
pub struct RegisterOptions {
    collect_for_save: bool,
    collect_for_load: bool,
    pub(crate) load_on_register: bool,
    remove_if_destroyed: bool,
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
    /// Leaves it out of saves, which keep its record as it is.
    #[must_use]
    pub fn skip_saves(self) -> Self {
        Self {
            collect_for_save: false,
            ..self
        }
    }

    /// Leaves it out of loads. Saves still replace its record.
    #[must_use]
    pub fn skip_loads(self) -> Self {
        Self {
            collect_for_load: false,
            ..self
        }
    }

    /// Does not apply its record now, so that the next save replaces the record.
    #[must_use]
    pub fn skip_load_on_register(self) -> Self {
        Self {
            load_on_register: false,
            ..self
        }
    }

    /// Keeps it registered while it is gone, and only skips it. [State](Object::state) always is.
    #[must_use]
    pub fn keep_if_destroyed(self) -> Self {
        Self {
            remove_if_destroyed: false,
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

#[derive_where(Default)]
pub(crate) struct Registered<E: Engine>(HashMap<Object<E>, RegisterOptions>);

impl<E: Engine> Registered<E> {
    /// Says whether the object is new here.
    pub(crate) fn add(&mut self, object: Object<E>, options: RegisterOptions) -> bool {
        self.0.insert(object, options).is_none()
    }

    pub(crate) fn remove(&mut self, object: &Object<E>) -> bool {
        self.0.remove(object).is_some()
    }

    pub(super) fn remove_entities(&mut self) {
        self.0.retain(|object, _| object.entity().is_none());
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
