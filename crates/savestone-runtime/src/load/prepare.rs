//! Everything that a load does before it touches the game: opening, migrating and decoding.

use std::{
    collections::{BTreeMap, BTreeSet, VecDeque},
    fmt,
    sync::Arc,
};

use savestone_format::{
    Limits, ObjectRecord, Record, RegionName, SaveGame, Section, UnknownSection,
};
use savestone_serial::{Code, ImportReport, Migrations, SaveKey};

use crate::{
    Engine, Progress, Registry, RuntimeError, Tolerance,
    error::{guarded, ignoring_panic},
    global_region,
    model::{Statics, decode_state, open_static},
    parallel,
    registry::Kind,
    schema::Decoded,
    versions::StoredVersions,
    world::{Atlas, DecodedRegion, Decoder, Outline, Part, is_global, renamed_key, warn_unknown},
};

/// How many records of models are decoded as one job.
const RECORDS_PER_JOB: usize = 256;

/// How much of a save is decoded ahead.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Depth {
    /// What a load applies. The versions of the rest are checked against the migrations.
    #[default]
    Live,
    /// Unloaded regions and the models of their actors too, as a dry run wants.
    Everything,
}

/// The decoded resources, by their place in the registry.
pub(crate) type Resources = BTreeMap<usize, Decoded>;

/// A save that is checked and decoded, ready to replace the running game.
pub struct PreparedLoad {
    pub(crate) tolerance: Tolerance,
    pub(crate) is_new_game: bool,
    pub(crate) notes: ImportReport,
    pub(crate) versions: StoredVersions,
    pub(crate) unknown_sections: Vec<UnknownSection>,
    pub(crate) statics: BTreeMap<String, Section<Record>>,
    pub(crate) resources: Resources,
    /// Static records that best effort could not read.
    pub(crate) unreadable: BTreeSet<String>,
    pub(crate) objects: BTreeMap<SaveKey, ObjectRecord>,
    pub(crate) states: BTreeMap<SaveKey, Decoded>,
    pub(crate) atlas: Atlas,
    pub(crate) regions: Vec<DecodedRegion>,
}

impl PreparedLoad {
    /// An empty game. Restoring it removes every actor, builds the global region and resets every
    /// model.
    pub fn new_game() -> Self {
        let mut empty = Self::of_records(
            &SaveGame::default(),
            &Migrations::default(),
            Tolerance::Strict,
        );
        empty.is_new_game = true;
        empty.regions = vec![DecodedRegion::new(global_region(), Arc::default())];
        empty
    }

    /// What was migrated, and what a load would lose.
    pub fn notes(&self) -> &ImportReport {
        &self.notes
    }

    fn of_records(game: &SaveGame, migrations: &Migrations, tolerance: Tolerance) -> Self {
        Self {
            tolerance,
            is_new_game: false,
            notes: ImportReport::new(),
            versions: game.header.versions.types.clone().into(),
            unknown_sections: game.unknown.clone(),
            statics: Statics::renamed(&game.statics, migrations),
            resources: Resources::new(),
            unreadable: BTreeSet::new(),
            objects: BTreeMap::new(),
            states: BTreeMap::new(),
            atlas: Atlas::default(),
            regions: Vec::new(),
        }
    }
}

/// A load that is refused, cancelled or only a dry run drops the game's decoded values, and must still
/// come to its result.
impl Drop for PreparedLoad {
    fn drop(&mut self) {
        ignoring_panic(|| self.resources.clear());
        ignoring_panic(|| self.states.clear());
        ignoring_panic(|| self.regions.clear());
    }
}

impl fmt::Debug for PreparedLoad {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PreparedLoad")
            .field("notes", &self.notes)
            .finish_non_exhaustive()
    }
}

/// A value that is not declared may yet be asked for, so it is only suspect where the save also lacks
/// one that is. Even that can be in order, so it is no warning.
fn note_renamed_values<E: Engine>(registry: &Registry<E>, prepared: &mut PreparedLoad) {
    let mut declared = registry.names.iter();
    let Some((absent, _)) = declared.find(|(name, (kind, _))| {
        matches!(kind, Kind::Value | Kind::Resource(_)) && !prepared.statics.contains_key(&***name)
    }) else {
        return;
    };
    for name in prepared.statics.keys() {
        if registry.find(name).is_none() {
            let text = format!(
                "is not declared, and its data is kept; if it was renamed, such as to {absent:?}, \
                 which the save lacks, redirect it with `rename_type`"
            );
            prepared.notes.add_info(Code::UNKNOWN_TYPE, name, text);
        }
    }
}

/// The records of a save's models, under today's keys.
pub(crate) fn open_objects(
    game: &SaveGame,
    migrations: &Migrations,
    limits: &Limits,
) -> Result<BTreeMap<SaveKey, ObjectRecord>, RuntimeError> {
    let objects = game
        .objects
        .open(limits)
        .map_err(|source| RuntimeError::Section {
            part: "the records of the models".to_owned(),
            source,
        })?;
    let mut records = BTreeMap::new();
    for (stored, record) in &objects.records {
        let mut key = renamed_key(stored, migrations);
        if record.owner.is_some() {
            key = key.with_actor_renamed(migrations);
        }
        if records.insert(key.clone(), record.clone()).is_some() {
            let (first, second) = (
                format!("the stored record {:?}", stored.as_str()),
                "another".to_owned(),
            );
            return Err(RuntimeError::DuplicateKey { key, first, second });
        }
    }
    Ok(records)
}

