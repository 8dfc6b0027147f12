//! Reading the tables of a save's packs, which together say what its world holds.

use std::collections::BTreeMap;
use std::sync::Arc;

use savestone_format::packs::{
    Entry, Item, ListedPack, PackList, PackedWorld, Piece, PlacedKeys, Spare, StoredRegion,
    check_limit, file_len, read_table,
};
use savestone_format::{Damage, FormatError, Limit, PackFault, Part, ReadOptions, RegionName};

use super::bodies::read_pieces;
use super::error::{PackError, add_fault};
use super::folder::PackFolder;
use super::pack::{Pack, mended, read};
use crate::store::read_each;

/// A packed world, as far as its packs can be had.
#[derive(Default)]
pub(crate) struct Opened {
    regions: BTreeMap<RegionName, StoredRegion>,
    placed: BTreeMap<RegionName, PlacedKeys>,
    entities: u64,
    pub(crate) faults: Vec<PackFault>,
    /// Whether a table is lost in both copies, so that nothing says what went with it.
    pub(crate) has_unknown_losses: bool,
}

fn malformed(rule: &'static str) -> PackError {
    let (part, damage) = (Part::Packs, Damage::Malformed(rule));
    PackError::Format(FormatError::Damaged { part, damage })
}

/// Reads the table of each pack of `list`, which the caller holds.
pub(crate) async fn open(
    folder: &Arc<PackFolder>,
    list: &PackList,
    options: &ReadOptions,
) -> Result<Opened, PackError> {
    let (mut opened, limits) = (Opened::default(), &options.limits);
    // A few at a time, since all the tables together are as large as all that is kept of them.
    for batch in list.0.chunks(16) {
        let tables = read_each(batch, async |listed| {
            let stored = read(folder, &listed.info, &listed.info.table).await;
            Ok(stored.and_then(|stored| Ok(read_table(&listed.info, stored, options)?)))
        });
        for (listed, table) in batch.iter().zip(tables.await?) {
            match table {
                Ok(entries) => opened.add(folder, listed, &entries, options)?,
                Err(error) => {
                    let faults = error.into_faults(listed.info.name)?;
                    let spare = read_spare(folder, list, listed, options).await;
                    opened.add_lost(listed, faults, spare);
                }
            }
            check_limit(limits, Limit::PackedEntities, opened.entities)?;
            let entries = opened.regions.len().max(opened.placed.len());
            check_limit(limits, Limit::Entries, entries as u64)?;
        }
    }
    if !folder.is_read_only
        && let Err(error) = mark_all(folder, list).await
    {
        tracing::warn!(%error, "packs cannot be marked, so cloud sync could take them away");
    }
    Ok(opened)
}

async fn mark_all(folder: &PackFolder, list: &PackList) -> Result<(), crate::StoreError> {
    let mut listing = folder.list().await?;
    for ListedPack { info, .. } in &list.0 {
        if let Some(names) = listing.packs.get_mut(&info.name) {
            let len = Some(file_len(info.table.end));
            folder.files.complete(info.name, len, names).await?;
        }
    }
    Ok(())
}

async fn read_spare(
    folder: &PackFolder,
    list: &PackList,
    ListedPack { info, spare, .. }: &ListedPack,
    options: &ReadOptions,
) -> Option<Vec<Entry>> {
    let stored = match spare {
        Spare::None => return None,
        Spare::Here(stored) => stored.clone(),
        &Spare::In(holder, at) => {
            let holder = &list.0.iter().find(|it| it.info.name == holder)?.info;
            let range = at..at + (info.table.end - info.table.start);
            read(folder, holder, &range).await.ok()?
        }
    };
    read_table(info, stored, options).ok()
}

/// The entries that the save needs, each with its number and the name that the save has for it.
fn needed<'a>(
    listed: &'a ListedPack,
    entries: &'a [Entry],
) -> impl Iterator<Item = (u32, &'a RegionName, &'a Entry)> {
    let renamed: BTreeMap<_, _> = listed
        .renamed
        .iter()
        .map(|(at, name)| (*at, name))
        .collect();
    let all = (0..)
        .zip(entries)
        .filter(|(number, _)| listed.needs(*number));
    all.map(move |(number, it)| (number, *renamed.get(&number).unwrap_or(&&it.name), it))
}

