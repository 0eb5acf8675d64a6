//! Evaluates one package to the terms of one chart.
//!
//! The package's `values`, `release` and `cluster` are unified with inputs that are not known. Whatever does not read
//! them folds to a constant, and `replicas: values.count * 2` is left as `Mul(Get(Values, "count"), 2)`. The terms may
//! rely on the values' types, since the chart's schema and its setup refuse any other.

use std::collections::BTreeSet;
use std::rc::Rc;

use cuechart_cue::{Package, Program};
use cuechart_data::{Code, Diagnostic, Diagnostics, Node, Span, Str};
use cuechart_term::{Budget, Head, Id, Input, Ir, Monoid};

use crate::eval::{Defined, Evaluator, Label, Member, Packages, Vertex, subchart_values, with_bodies};
use crate::go::Go;
use crate::remarks::Remarks;
use crate::values::reading::Rules;
use crate::values::while_off::Switched;
use crate::values::{Declared, Describer};

/// The name of a template, and its objects.
type Group = (String, Id);

/// The keys of `objects` and `crds` that hold a subchart's start with this.
pub const SUBCHART: &str = "charts/";

/// A package, and how to compile it.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub program: &'a Program,
    pub package: &'a Rc<Package>,
    /// The version and the values of a Timoni module.
    pub timoni: Option<(&'a str, &'a Node)>,
    pub frozen: &'a BTreeSet<String>,
    pub is_strict: bool,
    pub budget: &'a Rc<Budget>,
    pub rules: &'a Rules<'a>,
    pub switched: &'a [Switched],
    /// The keys of the values that go to Helm charts.
    pub passed_keys: &'a [Str],
}

/// A subchart whose objects become a part of its parent's.
pub struct Inlined {
    pub name: Str,
    pub is_always_on: bool,
    pub inner: Vec<Inlined>,
}

/// A value that the package computes for a Helm chart.
pub struct Passed {
    pub path: Vec<Str>,
    pub span: Span,
    pub term: Id,
    /// Whether users cannot replace it.
    pub is_fixed: bool,
    /// What the chart has there by default.
    pub default: Option<Node>,
}

#[derive(Default)]
struct Objects {
    groups: Vec<Group>,
    subcharts: Vec<(Str, Id)>,
    inlined: Vec<Inlined>,
}

pub struct Compiled {
    pub terms: Ir,
    pub functions: Vec<Defined>,
    pub values: Rc<Declared>,
    /// `#Strict`, if it is wanted.
    pub strict: Option<Declared>,
    /// The folder of the chart that the package only wraps. It then has no objects of its own.
    pub kept_chart: Option<Str>,
    /// When each of the job's switched subcharts is on.
    pub switches: Vec<Id>,
    pub meta: Option<Node>,
    /// The objects of each field of `objects`.
    pub groups: Vec<(String, Id)>,
    pub notes: Option<Id>,
    /// The list of the errors for values that the schema cannot refuse.
    pub checks: Id,
    /// The subcharts that can stay subcharts, and when each is on.
    pub subcharts: Vec<(Str, Id)>,
    pub inlined: Vec<Inlined>,
    /// The files that template text can read.
    pub files: Option<Node>,
    /// What the package gives its Helm charts besides its defaults.
    pub passed: Vec<Passed>,
    pub passed_constants: Vec<(Vec<Str>, Node)>,
    pub remarks: Remarks,
}

