//! A pack's content as a file: blocks with a checksum each, in stripes that end in parity.

use std::ops::Range;

use bytes::Bytes;
use twox_hash::XxHash3_64;

use super::name::PackName;
use crate::wire::checksum;

/// The content in one block. The parity code is the same in all its versions only for multiples of 64.
const DATA_LEN: usize = 4096;
/// The bytes of one block: its content, then its checksum.
pub const BLOCK_LEN: usize = DATA_LEN + 8;
const DATA_BLOCKS: usize = 256;
/// A bad sector of 4 KiB lies in two blocks, so a stripe outlasts two of them.
const PARITY_BLOCKS: usize = 4;
const STRIPE_LEN: usize = (DATA_BLOCKS + PARITY_BLOCKS) * BLOCK_LEN;

/// Where the block with the content at `offset` is among all blocks.
fn block_at(offset: u64) -> u64 {
    let data = offset / DATA_LEN as u64;
    data + data / DATA_BLOCKS as u64 * PARITY_BLOCKS as u64
}

/// The part of the file that holds this part of the content.
pub fn blocks_of(content: &Range<u64>) -> Range<u64> {
    let last = block_at(content.end.saturating_sub(1).max(content.start));
    block_at(content.start) * BLOCK_LEN as u64..(last + 1) * BLOCK_LEN as u64
}

/// The size of a pack with so much content.
pub fn file_len(content_len: u64) -> u64 {
    blocks_of(&(0..content_len)).end + (PARITY_BLOCKS * BLOCK_LEN) as u64
}

/// Ties a block to its pack and its place there.
#[derive(Clone, Copy)]
struct Seed(u64);

impl Seed {
    fn of(name: PackName) -> Self {
        Self(checksum(&name.to_bytes()))
    }

    fn plus(self, blocks: u64) -> Self {
        Self(self.0.wrapping_add(blocks))
    }

    fn sum(self, data: &[u8]) -> [u8; 8] {
        XxHash3_64::oneshot_with_seed(self.0, data).to_le_bytes()
    }

    fn verified(self, block: &[u8]) -> Option<&[u8]> {
        let (data, sum) = block.split_at_checked(DATA_LEN)?;
        (*sum == self.sum(data)).then_some(data)
    }

    fn stamp(self, block: &mut [u8]) {
        let (data, sum) = block.split_at_mut(DATA_LEN);
        sum.copy_from_slice(&self.sum(data));
    }
}

/// This part of the content, out of the bytes of its [`blocks_of`]. `None` unless they all verify.
pub fn content_in(name: PackName, blocks: &[u8], content: &Range<u64>) -> Option<Bytes> {
    let (seed, first) = (Seed::of(name), block_at(content.start));
    let mut found = Vec::with_capacity(blocks.len());
    let mut at = content.start;
    while at < content.end {
        let start = usize::try_from(block_at(at) - first).ok()? * BLOCK_LEN;
        let data = (seed.plus(block_at(at))).verified(blocks.get(start..start + BLOCK_LEN)?)?;
        let data = &data[(at % DATA_LEN as u64) as usize..];
        let len = (content.end - at).min(data.len() as u64);
        found.extend_from_slice(&data[..len as usize]);
        at += len;
    }
    Some(found.into())
}

/// Turns content into its file, in the same buffer. `None` if the parity cannot be computed.
pub(super) fn into_file(name: PackName, mut bytes: Vec<u8>) -> Option<Vec<u8>> {
    let blocks = bytes.len().div_ceil(DATA_LEN);
    let len = usize::try_from(file_len(bytes.len() as u64)).ok()?;
    bytes.reserve_exact(len - bytes.len());
    bytes.resize(len, 0);
    for from in (0..blocks).rev().map(|block| block * DATA_LEN) {
        let to = block_at(from as u64) as usize * BLOCK_LEN;
        bytes.copy_within(from..from + DATA_LEN, to);
    }
    stripes(name, &mut bytes).try_for_each(|(seed, stripe)| finish_stripe(seed, stripe))?;
    Some(bytes)
}

fn stripes(name: PackName, file: &mut [u8]) -> impl Iterator<Item = (Seed, &mut [u8])> {
    let firsts = (0..).step_by(DATA_BLOCKS + PARITY_BLOCKS);
    let seed = Seed::of(name);
    (firsts.map(move |first| seed.plus(first))).zip(file.chunks_mut(STRIPE_LEN))
}

/// Writes the parity and all checksums of a stripe whose content is right.
fn finish_stripe(seed: Seed, stripe: &mut [u8]) -> Option<()> {
    let count = stripe.len() / BLOCK_LEN - PARITY_BLOCKS;
    let (data, parity) = stripe.split_at_mut(count * BLOCK_LEN);
    let shards = data.chunks(BLOCK_LEN).map(|block| &block[..DATA_LEN]);
    let computed = reed_solomon_simd::encode(count, PARITY_BLOCKS, shards).ok()?;
    for (block, shard) in parity.chunks_mut(BLOCK_LEN).zip(computed) {
        block[..DATA_LEN].copy_from_slice(&shard);
    }
    for (number, block) in (0..).zip(stripe.chunks_mut(BLOCK_LEN)) {
        seed.plus(number).stamp(block);
    }
    Some(())
}

/// What [`heal`] made of a file.
#[derive(Debug)]
pub struct Healed {
    /// The file, at its full length. A stripe that was beyond repair is as it was.
    pub file: Vec<u8>,
    /// The blocks that verified as they were.
    pub intact: usize,
    /// The blocks that were made again from the parity.
    pub mended: usize,
    /// The blocks that are still damaged.
    pub lost: usize,
}

/// Checks every block of a pack that should have `len` bytes, and mends those that its parity can.
pub fn heal(name: PackName, mut file: Vec<u8>, len: usize) -> Healed {
    file.resize(len, 0);
    let (mut intact, mut mended, mut lost) = (0, 0, 0);
    for (seed, stripe) in stripes(name, &mut file) {
        let blocks = stripe.chunks(BLOCK_LEN).enumerate();
        let good: Vec<_> = blocks
            .filter_map(|(at, block)| Some((at, seed.plus(at as u64).verified(block)?)))
            .collect();
        let all = stripe.len() / BLOCK_LEN;
        let (count, bad) = (all.saturating_sub(PARITY_BLOCKS), all - good.len());
        intact += good.len();
        if bad == 0 {
            continue;
        }
        let (data, parity) = good.split_at(good.partition_point(|&(at, _)| at < count));
        let parity = parity.iter().map(|&(at, shard)| (at - count, shard));
        let restored =
            reed_solomon_simd::decode(count, PARITY_BLOCKS, data.iter().copied(), parity);
        let finished = restored.ok().and_then(|restored| {
            for (at, shard) in restored {
                stripe[at * BLOCK_LEN..][..DATA_LEN].copy_from_slice(&shard);
            }
            finish_stripe(seed, stripe)
        });
        *finished.map_or(&mut lost, |()| &mut mended) += bad;
    }
    Healed {
        file,
        intact,
        mended,
        lost,
    }
}
