//! Constructors for joins, choices, loops and text.

use crate::Function;
use cuechart_data::{Kinds, Str};

use crate::{Head, Id, Ir, Memo, Monoid, Style};

impl Ir {
    /// Pieces in order, as one text, list or map.
    pub fn join(&mut self, monoid: Monoid, pieces: &[Id]) -> Id {
        if self.is_exhausted() {
            return self.empty(monoid);
        }
        let monoid = if monoid == Monoid::Block { self.settle_block(pieces) } else { monoid };
        let mut flat: Vec<Id> = Vec::with_capacity(pieces.len());
        let mut keys = rustc_hash::FxHashSet::default();
        for &piece in pieces {
            let piece = self.as_piece(monoid, piece);
            let mut pending = self.pieces(monoid, piece);
            pending.reverse();
            while let Some(piece) = pending.pop() {
                if let Some(joined) = flat.last().and_then(|&last| self.fused(monoid, last, piece)) {
                    flat.pop();
                    pending.extend(self.pieces(monoid, joined).into_iter().rev());
                    continue;
                }
                if monoid == Monoid::Map
                    && *self.head(piece) == Head::Entry
                    && !keys.insert(self.arg(piece, 0))
                {
                    let key = self.arg(piece, 0);
                    flat.retain(|&earlier| *self.head(earlier) != Head::Entry || self.arg(earlier, 0) != key);
                }
                flat.push(piece);
            }
        }
        match flat[..] {
            [] => self.empty(monoid),
            [only] if self.kinds(only).within(monoid.kinds()) && !self.kinds(only).is_none() => only,
            _ => self.raw(Head::Join(monoid), &flat),
        }
    }

    /// Two neighbours as one: fixed texts, or the arms of one condition.
    fn fused(&mut self, monoid: Monoid, first: Id, second: Id) -> Option<Id> {
        if monoid == Monoid::Text && *self.head(second) == Head::If {
            return self.with_case(first, second);
        }
        if monoid == Monoid::Text {
            let joined =
                [self.as_str(first)?.as_str(), self.as_str(second).filter(|_| !self.is_exhausted())?]
                    .concat();
            return Some(self.str(&joined));
        }
        let ((condition, then), (other, otherwise)) = (self.as_guarded(first)?, self.as_guarded(second)?);
        (self.not(condition) == other).then(|| self.choose(condition, then, otherwise))
    }

    /// Words of which one value chooses at most one, and a further `case` of that value, as one choice.
    fn with_case(&mut self, cases: Id, case: Id) -> Option<Id> {
        let compared = |ir: &Ir, choice: Id| {
            let args = (*ir.head(choice) == Head::If).then(|| ir.args(choice))?;
            let is_word = ir.as_str(args[1]).is_some_and(|text| !text.contains('\n'));
            let pair = (is_word && *ir.head(args[0]) == Head::Equal).then(|| ir.args(args[0]))?;
            ir.as_str(pair[1]).map(|_| (pair[0], pair[1]))
        };
        let ((value, wanted), (other_value, other)) = (compared(self, cases)?, compared(self, case)?);
        (value == other_value && wanted != other && self.is_empty(self.arg(case, 2))).then_some(())?;
        let args = self.args(cases);
        let rest = if self.is_empty(args[2]) { case } else { self.with_case(args[2], case)? };
        Some(self.choose(args[0], args[1], rest))
    }

    /// The condition and the contents of a piece that is otherwise empty.
    pub fn as_guarded(&self, piece: Id) -> Option<(Id, Id)> {
        (*self.head(piece) == Head::If && self.is_empty(self.arg(piece, 2)))
            .then(|| (self.arg(piece, 0), self.arg(piece, 1)))
    }

    /// A value if it is of the monoid's kind, and otherwise an empty one.
    pub fn coerce(&mut self, monoid: Monoid, value: Id) -> Id {
        let (kinds, args) = (self.kinds(value), self.args(value));
        if kinds.within(monoid.kinds()) {
            value
        } else if !kinds.may_be(monoid.kinds()) {
            self.empty(monoid)
        } else if *self.head(value) == Head::If && self.kinds(args[2]) == Kinds::NULL {
            let then = self.coerce(monoid, args[1]);
            self.when(monoid, args[0], then)
        } else {
            self.raw(Head::As(monoid), &[value])
        }
    }

