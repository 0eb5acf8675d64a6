//! Constructors that build text, lists and maps, and that look into them.

use cuechart_data::Kinds;

use super::{Head, Id, Monoid, Terms};

/// A text of more pieces stays one piece of a longer text, so that using it twice does not double it.
const MOST_COPIED_PIECES: usize = 256;

impl Terms {
    /// `value` between two fixed texts.
    pub fn between(&mut self, before: &str, value: Id, after: &str) -> Id {
        let pieces = [self.str(before), value, self.str(after)];
        self.text(&pieces)
    }

    pub fn join(&mut self, monoid: Monoid, pieces: &[Id]) -> Id {
        let mut flat: Vec<Id> = Vec::with_capacity(pieces.len());
        let mut keys = rustc_hash::FxHashSet::default();
        for &piece in pieces {
            let piece = if monoid == Monoid::Map { self.as_map(piece) } else { piece };
            let is_kept = monoid == Monoid::Text && self.args(piece).len() > MOST_COPIED_PIECES;
            for mut piece in if is_kept { vec![piece] } else { self.pieces(monoid, piece) } {
                if let Some(joined) = flat.last().and_then(|&last| self.fused(monoid, last, piece)) {
                    flat.pop();
                    piece = joined;
                }
                if *self.head(piece) == Head::Entry && !keys.insert(self.arg(piece, 0)) {
                    let is_same = |earlier: &Id| {
                        *self.head(*earlier) == Head::Entry && self.arg(*earlier, 0) == self.arg(piece, 0)
                    };
                    match self.kinds(self.arg(piece, 1)) {
                        Kinds::NULL => continue,
                        kinds if kinds.may_be(Kinds::NULL) => {}
                        _ => flat.retain(|earlier| !is_same(earlier)),
                    }
                }
                flat.push(piece);
            }
        }
        match flat[..] {
            [] => self.empty(monoid),
            [only] if self.kinds(only) == monoid.kinds() => only,
            _ => self.raw(Head::Join(monoid), &flat),
        }
    }

    /// Two neighbours as one: fixed texts, or the arms of one condition.
    fn fused(&mut self, monoid: Monoid, first: Id, second: Id) -> Option<Id> {
        if let (Some(first), Some(second)) = (self.as_str(first), self.as_str(second)) {
            let joined = format!("{first}{second}");
            return Some(self.str(&joined));
        }
        let ((condition, then), (other, otherwise)) = (self.as_guarded(first)?, self.as_guarded(second)?);
        (monoid != Monoid::Text && self.not(condition) == other)
            .then(|| self.choose(condition, then, otherwise))
    }

    /// The condition and the contents of a piece that is otherwise empty.
    pub fn as_guarded(&self, piece: Id) -> Option<(Id, Id)> {
        (*self.head(piece) == Head::If && self.is_empty(self.arg(piece, 2)))
            .then(|| (self.arg(piece, 0), self.arg(piece, 1)))
    }

    /// The binder of a loop inside `depth` others, and its key and element.
    pub fn bind(&mut self, depth: u32, over: Id) -> [Id; 3] {
        let binder = self.raw(Head::Loop(depth), &[over]);
        [binder, self.raw(Head::Key, &[binder]), self.raw(Head::Element, &[binder])]
    }

    pub fn each(&mut self, monoid: Monoid, binder: Id, body: Id) -> Id {
        let (body, over) = (self.join(monoid, &[body]), self.arg(binder, 0));
        if self.is_empty(body) || self.is_empty(over) || !self.kinds(over).may_be(Kinds::COLLECTION) {
            return self.empty(monoid);
        }
        let (key, element) = (self.raw(Head::Key, &[binder]), self.raw(Head::Element, &[binder]));
        let is_copy = body == self.item(element) || body == self.entry(key, element);
        if is_copy && self.kinds(over) == monoid.kinds() {
            over
        } else {
            self.raw(Head::For(monoid), &[binder, body])
        }
    }

