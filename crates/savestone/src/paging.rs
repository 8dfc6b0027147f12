//! Moving unloaded regions between memory and packs, while the game runs.

use savestone_format::PlaythroughId;
use savestone_runtime::{Engine, Manager, Pace, RegionName};
use savestone_store::{Fetched, Reply, Slots};

use crate::{Error, pending::take_result};

/// Brings one region into memory.
pub(crate) struct Fetch {
    region: RegionName,
    /// Begun with the request, so it may be of a game that has been replaced since.
    early: Option<Reply<Fetched>>,
    read: Option<Reply<Fetched>>,
    is_withdrawn: bool,
}

impl Fetch {
    /// Starts to read the region, if it is only in packs.
    pub(crate) fn start<E: Engine>(
        region: RegionName,
        manager: &Manager<E>,
        slots: &Slots,
    ) -> Self {
        let stored = manager.region_in_pack(&region);
        let early = stored.map(|stored| slots.fetch_region(region.clone(), stored));
        Self {
            region,
            early,
            read: None,
            is_withdrawn: false,
        }
    }

    /// Makes it end in [`Error::Cancelled`], if it is of this region.
    pub(crate) fn withdraw(&mut self, region: &RegionName) {
        self.is_withdrawn |= self.region == *region;
    }

    /// `None` while the region is being read. After `Ok` it is in memory, until the next eviction.
    pub(crate) fn advance<E: Engine>(
        &mut self,
        manager: &mut Manager<E>,
        slots: &Slots,
        pace: Pace,
    ) -> Option<Result<(), Error>> {
        if self.is_withdrawn {
            return Some(Err(Error::Cancelled));
        }
        // The region may have been evicted or replaced since the start, as by a load.
        while let Some(stored) = manager.region_in_pack(&self.region) {
            if let Some(early) = &mut self.early {
                take_result(early, pace)?
                    .into_iter()
                    .for_each(Fetched::keep);
                self.early = None;
                continue;
            }
            let read =
                (self.read).get_or_insert_with(|| slots.fetch_region(self.region.clone(), stored));
            let fetched = take_result(read, pace)?;
            self.read = None;
            match fetched {
                Ok(fetched) => fetched.keep(),
                Err(error) => return Some(Err(error.into())),
            }
        }
        manager.note_fetched(&self.region);
        Some(Ok(()))
    }
}

/// The regions that are on their way into memory, or out of it.
#[derive(Default)]
pub(crate) struct Paging {
    prefetches: Vec<(RegionName, Reply<Fetched>)>,
    /// With the manager's count of bytes when it began.
    writing: Option<(Reply<()>, u64)>,
    /// That count after a write failed. The next waits until more has come, or each frame would try.
    failed_at: Option<u64>,
}

impl Paging {
    pub(crate) fn prefetch<E: Engine>(
        &mut self,
        region: RegionName,
        manager: &mut Manager<E>,
        slots: &Slots,
    ) {
        if self.prefetches.iter().all(|(own, _)| *own != region) {
            manager.note_fetched(&region);
            let Fetch { region, early, .. } = Fetch::start(region, manager, slots);
            self.prefetches.extend(early.map(|read| (region, read)));
        }
    }

    /// Takes in what has been prefetched, and frees what is over the budget. `playthrough` is `None` if
    /// nothing of the game may be written.
    ///
    /// At a blocking pace it waits if the game leaves regions faster than storage takes them, as when
    /// it generates a world, since memory would otherwise run out.
    pub(crate) fn advance<E: Engine>(
        &mut self,
        manager: &mut Manager<E>,
        (slots, playthrough): (&Slots, Option<PlaythroughId>),
        pace: Pace,
    ) {
        self.prefetches.retain_mut(|(region, read)| {
            match read.poll() {
                None => return true,
                Some(Ok(fetched)) => fetched.keep(),
                // Entering the region tells the game.
                Some(Err(error)) => tracing::warn!(%error, "a region could not be prefetched"),
            }
            manager.note_fetched(region);
            false
        });
        let (added, budget) = (
            manager.region_bytes_added(),
            manager.settings().region_memory,
        );
        if let Some((write, since)) = &mut self.writing {
            let is_behind = added.saturating_sub(*since) > budget.max(LEAST_BACKLOG);
            let Some(written) = take_result(write, if is_behind { pace } else { Pace::Frame })
            else {
                return;
            };
            self.writing = None;
            self.failed_at = written.err().map(|error| {
                tracing::warn!(%error, "unloaded regions stay in memory, since they cannot be written");
                added
            });
        }
        if self
            .failed_at
            .is_some_and(|at| (at..=at + budget / 4).contains(&added))
        {
            return;
        }
        let overflow = manager.evict_regions();
        if let Some(playthrough) = playthrough.filter(|_| !overflow.is_empty()) {
            self.writing = Some((slots.page_out(playthrough, overflow), added));
        }
    }
}

/// However small the budget is, so much may wait for storage before a frame does.
const LEAST_BACKLOG: u64 = 16 << 20;
