//! `recover`: the saves that can be brought back, and bringing one back.

use savestone::store::{Backup, Health};

use super::play::describe;
use crate::{Error, Game, Line, Tone, terminal::quoted};

/// Without a `choice` it lists them, each with the number that picks it.
pub(super) fn run(game: &mut Game, choice: Option<&str>) -> Result<Vec<Line>, Error> {
    let backups = game.recoverable()?;
    let Some(choice) = choice else {
        return Ok(list(&backups));
    };
    let index = choice
        .parse::<usize>()
        .ok()
        .and_then(|it| it.checked_sub(1));
    let Some(backup) = index.and_then(|index| backups.get(index)) else {
        return Err(Error::refused(format!(
            "there is no save number {}; `recover` lists them",
            quoted(choice)
        )));
    };
    game.recover(backup)?;
    let slot = quoted(&backup.slot);
    Ok(vec![
        Tone::Good.line(format!("Recovered {slot}. `continue` loads it.")),
    ])
}

fn list(backups: &[Backup]) -> Vec<Line> {
    if backups.is_empty() {
        return vec![Tone::Plain.line("There is nothing to recover.")];
    }
    let row = |(number, backup): (usize, &Backup)| {
        let (tone, about) = describe(&backup.health, backup.header.as_ref());
        let is_kept = backup.is_kept() && backup.health == Health::Good;
        let why = if is_kept { "kept" } else { "backup" };
        tone.line(format!(
            "{number:4}  {why:6}  {about:38}  {}",
            quoted(&backup.slot)
        ))
    };
    let hint = Tone::Quiet.line("`recover NUMBER` puts one back in its slot.");
    (1..).zip(backups).map(row).chain([hint]).collect()
}
