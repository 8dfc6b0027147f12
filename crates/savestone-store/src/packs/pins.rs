//! How a running game tells other programs which packs it uses.
//!
//! A pin is a text file. Its first line is the time, and whether its writer holds a claim. Each other
//! line names a pack. It also stands for every pack that its writer has made.

use std::collections::BTreeSet;
use std::fmt::Write;

use bytes::Bytes;
use savestone_format::Timestamp;
use savestone_format::packs::{PackName, WriterId};

use super::files::{Files, Listing, Local};
use crate::{Claim, Precondition, StoreError};

const HOUR: u64 = 60 * 60 * 1000;
/// A pin without a claim counts for this long, since nothing else tells that its writer has gone.
const LIFETIME: u64 = 14 * 24 * HOUR;
/// A pin is written again once it names this many packs that are no longer in use.
const MOST_UNUSED: usize = 8;
/// Far more than the names of all the packs that a save may have.
const MAX_LEN: u64 = 64 << 20;
const CLAIMED: &str = "claimed";

/// What a pin says.
#[derive(Clone, Default)]
pub(super) struct Pin {
    pub(super) millis: u64,
    pub(super) is_claimed: bool,
    pub(super) packs: BTreeSet<PackName>,
}

impl Pin {
    pub(super) fn new(packs: BTreeSet<PackName>, is_claimed: bool) -> Self {
        Self {
            millis: Timestamp::now().unix_millis(),
            is_claimed,
            packs,
        }
    }

    fn age(&self) -> u64 {
        Timestamp::now().unix_millis().saturating_sub(self.millis)
    }

    /// Whether it will do for a writer that uses these packs.
    pub(super) fn covers(&self, packs: &BTreeSet<PackName>) -> bool {
        packs.is_subset(&self.packs)
            && self.packs.len() < packs.len() + MOST_UNUSED
            && self.age() < HOUR
    }

    pub(super) fn to_bytes(&self) -> Bytes {
        let kind = if self.is_claimed { CLAIMED } else { "timed" };
        let mut text = format!("{} {kind}\n", self.millis);
        (self.packs.iter()).for_each(|name| _ = writeln!(text, "{name}"));
        text.into()
    }

    pub(super) async fn read(
        files: &Files,
        stem: impl std::fmt::Display,
        kind: Local,
    ) -> Result<Option<Self>, StoreError> {
        let found = files.store.read(&files.local(stem, kind), 0..MAX_LEN);
        Ok(found.await?.map(|chunk| {
            let text = String::from_utf8_lossy(&chunk.bytes);
            let mut words = text.split_whitespace();
            Self {
                millis: words.next().and_then(|it| it.parse().ok()).unwrap_or(0),
                is_claimed: words.next() == Some(CLAIMED),
                packs: words.filter_map(PackName::parse).collect(),
            }
        }))
    }

    pub(super) fn write(
        &self,
        files: &Files,
        stem: impl std::fmt::Display,
        kind: Local,
    ) -> crate::Reply<crate::Durability> {
        (files.store).put(
            &files.local(stem, kind),
            self.to_bytes(),
            Precondition::Always,
        )
    }
}

/// What the other running programs use.
#[derive(Default)]
pub(super) struct Pinned {
    writers: BTreeSet<WriterId>,
    packs: BTreeSet<PackName>,
}

impl Pinned {
    pub(super) fn has(&self, name: PackName) -> bool {
        self.writers.contains(&name.writer()) || self.packs.contains(&name)
    }

    /// Adds the pins in `listing`, and removes those of programs that have ended.
    pub(super) async fn add_all(
        &mut self,
        files: &Files,
        listing: &mut Listing,
        own: WriterId,
    ) -> Result<(), StoreError> {
        for &writer in listing.pins.union(&listing.claims).filter(|&&it| it != own) {
            let claim = match listing.claims.contains(&writer) {
                true => {
                    files
                        .store
                        .claim(&files.local(writer, Local::Claim))
                        .await?
                }
                false => Claim::Unsupported,
            };
            let pin = Pin::read(files, writer, Local::Pin)
                .await?
                .unwrap_or_default();
            let is_running = match claim {
                Claim::Taken => true,
                Claim::Held(_) if pin.is_claimed => false,
                _ => pin.age() < LIFETIME,
            };
            drop(claim);
            if is_running {
                self.writers.insert(writer);
                self.packs.extend(pin.packs);
                continue;
            }
            // Whatever it left behind was made or used here, so no save of it is still on its way.
            let mut has_failed = false;
            for (&name, names) in &mut listing.packs {
                if !names.is_marked() && (name.writer() == writer || pin.packs.contains(&name)) {
                    has_failed |= files.complete(name, None, names).await.is_err();
                }
            }
            // A full disk must not stop the collection that would free it. The next tries again.
            if has_failed {
                continue;
            }
            for kind in [Local::Pin, Local::Claim] {
                files.store.delete(&files.local(writer, kind), None).await?;
            }
        }
        Ok(())
    }
}
