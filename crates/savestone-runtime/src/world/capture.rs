//! Turning live actors into regions.

use std::{borrow::Cow, cell::RefCell, collections::BTreeMap};

use savestone_format::{IdList, Record, Region, RegionName};
use savestone_serial::{Code, Encoder, ImportReport, ValueLimits};
use serde::Serialize;

use super::{
    WorldState,
    actors::{Actor, RegionSlot},
    ahead::{Ahead, Pass},
    blocks::{Blocks, Label, Rows},
    captured::CapturedWorld,
    census::Census,
    column::{Column, Scene},
    global_region,
    lone::Lone,
    omissions::Omissions,
    roster::{Roster, Seat},
    rows::{self, CLASS, MARKER, REGISTERED},
};
use crate::{
    Engine, Registry, RuntimeError, Tolerance, limits, parallel, registry::Kind, schema::check_key,
};

/// Where one group of a roster goes.
pub(super) enum Group {
    /// A whole live region, with its data and its deferred members.
    Region(RegionSlot, RegionName),
    /// Actors that join an unloaded region.
    Joining(RegionName),
    Vacant,
}

impl Group {
    fn name(&self) -> Option<&RegionName> {
        match self {
            Self::Region(_, name) | Self::Joining(name) => Some(name),
            Self::Vacant => None,
        }
    }
}

/// The tracked components that a save has encoded so far, by their place in the registry.
pub(crate) struct EncodedAhead<E: Engine>(BTreeMap<usize, Ahead<E>>);

impl<E: Engine> EncodedAhead<E> {
    /// `None` if no component is tracked.
    pub(crate) fn new(registry: &Registry<E>) -> Option<Self> {
        let tracked = registry
            .components
            .iter()
            .enumerate()
            .filter(|(_, column)| column.is_tracked());
        let columns: BTreeMap<_, _> = tracked
            .map(|(index, _)| (index, Ahead::default()))
            .collect();
        (!columns.is_empty()).then_some(Self(columns))
    }
}

