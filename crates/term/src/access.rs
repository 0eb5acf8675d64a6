//! Constructors that look into maps and lists.

use crate::Function;
use cuechart_data::{Kinds, Node, Str};

use crate::{Head, Id, Input, Ir, Memo, Monoid, Presence, ROOT_FIELDS};

impl Ir {
    /// A field of a map or an item of a list; null if there is none.
    pub fn get(&mut self, base: Id, key: Id) -> Id {
        if self.is_wrong(base) {
            return base;
        }
        let holders = if self.as_str(key).is_some() { Kinds::MAP } else { Kinds::COLLECTION };
        if !self.kinds(base).may_be(holders) || self.is_empty(base) {
            return self.null();
        }
        self.remember(Memo::Get, base, key, |ir| {
            ir.look_into(base, key).unwrap_or_else(|| {
                let field = ir.raw(Head::Get, &[base, key]);
                if let Some(&value) = ir.fields.get(&field) {
                    return value;
                }
                let only = ir
                    .typing
                    .as_ref()
                    .zip(ir.shape(field))
                    .and_then(|((shapes, _), own)| shapes.only_value(own));
                only.map_or(field, |value| ir.constant(&value))
            })
        })
    }

    fn look_into(&mut self, base: Id, key: Id) -> Option<Id> {
        let base = self.peel(base);
        let args = self.args(base);
        if let Some(position) = self.as_int(key) {
            let pieces = self.pieces(Monoid::List, base);
            let before = pieces.get(..=usize::try_from(position).ok()?)?;
            return before
                .iter()
                .all(|&piece| *self.head(piece) == Head::Item)
                .then(|| self.arg(before[before.len() - 1], 0));
        }
        let Some(name) = self.as_str(key).cloned() else {
            return if self.kinds(base).may_be(Kinds::LIST) { None } else { self.last_set(base, key) };
        };
        match self.head(base).clone() {
            Head::Input(Input::Root) => Some(self.root.get(&name).copied().unwrap_or_else(|| self.null())),
            Head::Comment(_) => Some(self.null()),
            Head::Apply(_) if self.declared_presence(base, key) == Some(Presence::Never) => Some(self.null()),
            Head::As(Monoid::Map) => Some(self.get(args[0], key)),
            Head::Entry if self.as_str(args[0]).is_some() => {
                Some(if args[0] == key { args[1] } else { self.null() })
            }
            Head::Entry => {
                let (is_it, null) = (self.equal(args[0], key), self.null());
                Some(self.choose(is_it, args[1], null))
            }
            Head::If if args[1..].iter().any(|&arm| self.is_built(arm)) => {
                Some(self.in_arms(base, |ir, arm| ir.get(arm, key)))
            }
            Head::Join(Monoid::Map) => {
                let mut found = self.null();
                for &piece in args.iter() {
                    found = self.get_over(piece, key, found);
                }
                Some(found)
            }
            Head::Call(function) => self.look_into_call(function, &args, key, &name),
            _ => None,
        }
    }

    /// The field of a computed key, if the map's last piece sets that very key.
    fn last_set(&mut self, map: Id, key: Id) -> Option<Id> {
        let mut pieces = self.pieces(Monoid::Map, map);
        let last = pieces.pop()?;
        let args = self.args(last);
        match self.head(last) {
            Head::Entry if args[0] == key => Some(args[1]),
            Head::If if args[1..].iter().any(|&arm| self.is_built(arm)) => {
                let [then, otherwise] = [args[1], args[2]].map(|arm| {
                    let map = self.join(Monoid::Map, &[&pieces[..], &[arm]].concat());
                    self.get(map, key)
                });
                Some(self.choose(args[0], then, otherwise))
            }
            _ => None,
        }
    }

