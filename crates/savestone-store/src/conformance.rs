//! The checks that every [`Store`] must pass.
//!
//! They are plain async functions that need no runtime, thread or clock, so the same suite runs in
//! a unit test, against a server and in a browser.
//!
//! ```
//! use savestone_store::{MemoryStore, Pending, conformance};
//! use std::sync::Arc;
//!
//! // In an async test, `.await` it.
//! Pending::spawn(conformance::run(Arc::new(MemoryStore::new()))).wait()?;
//! # Ok::<(), conformance::Violation>(())
//! ```

use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;
use savestone_format::SaveGame;

use crate::store::list_all;
use crate::{
    Chunk, Claim, Interrupted, LoadOptions, Precondition, SaveOptions, Slots, Store, StoreError,
    StorePath,
};

/// A rule that a back end broke.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Violation {
    /// The back end gave a wrong answer.
    #[error("the store breaks this rule: {0}")]
    Rule(&'static str),
    /// The back end failed where it should have succeeded.
    #[error("the store failed: {0}")]
    Failed(#[from] StoreError),
}

impl From<Interrupted> for Violation {
    fn from(interrupted: Interrupted) -> Self {
        Self::Failed(interrupted.into())
    }
}

type Checked = Result<(), Violation>;

/// Runs every check on `store`, which must be empty, and leaves objects in it.
///
/// # Errors
/// At the first rule that is broken.
pub async fn run(store: Arc<dyn Store>) -> Checked {
    let root = StorePath::root();
    absence(&*store, &root).await?;
    ranges(&*store, &root.child("ranges")).await?;
    conditional_puts(&*store, &root.child("puts")).await?;
    conditional_deletes(&*store, &root.child("deletes")).await?;
    links(&*store, &root.child("links")).await?;
    claims(&*store, &root.child("claims")).await?;
    races(&*store, &root.child("races")).await?;
    folders(&*store, &root).await?;
    paging(&*store, &root.child("paging")).await?;
    slots(Slots::new(store).profile("Player One")?).await
}

fn require(holds: bool, rule: &'static str) -> Checked {
    holds.then_some(()).ok_or(Violation::Rule(rule))
}

fn is_conflict<T>(result: &Result<T, StoreError>) -> bool {
    matches!(result, Err(StoreError::Conflict { .. }))
}

async fn whole(store: &dyn Store, path: &StorePath) -> Result<Chunk, Violation> {
    let chunk = store.read(path, 0..u64::MAX).await?;
    chunk.ok_or(Violation::Rule("what was put can be read"))
}

async fn absence(store: &dyn Store, root: &StorePath) -> Checked {
    let path = root.child("nowhere").child("nothing");
    for folder in [root, &path] {
        let page = list_all(store, folder).await?;
        let empty = page.objects.is_empty() && page.folders.is_empty();
        require(empty, "a folder that nothing was put in lists as empty")?;
    }
    let read = store.read(&path, 0..10).await?;
    require(read.is_none(), "a missing object reads as None")?;
    Ok(store.delete(&path, None).await?)
}

async fn ranges(store: &dyn Store, folder: &StorePath) -> Checked {
    let large: Bytes = (0..300_000_u32).map(|n| (n % 251) as u8).collect();
    for content in [large, Bytes::new()] {
        let path = folder.child(&content.len().to_string());
        store
            .put(&path, content.clone(), Precondition::Absent)
            .await?;
        let version = whole(store, &path).await?.version;
        let end = content.len() as u64;
        let ranges: [Range<u64>; 7] = [
            0..u64::MAX,
            0..0,
            5..5,
            7..70_000,
            end.saturating_sub(1)..end + 9,
            end..end + 1,
            end + 5..u64::MAX,
        ];
        for range in ranges {
            let wanted = Chunk::of(&content, range.clone(), version.clone());
            require(
                store.read(&path, range).await? == Some(wanted),
                "a read gives the bytes in its range, with the whole object's size and version",
            )?;
        }
    }
    Ok(())
}

async fn conditional_puts(store: &dyn Store, folder: &StorePath) -> Checked {
    let path = folder.child("object");
    store
        .put(&path, "first".into(), Precondition::Absent)
        .await?;
    let first = Precondition::Version(whole(store, &path).await?.version);
    let refused = store.put(&path, "wrong".into(), Precondition::Absent).await;
    require(is_conflict(&refused), "`Absent` conflicts with an object")?;

    store.put(&path, "other".into(), first.clone()).await?;
    let refused = store.put(&path, "wrong".into(), first.clone()).await;
    require(is_conflict(&refused), "a stale version conflicts")?;
    let refused = store.put(&folder.child("gone"), "x".into(), first).await;
    require(is_conflict(&refused), "a version conflicts with no object")?;
    let now = whole(store, &path).await?;
    require(now.bytes == "other", "a refused put changes nothing")?;

    store.put(&path, "x".into(), Precondition::Always).await?;
    let now = whole(store, &path).await?;
    require(now.bytes == "x", "a put replaces the whole object")
}

async fn conditional_deletes(store: &dyn Store, folder: &StorePath) -> Checked {
    let path = folder.child("object");
    store
        .put(&path, "first".into(), Precondition::Always)
        .await?;
    let stale = whole(store, &path).await?.version;
    store
        .put(&path, "other".into(), Precondition::Always)
        .await?;
    let refused = store.delete(&path, Some(stale)).await;
    require(is_conflict(&refused), "deleting a stale version conflicts")?;

    let fresh = whole(store, &path).await?.version;
    store.delete(&path, Some(fresh.clone())).await?;
    let listed = list_all(store, folder).await?.objects;
    let gone = store.read(&path, 0..1).await?.is_none() && listed.is_empty();
    require(gone, "a deleted object is neither read nor listed")?;
    let refused = store.delete(&path, Some(fresh)).await;
    require(is_conflict(&refused), "deleting a version twice conflicts")?;

    store
        .put(&path, "again".into(), Precondition::Absent)
        .await?;
    store.delete(&path, None).await?;
    let gone = store.read(&path, 0..1).await?.is_none();
    require(gone, "a delete without a version deletes")
}

async fn links(store: &dyn Store, folder: &StorePath) -> Checked {
    let (from, to) = (folder.child("from"), folder.child("inner").child("to"));
    let put = async |content: &'static str| {
        (store.put(&from, content.into(), Precondition::Always)).await?;
        Ok::<_, Violation>(whole(store, &from).await?.version)
    };
    let (stale, fresh) = (put("first").await?, put("other").await?);
    let refused = store.link(&from, &stale, &to).await?.is_none();
    let made = store.read(&to, 0..0).await?.is_some();
    require(refused && !made, "linking a stale version makes nothing")?;
    if store.link(&from, &fresh, &to).await?.is_none() {
        let made = store.read(&to, 0..0).await?.is_some();
        return require(!made, "a link that gives None makes nothing");
    }
    let kept = whole(store, &from).await?.version == fresh;
    require(kept, "a link leaves its source's version as it is")?;
    let refused = store.link(&from, &put("third").await?, &to).await;
    require(is_conflict(&refused), "a link conflicts with an object")?;
    store.delete(&from, None).await?;
    let now = whole(store, &to).await?;
    require(now.bytes == "other", "a link outlasts its source")
}

