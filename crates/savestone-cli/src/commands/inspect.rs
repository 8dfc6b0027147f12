use std::{cmp::Reverse, collections::BTreeMap, path::Path};

use savestone_format::{Index, Part};

use super::{Context, Verdict};
use crate::{
    document::header_to_json,
    error::{Error, Result},
    files::Save,
    json::Json,
    terminal::{Out, Tone, date, play_time, progress, shortened, size},
};

const SHOWN: usize = 20;
const BAR: u64 = 24;

/// A list of things that take space, largest first.
struct Table {
    title: &'static str,
    /// The JSON key of each cell. The last is a size in bytes.
    columns: &'static [&'static str],
    rows: Vec<(Vec<Json<'static>>, u64)>,
}

impl Table {
    fn new(title: &'static str, columns: &'static [&'static str]) -> Self {
        Self {
            title,
            columns,
            rows: Vec::new(),
        }
    }

    fn push(&mut self, name: &str, cells: impl IntoIterator<Item = Json<'static>>, bytes: u64) {
        self.rows.push((
            [name.to_owned().into()].into_iter().chain(cells).collect(),
            bytes,
        ));
    }

    fn to_json(&self) -> Json<'static> {
        Json::array(self.rows.iter().map(|(cells, bytes)| {
            let cells = cells.iter().cloned().chain([(*bytes).into()]);
            Json::object(self.columns.iter().copied().zip(cells))
        }))
    }

    fn print(&self, out: &mut Out, most: usize) -> Result<()> {
        let Some((first, _)) = self.rows.first() else {
            return Ok(());
        };
        let total = self.rows.iter().map(|row| row.1).sum::<u64>().max(1);
        let mut headings: Vec<_> = self.columns.iter().map(|it| it.replace('_', " ")).collect();
        for (index, heading) in headings.iter_mut().enumerate() {
            if matches!(first.get(index), Some(Json::Integer(_)) | None) {
                heading.insert(0, '>');
            }
        }
        headings[0] = format!("{} ({})", self.title, self.rows.len());
        let headings: Vec<_> = headings
            .iter()
            .map(String::as_str)
            .chain([">share", ""])
            .collect();
        let rows = self.rows.iter().take(most).map(|(cells, bytes)| {
            let mut cells: Vec<_> = cells.iter().map(text).collect();
            if cells[0].is_empty() {
                cells[0] = if self.title == "regions" {
                    "(global)"
                } else {
                    "\"\""
                }
                .into();
            }
            let share = format!("{}%", (bytes * 100 + total / 2) / total);
            cells.extend([
                size(*bytes),
                share,
                "█".repeat(((bytes * BAR + total / 2) / total) as usize),
            ]);
            (Tone::Plain, cells)
        });
        out.line(Tone::Plain, "")?;
        out.table(&headings, &rows.collect::<Vec<_>>())?;
        if self.rows.len() > most {
            out.line(
                Tone::Plain,
                format!("and {} more, which --all shows", self.rows.len() - most),
            )?;
        }
        Ok(())
    }
}

fn text(cell: &Json<'_>) -> String {
    match cell {
        Json::Text(text) => text.to_string(),
        Json::Bool(flag) => if *flag { "yes" } else { "no" }.into(),
        other => crate::json::compact(other),
    }
}

pub(super) fn run(path: &Path, all: bool, context: &mut Context) -> Result<Verdict> {
    let save = Save::open(path, &context.keyring)?;
    let index =
        Index::read(&save.bytes, &context.keyring.read_options()).map_err(Error::in_save(path))?;
    let tables = tables(&save, &index)?;
    let (header, directory) = (&save.game.header, save.section(&save.game.directory)?);
    let (entities, placed, destroyed) = (
        save.entities()?,
        directory.placed.len(),
        directory.tombstones.len(),
    );
    let objects = save.section(&save.game.objects)?.records.len();
    if context.json {
        let json = Json::object([])
            .with("file", path.display().to_string())
            .with("bytes", save.bytes.len())
            .with("encryption", save.protection.name())
            .with("header", header_to_json(header))
            .with("entities", entities)
            .with("placed", placed)
            .with("destroyed", destroyed)
            .with("objects", objects);
        let json = save.packs.iter().fold(json, |json, packs| {
            json.with(
                "packs",
                Json::object([])
                    .with("count", packs.count)
                    .with("bytes", packs.bytes),
            )
        });
        context.out.json(
            &tables
                .iter()
                .fold(json, |json, it| json.with(it.title, it.to_json())),
        )?;
        return Ok(Verdict::Good);
    }
    let content: Vec<_> = header
        .content
        .iter()
        .map(|it| format!("{} {}", it.id, it.version))
        .collect();
    let thumbnail = save.game.thumbnail.as_ref();
    let facts = [
        (
            "file",
            format!("{}, {}", path.display(), size(save.bytes.len() as u64)),
        ),
        (
            "packs",
            (save
                .packs
                .as_ref()
                .map(|it| format!("{}, {}", it.count, size(it.bytes))))
            .unwrap_or_default(),
        ),
        ("title", header.title.clone()),
        ("level", header.level.clone()),
        (
            "saved",
            format!("{} ({})", date(header.saved_at), header.kind),
        ),
        ("played", play_time(header.play_time)),
        ("game version", header.game_version.clone()),
        ("data version", header.versions.data.to_string()),
        ("content", content.join(", ")),
        ("playthrough", header.playthrough.to_string()),
        ("generation", header.lineage.generation().to_string()),
        ("encryption", save.protection.name().into()),
        (
            "thumbnail",
            thumbnail
                .map(|it| it.media_type.clone())
                .unwrap_or_default(),
        ),
        (
            "entities",
            format!("{entities} ({placed} placed keys, {destroyed} destroyed)"),
        ),
        ("objects", objects.to_string()),
    ];
    for (label, fact) in facts.iter().filter(|(_, fact)| !fact.is_empty()) {
        let fact = shortened(fact, if all { usize::MAX } else { 400 });
        context.out.line(Tone::Plain, format!("{label:14}{fact}"))?;
    }
    for table in &tables {
        table.print(&mut context.out, if all { usize::MAX } else { SHOWN })?;
    }
    Ok(Verdict::Good)
}

