//! What to call a condition: a name says what holds, as `hasTls` or `isDeployment` do.

use cuechart_data::Kinds;
use cuechart_term::{Function, Head, Id, is_truthy};

use super::{endings, is_word};
use crate::names::{camel_case, capitalise};
use crate::print::Printer;

impl Printer<'_> {
    /// Names for a condition, the best first.
    pub(super) fn condition_names(&self, id: Id) -> Vec<String> {
        // The first of several tests says little of them all.
        let is_several = matches!(self.ir.head(id), Head::And | Head::Or);
        let guarded = self.key_of(id).filter(|_| is_several);
        let tests = if is_several { self.telling_tests(id) } else { vec![id] };
        let second = tests.get(1).and_then(|&test| self.test_names(test).into_iter().next());
        let link = if *self.ir.head(id) == Head::And { "And" } else { "Or" };
        let with_second = |name: String| {
            let shared = if name.starts_with("has") { "has" } else { "" };
            match second.as_ref().map(|other| capitalise(other.strip_prefix(shared).unwrap_or(other))) {
                Some(other) if !capitalise(&name).ends_with(&other) => format!("{name}{link}{other}"),
                _ => name,
            }
        };
        let field = guarded.map(|key| format!("with{}", capitalise(&camel_case(key))));
        field.into_iter().chain(self.test_names(tests[0]).into_iter().map(with_second)).collect()
    }

    /// The parts of an `and` or an `or`, less the tests of a map that only prepare for a test of what is in it.
    fn telling_tests(&self, condition: Id) -> Vec<Id> {
        let tests = self.ir.args(condition);
        let inner = |&term: &Id| self.ir.args(term).first().copied();
        let prepares = |at: usize| {
            let is_filled = *self.ir.head(condition) == Head::And && *self.ir.head(tests[at]) == Head::Truthy;
            let looks_into = |&later: &Id| {
                std::iter::successors(Some(later), inner).any(|term| term == self.ir.arg(tests[at], 0))
            };
            is_filled && tests[at + 1..].iter().any(looks_into)
        };
        (0..tests.len()).filter(|&at| !prepares(at)).map(|at| tests[at]).collect()
    }

    /// The test that a condition starts with, and the outcome that it asks of that.
    fn first_test(&self, condition: Id) -> (Id, bool) {
        let args = self.ir.args(condition);
        match self.ir.head(condition) {
            Head::And | Head::Or => self.first_test(self.telling_tests(condition)[0]),
            Head::Not => {
                let (test, holds) = self.first_test(args[0]);
                (test, !holds)
            }
            // A choice between two tests is about what they test.
            Head::If => {
                self.first_test(args[usize::from(args[1..].iter().all(|&arm| !self.ir.is_constant(arm)))])
            }
            _ => (condition, true),
        }
    }

    /// Names that say what the first test of a condition finds.
    fn test_names(&self, condition: Id) -> Vec<String> {
        let (test, holds) = self.first_test(condition);
        if let Some(inner) = self.test_of_rounds(test) {
            if let Some(list) = self.ir.names.get(&self.ir.arg(test, 0)) {
                return vec![camel_case(&format!("{} {list}", if holds { "has" } else { "lacks" }))];
            }
            let some = if holds { "any" } else { "no" };
            return self.test_names(inner).iter().map(|name| format!("{some}{}", capitalise(name))).collect();
        }
        if let Some(name) = self.version_name(test).filter(|_| holds) {
            return vec![name];
        }
        let wanted = (*self.ir.head(test) == Head::Equal).then(|| self.ir.as_str(self.ir.arg(test, 1)));
        if let Some(word) = wanted.flatten().filter(|text| is_word(text)) {
            let state = format!("{}{}", if holds { "" } else { "Not" }, capitalise(&camel_case(word)));
            let longer: Vec<String> =
                endings(&self.subject(test)).map(|path| format!("{path}Is{state}")).collect();
            return [vec![format!("is{state}")], longer].concat();
        }
        let Some((term, claims)) = self.claim(test) else { return self.presence_names(test, holds) };
        let words = self.name_of(term).into_iter().chain(endings(&self.subject(term)).collect::<Vec<_>>());
        words.map(|word| word + claims[usize::from(!holds)]).collect()
    }

    /// For a test of more than that a value is there: the value, and what is said of it if the test holds and if not.
    fn claim(&self, test: Id) -> Option<(Id, [&'static str; 2])> {
        const MATCHES: [&str; 2] = ["Matches", "Differs"];
        let args = self.ir.args(test);
        Some(match self.ir.head(test) {
            Head::Has if self.ir.as_str(args[1]).is_none() => (args[0], ["HasKey", "LacksKey"]),
            Head::Equal if self.ir.as_int(args[1]) == Some(0) => (args[0], ["IsZero", "IsNotZero"]),
            Head::Equal if self.ir.as_int(args[1]) == Some(1) => (args[0], ["IsOne", "IsNotOne"]),
            Head::Equal if self.ir.as_bool(args[1]).is_none() && !self.is_test_for_empty(test) => {
                (args[0], MATCHES)
            }
            Head::Call(Function::Contains | Function::Has) if !self.ir.is_constant(args[0]) => {
                (args[0], ["IsFound", "IsMissing"])
            }
            Head::Call(
                Function::Contains | Function::HasPrefix | Function::HasSuffix | Function::RegexMatch,
            ) => (args[1], MATCHES),
            _ => return None,
        })
    }

    fn is_test_for_empty(&self, test: Id) -> bool {
        *self.ir.head(test) == Head::Equal
            && self.ir.value(self.ir.arg(test, 1)).is_some_and(|other| !is_truthy(&other))
    }

    /// Names for a test of whether a value is there, or is switched on.
    fn presence_names(&self, test: Id, holds: bool) -> Vec<String> {
        let (head, mut subject) = (self.ir.head(test), self.subject(test));
        let is_there = holds != (*head == Head::Is(Kinds::NULL) || self.is_test_for_empty(test));
        if *head == Head::Has {
            subject.extend(self.ir.as_str(self.ir.arg(test, 1)).map(|key| camel_case(key)));
        }
        if subject.pop_if(|last| last == "enabled").is_some() {
            let state = if is_there { "Enabled" } else { "Disabled" };
            let longer = endings(&subject).map(|path| format!("is{}{state}", capitalise(&path)));
            return endings(&subject)
                .map(|path| path + state)
                .chain(longer)
                .chain([format!("is{state}")])
                .collect();
        }
        let is_claim = |path: &str| {
            is_there && path.strip_prefix("is").is_some_and(|rest| rest.starts_with(char::is_uppercase))
        };
        let verb = if is_there { "has" } else { "lacks" };
        // A body may ask both whether a key is there and whether its value is filled.
        let states = match head {
            Head::Truthy | Head::Equal => Some(["IsFilled", "IsEmpty"]),
            Head::Has | Head::Is(Kinds::NULL) => Some(["IsGiven", "IsMissing"]),
            _ => None,
        };
        endings(&subject)
            .map(|path| if is_claim(&path) { path } else { format!("{verb}{}", capitalise(&path)) })
            .chain(endings(&subject).filter_map(|path| Some(path + states?[usize::from(!is_there)])))
            .collect()
    }

    /// The condition that a test asks some round of a loop to meet.
    fn test_of_rounds(&self, test: Id) -> Option<Id> {
        let rounds = (*self.ir.head(test) == Head::Truthy).then(|| self.ir.arg(test, 0))?;
        let round = matches!(self.ir.head(rounds), Head::For(_)).then(|| self.ir.arg(rounds, 1))?;
        self.ir.as_guarded(round).map(|(condition, _)| condition)
    }

    /// `since1_21` for a test of `>=1.21.0-0`, and `before1_21` for its opposite.
    fn version_name(&self, test: Id) -> Option<String> {
        let constraint = self.ir.as_str(self.ir.as_call(test, Function::SemverCompare)?[0])?;
        let words = [(">=", "since"), ("<=", "upTo"), (">", "after"), ("<", "before")];
        let (version, word) =
            words.into_iter().find_map(|(sign, word)| Some((constraint.strip_prefix(sign)?, word)))?;
        let numbers = version.trim_start_matches([' ', 'v']).split('-').next()?;
        let numbers = numbers.strip_suffix(".0").filter(|rest| rest.contains('.')).unwrap_or(numbers);
        let is_one = !version.trim().contains([' ', ',', '|'])
            && numbers.chars().all(|c| c.is_ascii_digit() || c == '.');
        is_one.then(|| format!("{word}{}", numbers.replace('.', "_")))
    }
}
