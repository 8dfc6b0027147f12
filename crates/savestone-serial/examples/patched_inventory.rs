//! An inventory that the first release saved, read by the game two patches later.
//!
//! `cargo run -p savestone-serial --example patched_inventory`
#![allow(clippy::print_stdout)]

use savestone_serial::{ImportReport, Key, Migrations, TypedValue, Versioned};
use serde::{Deserialize, Serialize};

mod first_release {
    use serde::Serialize;

    #[derive(Serialize)]
    pub(super) struct Bag {
        pub(super) gold: u16,
        pub(super) items: Vec<Item>,
    }

    #[derive(Serialize)]
    pub(super) struct Item {
        pub(super) id: &'static str,
        pub(super) qty: u8,
        pub(super) weight: f32,
    }
}

/// The first patch renamed `qty`, dropped `weight` and added `cursed`, all within version 1.
#[derive(Debug, Serialize, Deserialize)]
struct Item {
    id: String,
    count: u32,
    #[serde(default)]
    cursed: bool,
}

#[derive(Deserialize)]
struct InventoryV1 {
    gold: u32,
    items: Vec<Item>,
}

/// The second patch changed the currency, which takes a new version and a step.
#[derive(Debug, Serialize, Deserialize)]
struct Inventory {
    copper: u64,
    items: Vec<Item>,
}

const INVENTORY: Key<Inventory> = Key::new("inventory").with_version(2);

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let torch = first_release::Item {
        id: "torch",
        qty: 3,
        weight: 0.5,
    };
    let bag = first_release::Bag {
        gold: 12,
        items: vec![torch],
    };
    let bytes = TypedValue::new(&Key::new("bag"), &bag)?.to_bytes()?;

    let mut migrations = Migrations::new();
    migrations
        .rename_type("bag", "inventory")
        .rename_field("inventory", "qty", "count")
        .step("inventory", 1, |old: InventoryV1| Inventory {
            copper: u64::from(old.gold) * 100,
            items: old.items,
        });

    let mut report = ImportReport::new();
    match migrations.read_versioned(&INVENTORY, &bytes, &mut report) {
        Versioned::Success(inventory) => println!("{inventory:#?}"),
        Versioned::Empty => println!("nothing was saved yet"),
        Versioned::TooNew { stored, .. } => println!("version {stored} needs a newer game"),
        Versioned::Corrupt(error) => return Err(error.into()),
    }
    println!("{}", report.section("Inventory"));
    Ok(())
}
