//! Reading a stored region into typed values, without the game.

use std::sync::Arc;

use savestone_format::{Block, Record, Region, RegionName};
use savestone_serial::{Code, Encoder, ImportReport, Key, Message, PersistentId, Severity};
use serde::{Serialize, de::DeserializeOwned};

use crate::{
    Engine, RuntimeError, Tolerance, parallel,
    schema::{Decoded, Kind, Schema, Stored, TypeTable, unpack},
    stored::{
        CLASS, Link, MARKER, REGISTERED, Row, WorldDirectory, describe_actor, describe_region,
        describe_type, regroup_region, rows,
    },
    world::types::WorldTypes,
};

/// The place of an actor among the members of its region.
pub(super) type Position = u32;

/// The values of one block of a registered component.
pub(crate) struct Components {
    pub(super) column: usize,
    /// Its place among the region's blocks.
    pub(super) block: usize,
    /// Ascending.
    pub(super) positions: Vec<Position>,
    pub(super) values: Decoded,
}

/// Some of a region's content, decoded.
pub(crate) enum Part {
    Components(Components),
    Links(usize, Vec<(Position, Link)>),
    Classes(Vec<(Position, String)>),
    Markers(Vec<(Position, Option<String>)>),
    Registered(Vec<(Position, Vec<String>)>),
    /// Values of an unknown type, or those that a best-effort load could not read.
    Carried(Vec<(PersistentId, Row)>),
    Data(usize, Record, Decoded),
    CarriedData(Record),
}

/// A stored region whose blocks are not decoded yet.
pub(crate) struct OpenedRegion {
    pub(crate) name: RegionName,
    pub(crate) source: Arc<Region>,
    pub(super) members: Vec<PersistentId>,
}

pub(crate) struct DecodedRegion {
    pub(crate) opened: OpenedRegion,
    pub(crate) parts: Vec<Part>,
}

impl DecodedRegion {
    /// A region of which nothing is decoded yet.
    pub(crate) fn new(name: RegionName, source: Arc<Region>) -> Self {
        let members = source.members.iter().collect();
        Self {
            opened: OpenedRegion {
                name,
                source,
                members,
            },
            parts: Vec::new(),
        }
    }
}

impl OpenedRegion {
    /// How many items there are to decode: its blocks, then its data.
    pub(crate) fn items(&self) -> usize {
        self.source.blocks.len() + self.source.data.len()
    }

    pub(crate) fn members(&self) -> impl Iterator<Item = PersistentId> {
        self.members.iter().copied()
    }

    pub(crate) fn holds(&self, id: PersistentId) -> bool {
        self.members.binary_search(&id).is_ok()
    }

    fn positions(&self, block: &Block) -> Option<Vec<Position>> {
        let mut positions = Vec::with_capacity(block.ids.len().min(self.members.len()));
        let mut next = 0;
        for id in block.ids.iter() {
            let rest = self.members.get(next..)?;
            // The next member with this component is nearly always close by.
            next += match rest.iter().take(8).position(|&member| member == id) {
                Some(skipped) => skipped,
                None => rest.binary_search(&id).ok()?,
            };
            positions.push(next as Position);
            next += 1;
        }
        Some(positions)
    }
}

pub(crate) struct Decoder<'a, E: Engine> {
    pub(crate) table: &'a TypeTable,
    pub(crate) types: &'a WorldTypes<E>,
    pub(crate) directory: &'a WorldDirectory,
    pub(crate) tolerance: Tolerance,
}

