//! Changing stored data that no live object stands for: upgrading it, and purging it.

use savestone_format::{Limits, Objects, Record, Region, SaveGame, Section};
use savestone_serial::ImportReport;

use crate::{
    Engine, Registry, RuntimeError, global_region,
    load::open_objects,
    model::{Statics, open_static},
    schema::Stored,
    state::Game,
    versions::{self, raise},
    world::{Atlas, describe_lone},
};

/// The save with every known type at today's version and under today's name.
pub(crate) fn upgrade<E: Engine>(
    game: &SaveGame,
    registry: &Registry<E>,
    limits: &Limits,
    report: &mut ImportReport,
) -> Result<SaveGame, RuntimeError> {
    let migrations = &registry.migrations;
    let mut upgraded = game.clone();
    let mut upgrade = |name: &str, stored: Stored<'_>, place: &dyn Fn() -> String| {
        let known = registry.find(name).map(|(_, schema)| schema);
        known
            .map(|schema| {
                Ok(schema.record(schema.upgrade(migrations, stored, report, &|_| place())?))
            })
            .transpose()
    };
    let mut upgrade_record =
        |record: &mut Record, place: &dyn Fn() -> String| -> Result<(), RuntimeError> {
            if let Some(new) = upgrade(&record.type_name, (&*record).into(), place)? {
                *record = new;
            }
            Ok(())
        };

    upgraded.statics = Statics::renamed(&game.statics, migrations);
    for (name, section) in &mut upgraded.statics {
        let mut record = (*open_static(name, section, limits)?).clone();
        upgrade_record(&mut record, &|| describe_lone(name, &global_region()))?;
        *section = Section::new(record);
    }
    let mut records = open_objects(game, migrations, limits)?;
    for (key, stored) in &mut records {
        upgrade_record(&mut stored.record, &|| {
            format!("the record {:?}", key.as_str())
        })?;
    }
    upgraded.objects = Section::new(Objects::new(records));

    let (mut atlas, live) = Atlas::read(game, migrations, limits)?;
    atlas.rewrite(limits, |name, region| {
        let mut region = region.clone();
        for record in &mut region.data {
            let place = describe_lone(&record.type_name, name);
            upgrade_record(record, &|| place.clone())?;
        }
        for block in &mut region.blocks {
            let mut record = Record::values(&block.type_name, block.version, block.bytes.clone());
            record.encoding = block.encoding;
            upgrade_record(&mut record, &|| describe_lone(&block.type_name, name))?;
            (block.type_name, block.version, block.bytes) =
                (record.type_name, record.version, record.bytes);
        }
        for name in &mut region.registered {
            *name = migrations.type_name(name).to_owned();
        }
        Ok(Some(region))
    })?;
    let mut directory;
    (directory, upgraded.regions) = atlas.write();
    directory.live = live;
    upgraded.directory = Section::new(directory);

    let types = &mut upgraded.header.versions.types;
    types.retain(|name, _| registry.find(name).is_none());
    raise(
        types,
        registry
            .names
            .iter()
            .map(|(name, (_, schema))| (&**name, schema.version)),
    );
    let is_stored = |name: &str| upgraded.statics.contains_key(name);
    versions::drop_unused(types, limits, |name| {
        registry.is_value(name) && !is_stored(name)
    });
    versions::fit(types, limits, is_stored);
    Ok(upgraded)
}

/// Drops all that is stored under a type name, so that no later save carries it.
pub(crate) fn purge<E: Engine>(
    game: &mut Game<E>,
    type_name: &str,
    limits: &Limits,
) -> Result<(), RuntimeError> {
    game.world.atlas.rewrite(limits, |_, region| {
        let mut kept: Region = region.clone();
        kept.blocks.retain(|block| block.type_name != type_name);
        kept.data.retain(|record| record.type_name != type_name);
        Ok(
            (kept.blocks.len() + kept.data.len() < region.blocks.len() + region.data.len())
                .then_some(kept),
        )
    })?;
    game.world.purge(type_name);
    game.statics.records.remove(type_name);
    game.models
        .records
        .retain(|_, stored| stored.record.type_name != type_name);
    game.stored_versions.remove(type_name);
    Ok(())
}
