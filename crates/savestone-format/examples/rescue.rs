//! Writes a save of two regions, damages one, and rescues the rest.
#![allow(clippy::print_stdout)]

use savestone_format::{
    FormatError, Index, Part, ReadOptions, Record, Region, SaveGame, Section, WriteOptions, salvage,
};

fn main() -> Result<(), FormatError> {
    let mut game = SaveGame::default();
    game.header.title = "Before the storm".into();
    for (name, tile) in [("harbour", b'~'), ("hills", b'^')] {
        let mut region = Region::default();
        region.data = vec![Record::opaque("tiles", 1, vec![tile; 64 * 64])];
        game.regions.insert(name.into(), Section::new(region));
    }
    let mut file = game.to_bytes(&WriteOptions::default())?;

    let options = ReadOptions::default();
    for section in Index::read(&file, &options)?.sections() {
        println!(
            "{:>5} bytes stored as {:>3}: {}",
            section.raw_len(),
            section.stored_len(),
            section.part()
        );
        if *section.part() == Part::Region("harbour".into()) {
            file[section.range().end as usize - 1] ^= 1;
        }
    }

    if let Err(error) = SaveGame::from_bytes(file.clone().into(), &options) {
        println!("\nAfter one flipped bit, {error}.\n");
    }
    let rescued = salvage(file.into(), &options)?;
    for loss in &rescued.lost {
        println!("Lost {}", loss.part);
    }
    for name in rescued.game.regions.keys() {
        println!("Rescued region {name:?}");
    }
    Ok(())
}
