//! Finds what today's build breaks in the data of a locked schema.

use std::collections::BTreeMap;

use savestone_contributor::Listing;
use savestone_runtime::tracer::{StoredKind, StoredType};

use super::{
    cases::{CaseKind, Generator},
    loader::{Loader, Outcome, Refusal},
    losses::{Loss, LossFinder},
    schema::{Breakage, Effect, Kind, Schema},
    write::{KINDS, word},
};

/// Each with a message that says what happens and how to mend it.
pub(super) type Breakages = BTreeMap<Breakage, String>;

fn breakage(effect: Effect, name: String, explanation: String) -> Breakages {
    Breakages::from([(Breakage(effect, name), explanation)])
}

pub(super) fn contributor(schema: &Schema, today: Option<&Listing>) -> Breakages {
    let Schema { name, version, .. } = schema;
    let removed = |outcome| {
        let explanation =
            format!("the contributor is gone, so {outcome}; add it again under this id");
        breakage(Effect::Removal, name.clone(), explanation)
    };
    match (schema.kind, today) {
        (Kind::AbsentContributor, Some(today)) if !today.accepts(None) => breakage(
            Effect::Refusal,
            name.clone(),
            "the contributor is Required, so saves from before it existed are refused; add \
             `Upgrade::from_no_record`, or make it Optional"
                .to_owned(),
        ),
        (Kind::AbsentContributor, _) => Breakages::new(),
        (Kind::RequiredContributor, None) => removed("saves with its record are refused"),
        (_, None) => removed("its record is never restored"),
        (_, Some(today)) if today.accepts(Some(*version)) => Breakages::new(),
        (_, Some(today)) => {
            let current = today.descriptor.schema;
            let explanation = if *version > current {
                format!(
                    "the schema was lowered from {version} to {current}, so saves are refused as too new; raise it again"
                )
            } else {
                format!(
                    "no upgrade leads from schema {version} to {current}; add `Upgrade::from_schema({}, ..)`",
                    today.oldest_schema - 1
                )
            };
            breakage(Effect::Refusal, format!("{name}@{version}"), explanation)
        }
    }
}

pub(super) fn stored_type(schema: &Schema, today: Option<&StoredType<'_>>) -> Breakages {
    let Schema { name, version, .. } = schema;
    let was = word(&KINDS, &schema.kind);
    let Some(today) = today else {
        let explanation = format!(
            "the {was} is no longer registered, so its data is never loaded; register it, or redirect \
             it with `rename_type({name:?}, ..)`"
        );
        return breakage(Effect::Removal, name.clone(), explanation);
    };
    let is = Kind::Type(today.kind);
    let is_static = |kind| matches!(kind, Kind::Type(StoredKind::Value | StoredKind::Resource));
    if schema.kind != is && !(is_static(schema.kind) && is_static(is)) {
        let explanation = format!(
            "the {was} is now a {}, which is stored elsewhere; keep the {was}, and give the new one a name of its own",
            word(&KINDS, &is)
        );
        return breakage(Effect::Removal, name.clone(), explanation);
    }
    if let Err(error) = today
        .migrations()
        .check(today.name(), *version, today.version())
    {
        let explanation = if error.is_too_new() {
            format!(
                "the version was lowered from {version} to {}, so saves are refused as too new; raise it again",
                today.version()
            )
        } else {
            error.kind().to_string()
        };
        return breakage(Effect::Refusal, format!("{name}@{version}"), explanation);
    }
    if !schema.kind.has_layout() {
        return Breakages::new();
    }
    load_cases(schema, Loader::new(today, *version))
}

/// Loads made-up values of the schema's layout, and notes what is refused or lost.
fn load_cases(schema: &Schema, loader: Loader<'_>) -> Breakages {
    let place = |names: &[String]| {
        [std::slice::from_ref(&schema.name), names]
            .concat()
            .join(".")
    };
    let context = if loader.has_steps() {
        format!("in the migration from version {}, ", schema.version)
    } else {
        String::new()
    };
    let mut breakages = Breakages::new();
    let mut finder = LossFinder::default();
    let mut generator = Generator::new(&schema.layout, false);
    // A refused variant or sample hides whatever else is wrong with the values that hold it, so this
    // repeats without those until no more are found.
    loop {
        let Some(cases) = generator.all() else {
            let explanation =
                "no value fits the locked layout; restore the lock from version control";
            return breakage(Effect::Refusal, schema.name.clone(), explanation.to_owned());
        };
        let avoided = generator.avoided_variants.len() + generator.avoided_samples.len();
        for case in cases {
            let outcome = match case.kind {
                CaseKind::Edge(_) => loader.read_without_steps(&case.value),
                _ => loader.read(&case.value),
            };
            match outcome {
                Outcome::Refused(Refusal { names, reason }) => {
                    let breakage = Breakage(Effect::Refusal, place(&names));
                    breakages
                        .entry(breakage)
                        .or_insert_with(|| format!("saves are refused: {context}{reason}"));
                    generator.avoided_variants.extend(names);
                    if case.kind == CaseKind::Sample {
                        generator.avoided_samples.insert(case.place);
                    }
                }
                _ if matches!(case.kind, CaseKind::Edge(_)) => {}
                loaded => finder.search(loader, &case.value, &loaded),
            }
        }
        if avoided == generator.avoided_variants.len() + generator.avoided_samples.len() {
            break;
        }
    }
    for Loss { names, is_variant } in finder.losses {
        let explanation = if is_variant {
            "this variant is read as the catch-all; bring it back, or redirect it with `rename_variant` \
             or `#[serde(alias)]`"
        } else {
            "this field is dropped; if it was renamed, redirect it with `rename_field` (or, inside a \
             flattened, tagged or untagged type, `#[serde(alias)]`), or else read it in a migration step"
        };
        breakages.insert(
            Breakage(Effect::Loss, place(&names)),
            format!("data is lost: {context}{explanation}"),
        );
    }
    breakages
}