enum Job {
    Static(String),
    Records(Vec<SaveKey>),
    Unloaded(RegionName),
    /// One item of one live region.
    Live(usize, usize),
}

enum Done {
    Nothing,
    Resource(usize, Decoded),
    Unreadable(String),
    States(Vec<(SaveKey, Decoded)>),
    Parts(usize, Vec<Part>),
    /// Best effort leaves a live region unloaded if it cannot be applied safely.
    Unusable(usize),
}

/// The work of preparing a load. It needs nothing of the game, so it can run on any thread, or a
/// little in each frame.
pub struct Preparation<E: Engine> {
    registry: Arc<Registry<E>>,
    limits: Limits,
    depth: Depth,
    /// Until it is opened.
    game: Option<SaveGame>,
    prepared: PreparedLoad,
    jobs: VecDeque<Job>,
    total: usize,
    unusable: BTreeSet<usize>,
    has_failed: bool,
}

impl<E: Engine> Preparation<E> {
    pub(crate) fn new(
        game: SaveGame,
        registry: Arc<Registry<E>>,
        limits: Limits,
        tolerance: Tolerance,
        depth: Depth,
    ) -> Self {
        Self {
            prepared: PreparedLoad::of_records(&game, &registry.migrations, tolerance),
            registry,
            limits,
            depth,
            game: Some(game),
            jobs: VecDeque::new(),
            total: 0,
            unusable: BTreeSet::new(),
            has_failed: false,
        }
    }

    /// Does up to `jobs` more of the work, on all cores. A job is about one block of values. The
    /// first call only opens the save. It is finished once the progress is whole.
    ///
    /// # Errors
    /// Something cannot be read, and the [`Tolerance`] does not allow leaving it out. Every later
    /// call then gives [`RuntimeError::Cancelled`].
    pub fn advance(&mut self, jobs: usize) -> Result<Progress, RuntimeError> {
        if std::mem::replace(&mut self.has_failed, true) {
            return Err(RuntimeError::Cancelled);
        }
        let work = || match self.game.take() {
            Some(game) => self.open(&game),
            None => self.run_jobs(jobs),
        };
        guarded(|| "reading the save".to_owned(), work)??;
        self.has_failed = false;
        Ok(Progress {
            done: self.total - self.jobs.len() + 1,
            total: self.total + 1,
        })
    }

    /// Does all that is left.
    ///
    /// # Errors
    /// As for [`Self::advance`].
    pub fn finish(mut self) -> Result<PreparedLoad, RuntimeError> {
        while self.has_failed || self.game.is_some() || !self.jobs.is_empty() {
            self.advance(usize::MAX)?;
        }
        for &index in self.unusable.iter().rev() {
            ignoring_panic(|| drop(self.prepared.regions.remove(index)));
        }
        Ok(self.prepared)
    }

    fn open(&mut self, game: &SaveGame) -> Result<(), RuntimeError> {
        let (prepared, migrations) = (&mut self.prepared, &self.registry.migrations);
        prepared.objects = open_objects(game, migrations, &self.limits)?;
        let mut live;
        (prepared.atlas, live) = Atlas::read(game, migrations, &self.limits)?;
        live.insert(global_region());
        for name in &live {
            let tolerance = if is_global(name) {
                Tolerance::Strict
            } else {
                prepared.tolerance
            };
            let source =
                tolerance.absorb(prepared.atlas.open(name, &self.limits), &mut prepared.notes)?;
            prepared
                .regions
                .extend(source.map(|source| DecodedRegion::new(name.clone(), source)));
        }

        note_renamed_values(&self.registry, prepared);
        self.jobs
            .extend(prepared.statics.keys().cloned().map(Job::Static));
        let keys: Vec<_> = prepared.objects.keys().cloned().collect();
        self.jobs.extend(
            keys.chunks(RECORDS_PER_JOB)
                .map(|keys| Job::Records(keys.to_vec())),
        );
        for (index, region) in prepared.regions.iter().enumerate() {
            self.jobs
                .extend((0..region.outline.items()).map(|item| Job::Live(index, item)));
        }
        let unloaded = prepared
            .atlas
            .unloaded_regions()
            .filter(|name| !live.contains(*name));
        self.jobs.extend(unloaded.cloned().map(Job::Unloaded));
        self.total = self.jobs.len();
        Ok(())
    }

