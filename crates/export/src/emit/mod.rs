//! Writes terms as Go templates.
//!
//! `If(Get(Values, "up"), {name: Get(Values, "name")}, {})` becomes `{{- if .Values.up }}`, the line
//! `name: {{ .Values.name | quote }}` and `{{- end }}`. No value is printed bare, so YAML reads back what the term has.
//!
//! Every action trims the white space before it, so a statement can stand on a line of its own
//! anywhere in the YAML. A term that is used twice gets a variable, or else a named template. Lines that still
//! repeat are put together in `draft`.

mod arms;
mod calls;
mod collections;
mod conditions;
mod documents;
mod draft;
mod expression;
mod files;
mod fragile;
mod functions;
mod helpers;
mod keys;
mod logic;
mod names;
mod passing;
mod runtime;
mod setup;
mod variables;
mod yaml;

use std::collections::BTreeSet;

pub use arms::{Arm, unmarked};
pub use calls::dot_of;
use cuechart_data::Node;
use cuechart_data::limits::{BYTES_PER_STEP, OUTPUT_SIZE};
use cuechart_term::{Head, Id, Ir, Known};
use draft::{Draft, ROOT};
use files::Destination;
use helpers::Plan;
use rustc_hash::FxHashMap;
pub use setup::Setup;
use variables::Variables;

use crate::compile::SUBCHART;
use crate::eval::Defined;

/// The templates of one chart.
pub struct Writer<'t> {
    terms: &'t mut Ir,
    defined: &'t [Defined],
    /// What the names of its named templates start with.
    prefix: String,
    /// What Helm calls the chart, such as `shop/charts/db`.
    path: String,
    plan: Plan<'t>,
    /// The functions of the runtime that are called.
    functions: BTreeSet<&'static str>,
    body: Body,
    variables: Variables,
    /// The templates so far.
    drafts: Vec<(Destination, Draft)>,
    /// The bytes of all lines so far.
    written: usize,
    pub arms: Vec<Arm>,
}

/// The state of one file or named template.
#[derive(Default)]
struct Body {
    lines: Vec<String>,
    indent: usize,
    scopes: Vec<Scope>,
    known: Known,
    has_arguments: bool,
    changes_values: bool,
    is_named: bool,
    /// The innermost arm around this place. A named template starts in that of its first call.
    arm: Option<usize>,
    /// Whether a later operand of `and` or `or` is being written, where a statement would need a block.
    is_in_operand: bool,
    /// The earlier pieces of the map that is being written, whose keys its fixed ones replace.
    others: Vec<Id>,
}

#[derive(Default)]
struct Scope {
    binder: Option<Id>,
    /// The condition of its block, and the outcome.
    premise: Option<(Id, bool)>,
    values: FxHashMap<Id, String>,
}

/// A pipeline.
#[derive(Clone)]
struct Code {
    text: String,
    /// Whether it can be an argument without parentheses.
    is_operand: bool,
}

impl Code {
    fn operand(text: impl Into<String>) -> Code {
        Code { text: text.into(), is_operand: true }
    }

    /// Helm's top-level dot.
    fn root() -> Code {
        Code::operand(ROOT)
    }

    fn root_field(path: &str) -> Code {
        Code::operand(format!("{ROOT}.{path}"))
    }

    /// The place where the chart keeps what it has computed.
    fn memory() -> Code {
        Code::root_field("computed")
    }

    fn call(function: &str, arguments: &[Code]) -> Code {
        let words = std::iter::once(function.to_owned()).chain(arguments.iter().map(Code::as_argument));
        Code { text: words.collect::<Vec<_>>().join(" "), is_operand: arguments.is_empty() }
    }

    fn string(text: &str) -> Code {
        let is_raw = text.trim().contains('\n')
            && !text
                .contains(|c: char| c == '`' || c.is_control() && c != '\n' && c != '\t' || c == '\u{feff}');
        Code::operand(if is_raw { format!("`{text}`") } else { cuechart_data::json::to_string(&text.into()) })
    }

    /// A constant map or list that is too long for `dict` and `list`.
    fn data(value: &Node) -> Code {
        let function = if value.as_map().is_some() { "fromYaml" } else { "fromYamlArray" };
        Code::call(function, &[Code::string(&format!("\n{}", cuechart_data::yaml::to_string(value)))])
    }

    fn piped(&self, function: &str) -> Code {
        Code { text: format!("{self} | {function}"), is_operand: false }
    }

    fn as_argument(&self) -> String {
        if self.is_operand { self.text.clone() } else { format!("({})", self.text) }
    }
}

impl std::fmt::Display for Code {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        // `nil` is only allowed as an argument.
        formatter.write_str(if self.text == "nil" { "first list" } else { &self.text })
    }
}

