//! Writing what is new of a world into packs.

use std::sync::Arc;

use savestone_format::packs::{
    BuiltPack, PackBuilder, PackList, PackName, PackedWorld, Piece, Place, RegionTypes, Spare,
    check_limit, file_len, key_id, region_body,
};
use savestone_format::{
    Limit, PackFault, Part, PlaythroughId, ReadOptions, RegionName, WriteOptions,
};

use super::bodies::{Bodies, position};
use super::compaction::{MAX_PACK, Usage, choose};
use super::error::{PackError, add_fault};
use super::folder::{Hold, PackFolder};
use super::pack::{Pack, weight};
use super::survey::{Member, Survey, Thing, Used, list, unspared};
use crate::Durability;
use crate::pending::lock;

/// Few enough to stay in the cache between two passes.
const SURVEYED_AT_ONCE: usize = 256;

/// Whether a save also rewrites packs that are small or mostly dead.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Compaction {
    Run,
    Skip,
}

/// What a save does about a region whose pack is gone.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Missing {
    Refuse,
    /// It goes on listing the pack, which may yet come back.
    Keep,
}

/// The packs of a save that is about to be committed.
pub(crate) struct WrittenPacks<'a> {
    pub(crate) list: PackList,
    pub(crate) durability: Durability,
    /// Where the compaction took things from.
    moved: Vec<(Member<'a>, Place)>,
    _holds: Vec<Hold>,
}

impl WrittenPacks<'_> {
    /// Goes back to the packs that were compacted, so that the new ones can be collected.
    pub(crate) fn undo_compaction(self) {
        (self.moved.into_iter()).for_each(|(member, place)| drop(member.move_to(place)));
    }
}

pub(crate) struct PackWriter<'a> {
    pub(crate) folder: Arc<PackFolder>,
    pub(crate) playthrough: PlaythroughId,
    pub(crate) write: &'a WriteOptions,
    pub(crate) read: &'a ReadOptions,
}

