//! Constructors that put pieces into loops, and that go through a list without building it.

use cuechart_data::Kinds;

use crate::{Function, Head, Id, Ir, Monoid, Style};

impl Ir {
    /// The binder of a loop inside `depth` others, and its key and element.
    pub fn bind(&mut self, depth: u32, over: Id) -> [Id; 3] {
        let binder = self.raw(Head::Loop(depth), &[over]);
        [binder, self.raw(Head::Key, &[binder]), self.raw(Head::Element, &[binder])]
    }

    /// Joins pieces, each inside its conditions and loops. Neighbours share what they have in common.
    pub fn group(&mut self, monoid: Monoid, pieces: &[(&[Id], Id)]) -> Id {
        let is_loop = |ir: &Ir, frame: Id| matches!(ir.head(frame), Head::Loop(_));
        // Two loops over one collection give their items one after the other.
        let is_shared = |a: &[Id], b: &[Id]| {
            !a.is_empty() && a.first() == b.first() && (monoid == Monoid::Map || !is_loop(self, a[0]))
        };
        let runs: Vec<&[(&[Id], Id)]> = pieces.chunk_by(|a, b| is_shared(a.0, b.0)).collect();
        let mut joined = Vec::new();
        for run in runs {
            let Some(&frame) = run[0].0.first() else {
                joined.push(run[0].1);
                continue;
            };
            let inner: Vec<(&[Id], Id)> = run.iter().map(|&(frames, piece)| (&frames[1..], piece)).collect();
            let body = self.group(monoid, &inner);
            joined.push(if is_loop(self, frame) {
                self.each(monoid, frame, body)
            } else {
                self.when(monoid, frame, body)
            });
        }
        self.join(monoid, &joined)
    }

    /// Joins what `change` makes of each item of a list. New loops are inside `depth` others.
    pub fn flat_map(
        &mut self,
        monoid: Monoid,
        list: Id,
        depth: u32,
        change: &dyn Fn(&mut Ir, Id, u32) -> Id,
    ) -> Id {
        let args = self.args(list);
        match *self.head(list) {
            Head::Item => {
                let piece = change(self, args[0], depth);
                self.join(monoid, &[piece])
            }
            Head::Join(Monoid::List) => {
                let pieces: Vec<Id> =
                    args.iter().map(|&piece| self.flat_map(monoid, piece, depth, change)).collect();
                self.join(monoid, &pieces)
            }
            Head::If if self.is_empty(args[2]) || *self.head(args[2]) == Head::Item => {
                let [then, otherwise] =
                    [args[1], args[2]].map(|arm| self.flat_map(monoid, arm, depth, change));
                self.choose(args[0], then, otherwise)
            }
            Head::For(Monoid::List)
                if let Head::Loop(own) = *self.head(args[0])
                    && own >= depth =>
            {
                let body = self.flat_map(monoid, args[1], own + 1, change);
                self.each(monoid, args[0], body)
            }
            Head::Call(Function::Fail) => list,
            _ => {
                let [binder, _, element] = self.bind(depth, list);
                let body = change(self, element, depth + 1);
                self.each(monoid, binder, body)
            }
        }
    }

    /// A list of texts with a separator between them.
    pub fn joined(&mut self, list: Id, separator: Id, depth: u32) -> Id {
        let pieces = self.pieces(Monoid::List, list);
        let is_first_certain = pieces.first().is_some_and(|&first| *self.head(first) == Head::Item);
        if !self.is_empty(separator) && !is_first_certain {
            return self.call(Function::Join, &[separator, list]);
        }
        let mut texts = Vec::new();
        for (position, piece) in pieces.into_iter().enumerate() {
            let gap = if position == 0 { self.str("") } else { separator };
            texts.push(self.flat_map(Monoid::Text, piece, depth, &|ir, item, _| {
                let item = ir.show(Style::Action, item);
                ir.text(&[gap, item])
            }));
        }
        self.text(&texts)
    }

    /// Whether a list has an item. A new loop is inside `depth` others.
    pub fn contains(&mut self, list: Id, item: Id, depth: u32) -> Id {
        if !self.kinds(item).may_be(Kinds::NUMBER | Kinds::COLLECTION)
            || self.element_kinds(list) == Kinds::STRING
        {
            return self.call(Function::Has, &[item, list]);
        }
        // To `has`, the integer 1 is not the float 1.
        let found = self.flat_map(Monoid::List, list, depth, &|ir, own, _| {
            let (is_it, mark) = (ir.equal(own, item), ir.item(own));
            ir.when(Monoid::List, is_it, mark)
        });
        self.truthy(found)
    }
}