    /// Lines of YAML are a list or a map as soon as one of the pieces can only be that.
    fn settle_block(&self, pieces: &[Id]) -> Monoid {
        let kinds =
            pieces.iter().map(|&piece| self.block_kinds(piece)).find(|&kinds| kinds != Kinds::COLLECTION);
        match kinds {
            Some(Kinds::LIST) => Monoid::List,
            Some(Kinds::MAP) => Monoid::Map,
            _ => Monoid::Block,
        }
    }

    fn block_kinds(&self, piece: Id) -> Kinds {
        match self.head(piece) {
            Head::If if self.is_empty(self.arg(piece, 2)) => self.block_kinds(self.arg(piece, 1)),
            _ if !self.kinds(piece).may_be(Kinds::COLLECTION) => Kinds::COLLECTION,
            _ => self.kinds(piece) & Kinds::COLLECTION,
        }
    }

    /// Turns the parts of a piece that add nothing into the empty join.
    fn as_piece(&mut self, monoid: Monoid, piece: Id) -> Id {
        let kinds = self.kinds(piece);
        if monoid == Monoid::Text || kinds.within(monoid.kinds()) {
            return piece;
        }
        let args = self.args(piece);
        match self.head(piece) {
            _ if !kinds.may_be(monoid.kinds()) => self.empty(monoid),
            Head::Join(Monoid::Block) => self.join(monoid, &args),
            Head::For(Monoid::Block) => self.each(monoid, args[0], args[1]),
            Head::If if args[1..].iter().any(|&arm| self.is_empty(arm) || self.kinds(arm) == Kinds::NULL) => {
                let (then, otherwise) = (self.join(monoid, &[args[1]]), self.join(monoid, &[args[2]]));
                self.choose(args[0], then, otherwise)
            }
            _ => piece,
        }
    }

    /// `then` if the condition holds, and else `otherwise`.
    pub fn choose(&mut self, condition: Id, then: Id, otherwise: Id) -> Id {
        if let Some(known) = self.as_bool(condition) {
            return if known { then } else { otherwise };
        }
        match (self.head(condition), self.head(then), self.head(otherwise)) {
            (Head::Undefined, ..) | (_, Head::Undefined, _) => return otherwise,
            (.., Head::Undefined) if !self.is_wrong(then) => return then,
            _ => {}
        }
        let arm = |ir: &Ir, id: Id, position: usize| {
            if *ir.head(id) == Head::If && ir.arg(id, 0) == condition { ir.arg(id, position) } else { id }
        };
        let (then, otherwise) = (arm(self, then, 1), arm(self, otherwise, 2));
        let then = if then == condition { self.bool(true) } else { then };
        let otherwise = if otherwise == condition { self.bool(false) } else { otherwise };
        if then == otherwise {
            return then;
        }
        if self.bare(then) == self.bare(otherwise) {
            return self.bare(then);
        }
        if *self.head(otherwise) == Head::Null && self.is_null_unless(condition, then) {
            return then;
        }
        if self.kinds(then) == Kinds::BOOL && self.kinds(otherwise) == Kinds::BOOL {
            match (self.as_bool(then), self.as_bool(otherwise)) {
                (Some(true), _) => return self.or(&[condition, otherwise]),
                (_, Some(false)) => return self.and(&[condition, then]),
                (Some(false), _) => {
                    let opposite = self.not(condition);
                    return self.and(&[opposite, otherwise]);
                }
                (_, Some(true)) => {
                    let opposite = self.not(condition);
                    return self.or(&[opposite, then]);
                }
                _ => {}
            }
        }
        let is_nothing = |ir: &Ir, id: Id| ir.is_empty(id) || *ir.head(id) == Head::Null;
        let fails = |ir: &Ir, id: Id| *ir.head(id) == Head::Call(Function::Fail);
        // An error comes first, and nothing comes last.
        if is_nothing(self, then) && !is_nothing(self, otherwise)
            || fails(self, otherwise) && !fails(self, then)
        {
            let opposite = self.not(condition);
            return self.choose(opposite, otherwise, then);
        }
        if *self.head(then) == Head::If && self.arg(then, 2) == otherwise {
            let both = self.and(&[condition, self.arg(then, 0)]);
            return self.choose(both, self.arg(then, 1), otherwise);
        }
        if *self.head(otherwise) == Head::If && self.arg(otherwise, 1) == then {
            let either = self.or(&[condition, self.arg(otherwise, 0)]);
            return self.choose(either, then, self.arg(otherwise, 2));
        }
        if self.is_own_default(condition, then, otherwise) {
            return self.bare(then);
        }
        self.factor(condition, then, otherwise)
            .unwrap_or_else(|| self.raw(Head::If, &[condition, then, otherwise]))
    }

