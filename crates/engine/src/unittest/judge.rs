//! Whether assertions hold of what was rendered.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use cuechart_bundle::{HIDDEN, is_secret};
use cuechart_data::{Code, Diagnostic, Diagnostics, Map, Node, Value, json, yaml};
use cuechart_package::compare::is_same_part;

use super::Verdict;
use super::assertion::{Assertion, Check, Place, Selection, Selector, Wanted};
use super::json_path::order;
use super::rendering::{Files, Rendering, matcher, template_path};
use super::snapshots::Snapshots;
use super::suite::Test;

/// A longer value is cut short in a message.
const LONGEST_SHOWN: usize = 300;

/// Why an assertion does not hold.
type Failure = String;

pub fn test(test: &Test, rendering: &Rendering, snapshots: &mut Snapshots) -> Verdict {
    let assertions = match &test.assertions {
        Ok(assertions) => assertions,
        Err(error) => return Verdict::Failed(error.clone().into()),
    };
    let expects_failure = |one: &Assertion| matches!(one.check, Check::Failure { .. }) && !one.is_negated;
    // An error that is no refusal of the values proves nothing.
    if let Err(errors) = &rendering.files
        && (!assertions.iter().all(expects_failure) || errors.iter().any(is_accident))
    {
        let summary = Diagnostic::error(Code::TestFailed, "rendering fails").at(test.span);
        return Verdict::Failed(
            rendering.mask.diagnostics(Diagnostics([summary].into_iter().chain(errors.clone()).collect())),
        );
    }
    snapshots.start(&test.name);
    let mut failed = |assertion: &Assertion| {
        let failure = Judge { assertion, rendering, snapshots }.run().err()?;
        Some(Diagnostic::error(Code::TestFailed, format!("{}: {failure}", assertion.name)).at(assertion.span))
    };
    let errors: Vec<Diagnostic> = assertions.iter().filter_map(&mut failed).collect();
    if errors.is_empty() {
        Verdict::Passed
    } else {
        Verdict::Failed(rendering.mask.diagnostics(Diagnostics(errors)))
    }
}

/// A refusal by a schema, near enough to Helm's message for the patterns that suites use.
fn in_helms_words(error: &Diagnostic) -> String {
    const WORDS: [(&str, &str); 3] = [
        ("does not match", "does not match pattern"),
        ("is not one of", "must be one of"),
        ("does not allow this key", "says that additional properties are not allowed"),
    ];
    let path = error.path.as_deref().unwrap_or("").replace(['.', '['], "/").replace([']', '"'], "");
    let cause = WORDS.iter().fold(error.message.clone(), |text, (own, helms)| text.replace(own, helms));
    format!(
        "values don't meet the specifications of the schema(s) in the following chart(s):\n- at '/{path}': {cause}"
    )
}

fn is_accident(error: &Diagnostic) -> bool {
    error.ends_the_run()
        || matches!(
            error.code,
            Code::MissingDependency | Code::InvalidPackage | Code::TemplateSyntax | Code::CueSyntax
        )
}

/// One template's documents, and those of them that are selected.
struct Picked<'f> {
    path: &'f str,
    all: &'f [Node],
    selected: Vec<&'f Node>,
}

struct Judge<'a> {
    assertion: &'a Assertion,
    rendering: &'a Rendering,
    snapshots: &'a mut Snapshots,
}

impl<'a> Judge<'a> {
    fn run(&mut self) -> Result<(), Failure> {
        let files = match (&self.assertion.check, &self.rendering.files) {
            (Check::Failure { .. }, Ok(_)) => return self.expect(false, || "rendering does not fail".into()),
            (Check::Failure { message, patterns }, Err(errors)) => {
                let is_it = |text: &str| {
                    // helm-unittest leaves out the first of several lines.
                    let forms = [text, text.split_once('\n').map_or(text, |(_, rest)| rest)];
                    message
                        .as_ref()
                        .is_none_or(|wanted| forms.iter().any(|form| form.trim() == wanted.trim()))
                        && (patterns.is_empty() || patterns.iter().any(|pattern| pattern.is_match(text)))
                };
                let text = |error: &Diagnostic| match error.code {
                    Code::ValuesSchema | Code::CueConflict | Code::WrongShape => in_helms_words(error),
                    _ => error.message.clone(),
                };
                return self.expect(errors.iter().any(|error| is_it(&text(error))), || {
                    format!("rendering fails with: {errors}")
                });
            }
            (_, Ok(files)) => files,
            (_, Err(errors)) => return Err(errors.to_string()),
        };
        let picked = self.pick(files, &self.assertion.selection)?;
        if picked.is_empty() {
            return self.template(&Picked { path: "", all: &[], selected: Vec::new() });
        }
        // Each is judged even after a failure, since snapshots are numbered as they are met.
        let outcomes: Vec<_> = picked
            .iter()
            .map(|one| self.template(one).map_err(|why| format!("in {}, {why}", one.path)))
            .collect();
        outcomes.into_iter().collect()
    }

