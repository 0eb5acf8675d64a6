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

/// Neighbouring operands that are written as one.
pub struct Run {
    pub tests: Vec<Id>,
    /// If they are several, the value that they all compare and the constants that they compare it with.
    pub choices: Option<(Id, Vec<Id>)>,
}

/// Puts together the operands that ask whether one value is null, a fixed text or a fixed boolean. Go has a single type
/// for each of those, so `has` finds them.
pub fn in_runs(terms: &mut Ir, operands: &[Id], is_and: bool) -> Vec<Run> {
    let mut compared = Vec::new();
    for &operand in operands {
        let test = if is_and { terms.not(operand) } else { operand };
        let pair = match (terms.head(test), &terms.args(test)[..]) {
            (Head::Is(Kinds::NULL), &[value]) => Some((value, terms.null())),
            (Head::Equal, &[value, other]) if matches!(terms.head(other), Head::Str(_) | Head::Bool(_)) => {
                Some((value, other))
            }
            _ => None,
        };
        compared.push((operand, pair));
    }
    let runs = compared.chunk_by(|(_, a), (_, b)| a.zip(*b).is_some_and(|(a, b)| a.0 == b.0));
    runs.map(|run| {
        let (values, choices): (Vec<Id>, Vec<Id>) = run.iter().filter_map(|(_, pair)| *pair).unzip();
        Run {
            tests: run.iter().map(|(test, _)| *test).collect(),
            choices: (run.len() > 1).then(|| (values[0], choices)),
        }
    })
    .collect()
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
