//! Finding one value of a save as a load would, without reading the rest.

use savestone_format::{Limits, Record, SaveGame, Section};
use savestone_serial::{ImportReport, Migrations, NameKind};

use super::{
    reconcile::reconcile_values,
    records::{open_static, renamed_statics},
    renames::{Chooser, RENAMES},
};
use crate::{RuntimeError, Tolerance};

/// The record that a load would give the value `name`, after its renames, splits and merges.
///
/// `read` gives the static record of one stored name. All its calls are made before this returns.
///
/// # Errors
/// `read` fails, or a split or a merge does.
pub fn find_static<Read, E>(
    name: &str,
    migrations: &Migrations,
    read: impl FnMut(&str) -> Read,
) -> impl Future<Output = Result<Option<(Record, ImportReport)>, E>> + 'static
where
    Read: Future<Output = Result<Option<Record>, E>> + 'static,
    E: From<RuntimeError> + 'static,
{
    let mut sources = migrations.sources_of(name);
    if sources.len() > 1 && migrations.old_names(NameKind::Type).next().is_some() {
        sources.insert(RENAMES);
    }
    let reads: Vec<_> = sources.into_iter().map(read).collect();
    let (name, migrations) = (name.to_owned(), migrations.clone());
    async move {
        let mut game = SaveGame::default();
        for read in reads {
            if let Some(record) = read.await? {
                game.statics
                    .insert(record.type_name.clone(), Section::new(record));
            }
        }
        let (limits, mut notes) = (Limits::default(), ImportReport::new());
        let chooser = Chooser::new(&game, &migrations, &limits);
        let game = reconcile_values(&game, &chooser, &limits, Tolerance::Strict, &mut notes)?;
        let Some(section) = renamed_statics(&game.statics, &migrations).remove(&name) else {
            return Ok(None);
        };
        let record = open_static(&name, &section, &limits)?;
        Ok(Some((Record::clone(&record), notes)))
    }
}