    /// `holds` is about the assertion as if it were not negated.
    fn expect(&self, holds: bool, found: impl FnOnce() -> Failure) -> Result<(), Failure> {
        if holds != self.assertion.is_negated { Ok(()) } else { Err(found()) }
    }

    fn pick(&self, files: &'a Files, selection: &Selection) -> Result<Vec<Picked<'a>>, Failure> {
        let is_named = matcher(&selection.templates);
        let is_unknown =
            |name: &&cuechart_data::Str| !files.keys().any(|path| matcher(std::slice::from_ref(name))(path));
        if let Some(name) = selection.templates.iter().find(is_unknown) {
            return Err(format!("{} is not among the templates that the suite renders", template_path(name)));
        } else if files.is_empty() {
            return Err("the suite names no template that is there".into());
        }
        let mut picked = Vec::new();
        for (path, all) in files.iter().filter(|(path, _)| selection.templates.is_empty() || is_named(path)) {
            let selected: Vec<&Node> = match (&selection.selector, selection.index) {
                (Some(selector), _) => {
                    all.iter().filter(|document| self.selects(selector, document)).collect()
                }
                (None, Some(index)) => {
                    vec![all.get(index).ok_or_else(|| format!("{path} has no document {index}"))?]
                }
                (None, None) => all.iter().collect(),
            };
            match &selection.selector {
                Some(selector) if selected.is_empty() && selector.skips_empty => {}
                Some(selector) if selected.is_empty() => {
                    return Err(format!("in {path}, no document has such a {}", selector.place.text));
                }
                _ => picked.push(Picked { path, all, selected }),
            }
        }
        let count: usize = picked.iter().map(|one| one.selected.len()).sum();
        match &selection.selector {
            Some(selector) if count > 1 && !selector.matches_many => {
                Err(format!("{count} documents have such a {}", selector.place.text))
            }
            _ => Ok(picked),
        }
    }

    fn selects(&self, selector: &Selector, document: &Node) -> bool {
        let is_wanted = |found: &Node| selector.value.as_ref().is_none_or(|wanted| wanted == found);
        selector.place.path.find(document).into_iter().any(is_wanted)
    }

    fn template(&mut self, Picked { all, selected, .. }: &Picked<'_>) -> Result<(), Failure> {
        match &self.assertion.check {
            Check::Count { count, is_of_selected } => {
                let found = if *is_of_selected { selected.len() } else { all.len() };
                self.expect(found as i64 == *count, || format!("the number of documents is {found}"))
            }
            Check::Snapshot { .. } if selected.is_empty() => {
                self.expect(true, || "there is no document".into())
            }
            _ if selected.is_empty() => self.expect(false, || "there is no document".into()),
            Check::Document { fields, is_any } => {
                let fits =
                    |document: &&&Node| fields.iter().all(|(keys, text)| document.str_in(keys) == Some(text));
                let fitting = selected.iter().filter(fits).count();
                let holds = if *is_any { fitting > 0 } else { fitting == selected.len() };
                self.expect(holds, || format!("{fitting} of {} documents are such", selected.len()))
            }
            _ => selected
                .iter()
                .map(|document| self.document(document))
                .collect::<Vec<_>>()
                .into_iter()
                .collect(),
        }
    }

    fn document(&mut self, document: &Node) -> Result<(), Failure> {
        let absent = |place: &Place| format!("there is no {}", place.text);
        match &self.assertion.check {
            Check::Each(place, wanted) => {
                let found = place.path.find(document);
                if found.is_empty() {
                    // The package has dropped a field that was null.
                    let takes_null = matches!(wanted, Wanted::Empty)
                        || matches!(wanted, Wanted::Equal { value, .. } if value.is_null());
                    return self.expect(
                        self.rendering.is_of_package && takes_null && !self.assertion.is_negated,
                        || absent(place),
                    );
                }
                found.into_iter().try_for_each(|value| {
                    let shown = || shown(place, value, document);
                    self.expect(self.holds(wanted, value, document).ok_or_else(shown)?, shown)
                })
            }
            Check::Lengths(places, count) => {
                let mut lengths = Vec::new();
                for place in places {
                    let found = place.path.find(document);
                    if found.is_empty() {
                        return self.expect(false, || absent(place));
                    }
                    lengths.extend(found.iter().map(|list| list.as_list().unwrap_or_default().len() as i64));
                }
                let wanted = count.unwrap_or(lengths[0]);
                self.expect(lengths.iter().all(|&length| length == wanted), || {
                    format!("the lengths are {lengths:?}")
                })
            }
            Check::Snapshot { place, with, without } => {
                let found = place.path.find(document);
                let mut outcome =
                    if found.is_empty() { self.expect(false, || absent(place)) } else { Ok(()) };
                for value in found {
                    let value = document.as_str().map_or_else(|| value.clone(), |text| tidied(text).into());
                    let (is_of_package, has_pattern) =
                        (self.rendering.is_of_package, with.is_some() || without.is_some());
                    let is_same =
                        |recorded: &Node| has_pattern || is_same(recorded, &value, document, is_of_package);
                    let (text, difference) = self.snapshots.next(&value, is_same);
                    let is_matched = with.iter().all(|one| one.is_match(&text))
                        && !without.iter().any(|one| one.is_match(&text));
                    let why = if has_pattern {
                        (!is_matched).then(|| "the patterns do not fit".to_owned())
                    } else {
                        difference
                    };
                    outcome = outcome
                        .and(self.expect(why.is_none(), || why.unwrap_or("the snapshot is the same".into())));
                }
                outcome
            }
            _ => Ok(()),
        }
    }

    /// `None` if the value is of a kind of which that cannot be asked.
    fn holds(&self, wanted: &Wanted, value: &Node, document: &Node) -> Option<bool> {
        let same =
            |wanted: &Node, found: &Node| is_same(wanted, found, document, self.rendering.is_of_package);
        let is_subset = |wanted: &Node, found: &Node| {
            let (wanted, found) = wanted.as_map().zip(found.as_map())?;
            Some(wanted.iter().all(|(key, field)| same(field, found.get(key).unwrap_or(&Node::default()))))
        };
        let text = |is_encoded: bool| match is_encoded {
            true => {
                Some(String::from_utf8_lossy(&BASE64_STANDARD.decode(value.as_str()?).ok()?).into_owned())
            }
            false => value.as_str().map(String::from),
        };
        Some(match wanted {
            Wanted::Exists => true,
            Wanted::Empty => {
                let empties: [Node; 6] = [
                    Node::default(),
                    false.into(),
                    0.into(),
                    "".into(),
                    Vec::new().into(),
                    Map::new().into(),
                ];
                empties.contains(value)
            }
            Wanted::Equal { value: wanted, is_encoded } if value.as_str().is_some() => {
                same(wanted, &tidied(&text(*is_encoded)?).into())
            }
            Wanted::Equal { value: wanted, .. } => same(wanted, value),
            Wanted::Match { pattern, .. } if document.as_str().is_some() => {
                pattern.is_match(&tidied(value.as_str()?))
            }
            Wanted::Match { pattern, .. } if std::ptr::eq(value, document) => {
                pattern.is_match(&yaml::to_string(document))
            }
            Wanted::Match { pattern, is_encoded } => pattern.is_match(&text(*is_encoded)?),
            Wanted::Item { content, count, is_partial } => {
                let is_it = |item: &&Node| {
                    is_subset(content, item).filter(|_| *is_partial).unwrap_or_else(|| same(content, item))
                };
                let found = value.as_list()?.iter().filter(is_it).count() as i64;
                found > 0 && count.is_none_or(|count| count == found)
            }
            Wanted::Subset(content) => is_subset(content, value)?,
            Wanted::Type(name) => go_type(value) == name.as_str(),
            Wanted::Beyond(side, bound) => {
                order(value, bound).map(|found| found.is_eq() || found == *side)?
            }
        })
    }
}

fn is_same(wanted: &Node, found: &Node, document: &Node, is_of_package: bool) -> bool {
    wanted == found || is_of_package && is_same_part(document.str_in(&["kind"]).unwrap_or(""), wanted, found)
}

/// helm-unittest compares text without its first line breaks, and without spaces at the ends of lines.
fn tidied(text: &str) -> String {
    let line = |line: &str| match line.strip_suffix('\n') {
        Some(line) => format!("{}\n", line.trim_end_matches(' ')),
        None => line.to_owned(),
    };
    text.split_inclusive('\n').map(line).collect::<String>().trim_start_matches('\n').to_owned()
}

fn go_type(value: &Value) -> &'static str {
    match value {
        Value::Null => "",
        Value::Bool(_) => "bool",
        Value::Int(_) => "int",
        Value::Float(_) => "float64",
        Value::String(_) => "string",
        Value::List(_) => "[]interface {}",
        Value::Map(_) => "map[string]interface {}",
    }
}

fn shown(place: &Place, value: &Node, document: &Node) -> Failure {
    let subject = if place.text.is_empty() { "it" } else { &place.text };
    if is_secret(document)
        && !["metadata", "kind", "type", "apiVersion"].iter().any(|key| subject.starts_with(key))
    {
        return format!("{subject} is {HIDDEN}");
    }
    let mut mask = cuechart_bundle::Mask::new();
    mask.add_object(document);
    // Masked before it is cut, so that no half of a secret is left.
    let text = json::to_string(&mask.node(value));
    let end = text.floor_char_boundary(LONGEST_SHOWN);
    format!("{subject} is {}{}", &text[..end], if end < text.len() { "…" } else { "" })
}
