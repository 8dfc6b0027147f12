//! A manager with a clock that only tests move, and an object whose model logs every hook.

use std::{cell::Cell, time::Duration};

use savestone_format::SaveGame;
use savestone_runtime::*;
use savestone_serial::{BoxError, ImportReport, Key, ObjectDescription};

pub(crate) type Log = Shared<Vec<String>>;
pub(crate) type Context<'a> = ModelContext<'a, NoWorld>;

#[derive(Default)]
pub(crate) struct Chest {
    pub(crate) name: String,
    pub(crate) gold: u32,
    pub(crate) busy: bool,
    pub(crate) fleeting: bool,
    pub(crate) priority: i32,
    pub(crate) timeout: Option<Duration>,
    pub(crate) panics_in: &'static str,
    pub(crate) signals: bool,
    pub(crate) signal: Option<ReadySignal>,
    pub(crate) loads: u32,
    pub(crate) described: Cell<u32>,
    pub(crate) failure: Option<FailureKind>,
}

impl Saveable for Chest {
    fn describe(&self) -> ObjectDescription {
        self.described.update(|count| count + 1);
        ObjectDescription::new("Chest").with_name(&self.name)
    }
    fn is_persistent(&self) -> bool {
        !self.fleeting
    }
    fn load_priority(&self) -> i32 {
        self.priority
    }
    fn timeout(&self) -> Option<Duration> {
        self.timeout
    }
    fn is_ready_to_save(&self) -> bool {
        !self.busy
    }
    fn is_ready_to_load(&self) -> bool {
        !self.busy
    }
    fn load_failed(&mut self, kind: FailureKind) {
        self.failure = Some(kind);
    }
}

struct ChestModel(Log);

impl ChestModel {
    fn hook(&self, hook: &str, context: &mut Context<'_>) {
        self.0.lock().push(format!("{hook} {}", context.key()));
        assert_ne!(
            context.read(|chest: &Chest| chest.panics_in).ok(),
            Some(hook)
        );
        if hook.starts_with("pre_") && context.read(|chest: &Chest| chest.signals).unwrap_or(false)
        {
            let signal = context.ready_signal();
            context
                .write(|chest: &mut Chest| chest.signal = Some(signal))
                .unwrap();
        }
    }
}

impl Model<NoWorld> for ChestModel {
    type State = u32;

    fn capture(&mut self, context: &mut Context<'_>) -> Result<u32, BoxError> {
        self.hook("capture", context);
        Ok(context.read(|chest: &Chest| chest.gold).unwrap_or(0))
    }
    fn restore(&mut self, gold: u32, context: &mut Context<'_>) -> Result<(), BoxError> {
        self.hook("restore", context);
        if context.has_object() {
            context
                .write(|chest: &mut Chest| (chest.gold, chest.loads) = (gold, chest.loads + 1))?;
        }
        Ok(())
    }
    fn init_new(&mut self, context: &mut Context<'_>) {
        self.hook("init_new", context);
    }
    fn init_from_record(&mut self, _: &u32, context: &mut Context<'_>) {
        self.hook("init_from_record", context);
    }
    fn init_without_object(&mut self, context: &mut Context<'_>) {
        self.hook("init_without_object", context);
    }
    fn reset(&mut self, context: &mut Context<'_>) -> Result<(), BoxError> {
        self.hook("reset", context);
        Ok(())
    }
    fn pre_save(&mut self, context: &mut Context<'_>) -> Result<(), BoxError> {
        self.hook("pre_save", context);
        Ok(())
    }
    fn post_save(&mut self, context: &mut Context<'_>) {
        self.hook("post_save", context);
    }
    fn pre_load(&mut self, context: &mut Context<'_>) -> Result<(), BoxError> {
        self.hook("pre_load", context);
        Ok(())
    }
    fn post_load(&mut self, context: &mut Context<'_>) {
        self.hook("post_load", context);
    }
}

/// A game's own collector.
pub(crate) struct Listed(pub(crate) Shared<Vec<Object<NoWorld>>>);

impl Collector<NoWorld> for Listed {
    fn collect(&mut self, _: Purpose, _: &Host<'_, NoWorld>, objects: &mut Vec<Object<NoWorld>>) {
        objects.extend(self.0.lock().iter().cloned());
    }
}

pub(crate) fn chest(name: &str, gold: u32) -> Shared<Chest> {
    Shared::new(Chest {
        name: name.to_owned(),
        gold,
        ..Chest::default()
    })
}

