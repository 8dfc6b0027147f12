//! The check for unmapped references, on entities whose type a serializer cannot see.

use std::{collections::BTreeMap, num::NonZeroU64};

use hecs::{Entity, World};
use savestone::{
    Error, SavedType, Saves, Slots,
    conformance::Data,
    hecs::{Hecs, Saved},
    runtime::{IntoSaved, RuntimeError},
};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(transparent)]
struct Clear<T>(T);

fn is_refused<T: Data>(saved: impl IntoSaved<Hecs, T>, value: impl Fn(Entity) -> T) -> bool {
    let (mut saves, mut world) = (Saves::<Hecs>::new(Slots::in_memory()), World::new());
    saves.register().component(saved).unwrap();
    let target = world.spawn((Saved,));
    world.extend([(Saved, value(target)), (Saved, value(target))]);
    match saves.with(&mut world).save("a") {
        Err(Error::Runtime(RuntimeError::UnmappedEntity { .. })) => true,
        Err(other) => panic!("{other}"),
        Ok(_) => false,
    }
}

#[test]
fn an_unmapped_entity_is_found_inside_any_wrapper() {
    assert!(is_refused("a", Clear));
    assert!(is_refused("a", Box::new));
    assert!(is_refused("a", |entity| Clear(Box::new(Clear(entity)))));
    assert!(is_refused("a", |entity| {
        let by_entity = BTreeMap::from([(Clear(entity), 1_usize)]);
        (vec![7_u64; 40], Clear(8_u64), Some(by_entity))
    }));
}

#[test]
fn a_wrapped_number_is_no_entity_even_with_the_bits_of_one() {
    assert!(!is_refused("a", |entity| Clear(entity.to_bits().get())));
    assert!(!is_refused::<Clear<NonZeroU64>>("a", |entity| Clear(
        entity.to_bits()
    )));
}

#[test]
fn wrapped_entities_pass_only_if_the_mapping_visits_them_all() {
    type Mixed = (Entity, Vec<Clear<Entity>>, Clear<u64>);
    for (visited, expected) in [(3, false), (2, true)] {
        let saved = SavedType::with_entities("a", move |(first, rest, _): &mut Mixed, map| {
            *first = map(*first);
            for entity in &mut rest[..visited] {
                entity.0 = map(entity.0);
            }
        });
        let value = |entity: Entity| {
            (
                entity,
                vec![Clear(entity); 3],
                Clear(entity.to_bits().get()),
            )
        };
        assert_eq!(is_refused(saved, value), expected);
    }
}

#[test]
fn fields_whose_wrappers_share_a_name_are_told_apart() {
    #[derive(Clone, Serialize, Deserialize)]
    struct Both {
        #[serde(serialize_with = "Serialize::serialize")]
        target: Entity,
        #[serde(serialize_with = "Serialize::serialize")]
        gold: u64,
    }
    let value = |target| Both { target, gold: 5 };
    let mapped = SavedType::with_entities("a", |both: &mut Both, map| {
        both.target = map(both.target);
    });
    assert!(!is_refused(mapped, value));
    assert!(is_refused("a", value));
}

#[test]
fn a_number_that_is_refused_in_the_words_of_the_engine_is_no_entity() {
    #[derive(Clone, Serialize)]
    #[serde(transparent)]
    struct Ticket(u64);

    impl<'de> Deserialize<'de> for Ticket {
        fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
            use serde::de::{Error, Unexpected};
            let as_hecs_says = "`a valid `Entity` bitpattern";
            match u64::deserialize(deserializer)? {
                0 => Err(Error::invalid_value(Unexpected::Unsigned(0), &as_hecs_says)),
                number => Ok(Self(number)),
            }
        }
    }
    assert!(!is_refused("a", |_| Ticket(7)));
}
