//! Helpers as hidden fields, or as functions if they have parameters.

use std::collections::BTreeMap;

use cuechart_analyze::{CHECKS, Define, PART, Routine};
use cuechart_cue::syntax::{BinaryOp, Clause, Decl, Expr, Label, Layout};
use cuechart_data::{Kinds, Str};
use cuechart_term::{Head, Id, Input, Monoid};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Printer, apply, data_label, refusals, tidy};
use crate::names::{camel_case, capitalise, first_free};

#[derive(Default)]
pub struct Definitions {
    /// Those that are called, by their number.
    pub all: BTreeMap<u32, Definition>,
    /// The library whose package is being printed into.
    pub library: Option<Str>,
    /// What the calls give for each parameter.
    arguments: FxHashMap<Id, Vec<Id>>,
}

#[derive(Clone)]
pub struct Definition {
    /// The named template that it comes from.
    pub template: Str,
    pub name: String,
    pub library: Option<Str>,
}

impl Printer<'_> {
    /// Names each definition that `roots` lead to.
    pub(super) fn name_definitions(&mut self, roots: &[Id]) {
        let mut calls: BTreeMap<u32, Vec<Id>> = BTreeMap::new();
        let mut pending = self.ir.terms(roots);
        while let Some(term) = pending.pop() {
            if let Head::Apply(number) = *self.ir.head(term) {
                let known = calls.entry(number).or_default();
                pending.extend(
                    known
                        .is_empty()
                        .then(|| self.ir.terms(&[self.routines[number as usize].body]))
                        .into_iter()
                        .flatten(),
                );
                known.push(term);
            }
        }
        for (&number, calls) in &calls {
            for (at, (_, parameter)) in self.routines[number as usize].parameters.iter().enumerate() {
                let given = calls.iter().filter_map(|&call| self.ir.args(call).get(at).copied());
                self.definitions.arguments.entry(*parameter).or_default().extend(given);
            }
        }
        // Data gets the plain name before text does, a function before a field, and the most used before the others.
        let mut order: Vec<u32> = calls.keys().copied().collect();
        order.sort_by_key(|number| {
            let routine = &self.routines[*number as usize];
            let is_data = self.ir.kinds(routine.body).may_be(Kinds::COLLECTION);
            (
                routine.template.clone(),
                !is_data,
                self.ir.kinds(routine.body) == Kinds::BOOL,
                self.ir.free(routine.body).is_empty(),
                std::cmp::Reverse(calls[number].len()),
            )
        });
        let mut libraries = FxHashMap::default();
        for number in order {
            let (routine, library) =
                (&self.routines[number as usize], self.library_of(number, &mut libraries));
            let names = self.definition_names(routine, calls[&number][0], library.is_some());
            let name = first_free(&names, |name| self.is_taken(name, library.as_ref()));
            let template = routine.template.split(PART).next().unwrap_or_default().into();
            self.definitions.all.insert(number, Definition { template, name, library });
        }
    }

    fn reference(&self, number: u32) -> Expr {
        let Some(definition) = self.definitions.all.get(&number) else { return Expr::bottom() };
        match &definition.library {
            Some(library) if self.definitions.library.is_none() => {
                Expr::ident(format!("_{}", camel_case(library))).dot(definition.name.as_str())
            }
            _ => Expr::ident(definition.name.as_str()),
        }
    }

    /// The parameters that a definition's body has.
    fn parameters(&self, number: u32) -> Vec<(String, Id)> {
        let routine = &self.routines[number as usize];
        let mut parameters: Vec<(String, Id)> = Vec::new();
        for (name, term) in &routine.parameters {
            let name = camel_case(name);
            let names = [name.clone(), format!("the{}", capitalise(&name))];
            parameters
                .push((first_free(&names, |name| parameters.iter().any(|(taken, _)| taken == name)), *term));
        }
        parameters
    }

    fn arguments(&mut self, call: Id, number: u32) -> Vec<(String, Expr)> {
        let mut given: Vec<_> =
            self.parameters(number).into_iter().zip(self.ir.args(call).to_vec()).collect();
        given.retain(|&(_, argument)| *self.ir.head(argument) != Head::Undefined);
        given.into_iter().map(|((name, _), argument)| (name, self.expression(argument))).collect()
    }

    pub(super) fn definition_call(&mut self, call: Id, number: u32) -> Expr {
        if self.ir.free(self.routines[number as usize].body).is_empty() {
            return self.reference(number);
        }
        let (names, values): (Vec<String>, Vec<Expr>) = self.arguments(call, number).into_iter().unzip();
        apply(self.reference(number), names.iter().map(String::as_str).zip(values).collect())
    }

    /// Whether two pieces are rounds of one loop that was unrolled.
    pub(super) fn are_rounds(&self, first: Id, second: Id) -> bool {
        let Head::Apply(number) = *self.ir.head(first) else { return false };
        let routine = &self.routines[number as usize];
        let is_round = routine.template.contains(PART) && !routine.template.ends_with(CHECKS);
        is_round
            && self.ir.head(first) == self.ir.head(second)
            && self.ir.kinds(first) == Monoid::List.kinds()
            && !self.ir.free(routine.body).is_empty()
    }

    /// `for round in [{...}, {...}] for x in (_body & round).out {x}`
    pub(super) fn rounds(&mut self, calls: &[Id]) -> Decl {
        let number = if let Head::Apply(number) = *self.ir.head(calls[0]) { number } else { 0 };
        let mut record = |&call: &Id| {
            let fields = self
                .arguments(call, number)
                .into_iter()
                .map(|(name, value)| Decl::field(data_label(name), value));
            Decl::from(Expr::inline_struct(fields.collect()))
        };
        let rounds =
            Expr::list(calls.iter().map(&mut record).collect::<Vec<Decl>>()).with_layout(Layout::Block);
        let items = Expr::binary(BinaryOp::Unify, self.reference(number), Expr::ident("round")).dot("out");
        Decl::comprehension(
            vec![Clause::each(None, "round", rounds), Clause::each(None, "x", items)],
            Expr::ident("x"),
        )
    }

    /// What the definition with this number is.
    pub(super) fn definition_value(&mut self, number: u32) -> Expr {
        let (body, mut parameters) = (self.routines[number as usize].body, self.parameters(number));
        parameters.retain(|(_, term)| self.ir.free(body).contains(term));
        let is_checks = refusals::is_checks(&self.routines[number as usize]);
        let body = if is_checks { refusals::flatten(self.ir, body, refusals::Form::Messages) } else { body };
        self.definitions.library = self.definitions.all[&number].library.clone();
        let (lets, result) = self.in_body(&[body], &parameters, |this| this.expression(body));
        self.definitions.library = None;
        if parameters.is_empty() {
            return if lets.is_empty() { result } else { tidy::embed(lets, result) };
        }
        let declare = |(name, term): &(String, Id)| {
            let kinds = if self.may_get_two_defaults(*term) { Kinds::ANY } else { self.ir.kinds(*term) };
            Decl::field(Label::Ident(name.as_str().into()), type_of(kinds))
        };
        let out = Decl::field(Label::Ident("out".into()), result);
        Expr::inline_struct(parameters.iter().map(declare).chain(lets).chain([out]).collect())
            .with_layout(Layout::Block)
    }

    /// Whether a parameter may be given `*map.key | null` for a key with a default. Once that is reached through a
    /// reference and meets a type that admits null, cue takes both for defaults, and has no value.
    fn may_get_two_defaults(&self, parameter: Id) -> bool {
        let (mut pending, mut seen) = (vec![parameter], FxHashSet::default());
        while let Some(term) = pending.pop() {
            if !self.ir.kinds(term).may_be(Kinds::NULL) || !seen.insert(term) {
                continue;
            }
            let args = self.ir.args(term);
            match *self.ir.head(term) {
                Head::Parameter(_) => {
                    pending.extend(self.definitions.arguments.get(&term).into_iter().flatten())
                }
                Head::Apply(number) => pending.push(self.routines[number as usize].body),
                Head::If => pending.extend(&args[1..]),
                Head::OrNull | Head::Opaque => pending.push(args[0]),
                Head::Get if self.ir.kinds(args[0]) != Kinds::MAP || self.may_be_absent(term) => {
                    let keys = self.ir.shape(term).and_then(|shape| self.typed.types.members(shape));
                    if keys.is_none_or(|keys| keys.iter().any(|&key| !self.shapes[key].is_optional())) {
                        return true;
                    }
                }
                _ => {}
            }
        }
        false
    }

    /// The library chart whose package can hold a definition: the one that defines it, if the body needs nothing that
    /// only the calling chart has.
    fn library_of(&self, number: u32, known: &mut FxHashMap<u32, Option<Str>>) -> Option<Str> {
        if let Some(library) = known.get(&number) {
            return library.clone();
        }
        known.insert(number, None);
        let routine = &self.routines[number as usize];
        let define =
            self.defines.get(routine.template.split(PART).next()?).filter(|define| define.is_in_library)?;
        let is_foreign = self.ir.terms(&[routine.body]).into_iter().any(|term| match *self.ir.head(term) {
            Head::Input(Input::Defaults | Input::Files) | Head::Objects(_) => true,
            Head::Apply(inner) => self.library_of(inner, known).as_ref() != Some(&define.chart),
            _ => false,
        });
        let library = (!is_foreign).then(|| define.chart.clone());
        known.insert(number, library.clone());
        library
    }

    /// A template's name without its chart's, as one word.
    fn base_name(&self, template: &str) -> String {
        if let Some((template, part)) = template.split_once(PART) {
            return self.base_name(template) + &capitalise(&camel_case(part));
        }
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

    /// The parameters that no earlier definition of the same helper has.
    fn own_parameters<'r>(&'r self, routine: &'r Routine) -> impl Iterator<Item = String> + 'r {
        let used = |routine: &'r Routine| {
            let is_used = |(_, term): &&(_, Id)| self.ir.free(routine.body).contains(term);
            routine.parameters.iter().filter(is_used).map(|(name, _)| camel_case(name)).collect::<Vec<_>>()
        };
        let earlier = self.definitions.all.keys().map(|&number| &self.routines[number as usize]);
        let known: Vec<String> =
            earlier.filter(|other| other.template == routine.template).flat_map(used).collect();
        used(routine).into_iter().filter(move |name| !known.contains(name))
    }

    /// The helper's own name first. Its other definitions are named for what they give, take or read.
    fn definition_names(&self, routine: &Routine, call: Id, is_exported: bool) -> Vec<String> {
        let base = self.base_name(&routine.template);
        let base = if is_exported { capitalise(&base) } else { format!("_{base}") };
        let view = |body: Id| match self.ir.kinds(body) - Kinds::NULL {
            Kinds::BOOL => "Holds",
            Kinds::STRING => "Text",
            Kinds::LIST => "List",
            Kinds::MAP => "Map",
            _ => "Value",
        };
        let named = self.definitions.all.keys().map(|&number| &self.routines[number as usize]);
        let siblings = named.filter(|other| other.template == routine.template);
        let has_twin = siblings.clone().any(|other| view(other.body) == view(routine.body));
        let own = format!("{base}{}", view(routine.body));
        let mut names = vec![base.clone()];
        names.extend((!has_twin).then(|| own.clone()));
        let is_new = |name: &String| {
            name.len() == 1 || !base.to_lowercase().contains(&name.to_lowercase()) && !name.starts_with("has")
        };
        names.extend(
            self.own_parameters(routine)
                .filter(is_new)
                .map(|name| format!("{base}With{}", capitalise(&name))),
        );
        // What its other forms read too does not tell it from them.
        let shared: FxHashSet<Id> = siblings.flat_map(|other| self.reads(other.body)).collect();
        for mut reads in [call, routine.body].map(|term| self.reads(term)) {
            reads.retain(|read| !shared.contains(read));
            names.extend(self.qualified(&base, "For", &reads));
        }
        names.push(own);
        names.extend(self.qualified(&base, "For", &self.reads(routine.body)));
        names
    }

    /// Whether the package, or that of a library, has a field of this name.
    pub(super) fn is_taken(&self, name: &str, library: Option<&Str>) -> bool {
        let is_library = |define: &Define| {
            define.is_in_library && name.strip_prefix('_') == Some(&camel_case(&define.chart))
        };
        matches!(name, "_root" | "_files" | "_reading")
            || self
                .definitions
                .all
                .values()
                .any(|known| known.name == name && known.library.as_ref() == library)
            || self.defines.values().any(is_library)
    }
}

/// A parameter's type. A choice that has a list or a map in it would have CUE try each argument against both.
fn type_of(kinds: Kinds) -> Expr {
    let scalars =
        [(Kinds::STRING, "string"), (Kinds::NUMBER, "number"), (Kinds::BOOL, "bool"), (Kinds::NULL, "null")];
    let names = scalars.into_iter().filter(|(own, _)| kinds.may_be(*own)).map(|(_, name)| Expr::ident(name));
    match kinds {
        Kinds::LIST => Expr::list([Decl::ellipsis()]),
        Kinds::MAP => Expr::inline_struct(vec![Decl::ellipsis()]),
        _ => Expr::chain(BinaryOp::Disjoin, names)
            .filter(|_| !kinds.may_be(Kinds::COLLECTION))
            .unwrap_or(Expr::ident("_")),
    }
}
