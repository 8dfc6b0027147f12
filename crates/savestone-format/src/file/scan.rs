//! Finding frames by their marker, with no help from the preamble or the index.

use std::ops::Range;

use bytes::Bytes;
use memchr::memmem::Finder;

use super::MARKER;
use super::frame::{Frame, Head};
use crate::{Limits, Part};

/// An intact head, and its frame if the body is intact too.
pub(super) struct Found {
    pub(super) file_id: u64,
    pub(super) part: Part,
    pub(super) range: Range<u64>,
    pub(super) frame: Option<Frame>,
}

/// Every intact head in `file`, except those inside an intact frame.
pub(super) fn scan<'a>(file: &'a Bytes, limits: &'a Limits) -> impl Iterator<Item = Found> + 'a {
    let finder = Finder::new(&MARKER);
    // A damaged body is searched for markers too, since bytes may have dropped out of it. A crafted
    // file could have many overlapping frames, so this bounds the bytes hashed for bodies that fail.
    let mut budget = (file.len() as u64).saturating_mul(4);
    // The longest head, so that a false marker costs no more than a true one.
    let max_head = limits
        .max_name_bytes
        .saturating_add(80)
        .min(file.len() as u64) as usize;
    let mut next = 0;
    std::iter::from_fn(move || {
        loop {
            let start = next + finder.find(file.get(next..)?)?;
            next = start + 1;
            let window = file.slice(start..file.len().min(start.saturating_add(max_head)));
            let Some(head) = Head::parse(&window, limits).filter(|head| head.intact) else {
                continue;
            };
            let Head {
                file_id,
                descriptor,
                len,
                ..
            } = head;
            let range = start as u64..descriptor.frame_len().saturating_add(start as u64);
            let (part, stored_len) = (descriptor.part.clone(), descriptor.stored_len);
            let mut frame = None;
            if range.end <= file.len() as u64 {
                frame = Frame::verified(descriptor, file.slice(start + len..range.end as usize));
                if frame.is_some() || budget < stored_len {
                    next = range.end as usize;
                } else {
                    budget -= stored_len;
                }
            }
            return Some(Found {
                file_id,
                part,
                range,
                frame,
            });
        }
    })
}

/// Whether the file's last bytes are an intact index, as a save's are.
pub(super) fn ends_like_a_save(file: &Bytes, limits: &Limits) -> bool {
    file.len() as u64 <= limits.max_file_bytes
        && scan(file, limits).any(|found| {
            found.part == Part::Index
                && found.range.end == file.len() as u64
                && found.frame.is_some()
        })
}
