//! `fail` and `required`, as one guarded `error` each.
//!
//! A helper's checks only give their messages, and the file that calls it makes errors of them. To the stock cue, an
//! error in a hidden field is an error of the package, even if nothing uses that field.

use cuechart_analyze::{CHECKS, PART, Piece, Routine};
use cuechart_cue::syntax::{Decl, Expr};

use super::{Printer, tidy};
use cuechart_term::{Function, Head, Id, Ir, Monoid};

/// Whether a definition gives the checks of a helper.
pub fn is_checks(routine: &Routine) -> bool {
    routine.template.ends_with(&format!("{PART}{CHECKS}"))
}

/// What a list of checks is printed as.
#[derive(Clone, Copy)]
pub enum Form<'r> {
    Messages,
    /// With the chart's definitions.
    Errors(&'r [Routine]),
}

/// A list of errors without repeats: those that the others' conditions cover are gone.
pub fn flatten(ir: &mut Ir, refusals: Id, form: Form<'_>) -> Id {
    let mut found = Vec::new();
    let always = ir.bool(true);
    collect(ir, refusals, always, form, &mut found);
    let tests = |condition: Id| {
        if *ir.head(condition) == Head::And { ir.args(condition).to_vec() } else { vec![condition] }
    };
    let found: Vec<(Vec<Id>, Id)> =
        found.into_iter().map(|(condition, error)| (tests(condition), error)).collect();
    nest(ir, &found, 0)
}

/// Moves the checks of a loop into the loop that gives the file's objects, so that what both compute is written once.
pub fn join_loops(ir: &mut Ir, piece: &mut Piece) {
    if *ir.head(piece.result) != Head::For(Monoid::List) {
        return;
    }
    let (binder, mut others) = (ir.arg(piece.result, 0), ir.pieces(Monoid::List, piece.refusals));
    let is_own = |check: &mut Id| *ir.head(*check) == Head::For(Monoid::List) && ir.arg(*check, 0) == binder;
    let loops: Vec<Id> = others.extract_if(.., is_own).chain([piece.result]).collect();
    let bodies: Vec<Id> = loops.into_iter().map(|each| ir.arg(each, 1)).collect();
    let body = ir.join(Monoid::List, &bodies);
    (piece.result, piece.refusals) = (ir.each(Monoid::List, binder, body), ir.join(Monoid::List, &others));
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

fn collect(ir: &mut Ir, refusals: Id, condition: Id, form: Form<'_>, found: &mut Vec<(Id, Id)>) {
    for piece in ir.pieces(Monoid::List, refusals) {
        let args = ir.args(piece);
        let error = match ir.head(piece) {
            Head::If => {
                for (test, arm) in [(args[0], args[1]), (ir.not(args[0]), args[2])] {
                    let condition = ir.and(&[condition, test]);
                    collect(ir, arm, condition, form, found);
                }
                continue;
            }
            Head::For(_) => {
                let body = flatten(ir, args[1], form);
                ir.each(Monoid::List, args[0], body)
            }
            _ => in_form(ir, piece, form),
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

fn in_form(ir: &mut Ir, piece: Id, form: Form<'_>) -> Id {
    match (ir.head(piece), form) {
        (Head::Item, Form::Messages) => {
            ir.as_call(ir.arg(piece, 0), Function::Fail).map_or(piece, |message| ir.item(message[0]))
        }
        (&Head::Apply(number), Form::Errors(routines)) if is_checks(&routines[number as usize]) => {
            let binder = ir.raw(Head::Loop(0), &[piece]);
            let message = ir.raw(Head::Element, &[binder]);
            ir.names.insert(message, "message".into());
            let error = ir.raw(Head::Call(Function::Fail), &[message]);
            let item = ir.item(error);
            ir.raw(Head::For(Monoid::List), &[binder, item])
        }
        _ => piece,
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
