use savestone_format::*;

use crate::sample::*;

fn rescue(file: &[u8]) -> Result<Salvage, FormatError> {
    salvage(Bytes::copy_from_slice(file), &ReadOptions::default())
}

pub(crate) fn lost(rescued: &Salvage) -> Vec<Part> {
    rescued.lost.iter().map(|loss| loss.part.clone()).collect()
}

fn wiped(mut file: Vec<u8>, part: &Part) -> Vec<u8> {
    let range = range_of(&file, part);
    file[range].fill(0);
    file
}

/// The rescued game loads, and holds the sample's own data for all that is not reported lost.
#[track_caller]
fn assert_faithful(rescued: &Salvage) {
    let got = read(&write(&rescued.game)).unwrap();
    got.verify(&Limits::default()).unwrap();
    let mut expected = game();
    for part in lost(rescued) {
        match part {
            Part::Thumbnail => expected.thumbnail = None,
            Part::Static(name) => drop(expected.statics.remove(&name)),
            Part::Contributor(id) => drop(expected.contributors.remove(&id)),
            Part::Objects => expected.objects = Section::default(),
            Part::Directory => expected.directory = got.directory.clone(),
            Part::Region(name) => {
                expected.regions.remove(&name);
                expected.directory = got.directory.clone();
            }
            Part::Unknown { .. } => expected.unknown.clear(),
            other => panic!("{other} was lost"),
        }
    }
    let relation = got.header.lineage.compare(&expected.header.lineage);
    assert_eq!(
        relation,
        if rescued.is_complete() {
            LineageOrder::Same
        } else {
            LineageOrder::Diverged
        }
    );
    expected.header.lineage = got.header.lineage.clone();
    assert_eq!(got, expected);
}

#[test]
fn an_intact_file_is_rescued_whole() {
    let rescued = rescue(&file()).unwrap();
    assert!(rescued.is_complete() && rescued.unreadable.is_empty());
    assert_eq!(write(&rescued.game), file());
}

#[test]
fn a_flip_in_any_byte_loses_at_most_its_own_section() {
    let file = file();
    let sections = sections(&file);
    for at in 0..file.len() {
        let mut file = file.clone();
        file[at] ^= 1 << (at % 8);
        let rescued = rescue(&file).unwrap();
        let hit = sections
            .iter()
            .filter(|(_, range)| range.contains(&at))
            .map(|(part, _)| part.clone());
        let expected: Vec<_> = hit
            .filter(|part| !matches!(part, Part::Header | Part::Index))
            .collect();
        assert_eq!(lost(&rescued), expected, "byte {at}");
        assert!(rescued.all_losses_known);
        assert!(matches!(&rescued.unreadable[..], [gap] if gap.contains(&(at as u64))));
        assert_faithful(&rescued);
    }
}

#[test]
fn a_cut_at_any_length_loses_exactly_what_follows_it() {
    let file = file();
    let sections = sections(&file);
    let (header, index) = (
        range_of(&file, &Part::Header),
        range_of(&file, &Part::Index),
    );
    for len in 0..file.len() {
        let Ok(rescued) = rescue(&file[..len]) else {
            assert!(len < header.end);
            assert_eq!(rescue(&file[..len]).err(), read(&file[..len]).err());
            continue;
        };
        assert_eq!(rescued.all_losses_known, len >= index.end);
        if rescued.all_losses_known {
            let cut = sections.iter().filter(|(_, range)| range.end > len);
            assert_eq!(
                lost(&rescued),
                cut.map(|(part, _)| part.clone()).collect::<Vec<_>>()
            );
            assert_faithful(&rescued);
        }
    }
}

#[test]
fn the_spare_header_and_index_stand_in_for_a_lost_start() {
    let mut file = file();
    let end = range_of(&file, &Part::Static("clock".into())).end;
    file[..end].copy_from_slice(&noise(end));
    let rescued = rescue(&file).unwrap();
    assert_eq!(
        lost(&rescued),
        [Part::Thumbnail, Part::Static("clock".into())]
    );
    assert_faithful(&rescued);
}

#[test]
fn sections_are_found_again_after_bytes_drop_out_or_creep_in() {
    let end = range_of(&file(), &region_part("cave")).end;
    for (removed, added) in [(10, 0), (1, 33)] {
        let mut file = file();
        file.splice(end - removed - 1..end - 1, noise(added));
        let rescued = rescue(&file).unwrap();
        assert_eq!(lost(&rescued), [region_part("cave")]);
        assert_faithful(&rescued);
    }
}

