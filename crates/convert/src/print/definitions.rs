//! Named templates as hidden fields and functions.
//!
//! Lowering specialised each call. Calls whose bodies print alike, once their arguments are replaced
//! by parameters, share one function again.

use cuechart_cue::syntax::{Decl, Expr, Label, Layout};
use cuechart_data::{Kinds, Str};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Printer, apply, tidy};
use crate::names::{camel_case, capitalise, first_free};
use cuechart_term::{Head, Id, Input};

/// A function's body weighs more than this; a lighter one is clearer in place.
const LIGHT_BODY: usize = 4;

pub type Parameters = Vec<(String, Id)>;

#[derive(Default)]
pub struct Definitions {
    pub all: Vec<Definition>,
    parameters: FxHashMap<Id, Option<Parameters>>,
    /// The definition of each call.
    defined: FxHashMap<Id, usize>,
    /// The library whose package is being printed into.
    pub library: Option<Str>,
    /// In how many places each call is used, and the calls that have a field of their own.
    popularity: FxHashMap<Id, usize>,
    results: FxHashMap<Id, String>,
    /// The definition of each template that calls itself, by its number.
    recursions: FxHashMap<usize, usize>,
}

pub struct Definition {
    /// The named template that it comes from.
    pub template: Str,
    pub name: String,
    pub value: Expr,
    /// The same for arguments of any type. Calls that agree in this share the definition.
    general: Option<Expr>,
    pub library: Option<Str>,
}

