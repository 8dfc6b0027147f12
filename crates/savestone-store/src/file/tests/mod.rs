//! The real file back end on a disk that loses power, fills up and fails.
//!
//! Run with `--nocapture` to see how many cases each test went through.

mod costs;
mod drives;
mod failures;
mod fake_disk;
mod image;
mod packs;
mod platforms;
mod power_cuts;
mod scenarios;
