//! Literal bytes in both directions, since a round trip passes when both halves drift.

use savestone_format::*;

use crate::{forge, sample::*};

/// Hex digits, with `#` comments.
fn unhex(text: &str) -> Vec<u8> {
    let lines = text.lines().filter(|line| !line.starts_with('#'));
    let digits: String = lines.flat_map(str::split_whitespace).collect();
    (0..digits.len())
        .step_by(2)
        .map(|at| u8::from_str_radix(&digits[at..at + 2], 16).unwrap())
        .collect()
}

fn plain() -> Vec<u8> {
    unhex(include_str!("pinned/plain.hex"))
}

pub(crate) fn encrypted() -> Vec<u8> {
    unhex(include_str!("pinned/encrypted.hex"))
}

#[test]
fn the_sample_is_written_as_the_pinned_bytes() {
    assert_eq!(file(), plain());
}

#[test]
fn the_pinned_bytes_are_read_as_the_sample() {
    assert_eq!(read(&plain()).unwrap(), game());
}

#[test]
fn a_second_writer_frames_the_same_bytes() {
    assert_eq!(forge::join(&forge::split(&plain())), plain());
}

#[test]
fn an_encrypted_file_verifies_and_says_what_it_needs_in_any_build() {
    let file = encrypted();
    assert_eq!(
        verify_checksums(&file.clone().into(), &Limits::default()),
        Ok(())
    );
    let summary = Summary::read(&file, &ReadOptions::default()).unwrap();
    assert_eq!(summary.header().versions, game().header.versions);
    let expected = if cfg!(feature = "encryption") {
        FormatError::KeyNeeded
    } else {
        FormatError::EncryptionUnsupported
    };
    assert_eq!(read(&file), Err(expected));
}
