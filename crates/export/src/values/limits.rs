//! What JSON Schema can say about a type.

use cuechart_cue::syntax::BinaryOp;
use cuechart_data::{Kinds, Node, regex};
use serde_json::{Value as Json, json};

use super::schema::{all_of, type_names};
use crate::eval::{Alternative, Evaluator, Fact, Test, Vertex};

pub struct Limits {
    pub kinds: Kinds,
    /// Each is a schema that the value must also meet, unless it is null.
    pub keywords: Vec<Json>,
    /// For a choice, the kinds of which it admits every value.
    pub free: Kinds,
    /// Whether that says it all.
    pub is_whole: bool,
    /// Whether it is one value that depends on others.
    is_computed: bool,
}

impl Limits {
    fn of(kinds: Kinds) -> Limits {
        Limits { kinds, keywords: Vec::new(), free: Kinds::NONE, is_whole: true, is_computed: false }
    }

    pub fn of_fact<'a>(eval: &mut Evaluator<'a>, fact: &Fact<'a>) -> Limits {
        match fact {
            Fact::Type(kinds, None) => Limits::of(*kinds),
            Fact::Type(kinds, Some(test)) => {
                let keyword = keyword(eval, test);
                Limits {
                    is_whole: keyword.is_some(),
                    keywords: keyword.into_iter().collect(),
                    ..Limits::of(*kinds)
                }
            }
            Fact::Data(value) => match eval.terms.value(*value) {
                Some(value) => {
                    Limits { keywords: vec![json!({"enum": [value, null]})], ..Limits::of(Kinds::of(&value)) }
                }
                None => Limits { is_computed: true, ..Limits::of(eval.terms.kinds(*value)) },
            },
            Fact::Choice(alternatives) => Limits::of_choice(eval, alternatives),
            Fact::List(..) => Limits::of(Kinds::LIST),
            Fact::Struct(..) if eval.makes_struct(fact) => Limits::of(Kinds::MAP),
            Fact::Error(_) => Limits { is_whole: false, ..Limits::of(Kinds::ANY) },
            Fact::Struct(..) | Fact::Needs(_) => Limits::of(Kinds::ANY),
        }
    }

    pub fn of_vertex(eval: &mut Evaluator<'_>, vertex: Vertex) -> Limits {
        let mut all = Limits::of(Kinds::ANY);
        for (guard, fact) in eval.written_facts(vertex) {
            let Some(own) = eval.nested(eval.span(vertex), |eval| Limits::of_fact(eval, &fact)) else {
                break;
            };
            all.is_computed |= own.is_computed;
            if eval.terms.as_bool(guard) == Some(true) {
                all.kinds = all.kinds & own.kinds;
                all.keywords.extend(own.keywords);
                all.is_whole &= own.is_whole;
            }
        }
        all
    }

    fn of_choice<'a>(eval: &mut Evaluator<'a>, alternatives: &[Alternative<'a>]) -> Limits {
        let mut all: Vec<Limits> =
            alternatives.iter().map(|one| Limits::of_vertex(eval, one.vertex)).collect();
        // A default that is computed is taken to be of the type beside it.
        if !all.iter().all(|one| one.is_computed) {
            all.retain(|one| !one.is_computed);
        }
        let union =
            |all: &mut dyn Iterator<Item = &Limits>| all.fold(Kinds::NONE, |kinds, one| kinds | one.kinds);
        let kinds = union(&mut all.iter());
        let free = union(&mut all.iter().filter(|one| one.keywords.is_empty() && one.is_whole)) | Kinds::NULL;
        all.retain(|one| !one.kinds.within(free));
        let constant =
            |one: &Limits| one.keywords.iter().find_map(|keyword| keyword.get("enum")?.as_array().cloned());
        let is_covered = |one: &Limits| {
            let value = constant(one)
                .and_then(|options| cuechart_data::json::parse(&options.first()?.to_string()).ok());
            let admits = |other: &Limits, value: &Node| {
                one.kinds.within(other.kinds)
                    && other.keywords.iter().all(|keyword| is_within(value, keyword))
            };
            value.is_some_and(|value| {
                all.iter().any(|other| constant(other).is_none() && admits(other, &value))
            })
        };
        let mut covered = all.iter().map(is_covered).collect::<Vec<bool>>().into_iter();
        all.retain(|_| covered.next() == Some(false));
        let keywords = match all.iter().map(constant).collect::<Option<Vec<_>>>() {
            _ if all.is_empty() => None,
            Some(constants) if free == Kinds::NULL => {
                let mut options: Vec<Json> = Vec::new();
                for option in
                    constants.into_iter().flatten().filter(|option| !option.is_null()).chain([Json::Null])
                {
                    options.extend((!options.contains(&option)).then_some(option));
                }
                Some(json!({"enum": options}))
            }
            _ if all.len() == 1 && free == Kinds::NULL => Some(all_of(json!({}), &all[0].keywords)),
            _ => {
                let each =
                    all.iter().map(|one| all_of(json!({"type": type_names(one.kinds)}), &one.keywords));
                Some(json!({"anyOf": each.chain([json!({"type": type_names(free)})]).collect::<Vec<Json>>()}))
            }
        };
        Limits {
            keywords: keywords.into_iter().collect(),
            free,
            is_whole: all.iter().all(|one| one.is_whole),
            ..Limits::of(kinds)
        }
    }
}

