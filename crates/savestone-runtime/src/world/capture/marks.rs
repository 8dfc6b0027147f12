//! What a capture stores for an actor besides its components: its links, and the runtime's own blocks.

use std::{borrow::Cow, collections::BTreeMap};

use savestone_serial::{Encoder, ImportReport, ValueLimits};
use serde::Serialize;

use super::Group;
use crate::{
    Engine, RuntimeError,
    schema::TypeTable,
    stored::{CLASS, Label, Link, MARKER, PendingLink, REGISTERED, actor_types},
    world::{
        authored::Changes,
        encode::{Blocks, CaptureOrder, CaptureSource, Rank, Rows, warn_dangling},
        link_index::LinkIndex,
        links::live_links,
        refresh::ActorMarks,
        types::WorldTypes,
    },
};

/// The names of the components that best effort left out, by their actor.
pub(super) type LeftOut<'a> = BTreeMap<Rank, Vec<&'a str>>;

/// The blocks of every relation, with the links that are made and those that are pending.
pub(super) fn write_links<E: Engine>(
    source: &CaptureSource<'_, E>,
    types: &WorldTypes<E>,
    pending: &[PendingLink],
    order: &CaptureOrder,
    report: &mut ImportReport,
) -> Result<Blocks, RuntimeError> {
    let (actors, mut blocks) = (source.actors, Blocks::new());
    for (index, (name, relation)) in types.relations().iter().enumerate() {
        let (mut rows, mut dangling) = (Vec::new(), BTreeMap::<_, Vec<_>>::new());
        let links = live_links(actors, |visit| match source.only {
            None => relation.for_each(source.world, visit),
            Some(entities) => {
                let index = LinkIndex::new(source.world, &**relation);
                (index.beside(entities.iter().copied()).iter()).for_each(|it| visit(it.0, it.1));
            }
        });
        for (entity, link) in links {
            let Some(rank) = order.rank(E::index(entity)) else {
                continue;
            };
            // Level data links a placed actor to its unsaved surroundings again.
            if link.target.is_none()
                && actors.key(entity).is_none()
                && let Some(text) = relation.unsaved_target_warning(source.world, entity)
            {
                dangling.entry(text).or_default().push(entity);
            }
            rows.push((rank, link));
        }
        for (text, holders) in dangling {
            warn_dangling(report, text, &holders, |one| source.record(name, one));
        }
        let pending = pending.iter().filter(|link| link.relation == index);
        rows.extend(pending.filter_map(|link| {
            let rank = order.rank(E::index(actors.entity(link.source)?))?;
            let (target, order) = (Some(link.target), link.order);
            Some((rank, Link { target, order }))
        }));
        blocks.extend(write_plain(name, rows, order, source.limits)?);
    }
    Ok(blocks)
}

/// The runtime's own blocks: classes, region markers, and the types that an actor could have been
/// saved with, where those are not its region's.
pub(super) fn write_marks<E: Engine>(
    order: &CaptureOrder,
    groups: &[Group],
    marks: &ActorMarks<E>,
    table: &TypeTable,
    left_out: &LeftOut<'_>,
    changes: &[Changes<E>],
) -> Result<Blocks, RuntimeError> {
    let rank = |entity: &E::Entity| order.rank(E::index(*entity));
    let classes = marks.classes.iter();
    let classes = classes.filter_map(|(entity, class)| Some((rank(entity)?, &**class)));
    let markers = marks.markers.iter().filter_map(|(entity, region)| {
        let rank = rank(entity)?;
        let is_elsewhere = groups[order.group(rank)].name() != Some(region);
        Some((rank, is_elsewhere.then(|| region.as_str())))
    });
    let registered = actor_types(table);
    let joining = marks.moves.keys().filter_map(rank);
    let joining = joining.filter(|&rank| matches!(groups[order.group(rank)], Group::Joining(_)));
    let mut lists: BTreeMap<_, _> = joining.map(|rank| (rank, Cow::from(&registered))).collect();
    // A load must not take a component that was left out for one that the game has removed.
    for (&rank, names) in left_out {
        let saved = registered.iter().filter(|name| !names.contains(&&***name));
        lists.insert(rank, saved.cloned().collect());
    }
    let following = changes
        .iter()
        .filter_map(|it| Some((rank(&it.entity)?, Cow::from(&it.listed))));
    lists.extend(following);

    let limits = table.value_limits();
    let mut blocks = write_plain(CLASS, classes, order, limits)?;
    blocks.extend(write_plain(MARKER, markers, order, limits)?);
    blocks.extend(write_plain(REGISTERED, lists, order, limits)?);
    Ok(blocks)
}

fn write_plain<T: Serialize + Sync>(
    name: &str,
    rows: impl IntoIterator<Item = (Rank, T)>,
    order: &CaptureOrder,
    limits: ValueLimits,
) -> Result<Blocks, RuntimeError> {
    let label = Label { name, version: 1 };
    Rows::new(order, rows).write_each(label, limits, Encoder::push)
}
