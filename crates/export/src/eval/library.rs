//! The functions of `cuechart.dev/helm`, most of which are Helm's own again.

use std::collections::BTreeMap;

use cuechart_data::{Kinds, Span};
use cuechart_term::{Function, Head, Id, Input, Ir, Monoid, Style};

use super::context::lightened;
use super::{Evaluator, Label, Vertex};
use crate::go::Go;

const STRING: Kinds = Kinds::STRING;

/// The parameters of a function that is one of Helm's with the same name. Those with a `#` are whole numbers.
fn counterpart(name: &str) -> Option<(Function, &'static [&'static str])> {
    let function = Function::called(&(name.get(..1)?.to_lowercase() + name.get(1..)?))?;
    let parameters: &[&str] = match function {
        Function::Title
        | Function::Atoi
        | Function::Base
        | Function::B64enc
        | Function::B64dec
        | Function::Sha1sum
        | Function::Sha256sum => &["s"],
        Function::FromYaml | Function::FromJson | Function::FromYamlArray | Function::FromJsonArray => &["s"],
        Function::Clip | Function::Strip | Function::Parse | Function::ParseAll | Function::Semver => &["s"],
        Function::ToYaml | Function::ToJson | Function::Int | Function::Float64 => &["of"],
        Function::Uniq
        | Function::Compact
        | Function::SortAlpha
        | Function::Rest
        | Function::Initial
        | Function::Last => &["of"],
        Function::Until => &["#n"],
        Function::Max | Function::Min | Function::Addf | Function::Subf | Function::Mulf | Function::Divf => {
            &["a", "b"]
        }
        Function::SemverCompare => &["constraint", "version"],
        Function::Trunc => &["#n", "s"],
        Function::Substr => &["#start", "#end", "s"],
        Function::RegexFind => &["pattern", "s"],
        Function::RegexSplit => &["pattern", "s", "#n"],
        Function::Join => &["separator", "of"],
        Function::Snakecase
        | Function::Kebabcase
        | Function::Camelcase
        | Function::Untitle
        | Function::Nospace
        | Function::RegexQuoteMeta
        | Function::Dir
        | Function::Ext
        | Function::Clean
        | Function::IsAbs
        | Function::Sha512sum => &["s"],
        Function::ToStrings | Function::Urlquery | Function::ToPrettyJson | Function::ToRawJson => &["of"],
        Function::Abbrev => &["#n", "s"],
        Function::RegexFindAll => &["pattern", "s", "#n"],
        Function::UntilStep => &["#start", "#stop", "#step"],
        _ => return None,
    };
    Some((function, parameters))
}

/// The input, and its field, that may stand in for what a function gets from outside. A chart has no such inputs.
fn stand_in(name: &str) -> Option<(&'static str, &'static str)> {
    match name {
        "Draw" => Some(("release", "drawn")),
        "Now" | "Later" => Some(("release", "time")),
        "Lookup" => Some(("cluster", "objects")),
        _ => None,
    }
}

