use std::{
    sync::{
        Arc, Mutex,
        atomic::{AtomicUsize, Ordering::SeqCst},
    },
    thread::{self, ThreadId},
};

use savestone_contributor::*;

use crate::probe::*;

struct Counting(Arc<AtomicUsize>);

impl Factory for Counting {
    fn id(&self) -> &str {
        "counting"
    }

    fn create(&self) -> Box<dyn Contributor> {
        self.0.fetch_add(1, SeqCst);
        Box::new(Calls::default().probe(required("a")))
    }
}

#[test]
fn each_game_gets_one_instance_of_each_factory() {
    let (registry, made) = (FactoryRegistry::new(), Arc::new(AtomicUsize::new(0)));
    let _kept = registry.register(Counting(made.clone())).unwrap();
    let (mut one, mut two) = (Contributors::new(&registry), Contributors::new(&registry));
    one.get_mut::<Probe>("a").unwrap().payload = b"first game".to_vec();

    drop(register(
        &registry,
        "other",
        Calls::default().probe(required("b")),
    ));
    assert_eq!(payload_of(&mut one, "a"), "first game");
    assert_eq!(payload_of(&mut two, "a"), "a");
    assert_eq!(made.load(SeqCst), 2);
}

#[test]
fn neither_the_registry_nor_a_game_owns_a_factory() {
    let (registry, made) = (FactoryRegistry::new(), Arc::new(AtomicUsize::new(0)));
    let registration = registry.register(Counting(made.clone())).unwrap();
    let mut game = Contributors::new(&registry);
    assert_eq!(captured_ids(&mut game), ["a"]);
    drop(registration);
    assert_eq!(Arc::strong_count(&made), 1);
}

#[test]
fn a_game_follows_factories_that_come_and_go() {
    let calls = Calls::default();
    let mut game = Contributors::default();
    assert!(captured_ids(&mut game).is_empty());
    let registration = register(game.registry(), "f", calls.probe(required("a")));
    assert_eq!(captured_ids(&mut game), ["a"]);
    drop(registration);
    assert!(captured_ids(&mut game).is_empty());
    assert_eq!(calls.take(), ["capture a"]);
}

#[test]
fn a_factory_registered_again_gets_a_fresh_instance() {
    let probe = Calls::default().probe(required("a"));
    let mut game = Contributors::default();
    let first = register(game.registry(), "f", probe.clone());
    game.get_mut::<Probe>("a").unwrap().payload.clear();
    drop(first);
    register(game.registry(), "f", probe).keep_forever();
    assert_eq!(payload_of(&mut game, "a"), "a");
}

#[test]
fn registries_are_independent_values_that_cross_threads() {
    let (mut game, mut other) = (Contributors::default(), Contributors::default());
    let registry = game.registry().clone();
    let probe = Calls::default().probe(required("a"));
    let _kept = std::thread::scope(|s| s.spawn(|| register(&registry, "f", probe)).join().unwrap());
    assert!(captured_ids(&mut other).is_empty());
    assert_eq!(
        std::thread::spawn(move || captured_ids(&mut game))
            .join()
            .unwrap(),
        ["a"]
    );
}

#[test]
fn a_taken_factory_id_is_refused_and_the_first_factory_stays() {
    let mut game = Contributors::default();
    let _kept = register(
        game.registry(),
        "counting",
        Calls::default().probe(required("first")),
    );
    let error = game
        .registry()
        .register(Counting(Arc::default()))
        .unwrap_err();
    assert!(matches!(error.kind, ErrorKind::DuplicateFactory));
    assert_eq!(captured_ids(&mut game), ["first"]);
}

#[test]
fn blank_ids_are_refused() {
    for id in ["", " \t"] {
        let mut game = Contributors::default();
        let probe = Calls::default().probe(required(id));
        let factory = game
            .registry()
            .register_fn(id, || Calls::default().probe(required("a")));
        assert!(matches!(factory.unwrap_err().kind, ErrorKind::BlankId));
        assert!(matches!(
            game.add(probe.clone()).unwrap_err().kind,
            ErrorKind::BlankId
        ));

        let _kept = register(game.registry(), "culprit", probe);
        let error = game.capture(&()).unwrap_err();
        assert!(matches!(error.kind, ErrorKind::BlankId));
        assert_eq!(error.id, "culprit");
    }
}

#[test]
fn schema_zero_fails_every_save_and_load_until_the_factory_leaves() {
    let mut game = Contributors::default();
    let broken = register(
        game.registry(),
        "f",
        Calls::default().probe(Descriptor::new("a", 0)),
    );
    assert!(matches!(
        game.capture(&()).unwrap_err().kind,
        ErrorKind::ZeroSchema
    ));
    assert!(matches!(
        strict(&mut game, []).unwrap_err().kind,
        ErrorKind::ZeroSchema
    ));
    assert!(matches!(
        game.reset(&mut ()).failures[0].kind,
        ErrorKind::ZeroSchema
    ));
    drop(broken);
    assert!(captured_ids(&mut game).is_empty());
}

