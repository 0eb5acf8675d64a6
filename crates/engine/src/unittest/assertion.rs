//! What one of helm-unittest's assertions asks.

use std::cmp::Ordering;
use std::rc::Rc;

use ::regex::Regex;
use cuechart_data::{Diagnostic, Node, Span, Str, nearest, regex};

use super::fields::{Fields, invalid};
use super::json_path::JsonPath;

/// Each assertion's name, and the name of its opposite if it has one.
const NAMES: [(&str, &str); 21] = [
    ("equal", "notEqual"),
    ("equalRaw", "notEqualRaw"),
    ("exists", "notExists"),
    ("isNotNull", "isNull"),
    ("isNullOrEmpty", "isNotNullOrEmpty"),
    ("isEmpty", "isNotEmpty"),
    ("contains", "notContains"),
    ("isSubset", "isNotSubset"),
    ("isType", "isNotType"),
    ("matchRegex", "notMatchRegex"),
    ("matchRegexRaw", "notMatchRegexRaw"),
    ("greaterOrEqual", "notGreaterOrEqual"),
    ("lessOrEqual", "notLessOrEqual"),
    ("lengthEqual", "notLengthEqual"),
    ("failedTemplate", "notFailedTemplate"),
    ("isKind", ""),
    ("isAPIVersion", ""),
    ("hasDocuments", ""),
    ("containsDocument", ""),
    ("matchSnapshot", ""),
    ("matchSnapshotRaw", ""),
];

/// The keys that may stand beside an assertion's name.
const SETTINGS: [&str; 4] = ["not", "template", "documentIndex", "documentSelector"];

pub struct Assertion {
    pub name: Str,
    pub span: Span,
    pub is_negated: bool,
    pub selection: Selection,
    pub check: Check,
}

/// Which documents an assertion is about.
#[derive(Clone)]
pub struct Selection {
    /// Without any, all those of the suite.
    pub templates: Vec<Str>,
    pub index: Option<usize>,
    pub selector: Option<Selector>,
}

#[derive(Clone)]
pub struct Selector {
    pub place: Place,
    /// Without one, the place need only be there.
    pub value: Option<Node>,
    pub matches_many: bool,
    pub skips_empty: bool,
}

/// A path, with its text for messages.
#[derive(Clone, Default)]
pub struct Place {
    pub text: Str,
    pub path: JsonPath,
}

pub enum Check {
    /// Of each value at a place in each document.
    Each(Place, Wanted),
    /// The lists at these places have one length, which is the one given if there is one.
    Lengths(Vec<Place>, Option<i64>),
    /// Of the documents of each template: all, or only the selected.
    Count { count: i64, is_of_selected: bool },
    /// Documents have these texts under these keys: all of them, or any.
    Document { fields: Vec<(&'static [&'static str], Str)>, is_any: bool },
    /// Rendering fails, with this message or one that matches one of these.
    Failure { message: Option<Str>, patterns: Vec<Rc<Regex>> },
    /// With either pattern, the value is held against that and not against what was recorded.
    Snapshot { place: Place, with: Option<Rc<Regex>>, without: Option<Rc<Regex>> },
}

pub enum Wanted {
    Exists,
    Empty,
    Equal {
        value: Node,
        is_encoded: bool,
    },
    Match {
        pattern: Rc<Regex>,
        is_encoded: bool,
    },
    /// With `is_partial`, an item may have further keys.
    Item {
        content: Node,
        count: Option<i64>,
        is_partial: bool,
    },
    Subset(Node),
    /// Go's name for it.
    Type(Str),
    /// It is equal to the bound, or stands so to it.
    Beyond(Ordering, Node),
}

impl Place {
    fn of(text: Str, span: Span) -> Result<Place, Diagnostic> {
        let path = JsonPath::parse(&text).ok_or_else(|| {
            invalid(format!("{text:?} is no path"), span).with_help("write a key that has dots as a[\"b.c\"]")
        })?;
        Ok(Place { text, path })
    }

    fn read(fields: Fields<'_>) -> Result<Place, Diagnostic> {
        Place::of(fields.text("path")?.unwrap_or_default(), fields.get("path").unwrap_or(fields.0).span)
    }
}

impl Selection {
    pub fn read(fields: Fields<'_>) -> Result<Selection, Diagnostic> {
        let selector = |own: Fields<'_>| {
            Ok::<_, Diagnostic>(Selector {
                place: Place::read(own)?,
                value: own.get("value").cloned(),
                matches_many: own.flag("matchMany")?,
                skips_empty: own.flag("skipEmptyTemplates")?,
            })
        };
        let mut templates = fields.texts("templates")?;
        templates.extend(fields.text("template")?.filter(|_| templates.is_empty()));
        Ok(Selection {
            templates,
            index: fields.number("documentIndex")?.and_then(|index| index.try_into().ok()),
            selector: Some(fields.map("documentSelector")?)
                .filter(|own| own.get("path").is_some())
                .map(selector)
                .transpose()?,
        })
    }
}