impl Evaluator<'_> {
    /// The result of a call; `None` leaves it to the function's CUE.
    pub(super) fn library(&mut self, name: &str, call: Vertex, span: Span) -> Option<Id> {
        let depth = self.cells[call].depth;
        if name == "Chart" {
            let folder = self.argument(call, "folder");
            let what = "changes to the objects of a chart that is kept whole";
            let result = self.unsupported(what, self.span(call).or(span), &[]);
            self.kept_chart = self.terms.as_str(folder).map(|folder| (folder.clone(), result));
            return Some(result);
        }
        if let Some((input, field)) = stand_in(name) {
            let input = self.child(call, &Label::Regular(input.into()));
            let given = self.child(input, &Label::Regular(field.into()));
            let is_given = self.exists(given);
            if self.terms.as_bool(is_given) != Some(false) {
                return Some(self.unsupported(
                    format!("a package that sets `{field}` itself"),
                    self.span(given).or(span),
                    &[],
                ));
            }
        }
        if let Some((function, parameters)) = counterpart(name) {
            let mut arguments = Vec::new();
            for parameter in parameters {
                let value = self.argument(call, parameter.trim_start_matches('#'));
                arguments.push(if parameter.starts_with('#') { self.terms.go_int(value) } else { value });
            }
            return Some(self.terms.apply(function, &arguments));
        }
        let parameters: &[&str] = match name {
            "Data" | "KindOf" | "Truthy" | "Map" | "List" | "Keys" | "Entries" | "Values" | "Len"
            | "Text" | "ToString" | "Scalar" | "Reread" => &["of"],
            "Overlay" | "Merge" | "MergeOverwrite" => &["maps"],
            "Prune" => &["of", "defaults"],
            "Splice" => &["parts"],
            "Omit" | "Pick" | "Truths" => &["of", "keys"],
            "Without" => &["of", "items"],

            "Split" => &["separator", "s"],
            "Printf" => &["format", "args"],
            "Serves" => &["api", "apis"],
            "Subchart" => &["own", "global"],
            "Tpl" => &["text", "context", "known"],
            "TplYaml" | "Render" => &["of", "context", "known"],
            "Include" => &["name", "context"],
            "Native" | "Draw" => &["function", "args", "id"],
            "Now" => &["layout"],
            "Later" => &["layout", "duration"],
            "Lookup" => &["apiVersion", "kind", "namespace", "name"],
            "Splitn" => &["separator", "n", "s"],
            _ => return None,
        };
        let arguments: Vec<Id> = parameters.iter().map(|parameter| self.argument(call, parameter)).collect();
        if name == "Overlay" {
            let whole = overlay(&mut self.terms, arguments[0], depth);
            return Some(self.minding_deletions(whole, &mut Vec::new()));
        }
        let terms = &mut self.terms;
        let result = on_data(terms, name, &arguments, depth)
            .or_else(|| on_text(terms, name, &arguments))
            .or_else(|| native(terms, name, &arguments, depth));
        Some(result.unwrap_or_else(|| {
            self.unsupported(format!("this call of helm.{name}"), self.span(call).or(span), &arguments)
        }))
    }

    fn argument(&mut self, call: Vertex, name: &str) -> Id {
        let argument = self.child(call, &Label::Regular(name.into()));
        self.cells[argument].name = None;
        self.term(argument)
    }
}

/// What a parent gives its subchart.
pub fn subchart_values(terms: &mut Ir, own: Id, global: Id) -> Id {
    let (key, inherited) = (terms.str("global"), terms.field(own, "global"));
    // Only a map replaces a map. The loop is closed, so any depth that is not in use will do.
    let global = terms.coerce(Monoid::Map, global);
    let [binder, name, value] = terms.bind(u32::MAX / 2, global);
    let old = terms.get(inherited, name);
    let [was_map, is_map] = [old, value].map(|value| terms.is(Kinds::MAP, value));
    let (is_passed, entry) = (terms.implication(was_map, is_map), terms.entry(name, value));
    let passed = terms.group(Monoid::Map, &[(&[binder, is_passed], entry)]);
    let maps = terms.list(&[inherited, passed]);
    let merged = terms.apply(Function::MergeOverwriteAll, &[maps]);
    let pieces = [terms.restrict(own, &[key], false), terms.entry(key, merged)];
    terms.join(Monoid::Map, &pieces)
}

/// The items of a list, if there is a fixed number of them.
fn fixed_items(terms: &Ir, list: Id) -> Option<Vec<Id>> {
    terms
        .pieces(Monoid::List, list)
        .into_iter()
        .map(|item| (*terms.head(item) == Head::Item).then(|| terms.arg(item, 0)))
        .collect()
}

/// The fields of a list of maps. The later key wins.
fn overlay(terms: &mut Ir, maps: Id, depth: u32) -> Id {
    terms.flat_map(Monoid::Map, maps, depth, &|terms, map, _| terms.coerce(Monoid::Map, map))
}

/// The truth of what lies at each of some `paths` in a map. `None` if one lies inside another.
fn truths(terms: &mut Ir, map: Id, paths: &[&str]) -> Option<Id> {
    let mut inner: BTreeMap<&str, Vec<Option<&str>>> = BTreeMap::new();
    for path in paths {
        let (key, rest) = path.split_once('.').map_or((*path, None), |(key, rest)| (key, Some(rest)));
        inner.entry(key).or_default().push(rest);
    }
    let mut fields = Vec::new();
    for (key, rests) in inner {
        let field = terms.field(map, key);
        fields.push(match rests.iter().all(Option::is_none) {
            true => (key, terms.truthy(field)),
            false => (key, truths(terms, field, &rests.into_iter().collect::<Option<Vec<_>>>()?)?),
        });
    }
    Some(terms.record(&fields))
}

