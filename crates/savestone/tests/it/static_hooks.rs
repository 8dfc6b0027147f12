//! A static model's hooks, in saves that span frames and in menus.

use savestone::{
    BoxError, Event, Host, Key, Migrations, NoWorld, SaveRequest, Saves, Shared, Slots,
    StaticModel, read_from_slot, read_model_from_slot,
    runtime::{Collector, Model, ModelContext, ModelFactory, Object, Purpose, RecordType},
};
use serde::{Deserialize, Serialize};

/// Stores its coins as text, which only exists between its hooks.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
struct Purse {
    packed: String,
    saves: u32,
    #[serde(skip)]
    coins: u32,
}

impl StaticModel for Purse {
    fn pre_save(&mut self) {
        self.packed = self.coins.to_string();
        self.saves += 1;
    }

    fn post_save(&mut self) {
        self.packed.clear();
    }

    fn post_load(&mut self) {
        self.coins = std::mem::take(&mut self.packed).parse().unwrap();
    }
}

const PURSE: Key<Purse> = Key::new("purse");

/// It is ready while the purse holds a multiple of five coins.
struct Till(Shared<Purse>);

impl Model<NoWorld> for Till {
    type State = ();

    fn is_ready_to_save(&mut self, _: &mut ModelContext<'_, NoWorld>) -> bool {
        self.0.lock().coins.is_multiple_of(5)
    }

    fn capture(&mut self, _: &mut ModelContext<'_, NoWorld>) -> Result<(), BoxError> {
        Ok(())
    }

    fn restore(&mut self, (): (), _: &mut ModelContext<'_, NoWorld>) -> Result<(), BoxError> {
        Ok(())
    }
}

/// Finds one object, named for how often the purse has been saved.
struct Tills(Shared<Purse>);

impl Collector<NoWorld> for Tills {
    fn collect(&mut self, _: Purpose, _: &Host<'_, NoWorld>, found: &mut Vec<Object<NoWorld>>) {
        let name = format!("till {}", self.0.lock().saves);
        found.push(Object::detached(name, "till"));
    }
}

fn shop(coins: u32) -> (Saves, Shared<Purse>) {
    let mut saves = Saves::new(Slots::in_memory());
    let purse = saves.static_model(PURSE).unwrap();
    purse.lock().coins = coins;
    let shared = purse.clone();
    let factory = ModelFactory::new("till", move || Till(shared.clone()));
    saves.register().model(factory).unwrap();
    saves.manager_mut().add_collector(Tills(purse.clone()));
    (saves, purse)
}

/// Ticks until the purse holds five coins, one more in each frame.
fn earn(saves: &mut Saves, purse: &Shared<Purse>) {
    while purse.lock().coins < 5 {
        saves.tick();
        purse.lock().coins += 1;
    }
}

fn assert_saved(events: Vec<Event>) {
    let is_saved = |event: &Event| matches!(event, Event::Saved(_, Ok(_)));
    assert!(events.iter().any(is_saved), "{events:?}");
}

#[test]
fn a_save_that_spans_frames_runs_the_hooks_once_as_it_captures() {
    for ends_blocking in [false, true] {
        let (mut saves, purse) = shop(1);
        saves.request_save("quick");
        earn(&mut saves, &purse);
        assert_eq!(purse.lock().saves, 0);
        let mut events = if ends_blocking {
            Vec::new()
        } else {
            saves.tick()
        };
        events.extend(saves.finish());
        assert_saved(events);
        assert_eq!(purse.lock().saves, 1);

        saves.load("quick").unwrap();
        let loaded = purse.lock();
        assert_eq!((loaded.coins, loaded.saves), (5, 1));
    }
}

#[test]
fn a_cancelled_save_runs_no_hook() {
    let (mut saves, purse) = shop(1);
    let save = saves.request_save("quick");
    saves.tick();
    assert!(saves.session().cancel(save));
    assert_eq!(purse.lock().saves, 0);
}

#[test]
fn collectors_see_what_the_hooks_did_in_every_kind_of_save() {
    for (coins, is_ticked) in [(5, false), (5, true), (1, true)] {
        let (mut saves, purse) = shop(coins);
        saves.request_save(SaveRequest::bytes());
        earn(&mut saves, &purse);
        let mut events = if is_ticked { saves.tick() } else { Vec::new() };
        events.extend(saves.finish());
        assert_saved(events);
        let has = |key| saves.manager().has_record(RecordType::Collected, key);
        assert_eq!([has("till 0"), has("till 1")], [false, true]);
    }
}

#[test]
fn a_peeked_model_equals_a_loaded_one() {
    let (mut saves, purse) = shop(40);
    saves.save("quick").unwrap();
    purse.lock().coins = 0;
    let peeked = saves.peek("quick", PURSE).wait().unwrap().unwrap();
    let read = read_model_from_slot(&saves.slots(), "quick", PURSE, &Migrations::new());
    let read = read.wait().unwrap().unwrap();
    assert_eq!(purse.lock().coins, 0);

    saves.load("quick").unwrap();
    assert_eq!(peeked.value.coins, 40);
    assert_eq!(peeked.value, *purse.lock());
    assert_eq!(read, peeked);

    let raw = read_from_slot(&saves.slots(), "quick", PURSE, &Migrations::new());
    assert_eq!(raw.wait().unwrap().unwrap().value.packed, "40");
}

#[test]
fn a_hook_that_panics_fails_the_peek() {
    let mut saves = Saves::new(Slots::in_memory());
    saves.put(PURSE, &Purse::default()).unwrap();
    saves.save("quick").unwrap();
    let mut menu: Saves = Saves::new(saves.slots());
    menu.static_model(PURSE).unwrap();
    let error = menu.peek("quick", PURSE).wait().unwrap_err();
    assert!(error.to_string().contains("\"purse\""), "{error}");
}
