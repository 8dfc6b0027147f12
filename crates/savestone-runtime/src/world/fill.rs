//! The second half of a restore: mapping references, and inserting components, links and data.

use std::cell::Cell;

use foldhash::{HashMap, HashSet};
use savestone_format::{Region, RegionName};
use savestone_serial::{Code, ImportReport, Message, PersistentId, Severity};

use super::{
    WorldState,
    actors::RegionSlot,
    create::{Created, Placing},
    decode::{Components, Part, Position},
    global_region,
    interleave::interleave,
    is_global,
    lacking::Lacking,
    links::{Link, Parked},
    lone::describe_lone,
    rows::{self, REGISTERED, Row},
};
use crate::{Engine, Registry, Restoring, RuntimeError, registry::Kind, schema::Decoded};

impl<E: Engine> WorldState<E> {
    /// Applies the stored values, and returns the actors that were restored.
    pub(crate) fn fill(
        &mut self,
        world: &mut E::World,
        registry: &Registry<E>,
        mut created: Created<E>,
        report: &mut ImportReport,
    ) -> Vec<E::Entity> {
        if created.is_empty() {
            return Vec::new();
        }
        let restored = self.or_roll_back(
            (world, registry),
            &mut created,
            None,
            report,
            |state, world, created, report| state.apply_values(world, registry, created, report),
        );
        restored.unwrap_or_default()
    }

    fn apply_values(
        &mut self,
        world: &mut E::World,
        registry: &Registry<E>,
        created: &mut Created<E>,
        report: &mut ImportReport,
    ) -> Vec<E::Entity> {
        let mut lacking = Lacking::<E>::default();
        for placing in &created.placings {
            let kept = self.note_lacking(placing, registry, &mut lacking);
            if let Err(error) = kept.and_then(|()| self.defer_absent(placing, registry)) {
                report.add_error(Code::CORRUPT, "carried records", error.to_string());
            }
        }
        self.repoint(world, registry, created);

        let mut components = Vec::new();
        for placing in &mut created.placings {
            let (mut blocks, mut data) = (Vec::new(), HashMap::default());
            for part in std::mem::take(&mut placing.region.parts) {
                match part {
                    Part::Components(block) => blocks.push(block),
                    Part::Links(relation, links) => {
                        self.park_stored(world, registry, placing, relation, links)
                    }
                    Part::Carried(rows) => self.carry(rows),
                    Part::Data(kind, record, value) => drop(data.insert(kind, (record, value))),
                    Part::CarriedData(record) => self.carry_data(placing.slot, record),
                    Part::Classes(_) | Part::Markers(_) | Part::Registered(_) => {}
                }
            }
            components.push(interleave(blocks));
            if placing.slot.is_some_and(|slot| slot != RegionSlot::GLOBAL) {
                for (kind, lone) in registry.region_data.iter().enumerate() {
                    let (record, value) = data.remove(&kind).unzip();
                    let name = &placing.region.outline.name;
                    let accepted =
                        self.restoring(world, registry, &lone.schema().name, report, |context| {
                            lone.restore(value, name, context)
                        });
                    if let Some(record) = record.filter(|_| !accepted) {
                        let text = "was refused by its conversion; its record is kept";
                        let context = describe_lone(&record.type_name, name);
                        report.add_skipped(Code::NOT_ALLOWED, context, text);
                        self.carry_data(placing.slot, record);
                    }
                }
            }
        }

        for (placing, blocks) in created.placings.iter().zip(components) {
            for block in blocks {
                self.fill_block(world, registry, placing, block, report);
            }
        }
        for (kind, entities) in &lacking {
            match *kind {
                Kind::Component(column) => registry.components[column]
                    .remove_where(world, &|entity| entities.contains(&entity)),
                Kind::Relation(relation) => entities
                    .iter()
                    .for_each(|&entity| registry.relations[relation].1.unlink(world, entity)),
                _ => {}
            }
        }
        self.make_links(world, registry);
        created
            .placings
            .iter()
            .flat_map(|placing| placing.entities.iter().copied())
            .flatten()
            .collect()
    }

    fn fill_block(
        &mut self,
        world: &mut E::World,
        registry: &Registry<E>,
        placing: &Placing<E>,
        components: Components,
        report: &mut ImportReport,
    ) {
        let Components {
            column,
            block,
            positions,
            values,
        } = components;
        let column = &registry.components[column];
        let targets = column.stored_targets(&values).into_iter();
        self.actors
            .preview_ids(targets.filter_map(E::referenced_id));
        let mut entities = positions
            .iter()
            .map(|&position| placing.entities[position as usize]);
        let refused = self.restoring(world, registry, &column.schema().name, report, |context| {
            column.restore(values, &mut entities, context)
        });
        if refused.is_empty() {
            return;
        }
        report.count_skipped(refused.len() as u64);
        let refused: HashSet<_> = refused
            .iter()
            .map(|&index| placing.region.outline.members[positions[index] as usize])
            .collect();
        let block = &placing.region.outline.source.blocks[block];
        match rows::split(block, registry.migrations.limits()) {
            Ok(rows) => self.carry(rows.into_iter().filter(|(id, _)| refused.contains(id))),
            Err(error) => {
                report.add_error(Code::CORRUPT, &*column.schema().name, error.to_string())
            }
        }
    }