    fn run_jobs(&mut self, jobs: usize) -> Result<(), RuntimeError> {
        let batch: Vec<_> = self.jobs.drain(..jobs.min(self.jobs.len())).collect();
        let shared = Reader {
            decoder: Decoder {
                registry: &self.registry,
                atlas: &self.prepared.atlas,
                tolerance: self.prepared.tolerance,
            },
            limits: &self.limits,
            depth: self.depth,
            statics: &self.prepared.statics,
            objects: &self.prepared.objects,
            regions: self
                .prepared
                .regions
                .iter()
                .map(|region| &region.outline)
                .collect(),
        };
        let weight = batch.len().saturating_sub(1) * RECORDS_PER_JOB;
        for outcome in parallel::map(batch, weight, |job| shared.run(job)) {
            let (done, notes) = outcome?;
            self.prepared.notes.append(&notes, "");
            self.keep(done);
        }
        Ok(())
    }

    fn keep(&mut self, done: Done) {
        let prepared = &mut self.prepared;
        match done {
            Done::Nothing => {}
            Done::Resource(index, value) => drop(prepared.resources.insert(index, value)),
            Done::Unreadable(name) => drop(prepared.unreadable.insert(name)),
            Done::States(states) => prepared.states.extend(states),
            Done::Parts(region, parts) => prepared.regions[region].parts.extend(parts),
            Done::Unusable(region) => drop(self.unusable.insert(region)),
        }
    }
}

impl<E: Engine> fmt::Debug for Preparation<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Preparation")
            .field("jobs", &self.jobs.len())
            .finish_non_exhaustive()
    }
}

/// What the jobs of a preparation share.
struct Reader<'a, E: Engine> {
    decoder: Decoder<'a, E>,
    limits: &'a Limits,
    depth: Depth,
    statics: &'a BTreeMap<String, Section<Record>>,
    objects: &'a BTreeMap<SaveKey, ObjectRecord>,
    regions: Vec<&'a Outline>,
}

impl<E: Engine> Reader<'_, E> {
    fn run(&self, job: Job) -> Result<(Done, ImportReport), RuntimeError> {
        let mut notes = ImportReport::new();
        let tolerance = self.decoder.tolerance;
        let done = match job {
            Job::Static(name) => {
                let read = self.read_static(&name, &mut notes);
                tolerance
                    .absorb(read, &mut notes)?
                    .unwrap_or(Done::Unreadable(name))
            }
            Job::Records(keys) => Done::States(self.read_records(keys, &mut notes)?),
            Job::Unloaded(name) => {
                let checked = self.check_unloaded(&name, &mut notes);
                tolerance.absorb(checked, &mut notes)?;
                Done::Nothing
            }
            Job::Live(index, item) => {
                let region = self.regions[index];
                let parts = self.decoder.item(region, item, &mut notes);
                let tolerance = if is_global(&region.name) {
                    Tolerance::Strict
                } else {
                    tolerance
                };
                tolerance
                    .absorb(parts, &mut notes)?
                    .map_or(Done::Unusable(index), |parts| Done::Parts(index, parts))
            }
        };
        Ok((done, notes))
    }

    fn read_static(&self, name: &str, notes: &mut ImportReport) -> Result<Done, RuntimeError> {
        let registry = self.decoder.registry;
        let (Some((kind @ (Kind::Value | Kind::Resource(_)), schema)), Some(section)) =
            (registry.names.get(name), self.statics.get(name))
        else {
            return Ok(Done::Nothing);
        };
        let record = open_static(name, section, self.limits)?;
        let value = schema.decode(&registry.migrations, (&*record).into(), 1, notes, &|_| {
            format!("{name:?}")
        })?;
        Ok(match *kind {
            Kind::Resource(index) => Done::Resource(index, value),
            _ => Done::Nothing,
        })
    }

    fn read_records(
        &self,
        keys: Vec<SaveKey>,
        notes: &mut ImportReport,
    ) -> Result<Vec<(SaveKey, Decoded)>, RuntimeError> {
        let Decoder {
            registry,
            tolerance,
            ..
        } = self.decoder;
        let mut states = Vec::new();
        for (key, ObjectRecord { record, owner, .. }) in keys
            .iter()
            .filter_map(|key| self.objects.get_key_value(key))
        {
            let is_live = |owner| self.regions.iter().any(|region| region.holds(owner));
            let is_unloaded = owner.is_some_and(|owner| !is_live(owner));
            match registry.find(&record.type_name) {
                Some((Kind::Model(_), schema)) if is_unloaded && self.depth == Depth::Live => {
                    let checked = schema.check(&registry.migrations, record.version, || {
                        format!("the record {:?}", key.as_str())
                    });
                    tolerance.absorb(checked, notes)?;
                }
                _ => match tolerance.absorb(decode_state(key, record, registry, notes), notes)? {
                    Some(Some(state)) => states.push((key.clone(), state)),
                    Some(None) => warn_unknown(notes, &record.type_name, 1),
                    None => {}
                },
            }
        }
        Ok(states)
    }

    fn check_unloaded(
        &self,
        name: &RegionName,
        notes: &mut ImportReport,
    ) -> Result<(), RuntimeError> {
        let region = self.decoder.atlas.open(name, self.limits)?;
        match self.depth {
            Depth::Live => self.decoder.check(name, &region, notes),
            Depth::Everything => self.decoder.whole(name.clone(), region, notes).map(drop),
        }
    }
}
