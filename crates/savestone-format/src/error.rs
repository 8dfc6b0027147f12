use std::fmt;

use crate::{Limit, Part, RegionName};

/// Why a save could not be read or written. Each case calls for a different response.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum FormatError {
    /// The file has no bytes.
    #[error("the save file is empty; restore a backup or load another save")]
    Empty,
    /// The file was never a save of this format.
    #[error("this file is not a Savestone save; check that it is the right file")]
    Foreign,
    /// The file ends early.
    #[error(
        "the save file is cut short: it has {actual} bytes and needs at least {expected}; \
         if it is being copied or synced, let that finish, or else restore a backup"
    )]
    CutShort {
        /// The file's full length, or a lower bound when even that is cut off.
        expected: u64,
        /// The bytes that are there.
        actual: u64,
    },
    /// Some bytes are not what was written.
    #[error("the save is damaged in {part}: {damage}; restore a backup or repair the save")]
    Damaged {
        /// Where the first damage is.
        part: Part,
        /// What is wrong there.
        damage: Damage,
    },
    /// A later build wrote the file. It is intact, and should not be overwritten.
    #[error("the save is too new: {0}; update the game to load it")]
    TooNew(#[from] TooNew),
    /// The save is larger in some way than the [`Limits`](crate::Limits) allow.
    #[error(
        "the save is over a limit in {part}: {found} is more than the {max} that \
         `Limits::{limit}` allows; if the save is genuine, the game must raise that limit"
    )]
    OverLimit {
        /// Where the limit is passed.
        part: Part,
        /// Which limit.
        limit: Limit,
        /// The size or count that was asked for.
        found: u64,
        /// The limit's value.
        max: u64,
    },
    /// The game in memory breaks a rule of the format, so it would not read back.
    #[error("the save was not written, because {part} is not valid: {rule}")]
    Invalid {
        /// Where the rule is broken.
        part: Part,
        /// How it is broken.
        rule: &'static str,
    },
    /// The file is encrypted and no key was given.
    #[error("the save is encrypted and no key was given; open it with the game's key")]
    KeyNeeded,
    /// The file is encrypted with none of the given keys.
    #[error("the save is encrypted with another key; open it with the key that it was saved with")]
    WrongKey,
    /// The game demands encrypted saves, and this one is plain.
    #[error(
        "the save is not encrypted, and this game loads only encrypted saves; \
         `Encryption::accept_plain` allows it"
    )]
    NotEncrypted,
    /// The file is encrypted, and the `encryption` feature is off.
    #[error("the save is encrypted, and this program was built without the `encryption` feature")]
    EncryptionUnsupported,
    /// The system gave no random bytes, without which encrypting is unsafe.
    #[error("the save was not written, because the system gave no random bytes to encrypt it: {0}")]
    NoRandomness(String),
    /// The file is the slot of a packed save, and was given without its folder.
    #[error(
        "this is only the slot file of a save that keeps its regions in packs; load it from its \
         folder, with the `packs` folder beside it, or export the save as one file"
    )]
    NeedsPacks,
    /// A pack cannot be read, and its parity does not help.
    #[error("{0}")]
    Pack(Box<PackFault>),
    /// A region is only in a pack, and this platform cannot wait for storage.
    #[error("the region is being read from its pack; try again in a later frame, or prefetch it")]
    NotInMemory,
}

/// A pack that a save needs, and cannot have.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PackFault {
    /// The name of its file, in the folder `packs`.
    pub file: String,
    /// What is wrong with it.
    pub problem: PackProblem,
    /// The regions that are needed from it, as far as that is known.
    pub regions: Vec<RegionName>,
}

impl PackFault {
    /// A fault whose regions are not known.
    pub fn new(file: impl Into<String>, problem: PackProblem) -> Self {
        Self {
            file: file.into(),
            problem,
            regions: Vec::new(),
        }
    }
}

impl fmt::Display for PackFault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SHOWN: usize = 5;
        write!(f, "the pack {:?} {}", self.file, self.problem)?;
        for (index, name) in self.regions.iter().take(SHOWN).enumerate() {
            let joint = if index == 0 { "; it holds" } else { "," };
            write!(f, "{joint} {}", Part::Region(name.clone()))?;
        }
        match self.regions.len().saturating_sub(SHOWN) {
            0 => Ok(()),
            more => write!(f, " and {more} more"),
        }
    }
}

