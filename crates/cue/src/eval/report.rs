//! Puts values and errors into words.

use cuechart_data::{Code, Diagnostic, Diagnostics, Path, Span, Step, nearest};

use super::error::{Cause, Error};
use super::ir::Op;
use super::number;
use super::session::Session;
use super::value::{Check, Kinds, Test, Val, checks};
use super::vertex::{Place, State, Vertex};
use crate::syntax::{quote, quote_bytes};

/// The most characters of a string, and the most members of anything else, that a message shows.
const SHOWN_TEXT: usize = 80;
const SHOWN_MEMBERS: usize = 8;

/// The way from the root to `vertex`. An operand counts as the field that it stands in.
pub(crate) fn path_of<'a>(vertex: &'a Vertex<'a>) -> Path {
    let mut steps = Vec::new();
    for above in std::iter::successors(Some(vertex), |vertex| vertex.parent) {
        match above.identity().place {
            Place::Field(label) => steps.push(Step::Key(label.text().into())),
            Place::Element(index) => steps.push(Step::Index(index)),
            _ if above.parent.is_some() => steps.clear(),
            _ => {}
        }
    }
    steps.reverse();
    Path(steps)
}

impl<'a> Session<'a> {
    /// A value as it would be written, shortened.
    pub(crate) fn describe(&self, value: Val<'a>) -> String {
        let joined = |mut words: Vec<String>, separator: &str| {
            if words.len() > SHOWN_MEMBERS {
                words.truncate(SHOWN_MEMBERS);
                words.push("...".into());
            }
            words.join(separator)
        };
        match value {
            Val::Null => "null".into(),
            Val::Bool(value) => value.to_string(),
            Val::Int(value) => value.to_string(),
            Val::Big(value) | Val::Float(value) => number::format(value),
            Val::Str(text) => match text.char_indices().nth(SHOWN_TEXT) {
                Some((end, _)) => quote(&text[..end]) + "...",
                None => quote(text),
            },
            Val::Bytes(bytes) => quote_bytes(&bytes[..bytes.len().min(SHOWN_TEXT)]),
            Val::Struct(_) | Val::Type(Kinds::STRUCT, None) => "{...}".into(),
            Val::List(_) | Val::Type(Kinds::LIST, None) => "[...]".into(),
            Val::Function(builtin) => builtin.name.into(),
            Val::Type(kinds, first) => {
                let mut words: Vec<_> = checks(first).map(|check| self.describe_check(check)).collect();
                if words.is_empty() || kinds == Kinds::INT || kinds == Kinds::FLOAT {
                    words.push(kinds.to_string());
                }
                words.reverse();
                joined(words, " & ")
            }
            Val::Choice(choice) => {
                let words = choice.alternatives.iter().enumerate().filter_map(|(at, one)| {
                    Some(format!(
                        "{}{}",
                        if at < choice.defaults { "*" } else { "" },
                        self.describe(one.result.get().ok()?)
                    ))
                });
                joined(words.collect(), " | ")
            }
        }
    }

    pub(crate) fn describe_typed(&self, value: Val<'a>) -> String {
        match value {
            Val::Null | Val::Type(..) | Val::Choice(_) => self.describe(value),
            _ => format!("{} ({})", self.describe(value), value.kinds()),
        }
    }

    fn describe_check(&self, check: &Check<'a>) -> String {
        match check.test {
            Test::Bound(op, limit) => format!("{}{}", op.symbol(), self.describe(limit)),
            Test::Validator(builtin, [], _) => builtin.name.into(),
            Test::Validator(builtin, arguments, env) => {
                let words = arguments
                    .iter()
                    .map(|one| self.eval(one, env).map_or("_|_".into(), |one| self.describe(one)));
                format!("{}({})", builtin.name, words.collect::<Vec<_>>().join(", "))
            }
        }
    }

