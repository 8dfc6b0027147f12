//! The streams of a block that is being written.

use std::sync::Arc;

use super::EncodeError;
use super::shapes::{Names, Shapes};
use super::text::Text;
use crate::path::Segment;
use crate::wire::{Counted, SEQ, SHAPE, part, tag, write_late_varint, write_varint};
use crate::{Limit, Limits, packed_floats};

#[derive(Debug)]
pub(super) struct Writer {
    pub(super) tags: Vec<u8>,
    pub(super) integers: Vec<u8>,
    pub(super) f32s: Vec<[u8; 4]>,
    pub(super) f64s: Vec<[u8; 8]>,
    text: Text,
    shapes: Shapes,
    /// Values that have no tag of their own.
    run_values: usize,
    /// Wider than `usize` on 32-bit targets, where repeated strings could overflow that.
    text_bytes: u64,
    depth_left: usize,
    /// A part of this value failed, even if its `Serialize` went on as though it had not.
    pub(super) has_failed: bool,
    limits: Limits,
}

/// The state of a [`Writer`] between two values.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Mark {
    tags: usize,
    integers: usize,
    f32s: usize,
    f64s: usize,
    text: usize,
    shorts: usize,
    shapes: usize,
    run_values: usize,
    text_bytes: u64,
}

impl Mark {
    pub(super) fn stream_bytes(&self) -> usize {
        self.tags + self.integers + self.f32s * 4 + self.f64s * 8 + self.text
    }
}

impl Writer {
    pub(super) fn new(limits: Limits) -> Self {
        Self {
            tags: Vec::new(),
            integers: Vec::new(),
            f32s: Vec::new(),
            f64s: Vec::new(),
            text: Text::default(),
            shapes: Shapes::new(),
            run_values: 0,
            text_bytes: 0,
            depth_left: limits.max_depth,
            has_failed: false,
            limits,
        }
    }

    #[inline]
    pub(super) fn mark(&self) -> Mark {
        Mark {
            tags: self.tags.len(),
            integers: self.integers.len(),
            f32s: self.f32s.len(),
            f64s: self.f64s.len(),
            text: self.text.bytes.len(),
            shorts: self.text.short_count(),
            shapes: self.shapes.len(),
            run_values: self.run_values,
            text_bytes: self.text_bytes,
        }
    }

    #[cold]
    pub(super) fn rewind(&mut self, mark: &Mark) {
        self.tags.truncate(mark.tags);
        self.integers.truncate(mark.integers);
        self.f32s.truncate(mark.f32s);
        self.f64s.truncate(mark.f64s);
        self.text.truncate(mark.text, mark.shorts);
        self.shapes.truncate(mark.shapes);
        self.run_values = mark.run_values;
        self.text_bytes = mark.text_bytes;
        self.depth_left = self.limits.max_depth;
        self.has_failed = false;
    }

    #[inline]
    pub(super) fn check_totals(&self) -> Result<(), EncodeError> {
        if self.tags.len() + self.run_values > self.limits.max_values {
            return Err(EncodeError::over(Limit::Values(self.limits.max_values)));
        }
        if self.text_bytes > self.limits.max_text_bytes as u64 {
            return Err(EncodeError::over(Limit::TextBytes(
                self.limits.max_text_bytes,
            )));
        }
        Ok(())
    }

    #[inline]
    pub(super) fn descend(&mut self) -> Result<(), EncodeError> {
        if self.depth_left == 0 {
            return Err(EncodeError::over(Limit::Depth(self.limits.max_depth)));
        }
        self.depth_left -= 1;
        Ok(())
    }

    #[inline]
    pub(super) fn ascend(&mut self) {
        self.depth_left += 1;
    }

    #[cold]
    pub(super) fn failed_at(&mut self, error: EncodeError, segment: Segment) -> EncodeError {
        self.has_failed = true;
        error.inside(segment)
    }

    #[cold]
    pub(super) fn failed_in_element(&mut self, error: EncodeError, index: usize) -> EncodeError {
        self.failed_at(error, Segment::Index(index))
    }

    #[cold]
    pub(super) fn failed_in_field(&mut self, error: EncodeError, name: &str) -> EncodeError {
        self.failed_at(error, Segment::Field(name.to_owned()))
    }

    #[inline(always)]
    pub(super) fn integer(&mut self, tag: u8, number: u64) {
        self.tags.push(tag);
        write_varint(&mut self.integers, number);
    }

    #[inline(never)]
    pub(super) fn string(&mut self, text: &str) {
        self.text_bytes += text.len() as u64;
        match self.text.find_or_add(text.as_bytes()) {
            Some(earlier) => {
                self.tags.push(tag::TEXT_AGAIN);
                write_late_varint(&mut self.integers, earlier as u64);
            }
            None => self.integer(tag::TEXT, text.len() as u64),
        }
    }

    pub(super) fn bytes(&mut self, bytes: &[u8]) {
        self.text_bytes += bytes.len() as u64;
        self.integer(tag::BYTES, bytes.len() as u64);
        self.integers.extend_from_slice(bytes);
    }

    #[inline(always)]
    pub(super) fn name(&mut self, from: Names, name: &'static str) -> Result<Names, EncodeError> {
        match self.shapes.predict(from, name) {
            Some(names) => Ok(names),
            None => self.unpredicted_name(from, name),
        }
    }

    #[cold]
    fn unpredicted_name(&mut self, from: Names, name: &'static str) -> Result<Names, EncodeError> {
        self.check_name(name)?;
        Ok(self.shapes.append_static(from, name))
    }