/// What `range` visits: a collection, the numbers below a count, or nothing.
fn rangeable(terms: &mut Ir, value: Id) -> Id {
    if terms.kinds(value).within(Kinds::COLLECTION | Kinds::NULL) {
        return value;
    }
    // Such a value is hardly ever a count. If it is one after all, `range` fails on it as a chart's own would.
    if terms.kinds(value).may_be(Kinds::COLLECTION) {
        let (has_no_items, null) = (terms.is(STRING | Kinds::BOOL, value), terms.null());
        return terms.choose(has_no_items, null, value);
    }
    let (count, zero, null) = (terms.go_int(value), terms.int(0), terms.null());
    let count = terms.apply(Function::Max, &[count, zero]);
    let count = terms.go_int(count);
    let (numbers, is_number) = (terms.apply(Function::Until, &[count]), terms.is(Kinds::NUMBER, value));
    terms.choose(is_number, numbers, null)
}

fn on_data(terms: &mut Ir, name: &str, arguments: &[Id], depth: u32) -> Option<Id> {
    Some(match (name, arguments) {
        ("Data", &[of]) => of,
        ("Truthy", &[of]) => terms.truthy(of),
        ("Truths", &[of, keys]) => {
            let keys = terms.value(keys)?;
            let paths: Option<Vec<&str>> = keys.as_list()?.iter().map(|key| key.as_str()).collect();
            truths(terms, of, &paths?)?
        }
        ("Map", &[of]) => terms.coerce(Monoid::Map, of),
        ("List", &[of]) => terms.coerce(Monoid::List, of),
        // Helm has taken the deleted defaults out of its own values.
        ("Prune", &[of, _]) if terms.is_input(of) => of,
        ("Prune", &[of, defaults]) => {
            let defaults = if terms.is_wrong(defaults) { terms.null() } else { defaults };
            terms.apply(Function::Prune, &[of, defaults])
        }
        ("KindOf", &[of]) => {
            let names = [
                (Kinds::STRING, "string"),
                (Kinds::MAP, "map"),
                (Kinds::LIST, "slice"),
                (Kinds::BOOL, "bool"),
                (Kinds::NULL, "invalid"),
            ];
            // A number is a float to Helm, unless it came from `--set`.
            let is_given = !terms.is_constant(of) && !matches!(terms.head(of), Head::Call(..));
            let is_integer = if is_given {
                terms.apply_with(Function::KindIs, &["int64"], &[of])
            } else {
                terms.bool(false)
            };
            let (integer, float) = (terms.str("int64"), terms.str("float64"));
            let number = terms.choose(is_integer, integer, float);
            names.into_iter().rev().fold(number, |otherwise, (kinds, name)| {
                let (is_it, name) = (terms.is(kinds, of), terms.str(name));
                terms.choose(is_it, name, otherwise)
            })
        }
        ("Keys", &[of]) => {
            let map = terms.coerce(Monoid::Map, of);
            let keys = terms.apply(Function::Keys, &[map]);
            terms.apply(Function::SortAlpha, &[keys])
        }
        ("Values", &[of]) if terms.kinds(of) == Kinds::LIST => of,
        ("Entries" | "Values", &[of]) => {
            let over = rangeable(terms, of);
            let [binder, key, element] = terms.bind(depth, over);
            let each =
                if name == "Values" { element } else { terms.record(&[("key", key), ("value", element)]) };
            let item = terms.item(each);
            terms.each(Monoid::List, binder, item)
        }
        ("Len", &[of]) => {
            let (has_length, length, zero) =
                (terms.is(Kinds::COLLECTION | STRING, of), terms.apply(Function::Len, &[of]), terms.int(0));
            terms.choose(has_length, length, zero)
        }
        ("Splice", &[parts]) => {
            let marks = terms.flat_map(Monoid::List, parts, depth, &|terms, part, _| {
                let (is_list, mark) = (terms.is(Kinds::LIST, part), terms.item(part));
                terms.when(Monoid::List, is_list, mark)
            });
            let list = terms
                .flat_map(Monoid::List, parts, depth, &|terms, part, _| terms.coerce(Monoid::List, part));
            let (is_list, map) = (terms.truthy(marks), overlay(terms, parts, depth));
            terms.choose(is_list, list, map)
        }
        ("Merge", &[maps]) => terms.apply(Function::MergeAll, &[maps]),
        ("MergeOverwrite", &[maps]) => terms.apply(Function::MergeOverwriteAll, &[maps]),
        ("Subchart", &[own, global]) => subchart_values(terms, own, global),
        ("Omit" | "Pick", &[of, keys]) if terms.is_constant(keys) => {
            terms.restrict(of, &fixed_items(terms, keys)?, name == "Pick")
        }
        ("Omit" | "Pick", &[of, keys]) => {
            let map = terms.coerce(Monoid::Map, of);
            let [binder, key, element] = terms.bind(depth, map);
            let (is_listed, entry) = (terms.contains(keys, key, depth + 1), terms.entry(key, element));
            let is_kept = if name == "Pick" { is_listed } else { terms.not(is_listed) };
            let body = terms.when(Monoid::Map, is_kept, entry);
            terms.each(Monoid::Map, binder, body)
        }
        ("Without", &[of, items]) => terms.flat_map(Monoid::List, of, depth, &|terms, own, depth| {
            let (is_listed, item) = (terms.contains(items, own, depth), terms.item(own));
            let is_kept = terms.not(is_listed);
            terms.when(Monoid::List, is_kept, item)
        }),
        _ => return None,
    })
}

