//! `cargo xtask check-released`: today's libraries keep the promises of the last release.

mod api;
mod mixed;
mod programs;
mod reexports;
mod release;
mod rollback;
mod rustdoc;
mod tree;
mod verdict;

use self::api::Features;
pub(crate) use self::rustdoc::stand_in_for_rustdoc;
use crate::{
    Result,
    checks::{self, Check},
};

pub(crate) const API: Check<'_> = ("the released API", &|| api::run(Features::All));
pub(crate) const BARE_API: Check<'_> = ("the released API without features", &|| {
    api::run(Features::None)
});
pub(crate) const PROGRAMS: Check<'_> = ("the released programs", &programs::run);
pub(crate) const ROLLBACK: Check<'_> = ("a rollback to the release", &rollback::run);

pub(crate) fn run() -> Result {
    checks::run_all(
        &[API, BARE_API, ROLLBACK, PROGRAMS],
        checks::IfMissing::Fail,
    )
}
