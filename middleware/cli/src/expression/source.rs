//! The text that `eval` and `compile` take, and its way to a program.

use std::collections::{BTreeSet, HashSet};

use anyhow::{Context, anyhow, bail};
use torusdrive::compiler::{self, Options, Place};
use torusdrive::protocol::Torus;
use torusdrive::{Circuit, Compiled, Domain, Parameters, Type};
use torusdrive_formula::{Formula, Term};

use super::domain::split;
use super::text::{Statement, Text};

#[derive(clap::Args)]
pub struct Source {
    /// The expression, such as 'max(x*y, 0) + 1'. For several outputs, name each and separate them with semicolons:
    /// 's = x + y; p = x * y'. 'let d = x - y' names a value that is no output. @FILE reads the expression from a file
    #[arg(allow_hyphen_values = true)]
    expression: Text,
    /// Define a function of one argument that the expression can call, such as 'f(z) = 1000 * sin(z / 9000)'
    /// (repeatable)
    #[arg(long, value_name = "NAME(Z)=FORMULA")]
    function: Vec<String>,
    /// The type of each input that declares no domain, such as u8. Arithmetic then wraps around in that type
    #[arg(long = "type", value_name = "TYPE", conflicts_with = "range")]
    pub ty: Option<Type>,
    /// Give each input that declares no domain the range -R to R. With compile, the program also expects inputs
    /// that were encrypted with --range R
    #[arg(long, value_name = "R")]
    pub range: Option<f64>,
}

/// An input, with the type that it is encrypted as unless the compiler may choose.
pub struct Declared {
    pub name: String,
    pub domain: Domain,
    pub ty: Option<Type>,
    /// Whether one value serves all rows.
    pub is_single: bool,
}

impl Source {
    /// The parameters where none are asked for: tfhe-rs's if one of its types is named.
    pub fn usual_parameters(&self, inputs: &[String]) -> Parameters {
        let parts = inputs.iter().filter_map(|input| split(input).ok());
        let named =
            parts.filter_map(|(_, before, after)| before.or(after)?.split(':').next()?.parse::<Type>().ok());
        let exact = named.chain(self.ty).any(|ty| ty.torus() != Torus::Bits32);
        if exact { Parameters::TFHE_RS } else { Parameters::PAPER }
    }

    /// The names that must be inputs, in the order of their first use, and the functions that are called. On integers
    /// a name such as `e` is an input, since no constant has a whole value.
    pub fn names(&self, torus: Torus) -> anyhow::Result<(Vec<String>, Vec<String>)> {
        let (mut names, calls) = self.free_names()?;
        names.retain(|name| torus != Torus::Bits32 || constant(name).is_none());
        Ok((names, calls))
    }

    /// Lines that say what the user might not expect: the names that were taken as constants, and the types that wrap.
    pub fn conventions(
        &self,
        inputs: &[Declared],
        torus: Torus,
    ) -> anyhow::Result<Vec<(&'static str, String)>> {
        let (names, calls) = self.free_names()?;
        let undeclared = names.iter().filter(|&name| inputs.iter().all(|input| input.name != *name));
        let taken = |name: &String| {
            Some(format!("{name} is {:.6}…; to make it an input, declare it", constant(name)?))
        };
        let mut lines: Vec<_> = undeclared.filter_map(taken).map(|line| ("constant", line)).collect();

        let declared = inputs
            .iter()
            .filter_map(|input| if let Domain::Typed(ty) = input.domain { Some(ty) } else { None });
        let named = declared.chain(calls.iter().filter_map(|call| call.parse().ok()));
        let wrapping: BTreeSet<_> =
            named.filter(|&ty| torus != Torus::Bits32 && ty != Type::Bool).map(|ty| ty.to_string()).collect();
        if calls.iter().any(|call| call == "within") {
            lines.push((
                "promise",
                "only eval checks within(); under run, a value that breaks it gives a wrong result"
                    .to_owned(),
            ));
        }
        if !wrapping.is_empty() {
            let types = Vec::from_iter(wrapping).join(" and ");
            lines.push((
                "wrapping",
                format!("arithmetic on {types} wraps; a range, such as 0..255, would widen instead"),
            ));
        }
        Ok(lines)
    }

