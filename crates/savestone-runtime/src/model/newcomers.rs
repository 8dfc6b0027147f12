//! Noticing the objects that appear while the game runs.

use foldhash::HashSet;

use super::{
    collector::{Purpose, Selection},
    object::Object,
    table::{Models, Stage},
};
use crate::{Engine, error::guarded};

/// Remembers which objects have been looked at, so that a tick makes keys only for new ones.
pub(crate) struct Newcomers<E: Engine> {
    known: HashSet<Object<E>>,
    /// Objects that were absent, locked or without a key. They are tried again on every tick.
    stragglers: HashSet<Object<E>>,
    /// The collectors must be asked, whether or not they have news.
    is_stale: bool,
}

impl<E: Engine> Newcomers<E> {
    pub(crate) fn knowing(known: impl Iterator<Item = Object<E>>) -> Self {
        Self {
            known: known.collect(),
            stragglers: HashSet::default(),
            is_stale: true,
        }
    }

    pub(crate) fn know(&mut self, object: Object<E>) {
        self.known.insert(object);
    }

    pub(crate) fn await_object(&mut self, object: Object<E>) {
        self.stragglers.insert(object);
    }

    /// Has the next tick ask the collectors, and look at every object, since some were missed.
    pub(super) fn look_again(&mut self) {
        self.known.clear();
        self.is_stale = true;
    }

    pub(crate) fn forget(&mut self, object: &Object<E>) {
        self.known.remove(object);
        self.stragglers.remove(object);
    }
}

impl<E: Engine> Models<E> {
    /// The objects that have appeared since the last call, and are owed a record.
    pub(crate) fn look_for_newcomers(&mut self, stage: &Stage<'_, E>) -> Vec<Object<E>> {
        if self.records.is_empty() {
            return Vec::new();
        }
        let mut has_news = std::mem::take(&mut self.newcomers.is_stale);
        for collector in &mut self.collectors {
            // The next save or load reports a collector that panics.
            has_news |=
                guarded(String::new, || collector.has_new_objects(&stage.host)).unwrap_or(true);
        }
        let mut fresh = std::mem::take(&mut self.newcomers.stragglers);
        if has_news {
            let (all, _) = self.gather(Purpose::Load, &Selection::all_models(), &stage.host);
            let before = std::mem::take(&mut self.newcomers.known);
            (self.newcomers.known, fresh) =
                all.into_iter().partition(|object| before.contains(object));
        }

        let mut owed = Vec::new();
        for object in fresh {
            let Ok(Some((key, _))) = self.identify(&object, stage) else {
                self.newcomers.await_object(object);
                continue;
            };
            // An actor's entity may be swapped for another, which then is the actor as it is now.
            if self
                .records
                .get(&key)
                .is_some_and(|record| record.owner.is_none())
            {
                self.release_if_gone(&key, &stage.host);
            }
            if self.waiting.contains(&key) {
                owed.push(object.clone());
            }
            self.newcomers.know(object);
        }
        owed
    }
}
