//! The functions of `cuechart.dev/helm`, most of which are Helm's own again.

use cuechart_data::{Kinds, Span};

use super::context::dot;
use super::{Evaluator, Label, Vertex};
use crate::term::{Head, Id, Monoid, Terms};

const STRING: Kinds = Kinds::STRING;

/// The parameters of a function that is one of Helm's with the same name, and its result. Those with
/// a `#` are whole numbers.
fn counterpart(name: &str) -> Option<(&'static [&'static str], Kinds)> {
    Some(match name {
        "Title" | "Base" | "B64enc" | "B64dec" | "Sha1sum" | "Sha256sum" => (&["s"], STRING),
        "FromYaml" | "FromJson" => (&["s"], Kinds::MAP),
        "FromYamlArray" | "FromJsonArray" => (&["s"], Kinds::LIST),
        "ToYaml" | "ToJson" => (&["of"], STRING),
        "Uniq" | "Compact" | "SortAlpha" | "Rest" | "Initial" => (&["of"], Kinds::LIST),
        "Last" => (&["of"], Kinds::ANY),
        "Int" => (&["of"], Kinds::INT),
        "Float64" => (&["of"], Kinds::NUMBER),
        "Until" => (&["#n"], Kinds::LIST),
        "Max" | "Min" => (&["a", "b"], Kinds::INT),
        "Addf" | "Subf" | "Mulf" | "Divf" => (&["a", "b"], Kinds::NUMBER),
        "SemverCompare" => (&["constraint", "version"], Kinds::BOOL),
        "Trunc" => (&["#n", "s"], STRING),
        "Substr" => (&["#start", "#end", "s"], STRING),
        "RegexFind" => (&["pattern", "s"], STRING),
        "RegexSplit" => (&["pattern", "s", "#n"], Kinds::LIST),
        _ => return None,
    })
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
        if let Some((parameters, kinds)) = counterpart(name) {
            let mut arguments = Vec::new();
            for parameter in parameters {
                let value = self.argument(call, parameter.trim_start_matches('#'));
                arguments.push(if parameter.starts_with('#') { self.terms.as_go_int(value) } else { value });
            }
            return Some(self.terms.call(&(name[..1].to_lowercase() + &name[1..]), kinds, &arguments));
        }
        let parameters: &[&str] = match name {
            "KindOf" | "Truthy" | "Map" | "List" | "Prune" | "Keys" | "Entries" | "Values" | "Len"
            | "Text" | "ToString" | "Scalar" => &["of"],
            "Clip" | "Strip" | "Parse" | "ParseAll" | "Semver" => &["s"],
            "Overlay" | "Merge" | "MergeOverwrite" => &["maps"],
            "Splice" => &["parts"],
            "Omit" | "Pick" => &["of", "keys"],
            "Without" => &["of", "items"],
            "Join" => &["separator", "of"],
            "Split" => &["separator", "s"],
            "Printf" => &["format", "args"],
            "Serves" => &["api", "apis"],
            "Subchart" => &["own", "global"],
            "Tpl" => &["text", "context", "known"],
            "TplYaml" | "Render" => &["of", "context", "known"],
            "Include" => &["name", "context"],
            "Native" => &["function", "args", "id"],
            _ => return None,
        };
        let arguments: Vec<Id> = parameters.iter().map(|parameter| self.argument(call, parameter)).collect();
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
pub fn subchart_values(terms: &mut Terms, own: Id, global: Id) -> Id {
    let (key, inherited) = (terms.str("global"), terms.field(own, "global"));
    let maps = terms.list(&[inherited, global]);
    let merged = terms.runtime("mergeOverwrite", Kinds::MAP, &[maps]);
    let pieces = [terms.filter(own, &[key], false), terms.entry(key, merged)];
    terms.join(Monoid::Map, &pieces)
}

/// The items of a list, if there is a fixed number of them.
fn fixed_items(terms: &Terms, list: Id) -> Option<Vec<Id>> {
    terms
        .pieces(Monoid::List, list)
        .into_iter()
        .map(|item| (*terms.head(item) == Head::Item).then(|| terms.arg(item, 0)))
        .collect()
}

fn as_list(terms: &mut Terms, value: Id) -> Id {
    let (is_list, empty) = (terms.is(Kinds::LIST, value), terms.empty(Monoid::List));
    match terms.as_bool(is_list) {
        Some(is_list) => {
            if is_list {
                value
            } else {
                empty
            }
        }
        None => terms.raw(Head::AsList, &[value]),
    }
}

/// What `range` visits: a collection, the numbers below a count, or nothing.
fn rangeable(terms: &mut Terms, value: Id) -> Id {
    if terms.kinds(value).within(Kinds::COLLECTION | Kinds::NULL) {
        return value;
    }
    let (count, zero, null) = (terms.as_go_int(value), terms.int(0), terms.null());
    let count = terms.call("max", Kinds::INT, &[count, zero]);
    let count = terms.as_go_int(count);
    let (numbers, is_number) = (terms.call("until", Kinds::LIST, &[count]), terms.is(Kinds::NUMBER, value));
    let (otherwise, is_collection) =
        (terms.choose(is_number, numbers, null), terms.is(Kinds::COLLECTION, value));
    terms.choose(is_collection, value, otherwise)
}

/// Whether a value is not empty, where a field that holds null does not count.
fn truthy(terms: &mut Terms, value: Id) -> Id {
    let args = terms.args(value);
    match terms.head(value) {
        Head::Entry => terms.is_set(args[1]),
        Head::AsMap if terms.kinds(args[0]).within(Kinds::MAP | Kinds::NULL) => truthy(terms, args[0]),
        Head::Join(Monoid::Map) => {
            let each: Vec<Id> = args.iter().map(|&piece| truthy(terms, piece)).collect();
            terms.or(&each)
        }
        Head::If if terms.is_empty(args[2]) => {
            let then = truthy(terms, args[1]);
            terms.and(&[args[0], then])
        }
        _ => terms.truthy(value),
    }
}

fn on_data(terms: &mut Terms, name: &str, arguments: &[Id], depth: u32) -> Option<Id> {
    Some(match (name, arguments) {
        ("Truthy", &[of]) => truthy(terms, of),
        ("Map", &[of]) => terms.as_map(of),
        ("List", &[of]) => as_list(terms, of),
        // Helm has taken the deleted defaults out of its own values.
        ("Prune", &[of]) if terms.is_input(of) => of,
        ("Prune", &[of]) => terms.runtime("prune", terms.kinds(of), &[of]),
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
                terms.call_with("kindIs", Kinds::BOOL, &["int64"], &[of])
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
            let map = terms.as_map(of);
            let keys = terms.call("keys", Kinds::LIST, &[map]);
            terms.call("sortAlpha", Kinds::LIST, &[keys])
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
            let (has_length, length, zero) = (
                terms.is(Kinds::COLLECTION | STRING, of),
                terms.call("len", Kinds::INT, &[of]),
                terms.int(0),
            );
            terms.choose(has_length, length, zero)
        }
        ("Overlay", &[maps]) => terms.flat_map(Monoid::Map, maps, depth, &|_, map, _| map),
        ("Splice", &[parts]) => {
            let marks = terms.flat_map(Monoid::List, parts, depth, &|terms, part, _| {
                let (is_list, mark) = (terms.is(Kinds::LIST, part), terms.item(part));
                terms.when(Monoid::List, is_list, mark)
            });
            let list = terms.flat_map(Monoid::List, parts, depth, &|terms, part, _| as_list(terms, part));
            let (is_list, map) = (terms.truthy(marks), on_data(terms, "Overlay", arguments, depth)?);
            terms.choose(is_list, list, map)
        }
        ("Merge", &[maps]) => terms.runtime("merge", Kinds::MAP, &[maps]),
        ("MergeOverwrite", &[maps]) => terms.runtime("mergeOverwrite", Kinds::MAP, &[maps]),
        ("Subchart", &[own, global]) => subchart_values(terms, own, global),
        ("Omit" | "Pick", &[of, keys]) if terms.is_constant(keys) => {
            terms.filter(of, &fixed_items(terms, keys)?, name == "Pick")
        }
        ("Omit" | "Pick", &[of, keys]) => {
            let map = terms.as_map(of);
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

fn to_string(terms: &mut Terms, value: Id, nil: &str) -> Id {
    let (is_null, nil, text) = (terms.is(Kinds::NULL, value), terms.str(nil), terms.show(value));
    terms.choose(is_null, nil, text)
}

fn on_text(terms: &mut Terms, name: &str, arguments: &[Id]) -> Option<Id> {
    Some(match (name, arguments) {
        ("Text", &[of]) => terms.show(of),
        ("ToString", &[of]) => to_string(terms, of, "<nil>"),
        ("Join", _) => terms.runtime("join", STRING, arguments),
        ("Split", _) => {
            let parts = terms.call("split", Kinds::MAP, arguments);
            plain_map(terms, parts)
        }
        ("Clip", _) => terms.runtime("clip", STRING, arguments),
        ("Strip", _) => terms.runtime("strip", STRING, arguments),
        ("Scalar", &[of]) if !terms.kinds(of).may_be(STRING | Kinds::COLLECTION) => of,
        ("Scalar" | "Parse", _) => terms.runtime("parse", Kinds::ANY, arguments),
        ("ParseAll", _) => terms.runtime("parseAll", Kinds::LIST, arguments),
        ("Semver", _) => terms.runtime("semver", Kinds::MAP, arguments),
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
                            terms.runtime("percentS", STRING, &[value])
                        }
                        value => terms.call_with("printf", STRING, &["%s"], &[value]),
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
fn plain_map(terms: &mut Terms, value: Id) -> Id {
    let text = terms.call("toJson", STRING, &[value]);
    terms.call("fromJson", Kinds::MAP, &[text])
}

/// Whether a value has template text anywhere. Only then is it worth making a dot.
fn has_action(terms: &mut Terms, value: Id) -> Id {
    let text = if terms.kinds(value) == STRING { value } else { terms.call("toJson", STRING, &[value]) };
    terms.call_with("contains", Kinds::BOOL, &["{{"], &[text])
}

/// What only Helm, or cuechart's template engine, can do.
fn native(terms: &mut Terms, name: &str, arguments: &[Id], depth: u32) -> Option<Id> {
    let call = |terms: &mut Terms, name: &str, kinds: Kinds, arguments: &[Id]| {
        terms.raw(Head::Call(name.into(), kinds), arguments)
    };
    Some(match (name, arguments) {
        ("Serves", &[api, apis]) if terms.path(apis).is_some() => {
            call(terms, "$.Capabilities.APIVersions.Has", Kinds::BOOL, &[api])
        }
        ("Serves", &[api, apis]) => terms.call("has", Kinds::BOOL, &[api, apis]),
        ("Tpl" | "TplYaml", &[of, ..])
            if terms.value(of).is_some_and(|of| !cuechart_data::json::to_string(&of).contains("{{")) =>
        {
            of
        }
        ("Tpl", &[text, context, known]) => {
            let (has_result, result) = (terms.has(known, text), terms.get(known, text));
            let (result, dot) = (terms.show(result), dot(terms, context));
            let run = call(terms, "tpl", STRING, &[text, dot]);
            let (run, has_action) = (terms.choose(has_result, result, run), has_action(terms, text));
            terms.choose(has_action, run, text)
        }
        ("TplYaml" | "Render", &[of, context, known]) => {
            let is_data = name == "TplYaml" || !terms.kinds(of).may_be(STRING);
            let kinds = if terms.kinds(of).may_be(STRING) { Kinds::ANY } else { terms.kinds(of) };
            let arguments = [of, dot(terms, context), known];
            let run = terms.runtime(
                if is_data { "tplYaml" } else { "render" },
                kinds,
                &arguments[..if terms.is_empty(known) { 2 } else { 3 }],
            );
            let (is_text, parsed) = (terms.is(STRING, of), terms.runtime("parse", Kinds::ANY, &[of]));
            let plain = if is_data { of } else { terms.choose(is_text, parsed, of) };
            let has_action = has_action(terms, of);
            terms.choose(has_action, run, plain)
        }
        ("Include", &[template, context]) => {
            let dot = dot(terms, context);
            call(terms, "include", STRING, &[template, dot])
        }
        ("Native", &[function, values, _]) if terms.as_str(function)? == "glob" => {
            let [pattern, files] = fixed_items(terms, values)?[..] else { return None };
            let matches = call(terms, "$.Files.Glob", Kinds::ANY, &[pattern]);
            let matches = plain_map(terms, matches);
            let names = terms.call("keys", Kinds::LIST, &[matches]);
            on_data(terms, "Pick", &[files, names], depth)?
        }
        ("Native", &[function, values, id]) => {
            let (function, mut values) = (terms.as_str(function)?.clone(), fixed_items(terms, values)?);
            cuechart_helm::library().get(&function)?;
            for value in values.iter_mut().filter(|_| function != "toRawJson") {
                *value = if terms.kinds(*value) - Kinds::NULL == Kinds::INT {
                    terms.as_go_int(*value)
                } else {
                    *value
                };
            }
            if function.starts_with("genSignedCert") {
                let authority = *values.get(4)?;
                let parts = ["Cert", "Key"].map(|key| {
                    let part = terms.field(authority, key);
                    terms.call("b64enc", STRING, &[part])
                });
                values[4] = call(terms, "buildCustomCert", Kinds::ANY, &parts);
            }
            let mut result = call(terms, &function, Kinds::ANY, &values);
            if function.contains("Cert") || function.starts_with("genCA") || function == "splitn" {
                result = plain_map(terms, result);
            }
            if terms.is_empty(id) { result } else { terms.raw(Head::Draw, &[id, result]) }
        }
        _ => return None,
    })
}
