//! The constants and number coding of a block. `docs/values.md` describes the same layout.

/// The byte that starts each value.
pub(crate) mod tag {
    pub(crate) const UNIT: u8 = 0x00;
    pub(crate) const FALSE: u8 = 0x01;
    pub(crate) const TRUE: u8 = 0x02;
    pub(crate) const NONE: u8 = 0x03;
    pub(crate) const SOME: u8 = 0x04;
    pub(crate) const U8: u8 = 0x05;
    pub(crate) const U16: u8 = 0x06;
    pub(crate) const U32: u8 = 0x07;
    pub(crate) const U64: u8 = 0x08;
    pub(crate) const U128: u8 = 0x09;
    pub(crate) const I8: u8 = 0x0a;
    pub(crate) const I16: u8 = 0x0b;
    pub(crate) const I32: u8 = 0x0c;
    pub(crate) const I64: u8 = 0x0d;
    pub(crate) const I128: u8 = 0x0e;
    pub(crate) const CHAR: u8 = 0x0f;
    pub(crate) const F32: u8 = 0x10;
    pub(crate) const F32_ZERO: u8 = 0x11;
    pub(crate) const F32_ONE: u8 = 0x12;
    pub(crate) const F64: u8 = 0x13;
    pub(crate) const F64_ZERO: u8 = 0x14;
    pub(crate) const F64_ONE: u8 = 0x15;
    pub(crate) const TEXT: u8 = 0x16;
    pub(crate) const TEXT_AGAIN: u8 = 0x17;
    pub(crate) const BYTES: u8 = 0x18;
    pub(crate) const RUN: u8 = 0x19;

    /// Whether a long sequence of values with this tag may store the tag once. Each of them takes
    /// at least one byte of another stream, so a run cannot claim more than its block holds.
    pub(crate) fn can_run(tag: u8) -> bool {
        matches!(tag, U8..=F32 | F64)
    }
}

/// A family of tags that carry a number: in the tag when it is small, otherwise after it.
#[derive(Clone, Copy)]
pub(crate) struct Counted {
    pub(crate) long: u8,
    pub(crate) first_short: u8,
    pub(crate) shorts: usize,
}

pub(crate) const SEQ: Counted = Counted {
    long: 0x1a,
    first_short: 0x20,
    shorts: 32,
};
pub(crate) const MAP: Counted = Counted {
    long: 0x1b,
    first_short: 0x40,
    shorts: 32,
};
pub(crate) const SHAPE: Counted = Counted {
    long: 0x1c,
    first_short: 0x60,
    shorts: 160,
};

impl Counted {
    /// The number in `tag`, if it is one of this family's short tags.
    #[inline]
    pub(crate) fn short(self, tag: u8) -> Option<usize> {
        let number = usize::from(tag.wrapping_sub(self.first_short));
        (number < self.shorts).then_some(number)
    }

    /// The short tag for `number`, if it has one.
    #[inline]
    pub(crate) fn short_tag(self, number: usize) -> Option<u8> {
        (number < self.shorts).then(|| self.first_short + number as u8)
    }

    pub(crate) fn write(self, tags: &mut Vec<u8>, number: usize) {
        if let Some(tag) = self.short_tag(number) {
            tags.push(tag);
        } else {
            tags.push(self.long);
            write_varint(tags, number as u64);
        }
    }

    /// How many bytes `write` takes for `number`.
    pub(crate) fn width(self, number: usize) -> usize {
        if number < self.shorts {
            1
        } else {
            1 + varint_width(number as u64)
        }
    }
}

/// The bits of a block's first byte, which say which parts follow.
pub(crate) mod part {
    pub(crate) const COUNT: u8 = 1;
    pub(crate) const SHAPES: u8 = 1 << 1;
    pub(crate) const INTEGERS: u8 = 1 << 2;
    pub(crate) const F32S: u8 = 1 << 3;
    pub(crate) const PACKED_F32S: u8 = 1 << 4;
    pub(crate) const F64S: u8 = 1 << 5;
    pub(crate) const TEXT: u8 = 1 << 6;
    pub(crate) const RESERVED: u8 = 1 << 7;
}

