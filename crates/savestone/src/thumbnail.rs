use std::{
    fmt,
    sync::{Arc, Mutex},
};

use savestone_format::{Limits, Thumbnail};
use savestone_serial::BoxError;
use savestone_store::{Completer, Pending};

use crate::panics::{caught, lock};

/// Room for the two lengths that are stored with a picture.
const FRAMING: usize = 20;

type Outcome = Result<Thumbnail, BoxError>;

/// Where a save's picture comes from. A [`Thumbnail`] converts into one.
///
/// ```
/// use savestone::{SaveRequest, Saves, Slots, Thumbnail, ThumbnailSource};
///
/// let mut saves = Saves::new(Slots::in_memory());
/// let (screenshot, thumbnail) = ThumbnailSource::later();
/// saves.request_save(SaveRequest::quick().with_thumbnail(thumbnail));
/// saves.tick();
///
/// screenshot.send(Ok(Thumbnail::new("image/png", vec![0; 64])));
/// saves.finish();
/// assert!(saves.slots().thumbnail("quick").wait()?.is_some());
/// # Ok::<(), savestone::Error>(())
/// ```
pub struct ThumbnailSource(Picture);

enum Picture {
    Make(Box<dyn FnOnce() -> Outcome + Send>),
    Later(Pending<Outcome>, Delivery),
}

/// Completes a picture that comes later. The game's sender and the timeout share it, and the first
/// of them wins.
#[derive(Clone)]
pub(crate) struct Delivery(Arc<Mutex<Option<Completer<Outcome>>>>);

impl Delivery {
    fn take(&self) -> Option<Completer<Outcome>> {
        lock(&self.0).take()
    }

    /// Lets the save go on without its picture, unless that has come.
    pub(crate) fn close(&self) {
        drop(self.take());
    }
}

impl ThumbnailSource {
    /// Calls `make` off the game thread, after the capture: the place to scale and encode pixels.
    pub fn encode_with(
        make: impl FnOnce() -> Result<Thumbnail, BoxError> + Send + 'static,
    ) -> Self {
        Self(Picture::Make(Box::new(make)))
    }

    /// A picture that comes some frames later, as a screenshot does. The file waits for it until the
    /// [timeout](savestone_runtime::Settings::timeout), a blocking call, or the drop of the sender.
    pub fn later() -> (ThumbnailSender, Self) {
        let (completer, pending) = Pending::channel_or(|| Err("it did not come in time".into()));
        let delivery = Delivery(Arc::new(Mutex::new(Some(completer))));
        (
            ThumbnailSender(delivery.clone()),
            Self(Picture::Later(pending, delivery)),
        )
    }

    pub(crate) fn delivery(&self) -> Option<Delivery> {
        match &self.0 {
            Picture::Make(_) => None,
            Picture::Later(_, delivery) => Some(delivery.clone()),
        }
    }

    pub(crate) async fn get(self, limits: &Limits) -> Outcome {
        let thumbnail = match self.0 {
            Picture::Make(make) => {
                caught("the thumbnail", make).unwrap_or_else(|_| Err("it panicked".into()))
            }
            Picture::Later(pending, _) => pending.await,
        }?;
        // The writer would refuse the whole save for it.
        let size = (thumbnail.bytes.len() + thumbnail.media_type.len() + FRAMING) as u64;
        if size > limits.max_section_bytes {
            return Err("it is larger than `Limits::max_section_bytes` allows".into());
        }
        Ok(thumbnail)
    }
}

impl From<Thumbnail> for ThumbnailSource {
    fn from(thumbnail: Thumbnail) -> Self {
        Self::encode_with(|| Ok(thumbnail))
    }
}

/// Delivers the picture of [`ThumbnailSource::later`], from any thread.
pub struct ThumbnailSender(Delivery);

impl ThumbnailSender {
    /// Delivers the picture, or why there is none. It is ignored if the save has gone on without it.
    pub fn send(self, thumbnail: Result<Thumbnail, BoxError>) {
        if let Some(completer) = self.0.take() {
            completer.complete(thumbnail);
        }
    }
}

impl Drop for ThumbnailSender {
    fn drop(&mut self) {
        self.0.close();
    }
}

impl fmt::Debug for ThumbnailSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ThumbnailSource").finish_non_exhaustive()
    }
}

impl fmt::Debug for ThumbnailSender {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ThumbnailSender").finish_non_exhaustive()
    }
}