impl Job<'_> {
    /// The values are read first, so that the rest can be compiled with their types known.
    pub fn compile(self) -> Result<Compiled, Diagnostics> {
        let packages = Packages::new();
        let evaluator = |values| Evaluator::new(self.program, &packages, values, self.budget);
        let mut eval = evaluator(None);
        let root = self.instantiate(&mut eval);
        let (mut values, ..) = self.describe(&mut eval, root)?;
        let reads_quoted_numbers = eval.top_field(root, cuechart_package::QUOTED_NUMBERS).is_some();
        self.rules.annotate(&mut values, reads_quoted_numbers);
        self.switched.iter().for_each(|subchart| subchart.withhold(&mut values));
        let values = Rc::new(values);

        eval = evaluator(Some(values.clone()));
        let root = self.instantiate(&mut eval);
        let (_, mut checks, mut unchecked) = self.describe(&mut eval, root)?;
        let strict = eval.top_field(root, "#Strict").filter(|_| self.is_strict).map(|strict| {
            let input = eval.terms.input(Input::Values);
            let strict = eval.filled(strict, input);
            let mut describer = Describer::new(&mut eval, BTreeSet::new());
            let (mut declared, more) = (describer.values(strict, None), describer.checks());
            self.rules.annotate(&mut declared, reads_quoted_numbers);
            unchecked.append(&mut describer.unchecked);
            checks = eval.terms.join(Monoid::List, &[checks, more]);
            declared
        });
        let Objects { mut groups, subcharts, inlined } = self.objects(&mut eval, root);
        let switches: Vec<Id> =
            self.switched.iter().map(|subchart| is_on(&mut eval, root, &subchart.place)).collect();
        let mut passed = Vec::new();
        for (key, field) in values.fields.iter().filter(|(key, _)| self.passed_keys.contains(key)) {
            add_passed(&mut eval, root, field, vec![key.clone()], &mut passed);
        }
        let constant = |one: &Passed| Some((one.path.clone(), eval.terms.value(one.term)?));
        let passed_constants: Vec<(Vec<Str>, Node)> = passed.iter().filter_map(constant).collect();
        passed.retain(|one| !eval.terms.is_constant(one.term));
        let mut field = |name: &str| eval.top_field(root, name).map(|field| eval.term(field));
        let [meta, mut notes, files] = ["meta", "notes", "_files"].map(&mut field);
        let kept_chart = wrapped_chart(&mut eval, root);
        if kept_chart.is_some() {
            (groups, notes) = (Vec::new(), None);
        }
        let roots: Vec<Id> = groups
            .iter()
            .map(|&(_, term)| term)
            .chain(notes)
            .chain([checks])
            .chain(switches.clone())
            .chain(passed.iter().map(|one| one.term))
            .collect();
        let roots = with_bodies(&eval.terms, &eval.functions.all, &roots);
        refusals(&mut eval, &roots)?;

        let used: BTreeSet<Id> = eval.terms.terms(&roots).into_iter().collect();
        let ordered = eval
            .ordered_inputs
            .intersection(&used)
            .filter_map(|&map| Some(eval.terms.path(map)?[1..].join(".")));
        let remarks = Remarks { ordered: ordered.collect(), unchecked };
        Ok(Compiled {
            values,
            strict,
            kept_chart,
            switches,
            meta: meta.and_then(|meta| eval.terms.value(meta)),
            groups,
            notes,
            checks,
            subcharts,
            inlined,
            files: files.and_then(|files| eval.terms.value(files)),
            passed,
            passed_constants,
            remarks,
            functions: eval.functions.all,
            terms: eval.terms,
        })
    }

    /// The package with Helm's inputs filled in.
    fn instantiate(self, eval: &mut Evaluator<'_>) -> Vertex {
        let terms = &mut eval.terms;
        let [release, cluster] = [Input::Release, Input::Cluster].map(|input| terms.input(input));
        let [name, namespace, revision, is_upgrade] =
            ["name", "namespace", "revision", "isUpgrade"].map(|key| terms.field(release, key));
        let [version, apis] = ["version", "apis"].map(|key| terms.field(cluster, key));
        let mut fields = vec![("values", terms.input(Input::Values))];
        match self.timoni {
            Some((module, _)) => {
                eval.tags = vec![
                    ("name", name),
                    ("namespace", namespace),
                    ("moduleVersion", terms.str(module)),
                    ("kubeVersion", version),
                ]
            }
            None => fields.extend([
                (
                    "release",
                    terms.record(&[
                        ("name", name),
                        ("namespace", namespace),
                        ("revision", revision),
                        ("isUpgrade", is_upgrade),
                    ]),
                ),
                ("cluster", terms.record(&[("version", version), ("apis", apis)])),
            ]),
        }
        let (inputs, root) = (eval.terms.record(&fields), eval.root(self.package));
        eval.filled(root, inputs)
    }

    /// The declarations of the values, their checks, and those that cannot be checked.
    fn describe(
        self,
        eval: &mut Evaluator<'_>,
        root: Vertex,
    ) -> Result<(Declared, Id, BTreeSet<String>), Diagnostics> {
        // A Timoni module's values are only complete with what its tags add.
        let config = self.timoni.map(|_| select(eval, root, &["timoni", "instance", "config"]));
        let config = config.filter(|&config| eval.terms.as_bool(eval.exists(config)) == Some(true));
        let values = config.unwrap_or_else(|| select(eval, root, &["values"]));
        let mut describer = Describer::new(eval, self.frozen.clone());
        let (declared, checks) =
            (describer.values(values, self.timoni.map(|(_, layer)| layer)), describer.checks());
        let Describer { frozen, unchecked, .. } = describer;
        eval.outcome()?;
        if let Some(path) = frozen.first() {
            return Err(Diagnostic::error(
                Code::UnknownKey,
                format!("--freeze {path}: the package has no such value"),
            )
            .into());
        }
        Ok((declared, checks, unchecked))
    }

    fn objects(self, eval: &mut Evaluator<'_>, root: Vertex) -> Objects {
        let objects =
            select(eval, root, if self.timoni.is_some() { &["timoni", "apply"] } else { &["objects"] });
        let mut all = Objects::default();
        let Some(members) = eval.plain_members(objects) else {
            return Objects { groups: vec![("objects".to_owned(), eval.term(objects))], ..all };
        };
        let mut own = Vec::new();
        for member in members {
            match subchart_name(eval, &member) {
                Some(name)
                    if !self.switched.iter().any(|other| other.reaches(&name))
                        && is_plain_instance(eval, member.value, &name) =>
                {
                    all.subcharts.push((name, eval.terms.and(&member.frames)))
                }
                _ => own.push(member),
            }
        }
        all.inlined = add_groups(eval, own, &[root, objects], ("", &[]), &mut all.groups);
        all
    }
}

