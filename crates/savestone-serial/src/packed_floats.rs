//! A denser form of a long `f32` stream.
//!
//! A float's top byte is its sign and magnitude, which takes few values in a game's data. LZ4 has
//! no entropy coder to profit from that, so the 15 commonest top bytes get half a byte each.

use std::cmp::Reverse;

use crate::wire::{read_length, write_varint};

const PALETTE: usize = 15;
const ESCAPE: u8 = 15;
const FEWEST_FLOATS: usize = 64;

/// Appends the packed form, unless the plain one is about as small. Returns whether it did.
pub(crate) fn pack(floats: &[[u8; 4]], out: &mut Vec<u8>) -> bool {
    if floats.len() < FEWEST_FLOATS {
        return false;
    }
    let mut counts = [0_usize; 256];
    for float in floats {
        counts[usize::from(float[3])] += 1;
    }
    let mut tops: Vec<u8> = (0..=u8::MAX)
        .filter(|&top| counts[usize::from(top)] > 0)
        .collect();
    tops.sort_by_key(|&top| Reverse(counts[usize::from(top)]));
    tops.truncate(PALETTE);
    let mut codes = [ESCAPE; 256];
    let mut escapes = floats.len();
    for (code, &top) in (0..).zip(&tops) {
        codes[usize::from(top)] = code;
        escapes -= counts[usize::from(top)];
    }
    if escapes > floats.len() / 4 {
        return false;
    }
    tops.resize(PALETTE, 0);

    write_varint(out, floats.len() as u64);
    out.extend_from_slice(&tops);
    let start = out.len();
    out.resize(start + floats.len() * 3 + floats.len().div_ceil(2), 0);
    let (lows, nibbles) = out[start..].split_at_mut(floats.len() * 3);
    let mut escaped = Vec::with_capacity(escapes);
    let mut split = |float: &[u8; 4], low: &mut [u8; 3]| {
        low.copy_from_slice(&float[..3]);
        let code = codes[usize::from(float[3])];
        if code == ESCAPE {
            escaped.push(float[3]);
        }
        code
    };
    let (pairs, last) = floats.as_chunks::<2>();
    let (low_pairs, last_low) = lows.as_chunks_mut::<3>().0.as_chunks_mut::<2>();
    for (([a, b], [low_a, low_b]), both) in pairs.iter().zip(low_pairs).zip(&mut *nibbles) {
        *both = split(a, low_a) | split(b, low_b) << 4;
    }
    if let ([float], [low], [.., nibble]) = (last, last_low, nibbles) {
        *nibble = split(float, low);
    }
    out.extend_from_slice(&escaped);
    true
}

/// Takes a packed stream off the front of `input`.
pub(crate) fn unpack(input: &mut &[u8]) -> Option<Vec<[u8; 4]>> {
    let count = read_length(input)?;
    let mut palette = [0; PALETTE + 1];
    palette[..PALETTE].copy_from_slice(input.split_off(..PALETTE)?);
    let lows = input.split_off(..count.checked_mul(3)?)?.as_chunks::<3>().0;
    let nibbles = input.split_off(..count.div_ceil(2))?;

    let mut floats = vec![[0; 4]; count];
    let mut join = |&[a, b, c]: &[u8; 3], code: u8| {
        let top = match code {
            ESCAPE => *input.split_off_first()?,
            _ => palette[usize::from(code)],
        };
        Some([a, b, c, top])
    };
    let (pairs, last) = floats.as_chunks_mut::<2>();
    let (low_pairs, last_low) = lows.as_chunks::<2>();
    for ((pair, [a, b]), both) in pairs.iter_mut().zip(low_pairs).zip(nibbles) {
        pair[0] = join(a, both & 0xf)?;
        pair[1] = join(b, both >> 4)?;
    }
    if let ([float], [low], [.., nibble]) = (last, last_low, nibbles) {
        *float = join(low, nibble & 0xf)?;
    }
    Some(floats)
}
