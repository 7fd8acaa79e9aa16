//! Texts. Their fields compare as the texts' bytes do.

use torusdrive_compiler::{Circuit, Value};
use torusdrive_compressed::ColumnType;

use crate::{Error, invalid};

#[derive(Clone)]
pub(crate) enum Text<'c> {
    /// The fields of a [`ColumnType::Text`] of so many bytes.
    Bytes(&'c Circuit, usize, Vec<Value<'c>>),
    /// An index into texts that are public, and in rising order. A literal has only one.
    Label(&'c Circuit, Vec<String>, Value<'c>),
}

impl<'c> Text<'c> {
    pub fn fields(&self) -> (ColumnType, Vec<Value<'c>>) {
        match self {
            Self::Bytes(_, bytes, fields) => (ColumnType::Text(*bytes), fields.clone()),
            Self::Label(_, labels, index) => (ColumnType::Enum(labels.clone()), vec![*index]),
        }
    }

    /// Both with one type.
    pub fn unify(&self, other: &Self) -> Result<[Self; 2], Error> {
        if let (Self::Label(circuit, a, a_index), Self::Label(_, b, b_index)) = (self, other) {
            let mut all = [&a[..], b].concat();
            all.sort();
            all.dedup();
            let moved = |labels: &[String], index: Value<'c>| match labels == all {
                true => index,
                false => {
                    index.lookup(labels.iter().map(|label| all.partition_point(|one| one < label) as u32))
                }
            };
            if all.len() <= ColumnType::MAX_LABELS {
                return Ok([moved(a, *a_index), moved(b, *b_index)]
                    .map(|index| Self::Label(circuit, all.clone(), index)));
            }
        }
        match self.bytes().max(other.bytes()) {
            bytes @ ..=ColumnType::MAX_TEXT_BYTES => Ok([self.padded(bytes), other.padded(bytes)]),
            bytes => invalid(format!(
                "a text in the query has {bytes} bytes, and may have {}",
                ColumnType::MAX_TEXT_BYTES
            )),
        }
    }

    /// As [`Scalar::or_else`](super::Scalar::or_else), for texts that are unified.
    pub fn or_else(mut self, flag: Value<'c>, other: &Self) -> Self {
        let own = match &mut self {
            Self::Bytes(_, _, fields) => &mut fields[..],
            Self::Label(_, _, index) => std::slice::from_mut(index),
        };
        own.iter_mut().zip(other.fields().1).for_each(|(yes, no)| *yes = flag.select(*yes, no));
        self
    }

    fn bytes(&self) -> usize {
        match self {
            Self::Bytes(_, bytes, _) => *bytes,
            Self::Label(_, labels, _) => labels.iter().map(String::len).fold(1, usize::max),
        }
    }

    /// As so many bytes, which are no fewer than its own.
    fn padded(&self, bytes: usize) -> Self {
        let (Self::Bytes(circuit, ..) | Self::Label(circuit, ..)) = self;
        let length = |field: usize, all: usize| all.saturating_sub(8 * field).min(8);
        let field = |field: usize| match self {
            Self::Bytes(_, own, fields) => fields.get(field).map_or(circuit.constant(0), |&value| {
                value << (8 * (length(field, bytes) - length(field, *own))) as u32
            }),
            Self::Label(_, labels, index) => {
                (8 * field..8 * field + length(field, bytes)).fold(circuit.constant(0), |upper, at| {
                    upper * 256
                        + index
                            .lookup(labels.iter().map(|label| label.as_bytes().get(at).copied().unwrap_or(0)))
                })
            }
        };
        Self::Bytes(circuit, bytes, (0..bytes.div_ceil(8)).map(field).collect())
    }
}
