//! Terms as YAML. What is not known in advance is written as JSON, so that text stays text.

use cuechart_data::{Kinds, Node, yaml};
use cuechart_term::{Function, Head, Id, Monoid};

use super::Writer;

/// A heavier map is written as YAML even if that takes a condition for each key.
const INLINE_WEIGHT: usize = 30;

impl Writer<'_> {
    /// The monoid of a list or a map whose members can be written one by one.
    pub(super) fn layout(&mut self, term: Id) -> Option<Monoid> {
        let monoid = match self.terms.head(term) {
            _ if self.terms.is_empty(term) => return None,
            Head::Item | Head::Join(Monoid::List) | Head::For(Monoid::List) => Monoid::List,
            Head::Entry | Head::Join(Monoid::Map) | Head::For(Monoid::Map) => Monoid::Map,
            _ => return None,
        };
        let is_heavy =
            self.plan.weight(term) > INLINE_WEIGHT && *self.terms.head(term) == Head::Join(Monoid::Map);
        (monoid == Monoid::List || is_heavy || self.has_distinct_keys(term)).then_some(monoid)
    }

    /// Writes `lead`, which is a key or a dash, and a value.
    pub(super) fn value(&mut self, lead: &str, term: Id) {
        if let Some(text) = self.terms.value(term).and_then(|value| self.fixed_text(&value)) {
            return self.fixed_lines(lead, term, &text);
        }
        if let Some(include) = self.yaml_call(term) {
            self.line(lead);
            return self.action(format_args!("{include} | nindent {}", self.body.indent + 2));
        }
        if self.plan.may_inline(term) {
            if *self.terms.head(term) == Head::If && self.is_spread(term) && self.held(term).is_none() {
                return self.branch(term, false, &mut |this, arm| this.value(lead, arm));
            }
            if let Some(monoid) = self.layout(term) {
                return self.block(lead, |this| this.whole(monoid, term));
            }
        }
        let is_text = self.terms.kinds(term).within(Kinds::STRING | Kinds::NULL);
        let function = if is_text && !self.plan.is_fragile(term) { "quote" } else { "toJson" };
        let code = self.expression(term).piped(function);
        self.line(format_args!("{lead} {{{{ {code} }}}}"));
    }

    fn block(&mut self, lead: &str, write: impl FnOnce(&mut Self)) {
        let start = self.body.lines.len();
        self.line(lead);
        self.body.indent += 2;
        cuechart_cue::with_stack(|| write(self));
        self.body.indent -= 2;
        if lead == "-"
            && self.body.lines.get(start + 1).is_some_and(|line| !line.trim_start().starts_with("{{-"))
        {
            let first = self.body.lines.remove(start + 1);
            self.body.lines[start] += &format!(" {}", first.trim_start());
        }
    }

    /// A constant as YAML, if that survives being a template.
    fn fixed_text(&self, value: &Node) -> Option<String> {
        let text = yaml::to_string(value);
        // The line breaks at the end of a block would be trimmed, and `nindent` changes its blank lines.
        let headers: &[&str] =
            if self.body.is_named { &["|\n", "|-\n", "|+\n", "|2"] } else { &["|+\n", "|2+\n"] };
        let is_fragile = text.contains("<no value>") || headers.iter().any(|header| text.contains(header));
        (!is_fragile).then(|| text.replace("{{", "{{ \"{{\" }}"))
    }

    fn fixed_lines(&mut self, lead: &str, term: Id, text: &str) {
        let write = |this: &mut Self, lines: std::str::Lines<'_>| {
            lines.for_each(|line| {
                if line.is_empty() { this.body.lines.push(String::new()) } else { this.line(line) }
            });
        };
        let mut lines = text.lines();
        if self.terms.kinds(term).within(Kinds::COLLECTION) && !self.terms.is_empty(term) {
            return self.block(lead, |this| write(this, lines));
        }
        self.line(format_args!("{lead} {}", lines.next().unwrap_or_default()));
        write(self, lines);
    }

    /// Writes the members of a collection, or its brackets if it has none.
    pub(super) fn whole(&mut self, monoid: Monoid, term: Id) {
        let is_mixed = monoid == Monoid::Map && !self.has_distinct_keys(term);
        let pieces = if is_mixed { self.with_distinct_keys(term) } else { self.terms.pieces(monoid, term) };
        pieces.into_iter().for_each(|piece| self.member(monoid, piece, piece == term));
        let is_filled = self.terms.truthy(term);
        let is_empty = self.terms.not(is_filled);
        let is_empty = self.terms.decide(&self.body.known, is_empty);
        if self.terms.as_bool(is_empty) != Some(false) {
            let test = self.condition(is_empty);
            self.action(format_args!("if {test}"));
            self.line(if monoid == Monoid::Map { "{}" } else { "[]" });
            self.action("end");
        }
    }

    fn member(&mut self, monoid: Monoid, piece: Id, is_whole: bool) {
        let args = self.terms.args(piece);
        let mut members = |this: &mut Self, inner: Id| {
            this.terms.pieces(monoid, inner).into_iter().for_each(|piece| this.member(monoid, piece, false));
        };
        match self.terms.head(piece) {
            Head::Call(Function::Fail) | Head::Undefined => self.fail(piece),
            Head::Item => self.value("-", args[0]),

            Head::Entry => {
                let key = self.key(args[0]);
                self.value(&format!("{key}:"), args[1]);
            }
            Head::If if self.is_spread(piece) && (is_whole || self.plan.may_inline(piece)) => {
                self.branch(piece, true, &mut members)
            }
            Head::For(_) => self.range(args[0], false, |this| members(this, args[1])),
            _ => {
                let [binder, key, element] = self.terms.bind(u32::MAX, piece);
                let each = if monoid == Monoid::Map {
                    self.terms.entry(key, element)
                } else {
                    self.terms.item(element)
                };
                self.range(binder, monoid == Monoid::Map, |this| this.member(monoid, each, false));
            }
        }
    }

    fn key(&mut self, key: Id) -> String {
        let text = self.terms.value(key).and_then(|key| self.fixed_text(&key));
        match text.filter(|text| text.lines().count() == 1) {
            Some(text) => text.trim_end().to_owned(),
            None => format!("{{{{ {} }}}}", self.expression(key).piped("quote")),
        }
    }
}
