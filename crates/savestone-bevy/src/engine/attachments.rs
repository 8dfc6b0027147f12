//! Storing an actor's [`Attachment`] as if it were a component.

use bevy_ecs::prelude::*;
use savestone::{SavedType, runtime::Stores};

use super::Bevy;
use crate::attachment::{
    Anchor, Attachment, Unattached, all_attachments, attachment_of, attachments_of,
};

pub(crate) fn saved_attachments() -> SavedType<Bevy, Attachment> {
    let saved = SavedType::stand_in(
        "bevy.attachment",
        |live: &Attachment, context| {
            let mut stored = live.clone();
            if let Anchor::Actor(actor) = &mut stored.place.anchor {
                *actor = context.entity(*actor);
            }
            stored
        },
        |mut stored: Attachment, context| {
            match &mut stored.place.anchor {
                Anchor::Actor(actor) => *actor = context.entity(*actor),
                Anchor::Level(region) => *region = context.migrations().region(region).to_owned(),
                Anchor::World => {}
            }
            Some(stored)
        },
    );
    saved.built_in()
}

impl Stores<Attachment> for Bevy {
    fn with_all<R>(
        world: &World,
        read: impl for<'w> FnOnce(&mut dyn Iterator<Item = (Entity, &'w Attachment)>) -> R,
    ) -> R {
        let all = all_attachments(world);
        read(&mut all.iter().map(|(entity, attachment)| (*entity, attachment)))
    }

    fn with_some<R>(
        world: &World,
        entities: &[Entity],
        read: impl for<'w> FnOnce(&mut dyn Iterator<Item = (Entity, &'w Attachment)>) -> R,
    ) -> R {
        let some = attachments_of(world, entities);
        read(
            &mut some
                .iter()
                .map(|(entity, attachment)| (*entity, attachment)),
        )
    }

    fn with<R>(world: &World, entity: Entity, read: impl FnOnce(&Attachment) -> R) -> Option<R> {
        attachment_of(world, entity).as_ref().map(read)
    }

    fn insert(world: &mut World, values: Vec<(Entity, Attachment)>) {
        let values = values.into_iter();
        let values = values.map(|(entity, attachment)| (entity, Unattached::new(attachment)));
        Self::insert(world, values.collect::<Vec<_>>());
    }

    fn remove(world: &mut World, entity: Entity) {
        <Self as Stores<Unattached>>::remove(world, entity);
    }
}
