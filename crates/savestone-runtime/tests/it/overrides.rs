//! Models that answer for themselves, where the default asks their object.

use std::time::Duration;

use savestone_runtime::*;
use savestone_serial::BoxError;

use crate::rig::*;

#[derive(Clone, Default)]
struct Answers {
    target_error: Option<&'static str>,
    needs_no_object: bool,
    busy: bool,
    fleeting: bool,
    priority: Option<i32>,
    timeout: Option<Duration>,
}

struct Own(Shared<Answers>, Log);

impl Model<NoWorld> for Own {
    type State = u32;

    fn capture(&mut self, _: &mut Context<'_>) -> Result<u32, BoxError> {
        Ok(5)
    }
    fn restore(&mut self, _: u32, context: &mut Context<'_>) -> Result<(), BoxError> {
        self.1.lock().push(format!("restore {}", context.key()));
        Ok(())
    }
    fn prepare_load_target(
        &mut self,
        _: &u32,
        context: &mut Context<'_>,
    ) -> Result<LoadTarget, BoxError> {
        self.1.lock().push("target".to_owned());
        let answers = self.0.lock();
        match answers.target_error {
            Some(error) => Err(error.into()),
            None if context.has_object() || answers.needs_no_object => Ok(LoadTarget::Ready),
            None => Ok(LoadTarget::Absent),
        }
    }
    fn pre_load(&mut self, _: &mut Context<'_>) -> Result<(), BoxError> {
        self.1.lock().push("pre_load".to_owned());
        Ok(())
    }
    fn is_ready_to_save(&mut self, _: &mut Context<'_>) -> bool {
        !self.0.lock().busy
    }
    fn is_ready_to_load(&mut self, _: &mut Context<'_>) -> bool {
        !self.0.lock().busy
    }
    fn is_persistent(&self, _: &Context<'_>) -> bool {
        !self.0.lock().fleeting
    }
    fn load_priority(&self, context: &Context<'_>) -> i32 {
        let own = context.read(|chest: &Chest| chest.priority);
        self.0.lock().priority.or(own.ok()).unwrap_or(i32::MIN)
    }
    fn timeout(&self, _: &Context<'_>) -> Option<Duration> {
        self.0.lock().timeout
    }
}

/// The chest "own" has the model `Own`.
fn rig_with_own() -> (Rig, Shared<Answers>, Shared<Chest>) {
    let (mut rig, answers, own) = (Rig::new(), Shared::<Answers>::default(), chest("own", 0));
    let (given, log, object) = (answers.clone(), rig.log.clone(), Object::shared(&own));
    rig.listed.lock().push(object.clone());
    let factory = ModelFactory::new("own", move || Own(given.clone(), log.clone()));
    let factory = factory.for_objects(move |other| *other == object);
    rig.manager.register().model(factory).unwrap();
    (rig, answers, own)
}

#[test]
fn the_load_target_is_prepared_before_pre_load() {
    let (mut rig, _answers, _own) = rig_with_own();
    let game = rig.save().0;
    rig.load(&game);
    assert_eq!(rig.hooks(), "target, pre_load, restore own");
}

#[test]
fn a_failing_load_target_fails_only_its_model_and_tells_the_object() {
    let (mut rig, answers, own) = rig_with_own();
    let a = rig.add("a", 1);
    let game = rig.save().0;
    answers.lock().target_error = Some("the cellar is flooded");
    rig.hooks();
    let report = rig.load(&game);
    assert_eq!(kinds(&report), [FailureKind::LoadTarget]);
    let message = report.failed[0].to_string();
    assert!(
        message.contains("\"own\"") && message.contains("flooded"),
        "{message}"
    );
    assert_eq!(own.lock().failure, Some(FailureKind::LoadTarget));
    assert_eq!(
        rig.hooks(),
        "init_from_record a, target, pre_load a, restore a, post_load a"
    );
    assert_eq!(a.lock().loads, 1);
}

#[test]
fn a_model_may_load_a_record_that_has_no_object() {
    let (mut rig, answers, own) = rig_with_own();
    let game = rig.save().0;
    drop(own);
    assert_eq!(rig.load(&game).deferred, 1);
    answers.lock().needs_no_object = true;
    let report = rig.load(&game);
    assert_eq!((report.processed, report.deferred), (1, 0));
}