impl Assertion {
    /// `shared` is the selection of its test.
    pub fn read(node: &Node, shared: &Selection) -> Result<Assertion, Diagnostic> {
        let (fields, entries) =
            (Fields::of(node, "an assertion")?, node.as_map().map_or(&[][..], |map| map.entries()));
        let named =
            |key: &str| NAMES.into_iter().find(|names| key == names.0 || key == names.1 && !key.is_empty());
        let mut known = entries.iter().filter_map(|entry| Some((entry, named(&entry.key)?.0)));
        let Some((entry, name)) = known.next() else {
            let Some(unknown) = entries.iter().find(|entry| !SETTINGS.contains(&entry.key.as_str())) else {
                return Err(invalid("this asserts nothing", node.span));
            };
            let mut error =
                invalid(format!("the assertion `{}` is not supported", unknown.key), unknown.key_span);
            let near = nearest(&unknown.key, NAMES.into_iter().flat_map(|(name, opposite)| [name, opposite]));
            error.help = near.map(|near| format!("did you mean `{near}`?"));
            return Err(error);
        };
        if let Some((second, _)) = known.next() {
            return Err(invalid("each assertion needs an item of its own", second.key_span));
        }
        let own = Selection::read(fields)?;
        let selection = Selection {
            templates: fields.text("template")?.map_or_else(|| shared.templates.clone(), |name| vec![name]),
            // As in helm-unittest, the test's index wins, and the assertion's selector.
            index: shared.index.or(own.index),
            selector: own.selector.or_else(|| shared.selector.clone()),
        };
        let check = check(name, Fields::of(&entry.node, &format!("`{}`", entry.key))?, entry.key_span)?;
        let is_negated = fields.flag("not")? != (entry.key != name);
        Ok(Assertion { name: entry.key.clone(), span: entry.key_span, is_negated, selection, check })
    }
}

fn pattern(fields: Fields<'_>) -> Result<Option<Rc<Regex>>, Diagnostic> {
    let span = fields.get("pattern").unwrap_or(fields.0).span;
    fields.text("pattern")?.map(|text| regex::compile(&text).map_err(|error| error.at(span))).transpose()
}

fn check(name: &str, fields: Fields<'_>, span: Span) -> Result<Check, Diagnostic> {
    let missing = |key: &str| invalid(format!("`{name}` needs `{key}`"), span);
    let node = |key: &str| fields.get(key).cloned().unwrap_or_default();
    let is_encoded = fields.flag("decodeBase64")?;
    let wanted = match name {
        "equal" | "equalRaw" => Wanted::Equal { value: node("value"), is_encoded },
        "exists" | "isNotNull" => Wanted::Exists,
        "isNullOrEmpty" | "isEmpty" => Wanted::Empty,
        "contains" => Wanted::Item {
            content: node("content"),
            count: fields.number("count")?,
            is_partial: fields.flag("any")?,
        },
        "isSubset" => Wanted::Subset(
            Some(node("content")).filter(|map| map.as_map().is_some()).ok_or_else(|| missing("content"))?,
        ),
        "isType" => Wanted::Type(fields.text("type")?.unwrap_or_default()),
        "matchRegex" | "matchRegexRaw" => {
            Wanted::Match { pattern: pattern(fields)?.ok_or_else(|| missing("pattern"))?, is_encoded }
        }
        "greaterOrEqual" => Wanted::Beyond(Ordering::Greater, node("value")),
        "lessOrEqual" => Wanted::Beyond(Ordering::Less, node("value")),
        "isKind" | "isAPIVersion" => {
            let place = Place::of(if name == "isKind" { "kind" } else { "apiVersion" }.into(), span)?;
            return Ok(Check::Each(place, Wanted::Equal { value: node("of"), is_encoded }));
        }
        _ => return check_of_documents(name, fields, span),
    };
    Ok(Check::Each(Place::read(fields)?, wanted))
}

fn check_of_documents(name: &str, fields: Fields<'_>, span: Span) -> Result<Check, Diagnostic> {
    Ok(match name {
        "lengthEqual" => {
            let (count, path) = (fields.number("count")?, fields.text("path")?);
            let paths: Vec<Str> = fields.texts("paths")?.into_iter().chain(path).collect();
            if paths.len() + usize::from(count.is_some()) < 2 {
                return Err(invalid("`lengthEqual` needs a `path` and a `count`, or several `paths`", span));
            }
            Check::Lengths(
                paths.into_iter().map(|path| Place::of(path, span)).collect::<Result<_, _>>()?,
                count,
            )
        }
        "hasDocuments" => Check::Count {
            count: fields.number("count")?.unwrap_or(0),
            is_of_selected: fields.flag("filterAware")?,
        },
        "containsDocument" => {
            let mut wanted = Vec::new();
            let all: [&[&str]; 4] =
                [&["kind"], &["apiVersion"], &["metadata", "name"], &["metadata", "namespace"]];
            for keys in all {
                wanted.extend(fields.text(keys[keys.len() - 1])?.map(|text| (keys, text)));
            }
            Check::Document { fields: wanted, is_any: fields.flag("any")? }
        }
        "failedTemplate" => {
            // A pattern may also be meant as plain text.
            let forms =
                fields.text("errorPattern")?.into_iter().flat_map(|text| [regex::quote(&text), text.into()]);
            let patterns = forms.filter_map(|form| regex::compile(&form).ok()).collect();
            Check::Failure { message: fields.text("errorMessage")?, patterns }
        }
        _ => Check::Snapshot {
            place: Place::read(fields)?,
            with: pattern(fields.map("matchRegex")?)?,
            without: pattern(fields.map("notMatchRegex")?)?,
        },
    })
}