    /// Joins pieces, each inside its conditions and loops. Neighbours share what they have in common.
    pub fn group(&mut self, monoid: Monoid, pieces: &[(&[Id], Id)]) -> Id {
        let is_loop = |terms: &Terms, frame: Id| matches!(terms.head(frame), Head::Loop(_));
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
        change: &dyn Fn(&mut Terms, Id, u32) -> Id,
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
            Head::Fail => list,
            _ => {
                let [binder, _, element] = self.bind(depth, list);
                let body = change(self, element, depth + 1);
                self.each(monoid, binder, body)
            }
        }
    }

    pub fn as_map(&mut self, value: Id) -> Id {
        let (kinds, args) = (self.kinds(value), self.args(value));
        if kinds.within(Kinds::MAP) {
            value
        } else if !kinds.may_be(Kinds::MAP) {
            self.empty(Monoid::Map)
        } else if *self.head(value) == Head::If && self.kinds(args[2]) == Kinds::NULL {
            let then = self.as_map(args[1]);
            self.when(Monoid::Map, args[0], then)
        } else {
            self.raw(Head::AsMap, &[value])
        }
    }

    fn is_index(&self, base: Id, key: Id) -> bool {
        let may_be_list = self.kinds(base).may_be(Kinds::LIST) && self.kinds(key).may_be(Kinds::NUMBER);
        may_be_list && (!self.kinds(base).may_be(Kinds::MAP) || !self.kinds(key).may_be(Kinds::STRING))
    }

    pub fn get(&mut self, base: Id, key: Id) -> Id {
        if let Some(&known) = self.fields.get(&(base, key)) {
            return known;
        }
        let found =
            if self.is_index(base, key) { self.element(base, key) } else { self.look_into(base, key) };
        self.fields.insert((base, key), found);
        found
    }

    fn element(&mut self, list: Id, index: Id) -> Id {
        let pieces = self.pieces(Monoid::List, list);
        let before = self.as_int(index).and_then(|index| pieces.get(..=usize::try_from(index).ok()?));
        match before.filter(|before| before.iter().all(|&piece| *self.head(piece) == Head::Item)) {
            Some(before) => self.arg(before[before.len() - 1], 0),
            None => self.raw(Head::Get, &[list, index]),
        }
    }

    fn look_into(&mut self, base: Id, key: Id) -> Id {
        let (args, null) = (self.args(base), self.null());
        let is_fixed = self.is_constant(key);
        match self.head(base) {
            Head::Fail | Head::Undefined => base,
            _ if !self.kinds(base).may_be(Kinds::MAP) => null,
            Head::AsMap => self.get(args[0], key),
            Head::Entry if is_fixed || args[0] == key => {
                let is_it = self.equal(args[0], key);
                self.choose(is_it, args[1], null)
            }
            Head::If if is_fixed && args[1..].iter().any(|&arm| self.is_built(arm)) => {
                let (then, otherwise) = (self.get(args[1], key), self.get(args[2], key));
                self.choose(args[0], then, otherwise)
            }
            Head::Join(Monoid::Map) if is_fixed => args.iter().fold(null, |earlier, &piece| {
                let own = if self.kinds(piece).is_none() { null } else { self.get(piece, key) };
                let is_set = self.is_set(own);
                if earlier == null { own } else { self.choose(is_set, own, earlier) }
            }),
            Head::Call(name, _) if name == "omit" && is_fixed => {
                if args[1..].contains(&key) {
                    null
                } else {
                    self.get(args[0], key)
                }
            }
            _ => {
                let map =
                    if self.kinds(base).within(Kinds::MAP | Kinds::NULL) { base } else { self.as_map(base) };
                let field = self.raw(Head::Get, &[map, key]);
                let frozen = self.declared(field).and_then(|declared| declared.frozen.clone());
                frozen.map_or(field, |value| self.constant(&value))
            }
        }
    }

    /// Whether looking into a term can see more than a selection would.
    fn is_built(&self, id: Id) -> bool {
        matches!(self.head(id), Head::Join(_) | Head::Entry | Head::Null | Head::Fail)
    }

    /// Whether a map has a key, or a list an index.
    pub fn has(&mut self, base: Id, key: Id) -> Id {
        let args = self.args(base);
        if self.is_index(base, key) {
            let length = self.call("len", Kinds::INT, &[base]);
            let bounds = [self.is(Kinds::LIST, base), self.compare("gt", length, key)];
            return self.and(&bounds);
        }
        match self.head(base) {
            _ if !self.kinds(base).may_be(Kinds::MAP) => self.bool(false),
            Head::AsMap => self.has(args[0], key),
            Head::Entry => self.equal(key, args[0]),
            Head::Join(Monoid::Map) if self.is_constant(key) => {
                let each: Vec<Id> = args.iter().map(|&piece| self.has(piece, key)).collect();
                self.or(&each)
            }
            Head::If if args[1..].iter().any(|&arm| self.is_built(arm)) => {
                self.test_arms((Head::Get, base, key), |terms, arm| terms.has(arm, key))
            }
            // In the values, null is how a key is taken out.
            _ if self.is_input(base) || self.declared(base).is_some() => {
                let own = self.declared(base).zip(self.as_str(key)).and_then(|(map, key)| map.field(key));
                let is_closed = self.declared(base).is_some_and(|map| map.is_closed) && self.is_constant(key);
                if own.map_or(is_closed, |own| own.is_computed) {
                    return self.bool(false);
                }
                if own.is_some_and(|own| own.default.is_some()) {
                    return self.is(Kinds::MAP, base);
                }
                // Where there is no default to delete, null stays as a value if the type admits it.
                if own.is_some_and(|own| own.kinds.may_be(Kinds::NULL)) {
                    let map = self.as_map(base);
                    return self.call("hasKey", Kinds::BOOL, &[map, key]);
                }
                let field = self.get(base, key);
                self.is_set(field)
            }
            _ => {
                let map = self.as_map(base);
                self.call("hasKey", Kinds::BOOL, &[map, key])
            }
        }
    }

    /// A map with only some fixed keys, or with all but those.
    pub fn filter(&mut self, map: Id, keys: &[Id], keeps: bool) -> Id {
        let map = self.as_map(map);
        let args = self.args(map);
        match self.head(map) {
            _ if keys.is_empty() && !keeps => map,
            Head::Fail => map,
            Head::Entry if self.is_constant(args[0]) => {
                if keys.contains(&args[0]) == keeps {
                    map
                } else {
                    self.empty(Monoid::Map)
                }
            }
            Head::Join(_) => {
                let pieces: Vec<Id> = args.iter().map(|&piece| self.filter(piece, keys, keeps)).collect();
                self.join(Monoid::Map, &pieces)
            }
            Head::If if args[1..].iter().any(|&arm| self.is_built(arm)) => {
                let [then, otherwise] = [args[1], args[2]].map(|arm| self.filter(arm, keys, keeps));
                self.choose(args[0], then, otherwise)
            }
            _ => self.call(if keeps { "pick" } else { "omit" }, Kinds::MAP, &[&[map], keys].concat()),
        }
    }
}
