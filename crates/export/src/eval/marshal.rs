//! The functions that print data. People hash their output, so it keeps CUE's order of fields.

use cuechart_cue::syntax::Presence;
use cuechart_data::Kinds;
use cuechart_term::{Function, Head, Id, Monoid};

use super::{Evaluator, Vertex};
use crate::go::Go;

/// Gives the text of one member, from its key, if it has one, its value and its depth.
type PrintMember<'f, E> = dyn Fn(&mut E, Option<Id>, Id, u32) -> Id + 'f;

impl Evaluator<'_> {
    pub(super) fn marshal(&mut self, name: &str, arguments: &[Vertex], depth: u32) -> Option<Id> {
        Some(match (name, arguments) {
            ("json.Marshal", &[value]) => {
                let value = self.ordered_term(value);
                self.json(value, depth)
            }
            ("yaml.Marshal", &[value]) => {
                let value = self.ordered_term(value);
                self.yaml(value)
            }
            ("yaml.MarshalStream", &[values]) => {
                let mut pieces = Vec::new();
                let members = self.ordered_members(values, false, &[], depth);
                for member in &members {
                    let text = self.marshal("yaml.Marshal", &[member.value], depth)?;
                    pieces.push((&member.frames[..], self.terms.item(text)));
                }
                let (texts, separator) = (self.terms.group(Monoid::List, &pieces), self.terms.str("---\n"));
                self.terms.joined(texts, separator, depth)
            }
            ("template.Execute", &[text, data]) => {
                let text = self.term(text);
                let data = self.template_data(text, data);
                self.fold_call(name, &[text, data]).unwrap_or_else(|| {
                    let data = self.terms.apply(Function::Whole, &[data]);
                    self.terms.raw(Head::Call(Function::Tpl), &[text, data])
                })
            }
            _ => return None,
        })
    }

    /// The fields that a template's text names, unless it may use the whole.
    fn template_data(&mut self, text: Id, data: Vertex) -> Id {
        let whole_dot = cuechart_data::regex::compile(r"\{\{[^}]*[\s({][.$][\s)|}]|\{\{[.$][\s|}]").ok();
        let is_selective =
            |text: &&cuechart_data::Str| whole_dot.as_ref().is_some_and(|pattern| !pattern.is_match(text));
        let fields = self.declarations(data);
        let Some(text) =
            self.terms.as_str(text).filter(is_selective).cloned().filter(|_| !self.is_open(data))
        else {
            return self.term(data);
        };
        let mut pieces = Vec::new();
        for field in fields
            .iter()
            .filter(|field| field.label.is_regular() && text.contains(&format!(".{}", field.label.name())))
        {
            let (child, key) = (self.child(data, &field.label), self.terms.str(field.label.name()));
            if field.presence == Presence::Regular || self.terms.as_bool(self.exists(child)) != Some(false) {
                let value = self.term(child);
                let entry = self.terms.entry(key, value);
                pieces.push(self.terms.when(Monoid::Map, self.exists(child), entry));
            }
        }
        self.terms.join(Monoid::Map, &pieces)
    }

    /// A value that is about to be printed. A function's result has its order only where it is written out.
    fn with_order(&mut self, value: Id) -> Id {
        if !self.terms.kinds(value).may_be(Kinds::COLLECTION) {
            return value;
        }
        self.note_use(value, true);
        self.in_place(value).map_or(value, |result| self.ordered_term(result))
    }

    fn json(&mut self, value: Id, depth: u32) -> Id {
        let known = self.printed.get(&(value, depth)).copied();
        let text = known.unwrap_or_else(|| cuechart_cue::with_stack(|| self.new_json(value, depth)));
        let text = self.terms.printed(text);
        self.printed.insert((value, depth), text);
        text
    }

    fn new_json(&mut self, value: Id, depth: u32) -> Id {
        let value = self.with_order(value);
        if let Some(text) = self.fold_call("json.Marshal", &[value]) {
            return text;
        }
        let brackets = match self.terms.head(value) {
            Head::Entry | Head::Join(Monoid::Map) => ["{", "}"],
            Head::Item | Head::Join(Monoid::List) | Head::For(Monoid::List) => ["[", "]"],
            _ => return self.terms.apply(Function::ToRawJson, &[value]),
        };
        let (members, comma) = (self.member_texts(value, depth, &Self::json_member), self.terms.str(","));
        let members = self.terms.joined(members, comma, depth);
        self.terms.between(brackets[0], members, brackets[1])
    }

    fn json_member(&mut self, key: Option<Id>, value: Id, depth: u32) -> Id {
        let value = self.json(value, depth);
        let Some(key) = key.map(|key| self.json(key, depth)) else { return value };
        let rest = self.terms.between(":", value, "");
        self.terms.text(&[key, rest])
    }

    /// The list of the texts that `print` makes of each member of a collection.
    fn member_texts(&mut self, piece: Id, depth: u32, print: &PrintMember<'_, Self>) -> Id {
        let piece = self.with_order(piece);
        let args = self.terms.args(piece);
        let text = match *self.terms.head(piece) {
            Head::Entry => print(self, Some(args[0]), args[1], depth),
            Head::Item => print(self, None, args[0], depth),
            Head::Call(Function::Fail) => return piece,
            Head::Join(_) => {
                let pieces: Vec<Id> =
                    args.iter().map(|&piece| self.member_texts(piece, depth, print)).collect();
                return self.terms.join(Monoid::List, &pieces);
            }
            Head::If => {
                let [then, otherwise] = [args[1], args[2]].map(|arm| self.member_texts(arm, depth, print));
                return self.terms.choose(args[0], then, otherwise);
            }
            Head::For(_) => {
                let body = self.member_texts(args[1], depth.max(self.depth_in(&args[..1])), print);
                return self.terms.each(Monoid::List, args[0], body);
            }
            _ => {
                let [binder, key, element] = self.terms.bind(depth, piece);
                let text = print(
                    self,
                    Some(key).filter(|_| self.terms.kinds(piece).may_be(Kinds::MAP)),
                    element,
                    depth + 1,
                );
                let item = self.terms.item(text);
                return self.terms.each(Monoid::List, binder, item);
            }
        };
        self.terms.item(text)
    }

    /// A document, which ends in a line break.
    fn yaml(&mut self, value: Id) -> Id {
        let value = self.with_order(value);
        if let Some(text) = self.fold_call("yaml.Marshal", &[value]) {
            return text;
        }
        let empty = match self.terms.head(value) {
            Head::Entry | Head::Join(Monoid::Map) => "{}\n",
            Head::Item | Head::Join(Monoid::List) => "[]\n",
            _ => {
                let text = self.terms.apply(Function::Marshal, &[value]);
                return self.terms.between("", text, "\n");
            }
        };
        let depth = self.depth_in(self.terms.free(value));
        let (members, nothing) = (self.member_texts(value, depth, &Self::yaml_member), self.terms.str(""));
        let (lines, is_filled, empty) =
            (self.terms.joined(members, nothing, depth), self.terms.truthy(value), self.terms.str(empty));
        self.terms.choose(is_filled, lines, empty)
    }

    fn yaml_member(&mut self, key: Option<Id>, value: Id, _: u32) -> Id {
        let value = self.with_order(value);
        let alone = match key {
            Some(key) => self.terms.entry(key, value),
            None => self.terms.item(value),
        };
        let is_nested = matches!(
            self.terms.head(value),
            Head::Entry | Head::Item | Head::Join(Monoid::Map | Monoid::List)
        );
        let is_filled = self.terms.truthy(value);
        if self.terms.is_constant(alone) {
            return self.yaml(alone);
        }
        let text = self.terms.apply(Function::Marshal, &[alone]);
        let plain = self.terms.between("", text, "\n");
        if !is_nested {
            return plain;
        }
        let [text, line_break] = [self.yaml(value), self.terms.str("\n")];
        let text = self.terms.apply(Function::TrimSuffix, &[line_break, text]);
        let indented = self.terms.str("\n  $1");
        let text = self.terms.apply_with(Function::RegexReplaceAll, &[r"\n([^\n])"], &[text, indented]);
        let lead = match key {
            Some(key) => {
                let key = self.yaml(key);
                let key = self.terms.apply(Function::TrimSuffix, &[line_break, key]);
                self.terms.between("", key, ":\n  ")
            }
            None => self.terms.str("- "),
        };
        let nested = self.terms.text(&[lead, text, line_break]);
        self.terms.choose(is_filled, nested, plain)
    }
}
