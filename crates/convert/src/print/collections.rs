//! Lists and structs.
//!
//! In YAML a repeated key wins, and in CUE it conflicts. So the pieces of a map share a struct only
//! while their keys are known to differ, and the structs are joined by `helm.Overlay`.

use std::collections::BTreeSet;

use cuechart_cue::syntax::{BinaryOp, Clause, Decl, DeclKind, Expr, ExprKind, Label};
use cuechart_data::{Kinds, Str};
use rustc_hash::FxHashMap;

use super::{Printer, data_label, library, tidy};
use cuechart_term::{Head, Id, Monoid};

/// A piece this heavy is named rather than written twice.
const SHARED_PIECE: usize = 12;

/// Which pieces of a layer may have which keys. A piece's keys are `None` where they are unknown.
#[derive(Default)]
struct LayerKeys {
    /// Those that may have any key at all. The other fields hold positions in it.
    pieces: Vec<Id>,
    by_key: FxHashMap<Str, Vec<usize>>,
    unknown: Vec<usize>,
}

impl LayerKeys {
    fn add(&mut self, piece: Id, keys: Option<Vec<Str>>) {
        let at = self.pieces.len();
        match keys {
            Some(keys) if keys.is_empty() => return,
            Some(keys) => keys.into_iter().for_each(|key| self.by_key.entry(key).or_default().push(at)),
            None => self.unknown.push(at),
        }
        self.pieces.push(piece);
    }

    /// The pieces, in order, that may have one of `keys`.
    fn rivals(&self, keys: Option<&[Str]>) -> Vec<Id> {
        match keys {
            None => self.pieces.clone(),
            Some([]) => Vec::new(),
            Some(keys) => {
                let known = keys.iter().filter_map(|key| self.by_key.get(key)).flatten();
                let positions: BTreeSet<&usize> = known.chain(&self.unknown).collect();
                positions.into_iter().map(|&at| self.pieces[at]).collect()
            }
        }
    }
}

