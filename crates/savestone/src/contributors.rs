//! Joins the contributor contract to a save game and a host.

use std::{
    any::{Any, TypeId},
    collections::{BTreeMap, BTreeSet},
};

use savestone_contributor::{
    ContributorError, Contributors, Descriptor, Exposure, GameState, Phase, Plan, PreflightOptions,
    Record, Requirement, RestoreOutcome, Warning, WarningKind,
};
use savestone_format::{ContributorRecord, Limits, SaveGame, TooNew, Versions};
use savestone_runtime::{Boundary, Engine, Host, Tolerance};
use savestone_serial::{Code, ImportReport};
use savestone_store::Slots;

pub(crate) type StoredRecords = BTreeMap<String, ContributorRecord>;

struct Hosted<'a, 'h, E: Engine>(&'a mut Host<'h, E>);

impl<E: Engine> GameState for Hosted<'_, '_, E> {
    fn get(&self, wanted: TypeId) -> Option<&dyn Any> {
        self.0.get_by_id(wanted)
    }

    fn get_mut(&mut self, wanted: TypeId) -> Option<&mut dyn Any> {
        self.0.get_by_id_mut(wanted)
    }
}

/// A game's contributors, and the last record of each, so that one which is absent loses nothing.
#[derive(Default)]
pub(crate) struct Contributions {
    pub(crate) set: Contributors,
    records: StoredRecords,
    /// The ids of the records that no contributor has been given.
    carried: BTreeSet<String>,
}

impl Contributions {
    pub(crate) fn versions(&mut self) -> Result<BTreeMap<String, u32>, ContributorError> {
        let listing = self.set.listing()?.into_iter();
        Ok(listing
            .map(|listed| (listed.descriptor.id, listed.descriptor.schema))
            .collect())
    }

    pub(crate) fn readiness<E: Engine>(
        &mut self,
        host: &mut Host<'_, E>,
    ) -> Result<(), ContributorError> {
        self.set.readiness(&Hosted(host))
    }

    pub(crate) fn capture<E: Engine>(
        &mut self,
        host: &mut Host<'_, E>,
        tolerance: Tolerance,
        limits: &Limits,
        notes: &mut ImportReport,
    ) -> Result<StoredRecords, ContributorError> {
        let captured = match tolerance {
            Tolerance::BestEffort => self.set.capture_best_effort(&Hosted(host))?,
            _ => self.set.capture(&Hosted(host))?,
        };
        note_warnings(&captured.warnings, notes);
        let were_carried = std::mem::take(&mut self.carried);
        self.carried = self.records.keys().cloned().collect();
        for failure in captured.failures {
            // One that failed has not left the game, so it must not be given its last record again.
            if !were_carried.contains(&failure.id) {
                self.carried.remove(&failure.id);
            }
            let outcome = if self.records.contains_key(&failure.id) {
                "its last record is kept"
            } else {
                "the save has no record of it"
            };
            notes.add_error(
                Code::CONTRIBUTOR,
                &failure.id,
                format!("{failure}; {outcome}"),
            );
        }
        let mut oversized = StoredRecords::new();
        for record in captured.records {
            self.carried.remove(&record.id);
            if fits(&record, limits) {
                self.records.extend([stored(record)]);
            } else if tolerance == Tolerance::BestEffort {
                let text =
                    "is left out, as it passes `Limits::max_name_bytes` or `max_section_bytes`";
                notes.add_error(Code::NOT_SAVED, record.id, text);
            } else {
                // It fails the writing of this save, with the limit, and is not kept for the next.
                oversized.extend([stored(record)]);
            }
        }
        let mut records = self.records.clone();
        records.append(&mut oversized);
        Ok(records)
    }

    pub(crate) fn preflight<E: Engine>(
        &mut self,
        host: &mut Host<'_, E>,
        records: &StoredRecords,
        options: PreflightOptions,
        notes: &mut ImportReport,
    ) -> Result<Plan, ContributorError> {
        let plan = self
            .set
            .preflight(records.iter().map(unstored), &Hosted(host), options)?;
        note_warnings(&plan.warnings, notes);
        for upgraded in &plan.upgraded {
            let from = upgraded.from.map_or_else(
                || "no record".to_owned(),
                |schema| format!("schema {schema}"),
            );
            notes.add_info(
                Code::MIGRATED,
                &upgraded.id,
                format!("upgraded from {from} to schema {}", upgraded.to),
            );
        }
        Ok(plan)
    }

    /// The game is being replaced by the one that has these records.
    pub(crate) fn adopt(&mut self, records: StoredRecords, plan: Option<&Plan>) {
        self.records = records;
        self.carried = plan
            .iter()
            .flat_map(|plan| &plan.carried)
            .map(|record| record.id.clone())
            .collect();
    }