/// Adds the values at and below `path` that are neither defaults nor just what the user gave.
fn add_passed(
    eval: &mut Evaluator<'_>,
    root: Vertex,
    own: &Declared,
    path: Vec<Str>,
    passed: &mut Vec<Passed>,
) {
    for (key, field) in &own.fields {
        add_passed(eval, root, field, [&path[..], std::slice::from_ref(key)].concat(), passed);
    }
    if !own.fields.is_empty() || own.default.is_some() && !own.is_fixed {
        return;
    }
    let keys: Vec<&str> = std::iter::once("values").chain(path.iter().map(Str::as_str)).collect();
    let (vertex, all) = (select(eval, root, &keys), eval.terms.input(Input::Values));
    let input = path.iter().fold(all, |map, key| eval.terms.field(map, key));
    let (value, exists, null) =
        (eval.term(vertex), eval.exists(vertex), eval.terms.constant(&Node::default()));
    if value != input {
        let term = eval.terms.choose(exists, value, null);
        passed.push(Passed { path, span: eval.span(vertex), term, is_fixed: own.is_fixed, default: None });
    }
}

fn subchart_name(eval: &Evaluator<'_>, member: &Member) -> Option<Str> {
    eval.terms.as_str(member.key)?.strip_prefix(SUBCHART).map(Str::from)
}

/// Adds a group for each of the `members`, which stand in a `folder` and inside some `frames`. An error in one of
/// their `holders` refuses them all. Gives the subcharts among them.
fn add_groups(
    eval: &mut Evaluator<'_>,
    members: Vec<Member>,
    holders: &[Vertex],
    (folder, frames): (&str, &[Id]),
    groups: &mut Vec<Group>,
) -> Vec<Inlined> {
    let (mut inlined, mut others) = (Vec::new(), Vec::new());
    for member in members {
        let frames = [frames, &member.frames].concat();
        if let Some(name) = subchart_name(eval, &member)
            && let Some(members) = eval.plain_members(member.value)
        {
            let folder = format!("{folder}{SUBCHART}{name}/");
            let add = |eval: &mut Evaluator<'_>| {
                add_groups(eval, members, &[member.value], (&folder, &frames), groups)
            };
            let inner = eval.nested(eval.span(member.value), add).unwrap_or_default();
            inlined.push(Inlined { name, is_always_on: member.frames.is_empty(), inner });
            continue;
        }
        let value = eval.term(member.value);
        let item = eval.terms.item(value);
        let objects = eval.terms.group(Monoid::List, &[(&frames, item)]);
        match eval.terms.as_str(member.key) {
            Some(name) => groups.push((format!("{folder}{name}"), objects)),
            None => others.push(objects),
        }
    }
    for (guard, error) in holders.iter().flat_map(|&vertex| eval.errors(vertex)).collect::<Vec<_>>() {
        others.push(eval.terms.group(Monoid::List, &[(&[frames, &[guard]].concat(), error)]));
    }
    groups.extend(
        (!others.is_empty()).then(|| (format!("{folder}objects"), eval.terms.join(Monoid::List, &others))),
    );
    inlined
}

