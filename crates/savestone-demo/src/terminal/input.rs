use std::io::{self, BufRead, Bytes};

use crate::Error;

/// The longest line, in bytes of UTF-8 or units of UTF-16. The longest slot name fits with ease.
const MAX_LINE: usize = 4096;

#[derive(Clone, Copy)]
enum Encoding {
    Utf8,
    /// What `>` writes in Windows PowerShell. The function puts two bytes together.
    Utf16(fn([u8; 2]) -> u16),
}

/// Lines as people type or pipe them.
pub(crate) struct Input<R> {
    bytes: Bytes<R>,
    encoding: Option<Encoding>,
}

impl<R: BufRead> Input<R> {
    pub(crate) fn new(reader: R) -> Self {
        Self {
            bytes: reader.bytes(),
            encoding: None,
        }
    }

    /// The next line without the space around it, or `None` at the end of the input.
    ///
    /// A line that is refused has been read to its end, so the next call goes on after it.
    pub(crate) fn line(&mut self) -> Result<Option<String>, Error> {
        let mut units = Vec::new();
        loop {
            match self.unit(&mut units).map_err(Error::Input)? {
                None if units.is_empty() => return Ok(None),
                None | Some(0x0a) => break,
                Some(unit) if units.len() <= MAX_LINE => units.push(unit),
                Some(_) => {}
            }
        }
        if units.len() > MAX_LINE {
            return Err(Error::refused(format!(
                "that line is over the limit of {MAX_LINE} bytes"
            )));
        }
        // Guessing at the text could save under a name that the player never typed.
        let text = match self.encoding {
            Some(Encoding::Utf16(_)) => String::from_utf16(&units).ok(),
            _ => String::from_utf8(units.iter().map(|&byte| byte as u8).collect()).ok(),
        };
        let text =
            text.ok_or_else(|| Error::refused("that line is not valid text; send it as UTF-8"))?;
        Ok(Some(text.trim_start_matches('\u{feff}').trim().to_owned()))
    }

    /// The next code unit. The first call tells the encoding, and may put a byte in `line` for that.
    fn unit(&mut self, line: &mut Vec<u16>) -> io::Result<Option<u16>> {
        let Some(first) = self.bytes.next().transpose()? else {
            return Ok(None);
        };
        match self.encoding {
            Some(Encoding::Utf16(join)) => {
                let second = self.bytes.next().transpose()?;
                Ok(second.map(|second| join([first, second])))
            }
            None if first >= 0xfe => {
                let second = self.bytes.next().transpose()?;
                self.encoding = Some(match (first, second) {
                    (0xff, Some(0xfe)) => Encoding::Utf16(u16::from_le_bytes),
                    (0xfe, Some(0xff)) => Encoding::Utf16(u16::from_be_bytes),
                    _ => {
                        self.encoding = Some(Encoding::Utf8);
                        line.push(first.into());
                        return Ok(second.map(u16::from));
                    }
                });
                Ok(Some(0xfeff))
            }
            _ => {
                self.encoding = Some(Encoding::Utf8);
                Ok(Some(first.into()))
            }
        }
    }
}
