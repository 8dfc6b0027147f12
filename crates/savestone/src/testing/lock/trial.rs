//! Loads made-up values of a locked layout, and notes what is refused, lost or altered.

use savestone_runtime::tracer::{Layout, Part};
use savestone_serial::Value;

use super::{
    cases::{Case, CaseKind, Generator},
    changes::{Change, Comparison},
    loader::{Loader, Outcome, Refusal},
    losses::{Loss, LossFinder},
    repair::{Repairs, variant_at},
    schema::{Breakage, Breakages, Effect, Revision, Schema},
    unwritten,
};
use crate::testing::literal::same_but_for_order;

/// The most refusals that one value is repaired of.
const MAX_REPAIRS: usize = 256;

const DROPPED: &str = "this field is dropped; if it was renamed, redirect it with `rename_field` (or, \
    inside a flattened, tagged or untagged type, `#[serde(alias)]`), or else read it in a migration step";
const CAUGHT: &str = "this variant is read as the catch-all; bring it back, or redirect it with \
    `rename_variant` or `#[serde(alias)]`";
const UNWRITTEN: &str = "this field is read but not saved again; take `skip_serializing` off it, or \
    move its value in a migration step";

/// `today` is the layout of the type that `loader` reads.
pub(super) fn run(
    schema: &Schema,
    loader: Loader<'_>,
    today: &Layout,
    revision: Revision,
) -> Breakages {
    let mut trial = Trial {
        schema,
        loader,
        revision,
        generator: Generator::new(&schema.layout, false, revision),
        repairs: Repairs::new(today),
        losses: LossFinder::default(),
        comparison: Comparison::default(),
        breakages: Breakages::new(),
    };
    // A refused variant or sample that cannot be repaired hides whatever else is wrong with the
    // values that hold it, so this repeats without those until no more are found.
    loop {
        let Some(cases) = trial.generator.all() else {
            let explanation =
                "no value fits the locked layout; restore the lock from version control";
            return Breakages::from([(
                Breakage(Effect::Refusal, schema.name.clone()),
                explanation.to_owned(),
            )]);
        };
        let avoided = trial.avoided();
        cases.into_iter().for_each(|case| trial.load(case));
        if avoided == trial.avoided() {
            return trial.finish();
        }
    }
}

struct Trial<'a> {
    schema: &'a Schema,
    loader: Loader<'a>,
    revision: Revision,
    generator: Generator<'a>,
    repairs: Repairs<'a>,
    losses: LossFinder,
    comparison: Comparison,
    breakages: Breakages,
}