impl<E: Engine> Decoder<'_, E> {
    pub(crate) fn whole(
        &self,
        name: RegionName,
        source: Arc<Region>,
        report: &mut ImportReport,
    ) -> Result<DecodedRegion, RuntimeError> {
        let source = regroup_region(
            &name,
            source,
            self.table.migrations(),
            self.tolerance,
            report,
        )?;
        let mut region = DecodedRegion::new(name, source);
        let opened = &region.opened;
        let items = parallel::map(0..opened.items(), opened.members.len(), |item| {
            let mut notes = ImportReport::new();
            (self.item(opened, item, &mut notes), notes)
        });
        for (parts, notes) in items {
            region.parts.extend(parts?);
            report.append(&notes, "");
        }
        Ok(region)
    }

    pub(crate) fn item(
        &self,
        region: &OpenedRegion,
        item: usize,
        report: &mut ImportReport,
    ) -> Result<Vec<Part>, RuntimeError> {
        match item.checked_sub(region.source.blocks.len()) {
            None => self.block(region, item, report),
            Some(data) => Ok(vec![self.data(
                region,
                &region.source.data[data],
                report,
            )?]),
        }
    }

    /// Checks that every known type in a region could be migrated, and reports the unknown ones. Each of
    /// `types` is a name, a version and a count of values.
    pub(crate) fn check<'t>(
        &self,
        name: &RegionName,
        types: impl Iterator<Item = (&'t str, u32, usize)>,
        report: &mut ImportReport,
    ) -> Result<(), RuntimeError> {
        for (type_name, version, count) in types {
            match self.table.find(type_name) {
                Some((_, schema)) => {
                    let checked = schema.check(self.table.migrations(), version, || {
                        describe_type(type_name, name)
                    });
                    self.tolerance.absorb(checked, report)?;
                }
                None if [CLASS, MARKER, REGISTERED].contains(&type_name) => {}
                None if self.table.migrations().regroups(type_name, version) => {}
                None => warn_unknown(report, type_name, count),
            }
        }
        Ok(())
    }

    fn block(
        &self,
        region: &OpenedRegion,
        index: usize,
        report: &mut ImportReport,
    ) -> Result<Vec<Part>, RuntimeError> {
        let block = &region.source.blocks[index];
        let positions = region
            .positions(block)
            .ok_or_else(|| RuntimeError::Inconsistent {
                part: describe_region(&region.name),
                problem: "it holds a value of an actor that is not its member",
            })?;
        let part = match (block.type_name.as_str(), self.table.find(&block.type_name)) {
            (CLASS, _) => Part::Classes(self.classes(region, block, &positions, report)?),
            (MARKER, _) => Part::Markers(self.plain(region, block, &positions)?),
            (REGISTERED, _) => Part::Registered(self.plain(region, block, &positions)?),
            (_, Some((Kind::Relation(relation), _))) => {
                Part::Links(relation, self.plain(region, block, &positions)?)
            }
            (_, Some((Kind::Component(column), schema))) => {
                let mut notes = ImportReport::new();
                match self.read(schema, region, block.into(), &positions, &mut notes) {
                    Ok(values) => {
                        report.append(&notes, "");
                        Part::Components(Components {
                            column,
                            block: index,
                            positions,
                            values,
                        })
                    }
                    Err(_) if self.tolerance == Tolerance::BestEffort => {
                        return self.one_by_one(region, index, &positions, column, report);
                    }
                    Err(error) => return Err(error),
                }
            }
            _ => {
                warn_unknown(report, &block.type_name, positions.len());
                Part::Carried(rows::split(block, self.table.migrations().limits())?)
            }
        };
        Ok(vec![part])
    }

    fn read(
        &self,
        schema: &Schema,
        region: &OpenedRegion,
        stored: Stored<'_>,
        positions: &[Position],
        report: &mut ImportReport,
    ) -> Result<Decoded, RuntimeError> {
        let record = |index: Option<usize>| match index.and_then(|index| positions.get(index)) {
            Some(&position) => {
                let id = region.members[position as usize];
                let actor = describe_actor(id, self.directory.key(id));
                format!(
                    "{:?} of {actor} in {}",
                    schema.name,
                    describe_region(&region.name)
                )
            }
            None => describe_type(&schema.name, &region.name),
        };
        schema.decode(
            self.table.migrations(),
            stored,
            positions.len(),
            report,
            &record,
        )
    }

    fn plain<T: Serialize + DeserializeOwned + Send + 'static>(
        &self,
        region: &OpenedRegion,
        block: &Block,
        positions: &[Position],
    ) -> Result<Vec<(Position, T)>, RuntimeError> {
        let schema = Schema::of(&Key::<T>::named(block.type_name.clone()));
        let values = self.read(
            &schema,
            region,
            block.into(),
            positions,
            &mut ImportReport::new(),
        )?;
        Ok(positions.iter().copied().zip(unpack(values)).collect())
    }

    fn classes(
        &self,
        region: &OpenedRegion,
        block: &Block,
        positions: &[Position],
        report: &mut ImportReport,
    ) -> Result<Vec<(Position, String)>, RuntimeError> {
        let mut classes: Vec<(Position, String)> = self.plain(region, block, positions)?;
        for (position, class) in &mut classes {
            let renamed = self.table.migrations().type_name(class);
            if renamed != class {
                *class = renamed.to_owned();
            }
            let is_spawned = self
                .directory
                .key(region.members[*position as usize])
                .is_none();
            if is_spawned && self.types.spawner(class).is_none() {
                report.add_warning(
                    Code::MISSING_SPAWNER,
                    format!("class {class:?}"),
                    "has no spawner, so its actors come back with their saved components only",
                );
            }
        }
        Ok(classes)
    }

    /// Reads what can be read of a block that failed as a whole, and carries the rest.
    fn one_by_one(
        &self,
        region: &OpenedRegion,
        block: usize,
        positions: &[Position],
        column: usize,
        report: &mut ImportReport,
    ) -> Result<Vec<Part>, RuntimeError> {
        let (source, limits) = (
            &region.source.blocks[block],
            self.table.migrations().limits(),
        );
        let schema = self.types.components()[column].schema();
        let (mut parts, mut carried) = (Vec::new(), Vec::new());
        let mut encoder = Encoder::with_limits(*limits);
        for ((id, row), &position) in rows::split(source, limits)?.into_iter().zip(positions) {
            rows::push_value(&mut encoder, &schema.name, id, &row.value)?;
            let bytes = encoder.finish();
            let stored = Stored {
                bytes: &bytes,
                ..source.into()
            };
            let values = self.read(schema, region, stored, &[position], report);
            match self.tolerance.absorb(values, report)? {
                Some(values) => parts.push(Part::Components(Components {
                    column,
                    block,
                    positions: vec![position],
                    values,
                })),
                None => carried.push((id, row)),
            }
        }
        parts.push(Part::Carried(carried));
        Ok(parts)
    }

    fn data(
        &self,
        region: &OpenedRegion,
        record: &Record,
        report: &mut ImportReport,
    ) -> Result<Part, RuntimeError> {
        let Some((Kind::RegionData(kind), schema)) = self.table.find(&record.type_name) else {
            warn_unknown(report, &record.type_name, 1);
            return Ok(Part::CarriedData(record.clone()));
        };
        // Best effort stops here: a game that got no data would generate the region anew, over it.
        let name = |_| describe_type(&schema.name, &region.name);
        let value = schema.decode(self.table.migrations(), record.into(), 1, report, &name)?;
        Ok(Part::Data(kind, record.clone(), value))
    }
}

pub(crate) fn warn_unknown(report: &mut ImportReport, type_name: &str, count: usize) {
    let text = "is not registered; its data is kept for a build that knows it";
    report.add(
        Message::new(Severity::Warning, Code::UNKNOWN_TYPE, type_name, text).times(count as u64),
    );
}
