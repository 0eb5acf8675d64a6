//! Lines up the pieces of texts, lists or maps that some calls have and others lack.

use cuechart_data::Str;
use cuechart_term::{Head, Id, Ir, Monoid};

use super::common::{Common, Found, Misfit};
use super::tuples::present;
use super::{Tuple, naming};

/// Two sequences are not lined up if their lengths multiply to more than this.
const MOST_PAIRS: usize = 100_000;
/// A text that is shorter than this in every call is passed whole.
pub const SHORT_TEXT: usize = 40;

/// What says that two pieces are meant alike: their head, and the key or the name that they start with.
pub type Label = (Head, Option<Id>);

/// A piece, and when it is there.
#[derive(Clone, Copy)]
struct Guarded {
    condition: Id,
    piece: Id,
}

pub fn label(ir: &Ir, piece: Id) -> Label {
    let args = ir.args(piece);
    match ir.head(piece) {
        Head::If | Head::For(_) => label(ir, args[1]),
        Head::Join(_) if !args.is_empty() => label(ir, args[0]),
        Head::Entry => (Head::Entry, Some(args[0]).filter(|&key| ir.is_constant(key))),
        Head::Item => (Head::Item, naming::leading_text(ir, args[0])),
        Head::Str(_) => (Head::Str(Str::new()), None),
        Head::Comment(_) => (Head::Comment(Str::new()), Some(piece)),
        Head::Helper(name) => (Head::Helper(name.clone()), None),
        _ => (Head::Get, None),
    }
}

impl Common<'_, '_> {
    /// The common sequence, in which a piece that some calls lack stands under a condition.
    pub(super) fn aligned(&mut self, tuple: &[Option<Id>], hint: &str) -> Found {
        let monoid = self.monoid(tuple).ok_or(Misfit)?;
        let ir = &*self.sharer.ir;
        if present(tuple).all(|term| ir.as_str(term).is_some()) {
            return self.around_argument(tuple, hint).or_else(|_| self.around_words(tuple, hint));
        }
        let length = |term: Id| {
            ir.terms(&[term]).iter().filter_map(|&part| ir.as_str(part)).map(Str::len).sum::<usize>()
        };
        let is_small = |term: Id| ir.is_constant(term) || monoid == Monoid::Text && length(term) < SHORT_TEXT;
        if present(tuple).any(is_small)
            && present(tuple).all(|term| is_small(term) || ir.values_path(term).is_some())
            && self.can_pass(tuple)
        {
            return Err(Misfit);
        }
        let rows: Vec<Option<Vec<Guarded>>> =
            tuple.iter().enumerate().map(|(call, term)| Some(self.guarded(monoid, (*term)?, call))).collect();
        let always = self.sharer.ir.bool(true);
        let is_one = |row: &Vec<Guarded>| matches!(row[..], [only] if only.condition == always);
        let columns =
            columns(self.sharer.ir, &rows).filter(|_| !rows.iter().flatten().all(is_one)).ok_or(Misfit)?;
        // Sequences that share no piece are different things.
        if !columns.iter().any(|column| column.iter().flatten().count() > 1) && self.can_pass(tuple) {
            return Err(Misfit);
        }
        let mut pieces: Vec<(Tuple, Id, Vec<Id>)> = Vec::new();
        for column in columns {
            let never = self.sharer.ir.bool(false);
            let conditions: Tuple = column
                .iter()
                .zip(tuple)
                .map(|(own, term)| term.map(|_| own.map_or(never, |own| own.condition)))
                .collect();
            let contents: Tuple = column.iter().map(|own| own.map(|own| own.piece)).collect();
            if contents == tuple {
                return Err(Misfit);
            }
            let piece = self.term(&contents, hint)?;
            match pieces.last_mut() {
                Some((last, _, run)) if *last == conditions => run.push(piece),
                _ => {
                    let ir = &*self.sharer.ir;
                    let about = present(&contents).find_map(|piece| naming::of_container(ir, piece, hint));
                    let condition = self.term(&conditions, about.as_deref().unwrap_or(hint))?;
                    pieces.push((conditions, condition, vec![piece]));
                }
            }
        }
        let ir = &mut *self.sharer.ir;
        let nothing = ir.empty(monoid);
        let mut under = |(_, condition, run): (Tuple, Id, Vec<Id>)| {
            let run = flat(ir, monoid, &run);
            if condition == always { run } else { ir.raw(Head::If, &[condition, run, nothing]) }
        };
        let pieces: Vec<Id> = pieces.into_iter().map(&mut under).collect();
        Ok(flat(ir, monoid, &pieces))
    }

