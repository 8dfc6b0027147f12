//! Rewriting a whole save at today's versions, without a running game.

use std::sync::Arc;

use savestone_format::{Objects, Record, SaveGame, Section, packs::unpack};
use savestone_serial::ImportReport;

use super::{
    Overflow, StoredWorld,
    reconcile::reconcile,
    records::{open_objects, open_static, renamed_statics},
    region_names::{describe_type, global_region},
    regroup::regroup_region,
    versions::{self, raise},
};
use crate::{RuntimeError, Settings, Tolerance, schema::TypeTable};

/// The save with every known type at today's version and under today's name. With packs,
/// `page_out` writes the regions that are done and says whether it could, so that they need not all fit in
/// memory.
pub(crate) fn upgrade_save(
    game: &SaveGame,
    table: &TypeTable,
    settings: &Settings,
    report: &mut ImportReport,
    page_out: &mut dyn FnMut(Overflow) -> bool,
) -> Result<SaveGame, RuntimeError> {
    let (migrations, limits) = (table.migrations(), &settings.file.limits);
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
    world.unloaded.use_packs(settings.uses_packs);
    world.compact(|name| live.contains(name), migrations, limits);
    let mut can_page_out = true;
    for name in &world.unloaded.names().cloned().collect::<Vec<_>>() {
        let region = regroup_region(
            name,
            world.unloaded.open(name, limits)?,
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
        world.unloaded.replace(name.clone(), region);
        let overflow = world.unloaded.evict(settings.region_memory);
        can_page_out &= overflow.is_empty() || (can_page_out && page_out(overflow));
    }
    let mut directory = (world.snapshot(&mut upgraded, migrations)).write(&mut upgraded);
    directory.live.clone_from(&live);
    upgraded.directory = Section::new(directory);
    unpack(
        &mut upgraded,
        |name| live.contains(name),
        |_, _| false,
        limits,
    )
    .map_err(|source| {
        let part = "the world directory".to_owned();
        RuntimeError::Section { part, source }
    })?;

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
