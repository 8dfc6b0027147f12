//! The contract between [`Slots`](crate::Slots) and a place that holds bytes.

use std::fmt;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use bytes::Bytes;
use futures_util::future::join_all;

use crate::{Pending, StoreError};

/// What every operation returns.
pub type Reply<T> = Pending<Result<T, StoreError>>;

/// A place that holds named objects: a folder, a bucket, a browser's database.
///
/// Each method starts its work and returns at once. Work goes on if its reply is dropped, and ends
/// in bounded time. Calls that overlap may take effect in any order, but each is atomic. The
/// `conformance` feature has a suite that checks a back end against these rules.
///
/// A wrapper is a few lines. This one makes writes slow:
///
/// ```
/// use savestone_store::*;
/// use std::{ops::Range, time::Duration};
///
/// struct Slow(MemoryStore);
///
/// impl Store for Slow {
///     fn put(&self, path: &StorePath, bytes: Bytes, when: Precondition) -> Reply<Durability> {
///         let (inner, path) = (self.0.clone(), path.clone());
///         Pending::spawn(async move {
///             std::thread::sleep(Duration::from_millis(5));
///             inner.put(&path, bytes, when).await
///         })
///     }
///     fn list(&self, folder: &StorePath, page: Option<PageToken>) -> Reply<Page> {
///         self.0.list(folder, page)
///     }
///     fn read(&self, path: &StorePath, range: Range<u64>) -> Reply<Option<Chunk>> {
///         self.0.read(path, range)
///     }
///     fn delete(&self, path: &StorePath, version: Option<VersionToken>) -> Reply<()> {
///         self.0.delete(path, version)
///     }
/// }
///
/// let slots = Slots::new(Slow(MemoryStore::new()));
/// slots.save("quick", Default::default(), SaveOptions::default()).wait()?;
/// # Ok::<(), StoreError>(())
/// ```
pub trait Store: Send + Sync {
    /// One page of what is directly inside `folder`, in any order. A folder that does not exist is
    /// empty. `page` is `None` at first, then the [`Page::next`] of the page before.
    fn list(&self, folder: &StorePath, page: Option<PageToken>) -> Reply<Page>;

    /// The part of an object that lies in `range`, or `None` if there is no such object. A range
    /// may be empty or reach past the end; it then gives fewer bytes, or none.
    fn read(&self, path: &StorePath, range: Range<u64>) -> Reply<Option<Chunk>>;

    /// Writes a whole object, or fails with [`StoreError::Conflict`] if `when` does not hold. Even
    /// after a crash or another error, the object is wholly the old one or wholly the new one.
    fn put(&self, path: &StorePath, bytes: Bytes, when: Precondition) -> Reply<Durability>;

    /// Removes an object. Given a `version`, fails with [`StoreError::Conflict`] unless the object
    /// is there and has it. Without one, removing what is not there succeeds.
    fn delete(&self, path: &StorePath, version: Option<VersionToken>) -> Reply<()>;

    /// Makes the new object `to` from the object `from` without sending its bytes, as a hard link
    /// does. Afterwards a `put` or a `delete` of either leaves the other as it is. It fails with
    /// [`StoreError::Conflict`] if `to` exists.
    ///
    /// `None` means that nothing was made, because the back end cannot do this, or `from` does not
    /// have `version`. The caller then puts a copy. That is the default, so a wrapper should pass
    /// this on.
    fn link(
        &self,
        _from: &StorePath,
        _version: &VersionToken,
        _to: &StorePath,
    ) -> Reply<Option<Durability>> {
        Pending::ready(Ok(None))
    }

    /// Claims `path` for this program until the result is dropped or the program ends, however it ends,
    /// as a file lock does. It never waits. It leaves an empty object there, which `delete` removes.
    ///
    /// This is how others learn that a game which used [packs](crate::Slots::with_packs) has gone.
    /// Without it they wait 14 days. The default is [`Claim::Unsupported`], so a wrapper should pass
    /// this on.
    fn claim(&self, _path: &StorePath) -> Reply<Claim> {
        Pending::ready(Ok(Claim::Unsupported))
    }

    /// Where `path` is in this machine's file system, if the store keeps its objects there as
    /// files. It need not exist. The default is `None`, so a wrapper should pass this on.
    fn local_path(&self, _path: &StorePath) -> Option<PathBuf> {
        None
    }
}

impl<S: Store + ?Sized> Store for Arc<S> {
    fn list(&self, folder: &StorePath, page: Option<PageToken>) -> Reply<Page> {
        S::list(self, folder, page)
    }

    fn read(&self, path: &StorePath, range: Range<u64>) -> Reply<Option<Chunk>> {
        S::read(self, path, range)
    }

    fn put(&self, path: &StorePath, bytes: Bytes, when: Precondition) -> Reply<Durability> {
        S::put(self, path, bytes, when)
    }

    fn delete(&self, path: &StorePath, version: Option<VersionToken>) -> Reply<()> {
        S::delete(self, path, version)
    }

    fn link(
        &self,
        from: &StorePath,
        version: &VersionToken,
        to: &StorePath,
    ) -> Reply<Option<Durability>> {
        S::link(self, from, version, to)
    }

    fn claim(&self, path: &StorePath) -> Reply<Claim> {
        S::claim(self, path)
    }

