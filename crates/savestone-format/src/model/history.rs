//! Which saves a game came from, whatever slots and devices they were in.

use std::time::Duration;

use bytes::Bytes;

use super::stamps::random_u64;
use crate::{
    FormatError, Header, Limits, Part, PlaythroughId, Timestamp,
    wire::{Packed, Reader, checksum},
};

/// The oldest runs past this are forgotten, which only makes a save look unrelated.
const MAX_RUNS: usize = 256;

/// The saves that the game which made a save came from.
///
/// A [`Lineage`](crate::Lineage) follows one slot, for sync. A history follows the game, across
/// slots, checkpoints and devices, and decides which save may take the place of which.
///
/// ```
/// use savestone_format::{Branch, Header};
///
/// let header = Header::default();
/// let mut game = Branch::default();
/// let (first, second) = (game.add(&header), game.add(&header));
/// assert!(second.descends_from(&first));
///
/// // The player goes back to the first save, and plays on.
/// let other = Branch::from(first.clone()).add(&header);
/// assert!(other.descends_from(&first) && !other.descends_from(&second));
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct History {
    /// With `saved_at`, names the save that this describes. An older build copies the section into
    /// later saves unchanged, and a header that differs from these two shows that.
    pub(crate) playthrough: PlaythroughId,
    pub(crate) saved_at: Timestamp,
    pub(crate) order: u64,
    pub(crate) is_resolution: bool,
    /// The depth of the earliest ancestor of which nothing has been lost.
    pub(crate) whole_from: u64,
    /// Up to this play time there may be ancestors that are not listed.
    pub(crate) unlisted_until: Duration,
    /// Latest first. The first one ends at this very save.
    pub(crate) runs: Vec<HistoryRun>,
}

/// The saves that one game made between two loads, as far as they are ancestors.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct HistoryRun {
    pub(crate) id: u64,
    /// How many saves lead up to the last of them, itself included.
    pub(crate) depth: u64,
    /// The play time of the last of them.
    pub(crate) play_time: Duration,
}

impl History {
    /// Bounds the time to compare two histories, which is the product of their lengths. Only a
    /// [`union`](Self::union) gets near it.
    pub(crate) const MAX_STORED_RUNS: u64 = 4096;

    /// The history of the save that has this header, and holds the section `stored`.
    ///
    /// Without a section, the save has no known ancestors. If an older build carried the section
    /// over from another save, it [came from](Self::came_from) those that the section lists, and
    /// may have lost anything of them.
    pub fn of(header: &Header, stored: Option<&Self>) -> Self {
        let stored = stored.filter(|stored| stored.playthrough == header.playthrough);
        if let Some(stored) = stored.filter(|stored| stored.saved_at == header.saved_at) {
            return stored.clone();
        }
        let earlier = stored.cloned().unwrap_or_default();
        let least_order = stored.map_or(0, |stored| stored.order.saturating_add(1));
        let mut history = earlier.extended(id_of(header), header);
        history.order = history.order.max(least_order);
        Self {
            unlisted_until: header.play_time,
            ..history.with_loss()
        }
    }

    /// Whether this is the save `other`, or came from it and lost nothing on the way.
    pub fn descends_from(&self, other: &Self) -> bool {
        self.came_from(other) && other.depth() >= self.whole_from
    }

    /// Whether this is the save `other` or came from it, even through a load that lost something.
    pub fn came_from(&self, other: &Self) -> bool {
        other.runs.first().is_some_and(|tip| {
            (self.runs.iter()).any(|run| run.id == tip.id && run.depth >= tip.depth)
        })
    }

    /// How much of this save's play time the save `other` lacks.
    ///
    /// Where neither lists its ancestors, saves of one playthrough are taken to share their past.
    pub fn play_time_beyond(&self, other: &Self) -> Duration {
        let last_common = self.runs.iter().find_map(|ours| {
            let theirs = other.runs.iter().find(|theirs| theirs.id == ours.id)?;
            Some(std::cmp::min_by_key(ours, theirs, |run| run.depth))
        });
        let mut shared = last_common
            .filter(|run| run.depth >= other.whole_from)
            .map_or(Duration::ZERO, |run| run.play_time);
        if self.playthrough == other.playthrough {
            shared = shared.max(self.unlisted_until.min(other.unlisted_until));
        }
        let own = self.runs.first().map(|run| run.play_time);
        own.unwrap_or_default().saturating_sub(shared)
    }

    /// Its place among the saves of its folder: "continue" takes the highest. It starts as the time
    /// of the save, and a store raises it where a clock would put it behind an earlier save.
    pub fn order(&self) -> u64 {
        self.order
    }

    /// The same history at another place in the [order](Self::order).
    #[must_use]
    pub fn with_order(self, order: u64) -> Self {
        Self {
            order,
            is_resolution: false,
            ..self
        }
    }