impl Printer<'_> {
    /// Whether a piece is printed as the members of its container, rather than as a value.
    fn is_spread(&mut self, piece: Id) -> bool {
        !self.is_given(piece) && !self.is_shared(piece, SHARED_PIECE)
    }

    pub(super) fn list(&mut self, id: Id) -> Expr {
        tidy::list(self.items(id))
    }

    pub(super) fn items(&mut self, id: Id) -> Vec<Decl> {
        let mut members = Vec::new();
        let pieces = self.ir.pieces(Monoid::List, id);
        for run in pieces.chunk_by(|&a, &b| self.are_rounds(a, b)).collect::<Vec<_>>() {
            let &[piece] = run else {
                members.push(self.rounds(run));
                continue;
            };
            let args = self.ir.args(piece);
            let is_spread = piece == id || self.is_spread(piece);
            match self.ir.head(piece).clone() {
                Head::Item => members.push(self.expression(args[0]).into()),
                Head::Comment(text) => members.push(comment(&text)),
                Head::Join(Monoid::List) if is_spread => members.extend(self.items(piece)),
                Head::If if is_spread => {
                    for (condition, arm) in [(args[0], args[1]), (self.ir.not(args[0]), args[2])] {
                        if self.ir.kinds(arm).may_be(Kinds::LIST) && !self.ir.is_empty(arm) {
                            let (clauses, items) = self.guard(condition, |this| this.piece_items(arm));
                            members.extend(under(clauses, items));
                        }
                    }
                }
                Head::For(Monoid::List) if is_spread => {
                    members.push(self.loop_of_items(args[0], |this| this.piece_items(args[1])));
                }
                _ => members.push(self.every_item(piece)),
            }
        }
        attach_comments(members)
    }

    fn piece_items(&mut self, piece: Id) -> Vec<Decl> {
        if self.is_spread(piece) || *self.ir.head(piece) == Head::Item {
            self.items(piece)
        } else {
            vec![self.every_item(piece)]
        }
    }

    /// `for x in list {x}`
    fn every_item(&mut self, list: Id) -> Decl {
        let (kinds, mut source) = (self.kinds_here(list), self.expression(list));
        let mut clauses = Vec::new();
        if kinds == Kinds::LIST | Kinds::NULL && self.weight(list) < 3 {
            clauses.push(Clause::If(Expr::binary(BinaryOp::NotEqual, source.clone(), Expr::null())));
        } else if kinds != Kinds::LIST {
            source = library("List", vec![("of", source)]);
        }
        clauses.push(Clause::each(None, "x", source));
        Decl::comprehension(clauses, Expr::ident("x"))
    }

    pub(super) fn map(&mut self, id: Id) -> Expr {
        let layers = self.layers(id);
        if let [only] = &layers[..]
            && only.iter().all(|&piece| self.is_safe_piece(piece))
        {
            return self.in_struct(id, |this| tidy::structure(this.fields(only, id)));
        }
        if let [only] = self.ir.pieces(Monoid::Map, id)[..]
            && !matches!(self.ir.head(only), Head::For(_) | Head::If)
        {
            return library("Map", vec![("of", self.expression(only))]);
        }
        let maps = layers.iter().flat_map(|layer| self.layer(layer, id)).collect();
        library("Overlay", vec![("maps", tidy::list(maps))])
    }

    /// Splits a map's pieces into runs whose keys cannot repeat.
    fn layers(&mut self, id: Id) -> Vec<Vec<Id>> {
        let mut layers: Vec<Vec<Id>> = vec![Vec::new()];
        let mut keys = LayerKeys::default();
        for piece in self.ir.pieces(Monoid::Map, id) {
            let own = self.ir.known_keys(piece).filter(|_| self.is_safe_piece(piece));
            if keys.rivals(own.as_deref()).into_iter().any(|rival| {
                !self.is_safe_piece(rival) || !self.is_safe_piece(piece) || self.can_meet(rival, piece)
            }) {
                layers.push(Vec::new());
                keys = LayerKeys::default();
            }
            keys.add(piece, own);
            layers.last_mut().into_iter().for_each(|layer| layer.push(piece));
        }
        layers
    }

    fn can_meet(&mut self, first: Id, second: Id) -> bool {
        let guards: Vec<Id> = [first, second]
            .into_iter()
            .filter(|&piece| *self.ir.head(piece) == Head::If && self.ir.is_empty(self.ir.arg(piece, 2)))
            .map(|piece| self.ir.arg(piece, 0))
            .collect();
        self.ir.is_possible(&guards)
    }

    /// Whether a piece can stand in a struct: it is a map, and does not repeat its own keys.
    fn is_safe_piece(&mut self, piece: Id) -> bool {
        match self.ir.head(piece) {
            Head::For(Monoid::Map) => {
                let key = self.ir.raw(Head::Key, &[self.ir.arg(piece, 0)]);
                self.has_one_key_from(self.ir.arg(piece, 1), key)
            }
            _ => self.ir.kinds(piece).within(Kinds::MAP),
        }
    }

    /// Whether a round of a loop adds at most one field, named after the round's own key.
    fn has_one_key_from(&self, body: Id, key: Id) -> bool {
        let args = self.ir.args(body);
        let is_key =
            |id: Id| id == key || matches!(self.ir.head(id), Head::Show(_)) && self.ir.arg(id, 0) == key;
        match self.ir.head(body) {
            Head::Entry => self.ir.pieces(Monoid::Text, args[0]).into_iter().any(is_key),
            Head::If => args[1..].iter().all(|&arm| self.has_one_key_from(arm, key)),
            Head::Join(_) => args
                .iter()
                .filter(|&&piece| !matches!(self.ir.head(piece), Head::Comment(_)))
                .enumerate()
                .all(|(position, &piece)| position == 0 && self.has_one_key_from(piece, key)),
            _ => false,
        }
    }

    /// The members that one layer adds to the list of `helm.Overlay`.
    fn layer(&mut self, layer: &[Id], whole: Id) -> Vec<Decl> {
        let filled: Vec<Id> =
            layer.iter().copied().filter(|&piece| !matches!(self.ir.head(piece), Head::Comment(_))).collect();
        let [piece] = filled[..] else {
            return vec![tidy::anchored(tidy::structure(self.fields(layer, whole))).into()];
        };
        let args = self.ir.args(piece);
        let is_spread = piece == whole || self.is_spread(piece);
        match self.ir.head(piece).clone() {
            Head::For(Monoid::Map) if is_spread && !self.is_safe_piece(piece) => {
                vec![self.comprehension(args[0], Monoid::List, |this| {
                    tidy::embed(Vec::new(), this.loose_map(args[1]))
                })]
            }
            Head::If if is_spread && self.ir.is_empty(args[2]) => {
                // An empty map adds nothing, whether or not it is tested first.
                let inner = self.ir.pieces(Monoid::Map, args[1]);
                if let [only] = inner[..]
                    && *self.ir.head(only) == Head::Sure
                    && self.ir.truthy(self.ir.arg(only, 0)) == args[0]
                {
                    return vec![self.expression(self.ir.arg(only, 0)).into()];
                }
                let (clauses, map) = self.guard(args[0], |this| this.loose_map(args[1]));
                vec![Decl::comprehension(clauses, tidy::embed(Vec::new(), map))]
            }
            Head::Entry => vec![tidy::anchored(tidy::structure(self.fields(layer, whole))).into()],
            _ => vec![self.expression(piece).into()],
        }
    }

    fn fields(&mut self, pieces: &[Id], whole: Id) -> Vec<Decl> {
        let mut members = Vec::new();
        for &piece in pieces {
            let args = self.ir.args(piece);
            let is_spread = piece == whole || self.is_spread(piece);
            match self.ir.head(piece).clone() {
                Head::Entry => members.extend(self.field(args[0], args[1])),
                Head::Comment(text) => members.push(comment(&text)),
                Head::If if is_spread && let Some((key, value)) = self.one_field(&args) => {
                    members.extend(self.field(key, value))
                }
                Head::If if is_spread => {
                    for (condition, arm) in [(args[0], args[1]), (self.ir.not(args[0]), args[2])] {
                        if !self.ir.is_empty(arm) {
                            let (clauses, map) = self.guard(condition, |this| this.piece_map(arm));
                            members.push(tidy::guarded(clauses, map));
                        }
                    }
                }
                Head::For(Monoid::Map) if is_spread => {
                    members.push(
                        self.comprehension(args[0], Monoid::Map, |this| tidy::block(this.piece_map(args[1]))),
                    );
                }
                _ => match self.piece_map(piece) {
                    Expr { kind: ExprKind::Struct(inner), .. } => members.extend(inner),
                    map => members.push(map.into()),
                },
            }
        }
        attach_comments(members)
    }

    /// The key and the value of a choice whose arms each give one key a scalar.
    fn one_field(&mut self, choice: &[Id]) -> Option<(Id, Id)> {
        let field = |arm: Id| {
            let field = (*self.ir.head(arm) == Head::Entry).then(|| self.ir.args(arm))?;
            self.ir.kinds(field[1]).within(Kinds::SCALAR).then_some(field)
        };
        let (then, otherwise) = (field(choice[1])?, field(choice[2])?);
        (then[0] == otherwise[0]).then(|| (then[0], self.ir.choose(choice[0], then[1], otherwise[1])))
    }

    pub(super) fn piece_map(&mut self, piece: Id) -> Expr {
        let is_built = matches!(
            self.ir.head(piece),
            Head::Entry | Head::Comment(_) | Head::If | Head::Join(Monoid::Map) | Head::For(Monoid::Map)
        );
        if is_built && self.is_spread(piece) { self.map(piece) } else { self.expression(piece) }
    }

    /// `key: value`, under the conditions without which the value would be null.
    fn field(&mut self, key: Id, value: Id) -> Vec<Decl> {
        let args = self.ir.args(value);
        let inner = match self.ir.head(value) {
            Head::If if *self.ir.head(args[2]) == Head::Null => Some(args[1]),
            _ => None,
        };
        let inner = inner.filter(|_| !self.is_named(value));
        if let Some(pieces) = inner.and_then(|map| self.only_guarded(args[0], map)) {
            return pieces
                .into_iter()
                .flat_map(|(condition, piece)| self.field_under(condition, key, piece))
                .collect();
        }
        if let Some(inner) = inner {
            if self.holds_here(args[0]) {
                return self.field(key, inner);
            }
            return self.field_under(args[0], key, inner);
        }
        let label = match self.ir.as_str(key).cloned() {
            Some(key) => data_label(key),
            None => Label::Dynamic(self.expression(key)),
        };
        vec![Decl::field(label, tidy::unanchored(self.expression(value)))]
    }

    fn field_under(&mut self, condition: Id, key: Id, value: Id) -> Vec<Decl> {
        let (clauses, fields) = self.guard(condition, |this| this.field(key, value));
        vec![tidy::guarded(clauses, Expr::structure(fields))]
    }

    /// The pieces of a map that is there only if one of them is. CUE needs no test for that: `if a {key: x: 1}`.
    pub(super) fn only_guarded(&mut self, presence: Id, map: Id) -> Option<Vec<(Id, Id)>> {
        let pieces = self.ir.pieces(Monoid::Map, map);
        let guarded: Vec<(Id, Id)> =
            pieces.iter().map(|&piece| self.ir.as_guarded(piece)).collect::<Option<_>>()?;
        let any = self.ir.or(&guarded.iter().map(|&(condition, _)| condition).collect::<Vec<Id>>());
        let is_plain = guarded
            .iter()
            .all(|&(_, piece)| self.ir.known_keys(piece).is_some() && self.ir.kinds(piece) == Kinds::MAP);
        (any == presence && is_plain && self.layers(map).len() == 1).then_some(guarded)
    }

    /// Lines that are a list or a map, as the values decide.
    pub(super) fn splice(&mut self, id: Id) -> Expr {
        let parts = self.splice_parts(id);
        library("Splice", vec![("parts", tidy::list(parts))])
    }

    fn splice_parts(&mut self, id: Id) -> Vec<Decl> {
        let mut parts = Vec::new();
        for piece in self.ir.pieces(Monoid::Block, id) {
            let args = self.ir.args(piece);
            match self.ir.head(piece) {
                Head::For(Monoid::Block) => {
                    parts.push(self.loop_of_items(args[0], |this| this.splice_parts(args[1])))
                }
                Head::If if self.ir.is_empty(args[2]) => {
                    let (clauses, inner) = self.guard(args[0], |this| this.splice_parts(args[1]));
                    parts.extend(under(clauses, inner));
                }
                _ => parts.push(self.expression(piece).into()),
            }
        }
        parts
    }
}

/// Members of a list, each under the same clauses; or all under one loop, if they are many.
fn under(clauses: Vec<Clause>, members: Vec<Decl>) -> Vec<Decl> {
    if members.len() > 2 {
        let clauses = clauses.into_iter().chain([Clause::each(None, "x", tidy::list(members))]).collect();
        return vec![Decl::comprehension(clauses, Expr::ident("x"))];
    }
    members.into_iter().map(|member| tidy::prefixed(clauses.clone(), member)).collect()
}

fn comment(text: &str) -> Decl {
    let mut comment = Decl::from(DeclKind::Comment);
    comment.trivia.above.extend(text.lines().map(Str::from));
    comment
}

/// Moves each comment onto the member after it.
fn attach_comments(members: Vec<Decl>) -> Vec<Decl> {
    let (mut attached, mut pending): (Vec<Decl>, Vec<Str>) = (Vec::new(), Vec::new());
    for mut member in members {
        pending.append(&mut member.trivia.above);
        if member.kind != DeclKind::Comment {
            member.trivia.above = std::mem::take(&mut pending);
            attached.push(member);
        }
    }
    attached
}
