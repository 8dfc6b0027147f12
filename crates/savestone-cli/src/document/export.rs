//! A save to JSON, one entity at a time.

use std::io::Write;

use foldhash::HashMap;
use indicatif::ProgressBar;
use savestone_format::{Directory, PersistentId, Record, Region, RegionName, SaveGame, Summary};

use super::{
    ENCODING_CHECK, GLOBAL, PLACED_KEY, SIGNATURE, VERSION, fingerprint, header_to_json,
    records::{
        block_to_json, contributor_to_json, object_to_json, payload_value, record_to_json,
        record_value, thumbnail_to_json, unknown_to_json,
    },
    types::{Types, TypesBuilder},
};
use crate::{
    error::{Error, Result},
    files::Save,
    json::{Json, Printer, key_of},
    key::{Keyring, Protection},
    rows::{Columns, values_of},
    values::to_json,
};

/// The payloads of the `withheld` contributors are left out. `progress` takes three steps an entity.
pub(crate) fn export(
    save: &Save<'_>,
    withheld: &[String],
    keyring: &Keyring,
    sink: impl Write,
    progress: &ProgressBar,
) -> Result<()> {
    let game = &save.game;
    let types = &learn_types(save, progress)?;
    let fingerprint = fingerprint(game, withheld, progress).map_err(Error::in_save(save.path))?;
    let directory = &*save.section(&game.directory)?;
    let mut out = Exporter {
        printer: Printer::new(sink).splitting_dates(),
        types,
        directory,
        keys: directory
            .placed
            .iter()
            .map(|(key, it)| (it.id, key.as_str()))
            .collect(),
        progress,
    };
    out.printer.open(None);
    out.put(SIGNATURE, VERSION)?;
    out.put("withheld", Json::array(withheld))?;
    out.put("header", header_to_json(&game.header))?;
    out.records(save, withheld)?;
    out.printer.open(Some("regions"));
    for (name, section) in &game.regions {
        out.region(name, &*save.section(section)?)?;
    }
    out.printer.close();
    out.directory()?;
    out.put("types", types.to_json())?;
    out.put("thumbnail", game.thumbnail.as_ref().map(thumbnail_to_json))?;
    if let Some(history) = &game.stored_history {
        let bytes = history.to_bytes().map_err(Error::in_save(save.path))?;
        out.put("history", Json::base64(&bytes))?;
    }
    out.put(
        "unknown_sections",
        Json::array(game.unknown.iter().map(unknown_to_json)),
    )?;
    out.put("encryption", encryption(save, keyring)?)?;
    out.put("fingerprint", fingerprint)?;
    if !out.printer.is_ascii() {
        out.put("encoding_check", ENCODING_CHECK)?;
    }
    out.printer.close();
    out.printer.finish().map_err(Error::Output)
}

fn learn_types(save: &Save<'_>, progress: &ProgressBar) -> Result<Types> {
    fn learn(types: &mut TypesBuilder, record: &Record) {
        if let Some(value) = record_value(record) {
            types.learn(&record.type_name, record.version, &[value]);
        }
    }
    let mut types = TypesBuilder::default();
    for section in save.game.statics.values() {
        learn(&mut types, &*save.section(section)?);
    }
    for object in save.section(&save.game.objects)?.records.values() {
        learn(&mut types, &object.record);
    }
    for section in save.game.regions.values() {
        let region = save.section(section)?;
        region
            .data
            .iter()
            .for_each(|record| learn(&mut types, record));
        for block in Columns::of(&region).readable {
            types.learn(&block.type_name, block.version, &values_of(block));
        }
        progress.inc(region.members.len() as u64);
    }
    Ok(types.finish())
}

/// The key check is the header of an empty save under the same key. With it, an import can refuse
/// a key that the game would.
fn encryption(save: &Save<'_>, keyring: &Keyring) -> Result<Json<'static>> {
    if save.protection == Protection::Plain {
        return Ok(Json::Null);
    }
    let options = keyring.write_options(Protection::Encrypted)?;
    let check = SaveGame::default()
        .to_bytes(&options)
        .and_then(|mut empty| {
            empty.truncate(Summary::needed_len(&empty, &options.limits)? as usize);
            Ok(empty)
        });
    Ok(Json::object([])
        .with("sealed_header", save.protection == Protection::Sealed)
        .with(
            "key_check",
            Json::base64(&check.map_err(Error::in_save(save.path))?),
        ))
}

struct Exporter<'a, W> {
    printer: Printer<W>,
    types: &'a Types,
    directory: &'a Directory,
    keys: HashMap<PersistentId, &'a str>,
    progress: &'a ProgressBar,
}

