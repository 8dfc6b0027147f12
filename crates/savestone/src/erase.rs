//! Ending a playthrough for good.

use savestone_format::PlaythroughId;
use savestone_runtime::Pace;
use savestone_store::Reply;

use crate::{Error, Moment, pending::take_result};

/// A request to erase a playthrough. It needs no game, so it can also run while `Saves` is dropped.
pub(crate) struct Erase {
    pub(crate) playthrough: PlaythroughId,
    pub(crate) moment: Moment,
    /// `None` until the first call of `advance`.
    pub(crate) removal: Option<Reply<()>>,
}

impl Erase {
    /// Removes the playthrough's files. Returns `None` until storage has answered.
    pub(crate) fn advance(&mut self, pace: Pace) -> Option<Result<(), Error>> {
        let slots = &self.moment.profile.slots;
        let start = || slots.erase_playthrough(self.playthrough);
        let result = take_result(self.removal.get_or_insert_with(start), pace)?;
        Some(result.map_err(Error::from))
    }
}
