//! Where Helm reads a JSON Schema in another way than the standard: patterns and addresses are Go's, formats have
//! looser rules, and what a text encodes is not checked.

use cuechart_data::regex;
use cuechart_template::parse_url;
use jsonschema::{Draft, PatternOptions, PatternSyntax, ValidationError, ValidationOptions};
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use serde_json::Value as Json;

/// Keywords that hold data, and keywords whose keys are names and not keywords.
const DATA: [&str; 4] = ["const", "default", "enum", "examples"];
const NAMED: [&str; 6] =
    ["$defs", "definitions", "dependencies", "dependentSchemas", "patternProperties", "properties"];

const LABEL: &str = "[0-9A-Za-z]([0-9A-Za-z-]{0,61}[0-9A-Za-z])?";
const LONGEST_HOST: usize = 253;
const UUID: &str = "^[[:xdigit:]]{8}(-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}$";
const DURATION: &str = r"^P(\d+W|(\d+Y)?(\d+M)?(\d+D)?(T(\d+H)?(\d+M)?(\d+S)?)?)$";
const NUMBER: &str = r"(0|[1-9]\d*)";

/// What Go takes in an address, though the standard does not.
const UNESCAPED: &AsciiSet = &CONTROLS
    .add(b' ')
    .add(b'"')
    .add(b'<')
    .add(b'>')
    .add(b'[')
    .add(b']')
    .add(b'^')
    .add(b'`')
    .add(b'{')
    .add(b'|')
    .add(b'}');

/// Settings for a schema that has been through [`respell`].
pub fn options() -> ValidationOptions<'static> {
    jsonschema::options()
        .with_pattern_options(PatternOptions::regex().syntax(PatternSyntax::Engine))
        .without_content_encoding_support("base64")
        .without_content_media_type_support("application/json")
        .with_format("uri", is_url)
        .with_format("iri", is_url)
        .with_format("uri-reference", is_reference)
        .with_format("iri-reference", is_reference)
        .with_format("hostname", is_host)
        .with_format("regex", |text| regex::compile(text).is_ok())
        .with_format("uuid", |text| matches(UUID, text))
        .with_format("duration", |text| matches(DURATION, text) && !text.ends_with(['P', 'T']))
        .with_format("semver", is_version)
}

/// Checks a schema against its draft. That would refuse Go's patterns, so those are left to the validator.
pub fn check(schema: &Json, draft: Draft) -> Result<(), ValidationError<'static>> {
    let mut bare = schema.clone();
    rewrite(&mut bare, &|_| String::new());
    let outcome = match draft {
        Draft::Draft4 => jsonschema::draft4::meta::validate(&bare),
        Draft::Draft6 => jsonschema::draft6::meta::validate(&bare),
        Draft::Draft7 => jsonschema::draft7::meta::validate(&bare),
        Draft::Draft201909 => jsonschema::draft201909::meta::validate(&bare),
        _ => jsonschema::draft202012::meta::validate(&bare),
    };
    outcome.map_err(ValidationError::to_owned)
}

/// Rewrites the patterns and addresses of a schema as the validator spells them.
pub fn respell(schema: &mut Json) {
    rewrite(schema, &regex::translate);
}

fn rewrite(schema: &mut Json, spelt: &dyn Fn(&str) -> String) {
    schema.as_array_mut().into_iter().flatten().for_each(|inner| rewrite(inner, spelt));
    for (keyword, value) in schema.as_object_mut().into_iter().flatten() {
        match (keyword.as_str(), value) {
            ("pattern", Json::String(pattern)) => *pattern = spelt(pattern),
            ("$id" | "$ref", Json::String(address)) => {
                *address = utf8_percent_encode(address, UNESCAPED).to_string();
            }
            (keyword, Json::Object(named)) if NAMED.contains(&keyword) => {
                named.values_mut().for_each(|inner| rewrite(inner, spelt));
                if keyword == "patternProperties" {
                    let all = std::mem::take(named).into_iter();
                    *named = all.map(|(pattern, inner)| (spelt(&pattern), inner)).collect();
                }
            }
            (keyword, _) if DATA.contains(&keyword) => {}
            (_, inner) => rewrite(inner, spelt),
        }
    }
}

fn matches(pattern: &str, text: &str) -> bool {
    regex::compile(pattern).is_ok_and(|regex| regex.is_match(text))
}

fn is_url(text: &str) -> bool {
    parse_url(text).is_ok_and(|parts| parts.get("scheme").is_some_and(|scheme| !scheme.text().is_empty()))
}

fn is_reference(text: &str) -> bool {
    !text.contains('\\') && parse_url(text).is_ok()
}

fn is_host(text: &str) -> bool {
    let host = text.strip_suffix('.').unwrap_or(text);
    host.len() <= LONGEST_HOST && matches(&format!(r"^{LABEL}(\.{LABEL})*$"), host)
}

fn is_version(text: &str) -> bool {
    let (word, build) = (format!(r"({NUMBER}|\d*[A-Za-z-][0-9A-Za-z-]*)"), "[0-9A-Za-z-]+");
    matches(&format!(r"^{NUMBER}(\.{NUMBER}){{2}}(-{word}(\.{word})*)?(\+{build}(\.{build})*)?$"), text)
}
