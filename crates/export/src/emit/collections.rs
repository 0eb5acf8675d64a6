//! Text, lists and maps as values of a template.

use cuechart_data::Kinds;
use cuechart_term::{Function, Head, Id, Monoid};

use super::{Code, Writer};

/// A heavier constant is written as YAML.
const LITERAL_WEIGHT: usize = 40;

impl Writer<'_> {
    pub(super) fn collection(&mut self, monoid: Monoid, term: Id) -> Code {
        if let Some(constant) = self.terms.value(term).filter(|_| self.plan.weight(term) > LITERAL_WEIGHT) {
            return Code::data(&constant);
        }
        let pieces = self.terms.pieces(monoid, term);
        let plain = self.plain_pieces(monoid, &pieces);
        // `append` and `concat` give new lists, so a list can start as another.
        let is_list = |&first: &Id| {
            monoid == Monoid::List
                && pieces.len() > 1
                && self.terms.kinds(first) == Kinds::LIST
                && !matches!(self.terms.head(first), Head::Item | Head::If | Head::For(_))
        };
        let (start, plain) = match pieces.first().copied().filter(is_list) {
            Some(first) => (self.expression(first), 1),
            None => (self.literal(monoid, &pieces[..plain]), plain),
        };
        if plain == pieces.len() {
            return start;
        }
        let fallback = match monoid {
            Monoid::Text => "text",
            Monoid::List => "items",
            Monoid::Map | Monoid::Block => "fields",
        };
        let result = self.declare(term, fallback, &start);
        self.add_pieces(monoid, &result, &pieces[plain..], pieces.len() == 1);
        result
    }

    /// How many of the first pieces one call can join.
    fn plain_pieces(&self, monoid: Monoid, pieces: &[Id]) -> usize {
        let mut keys = rustc_hash::FxHashSet::default();
        let is_plain = |&&piece: &&Id| match (monoid, self.terms.head(piece)) {
            (Monoid::Text, Head::If) => {
                !self.terms.is_empty(self.terms.arg(piece, 2)) || self.plan.is_shared(piece)
            }
            (Monoid::Text, head) => !matches!(head, Head::For(_)),
            (_, Head::Entry) => keys.insert(self.terms.arg(piece, 0)),
            (_, head) => *head == Head::Item,
        };
        pieces.iter().take_while(is_plain).count()
    }

    fn literal(&mut self, monoid: Monoid, pieces: &[Id]) -> Code {
        if monoid != Monoid::Text {
            let parts: Vec<Id> = pieces.iter().flat_map(|&piece| self.terms.args(piece).to_vec()).collect();
            return Code::call(
                if monoid == Monoid::Map { "dict" } else { "list" },
                &self.expressions(&parts),
            );
        }
        let (mut format, mut arguments) = (String::new(), Vec::new());
        for &piece in pieces {
            match self.terms.as_str(piece) {
                Some(text) if pieces.len() > 1 => format.push_str(&text.replace("%", "%%")),
                _ => {
                    format.push_str("%s");
                    let formatted = self.formatted(piece).filter(|_| pieces.len() > 1);
                    arguments.push(self.expression(formatted.unwrap_or(piece)));
                }
            }
        }
        match format.as_str() {
            "" => Code::string(""),
            "%s" => arguments.remove(0),
            _ => Code::call("printf", &[vec![Code::string(&format)], arguments].concat()),
        }
    }

    /// The value that a piece of text gives to `%s`, if that is all it does.
    fn formatted(&self, piece: Id) -> Option<Id> {
        let [format, value] = self.terms.as_call(piece, Function::Printf)?[..] else { return None };
        (self.terms.as_str(format)? == "%s").then_some(value)
    }

    /// Adds pieces to a variable. With `is_whole`, the only piece is the term that is being written.
    fn add_pieces(&mut self, monoid: Monoid, variable: &Code, mut pieces: &[Id], is_whole: bool) {
        while let Some(&piece) = pieces.first() {
            let plain = if monoid == Monoid::Text { self.plain_pieces(monoid, pieces) } else { 0 };
            if plain > 0 {
                let text = self.literal(monoid, &pieces[..plain]);
                self.action(format_args!("{variable} = print {variable} {}", text.as_argument()));
            } else {
                self.add_piece(monoid, variable, piece, is_whole);
            }
            pieces = &pieces[plain.max(1)..];
        }
    }

    fn add_piece(&mut self, monoid: Monoid, variable: &Code, piece: Id, is_whole: bool) {
        let args = self.terms.args(piece);
        let is_inline = is_whole || !self.plan.is_helper(piece) && self.held(piece).is_none();
        let mut add = |this: &mut Self, inner: Id| {
            let pieces =
                if this.plan.is_helper(inner) { vec![inner] } else { this.terms.pieces(monoid, inner) };
            this.add_pieces(monoid, variable, &pieces, false);
        };
        let statement = match self.terms.head(piece) {
            Head::Call(Function::Fail) => return self.fail(piece),
            Head::If if is_inline && (self.terms.is_empty(args[2]) || !self.plan.is_shared(piece)) => {
                return self.branch(piece, true, &mut add);
            }
            Head::For(_) if is_inline => return self.range(args[0], false, |this| add(this, args[1])),
            Head::Item => {
                format!("{variable} = append {variable} {}", self.expression(args[0]).as_argument())
            }
            Head::Entry => {
                format!(
                    "$_ := {}",
                    Code::call("set", &[vec![variable.clone()], self.expressions(&args)].concat())
                )
            }
            _ => {
                let more = self.expression(if monoid == Monoid::Map { self.uncoerced(piece) } else { piece });
                match monoid {
                    Monoid::Text => format!("{variable} = print {variable} {}", more.as_argument()),
                    Monoid::List => {
                        format!("{variable} = concat {variable} {} | default list", more.as_argument())
                    }
                    Monoid::Map | Monoid::Block => {
                        self.runtime_call("overlay", &[variable.clone(), more]).text
                    }
                }
            }
        };
        self.action(statement);
    }

    /// A piece of a map for the runtime, which takes anything else for an empty one.
    fn uncoerced(&self, piece: Id) -> Id {
        let is_coerced = *self.terms.head(piece) == Head::As(Monoid::Map) && self.is_written_here(piece);
        if is_coerced { self.terms.arg(piece, 0) } else { piece }
    }

    /// One call that prints a map of several pieces, unless that is long or takes statements.
    pub(super) fn overlaid(&mut self, map: Id) -> Option<Code> {
        let pieces = self.terms.pieces(Monoid::Map, map);
        if pieces.len() < 2 || !self.is_written_here(map) || self.plan.weight(map) > LITERAL_WEIGHT {
            return None;
        }
        let (start, always) = (self.body.lines.len(), self.terms.bool(true));
        let is_entry = |piece: &Id| *self.terms.head(*piece) == Head::Entry;
        let runs: Vec<&[Id]> = pieces.chunk_by(|a, b| is_entry(a) && is_entry(b)).collect();
        let maps: Vec<Code> =
            self.assuming(always, true, |this| runs.iter().map(|run| this.layer(run)).collect());
        let is_plain = self.body.lines.drain(start..).count() == 0;
        is_plain.then(|| self.runtime_call("fields", &[Code::call("list", &maps)]))
    }

    /// Some entries, or one other piece of a map. A piece whose condition fails gives that condition.
    fn layer(&mut self, run: &[Id]) -> Code {
        if *self.terms.head(run[0]) == Head::Entry {
            return self.literal(Monoid::Map, run);
        }
        let Some((condition, map)) = self.terms.as_guarded(run[0]).filter(|_| self.is_written_here(run[0]))
        else {
            return self.expression(self.uncoerced(run[0]));
        };
        let test = self.condition(condition);
        let map = self.assuming(condition, true, |this| this.expression(this.uncoerced(map)));
        if test.text == map.text { map } else { Code::call("and", &[test, map]) }
    }

    pub(super) fn steps(&mut self, term: Id) -> Code {
        let args = self.terms.args(term);
        let (first, state) = (self.expression(args[1]), self.terms.raw(Head::State, &[args[0]]));
        let steps = self.declare(term, "steps", &Code::call("list", &[first]));
        self.range(args[0], false, |this| {
            let previous = this.declare(state, "state", &Code::call("last", std::slice::from_ref(&steps)));
            this.hold(state, &previous);
            let next = this.expression(args[2]);
            this.action(format_args!("{steps} = append {steps} {}", next.as_argument()));
        });
        steps
    }

    /// Writes a text to the template's output.
    pub(super) fn print(&mut self, text: Id) {
        let all = self.terms.pieces(Monoid::Text, text);
        let mut pieces = &all[..];
        while let Some(&piece) = pieces.first() {
            let is_inline = piece == text || !self.plan.is_shared(piece);
            let plain = if *self.terms.head(piece) == Head::If && is_inline {
                0
            } else {
                self.plain_pieces(Monoid::Text, pieces)
            };
            let mut print = |this: &mut Self, inner: Id| {
                if !this.plan.is_helper(inner) {
                    return this.print(inner);
                }
                let call = this.expression(inner);
                this.action(call);
            };
            match self.terms.head(piece) {
                Head::If if plain == 0 => self.branch(piece, true, &mut print),
                Head::For(_) => {
                    self.range(self.terms.arg(piece, 0), false, |this| print(this, this.terms.arg(piece, 1)))
                }
                _ => {
                    let code = if piece == text {
                        self.held(piece).unwrap_or_else(|| self.spell(piece))
                    } else {
                        self.literal(Monoid::Text, &pieces[..plain])
                    };
                    self.action(code);
                }
            }
            pieces = &pieces[plain.max(1)..];
        }
    }
}
