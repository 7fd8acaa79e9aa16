//! What is known of a circuit before any stage is built.

use torusdrive_crypto::Type;

use super::span::{Bounds, Span};
use crate::graph::{Graph, Input, Level};
use crate::{Domain, Error};

/// An input, as it is encrypted.
pub(super) struct Stored {
    pub ty: Type,
    pub span: Bounds,
    /// The type that its arithmetic wraps in.
    pub wraps_in: Option<Type>,
    pub is_single: bool,
}

pub(super) struct Source<'g> {
    pub graph: &'g Graph,
    pub levels: Vec<Option<Level>>,
    /// How often each node is read.
    pub uses: Vec<usize>,
    pub inputs: Vec<Stored>,
}

impl<'g> Source<'g> {
    pub fn new(graph: &'g Graph) -> Result<Self, Error> {
        let levels = graph.levels()?;
        let mut uses = vec![0; levels.len()];
        let live = graph.nodes.iter().zip(&levels).filter(|(_, level)| level.is_some());
        let reads =
            live.flat_map(|(node, _)| node.operands()).chain(graph.outputs.iter().map(|output| output.1));
        reads.for_each(|id| uses[id] += 1);
        Ok(Self { graph, levels, uses, inputs: graph.inputs.iter().map(stored).collect::<Result<_, _>>()? })
    }
}

fn stored(input: &Input) -> Result<Stored, Error> {
    let (place, name) = (input.place, &input.name);
    let real = || Error::Invalid {
        place,
        reason: format!(
            "{name} is a real number, but these parameters are for integers: scale it to a whole number, or use the \
             `paper` parameters"
        ),
    };
    let (span, wraps_in) = match input.domain {
        Domain::Integers(ref range) => (Span::new(*range.start(), *range.end()).wide(), None),
        Domain::Typed(ty) if ty.integers().is_some() => (Bounds::of(ty), Some(ty)),
        _ => return Err(real()),
    };
    let too_wide =
        |room: String| Error::Overflow { place, reason: format!("{name} is {span}, which {room}") };
    let ty = input.ty.or(span.holding_type());
    let ty = ty.ok_or_else(|| too_wide("takes over 128 bits".to_owned()))?;
    ty.integers().ok_or_else(real)?;
    if !Bounds::of(ty).holds(span) {
        return Err(too_wide(format!("its type, {ty}, cannot hold")));
    }
    Ok(Stored { ty, span, wraps_in, is_single: input.is_single })
}
