//! The template functions that have a counterpart in CUE, and what they take and give.
//!
//! A function that is not listed still converts: it becomes a call of the native engine.

use cuechart_data::Kinds;

pub struct Function {
    /// In the template's order. The names are those of the `helm` library's fields.
    pub parameters: &'static [(&'static str, Takes)],
    pub result: Kinds,
    pub target: Target,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Takes {
    Text,
    Number,
    List,
    Map,
    /// Anything, all of which may show in the result.
    Data,
    /// Anything that converts to a number.
    Numeric,
    /// The dot of a template, of which an unknown part is read.
    Context,
}

#[derive(Clone, Copy)]
pub enum Target {
    /// The function of the `helm` library with the same name, capitalised.
    Library,
    /// A function of CUE's standard library: its package, its name, and the arguments in its order.
    Builtin(&'static str, &'static str, &'static [usize]),
    Operator(&'static str),
}

pub fn find(name: &str) -> Option<Function> {
    use Takes::{Context, Data, List, Map, Number, Numeric, Text};
    use Target::{Builtin, Library, Operator};
    const STRING: Kinds = Kinds::STRING;
    const S: &[(&str, Takes)] = &[("s", Text)];
    const PART: &[(&str, Takes)] = &[("part", Text), ("s", Text)];
    const REPLACE: &[(&str, Takes)] = &[("pattern", Text), ("s", Text), ("with", Text)];
    const OF: &[(&str, Takes)] = &[("of", Data)];
    const ITEMS: &[(&str, Takes)] = &[("of", List)];
    const PAIR: &[(&str, Takes)] = &[("a", Number), ("b", Number)];

    let (parameters, result, target): (&[(&str, Takes)], Kinds, Target) = match name {
        "trim" => (S, STRING, Builtin("strings", "TrimSpace", &[0])),
        "upper" => (S, STRING, Builtin("strings", "ToUpper", &[0])),
        "lower" => (S, STRING, Builtin("strings", "ToLower", &[0])),
        "quote" => (S, STRING, Builtin("strconv", "Quote", &[0])),
        "trimAll" => (PART, STRING, Builtin("strings", "Trim", &[1, 0])),
        "trimPrefix" => (PART, STRING, Builtin("strings", "TrimPrefix", &[1, 0])),
        "trimSuffix" => (PART, STRING, Builtin("strings", "TrimSuffix", &[1, 0])),
        "contains" => (PART, Kinds::BOOL, Builtin("strings", "Contains", &[1, 0])),
        "hasPrefix" => (PART, Kinds::BOOL, Builtin("strings", "HasPrefix", &[1, 0])),
        "hasSuffix" => (PART, Kinds::BOOL, Builtin("strings", "HasSuffix", &[1, 0])),
        "splitList" => (PART, Kinds::LIST, Builtin("strings", "Split", &[1, 0])),
        "replace" => {
            (&[("old", Text), ("new", Text), ("s", Text)], STRING, Builtin("strings", "Replace", &[2, 0, 1]))
        }
        "repeat" => (&[("n", Number), ("s", Text)], STRING, Builtin("strings", "Repeat", &[1, 0])),
        "regexMatch" => (PART, Kinds::BOOL, Builtin("regexp", "Match", &[0, 1])),
        "regexReplaceAll" => (REPLACE, STRING, Builtin("regexp", "ReplaceAll", &[0, 1, 2])),
        "regexReplaceAllLiteral" => (REPLACE, STRING, Builtin("regexp", "ReplaceAllLiteral", &[0, 1, 2])),
        "floor" => (&[("of", Number)], Kinds::INT, Builtin("math", "Floor", &[0])),
        "ceil" => (&[("of", Number)], Kinds::INT, Builtin("math", "Ceil", &[0])),
        "reverse" => (ITEMS, Kinds::LIST, Builtin("list", "Reverse", &[0])),
        "serves" => (&[("api", Text), ("apis", List)], Kinds::BOOL, Library),
        "has" => (&[("item", Data), ("of", List)], Kinds::BOOL, Builtin("list", "Contains", &[1, 0])),
        "fail" => (S, Kinds::ANY, Builtin("", "error", &[0])),
        "div" => (PAIR, Kinds::INT, Builtin("", "quo", &[0, 1])),
        "mod" => (PAIR, Kinds::INT, Builtin("", "rem", &[0, 1])),
        "add" => (PAIR, Kinds::INT, Operator("+")),
        "sub" => (PAIR, Kinds::INT, Operator("-")),
        "mul" => (PAIR, Kinds::INT, Operator("*")),
        "lt" => (PAIR, Kinds::BOOL, Operator("<")),
        "le" => (PAIR, Kinds::BOOL, Operator("<=")),
        "gt" => (PAIR, Kinds::BOOL, Operator(">")),
        "ge" => (PAIR, Kinds::BOOL, Operator(">=")),
        "max" | "min" => (PAIR, Kinds::INT, Library),
        "addf" | "subf" | "mulf" | "divf" => (PAIR, Kinds::NUMBER, Library),
        "int" => (&[("of", Numeric)], Kinds::INT, Library),
        "float64" => (&[("of", Numeric)], Kinds::NUMBER, Library),
        "until" => (&[("n", Number)], Kinds::LIST, Library),
        "trunc" => (&[("n", Number), ("s", Text)], STRING, Library),
        "substr" => (&[("start", Number), ("end", Number), ("s", Text)], STRING, Library),
        "b64enc" | "b64dec" | "sha256sum" | "sha1sum" | "title" | "base" | "clip" | "strip" => {
            (S, STRING, Library)
        }
        "regexFind" => (&[("pattern", Text), ("s", Text)], STRING, Library),
        "regexSplit" => (&[("pattern", Text), ("s", Text), ("n", Number)], Kinds::LIST, Library),
        "split" => (&[("separator", Text), ("s", Text)], Kinds::MAP, Library),
        "semverCompare" => (&[("constraint", Text), ("version", Text)], Kinds::BOOL, Library),
        "semver" => (S, Kinds::MAP, Library),
        "join" => (&[("separator", Text), ("of", Data)], STRING, Library),
        "toYaml" | "toJson" | "kindOf" | "typeOf" => (OF, STRING, Library),
        "prune" => (&[("of", Data), ("defaults", Context)], Kinds::ANY, Library),
        "len" => (OF, Kinds::INT, Library),
        "parse" => (S, Kinds::ANY, Library),
        "fromYaml" | "fromJson" => (S, Kinds::MAP, Library),
        "fromYamlArray" | "fromJsonArray" => (S, Kinds::LIST, Library),
        "parseAll" => (S, Kinds::LIST, Library),
        "uniq" | "compact" | "sortAlpha" | "rest" | "initial" => (ITEMS, Kinds::LIST, Library),
        "last" => (ITEMS, Kinds::ANY, Library),
        "without" => (&[("of", List), ("items", List)], Kinds::LIST, Library),
        "keys" | "values" => (&[("of", Map)], Kinds::LIST, Library),
        "omit" | "pick" => (&[("of", Map), ("keys", List)], Kinds::MAP, Library),
        "merge" | "mergeOverwrite" => (&[("into", Map), ("from", Map)], Kinds::MAP, Library),
        "tpl" => (&[("text", Text), ("context", Context), ("known", Context)], STRING, Library),
        "tplYaml" | "render" => {
            (&[("of", Data), ("context", Context), ("known", Context)], Kinds::ANY, Library)
        }
        "include" => (&[("name", Text), ("context", Data)], STRING, Library),
        _ => return None,
    };
    Some(Function { parameters, result, target })
}

pub fn result(name: &str) -> Kinds {
    match name {
        "randInt" => Kinds::INT,
        "lookup" | "glob" | "genCA" | "genSignedCert" | "genSelfSignedCert" => Kinds::MAP,
        "date" | "dateInZone" | "snakecase" | "camelcase" | "kebabcase" | "toPrettyJson" | "toRawJson"
        | "toToml" | "toYamlPretty" | "printf" | "nospace" | "untitle" | "uuidv4" | "htpasswd" | "bcrypt"
        | "shuffle" | "genPrivateKey" | "adler32sum" | "sha512sum" | "urlquery" | "dir" | "indent" => {
            Kinds::STRING
        }
        _ if name.starts_with("rand") => Kinds::STRING,
        _ => find(name).map_or(Kinds::ANY, |function| function.result),
    }
}

/// Whether two calls with the same arguments may differ.
pub fn is_impure(name: &str) -> bool {
    is_random(name) || matches!(name, "now" | "ago" | "lookup" | "getHostByName" | "include")
}

pub fn is_random(name: &str) -> bool {
    name.starts_with("rand")
        || name.starts_with("gen")
        || matches!(name, "uuidv4" | "shuffle" | "htpasswd" | "bcrypt" | "encryptAES")
}

pub fn runs_tpl(name: &str) -> bool {
    matches!(name, "tpl" | "tplYaml" | "render")
}

/// `mustMerge` differs from `merge` only in how it fails.
pub fn plain_name(name: &str) -> String {
    match name.strip_prefix("must").filter(|rest| rest.starts_with(|c: char| c.is_ascii_uppercase())) {
        Some(rest) => rest[..1].to_lowercase() + &rest[1..],
        None => name.to_owned(),
    }
}

/// Which of its arguments' dicts a function's result may be or hold, so that a write to one shows in both.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sharing {
    /// None.
    Nothing,
    /// It is one of the arguments.
    Argument,
    /// It is a part of an argument.
    Part,
    /// It is a new map or list of arguments, or of their parts.
    Parts,
}

pub fn sharing(name: &str) -> Sharing {
    match name {
        "default" | "coalesce" | "ternary" | "required" | "and" | "or" => Sharing::Argument,
        "first" | "last" | "dig" | "get" | "index" => Sharing::Part,
        "omit" | "pick" | "merge" | "mergeOverwrite" | "values" | "pluck" | "list" | "tuple" | "concat"
        | "append" | "push" | "prepend" | "rest" | "initial" | "reverse" | "uniq" | "compact" | "without"
        | "slice" | "chunk" => Sharing::Parts,
        _ => Sharing::Nothing,
    }
}
