//! Groups the problems of many saves, since one change to the game tends to break them all.

const MAX_NAMED: usize = 3;

/// In the order in which they were first met.
#[derive(Default)]
pub(super) struct Causes(Vec<Cause>);

struct Cause {
    key: String,
    /// The problem as the first save has it.
    example: String,
    saves: Vec<String>,
}

impl Causes {
    pub(super) fn add(&mut self, save: String, problem: String) {
        let key = key(&problem);
        match self.0.iter_mut().find(|cause| cause.key == key) {
            Some(cause) if cause.saves.contains(&save) => {}
            Some(cause) => cause.saves.push(save),
            None => self.0.push(Cause {
                key,
                example: problem,
                saves: vec![save],
            }),
        }
    }

    /// One line for each cause, which starts with its saves.
    pub(super) fn lines(self) -> Vec<String> {
        let line = |Cause { example, saves, .. }| match saves.split_at_checked(MAX_NAMED) {
            Some((named, more @ [_, ..])) => {
                format!("{} and {} more: {example}", named.join(", "), more.len())
            }
            _ => format!("{}: {example}", saves.join(", ")),
        };
        self.0.into_iter().map(line).collect()
    }
}

/// The problem without its numbers, which are a save's own values, indices and ids. Digits in
/// quotes or in a word stay, since they are part of a name.
fn key(problem: &str) -> String {
    let (mut key, mut is_quoted, mut is_word) = (String::new(), false, false);
    for character in problem.chars() {
        is_quoted ^= character == '"';
        is_word = character.is_alphabetic()
            || character == '_'
            || (is_word && character.is_ascii_digit());
        if is_quoted || is_word || !matches!(character, '0'..='9' | '-' | '.') {
            key.push(character);
        }
    }
    key
}
