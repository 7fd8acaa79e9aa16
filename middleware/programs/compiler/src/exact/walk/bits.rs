//! The operations that depend on how many bits a type has.

use torusdrive_crypto::Type;
use torusdrive_formula::Binary;

use super::binary::Outcome;
use super::{Walk, arithmetic};
use crate::exact::number::Number;
use crate::exact::shifts::Shift;
use crate::graph::{Bits, Id};

impl Walk<'_, '_> {
    pub(super) fn rotate(&mut self, id: Id, left: bool, a: Id, b: Id) -> Outcome {
        let Some(ty) = arithmetic(self.value(a).ty) else {
            let reason = format!(
                "a rotation needs a type, which says how many bits there are: write u32({})",
                self.name(a)
            );
            return Err(self.source.graph.invalid(id, reason));
        };
        let (number, amount) = (self.digits(a), self.digits(b));
        let bits = self.builder.unsigned(&number, ty);
        Ok((self.builder.shift(&bits, Shift::Rotate { ty, left }, &amount).into(), Some(ty)))
    }

    pub(super) fn count(&mut self, id: Id, which: Bits, a: Id) -> Outcome {
        let number = self.digits(a);
        let count = match (arithmetic(self.value(a).ty), which) {
            (Some(ty), Bits::Ones) => {
                let bits = self.builder.unsigned(&number, ty);
                self.builder.count_ones(&bits)
            }
            (Some(ty), _) => self.builder.count_zeros(&number, ty, which == Bits::LeadingZeros),
            (None, Bits::Ones) if !number.span.is_signed() => self.builder.count_ones(&number),
            (None, _) => {
                let (ty, name) = (if number.span.is_signed() { "i32" } else { "u32" }, self.name(a));
                return Err(self
                    .source
                    .graph
                    .invalid(id, format!("this count depends on the number's type: write {ty}({name})")));
            }
        };
        Ok((count, None))
    }

    pub(super) fn overflows(&mut self, id: Id, operator: Binary, a: Id, b: Id) -> Outcome {
        let Some(ty) = arithmetic(self.join(id, a, b)?) else {
            return Err(self
                .source
                .graph
                .invalid(id, "only arithmetic on a type wraps; give its inputs one, such as u32"));
        };
        let (a, b) = (self.digits(a), self.digits(b));
        let (whole, more) = match operator {
            Binary::Add => (Number::from(a).plus(b.into()), 1),
            Binary::Subtract => (self.builder.subtract(a.into(), b.into()), 1),
            _ if !matches!(ty, Type::Int(_)) => {
                return Ok((self.builder.product_exceeds(&a, &b, ty).into(), Some(Type::Bool)));
            }
            _ => (self.builder.multiply(&a, &b), ty.samples()),
        };
        Ok((self.builder.exceeds(whole, ty, more).into(), Some(Type::Bool)))
    }
}
