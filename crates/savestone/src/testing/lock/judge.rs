//! Decides what today's build does to the data of a locked form.

use std::collections::BTreeMap;

use savestone_contributor::Listing;
use savestone_runtime::tracer::{StoredKind, StoredType};

use super::{
    cases::{CaseKind, Maker},
    form::{Effect, Form, Harm, Kind},
    probe::{Loss, Prober},
    reader::{Outcome, Reader, Refusal},
    write::{KINDS, word},
};

/// Each harm, with what it is and how to mend it.
pub(super) type Verdict = BTreeMap<Harm, String>;

fn harm(effect: Effect, name: String, account: String) -> Verdict {
    Verdict::from([(Harm(effect, name), account)])
}

pub(super) fn contributor(form: &Form, today: Option<&Listing>) -> Verdict {
    let Form { name, version, .. } = form;
    let removed = |outcome| {
        let account = format!("the contributor is gone, so {outcome}; add it again under this id");
        harm(Effect::Removal, name.clone(), account)
    };
    match (form.kind, today) {
        (Kind::AbsentContributor, Some(today)) if !today.accepts(None) => harm(
            Effect::Refusal,
            name.clone(),
            "the contributor is Required, so saves from before it existed are refused; add \
             `Upgrade::from_no_record`, or make it Optional"
                .to_owned(),
        ),
        (Kind::AbsentContributor, _) => Verdict::new(),
        (Kind::RequiredContributor, None) => removed("saves with its record are refused"),
        (_, None) => removed("its record is never restored"),
        (_, Some(today)) if today.accepts(Some(*version)) => Verdict::new(),
        (_, Some(today)) => {
            let current = today.descriptor.schema;
            let account = if *version > current {
                format!(
                    "the schema was lowered from {version} to {current}, so saves are refused as too new; raise it again"
                )
            } else {
                format!(
                    "no upgrade leads from schema {version} to {current}; add `Upgrade::from_schema({}, ..)`",
                    today.oldest_schema - 1
                )
            };
            harm(Effect::Refusal, format!("{name}@{version}"), account)
        }
    }
}

pub(super) fn stored_type(form: &Form, today: Option<&StoredType<'_>>) -> Verdict {
    let Form { name, version, .. } = form;
    let was = word(&KINDS, &form.kind);
    let Some(today) = today else {
        let account = format!(
            "the {was} is no longer registered, so its data is never loaded; register it, or redirect \
             it with `rename_type({name:?}, ..)`"
        );
        return harm(Effect::Removal, name.clone(), account);
    };
    let is = Kind::Type(today.kind);
    let is_static = |kind| matches!(kind, Kind::Type(StoredKind::Value | StoredKind::Resource));
    if form.kind != is && !(is_static(form.kind) && is_static(is)) {
        let account = format!(
            "the {was} is now a {}, which is stored elsewhere; keep the {was}, and give the new one a name of its own",
            word(&KINDS, &is)
        );
        return harm(Effect::Removal, name.clone(), account);
    }
    if let Err(error) = today
        .migrations()
        .check(today.name(), *version, today.version())
    {
        let account = if error.is_too_new() {
            format!(
                "the version was lowered from {version} to {}, so saves are refused as too new; raise it again",
                today.version()
            )
        } else {
            error.kind().to_string()
        };
        return harm(Effect::Refusal, format!("{name}@{version}"), account);
    }
    if !form.kind.has_layout() {
        return Verdict::new();
    }
    values(
        form,
        Reader {
            today,
            version: *version,
        },
    )
}

/// Reads every case of the form's layout.
fn values(form: &Form, reader: Reader<'_>) -> Verdict {
    let place = |names: &[String]| [std::slice::from_ref(&form.name), names].concat().join(".");
    let context = if reader.has_steps() {
        format!("in the migration from version {}, ", form.version)
    } else {
        String::new()
    };
    let mut verdict = Verdict::new();
    let mut prober = Prober::default();
    let mut maker = Maker::new(&form.layout, false);
    // A variant that is refused hides whatever else is wrong with the values that hold it.
    loop {
        let Some(cases) = maker.all() else {
            let account = "no value fits the locked layout; restore the lock from version control";
            return harm(Effect::Refusal, form.name.clone(), account.to_owned());
        };
        let shunned = maker.shunned_variants.len() + maker.shunned_samples.len();
        for case in cases {
            let outcome = match case.kind {
                CaseKind::Edge(_) => reader.decode(&case.value),
                _ => reader.read(&case.value),
            };
            match outcome {
                Outcome::Refused(Refusal { names, reason }) => {
                    let harm = Harm(Effect::Refusal, place(&names));
                    verdict
                        .entry(harm)
                        .or_insert_with(|| format!("saves are refused: {context}{reason}"));
                    maker.shunned_variants.extend(names);
                    if case.kind == CaseKind::Sample {
                        maker.shunned_samples.insert(case.place);
                    }
                }
                _ if matches!(case.kind, CaseKind::Edge(_)) => {}
                whole => prober.probe(reader, &case.value, &whole),
            }
        }
        if shunned == maker.shunned_variants.len() + maker.shunned_samples.len() {
            break;
        }
    }
    for Loss { names, is_variant } in prober.losses {
        let account = if is_variant {
            "this variant is read as the catch-all; bring it back, or redirect it with `rename_variant` \
             or `#[serde(alias)]`"
        } else {
            "this field is dropped; if it was renamed, redirect it with `rename_field` (or, inside a \
             flattened, tagged or untagged type, `#[serde(alias)]`), or else read it in a migration step"
        };
        verdict.insert(
            Harm(Effect::Loss, place(&names)),
            format!("data is lost: {context}{account}"),
        );
    }
    verdict
}
