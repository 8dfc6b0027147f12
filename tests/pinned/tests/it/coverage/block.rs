//! Notes what a block of values holds. It follows `docs/values.md`, and shares no code with the
//! real reader, which hides how a value was stored.

use std::collections::BTreeSet;

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum InBlock {
    Part(u8),
    Tag(u8),
    RunOf(u8),
    /// 2 stands for every struct.
    Shape(usize),
    VarintOfLength(usize),
    RepeatedName,
    FloatOutsidePalette,
}

impl InBlock {
    /// The tags that hold a length or a shape's index count as the first of their range.
    pub(super) fn tag(tag: u8) -> Self {
        Self::Tag(match tag {
            0x20..0x40 => 0x20,
            0x40..0x60 => 0x40,
            0x60.. => 0x60,
            _ => tag,
        })
    }
}

type Notes = BTreeSet<InBlock>;

struct Stream<'a>(&'a [u8]);

impl<'a> Stream<'a> {
    fn take(&mut self, count: u64) -> &'a [u8] {
        self.0.split_off(..count as usize).unwrap()
    }

    fn byte(&mut self) -> u8 {
        self.take(1)[0]
    }

    fn varint(&mut self, notes: &mut Notes) -> u64 {
        let before = self.0.len();
        let number = match u64::from(self.byte()) {
            first @ ..216 => first,
            first @ ..248 => 216 + (first - 216) * 256 + u64::from(self.byte()),
            first => {
                let bytes = self.take(first - 246).iter().rev();
                bytes.fold(0, |number, &byte| number << 8 | u64::from(byte))
            }
        };
        notes.insert(InBlock::VarintOfLength(before - self.0.len()));
        number
    }
}

pub(super) fn survey(block: &[u8], notes: &mut Notes) {
    let (mut rest, mut integers) = (Stream(block), Stream(&[]));
    let parts = rest.byte();
    for part in (0..8).map(|bit| 1 << bit).filter(|part| parts & part != 0) {
        notes.insert(InBlock::Part(part));
        let count = rest.varint(notes);
        match part {
            0x01 => {}
            0x02 => (0..count).for_each(|_| shape(&mut rest, notes)),
            0x04 => integers = Stream(rest.take(count)),
            0x08 => _ = rest.take(count * 4),
            0x10 => packed_floats(count, &mut rest, notes),
            0x20 => _ = rest.take(count * 8),
            0x40 => _ = rest.take(count),
            _ => panic!("part {part:02x} is not known"),
        }
    }
    // A value's tag comes before those of its content, so the nesting need not be followed.
    while !rest.0.is_empty() {
        let tag = rest.byte();
        notes.insert(InBlock::tag(tag));
        match tag {
            0x19 => {
                let (length, element) = (rest.varint(notes), rest.byte());
                notes.insert(InBlock::RunOf(element));
                (0..length).for_each(|_| take_integers(element, &mut integers, notes));
            }
            0x1a..=0x1c => _ = rest.varint(notes),
            _ => take_integers(tag, &mut integers, notes),
        }
    }
    assert!(integers.0.is_empty(), "the block was not understood");
}

fn take_integers(tag: u8, integers: &mut Stream<'_>, notes: &mut Notes) {
    match tag {
        0x05 | 0x0a => _ = integers.take(1),
        0x09 | 0x0e => _ = integers.take(16),
        0x06..=0x08 | 0x0b..=0x0d | 0x0f | 0x16 | 0x17 => _ = integers.varint(notes),
        0x18 => {
            let length = integers.varint(notes);
            integers.take(length);
        }
        _ => {}
    }
}

fn shape(input: &mut Stream<'_>, notes: &mut Notes) {
    let kind = input.varint(notes) as usize;
    notes.insert(InBlock::Shape(kind.min(2)));
    for _ in 0..kind.checked_sub(2).unwrap_or(1) {
        match input.varint(notes) {
            name if name % 2 == 0 => _ = input.take(name / 2),
            _ => _ = notes.insert(InBlock::RepeatedName),
        }
    }
}

fn packed_floats(count: u64, input: &mut Stream<'_>, notes: &mut Notes) {
    input.take(15 + 3 * count);
    let codes = input.take(count.div_ceil(2)).iter();
    let codes = codes.flat_map(|pair| [pair & 15, pair >> 4]);
    let outside = codes
        .take(count as usize)
        .filter(|&code| code == 15)
        .count();
    if !input.take(outside as u64).is_empty() {
        notes.insert(InBlock::FloatOutsidePalette);
    }
}
