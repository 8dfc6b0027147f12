//! Following the links of a relation from a few entities, without a pass over all where it can tell.

use std::cell::OnceCell;

use foldhash::{HashMap, HashSet};

use crate::{Engine, Relation};

pub(super) struct LinkIndex<'a, E: Engine> {
    world: &'a E::World,
    relation: &'a dyn Relation<E>,
    /// Whether the relation answers by itself. If not, the tables are filled when first needed.
    can_tell: bool,
    targets: OnceCell<HashMap<E::Entity, E::Entity>>,
    sources: OnceCell<HashMap<E::Entity, Vec<E::Entity>>>,
}

impl<'a, E: Engine> LinkIndex<'a, E> {
    pub(super) fn new(world: &'a E::World, relation: &'a dyn Relation<E>) -> Self {
        Self {
            world,
            relation,
            can_tell: relation.sources_of(world, E::NOWHERE).is_some(),
            targets: OnceCell::new(),
            sources: OnceCell::new(),
        }
    }

    pub(super) fn target(&self, source: E::Entity) -> Option<E::Entity> {
        if self.can_tell {
            return self.relation.target_of(self.world, source);
        }
        let targets = self.targets.get_or_init(|| {
            let mut all = HashMap::default();
            (self.relation).for_each(self.world, &mut |from, to| _ = all.insert(from, to));
            all
        });
        targets.get(&source).copied()
    }

    /// In their order.
    pub(super) fn sources(&self, target: E::Entity) -> Vec<E::Entity> {
        if self.can_tell {
            return (self.relation.sources_of(self.world, target)).unwrap_or_default();
        }
        let sources = self.sources.get_or_init(|| {
            let mut all: HashMap<_, Vec<_>> = HashMap::default();
            (self.relation).for_each(self.world, &mut |from, to| {
                all.entry(to).or_default().push(from)
            });
            all
        });
        sources.get(&target).cloned().unwrap_or_default()
    }

    /// The links to `targets` as `(source, target)`, with the sources of one target in their order.
    pub(super) fn to(
        &self,
        targets: impl IntoIterator<Item = E::Entity>,
    ) -> Vec<(E::Entity, E::Entity)> {
        if !self.can_tell {
            let targets: HashSet<_> = targets.into_iter().collect();
            return self.all_where(|_, target| targets.contains(&target));
        }
        let (mut seen, mut links) = (HashSet::default(), Vec::new());
        for target in targets.into_iter().filter(|&target| seen.insert(target)) {
            links.extend(self.sources(target).into_iter().map(|one| (one, target)));
        }
        links
    }

    /// The links from `sources`, among those of their siblings.
    pub(super) fn beside(
        &self,
        sources: impl IntoIterator<Item = E::Entity>,
    ) -> Vec<(E::Entity, E::Entity)> {
        if !self.can_tell {
            let sources: HashSet<_> = sources.into_iter().collect();
            let own = self.all_where(|source, _| sources.contains(&source));
            return self.to(own.into_iter().map(|(_, target)| target));
        }
        self.to(sources.into_iter().filter_map(|one| self.target(one)))
    }

    fn all_where(
        &self,
        keep: impl Fn(E::Entity, E::Entity) -> bool,
    ) -> Vec<(E::Entity, E::Entity)> {
        let mut links = Vec::new();
        self.relation.for_each(self.world, &mut |source, target| {
            links.extend(keep(source, target).then_some((source, target)));
        });
        links
    }
}