/// What one run of [`PackWriter::store`] did.
#[derive(Default)]
struct Stored<'a> {
    moved: Vec<(Member<'a>, Place)>,
    /// Those that could not be read, and so are where they were.
    failed: Vec<(Member<'a>, Vec<PackFault>)>,
    bytes: u64,
}

impl PackWriter<'_> {
    /// Writes regions that are only in memory, so that their memory can be freed.
    pub(crate) async fn page_out(&self, pieces: &[(RegionName, Piece)]) -> Result<(), PackError> {
        let members = pieces.iter().map(|(name, piece)| Member {
            name,
            thing: Thing::Piece(piece),
        });
        // A save may have come first.
        let members: Vec<_> = members
            .filter(|it| it.with_place(|at, _| at.is_none()))
            .collect();
        self.folder.pin().await?;
        let mut stored = Stored::default();
        let result = self.store(&members, Vec::new(), &mut stored).await;
        self.folder.state().written += stored.bytes;
        result
    }

    /// Puts all of `world` in packs of this folder. Only what is not there yet is written.
    pub(crate) async fn write<'w>(
        &self,
        world: &'w PackedWorld,
        compaction: Compaction,
        missing: Missing,
    ) -> Result<WrittenPacks<'w>, PackError> {
        let (mut survey, mut new) = self.survey(world)?;
        let holds: Vec<_> = survey
            .all_packs()
            .map(|it| self.folder.hold(it.info.name))
            .collect();
        let present = self.present(&survey).await?;
        let key = key_id(self.write);
        new.extend(
            survey.take(|Used { pack, .. }| {
                !present.contains(&pack.info.name) || pack.info.key != key
            }),
        );

        let mut stored = Stored::default();
        let result = self.store(&new, unspared(&survey), &mut stored).await;
        self.folder.state().written += stored.bytes;
        result?;
        let mut faults = Vec::new();
        for (member, own) in stored.failed {
            let pack = member.with_place(|place, _| place.and_then(Pack::of));
            let may_stay = pack.is_some_and(|pack| {
                // Even under an old key: a region that is beyond repair must not stop all saving.
                present.contains(&pack.info.name) || (missing == Missing::Keep && self.owns(&pack))
            });
            (own.into_iter().filter(|_| !may_stay)).for_each(|it| add_fault(&mut faults, it));
        }
        if !faults.is_empty() {
            return Err(PackError::Faults(faults));
        }
        survey.add_all(&new);

        let moved = match compaction {
            Compaction::Run => self.compact(&mut survey).await,
            Compaction::Skip => Vec::new(),
        };
        let list = list(survey).await;
        let is_unconfirmed = self.folder.state().is_unconfirmed;
        Ok(WrittenPacks {
            list,
            durability: if is_unconfirmed {
                Durability::Unconfirmed
            } else {
                Durability::Durable
            },
            moved,
            _holds: holds,
        })
    }

    /// Where the world is now, and what of it has yet to be written.
    fn survey<'w>(
        &self,
        world: &'w PackedWorld,
    ) -> Result<(Survey<'w>, Vec<Member<'w>>), PackError> {
        let (mut survey, mut new, mut entities) = (Survey::default(), Vec::new(), 0);
        let mut batch = Vec::with_capacity(SURVEYED_AT_ONCE);
        let mut add = |name, thing| {
            batch.push(Member { name, thing });
            if batch.len() == SURVEYED_AT_ONCE {
                entities += survey.add_stored(&mut batch, &mut new);
            }
        };
        for (name, region) in world.regions.iter() {
            (region.pieces()).for_each(|piece| add(name, Thing::Piece(piece)));
        }
        (world.placed.iter()).for_each(|(name, keys)| add(name, Thing::Keys(keys)));
        entities += survey.add_stored(&mut batch, &mut new);
        check_limit(&self.write.limits, Limit::PackedEntities, entities)?;
        let entries = world.regions.len().max(world.placed.len());
        check_limit(&self.write.limits, Limit::Entries, entries as u64)?;
        for member in &new {
            if let Some(pack) = member.with_place(|place, _| place.and_then(Pack::of)) {
                survey.outdated.push(pack);
            }
        }
        Ok((survey, new))
    }

    fn owns(&self, pack: &Pack) -> bool {
        pack.info.name.playthrough == self.playthrough
    }

    /// The packs of the playthrough that are in this folder. Each is checked again, since any program may have
    /// removed it.
    async fn present(&self, survey: &Survey<'_>) -> Result<foldhash::HashSet<PackName>, PackError> {
        let mut listing = self.folder.pin_and_list().await?;
        let mut present = foldhash::HashSet::default();
        let packs: Vec<_> = survey.all_packs().collect();
        for pack in packs.into_iter().filter(|pack| self.owns(pack)) {
            let (name, len) = (pack.info.name, Some(file_len(pack.info.table.end)));
            if let Some(names) = listing.packs.get_mut(&name)
                && (names.shared || self.folder.files.complete(name, len, names).await?)
            {
                present.insert(name);
            }
        }
        Ok(present)
    }

    /// A failure here is no reason not to save.
    async fn compact<'w>(&self, survey: &mut Survey<'w>) -> Vec<(Member<'w>, Place)> {
        let sound = survey.packs.values().filter(|used| !used.pack.is_lost());
        let (names, usages): (Vec<_>, Vec<_>) = sound
            .map(|Used { pack, live, .. }| {
                let (live, dead) = (*live, pack.weight.saturating_sub(*live));
                (pack.info.name, Usage { live, dead })
            })
            .unzip();
        let new_bytes = std::mem::take(&mut self.folder.state().written);
        let chosen: Vec<_> = choose(&usages, new_bytes)
            .into_iter()
            .map(|it| names[it])
            .collect();
        let members = survey.take(|used| chosen.contains(&used.pack.info.name));
        let mut stored = Stored::default();
        if let Err(error) = self.store(&members, unspared(survey), &mut stored).await {
            tracing::warn!(
                ?error,
                "packs were not compacted; the next save tries again"
            );
        }
        survey.add_all(&members);
        stored.moved
    }

    /// Writes `members` into new packs, the first of which takes the spare tables of `unspared`.
    async fn store<'w>(
        &self,
        members: &[Member<'w>],
        mut unspared: Vec<Arc<Pack>>,
        stored: &mut Stored<'w>,
    ) -> Result<(), PackError> {
        let mut jobs: Vec<_> = members.iter().map(|&member| Job::of(member)).collect();
        jobs.sort_by_key(|job| job.source.as_ref().map(position));
        let sources: Vec<_> = jobs.iter().filter_map(|job| job.source.as_ref()).collect();
        let (mut later, mut bodies) = (&sources[..], Bodies::default());
        let mut left: u64 = jobs.iter().map(|job| job.size).sum();
        let mut jobs = jobs.iter().peekable();
        while jobs.peek().is_some() {
            let name = self.folder.new_name(self.playthrough);
            let mut builder = PackBuilder::new(name, self.write, left.min(MAX_PACK));
            let mut added = Vec::new();
            while let Some(job) =
                jobs.next_if(|it| added.is_empty() || builder.size() + it.size <= MAX_PACK)
            {
                left -= job.size;
                later = &later[usize::from(job.source.is_some())..];
                match self.add(job, &mut builder, &mut bodies, later).await {
                    Ok(()) => added.push(job.member),
                    Err(error) => stored.failed.push((job.member, job.faults(error)?)),
                }
            }
            if !added.is_empty() {
                let pack = self.finish(builder, &added, &unspared, stored).await?;
                unspared = vec![pack];
            }
        }
        Ok(())
    }

    async fn add(
        &self,
        job: &Job<'_>,
        builder: &mut PackBuilder,
        bodies: &mut Bodies,
        later: &[&Place],
    ) -> Result<(), PackError> {
        let (name, limits) = (job.member.name, &self.write.limits);
        let piece = match job.member.thing {
            Thing::Piece(piece) => piece,
            Thing::Keys(keys) => {
                builder.add_keys(name, keys);
                return Ok(());
            }
        };
        let region = match (&job.source, &job.content) {
            (Some(place), _) => {
                let body = bodies.read(place, later.iter().copied()).await?;
                if !piece.with_place(|_, is_outdated| is_outdated) {
                    return Ok(builder.add_piece((name, piece.members()), &place.types, body)?);
                }
                Arc::new(piece.decode(place, &body, limits)?)
            }
            (None, content) => content.clone().unwrap_or_default().open(limits)?,
        };
        let body = region_body(&region, &Part::Region(name.clone()), self.write)?;
        Ok(builder.add_piece((name, &region.members), &RegionTypes::of(&region), body)?)
    }

    /// Stores a pack, and only then tells its members where they are.
    async fn finish<'w>(
        &self,
        mut builder: PackBuilder,
        members: &[Member<'w>],
        unspared: &[Arc<Pack>],
        stored: &mut Stored<'w>,
    ) -> Result<Arc<Pack>, PackError> {
        let mut spares = Vec::new();
        for pack in unspared {
            if let Spare::Here(table) = &*lock(&pack.spare)
                && builder.size() < 2 * MAX_PACK
            {
                spares.push((pack, builder.add_bytes(table)));
            }
        }
        let BuiltPack {
            info,
            entries,
            table,
            file,
        } = builder.finish()?;
        let name = info.name;
        let pack = Pack::new(
            &self.folder,
            (info, Spare::Here(table)),
            &entries,
            self.read,
        );
        self.folder.put(name, file).await?;
        for (other, offset) in spares {
            *lock(&other.spare) = Spare::In(name, offset);
        }
        for ((number, entry), &member) in (0..).zip(&entries).zip(members) {
            let before = member.move_to(pack.place(number, entry));
            stored.moved.extend(before.map(|place| (member, place)));
        }
        stored.bytes += pack.weight;
        Ok(pack)
    }
}