    /// Runs the contributors of one phase. With no plan, it resets them all for a new game.
    pub(crate) fn restore<E: Engine>(
        &mut self,
        host: &mut Host<'_, E>,
        plan: Option<&mut Plan>,
        boundary: Boundary,
        notes: &mut ImportReport,
    ) -> Vec<ContributorError> {
        let phase = match boundary {
            Boundary::BeforeActorRestore => Phase::BeforeActorRestore,
            Boundary::AfterActorCreationBeforeProperties => {
                Phase::AfterActorCreationBeforeProperties
            }
            Boundary::AfterActorPropertyRestore => Phase::AfterActorPropertyRestore,
            Boundary::FinalPostRestore => Phase::FinalPostRestore,
        };
        let outcome = match plan {
            Some(plan) => self.set.restore(plan, phase, &mut Hosted(host)),
            // The level callback then builds on clean state.
            None if phase == Phase::BeforeActorRestore => self.set.reset(&mut Hosted(host)),
            None => RestoreOutcome::default(),
        };
        note_warnings(&outcome.warnings, notes);
        outcome.failures
    }

    /// Gives contributors that have joined since the load the records that were kept for them.
    /// Returns `None` if there are none.
    pub(crate) fn restore_late<E: Engine>(
        &mut self,
        host: &mut Host<'_, E>,
    ) -> Option<ImportReport> {
        if self.carried.is_empty() {
            return None;
        }
        // A set that cannot be listed fails the next save, with the cause.
        let present = self.versions().ok()?;
        let joined = self.carried.extract_if(.., |id| present.contains_key(id));
        let records: StoredRecords = joined
            .filter_map(|id| Some((id.clone(), self.records.get(&id)?.clone())))
            .collect();
        if records.is_empty() {
            return None;
        }
        let mut notes = ImportReport::new();
        let mut failures = Vec::new();
        for record in records {
            let options = PreflightOptions::default().partial();
            match self.preflight(host, &[record].into(), options, &mut notes) {
                Ok(mut plan) => {
                    for phase in Phase::ALL {
                        let outcome = self.set.restore(&mut plan, phase, &mut Hosted(host));
                        note_warnings(&outcome.warnings, &mut notes);
                        notes.count_imported(outcome.restored.len() as u64);
                        failures.extend(outcome.failures);
                    }
                }
                Err(error) => failures.push(error),
            }
        }
        for failure in failures {
            notes.add_error(Code::CONTRIBUTOR, &failure.id, failure.to_string());
        }
        Some(notes)
    }

    pub(crate) fn purge(&mut self, id: &str) {
        self.records.remove(id);
        self.carried.remove(id);
    }
}

/// Whether a file can hold `record`.
fn fits(record: &Record, limits: &Limits) -> bool {
    /// The most that its section takes besides the provider and the payload.
    const OVERHEAD: usize = 16;
    let (id, provider) = (record.id.len(), record.provider.len());
    id.max(provider) as u64 <= limits.max_name_bytes
        && (provider + record.payload.len() + OVERHEAD) as u64 <= limits.max_section_bytes
}

fn note_warnings(warnings: &[Warning], notes: &mut ImportReport) {
    for warning in warnings {
        let code = match warning.kind {
            WarningKind::UnknownOptionalRecord => Code::UNKNOWN_TYPE,
            _ => Code::CONTRIBUTOR,
        };
        notes.add_warning(code, &warning.id, warning.to_string());
    }
}

pub(crate) fn stored(record: Record) -> (String, ContributorRecord) {
    let mut stored = ContributorRecord::new(record.schema, record.payload);
    stored.required = record.requirement == Requirement::Required;
    stored.sensitive = record.exposure == Exposure::Sensitive;
    stored.provider = record.provider;
    (record.id, stored)
}

fn unstored((id, stored): (&String, &ContributorRecord)) -> Record {
    let descriptor = Descriptor::new(id, stored.schema)
        .with_provider(&stored.provider)
        .with_requirement(if stored.required {
            Requirement::Required
        } else {
            Requirement::Optional
        })
        .with_exposure(if stored.sensitive {
            Exposure::Sensitive
        } else {
            Exposure::Normal
        });
    Record::new(&descriptor, stored.payload.to_vec())
}

/// The schemas of the records, for the header.
pub(crate) fn versions(records: &StoredRecords) -> BTreeMap<String, u32> {
    records
        .iter()
        .map(|(id, record)| (id.clone(), record.schema))
        .collect()
}

/// `slots` as a build of these versions uses them: it neither loads nor replaces what is too new.
pub(crate) fn for_build(slots: Slots, ours: Versions) -> Slots {
    slots
        .with_versions(ours)
        .with_inner_versions(too_new_payload)
}

/// A payload's own version may be too new although the schema of its record is not.
#[cfg(feature = "dialogue")]
pub(crate) fn too_new_payload(game: &SaveGame, ours: &Versions) -> Option<TooNew> {
    use crate::dialogue::{DialogueContributor, FORMAT_VERSION, later_version};

    // A game without the contributor carries the record, whatever is in it.
    let (id, _) = ours.contributors.get_key_value(DialogueContributor::ID)?;
    Some(TooNew::Contributor {
        stored: later_version(&game.contributors.get(id)?.payload)?,
        current: FORMAT_VERSION,
        id: id.clone(),
    })
}

#[cfg(not(feature = "dialogue"))]
pub(crate) fn too_new_payload(_: &SaveGame, _: &Versions) -> Option<TooNew> {
    None
}