impl<W: Write> Exporter<'_, W> {
    fn put<'j>(&mut self, key: &str, json: impl Into<Json<'j>>) -> Result<()> {
        self.printer
            .put(Some(key), &json.into())
            .map_err(Error::Output)
    }

    fn records(&mut self, save: &Save<'_>, withheld: &[String]) -> Result<()> {
        let types = self.types;
        self.printer.open(Some("statics"));
        for (name, section) in &save.game.statics {
            let record = save.section(section)?;
            let value = record_value(&record);
            self.put(
                &key_of(name),
                record_to_json(&record, value.as_ref(), types)?,
            )?;
        }
        self.printer.close();
        self.printer.open(Some("contributors"));
        for (id, record) in &save.game.contributors {
            let payload = (!withheld.contains(id)).then(|| payload_value(&record.payload));
            self.put(&key_of(id), contributor_to_json(record, payload.as_ref())?)?;
        }
        self.printer.close();
        self.printer.open(Some("objects"));
        for (key, object) in &save.section(&save.game.objects)?.records {
            let value = record_value(&object.record);
            let record = record_to_json(&object.record, value.as_ref(), types)?;
            self.put(&key_of(key.as_str()), object_to_json(object, record))?;
        }
        self.printer.close();
        Ok(())
    }

    fn region(&mut self, name: &RegionName, region: &Region) -> Result<()> {
        let (types, columns) = (self.types, Columns::of(region));
        let key = if name.as_str().is_empty() {
            GLOBAL.into()
        } else {
            key_of(name.as_str())
        };
        self.printer.open(Some(&key));
        self.put("registered", Json::array(&region.registered))?;
        self.printer.open_array(Some("data"));
        for record in &region.data {
            let value = record_value(record);
            let json = record_to_json(record, value.as_ref(), types)?;
            self.printer.put(None, &json).map_err(Error::Output)?;
        }
        self.printer.close();
        self.printer.open(Some("entities"));
        for row in columns.rows() {
            let key = self
                .keys
                .get(&row.id)
                .map(|&key| (PLACED_KEY.into(), key.into()));
            let mut members = Vec::from_iter(key);
            for (block, value) in &row.components {
                let stored = types.stored_as(&block.type_name, block.version);
                let stored = stored
                    .ok_or_else(|| Error::Refused("a type is missing from \"types\"".into()))?;
                members.push((key_of(&stored.label), to_json(value, &stored.layout)?));
            }
            self.put(&row.id.get().to_string(), Json::Object(members))?;
            self.progress.inc(1);
        }
        self.printer.close();
        if !columns.raw.is_empty() {
            self.put(
                "raw_blocks",
                Json::array(columns.raw.iter().map(|it| block_to_json(it))),
            )?;
        }
        let listed = self
            .directory
            .members
            .get(name)
            .cloned()
            .unwrap_or_default();
        if listed != region.members {
            self.put(
                "listed_in_directory",
                Json::array(listed.iter().map(|id| id.get())),
            )?;
        }
        self.printer.close();
        Ok(())
    }

    fn directory(&mut self) -> Result<()> {
        let directory = self.directory;
        self.put(
            "live_regions",
            Json::array(directory.live.iter().map(RegionName::as_str)),
        )?;
        self.put("next_id", directory.next_id.get())?;
        self.printer.open(Some("placed"));
        for (key, placed) in directory.placed.iter() {
            let json = Json::object([])
                .with("id", placed.id.get())
                .with("home", placed.home.as_str());
            self.put(&key_of(key.as_str()), json)?;
        }
        self.printer.close();
        self.put(
            "tombstones",
            Json::array(directory.tombstones.iter().map(|id| id.get())),
        )
    }
}