    /// A sequence's pieces, with those under one condition side by side.
    fn guarded(&mut self, monoid: Monoid, sequence: Id, call: usize) -> Vec<Guarded> {
        let pieces = if monoid == Monoid::Text {
            self.with_given_texts(sequence, call)
        } else {
            self.sharer.ir.pieces(monoid, sequence)
        };
        let (ir, mut found) = (&mut *self.sharer.ir, Vec::new());
        for piece in pieces {
            let args = ir.args(piece);
            let arms = match ir.head(piece) {
                Head::If if monoid != Monoid::Text || ir.is_empty(args[2]) => {
                    vec![(args[0], args[1]), (ir.not(args[0]), args[2])]
                }
                _ => {
                    found.push(Guarded { condition: ir.bool(true), piece });
                    continue;
                }
            };
            for (condition, arm) in arms.into_iter().filter(|&(_, arm)| !ir.is_empty(arm)) {
                found.extend(ir.pieces(monoid, arm).into_iter().map(|piece| Guarded { condition, piece }));
            }
        }
        found
    }
}

/// Pieces side by side, as they are. A text in a text adds nothing to read, and so gives up its pieces.
pub fn flat(ir: &mut Ir, monoid: Monoid, pieces: &[Id]) -> Id {
    let own = |&piece: &Id| if monoid == Monoid::Text { ir.pieces(monoid, piece) } else { vec![piece] };
    let pieces: Vec<Id> = pieces.iter().flat_map(own).collect();
    ir.raw(Head::Join(monoid), &pieces)
}

/// Lines each row up with the columns that the rows before it have made.
fn columns(ir: &Ir, rows: &[Option<Vec<Guarded>>]) -> Option<Vec<Vec<Option<Guarded>>>> {
    let mut columns: Vec<Vec<Option<Guarded>>> = Vec::new();
    for (call, row) in rows.iter().enumerate().filter_map(|(call, row)| Some((call, row.as_ref()?))) {
        let described = |own: &Guarded| (*own, label(ir, own.piece));
        let old: Vec<_> =
            columns.iter().filter_map(|column| column.iter().flatten().next()).map(described).collect();
        let new: Vec<_> = row.iter().map(described).collect();
        if old.len() * new.len() > MOST_PAIRS {
            return None;
        }
        let score = |i: usize, j: usize| {
            let ((first, first_label), (second, second_label)) = (&old[i], &new[j]);
            let likeness =
                if first.piece == second.piece { 4 } else { 2 * usize::from(first_label == second_label) };
            likeness + usize::from(likeness > 0 && first.condition == second.condition)
        };
        // best[i][j] is the best score of what is left from these positions on.
        let mut best = vec![vec![0; new.len() + 1]; old.len() + 1];
        for i in (0..old.len()).rev() {
            for j in (0..new.len()).rev() {
                best[i][j] = (best[i + 1][j + 1] + score(i, j)).max(best[i + 1][j]).max(best[i][j + 1]);
            }
        }
        let (mut earlier, mut i, mut j) = (std::mem::take(&mut columns).into_iter(), 0, 0);
        while i < old.len() || j < new.len() {
            let is_pair = i < old.len()
                && j < new.len()
                && score(i, j) > 0
                && best[i][j] == best[i + 1][j + 1] + score(i, j);
            let takes_old = is_pair || i < old.len() && (j == new.len() || best[i][j] == best[i + 1][j]);
            let mut column = if takes_old { earlier.next()? } else { vec![None; rows.len()] };
            if is_pair || !takes_old {
                column[call] = Some(row[j]);
                j += 1;
            }
            i += usize::from(takes_old);
            columns.push(column);
        }
    }
    Some(columns)
}
