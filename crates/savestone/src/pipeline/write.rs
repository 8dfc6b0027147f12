//! The saves that are being written in the background.

use std::{collections::VecDeque, time::Duration};

use savestone_runtime::{Engine, Pace};
use savestone_store::Pending;

use super::{
    job::{Done, Job},
    saved, settle,
};
use crate::{Error, RequestId, Saves, ThumbnailSource, thumbnail::Mailbox};

struct Write {
    id: RequestId,
    result: Pending<Result<Done, Error>>,
    /// A thumbnail that the game has yet to send, and when to give up on it.
    thumbnail: Option<(Mailbox, Duration)>,
}

/// The saves that are being written, oldest first. Each reaches storage after the one before it.
#[derive(Default)]
pub(super) struct Writes {
    running: VecDeque<Write>,
    last_ended: Option<Pending<()>>,
}

impl Writes {
    pub(super) fn is_empty(&self) -> bool {
        self.running.is_empty()
    }

    pub(super) fn contains(&self, id: RequestId) -> bool {
        self.running.iter().any(|write| write.id == id)
    }

    pub(super) fn start(&mut self, id: RequestId, job: Job, thumbnail_deadline: Duration) {
        let thumbnail = job.thumbnail.as_ref().and_then(ThumbnailSource::mailbox);
        let (ending, ended) = Pending::channel_or(|| ());
        let earlier = self.last_ended.replace(ended);
        let result = Pending::spawn(async move {
            // Dropping it lets the next save go on, however this one ends.
            let _ending = ending;
            job.run(earlier).await
        });
        self.running.push_back(Write {
            id,
            result,
            thumbnail: thumbnail.map(|mailbox| (mailbox, thumbnail_deadline)),
        });
    }

    fn give_up_on_thumbnails(&self, now: Duration) {
        let overdue = self
            .running
            .iter()
            .filter_map(|write| write.thumbnail.as_ref())
            .filter(|(_, deadline)| now >= *deadline);
        overdue.for_each(|(mailbox, _)| mailbox.close());
    }

    /// Waits for every write, where the platform can wait.
    pub(super) fn close(&mut self) {
        self.give_up_on_thumbnails(Duration::MAX);
        for write in self.running.drain(..) {
            if let Ok(Err(error)) = settle(write.result, Pace::Blocking) {
                tracing::error!(%error, "a save failed while the game was closing");
            }
        }
    }
}

impl<E: Engine> Saves<E> {
    /// Turns the writes that have ended into events, and says whether that was all of them.
    pub(super) fn collect_writes(&mut self, pace: Pace) -> bool {
        let writes = &mut self.schedule.writes;
        writes.give_up_on_thumbnails(match pace {
            Pace::Frame => self.manager.settings().clock.now(),
            Pace::Blocking => Duration::MAX,
        });
        while let Some(write) = writes.running.pop_front() {
            let written = match settle(write.result, pace) {
                Ok(written) => written,
                Err(result) => {
                    writes.running.push_front(Write { result, ..write });
                    return false;
                }
            };
            let report = written.map(|Done { report, checkpoint }| {
                self.checkpoints.extend(checkpoint);
                report
            });
            self.schedule.events.push(saved(write.id, report));
        }
        true
    }
}
