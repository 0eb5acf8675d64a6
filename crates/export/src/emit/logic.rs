//! Conditions in the words of a template: `.a`, where the CUE has `a != null && a != ""`.

use cuechart_data::Kinds;
use cuechart_term::{Head, Id, Ir};

/// The value that a test compares with an empty one, and the kinds whose empty value that is.
fn emptiness(terms: &Ir, test: Id) -> Option<(Id, Kinds)> {
    match (terms.head(test), &terms.args(test)[..]) {
        (Head::Is(Kinds::NULL), &[value]) => Some((value, Kinds::NULL)),
        (Head::Equal, &[value, other]) => {
            let empty = terms.value(other).filter(|other| !cuechart_term::is_truthy(other))?;
            let kinds = Kinds::of(&empty);
            Some((value, if kinds.may_be(Kinds::NUMBER) { Kinds::NUMBER } else { kinds }))
        }
        _ => None,
    }
}

/// The operands of an `and` or an `or`, with one test of truth for those that name every empty form of a value.
pub fn with_truth_tests(terms: &mut Ir, whole: Id) -> Vec<Id> {
    let (is_and, operands) = (*terms.head(whole) == Head::And, terms.args(whole));
    let mut compared = Vec::new();
    for &operand in operands.iter() {
        let test = if is_and { terms.not(operand) } else { operand };
        compared.push(emptiness(terms, test));
    }
    let (mut tests, mut tested) = (Vec::new(), Vec::new());
    for (&operand, own) in operands.iter().zip(&compared) {
        let named = |value: Id| {
            compared
                .iter()
                .flatten()
                .filter(|(other, _)| *other == value)
                .fold(Kinds::NONE, |all, (_, kinds)| all | *kinds)
        };
        match own.map(|(value, _)| value).filter(|&value| terms.kinds(value).within(named(value))) {
            None => tests.push(operand),
            Some(value) if tested.contains(&value) => {}
            Some(value) => {
                let is_filled = terms.raw(Head::Truthy, &[value]);
                tests.push(if is_and { is_filled } else { terms.not(is_filled) });
                tested.push(value);
            }
        }
    }
    tests
}

/// `a || b` for `!(!a && !b)`, and likewise `a && b`, if that has fewer negations.
pub fn without_negations(terms: &mut Ir, negation: Id) -> Option<Id> {
    let inner = terms.arg(negation, 0);
    let opposite = match terms.head(inner) {
        Head::And => Head::Or,
        Head::Or => Head::And,
        _ => return None,
    };
    let operands = with_truth_tests(terms, inner);
    let negated = operands.iter().filter(|&&operand| *terms.head(operand) == Head::Not).count();
    let operands: Vec<Id> = operands.into_iter().map(|operand| terms.not(operand)).collect();
    (2 * negated >= operands.len()).then(|| terms.raw(opposite, &operands))
}
