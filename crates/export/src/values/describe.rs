//! Reads the declarations of the values off their vertex.

use std::collections::BTreeSet;
use std::rc::Rc;

use cuechart_cue::comment_above;
use cuechart_cue::syntax::Presence;
use cuechart_data::{Kinds, Map, Node, Path, Step};
use cuechart_term::{Function, Head, Id, Input, Monoid};

use super::Declared;
use super::limits::Limits;
use super::reading::Conversion;
use crate::eval::{Evaluator, Fact, Vertex};
use crate::go::Go;

pub struct Describer<'e, 'a> {
    eval: &'e mut Evaluator<'a>,
    /// The paths to freeze that have not been met yet.
    pub frozen: BTreeSet<String>,
    /// The errors for what JSON Schema cannot state, each inside its conditions and loops.
    checks: Vec<(Vec<Id>, Id)>,
    /// The values with a constraint that neither a schema nor a template can check.
    pub unchecked: BTreeSet<String>,
}

/// Where a value stands.
#[derive(Clone)]
struct Site<'n> {
    input: Id,
    path: Path,
    /// The conditions and loops under which it exists.
    frames: Vec<Id>,
    /// Whether values.yaml has its parent.
    is_in_file: bool,
    /// The values that lie between the defaults and the user's.
    layer: Option<&'n Node>,
}

impl<'e, 'a> Describer<'e, 'a> {
    pub fn new(eval: &'e mut Evaluator<'a>, frozen: BTreeSet<String>) -> Describer<'e, 'a> {
        Describer { eval, frozen, checks: Vec::new(), unchecked: BTreeSet::new() }
    }

    /// `values` must be unified with `.Values`.
    pub fn values(&mut self, values: Vertex, layer: Option<&Node>) -> Declared {
        let input = self.eval.terms.input(Input::Values);
        let site = Site { input, path: Path::default(), frames: Vec::new(), is_in_file: true, layer };
        Declared { kinds: Kinds::MAP, default: Some(Map::new().into()), ..self.value(values, &site) }
    }

    /// The checks so far, as a list of errors.
    pub fn checks(&mut self) -> Id {
        let pieces: Vec<(&[Id], Id)> =
            self.checks.iter().map(|(frames, error)| (&frames[..], *error)).collect();
        self.eval.terms.group(Monoid::List, &pieces)
    }

    fn value(&mut self, vertex: Vertex, site: &Site<'_>) -> Declared {
        let mut declared =
            Declared { kinds: Kinds::ANY, written: self.source_text(vertex), ..Declared::default() };
        let mut struct_alternatives = 0;
        let facts = self.eval.written_facts(vertex);
        let is_own = |fact: &Fact<'_>| matches!(fact, Fact::Data(value) if *value == site.input);
        let given = facts.iter().filter(|(_, fact)| matches!(fact, Fact::Data(_)) && !is_own(fact));
        let given: Vec<Id> = given.map(|&(guard, _)| guard).collect();
        declared.is_fixed = !given.is_empty();
        let (is_given, has_path) = (self.eval.terms.or(&given), self.eval.terms.path(site.input).is_some());
        declared.is_computed = self.eval.terms.as_bool(is_given) == Some(true)
            && has_path
            && self.eval.declarations(vertex).is_empty();
        if declared.is_computed {
            let (own, is_set) = (self.eval.term(vertex), self.eval.terms.is_set(site.input));
            self.check_unchanged(site, is_set, own);
        }
        for (guard, fact) in facts.iter().filter(|(_, fact)| !is_own(fact)) {
            let limits = Limits::of_fact(self.eval, fact);
            let is_certain = self.eval.terms.as_bool(*guard) == Some(true);
            if let Fact::Choice(alternatives) = fact {
                let structs = self.eval.shaped(alternatives, Kinds::MAP);
                struct_alternatives = struct_alternatives.max(structs.len());
                declared.is_one_of_many |=
                    structs.len() > 1 && !structs.into_iter().any(|one| self.eval.is_open(one));
            }
            // The schema sees "5", and only the templates see the 5 that it stands for.
            let is_new = |one: &Conversion| !one.gives().within(limits.free);
            let is_converted =
                self.eval.declared(site.input).is_some_and(|own| own.conversions.iter().any(is_new));
            let escapes_schema = is_converted && !limits.keywords.is_empty();
            if is_certain {
                declared.kinds = declared.kinds & limits.kinds;
                declared.limits.extend(limits.keywords);
            }
            if !is_certain || !limits.is_whole || declared.is_fixed || escapes_schema {
                self.check(vertex, *guard, fact, site, &declared);
            }
        }
        if site.is_in_file {
            declared.default = match site.layer {
                Some(given) if given.as_map().is_none() => Some(given.clone()),
                Some(_) => Some(Map::new().into()),
                None => self.default(vertex, site, &declared, struct_alternatives),
            };
        }
        if declared.kinds.may_be(Kinds::MAP) && struct_alternatives < 2 {
            self.add_fields(vertex, site, &mut declared);
        }
        for (key, given) in site.layer.and_then(|layer| layer.as_map()).into_iter().flat_map(Map::iter) {
            declared.fields.entry(key.clone()).or_insert_with(|| Rc::new(of_data(given)));
        }
        if declared.kinds.may_be(Kinds::LIST) {
            let is_list = self.eval.terms.is(Kinds::LIST, site.input);
            let list = self.eval.restricted(vertex, is_list, true);
            let element = self.eval.any_element(list, site.input);
            declared.items =
                element.map(|(variables, element)| self.element(element, site, &[is_list], variables, "[]"));
        }
        if self.frozen.remove(&site.path.to_string()) {
            declared.frozen = Some(declared.defaults().unwrap_or_default());
            let (always, frozen) = (
                self.eval.terms.bool(true),
                self.eval.terms.constant(&declared.frozen.clone().unwrap_or_default()),
            );
            self.check_unchanged(site, always, frozen);
        }
        declared
    }

