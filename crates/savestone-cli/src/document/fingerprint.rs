//! Tells an edited export from one that was only reformatted.

use std::hash::Hasher;

use indicatif::ProgressBar;
use savestone_format::{
    Compression, Directory, FormatError, Limits, Region, SaveGame, Section, WriteOptions,
};
use savestone_serial::Encoder;
use twox_hash::XxHash3_64;

use crate::rows::Columns;

const BATCH_BYTES: usize = 1 << 16;

/// A hash of what `game` holds, however its blocks are cut and its sections compressed.
///
/// `withheld` payloads are left out, or a short one could be guessed from the hash.
pub(crate) fn fingerprint(
    game: &SaveGame,
    withheld: &[String],
    progress: &ProgressBar,
) -> Result<String, FormatError> {
    let limits = &Limits::default();
    let mut options = WriteOptions::default();
    options.compression = Compression::None;
    let mut hasher = XxHash3_64::new();
    let mut encoder = Encoder::new();

    // All but the components is hashed as the file that it makes.
    let mut rest = game.clone();
    rest.contributors.retain(|id, _| !withheld.contains(id));
    for section in rest.statics.values_mut() {
        *section = section.open(limits)?.into();
    }
    rest.objects = rest.objects.open(limits)?.into();
    let mut directory = Directory::clone(&*game.directory.open(limits)?);
    directory.members.retain(|_, ids| !ids.is_empty());
    rest.directory = Section::new(directory);
    for section in rest.regions.values_mut() {
        let region = section.open(limits)?;
        let columns = Columns::of(&region);
        for row in columns.rows() {
            hasher.write(&row.id.get().to_le_bytes());
            for (block, value) in row.components {
                hasher.write(block.type_name.as_bytes());
                hasher.write(&block.version.to_le_bytes());
                if encoder.byte_len() >= BATCH_BYTES || encoder.push_value(&value).is_err() {
                    hasher.write(&encoder.finish());
                    // This cannot fail: the value came from a block, so it fits in an empty encoder.
                    let _ = encoder.push_value(&value);
                }
            }
            progress.inc(1);
        }
        let raw = columns.raw.into_iter().cloned().collect();
        let mut bare = Region::new(region.members.clone(), raw);
        (bare.registered, bare.data) = (region.registered.clone(), region.data.clone());
        *section = Section::new(bare);
    }
    hasher.write(&encoder.finish());
    hasher.write(&rest.to_bytes(&options)?);
    Ok(format!("xxh3:{:016x}", hasher.finish()))
}
