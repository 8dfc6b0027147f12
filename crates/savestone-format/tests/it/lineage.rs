use std::collections::BTreeSet;

use proptest::{prelude::*, sample::Index};
use savestone_format::{Lineage, LineageOrder, PlaythroughId, SaveGame, Summary};

use crate::sample::*;

/// The next save as another process would make it: this one cannot go on with the same run twice.
fn in_a_new_session(parent: &Lineage) -> Lineage {
    let _taken = parent.successor();
    parent.successor()
}

fn through_a_file(lineage: &Lineage) -> Lineage {
    let mut game = SaveGame::default();
    game.header.lineage = lineage.clone();
    read(&write(&game)).unwrap().header.lineage
}

#[test]
fn thousands_of_saves_in_one_session_stay_ahead_and_small() {
    let first = Lineage::default().successor();
    let last = (0..3000).fold(through_a_file(&first), |parent, _| parent.successor());
    assert_eq!(last.compare(&first), LineageOrder::Ahead);
    assert_eq!(first.compare(&last), LineageOrder::Behind);
    assert_eq!(last.generation(), 3001);
    assert!(last.to_string().len() < 30);
}

#[test]
fn history_beyond_the_bound_reads_as_diverged() {
    let first = Lineage::default().successor();
    let last = (1..Lineage::MAX_RUNS).fold(first.clone(), |parent, _| in_a_new_session(&parent));
    assert_eq!(through_a_file(&last).compare(&first), LineageOrder::Ahead);
    let beyond = in_a_new_session(&last);
    assert_eq!(beyond.compare(&first), LineageOrder::Diverged);
    assert_eq!(beyond.compare(&last), LineageOrder::Ahead);

    let mut game = game();
    game.header.lineage = beyond;
    assert!(Summary::needed_len(&write(&game), &Default::default()).unwrap() < Summary::PREFIX_LEN);
}

#[test]
fn a_save_without_history_is_diverged_from_everything() {
    let (none, some) = (Lineage::default(), Lineage::default().successor());
    for (a, b) in [(&none, &none), (&none, &some), (&some, &none)] {
        assert_eq!(a.compare(b), LineageOrder::Diverged);
    }
}

#[test]
fn lineages_and_playthrough_ids_survive_json_as_text() {
    let stamps = (
        in_a_new_session(&Lineage::default().successor()),
        PlaythroughId::random(),
    );
    let json = serde_json::to_string(&stamps).unwrap();
    assert_eq!(json, format!("[\"{}\",\"{}\"]", stamps.0, stamps.1));
    assert_eq!(
        serde_json::from_str::<(Lineage, PlaythroughId)>(&json).unwrap(),
        stamps
    );
    assert_ne!(stamps.1, PlaythroughId::random());
    for text in ["", "x", "1 a", "1 a:0", "1 g:1"] {
        assert!(text.parse::<Lineage>().is_err() && text.parse::<PlaythroughId>().is_err());
    }
}

proptest! {
    #![proptest_config(seeded(50))]

    #[test]
    fn comparison_matches_the_true_ancestry_of_any_branching_history(
        steps in prop::collection::vec((0..4, any::<Index>(), any::<Index>()), 1..40),
    ) {
        let mut saves = vec![(Lineage::default().successor(), BTreeSet::from([0]))];
        for (kind, a, b) in steps {
            let (a, b) = (if kind < 2 { saves.last().unwrap() } else { a.get(&saves) }, b.get(&saves));
            let (lineage, mut ancestors) = match kind {
                0 => (a.0.successor_of_both(&b.0), &a.1 | &b.1),
                _ => (a.0.successor(), a.1.clone()),
            };
            ancestors.insert(saves.len());
            saves.push((lineage, ancestors));
        }
        for (i, (a, of_a)) in saves.iter().enumerate() {
            for (j, (b, of_b)) in saves.iter().enumerate() {
                let expected = match (of_a.contains(&j), of_b.contains(&i)) {
                    (true, true) => LineageOrder::Same,
                    (true, false) => LineageOrder::Ahead,
                    (false, true) => LineageOrder::Behind,
                    (false, false) => LineageOrder::Diverged,
                };
                prop_assert_eq!(a.compare(b), expected);
            }
        }
    }
}
