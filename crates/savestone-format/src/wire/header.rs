use bytes::Bytes;

use super::{Layout, Reader, Writer};
use crate::{
    Content, Header, Lineage, Part, PlaythroughId, SaveKind, Timestamp, Versions, error::Fault,
    model::Run,
};

/// The header as stored. What the too-new guard and sync need is always readable. The rest, the
/// [`Menu`], is nested as bytes, so that it can be encrypted.
pub(crate) struct WireHeader {
    /// The fields of the menu are not written from here, and are read as their defaults.
    pub(crate) guard: Header,
    pub(crate) has_packs: bool,
    pub(crate) menu_is_encrypted: bool,
    pub(crate) menu: Bytes,
}

/// The fields of a header that only menus need.
pub(crate) struct Menu(pub(crate) Header);

impl Menu {
    pub(crate) fn fill(self, header: &mut Header) {
        header.title = self.0.title;
        header.play_time = self.0.play_time;
        header.level = self.0.level;
        header.game_version = self.0.game_version;
        header.content = self.0.content;
    }
}

impl Layout for WireHeader {
    fn write(&self, out: &mut Writer<'_>) -> Result<(), Fault> {
        let number = |out: &mut Writer<'_>, &number: &u32| {
            out.number(number);
            Ok(())
        };
        let Header {
            saved_at,
            kind,
            playthrough,
            lineage,
            versions,
            ..
        } = &self.guard;
        let mut needed = versions.needed_kinds();
        needed.extend(self.has_packs.then_some(Part::PACKS_CODE));
        out.list(&needed, number)?;
        out.number(versions.data);
        out.map(&versions.types, String::as_str, number)?;
        out.map(&versions.contributors, String::as_str, number)?;
        out.number(saved_at.unix_millis());
        out.byte(match kind {
            SaveKind::Manual => 0,
            SaveKind::Quick => 1,
            SaveKind::Auto => 2,
        });
        out.raw(&playthrough.get().to_le_bytes());
        out.number(lineage.generation());
        // Not under the limit on entries: a lineage grows by itself, and must never stop a save.
        out.number(lineage.runs().len() as u64);
        for run in lineage.runs() {
            out.raw(&run.id.to_le_bytes());
            out.number(run.saves);
        }
        out.byte(self.menu_is_encrypted);
        out.slice(&self.menu);
        Ok(())
    }

    fn read(input: &mut Reader<'_>) -> Result<Self, Fault> {
        // This comes first, since a build that needs a new kind may have changed the layout after it.
        let needed: Vec<u32> = input.list(Reader::number)?;
        let is_known = |kind| {
            kind <= Part::LAST_KNOWN_CODE
                || kind == Part::PACKS_CODE
                || Versions::NEEDED_KINDS.contains(&kind)
        };
        if let Some(&kind) = needed.iter().find(|&&kind| !is_known(kind)) {
            return Err(Fault::Needs { kind });
        }
        Ok(Self {
            guard: Header {
                versions: Versions {
                    data: input.number()?,
                    types: input.map(String::from, Reader::number)?,
                    contributors: input.map(String::from, Reader::number)?,
                },
                saved_at: Timestamp::from_unix_millis(input.number()?),
                kind: input.choice(&[SaveKind::Manual, SaveKind::Quick, SaveKind::Auto])?,
                playthrough: PlaythroughId::new(u128::from_le_bytes(input.array()?)),
                lineage: read_lineage(input)?,
                ..Header::default()
            },
            has_packs: needed.contains(&Part::PACKS_CODE),
            menu_is_encrypted: input.flag()?,
            menu: input.payload()?,
        })
    }
}

fn read_lineage(input: &mut Reader<'_>) -> Result<Lineage, Fault> {
    let generation = input.number()?;
    let count = input.number::<usize>()?.min(Lineage::MAX_RUNS + 1);
    let runs = (0..count)
        .map(|_| {
            Ok(Run {
                id: u64::from_le_bytes(input.array()?),
                saves: input.number()?,
            })
        })
        .collect::<Result<_, Fault>>()?;
    Lineage::from_runs(generation, runs).ok_or(Fault::Broken("its lineage is not valid"))
}

impl Layout for Menu {
    fn write(&self, out: &mut Writer<'_>) -> Result<(), Fault> {
        let Header {
            title,
            play_time,
            level,
            game_version,
            content,
            ..
        } = &self.0;
        out.slice(title.as_bytes());
        out.play_time(*play_time);
        out.slice(level.as_bytes());
        out.slice(game_version.as_bytes());
        out.list(content, |out, content| {
            out.name(&content.id)?;
            out.slice(content.version.as_bytes());
            Ok(())
        })
    }

    fn read(input: &mut Reader<'_>) -> Result<Self, Fault> {
        Ok(Self(Header {
            title: input.text()?.into(),
            play_time: input.play_time()?,
            level: input.text()?.into(),
            game_version: input.text()?.into(),
            content: input.list(|input| Ok(Content::new(input.name()?, input.text()?)))?,
            ..Header::default()
        }))
    }
}
