//! What the type of a function's parameter says about every argument.

use std::rc::Rc;

use cuechart_cue::syntax::Presence;
use cuechart_data::{Kinds, Node};

use super::Declared;
use super::limits::Limits;
use crate::eval::{Evaluator, Vertex};

/// Deeper fields are taken to be anything.
const DEEPEST: usize = 4;

/// The caller has unified the argument with the type, so a regular field is there.
pub fn declared(eval: &mut Evaluator<'_>, parameter: Vertex, depth: usize) -> Declared {
    let mut declared = Declared { kinds: Limits::of_vertex(eval, parameter).kinds, ..Declared::default() };
    if declared.kinds != Kinds::MAP || depth == DEEPEST || !eval.is_certain_struct(parameter) {
        return declared;
    }
    for field in eval.declarations(parameter).into_iter().filter(|field| field.label.is_regular()) {
        let child = eval.child(parameter, &field.label);
        if field.presence == Presence::Regular && eval.terms.as_bool(eval.exists(child)) == Some(true) {
            let own = Declared { default: Some(Node::default()), ..self::declared(eval, child, depth + 1) };
            declared.fields.insert(field.label.name().clone(), Rc::new(own));
        }
    }
    declared
}