/// What is wrong with a pack.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum PackProblem {
    /// It is not there. That need not be damage: cloud sync delivers files in any order.
    #[error("is missing, or has not been synced yet")]
    Missing,
    /// It ends early.
    #[error("is cut short")]
    CutShort,
    /// Another file has its name.
    #[error("is not the file that was written under that name")]
    Foreign,
    /// More of it is damaged than its parity can mend.
    #[error("is damaged beyond what its parity can mend")]
    Damaged,
    /// The storage failed, with this message.
    #[error("cannot be read: {0}")]
    Unreadable(String),
}

impl PackProblem {
    /// Whether waiting will not help, so that another save or a salvage is the remedy.
    pub fn is_damage(&self) -> bool {
        matches!(self, Self::CutShort | Self::Foreign | Self::Damaged)
    }
}

impl FormatError {
    /// Whether this was a save and has been harmed, so that a backup or [`salvage`](crate::salvage)
    /// is the remedy: it is empty, cut short or damaged.
    pub fn is_damaged(&self) -> bool {
        match self {
            Self::Pack(fault) => fault.problem.is_damage(),
            _ => matches!(
                self,
                Self::Empty | Self::CutShort { .. } | Self::Damaged { .. }
            ),
        }
    }
}

/// What is wrong with a damaged part.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Damage {
    /// The bytes do not match their checksum.
    #[error("its bytes do not match their checksum")]
    Checksum,
    /// An intact section is here, but not the one that belongs here.
    #[error("its place holds another section, or one from another save")]
    Misplaced,
    /// The part should exist, and does not.
    #[error("it is missing")]
    Missing,
    /// The checksums and the key are right, but the part is not what was encrypted.
    #[error("it was altered after it was encrypted")]
    Altered,
    /// The bytes break a rule of the format.
    #[error("{0}")]
    Malformed(&'static str),
}

impl Damage {
    pub(crate) fn at(self, part: &Part) -> FormatError {
        FormatError::Damaged {
            part: part.clone(),
            damage: self,
        }
    }
}

/// The thing in a save that this build is too old for.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum TooNew {
    /// The file format.
    #[error("its file format is version {stored}, and this build reads up to {current}")]
    Format {
        /// The save's version.
        stored: u32,
        /// This build's version.
        current: u32,
    },
    /// A kind of section that a reader must understand.
    #[error("it depends on a section of kind {kind}, which this build does not know")]
    SectionKind {
        /// The kind's number.
        kind: u32,
    },
    /// A way of compressing.
    #[error("it uses compression method {method}, which this build does not know")]
    Compression {
        /// The method's number.
        method: u8,
    },
    /// The game's data version.
    #[error("its data version is {stored}, and this build's is {current}")]
    Data {
        /// The save's version.
        stored: u32,
        /// This build's version.
        current: u32,
    },
    /// A stored type.
    #[error("its type {name:?} is version {stored}, and this build's is {current}")]
    Type {
        /// The type's stored name.
        name: String,
        /// The save's version.
        stored: u32,
        /// This build's version.
        current: u32,
    },
    /// A contributor's schema.
    #[error("its contributor {id:?} has schema {stored}, and this build's has {current}")]
    Contributor {
        /// The contributor's id.
        id: String,
        /// The save's schema.
        stored: u32,
        /// This build's schema.
        current: u32,
    },
}

/// The rule that every id is below the directory's next id.
pub(crate) const UNISSUED_ID: &str = "it holds an id that was never given out";

/// A failure in code that does not know which part it is working on.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Fault {
    Broken(&'static str),
    Over {
        limit: Limit,
        found: u64,
        max: u64,
    },
    /// A kind of section that this build does not know is needed.
    Needs {
        kind: u32,
    },
}

impl Fault {
    /// Fails with `rule` unless it `holds`.
    pub(crate) fn unless(holds: bool, rule: &'static str) -> Result<(), Self> {
        if holds {
            Ok(())
        } else {
            Err(Self::Broken(rule))
        }
    }

    pub(crate) fn reading(self, part: &Part) -> FormatError {
        match self {
            Self::Broken(rule) => Damage::Malformed(rule).at(part),
            Self::Over { .. } | Self::Needs { .. } => self.writing(part),
        }
    }

    pub(crate) fn writing(self, part: &Part) -> FormatError {
        let part = part.clone();
        match self {
            Self::Broken(rule) => FormatError::Invalid { part, rule },
            Self::Needs { kind } => TooNew::SectionKind { kind }.into(),
            Self::Over { limit, found, max } => FormatError::OverLimit {
                part,
                limit,
                found,
                max,
            },
        }
    }
}
