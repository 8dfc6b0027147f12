//! Reads the reports of Rust's test harness, and holds them against the list of wrong tests.

use std::collections::BTreeMap;

use super::release::WrongTest;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Outcome {
    Passed,
    Failed,
    Ignored,
}

/// By the name of the suite and of the test, with a space between them.
pub(super) type Outcomes = BTreeMap<String, Outcome>;

/// A report may cover several runs, as that of doc tests does.
pub(super) fn outcomes(suite: &str, report: &str) -> Outcomes {
    let mut outcomes = Outcomes::new();
    let mut add = |name: &str, outcome| {
        // The harness adds these to a name as it runs the test, but not in its list of failures.
        let modes = [" - should panic", " - compile fail", " - compile"];
        let bare = modes.iter().find_map(|mode| name.strip_suffix(mode));
        outcomes.insert(format!("{suite} {}", bare.unwrap_or(name)), outcome);
    };
    for line in report.lines() {
        match line
            .strip_prefix("test ")
            .and_then(|it| it.split_once(" ... "))
        {
            Some((name, rest)) if rest.starts_with("ignored") => add(name, Outcome::Ignored),
            Some((name, _)) => add(name, Outcome::Passed),
            None => {}
        }
    }
    // A test's child process can write into the lines above, so failures are read from the list
    // that ends a run. A run that crashed has no such list.
    for (end, _) in report.match_indices("\ntest result: FAILED") {
        if let Some((_, list)) = report[..end].rsplit_once("\nfailures:\n") {
            for name in list.lines().filter_map(|line| line.strip_prefix("    ")) {
                add(name, Outcome::Failed);
            }
        }
    }
    outcomes
}

/// Each failure that is not listed, and each line of the list that is not a failure.
pub(super) fn faults(outcomes: &Outcomes, listed: &[WrongTest]) -> Vec<String> {
    let unlisted = outcomes.iter().filter(|(name, outcome)| {
        **outcome == Outcome::Failed && !listed.iter().any(|wrong| wrong.name == *name)
    });
    let stale = listed.iter().filter_map(|WrongTest { name, reason }| {
        let fault = match outcomes.get(*name) {
            None => "does not exist",
            Some(Outcome::Passed) => "passes",
            Some(Outcome::Ignored) => "is not run",
            Some(Outcome::Failed) if reason.trim().is_empty() => "has no reason",
            Some(Outcome::Failed) => return None,
        };
        Some(format!("`{name}` is listed as wrong, but {fault}"))
    });
    let unlisted = unlisted.map(|(name, _)| format!("`{name}` fails"));
    unlisted.chain(stale).collect()
}

#[cfg(test)]
mod tests {
    use super::{WrongTest, faults, outcomes};

    const REPORT: &str = "
running 4 tests
test good ... ok
test slow ... ignored, takes minutes
test bad ... a child's outputFAILED
test calm - should panic ... FAILED

failures:

---- bad stdout ----
    an indented line

failures:
    bad
    calm

test result: FAILED. 1 passed; 2 failed; 1 ignored

running 1 test
test a.md - a (line 3) - compile ... FAILED

failures:

failures:
    a.md - a (line 3)

test result: FAILED. 0 passed; 1 failed; 0 ignored
";

    fn judge(listed: &[(&'static str, &'static str)]) -> Vec<String> {
        let wrong = |&(name, reason)| WrongTest { name, reason };
        faults(
            &outcomes("it", REPORT),
            &Vec::from_iter(listed.iter().map(wrong)),
        )
    }

    #[test]
    fn a_failure_is_a_fault_unless_it_is_listed() {
        let names = ["it a.md - a (line 3)", "it bad", "it calm"];
        assert_eq!(judge(&[]), names.map(|name| format!("`{name}` fails")));
        assert!(judge(&names.map(|name| (name, "why"))).is_empty());
    }

    #[test]
    fn a_listed_test_must_exist_fail_and_have_a_reason() {
        let listed = [
            ("it a.md - a (line 3)", "why"),
            ("it calm", "why"),
            ("it bad", " "),
            ("it good", "why"),
            ("it slow", "why"),
            ("other bad", "why"),
        ];
        let expected = [
            "`it bad` is listed as wrong, but has no reason",
            "`it good` is listed as wrong, but passes",
            "`it slow` is listed as wrong, but is not run",
            "`other bad` is listed as wrong, but does not exist",
        ];
        assert_eq!(judge(&listed), expected);
    }
}
