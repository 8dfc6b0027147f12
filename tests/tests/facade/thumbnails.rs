//! A picture may be slow or fail, and never costs the save.

use std::sync::mpsc;

use savestone::{Code, LoadRequest, SaveRequest, Saves, Thumbnail, ThumbnailSource};

use crate::support::*;

fn picture() -> Thumbnail {
    Thumbnail::new("image/png", "pixels")
}

fn stored(saves: &mut Saves) -> Option<Thumbnail> {
    saves.slots().thumbnail("quick").wait().unwrap()
}

#[test]
fn a_slow_thumbnail_holds_up_neither_a_frame_nor_a_new_game() {
    let dir = folder();
    let mut saves = open(&dir);
    saves.put(GOLD, &7).unwrap();
    let (go_on, waiting) = mpsc::channel();
    let slow = ThumbnailSource::encode_with(move || Ok(waiting.recv()?));
    let save = saves.request_save(SaveRequest::quick().with_thumbnail(slow));
    let new_game = saves.request_load(LoadRequest::new_game());
    assert_eq!(
        succeeded((0..3).flat_map(|_| saves.tick()).collect()),
        [new_game]
    );
    saves.put(GOLD, &0).unwrap();

    go_on.send(picture()).unwrap();
    assert_eq!(succeeded(run(&mut saves)), [save]);
    assert_eq!(
        (gold_in(&dir, "quick"), stored(&mut saves)),
        (7, Some(picture()))
    );
}

#[test]
fn a_thumbnail_that_fails_panics_or_is_abandoned_is_a_warning() {
    let dir = folder();
    let mut saves = open(&dir);
    for source in [
        ThumbnailSource::encode_with(|| Err("no screen".into())),
        ThumbnailSource::encode_with(|| panic!("no screen")),
        ThumbnailSource::later().1,
    ] {
        let report = saves
            .save(SaveRequest::quick().with_thumbnail(source))
            .unwrap();
        assert_eq!(report.process.notes.count_code(Code::NO_THUMBNAIL), 1);
        assert_eq!(stored(&mut saves), None);
    }
}

#[test]
fn a_later_thumbnail_is_waited_for_until_the_timeout() {
    let dir = folder();
    let mut saves = open(&dir);
    let pass = stop_clock(&mut saves);
    for comes in [true, false] {
        let (sender, source) = ThumbnailSource::later();
        saves.request_save(SaveRequest::quick().with_thumbnail(source));
        assert!(results(saves.tick()).is_empty());
        if comes {
            sender.send(Ok(picture()))
        } else {
            pass(10)
        }
        succeeded(run(&mut saves));
        assert_eq!(stored(&mut saves).is_some(), comes);
    }
}

#[test]
fn a_save_does_not_overtake_one_that_waits_for_its_thumbnail() {
    let dir = folder();
    let mut saves = open(&dir);
    let (_sender, source) = ThumbnailSource::later();
    saves.put(GOLD, &1).unwrap();
    saves.request_save(SaveRequest::quick().with_thumbnail(source));
    saves.tick();
    save_gold(&mut saves, "quick", 2);
    drop(saves);
    assert_eq!(gold_in(&dir, "quick"), 2);
}

#[test]
fn a_thumbnail_over_the_limit_does_not_fail_the_save() {
    let dir = folder();
    let mut options = savestone::format::WriteOptions::default();
    options.limits.max_section_bytes = 1000;
    let huge = Thumbnail::new("image/png", vec![0; 1000]);
    let mut saves = Saves::new(savestone::Slots::in_dir(&dir).with_write_options(options));
    let report = saves
        .save(SaveRequest::quick().with_thumbnail(huge))
        .unwrap();
    assert_eq!(report.process.notes.count_code(Code::NO_THUMBNAIL), 1);
}