    /// The choice with `change` applied to each arm that has a value.
    pub fn in_arms(&mut self, choice: Id, mut change: impl FnMut(&mut Ir, Id) -> Id) -> Id {
        let args = self.args(choice);
        let [then, otherwise] =
            [args[1], args[2]].map(|arm| if self.is_wrong(arm) { arm } else { change(self, arm) });
        self.choose(args[0], then, otherwise)
    }

    /// Whether a selection gives null anyway where the condition fails.
    fn is_null_unless(&self, condition: Id, value: Id) -> bool {
        let base = |&id: &Id| (*self.head(id) == Head::Get).then(|| self.arg(id, 0));
        let path: Vec<Id> = std::iter::successors(Some(value), base).collect();
        let selects = |map: Id| path.windows(2).find(|step| step[1] == map).map(|step| self.arg(step[0], 1));
        self.conjuncts(condition).into_iter().all(|test| match self.head(test) {
            Head::Is(Kinds::MAP) => {
                selects(self.arg(test, 0)).is_some_and(|key| self.kinds(key) == Kinds::STRING)
            }
            Head::Has => selects(self.arg(test, 0)) == Some(self.arg(test, 1)),
            Head::Not => {
                *self.head(self.arg(test, 0)) == Head::Is(Kinds::NULL)
                    && path.contains(&self.arg(self.arg(test, 0), 0))
            }
            _ => false,
        })
    }

    /// Whether this replaces an empty value with the only empty value that it can be.
    fn is_own_default(&mut self, condition: Id, then: Id, otherwise: Id) -> bool {
        if *self.head(otherwise) == Head::Null && self.bare(then) == then {
            return self.is(Kinds::ANY - Kinds::NULL, then) == condition;
        }
        if *self.head(condition) != Head::Truthy || *self.head(then) != Head::Sure {
            return false;
        }
        let tested = self.arg(condition, 0);
        tested == self.arg(then, 0)
            && self.bare(tested) == tested
            && self.kinds(tested) == self.kinds(otherwise)
            && self.is_empty(otherwise)
    }

    /// Where one arm only adds to the other, makes the addition conditional. This keeps a run of
    /// conditional updates flat.
    fn factor(&mut self, condition: Id, then: Id, otherwise: Id) -> Option<Id> {
        let monoid = [then, otherwise].iter().find_map(|&arm| match self.head(arm) {
            Head::Join(monoid) => Some(*monoid),
            _ => None,
        })?;
        if !(self.kinds(then) | self.kinds(otherwise)).within(monoid.kinds()) {
            return None;
        }
        let (first, second) = (self.pieces(monoid, then), self.pieces(monoid, otherwise));
        let shared = first.iter().zip(&second).take_while(|(a, b)| a == b).count();
        let is_extension = shared == first.len().min(second.len());
        // Two texts that merely start alike are easier to read, and to parse, whole.
        if shared == 0 || (monoid == Monoid::Text && !is_extension) {
            return None;
        }
        let (then, otherwise) = (self.join(monoid, &first[shared..]), self.join(monoid, &second[shared..]));
        let mut pieces = first[..shared].to_vec();
        pieces.push(self.choose(condition, then, otherwise));
        Some(self.join(monoid, &pieces))
    }