    /// One diagnostic for each distinct error.
    pub(crate) fn report(&self, errors: &[&'a Error<'a>]) -> Diagnostics {
        let fatal = self.fatal.get();
        let mut diagnostics = Diagnostics::default();
        for error in if fatal.is_some() { fatal.as_slice() } else { errors } {
            let found = match error.cause {
                Cause::Outside(found) => found.to_vec(),
                _ => vec![self.diagnose(error)],
            };
            for diagnostic in found {
                let first = |one: &Diagnostic| one.labels.first().map(|label| label.span);
                let repeats = |seen: &Diagnostic| {
                    seen.message == diagnostic.message
                        && first(seen) == first(&diagnostic)
                        && (seen.path == diagnostic.path || self.is_data(first(seen).unwrap_or_default()))
                };
                if !diagnostics.iter().any(repeats) {
                    diagnostics.push(diagnostic);
                }
            }
        }
        diagnostics
    }

    fn is_data(&self, span: Span) -> bool {
        self.data_files.borrow().contains(&span.file)
    }

    pub(crate) fn diagnose(&self, error: &'a Error<'a>) -> Diagnostic {
        let plain = |code, message: &str| Diagnostic::error(code, message).at(error.span);
        let mut diagnostic = match error.cause {
            Cause::Text(message) => {
                plain(if error.is_wrong() { Code::CueInvalid } else { Code::CueIncomplete }, message)
            }
            Cause::User(message) => plain(Code::CueError, message),
            Cause::Outside(found) => {
                return found.first().cloned().unwrap_or_else(|| plain(Code::CueInvalid, "failed"));
            }
            Cause::StructuralCycle => plain(Code::CueCycle, "structural cycle: the value contains itself"),
            Cause::Required => plain(Code::CueRequired, "the field is required but not present"),
            Cause::NotConcrete(value) => {
                plain(Code::CueIncomplete, &format!("incomplete value {}", self.describe(value)))
            }
            Cause::Conflict(known, known_span, value) => {
                let (a, b) = (self.describe(known), self.describe(value));
                let mut message = format!("conflicting values {a} and {b}");
                if !known.kinds().admits(value.kinds()) {
                    message += &format!(" (mismatched types {} and {})", known.kinds(), value.kinds());
                }
                self.with_sources(
                    Diagnostic::error(Code::CueConflict, message)
                        .with_label(error.span, b)
                        .with_label(*known_span, a),
                    error,
                )
            }
            Cause::Unsatisfied(value, check, reason) => {
                let rule = self.describe_check(check);
                let diagnostic =
                    plain(Code::CueConflict, &format!("{} does not satisfy {rule}", self.describe(value)));
                let reason =
                    reason.map(|reason| reason.split_once(": ").map_or(reason, |(_, reason)| reason));
                reason.into_iter().fold(diagnostic.with_label(check.span, rule), Diagnostic::with_help)
            }
            Cause::Missing(parent, label) => self.with_suggestion(
                plain(Code::CueUndefined, &format!("undefined field {label}")),
                label.text(),
                Some(parent),
            ),
            Cause::NotAllowed => {
                let mut diagnostic = Diagnostic::error(Code::CueNotAllowed, "field not allowed");
                for link in error.at.iter().flat_map(|field| field.conjuncts()) {
                    diagnostic = diagnostic.at(*link.label_span);
                }
                let name = error.at.and_then(Vertex::label).map_or("", |label| label.text());
                self.with_suggestion(diagnostic, name, error.at.and_then(|field| field.parent))
            }
            Cause::NoAlternative(failures) => match self.closest(error, failures) {
                Ok(closest) => return self.diagnose(closest),
                Err(summary) => summary,
            },
        };
        diagnostic.labels.sort_by_key(|label| !self.is_data(label.span));
        match error.at.map(path_of).filter(|path| !path.0.is_empty()) {
            Some(path) => diagnostic.with_path(path),
            None => diagnostic,
        }
    }

    /// Adds the references through which conflicting values reached the vertex.
    fn with_sources(&self, diagnostic: Diagnostic, error: &'a Error<'a>) -> Diagnostic {
        let conjuncts = error.at.iter().flat_map(|vertex| vertex.conjuncts()).map(|link| link.conjunct.expr);
        let operands =
            conjuncts.flat_map(|expr| if let Op::Unify(all) = expr.op { all.to_vec() } else { vec![expr] });
        let references = operands.filter(|expr| expr.is_reference()).take(SHOWN_MEMBERS);
        references
            .fold(diagnostic, |diagnostic, expr| diagnostic.with_label(expr.span, "through this reference"))
    }

