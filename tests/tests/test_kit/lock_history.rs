use savestone::{
    Key, Migrations, Saves, Slots,
    contributor::{Descriptor, Requirement, Upgrade},
    hecs::{Hecs, Hierarchy},
    testing::TestGame,
};

use crate::support::{Locked, SaveWeather, Setup, breaks, game, patched, says, stored};

stored! {
    struct V1 { gold: u32 }
    struct V2 { copper: u64 }
    struct V3 { purse: [u64; 2] }
    struct Wide { gold: u32, #[serde(default)] luck: u8, #[serde(default)] fame: u8 }
}

fn first(migrations: &mut Migrations) -> &mut Migrations {
    migrations.step("hero", 1, |old: V1| V2 {
        copper: old.gold.into(),
    })
}

fn second(migrations: &mut Migrations) -> &mut Migrations {
    migrations.step("hero", 2, |old: V2| V3 {
        purse: [old.copper, 0],
    })
}

#[test]
fn a_raised_version_needs_a_step_from_every_version_that_was_locked() {
    let locked = Locked::at(game::<V1>);
    locked.refuses(|| patched::<V2>(2, |m| m), &["hero@1"], "Migrations::step");
    locked.allows(|| patched::<V2>(2, first));
    locked.refuses(|| patched::<V3>(3, second), &["hero@1"], "from version 1");
    locked.allows(|| patched::<V3>(3, |m| second(first(m))));
    locked.refuses(|| patched::<V2>(2, first), &["hero@3"], "lowered");
}

#[test]
fn a_step_must_read_all_that_was_released_and_give_todays_type() {
    stored! { struct Narrow { gold: u8 } struct Nothing {} }
    let locked = Locked::at(game::<V1>);
    let narrow = |old: Narrow| V2 {
        copper: old.gold.into(),
    };
    locked.refuses(
        || patched::<V2>(2, |m| m.step("hero", 1, narrow)),
        &["hero.gold"],
        "migration from version 1",
    );
    locked.refuses(
        || patched::<V2>(2, |m| m.step("hero", 1, |_: Nothing| V2 { copper: 0 })),
        &["hero.gold"],
        "dropped",
    );
    locked.refuses(
        || patched::<V2>(2, |m| m.step("hero", 1, |old: V1| old)),
        &["hero.copper"],
        "refused",
    );
}

#[test]
fn a_step_never_sees_extreme_numbers_and_may_refuse_made_up_ones() {
    static LARGEST: std::sync::atomic::AtomicU32 = std::sync::atomic::AtomicU32::new(0);
    let picky = |old: V1| {
        LARGEST.fetch_max(old.gold, std::sync::atomic::Ordering::Relaxed);
        Err::<V2, _>("nobody has that much")
    };
    Locked::at(game::<V1>).allows(|| patched::<V2>(2, |m| m.try_step("hero", 1, picky)));
    assert_eq!(LARGEST.load(std::sync::atomic::Ordering::Relaxed), 1);
}

#[test]
fn a_default_that_made_a_change_harmless_must_stay() {
    stored! { struct Strict { gold: u32, luck: u8, #[serde(default)] fame: u8 } }
    let locked = Locked::at(game::<V1>);
    locked.allows(game::<Wide>);
    locked.refuses(game::<Strict>, &["hero.luck"], "#[serde(default)]");
}

#[test]
fn a_refresh_accepts_only_what_is_named_and_remembers_it() {
    stored! { struct Nothing {} }
    let locked = Locked::at(game::<Wide>);
    breaks(
        locked.lock().refresh(game::<V1>, &["hero.luck"]),
        &["hero.fame"],
        "SAVESTONE_ACCEPT",
    );
    breaks(
        locked.lock().refresh(game::<V1>, &["hero"]),
        &["hero.fame", "hero.luck"],
        "dropped",
    );
    says(
        locked
            .lock()
            .refresh(game::<V1>, &["hero.luck", "hero.fame", "hero.typo"]),
        &["hero.typo"],
    );
    locked
        .lock()
        .refresh(game::<V1>, &["hero.luck", "hero.fame"])
        .unwrap();
    locked.lock().check(game::<V1>).unwrap();
    locked.refuses(game::<Nothing>, &["hero.gold"], "dropped");
}

fn renamed(redirects: bool) -> Setup {
    let mut saves = Saves::new(Slots::in_memory());
    saves.register().value(Key::<V1>::new("player"))?;
    if redirects {
        saves.register().migrations().rename_type("hero", "player");
    }
    Ok(TestGame::new(saves, ()))
}

#[test]
fn a_renamed_type_needs_its_redirect_for_good() {
    let locked = Locked::at(game::<V1>);
    locked.refuses(|| renamed(false), &["hero"], "rename_type");
    locked.allows(|| renamed(true));
    locked.refuses(|| renamed(false), &["hero"], "rename_type");
}

#[test]
fn a_retired_name_cannot_be_used_for_something_else() {
    let locked = Locked::at(game::<V1>);
    locked.lock().refresh(|| renamed(false), &["hero"]).unwrap();
    locked.lock().check(|| renamed(false)).unwrap();
    let reused = || {
        let mut game = renamed(false)?;
        game.saves.register().value(Key::<String>::new("hero"))?;
        Ok(game)
    };
    locked.refuses(reused, &["hero"], "refused");
}

#[test]
fn every_kind_is_locked_and_may_not_become_another() {
    let world = |is_component: bool| {
        move || {
            let mut saves = Saves::<Hecs>::new(Slots::in_memory());
            let registry = saves.register();
            registry.relation("parent", Hierarchy)?;
            registry.region_data::<u8>("tiles", |_, _, _| {}, |_, _, _| {})?;
            if is_component {
                registry
                    .component::<V1>("purse")?
                    .value(Key::<u8>::new("clock"))?;
            } else {
                registry.resource::<V1>("purse", |_, _| {}, |_, _| {})?;
                registry.resource::<u8>("clock", |_, _| {}, |_, _| {})?;
            }
            Ok(TestGame::new(saves, hecs::World::new()))
        }
    };
    let locked = Locked::missing();
    locked.lock().refresh(world(true), &[]).unwrap();
    locked.lock().check(world(true)).unwrap();
    for heading in [
        "relation parent",
        "region-data tiles",
        "component purse",
        "value clock",
    ] {
        assert!(locked.text().contains(heading), "{}", locked.text());
    }
    breaks(
        locked.lock().check(world(false)),
        &["purse"],
        "now a resource",
    );
}

fn weather(schema: u32, requirement: Requirement, upgrades: &[Option<u32>]) -> Setup {
    let mut game = game::<u8>()?;
    let contributors = game.saves.contributors();
    contributors.add(SaveWeather(
        Descriptor::new("weather", schema).with_requirement(requirement),
    ))?;
    for from in upgrades {
        let upgrade = match *from {
            Some(schema) => Upgrade::from_schema(schema, |old| Ok(old.to_vec())),
            None => Upgrade::from_no_record(1, || Ok(vec![0])),
        };
        contributors.add_upgrade("weather", upgrade)?;
    }
    Ok(game)
}

#[test]
fn a_contributor_needs_upgrades_from_every_schema_that_was_locked() {
    let required =
        |schema, upgrades: &'static [_]| move || weather(schema, Requirement::Required, upgrades);
    let locked = Locked::at(required(1, &[]));
    locked.refuses(
        required(2, &[]),
        &["weather@1"],
        "Upgrade::from_schema(1, ..)",
    );
    locked.allows(required(2, &[Some(1)]));
    locked.refuses(
        required(3, &[Some(2)]),
        &["weather@1"],
        "Upgrade::from_schema(1, ..)",
    );
    locked.refuses(required(1, &[]), &["weather@2"], "lowered");
    locked.refuses(game::<u8>, &["weather"], "refused");
}

#[test]
fn a_contributor_that_older_saves_lack_needs_a_step_once_it_is_required() {
    let locked = Locked::at(game::<u8>);
    let bare = || weather(1, Requirement::Required, &[]);
    locked.refuses(bare, &["weather"], "from_no_record");
    locked.allows(|| weather(1, Requirement::Optional, &[]));
    locked.refuses(bare, &["weather"], "from_no_record");
    locked.allows(|| weather(1, Requirement::Required, &[None]));
}