/// The save of a game with these chests.
pub(crate) fn saved(chests: &[(&str, u32)]) -> SaveGame {
    let mut rig = Rig::new();
    let _chests: Vec<_> = chests
        .iter()
        .map(|&(name, gold)| rig.add(name, gold))
        .collect();
    rig.save().0
}

pub(crate) fn gold_in(game: &SaveGame, name: &str) -> Option<u32> {
    let objects = game
        .objects
        .open(&savestone_format::Limits::default())
        .unwrap();
    Some(savestone_serial::from_bytes(&objects.records.get(name)?.record.bytes).unwrap())
}

pub(crate) fn kinds(report: &ProcessReport) -> Vec<FailureKind> {
    report.failed.iter().map(|failure| failure.kind).collect()
}

pub(crate) fn unpack(finished: Finished) -> (SaveGame, ProcessReport) {
    (
        finished
            .snapshot
            .unwrap()
            .finish(&mut ImportReport::new())
            .unwrap(),
        finished.report,
    )
}

pub(crate) struct Rig {
    pub(crate) manager: Manager<NoWorld>,
    pub(crate) log: Log,
    pub(crate) now: Shared<Duration>,
    pub(crate) listed: Shared<Vec<Object<NoWorld>>>,
    pub(crate) collector: CollectorId,
}

impl Rig {
    pub(crate) fn new() -> Self {
        Self::with_key(Key::new("chest"))
    }

    pub(crate) fn with_key(key: Key<u32>) -> Self {
        let (mut manager, log, now, listed) = (
            Manager::new(),
            Log::default(),
            Shared::<Duration>::default(),
            Shared::default(),
        );
        let time = now.clone();
        manager.settings_mut().clock = Clock::new(move || *time.lock());
        manager.register().model(Self::factory(key, &log)).unwrap();
        let collector = manager.add_collector(Listed(listed.clone()));
        Self {
            manager,
            log,
            now,
            listed,
            collector,
        }
    }

    pub(crate) fn factory(key: Key<u32>, log: &Log) -> ModelFactory<NoWorld> {
        let log = log.clone();
        ModelFactory::new(key, move || ChestModel(log.clone())).for_type::<Chest>()
    }

    pub(crate) fn add(&self, name: &str, gold: u32) -> Shared<Chest> {
        let chest = chest(name, gold);
        self.listed.lock().push(Object::shared(&chest));
        chest
    }

    pub(crate) fn register<T: Saveable>(&mut self, object: &Shared<T>, options: RegisterOptions) {
        self.manager
            .register_object(&mut Host::default(), Object::shared(object), options);
    }

    pub(crate) fn run(&mut self, id: ProcessId) -> Result<Finished, RuntimeError> {
        self.manager.run(&mut Host::default(), id)
    }

    pub(crate) fn save(&mut self) -> (SaveGame, ProcessReport) {
        self.save_part(None)
    }

    pub(crate) fn save_part(
        &mut self,
        part: Option<Selection<NoWorld>>,
    ) -> (SaveGame, ProcessReport) {
        let id = self.manager.start_save(part);
        unpack(self.run(id).unwrap())
    }

    pub(crate) fn start_restore(
        &mut self,
        game: &SaveGame,
        tolerance: Tolerance,
    ) -> Result<ProcessId, RuntimeError> {
        let prepared = self
            .manager
            .prepare(game.clone(), tolerance, Depth::Live)
            .finish()?;
        Ok(self.manager.start_restore(prepared))
    }

    pub(crate) fn try_load(
        &mut self,
        game: &SaveGame,
        tolerance: Tolerance,
    ) -> Result<ProcessReport, RuntimeError> {
        let id = self.start_restore(game, tolerance)?;
        Ok(self.run(id)?.report)
    }

    pub(crate) fn load(&mut self, game: &SaveGame) -> ProcessReport {
        self.try_load(game, Tolerance::Strict).unwrap()
    }

    /// One frame. Gives the result of a process that ended in it.
    pub(crate) fn frame(&mut self) -> Option<Finished> {
        loop {
            match self.manager.tick(&mut Host::default(), Pace::Frame) {
                Step::Boundary(..) => {}
                Step::Finished(_, result) => return Some(*result.unwrap()),
                _ => return None,
            }
        }
    }

    pub(crate) fn hooks(&self) -> String {
        std::mem::take(&mut *self.log.lock()).join(", ")
    }
}