    /// The field of a piece of a map, or `earlier` where the piece lacks it.
    fn get_over(&mut self, piece: Id, key: Id, earlier: Id) -> Id {
        if self.is_wrong(piece) {
            return earlier;
        }
        if *self.head(earlier) == Head::Null {
            return self.get(piece, key);
        }
        let args = self.args(piece);
        match self.head(piece) {
            Head::If => {
                let (then, otherwise) =
                    (self.get_over(args[1], key, earlier), self.get_over(args[2], key, earlier));
                self.choose(args[0], then, otherwise)
            }
            Head::Join(Monoid::Map) => {
                args.iter().fold(earlier, |found, &inner| self.get_over(inner, key, found))
            }
            _ => {
                let (has, value) = (self.has_key(piece, key), self.get(piece, key));
                self.choose(has, value, earlier)
            }
        }
    }

    fn look_into_call(&mut self, function: Function, args: &[Id], key: Id, name: &Str) -> Option<Id> {
        match function {
            Function::Omit | Function::Pick => {
                let is_listed =
                    self.value(args[1])?.as_list()?.iter().any(|listed| listed.as_str() == Some(name));
                Some(if is_listed == (function == Function::Pick) {
                    self.get(args[0], key)
                } else {
                    self.null()
                })
            }
            Function::Merge | Function::MergeOverwrite => {
                let (first, second) = (self.get(args[0], key), self.get(args[1], key));
                match (self.head(first), self.head(second)) {
                    (Head::Null, _) => Some(second),
                    (Head::Str(text), _) if function == Function::Merge && !text.is_empty() => Some(first),
                    // Helm's dot is passed along beside the values, and nobody gives those a key of its name.
                    _ if function == Function::Merge && self.is_dot(first) && !self.is_dot(second) => {
                        Some(first)
                    }
                    (_, Head::Null)
                        if function == Function::Merge
                            || self.known_keys(args[1]).is_some_and(|keys| !keys.contains(name)) =>
                    {
                        Some(first)
                    }
                    _ => None,
                }
            }
            _ => None,
        }
    }

    fn is_dot(&self, id: Id) -> bool {
        self.pieces(Monoid::Map, id).iter().any(|&piece| *self.head(piece) == Head::Input(Input::Root))
    }

    /// Whether looking into a term can see more than a field selection would.
    fn is_built(&self, id: Id) -> bool {
        self.facts[id.index()].is_built
    }

    /// Whether a selection takes the first item of a list that cannot be empty.
    pub fn is_first_of_some(&self, list: Id, key: Id) -> bool {
        self.as_int(key) == Some(0)
            && self.pieces(Monoid::List, list).iter().any(|&piece| *self.head(piece) == Head::Item)
    }

    /// Whether a map has a key, even one that holds null.
    pub fn has_key(&mut self, base: Id, key: Id) -> Id {
        self.remember(Memo::HasKey, base, key, |ir| {
            let inner = ir.peel(base);
            let args = ir.args(inner);
            match ir.head(inner) {
                Head::Entry => ir.equal(args[0], key),
                Head::As(Monoid::Map) if ir.kinds(key) == Kinds::STRING => ir.has_key(args[0], key),
                Head::Join(Monoid::Map) => {
                    let each: Vec<Id> = args.iter().map(|&piece| ir.has_key(piece, key)).collect();
                    ir.or(&each)
                }
                Head::If if ir.is_built(inner) => ir.in_arms(inner, |ir, arm| ir.has_key(arm, key)),
                Head::Call(Function::Omit) if ir.is_constant(args[1]) && ir.is_constant(key) => {
                    let (is_omitted, is_there) =
                        (ir.call(Function::Has, &[key, args[1]]), ir.has_key(args[0], key));
                    let stays = ir.not(is_omitted);
                    ir.and(&[stays, is_there])
                }
                _ if let Some(presence) = ir.declared_presence(base, key) => match presence {
                    Presence::Always => ir.is(Kinds::MAP, base),
                    Presence::Never => ir.bool(false),
                    Presence::UnlessNull => {
                        let value = ir.get(base, key);
                        ir.is_set(value)
                    }
                },
                _ => {
                    let value = ir.get(base, key);
                    // A default is never null, and a null from the user deletes it.
                    let has_default = ir.default_of(value).is_some_and(|default| !default.is_null());
                    let is_settled = ir.kinds(value) == Kinds::NULL || !ir.kinds(value).may_be(Kinds::NULL);
                    match has_default || is_settled {
                        true => ir.is(Kinds::ANY - Kinds::NULL, value),
                        false => ir.raw(Head::Has, &[base, key]),
                    }
                }
            }
        })
    }

