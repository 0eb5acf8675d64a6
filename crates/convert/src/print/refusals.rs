//! `fail` and `required`, as one guarded `error` each.

use crate::ir::{Head, Id, Ir, Monoid};

/// A list of errors without nesting or repeats: each has all its conditions, and those that the
/// others' conditions cover are gone.
pub fn flatten(ir: &mut Ir, refusals: Id) -> Id {
    let mut found = Vec::new();
    let always = ir.bool(true);
    collect(ir, refusals, always, &mut found);
    let pieces: Vec<Id> =
        found.into_iter().map(|(condition, error)| ir.when(Monoid::List, condition, error)).collect();
    ir.join(Monoid::List, &pieces)
}

fn collect(ir: &mut Ir, refusals: Id, condition: Id, found: &mut Vec<(Id, Id)>) {
    for piece in ir.pieces(Monoid::List, refusals) {
        let args = ir.args(piece);
        let error = match ir.head(piece) {
            Head::If => {
                for (test, arm) in [(args[0], args[1]), (ir.not(args[0]), args[2])] {
                    let condition = ir.and(&[condition, test]);
                    collect(ir, arm, condition, found);
                }
                continue;
            }
            Head::For(_) => {
                let body = flatten(ir, args[1]);
                ir.each(Monoid::List, args[0], body)
            }
            _ => piece,
        };
        let same: Vec<Id> =
            found.iter().filter(|(_, known)| *known == error).map(|&(condition, _)| condition).collect();
        let covered = ir.or(&same);
        if !ir.implies(condition, covered) {
            found.retain(|&(known, other)| other != error || !ir.implies(known, condition));
            found.push((condition, error));
        }
    }
}