impl Trial<'_> {
    fn avoided(&self) -> usize {
        self.generator.avoided_variants.len() + self.generator.avoided_samples.len()
    }

    /// A read stops at its first refusal, so that part is repaired and the value is read again.
    fn load(
        &mut self,
        Case {
            mut value,
            place,
            kind,
        }: Case,
    ) {
        let (loader, is_edge) = (self.loader, matches!(kind, CaseKind::Edge(_)));
        let read = |value: &Value| match is_edge {
            true => loader.read_without_steps(value),
            false => loader.read(value),
        };
        let mut repaired = Vec::new();
        while repaired.len() < MAX_REPAIRS {
            let failure = match read(&value) {
                Outcome::Refused(refusal) => {
                    self.note_refusal(&refusal);
                    if kind == CaseKind::Sample && repaired.is_empty() {
                        self.generator.avoided_samples.insert(place.clone());
                    }
                    refusal
                }
                Outcome::Unwritable(failure) if self.revision != Revision::First => {
                    self.note_unwritable(&value, &failure);
                    failure
                }
                loaded => {
                    if !is_edge {
                        self.losses.search(loader, &value, &loaded, &repaired);
                    }
                    return self.compare(&value, &loaded, &kind);
                }
            };
            if self.revision == Revision::First {
                return;
            }
            let Some(address) = self.repairs.apply(&mut value, &failure, &read) else {
                return;
            };
            repaired.push(address);
        }
    }

    /// Compares `value` with what the next save would hold, unless a step may have altered it on
    /// purpose.
    fn compare(&mut self, value: &Value, loaded: &Outcome, kind: &CaseKind) {
        let Outcome::Read(written, _) = loaded else {
            return;
        };
        if self.loader.has_steps() || self.revision == Revision::First {
            return;
        }
        let is_sample = matches!(
            kind,
            CaseKind::Sample | CaseKind::Edge(Value::Struct(_) | Value::Map(_))
        );
        let absent = self.comparison.absent.len();
        self.comparison.add(value, written, is_sample);
        // A field that `skip_serializing_if` leaves out comes back as its default, which may differ.
        if self.comparison.absent.len() > absent
            && let Outcome::Read(again, _) = self.loader.read(written)
            && !same_but_for_order(written, &again)
        {
            self.comparison.add(value, &again, is_sample);
        }
    }

    fn note_refusal(&mut self, Refusal { names, reason, .. }: &Refusal) {
        self.note(Effect::Refusal, names, reason);
        self.generator
            .avoided_variants
            .extend(names.iter().cloned());
    }

    fn note_unwritable(&mut self, value: &Value, failure: &Refusal) {
        let mut names = failure.names.clone();
        names.extend(variant_at(value, &failure.path));
        let explanation = format!("a game that loads this cannot save: {}", failure.reason);
        self.note(Effect::Loss, &names, &explanation);
    }

    /// The lock has always accepted the loss of a catch-all variant, which read as itself. So it
    /// takes a change to say that it now reads as another of the locked variants.
    fn note_merged(&mut self, names: &[String]) {
        let Some(other) = self.comparison.variants.get(names) else {
            return;
        };
        let other = Part::Variant(other.clone());
        if self
            .schema
            .layout
            .keys()
            .any(|place| place.last() == Some(&other))
        {
            let name = self.name(names);
            // With the same words, the failure shows the two as one line.
            let loss = self
                .breakages
                .get(&Breakage(Effect::Loss, name.clone()))
                .cloned();
            self.breakages
                .extend(loss.map(|words| (Breakage(Effect::Change, name), words)));
        }
    }

    fn name(&self, names: &[String]) -> String {
        [std::slice::from_ref(&self.schema.name), names]
            .concat()
            .join(".")
    }

    fn note(&mut self, effect: Effect, names: &[String], explanation: &str) {
        let what = match effect {
            Effect::Refusal => "saves are refused",
            Effect::Change => "data is altered",
            Effect::Loss | Effect::Removal => "data is lost",
        };
        let context = match self.loader.has_steps() {
            true => format!("in the migration from version {}, ", self.schema.version),
            false => String::new(),
        };
        (self.breakages.entry(Breakage(effect, self.name(names))))
            .or_insert_with(|| format!("{what}: {context}{explanation}"));
    }

    /// Notes the losses and the changes, each under one name.
    fn finish(mut self) -> Breakages {
        let losses = std::mem::take(&mut self.losses.losses);
        let mut unwritten = unwritten::fields(&mut self.comparison);
        // A dropped field is not written either.
        unwritten.retain(|names| !losses.iter().any(|loss| loss.covers(names)));
        for Loss { names, is_variant } in &losses {
            if !is_variant {
                self.note(Effect::Loss, names, DROPPED);
            } else if !unwritten.iter().any(|field| names.starts_with(field)) {
                // Inside a field that is not written, any text would look like a catch-all's tag.
                self.note(Effect::Loss, names, CAUGHT);
                self.note_merged(names);
            }
        }
        for names in unwritten {
            self.note(Effect::Loss, &names, UNWRITTEN);
        }
        for Change { names, what, .. } in std::mem::take(&mut self.comparison.changes) {
            let name = self.name(&names);
            let is_named = self
                .breakages
                .keys()
                .any(|Breakage(_, other)| *other == name);
            if !is_named && !losses.iter().any(|loss| loss.covers(&names)) {
                let mend = "undo that, or raise the version and convert it in a migration step";
                self.note(Effect::Change, &names, &format!("{what}; {mend}"));
            }
        }
        self.breakages
    }
}