impl<E: Engine> WorldState<E> {
    fn scene<'a>(&'a self, world: &'a E::World, registry: &'a Registry<E>) -> Scene<'a, E> {
        Scene {
            world,
            actors: &self.actors,
            migrations: &registry.migrations,
            limits: *registry.migrations.limits(),
        }
    }

    /// Runs one pass over the tracked components, and says whether it left every one of them current.
    ///
    /// Looking for changes takes time too. So while some types are behind, only those get a pass, and
    /// only as many of them as the frame has room for.
    pub(crate) fn encode_ahead(
        &self,
        world: &E::World,
        registry: &Registry<E>,
        encoded: &mut EncodedAhead<E>,
        tick: u64,
        is_spent: Option<&(dyn Fn() -> bool + Sync)>,
    ) -> Result<bool, RuntimeError> {
        let (scene, pass) = (self.scene(world, registry), Pass { tick, is_spent });
        let behind = encoded.0.iter().find(|(_, ahead)| ahead.is_behind());
        let catching_up = behind.map(|(&first, _)| first).zip(is_spent);
        let passes =
            parallel::map(
                &mut encoded.0,
                self.actors.len(),
                |(&index, ahead)| match catching_up {
                    Some((first, is_spent))
                        if index != first && (!ahead.is_behind() || is_spent()) =>
                    {
                        Ok(())
                    }
                    _ => registry.components[index].encode_ahead(&scene, ahead, &pass),
                },
            );
        passes.into_iter().collect::<Result<(), _>>()?;
        Ok(catching_up.is_none() && !encoded.0.values().any(Ahead::is_behind))
    }

    /// Captures every live region. `ahead` has had its last pass, after `census`.
    pub(crate) fn capture_all(
        &mut self,
        world: &E::World,
        registry: &Registry<E>,
        census: &Census<E>,
        ahead: Option<EncodedAhead<E>>,
        omissions: &mut Omissions<'_>,
    ) -> Result<CapturedWorld, RuntimeError> {
        if self.atlas.is_unused()
            && let Some(column) = registry.components.iter().find(|one| one.is_on_any(world))
        {
            omissions.report.add_warning(
                Code::NOTHING_MARKED,
                format!("{:?}", column.schema().name),
                "was not saved, since no entity is marked `Saved`",
            );
        }
        let groups = self
            .live
            .iter()
            .zip(0..)
            .map(|(region, slot)| match region {
                Some(region) => Group::Region(RegionSlot(slot), region.name.clone()),
                None => Group::Vacant,
            });
        let groups: Vec<_> = groups.collect();
        let roster = self.roster(
            registry,
            groups.len(),
            |actor| Some(actor.region.0 as usize),
            omissions,
        )?;
        self.capture(world, registry, census, (&groups, roster), ahead, omissions)
    }

    /// [`Roster::new`], less the actors whose keys a load would not find again.
    pub(super) fn roster(
        &self,
        registry: &Registry<E>,
        groups: usize,
        group_of: impl Fn(&Actor<E>) -> Option<usize>,
        omissions: &mut Omissions<'_>,
    ) -> Result<Roster, RuntimeError> {
        let refused = RefCell::new(Vec::new());
        let roster = Roster::new(&self.actors, groups, |actor| {
            let group = group_of(actor)?;
            if let Some(key) = actor.key()
                && let Err(error) = check_key(key, &registry.migrations, &omissions.limits)
            {
                refused.borrow_mut().push(error);
                return None;
            }
            Some(group)
        });
        for error in refused.into_inner() {
            omissions.leave_out(error)?;
        }
        Ok(roster)
    }

    pub(super) fn capture(
        &mut self,
        world: &E::World,
        registry: &Registry<E>,
        census: &Census<E>,
        (groups, roster): (&[Group], Roster),
        ahead: Option<EncodedAhead<E>>,
        omissions: &mut Omissions<'_>,
    ) -> Result<CapturedWorld, RuntimeError> {
        self.drop_superseded_rows(world, registry);
        self.drop_superseded_links(world, registry);
        // A strict capture was refused for these before it began.
        if omissions.tolerance == Tolerance::BestEffort {
            for (duplicate, holder) in self.duplicates(world, registry) {
                if roster.seat(E::index(holder)).is_some() {
                    omissions.leave_out(duplicate.duplicates(holder))?;
                }
            }
        }
        let scene = self.scene(world, registry);
        let mut ahead = ahead.map(|ahead| ahead.0).unwrap_or_default();

        let columns = &registry.components;
        let fresh = parallel::map(0..columns.len(), roster.len(), |index| {
            let is_wanted = !ahead.contains_key(&index) || cfg!(debug_assertions);
            is_wanted.then(|| columns[index].capture(&scene, &roster))
        });

        let (mut blocks, mut tracked) = (Vec::new(), Vec::new());
        let mut left_out = LeftOut::new();
        for (index, fresh) in fresh.into_iter().enumerate() {
            let column = &*columns[index];
            let fresh = match fresh.transpose() {
                Err(_) if omissions.tolerance == Tolerance::BestEffort => {
                    ahead.remove(&index);
                    Some(capture_rest(
                        column,
                        &scene,
                        &roster,
                        &mut left_out,
                        omissions,
                    )?)
                }
                fresh => fresh?,
            };
            if let Some(ahead) = ahead.remove(&index) {
                let pieces = ahead.finish(&scene, column.schema(), omissions.report);
                tracked.push((pieces, fresh.map(|(blocks, _)| blocks)));
            } else if let Some((column, warnings)) = fresh {
                blocks.extend(column);
                omissions.report.append(&warnings, "");
            }
        }
        for (relation, (schema, _)) in registry.relations.iter().enumerate() {
            let links = self.link_rows(world, registry, relation, &roster, omissions.report);
            blocks.extend(write_plain(&schema.name, links, &roster, scene.limits)?);
        }
        blocks.extend(write_marks(&roster, groups, census, registry, &left_out)?);

        let regions = self.regions_without_actors(&scene, registry, groups, &roster, omissions)?;
        Ok(CapturedWorld {
            roster,
            regions,
            blocks,
            tracked,
            limits: scene.limits,
        })
    }

    /// A carried value gives way to a live component of its type.
    fn drop_superseded_rows(&mut self, world: &E::World, registry: &Registry<E>) {
        self.carried.retain(|&id, rows| {
            if let Some(entity) = self.actors.entity(id) {
                rows.retain(|row| match registry.find(&row.type_name) {
                    Some((Kind::Component(column), _)) => {
                        !registry.components[column].is_on(world, entity)
                    }
                    _ => true,
                });
            }
            !rows.is_empty()
        });
    }

    /// Each group's region, holding only its data, its deferred members and its carried values.
    fn regions_without_actors(
        &self,
        scene: &Scene<'_, E>,
        registry: &Registry<E>,
        groups: &[Group],
        roster: &Roster,
        omissions: &mut Omissions<'_>,
    ) -> Result<Vec<Option<(RegionName, Region)>>, RuntimeError> {
        let group_of_slot = |slot| {
            groups
                .iter()
                .position(|group| matches!(group, Group::Region(own, _) if *own == slot))
        };
        let mut carried = vec![Vec::new(); groups.len()];
        for (&id, rows) in &self.carried {
            let group = match self.actors.entity(id) {
                Some(entity) => roster.seat(E::index(entity)).map(|seat| roster.group(seat)),
                None => self.deferred.get(&id).and_then(|&slot| group_of_slot(slot)),
            };
            if let Some(group) = group {
                carried[group].extend(rows.iter().map(|row| (id, row)));
            }
        }
        let registered = registry.actor_types();
        let mut regions = Vec::new();
        for (group, carried) in groups.iter().zip(carried) {
            let mut region = Region::new(IdList::default(), rows::join(carried, scene.limits)?);
            if let Group::Region(slot, name) = group {
                let deferred = self.deferred.iter().filter(|&(_, holder)| holder == slot);
                region.members = IdList::from_iter(deferred.map(|(&id, _)| id));
                region.registered.clone_from(&registered);
                region.data = self.capture_data(scene, registry, *slot, name, omissions)?;
            }
            regions.push(group.name().map(|name| (name.clone(), region)));
        }
        Ok(regions)
    }

    fn capture_data(
        &self,
        scene: &Scene<'_, E>,
        registry: &Registry<E>,
        slot: RegionSlot,
        name: &RegionName,
        omissions: &mut Omissions<'_>,
    ) -> Result<Vec<Record>, RuntimeError> {
        let carried = self
            .region(slot)
            .into_iter()
            .flat_map(|region| &region.carried);
        let mut data: BTreeMap<_, _> = carried
            .map(|record| {
                (
                    registry.migrations.type_name(&record.type_name),
                    record.clone(),
                )
            })
            .collect();
        for kind in registry
            .region_data
            .iter()
            .filter(|_| slot != RegionSlot::GLOBAL)
        {
            match capture_lone(&**kind, scene, name, omissions) {
                Ok(record) => data.extend(record.map(|record| (&*kind.schema().name, record))),
                Err(error) => omissions.leave_out(error)?,
            }
        }
        Ok(data.into_values().collect())
    }

    /// The record of a resource, or `None` if the world does not hold it.
    pub(crate) fn capture_resource(
        &self,
        world: &E::World,
        registry: &Registry<E>,
        resource: &dyn Lone<E>,
        omissions: &mut Omissions<'_>,
    ) -> Result<Option<Record>, RuntimeError> {
        capture_lone(
            resource,
            &self.scene(world, registry),
            &global_region(),
            omissions,
        )
    }
}

