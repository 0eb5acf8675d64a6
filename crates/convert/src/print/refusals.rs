//! `fail` and `required`, as one guarded `error` each.

use cuechart_cue::syntax::{Decl, Expr};

use super::{Printer, tidy};
use cuechart_term::{Head, Id, Ir, Monoid};

/// A list of errors without repeats: those that the others' conditions cover are gone.
pub fn flatten(ir: &mut Ir, refusals: Id) -> Id {
    let mut found = Vec::new();
    let always = ir.bool(true);
    collect(ir, refusals, always, &mut found);
    let tests = |condition: Id| {
        if *ir.head(condition) == Head::And { ir.args(condition).to_vec() } else { vec![condition] }
    };
    let found: Vec<(Vec<Id>, Id)> =
        found.into_iter().map(|(condition, error)| (tests(condition), error)).collect();
    nest(ir, &found, 0)
}

/// Neighbours that start with the same tests share them. The first `depth` tests are made already.
fn nest(ir: &mut Ir, errors: &[(Vec<Id>, Id)], depth: usize) -> Id {
    let mut pieces = Vec::new();
    for run in errors.chunk_by(|a, b| a.0.len() > depth && a.0.get(depth) == b.0.get(depth)) {
        let tests = &run[0].0;
        let is_shared =
            |position: &usize| run.iter().all(|(own, _)| own.get(*position) == tests.get(*position));
        let end = depth + (depth..tests.len()).take_while(is_shared).count();
        let body = if run.len() == 1 { run[0].1 } else { nest(ir, run, end) };
        let condition = ir.and(&tests[depth..end]);
        pieces.push(ir.when(Monoid::List, condition, body));
    }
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

impl Printer<'_> {
    /// Members of a struct or a list that fail it. Errors under a shared test get a block.
    pub(super) fn refusals(&mut self, refusals: Id) -> Vec<Decl> {
        let mut members = Vec::new();
        for piece in self.ir.pieces(Monoid::List, refusals) {
            let args = self.ir.args(piece);
            let is_block =
                |arm: &Id| *self.ir.head(*arm) == Head::Join(Monoid::List) && !self.ir.is_empty(*arm);
            if *self.ir.head(piece) != Head::If || !args[1..].iter().any(is_block) {
                members.extend(self.items(piece));
                continue;
            }
            for (test, arm) in [(args[0], args[1]), (self.ir.not(args[0]), args[2])] {
                if !self.ir.is_empty(arm) {
                    let (clauses, inner) = (self.clauses(test), self.refusals(arm));
                    members.push(Decl::comprehension(clauses, tidy::block(Expr::structure(inner))));
                }
            }
        }
        members
    }
}
