//! A value in a circuit, with tfhe-rs's names for its methods.

use std::ptr;

use torusdrive_crypto::{Plain, Type};
use torusdrive_formula::Binary;

use super::{Circuit, here};
use crate::graph::{Bits, Id, Node, Pick};

/// An encrypted number that a program will compute. It has the operators `+ - * / % & | ^ ! << >>`, also on
/// references and with plain numbers. Combining the values of two circuits panics.
#[derive(Clone, Copy)]
pub struct Value<'c> {
    pub(crate) circuit: &'c Circuit,
    pub(crate) id: Id,
}

/// A [`Value`], a reference to one, or a plain number.
pub trait Operand<'c> {
    /// As a value of this circuit.
    fn value_in(self, circuit: &'c Circuit) -> Value<'c>;
}

impl<'c> Operand<'c> for Value<'c> {
    fn value_in(self, _: &'c Circuit) -> Value<'c> {
        self
    }
}

impl<'c> Operand<'c> for &Value<'c> {
    fn value_in(self, _: &'c Circuit) -> Value<'c> {
        *self
    }
}

impl<'c, T: Into<Plain>> Operand<'c> for T {
    #[track_caller]
    fn value_in(self, circuit: &'c Circuit) -> Value<'c> {
        circuit.constant(self)
    }
}

macro_rules! methods {
    ($($(#[$doc:meta])* $name:ident $operator:ident)*) => {$(
        $(#[$doc])*
        #[track_caller]
        pub fn $name(self, other: impl Operand<'c>) -> Self {
            self.binary(Binary::$operator, other)
        }
    )*};
}

impl<'c> Value<'c> {
    methods! {
        /// 1 if it is less than the other, or else 0.
        lt Less
        /// 1 if it is at most the other, or else 0.
        le LessOrEqual
        /// 1 if it is greater than the other, or else 0.
        gt Greater
        /// 1 if it is at least the other, or else 0.
        ge GreaterOrEqual
        /// 1 if it equals the other, or else 0.
        eq Equal
        /// 1 if it differs from the other, or else 0.
        ne NotEqual
        /// The lesser of the two.
        min Min
        /// The greater of the two.
        max Max
        /// To a constant power.
        pow Power
    }

    /// Its magnitude.
    #[track_caller]
    pub fn abs(self) -> Self {
        self.then(Node::Abs(self.id))
    }

    /// Its bits, rotated towards the top of its type. The amount counts modulo the type's bits.
    #[track_caller]
    pub fn rotate_left(self, amount: impl Operand<'c>) -> Self {
        self.then(Node::Rotate { left: true, value: self.id, amount: self.operand(amount) })
    }

    /// The reverse of [`Value::rotate_left`].
    #[track_caller]
    pub fn rotate_right(self, amount: impl Operand<'c>) -> Self {
        self.then(Node::Rotate { left: false, value: self.id, amount: self.operand(amount) })
    }

    /// How many of its bits are 1. The count has no type, so it never wraps.
    #[track_caller]
    pub fn count_ones(self) -> Self {
        self.then(Node::Count(Bits::Ones, self.id))
    }

    /// How many of its type's bits come above its highest 1.
    #[track_caller]
    pub fn leading_zeros(self) -> Self {
        self.then(Node::Count(Bits::LeadingZeros, self.id))
    }

    /// How many of its type's bits come below its lowest 1.
    #[track_caller]
    pub fn trailing_zeros(self) -> Self {
        self.then(Node::Count(Bits::TrailingZeros, self.id))
    }

    /// The wrapped sum, and whether it has wrapped.
    #[track_caller]
    pub fn overflowing_add(self, other: impl Operand<'c>) -> (Self, Self) {
        self.overflowing(Binary::Add, self.operand(other))
    }

    /// The same for a difference.
    #[track_caller]
    pub fn overflowing_sub(self, other: impl Operand<'c>) -> (Self, Self) {
        self.overflowing(Binary::Subtract, self.operand(other))
    }

    /// The same for a product.
    #[track_caller]
    pub fn overflowing_mul(self, other: impl Operand<'c>) -> (Self, Self) {
        self.overflowing(Binary::Multiply, self.operand(other))
    }

    #[track_caller]
    fn overflowing(self, operator: Binary, other: Id) -> (Self, Self) {
        (
            self.then(Node::Binary(operator, self.id, other)),
            self.then(Node::Overflows(operator, self.id, other)),
        )
    }

    /// `yes` if this is not 0, or else `no`.
    #[track_caller]
    pub fn select(self, yes: impl Operand<'c>, no: impl Operand<'c>) -> Self {
        self.then(Node::Select(self.id, self.operand(yes), self.operand(no)))
    }

    /// The same as [`Value::select`].
    #[track_caller]
    pub fn if_then_else(self, yes: impl Operand<'c>, no: impl Operand<'c>) -> Self {
        self.select(yes, no)
    }

    /// Any function of it. On exact integers the argument has at most 16 bits, and the function's value is cut
    /// towards 0.
    #[track_caller]
    pub fn map(self, function: impl Fn(f64) -> f64 + Send + Sync + 'static) -> Self {
        self.then(Node::Function(self.circuit.add_function(function), self.id))
    }

    /// The entry of a table at this index. Compiling fails if the index could be outside the table.
    #[track_caller]
    pub fn lookup<T: Into<Plain>>(self, table: impl IntoIterator<Item = T>) -> Self {
        let table: Vec<f64> = table.into_iter().map(|entry| entry.into().real()).collect();
        self.map(move |index| {
            let entry = usize::try_from(index.round() as i64).ok().and_then(|index| table.get(index));
            entry.copied().unwrap_or(f64::NAN)
        })
    }

    /// As one of tfhe-rs's types, wrapping as Rust's `as` does.
    #[track_caller]
    pub fn cast(self, ty: Type) -> Self {
        self.then(Node::Cast(ty, self.id))
    }

    /// Promises that it lies from `least` to `most`, which can save bootstraps and noise. Nothing checks the promise,
    /// and results are wrong if it is broken.
    #[track_caller]
    pub fn within(self, least: impl Into<Plain>, most: impl Into<Plain>) -> Self {
        self.then(Node::Within(least.into(), most.into(), self.id))
    }

    /// Its sum over all rows, which never wraps unless it is cast. The program then folds its columns into one row.
    #[track_caller]
    pub fn sum(self) -> Self {
        self.then(Node::Sum(self.then(Node::Widen(self.id)).id))
    }

    /// Its sum over the number of rows, which the options must then fix. It never wraps.
    #[track_caller]
    pub fn mean(self) -> Self {
        self.sum().binary(Binary::Divide, self.then(Node::Rows))
    }

    /// Its least value in any row. Like the next two, it is a fold on exact integers.
    #[track_caller]
    pub fn least(self) -> Self {
        self.then(Node::Pick(Pick::Least, self.id))
    }

    /// Its greatest value in any row.
    #[track_caller]
    pub fn greatest(self) -> Self {
        self.then(Node::Pick(Pick::Greatest, self.id))
    }

    /// Its value in the first row in which `condition` is not 0, or 0 if there is no such row.
    #[track_caller]
    pub fn first_where(self, condition: impl Operand<'c>) -> Self {
        self.then(Node::Pick(Pick::First(self.operand(condition)), self.id))
    }

    #[track_caller]
    pub(crate) fn binary(self, operator: Binary, other: impl Operand<'c>) -> Self {
        self.then(Node::Binary(operator, self.id, self.operand(other)))
    }

    #[track_caller]
    pub(crate) fn then(self, node: Node) -> Self {
        self.circuit.add(node, here())
    }

    #[track_caller]
    fn operand(self, other: impl Operand<'c>) -> Id {
        other.value_in(self.circuit).id_in(self.circuit)
    }

    #[track_caller]
    pub(crate) fn id_in(self, circuit: &Circuit) -> Id {
        assert!(ptr::eq(self.circuit, circuit), "this value belongs to another circuit");
        self.id
    }
}
