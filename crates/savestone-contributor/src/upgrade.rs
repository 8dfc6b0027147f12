use std::{collections::BTreeMap, fmt};

use crate::{BoxError, Callback, ErrorKind, Exposure};

type Convert = Box<dyn Fn(&[u8]) -> Result<Vec<u8>, BoxError> + Send>;

/// One step that brings an older save's record closer to the current schema.
///
/// A step is a pure function of bytes. It runs before validation, and never sees the game.
///
/// ```
/// use savestone_contributor::{Upgrade, decode_payload, encode_payload};
///
/// let steps = [
///     Upgrade::from_no_record(1, || Ok(encode_payload(&0_u32)?)),
///     Upgrade::from_schema(1, |old| {
///         let checkpoint: u32 = decode_payload(old)?;
///         Ok(encode_payload(&(checkpoint, "Village"))?)
///     }),
/// ];
/// ```
pub struct Upgrade {
    from: Option<u32>,
    to: u32,
    convert: Convert,
}

impl Upgrade {
    /// Turns a payload of `schema` into one of `schema + 1`.
    pub fn from_schema(
        schema: u32,
        convert: impl Fn(&[u8]) -> Result<Vec<u8>, BoxError> + Send + 'static,
    ) -> Self {
        Self {
            from: Some(schema),
            to: schema.saturating_add(1),
            convert: Box::new(convert),
        }
    }

    /// Makes a payload of `schema` for a save from before the contributor existed. Later steps
    /// apply to it, so it stays right when the schema rises.
    pub fn from_no_record(
        schema: u32,
        make: impl Fn() -> Result<Vec<u8>, BoxError> + Send + 'static,
    ) -> Self {
        Self {
            from: None,
            to: schema,
            convert: Box::new(move |_| make()),
        }
    }

    pub(crate) fn apply(&self, payload: &[u8], exposure: Exposure) -> Result<Vec<u8>, ErrorKind> {
        Callback::Upgrade(self.from).run(exposure, || (self.convert)(payload))
    }
}

impl fmt::Debug for Upgrade {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Upgrade")
            .field("from", &self.from)
            .field("to", &self.to)
            .finish()
    }
}

/// Steps by where they start.
#[derive(Debug, Default)]
pub(crate) struct Steps(BTreeMap<Option<u32>, Upgrade>);

impl Steps {
    pub(crate) fn insert(&mut self, step: Upgrade) -> Result<(), ErrorKind> {
        if step.from == Some(0) || step.to == 0 {
            return Err(ErrorKind::ZeroSchema);
        }
        if self.0.contains_key(&step.from) {
            return Err(ErrorKind::DuplicateUpgrade { from: step.from });
        }
        self.0.insert(step.from, step);
        Ok(())
    }
}

/// All steps of one contributor. The game's replace the contributor's own.
pub(crate) struct Chain<'a> {
    pub(crate) game: Option<&'a Steps>,
    pub(crate) own: &'a Steps,
    pub(crate) current: u32,
}

impl<'a> Chain<'a> {
    /// The steps from a record's schema, or from no record, to the current schema.
    pub(crate) fn path(&self, from: Option<u32>) -> Result<Vec<&'a Upgrade>, ErrorKind> {
        let current = self.current;
        let (mut path, saved) = match from {
            Some(saved) => (Vec::new(), saved),
            None => {
                let first = self
                    .step(None)
                    .ok_or(ErrorKind::RequiredContributorMissing)?;
                (vec![first], first.to)
            }
        };
        if saved > current {
            return Err(ErrorKind::SchemaTooNew {
                stored: saved,
                current,
            });
        }
        for schema in saved..current {
            let gap = ErrorKind::SchemaTooOld {
                stored: saved,
                current,
                missing_step: schema,
            };
            path.push(self.step(Some(schema)).ok_or(gap)?);
        }
        Ok(path)
    }

    /// The lowest schema from which steps lead all the way.
    pub(crate) fn oldest(&self) -> u32 {
        let reachable = (1..self.current)
            .rev()
            .take_while(|&from| self.step(Some(from)).is_some());
        reachable.last().unwrap_or(self.current)
    }

    fn step(&self, from: Option<u32>) -> Option<&'a Upgrade> {
        self.game
            .and_then(|steps| steps.0.get(&from))
            .or_else(|| self.own.0.get(&from))
    }
}
