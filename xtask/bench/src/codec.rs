//! The value format with LZ4 against bare postcard, on plain structs and one core.

use lz4_flex::{compress_prepend_size as compress, decompress_size_prepended as decompress};
use savestone::{ImportReport, Key, Migrations, serial::Encoder};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::{
    Result,
    measure::{Figures, race, rounds_for, timed},
    village::{Health, Inventory, Mind, Pose, Village},
};

/// As many as the runtime puts in a block.
const BLOCK_VALUES: usize = 4096;

type Blocks = Vec<Vec<u8>>;

#[derive(PartialEq, Serialize, Deserialize)]
struct Columns(Vec<Pose>, Vec<Health>, Vec<Inventory>, Vec<Mind<usize>>);

pub fn run(village: &Village, figures: &mut Figures) -> Result {
    let all = || village.0.iter().cloned();
    let columns = Columns(
        all().map(|villager| villager.pose).collect(),
        all().map(|villager| villager.health).collect(),
        all().filter_map(|villager| villager.inventory).collect(),
        all().filter_map(|villager| villager.mind).collect(),
    );
    let write = || -> Result<_> {
        let encoder = &mut Encoder::new();
        Ok([
            write(encoder, &columns.0)?,
            write(encoder, &columns.1)?,
            write(encoder, &columns.2)?,
            write(encoder, &columns.3)?,
        ])
    };
    let write_postcard = || Ok(postcard::to_stdvec(&columns)?);
    let (ours, theirs) = (write()?, write_postcard()?);
    let mut read = || {
        let (sample, (poses, healths, inventories, minds)) = timed(|| {
            Ok((
                read(&ours[0])?,
                read(&ours[1])?,
                read(&ours[2])?,
                read(&ours[3])?,
            ))
        })?;
        same(
            &Columns(
                poses.concat(),
                healths.concat(),
                inventories.concat(),
                minds.concat(),
            ),
            &columns,
        )
        .map(|()| sample)
    };
    let mut read_postcard = || {
        let (sample, found) = timed(|| Ok(postcard::from_bytes(&theirs)?))?;
        same(&found, &columns).map(|()| sample)
    };

    let rounds = rounds_for(village.0.len());
    let [ours, bare, packed] = race(
        rounds,
        [
            &mut || Ok(timed(write)?.0),
            &mut || Ok(timed(write_postcard)?.0),
            &mut || Ok(timed(|| Ok(compress(&write_postcard()?)))?.0),
        ],
    )?;
    figures.set("codec_write_vs_postcard", ours.wall / bare.wall);
    figures.set("codec_write_vs_postcard_lz4", ours.wall / packed.wall);
    let [ours, bare] = race(rounds, [&mut read, &mut read_postcard])?;
    figures.set("codec_read_vs_postcard", ours.wall / bare.wall);
    Ok(())
}

pub fn same<T: PartialEq>(found: &T, saved: &T) -> Result {
    if found == saved {
        Ok(())
    } else {
        Err("a load did not give back what was saved".into())
    }
}

fn write<T: Serialize>(encoder: &mut Encoder, values: &[T]) -> Result<Blocks> {
    let block = |values: &[T]| {
        values.iter().try_for_each(|value| encoder.push(value))?;
        Ok(compress(&encoder.finish()))
    };
    values.chunks(BLOCK_VALUES).map(block).collect()
}

fn read<T: DeserializeOwned>(blocks: &Blocks) -> Result<Vec<Vec<T>>> {
    let (migrations, key, mut report) = (
        Migrations::new(),
        Key::new("component"),
        ImportReport::new(),
    );
    blocks
        .iter()
        .map(|block| Ok(migrations.read_all(&key, 1, &decompress(block)?, &mut report)?))
        .collect()
}