    /// The default, if values.yaml can hold it. Helm merges a user's map into the default one, whereas
    /// CUE takes another alternative, so a default among several structs is left to the templates.
    fn default(
        &mut self,
        vertex: Vertex,
        site: &Site<'_>,
        declared: &Declared,
        struct_alternatives: usize,
    ) -> Option<Node> {
        let is_set = self.eval.terms.is_set(site.input);
        let absent = self.eval.restricted(vertex, is_set, false);
        if self.eval.is_certain_struct(absent) {
            return (struct_alternatives < 2).then(|| Map::new().into());
        }
        let default = self.eval.term(absent);
        self.eval.terms.value(default).filter(|default| !declared.is_fixed && default.as_map().is_none())
    }

    fn add_fields(&mut self, vertex: Vertex, site: &Site<'_>, declared: &mut Declared) {
        let is_map = self.eval.terms.is(Kinds::MAP, site.input);
        let is_certain = self.eval.is_certain_struct(vertex) && declared.default.is_some();
        let map = if is_certain { vertex } else { self.eval.restricted(vertex, is_map, true) };
        let fields = self.eval.declarations(map);
        if self.eval.is_recursive(map) {
            return;
        }
        declared.is_closed = !self.eval.is_open(map);
        let guard = if is_certain { Vec::new() } else { self.eval.terms.conjuncts(is_map) };
        let mut keys = Vec::new();
        for field in fields {
            let (child, name) = (self.eval.child(map, &field.label), field.label.name());
            let exists = self.eval.exists(child);
            let mut inner = Site {
                input: self.eval.terms.field(site.input, name),
                path: site.path.join(Step::Key(name.clone())),
                frames: [&site.frames[..], &guard].concat(),
                is_in_file: declared.default.as_ref().is_some_and(|default| default.as_map().is_some()),
                layer: site.layer.and_then(|layer| layer.get(name)),
            };
            if field.presence == Presence::Required {
                let is_missing = self.eval.terms.not(exists);
                self.refuse(&inner, &[is_missing], "needs a value");
            }
            inner.is_in_file &= inner.layer.is_some() || self.eval.terms.as_bool(exists) == Some(true);
            inner.frames.extend(self.eval.terms.conjuncts(exists));
            if !field.label.is_regular() {
                self.check_hidden(child, &Site { path: site.path.clone(), ..inner });
                continue;
            }
            let comment = comment_above(field.span, self.eval.program.sources());
            let own = cuechart_cue::with_stack(|| self.value(child, &inner));
            keys.push(self.eval.terms.str(name));
            declared.fields.insert(name.clone(), Rc::new(Declared { comment, ..own }));
        }
        let others = self.eval.terms.restrict(site.input, &keys, false);
        let field = self.eval.any_field(map, others);
        declared.others = field.map(|(variables, field)| self.element(field, site, &guard, variables, "*"));
    }