/// The number that starts an entry of the shape table.
pub(crate) mod shape_kind {
    pub(crate) const UNIT_VARIANT: usize = 0;
    pub(crate) const VARIANT: usize = 1;
    /// Plus the number of fields.
    pub(crate) const STRUCT: usize = 2;
}

/// Strings of up to this many bytes are stored once per block.
pub(crate) const SHORT_TEXT: usize = 64;

// The first byte of a varint gives its length. Against LEB128 that needs no loop, and keeps more
// of the small counts and ids that games are made of in one byte.
pub(crate) const ONE_BYTE: u64 = 216;
const FIRST_WIDE: u8 = 248;
const TWO_BYTES: u64 = ONE_BYTE + (FIRST_WIDE as u64 - ONE_BYTE) * 256;

pub(crate) fn write_varint(out: &mut Vec<u8>, number: u64) {
    match short_varint(number) {
        Some((bytes, len)) => out.extend_from_slice(&bytes[..len]),
        None => {
            let (bytes, len) = wide_varint(number);
            out.extend_from_slice(&bytes[..len]);
        }
    }
}

/// The bytes of a varint of one or two, and how many of them count.
#[inline(always)]
pub(crate) fn short_varint(number: u64) -> Option<([u8; 2], usize)> {
    // Both forms are made the same way, since a branch between them predicts badly.
    let is_one = number < ONE_BYTE;
    let two = (number as u16).wrapping_add((ONE_BYTE << 8) as u16 - ONE_BYTE as u16);
    let both = std::hint::select_unpredictable(is_one, number as u16, two.swap_bytes());
    (number < TWO_BYTES).then_some((both.to_le_bytes(), 2 - usize::from(is_one)))
}

/// The same for a number that [`short_varint`] refuses.
#[inline]
pub(crate) fn wide_varint(number: u64) -> ([u8; 9], usize) {
    let width = varint_width(number);
    let mut bytes = [FIRST_WIDE + (width - 3) as u8; 9];
    bytes[1..].copy_from_slice(&number.to_le_bytes());
    (bytes, width)
}

#[inline]
fn varint_width(number: u64) -> usize {
    match number {
        ..ONE_BYTE => 1,
        ONE_BYTE..TWO_BYTES => 2,
        _ => 9 - number.leading_zeros() as usize / 8,
    }
}

#[inline]
pub(crate) fn read_varint(input: &mut &[u8]) -> Option<u64> {
    if let [first @ ..FIRST_WIDE, second, ..] = **input {
        let (first, second) = (u64::from(first), u64::from(second));
        let is_one = first < ONE_BYTE;
        let two = (first.wrapping_sub(ONE_BYTE) << 8 | second).wrapping_add(ONE_BYTE);
        *input = &input[2 - usize::from(is_one)..];
        return Some(std::hint::select_unpredictable(is_one, first, two));
    }
    read_wide_or_last_varint(input)
}

fn read_wide_or_last_varint(input: &mut &[u8]) -> Option<u64> {
    let first = *input.split_off_first()?;
    if u64::from(first) < ONE_BYTE {
        return Some(first.into());
    }
    let width = usize::from(first.checked_sub(FIRST_WIDE)?) + 2;
    let bytes = input.split_off(..width).filter(|_| width <= 8)?;
    Some(
        bytes
            .iter()
            .rev()
            .fold(0, |number, &byte| number << 8 | u64::from(byte)),
    )
}

#[inline]
pub(crate) fn read_length(input: &mut &[u8]) -> Option<usize> {
    usize::try_from(read_varint(input)?).ok()
}

#[inline]
pub(crate) fn zigzag(number: i64) -> u64 {
    ((number << 1) ^ (number >> 63)).cast_unsigned()
}

#[inline]
pub(crate) fn unzigzag(number: u64) -> i64 {
    (number >> 1).cast_signed() ^ -(number & 1).cast_signed()
}
