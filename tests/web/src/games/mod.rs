//! Games that save in a tab, which is really reloaded, and then load.
//!
//! Each engine is a module that exports `<engine>_play` and `<engine>_resume`. Both take the game's
//! name and describe its world: as it was saved, and as it was loaded.

mod bevy;
mod hecs;
mod packs;

use wasm_bindgen_test::wasm_bindgen_test;

use crate::browser::Tab;

async fn after_a_reload(engine: &str) -> String {
    let tab = Tab::open();
    let saved = tab.call(&format!("{engine}_play"), engine).await.unwrap();
    tab.reload().await.unwrap();
    let loaded = tab.call(&format!("{engine}_resume"), engine).await.unwrap();
    tab.close();
    assert_eq!(loaded, saved);
    loaded.as_string().unwrap()
}

#[wasm_bindgen_test]
async fn a_hecs_world_survives_a_reload() {
    let expected = "chapter 3: 5001 actors, 12497507 health, the hunter follows health 4999";
    assert_eq!(after_a_reload("hecs").await, expected);
}

#[wasm_bindgen_test]
async fn a_bevy_world_survives_a_reload() {
    let expected = "chapter 3: 5001 actors, 12497507 health, \
                    the hunter follows health 4999 and rides health 12";
    assert_eq!(after_a_reload("bevy").await, expected);
}

#[wasm_bindgen_test]
async fn a_world_in_packs_survives_a_reload() {
    assert_eq!(after_a_reload("packs").await, "12 caves, 78000 gold");
}