    /// Hands a resource to the game, and says whether it was accepted.
    pub(crate) fn restore_resource(
        &mut self,
        world: &mut E::World,
        registry: &Registry<E>,
        resource: usize,
        value: Option<Decoded>,
        report: &mut ImportReport,
    ) -> bool {
        let resource = &registry.resources[resource];
        self.restoring(
            world,
            registry,
            &resource.schema().name,
            report,
            |context| resource.restore(value, &global_region(), context),
        )
    }

    /// Runs `restore` with a context that maps stored references to entities.
    fn restoring<R>(
        &mut self,
        world: &mut E::World,
        registry: &Registry<E>,
        type_name: &str,
        report: &mut ImportReport,
        restore: impl FnOnce(&mut Restoring<'_, E>) -> R,
    ) -> R {
        let dangling = Cell::new(0);
        let mut resolve = |world: &mut E::World, stored| {
            let Some(id) = E::referenced_id(stored) else {
                return E::NOWHERE;
            };
            if let Some(entity) = self.actors.entity(id).or_else(|| self.actors.ghost(id)) {
                return entity;
            }
            if !self.exists(id) {
                dangling.set(dangling.get() + 1);
                return E::NOWHERE;
            }
            let ghost = E::dead_handle(world);
            self.actors.add_ghost(id, ghost);
            ghost
        };
        let outcome = restore(&mut Restoring {
            world,
            resolve: &mut resolve,
            migrations: &registry.migrations,
            report,
        });
        if dangling.get() > 0 {
            let text = "refers to an actor that has been destroyed, and now points at no entity";
            report.add(
                Message::new(Severity::Warning, Code::DANGLING_REFERENCE, type_name, text)
                    .times(dangling.get()),
            );
        }
        outcome
    }

    /// Keeps every value of the members that have no entity.
    fn defer_absent(
        &mut self,
        placing: &Placing<E>,
        registry: &Registry<E>,
    ) -> Result<(), RuntimeError> {
        let region = &placing.region;
        let members = region.outline.members.iter().zip(&placing.entities);
        let absent: HashSet<_> = members
            .filter(|(_, entity)| entity.is_none())
            .map(|(&id, _)| id)
            .collect();
        if placing.slot.is_none() || absent.is_empty() {
            return Ok(());
        }
        self.carry_all(&region.outline.source, absent, registry)
    }

    /// Keeps every value that `source` holds of these members.
    pub(super) fn carry_all(
        &mut self,
        source: &Region,
        absent: HashSet<PersistentId>,
        registry: &Registry<E>,
    ) -> Result<(), RuntimeError> {
        let limits = registry.migrations.limits();
        for block in source
            .blocks
            .iter()
            .filter(|block| block.ids.iter().any(|id| absent.contains(&id)))
        {
            for (id, row) in rows::split(block, limits)?
                .into_iter()
                .filter(|(id, _)| absent.contains(id))
            {
                self.carried.entry(id).or_default().push(row);
            }
        }
        // The region's list will be that of a later build when these rows are written again.
        let registered = Row::own(REGISTERED, &source.registered, *limits)?;
        for id in absent {
            let rows = self.carried.entry(id).or_default();
            if !rows.iter().any(|row| *row.type_name == *REGISTERED) {
                rows.push(registered.clone());
            }
        }
        Ok(())
    }

    /// Keeps values of live actors. Those of deferred members are all kept already.
    fn carry(&mut self, rows: impl IntoIterator<Item = (PersistentId, Row)>) {
        for (id, row) in rows
            .into_iter()
            .filter(|(id, _)| !self.deferred.contains_key(id))
        {
            self.carried.entry(id).or_default().push(row);
        }
    }

    fn carry_data(&mut self, slot: Option<RegionSlot>, record: savestone_format::Record) {
        if let Some(region) = slot.and_then(|slot| self.region_mut(slot)) {
            region.carried.push(record);
        }
    }

    fn park_stored(
        &mut self,
        world: &mut E::World,
        registry: &Registry<E>,
        placing: &Placing<E>,
        relation: usize,
        links: Vec<(Position, Link)>,
    ) {
        for (position, link) in links {
            let (Some(entity), Some(target)) = (placing.entities[position as usize], link.target)
            else {
                continue;
            };
            registry.relations[relation].1.unlink(world, entity);
            self.parked.push(Parked {
                relation,
                source: placing.region.outline.members[position as usize],
                target,
                order: link.order,
            });
        }
    }

    /// Replaces the dead handles of actors that have returned, wherever saved values hold them.
    fn repoint(&self, world: &mut E::World, registry: &Registry<E>, created: &Created<E>) {
        let (revived, migrations) = (&created.revived, &registry.migrations);
        if revived.is_empty() {
            return;
        }
        for column in &registry.components {
            column.repoint(world, revived, migrations);
        }
        for resource in &registry.resources {
            resource.repoint(world, &global_region(), revived, migrations);
        }
        let is_new = |name: &RegionName| {
            created
                .placings
                .iter()
                .any(|placing| placing.region.outline.name == *name)
        };
        for region in self
            .live_regions()
            .filter(|name| !is_global(name) && !is_new(name))
        {
            for data in &registry.region_data {
                data.repoint(world, region, revived, migrations);
            }
        }
    }
}
