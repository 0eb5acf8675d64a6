//! Terms as pipelines, after the statements that they need.

use cuechart_analyze::capitalise;
use cuechart_data::Kinds;
use cuechart_term::{Function, Head, Id, Input, Monoid, Style};

use super::{Code, Writer, variables};
use crate::go::Go;

/// A term this heavy gets a variable when it is used again.
const HELD_WEIGHT: usize = 6;
/// So does a map whose code is this long, and any other such term that has many uses.
const HELD_LENGTH: usize = 30;
const MANY_USES: usize = 4;

/// The methods of Helm's type for values, which hide keys of the same name.
const METHODS: [&str; 5] = ["AsMap", "Encode", "PathValue", "Table", "YAML"];

impl Writer<'_> {
    pub(super) fn expression(&mut self, term: Id) -> Code {
        if let Some(held) = self.held(term) {
            return held;
        }
        let code = self.helper_call(term).unwrap_or_else(|| cuechart_cue::with_stack(|| self.spell(term)));
        self.terms.budget.look(code.text.len() / 32);
        if variables::is_variable(&code.text) {
            self.hold(term, &code);
        } else if code.text.contains(' ')
            && (self.is_worth_holding(term) || self.is_long_and_shared(term, &code))
        {
            let variable = self.declare(term, "value", &code);
            self.hold(term, &variable);
            return variable;
        }
        code
    }

    pub(super) fn is_worth_holding(&self, term: Id) -> bool {
        self.plan.is_shared(term)
            && !self.plan.is_helper(term)
            && self.plan.weight(term) >= HELD_WEIGHT * if self.body.is_in_operand { 4 } else { 1 }
            && *self.terms.head(term) != Head::Call(Function::Fail)
    }

    /// A light term can still be long to read, as a selection from a map that may be none is.
    fn is_long_and_shared(&self, term: Id, code: &Code) -> bool {
        let inner = if matches!(self.terms.head(term), Head::As(_)) { self.terms.arg(term, 0) } else { term };
        code.text.len() >= HELD_LENGTH
            && !self.body.is_in_operand
            && self.plan.is_shared(inner)
            && !self.plan.is_helper(term)
            && (inner != term || self.terms.path(term).is_none())
            && (self.terms.kinds(term).may_be(Kinds::MAP) || self.plan.uses(inner) >= MANY_USES)
    }

    /// Code that can be written twice.
    pub(super) fn repeatable(&mut self, term: Id) -> Code {
        let code = self.expression(term);
        if code.is_operand && code.text.len() < 2 * HELD_LENGTH && !code.text.contains("(include ") {
            return code;
        }
        let variable = self.declare(term, "value", &code);
        self.hold(term, &variable);
        variable
    }

    pub(super) fn expressions(&mut self, terms: &[Id]) -> Vec<Code> {
        terms.iter().map(|&term| self.expression(term)).collect()
    }

    /// The term written out, even if it has a name.
    pub(super) fn spell(&mut self, term: Id) -> Code {
        let args = self.terms.args(term);
        match self.terms.head(term).clone() {
            Head::Bool(value) => Code::operand(value.to_string()),
            Head::Int(value) => Code::operand(value.to_string()),
            Head::Float(bits) => Code::operand(format!("{:?}", f64::from_bits(bits))),
            Head::Str(text) => Code::string(&text),
            Head::Input(input) => Self::input(input),
            Head::Get => self.selection(args[0], args[1]),
            Head::Has => {
                let parts = [self.terms.coerce(Monoid::Map, args[0]), self.terms.printed(args[1])];
                Code::call("hasKey", &self.expressions(&parts))
            }
            Head::As(monoid) => self.coerced(args[0], monoid.kinds()),
            Head::If => self.choice(term),
            Head::And | Head::Or => self.connective(term, true),
            Head::Not if *self.terms.head(args[0]) == Head::Equal && !self.plan.is_helper(args[0]) => {
                self.equality(self.terms.arg(args[0], 0), self.terms.arg(args[0], 1), false)
            }
            Head::Not
                if *self.terms.head(args[0]) == Head::Is(Kinds::NULL) && !self.plan.is_helper(args[0]) =>
            {
                Code::call("ne", &[self.expression(self.terms.arg(args[0], 0)), Code::operand("nil")])
            }
            Head::Is(Kinds::NULL) => Code::call("eq", &[self.expression(args[0]), Code::operand("nil")]),
            Head::Not => match self.terms.decide(&self.body.known, args[0]) {
                test if *self.terms.head(test) == Head::Not => self.expression(self.terms.arg(test, 0)),
                test => Code::call("not", &[self.condition(test)]),
            },
            Head::Truthy => Code::call("not", &[Code::call("empty", &[self.tested(args[0])])]),
            Head::Equal => self.equality(args[0], args[1], true),
            Head::Is(kinds) => self.kind_test(kinds, args[0]),
            Head::Join(monoid) | Head::For(monoid) => self.collection(monoid, term),
            Head::Item => self.collection(Monoid::List, term),
            Head::Entry => self.collection(Monoid::Map, term),
            Head::Steps => self.steps(term),
            Head::Show(Style::String) => {
                let value = self.expression(args[0]);
                self.runtime_call("percentS", &[value])
            }
            Head::Show(_) => self.show(args[0]),
            Head::Call(Function::Float64)
                if let Some(number @ -999_999..=999_999) = self.terms.as_int(args[0]) =>
            {
                Code::operand(format!("{number}.0"))
            }
            Head::Call(function) => self.call(function, term),
            Head::Apply(_) => self.apply(term),
            Head::Parameter(_) if let Some(&argument) = self.plan.fixed_arguments.get(&term) => {
                self.expression(argument)
            }
            Head::Objects(file) => {
                let name = Code::string(file.trim_start_matches("templates"));
                Code::call(
                    "include",
                    &[Code::call("print", &[Code::root_field("Template.BasePath"), name]), Code::root()],
                )
            }
            Head::Undefined => Code::call("fail", &[Code::string("a field has no value with these values")]),
            // The rest is null, is held in a variable, or only comes of analysing a chart.
            _ => Code::operand("nil"),
        }
    }

    /// Whether the conditions around a value show it to be of these kinds.
    fn is_known(&mut self, kinds: Kinds, value: Id) -> bool {
        let test = self.terms.is(kinds, value);
        let test = self.terms.decide(&self.body.known, test);
        self.terms.as_bool(test) == Some(true)
    }

    fn input(input: Input) -> Code {
        match input {
            Input::Values => Code::root_field("Values"),
            Input::Files => Code::root_field("Files"),
            _ => Code::root(),
        }
    }

    fn selection(&mut self, base: Id, key: Id) -> Code {
        match (self.terms.head(base), self.terms.as_str(key).map(|key| key.as_str())) {
            (Head::Input(Input::Release), Some(key)) => {
                return Code::root_field(&format!("Release.{}", capitalise(key)));
            }
            (Head::Input(Input::Cluster), Some("apis")) => {
                return Code::root_field("Capabilities.APIVersions");
            }
            (Head::Input(Input::Cluster), _) => {
                return Code::call(
                    "trimPrefix",
                    &[Code::string("v"), Code::root_field("Capabilities.KubeVersion.Version")],
                );
            }
            _ => {}
        }
        if self.terms.is_index(base, key) {
            let index = self.terms.go_int(key);
            return Code::call("index", &self.expressions(&[base, index]));
        }
        let is_name = |key: &&cuechart_data::Str| {
            key.starts_with(|c: char| c.is_ascii_alphabetic())
                && key.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
                && !METHODS.contains(&key.as_str())
        };
        let Some(name) = self.terms.as_str(key).filter(is_name).cloned() else {
            let parts = [self.terms.coerce(Monoid::Map, base), self.terms.printed(key)];
            return Code::call("index", &self.expressions(&parts));
        };
        let is_safe =
            self.terms.kinds(base).within(Kinds::MAP | Kinds::NULL) || self.is_known(Kinds::MAP, base);
        let base = if is_safe { base } else { self.terms.coerce(Monoid::Map, base) };
        // In parentheses, a value that is not there gives no error.
        let (map, is_there) = (self.expression(base), self.is_known(Kinds::MAP, base));
        let is_chain = map.is_operand && (variables::starts_chain(&map.text) || map.text.starts_with('('));
        Code::operand(if is_there && is_chain { format!("{map}.{name}") } else { format!("({map}).{name}") })
    }

    fn coerced(&mut self, value: Id, kind: Kinds) -> Code {
        let (empty, name) = if kind == Kinds::MAP { ("dict", "map") } else { ("list", "slice") };
        if self.is_known(kind, value) {
            return self.expression(value);
        }
        // These give a nil list for an empty one.
        let is_list = matches!(
            self.terms.head(value),
            Head::Call(Function::RegexFindAll | Function::Slice | Function::UntilStep)
        );
        if is_list || self.terms.kinds(value).within(kind | Kinds::NULL) {
            return Code::call("default", &[Code::operand(empty), self.expression(value)]);
        }
        let value = self.repeatable(value);
        Code::call(
            "ternary",
            &[value.clone(), Code::operand(empty), Code::call("kindIs", &[Code::string(name), value])],
        )
    }

    fn show(&mut self, value: Id) -> Code {
        let is_set = self.is_known(Kinds::ANY - Kinds::NULL, value);
        let (kinds, code) = (self.terms.kinds(value), self.expression(value));
        match if is_set { kinds - Kinds::NULL } else { kinds } {
            Kinds::STRING => code,
            kinds if kinds.within(Kinds::STRING | Kinds::NULL) => {
                Code::call("default", &[Code::string(""), code])
            }
            kinds if kinds.within(Kinds::NUMBER | Kinds::BOOL) => Code::call("toJson", &[code]),
            _ => self.runtime_call("text", &[code]),
        }
    }

    /// Whether a term is cheap and cannot fail, so that it may be evaluated even if it is not needed.
    fn is_harmless(&self, term: Id, depth: usize) -> bool {
        let is_total = match self.terms.head(term) {
            Head::Show(Style::Action) | Head::Join(Monoid::Text) => true,
            Head::Get => self.terms.as_str(self.terms.arg(term, 1)).is_some(),
            _ => false,
        };
        self.held(term).is_some()
            || self.terms.is_constant(term) && self.plan.weight(term) < 8
            || self.terms.path(term).is_some()
            || is_total
                && depth < 3
                && self.terms.args(term).iter().all(|&part| self.is_harmless(part, depth + 1))
    }

    /// Whether a choice needs no variable.
    pub(super) fn is_short_choice(&mut self, choice: Id) -> bool {
        let args = self.terms.args(choice);
        self.tested_value(args[0]) == Some(args[1]) || args[1..].iter().all(|&arm| self.is_harmless(arm, 0))
    }

    fn choice(&mut self, term: Id) -> Code {
        let args = self.terms.args(term);
        let condition = self.terms.decide(&self.body.known, args[0]);
        if let Some(holds) = self.terms.as_bool(condition) {
            return self.expression(args[if holds { 1 } else { 2 }]);
        }
        if *self.terms.head(args[1]) == Head::Call(Function::Fail) {
            self.branch(term, false, &mut |_, _| {});
            return self.expression(args[2]);
        }
        if self.tested_value(condition) == Some(args[1]) {
            let (value, start) = (self.expression(args[1]), self.body.lines.len());
            let fallback = self.assuming(condition, false, |this| this.expression(args[2]));
            if self.body.lines.len() == start {
                return Code::call("or", &[value, fallback]);
            }
            self.body.lines.truncate(start);
        }
        if self.is_harmless(args[1], 0) && self.is_harmless(args[2], 0) {
            if *self.terms.head(condition) == Head::Truthy {
                let operands = self.expressions(&[args[2], args[1]]);
                let is_empty = Code::call("empty", &[self.condition(condition)]);
                return Code::call("ternary", &[operands, vec![is_empty]].concat());
            }
            let operands = self.expressions(&[args[1], args[2]]);
            let test = if self.terms.kinds(condition) == Kinds::BOOL {
                condition
            } else {
                self.terms.truthy(condition)
            };
            return Code::call("ternary", &[operands, vec![self.expression(test)]].concat());
        }
        let opposite = self.terms.not(condition);
        for (test, arm, otherwise) in [(condition, args[1], args[2]), (opposite, args[2], args[1])] {
            if self.is_harmless(otherwise, 0) {
                let otherwise = self.expression(otherwise);
                let (result, nothing) =
                    (self.declare(term, "value", &otherwise), self.terms.empty(Monoid::List));
                // The arm is put in a list, since an empty one would be taken for none.
                let then = self.terms.raw(Head::Item, &[arm]);
                let guarded = self.terms.raw(Head::If, &[test, then, nothing]);
                self.branch(guarded, true, &mut |this, given| {
                    if given == then {
                        this.assign(&result, arm, false);
                    }
                });
                return result;
            }
        }
        let result = self.declare(term, "value", &Code::string(""));
        self.assign(&result, term, true);
        result
    }

    fn assign(&mut self, variable: &Code, term: Id, is_whole: bool) {
        if *self.terms.head(term) == Head::If
            && (is_whole || !self.plan.is_helper(term) && self.held(term).is_none())
        {
            return self.branch(term, false, &mut |this, arm| this.assign(variable, arm, false));
        }
        let value = self.expression(term);
        self.action(format_args!("{variable} = {value}"));
    }

    pub(super) fn draw(&mut self, term: Id) -> Code {
        let (name, call) = (self.terms.arg(term, 0), self.terms.arg(term, 1));
        let name = self.terms.between("drawn ", name, "");
        let (memory, name, always) = (Code::memory(), self.repeatable(name), self.terms.bool(true));
        self.action(format_args!("if not (hasKey {memory} {name})"));
        let value = self.assuming(always, true, |this| this.spell(call));
        self.action(format_args!("$_ := set {memory} {name} {}", value.as_argument()));
        self.action("end");
        Code::call("index", &[memory, name])
    }
}
