//! Writes a large save, for measuring the commands: `big_save FILE [ENTITIES] [REGIONS]`.

use std::{env, error::Error, fs};

use savestone_format::{
    Block, Directory, IdList, PersistentId, Record, Region, SaveGame, Section, WriteOptions,
};
use savestone_serial::Encoder;
use serde::Serialize;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

#[derive(Serialize)]
struct Transform {
    position: [f32; 3],
    rotation: [f32; 4],
}

#[derive(Serialize)]
struct Health {
    now: u32,
    max: u32,
}

#[derive(Serialize)]
enum Task {
    Idle,
    Follow { target: u64 },
}

fn block<T: Serialize>(name: &str, ids: &[u64], value: impl Fn(u64) -> T) -> Result<Block> {
    let mut encoder = Encoder::new();
    ids.iter().try_for_each(|&id| encoder.push(&value(id)))?;
    Ok(Block::new(
        id_list(ids),
        Record::values(name, 1, encoder.finish()),
    ))
}

fn id_list(ids: &[u64]) -> IdList {
    ids.iter().copied().filter_map(PersistentId::new).collect()
}

fn region(ids: &[u64]) -> Result<Region> {
    let noise = |seed: u64| seed.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 44;
    let mut region = Region::new(id_list(ids), Vec::new());
    for ids in ids.chunks(4096) {
        region.blocks.extend([
            block("transform", ids, |id| Transform {
                position: [1, 2, 3].map(|axis| noise(id * axis) as f32 / 997.0),
                rotation: [0.0, 0.0, 0.0, 1.0],
            })?,
            block("health", ids, |id| Health {
                now: noise(id) as u32 % 100,
                max: 100,
            })?,
            block("name", ids, |id| format!("Villager {}", noise(id) % 500))?,
            block("task", ids, |id| {
                if id % 3 == 0 {
                    Task::Follow { target: id - 1 }
                } else {
                    Task::Idle
                }
            })?,
        ]);
    }
    Ok(region)
}

fn main() -> Result<()> {
    let path = env::args()
        .nth(1)
        .ok_or("usage: big_save FILE [ENTITIES] [REGIONS]")?;
    let number = |index, default| {
        env::args()
            .nth(index)
            .map_or(Ok(default), |it| it.parse::<usize>())
    };
    let (entities, regions) = (number(2, 1_000_000)?, number(3, 1)?);
    let ids: Vec<u64> = (1..=entities as u64).collect();
    let mut game = SaveGame::default();
    let mut directory =
        Directory::new(PersistentId::new(entities as u64 + 1).ok_or("too many entities")?);
    for (index, ids) in ids
        .chunks(entities.div_ceil(regions.max(1)).max(1))
        .enumerate()
    {
        let name = format!("cell {index}");
        directory.members.insert(name.as_str().into(), id_list(ids));
        game.regions.insert(name.into(), Section::new(region(ids)?));
    }
    game.directory = Section::new(directory);
    Ok(fs::write(path, game.to_bytes(&WriteOptions::default())?)?)
}
