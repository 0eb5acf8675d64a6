//! Variables and mutable dicts.
//!
//! A dict is a cell, and a value that may be part of one is a place: the cell and a path of keys.
//! `set` and `merge` replace the cell's contents, so every alias sees the change. Reading a value
//! replaces its places with what they hold at that moment, which gives a pure term.

use cuechart_data::{Kinds, Str};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Lowerer;
use super::links::Inner;
use cuechart_term::{Function, Head, Id, Ir, Monoid, Style};

/// The cell of Helm's top-level dot, which holds the values.
pub const ROOT: u32 = 0;

#[derive(Clone, Default)]
pub struct State {
    pub variables: Vec<(Str, Id)>,
    /// The cells that have changed since they were made.
    pub written: FxHashMap<u32, Id>,
}

#[derive(Clone, PartialEq, Eq)]
pub struct Place {
    pub cell: u32,
    pub path: Vec<Id>,
}

impl Place {
    pub fn holds(&self, other: &Place) -> bool {
        self.cell == other.cell && other.path.starts_with(&self.path)
    }

    pub fn parent(&self) -> Option<Place> {
        Some(Place { cell: self.cell, path: self.path.split_last()?.1.to_vec() })
    }

    pub fn below(&self, keys: &[Id]) -> Place {
        Place { cell: self.cell, path: [&self.path, keys].concat() }
    }

    /// The place up to its first computed key, which may be any.
    pub fn fixed(mut self, ir: &Ir) -> Place {
        self.path.truncate(self.path.iter().take_while(|&&key| ir.is_constant(key)).count());
        self
    }

    pub fn join(&self, key: Id) -> Place {
        Place { cell: self.cell, path: self.path.iter().copied().chain([key]).collect() }
    }
}

