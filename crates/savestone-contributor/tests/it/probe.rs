//! A contributor that writes down each call, and fails where it is told to.

use std::sync::{Arc, Mutex};

use savestone_contributor::*;

#[derive(Clone, Default)]
pub(crate) struct Calls(Arc<Mutex<Vec<String>>>);

impl Calls {
    pub(crate) fn take(&self) -> Vec<String> {
        std::mem::take(&mut self.0.lock().unwrap())
    }

    pub(crate) fn probe(&self, descriptor: Descriptor) -> Probe {
        let payload = descriptor.id.clone().into_bytes();
        Probe {
            descriptor,
            payload,
            calls: self.clone(),
            faults: Vec::new(),
        }
    }

    /// A game with a well-behaved probe for each descriptor.
    pub(crate) fn game(&self, descriptors: impl IntoIterator<Item = Descriptor>) -> Contributors {
        game_of(
            descriptors
                .into_iter()
                .map(|descriptor| self.probe(descriptor)),
        )
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Fault {
    Fail,
    Panic,
    Warn,
}

#[derive(Clone)]
pub(crate) struct Probe {
    pub(crate) descriptor: Descriptor,
    pub(crate) payload: Vec<u8>,
    calls: Calls,
    faults: Vec<(&'static str, Fault)>,
}

impl Probe {
    pub(crate) fn with(mut self, callback: &'static str, fault: Fault) -> Self {
        self.faults.push((callback, fault));
        self
    }

    /// Like a careless parser, it quotes the payload in whatever it says.
    fn act(&self, callback: &str, payload: &[u8], game: &Context) -> Result<(), BoxError> {
        let text = format!("bad {}", String::from_utf8_lossy(payload));
        for (_, fault) in self.faults.iter().filter(|(name, _)| *name == callback) {
            match fault {
                Fault::Fail => return Err(text.into()),
                Fault::Panic => panic!("{text}"),
                Fault::Warn => game.warn(&text),
            }
        }
        Ok(())
    }

    fn called(&self, callback: &str, payload: &[u8], game: &Context) -> Result<(), BoxError> {
        self.calls
            .0
            .lock()
            .unwrap()
            .push(format!("{callback} {}", self.descriptor.id));
        self.act(callback, payload, game)
    }
}

impl Contributor for Probe {
    fn describe(&self) -> Descriptor {
        self.descriptor.clone()
    }

    fn readiness(&self, game: &Context) -> Readiness {
        match self.act("readiness", b"moment", game) {
            Ok(()) => Readiness::Ready,
            Err(reason) => Readiness::NotReady(reason.to_string()),
        }
    }

    fn capture(&mut self, game: &Context) -> Result<Vec<u8>, BoxError> {
        self.called("capture", &self.payload, game)?;
        Ok(self.payload.clone())
    }

    fn validate(&self, payload: &[u8], game: &Context) -> Result<(), BoxError> {
        self.called("validate", payload, game)
    }

    fn restore(&mut self, payload: &[u8], game: &mut Context) -> Result<(), BoxError> {
        self.called("restore", payload, game)?;
        self.payload = payload.to_vec();
        Ok(())
    }

    fn reset(&mut self, game: &mut Context) -> Result<(), BoxError> {
        self.called("reset", b"", game)
    }
}

pub(crate) fn required(id: &str) -> Descriptor {
    Descriptor::new(id, 1)
}

pub(crate) fn optional(id: &str) -> Descriptor {
    required(id).with_requirement(Requirement::Optional)
}

pub(crate) fn record(descriptor: Descriptor) -> Record {
    Record::new(&descriptor, b"saved".to_vec())
}

pub(crate) fn game_of(probes: impl IntoIterator<Item = Probe>) -> Contributors {
    let mut game = Contributors::default();
    for probe in probes {
        game.add(probe).unwrap();
    }
    game
}

pub(crate) fn register(registry: &FactoryRegistry, factory: &str, probe: Probe) -> Registration {
    registry
        .register_fn(factory, move || probe.clone())
        .unwrap()
}

pub(crate) fn strict(
    game: &mut Contributors,
    records: impl IntoIterator<Item = Record>,
) -> Result<Plan, ContributorError> {
    game.preflight(records, &(), PreflightOptions::default())
}

pub(crate) fn best_effort(
    game: &mut Contributors,
    records: impl IntoIterator<Item = Record>,
) -> Plan {
    game.preflight(records, &(), PreflightOptions::default().best_effort())
        .unwrap()
}

/// Runs all phases, which must succeed.
pub(crate) fn finish(game: &mut Contributors, plan: &mut Plan) {
    for phase in Phase::ALL {
        let outcome = game.restore(plan, phase, &mut ());
        assert!(outcome.failures.is_empty(), "{outcome:?}");
    }
    assert!(plan.is_finished());
}

pub(crate) fn payload_of(game: &mut Contributors, id: &str) -> String {
    String::from_utf8(game.get_mut::<Probe>(id).unwrap().payload.clone()).unwrap()
}

pub(crate) fn captured_ids(game: &mut Contributors) -> Vec<String> {
    game.capture(&())
        .unwrap()
        .records
        .into_iter()
        .map(|record| record.id)
        .collect()
}
