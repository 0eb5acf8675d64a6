//! Tests, and the blocks that they guard.

use cuechart_data::Kinds;
use cuechart_term::{Function, Head, Id, Known, Monoid};

use super::logic::{Run, in_runs, with_truth_tests, without_negations};
use super::{Code, Writer};
use crate::go::Go;

/// A test of no more terms than this is shorter than a named template for the whole loop.
const SHORT_TEST: usize = 12;

impl Writer<'_> {
    /// Code that `if` takes when the condition holds. It need not give a boolean.
    pub(super) fn condition(&mut self, condition: Id) -> Code {
        let condition = self.terms.decide(&self.body.known, condition);
        match self.terms.head(condition).clone() {
            _ if let Some(held) = self.held(condition) => held,
            _ if let Some(call) = self.test_call(condition) => call,
            Head::Truthy => self.tested(self.terms.arg(condition, 0)),
            Head::And | Head::Or if !self.is_worth_holding(condition) => self.connective(condition, false),
            Head::And | Head::Or if !self.plan.is_helper(condition) => self.held_test(condition),
            Head::If if let Some(field) = self.field_unless_empty(condition) => self.expression(field),
            Head::Not
                if self.is_written_here(self.terms.arg(condition, 0))
                    && let Some(plain) = without_negations(self.terms, condition) =>
            {
                self.connective(plain, false)
            }
            _ => self.expression(condition),
        }
    }

    /// A variable that `if` takes when a condition holds. It is no boolean, so it is not held as the condition.
    fn held_test(&mut self, condition: Id) -> Code {
        let key = self.terms.raw(Head::Truthy, &[condition]);
        self.held(key).unwrap_or_else(|| {
            let test = self.connective(condition, false);
            let variable = self.declare(condition, "holds", &test);
            self.hold(key, &variable);
            variable
        })
    }

    /// The field of `*map.key | false` and the like. A template reads it as empty where its map is not there.
    fn field_unless_empty(&mut self, choice: Id) -> Option<Id> {
        let args = self.terms.args(choice);
        let is_empty = *self.terms.head(choice) == Head::If
            && self.terms.value(args[2]).is_some_and(|otherwise| !cuechart_term::is_truthy(&otherwise));
        let is_filled = is_empty.then(|| self.terms.raw(Head::Truthy, &[args[1]]))?;
        let known = self.terms.assuming(&Known::default(), is_filled, true);
        let test = self.terms.decide(&known, args[0]);
        (*self.terms.head(args[1]) == Head::Get && self.terms.as_bool(test) == Some(true)).then_some(args[1])
    }

    /// The value whose truth a condition is.
    pub(super) fn tested_value(&mut self, condition: Id) -> Option<Id> {
        let is_several = *self.terms.head(condition) == Head::And;
        let tests = if is_several { with_truth_tests(self.terms, condition) } else { vec![condition] };
        let [test] = tests[..] else { return None };
        (*self.terms.head(test) == Head::Truthy).then(|| self.terms.arg(test, 0))
    }

    /// Whether a term has no name, and is to get none.
    pub(super) fn is_written_here(&self, term: Id) -> bool {
        self.held(term).is_none() && !self.plan.is_helper(term) && !self.is_worth_holding(term)
    }

    /// Code that is empty when a value is. Of a loop, it is enough to mark the rounds that give anything.
    pub(super) fn tested(&mut self, value: Id) -> Code {
        let value = self.field_unless_empty(value).unwrap_or(value);
        let args = self.terms.args(value);
        if !matches!(self.terms.head(value), Head::For(_)) || self.held(value).is_some() {
            return self.expression(value);
        }
        let gives = self.terms.truthy(args[1]);
        if self.plan.is_helper(value) && self.terms.terms(&[gives]).len() > SHORT_TEST {
            return self.expression(value);
        }
        let any = self.terms.any(args[0], gives);
        self.expression(if *self.terms.head(any) == Head::Truthy { self.terms.arg(any, 0) } else { any })
    }

    /// `and` or `or`. An operand that needs statements first gets a block, so that it is still only
    /// evaluated when it decides.
    pub(super) fn connective(&mut self, whole: Id, is_exact: bool) -> Code {
        let (is_and, operands) = (*self.terms.head(whole) == Head::And, with_truth_tests(self.terms, whole));
        let runs = in_runs(self.terms, &operands, is_and);
        let test = |this: &mut Self, run: &Run| match &run.choices {
            Some((value, choices)) => this.membership(*value, choices, !is_and),
            None if is_exact => this.expression(run.tests[0]),
            None => this.condition(run.tests[0]),
        };
        let joined = |parts: &[Code]| {
            if let [only] = parts {
                only.clone()
            } else {
                Code::call(if is_and { "and" } else { "or" }, parts)
            }
        };
        let mut parts = vec![test(self, &runs[0])];
        let (mut result, mut blocks) = (None::<Code>, 0);
        let known = self.body.known.clone();
        self.body.scopes.push(Default::default());
        for pair in runs.windows(2) {
            for &earlier in &pair[0].tests {
                self.body.known = self.terms.assuming(&self.body.known, earlier, is_and);
            }
            let start = self.body.lines.len();
            let outer = std::mem::replace(&mut self.body.is_in_operand, true);
            let code = test(self, &pair[1]);
            self.body.is_in_operand = outer;
            let statements = self.body.lines.split_off(start);
            if !statements.is_empty() {
                let so_far = joined(&std::mem::take(&mut parts));
                match &result {
                    Some(result) => self.action(format_args!("{result} = {so_far}")),
                    None => result = Some(self.declare(whole, "holds", &so_far)),
                }
                self.action(format_args!(
                    "if {}{}",
                    if is_and { "" } else { "not " },
                    result.as_ref().unwrap_or(&so_far)
                ));
                self.body.lines.extend(statements);
                blocks += 1;
            }
            parts.push(code);
        }
        self.body.scopes.pop();
        self.body.known = known;
        let Some(result) = result else { return joined(&parts) };
        self.action(format_args!("{result} = {}", joined(&parts)));
        (0..blocks).for_each(|_| self.action("end"));
        result
    }

    /// Whether a value is among some constants, or else whether it is not.
    fn membership(&mut self, value: Id, choices: &[Id], holds: bool) -> Code {
        let list = Code::call("list", &self.expressions(choices));
        let has = Code::call("has", &[self.expression(value), list]);
        if holds { has } else { Code::call("not", &[has]) }
    }

    pub(super) fn equality(&mut self, first: Id, second: Id, holds: bool) -> Code {
        let function = if holds { "eq" } else { "ne" };
        let kinds = (self.terms.kinds(first) | self.terms.kinds(second)) - Kinds::NULL;
        let is_never_null = |id: Id| !self.terms.kinds(id).may_be(Kinds::NULL);
        let operands = match kinds {
            Kinds::STRING | Kinds::BOOL => [first, second].map(|operand| self.expression(operand)),
            _ if kinds.within(Kinds::NUMBER) && is_never_null(first) && is_never_null(second) => {
                self.terms.alike(first, second).map(|operand| self.expression(operand))
            }
            _ if [first, second]
                .iter()
                .any(|&operand| !self.terms.kinds(operand).may_be(Kinds::NUMBER | Kinds::COLLECTION)) =>
            {
                let is_same =
                    Code::call("deepEqual", &[first, second].map(|operand| self.expression(operand)));
                return if holds { is_same } else { Code::call("not", &[is_same]) };
            }
            // JSON has one type of number, and sorts keys.
            _ => [first, second].map(|operand| match self.terms.value(operand) {
                Some(constant) => Code::string(&cuechart_data::json::to_go_string(&constant)),
                None => Code::call("toJson", &[self.expression(operand)]),
            }),
        };
        Code::call(function, &operands)
    }

    pub(super) fn kind_test(&mut self, kinds: Kinds, value: Id) -> Code {
        let names = [
            (Kinds::NULL, "invalid"),
            (Kinds::BOOL, "bool"),
            (Kinds::STRING, "string"),
            (Kinds::LIST, "slice"),
            (Kinds::MAP, "map"),
        ];
        let numbers = [(Kinds::NUMBER, "float64"), (Kinds::NUMBER, "int"), (Kinds::NUMBER, "int64")];
        let names: Vec<Code> = names
            .iter()
            .chain(&numbers)
            .filter(|(kind, _)| kinds.may_be(*kind))
            .map(|(_, name)| Code::string(name))
            .collect();
        let must_be_whole =
            kinds & Kinds::NUMBER == Kinds::INT && self.terms.kinds(value).may_be(Kinds::FLOAT);
        let value = if must_be_whole { self.repeatable(value) } else { self.expression(value) };
        let is_kind = match &names[..] {
            [only] => Code::call("kindIs", &[only.clone(), value.clone()]),
            _ => Code::call(
                "has",
                &[Code::call("kindOf", std::slice::from_ref(&value)), Code::call("list", &names)],
            ),
        };
        let [rounded, exact] =
            ["floor", "float64"].map(|function| Code::call(function, std::slice::from_ref(&value)));
        if must_be_whole {
            Code::call("and", &[is_kind, Code::call("eq", &[rounded, exact])])
        } else {
            is_kind
        }
    }

    /// Writes a choice as `if`, with `write` for each arm. With `skips_empty`, an empty arm writes nothing.
    pub(super) fn branch(&mut self, choice: Id, skips_empty: bool, write: &mut dyn FnMut(&mut Self, Id)) {
        let args = self.terms.args(choice);
        let condition = self.terms.decide(&self.body.known, args[0]);
        if let Some(holds) = self.terms.as_bool(condition) {
            return write(self, args[if holds { 1 } else { 2 }]);
        }
        if self.is_check(choice) {
            let (mut checks, mut rest) = (Vec::new(), choice);
            while self.is_check(rest) && (rest == choice || !self.plan.is_helper(rest)) {
                checks.push((self.terms.conjuncts(self.terms.arg(rest, 0)), self.terms.arg(rest, 1)));
                rest = self.terms.arg(rest, 2);
            }
            self.checks(&checks, 0);
            return write(self, rest);
        }
        let test = self.condition(condition);
        let number = self.first_arm("if", test, condition, |this| {
            this.assuming(condition, true, |this| write(this, args[1]))
        });
        if skips_empty && self.terms.is_empty(args[2]) {
            return self.action("end");
        }
        let (start, otherwise) = (self.body.lines.len(), self.arms.len());
        self.action("else");
        let opposite = self.terms.not(condition);
        self.arm(number, false, opposite, |this| {
            this.assuming(condition, false, |this| write(this, args[2]))
        });
        if is_one_block(&self.body.lines[start + 1..]) {
            // The inner test's arms take the place of this one.
            self.arms[otherwise].test = usize::MAX;
            self.body.lines.remove(start);
            self.body.lines[start] = self.body.lines[start].replacen("{{- if ", "{{- else if ", 1);
        } else {
            self.action("end");
        }
    }

    /// Whether a term fails under a condition, and otherwise goes on.
    fn is_check(&self, term: Id) -> bool {
        *self.terms.head(term) == Head::If
            && *self.terms.head(self.terms.arg(term, 1)) == Head::Call(Function::Fail)
    }

    /// Writes errors, each under its tests from the `start`th on. Neighbours share the tests that they begin with.
    fn checks(&mut self, checks: &[(Vec<Id>, Id)], start: usize) {
        for run in checks.chunk_by(|a, b| a.0.get(start).is_some() && a.0.get(start) == b.0.get(start)) {
            let (tests, error) = &run[0];
            let is_shared = |&end: &usize| run.iter().all(|(own, _)| own.get(end) == tests.get(end));
            let end = (start..tests.len()).take_while(is_shared).count() + start;
            // A list's first message is that of a loop's first round.
            if let ([_], Some((&last, others))) = (run, tests[start..].split_last())
                && let Some(each) = self.loop_of_messages(last, *error)
            {
                let (condition, nothing) = (self.terms.and(others), self.terms.empty(Monoid::List));
                let checks = self.terms.raw(Head::If, &[condition, each, nothing]);
                self.documents(checks);
                continue;
            }
            let condition = self.terms.and(&tests[start..end]);
            let condition = self.terms.decide(&self.body.known, condition);
            match self.terms.as_bool(condition) {
                _ if end == start => self.fail(*error),
                Some(true) => self.checks(run, end),
                Some(false) => {}
                None => {
                    let test = self.condition(condition);
                    self.first_arm("if", test, condition, |this| {
                        this.assuming(condition, true, |this| this.checks(run, end))
                    });
                    self.action("end");
                }
            }
        }
    }

    /// A loop that fails with each item of a list, if `test` is whether it has any and `error` has the first.
    fn loop_of_messages(&mut self, test: Id, error: Id) -> Option<Id> {
        let message = self.terms.arg(error, 0);
        let first = (*self.terms.head(message) == Head::Get).then(|| self.terms.args(message))?;
        let list = self.terms.as_guarded(first[0]).map_or(first[0], |(_, list)| list);
        if self.terms.as_int(first[1]) != Some(0)
            || self.terms.kinds(list) != Kinds::LIST
            || self.terms.truthy(list) != test
        {
            return None;
        }
        let [binder, _, message] = self.terms.bind(u32::MAX, list);
        self.terms.names.insert(message, "message".into());
        let error = self.terms.raw(Head::Call(Function::Fail), &[message]);
        Some(self.terms.raw(Head::For(Monoid::List), &[binder, error]))
    }

    pub(super) fn fail(&mut self, error: Id) {
        self.body.arm.into_iter().for_each(|arm| self.arms[arm].refuses = true);
        let error = self.spell(error);
        self.action(error);
    }
}

/// Whether some lines are a single `if` block.
fn is_one_block(lines: &[String]) -> bool {
    let mut depth = 0;
    for (position, line) in lines.iter().map(|line| line.trim_start()).enumerate() {
        depth += i32::from(line.starts_with("{{- if ") || position > 0 && line.starts_with("{{- range "))
            - i32::from(line == "{{- end }}");
        if depth == 0 {
            return position > 0 && position + 1 == lines.len();
        }
    }
    false
}
