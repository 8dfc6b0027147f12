use std::{
    collections::{HashMap, HashSet},
    net::IpAddr,
};

use savestone::testing::Failure;

use crate::support::{Locked, Stored, breaks, game, says, stored};

stored! {
    struct Holder<T> { level: u8, slot: Option<Box<T>> }
    struct Stats { luck: u32 }
    struct Flat<T> { name: String, #[serde(flatten)] stats: T }
    #[serde(tag = "type")] enum Tagged<N> { Circle { radius: N }, Point }
    #[serde(tag = "t", content = "c")] enum Adjacent { Gold(u32), Gems(u32) }
    #[serde(untagged)] enum Untagged { Number(u32), Text(String) }
}

fn flat<T>(stats: T) -> Flat<T> {
    Flat {
        name: "Ada".into(),
        stats,
    }
}

/// Locks the type of the first samples, then refreshes with the type of the second.
#[track_caller]
fn change<Old: Stored, New: Stored>(old: &[Old], new: &[New]) -> Result<(), Failure> {
    let locked = Locked::missing();
    let lock = old
        .iter()
        .fold(locked.lock(), |lock, sample| lock.sample(sample));
    lock.refresh(game::<Holder<Old>>, &[]).unwrap();
    lock.check(game::<Holder<Old>>).unwrap();
    let lock = new
        .iter()
        .fold(locked.lock(), |lock, sample| lock.sample(sample));
    lock.refresh(game::<Holder<New>>, &[])
}

#[test]
fn the_type_that_needs_samples_is_named() {
    #[track_caller]
    fn needs_samples<T: Stored>() {
        let result = Locked::missing().lock().refresh(game::<Holder<T>>, &[]);
        says(
            result,
            &[
                &format!("`{}` cannot be traced", std::any::type_name::<T>()),
                "SchemaLock::sample",
            ],
        );
    }
    needs_samples::<Flat<Stats>>();
    needs_samples::<Tagged<u8>>();
    needs_samples::<Adjacent>();
    needs_samples::<Untagged>();
    needs_samples::<IpAddr>();
}

#[test]
fn a_field_dropped_inside_flatten_is_found_though_a_load_is_silent() {
    stored! {
        struct Renamed { #[serde(default)] fortune: u32 }
        struct Aliased { #[serde(alias = "luck")] fortune: u32 }
    }
    let old = [flat(Stats { luck: 0 })];
    breaks(
        change(&old, &[flat(Renamed { fortune: 0 })]),
        &["hero.slot.luck"],
        "alias",
    );
    change(&old, &[flat(Aliased { fortune: 0 })]).unwrap();
}

#[test]
fn a_narrowed_number_is_found_though_the_sample_is_small() {
    let old = [Tagged::Circle { radius: 2_u32 }, Tagged::Point];
    breaks(
        change(&old, &[Tagged::Circle { radius: 2_u8 }]),
        &["hero.slot"],
        "u8",
    );
    change(&old, &[Tagged::Circle { radius: 2_u64 }]).unwrap();
}

#[test]
fn removed_variants_of_tagged_and_untagged_enums_break() {
    stored! {
        #[serde(tag = "type")] enum Swallowing { Circle { radius: u8 }, #[serde(other)] Unknown }
        #[serde(tag = "t", content = "c")] enum OnlyGold { Gold(u32) }
        #[serde(untagged)] enum OnlyNumber { Number(u32) }
    }
    let old = [Tagged::Circle { radius: 2_u8 }, Tagged::Point];
    breaks(
        change(&old, &[Swallowing::Circle { radius: 2 }]),
        &["hero.slot.type.Point"],
        "catch-all",
    );
    says(
        change(
            &[Adjacent::Gold(1), Adjacent::Gems(1)],
            &[OnlyGold::Gold(1)],
        ),
        &["changes break", "Gems"],
    );
    let old = [Untagged::Number(1), Untagged::Text("a".into())];
    breaks(
        change(&old, &[OnlyNumber::Number(1)]),
        &["hero.slot"],
        "did not match",
    );
}

#[test]
fn a_validation_that_got_stricter_breaks() {
    stored! { #[serde(try_from = "u8")] struct Level<const MOST: u8>(u8); }
    impl<const MOST: u8> TryFrom<u8> for Level<MOST> {
        type Error = &'static str;
        fn try_from(level: u8) -> Result<Self, Self::Error> {
            (10..=MOST)
                .contains(&level)
                .then_some(Self(level))
                .ok_or("no such level")
        }
    }
    breaks(
        change(&[Level::<60>(60)], &[Level::<50>(50)]),
        &["hero.slot"],
        "no such level",
    );
    change(&[Level::<60>(60)], &[Level::<70>(70)]).unwrap();
}

#[test]
fn samples_of_every_kind_of_value_keep_the_lock_stable() {
    type Mixed = (
        HashSet<String>,
        HashMap<String, Vec<Option<char>>>,
        Result<(), f64>,
        [f32; 3],
        i64,
    );
    let sample = || -> Flat<HashMap<String, Mixed>> {
        let words = || (0..9).map(|n| format!("\"wörd\"\n\\ {n}"));
        let map = words().map(|word| (word, vec![Some('"'), None])).collect();
        let mixed = (
            words().collect(),
            map,
            Err(-1e300),
            [f32::NAN, f32::INFINITY, 1e-9],
            -3,
        );
        flat(HashMap::from([("a: b".to_owned(), mixed)]))
    };
    let (locked, setup) = (Locked::missing(), game::<Flat<HashMap<String, Mixed>>>);
    locked.lock().sample(&sample()).refresh(setup, &[]).unwrap();
    locked.lock().sample(&sample()).check(setup).unwrap();
}
