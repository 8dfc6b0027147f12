use std::collections::BTreeSet;

use proptest::prelude::*;
use savestone_format::*;

use crate::sample::*;

/// Unions of evenly spaced runs, so that both long stretches and lone ids occur.
pub(crate) fn id_sets() -> impl Strategy<Value = BTreeSet<u64>> {
    prop::collection::vec((1..2000u64, 1..5u64, 1..30u64), 0..25).prop_map(|runs| {
        let run = |(start, step, count)| (0..count).map(move |n: u64| start + step * n);
        runs.into_iter().flat_map(run).collect()
    })
}

fn is_written(members: &BTreeSet<u64>, in_block: &BTreeSet<u64>) -> bool {
    let region = Region::new(
        ids(members.iter().copied()),
        vec![block("hp", ids(in_block.iter().copied()), "")],
    );
    Section::new(region).pack(&WriteOptions::default()).is_ok()
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn a_list_behaves_like_the_set_of_its_ids(set in id_sets()) {
        let list = ids(set.iter().copied());
        prop_assert!(list.iter().map(PersistentId::get).eq(set.iter().copied()));
        prop_assert_eq!((list.len(), list.iter().len()), (set.len(), set.len()));
        prop_assert_eq!(list.last().map(PersistentId::get), set.last().copied());
        for number in 1..2200 {
            prop_assert_eq!(list.contains(id(number)), set.contains(&number));
        }
        prop_assert_eq!(ids(set.iter().chain(set.iter().rev()).copied()), list);
    }

    #[test]
    fn a_block_is_valid_exactly_when_its_ids_are_members(
        members in id_sets(),
        others in id_sets(),
        victim in any::<prop::sample::Index>(),
        spread in prop::sample::select(&[1u64, 1 << 40][..]),
    ) {
        let [members, others] = [members, others].map(|set| set.iter().map(|id| id * spread).collect::<BTreeSet<_>>());
        let mut all: BTreeSet<_> = members.union(&others).copied().collect();
        prop_assert!(is_written(&all, &others));
        prop_assert_eq!(is_written(&members, &others), others.is_subset(&members));
        if !others.is_empty() {
            all.remove(others.iter().nth(victim.index(others.len())).unwrap());
            prop_assert!(!is_written(&all, &others));
        }
    }
}

#[test]
fn the_highest_ids_survive_a_file() {
    let members = ids([1, 1 << 63, u64::MAX - 1, u64::MAX]);
    let section = Section::new(Region::new(members.clone(), Vec::new()));
    section.pack(&WriteOptions::default()).unwrap();
    assert_eq!(section.open(&Limits::default()).unwrap().members, members);
    assert!(members.contains(id(u64::MAX)) && !members.contains(id(2)));
}

#[test]
fn evenly_spaced_ids_take_a_few_bytes() {
    let section = Section::new(Region::new(ids((5..300_000).step_by(3)), Vec::new()));
    section.pack(&WriteOptions::default()).unwrap();
    assert!(section.packed_len().unwrap() < 16);
}