    fn with_suggestion(
        &self,
        diagnostic: Diagnostic,
        name: &str,
        parent: Option<&'a Vertex<'a>>,
    ) -> Diagnostic {
        let Some(body) = parent.and_then(|parent| parent.body.get()) else { return diagnostic };
        let leaves = body.leaves.borrow();
        let optional =
            || leaves.iter().flat_map(|leaf| leaf.literal.optional).map(|field| field.label.text());
        if diagnostic.code == Code::CueUndefined && optional().any(|known| known == name) {
            return diagnostic
                .with_help("the field is optional and was not given; test for it with `!= _|_`");
        }
        let allowed = body.all_fields().filter(|field| !field.has(super::vertex::flag::FORBIDDEN));
        match nearest(name, allowed.filter_map(Vertex::label).map(|label| label.text()).chain(optional())) {
            Some(meant) => diagnostic.with_help(format!("did you mean `{meant}`?")),
            None => diagnostic,
        }
    }

    /// The failure of the alternative that came nearest, or one summary if all clashed with one value.
    fn closest(&self, error: &'a Error<'a>, failures: &[&'a Error<'a>]) -> Result<&'a Error<'a>, Diagnostic> {
        let depth = |failure: &Error<'a>| failure.at.map_or(0, |at| at.depth);
        let nearness = |failure: &&'a Error<'a>| match failure.cause {
            Cause::User(_) => (4, 0, 0),
            Cause::Conflict(..) if depth(failure) <= depth(error) => (0, 0, 0),
            Cause::Unsatisfied(..) if depth(failure) <= depth(error) => (1, 0, 0),
            _ => (2, self.agreement(error, failure), depth(failure)),
        };
        let Some(best) = failures.iter().copied().rev().max_by_key(nearness) else {
            return Err(Diagnostic::error(Code::CueConflict, "no alternative fits").at(error.span));
        };
        let Cause::Conflict(given, given_span, _) = best.cause else { return Ok(best) };
        if nearness(&best).0 > 0 || failures.len() == 1 {
            return Ok(best);
        }
        let mut wanted: Vec<Val<'a>> = Vec::new();
        for failure in failures {
            if let Cause::Conflict(known, span, value) = failure.cause {
                wanted.push(if span == given_span || failure.span != *given_span { value } else { known });
            }
        }
        let types = wanted
            .iter()
            .filter(|one| matches!(one, Val::Type(_, None)))
            .fold(Kinds::NONE, |all, one| all | one.kinds());
        let mut words: Vec<String> = Vec::new();
        for word in wanted
            .iter()
            .filter(|one| !one.is_concrete() || !types.admits(one.kinds()))
            .map(|one| self.describe(*one))
        {
            if !words.contains(&word) {
                words.push(word);
            }
        }
        let message = format!("expected {}, found {}", words.join(" | "), self.describe_typed(given));
        let diagnostic = Diagnostic::error(Code::CueConflict, message)
            .at(*given_span)
            .with_label(error.span, "allowed here");
        let strings =
            wanted.iter().filter_map(|one| if let Val::Str(text) = one { Some(*text) } else { None });
        Err(match if let Val::Str(text) = given { nearest(text, strings) } else { None } {
            Some(meant) => diagnostic.with_help(format!("did you mean {}?", quote(meant))),
            None => diagnostic,
        })
    }

    /// How well the alternative in which `failure` arose fits: fewer failed fields are better, and a
    /// clash of two constants, as of a `kind` field, shows that another alternative was meant.
    fn agreement(&self, error: &'a Error<'a>, failure: &'a Error<'a>) -> i32 {
        let mut above = std::iter::successors(failure.at, |vertex| vertex.parent);
        let Some(body) =
            above.find(|one| error.at.is_some_and(|owner| one.is(owner))).and_then(|one| one.body.get())
        else {
            return 0;
        };
        let penalty = |field: &'a Vertex<'a>| match (self.settle(field).state.get(), field.result.get()) {
            (State::Done, Err(error)) => match error.cause {
                Cause::Conflict(a, _, b) if a.is_concrete() && b.is_concrete() => 10,
                _ => i32::from(error.is_wrong()),
            },
            _ => 0,
        };
        -body.all_fields().map(penalty).sum::<i32>()
    }
}