impl Opened {
    fn add(
        &mut self,
        folder: &Arc<PackFolder>,
        listed: &ListedPack,
        entries: &[Entry],
        options: &ReadOptions,
    ) -> Result<(), PackError> {
        let pack = Pack::new(
            folder,
            (listed.info.clone(), listed.spare.clone()),
            entries,
            options,
        );
        let mut count = 0;
        for (number, name, entry) in needed(listed, entries) {
            let place = pack.place(number, entry);
            count += 1;
            match &entry.item {
                Item::Piece(members, ..) => {
                    self.entities = self.entities.saturating_add(members.len() as u64);
                    self.add_piece(name, Piece::in_pack(members.clone(), place));
                }
                Item::Keys(keys) => {
                    keys.move_to(place);
                    if self.placed.insert(name.clone(), keys.clone()).is_some() {
                        return Err(malformed("it has the placed actors of a region twice"));
                    }
                }
            }
        }
        if listed
            .needed
            .iter()
            .map(|byte| u64::from(byte.count_ones()))
            .sum::<u64>()
            != count
        {
            return Err(malformed("it needs an entry that its pack does not have"));
        }
        Ok(())
    }

    fn add_piece(&mut self, name: &RegionName, piece: Piece) {
        match self.regions.get_mut(name) {
            Some(region) => region.push(piece),
            None => drop(self.regions.insert(name.clone(), piece.into())),
        }
    }

    /// The spare table still has the placed actors, and names the regions that are gone.
    fn add_lost(&mut self, listed: &ListedPack, faults: Vec<PackFault>, spare: Option<Vec<Entry>>) {
        self.has_unknown_losses |= spare.is_none();
        let mut regions = Vec::new();
        for (_, name, entry) in needed(listed, spare.as_deref().unwrap_or_default()) {
            match &entry.item {
                Item::Piece(..) => regions.push(name.clone()),
                Item::Keys(keys) => drop(self.placed.insert(name.clone(), keys.clone())),
            }
        }
        for mut fault in faults {
            fault.regions.clone_from(&regions);
            self.faults.push(fault);
        }
    }

    /// The world, if nothing of it is lost.
    pub(crate) fn into_whole(self) -> Result<PackedWorld, PackError> {
        match self.faults.is_empty() {
            true => Ok(self.into_world()),
            false => Err(PackError::Faults(self.faults)),
        }
    }

    pub(crate) fn into_world(self) -> PackedWorld {
        PackedWorld {
            regions: Arc::new(self.regions),
            placed: Arc::new(self.placed),
        }
    }
}

/// Reads every region, and moves those that cannot be read from the world to its faults.
pub(crate) async fn rescue(opened: &mut Opened, options: &ReadOptions) -> Result<(), PackError> {
    let regions = std::mem::take(&mut opened.regions);
    let mut kept = Opened::default();
    let all: Vec<_> = regions.iter().collect();
    read_pieces(all.into_iter(), &options.limits, |name, piece, content| {
        match (content, piece.place().as_ref().and_then(Pack::of)) {
            (Err(error), Some(pack)) => {
                for mut fault in error.into_faults(pack.info.name)? {
                    fault.regions = vec![name.clone()];
                    add_fault(&mut opened.faults, fault);
                }
            }
            _ => kept.add_piece(name, piece.clone()),
        }
        Ok(())
    })
    .await?;
    opened.regions = kept.regions;
    Ok(())
}

/// Checks every block of each pack, and gives the files that are damaged in a way that parity mends.
pub(crate) async fn mendable(
    folder: &PackFolder,
    list: &PackList,
) -> Result<Vec<String>, PackError> {
    let mut files = Vec::new();
    for ListedPack { info, .. } in &list.0 {
        match mended(folder, info).await {
            Ok(whole) if whole.differs && whole.problem.is_none() => {
                files.push(info.name.file_name())
            }
            Ok(_) | Err(PackError::Faults(_)) => {}
            Err(error) => return Err(error),
        }
    }
    Ok(files)
}