fn to_string(terms: &mut Ir, value: Id, nil: &str) -> Id {
    let (is_null, nil, text) = (terms.is(Kinds::NULL, value), terms.str(nil), terms.printed(value));
    terms.choose(is_null, nil, text)
}

fn on_text(terms: &mut Ir, name: &str, arguments: &[Id]) -> Option<Id> {
    Some(match (name, arguments) {
        ("Text", &[of]) => terms.printed(of),
        ("ToString", &[of]) => to_string(terms, of, "<nil>"),

        ("Reread", &[of]) => {
            let text = terms.apply(Function::ToYaml, &[of]);
            let readers = [(Kinds::LIST, Function::FromYamlArray), (Kinds::MAP, Function::FromYaml)];
            readers.into_iter().fold(of, |otherwise, (kind, reader)| {
                let (is_kind, read) = (terms.is(kind, of), terms.apply(reader, &[text]));
                terms.choose(is_kind, read, otherwise)
            })
        }
        ("Split", _) => {
            let parts = terms.apply(Function::Split, arguments);
            plain_map(terms, parts)
        }

        ("Scalar", &[of]) if !terms.kinds(of).may_be(STRING | Kinds::COLLECTION) => of,
        ("Scalar", &[of]) => {
            let text = if terms.is_constant(of) { terms.printed(of) } else { of };
            terms.apply(Function::Parse, &[text])
        }

        ("Printf", &[format, values]) => {
            let (format, mut values) =
                (terms.as_str(format)?.clone(), fixed_items(terms, values)?.into_iter());
            let (mut pieces, mut rest) = (Vec::new(), format.as_str());
            while let Some((before, after)) = rest.split_once('%') {
                let verb;
                (verb, rest) = after.split_at_checked(1)?;
                pieces.push(terms.str(before));
                pieces.push(match verb {
                    "%" => terms.str("%"),
                    "v" => to_string(terms, values.next()?, "<nil>"),
                    "s" => match values.next()? {
                        value if terms.kinds(value).within(STRING) => value,
                        value if terms.kinds(value).may_be(Kinds::NUMBER) => {
                            terms.raw(Head::Show(Style::String), &[value])
                        }
                        value => terms.apply_with(Function::Printf, &["%s"], &[value]),
                    },
                    _ => return None,
                });
            }
            pieces.push(terms.str(rest));
            terms.text(&pieces)
        }
        _ => return None,
    })
}

/// A Go struct or a map of one type as a map of any values, which is all that Sprig takes.
fn plain_map(terms: &mut Ir, value: Id) -> Id {
    let text = terms.apply(Function::ToJson, &[value]);
    terms.apply(Function::FromJson, &[text])
}

/// Runs the template text in `of`. A dot that differs in each round of a loop is only made if there is any.
fn run_text(terms: &mut Ir, function: Function, [of, context, known]: [Id; 3]) -> Id {
    let is_data =
        function == Function::TplYaml || function == Function::Render && !terms.kinds(of).may_be(STRING);
    let function = if is_data { Function::TplYaml } else { function };
    let context = lightened(terms, context, 0);
    let text = if terms.kinds(of) == STRING { of } else { terms.apply(Function::ToJson, &[of]) };
    let (has_action, run) =
        (terms.apply_with(Function::Contains, &["{{"], &[text]), terms.call(function, &[of, context, known]));
    if terms.free(context).is_empty() && terms.as_bool(has_action).is_none() {
        return run;
    }
    let is_yaml = if function == Function::Render { terms.is(STRING, of) } else { terms.bool(false) };
    let parsed = terms.apply(Function::Parse, &[of]);
    let plain = terms.choose(is_yaml, parsed, of);
    terms.choose(has_action, run, plain)
}

