//! CUE's standard library, in terms of Helm's functions.

use cuechart_data::Kinds;
use cuechart_term::{Function, Head, Id, Ir, Monoid};

use super::Evaluator;
use crate::go::Go;

const STRING: Kinds = Kinds::STRING;

/// A function that Helm has too: which it is there, and the order of its arguments.
fn counterpart(name: &str) -> Option<(Function, &'static [usize])> {
    Some(match name {
        "strings.TrimSpace" => (Function::Trim, &[0]),
        "strings.ToUpper" => (Function::Upper, &[0]),
        "strings.ToLower" => (Function::Lower, &[0]),
        "strings.ToTitle" => (Function::Title, &[0]),
        "strings.ToCamel" => (Function::Untitle, &[0]),
        "strings.Trim" => (Function::TrimAll, &[1, 0]),
        "strings.TrimPrefix" => (Function::TrimPrefix, &[1, 0]),
        "strings.TrimSuffix" => (Function::TrimSuffix, &[1, 0]),
        "strings.Contains" => (Function::Contains, &[1, 0]),
        "strings.HasPrefix" => (Function::HasPrefix, &[1, 0]),
        "strings.HasSuffix" => (Function::HasSuffix, &[1, 0]),
        "strings.Split" => (Function::SplitList, &[1, 0]),
        "strconv.Quote" => (Function::Quote, &[0]),
        "strconv.FormatBool" => (Function::ToString, &[0]),
        "regexp.Match" => (Function::RegexMatch, &[0, 1]),
        "regexp.ReplaceAll" => (Function::RegexReplaceAll, &[0, 1, 2]),
        "regexp.ReplaceAllLiteral" => (Function::RegexReplaceAllLiteral, &[0, 1, 2]),
        "regexp.QuoteMeta" => (Function::RegexQuoteMeta, &[0]),
        "list.Reverse" => (Function::Reverse, &[0]),
        "list.SortStrings" => (Function::SortAlpha, &[0]),
        "math.Floor" => (Function::Floor, &[0]),
        "math.Ceil" => (Function::Ceil, &[0]),
        "math.Trunc" => (Function::Int64, &[0]),
        "quo" => (Function::Div, &[0, 1]),
        "rem" => (Function::Mod, &[0, 1]),
        "len" => (Function::Len, &[0]),
        _ => return None,
    })
}