impl Lowerer<'_> {
    pub(super) fn root(&mut self) -> Id {
        self.ir.raw(Head::Place(ROOT), &[])
    }

    pub(super) fn declare(&mut self, name: &str, value: Id) {
        self.state.variables.push((name.into(), value));
    }

    pub(super) fn assign(&mut self, name: &str, value: Id) {
        if let Some(variable) = self.state.variables[self.frame..].iter_mut().rfind(|(own, _)| own == name) {
            variable.1 = value;
        }
    }

    pub(super) fn variable(&mut self, name: &str) -> Id {
        let found = self.state.variables[self.frame..].iter().rfind(|(own, _)| own == name);
        found.map(|&(_, value)| value).unwrap_or_else(|| self.ir.null())
    }

    /// Makes a value that may be a map into a dict that can be changed.
    pub(super) fn allocate(&mut self, contents: Id) -> Id {
        if !self.ir.kinds(contents).may_be(Kinds::MAP) || self.as_place(contents).is_some() {
            return contents;
        }
        self.new_cell(contents)
    }

    pub(super) fn new_cell(&mut self, contents: Id) -> Id {
        self.cells.push(contents);
        self.ir.raw(Head::Place(self.cells.len() as u32 - 1), &[])
    }

    pub(super) fn as_place(&self, value: Id) -> Option<Place> {
        match self.ir.head(value) {
            Head::Place(cell) => Some(Place { cell: *cell, path: self.ir.args(value).to_vec() }),
            _ => None,
        }
    }

    pub(super) fn cell(&self, cell: u32) -> Id {
        self.state.written.get(&cell).copied().unwrap_or(self.cells[cell as usize])
    }

    pub(super) fn load(&mut self, place: &Place) -> Id {
        self.at_path(self.cell(place.cell), &place.path)
    }

    pub(super) fn at_path(&mut self, map: Id, path: &[Id]) -> Id {
        path.iter().fold(map, |map, &key| self.member(map, key))
    }

    /// A field of a map. Where that is another dict, it is the field's place there, so that no more of it is read.
    fn member(&mut self, map: Id, key: Id) -> Id {
        match (self.ir.head(map), self.as_place(map)) {
            (_, Some(dict)) => self.ir.raw(Head::Place(dict.cell), &dict.join(key).path),
            (Head::If, _) if self.ir.has_place(map) && !self.is_exhausted() => {
                self.steps += 1;
                let args = self.ir.args(map);
                let [then, otherwise] = [args[1], args[2]].map(|arm| self.member(arm, key));
                self.ir.choose(args[0], then, otherwise)
            }
            _ => self.ir.get(map, key),
        }
    }

    /// What a value holds now. Its items and fields may still be places.
    pub(super) fn contents(&mut self, value: Id) -> Id {
        let args = self.ir.args(value);
        match self.as_place(value) {
            Some(place) => self.load(&place),
            None if *self.ir.head(value) == Head::If && self.ir.has_place(value) => {
                let (then, otherwise) = (self.contents(args[1]), self.contents(args[2]));
                self.ir.choose(args[0], then, otherwise)
            }
            None => value,
        }
    }

    /// A field of a value, as a place if it could be changed through it.
    pub(super) fn select(&mut self, base: Id, key: Id) -> Id {
        self.select_noting(base, key, false)
    }

    pub(super) fn note_read(&mut self, field: Id, is_strict: bool) {
        if let Some(path) = self.ir.values_path(self.ir.field_behind(field)) {
            if is_strict
                && path.len() > 1
                && self.conditions.iter().all(|&test| self.ir.as_bool(test) == Some(true))
            {
                self.needed.insert(path[..path.len() - 1].to_vec());
            }
            *self.reads.entry(path).or_insert(true) &= is_strict;
        }
    }

    pub(super) fn select_noting(&mut self, base: Id, key: Id, is_strict: bool) -> Id {
        let field = self.select_directly(base, key, is_strict);
        let places = self.with_places(base);
        if places != base {
            let places = self.select_directly(places, key, false);
            self.remember_places(field, places);
        }
        field
    }

    fn select_directly(&mut self, base: Id, key: Id, is_strict: bool) -> Id {
        let args = self.ir.args(base);
        if *self.ir.head(base) == Head::If && self.ir.has_place(base) {
            let [then, otherwise] =
                [(args[0], args[1]), (self.ir.not(args[0]), args[2])].map(|(test, arm)| {
                    self.conditions.push(test);
                    let field = self.select(arm, key);
                    self.conditions.pop();
                    field
                });
            return self.ir.choose(args[0], then, otherwise);
        }
        let choice = self.ir.peel(key);
        if *self.ir.head(choice) == Head::If && self.ir.has_constant_arms(choice, 0) {
            let keys = self.ir.args(choice);
            let (then, otherwise) = (self.select(base, keys[1]), self.select(base, keys[2]));
            return self.ir.choose(keys[0], then, otherwise);
        }
        let contents = self.contents(base);
        let field = self.ir.get(contents, key);
        // These give Go a map of texts, whose missing keys are empty texts.
        if matches!(self.ir.head(self.ir.peel(contents)), Head::Call(Function::Split | Function::Splitn)) {
            return self.ir.show(Style::Action, field);
        }
        self.note_read(field, is_strict);
        if let Some(place) = self.as_place(base).filter(|_| !self.stale.is_empty()) {
            self.check_read(&place.join(key), false);
        }
        if let Some(own) = self.own_template_object(field) {
            return own;
        }
        let Some(place) = self.as_place(base) else { return field };
        self.note_select(&place);
        let own = self.ir.raw(Head::Place(place.cell), &place.join(key).path);
        let field = self.or_place(field, own);
        // A place is checked when it is read.
        if self.as_place(field) != Some(place.join(key)) {
            self.check_surface(base);
        }
        field
    }

    /// The dict that a field names, if that is another one, and else the field's `own` place.
    fn or_place(&mut self, field: Id, own: Id) -> Id {
        let args = self.ir.args(field);
        match self.ir.head(field) {
            Head::Place(_) => field,
            Head::If if self.ir.has_place(field) => {
                let [then, otherwise] = [args[1], args[2]].map(|arm| self.or_place(arm, own));
                self.ir.choose(args[0], then, otherwise)
            }
            _ if self.ir.kinds(field).may_be(Kinds::MAP) => own,
            _ => field,
        }
    }

    /// The pure term for a value, with what the enclosing conditions show about it.
    pub(super) fn read(&mut self, value: Id) -> Id {
        let value = self.snapshot(value);
        if self.filled.is_empty() { value } else { self.mark_filled(value) }
    }

    pub(super) fn snapshot(&mut self, value: Id) -> Id {
        if !self.stale.is_empty() || !self.leaks.is_empty() {
            let places = self.with_places(value);
            self.check_whole_read(places, &mut FxHashSet::default());
        }
        self.resolve(value, &mut FxHashMap::default())
    }

    pub(super) fn resolve(&mut self, value: Id, done: &mut FxHashMap<Id, Id>) -> Id {
        if !self.ir.has_place(value) {
            return value;
        }
        if let Some(&known) = done.get(&value) {
            return known;
        }
        let resolved = if let Some(place) = self.as_place(value) {
            // A dict that holds itself ends here.
            done.insert(value, self.ir.null());
            let contents = self.load(&place);
            self.resolve(contents, done)
        } else {
            let args: Vec<Id> = self.ir.args(value).iter().map(|&arg| self.resolve(arg, done)).collect();
            let built = self.ir.build(self.ir.head(value).clone(), &args);
            self.selected_from_choice(built).unwrap_or(built)
        };
        self.ir.inherit_name(value, resolved);
        done.insert(value, resolved);
        resolved
    }

    /// For a choice between one field of a merge and of another map, that field of the choice between the maps. A
    /// helper that was given the choice then reads it as it would any other argument.
    fn selected_from_choice(&mut self, choice: Id) -> Option<Id> {
        let args = (*self.ir.head(choice) == Head::If).then(|| self.ir.args(choice))?;
        let (mut arms, mut keys) = ([args[1], args[2]], Vec::new());
        while arms.iter().all(|&arm| *self.ir.head(arm) == Head::Get)
            && self.ir.arg(arms[0], 1) == self.ir.arg(arms[1], 1)
        {
            keys.push(self.ir.arg(arms[0], 1));
            arms = arms.map(|arm| self.ir.arg(arm, 0));
        }
        let is_merge = |id: &Id| matches!(self.ir.head(*id), Head::Call(name) if name.merges());
        let is_merged = |arm: &Id| {
            is_merge(arm) || *self.ir.head(*arm) == Head::If && self.ir.args(*arm).iter().any(is_merge)
        };
        (!keys.is_empty() && arms.iter().any(is_merged)).then(|| {
            let map = self.ir.choose(args[0], arms[0], arms[1]);
            keys.into_iter().rev().fold(map, |map, key| self.ir.get(map, key))
        })
    }

    pub(super) fn mark_filled(&mut self, value: Id) -> Id {
        let marked = match self.ir.head(value) {
            Head::Get => {
                let base = self.mark_filled(self.ir.arg(value, 0));
                self.ir.raw(Head::Get, &[base, self.ir.arg(value, 1)])
            }
            _ => value,
        };
        let bare = self.ir.bare(value);
        if self.filled.contains(&bare) { self.ir.sure(marked) } else { marked }
    }

    /// The dicts that `target` may name, each with when it does, given that `condition` holds.
    pub(super) fn targets(&mut self, condition: Id, target: Id) -> Vec<(Id, Place)> {
        if *self.ir.head(target) != Head::If || !self.ir.has_place(target) {
            return Vec::from_iter(self.as_place(target).map(|place| (condition, place)));
        }
        let args = self.ir.args(target);
        let mut found = Vec::new();
        for (test, arm) in [(args[0], args[1]), (self.ir.not(args[0]), args[2])] {
            let condition = self.ir.and(&[condition, test]);
            found.extend(self.targets(condition, arm));
        }
        found
    }

    /// Replaces the contents of the dict at `place`, under all its names. `key` is the only key that changes, if there
    /// is only one. The `inner` dicts may change with it.
    pub(super) fn update(
        &mut self,
        condition: Id,
        place: Place,
        key: Option<Id>,
        mut inner: Vec<Inner>,
        change: &impl Fn(&mut Self, Id) -> Id,
    ) {
        let (known, old) = (self.fixed_condition(&[condition]), self.load(&place));
        let (certain, doubtful): (Vec<Inner>, Vec<Inner>) = self
            .own_links(known, &place)
            .into_iter()
            .partition(|link| link.is_certain && self.load(&link.other) == old);
        let mut certain: Vec<Place> = certain.into_iter().map(|link| link.other).collect();
        self.retain_live(&mut certain);
        if !doubtful.is_empty() {
            // What it holds tells whether they are one dict.
            self.check_leaks(&place);
        }
        inner.extend(doubtful);
        let watched = self.watch(inner);
        for place in certain.into_iter().chain([place.clone()]) {
            self.update_place(condition, place, key, change);
        }
        self.note_changes(known, &place, watched);
    }

    pub(super) fn update_place(
        &mut self,
        condition: Id,
        place: Place,
        key: Option<Id>,
        change: &impl Fn(&mut Self, Id) -> Id,
    ) {
        self.follow_chosen(&place, key.is_none());
        for other in self.lent_places(&place, key.is_none(), true) {
            self.spread_write(&other, true);
            self.make_stale(other);
        }
        if let Some(key) = key {
            self.follow_chosen(&place.join(key), true);
            self.detach(&place.join(key), condition);
        }
        let (before, old) = (self.cell(place.cell), self.load(&place));
        let new = change(self, old);
        self.store_when(condition, &place, new);
        if key.is_none() {
            self.detach_replaced(&place, before);
        }
        // Setting a key of the dot itself leaves the dict that other charts hold as it was.
        if place.cell == ROOT && !place.path.is_empty() {
            self.lasting.push((key.map_or(place.clone(), |key| place.join(key)), self.at));
        }
        self.spread_write(&place, key.is_none());
        let key = key.unwrap_or_else(|| self.any_key());
        self.note_write(place.join(key));
    }

    pub(super) fn store_when(&mut self, condition: Id, place: &Place, value: Id) {
        let before = self.cell(place.cell);
        self.store(place, value);
        let after = self.either(condition, self.cell(place.cell), before);
        self.state.written.insert(place.cell, after);
    }

    pub(super) fn store(&mut self, place: &Place, value: Id) {
        let mut maps = vec![self.cell(place.cell)];
        for &key in &place.path {
            maps.push(self.ir.get(maps[maps.len() - 1], key));
        }
        if maps[maps.len() - 1] == value {
            return;
        }
        let mut value = value;
        for (&map, &key) in maps.iter().zip(&place.path).rev() {
            value = self.with_member(map, key, value);
        }
        self.state.written.insert(place.cell, value);
    }

    /// A map with a field set, or a list with an item replaced.
    fn with_member(&mut self, collection: Id, key: Id, value: Id) -> Id {
        let entry = self.ir.entry(key, value);
        let map = self.ir.join(Monoid::Map, &[collection, entry]);
        let is_index = self.ir.kinds(key) == Kinds::INT
            || *self.ir.head(key) == Head::Key && self.ir.kinds(key).may_be(Kinds::INT);
        if !is_index {
            return map;
        }
        // The binder is one of its own, since `value` may depend on a running loop over the same list.
        let binder = self.ir.raw(Head::Loop(u32::MAX - self.loops.len() as u32), &[collection]);
        let (index, old) = (self.ir.raw(Head::Round, &[binder]), self.ir.raw(Head::Element, &[binder]));
        let is_it = self.ir.equal(index, key);
        let item = self.ir.choose(is_it, value, old);
        let item = self.ir.item(item);
        let (list, is_list) = (self.ir.each(Monoid::List, binder, item), self.ir.is(Kinds::INT, key));
        self.ir.choose(is_list, list, map)
    }

    /// Offers a variable's name as the name of its value.
    pub(super) fn name(&mut self, value: Id, variable: &str) {
        // Equal terms are one, so the name of a `true` or a `""` would go to all the others.
        let is_common = self.ir.is_empty(value)
            || self.ir.is_constant(value)
                && self.ir.as_str(value).is_none()
                && self.ir.args(value).is_empty();
        if let Some(name) =
            variable.strip_prefix('$').filter(|name| !name.is_empty() && *name != "_" && !is_common)
        {
            self.ir.names.entry(value).or_insert_with(|| name.into());
        }
    }

    /// Between files, only the top-level dot lives on.
    pub(super) fn forget_dicts(&mut self) {
        self.link_held(&Place { cell: ROOT, path: Vec::new() });
        let root = self.root();
        let contents = self.snapshot(root);
        self.inherited = self.ir.pieces(Monoid::Map, contents);
        self.state = State::default();
        self.state.written.insert(ROOT, contents);
        self.writes.clear();
    }
}