fn keyword(eval: &mut Evaluator<'_>, test: &Test) -> Option<Json> {
    let (name, limit) = match test {
        Test::Bound(operator, limit) => {
            let limit = eval.term(*limit);
            let limit = eval.terms.value(limit)?;
            let name = match operator {
                BinaryOp::Match => "pattern",
                BinaryOp::NotMatch => return Some(json!({"not": {"type": "string", "pattern": limit}})),
                BinaryOp::NotEqual if !limit.is_null() => return Some(json!({"not": {"const": limit}})),
                _ if limit.as_f64().is_none() => return None,
                BinaryOp::Less => "exclusiveMaximum",
                BinaryOp::LessEqual => "maximum",
                BinaryOp::Greater => "exclusiveMinimum",
                BinaryOp::GreaterEqual => "minimum",
                _ => return None,
            };
            (name, limit)
        }
        Test::Validator(name, arguments) => {
            let name = match name.as_str() {
                "list.UniqueItems" => return Some(json!({"uniqueItems": true})),
                "strings.MinRunes" => "minLength",
                "strings.MaxRunes" => "maxLength",
                "list.MinItems" => "minItems",
                "list.MaxItems" => "maxItems",
                "struct.MinFields" => "minProperties",
                "struct.MaxFields" => "maxProperties",
                "math.MultipleOf" => "multipleOf",
                _ => return None,
            };
            (name, eval.terms.value(*arguments.first()?)?)
        }
    };
    Some(json!({name: limit}))
}

/// Whether a scalar meets the keywords that this module writes.
pub fn is_within(value: &Node, limit: &Json) -> bool {
    let (text, number) = (value.as_str(), value.as_f64());
    let each = |keywords: &'_ Json| {
        keywords.as_array().into_iter().flatten().map(|inner| is_within(value, inner)).collect::<Vec<_>>()
    };
    limit.as_object().into_iter().flatten().all(|(keyword, bound)| {
        let compare = |own: Option<f64>, holds: fn(&f64, &f64) -> bool| {
            own.zip(bound.as_f64()).is_none_or(|(own, bound)| holds(&own, &bound))
        };
        match keyword.as_str() {
            "pattern" => text.zip(bound.as_str()).is_none_or(|(text, pattern)| {
                regex::compile(pattern).is_ok_and(|pattern| pattern.is_match(text))
            }),
            "minLength" => compare(text.map(|text| text.chars().count() as f64), f64::ge),
            "maxLength" => compare(text.map(|text| text.chars().count() as f64), f64::le),
            "not" => !is_within(value, bound),
            "const" => *bound == json!(value),
            "multipleOf" => compare(number, |number, factor| number % factor == 0.0),
            "minimum" => compare(number, f64::ge),
            "maximum" => compare(number, f64::le),
            "exclusiveMinimum" => compare(number, f64::gt),
            "exclusiveMaximum" => compare(number, f64::lt),
            "enum" => bound.as_array().is_some_and(|options| options.contains(&json!(value))),
            "type" => {
                bound.to_string().contains(value.kind_name())
                    || number.is_some() && bound.to_string().contains("number")
            }
            "anyOf" => each(bound).contains(&true),
            "allOf" => !each(bound).contains(&false),
            _ => true,
        }
    })
}
