//! Building terms again from changed parts.

use rustc_hash::FxHashMap;

use crate::{Head, Id, Ir};

impl Ir {
    /// Builds a term through the constructor for its head.
    pub fn build(&mut self, head: Head, args: &[Id]) -> Id {
        match head {
            Head::Get => self.get(args[0], args[1]),
            Head::Has => self.has_key(args[0], args[1]),
            Head::Sure => self.sure(args[0]),
            Head::If => self.choose(args[0], args[1], args[2]),
            Head::And => self.and(args),
            Head::Or => self.or(args),
            Head::Not => self.not(args[0]),
            Head::Truthy => self.truthy(args[0]),
            Head::Equal => self.equal(args[0], args[1]),
            Head::Is(kinds) => self.is(kinds, args[0]),
            Head::As(monoid) => self.coerce(monoid, args[0]),
            Head::Join(monoid) => self.join(monoid, args),
            Head::For(monoid) => self.each(monoid, args[0], args[1]),
            Head::Helper(name) => self.helper(&name, args[0], args[1]),
            Head::Show(style) => self.show(style, args[0]),
            Head::Hang(width) => self.hang(width, args[0]),
            Head::Call(name) => self.call(name, args),
            head => self.raw(head, args),
        }
    }

    /// Replaces the terms that `done` maps, within those that `may_hold` admits. `done` also serves
    /// as the memory of the work.
    pub fn replace(
        &mut self,
        id: Id,
        done: &mut FxHashMap<Id, Id>,
        may_hold: &impl Fn(&Ir, Id) -> bool,
    ) -> Id {
        if let Some(&known) = done.get(&id) {
            return known;
        }
        if !may_hold(self, id) {
            return id;
        }
        let old = self.args(id);
        let args: Vec<Id> = old.iter().map(|&arg| self.replace(arg, done, may_hold)).collect();
        let built = if args[..] == old[..] { id } else { self.build(self.head(id).clone(), &args) };
        self.inherit_name(id, built);
        done.insert(id, built);
        built
    }

    /// Gives `to` the name of `from`, unless it has one.
    pub fn inherit_name(&mut self, from: Id, to: Id) {
        if let Some(name) = self.names.get(&from).cloned() {
            self.names.entry(to).or_insert(name);
        }
    }
}
