//! Template functions, in terms of the few operations that the later passes know.

use cuechart_data::{Kinds, Span};
use cuechart_term::Function;

use super::{Lifted, Lowerer, unliftable};
use crate::recover;
use cuechart_term::{Head, Id, Monoid, Style};
use cuechart_term::{Sharing, Takes};

/// Wider indentation than this is not YAML's.
const MAX_INDENT: i64 = 1000;
/// Merged data of more terms than this is not looked into.
const MAX_OPEN_TERMS: usize = 120;

impl Lowerer<'_> {
    pub(super) fn call(&mut self, name: &str, args: &[Id], span: Span) -> Lifted {
        let Some(name) = Function::called(name) else {
            return unliftable(format!("it calls {name}, which is no function"), span);
        };
        match (name, args) {
            (Function::Include, &[template, dot]) => return self.include(template, dot, span),
            (Function::Tpl, &[text, dot]) => return self.tpl(text, dot, span),
            (Function::Call, _) => return unliftable("it calls a function that is a value", span),
            _ => {}
        }
        if let Some(value) = self.call_on_dicts(name, args) {
            return Ok(value);
        }
        let (given, args): (&[Id], Vec<Id>) =
            (args, args.iter().map(|&arg| self.argument(name, arg)).collect());
        if name == Function::Printf && self.needs_whole_value(&args) {
            return unliftable("it prints a value as a whole number, which it is only from --set", span);
        }
        let value = self
            .call_on_conditions(name, &args)
            .or_else(|| self.call_on_text(name, &args))
            .or_else(|| self.call_on_data(name, &args))
            .unwrap_or_else(|| self.call_as_written(name, args.clone(), span));
        let sharing = name.signature().sharing;
        let is_shared =
            sharing != Sharing::Nothing && given.iter().any(|&arg| !self.sources_of(arg).is_empty());
        let is_new = [Kinds::MAP, Kinds::LIST].contains(&self.ir.kinds(value));
        let value = if is_shared || is_new { self.with_cell(value) } else { value };
        let value = self.note_nil(value, name, &args);
        self.share(value, name, given);
        match (name, self.as_place(value), given) {
            (Function::Omit, Some(dict), [source, keys @ ..]) => {
                let always = self.ir.bool(true);
                self.link_parts(always, &dict, *source, keys);
            }
            (Function::Pick, Some(dict), [source, keys @ ..]) => self.link_picked(&dict, *source, keys),
            _ => {}
        }
        Ok(value)
    }

    /// The functions through which a dict stays the same dict.
    fn call_on_dicts(&mut self, name: Function, args: &[Id]) -> Option<Id> {
        Some(match (name, args) {
            (Function::Dict, _) => {
                let mut entries = Vec::new();
                for pair in args.chunks(2) {
                    let key = self.show(Style::Value, pair[0]);
                    let value =
                        pair.get(1).map(|&value| self.as_data(value)).unwrap_or_else(|| self.ir.str(""));
                    entries.push(self.ir.entry(key, value));
                }
                let map = self.ir.join(Monoid::Map, &entries);
                let dict = self.allocate(map);
                for pair in entries.into_iter().map(|entry| self.ir.args(entry)).collect::<Vec<_>>() {
                    if let [key, value] = pair[..] {
                        self.link_copy(dict, key, value);
                    }
                }
                dict
            }
            (Function::List, _) => self.ir.list(args),
            (Function::Set, &[map, key, value]) => {
                let key = self.show(Style::Action, key);
                self.set(map, key, value)
            }
            (Function::Unset, &[map, key]) => {
                let key = self.show(Style::Action, key);
                self.unset(map, key)
            }
            (Function::Merge | Function::MergeOverwrite, &[map]) => map,
            (Function::Merge | Function::MergeOverwrite, &[map, ref others @ ..]) => {
                self.merge(name, map, others)
            }
            (Function::Index, &[base, ref keys @ ..]) => keys.iter().fold(base, |base, &key| {
                let key = self.read(key);
                self.select(base, key)
            }),
            (Function::First, &[list]) => {
                let zero = self.ir.int(0);
                self.select(list, zero)
            }
            (Function::Get, &[map, key]) => {
                let fallback = self.ir.str("");
                self.dig(map, &[key], fallback)
            }
            (Function::Dig, &[ref keys @ .., fallback, map]) => self.dig(map, keys, fallback),
            (Function::HasKey, &[map, key]) => {
                let key = self.read(key);
                self.has_key(map, key)
            }
            (Function::Default, &[fallback]) => fallback,
            (Function::Default, &[fallback, value, ..]) => self.first_filled(&[value], fallback),
            (Function::Coalesce, _) => {
                let null = self.ir.null();
                self.first_filled(args, null)
            }
            (Function::Ternary, &[then, otherwise, condition]) => {
                let condition = self.test(condition);
                if [then, otherwise].iter().all(|&arm| self.ir.kinds(arm).may_be(Kinds::MAP)) {
                    return Some(self.ir.choose(condition, then, otherwise));
                }
                let [first, second] = [then, otherwise].map(|arm| self.with_places(arm));
                let places = self.ir.choose(condition, first, second);
                let (then, otherwise) = (self.read(then), self.read(otherwise));
                let value = self.ir.choose(condition, then, otherwise);
                self.remember_places(value, places);
                value
            }
            (Function::Required, &[message, value]) => {
                let (pure, empty) = (self.read(value), self.ir.str(""));
                if self.ir.default_of(pure).is_some_and(|default| default.as_str().is_some()) {
                    let is_filled = self.ir.truthy(pure);
                    let is_missing = self.ir.not(is_filled);
                    self.refuse(is_missing, message);
                    return Some(self.ir.sure(pure));
                }
                let missing = [self.ir.is(Kinds::NULL, pure), self.ir.equal(pure, empty)];
                let missing = self.ir.or(&missing);
                self.refuse(missing, message);
                value
            }
            (Function::Fail, &[message]) => {
                let always = self.ir.bool(true);
                self.refuse(always, message);
                self.ir.str("")
            }
            (Function::DeepCopy, &[value]) => {
                let (copy, is_nil) = (self.snapshot(value), self.is_nil(value));
                let copy = self.with_cell(copy);
                self.with_nil(copy, is_nil)
            }
            _ => return None,
        })
    }

    pub(super) fn note_counted(&mut self, map: Id) {
        for source in self.sources_of(map) {
            self.counted.extend((!self.counted.contains(&source)).then_some(source));
        }
    }

    fn has_key(&mut self, map: Id, key: Id) -> Id {
        if !self.loops.is_empty() {
            self.note_counted(map);
        }
        self.check_surface(map);
        let field = self.select(map, key);
        let field = self.contents(field);
        self.asked.extend(self.ir.values_path(field));
        let is_rekeyed = self.places_of(map).iter().any(|dict| self.rekeyed.contains(dict));
        if is_rekeyed && matches!(self.ir.head(field), Head::Carried(_)) {
            return self.ir.is_set(field);
        }
        let contents = self.contents(map);
        let contents = self.outline(contents);
        let has = self.ir.has_key(contents, key);
        self.snapshot(has)
    }

    fn dig(&mut self, map: Id, keys: &[Id], fallback: Id) -> Id {
        let (mut value, mut is_there) = (map, self.ir.bool(true));
        for &key in keys {
            let key = self.read(key);
            (is_there, value) = (self.has_key(value, key), self.select(value, key));
        }
        self.ir.choose(is_there, value, fallback)
    }

    fn first_filled(&mut self, values: &[Id], last: Id) -> Id {
        values.iter().rev().fold(last, |fallback, &value| {
            let pure = self.read(value);
            let (later, condition) = (self.contents(fallback), self.test(pure));
            let [first, second] = [value, fallback].map(|arm| self.with_places(arm));
            let places = self.ir.choose(condition, first, second);
            if self.ir.kinds(later).may_be(Kinds::MAP) {
                self.note_counted(value);
                self.note_filled_choice(value, condition);
            }
            // `$x | default dict` is commonly changed afterwards, so it has to stay a place.
            if self.ir.kinds(later) == Kinds::MAP && self.ir.has_place(value) {
                return places;
            }
            let fallback = self.read(fallback);
            let chosen = match condition == self.ir.truthy(pure) {
                true => self.ir.or_else(pure, fallback),
                false => self.ir.choose(condition, pure, fallback),
            };
            self.remember_places(chosen, places);
            chosen
        })
    }

    fn call_on_conditions(&mut self, name: Function, args: &[Id]) -> Option<Id> {
        Some(match (name, args) {
            (Function::Not | Function::Empty, &[value]) => {
                let filled = self.ir.truthy(value);
                self.ir.not(filled)
            }
            (Function::All | Function::Any, _) => {
                let tests: Vec<Id> = args.iter().map(|&arg| self.ir.truthy(arg)).collect();
                if name == Function::All { self.ir.and(&tests) } else { self.ir.or(&tests) }
            }
            (Function::Eq | Function::DeepEqual, &[first, ref others @ ..]) => {
                let tests: Vec<Id> = others.iter().map(|&other| self.ir.equal(first, other)).collect();
                self.ir.or(&tests)
            }
            (Function::Ne, &[first, second]) => {
                let equal = self.ir.equal(first, second);
                self.ir.not(equal)
            }
            (Function::KindIs | Function::TypeIs | Function::TypeIsLike, &[kind, value]) => {
                // Helm reads every number in a values file as a float.
                let is_whole = self.ir.kinds(value) == Kinds::INT;
                let kinds = match self.ir.as_str(kind)?.as_str() {
                    "string" => Kinds::STRING,
                    "bool" => Kinds::BOOL,
                    "map" if name == Function::KindIs => Kinds::MAP,
                    "slice" if name == Function::KindIs => Kinds::LIST,
                    "map[string]interface {}" if name != Function::KindIs => Kinds::MAP,
                    "[]interface {}" if name != Function::KindIs => Kinds::LIST,
                    "invalid" | "<nil>" => Kinds::NULL,
                    "float64" if !is_whole => Kinds::NUMBER,
                    "int" | "int64" if is_whole => Kinds::INT,
                    // Only `--set` gives one.
                    "int64" if self.ir.kinds(value).may_be(Kinds::INT) => {
                        let found = self.ir.call(Function::KindOf, &[value]);
                        return Some(self.ir.equal(found, kind));
                    }
                    _ => Kinds::NONE,
                };
                self.ir.is(kinds, value)
            }
            _ => return None,
        })
    }

    fn call_on_text(&mut self, name: Function, args: &[Id]) -> Option<Id> {
        Some(match (name, args) {
            (Function::ToString, &[value]) => self.show(Style::Value, value),
            (Function::Printf, &[format, ref values @ ..]) => self.printf(format, values)?,
            (Function::Print | Function::Println, _) => self.print(args, name == Function::Println),
            (Function::Cat | Function::Quote | Function::Squote, _) => self.words(name, args),
            (Function::Indent | Function::Nindent, &[width, text]) => {
                let start = if name == Function::Nindent { "\n" } else { "" };
                let Some(width) = self.ir.as_int(width).filter(|width| (0..=MAX_INDENT).contains(width))
                else {
                    return Some(self.indented(start, width, text));
                };
                let start = self.ir.str(&format!("{start}{}", " ".repeat(width as usize)));
                let text = self.ir.show(Style::Action, text);
                let text = self.ir.hang(width as u32, text);
                self.ir.text(&[start, text])
            }
            (Function::Sha256sum, &[text]) => {
                let text = self.ir.show(Style::Action, text);
                let text = self.with_objects(text);
                self.ir.call(name, &[text])
            }
            (
                Function::FromYaml | Function::FromJson | Function::FromYamlArray | Function::FromJsonArray,
                &[text],
            ) => {
                let text = self.ir.show(Style::Action, text);
                let guarded = self.without_no_value(text);
                let data = self.parsed(name, text);
                self.refuse_leading_nulls(data);
                let guarded = if guarded == text { data } else { self.parsed(name, guarded) };
                self.read_back.insert(guarded, data);
                guarded
            }
            _ => return None,
        })
    }

    /// `start`, and a text whose lines are indented by a width that is not known yet.
    fn indented(&mut self, start: &str, width: Id, text: Id) -> Id {
        let [start, space, line_end] = [start, " ", "\n"].map(|text| self.ir.str(text));
        let (width, text) = (self.ir.call(Function::Int, &[width]), self.ir.show(Style::Action, text));
        let margin = self.ir.call(Function::Repeat, &[width, space]);
        let next_line = self.ir.text(&[line_end, margin]);
        let lines = self.ir.call(Function::Replace, &[line_end, next_line, text]);
        self.ir.text(&[start, margin, lines])
    }

    /// What `fromYaml`, or a function of its kind, gives.
    fn parsed(&mut self, function: Function, text: Id) -> Id {
        let data = recover::data(self.ir, text, function, self.is_exact);
        let data = self.sealed(data);
        let is_list = matches!(function, Function::FromYamlArray | Function::FromJsonArray);
        self.ir.join(if is_list { Monoid::List } else { Monoid::Map }, &[data])
    }

    /// Data that a helper has merged at length is passed on as one piece.
    pub(super) fn sealed(&mut self, data: Id) -> Id {
        let terms = self.ir.terms(&[data]);
        let merges =
            terms.iter().any(|&term| matches!(self.ir.head(term), Head::Call(name) if name.merges()));
        if merges && terms.len() > MAX_OPEN_TERMS { self.ir.raw(Head::Opaque, &[data]) } else { data }
    }

    fn call_on_data(&mut self, name: Function, args: &[Id]) -> Option<Id> {
        Some(match (name, args) {
            (Function::Append | Function::Prepend, &[list, value]) => {
                let item = self.ir.item(value);
                self.ir
                    .join(Monoid::List, &if name == Function::Prepend { [item, list] } else { [list, item] })
            }
            (Function::Concat, _) => self.concatenated(args),
            (Function::Omit | Function::Pick | Function::Without, &[base, ref listed @ ..]) => {
                let listed = self.ir.list(listed);
                self.ir.call(name, &[base, listed])
            }
            (Function::Keys, _) => {
                let each: Vec<Id> = args.iter().map(|&map| self.ir.call(Function::Keys, &[map])).collect();
                self.ir.join(Monoid::List, &each)
            }
            (Function::Pluck, &[key, ref maps @ ..]) => {
                let (key, mut items) = (self.ir.show(Style::Action, key), Vec::new());
                for &map in maps {
                    let (is_there, value) = (self.ir.has_key(map, key), self.ir.get(map, key));
                    let item = self.ir.item(value);
                    items.push(self.ir.when(Monoid::List, is_there, item));
                }
                self.ir.join(Monoid::List, &items)
            }
            (Function::Int64, _) => self.ir.call(Function::Int, args),
            (Function::Add1, &[number]) => {
                let one = self.ir.int(1);
                self.call_on_data(Function::Add, &[number, one])?
            }
            (
                Function::Add
                | Function::Sub
                | Function::Mul
                | Function::Div
                | Function::Mod
                | Function::Max
                | Function::Min,
                _,
            ) => self.arithmetic(name, Function::Int, args)?,
            (Function::Addf | Function::Subf | Function::Mulf | Function::Divf, _) => {
                self.arithmetic(name, Function::Float64, args)?
            }
            (Function::Floor | Function::Ceil, &[number]) => {
                let number = self.ir.call(Function::Float64, &[number]);
                self.ir.call(name, &[number])
            }
            _ => return None,
        })
    }

    fn arithmetic(&mut self, name: Function, conversion: Function, args: &[Id]) -> Option<Id> {
        let numbers: Vec<Id> = args.iter().map(|&arg| self.ir.call(conversion, &[arg])).collect();
        numbers.into_iter().reduce(|result, number| self.ir.call(name, &[result, number]))
    }

    fn call_as_written(&mut self, name: Function, mut args: Vec<Id>, span: Span) -> Id {
        if let Some(parameters) = name.signature().parameters {
            // With too many or too few arguments the template fails, whatever stands in for it.
            args.resize(parameters.len(), self.ir.null());
            for (arg, takes) in args.iter_mut().zip(parameters) {
                if *takes == Takes::Text {
                    *arg = self.ir.show(Style::Action, *arg);
                }
            }
        }
        if name.is_random() {
            args.push(self.site(name, span));
        }
        let value = self.ir.call(name, &args);
        if self.ir.as_call(value, name).is_some() { self.on_uncleaned(value, name) } else { value }
    }
}
