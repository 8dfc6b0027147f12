//! Splits a block into its shape table and streams.

use std::borrow::Cow;

use super::error::{Cause, DecodeError, damaged};
use crate::Nested;
use crate::wire::{part, read_length, shape_kind};
use crate::{ValueLimit, ValueLimits, packed_floats};

#[derive(Debug)]
pub(super) enum Shape<'a> {
    UnitVariant(&'a str),
    Variant(&'a str),
    Struct {
        fields: Box<[&'a str]>,
        name_bytes: usize,
    },
}

#[derive(Debug)]
pub(super) struct Block<'a> {
    pub(super) count: usize,
    pub(super) shapes: Vec<Shape<'a>>,
    pub(super) integers: &'a [u8],
    pub(super) f32s: Cow<'a, [[u8; 4]]>,
    pub(super) f64s: &'a [[u8; 8]],
    pub(super) text: &'a str,
    pub(super) tags: &'a [u8],
    pub(super) limits: ValueLimits,
}

impl<'a> Block<'a> {
    pub(super) fn open(mut input: &'a [u8], limits: &ValueLimits) -> Result<Self, DecodeError> {
        let input = &mut input;
        let parts = *input.split_off_first().ok_or(Cause::Empty)?;
        let has = |part| parts & part != 0;
        if has(part::RESERVED) || (has(part::F32S) && has(part::PACKED_F32S)) {
            return Err(damaged("they do not start like a block of values"));
        }
        let count = if has(part::COUNT) { length(input)? } else { 1 };
        let shapes = if has(part::SHAPES) {
            shape_table(input, limits)?
        } else {
            Vec::new()
        };
        let integers = stream::<1>(input, has(part::INTEGERS))?.as_flattened();
        let f32s = if has(part::PACKED_F32S) {
            Cow::Owned(packed_floats::unpack(input).ok_or_else(too_short)?)
        } else {
            Cow::Borrowed(stream(input, has(part::F32S))?)
        };
        let f64s = stream(input, has(part::F64S))?;
        let text = utf8(stream::<1>(input, has(part::TEXT))?.as_flattened())?;
        let tags = *input;
        if tags.len() > limits.max_values {
            return Err(too_many_values(limits));
        }
        if count > tags.len() {
            return Err(too_short());
        }
        Ok(Self {
            count,
            shapes,
            integers,
            f32s,
            f64s,
            text,
            tags,
            limits: *limits,
        })
    }
}

/// The shapes of a block, whose streams it leaves unread.
pub(super) fn shapes_of<'a>(
    mut input: &'a [u8],
    limits: &ValueLimits,
) -> Result<Vec<Shape<'a>>, DecodeError> {
    let parts = *input.split_off_first().ok_or(Cause::Empty)?;
    if parts & part::SHAPES == 0 {
        return Ok(Vec::new());
    }
    if parts & part::COUNT != 0 {
        length(&mut input)?;
    }
    shape_table(&mut input, limits)
}

pub(super) fn marks<'a>(shapes: &[Shape<'a>]) -> impl Iterator<Item = Nested<'a>> {
    shapes.iter().filter_map(|shape| match *shape {
        Shape::Variant(name) => Nested::parse(name),
        _ => None,
    })
}

#[cold]
pub(super) fn too_short() -> DecodeError {
    damaged("a part ends before its content does")
}

pub(super) fn too_many_values(limits: &ValueLimits) -> DecodeError {
    Cause::ValueLimit(ValueLimit::Values(limits.max_values)).into()
}

fn length(input: &mut &[u8]) -> Result<usize, DecodeError> {
    read_length(input).ok_or_else(too_short)
}

fn utf8(bytes: &[u8]) -> Result<&str, DecodeError> {
    str::from_utf8(bytes).map_err(|_| damaged("text is not UTF-8"))
}

fn stream<'a, const N: usize>(
    input: &mut &'a [u8],
    is_present: bool,
) -> Result<&'a [[u8; N]], DecodeError> {
    let len = if is_present { length(input)? } else { 0 };
    let bytes = input
        .split_off(..len.saturating_mul(N))
        .ok_or_else(too_short)?;
    Ok(bytes.as_chunks().0)
}

fn shape_table<'a>(
    input: &mut &'a [u8],
    limits: &ValueLimits,
) -> Result<Vec<Shape<'a>>, DecodeError> {
    // Each shape, and each field of a shape, is used by at least one value. So the limit on values
    // bounds the table too.
    let claim = |left: usize, wanted: usize, input: &[u8]| {
        if wanted > input.len() {
            return Err(too_short());
        }
        left.checked_sub(wanted)
            .ok_or_else(|| too_many_values(limits))
    };
    let count = length(input)?;
    claim(limits.max_values, count, input)?;
    let mut fields_left = limits.max_values;
    let mut names = Vec::new();
    let mut shapes = Vec::new();
    for _ in 0..count {
        shapes.push(match length(input)? {
            shape_kind::UNIT_VARIANT => Shape::UnitVariant(name(input, &mut names, limits)?),
            shape_kind::VARIANT => Shape::Variant(name(input, &mut names, limits)?),
            kind => {
                let len = kind - shape_kind::STRUCT;
                fields_left = claim(fields_left, len, input)?;
                let fields: Box<[_]> = (0..len)
                    .map(|_| name(input, &mut names, limits))
                    .collect::<Result<_, _>>()?;
                let name_bytes = fields
                    .iter()
                    .fold(0, |sum, name| name.len().saturating_add(sum));
                Shape::Struct { fields, name_bytes }
            }
        });
    }
    Ok(shapes)
}

fn name<'a>(
    input: &mut &'a [u8],
    earlier: &mut Vec<&'a str>,
    limits: &ValueLimits,
) -> Result<&'a str, DecodeError> {
    let head = length(input)?;
    let number = head / 2;
    if head % 2 == 1 {
        return earlier
            .get(number)
            .copied()
            .ok_or_else(|| damaged("a shape uses an unknown name"));
    }
    let bytes = input.split_off(..number).ok_or_else(too_short)?;
    if number > limits.max_name_bytes {
        return Err(Cause::ValueLimit(ValueLimit::NameBytes(limits.max_name_bytes)).into());
    }
    let name = utf8(bytes)?;
    earlier.push(name);
    Ok(name)
}