fn tables(save: &Save<'_>, index: &Index) -> Result<[Table; 5]> {
    let game = &save.game;
    let mut sections = Table::new("sections", &["kind", "count", "in_file"]);
    let mut statics = Table::new("statics", &["name", "type", "version", "in_file"]);
    let mut contributors = Table::new(
        "contributors",
        &[
            "id",
            "provider",
            "schema",
            "required",
            "sensitive",
            "in_file",
        ],
    );
    let mut regions = Table::new(
        "regions",
        &["name", "live", "entities", "components", "in_file"],
    );
    let mut types = Table::new("types", &["name", "version", "values", "uncompressed"]);

    let (mut by_kind, mut by_type) = (BTreeMap::new(), BTreeMap::new());
    let mut tally = |name: &str, version: u32, values: usize, bytes: &[u8]| {
        let sums: &mut (usize, usize) = by_type.entry((name.to_owned(), version)).or_default();
        *sums = (sums.0 + values, sums.1 + bytes.len());
    };
    let live = &save.section(&game.directory)?.live;
    let mut framing = save.bytes.len() as u64;
    let mut parts = Vec::new();
    for info in index.sections() {
        let sums: &mut (usize, u64) = by_kind.entry(info.part().kind()).or_default();
        *sums = (sums.0 + 1, sums.1 + info.stored_len());
        framing = framing.saturating_sub(info.stored_len());
        parts.push((info.part().clone(), info.stored_len()));
    }
    let in_packs = save.packs.iter().flat_map(|packs| &packs.regions);
    parts.extend(in_packs.map(|(name, bytes)| (Part::Region(name.clone()), *bytes)));
    for (part, bytes) in progress("Counting", parts.len() as u64).wrap_iter(parts.into_iter()) {
        let name = part.name();
        match part {
            Part::Static(_) if let Some(section) = game.statics.get(name) => {
                let record = save.section(section)?;
                tally(&record.type_name, record.version, 1, &record.bytes);
                statics.push(
                    name,
                    [record.type_name.clone().into(), record.version.into()],
                    bytes,
                );
            }
            Part::Contributor(_) if let Some(it) = game.contributors.get(name) => {
                let cells = [
                    it.provider.clone().into(),
                    it.schema.into(),
                    it.required.into(),
                    it.sensitive.into(),
                ];
                contributors.push(name, cells, bytes);
            }
            Part::Objects => {
                for it in save.section(&game.objects)?.records.values() {
                    tally(&it.record.type_name, it.record.version, 1, &it.record.bytes);
                }
            }
            Part::Region(_) if let Some(section) = game.regions.get(name) => {
                let region = save.section(section)?;
                region
                    .data
                    .iter()
                    .for_each(|it| tally(&it.type_name, it.version, 1, &it.bytes));
                region
                    .blocks
                    .iter()
                    .for_each(|it| tally(&it.type_name, it.version, it.ids.len(), &it.bytes));
                let components: usize = region.blocks.iter().map(|block| block.ids.len()).sum();
                regions.push(
                    name,
                    [
                        live.contains(name).into(),
                        region.members.len().into(),
                        components.into(),
                    ],
                    bytes,
                );
            }
            _ => {}
        }
    }
    for (kind, (count, bytes)) in by_kind {
        sections.push(kind, [count.into()], bytes);
    }
    sections.push("framing", [1.into()], framing);
    for ((name, version), (values, bytes)) in by_type {
        types.push(&name, [version.into(), values.into()], bytes as u64);
    }
    let mut tables = [sections, statics, contributors, regions, types];
    tables
        .iter_mut()
        .for_each(|table| table.rows.sort_by_key(|row| Reverse(row.1)));
    Ok(tables)
}