impl Evaluator<'_> {
    /// The result of a call; `None` if no template can make it.
    pub(super) fn standard(&mut self, name: &str, arguments: &[Id], depth: u32) -> Option<Id> {
        // Bytes have no form as data, so what makes them is never folded.
        if let Some(result) =
            bytes(&mut self.terms, name, arguments).or_else(|| self.fold_call(name, arguments))
        {
            return Some(result);
        }
        if let Some((function, order)) = counterpart(name).filter(|(_, order)| order.len() == arguments.len())
        {
            let arguments: Vec<Id> = order.iter().map(|&position| arguments[position]).collect();
            return Some(self.terms.apply(function, &arguments));
        }
        self.parsing(name, arguments)
            .or_else(|| text(&mut self.terms, name, arguments, depth))
            .or_else(|| self.on_lists(name, arguments, depth))
            .or_else(|| numbers(&mut self.terms, name, arguments))
    }

    /// Whether a value passes a validator; `None` if no template can tell.
    pub(super) fn validate(&mut self, name: &str, value: Id, arguments: &[Id]) -> Option<Id> {
        if let ("or", &[options]) = (name, arguments) {
            return Some(self.terms.contains(options, value, u32::MAX / 2));
        }
        // The loops that a validator makes are closed, so any depth that is not in use will do.
        let result = self.standard(name, &[&[value], arguments].concat(), u32::MAX / 2)?;
        (self.terms.kinds(result) == Kinds::BOOL).then_some(result)
    }

    /// The functions that fail on some text.
    fn parsing(&mut self, name: &str, arguments: &[Id]) -> Option<Id> {
        let terms = &mut self.terms;
        let (result, pattern, text) = match (name, arguments) {
            ("strconv.Atoi", &[text]) => {
                (terms.apply(Function::Atoi, &[text]), terms.str("^[-+]?[0-9]+$"), text)
            }
            ("strconv.ParseInt", &[text, base, _]) if terms.as_int(base) == Some(10) => {
                return self.parsing("strconv.Atoi", &[text]);
            }
            ("strconv.ParseFloat", &[text, _]) => (
                terms.apply(Function::Float64, &[text]),
                terms.str(r"^[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?$"),
                text,
            ),
            ("strconv.ParseBool", &[text]) => {
                let is_true = terms.apply_with(Function::RegexMatch, &["^[1tT]"], &[text]);
                (is_true, terms.str("^([01tTfF]|true|True|TRUE|false|False|FALSE)$"), text)
            }
            ("regexp.Find", &[pattern, text]) => (terms.apply(Function::RegexFind, arguments), pattern, text),
            ("regexp.FindAll", &[pattern, text, count]) => {
                let count = terms.go_int(count);
                (terms.apply(Function::RegexFindAll, &[pattern, text, count]), pattern, text)
            }
            ("json.Unmarshal" | "yaml.Unmarshal", &[text]) => {
                return Some(terms.apply(Function::Parse, &[text]));
            }
            _ => return None,
        };
        self.needs.push(terms.apply(Function::RegexMatch, &[pattern, text]));
        Some(result)
    }

    pub(super) fn slice(&mut self, list: Id, low: Id, high: Id) -> Id {
        let ends = [self.terms.go_int(low), self.terms.go_int(high)];
        self.terms.apply(Function::Slice, &[list, ends[0], ends[1]])
    }

    fn on_lists(&mut self, name: &str, arguments: &[Id], depth: u32) -> Option<Id> {
        let terms = &mut self.terms;
        let length = |terms: &mut Ir, of: Id| terms.apply(Function::Len, &[of]);
        Some(match (name, arguments) {
            ("list.Concat", &[lists]) => terms.flat_map(Monoid::List, lists, depth, &|_, list, _| list),
            ("list.FlattenN", &[lists, levels]) if terms.as_int(levels) == Some(1) => {
                terms.flat_map(Monoid::List, lists, depth, &|terms, part, _| {
                    let (is_list, item) = (terms.is(Kinds::LIST, part), terms.item(part));
                    terms.choose(is_list, part, item)
                })
            }
            ("list.Contains", &[list, item]) => terms.contains(list, item, depth),
            ("list.Repeat", &[list, count]) => {
                let count = terms.go_int(count);
                let rounds = terms.apply(Function::Until, &[count]);
                terms.flat_map(Monoid::List, rounds, depth, &|_, _, _| list)
            }
            ("list.Range", _)
                if arguments.len() == 3
                    && arguments.iter().all(|&end| terms.kinds(end).within(Kinds::INT | Kinds::NULL)) =>
            {
                let arguments: Vec<Id> = arguments.iter().map(|&end| terms.go_int(end)).collect();
                terms.apply(Function::UntilStep, &arguments)
            }
            ("list.Slice", &[list, low, high]) => self.slice(list, low, high),
            ("list.Take" | "list.Drop", &[list, count]) => {
                let (zero, end) = (terms.int(0), length(terms, list));
                let cut = terms.apply(Function::Min, &[count, end]);
                if name == "list.Take" { self.slice(list, zero, cut) } else { self.slice(list, cut, end) }
            }
            ("list.Ascending" | "list.Descending", &[list]) => {
                let sorted = match terms.element_kinds(list) {
                    STRING => terms.apply(Function::SortAlpha, &[list]),
                    _ => terms.apply(Function::Sort, &[list]),
                };
                if name == "list.Ascending" { sorted } else { terms.apply(Function::Reverse, &[sorted]) }
            }
            ("list.Sum" | "list.Product" | "list.Max" | "list.Min", &[list]) => {
                let operation = terms.str(&name["list.".len()..].to_lowercase());
                terms.apply(Function::Reduce, &[operation, list])
            }
            ("list.UniqueItems", &[list]) => {
                let distinct = terms.apply(Function::Uniq, &[list]);
                let lengths = [length(terms, distinct), length(terms, list)];
                terms.equal(lengths[0], lengths[1])
            }
            (
                "list.MinItems" | "list.MaxItems" | "struct.MinFields" | "struct.MaxFields",
                &[collection, limit],
            ) => {
                let length = length(terms, collection);
                terms.compare(if name.contains("Min") { Function::Ge } else { Function::Le }, length, limit)
            }
            _ => return None,
        })
    }
}

