//! Which save the player made or chose last, whatever the clocks said.
//!
//! Each save's history holds a number, its [order](History::order), and the highest is the latest.
//! It is the time of the save, or one more than the folder's highest if the clock is behind that.

use std::cmp::Reverse;

use savestone_format::{History, SaveGame, Timestamp};

use super::folder::SlotFolder;
use super::index::Index;
use crate::pending::lock;
use crate::store::read_each;
use crate::{Reply, SlotInfo, Slots, StoreError, StorePath};

/// A write reads every slot's history only in a folder with at most this many slots. In a larger
/// one, as on a server, it relies on the last listing and on its own writes since.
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
            let mut slots = folder.read_orders(&folder.index().await?).await?;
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
}

/// If the first slot won a conflict, the index of a save that descends from it, which belongs in
/// front. The player resolves slots in any order, and means the winning side's last save.
fn successor_of_resolution(slots: &[OrderedSlot]) -> Option<usize> {
    let won = (slots.first()?.history.as_ref()).filter(|it| it.is_resolution())?;
    slots.iter().position(|other| {
        (other.history.as_ref()).is_some_and(|it| it.descends_from(won) && !won.came_from(it))
    })
}

impl SlotFolder {
    /// An order above those of all the folder's saves.
    pub(super) async fn next_order(&self, index: &Index) -> Result<u64, StoreError> {
        if index.files.len() <= MAX_SCANNED_SLOTS {
            self.read_orders(index).await?;
        }
        let last = lock(&self.last_orders).get(&self.path).copied();
        Ok(last.map_or(0, |last| last.saturating_add(1)))
    }

    pub(super) fn note_order(&self, order: u64) {
        let mut orders = lock(&self.last_orders);
        let last = orders.entry(self.path.clone()).or_default();
        *last = order.max(*last);
    }

    async fn read_orders(&self, index: &Index) -> Result<Vec<OrderedSlot>, StoreError> {
        let read = read_each(&index.files, |(name, path)| self.read_order(name, path));
        let mut slots: Vec<_> = read.await?.into_iter().flatten().collect();
        // A damaged save ranks no lower than its newest readable backup, which may load instead.
        if slots.iter().any(|it| it.history.is_none()) {
            let backups = self.backup_folder().await?;
            for unread in slots.iter_mut().filter(|it| it.history.is_none()) {
                for file in backups.earlier(&unread.info.name) {
                    if let Some(outline) = self.outline(&file.path).await? {
                        unread.order = unread.order.max(outline.ancestry.history.order());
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
        let Some((info, peek)) = self.describe(name, path).await? else {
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
        let history = outline.map(|outline| outline.ancestry.history);
        let by_header = || Some(History::of(info.header.as_ref()?, None).order());
        let order = history.as_ref().map(History::order).or_else(by_header);
        Ok(Some(OrderedSlot {
            order: order.unwrap_or_default(),
            info,
            history,
        }))
    }
}

/// Raises a save's order to at least `order`. Not for an anonymous save, which would gain a history.
pub(super) fn raise(game: &mut SaveGame, order: u64) {
    let history = game.history();
    let order = order.max(history.order());
    game.stored_history = Some(history.with_order(order));
}

/// The order for an existing save that the player picks now: `next`, or the time if that is later.
/// The time also puts it after the saves of other devices that have not been synced yet.
pub(super) fn of_choice(next: u64) -> u64 {
    next.max(Timestamp::now().unix_millis())
}