/// What only Helm, or cuechart's template engine, can do.
fn native(terms: &mut Ir, name: &str, arguments: &[Id], depth: u32) -> Option<Id> {
    Some(match (name, arguments) {
        ("Serves", &[_, apis]) if terms.path(apis).is_some() => {
            terms.raw(Head::Call(Function::Serves), arguments)
        }
        ("Serves", _) => terms.apply(Function::Has, arguments),
        ("Tpl", &[text, context, known]) => run_text(terms, Function::Tpl, [text, context, known]),
        ("TplYaml", &[of, context, known]) => run_text(terms, Function::TplYaml, [of, context, known]),
        ("Render", &[of, context, known]) => run_text(terms, Function::Render, [of, context, known]),
        ("Include", &[template, context]) => {
            let context = lightened(terms, context, 0);
            let text = terms.raw(Head::Call(Function::Include), &[template, context]);
            // Helm would take these out only at the very end, after the text has been parsed.
            terms.apply_with(Function::Replace, &[cuechart_helm::NO_VALUE, ""], &[text])
        }
        ("Lookup", _) => call_by_name(terms, Function::Lookup, arguments.to_vec(), depth)?,
        ("Splitn", _) => call_by_name(terms, Function::Splitn, arguments.to_vec(), depth)?,
        ("Now", &[layout]) => {
            let now = terms.raw(Head::Call(Function::Now), &[]);
            terms.raw(Head::Call(Function::Date), &[layout, now])
        }
        ("Later", &[layout, duration]) => {
            let (now, zone) = (terms.raw(Head::Call(Function::Now), &[]), terms.str("UTC"));
            let time = terms.raw(Head::Call(Function::DateModify), &[duration, now]);
            terms.raw(Head::Call(Function::DateInZone), &[layout, time, zone])
        }
        ("Native" | "Draw", &[function, values, id]) => {
            let (name, values) = (terms.as_str(function)?.clone(), fixed_items(terms, values)?);
            let function = Function::called(&name)?;
            (function == Function::Glob || cuechart_helm::library().get(&name).is_some()).then_some(())?;
            let result = call_by_name(terms, function, values, depth)?;
            if terms.is_empty(id) { result } else { terms.raw(Head::Call(Function::Once), &[id, result]) }
        }
        _ => return None,
    })
}

/// A call of any of Helm's functions, with the arguments that `helm.Native` takes.
fn call_by_name(terms: &mut Ir, function: Function, mut values: Vec<Id>, depth: u32) -> Option<Id> {
    match (function, &values[..]) {
        (Function::Glob, &[pattern, files]) => {
            let all = terms.input(Input::Files);
            let matches = terms.raw(Head::Call(Function::Glob), &[pattern, all]);
            let matches = plain_map(terms, matches);
            let names = terms.apply(Function::Keys, &[matches]);
            return on_data(terms, "Pick", &[files, names], depth);
        }
        (Function::Omit, _) => return on_data(terms, "Omit", &values, depth),
        (Function::Pick, _) => return on_data(terms, "Pick", &values, depth),
        (Function::Without, _) => return on_data(terms, "Without", &values, depth),
        // Helm's own would change the first map.
        (Function::Merge | Function::MergeOverwrite, _) => {
            let (all, maps) = (
                if function == Function::Merge { Function::MergeAll } else { Function::MergeOverwriteAll },
                terms.list(&values),
            );
            return Some(terms.apply(all, &[maps]));
        }
        (Function::Glob | Function::Include | Function::Fail, _) => return None,
        _ if function.signature().parameters.is_some() && values.is_empty() => return None,
        _ => {}
    }
    // A package hands any number to `%f` as a float, as Helm does one from a file.
    let format =
        values.first().and_then(|&format| terms.as_str(format)).filter(|_| function == Function::Printf);
    let takes_floats = format.is_some_and(|format| format.ends_with(['e', 'f']));
    for value in values.iter_mut().filter(|_| function != Function::ToRawJson) {
        if takes_floats {
            let (is_number, float) =
                (terms.is(Kinds::NUMBER, *value), terms.apply(Function::Float64, &[*value]));
            *value = terms.choose(is_number, float, *value);
        } else if terms.kinds(*value) - Kinds::NULL == Kinds::INT {
            *value = terms.go_int(*value);
        }
    }
    if matches!(function, Function::GenSignedCert | Function::GenSignedCertWithKey) {
        let authority = *values.get(4)?;
        let parts = ["Cert", "Key"].map(|key| {
            let part = terms.field(authority, key);
            terms.apply(Function::B64enc, &[part])
        });
        values[4] = terms.raw(Head::Call(Function::BuildCustomCert), &parts);
    }
    let result = terms.raw(Head::Call(function), &values);
    let is_certificate =
        function == Function::BuildCustomCert || function.is_random() && terms.kinds(result) == Kinds::MAP;
    Some(if is_certificate || function == Function::Splitn { plain_map(terms, result) } else { result })
}
