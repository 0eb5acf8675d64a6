//! Terms as YAML. What is not known in advance is written as JSON, so that text stays text.

use cuechart_data::{Kinds, Node, yaml};
use cuechart_term::{Function, Head, Id, Monoid};

use super::{Code, Writer};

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
        (monoid == Monoid::List || self.is_deep_map(term) || self.has_distinct_keys(term)).then_some(monoid)
    }

    /// Whether a map has so much written out under its keys that it would not be read as code.
    fn is_deep_map(&mut self, map: Id) -> bool {
        if self.plan.weight(map) <= INLINE_WEIGHT || *self.terms.head(map) != Head::Join(Monoid::Map) {
            return false;
        }
        self.leaves(map).iter().filter(|leaf| self.fixed_key(leaf).is_some()).any(|leaf| {
            let value = self.terms.arg(leaf.piece, 1);
            self.terms.kinds(value).within(Kinds::COLLECTION) || self.is_spread(value)
        })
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
            if *self.terms.head(term) == Head::If
                && (self.is_spread(term) || self.is_written_here(term) && !self.is_short_choice(term))
                && self.held(term).is_none()
            {
                return self.branch(term, false, &mut |this, arm| this.value(lead, arm));
            }
            if let Some(monoid) = self.layout(term) {
                return self.block(lead, |this| this.whole(monoid, term));
            }
        }
        if let Some(fields) = self.overlaid(term) {
            return self.line(format_args!("{lead} {{{{ {fields} }}}}"));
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
        let is_fragile =
            text.contains(cuechart_helm::NO_VALUE) || headers.iter().any(|header| text.contains(header));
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
        let outer = std::mem::take(&mut self.body.others);
        if let Some(pieces) = is_mixed.then(|| self.sorted_pieces(term)).flatten() {
            self.with_others(&pieces);
        } else {
            let pieces =
                if is_mixed { self.with_distinct_keys(term) } else { self.terms.pieces(monoid, term) };
            pieces.into_iter().for_each(|piece| self.member(monoid, piece, piece == term));
        }
        self.body.others = outer;
        let is_filled = self.terms.truthy(term);
        let is_empty = self.terms.not(is_filled);
        let is_empty = self.terms.decide(&self.body.known, is_empty);
        if self.terms.as_bool(is_empty) != Some(false) && !self.is_ruled_out(is_empty) {
            let test = self.condition(is_empty);
            self.action(format_args!("if {test}"));
            self.line(if monoid == Monoid::Map { "{}" } else { "[]" });
            self.action("end");
        }
    }

    /// Whether the innermost condition around this place excludes another.
    fn is_ruled_out(&mut self, condition: Id) -> bool {
        let scopes = self.body.scopes.iter().rev().take_while(|scope| scope.binder.is_none());
        let premise = scopes.filter_map(|scope| scope.premise).next();
        premise.is_some_and(|(test, holds)| {
            let premise = if holds { test } else { self.terms.not(test) };
            !self.terms.is_possible(&[premise, condition])
        })
    }

    /// Writes a map's fixed keys, and then what its unknown pieces have besides. The later key wins: a fixed one is left
    /// out if a later piece has it, and is taken out of the earlier ones.
    fn with_others(&mut self, pieces: &[(Id, bool)]) {
        let mut others = Vec::new();
        for (position, &(piece, _)) in pieces.iter().enumerate().filter(|(_, own)| own.1) {
            let later = pieces[position..].iter().filter(|own| !own.1).map(|own| own.0);
            let (sure, unsure): (Vec<Id>, Vec<Id>) =
                later.partition(|&own| *self.terms.head(own) == Head::Entry);
            let mut keys: Vec<Id> = sure.iter().map(|&entry| self.terms.arg(entry, 0)).collect();
            keys.retain(|&key| self.may_have(piece, key));
            // Even without keys, `omit` makes the copy that the others can be taken out of.
            let mut map = self.expression(piece);
            if !keys.is_empty() || !unsure.is_empty() {
                map = Code::call("omit", &[vec![map], self.expressions(&keys)].concat());
            }
            let keys = self.terms.list(&keys);
            let rest = self.terms.raw(Head::Call(Function::Omit), &[piece, keys]);
            let (copy, variable) =
                (self.terms.raw(Head::Opaque, &[rest]), self.declare(piece, "others", &map));
            self.hold(copy, &variable);
            others.push(copy);
        }
        let mut passed = 0;
        for &(piece, is_unknown) in pieces {
            passed += usize::from(is_unknown);
            if !is_unknown {
                let piece =
                    others[passed..].iter().fold(piece, |piece, &later| self.unless_among(piece, later));
                self.body.others = others[..passed].to_vec();
                self.members(Monoid::Map, piece);
            }
        }
        self.body.others.clear();
        let rest =
            if let [only] = others[..] { only } else { self.terms.raw(Head::Join(Monoid::Map), &others) };
        self.member(Monoid::Map, rest, false);
    }

    fn members(&mut self, monoid: Monoid, term: Id) {
        self.terms.pieces(monoid, term).into_iter().for_each(|piece| self.member(monoid, piece, false));
    }

    fn member(&mut self, monoid: Monoid, piece: Id, is_whole: bool) {
        let args = self.terms.args(piece);
        let mut members = |this: &mut Self, inner: Id| this.members(monoid, inner);
        match self.terms.head(piece).clone() {
            Head::Call(Function::Fail) | Head::Undefined => self.fail(piece),
            Head::Item => self.value("-", args[0]),
            Head::Entry => {
                for others in self.body.others.clone() {
                    if self.may_have(others, args[0]) {
                        let removal = Code::call("unset", &self.expressions(&[others, args[0]]));
                        self.action(format_args!("$_ := {removal}"));
                    }
                }
                let key = self.key(args[0]);
                self.value(&format!("{key}:"), args[1]);
            }
            Head::If if let Some(all) = self.unless_empty(piece) => self.member(monoid, all, false),
            Head::If if self.is_spread(piece) && (is_whole || self.plan.may_inline(piece)) => {
                let choice = self.with_cases_outside(piece).unwrap_or(piece);
                self.branch(choice, true, &mut members)
            }
            Head::If if self.is_written_here(piece) && self.terms.as_guarded(piece).is_some() => {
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

    /// `if a {k: x} else if b {k: y}` for `if a || b {k: if a {x} else {y}}`. Every test is one that the first form
    /// would make in the same case.
    fn with_cases_outside(&mut self, choice: Id) -> Option<Id> {
        let (condition, entry) = self.terms.as_guarded(choice)?;
        (*self.terms.head(condition) == Head::Or && *self.terms.head(entry) == Head::Entry).then_some(())?;
        let (mut others, key, mut value) =
            (self.terms.args(condition).to_vec(), self.terms.arg(entry, 0), self.terms.arg(entry, 1));
        let mut cases = Vec::new();
        while *self.terms.head(value) == Head::If
            && self.is_written_here(value)
            && (self.is_spread(value) || !self.is_short_choice(value))
            && let Some(position) = others.iter().position(|&test| test == self.terms.arg(value, 0))
        {
            cases.push((others.remove(position), self.terms.arg(value, 1)));
            value = self.terms.arg(value, 2);
        }
        cases.first()?;
        cases.extend((!others.is_empty()).then(|| (self.terms.or(&others), value)));
        Some(cases.into_iter().rev().fold(self.terms.empty(Monoid::Map), |otherwise, (test, value)| {
            let entry = self.terms.raw(Head::Entry, &[key, value]);
            self.terms.raw(Head::If, &[test, entry, otherwise])
        }))
    }

    /// The collection that a choice gives if it has members. A loop needs no test for that.
    fn unless_empty(&mut self, choice: Id) -> Option<Id> {
        let (condition, all) = self.terms.as_guarded(choice)?;
        let tested = self.tested_value(condition)?;
        let given = if matches!(self.terms.head(all), Head::As(_)) { self.terms.arg(all, 0) } else { all };
        let kinds = self.terms.kinds(tested);
        if matches!(self.terms.head(all), Head::For(_)) && self.terms.arg(self.terms.arg(all, 0), 0) == tested
        {
            return kinds.within(Kinds::COLLECTION | Kinds::NULL).then_some(all);
        }
        (given == tested && kinds.within(self.terms.kinds(all) | Kinds::NULL)).then_some(tested)
    }

    fn key(&mut self, key: Id) -> String {
        let text = self.terms.value(key).and_then(|key| self.fixed_text(&key));
        match text.filter(|text| text.lines().count() == 1) {
            Some(text) => text.trim_end().to_owned(),
            None => format!("{{{{ {} }}}}", self.expression(key).piped("quote")),
        }
    }
}