    fn declared_presence(&self, map: Id, key: Id) -> Option<Presence> {
        self.typing.as_ref()?.0.presence(self.shape(map)?, self.as_str(key)?)
    }

    /// A map with only some fixed keys, or with all but those. Each of its pieces is filtered by itself.
    pub fn restrict(&mut self, map: Id, keys: &[Id], keeps: bool) -> Id {
        let map = self.coerce(Monoid::Map, map);
        let args = self.args(map);
        match self.head(map) {
            _ if keys.is_empty() && !keeps || self.is_wrong(map) => map,
            Head::Join(_) => {
                let pieces: Vec<Id> = args.iter().map(|&piece| self.restrict(piece, keys, keeps)).collect();
                self.join(Monoid::Map, &pieces)
            }
            Head::If if self.is_built(map) => {
                let listed = self.list(keys);
                self.remember(Memo::Restrict(keeps), map, listed, |ir| {
                    ir.in_arms(map, |ir, arm| ir.restrict(arm, keys, keeps))
                })
            }
            _ => {
                let keys = self.list(keys);
                self.call(if keeps { Function::Pick } else { Function::Omit }, &[map, keys])
            }
        }
    }

    /// Every key that a map may have, if they are known.
    pub fn known_keys(&self, map: Id) -> Option<Vec<Str>> {
        let map = self.peel(map);
        let args = self.args(map);
        let of_all = |pieces: &[Id]| {
            Some(pieces.iter().map(|&id| self.known_keys(id)).collect::<Option<Vec<_>>>()?.concat())
        };
        match self.head(map) {
            Head::Null | Head::Comment(_) => Some(Vec::new()),
            Head::Input(Input::Root) => Some(ROOT_FIELDS.map(Str::from).to_vec()),
            Head::Entry => Some(vec![self.as_str(args[0])?.clone()]),
            Head::Join(Monoid::Map) => of_all(&args),
            Head::If => of_all(&args[1..]),
            Head::Apply(_) => self.typing.as_ref()?.0.keys(self.shape(map)?),
            _ => None,
        }
    }

    /// The keys from the top of the values, if the term is a plain path into them.
    pub fn values_path(&self, id: Id) -> Option<Vec<Str>> {
        let id = self.peel(id);
        match self.head(id) {
            Head::Input(Input::Values) => Some(Vec::new()),
            Head::Get => {
                let mut path = self.values_path(self.arg(id, 0))?;
                path.push(self.as_str(self.arg(id, 1))?.clone());
                Some(path)
            }
            _ => None,
        }
    }

    /// The chart's default, if the term is a plain path into the values.
    pub fn default_of(&self, id: Id) -> Option<&Node> {
        self.values_path(id)?.iter().try_fold(&self.defaults, |node, key| node.get(key))
    }

    /// The text of a field of Chart.yaml.
    pub fn meta_text(&self, key: Id) -> Option<&str> {
        self.meta.get(self.as_str(key)?)?.as_str()
    }

    /// The term without what conditions have shown about the path that it reads. Two terms with the
    /// same bare form have the same value.
    pub fn bare(&mut self, id: Id) -> Id {
        let head = self.head(id).clone();
        match head {
            _ if self.facts[id.index()].is_bare => id,
            Head::Sure => self.bare(self.arg(id, 0)),
            Head::Get | Head::Has | Head::Truthy | Head::Equal | Head::Is(_) | Head::Not => {
                self.remember(Memo::Bare, id, id, |ir| {
                    let args: Vec<Id> = ir.args(id).iter().map(|&arg| ir.bare(arg)).collect();
                    ir.raw(head, &args)
                })
            }
            _ => id,
        }
    }
}
