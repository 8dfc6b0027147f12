//! Which packs a save rewrites, so that they stay few and hold little that is dead.

/// The most that goes into a pack, unless one region is larger. Steam takes 100 MB a write, and a pack
/// is in memory while it is made.
pub(super) const MAX_PACK: u64 = 16 << 20;
const MIN_TARGET: u64 = 256 << 10;
/// Packs aim at this share of the world, since cloud sync uploads each new one whole.
const PACKS_PER_WORLD: u64 = 64;
/// The dead bytes may reach this share of the live ones. Less would cost more writes than it saves room.
const LIVE_PER_DEAD: u64 = 8;
/// Small packs are merged this many at a time, among those of about their size.
const MERGED: usize = 8;
/// A save rewrites at most one pack's worth, and this many times what is new since the save before.
const REWRITTEN_PER_NEW: u64 = 6;

/// How much of a pack the save needs, and how much it does not.
#[derive(Clone, Copy)]
pub(super) struct Usage {
    pub(super) live: u64,
    pub(super) dead: u64,
}

/// The indexes of the packs whose live entries move to new packs.
pub(super) fn choose(packs: &[Usage], new_bytes: u64) -> Vec<usize> {
    let live: u64 = packs.iter().map(|it| it.live).sum();
    let target = (live / PACKS_PER_WORLD).clamp(MIN_TARGET, MAX_PACK);
    let mut room = new_bytes
        .saturating_mul(REWRITTEN_PER_NEW)
        .saturating_add(target);
    let mut chosen = small_ones(packs, target);
    room = room.saturating_sub(chosen.iter().map(|&it| packs[it].live).sum());

    let mut rest: Vec<_> = (0..packs.len()).filter(|it| !chosen.contains(it)).collect();
    let mut dead: u64 = rest.iter().map(|&it| packs[it].dead).sum();
    let share = |it: &Usage| u128::from(it.dead) * 1024 / u128::from(it.live.max(1));
    rest.sort_by_key(|&it| share(&packs[it]));
    while let Some(worst) = rest.pop()
        // One that is nearly all dead costs next to nothing to move.
        && (dead > (live / LIVE_PER_DEAD).max(MIN_TARGET) || packs[worst].live < packs[worst].dead / 16)
        // One pack is always allowed, or a large one would never be.
        && (chosen.is_empty() || packs[worst].live <= room)
    {
        room = room.saturating_sub(packs[worst].live);
        dead -= packs[worst].dead;
        chosen.push(worst);
    }
    chosen
}

/// The smallest packs that are worth merging. Each merge is of packs of about one size, so a byte moves
/// only a few times on its way into a full pack.
fn small_ones(packs: &[Usage], target: u64) -> Vec<usize> {
    let mut small: Vec<_> = (0..packs.len())
        .filter(|&it| packs[it].live < target / 2)
        .collect();
    small.sort_by_key(|&it| packs[it].live);
    let class = |&it: &usize| (target / 2 / packs[it].live.max(1)).ilog(MERGED as u64);
    let mut chosen = Vec::new();
    for alike in small.chunk_by(|a, b| class(a) == class(b)) {
        let mut total = 0;
        let fitting = alike.iter().take_while(|&&it| {
            total += packs[it].live;
            total <= target
        });
        let count = fitting.count();
        if count >= MERGED || count < alike.len() {
            chosen.extend(&alike[..count]);
        }
    }
    chosen
}