#[test]
fn a_models_own_priority_and_persistence_overrule_its_objects() {
    let (mut rig, answers, _own) = rig_with_own();
    let _a = rig.add("a", 1);
    let game = rig.save().0;
    for (priority, last) in [(None, "restore own"), (Some(1), "post_load a")] {
        answers.lock().priority = priority;
        rig.load(&game);
        assert!(rig.hooks().ends_with(last), "{priority:?}");
    }
    assert_eq!(gold_in(&game, "own"), Some(5));
    answers.lock().fleeting = true;
    assert_eq!(gold_in(&rig.save().0, "own"), None);
}

#[test]
fn a_model_is_polled_on_every_tick_of_a_save_and_a_load() {
    let (mut rig, answers, _own) = rig_with_own();
    let wait = |rig: &mut Rig| {
        answers.lock().busy = true;
        assert!(rig.frame().is_none() && rig.frame().is_none());
        answers.lock().busy = false;
        rig.frame().unwrap()
    };
    rig.manager.start_save(None);
    let game = unpack(wait(&mut rig)).0;
    rig.start_restore(&game, Tolerance::Strict).unwrap();
    assert_eq!(wait(&mut rig).report.processed, 1);
}

#[test]
fn a_load_times_out_by_the_managers_limit_or_the_models_own_and_tells_the_object() {
    for (timeout, seconds) in [(None, 3), (Some(Duration::from_secs(2)), 2)] {
        let (mut rig, answers, own) = rig_with_own();
        rig.manager.settings_mut().timeout = Duration::from_secs(3);
        own.lock().timeout = Some(Duration::from_secs(1));
        let game = rig.save().0;
        *answers.lock() = Answers {
            busy: true,
            timeout,
            ..Answers::default()
        };
        rig.start_restore(&game, Tolerance::Strict).unwrap();
        rig.frame();
        *rig.now.lock() = Duration::from_secs(seconds - 1);
        assert!(rig.frame().is_none());
        *rig.now.lock() = Duration::from_secs(seconds);
        assert_eq!(kinds(&rig.frame().unwrap().report), [FailureKind::TimedOut]);
        assert_eq!(own.lock().failure, Some(FailureKind::TimedOut));
    }
}

/// Makes its chest when it has none, and leaves every other answer to the defaults.
struct Maker(Shared<Vec<Shared<Chest>>>);

impl Model<NoWorld> for Maker {
    type State = u32;

    fn capture(&mut self, context: &mut Context<'_>) -> Result<u32, BoxError> {
        Ok(context.read(|chest: &Chest| chest.gold)?)
    }
    fn prepare_load_target(
        &mut self,
        _: &u32,
        _: &mut Context<'_>,
    ) -> Result<LoadTarget, BoxError> {
        Ok(LoadTarget::Ready)
    }
    fn pre_load(&mut self, context: &mut Context<'_>) -> Result<(), BoxError> {
        assert!(!context.has_object());
        let made = chest(context.key().as_str(), 0);
        context.bind(Object::shared(&made));
        assert!(context.has_object());
        self.0.lock().push(made);
        Ok(())
    }
    fn restore(&mut self, gold: u32, context: &mut Context<'_>) -> Result<(), BoxError> {
        Ok(context.write(|chest: &mut Chest| chest.gold = gold)?)
    }
}

#[test]
fn models_without_objects_load_by_their_stored_priority_and_may_bind_new_ones() {
    let (mut rig, made) = (Rig::new(), Shared::<Vec<Shared<Chest>>>::default());
    let list = made.clone();
    let factory = ModelFactory::new("maker", move || Maker(list.clone())).for_type::<Chest>();
    rig.manager.register().model(factory).unwrap();
    let chests = [("a", 1, -1), ("b", 2, 9), ("c", 3, 4)].map(|(name, gold, priority)| {
        let chest = rig.add(name, gold);
        chest.lock().priority = priority;
        chest
    });
    let game = rig.save().0;
    drop(chests);
    assert!(rig.load(&game).is_complete());
    let gold: Vec<_> = made.lock().iter().map(|chest| chest.lock().gold).collect();
    assert_eq!(gold, [2, 3, 1]);
}
