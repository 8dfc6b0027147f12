//! Saves as files in the player's hands.

use js_sys::{Array, Uint8Array};
use savestone_format::WriteOptions;
use savestone_store::*;
use wasm_bindgen_test::wasm_bindgen_test;

use crate::browser::*;

async fn upload(slots: &Slots, picked: Option<&[u8]>) -> Result<Option<Written>, StoreError> {
    answer_file_dialog(picked.map(Uint8Array::from));
    slots.upload("quick", SaveOptions::default()).await
}

#[wasm_bindgen_test]
async fn a_downloaded_save_can_be_uploaded_elsewhere() {
    let (here, there) = (Slots::open("here").unwrap(), Slots::open("there").unwrap());
    let saved = here.save("Act 1: Home", titled("mill"), SaveOptions::default());
    saved.await.unwrap();
    let caught = catch_download();
    here.download("Act 1: Home").await.unwrap();
    let caught = Array::from(&caught.await.unwrap());
    assert_eq!(caught.get(0), "Act 1%3A Home.sav");

    let file = Uint8Array::new(&caught.get(1)).to_vec();
    assert!(upload(&there, Some(&file)).await.unwrap().is_some());
    assert_eq!(title(&there).await, "mill");
}

#[wasm_bindgen_test]
async fn a_cancelled_or_bad_upload_leaves_the_slot_alone() {
    let mut options = WriteOptions::default();
    options.limits.max_file_bytes = 10_000;
    let slots = Slots::open("uploads").unwrap().with_write_options(options);
    save(&slots, "mine").await.unwrap();
    let file = slots.export("quick").await.unwrap();

    assert!(upload(&slots, None).await.unwrap().is_none());
    for (picked, kind) in [
        (&b"a holiday photo"[..], "Foreign"),
        (&file[..file.len() - 1], "Damaged"),
        (&[0; 10_001], "Refused"),
    ] {
        let error = upload(&slots, Some(picked)).await.unwrap_err();
        assert!(format!("{error:?}").starts_with(kind), "{error}");
    }
    assert_eq!(slots.export("quick").await.unwrap(), file);
}

#[wasm_bindgen_test]
async fn an_upload_that_no_click_asked_for_fails_and_does_not_hang() {
    let upload = Slots::in_memory().upload("quick", SaveOptions::default());
    let error = upload.await.unwrap_err();
    assert!(matches!(error, StoreError::Denied { .. }), "{error}");
    assert!(error.to_string().contains("NotAllowedError"), "{error}");
}
