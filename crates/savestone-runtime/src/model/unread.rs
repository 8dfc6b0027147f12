//! Values that no load has read, because the game had not declared them, and what the game has lost
//! by replacing them.

use std::{collections::BTreeSet, sync::Arc};

use savestone_format::Record;
use savestone_serial::{Code, ImportReport, Migrations, Severity};

use crate::{RuntimeError, schema::Schema};

#[derive(Default)]
pub(crate) struct UnreadValues {
    names: BTreeSet<String>,
    /// For the report of the next save.
    pub(crate) losses: ImportReport,
}

impl UnreadValues {
    pub(crate) fn extend(&mut self, names: impl IntoIterator<Item = String>) {
        self.names.extend(names);
    }

    /// Notes what `schema` cannot read of the `stored` record, which a value of that schema is
    /// about to replace. Only the first replacement of a loaded record can lose anything.
    pub(super) fn note_replacing(
        &mut self,
        schema: &Schema,
        stored: impl FnOnce() -> Result<Option<Arc<Record>>, RuntimeError>,
        migrations: &Migrations,
    ) {
        let (name, mut notes) = (&*schema.name, ImportReport::new());
        if !self.names.remove(name) {
            return;
        }
        let decode = |record: Arc<Record>| schema.decode_static(migrations, &record, &mut notes);
        let text = match stored().and_then(|record| record.map(decode).transpose()) {
            Ok(_) if notes.is_clean() => return,
            Ok(_) => "replaces a stored value that this build reads only in part".to_owned(),
            Err(error) => format!("replaces a stored value that this build cannot read: {error}"),
        };
        self.losses.add_warning(Code::NOT_LOADED, name, text);
        // An error would mark the save as incomplete, and it holds all that the game has.
        for message in notes.messages() {
            if message.severity != Severity::Info {
                let mut warning = message.clone();
                warning.severity = Severity::Warning;
                self.losses.add(warning);
            }
        }
    }
}
