use std::fmt;

use chacha20poly1305::{AeadInOut, KeyInit, XChaCha20Poly1305};

use super::{KEY_ID_LEN, NONCE_LEN, TAG_LEN};

/// A 256-bit secret from the game. `Debug` never shows it, and it is wiped when dropped.
#[derive(Clone)]
pub struct EncryptionKey {
    cipher: XChaCha20Poly1305,
    id: [u8; KEY_ID_LEN],
}

impl EncryptionKey {
    /// The key with these bytes. They should be random: put a password through a key derivation
    /// function first.
    pub fn new(bytes: [u8; 32]) -> Self {
        let mut key = Self {
            cipher: XChaCha20Poly1305::new((&bytes).into()),
            id: [0; KEY_ID_LEN],
        };
        // The id is keystream for a nonce that no message gets, so it says nothing of the key.
        let mut id = [0; KEY_ID_LEN];
        key.encrypt(&[0; NONCE_LEN], &[], &mut id);
        key.id = id;
        key
    }

    pub(super) fn id(&self) -> [u8; KEY_ID_LEN] {
        self.id
    }

    pub(super) fn encrypt(
        &self,
        nonce: &[u8; NONCE_LEN],
        context: &[u8],
        message: &mut [u8],
    ) -> Option<[u8; TAG_LEN]> {
        let tag = self
            .cipher
            .encrypt_inout_detached(nonce.into(), context, message.into());
        tag.ok().map(Into::into)
    }

    pub(super) fn decrypt(
        &self,
        nonce: &[u8; NONCE_LEN],
        context: &[u8],
        message: &mut [u8],
        tag: &[u8; TAG_LEN],
    ) -> bool {
        self.cipher
            .decrypt_inout_detached(nonce.into(), context, message.into(), tag.into())
            .is_ok()
    }
}

impl fmt::Debug for EncryptionKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("EncryptionKey(<hidden>)")
    }
}
