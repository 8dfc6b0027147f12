//! The slots of a game whose folder cannot be found.

use std::ops::Range;

use savestone::{
    Pending, Slots, StoreError,
    format::Bytes,
    store::{
        Chunk, Durability, Page, PageToken, Precondition, Reply, Store, StorePath, VersionToken,
    },
};

/// The game's slots. If they cannot be opened, the game still starts, and each save and load fails
/// with the cause.
pub(crate) fn open_or_fail_later(game: &str) -> Slots {
    Slots::open(game).unwrap_or_else(|error| {
        tracing::error!("nothing can be saved: {error}");
        Slots::new(Unavailable(game.to_owned()))
    })
}

struct Unavailable(String);

impl Unavailable {
    fn fail<T>(&self) -> Reply<T> {
        // An error cannot be cloned, so it is made again.
        let cause = Slots::open(&self.0).err();
        Pending::ready(Err(cause.unwrap_or(StoreError::NoDataFolder)))
    }
}

impl Store for Unavailable {
    fn list(&self, _: &StorePath, _: Option<PageToken>) -> Reply<Page> {
        self.fail()
    }

    fn read(&self, _: &StorePath, _: Range<u64>) -> Reply<Option<Chunk>> {
        self.fail()
    }

    fn put(&self, _: &StorePath, _: Bytes, _: Precondition) -> Reply<Durability> {
        self.fail()
    }

    fn delete(&self, _: &StorePath, _: Option<VersionToken>) -> Reply<()> {
        self.fail()
    }
}