    /// The names that no earlier statement has, in the order of their first use, and the functions that are called.
    fn free_names(&self) -> anyhow::Result<(Vec<String>, Vec<String>)> {
        let (mut known, mut names, mut calls) = (HashSet::new(), Vec::new(), Vec::new());
        for Statement { name: output, before, formula, .. } in self.expression.statements()? {
            let formula = Formula::parse(formula).map_err(|mut error| {
                error.column += before;
                self.expression.point(error.column, &error)
            })?;
            let mut to_do = vec![&formula];
            while let Some(part) = to_do.pop() {
                match &part.term {
                    Term::Name(name) if known.insert(name.clone()) => names.push(name.clone()),
                    Term::Unary(_, a) => to_do.push(a),
                    Term::Binary(_, a, b) => to_do.extend([&**b, a]),
                    Term::Call(name, arguments) => {
                        calls.push(name.clone());
                        to_do.extend(arguments.iter().rev());
                    }
                    _ => {}
                }
            }
            known.insert(output);
        }
        Ok((names, calls))
    }

    pub fn compile(&self, inputs: &[Declared], options: Options) -> anyhow::Result<Compiled> {
        let circuit = Circuit::new();
        for text in &self.function {
            define(&circuit, text, options.parameters.key_set().torus)
                .with_context(|| format!("--function '{text:.60}'"))?;
        }
        for Declared { name, domain, ty, is_single } in inputs {
            match ty {
                _ if *is_single => circuit.single_input(
                    name,
                    domain.clone(),
                    ty.map_or_else(|| exact_type(name, domain), Ok)?,
                ),
                Some(ty) => circuit.input_as(name, domain.clone(), *ty),
                None => circuit.input(name, domain.clone()),
            };
        }
        let explain = |error| self.explain(error);
        for Statement { name, is_local, before, formula } in self.expression.statements()? {
            let value = circuit.parse_after(before, formula).map_err(explain)?;
            if is_local { circuit.name(&name, value) } else { circuit.output(&name, value) }
        }
        circuit.compile(options).map_err(explain)
    }

    /// The error, with a pointer to its place in the expression.
    pub fn explain(&self, error: compiler::Error) -> anyhow::Error {
        match error.place() {
            Some(Place::Formula { column, .. }) => self.expression.point(column, &error),
            Some(place) => anyhow!("an input{}", error.to_string().trim_start_matches(&place.to_string())),
            None => error.into(),
        }
    }
}

/// The type that an input of exact integers has unless it declares one.
fn exact_type(name: &str, domain: &Domain) -> anyhow::Result<Type> {
    match domain {
        Domain::Typed(ty) => Some(*ty),
        Domain::Integers(range) => Type::holding(*range.start(), *range.end()),
        _ => None,
    }
    .with_context(|| format!("--single is for exact integers, and {name} is not one"))
}

/// The value of a name such as `pi`.
fn constant(name: &str) -> Option<f64> {
    Formula::parse(name).ok()?.evaluate(&|_| None).ok()
}

fn define(circuit: &Circuit, text: &str, torus: Torus) -> anyhow::Result<()> {
    let (head, body) = text.split_once('=').unwrap_or_default();
    let Ok(Formula { term: Term::Call(name, arguments), .. }) = Formula::parse(head) else {
        bail!("write a function as f(z) = FORMULA");
    };
    let [Formula { term: Term::Name(argument), .. }] = &arguments[..] else {
        bail!("{name} must have one argument")
    };
    let (argument, body) =
        (argument.clone(), Formula::parse(&(" ".repeat(head.chars().count() + 1) + body))?);
    let evaluate = if torus == Torus::Bits32 { Formula::evaluate } else { Formula::evaluate_exactly };
    let call = move |z| evaluate(&body, &|name| (name == argument).then_some(z));
    call(0.0)?;
    circuit.define(&name, move |z| call(z).unwrap_or(f64::NAN));
    Ok(())
}