async fn claims(store: &dyn Store, folder: &StorePath) -> Checked {
    let path = folder.child("claim");
    let first = store.claim(&path).await?;
    if matches!(first, Claim::Unsupported) {
        return Ok(());
    }
    require(matches!(first, Claim::Held(_)), "a free path is claimed")?;
    let is_taken = matches!(store.claim(&path).await?, Claim::Taken);
    require(is_taken, "a path has one claim at a time")?;
    drop(first);
    // A browser releases a lock a moment later.
    for _ in 0..100 {
        let is_there = store.read(&path, 0..0).await?.is_some();
        require(is_there, "a claim leaves an object")?;
        if matches!(store.claim(&path).await?, Claim::Held(_)) {
            return Ok(store.delete(&path, None).await?);
        }
    }
    Err(Violation::Rule("a claim ends when it is dropped"))
}

async fn races(store: &dyn Store, folder: &StorePath) -> Checked {
    let path = folder.child("object");
    let mut when = Precondition::Absent;
    for round in 0..3 {
        let contents = [0, 1, 2].map(|writer| Bytes::from(format!("{round}.{writer}")));
        let racing = (contents.clone()).map(|content| store.put(&path, content, when.clone()));
        let mut winners = Vec::new();
        for (reply, content) in racing.into_iter().zip(contents) {
            match reply.await {
                Ok(_) => winners.push(content),
                Err(StoreError::Conflict { .. }) => {}
                Err(error) => return Err(error.into()),
            }
        }
        let now = whole(store, &path).await?;
        require(winners == [now.bytes], "of racing puts exactly one wins")?;
        when = Precondition::Version(now.version);
    }
    Ok(())
}

async fn folders(store: &dyn Store, root: &StorePath) -> Checked {
    let folder = root.child("a%3A b");
    let names = [
        "100%",
        "a%2Fb.sav",
        "b + c (2) #1 [x]&=.sav",
        "Сохранение.sav",
    ];
    let inside = names.map(|name| folder.child(name));
    let others = [
        folder.child("inner").child("deep").child("x"),
        root.child("a%3A b2").child("x"),
        root.child("top"),
    ];
    for path in inside.iter().chain(&others) {
        store.put(path, "x".into(), Precondition::Absent).await?;
    }
    let page = list_all(store, &folder).await?;
    require(
        page.objects == names && page.folders == ["inner"],
        "a listing names what is directly inside the folder, exactly as it was put",
    )?;
    let top = list_all(store, root).await?;
    require(top.objects == ["top"], "the top folder can be listed")
}

async fn paging(store: &dyn Store, folder: &StorePath) -> Checked {
    let names: Vec<_> = (0..120).map(|n| format!("{n:03}")).collect();
    let put = |name: &String| store.put(&folder.child(name), "x".into(), Precondition::Absent);
    for batch in names.chunks(8) {
        for reply in batch.iter().map(put).collect::<Vec<_>>() {
            reply.await?;
        }
    }
    let listed = list_all(store, folder).await?.objects;
    require(listed == names, "the pages hold each object once")
}

async fn slots(slots: Slots) -> Checked {
    let names = ["..", "Save", "a/b", "save", "Сохранение"];
    for name in names {
        for title in ["old", name] {
            let mut game = SaveGame::default();
            game.header.title = title.into();
            // A dropped reply must not cancel or reorder its work.
            drop(slots.save(name, game, SaveOptions::default()));
        }
    }
    let listed = slots.list().await?;
    let titles = (listed.iter()).filter_map(|slot| Some(slot.header.as_ref()?.title.as_str()));
    require(titles.eq(names), "each slot lists with its last save")?;

    slots.delete("save").await?;
    let backups = slots.backups("save").await?;
    let [_, oldest] = &backups[..] else {
        return Err(Violation::Rule("a slot's earlier versions are kept"));
    };
    slots
        .restore(oldest, "save", SaveOptions::default())
        .await?;
    let loaded = slots.load("save", LoadOptions::default()).await?;
    require(loaded.game.header.title == "old", "a backup comes back")
}
