//! Steps that split one stored type into two, or merge two into one.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::read::note_migrated;
use super::{Migrations, ReadError, ReadErrorKind, read_old, unwritable};
use crate::decode::Reading;
use crate::{Code, Encoder, ImportReport, Key, NameKind, Value, read_values};

/// A block of values, with the id of whatever each belongs to. For [`Migrations::regroup`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StoredValues {
    /// The stored name of their type.
    pub name: String,
    /// Its version.
    pub version: u32,
    /// One for each value.
    pub ids: Vec<u64>,
    /// The block.
    pub bytes: Vec<u8>,
}

/// The new block, the other type's block, and the indexes of the values that gave one to that.
type Halves = (Vec<u8>, Vec<u8>, Vec<usize>);
type Split =
    dyn Fn(&Reading<'_>, &[u8], &mut ImportReport) -> Result<Halves, ReadErrorKind> + Send + Sync;
/// Each block comes with the way to read it. The other's holds an `Option` for each value.
type Merge = dyn Fn([(&Reading<'_>, &[u8]); 2], &mut ImportReport) -> Result<Vec<u8>, ReadErrorKind>
    + Send
    + Sync;

#[derive(Clone)]
pub(super) struct Regrouping {
    other: String,
    other_version: u32,
    how: How,
}

#[derive(Clone)]
enum How {
    Split(Arc<Split>),
    Merge(Arc<Merge>),
}

impl Regrouping {
    fn new<T>(other: &Key<T>, how: How) -> Self {
        let (other, other_version) = (other.name().to_owned(), other.version());
        Self {
            other,
            other_version,
            how,
        }
    }
}

impl Migrations {
    /// Adds a [step](Self::step) that also makes a value of the stored type `other`: a second component
    /// of the same actor, or a second value of the save. Spell that key out as it is today, since its
    /// version may rise later.
    pub fn split<Old: DeserializeOwned, New: Serialize, Other: Serialize>(
        &mut self,
        type_name: impl Into<String>,
        from_version: u32,
        other: impl Into<Key<Other>>,
        split: impl Fn(Old) -> (New, Option<Other>) + Send + Sync + 'static,
    ) -> &mut Self {
        let (from, other) = (from_version, other.into());
        let halves: Arc<Split> = Arc::new(move |reading, bytes, report| {
            let [mut own, mut others] = [(); 2].map(|()| Encoder::with_limits(*reading.limits));
            let mut givers = Vec::new();
            for (index, old) in read_old(reading, from, bytes, report)?
                .into_iter()
                .enumerate()
            {
                let (new, other) = split(old);
                own.push(&new).map_err(unwritable(from, index))?;
                if let Some(other) = other {
                    others.push(&other).map_err(unwritable(from, index))?;
                    givers.push(index);
                }
            }
            Ok((own.finish(), others.finish(), givers))
        });
        let regrouping = Regrouping::new(&other, How::Split(Arc::clone(&halves)));
        let name = regrouping.other.clone();
        self.add_step(
            type_name.into(),
            from,
            Some(regrouping),
            move |reading, bytes, report| {
                let (own, _, givers) = halves(reading, bytes, report)?;
                if !givers.is_empty() {
                    let text =
                        format!("was read alone, so what it has handed to {name:?} is left out");
                    report.add_warning(Code::DROPPED_FIELD, reading.context, text);
                }
                Ok(own)
            },
        )
    }

    /// Adds a [step](Self::step) that also takes the value of the stored type `other` that is stored
    /// beside it, if there is one. That is brought to the version of its key first, and is then gone.
    pub fn merge<Old: DeserializeOwned, Other: DeserializeOwned, New: Serialize>(
        &mut self,
        type_name: impl Into<String>,
        from_version: u32,
        other: impl Into<Key<Other>>,
        merge: impl Fn(Old, Option<Other>) -> New + Send + Sync + 'static,
    ) -> &mut Self {
        let (from, other) = (from_version, other.into());
        let other_version = other.version();
        let merge: Arc<Merge> =
            Arc::new(move |[(reading, bytes), (other, other_bytes)], report| {
                let olds = read_old(reading, from, bytes, report)?.into_iter();
                let others = read_old(other, other_version, other_bytes, report)?;
                let mut encoder = Encoder::with_limits(*reading.limits);
                for (index, (old, other)) in olds.zip(others).enumerate() {
                    encoder
                        .push(&merge(old, other))
                        .map_err(unwritable(from, index))?;
                }
                Ok(encoder.finish())
            });
        let regrouping = Some(Regrouping::new(&other, How::Merge(merge)));
        self.add_step(type_name.into(), from, regrouping, move |_, _, _| {
            Err(ReadErrorKind::LoneMerge { from })
        })
    }

    /// Whether a split or a merge changes values of this stored name and version, or may take them in.
    #[must_use]
    pub fn regroups(&self, name: &str, version: u32) -> bool {
        let mut all = self
            .steps
            .iter()
            .filter_map(|(_, step)| step.regrouping.as_ref());
        self.next_regrouping(name, version).is_some()
            || all.any(|it| self.is_merged_by(it, name, version))
    }

    /// Today's name of the stored type `name`, and then those of the types that are split off from it.
    #[must_use]
    pub fn parts_of<'a>(&'a self, name: &'a str) -> Vec<&'a str> {
        let (mut parts, mut next) = (vec![self.type_name(name)], 0);
        while let Some(&part) = parts.get(next) {
            let steps = self.of_type(&self.steps, part);
            for step in steps.filter_map(|step| step.regrouping.as_ref()) {
                let other = self.type_name(&step.other);
                if matches!(step.how, How::Split(_)) && !parts.contains(&other) {
                    parts.push(other);
                }
            }
            next += 1;
        }
        parts
    }

    /// Every name under which a save may hold what becomes a value of the stored type `name`: its own,
    /// those of the types that it is split off from or merges in, and the old names of all these.
    #[must_use]
    pub fn sources_of<'a>(&'a self, name: &'a str) -> BTreeSet<&'a str> {
        let mut sources = BTreeSet::from([name]);
        let mut due = vec![self.type_name(name)];
        while let Some(part) = due.pop() {
            let old_names = self.old_names(NameKind::Type);
            sources.extend(old_names.filter(|old| self.type_name(old) == part));
            for (own, step) in &self.steps {
                let (giver, taker) = match &step.regrouping {
                    Some(it) if matches!(it.how, How::Split(_)) => (own, &it.other),
                    Some(it) => (&it.other, own),
                    None => continue,
                };
                let giver = self.type_name(giver);
                if self.type_name(taker) == part && sources.insert(giver) {
                    due.push(giver);
                }
            }
        }
        sources
    }

    fn is_merged_by(&self, step: &Regrouping, name: &str, version: u32) -> bool {
        matches!(step.how, How::Merge(_))
            && self.type_name(&step.other) == self.type_name(name)
            && version <= step.other_version
    }

    fn next_regrouping<'a>(&'a self, name: &'a str, version: u32) -> Option<(u32, &'a Regrouping)> {
        let later = self
            .of_type(&self.steps, name)
            .filter(|step| step.from >= version);
        let later = later.filter_map(|step| Some((step.from, step.regrouping.as_ref()?)));
        later.min_by_key(|&(from, _)| from)
    }

    /// Runs every split and merge on `blocks`, which are stored together, and the steps that lead up to
    /// them. A load does this by itself.
    ///
    /// # Errors
    /// A step is missing or fails, or a block does not fit. `blocks` is then of no use.
    pub fn regroup(
        &self,
        blocks: &mut Vec<StoredValues>,
        report: &mut ImportReport,
    ) -> Result<(), ReadError> {
        // Only splits that lead back to each other could take more rounds.
        for _ in 0..self.steps.len().saturating_mul(self.steps.len()) {
            let due = |block: &StoredValues| {
                let (from, step) = self.next_regrouping(&block.name, block.version)?;
                Some((self.type_name(&block.name).to_owned(), from, step.clone()))
            };
            let due: Vec<_> = blocks.iter().filter_map(due).collect();
            // A merge waits for the splits, which may make its other half, and for that half's own merges.
            let waits = |(.., step): &&(String, u32, Regrouping)| {
                let is_first = |(name, from, _): &(String, u32, _)| {
                    self.is_merged_by(step, name, from.saturating_add(1))
                };
                (matches!(step.how, How::Merge(_)), due.iter().any(is_first))
            };
            let Some((name, from, step)) = due.iter().min_by_key(waits) else {
                break;
            };
            self.regroup_once(blocks, (name, *from), step, report)?;
            note_migrated(report, name, *from, from.saturating_add(1));
        }
        Ok(())
    }

    fn regroup_once(
        &self,
        blocks: &mut Vec<StoredValues>,
        (name, from): (&str, u32),
        step: &Regrouping,
        report: &mut ImportReport,
    ) -> Result<(), ReadError> {
        let failed = |kind| ReadError::new(name, kind);
        let is_due = |block: &mut StoredValues| {
            self.type_name(&block.name) == name
                && self
                    .next_regrouping(name, block.version)
                    .is_some_and(|(next, _)| next == from)
        };
        let due: Vec<_> = blocks.extract_if(.., is_due).collect();
        let mut others = self.take_merged(blocks, step, report)?;
        for StoredValues {
            version,
            ids,
            bytes,
            ..
        } in due
        {
            let old = self
                .run_steps(name, version..from, bytes, report)
                .map_err(failed)?;
            let bytes = match &step.how {
                How::Split(split) => {
                    let halves = self.with_reading(name, |reading| split(reading, &old, report));
                    let (own, bytes, givers) = halves.map_err(failed)?;
                    let ids = givers.iter().filter_map(|&index| ids.get(index).copied());
                    blocks.extend((!givers.is_empty()).then(|| step.values(ids.collect(), bytes)));
                    own
                }
                How::Merge(merge) => {
                    let beside = ids
                        .iter()
                        .map(|id| Value::Option(others.remove(id).map(Box::new)));
                    let beside = self.encode(beside, step)?;
                    let merge = |own: &Reading<'_>| {
                        self.with_reading(&step.other, |other| {
                            merge([(own, &old), (other, &beside)], report)
                        })
                    };
                    self.with_reading(name, merge).map_err(failed)?
                }
            };
            let (name, version) = (name.to_owned(), from.saturating_add(1));
            blocks.push(StoredValues {
                name,
                version,
                ids,
                bytes,
            });
        }
        if !others.is_empty() {
            let ids = others.keys().copied().collect();
            blocks.push(step.values(ids, self.encode(others.into_values(), step)?));
        }
        Ok(())
    }

    /// Takes the values that `step` merges in out of `blocks`, at the version that it reads.
    fn take_merged(
        &self,
        blocks: &mut Vec<StoredValues>,
        step: &Regrouping,
        report: &mut ImportReport,
    ) -> Result<BTreeMap<u64, Value>, ReadError> {
        let mut values = BTreeMap::new();
        for block in blocks.extract_if(.., |block| {
            self.is_merged_by(step, &block.name, block.version)
        }) {
            let bytes = self.run_steps(
                &step.other,
                block.version..step.other_version,
                block.bytes,
                report,
            );
            let bytes = bytes.map_err(|kind| ReadError::new(&step.other, kind))?;
            let read = read_values(&bytes, &self.limits);
            let read =
                read.map_err(|source| ReadError::decode(&step.other, step.other_version, source))?;
            values.extend(block.ids.into_iter().zip(read));
        }
        Ok(values)
    }

    fn encode(
        &self,
        values: impl Iterator<Item = Value>,
        step: &Regrouping,
    ) -> Result<Vec<u8>, ReadError> {
        let mut encoder = Encoder::with_limits(self.limits);
        for (index, value) in values.enumerate() {
            let pushed = encoder
                .push_value(&value)
                .map_err(unwritable(step.other_version, index));
            pushed.map_err(|kind| ReadError::new(&step.other, kind))?;
        }
        Ok(encoder.finish())
    }
}

impl Regrouping {
    fn values(&self, ids: Vec<u64>, bytes: Vec<u8>) -> StoredValues {
        let (name, version) = (self.other.clone(), self.other_version);
        StoredValues {
            name,
            version,
            ids,
            bytes,
        }
    }
}
