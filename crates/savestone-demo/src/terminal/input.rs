use std::io::{BufRead, Bytes};

use encoding_rs::{Decoder, UTF_8};

use crate::Error;

/// The longest line, in bytes of UTF-8. The longest slot name fits with ease.
const MAX_LINE: usize = 4096;

/// Lines as people type or pipe them.
pub(crate) struct Input<R> {
    bytes: Bytes<R>,
    /// It follows a byte order mark to UTF-16, which `>` writes in Windows PowerShell.
    decoder: Decoder,
}

impl<R: BufRead> Input<R> {
    pub(crate) fn new(reader: R) -> Self {
        Self {
            bytes: reader.bytes(),
            decoder: UTF_8.new_decoder(),
        }
    }

    /// The next line without the space around it, or `None` at the end of the input.
    ///
    /// A line that is refused has been read to its end, so the next call goes on after it.
    pub(crate) fn line(&mut self) -> Result<Option<String>, Error> {
        let (mut line, mut is_malformed) = (String::new(), false);
        // One byte at a time, so that nothing past the line is waited for or decoded.
        loop {
            let byte = self.bytes.next().transpose().map_err(Error::Input)?;
            let mut decoded = String::with_capacity(16);
            let (.., had_errors) =
                (self.decoder).decode_to_string(byte.as_slice(), &mut decoded, byte.is_none());
            is_malformed |= had_errors;
            if line.len() <= MAX_LINE {
                line += decoded.trim_end_matches('\n');
            }
            if byte.is_none() {
                // A decoder cannot be used past the end, and a terminal can go on after Ctrl-D.
                self.decoder = UTF_8.new_decoder();
                if line.is_empty() {
                    return Ok(None);
                }
            }
            if byte.is_none() || decoded.ends_with('\n') {
                break;
            }
        }
        if line.len() > MAX_LINE {
            return Err(Error::refused(format!(
                "that line is over the limit of {MAX_LINE} bytes"
            )));
        }
        // Guessing at the text could save under a name that the player never typed.
        if is_malformed {
            return Err(Error::refused(
                "that line is not valid text; send it as UTF-8",
            ));
        }
        Ok(Some(line.trim_start_matches('\u{feff}').trim().to_owned()))
    }
}
