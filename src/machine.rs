//! Reports for programs: JSON, SARIF and GitHub's annotations.

use std::collections::BTreeSet;

use cuechart::check::Report;
use cuechart_data::{Diagnostic, Location, SourceMap};
use serde_json::{Value, json};

fn severity(diagnostic: &Diagnostic) -> &'static str {
    if diagnostic.is_error() { "error" } else { "warning" }
}

fn places<'a>(
    diagnostic: &'a Diagnostic,
    sources: &'a SourceMap,
) -> impl Iterator<Item = (Location, &'a str)> {
    diagnostic.labels.iter().filter_map(|label| Some((sources.locate(label.span)?, label.message.as_str())))
}

fn full_message(diagnostic: &Diagnostic) -> String {
    diagnostic.help.as_ref().map_or_else(|| diagnostic.to_string(), |help| format!("{diagnostic}\n{help}"))
}

/// `{"diagnostics": [...], "unchecked": [...]}`.
pub fn json(report: &Report, sources: &SourceMap) -> Value {
    let describe = |diagnostic: &Diagnostic| {
        let place = |(at, note): (Location, &str)| json!({"file": at.file.as_str(), "line": at.line, "column": at.column, "note": note});
        let places: Vec<Value> = places(diagnostic, sources).map(place).collect();
        let first = places.first().unwrap_or(&Value::Null);
        json!({
            "severity": severity(diagnostic),
            "code": diagnostic.code.as_str(),
            "message": diagnostic.message,
            "path": diagnostic.path,
            "file": first["file"],
            "line": first["line"],
            "column": first["column"],
            "note": first["note"],
            "help": diagnostic.help,
            "related": places.get(1..).unwrap_or_default(),
        })
    };
    let diagnostics: Vec<Value> = report.diagnostics.iter().map(describe).collect();
    json!({"diagnostics": diagnostics, "unchecked": report.unchecked})
}

/// A SARIF 2.1.0 log.
pub fn sarif(report: &Report, sources: &SourceMap) -> Value {
    let result = |diagnostic: &Diagnostic| {
        let location = |(at, _): (Location, &str)| {
            let uri = at.file.replace("%", "%25").replace(" ", "%20").replace("#", "%23");
            json!({"physicalLocation": {
                "artifactLocation": {"uri": uri.as_str()},
                "region": {"startLine": at.line, "startColumn": at.column},
            }})
        };
        let locations: Vec<Value> = places(diagnostic, sources).map(location).collect();
        let (first, related) = locations.split_at(locations.len().min(1));
        json!({
            "ruleId": diagnostic.code.as_str(),
            "level": severity(diagnostic),
            "message": {"text": full_message(diagnostic)},
            "locations": first,
            "relatedLocations": related,
        })
    };
    let codes: BTreeSet<&str> =
        report.diagnostics.iter().map(|diagnostic| diagnostic.code.as_str()).collect();
    let rules: Vec<Value> = codes.into_iter().map(|code| json!({"id": code})).collect();
    let run = json!({
        "tool": {"driver": {"name": "cuechart", "version": env!("CARGO_PKG_VERSION"), "rules": rules}},
        "columnKind": "unicodeCodePoints",
        "results": report.diagnostics.iter().map(result).collect::<Vec<_>>(),
    });
    json!({"version": "2.1.0", "runs": [run]})
}

/// A workflow command for each diagnostic.
pub fn github(report: &Report, sources: &SourceMap) -> String {
    let escape = |text: &str| text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A");
    let line = |diagnostic: &Diagnostic| {
        let place = places(diagnostic, sources).next().map_or_else(String::new, |(at, _)| {
            format!(
                "file={},line={},col={},",
                escape(&at.file).replace(':', "%3A").replace(',', "%2C"),
                at.line,
                at.column
            )
        });
        format!(
            "::{} {place}title={}::{}\n",
            severity(diagnostic),
            diagnostic.code,
            escape(&full_message(diagnostic))
        )
    };
    report.diagnostics.iter().map(line).collect()
}
