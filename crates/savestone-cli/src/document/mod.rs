//! The JSON document that holds a whole save. `docs/cli.md` describes it.

mod export;
mod fingerprint;
mod header;
mod import;
mod records;
mod regions;
mod types;

pub(crate) use self::{
    export::export,
    fingerprint::fingerprint,
    header::header_to_json,
    import::{Imported, import},
    records::payload_value,
};

/// The first key, whose value is the version of this document's layout.
const SIGNATURE: &str = "savestone_export";
const VERSION: u32 = 1;
/// The key of the region whose name is empty.
const GLOBAL: &str = "$global";
/// A placed entity's key, among its components.
const PLACED_KEY: &str = "$key";
/// Ends a document that is not all ASCII. A tool that reads UTF-8 as a code page garbles this along
/// with the save's text, and leaves valid JSON. Unicode normalisation leaves it alone.
const ENCODING_CHECK: &str = "ø✓";
