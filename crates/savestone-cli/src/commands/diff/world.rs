//! Compares regions and their entities, following those that moved.

use std::collections::BTreeMap;

use foldhash::HashMap;
use indicatif::ProgressBar;
use savestone_format::{Directory, PersistentId, Region, RegionName};
use savestone_serial::Value;

use super::{
    fields, paired, record,
    report::{Change, Report, Subject},
    text,
    values::compare,
};
use crate::{
    error::Result,
    files::Save,
    rows::{Columns, Row},
    terminal::progress,
    values::{decode, encode},
};

pub(super) fn compare_worlds(report: &mut Report<'_>, a: &Save<'_>, b: &Save<'_>) -> Result<()> {
    let (directory_a, directory_b) = (a.section(&a.game.directory)?, b.section(&b.game.directory)?);
    let directories = [&*directory_a, &*directory_b];
    compare_directories(report, directories)?;

    // On a terminal, the report's lines would be mixed up with the progress bar.
    let is_watched = std::io::IsTerminal::is_terminal(&std::io::stdout());
    let bar = if is_watched {
        ProgressBar::hidden()
    } else {
        progress("Comparing", b.entities()?)
    };
    let placed = directories.iter().flat_map(|it| it.placed.iter());
    let mut entities = Entities {
        report,
        keys: placed.map(|(key, it)| (it.id, key.as_str())).collect(),
        unmatched: BTreeMap::new(),
    };
    for (name, x, y) in paired(&a.game.regions, &b.game.regions) {
        let (x, y) = (
            x.map(|it| a.section(it)).transpose()?,
            y.map(|it| b.section(it)).transpose()?,
        );
        if x != y {
            let [x, y] = [&x, &y].map(|it| it.as_deref().map(|it| (it, Columns::of(it))));
            let [about_x, about_y] =
                [&x, &y].map(|it| it.as_ref().map(|(it, columns)| about(it, columns)));
            compare(
                entities.report,
                Subject::Named("region", name.as_str()),
                about_x,
                about_y,
            )?;
            entities.region(name, [x, y].map(|it| it.map(|(_, columns)| columns)))?;
        }
        bar.inc(y.map_or(0, |region| region.members.len() as u64));
    }
    entities.finish()
}

fn compare_directories(report: &mut Report<'_>, [a, b]: [&Directory; 2]) -> Result<()> {
    let subject = Subject::Whole("directory");
    if a.next_id != b.next_id {
        let [x, y] = [a, b].map(|it| Value::U64(it.next_id.get()));
        report.note(subject, ".next_id", Change::Changed(&x, &y))?;
    }
    for name in a.live.symmetric_difference(&b.live) {
        let [x, y] = [a, b].map(|it| Value::Bool(it.live.contains(name)));
        report.note(
            Subject::Named("region", name.as_str()),
            ".live",
            Change::Changed(&x, &y),
        )?;
    }
    for id in a.tombstones.symmetric_difference(&b.tombstones) {
        let value = &Value::U64(id.get());
        let change = if b.tombstones.contains(id) {
            Change::Added(value)
        } else {
            Change::Removed(value)
        };
        report.note(subject, ".tombstones", change)?;
    }
    for (key, x, y) in paired(&a.placed, &b.placed).filter(|(_, x, y)| x != y) {
        let [x, y] = [x, y].map(|it| {
            it.map(|it| {
                fields([
                    ("id", Value::U64(it.id.get())),
                    ("home", text(it.home.as_str())),
                ])
            })
        });
        compare(report, Subject::Named("placed", key.as_str()), x, y)?;
    }
    Ok(())
}

/// All of a region but its entities.
fn about(region: &Region, columns: &Columns<'_>) -> Value {
    let registered = region
        .registered
        .iter()
        .map(|name| (name.as_str(), Value::Bool(true)));
    let raw = columns.raw.iter().map(|block| {
        fields([
            ("type", text(&block.type_name)),
            ("version", Value::U32(block.version)),
            (
                "ids",
                Value::Seq(block.ids.iter().map(|id| Value::U64(id.get())).collect()),
            ),
            ("bytes", Value::Bytes(block.bytes.to_vec())),
        ])
    });
    fields([
        ("registered", fields(registered)),
        (
            "data",
            Value::Seq(region.data.iter().map(|it| fields(record(it))).collect()),
        ),
        ("raw_blocks", Value::Seq(raw.collect())),
    ])
}

/// An entity's components: name, version and value.
type Components<T = Value> = Vec<(String, u32, T)>;

