//! Rust's operators on values.

use std::ops::*;

use torusdrive_formula::{Binary, Unary};

use crate::graph::Node;
use crate::{Operand, Value};

macro_rules! binary {
    ($($operator:ident: $name:ident $method:ident $assign:ident $assign_method:ident,)*) => {$(
        binary!(@left $operator $name $method: Value<'c>, &Value<'c>);
        binary!(@plain $operator $name $method: f64 u8 u16 u32 u64 u128 i8 i16 i32 i64 i128);

        impl<'c, T: Operand<'c>> $assign<T> for Value<'c> {
            #[track_caller]
            fn $assign_method(&mut self, other: T) {
                *self = self.binary(Binary::$operator, other);
            }
        }
    )*};
    (@left $operator:ident $name:ident $method:ident: $($left:ty),*) => {$(
        impl<'c, T: Operand<'c>> $name<T> for $left {
            type Output = Value<'c>;

            #[track_caller]
            fn $method(self, other: T) -> Value<'c> {
                self.binary(Binary::$operator, other)
            }
        }
    )*};
    (@plain $operator:ident $name:ident $method:ident: $($plain:ty)*) => {$(
        binary!(@right $operator $name $method $plain: Value<'c>, &Value<'c>);
    )*};
    (@right $operator:ident $name:ident $method:ident $plain:ty: $($right:ty),*) => {$(
        impl<'c> $name<$right> for $plain {
            type Output = Value<'c>;

            #[track_caller]
            fn $method(self, other: $right) -> Value<'c> {
                other.circuit.constant(self).binary(Binary::$operator, other)
            }
        }
    )*};
}

binary! {
    Add: Add add AddAssign add_assign,
    Subtract: Sub sub SubAssign sub_assign,
    Multiply: Mul mul MulAssign mul_assign,
    Divide: Div div DivAssign div_assign,
    Remainder: Rem rem RemAssign rem_assign,
    And: BitAnd bitand BitAndAssign bitand_assign,
    Or: BitOr bitor BitOrAssign bitor_assign,
    Xor: BitXor bitxor BitXorAssign bitxor_assign,
    ShiftLeft: Shl shl ShlAssign shl_assign,
    ShiftRight: Shr shr ShrAssign shr_assign,
}

macro_rules! unary {
    ($($operator:ident $name:ident $method:ident $operand:ty,)*) => {$(
        impl<'c> $name for $operand {
            type Output = Value<'c>;

            #[track_caller]
            fn $method(self) -> Value<'c> {
                self.then(Node::Unary(Unary::$operator, self.id))
            }
        }
    )*};
}

unary! {
    Negate Neg neg Value<'c>,
    Negate Neg neg &Value<'c>,
    Not Not not Value<'c>,
    Not Not not &Value<'c>,
}