    /// The bodies of all rounds of a loop, joined.
    pub fn each(&mut self, monoid: Monoid, binder: Id, body: Id) -> Id {
        let monoid = if monoid == Monoid::Block { self.settle_block(&[body]) } else { monoid };
        let body = self.join(monoid, &[body]);
        let over = self.arg(binder, 0);
        if self.is_empty(body)
            || self.is_empty(over)
            || !self.kinds(over).may_be(Kinds::COLLECTION | Kinds::NUMBER)
        {
            return self.empty(monoid);
        }
        let is_own = |position: usize, head: Head| {
            let variable = self.arg(body, position);
            *self.head(variable) == head && self.arg(variable, 0) == binder
        };
        let is_copy = match self.head(body) {
            Head::Item => is_own(0, Head::Element),
            Head::Entry => is_own(0, Head::Key) && is_own(1, Head::Element),
            _ => false,
        };
        if is_copy && self.kinds(over) == monoid.kinds() {
            return over;
        }
        self.raw(Head::For(monoid), &[binder, body])
    }

    /// Marks a value that the enclosing conditions show not to be empty.
    pub fn sure(&mut self, value: Id) -> Id {
        if self.is_constant(value) || *self.head(value) == Head::Sure {
            return value;
        }
        self.raw(Head::Sure, &[value])
    }

    /// `value` unless it is empty, and then `fallback`.
    pub fn or_else(&mut self, value: Id, fallback: Id) -> Id {
        let condition = self.truthy(value);
        if self.as_bool(condition) == Some(true) {
            return value;
        }
        let sure = self.sure(value);
        self.choose(condition, sure, fallback)
    }

    /// Marks `body` as the work of a named template, unless it is too plain to deserve a name.
    pub fn helper(&mut self, name: &Str, body: Id, arguments: Id) -> Id {
        let is_plain = match self.head(body) {
            Head::Str(text) => !text.contains('\n') && text.len() < 40,
            Head::Null | Head::Bool(_) | Head::Int(_) | Head::Float(_) | Head::Comment(_) => true,
            // A call of another is plain unless it puts together what it passes on.
            Head::Helper(_) => {
                let offers = self.pieces(Monoid::Map, self.arg(body, 1));
                !offers
                    .into_iter()
                    .any(|offer| matches!(self.head(self.arg(offer, 1)), Head::Join(Monoid::Map)))
            }
            _ => self.is_empty(body),
        };
        if is_plain { body } else { self.raw(Head::Helper(name.clone()), &[body, arguments]) }
    }

    /// Applies `change` under a helper's mark, if `id` has one.
    pub fn inside_helper(&mut self, id: Id, change: impl FnOnce(&mut Ir, Id) -> Id) -> Id {
        let Head::Helper(name) = self.head(id).clone() else { return change(self, id) };
        let changed = change(self, self.arg(id, 0));
        self.helper(&name, changed, self.arg(id, 1))
    }

    /// A value as text.
    pub fn show(&mut self, style: Style, value: Id) -> Id {
        let kinds = self.kinds(value);
        if kinds == Kinds::STRING || self.is_wrong(value) {
            return value;
        }
        if let Some(constant) = self.value(value) {
            let format = if style == Style::String { "%s" } else { "%v" };
            if constant.is_null() && style == Style::Action {
                return self.str("");
            }
            if let Some(text) =
                (self.folder)(Function::Printf, &[cuechart_data::Value::from(format).into(), constant])
            {
                return self.constant(&text);
            }
        }
        let args = self.args(value);
        let is_text = |arm: Id| self.kinds(arm) == Kinds::STRING && self.shape(arm).is_none();
        if *self.head(value) == Head::If && args[1..].iter().any(|&arm| is_text(arm)) {
            return self.remember(Memo::Show(style), value, value, |ir| {
                ir.in_arms(value, |ir, arm| ir.show(style, arm))
            });
        }
        let is_alike = !kinds.may_be(Kinds::NULL) && (style == Style::Value || kinds.within(Kinds::STRING));
        self.raw(Head::Show(if is_alike { Style::Action } else { style }), &[value])
    }

    /// A text with every line after the first indented.
    pub fn hang(&mut self, width: u32, text: Id) -> Id {
        match self.head(text).clone() {
            _ if width == 0 => text,
            Head::Str(text) => self.str(&text.replace("\n", &format!("\n{}", " ".repeat(width as usize)))),
            Head::Hang(inner) => self.raw(Head::Hang(width + inner), &[self.arg(text, 0)]),
            _ => self.raw(Head::Hang(width), &[text]),
        }
    }
}