    pub(super) fn shared_name(
        &mut self,
        from: Names,
        name: &Arc<str>,
    ) -> Result<Names, EncodeError> {
        self.check_name(name)?;
        Ok(self.shapes.append(from, name))
    }

    fn check_name(&mut self, name: &str) -> Result<(), EncodeError> {
        if name.len() > self.limits.max_name_bytes {
            self.has_failed = true;
            return Err(EncodeError::over(Limit::NameBytes(
                self.limits.max_name_bytes,
            )));
        }
        Ok(())
    }

    #[inline]
    fn use_shape(&mut self, names: Names) -> usize {
        let (shape, name_bytes) = self.shapes.shape(names);
        self.text_bytes += name_bytes as u64;
        shape
    }

    #[inline]
    pub(super) fn variant(&mut self, names: Names) {
        let shape = self.use_shape(names);
        SHAPE.write(&mut self.tags, shape);
    }

    /// Opens a struct or collection, whose number is expected to be `guess`. Returns its place.
    #[inline(always)]
    pub(super) fn open(&mut self, family: Counted, guess: usize) -> Result<usize, EncodeError> {
        self.descend()?;
        let start = self.tags.len();
        family.write(&mut self.tags, guess);
        Ok(start)
    }

    #[inline(always)]
    pub(super) fn close_struct(&mut self, start: usize, names: Names) {
        self.ascend();
        let shape = self.use_shape(names);
        match self.tags.get_mut(start) {
            Some(tag) if shape < SHAPE.shorts => *tag = SHAPE.first_short + shape as u8,
            _ => self.correct(SHAPE, start, 0, shape),
        }
    }

    #[inline(always)]
    pub(super) fn close(&mut self, family: Counted, start: usize, guess: usize, len: usize) {
        self.ascend();
        if len != guess {
            self.correct(family, start, guess, len);
        }
        if family.long == SEQ.long && len >= SEQ.shorts {
            self.fold_run(start, len);
        }
    }

    fn correct(&mut self, family: Counted, start: usize, guess: usize, number: usize) {
        let end = self.tags.len();
        family.write(&mut self.tags, number);
        let width = self.tags.len() - end;
        let mut head = [0; 10];
        head[..width].copy_from_slice(&self.tags[end..]);
        self.tags.truncate(end);
        self.tags.splice(
            start..start + family.width(guess),
            head[..width].iter().copied(),
        );
    }

    /// Stores the tag of a long sequence of like numbers once.
    fn fold_run(&mut self, start: usize, len: usize) {
        let first = start + SEQ.width(len);
        let tags = &self.tags[first..];
        if tags.len() != len {
            return;
        }
        let tag = match tags[0] {
            tag::F32..=tag::F32_ONE => {
                spell_out(tags, tag::F32, &mut self.f32s, 1_f32.to_le_bytes())
            }
            tag::F64..=tag::F64_ONE => {
                spell_out(tags, tag::F64, &mut self.f64s, 1_f64.to_le_bytes())
            }
            tag => (tag::can_run(tag) && tags[1..] == tags[..len - 1]).then_some(tag),
        };
        if let Some(tag) = tag {
            self.tags.truncate(first);
            self.tags[start] = tag::RUN;
            self.tags.push(tag);
            self.run_values += len;
        }
    }

    /// The finished block of `count` values. Leaves the writer empty.
    pub(super) fn finish(&mut self, count: usize) -> Vec<u8> {
        let mut out = Vec::with_capacity(self.mark().stream_bytes() + 32 + self.shapes.len() * 64);
        out.push(0);
        if count != 1 {
            out[0] |= part::COUNT;
            write_varint(&mut out, count as u64);
        }
        if self.shapes.len() > 0 {
            out[0] |= part::SHAPES;
            self.shapes.write_table(&mut out);
        }
        write_stream(&mut out, part::INTEGERS, self.integers.as_chunks::<1>().0);
        if packed_floats::pack(&self.f32s, &mut out) {
            out[0] |= part::PACKED_F32S;
        } else {
            write_stream(&mut out, part::F32S, &self.f32s);
        }
        write_stream(&mut out, part::F64S, &self.f64s);
        write_stream(&mut out, part::TEXT, self.text.bytes.as_chunks::<1>().0);
        out.extend_from_slice(&self.tags);
        self.rewind(&Mark::default());
        self.shapes.clear();
        out
    }
}

fn write_stream<const N: usize>(out: &mut Vec<u8>, part: u8, items: &[[u8; N]]) {
    if !items.is_empty() {
        out[0] |= part;
        write_varint(out, items.len() as u64);
        out.extend_from_slice(items.as_flattened());
    }
}

/// Puts the zeros and ones among `tags` into the float stream, so that all can share the tag
/// `full`. Does nothing if some are not such floats, or if their tags are the smaller form.
fn spell_out<const N: usize>(
    tags: &[u8],
    full: u8,
    floats: &mut Vec<[u8; N]>,
    one: [u8; N],
) -> Option<u8> {
    let constants = tags.iter().filter(|&&tag| tag != full).count();
    if constants == 0 {
        return Some(full);
    }
    if constants > tags.len() / N || tags.iter().any(|tag| tag.wrapping_sub(full) > 2) {
        return None;
    }
    let mut stored = floats.len();
    floats.resize(stored + constants, one);
    for (&tag, place) in tags.iter().rev().zip((0..floats.len()).rev()) {
        floats[place] = match tag - full {
            0 => {
                stored -= 1;
                floats[stored]
            }
            1 => [0; N],
            _ => one,
        };
    }
    Some(full)
}
