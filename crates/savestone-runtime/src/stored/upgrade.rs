//! Rewriting a whole save at today's versions, without a running game.

use std::sync::Arc;

use savestone_format::{Limits, Objects, Record, SaveGame, Section};
use savestone_serial::ImportReport;

use super::{
    StoredWorld,
    reconcile::reconcile,
    records::{open_objects, open_static, renamed_statics},
    region_names::{describe_type, global_region},
    regroup::regroup_region,
    versions::{self, raise},
};
use crate::{RuntimeError, Tolerance, schema::TypeTable};

/// The save with every known type at today's version and under today's name.
pub(crate) fn upgrade_save(
    game: &SaveGame,
    table: &TypeTable,
    limits: &Limits,
    report: &mut ImportReport,
) -> Result<SaveGame, RuntimeError> {
    let migrations = table.migrations();
    let game = &*reconcile(game, table, limits, Tolerance::Strict, report)?;
    let mut upgraded = game.clone();
    let (mut nested, mut notes) = (versions::Listed::new(), ImportReport::new());
    let mut upgrade_record = |record: &mut Record, place: &dyn Fn() -> String| {
        if let Some((_, schema)) = table.find(&record.type_name) {
            let bytes = schema.upgrade(migrations, (&*record).into(), report, &|_| place())?;
            *record = schema.record(bytes);
            versions::note_nested_of(&mut nested, record, &limits.values);
        }
        Ok::<_, RuntimeError>(())
    };

    upgraded.statics = renamed_statics(&game.statics, migrations);
    for (name, section) in &mut upgraded.statics {
        let mut record = (*open_static(name, section, limits)?).clone();
        upgrade_record(&mut record, &|| describe_type(name, &global_region()))?;
        *section = Section::new(record);
    }
    let mut records = open_objects(game, migrations, limits)?;
    for (key, stored) in &mut records {
        upgrade_record(&mut stored.record, &|| {
            format!("the record {:?}", key.as_str())
        })?;
    }
    upgraded.objects = Section::new(Objects::new(records));

    let (mut world, live) = StoredWorld::read(game, migrations, limits)?;
    world.unloaded.rewrite(limits, |name, region| {
        let region = regroup_region(
            name,
            Arc::new(region.clone()),
            migrations,
            Tolerance::Strict,
            &mut notes,
        )?;
        let mut region = Arc::unwrap_or_clone(region);
        for record in &mut region.data {
            let place = describe_type(&record.type_name, name);
            upgrade_record(record, &|| place.clone())?;
        }
        for block in &mut region.blocks {
            let mut record = Record::values(&block.type_name, block.version, block.bytes.clone());
            record.encoding = block.encoding;
            upgrade_record(&mut record, &|| describe_type(&block.type_name, name))?;
            (block.type_name, block.version, block.bytes) =
                (record.type_name, record.version, record.bytes);
        }
        for name in &mut region.registered {
            *name = migrations.type_name(name).to_owned();
        }
        Ok(Some(region))
    })?;
    let mut directory = (world.snapshot(&mut upgraded, migrations)).write(&mut upgraded);
    directory.live = live;
    upgraded.directory = Section::new(directory);

    let types = &mut upgraded.header.versions.types;
    types.retain(|name, _| table.find(name).is_none());
    raise(types, table.versions());
    types.append(&mut nested);
    report.append(&notes, "");
    let is_stored = |name: &str| upgraded.statics.contains_key(name);
    versions::drop_unused(types, limits, |name| {
        table.is_value(name) && !is_stored(name)
    });
    versions::fit(types, limits, is_stored);
    Ok(upgraded)
}
