use std::convert::Infallible;

use super::{KEY_ID_LEN, TAG_LEN};

/// A 256-bit secret from the game. Making one takes the `encryption` feature.
#[derive(Clone, Debug)]
pub struct EncryptionKey(Infallible);

impl EncryptionKey {
    pub(super) fn id(&self) -> [u8; KEY_ID_LEN] {
        match self.0 {}
    }

    pub(super) fn encrypt(&self, _: &[u8], _: &[u8], _: &mut [u8]) -> Option<[u8; TAG_LEN]> {
        match self.0 {}
    }

    pub(super) fn decrypt(&self, _: &[u8], _: &[u8], _: &mut [u8], _: &[u8]) -> bool {
        match self.0 {}
    }
}