/// A member that is about to be written, and where its content comes from.
struct Job<'a> {
    member: Member<'a>,
    content: Option<savestone_format::Section<savestone_format::Region>>,
    /// Set if it must be read from its pack.
    source: Option<Place>,
    size: u64,
}

impl<'a> Job<'a> {
    fn of(member: Member<'a>) -> Self {
        let (content, source, size) = match member.thing {
            Thing::Keys(keys) => (None, None, keys.bytes().len() as u64),
            Thing::Piece(piece) => match (piece.content(), piece.place()) {
                (None, Some(place)) => (None, Some(place.clone()), weight(&place.range)),
                (content, _) => (
                    content.clone(),
                    None,
                    content.map_or(0, |it| it.footprint()),
                ),
            },
        };
        Self {
            member,
            content,
            source,
            size,
        }
    }

    /// What is wrong with its pack, or the error if the fault is not that pack's.
    fn faults(&self, error: PackError) -> Result<Vec<PackFault>, PackError> {
        let Some(pack) = self.source.as_ref().and_then(Pack::of) else {
            return Err(error);
        };
        let mut faults = error.into_faults(pack.info.name)?;
        (faults.iter_mut()).for_each(|fault| fault.regions = vec![self.member.name.clone()]);
        Ok(faults)
    }
}
