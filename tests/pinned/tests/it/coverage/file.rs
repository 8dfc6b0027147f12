//! Notes what a save file holds.

use savestone::format::{
    Encoding, Encryption, FormatError, Index, Limits, ReadOptions, SaveGame, SaveKind, Summary,
};

use super::{Found, block};
use crate::scenes::encrypted;

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum InFile {
    Kind(u32),
    Protection(u8),
    Compression(u8),
    /// A block of components, by its name.
    Block(String),
    SkippableSection,
    SeveralChunks,
    SealedMenu,
    QuickSave,
    Autosave,
    SeveralGenerations,
    Contributor {
        required: bool,
        sensitive: bool,
    },
    OpaqueRecord,
    ObjectWithOwner,
    NegativePriority,
    PlacedActor,
    Tombstone,
    RegionData,
    UnloadedRegion,
    UnvisitedRegion,
    SlotWithPacks {
        encrypted: bool,
    },
}

impl InFile {
    pub(super) const OTHERS: [Self; 18] = [
        Self::SkippableSection,
        Self::SeveralChunks,
        Self::SealedMenu,
        Self::QuickSave,
        Self::Autosave,
        Self::SeveralGenerations,
        Self::Contributor {
            required: true,
            sensitive: false,
        },
        Self::Contributor {
            required: false,
            sensitive: true,
        },
        Self::OpaqueRecord,
        Self::ObjectWithOwner,
        Self::NegativePriority,
        Self::PlacedActor,
        Self::Tombstone,
        Self::RegionData,
        Self::UnloadedRegion,
        Self::UnvisitedRegion,
        Self::SlotWithPacks { encrypted: false },
        Self::SlotWithPacks { encrypted: true },
    ];
}

impl Found {
    fn note_if(&mut self, is_there: bool, what: InFile) {
        self.in_files.extend(is_there.then_some(what));
    }

    fn values(&mut self, encoding: Encoding, bytes: &[u8]) {
        match encoding {
            Encoding::Values => block::survey(bytes, &mut self.in_blocks),
            _ => _ = self.in_files.insert(InFile::OpaqueRecord),
        }
    }
}

pub(super) fn survey(file: &[u8], found: &mut Found) {
    let mut options = ReadOptions::default();
    options.encryption = Some(Encryption::new(encrypted::key()).accept_plain());
    let summary = Summary::read(file, &ReadOptions::default()).unwrap();
    found.note_if(summary.is_sealed(), InFile::SealedMenu);
    for section in Index::read(file, &options).unwrap().sections() {
        // After the frame's marker and the file's id.
        let mut descriptor = &file[section.range().start as usize + 12..];
        let kind = leb128(&mut descriptor);
        let name = leb128(&mut descriptor) as usize;
        let [skippable, protection, compression] = *descriptor[name..].first_chunk().unwrap();
        found.in_files.extend([
            InFile::Kind(kind),
            InFile::Protection(protection),
            InFile::Compression(compression),
        ]);
        found.note_if(skippable == 1, InFile::SkippableSection);
        found.note_if(
            compression == 1 && section.raw_len() > 262_144,
            InFile::SeveralChunks,
        );
    }
    match SaveGame::from_bytes(file.to_vec().into(), &options) {
        // Only a store can open it. The scene `packs` checks what it holds.
        Err(FormatError::NeedsPacks) => {
            let encrypted = summary.is_encrypted();
            found.in_files.insert(InFile::SlotWithPacks { encrypted });
        }
        game => content(&game.unwrap(), found),
    }
}

fn leb128(input: &mut &[u8]) -> u32 {
    let byte = *input.split_off_first().unwrap();
    let rest = if byte < 0x80 { 0 } else { leb128(input) };
    rest << 7 | u32::from(byte & 0x7f)
}

fn content(game: &SaveGame, found: &mut Found) {
    let limits = Limits::default();
    found.note_if(game.header.kind == SaveKind::Quick, InFile::QuickSave);
    found.note_if(game.header.kind == SaveKind::Auto, InFile::Autosave);
    found.note_if(
        game.header.lineage.generation() > 1,
        InFile::SeveralGenerations,
    );
    for section in game.statics.values() {
        let record = section.open(&limits).unwrap();
        found.values(record.encoding, &record.bytes);
    }
    for record in game.contributors.values() {
        let (required, sensitive) = (record.required, record.sensitive);
        found.in_files.insert(InFile::Contributor {
            required,
            sensitive,
        });
    }
    for object in game.objects.open(&limits).unwrap().records.values() {
        found.note_if(object.owner.is_some(), InFile::ObjectWithOwner);
        found.note_if(object.load_priority < 0, InFile::NegativePriority);
        found.values(object.record.encoding, &object.record.bytes);
    }
    let directory = game.directory.open(&limits).unwrap();
    found.note_if(!directory.placed.is_empty(), InFile::PlacedActor);
    found.note_if(!directory.tombstones.is_empty(), InFile::Tombstone);
    for (name, section) in &game.regions {
        let region = section.open(&limits).unwrap();
        let is_unloaded = !name.as_str().is_empty() && !directory.live.contains(name);
        found.note_if(
            is_unloaded && !region.registered.is_empty(),
            InFile::UnloadedRegion,
        );
        found.note_if(
            is_unloaded && region.registered.is_empty(),
            InFile::UnvisitedRegion,
        );
        found.note_if(is_unloaded && !region.data.is_empty(), InFile::RegionData);
        for block in &region.blocks {
            found
                .in_files
                .insert(InFile::Block(block.type_name.clone()));
            found.values(block.encoding, &block.bytes);
        }
    }
}
