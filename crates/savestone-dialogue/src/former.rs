//! Former names, until their last callers are changed.

pub use crate::{ActionTicket as Ticket, CheckOutcome as Outcome};