/// An entity that one side's region lacks. It waits, encoded, in case it turns up in another.
struct Unmatched<'a> {
    side: usize,
    region: &'a RegionName,
    components: Components<Box<[u8]>>,
}

impl Unmatched<'_> {
    fn open(self) -> Components {
        let components = self.components.into_iter();
        components
            .filter_map(|(name, version, it)| Some((name, version, decode(&it)?)))
            .collect()
    }
}

struct Entities<'a, 'o> {
    report: &'a mut Report<'o>,
    keys: HashMap<PersistentId, &'a str>,
    unmatched: BTreeMap<PersistentId, Unmatched<'a>>,
}

impl<'a> Entities<'a, '_> {
    fn region(&mut self, name: &'a RegionName, sides: [Option<Columns<'_>>; 2]) -> Result<()> {
        let mut sides = sides.map(|it| it.into_iter().flat_map(|it| it.rows()).peekable());
        while let Some(id) = sides
            .iter_mut()
            .filter_map(|rows| Some(rows.peek()?.id))
            .min()
        {
            match sides
                .each_mut()
                .map(|rows| rows.next_if(|row| row.id == id))
            {
                [Some(x), Some(y)] if is_same(&x, &y) => {}
                [Some(x), Some(y)] => self.compare(id, name, [Some(owned(x)), Some(owned(y))])?,
                [Some(row), None] => self.unmatched(0, name, row)?,
                [None, Some(row)] => self.unmatched(1, name, row)?,
                [None, None] => {}
            }
        }
        Ok(())
    }

    fn unmatched(&mut self, side: usize, region: &'a RegionName, row: Row<'_>) -> Result<()> {
        let id = row.id;
        let Some(other) = self.unmatched.remove(&id) else {
            let components = owned(row).into_iter();
            let components =
                components.map(|(name, version, it)| Ok((name, version, encode(&it)?.into())));
            let components = components.collect::<Result<_>>()?;
            self.unmatched.insert(
                id,
                Unmatched {
                    side,
                    region,
                    components,
                },
            );
            return Ok(());
        };
        let mut sides = [(other.region, other.open()), (region, owned(row))];
        sides.rotate_left(1 - side);
        let [(from, before), (to, after)] = sides;
        let change = Change::Changed(&text(from.as_str()), &text(to.as_str()));
        self.report.note(self.subject(id, to), "$region", change)?;
        self.compare(id, to, [Some(before), Some(after)])
    }

    fn finish(mut self) -> Result<()> {
        for (id, entity) in std::mem::take(&mut self.unmatched) {
            let (side, region) = (entity.side, entity.region);
            let mut sides = [None, None];
            sides[side] = Some(entity.open());
            self.compare(id, region, sides)?;
        }
        Ok(())
    }

    fn subject(&self, id: PersistentId, region: &'a RegionName) -> Subject<'a> {
        Subject::Entity {
            id,
            key: self.keys.get(&id).copied(),
            region: region.as_str(),
        }
    }

    fn compare(
        &mut self,
        id: PersistentId,
        region: &'a RegionName,
        sides: [Option<Components>; 2],
    ) -> Result<()> {
        let subject = self.subject(id, region);
        if let [Some(a), Some(b)] = &sides {
            for (name, was, _) in a {
                let mut versions = b.iter().filter(|it| it.0 == *name).map(|it| it.1);
                if let Some(is) = versions
                    .clone()
                    .next()
                    .filter(|_| !versions.any(|it| it == *was))
                {
                    let mut path = String::from("$version");
                    crate::json::push_key(&mut path, name);
                    self.report.note(
                        subject,
                        &path,
                        Change::Changed(&Value::U32(*was), &Value::U32(is)),
                    )?;
                }
            }
        }
        let [a, b] = sides.map(|side| {
            side.map(|it| {
                Value::Struct(
                    it.into_iter()
                        .map(|(name, _, it)| (name.into(), it))
                        .collect(),
                )
            })
        });
        compare(self.report, subject, a, b)
    }
}

fn is_same(a: &Row<'_>, b: &Row<'_>) -> bool {
    let [a, b] = [a, b].map(|row| {
        row.components
            .iter()
            .map(|(it, value)| (&it.type_name, it.version, value))
    });
    a.eq(b)
}

fn owned(row: Row<'_>) -> Components {
    let components = row.components.into_iter();
    components
        .map(|(block, value)| (block.type_name.clone(), block.version, value))
        .collect()
}