impl<'t> Writer<'t> {
    /// `roots` are all that will be written. `taken` holds the names that other templates have.
    pub fn new(
        terms: &'t mut Ir,
        defined: &'t [Defined],
        path: &str,
        roots: &[Id],
        taken: &'t dyn Fn(&str) -> bool,
    ) -> Writer<'t> {
        let prefix = path.replace(&format!("/{SUBCHART}"), ".");
        let plan = Plan::new(terms, defined, roots, &prefix, taken);
        Writer {
            terms,
            defined,
            prefix,
            path: path.to_owned(),
            plan,
            functions: BTreeSet::new(),
            body: Body::default(),
            variables: Variables::default(),
            drafts: Vec::new(),
            written: 0,
            arms: Vec::new(),
        }
    }

    fn in_body(&mut self, body: Body, write: impl FnOnce(&mut Self)) -> Draft {
        let outer = std::mem::replace(&mut self.body, Body { scopes: vec![Scope::default()], ..body });
        write(self);
        let Body { lines, has_arguments, changes_values, .. } = std::mem::replace(&mut self.body, outer);
        Draft { lines: variables::without_needless(lines), has_arguments, changes_values }
    }

    fn line(&mut self, text: impl std::fmt::Display) {
        let line = format!("{:indent$}{text}", "", indent = self.body.indent);
        self.written += line.len();
        self.terms.budget.spend(1 + line.len() / BYTES_PER_STEP);
        OUTPUT_SIZE
            .check(self.written, "the chart is too large")
            .unwrap_or_else(|error| self.terms.budget.stop(error));
        self.body.lines.push(line);
    }

    fn action(&mut self, code: impl std::fmt::Display) {
        self.line(format_args!("{{{{- {code} }}}}"));
    }

    /// A new variable's name, after what the CUE called the term.
    fn variable(&mut self, term: Id, fallback: &str) -> String {
        let name = names::name_of(self.terms, term).unwrap_or_else(|| fallback.to_owned());
        self.variables.add(&name)
    }

    fn declare(&mut self, term: Id, fallback: &str, value: &Code) -> Code {
        let name = self.variable(term, fallback);
        self.action(format_args!("{name} := {value}"));
        Code::operand(name)
    }

    /// The variable that holds a term here.
    fn held(&self, term: Id) -> Option<Code> {
        for scope in self.body.scopes.iter().rev() {
            if let Some(name) = scope.values.get(&term) {
                return Some(Code::operand(name));
            }
            if scope.binder.is_some_and(|binder| self.terms.free(term).contains(&binder)) {
                break;
            }
        }
        None
    }

    fn hold(&mut self, term: Id, variable: &Code) {
        self.body
            .scopes
            .last_mut()
            .into_iter()
            .for_each(|scope| drop(scope.values.insert(term, variable.text.clone())));
    }

    /// Writes a block in which a condition has the given outcome.
    fn assuming<T>(&mut self, condition: Id, holds: bool, write: impl FnOnce(&mut Self) -> T) -> T {
        let known = self.terms.assuming(&self.body.known, condition, holds);
        let outer = std::mem::replace(&mut self.body.known, known);
        self.body.scopes.push(Scope { premise: Some((condition, holds)), ..Scope::default() });
        let result = cuechart_cue::with_stack(|| write(self));
        self.body.scopes.pop();
        self.body.known = outer;
        result
    }

    /// Writes `range`, with `write` for its body.
    fn range(&mut self, binder: Id, needs_key: bool, write: impl FnOnce(&mut Self)) {
        let over = self.expression(self.terms.arg(binder, 0));
        let [key, element] = [Head::Key, Head::Element].map(|head| self.terms.raw(head, &[binder]));
        let mut scope = Scope { binder: Some(binder), ..Scope::default() };
        let mut names = Vec::new();
        for (variable, fallback) in [(key, "key"), (element, "item")] {
            if variable == element || needs_key || self.plan.is_used(key) {
                names.push(self.variable(variable, fallback));
                scope.values.insert(variable, names[names.len() - 1].clone());
            }
        }

        // What is known of an outer loop over the same collection says nothing of this one.
        let is_again = self.body.scopes.iter().any(|scope| scope.binder == Some(binder));
        let known = if is_again { std::mem::take(&mut self.body.known) } else { self.body.known.clone() };
        self.body.scopes.push(scope);
        let has_items = self.terms.truthy(self.terms.arg(binder, 0));
        self.first_arm("range", format_args!("{} := {over}", names.join(", ")), has_items, write);
        self.body.scopes.pop();
        self.body.known = known;
        self.action("end");
    }
}