#[test]
fn two_contributors_with_one_id_name_both_factories_whichever_came_first() {
    for [first, second] in [["x", "y"], ["y", "x"]] {
        let probe = Calls::default().probe(required("a"));
        let mut game = Contributors::default();
        let _kept = register(game.registry(), first, probe.clone());
        assert_eq!(captured_ids(&mut game), ["a"]);
        let intruder = register(game.registry(), second, probe);
        assert_eq!(
            game.capture(&()).unwrap_err().to_string(),
            "contributor `a`: two contributors have this id (from the factories \"x\" and \"y\"); \
             rename or remove one"
        );
        drop(intruder);
        assert_eq!(captured_ids(&mut game), ["a"]);
    }
}

#[test]
fn adding_a_taken_id_adds_nothing() {
    let calls = Calls::default();
    let mut game = calls.game([required("a")]);
    let error = game.add(calls.probe(optional("a"))).unwrap_err();
    assert!(matches!(error.kind, ErrorKind::DuplicateContributor { .. }));
    assert_eq!(captured_ids(&mut game), ["a"]);
}

#[test]
fn an_id_cannot_drift_after_the_instance_joined() {
    let mut game = Calls::default().game([required("a")]);
    game.get_mut::<Probe>("a").unwrap().descriptor.id = "slot-3".into();
    assert_eq!(captured_ids(&mut game), ["a"]);
}

#[test]
fn a_panicking_factory_is_an_error_that_names_it() {
    let mut game = Contributors::default();
    let _kept = game
        .registry()
        .register_fn("f", || -> Probe { panic!("no assets") })
        .unwrap();
    let error = game.listing().unwrap_err();
    assert_eq!(
        error.to_string(),
        "contributor `f`: creation panicked: no assets"
    );
}

#[test]
fn a_factory_may_use_the_registry_while_it_creates() {
    let mut game = Contributors::default();
    let registry = game.registry().clone();
    let create = move || {
        register(&registry, "child", Calls::default().probe(required("b"))).keep_forever();
        Calls::default().probe(required("a"))
    };
    let _kept = game.registry().register_fn("parent", create).unwrap();
    assert_eq!(captured_ids(&mut game), ["a", "b"]);
}

#[test]
fn dropping_a_registration_unregisters_that_factory_and_no_other() {
    let calls = Calls::default();
    let mut game = Contributors::default();
    let [first, second, _third] =
        ["a", "b", "c"].map(|id| register(game.registry(), id, calls.probe(required(id))));
    assert_eq!(captured_ids(&mut game), ["a", "b", "c"]);
    drop(second);
    assert_eq!(captured_ids(&mut game), ["a", "c"]);
    drop(first);
    assert_eq!(captured_ids(&mut game), ["c"]);
}

/// Notes the thread of each callback, in a list that lives as long as someone holds it.
struct Watcher(Arc<Mutex<Vec<ThreadId>>>);

impl Watcher {
    fn note(&self) -> Result<(), BoxError> {
        self.0.lock().unwrap().push(thread::current().id());
        Ok(())
    }
}

impl Contributor for Watcher {
    fn describe(&self) -> Descriptor {
        optional("a")
    }

    fn capture(&mut self, _: &Context) -> Result<Vec<u8>, BoxError> {
        self.note().map(|()| Vec::new())
    }

    fn validate(&self, _: &[u8], _: &Context) -> Result<(), BoxError> {
        self.note()
    }

    fn restore(&mut self, _: &[u8], _: &mut Context) -> Result<(), BoxError> {
        self.note()
    }
}

#[test]
fn callbacks_run_on_the_calling_thread() {
    let (mut game, threads) = (Contributors::default(), Arc::default());
    game.add(Watcher(Arc::clone(&threads))).unwrap();
    let caller = thread::spawn(move || {
        let saved = game.capture(&()).unwrap().records;
        let mut plan = strict(&mut game, saved).unwrap();
        finish(&mut game, &mut plan);
        thread::current().id()
    });
    let caller = caller.join().unwrap();
    assert_eq!(*threads.lock().unwrap(), [caller; 3]);
}

#[test]
fn a_game_owns_its_instance_until_the_game_or_the_factory_goes() {
    let (registry, held) = (FactoryRegistry::new(), Arc::default());
    let weak = Arc::downgrade(&held);
    let registration = registry.register_fn("f", move || Watcher(weak.upgrade().unwrap()));
    let instances = || Arc::strong_count(&held) - 1;
    let [mut one, mut two] = [&registry; 2].map(Contributors::new);
    assert_eq!([&mut one, &mut two].map(captured_ids), [["a"]; 2]);
    assert_eq!(instances(), 2);
    drop(one);
    assert_eq!(instances(), 1);
    drop(registration);
    assert!(captured_ids(&mut two).is_empty());
    assert_eq!(instances(), 0);
}
