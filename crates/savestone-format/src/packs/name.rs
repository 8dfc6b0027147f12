//! The names of packs. They are numbers, so none can lead outside its folder.

use std::{fmt, str::FromStr};

use crate::PlaythroughId;

/// Random for each program that writes to a folder, so that no two ever make the same pack.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct WriterId(u128);

impl WriterId {
    /// One that no other writer has.
    pub fn random() -> Self {
        Self(PlaythroughId::random().get() >> 32)
    }

    /// The reverse of `Display`.
    pub fn parse(text: &str) -> Option<Self> {
        let id = Self(u128::from_str_radix(text, 16).ok()?);
        (text.len() == 24 && id.to_string() == text).then_some(id)
    }
}

impl fmt::Display for WriterId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:024x}", self.0)
    }
}

/// Names one pack, on every device.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PackName {
    /// The playthrough whose saves share it.
    pub playthrough: PlaythroughId,
    pub(super) id: u128,
}

impl PackName {
    /// The pack that `writer` makes as its `number`th.
    pub fn new(playthrough: PlaythroughId, writer: WriterId, number: u32) -> Self {
        let id = writer.0 << 32 | u128::from(number);
        Self { playthrough, id }
    }

    /// Who made it.
    pub fn writer(self) -> WriterId {
        WriterId(self.id >> 32)
    }

    /// The reverse of `Display`.
    pub fn parse(text: &str) -> Option<Self> {
        let (playthrough, id) = text.split_once('-')?;
        let name = Self {
            playthrough: playthrough.parse().ok()?,
            id: PlaythroughId::from_str(id).ok()?.get(),
        };
        (!text.bytes().any(|byte| byte.is_ascii_uppercase())).then_some(name)
    }

    /// The name of its file.
    pub fn file_name(self) -> String {
        format!("{self}.pack")
    }

    pub(super) fn to_bytes(self) -> Vec<u8> {
        [self.playthrough.get(), self.id]
            .map(u128::to_le_bytes)
            .concat()
    }
}

impl fmt::Display for PackName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{:032x}", self.playthrough, self.id)
    }
}
