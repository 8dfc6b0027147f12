//! Reading a pack where nothing can wait. A caller asks for the same bodies in each frame, in the same
//! order, until the last has come.

use std::collections::HashMap;

use bytes::Bytes;

use super::error::PackError;
use crate::Pending;

type Running = Pending<Result<Bytes, PackError>>;

#[derive(Debug)]
enum Read {
    Running(Running),
    Done(Bytes),
}

/// By the offset of their bodies.
#[derive(Debug, Default)]
pub(super) struct Reads {
    /// Those that were asked for since the last one began.
    recent: HashMap<u64, Read>,
    earlier: HashMap<u64, Read>,
}

impl Reads {
    /// `None` until the body has come.
    pub(super) fn poll(
        &mut self,
        offset: u64,
        start: impl FnOnce() -> Running,
    ) -> Option<Result<Bytes, PackError>> {
        let known = self.recent.remove(&offset);
        let mut read = known
            .or_else(|| self.earlier.remove(&offset))
            .unwrap_or_else(|| {
                // The caller has just asked again for all that it still needs.
                self.earlier = std::mem::take(&mut self.recent);
                Read::Running(start())
            });
        let body = match &mut read {
            Read::Done(body) => Some(body.clone()),
            Read::Running(running) => match running.poll().transpose() {
                Ok(body) => body,
                Err(error) => return Some(Err(error)),
            },
        };
        self.recent
            .insert(offset, body.clone().map_or(read, Read::Done));
        body.map(Ok)
    }
}
