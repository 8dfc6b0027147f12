//! Which objects have been checked for a waiting record, so that a tick makes keys only for new ones.

use derive_where::derive_where;
use foldhash::HashSet;

use super::{
    collector::{Purpose, Selection},
    collectors::Collectors,
    object::Object,
};
use crate::{Engine, Host};

#[derive_where(Default)]
pub(crate) struct NewObjects<E: Engine> {
    checked: HashSet<Object<E>>,
    /// Objects that were absent, locked or without a key. They are tried again on every tick.
    retries: HashSet<Object<E>>,
    /// `checked` is complete, so the collectors are only asked if they say that they have new objects.
    is_current: bool,
}

impl<E: Engine> NewObjects<E> {
    /// Starts anew after a load, which has dealt with the `checked` objects.
    pub(crate) fn reset(&mut self, checked: impl Iterator<Item = Object<E>>) {
        *self = Self::default();
        self.checked.extend(checked);
    }

    pub(crate) fn mark_checked(&mut self, object: Object<E>) {
        self.checked.insert(object);
    }

    pub(crate) fn retry(&mut self, object: Object<E>) {
        self.checked.remove(&object);
        self.retries.insert(object);
    }

    /// Has the next tick ask the collectors, and check every object, since some were missed.
    pub(super) fn look_again(&mut self) {
        self.checked.clear();
        self.is_current = false;
    }

    pub(crate) fn forget(&mut self, object: &Object<E>) {
        self.checked.remove(object);
        self.retries.remove(object);
    }

    /// The objects to check in this tick.
    pub(super) fn take_unchecked(
        &mut self,
        collectors: &mut Collectors<E>,
        host: &Host<'_, E>,
    ) -> HashSet<Object<E>> {
        let was_current = std::mem::replace(&mut self.is_current, true);
        let mut unchecked = std::mem::take(&mut self.retries);
        if collectors.have_new_objects(host) || !was_current {
            let (all, panics) = collectors.gather(Purpose::Load, &Selection::all_models(), host);
            if !panics.is_empty() {
                self.look_again();
            }
            let before = std::mem::take(&mut self.checked);
            (self.checked, unchecked) = all.into_iter().partition(|one| before.contains(one));
        }
        unchecked
    }
}