/// Digests and encodings. A digest is held as a call that only an encoding can use.
fn bytes(terms: &mut Ir, name: &str, arguments: &[Id]) -> Option<Id> {
    let digest = |terms: &mut Ir, function: Function, text: Id| {
        let hex = terms.apply(function, &[text]);
        terms.apply(Function::Unhex, &[hex])
    };
    Some(match (name, arguments) {
        ("sha1.Sum", &[text]) => digest(terms, Function::Sha1sum, text),
        ("sha256.Sum256", &[text]) => digest(terms, Function::Sha256sum, text),
        ("sha512.Sum512", &[text]) => digest(terms, Function::Sha512sum, text),
        ("hex.Encode", &[bytes]) if *terms.head(bytes) == Head::Call(Function::Unhex) => terms.arg(bytes, 0),
        ("hex.Encode", &[bytes]) if !terms.is_constant(bytes) => {
            terms.apply_with(Function::Printf, &["%x"], &[bytes])
        }
        ("hex.Decode", &[hex]) => terms.apply(Function::Unhex, &[hex]),
        ("base64.Encode", &[_, bytes]) => terms.apply(Function::B64enc, &[bytes]),
        ("base64.Decode", &[_, text]) => terms.apply(Function::B64dec, &[text]),
        ("uuid.SHA1", &[space, text]) if !terms.is_constant(text) => {
            terms.apply(Function::Uuidv5, &[space, text])
        }
        _ => return None,
    })
}

