//! A denser form of a long `f32` stream.
//!
//! A float's top byte is its sign and magnitude, which takes few values in a game's data. LZ4 has
//! no entropy coder to profit from that, so the 15 commonest top bytes get half a byte each.

use std::cmp::Reverse;

use crate::wire::{read_length, write_varint};

const PALETTE: usize = 15;
const ESCAPE: u8 = 15;
const FEWEST_FLOATS: usize = 64;
const SAMPLE_SIZE: usize = 2048;
const SAMPLE_STRETCH: usize = 64;

/// Appends the packed form, unless the plain one is about as small. Returns whether it did.
pub(crate) fn pack(floats: &[[u8; 4]], out: &mut Vec<u8>) -> bool {
    if floats.len() < FEWEST_FLOATS {
        return false;
    }
    let mut counts = [0_usize; 256];
    // Runs of consecutive floats are sampled. Every nth float could always be the same struct field.
    let stretches = floats
        .chunks(SAMPLE_STRETCH)
        .step_by(floats.len().div_ceil(SAMPLE_SIZE));
    for float in stretches.flatten() {
        counts[usize::from(float[3])] += 1;
    }
    let sampled: usize = counts.iter().sum();
    let mut tops: Vec<u8> = (0..=u8::MAX)
        .filter(|&top| counts[usize::from(top)] > 0)
        .collect();
    tops.sort_by_key(|&top| Reverse(counts[usize::from(top)]));
    tops.truncate(PALETTE);
    let mut codes = [ESCAPE; 256];
    let mut escapes = sampled;
    for (code, &top) in (0..).zip(&tops) {
        codes[usize::from(top)] = code;
        escapes -= counts[usize::from(top)];
    }
    if escapes > sampled / 4 {
        return false;
    }
    tops.resize(PALETTE, 0);

    write_varint(out, floats.len() as u64);
    out.extend_from_slice(&tops);
    let start = out.len();
    out.resize(start + floats.len() * 3 + floats.len().div_ceil(2), 0);
    let (lows, nibbles) = out[start..].split_at_mut(floats.len() * 3);
    let mut escaped = Vec::with_capacity(escapes);
    let (groups, last) = floats.as_chunks::<4>();
    let (low_groups, last_lows) = lows.as_chunks_mut::<12>();
    let (nibble_groups, last_nibbles) = nibbles.split_at_mut(groups.len() * 2);
    let nibble_groups = nibble_groups.as_chunks_mut::<2>().0;
    for ((group, lows), nibbles) in groups.iter().zip(low_groups).zip(nibble_groups) {
        split(group, &codes, (lows, nibbles), &mut escaped);
    }
    // The top byte of the padding has the code 0.
    let mut group = [[0, 0, 0, tops[0]]; 4];
    group[..last.len()].copy_from_slice(last);
    let (mut lows, mut nibbles) = ([0; 12], [0; 2]);
    split(&group, &codes, (&mut lows, &mut nibbles), &mut escaped);
    last_lows.copy_from_slice(&lows[..last_lows.len()]);
    last_nibbles.copy_from_slice(&nibbles[..last_nibbles.len()]);
    out.extend_from_slice(&escaped);
    true
}

/// Packs four floats, with one branch for all of them.
#[inline(always)]
fn split(
    group: &[[u8; 4]; 4],
    codes: &[u8; 256],
    (lows, nibbles): (&mut [u8; 12], &mut [u8; 2]),
    escaped: &mut Vec<u8>,
) {
    let code = |float: &[u8; 4]| u16::from(codes[usize::from(float[3])]);
    let [a, b, c, d] = group;
    // Each store overwrites the top byte of the one before.
    lows[..4].copy_from_slice(a);
    lows[3..7].copy_from_slice(b);
    lows[6..10].copy_from_slice(c);
    lows[9..].copy_from_slice(&d[..3]);
    let all = code(a) | code(b) << 4 | code(c) << 8 | code(d) << 12;
    *nibbles = all.to_le_bytes();
    let pairs = all & all >> 2;
    if pairs & pairs >> 1 & 0x1111 != 0 {
        let rare = group
            .iter()
            .filter(|float| code(float) == u16::from(ESCAPE));
        escaped.extend(rare.map(|float| float[3]));
    }
}

/// Takes a packed stream off the front of `input`.
pub(crate) fn unpack(input: &mut &[u8]) -> Option<Vec<[u8; 4]>> {
    let count = read_length(input)?;
    let mut palette = [0; PALETTE + 1];
    palette[..PALETTE].copy_from_slice(input.split_off(..PALETTE)?);
    let lows = input.split_off(..count.checked_mul(3)?)?;
    let nibbles = input.split_off(..count.div_ceil(2))?;

    let mut floats = vec![[0; 4]; count];
    let mut join = |low: u32, code: u8| {
        let top = match code {
            ESCAPE => *input.split_off_first()?,
            _ => palette[usize::from(code)],
        };
        Some((low | u32::from(top) << 24).to_le_bytes())
    };
    let (pairs, last) = floats.as_chunks_mut::<2>();
    let (low_pairs, last_low) = lows.as_chunks::<6>();
    for ((pair, &[a, b, c, d, e, f]), both) in pairs.iter_mut().zip(low_pairs).zip(nibbles) {
        // Two overlapping loads of four bytes.
        pair[0] = join(u32::from_le_bytes([a, b, c, d]) & 0xff_ffff, both & 0xf)?;
        pair[1] = join(u32::from_le_bytes([c, d, e, f]) >> 8, both >> 4)?;
    }
    if let ([float], &[a, b, c], [.., nibble]) = (last, last_low, nibbles) {
        *float = join(u32::from_le_bytes([a, b, c, 0]), nibble & 0xf)?;
    }
    Some(floats)
}