#[test]
fn with_both_ends_lost_the_directory_still_names_the_lost_regions() {
    let file = file();
    let (start, cave) = (
        range_of(&file, &Part::Index).end,
        range_of(&file, &region_part("cave")),
    );
    let rescued = rescue(&file[start..cave.end]).unwrap();
    assert!(!rescued.all_losses_known);
    assert_eq!(lost(&rescued), [Part::Header, region_part("town")]);
    let versions = &rescued.game.header.versions;
    assert_eq!(
        (
            versions.types["hp"],
            versions.types["gold"],
            versions.contributors["quests"]
        ),
        (2, 5, 3)
    );
    read(&write(&rescued.game))
        .unwrap()
        .verify(&Limits::default())
        .unwrap();
}

#[test]
fn a_lost_region_refuses_the_load_and_is_unvisited_only_once_salvaged() {
    let file = wiped(file(), &region_part("town"));
    assert_eq!(
        read(&file),
        Err(damaged(region_part("town"), Damage::Checksum))
    );

    let directory = rescue(&file)
        .unwrap()
        .game
        .directory
        .open(&Limits::default())
        .unwrap();
    let mut expected = (*game().directory.open(&Limits::default()).unwrap()).clone();
    expected.members.remove("town");
    assert_eq!(*directory, expected);
}

#[test]
fn a_lost_directory_is_rebuilt_without_reusing_ids() {
    let rescued = rescue(&wiped(file(), &Part::Directory)).unwrap();
    let directory = rescued.game.directory.open(&Limits::default()).unwrap();
    let original = game().directory.open(&Limits::default()).unwrap();
    assert_eq!(directory.members, original.members);
    assert!(directory.next_id > original.next_id && directory.live.len() == 2);
}

#[test]
fn a_salvaged_game_has_no_entity_in_two_regions() {
    let limits = Limits::default();
    let mut twice_listed = game();
    let mut directory = Directory::clone(&twice_listed.directory.open(&limits).unwrap());
    directory.members.insert("town".into(), ids([3, 5]));
    twice_listed.directory = Section::new(directory);
    let rescued = rescue(&write(&twice_listed)).unwrap();
    assert_eq!(lost(&rescued), []);
    assert_eq!(rescued.game, game());

    let mut twice_held = game();
    for (name, members) in [("vault", ids([8, 200])), ("wood", ids([3, 10]))] {
        let region = Region::new(members, Vec::new());
        twice_held.regions.insert(name.into(), Section::new(region));
    }
    let rescued = rescue(&wiped(write(&twice_held), &Part::Directory)).unwrap();
    let expected = [Part::Directory, region_part("vault"), region_part("wood")];
    assert_eq!(lost(&rescued), expected);
    rescued.game.verify(&limits).unwrap();
}

#[test]
fn a_section_that_verifies_but_does_not_open_is_lost() {
    let file = crate::forge::edited(&file(), 8, |region| region.set_content(b"nonsense"));
    let rescued = rescue(&file).unwrap();
    assert_eq!(lost(&rescued), [region_part("cave")]);
    assert_faithful(&rescued);
}

#[test]
fn a_save_inside_a_damaged_payload_is_not_taken_for_the_file() {
    let mut outer = SaveGame::default();
    outer.header.title = "outer".into();
    outer.statics.insert(
        "checkpoint".into(),
        Section::new(Record::opaque("save", 1, file())),
    );
    let mut options = WriteOptions::default();
    options.compression = Compression::None;
    let mut file = outer.to_bytes(&options).unwrap();
    let start = range_of(&file, &Part::Static("checkpoint".into())).start;
    file[..start + 4].fill(0);

    let rescued = rescue(&file).unwrap();
    assert_eq!(lost(&rescued), [Part::Static("checkpoint".into())]);
    assert!(rescued.game.header.title == "outer" && rescued.game.regions.is_empty());
}

#[test]
fn the_remains_of_another_save_are_never_mixed_in() {
    let mut older = game();
    older.header.kind = SaveKind::Auto;
    let cut = range_of(&file(), &region_part("town")).start;
    let rescued = rescue(&[&file()[..cut], &write(&older)[cut..]].concat()).unwrap();
    assert_eq!(lost(&rescued).len(), 2);
    assert_faithful(&rescued);
}

#[test]
fn a_foreign_file_has_nothing_to_rescue() {
    assert_eq!(rescue(&noise(2000)).unwrap_err(), FormatError::Foreign);
}
