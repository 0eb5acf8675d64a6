//! The package's functions, as named templates that take a dict of arguments.
//!
//! A template can only print, so a text is printed as it is, a test as `true` or nothing, and other data as YAML.

use cuechart_data::{Kinds, Str};
use cuechart_term::{Head, Id, Monoid};

use super::draft::ARGUMENTS;
use super::helpers::Form;
use super::{Code, Writer};
use crate::eval::Defined;

/// The key of an argument. Two keys of the dict have another use.
fn key_of(name: &Str) -> String {
    if ["root", "out"].contains(&name.as_str()) { format!("{name}_") } else { name.to_string() }
}

impl Writer<'_> {
    /// How a function gives its result. `None` is as the field `out` of some YAML.
    fn form_of(&mut self, function: &Defined) -> Option<Form> {
        match function.kinds {
            _ if self.plan.is_live(function.body) => Some(Form::Passed),
            Kinds::STRING => Some(Form::Text),
            Kinds::BOOL => Some(Form::Test),
            Kinds::MAP | Kinds::LIST if !self.is_own_test(function.body) => {
                self.layout(function.body).map(Form::Yaml)
            }
            _ => None,
        }
    }

    /// The name of the template and the dict for a call, if `wanted` picks its form.
    fn arguments(
        &mut self,
        call: Id,
        wanted: impl Fn(Option<Form>) -> bool,
    ) -> Option<(Code, Code, Option<Form>)> {
        let Head::Apply(number) = *self.terms.head(call) else { return None };
        let function = self.defined.get(number as usize)?;
        let form = self.plan.forms.get(&number).copied().unwrap_or_else(|| self.form_of(function));
        if self.plan.forms.insert(number, form).is_none() {
            self.plan.pending_functions.push_back((number, self.body.arm));
        }
        wanted(form).then_some(())?;
        let mut entries = vec![Code::string("root"), Code::root()];
        for ((name, parameter), &argument) in function.parameters.iter().zip(self.terms.args(call).iter()) {
            if self.plan.is_used(*parameter) && !self.plan.fixed_arguments.contains_key(parameter) {
                entries.extend([Code::string(&key_of(name)), self.expression(argument)]);
            }
        }
        let name = Code::string(&format!("{}.{}", self.prefix, self.plan.function_names.get(&number)?));
        Some((name, Code::call("dict", &entries), form))
    }

    pub(super) fn apply(&mut self, call: Id) -> Code {
        let Some((name, arguments, form)) = self.arguments(call, |_| true) else {
            return Code::operand("nil");
        };
        let include = |arguments: Code| Code::call("include", &[name, arguments]);
        match form {
            Some(Form::Text) => include(arguments),
            Some(Form::Test) => Code::call("eq", &[include(arguments), Code::string("true")]),
            Some(Form::Yaml(monoid)) => {
                include(arguments).piped(if monoid == Monoid::Map { "fromYaml" } else { "fromYamlArray" })
            }
            Some(Form::Passed | Form::Remembered) => {
                let holder = self.declare(call, "call", &arguments);
                self.action(include(holder.clone()));
                Code::operand(format!("{holder}.out"))
            }
            None => Code::operand(format!("({}).out", include(arguments).piped("fromYaml"))),
        }
    }

    /// `include` of a function whose printed result is of use as it is.
    pub(super) fn printed_call(&mut self, call: Id, wanted: impl Fn(Form) -> bool) -> Option<Code> {
        let is_free = !self.plan.is_helper(call) && self.held(call).is_none();
        let (name, arguments, _) = self.arguments(call, |form| is_free && form.is_some_and(&wanted))?;
        Some(Code::call("include", &[name, arguments]))
    }

    /// Writes the next function that has been called and is not written yet.
    pub(super) fn next_function(&mut self) -> Option<()> {
        let (number, arm) = self.plan.pending_functions.pop_front()?;
        let (function, name) =
            (self.defined.get(number as usize)?, self.plan.function_names.get(&number)?.clone());
        let (form, body) = (self.plan.forms.get(&number).copied().flatten(), function.body);
        self.definition(&name, arm, |this| {
            let given =
                function.parameters.iter().filter(|(_, own)| !this.plan.fixed_arguments.contains_key(own));
            let variables = given.map(|(name, parameter)| (key_of(name), *parameter));
            this.with_arguments(variables.collect(), |this| match form {
                Some(form) => this.helper_body(body, &name, form),
                None => this.value("out:", body),
            });
        });
        Some(())
    }

    /// Writes the body of a template whose dot is a dict with these keys for some terms.
    pub(super) fn with_arguments(&mut self, variables: Vec<(String, Id)>, write: impl FnOnce(&mut Self)) {
        for (key, variable) in variables {
            let is_name = key.starts_with(|c: char| c.is_ascii_alphabetic())
                && key.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
            let code = if is_name {
                format!("{ARGUMENTS}.{key}")
            } else {
                format!("(index {ARGUMENTS} {})", Code::string(&key))
            };
            self.hold(variable, &Code::operand(code));
        }
        self.body.has_arguments = true;
        write(self);
    }
}