fn capture_lone<E: Engine>(
    lone: &dyn Lone<E>,
    scene: &Scene<'_, E>,
    region: &RegionName,
    omissions: &mut Omissions<'_>,
) -> Result<Option<Record>, RuntimeError> {
    let record = lone.capture(scene, region, omissions.report)?;
    if let Some(record) = &record {
        limits::check_record(record, &omissions.limits)?;
    }
    Ok(record)
}

/// The names of the components that best effort left out, by their actor.
type LeftOut<'a> = BTreeMap<Seat, Vec<&'a str>>;

/// Captures a column whose capture has failed, less the values that are to blame.
fn capture_rest<'a, E: Engine>(
    column: &'a dyn Column<E>,
    scene: &Scene<'_, E>,
    roster: &Roster,
    left_out: &mut LeftOut<'a>,
    omissions: &mut Omissions<'_>,
) -> Result<(Blocks, ImportReport), RuntimeError> {
    let failures = column.failures(scene, roster);
    let rest = roster.without(failures.iter().map(|&(entity, _)| E::index(entity)));
    for (entity, error) in failures {
        omissions.leave_out(error)?;
        if let Some(seat) = roster.seat(E::index(entity)) {
            left_out
                .entry(seat)
                .or_default()
                .push(&column.schema().name);
        }
    }
    column.capture(scene, &rest)
}

/// The runtime's own blocks: classes, region markers, and the types that an actor could have been
/// saved with, where those are not its region's.
fn write_marks<E: Engine>(
    roster: &Roster,
    groups: &[Group],
    census: &Census<E>,
    registry: &Registry<E>,
    left_out: &LeftOut<'_>,
) -> Result<Blocks, RuntimeError> {
    let limits = *registry.migrations.limits();
    let seat = |entity: &E::Entity| roster.seat(E::index(*entity));
    let classes = census
        .classes
        .iter()
        .filter_map(|(entity, class)| Some((seat(entity)?, &**class)));
    let markers = census.markers.iter().filter_map(|(entity, region)| {
        let seat = seat(entity)?;
        Some((
            seat,
            (groups[roster.group(seat)].name() != Some(region)).then(|| region.as_str()),
        ))
    });
    let registered = registry.actor_types();
    let joining = census.strays.keys().filter_map(seat);
    let joining = joining.filter(|&seat| matches!(groups[roster.group(seat)], Group::Joining(_)));
    let mut lists: BTreeMap<_, _> = joining.map(|seat| (seat, Cow::from(&registered))).collect();
    // A load must not take a component that was left out for one that the game has removed.
    for (&seat, names) in left_out {
        let saved = registered
            .iter()
            .filter(|name| !names.contains(&name.as_str()));
        lists.insert(seat, saved.cloned().collect());
    }

    let mut blocks = write_plain(CLASS, classes.collect(), roster, limits)?;
    blocks.extend(write_plain(MARKER, markers.collect(), roster, limits)?);
    blocks.extend(write_plain(
        REGISTERED,
        lists.into_iter().collect(),
        roster,
        limits,
    )?);
    Ok(blocks)
}

fn write_plain<T: Serialize + Sync>(
    name: &str,
    rows: Vec<(Seat, T)>,
    roster: &Roster,
    limits: ValueLimits,
) -> Result<Blocks, RuntimeError> {
    let label = Label { name, version: 1 };
    Rows::new(roster, rows).write_each(label, limits, Encoder::push)
}