fn text(terms: &mut Ir, name: &str, arguments: &[Id], depth: u32) -> Option<Id> {
    let letters = |terms: &mut Ir, text: Id| terms.apply_with(Function::SplitList, &[""], &[text]);
    let class = |terms: &Ir, set: Id| {
        Some(format!(
            "[{}]",
            terms.as_str(set)?.chars().map(|c| format!("\\x{{{:x}}}", u32::from(c))).collect::<String>()
        ))
    };
    Some(match (name, arguments) {
        ("strings.Join", &[list, separator]) => terms.joined(list, separator, depth),
        ("strings.Replace", &[text, old, new, count]) if terms.as_int(count)? < 0 => {
            terms.apply(Function::Replace, &[old, new, text])
        }
        ("strings.Replace", &[text, old, new, count]) => {
            let count = terms.int(terms.as_int(count)?.saturating_add(1));
            let parts = self::text(terms, "strings.SplitN", &[text, old, count], depth)?;
            terms.apply(Function::Join, &[new, parts])
        }
        ("strings.SplitN", &[text, separator, count]) => {
            let (pattern, count) = (terms.apply(Function::RegexQuoteMeta, &[separator]), terms.go_int(count));
            terms.apply(Function::RegexSplit, &[pattern, text, count])
        }
        ("strings.Repeat", &[text, count]) => {
            let count = terms.go_int(count);
            terms.apply(Function::Repeat, &[count, text])
        }
        ("strings.TrimLeft" | "strings.TrimRight", &[text, set]) => {
            let (class, nothing) = (class(terms, set)?, terms.str(""));
            let pattern = if name.ends_with("Left") { format!("^{class}+") } else { format!("{class}+$") };
            terms.apply_with(Function::RegexReplaceAll, &[&pattern], &[text, nothing])
        }
        ("strings.ContainsAny", &[text, set]) => {
            terms.apply_with(Function::RegexMatch, &[&class(terms, set)?], &[text])
        }
        ("strings.Fields", &[text]) => {
            let all = terms.int(-1);
            terms.apply_with(Function::RegexFindAll, &[r"\S+"], &[text, all])
        }
        ("strings.Count" | "strings.Index", &[text, part]) => {
            let (parts, minus_one) = (terms.apply(Function::SplitList, &[part, text]), terms.int(-1));
            let counted =
                if name == "strings.Count" { parts } else { terms.apply(Function::First, &[parts]) };
            let (length, is_found) =
                (terms.apply(Function::Len, &[counted]), terms.apply(Function::Contains, &[part, text]));
            if name == "strings.Count" {
                terms.arithmetic(Function::Add, length, minus_one)
            } else {
                terms.choose(is_found, length, minus_one)
            }
        }
        ("strings.MinRunes" | "strings.MaxRunes", &[text, limit]) => {
            let letters = letters(terms, text);
            let length = terms.apply(Function::Len, &[letters]);
            terms.compare(if name.contains("Min") { Function::Ge } else { Function::Le }, length, limit)
        }
        ("strings.SliceRunes", &[text, low, high]) => {
            let parts = [letters(terms, text), terms.go_int(low), terms.go_int(high)];
            let slice = terms.apply(Function::Slice, &parts);
            terms.apply_with(Function::Join, &[""], &[slice])
        }
        ("strconv.FormatInt", &[number, base]) => {
            let verb = [(2, "%b"), (8, "%o"), (10, "%d"), (16, "%x")]
                .into_iter()
                .find(|(own, _)| terms.as_int(base) == Some(*own))?
                .1;
            let number = terms.go_int(number);
            terms.apply_with(Function::Printf, &[verb], &[number])
        }
        ("path.Base" | "path.Dir" | "path.Ext" | "path.Clean", &[path, ref system @ ..])
            if system.iter().all(|&system| terms.as_str(system).is_some_and(|system| system == "unix")) =>
        {
            terms.apply(Function::called(&name["path.".len()..].to_lowercase())?, &[path])
        }
        _ => return None,
    })
}

fn numbers(terms: &mut Ir, name: &str, arguments: &[Id]) -> Option<Id> {
    let zero = terms.int(0);
    let magnitude = |terms: &mut Ir, number: Id| {
        let (is_negative, opposite) =
            (terms.compare(Function::Lt, number, zero), terms.arithmetic(Function::Sub, zero, number));
        terms.choose(is_negative, opposite, number)
    };
    Some(match (name, arguments) {
        ("math.Abs", &[number]) => magnitude(terms, number),
        ("math.Round", &[number]) => {
            let rounded = terms.apply(Function::Round, &[number, zero]);
            terms.apply(Function::Int64, &[rounded])
        }
        ("math.MultipleOf", &[number, factor]) => {
            let quotient = terms.apply(Function::Divf, &[number, factor]);
            terms.is(Kinds::INT, quotient)
        }
        // CUE's `mod` is never negative, and Go's may be.
        ("mod", &[number, divisor]) => {
            let (rest, size) = (terms.apply(Function::Mod, &[number, divisor]), magnitude(terms, divisor));
            let raised = terms.arithmetic(Function::Add, rest, size);
            terms.apply(Function::Mod, &[raised, size])
        }
        ("div", &[number, divisor]) => {
            let rest = numbers(terms, "mod", arguments)?;
            let whole = terms.arithmetic(Function::Sub, number, rest);
            terms.apply(Function::Div, &[whole, divisor])
        }
        _ => return None,
    })
}
