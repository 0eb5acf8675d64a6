//! Recognises the changes in a loop that need no state from round to round.

use super::carried::Carried;
use cuechart_data::Kinds;
use cuechart_term::{Function, Head, Id, Ir, Monoid, Style};

/// What one loop does to one variable or dict.
pub(super) struct Accumulation<'a> {
    pub binder: Id,
    pub carried: &'a Carried,
    /// Those of everything that the loop carries.
    pub stand_ins: &'a [Id],
}

impl Accumulation<'_> {
    /// The value after the last round, if it can be told without a state.
    pub fn result(&self, ir: &mut Ir) -> Option<Id> {
        let (first, next) = (self.carried.first, self.carried.next);
        for monoid in [Monoid::List, Monoid::Map, Monoid::Text] {
            if let Some(added) = self.added(ir, monoid, next) {
                let all = ir.each(monoid, self.binder, added);
                let first = if monoid == Monoid::Text { ir.show(Style::Action, first) } else { first };
                return Some(if ir.is_empty(added) { first } else { ir.join(monoid, &[first, all]) });
            }
        }
        if let Some(removed) = self.removed(ir, next) {
            let keys = ir.each(Monoid::List, self.binder, removed);
            // What is no map stays as it is until a key is taken from it.
            let (rest, is_changed) = (ir.call(Function::Omit, &[first, keys]), ir.truthy(keys));
            let tests = [ir.is(Kinds::MAP, first), is_changed];
            let is_map = ir.or(&tests);
            return Some(ir.choose(is_map, rest, first));
        }
        let written = self.written(ir, next)?;
        let all = ir.each(Monoid::List, self.binder, written);
        // With one constant written, all that matters is whether it ever is.
        if *ir.head(written) == Head::If
            && ir.is_empty(ir.arg(written, 2))
            && ir.is_constant(ir.arg(written, 1))
        {
            let (ever, value) = (ir.any(self.binder, ir.arg(written, 0)), ir.arg(ir.arg(written, 1), 0));
            return Some(ir.choose(ever, value, first));
        }
        let start = ir.item(first);
        let all = ir.join(Monoid::List, &[start, all]);
        Some(ir.call(Function::Last, &[all]))
    }

    fn is_closed(&self, ir: &Ir, id: Id) -> bool {
        !ir.free(id).iter().any(|free| self.stand_ins.contains(free))
    }

    /// What one round appends, if appending is all that it does.
    fn added(&self, ir: &mut Ir, monoid: Monoid, next: Id) -> Option<Id> {
        let args = ir.args(next);
        match ir.head(next) {
            _ if next == self.carried.stand_in => Some(ir.empty(monoid)),
            Head::Show(_) if monoid == Monoid::Text => self.added(ir, monoid, args[0]),
            Head::If if self.is_closed(ir, args[0]) => {
                let (then, otherwise) = (self.added(ir, monoid, args[1])?, self.added(ir, monoid, args[2])?);
                Some(ir.choose(args[0], then, otherwise))
            }
            Head::Join(own)
                if *own == monoid && args.iter().skip(1).all(|&piece| self.is_closed(ir, piece)) =>
            {
                let mut pieces = args.to_vec();
                pieces[0] = self.added(ir, monoid, *args.first()?)?;
                Some(ir.join(monoid, &pieces))
            }
            _ => None,
        }
    }

    /// The keys that one round removes, if removing is all that it does.
    fn removed(&self, ir: &mut Ir, next: Id) -> Option<Id> {
        let args = ir.args(next);
        match ir.head(next) {
            _ if next == self.carried.stand_in => Some(ir.empty(Monoid::List)),
            Head::If if self.is_closed(ir, args[0]) => {
                let (then, otherwise) = (self.removed(ir, args[1])?, self.removed(ir, args[2])?);
                Some(ir.choose(args[0], then, otherwise))
            }
            Head::Call(Function::Omit) if self.is_closed(ir, args[1]) => {
                let earlier = self.removed(ir, args[0])?;
                Some(ir.join(Monoid::List, &[earlier, args[1]]))
            }
            _ => None,
        }
    }

    /// The list of what one round writes, if it never looks at the earlier value.
    fn written(&self, ir: &mut Ir, next: Id) -> Option<Id> {
        let args = ir.args(next);
        match ir.head(next) {
            _ if next == self.carried.stand_in => Some(ir.empty(Monoid::List)),
            _ if self.is_closed(ir, next) => Some(ir.item(next)),
            Head::If if self.is_closed(ir, args[0]) => {
                let (then, otherwise) = (self.written(ir, args[1])?, self.written(ir, args[2])?);
                Some(ir.choose(args[0], then, otherwise))
            }
            _ => None,
        }
    }
}
