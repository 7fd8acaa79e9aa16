//! Comparisons, and choices. A truth value is a block that is 0 or 1.

use super::Aim;
use super::blocks::{Block, Builder, MAX_NOISE};
use super::digits::{Digits, signed};
use super::number::{Number, Pending};
use super::span::{Int, Span, placed};

impl Builder<'_> {
    pub fn not(&mut self, flag: Block) -> Block {
        self.apply(flag, |flag| 1 - flag)
    }

    /// Whether `a` is less. A sum that is put off needs only its carries for this.
    pub fn less(&mut self, a: Number, b: Number) -> Block {
        if a.span().most < b.span().least || a.span().least >= b.span().most {
            return Block::constant((a.span().most < b.span().least).into());
        }
        let unwrapped = [a, b].map(|number| match number {
            Number::Pending(Pending { wrapped: false, .. }) => number,
            _ => self.digits(number).into(),
        });
        match unwrapped {
            [Number::Ready(a), Number::Ready(b)] => self.less_by_digits(&a, &b),
            [a, b] => {
                let difference = self.subtract(a, b);
                let top = difference.span().abs().blocks();
                let raised = difference.plus(Number::constant(placed(1, top))).pending();
                let at_least = self.add_up(&raised.form, top + 1)[top];
                self.apply(at_least.narrow(Span::new(0, 1)), |at_least| 1 - at_least)
            }
        }
    }

    pub fn differs(&mut self, a: &Digits, b: &Digits) -> Block {
        if a.span.most < b.span.least || a.span.least > b.span.most {
            return Block::constant(1);
        }
        let differences: Vec<_> =
            self.aligned(a, b).into_iter().map(|(a, b)| self.sum(&[(a, 1), (b, -1)], 0)).collect();
        // Parts of one sign cannot cancel.
        let weight = |lower: Span, next: Span| match () {
            _ if lower.least >= 0 && next.least >= 0 => 1,
            _ if lower.least >= 0 && next.most <= 0 => -1,
            _ => lower.abs().most + 1,
        };
        let differs = |value| (value != 0).into();
        self.judge(differences, weight, differs, differs)
    }

    /// `yes` if a flag is 1, or else `no`.
    pub fn select(&mut self, flag: Block, yes: &Digits, no: &Digits) -> Digits {
        if let Some(flag) = flag.span.constant() {
            return if flag == 1 { yes } else { no }.clone();
        }
        let blocks = self.aligned(yes, no).into_iter().map(|(yes, no)| {
            match (yes.span.constant(), no.span.constant()) {
                (Some(yes), _) => self.apply_to_both(flag, no, |flag, no| if flag == 1 { yes } else { no }),
                (_, Some(no)) => self.apply_to_both(flag, yes, |flag, yes| if flag == 1 { yes } else { no }),
                _ => {
                    let difference = self.sum(&[(yes, 1), (no, -1)], 0);
                    let change = self.gate(flag, difference);
                    self.sum(&[(no, 1), (change, 1)], 0).narrow(yes.span.union(no.span))
                }
            }
        });
        Digits::new(blocks.collect(), yes.span.union(no.span))
    }

    /// A flag times the difference of two digits.
    fn gate(&mut self, flag: Block, difference: Block) -> Block {
        const STEP: i128 = 8;
        if !difference.varies()
            || self.fits(&[(flag, 1), (difference, 2)])
            || self.noise(&[(difference, 1)]) >= MAX_NOISE
        {
            return self.apply_to_both(flag, difference, |flag, difference| flag * difference);
        }
        // One bootstrap scales the flag for all the blocks, each of which would otherwise need cleaning.
        let scaled = self.bootstrap(flag, |flag| STEP * flag);
        let both = self.sum(&[(difference, 1), (scaled, 1)], 0);
        self.bootstrap(both, |both| if both > difference.span.most { both - STEP } else { 0 })
    }

    /// The greater of two numbers, or the lesser.
    pub fn extreme(&mut self, a: &Digits, b: &Digits, greater: bool) -> Number {
        let pick = if greater { Int::max } else { Int::min };
        let picked = self.directly(a, b, pick).unwrap_or_else(|| {
            let less = self.less(a.clone().into(), b.clone().into());
            if greater { self.select(less, b, a) } else { self.select(less, a, b) }
        });
        Number::from(picked).narrow(a.span.corners(b.span, pick))
    }

    /// The digits of two numbers, as many as both need.
    pub fn aligned(&mut self, a: &Digits, b: &Digits) -> Vec<(Block, Block)> {
        let count = a.span.union(b.span).blocks();
        self.extend(a, count).into_iter().zip(self.extend(b, count)).collect()
    }

    fn less_by_digits(&mut self, a: &Digits, b: &Digits) -> Block {
        let mut pairs = self.aligned(a, b);
        let top = pairs.pop_if(|_| a.span.union(b.span).is_signed());
        let mut differences: Vec<_> =
            pairs.into_iter().map(|(a, b)| self.sum(&[(a, 1), (b, -1)], 0)).collect();
        differences
            .extend(top.map(|(a, b)| self.apply_to_both(a, b, |a, b| (signed(a) - signed(b)).signum())));
        // A difference that is not 0 must outweigh the lower ones.
        // In a tree, one that is positive must not just cancel them.
        let margin = i128::from(self.library.aim == Aim::FewLayers);
        let weight = |lower: Span, next: Span| {
            let upwards = if next.most > 0 { margin - lower.least } else { 0 };
            upwards.max(if next.is_signed() { lower.most + 1 } else { 0 }).max(1)
        };
        let below = self.judge(differences, weight, i128::signum, |value| -i128::from(value < 0));
        self.apply(below, |below| -below)
    }

    /// The verdict on some differences, from the lowest. In a tree, `summary` stands for each run of them.
    fn judge(
        &mut self,
        mut differences: Vec<Block>,
        weight: impl Fn(Span, Span) -> i128,
        summary: impl Fn(i128) -> i128,
        verdict: impl Fn(i128) -> i128,
    ) -> Block {
        while self.library.aim == Aim::FewLayers && differences.len() > 1 {
            let mut runs = vec![Block::constant(0)];
            for next in differences {
                let lower = runs[runs.len() - 1];
                let terms = [(lower, 1), (next, weight(lower.span, next.span))];
                if self.fits(&terms) {
                    runs.pop();
                    runs.push(self.linear(&terms, 0));
                } else {
                    runs.push(next);
                }
            }
            if let [only] = runs[..] {
                return self.apply(only, verdict);
            }
            differences = runs.into_iter().map(|run| self.bootstrap(run, &summary)).collect();
        }
        self.chain(differences, weight, verdict)
    }

    /// Packs as many differences into a bootstrap as it can take, from the lowest, with the verdict on those before.
    fn chain(
        &mut self,
        differences: Vec<Block>,
        weight: impl Fn(Span, Span) -> i128,
        verdict: impl Fn(i128) -> i128,
    ) -> Block {
        let mut lower = Block::constant(0);
        for next in differences {
            let terms = |lower: Block| [(lower, 1), (next, weight(lower.span, next.span))];
            if !self.fits(&terms(lower)) || Span::hull(lower.tabulate(&verdict)).width() == 0 {
                lower = self.bootstrap(lower, &verdict);
            }
            lower = self.sum(&terms(lower), 0);
        }
        self.apply(lower, verdict)
    }
}
