//! Columns from and to tfhe-rs's own ciphertexts.

use torusdrive_protocol::KeyTag;
use torusdrive_tfhe_io::{Shape, TfheValue, Value};
use zerocopy::IntoBytes;

use crate::column::words_of;
use crate::parameters::stock_set;
use crate::{Column, Error, Parameters, Type, tag};

impl Column {
    /// Copies one or more of tfhe-rs's ciphertexts. They must have supported parameters, and be clean, as fresh
    /// ones and the results of its ordinary operators are.
    pub fn from_tfhe<T: TfheValue>(values: &[T]) -> Result<Self, Error> {
        let mut whole: Option<Self> = None;
        for (index, value) in values.iter().enumerate() {
            let add = |whole: Option<Self>| {
                let row = Self::from_value(&Value::new(value.clone())?)?;
                if let Some(whole) = whole { whole.followed_by(&row) } else { Ok(row) }
            };
            whole = Some(add(whole).map_err(|error| error.in_row(index, values.len()))?);
        }
        whole.ok_or(Error::NoRows)
    }

    /// Each row as a ciphertext that unmodified tfhe-rs decrypts and computes with. `T` must be the column's type.
    pub fn to_tfhe<T: TfheValue>(&self) -> Result<Vec<T>, Error> {
        if self.ty().shape() != Some(T::shape()) {
            let expected = match T::shape() {
                Shape::Bool => "bool".to_owned(),
                Shape::Shortint => "shortint".to_owned(),
                Shape::Uint(bits) => format!("u{bits}"),
                Shape::Int(bits) => format!("i{bits}"),
            };
            return Err(Error::WrongType { expected, found: self.ty() });
        }
        let values = self.values().ok_or(Error::WrongTorus { ty: self.ty(), key_set: self.key_set() })?;
        Ok(values.map(|value| value.to_tfhe()).collect())
    }

    pub(crate) fn from_value(value: &Value) -> Result<Self, Error> {
        let ty = Type::of_shape(value.shape).expect("its width was checked");
        let key_set = Parameters::of_stock(value.set).key_set();
        Self::from_bytes(key_set, KeyTag(value.tag), ty, value.words.as_bytes().to_vec())
    }

    /// The rows, if tfhe-rs has their type and parameters.
    pub(crate) fn values(&self) -> Option<impl Iterator<Item = Value>> {
        let (shape, set, tag) = (self.ty().shape()?, stock_set(self.key_set())?, self.key_tag().0);
        Some(self.row_bytes().map(move |row| Value { shape, set, tag, words: words_of(row) }))
    }

    fn followed_by(self, more: &Self) -> Result<Self, Error> {
        let (key_set, ty) = (self.key_set(), self.ty());
        more.info().check_key(key_set, self.key_tag())?;
        let key_tag = tag::common([self.key_tag(), more.key_tag()])?;
        let mut bytes = self.into_bytes();
        bytes.extend_from_slice(more.bytes());
        Self::from_bytes(key_set, key_tag, ty, bytes)
    }
}

impl Type {
    /// Which of tfhe-rs's types it is, unless it is `Real`.
    pub fn shape(self) -> Option<Shape> {
        match self {
            Self::Real(_) => None,
            Self::Bool => Some(Shape::Bool),
            Self::Shortint => Some(Shape::Shortint),
            Self::Uint(bits) => Some(Shape::Uint(bits.into())),
            Self::Int(bits) => Some(Shape::Int(bits.into())),
        }
    }

    /// The reverse of [`Type::shape`].
    pub fn of_shape(shape: Shape) -> Option<Self> {
        Self::exact().find(|ty| ty.shape() == Some(shape))
    }
}
