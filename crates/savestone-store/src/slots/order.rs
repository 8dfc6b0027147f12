//! Which save the player made or chose last, whatever the clocks said.
//!
//! Each save holds its place in its folder's order. That is the time when it was made, unless the
//! folder already has a later one: it then takes the next place after that.

use std::cmp::Reverse;

use futures_util::future::join_all;
use savestone_format::{History, SaveGame, Timestamp};

use super::folder::SlotFolder;
use super::history::is_anonymous;
use super::listing::BATCH;
use crate::pending::lock;
use crate::{Reply, SaveOptions, SlotInfo, Slots, StoreError, StorePath, Written};

/// A write looks at every slot only in a folder with no more than this many. In a larger one, as on
/// a server, it goes by the last listing and by the writes since.
pub(super) const MAX_SCANNED_SLOTS: usize = 256;

struct OrderedSlot {
    info: SlotInfo,
    history: Option<History>,
    order: u64,
}

impl Slots {
    /// Every slot, starting with the save that the player made or chose last. Files without a
    /// readable header come last. Beside the headers, it reads each file's index and history.
    pub fn list_latest_first(&self) -> Reply<Vec<SlotInfo>> {
        self.run(|folder| async move {
            let mut slots = folder.read_orders(folder.slot_files().await?).await?;
            slots.sort_by_key(|it| {
                let saved_at = it.info.header.as_ref().map(|header| header.saved_at);
                Reverse(saved_at.map(|saved_at| (it.order, saved_at)))
            });
            while let Some(index) = successor_of_resolution(&slots) {
                slots[..=index].rotate_right(1);
            }
            Ok(slots.into_iter().map(|it| it.info).collect())
        })
    }

    /// Makes the slot's save the one that "continue" finds, as when the player has picked one side
    /// of a [`Fork`](crate::Fork). The next sync tells the other devices.
    pub fn choose(&self, name: &str) -> Reply<Written> {
        self.copy(name, name, SaveOptions::default().latest())
    }
}

/// Each slot's conflict is resolved by itself, in any order, and the player means the last save of
/// the side that won.
fn successor_of_resolution(slots: &[OrderedSlot]) -> Option<usize> {
    let won = (slots.first()?.history.as_ref()).filter(|it| it.is_resolution())?;
    slots.iter().position(|other| {
        (other.history.as_ref()).is_some_and(|it| it.descends_from(won) && !won.came_from(it))
    })
}

impl SlotFolder {
    /// A place after those of all the folder's saves.
    pub(super) async fn next_order(&self) -> Result<u64, StoreError> {
        let files = self.slot_files().await?;
        if files.len() <= MAX_SCANNED_SLOTS {
            self.read_orders(files).await?;
        }
        let last = lock(&self.last_orders).get(&self.path).copied();
        Ok(last.map_or(0, |last| last.saturating_add(1)))
    }

    pub(super) fn note_order(&self, order: u64) {
        let mut orders = lock(&self.last_orders);
        let last = orders.entry(self.path.clone()).or_default();
        *last = order.max(*last);
    }

    async fn read_orders(
        &self,
        files: Vec<(String, StorePath)>,
    ) -> Result<Vec<OrderedSlot>, StoreError> {
        let mut slots = Vec::with_capacity(files.len());
        for batch in files.chunks(BATCH) {
            let reads = batch.iter().map(|(name, path)| self.read_order(name, path));
            for found in join_all(reads).await {
                slots.extend(found?);
            }
        }
        // A damaged save came after its backups, and one of those may be loaded in its place.
        if slots.iter().any(|it| it.history.is_none()) {
            let backups = self.backup_folder().await?;
            for unread in slots.iter_mut().filter(|it| it.history.is_none()) {
                for file in backups.earlier(&unread.info.name) {
                    if let Some(outline) = self.outline(&file.path).await? {
                        unread.order = unread.order.max(outline.history.order());
                        break;
                    }
                }
            }
        }
        slots.iter().for_each(|it| self.note_order(it.order));
        Ok(slots)
    }

    async fn read_order(
        &self,
        name: &str,
        path: &StorePath,
    ) -> Result<Option<OrderedSlot>, StoreError> {
        let Some((info, peek)) = self.describe_one(name, path).await? else {
            return Ok(None);
        };
        let outline = match peek {
            Some(peek) => match self.outline_from(path, &peek).await {
                // The file has changed since its header was read, or may be readable only in part.
                Err(_) => self.outline(path).await?,
                outline => outline?,
            },
            None => None,
        };
        let history = outline.map(|outline| outline.history);
        let by_header = || Some(History::of(info.header.as_ref()?, None).order());
        let order = history.as_ref().map(History::order).or_else(by_header);
        Ok(Some(OrderedSlot {
            order: order.unwrap_or_default(),
            info,
            history,
        }))
    }
}

/// Moves a save to `order` if it is before that. One that is anonymous has no place to change.
pub(super) fn raise(game: &mut SaveGame, order: u64) {
    if !is_anonymous(&game.header, game.stored_history.as_ref()) {
        let history = game.history();
        let order = order.max(history.order());
        game.stored_history = Some(history.with_order(order));
    }
}

/// The place of a choice that is made now: `next`, unless the clock is past that. So it also comes
/// after what another device has saved, and this one has yet to see.
pub(super) fn of_choice(next: u64) -> u64 {
    next.max(Timestamp::now().unix_millis())
}
