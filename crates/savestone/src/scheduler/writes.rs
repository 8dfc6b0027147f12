//! The saves that are being written in the background.

use std::{collections::VecDeque, time::Duration};

use savestone_runtime::{Engine, Pace};
use savestone_store::Pending;

use super::saved;
use crate::{
    Error, RequestId, ThumbnailSource,
    pending::take_result,
    save::{Done, Job},
    state::State,
    thumbnail::Delivery,
};

struct Write {
    id: RequestId,
    result: Pending<Result<Done, Error>>,
    /// A thumbnail that the game has yet to send, and when to give up on it.
    thumbnail: Option<(Delivery, Duration)>,
}

/// The saves that are being written, oldest first. Each reaches storage after the one before it.
#[derive(Default)]
pub(super) struct Writes {
    running: VecDeque<Write>,
    /// Completes when the newest write has ended.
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
        let thumbnail = job.thumbnail.as_ref().and_then(ThumbnailSource::delivery);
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
            thumbnail: thumbnail.map(|delivery| (delivery, thumbnail_deadline)),
        });
    }

    /// Turns the writes that have ended into events, and says whether that was all of them.
    pub(super) fn collect<E: Engine>(&mut self, state: &mut State<E>, pace: Pace) -> bool {
        self.give_up_on_thumbnails(match pace {
            Pace::Frame => state.now(),
            Pace::Blocking => Duration::MAX,
        });
        while let Some(write) = self.running.front_mut()
            && let Some(result) = take_result(&mut write.result, pace)
        {
            let result = result.map(|Done { report, checkpoint }| {
                state.checkpoints.extend(checkpoint);
                report
            });
            state.events.push(saved(write.id, result));
            self.running.pop_front();
        }
        self.is_empty()
    }

    fn give_up_on_thumbnails(&self, now: Duration) {
        let overdue = self
            .running
            .iter()
            .filter_map(|write| write.thumbnail.as_ref())
            .filter(|(_, deadline)| now >= *deadline);
        overdue.for_each(|(delivery, _)| delivery.close());
    }

    /// Waits for every write, where the platform can wait.
    pub(super) fn close(&mut self) {
        self.give_up_on_thumbnails(Duration::MAX);
        for mut write in self.running.drain(..) {
            if let Some(Err(error)) = take_result(&mut write.result, Pace::Blocking) {
                tracing::error!(%error, "a save failed while the game was closing");
            }
        }
    }
}
