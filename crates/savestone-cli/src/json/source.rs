//! Turns whatever an editor or a shell wrote into a file of UTF-8 that can be sought in.

use std::{
    fs::File,
    io::{self, BufReader, BufWriter, ErrorKind, Read, Seek, Write},
    path::Path,
};

use super::Parser;

const UTF8_MARK: &[u8] = b"\xef\xbb\xbf";

/// `-` is standard input. A pipe, UTF-16 and UTF-32 go through an unnamed temporary file.
pub(crate) fn open_as_utf8(path: &Path) -> io::Result<Parser> {
    let mut file = if path == Path::new("-") {
        spool(io::stdin().lock())?
    } else {
        let file = File::open(path)?;
        if file.metadata()?.is_file() {
            file
        } else {
            spool(file)?
        }
    };
    // JSON starts with ASCII, so the zeros tell the encoding even without a mark.
    let wide = match start(&mut file)?[..] {
        [0x8f, b'S', b'A', b'V', ..] => {
            let message = "it is a save, not JSON; `savestone export` makes the JSON";
            return Err(io::Error::new(ErrorKind::InvalidData, message));
        }
        [0xff, 0xfe, 0, 0, ..] | [1..0x80, 0, 0, 0, ..] => Some((4, false)),
        [0, 0, 0xfe, 0xff, ..] | [0, 0, 0, 1..0x80, ..] => Some((4, true)),
        [0xff, 0xfe, ..] | [1..0x80, 0, ..] => Some((2, false)),
        [0xfe, 0xff, ..] | [0, 1..0x80, ..] => Some((2, true)),
        _ => None,
    };
    if let Some((width, is_big_endian)) = wide {
        file = narrow(file, width, is_big_endian)?;
    }
    let start = start(&mut file)?;
    let marks = start
        .chunks(UTF8_MARK.len())
        .take_while(|it| *it == UTF8_MARK);
    Ok(Parser::new(file, (marks.count() * UTF8_MARK.len()) as u64))
}

fn start(file: &mut File) -> io::Result<Vec<u8>> {
    let mut start = Vec::new();
    file.rewind()?;
    file.take(12).read_to_end(&mut start)?;
    file.rewind()?;
    Ok(start)
}

fn spool(mut input: impl Read) -> io::Result<File> {
    let mut file = tempfile::tempfile()?;
    io::copy(&mut input, &mut file)?;
    Ok(file)
}

/// What is not a character becomes a byte that is not UTF-8, which the parser reports in place.
fn narrow(file: File, width: usize, is_big_endian: bool) -> io::Result<File> {
    let mut input = BufReader::new(file);
    let mut next_unit = || {
        let mut bytes = [0; 4];
        match input.read_exact(&mut bytes[..width]) {
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => return Ok(None),
            other => other?,
        }
        if is_big_endian {
            bytes[..width].reverse();
        }
        io::Result::Ok(Some(u32::from_le_bytes(bytes)))
    };
    let mut output = BufWriter::new(tempfile::tempfile()?);
    while let Some(mut unit) = next_unit()? {
        if (0xd800..0xdc00).contains(&unit)
            && let Some(low @ 0xdc00..0xe000) = next_unit()?
        {
            unit = 0x10000 + ((unit - 0xd800) << 10) + (low - 0xdc00);
        }
        match char::from_u32(unit) {
            Some(character) => output.write_all(character.encode_utf8(&mut [0; 4]).as_bytes())?,
            None => output.write_all(&[0xff])?,
        }
    }
    output.into_inner().map_err(io::IntoInnerError::into_error)
}