/// Some fields at the top of a package, as far as they do not depend on its values.
pub fn constants<const N: usize>(
    program: &Program,
    package: &Rc<Package>,
    budget: &Rc<Budget>,
    names: [&str; N],
) -> [Option<Node>; N] {
    let packages = Packages::new();
    let mut eval = Evaluator::new(program, &packages, None, budget);
    let root = eval.root(package);
    names.map(|name| {
        let field = eval.top_field(root, name)?;
        let term = eval.term(field);
        eval.terms.value(term)
    })
}

fn select(eval: &mut Evaluator<'_>, root: Vertex, path: &[&str]) -> Vertex {
    path.iter().fold(root, |vertex, &key| eval.child(vertex, &Label::Regular(key.into())))
}

/// When `objects` has the subchart whose values are at `place`.
fn is_on(eval: &mut Evaluator<'_>, root: Vertex, place: &[Str]) -> Id {
    let (mut objects, mut tests) = (select(eval, root, &["objects"]), Vec::new());
    for name in place {
        objects = select(eval, objects, &[&format!("{SUBCHART}{name}")]);
        tests.push(eval.exists(objects));
    }
    eval.terms.and(&tests)
}

/// The folder of a chart that is kept whole, if the package gives just what that renders.
fn wrapped_chart(eval: &mut Evaluator<'_>, root: Vertex) -> Option<Str> {
    let (folder, result) = eval.kept_chart.clone()?;
    let mut is_unchanged = |name: &str| {
        eval.top_field(root, name).is_some_and(|field| eval.term(field) == eval.terms.field(result, name))
    };
    ["objects", "crds", "notes"].into_iter().all(&mut is_unchanged).then_some(folder)
}

/// Whether some objects are those of a package that gets just what Helm would give a subchart.
fn is_plain_instance(eval: &mut Evaluator<'_>, objects: Vertex, name: &str) -> bool {
    let Some(instance) = eval.owner(objects) else { return false };
    let [all, release] = [Input::Values, Input::Release].map(|input| eval.terms.input(input));
    let [own, global] = [name, "global"].map(|key| eval.terms.field(all, key));
    let expected = subchart_values(&mut eval.terms, own, global);
    let values = select(eval, instance, &["values"]);
    let given = eval.written_facts(values);
    let is_own_release = ["name", "namespace"].into_iter().all(|key| {
        let field = select(eval, instance, &["release", key]);
        eval.terms.as_bool(eval.exists(field)) == Some(false)
            || eval.term(field) == eval.terms.field(release, key)
    });
    is_own_release
        && eval.is_instance(instance, &["values", "release", "cluster"])
        && given.iter().any(|(_, fact)| matches!(fact, crate::eval::Fact::Data(value) if *value == expected))
}

/// Fails for each piece of code that the chart would need and that no template can express.
fn refusals(eval: &mut Evaluator<'_>, roots: &[Id]) -> Result<(), Diagnostics> {
    eval.outcome()?;
    let mut errors = Diagnostics::default();
    for term in eval.terms.terms(roots) {
        let Head::Unknown(number) = *eval.terms.head(term) else { continue };
        let problem = &eval.problems[number];
        let is_selection = |part: Id| eval.terms.path(part).is_some();
        let parts =
            eval.terms.reachable(&problem.operands, |part| if is_selection(part) { 0 } else { usize::MAX });
        let paths: BTreeSet<Vec<Str>> = parts
            .into_iter()
            .filter_map(|part| eval.terms.path(part))
            .filter(|path| path.len() > 1)
            .collect();
        let names: Vec<String> = paths.iter().map(|path| path.join(".")).collect();
        let mut message = format!("no Helm template can express {}", problem.what);
        if !names.is_empty() {
            message += &format!(", and here it depends on {}", names.join(" and "));
        }
        let flags: Vec<String> = names
            .iter()
            .filter_map(|name| Some(format!("--freeze {}", name.strip_prefix("values.")?)))
            .collect();
        let mut help = "compute it another way, or make its result a value".to_owned();
        if !flags.is_empty() {
            help += &format!(", or fix what it depends on at its default with {}", flags.join(" "));
        }
        let error = Diagnostic::error(Code::NotExportable, message).at(problem.span).with_help(help);
        if !errors.contains(&error) {
            errors.push(error);
        }
    }
    if errors.is_empty() { Ok(()) } else { Err(errors) }
}