    fn element(
        &mut self,
        vertex: Vertex,
        site: &Site<'_>,
        guard: &[Id],
        [binder, _, input]: [Id; 3],
        mark: &str,
    ) -> Rc<Declared> {
        let frames = [&site.frames[..], guard, &[binder]].concat();
        let is_unknown = self.eval.terms.not(self.eval.exists(vertex));
        self.refuse(
            &Site { frames: frames.clone(), ..site.clone() },
            &[is_unknown],
            "has a key that is not allowed",
        );
        let site = Site {
            input,
            path: site.path.join(Step::Key(mark.into())),
            frames,
            is_in_file: false,
            layer: None,
        };
        Rc::new(self.value(vertex, &site))
    }

    fn refuse(&mut self, site: &Site<'_>, conditions: &[Id], complaint: &str) {
        let path = site.path.to_string().replace("[\"*\"]", ".*").replace("[\"[]\"]", "[]");
        let (condition, error) = (
            self.eval.terms.and(conditions),
            self.eval.terms.fail(format!("{path} {complaint}").trim_start()),
        );
        self.checks.push(([&site.frames[..], &[condition]].concat(), error));
    }

    fn check(&mut self, vertex: Vertex, guard: Id, fact: &Fact<'a>, site: &Site<'_>, declared: &Declared) {
        match fact {
            Fact::Error(message) => {
                let error = self.eval.terms.raw(Head::Call(Function::Fail), &[*message]);
                self.checks.push(([&site.frames[..], &[guard]].concat(), error));
            }
            Fact::Type(..) | Fact::Choice(_) => {
                let value = if declared.is_fixed { self.eval.term(vertex) } else { site.input };
                let Some(holds) = self.eval.meets(fact, value) else {
                    self.unchecked.insert(site.path.to_string());
                    return;
                };
                let conditions = [guard, self.eval.terms.is_set(value), self.eval.terms.not(holds)];
                self.refuse(site, &conditions, &format!("must be {}", declared.written));
            }
            _ => {}
        }
    }

    /// A hidden field or a definition among the values may hold a constraint between them.
    fn check_hidden(&mut self, vertex: Vertex, site: &Site<'_>) {
        let facts = self.eval.written_facts(vertex);
        let has_data = facts.iter().any(|(_, fact)| matches!(fact, Fact::Data(_)));
        let declared = Declared {
            is_fixed: true,
            written: format!("such that {}", self.source_text(vertex)),
            ..Declared::default()
        };
        for (guard, fact) in facts.iter().filter(|(_, fact)| {
            matches!(fact, Fact::Error(_)) || has_data && matches!(fact, Fact::Type(_, Some(_)))
        }) {
            let is_sound = self.eval.is_sound(vertex);
            let guard = if has_data { self.eval.terms.and(&[*guard, is_sound]) } else { *guard };
            self.check(vertex, guard, fact, site, &declared);
        }
    }

    fn check_unchanged(&mut self, site: &Site<'_>, guard: Id, own: Id) {
        // The term for a frozen value is its constant, so the user's has to be read another way.
        let terms = &mut self.eval.terms;
        let keys = site
            .path
            .0
            .iter()
            .filter_map(|step| if let Step::Key(key) = step { Some(key.clone()) } else { None });
        let given = terms.given(&keys.collect::<Vec<_>>());
        let is_frozen = terms.is_constant(site.input);
        let is_same = terms.equal(if is_frozen { given } else { site.input }, own);
        let differs = terms.not(is_same);
        self.refuse(site, &[guard, differs], "cannot be changed in this chart");
    }

    /// The vertex's code, if it fits on a line.
    fn source_text(&self, vertex: Vertex) -> String {
        let span = self.eval.span(vertex);
        let file = self.eval.program.sources().get(span.file);
        let text =
            file.as_ref().and_then(|file| file.text.get(span.range())).filter(|text| !text.contains('\n'));
        text.unwrap_or("as its type says").to_owned()
    }
}

/// A value that only data mentions.
fn of_data(data: &Node) -> Declared {
    let fields = data
        .as_map()
        .into_iter()
        .flat_map(Map::iter)
        .map(|(key, field)| (key.clone(), Rc::new(of_data(field))));
    let default = if data.as_map().is_some() { Map::new().into() } else { data.clone() };
    Declared {
        kinds: Kinds::ANY - Kinds::NULL,
        default: Some(default),
        fields: fields.collect(),
        ..Declared::default()
    }
}