    fn local_path(&self, path: &StorePath) -> Option<PathBuf> {
        S::local_path(self, path)
    }
}

/// Where an object or folder is in a store: names joined by `/`. It cannot point outside the store.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct StorePath(String);

impl StorePath {
    /// The top folder.
    pub fn root() -> Self {
        Self::default()
    }

    /// The object or folder called `name` inside this folder.
    ///
    /// # Errors
    /// If `name` is empty, `.` or `..`, or holds `/` or NUL, or on Windows `\` or `:`.
    pub fn join(&self, name: &str) -> Result<Self, StoreError> {
        let separates = |c| matches!(c, '/' | '\0') || (cfg!(windows) && matches!(c, '\\' | ':'));
        if matches!(name, "" | "." | "..") || name.contains(separates) {
            return Err(StoreError::InvalidPath { name: name.into() });
        }
        Ok(self.child(name))
    }

    /// Like [`join`](Self::join), unchecked, for names that this crate made or listed.
    pub(crate) fn child(&self, name: &str) -> Self {
        Self(self.prefix() + name)
    }

    /// The path as text, with no `/` at either end. Empty for the top folder.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// What the paths inside this folder start with: empty, or ending in `/`.
    pub fn prefix(&self) -> String {
        self.names().flat_map(|name| [name, "/"]).collect()
    }

    /// The names that make up the path, outermost first.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.split_terminator('/')
    }
}

impl fmt::Display for StorePath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// A back end's own mark for one state of an object, such as an ETag. It changes when the content
/// does; equal content may have an equal token.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct VersionToken(pub String);

/// A back end's own mark for where a listing goes on.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct PageToken(pub String);

/// What must be true for a [`Store::put`] to take effect.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Precondition {
    /// Nothing.
    Always,
    /// There is no such object.
    Absent,
    /// The object is there and has this version.
    Version(VersionToken),
}

impl Precondition {
    /// Whether this holds for an object whose version is `current`, or that is absent.
    pub fn holds(&self, current: Option<&VersionToken>) -> bool {
        match self {
            Self::Always => true,
            Self::Absent => current.is_none(),
            Self::Version(wanted) => current == Some(wanted),
        }
    }
}

/// Part of a folder's content. A back end starts from the default, and sets fields.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Page {
    /// The names of objects, without their folder.
    pub objects: Vec<String>,
    /// The names of folders. One may be repeated on a later page.
    pub folders: Vec<String>,
    /// Set when there may be more.
    pub next: Option<PageToken>,
}

/// Part of an object. All three fields describe the same state of it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Chunk {
    /// The bytes in the range.
    pub bytes: Bytes,
    /// The size of the whole object.
    pub size: u64,
    /// The object's version.
    pub version: VersionToken,
}

impl Chunk {
    /// These bytes, out of an object that has `size` of them in all.
    pub fn new(bytes: impl Into<Bytes>, size: u64, version: VersionToken) -> Self {
        Self {
            bytes: bytes.into(),
            size,
            version,
        }
    }

    /// Cuts `range` out of a whole object, for back ends that cannot read less.
    pub fn of(whole: &Bytes, range: Range<u64>, version: VersionToken) -> Self {
        let clamp = |at| usize::try_from(at).map_or(whole.len(), |at: usize| at.min(whole.len()));
        let start = clamp(range.start);
        let bytes = whole.slice(start..clamp(range.end).max(start));
        Self::new(bytes, whole.len() as u64, version)
    }
}

/// Whether a write that took effect will outlast a power cut.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Durability {
    /// The storage confirmed it.
    Durable,
    /// The new content is in place and readable, but the storage did not confirm it: a power cut
    /// may bring the old content back.
    Unconfirmed,
}

/// The outcome of [`Store::claim`].
#[non_exhaustive]
pub enum Claim {
    /// The caller has it, until this is dropped.
    Held(Box<dyn Send>),
    /// A running program has it.
    Taken,
    /// The back end cannot tell.
    Unsupported,
}

impl fmt::Debug for Claim {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Held(_) => "Held",
            Self::Taken => "Taken",
            Self::Unsupported => "Unsupported",
        })
    }
}

/// Every page of a folder as one, sorted.
pub(crate) async fn list_all(store: &dyn Store, folder: &StorePath) -> Result<Page, StoreError> {
    let mut all = store.list(folder, None).await?;
    while let Some(token) = all.next.take() {
        let page = store.list(folder, Some(token)).await?;
        all.objects.extend(page.objects);
        all.folders.extend(page.folders);
        all.next = page.next;
    }
    all.objects.sort_unstable();
    all.folders.sort_unstable();
    all.folders.dedup();
    Ok(all)
}

/// Reads that are in flight at once, which matters over a network.
const BATCH: usize = 16;

/// Calls `read` for each item, several at a time, and gives the results in order.
pub(crate) async fn read_each<I, T, F>(
    items: impl IntoIterator<Item = I>,
    read: impl Fn(I) -> F,
) -> Result<Vec<T>, StoreError>
where
    F: Future<Output = Result<T, StoreError>>,
{
    let (mut items, mut all) = (items.into_iter().peekable(), Vec::new());
    while items.peek().is_some() {
        for result in join_all(items.by_ref().take(BATCH).map(&read)).await {
            all.push(result?);
        }
    }
    Ok(all)
}