    /// Whether it got its place by winning a conflict. The player then chose a device's progress,
    /// and "continue" goes on to the saves that descend from this one.
    pub fn is_resolution(&self) -> bool {
        self.is_resolution
    }

    /// The same history as that of [the winner of a conflict](Self::is_resolution).
    #[must_use]
    pub fn into_resolution(self) -> Self {
        Self {
            is_resolution: true,
            ..self
        }
    }

    /// The same history for a save whose header has changed.
    #[must_use]
    pub fn describing(self, header: &Header) -> Self {
        Self {
            playthrough: header.playthrough,
            saved_at: header.saved_at,
            ..self
        }
    }

    /// The same history for a save that lacks something of those before it.
    #[must_use]
    pub fn with_loss(self) -> Self {
        Self {
            whole_from: self.depth(),
            unlisted_until: Duration::ZERO,
            ..self
        }
    }

    /// The history of a changed copy of this save, which may lack something of it. It keeps its
    /// place in the order.
    #[must_use]
    pub fn edited(self, header: &Header) -> Self {
        let order = self.order;
        Branch::from(self).add(header).with_loss().with_order(order)
    }

    /// A history that [came from](Self::came_from) each of these, and is that of no save.
    pub fn union<'a>(histories: impl IntoIterator<Item = &'a Self>) -> Self {
        let all = histories.into_iter().flat_map(|history| &history.runs);
        let mut runs: Vec<_> = all.copied().collect();
        runs.sort_by_key(|run| (run.id, std::cmp::Reverse(run.depth)));
        runs.dedup_by_key(|run| run.id);
        runs.sort_by_key(|run| std::cmp::Reverse(run.depth));
        runs.truncate(Self::MAX_STORED_RUNS as usize);
        Self {
            runs,
            ..Self::default()
        }
    }

    /// The content of its section, for a tool that must carry it.
    ///
    /// # Errors
    /// If it is larger than a section may be.
    pub fn to_bytes(&self) -> Result<Bytes, FormatError> {
        Ok(Packed::uncompressed(self, &Part::History, &Limits::default())?.joined())
    }

    /// Reads what [`to_bytes`](Self::to_bytes) gave.
    ///
    /// # Errors
    /// [`FormatError::Damaged`] for any other bytes.
    pub fn from_bytes(bytes: &Bytes) -> Result<Self, FormatError> {
        Reader::whole(bytes, &Limits::default()).map_err(|fault| fault.reading(&Part::History))
    }

    fn depth(&self) -> u64 {
        self.runs.first().map_or(0, |run| run.depth)
    }

    /// The history of the next save, which belongs to the run `id`.
    fn extended(mut self, id: u64, header: &Header) -> Self {
        let run = HistoryRun {
            id,
            depth: self.depth().saturating_add(1),
            play_time: header.play_time,
        };
        self.runs.retain(|earlier| earlier.id != id);
        self.runs.insert(0, run);
        if let Some(forgotten) = self.runs.get(MAX_RUNS) {
            if forgotten.depth >= self.whole_from {
                self.unlisted_until = self.unlisted_until.max(forgotten.play_time);
            }
            self.runs.truncate(MAX_RUNS);
        }
        // A file may hold any time. The cap leaves room for higher orders.
        let order = header.saved_at.unix_millis().min(u64::MAX / 2);
        self.with_order(order).describing(header)
    }
}

/// The run id of a save that stores no history of its own. It leaves out the lineage, which
/// changes when the save moves to another slot.
fn id_of(header: &Header) -> u64 {
    let parts: [&[u8]; 3] = [
        &header.playthrough.get().to_le_bytes(),
        &header.saved_at.unix_millis().to_le_bytes(),
        &header.play_time.as_nanos().to_le_bytes(),
    ];
    checksum(&parts.concat())
}

/// Where a running game stands in its history. The default is a game that came from no save.
///
/// Two games that go on from one save must each have their own, so it is not `Clone`.
#[derive(Debug)]
pub struct Branch {
    run: u64,
    last: History,
}

impl Branch {
    /// The history of a save that is made now.
    pub fn add(&mut self, header: &Header) -> History {
        self.last = std::mem::take(&mut self.last).extended(self.run, header);
        self.last.clone()
    }

    /// Another game that stands where this one does, such as a checkpoint.
    #[must_use]
    pub fn fork(&self) -> Self {
        self.last.clone().into()
    }

    /// Records that the game lacks something of the saves so far, so later ones do not descend
    /// from them.
    pub fn note_loss(&mut self) {
        self.last.whole_from = self.last.depth().saturating_add(1);
        self.last.unlisted_until = Duration::ZERO;
    }
}

impl Default for Branch {
    fn default() -> Self {
        History::default().into()
    }
}

/// A game that has loaded the save with this history.
impl From<History> for Branch {
    fn from(last: History) -> Self {
        Self {
            run: random_u64(),
            last,
        }
    }
}
