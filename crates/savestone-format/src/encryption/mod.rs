//! Optional authenticated encryption.
//!
//! The settings exist in every build, so that other crates need no feature of their own to pass
//! them on. Only the `encryption` feature can make a key.

#[cfg_attr(not(feature = "encryption"), path = "no_key.rs")]
mod key;

use bytes::Bytes;
pub use key::EncryptionKey;

use crate::{Damage, FormatError, Part};

const KEY_ID_LEN: usize = 8;
const NONCE_LEN: usize = 24;
const TAG_LEN: usize = 16;
/// An envelope is the key's id, the nonce and the tag, and then the message.
const ENVELOPE_LEN: usize = KEY_ID_LEN + NONCE_LEN + TAG_LEN;

/// The keys of a game, and what it encrypts. The same value serves for writing and for reading.
///
/// The cipher is XChaCha20-Poly1305. A key that ships inside a game can be extracted from it, so
/// this stops casual editing and reading, and not a determined player. Section names and sizes, and
/// the header's versions, lineage, playthrough id, time and kind stay readable, though they cannot
/// be changed unnoticed.
#[cfg_attr(feature = "encryption", doc = "\n```")]
#[cfg_attr(not(feature = "encryption"), doc = "\n```ignore")]
/// use savestone_format::{Encryption, EncryptionKey, ReadOptions, SaveGame, WriteOptions};
///
/// let mut options = WriteOptions::default();
/// options.encryption = Some(Encryption::new(EncryptionKey::new([7; 32])));
/// let file = SaveGame::default().to_bytes(&options)?;
/// SaveGame::from_bytes(file.into(), &ReadOptions::from(&options))?;
/// # Ok::<(), savestone_format::FormatError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Encryption {
    current: EncryptionKey,
    old: Vec<EncryptionKey>,
    pub(crate) seals_header: bool,
    pub(crate) accepts_plain: bool,
}

impl Encryption {
    /// Writes with `key`, and reads only what was written with it.
    pub fn new(key: EncryptionKey) -> Self {
        Self {
            current: key,
            old: Vec::new(),
            seals_header: false,
            accepts_plain: false,
        }
    }

    /// Also reads what was written with `key`. The next save uses the current key throughout.
    #[must_use]
    pub fn with_old_key(mut self, key: EncryptionKey) -> Self {
        self.old.push(key);
        self
    }

    /// Also encrypts the thumbnail, title, level, play time, game version and content list, which
    /// are otherwise readable without the key.
    #[must_use]
    pub fn seal_header(mut self) -> Self {
        self.seals_header = true;
        self
    }

    /// Also reads files that are not encrypted, such as those of an earlier release. Anyone can
    /// then write a save that the game loads.
    #[must_use]
    pub fn accept_plain(mut self) -> Self {
        self.accepts_plain = true;
        self
    }

    pub(crate) fn key_id(&self) -> [u8; KEY_ID_LEN] {
        self.current.id()
    }

    /// Puts `message` in an envelope that opens only in the same `context`.
    pub(crate) fn wrap(
        &self,
        protection: Protection,
        context: &[u8],
        message: &[Bytes],
    ) -> Result<Bytes, FormatError> {
        let nonce: [u8; NONCE_LEN] = secure_random()?;
        let len = message.iter().map(Bytes::len).sum::<usize>();
        let mut envelope = Vec::with_capacity(ENVELOPE_LEN + len);
        envelope.extend(self.current.id());
        envelope.extend(nonce);
        envelope.extend([0; TAG_LEN]);
        message
            .iter()
            .for_each(|piece| envelope.extend_from_slice(piece));
        let (front, message) = envelope.split_at_mut(ENVELOPE_LEN);
        let tag = match protection {
            Protection::Encrypted => self.current.encrypt(&nonce, context, message),
            _ => self
                .current
                .encrypt(&nonce, &[context, message].concat(), &mut []),
        };
        let rule = "a section is too large to encrypt";
        let tag = tag.ok_or(FormatError::Invalid {
            part: Part::File,
            rule,
        })?;
        front[KEY_ID_LEN + NONCE_LEN..].copy_from_slice(&tag);
        Ok(envelope.into())
    }
}

/// What guards a section's body, beyond its checksum.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Protection {
    Plain = 0,
    /// Readable by all, and written only with the key.
    Authenticated = 1,
    Encrypted = 2,
}

pub(crate) fn secure_random<const N: usize>() -> Result<[u8; N], FormatError> {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).map_err(|error| FormatError::NoRandomness(error.to_string()))?;
    Ok(bytes)
}

/// A protected body, taken apart.
pub(crate) struct Envelope {
    key_id: [u8; KEY_ID_LEN],
    nonce: [u8; NONCE_LEN],
    tag: [u8; TAG_LEN],
    /// Not yet authenticated or decrypted.
    pub(crate) message: Bytes,
}

impl Envelope {
    pub(crate) fn parse(body: &Bytes, part: &Part) -> Result<Self, FormatError> {
        let parse = || {
            let (&key_id, rest) = body.split_first_chunk()?;
            let (&nonce, rest) = rest.split_first_chunk()?;
            let (&tag, rest) = rest.split_first_chunk()?;
            Some(Self {
                key_id,
                nonce,
                tag,
                message: body.slice_ref(rest),
            })
        };
        parse().ok_or_else(|| Damage::Malformed("it is too short to be encrypted").at(part))
    }

    /// The key's id is what tells a wrong key from an altered message.
    pub(crate) fn key<'a>(
        &self,
        encryption: Option<&'a Encryption>,
    ) -> Result<&'a EncryptionKey, FormatError> {
        let Some(Encryption { current, old, .. }) = encryption else {
            return Err(if cfg!(feature = "encryption") {
                FormatError::KeyNeeded
            } else {
                FormatError::EncryptionUnsupported
            });
        };
        let mut keys = std::iter::once(current).chain(old);
        keys.find(|key| key.id() == self.key_id)
            .ok_or(FormatError::WrongKey)
    }

    pub(crate) fn open(
        self,
        key: &EncryptionKey,
        protection: Protection,
        context: &[u8],
        part: &Part,
    ) -> Result<Bytes, FormatError> {
        let Self {
            nonce,
            tag,
            message,
            ..
        } = self;
        let opened = if protection == Protection::Encrypted {
            let mut message = message.to_vec();
            key.decrypt(&nonce, context, &mut message, &tag)
                .then(|| message.into())
        } else {
            key.decrypt(&nonce, &[context, &message].concat(), &mut [], &tag)
                .then_some(message)
        };
        opened.ok_or_else(|| Damage::Altered.at(part))
    }
}
