//! The store's four operations, made of requests that may be lost in either direction.

use std::hash::{BuildHasher, RandomState};
use std::ops::Range;
use std::time::Duration;

use bytes::Bytes;
use object_store::path::Path;

use super::bucket::Bucket;
use super::failure::{Failure, Kind};
use crate::{Chunk, Page, PageToken, Precondition, VersionToken};

const FIRST_PAUSE: Duration = Duration::from_millis(100);

/// The tries of one operation.
struct Tries {
    made: u32,
    retries: u32,
    /// An earlier try got no answer, and so may have taken effect.
    in_doubt: bool,
}

impl Tries {
    fn new(bucket: &Bucket) -> Self {
        Self {
            made: 0,
            retries: bucket.options.retries,
            in_doubt: false,
        }
    }

    /// Pauses before the next try, or gives the failure back if there is to be none.
    async fn after(&mut self, failure: Failure) -> Result<(), Failure> {
        if self.made == self.retries || !failure.is_transient() {
            // A conflict promises that nothing was written, but the unanswered try may have landed.
            if self.in_doubt && matches!(failure.kind, Kind::Conflict | Kind::Raced) {
                let doubt = "an answer was lost, and the object has changed since";
                return Err(Failure::new(Kind::Unanswered, doubt));
            }
            return Err(failure);
        }
        tracing::debug!(kind = ?failure.kind, "trying an S3 request again");
        self.in_doubt |= failure.kind == Kind::Unanswered;
        // Jitter keeps many clients from coming back at once.
        let jitter = 0.5 + (random() % 512) as f64 / 1024.0;
        tokio::time::sleep((FIRST_PAUSE * (1 << self.made.min(5))).mul_f64(jitter)).await;
        self.made += 1;
        Ok(())
    }
}

fn random() -> u64 {
    RandomState::new().hash_one(())
}

fn conflict() -> Failure {
    Failure::new(Kind::Conflict, "the object has changed")
}

async fn repeat<T, F>(bucket: &Bucket, attempt: impl Fn(bool) -> F) -> Result<T, Failure>
where
    F: Future<Output = Result<T, Failure>>,
{
    let mut tries = Tries::new(bucket);
    loop {
        match attempt(tries.in_doubt).await {
            Ok(value) => return Ok(value),
            Err(failure) => tries.after(failure).await?,
        }
    }
}

pub(super) async fn list(
    bucket: &Bucket,
    folder: &Path,
    page: Option<PageToken>,
) -> Result<Page, Failure> {
    repeat(bucket, |_| bucket.list(folder, page.clone())).await
}

pub(super) async fn read(
    bucket: &Bucket,
    key: &Path,
    range: Range<u64>,
) -> Result<Option<Chunk>, Failure> {
    repeat(bucket, |_| try_read(bucket, key, range.clone())).await
}

async fn try_read(
    bucket: &Bucket,
    key: &Path,
    range: Range<u64>,
) -> Result<Option<Chunk>, Failure> {
    // HTTP has no empty range, and servers refuse one that is past the end in different ways.
    let mut refused = None;
    if !range.is_empty() {
        match bucket.get(key, range.clone()).await {
            Err(failure) if failure.kind == Kind::Absent => return Ok(None),
            Err(failure) if matches!(failure.kind, Kind::PastEnd | Kind::Other) => {
                refused = Some(failure);
            }
            result => return result.map(Some),
        }
    }
    let Some(head) = bucket.head(key).await? else {
        return Ok(None);
    };
    match refused.filter(|_| range.start < head.size) {
        Some(failure) if failure.kind == Kind::Other => Err(failure),
        Some(_) => Err(Failure::new(Kind::Raced, "the object grew meanwhile")),
        None => Ok(Some(Chunk::new(Bytes::new(), head.size, head.version))),
    }
}

pub(super) async fn put(
    bucket: &Bucket,
    key: &Path,
    bytes: Bytes,
    when: Precondition,
) -> Result<(), Failure> {
    let write_id = &format!("{:016x}{:016x}", random(), random());
    let (bytes, when) = (&bytes, &when);
    repeat(bucket, |in_doubt| async move {
        let Err(failure) = bucket.put(key, bytes.clone(), when, write_id).await else {
            return Ok(());
        };
        // Amazon answers "not found" where a version meets no object.
        let is_gone = failure.kind == Kind::Absent && matches!(when, Precondition::Version(_));
        if failure.kind != Kind::Conflict && !is_gone {
            return Err(failure);
        }
        // The conflict may be with our own earlier try, whose answer was lost.
        if in_doubt
            && let Some(head) = bucket.head(key).await?
            && head.write_id.as_ref() == Some(write_id)
        {
            return Ok(());
        }
        Err(conflict())
    })
    .await
}

pub(super) async fn delete(
    bucket: &Bucket,
    key: &Path,
    version: Option<VersionToken>,
) -> Result<(), Failure> {
    // Servers differ on a condition that meets no object, and some ignore conditions on a delete.
    // Checking the version first makes the former agree, and leaves the latter only a short race.
    if let Some(version) = &version {
        let head = repeat(bucket, |_| bucket.head(key)).await?;
        if head.is_none_or(|head| head.version != *version) {
            return Err(conflict());
        }
    }
    let version = version.as_ref();
    repeat(bucket, |in_doubt| async move {
        let Err(failure) = bucket.delete(key, version).await else {
            return Ok(());
        };
        match failure.kind {
            Kind::Absent if in_doubt || version.is_none() => Ok(()),
            Kind::Conflict if in_doubt && bucket.head(key).await?.is_none() => Ok(()),
            Kind::Absent => Err(conflict()),
            _ => Err(failure),
        }
    })
    .await
}
