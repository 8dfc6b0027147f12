//! Random graphs and random choices, with and without a reload at every step.

use proptest::{
    collection::vec,
    prelude::*,
    test_runner::{Config, RngSeed, TestRunner},
};
use savestone_dialogue::*;

const DIALOGUES: u8 = 3;
const NODES: u8 = 8;

/// A node's kind, then the numbers that fill it in.
type Gene = [u8; 5];

fn node_id(n: u8) -> NodeId {
    format!("n{}", n % NODES).into()
}

fn condition(n: u8) -> Condition {
    match n % 3 {
        0 => Condition::Game("even".into()),
        1 => Condition::Visited(node_id(n / 3)),
        _ => !Condition::Visited(node_id(n / 3)),
    }
}

fn node(index: u8, [kind, a, b, c, d]: Gene) -> Node {
    let line = Line::new(format!("line {index}")).by("host");
    let choice = |name, to| Choice::new(format!("{name}{index}"), name, node_id(to));
    let rules = [
        Retry::Never,
        Retry::MaxAttempts(2),
        Retry::UntilSuccess,
        Retry::Always,
    ];
    let retry = rules[usize::from(c) % rules.len()];
    match kind % 12 {
        0 => line.next(node_id(a)).into(),
        1..=3 => line
            .choice(choice("once", a).once())
            .choice(choice("maybe", b).when(condition(c)))
            .next(node_id(d))
            .into(),
        4 => Node::jump(node_id(a)),
        5 => Node::branch(condition(c), node_id(a), node_id(b)),
        6 | 7 => Node::call(format!("d{}", b % DIALOGUES), node_id(a)),
        8 | 9 => Node::check("luck", retry, node_id(a), node_id(b)),
        10 => Node::action(if b % 2 == 0 { "now" } else { "later" }, node_id(a)),
        _ => Node::end(),
    }
}

fn graphs(genes: &[Gene]) -> Option<Graphs> {
    let dialogues = genes.chunks(NODES.into()).enumerate().map(|(d, genes)| {
        let empty = Dialogue::new(format!("d{d}"), "n0").role("host");
        let nodes = genes.iter().zip(0..);
        nodes.fold(empty, |all, (gene, n)| all.node(node_id(n), node(n, *gene)))
    });
    Graphs::new(dialogues).ok()
}

/// Writes down all that the director shows and asks.
#[derive(Default)]
struct Recorder {
    actions: u32,
    transcript: Vec<String>,
}

impl Provider for Recorder {
    fn condition(&self, _: &str, _: &Scene<'_>) -> bool {
        self.actions.is_multiple_of(2)
    }

    fn check(&mut self, _: &str, attempt: Attempt, scene: &Scene<'_>) -> CheckOutcome {
        let entry = format!("{attempt:?} {}", scene.frame().activation_scope());
        self.transcript.push(entry);
        attempt.seed().is_multiple_of(3).into()
    }

    fn action(&mut self, action: &str, _: ActionTicket, scene: &Scene<'_>) -> ActionStatus {
        self.actions += 1;
        let entry = format!("action {action} {}", scene.frame().activation_scope());
        self.transcript.push(entry);
        match action {
            "now" => ActionStatus::Done,
            _ => ActionStatus::Pending,
        }
    }
}

fn reload(director: &Director) -> Director {
    let bytes = director.capture().unwrap().encode().unwrap();
    let mut fresh = Director::new(director.graphs().clone());
    let report = fresh.restore(&Snapshot::decode(bytes).unwrap(), OnMismatch::Refuse);
    let report = report.unwrap();
    assert_eq!(report.warnings, []);
    for role in report.missing_roles {
        fresh.bind(role.as_str(), Participant(1)).unwrap();
    }
    fresh
}

fn step(director: &mut Director, game: &mut Recorder, pick: u8) -> Result<Status, TraversalError> {
    match director.status() {
        Status::Idle => {
            let (dialogue, context) = (format!("d{}", pick % DIALOGUES), format!("c{}", pick % 2));
            director.start(&dialogue, &context, [("host", Participant(1))], game)
        }
        Status::ActionPending(ticket) => director.finish_action(ticket, game),
        _ => {
            let prompt = director.prompt(game)?;
            let entry = format!("{prompt:?} {:?}", director.stack());
            game.transcript.push(entry);
            match usize::from(pick).checked_rem(prompt.choices.len()) {
                Some(index) => {
                    let id = prompt.choices[index].id().clone();
                    director.choose(id.as_str(), game)
                }
                None => director.advance(game),
            }
        }
    }
}

fn play(graphs: &Graphs, picks: &[u8], reloading: bool) -> (Vec<String>, Snapshot) {
    let (mut director, mut game) = (Director::new(graphs.clone()), Recorder::default());
    for &pick in picks {
        if reloading && director.can_capture() {
            director = reload(&director);
        }
        if let Err(error) = step(&mut director, &mut game, pick) {
            use TraversalError::{Runaway, StackOverflow};
            assert!(matches!(error, Runaway { .. } | StackOverflow { .. }));
            game.transcript.push(error.to_string());
            break;
        }
    }
    director.stop();
    (game.transcript, director.capture().unwrap())
}

#[test]
fn reloading_at_every_step_gives_the_same_transcript() {
    let mut runner = TestRunner::new(Config {
        cases: 100,
        rng_seed: RngSeed::Fixed(3),
        failure_persistence: None,
        ..Config::default()
    });
    let genes = vec(any::<Gene>(), usize::from(DIALOGUES * NODES));
    let loadable = genes.prop_filter_map("endless", |genes| graphs(&genes));
    let seen = std::cell::RefCell::new(String::new());
    let result = runner.run(&(loadable, vec(any::<u8>(), 40)), |(graphs, picks)| {
        let straight = play(&graphs, &picks, false);
        prop_assert_eq!(&play(&graphs, &picks, true), &straight);
        seen.borrow_mut().extend(straight.0);
        Ok(())
    });
    result.unwrap();

    // The comparison means little unless play reached sub-dialogues, retries and slow actions.
    for sign in ["/d1#", "number: 2", "action later", "once: true"] {
        assert!(seen.borrow().contains(sign), "no run reached {sign}");
    }
}
