//! The collectors of one manager.

use derive_where::derive_where;

use super::{
    collector::{Chosen, Collector, CollectorId, Purpose, Selection},
    object::Object,
    register::Registered,
};
use crate::{Engine, Host, RuntimeError, error::guarded};

#[derive_where(Default)]
pub(crate) struct Collectors<E: Engine> {
    pub(crate) registered: Registered<E>,
    /// Their ids count from 1, since [`CollectorId::REGISTERED`] is 0.
    added: Vec<Box<dyn Collector<E>>>,
}

impl<E: Engine> Collectors<E> {
    pub(crate) fn add(&mut self, collector: impl Collector<E>) -> CollectorId {
        self.added.push(Box::new(collector));
        CollectorId(self.added.len())
    }

    /// Asks every collector, since each answers for the time since it was last asked.
    pub(super) fn have_new_objects(&mut self, host: &Host<'_, E>) -> bool {
        self.added.iter_mut().fold(false, |any, collector| {
            // The next save or load reports a collector that panics.
            any | guarded(String::new, || collector.has_new_objects(host)).unwrap_or(true)
        })
    }

    /// The objects, and the panics of collectors.
    pub(super) fn gather(
        &mut self,
        purpose: Purpose,
        selection: &Selection<E>,
        host: &Host<'_, E>,
    ) -> (Vec<Object<E>>, Vec<RuntimeError>) {
        let only = match &selection.0 {
            Chosen::Objects(objects) => return (objects.clone(), Vec::new()),
            Chosen::Collector(id) => Some(*id),
            Chosen::All | Chosen::Keys(_) => None,
        };
        let (mut objects, mut panics) = (Vec::new(), Vec::new());
        if only.is_none_or(|only| only == CollectorId::REGISTERED) {
            self.registered.collect(purpose, host, &mut objects);
        }
        for (collector, id) in self.added.iter_mut().zip(1..) {
            if only.is_none_or(|only| only == CollectorId(id)) {
                let collected = guarded(
                    || format!("collector {id}"),
                    || collector.collect(purpose, host, &mut objects),
                );
                panics.extend(collected.err());
            }
        }
        (objects, panics)
    }
}
