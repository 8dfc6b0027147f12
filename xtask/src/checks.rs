//! Runs a list of checks, and reports on each.

use std::time::Instant;

use crate::{Result, tools::Missing};

pub(crate) type Check<'a> = (&'a str, &'a dyn Fn() -> Result);

/// What becomes of a check whose programs are not installed.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum IfMissing {
    Fail,
    LeaveOut,
}

/// A failure does not stop the rest, so that one run shows all there is to mend.
pub(crate) fn run_all(checks: &[Check<'_>], if_missing: IfMissing) -> Result {
    let (mut failures, mut left_out) = (Vec::new(), Vec::new());
    for (name, check) in checks {
        println!("==> {name}");
        let start = Instant::now();
        let verdict = match check() {
            Ok(()) => "passed",
            Err(error) if if_missing == IfMissing::LeaveOut && error.is::<Missing>() => {
                left_out.push(format!("{name}: {error}"));
                "LEFT OUT"
            }
            Err(error) => {
                failures.push(format!("{name}: {error}"));
                "FAILED"
            }
        };
        println!("==> {name} {verdict} in {:.1?}", start.elapsed());
    }
    for reason in &left_out {
        println!("Left out: {reason}");
    }
    if !failures.is_empty() {
        return Err(failures.join("\nerror: ").into());
    }
    match (checks.len(), left_out.len()) {
        (all, 0) => println!("All {all} checks passed."),
        (all, left_out) => println!("{} checks passed, {left_out} left out.", all - left_out),
    }
    Ok(())
}
