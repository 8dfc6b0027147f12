//! The real file back end on a disk that loses power, fills up and fails.
//!
//! Run with `--nocapture` to see how many cases each test went through.

mod drives;
mod failures;
mod fake_disk;
mod platforms;
mod platter;
mod power_cuts;
mod scenes;
