//! When a save was made, and which playthrough it belongs to.

use std::{
    fmt,
    hash::{BuildHasher, RandomState},
    str::FromStr,
    time::Duration,
};

use serde::{Deserialize, Serialize};
use web_time::{SystemTime, UNIX_EPOCH};

/// A moment by the saving machine's clock, for menus. Use [`Lineage`](crate::Lineage) to tell which
/// of two copies is newer.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(transparent)]
pub struct Timestamp(u64);

impl Timestamp {
    /// The present, in a browser too. A clock set before 1970 gives zero.
    pub fn now() -> Self {
        let elapsed = SystemTime::now()
            .duration_since(UNIX_EPOCH)
            .unwrap_or_default();
        Self(u64::try_from(elapsed.as_millis()).unwrap_or(u64::MAX))
    }

    /// The moment this many milliseconds after the start of 1970, UTC.
    pub const fn from_unix_millis(millis: u64) -> Self {
        Self(millis)
    }

    /// Milliseconds since the start of 1970, UTC.
    pub const fn unix_millis(self) -> u64 {
        self.0
    }
}

/// Such as the time at which a file was modified. A time before 1970 gives zero.
impl From<std::time::SystemTime> for Timestamp {
    fn from(time: std::time::SystemTime) -> Self {
        let elapsed = time
            .duration_since(std::time::UNIX_EPOCH)
            .unwrap_or_default();
        Self(u64::try_from(elapsed.as_millis()).unwrap_or(u64::MAX))
    }
}

/// RFC 3339 in UTC, to the second. From the year 10000 on, it is a count of milliseconds.
///
/// ```
/// use savestone_format::Timestamp;
///
/// let saved_at = Timestamp::from_unix_millis(1_700_000_000_999);
/// assert_eq!(saved_at.to_string(), "2023-11-14T22:13:20Z");
/// ```
impl fmt::Display for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // A file may hold any number, and neither RFC 3339 nor every system's time has room for it.
        const YEAR_10000: u64 = 253_402_300_800_000;
        f.pad(&match self.0 {
            millis @ YEAR_10000.. => format!("{millis} ms"),
            millis => {
                let time = std::time::UNIX_EPOCH + Duration::from_millis(millis);
                humantime::format_rfc3339_seconds(time).to_string()
            }
        })
    }
}

/// Tells the saves of one playthrough from those of another. As text it is 32 hex digits.
///
/// The default, zero, means that none was given.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(into = "String", try_from = "String")]
pub struct PlaythroughId(u128);

impl PlaythroughId {
    /// An id for a new game.
    pub fn random() -> Self {
        Self(u128::from(random_u64()) << 64 | u128::from(random_u64()))
    }

    /// The id with this number.
    pub const fn new(number: u128) -> Self {
        Self(number)
    }

    /// The id's number.
    pub const fn get(self) -> u128 {
        self.0
    }
}

impl fmt::Display for PlaythroughId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:032x}", self.0)
    }
}

impl FromStr for PlaythroughId {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let number = u128::from_str_radix(text, 16).ok();
        number
            .filter(|_| text.len() == 32 && !text.starts_with('+'))
            .map(Self)
            .ok_or(ParseError("a playthrough id: 32 hex digits"))
    }
}

impl From<PlaythroughId> for String {
    fn from(id: PlaythroughId) -> Self {
        id.to_string()
    }
}

impl TryFrom<String> for PlaythroughId {
    type Error = ParseError;

    fn try_from(text: String) -> Result<Self, ParseError> {
        text.parse()
    }
}

/// The text is not a [`PlaythroughId`] or [`Lineage`](crate::Lineage).
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("expected {0}")]
pub struct ParseError(pub(super) &'static str);

/// For ids, which must be distinct but need not be secret: a failing system source is no reason to
/// fail a save.
pub(super) fn random_u64() -> u64 {
    getrandom::u64().unwrap_or_else(|_| RandomState::new().hash_one(SystemTime::now()))
}
