//! A second writer, made from `docs/format.md`, for files that the library would never write.

use savestone_format::Part;
use twox_hash::XxHash3_64;

use crate::sample::sections;

#[derive(Clone, Default)]
pub(crate) struct Raw {
    pub(crate) kind: u64,
    pub(crate) name: String,
    pub(crate) skippable: bool,
    pub(crate) protection: u8,
    pub(crate) compression: u8,
    pub(crate) raw_len: u64,
    pub(crate) body: Vec<u8>,
}

pub(crate) fn varint(mut number: u64) -> Vec<u8> {
    let mut bytes = Vec::new();
    while number > 127 {
        bytes.push(number as u8 | 128);
        number >>= 7;
    }
    bytes.push(number as u8);
    bytes
}

fn take_varint(bytes: &mut &[u8]) -> u64 {
    let len = bytes.iter().position(|byte| *byte < 128).unwrap() + 1;
    let digits = bytes.split_off(..len).unwrap();
    digits
        .iter()
        .rev()
        .fold(0, |number, byte| number << 7 | u64::from(byte & 127))
}

impl Raw {
    pub(crate) fn set_content(&mut self, content: &[u8]) {
        (self.compression, self.raw_len, self.body) = (0, content.len() as u64, content.into());
    }

    fn descriptor(&self) -> Vec<u8> {
        [
            varint(self.kind),
            varint(self.name.len() as u64),
            self.name.clone().into_bytes(),
            vec![self.skippable.into(), self.protection, self.compression],
            varint(self.raw_len),
            varint(self.body.len() as u64),
            XxHash3_64::oneshot(&self.body).to_le_bytes().into(),
        ]
        .concat()
    }

    pub(crate) fn frame(&self, file_id: u64) -> Vec<u8> {
        let head = [b"\xf5SEC", &file_id.to_le_bytes()[..], &self.descriptor()].concat();
        let checksum = XxHash3_64::oneshot_with_seed(1, &head).to_le_bytes();
        [&head[..], &checksum, &self.body].concat()
    }

    pub(crate) fn parse(frame: &[u8]) -> Self {
        let mut rest = &frame[12..];
        let kind = take_varint(&mut rest);
        let name_len = take_varint(&mut rest) as usize;
        let name = String::from_utf8(rest.split_off(..name_len).unwrap().into()).unwrap();
        let flags = rest.split_off(..3).unwrap();
        let raw_len = take_varint(&mut rest);
        take_varint(&mut rest);
        let (skippable, protection, compression) = (flags[0] == 1, flags[1], flags[2]);
        Self {
            kind,
            name,
            skippable,
            protection,
            compression,
            raw_len,
            body: rest[16..].into(),
        }
    }
}

/// Every section but the index.
pub(crate) fn split(file: &[u8]) -> Vec<Raw> {
    let sections = sections(file)
        .into_iter()
        .filter(|(part, _)| *part != Part::Index);
    sections
        .map(|(_, range)| Raw::parse(&file[range]))
        .collect()
}

pub(crate) fn listing(sections: &[Raw]) -> Vec<u8> {
    let mut listing = varint(sections.len() as u64);
    listing.extend(sections.iter().flat_map(Raw::descriptor));
    listing
}

pub(crate) fn join(sections: &[Raw]) -> Vec<u8> {
    let mut index = Raw {
        kind: 3,
        ..Raw::default()
    };
    index.set_content(&listing(sections));
    join_with(sections, &index, XxHash3_64::oneshot(&index.body))
}

pub(crate) fn join_with(sections: &[Raw], index: &Raw, file_id: u64) -> Vec<u8> {
    let frames = |kinds: std::ops::Range<u64>| -> Vec<u8> {
        let chosen = sections
            .iter()
            .filter(|section| kinds.contains(&section.kind));
        chosen.flat_map(|section| section.frame(file_id)).collect()
    };
    let (header, thumbnail, index) = (frames(1..2), frames(2..3), index.frame(file_id));
    let rest = [
        &header[..],
        &thumbnail,
        &index,
        &frames(3..u64::MAX),
        &header,
        &index,
    ]
    .concat();
    let mut file = b"\x8fSAVST\r\n".to_vec();
    for number in [1, header.len(), thumbnail.len(), index.len()] {
        file.extend((number as u32).to_le_bytes());
    }
    file.extend((48 + rest.len() as u64).to_le_bytes());
    file.extend(file_id.to_le_bytes());
    file.extend([0; 8]);
    mend_preamble(&mut file);
    [file, rest].concat()
}

pub(crate) fn mend_preamble(file: &mut [u8]) {
    let checksum = XxHash3_64::oneshot(&file[..40]);
    file[40..48].copy_from_slice(&checksum.to_le_bytes());
}

/// `file` with its first section of this kind changed, and every checksum right.
pub(crate) fn edited(file: &[u8], kind: u64, edit: impl FnOnce(&mut Raw)) -> Vec<u8> {
    let mut sections = split(file);
    edit(
        sections
            .iter_mut()
            .find(|section| section.kind == kind)
            .unwrap(),
    );
    join(&sections)
}
