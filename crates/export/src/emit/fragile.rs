//! The terms whose text may have `<no value>`, which Helm would take out of a manifest unless it is escaped.

use std::collections::BTreeSet;

use cuechart_helm::NO_VALUE;
use cuechart_term::{Function, Head, Id, Ir};
use rustc_hash::FxHashSet;

use super::helpers::parts;
use crate::eval::Defined;

/// Those among `used`. Calls and loops hand a text to earlier terms, so this repeats until it finds no more.
pub fn fragile_terms(terms: &Ir, used: &BTreeSet<Id>, defined: &[Defined]) -> FxHashSet<Id> {
    let has_text = |term: &Id| terms.as_str(*term).is_some_and(|text| text.contains(NO_VALUE));
    let mut found: FxHashSet<Id> = used.iter().copied().filter(has_text).collect();
    if found.is_empty() {
        return found;
    }
    let flows: Vec<(Id, Id)> = used.iter().flat_map(|&term| flows(terms, term, defined)).collect();
    let mut known = 0;
    while found.len() > known {
        known = found.len();
        for (from, to) in &flows {
            if found.contains(from) {
                found.insert(*to);
            }
        }
    }
    found
}

/// The pairs of terms between which `term` lets a text pass.
fn flows(terms: &Ir, term: Id, defined: &[Defined]) -> Vec<(Id, Id)> {
    // What a `replace` looks for is no part of its result.
    let skipped = usize::from(*terms.head(term) == Head::Call(Function::Replace));
    let mut flows: Vec<(Id, Id)> =
        parts(terms, term).into_iter().skip(skipped).map(|part| (part, term)).collect();
    match terms.head(term) {
        Head::Element | Head::Key => flows.push((terms.arg(terms.arg(term, 0), 0), term)),
        // A loop's state is what its rounds give, and both know the loop by its first argument.
        Head::Steps => flows.push((term, terms.arg(term, 0))),
        Head::State => flows.push((terms.arg(term, 0), term)),
        Head::Apply(number) if let Some(function) = defined.get(*number as usize) => {
            let parameters = function.parameters.iter().map(|&(_, parameter)| parameter);
            flows.extend(terms.args(term).iter().copied().zip(parameters));
            flows.push((function.body, term));
        }
        _ => {}
    }
    flows
}
