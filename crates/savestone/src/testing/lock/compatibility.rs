//! Finds what today's build breaks in the data of a locked schema.

use savestone_contributor::Listing;
use savestone_runtime::tracer::{Layout, StoredKind, StoredType};

use super::{
    loader::Loader,
    schema::{Breakage, Breakages, Effect, Kind, Revision, Schema},
    trial,
    write::{KINDS, word},
};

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

/// `today` is the type that has the schema's name now, with its layout.
pub(super) fn stored_type(
    schema: &Schema,
    today: Option<(&StoredType<'_>, &Layout)>,
    revision: Revision,
) -> Breakages {
    let Schema { name, version, .. } = schema;
    let was = word(&KINDS, &schema.kind);
    let Some((today, layout)) = today else {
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
    let loader = Loader::new(today, *version).of_layout(&schema.layout, layout);
    trial::run(schema, loader, layout, revision)
}