impl Printer<'_> {
    /// Counts the files that use each call, so that a common one is computed once.
    pub(super) fn count_calls(&mut self, roots: &[Id]) {
        for term in self.ir.terms(roots) {
            if matches!(self.ir.head(term), Head::Helper(_)) {
                *self.definitions.popularity.entry(term).or_default() += 1;
            }
        }
    }

    /// The parameters of a call's definition, or `None` if it is printed in place.
    pub(super) fn parameters_of(&mut self, call: Id) -> Option<Parameters> {
        if let Some(known) = self.definitions.parameters.get(&call) {
            return known.clone();
        }
        let parameters = self.choose_parameters(call);
        self.definitions.parameters.insert(call, parameters.clone());
        parameters
    }

    fn choose_parameters(&mut self, call: Id) -> Option<Parameters> {
        let body = self.ir.arg(call, 0);
        let entries = self.ir.pieces(cuechart_term::Monoid::Map, self.ir.arg(call, 1));
        let offered: Vec<(Id, Id)> =
            entries.iter().map(|&entry| (self.ir.arg(entry, 0), self.ir.arg(entry, 1))).collect();
        let values: Vec<Id> =
            offered.iter().map(|&(_, value)| value).filter(|&value| !self.ir.is_constant(value)).collect();
        let own = self.own_terms(body, &values);
        let mut parameters = Parameters::new();
        for (key, value) in offered {
            if values.contains(&value)
                && own.contains(&value)
                && parameters.iter().all(|(_, known)| *known != value)
            {
                add_parameter(&mut parameters, self.ir.as_str(key).map_or("value", |key| key), value);
            }
        }
        // A loop's variable that came in by another way than as an argument cannot be passed.
        let outer = self.ir.free(call);
        let leaks = |term: &Id| {
            !values.contains(term)
                && matches!(self.ir.head(*term), Head::Loop(_) | Head::Parameter(_))
                && outer.contains(term)
        };
        let weight = own
            .iter()
            .filter(|term| {
                !values.contains(term)
                    && !matches!(
                        self.ir.head(**term),
                        Head::Str(_) | Head::Input(_) | Head::Sure | Head::Show(_) | Head::Get
                    )
            })
            .count();
        let is_light = !parameters.is_empty()
            && weight <= LIGHT_BODY
            && !own.iter().any(|&term| *self.ir.head(term) == Head::Input(Input::Root));
        (!is_light && !own.iter().any(leaks)).then_some(parameters)
    }

    /// The terms of a body, down to its parameters.
    fn own_terms(&self, body: Id, parameters: &[Id]) -> FxHashSet<Id> {
        let follow = |id: Id| match self.ir.head(id) {
            _ if parameters.contains(&id) => 0,
            Head::Helper(_) => 1,
            _ => usize::MAX,
        };
        self.ir.reachable(&[body], follow).into_iter().collect()
    }

    pub(super) fn helper(&mut self, call: Id) -> Expr {
        let Some(parameters) = self.parameters_of(call) else { return self.expression(self.ir.arg(call, 0)) };
        let is_common = self.definitions.popularity.get(&call).is_some_and(|&files| files > 2);
        let is_own =
            |this: &Self| !this.ir.terms(&[call]).iter().any(|term| this.body.parameters.contains_key(term));
        if !parameters.is_empty()
            && is_common
            && self.definitions.library.is_none()
            && self.ir.free(call).is_empty()
            && !self.relies_on_guard(call)
            && is_own(self)
        {
            return self.result(call, &parameters);
        }
        self.call_definition(call, &parameters)
    }

    fn call_definition(&mut self, call: Id, parameters: &Parameters) -> Expr {
        let position = self.define(call, parameters);
        let definition = &self.definitions.all[position];
        let reference = match &definition.library {
            Some(library) if self.definitions.library.is_none() => {
                Expr::ident(format!("_{}", camel_case(library))).dot(definition.name.as_str())
            }
            _ => Expr::ident(definition.name.as_str()),
        };
        if parameters.is_empty() {
            return reference;
        }
        let arguments =
            parameters.iter().map(|(name, value)| (name.as_str(), self.expression(*value))).collect();
        apply(reference, arguments)
    }

    /// A call of a template that calls itself.
    pub(super) fn recursive_call(&mut self, number: usize, arguments: &[Id]) -> Expr {
        let function = &self.recursions[number];
        let mut parameters = Parameters::new();
        function.parameters.iter().for_each(|(name, value)| add_parameter(&mut parameters, name, *value));
        if !self.definitions.recursions.contains_key(&number) {
            // The name comes first, since the body needs it.
            let (template, position) = (function.template.clone(), self.definitions.all.len());
            let name = self.free_name(&[format!("_{}", self.base_name(&template))], None);
            self.definitions.all.push(Definition {
                template,
                name,
                value: Expr::null(),
                general: None,
                library: None,
            });
            self.definitions.recursions.insert(number, position);
            self.definitions.all[position].value = self.definition_value(function.body, &parameters, false);
        }
        let name = Expr::ident(self.definitions.all[self.definitions.recursions[&number]].name.as_str());
        apply(
            name,
            parameters
                .iter()
                .zip(arguments)
                .map(|((name, _), &value)| (name.as_str(), self.expression(value)))
                .collect(),
        )
    }

    /// A hidden field for a call that many files make.
    fn result(&mut self, call: Id, parameters: &Parameters) -> Expr {
        if !self.definitions.results.contains_key(&call) {
            let values: Vec<Id> = parameters.iter().map(|&(_, value)| value).collect();
            let (lets, value) = self.in_body(&values, &[], |this| this.call_definition(call, parameters));
            let template = self.template_of(call);
            let base = self.base_name(&template);
            let subject = self.subject(values[0]);
            let paths = (1..=subject.len())
                .map(|length| capitalise(&camel_case(&subject[subject.len() - length..].join("."))));
            let names: Vec<String> =
                paths.map(|path| format!("_{base}Of{path}")).chain([format!("_{base}Result")]).collect();
            let name = self.free_name(&names, None);
            self.definitions.all.push(Definition {
                template,
                name: name.clone(),
                value: with_lets(lets, value),
                general: None,
                library: None,
            });
            self.definitions.results.insert(call, name);
        }
        Expr::ident(self.definitions.results[&call].as_str())
    }

    fn template_of(&self, call: Id) -> Str {
        if let Head::Helper(name) = self.ir.head(call) { name.clone() } else { Str::new() }
    }

    fn define(&mut self, call: Id, parameters: &Parameters) -> usize {
        if let Some(&known) = self.definitions.defined.get(&call) {
            return known;
        }
        let (template, library) = (self.template_of(call), self.library_of(call));
        let outer = std::mem::replace(&mut self.definitions.library, library.clone());
        let value = self.definition_value(self.ir.arg(call, 0), parameters, false);
        let general =
            (!parameters.is_empty()).then(|| self.definition_value(self.ir.arg(call, 0), parameters, true));
        self.definitions.library = outer;
        let all = &mut self.definitions.all;
        let is_sibling = |known: &Definition| known.template == template && known.library == library;
        let mut position = all.iter().position(|known| is_sibling(known) && known.value == value);
        if let (None, Some(general)) = (position, &general) {
            position =
                all.iter().position(|known| is_sibling(known) && known.general.as_ref() == Some(general));
            position.into_iter().for_each(|position| all[position].value = general.clone());
        } else if let Some(position) = position.filter(|&position| all[position].general != general) {
            // It now has a caller that its general form was not made for.
            all[position].general = None;
        }
        let position = position.unwrap_or_else(|| {
            let names = self.definition_names(call, &template, parameters, library.is_some());
            let name = self.free_name(&names, library.as_ref());
            self.definitions.all.push(Definition { template, name, value, general, library });
            self.definitions.all.len() - 1
        });
        self.definitions.defined.insert(call, position);
        position
    }

    fn definition_value(&mut self, body: Id, parameters: &Parameters, is_general: bool) -> Expr {
        let (lets, result) = self.in_body(&[body], parameters, |this| {
            this.body.is_general = is_general;
            this.expression(body)
        });
        if parameters.is_empty() {
            return with_lets(lets, result);
        }
        let declare =
            |(name, _): &(String, Id)| Decl::field(Label::Ident(name.as_str().into()), Expr::ident("_"));
        let out = Decl::field(Label::Ident("out".into()), result);
        Expr::inline_struct(parameters.iter().map(declare).chain(lets).chain([out]).collect())
            .with_layout(Layout::Block)
    }

    /// The library chart whose package can hold a call's definition: the one that defines it, if the
    /// body needs nothing that only the calling chart has.
    fn library_of(&mut self, call: Id) -> Option<Str> {
        let define = self.defines.get(&self.template_of(call)).filter(|define| define.is_in_library)?;
        let parameters: Vec<Id> = self.parameters_of(call)?.into_iter().map(|(_, value)| value).collect();
        let mut terms: Vec<Id> = self
            .own_terms(self.ir.arg(call, 0), &parameters)
            .into_iter()
            .filter(|term| !parameters.contains(term))
            .collect();
        terms.sort_unstable();
        let is_foreign = |term: Id| match self.ir.head(term).clone() {
            Head::Input(Input::Defaults | Input::Files) | Head::Objects(_) | Head::Apply(_) => true,
            Head::Helper(_) if self.parameters_of(term).is_some() => {
                self.library_of(term).as_ref() != Some(&define.chart)
            }
            _ => false,
        };
        (!terms.into_iter().any(is_foreign)).then(|| define.chart.clone())
    }

    /// A template's name without its chart's, as one word.
    fn base_name(&self, template: &str) -> String {
        let Some(define) = self.defines.get(template) else { return camel_case(template) };
        if define.is_file() {
            return camel_case(&self.unit.label_of(template));
        }
        let is_own = define.is_in_library || define.chart == self.unit.tree.chart.metadata.name;
        let is_prefix = |first: &str| {
            camel_case(&define.chart).to_lowercase().contains(&camel_case(first).to_lowercase())
        };
        camel_case(
            template
                .split_once('.')
                .filter(|(first, _)| is_own && is_prefix(first))
                .map_or(template, |(_, rest)| rest),
        )
    }

    fn definition_names(
        &mut self,
        call: Id,
        template: &str,
        parameters: &Parameters,
        is_exported: bool,
    ) -> Vec<String> {
        let base = self.base_name(template);
        let base = if is_exported { capitalise(&base) } else { format!("_{base}") };
        let kinds = self.ir.kinds(call) - Kinds::NULL;
        let view = match kinds {
            Kinds::BOOL => "Holds",
            Kinds::STRING => "Text",
            Kinds::LIST => "List",
            Kinds::MAP => "Map",
            _ => "Value",
        };
        let mut names = vec![base.clone()];
        let subject = self.subject(parameters.first().map_or(self.ir.arg(call, 0), |&(_, value)| value));
        let siblings = || self.definitions.all.iter().filter(|known| known.template == template);
        if parameters.is_empty() && siblings().count() < 3 {
            names.push(format!("{base}{view}"));
        }
        names.extend((1..=subject.len()).map(|length| {
            format!("{base}For{}", capitalise(&camel_case(&subject[subject.len() - length..].join("."))))
        }));
        names.push(format!("{base}{view}"));
        names.extend(self.qualified(&base, "For", self.ir.arg(call, 0)));
        names
    }

    fn free_name(&self, names: &[String], library: Option<&Str>) -> String {
        let is_library_field = |name: &str| {
            self.defines.values().any(|define| {
                define.is_in_library && name.strip_prefix('_') == Some(&camel_case(&define.chart))
            })
        };
        first_free(names, |name| {
            matches!(name, "_root" | "_files")
                || self
                    .definitions
                    .all
                    .iter()
                    .any(|known| known.name == name && known.library.as_ref() == library)
                || is_library_field(name)
        })
    }
}

fn add_parameter(parameters: &mut Parameters, name: &str, value: Id) {
    let name = camel_case(name);
    let names = [name.clone(), format!("the{}", capitalise(&name))];
    parameters.push((first_free(&names, |name| parameters.iter().any(|(taken, _)| taken == name)), value));
}

fn with_lets(lets: Vec<Decl>, value: Expr) -> Expr {
    if lets.is_empty() { value } else { tidy::embed(lets, value) }
}
