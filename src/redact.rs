//! The one filter that reports pass on their way out, whatever their format.

use std::borrow::Cow;
use std::fmt::Write;
use std::sync::{PoisonError, RwLock, RwLockReadGuard};

use cuechart_bundle::Mask;
use cuechart_data::{Diagnostic, Node};
use cuechart_helm::UserValues;
use serde_json::Value;

static MASK: RwLock<Mask> = RwLock::new(Mask::new());

fn mask() -> RwLockReadGuard<'static, Mask> {
    MASK.read().unwrap_or_else(PoisonError::into_inner)
}

/// Keeps these texts out of everything that is reported from now on.
pub fn hide(texts: &[String]) {
    MASK.write().unwrap_or_else(PoisonError::into_inner).add_sensitive(texts);
}

/// The same for the values that are declared sensitive, or named like secrets.
pub fn hide_values(values: &UserValues) {
    hide(&values.sensitive);
    hide_named(&values.root);
}

/// The same for the parts of any data that are named like secrets.
pub fn hide_named(data: &Node) {
    MASK.write().unwrap_or_else(PoisonError::into_inner).add_values(data);
}

/// The text also without the secrets that are plain words.
pub fn prose(text: &str) -> String {
    mask().prose(text)
}

/// The text without secrets and control characters.
pub fn text(text: &str) -> String {
    printable(&mask().sensitive_text(text)).into_owned()
}

/// Whether a line of a file can be shown as it is.
pub fn is_harmless(line: &str) -> bool {
    !line.contains(is_control) && mask().text(line) == line
}

/// The diagnostic without secrets.
pub fn diagnostic(diagnostic: &Diagnostic) -> Diagnostic {
    mask().diagnostic(diagnostic.clone())
}

/// The data without secrets. Masking its text instead could break its syntax.
pub fn data(data: Value) -> Value {
    match data {
        Value::String(text) => mask().sensitive_text(&text).into(),
        Value::Array(items) => items.into_iter().map(self::data).collect(),
        Value::Object(fields) => fields.into_iter().map(|(key, inner)| (key, self::data(inner))).collect(),
        other => other,
    }
}

/// Whether a terminal would take the character as a command, or reorder the text around it.
fn is_control(character: char) -> bool {
    (character.is_control() && !matches!(character, '\n' | '\t'))
        || matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// The text with its control characters escaped, in the way that JSON, YAML and CUE all read.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(is_control) {
        return text.into();
    }
    let mut shown = String::new();
    for character in text.replace("\r\n", "\n").chars() {
        match is_control(character) {
            true => _ = write!(shown, "\\u{:04x}", u32::from(character)),
            false => shown.push(character),
        }
    }
    shown.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_characters_are_escaped() {
        assert_eq!(printable("a\x1b[2J\tb\r\n\rc\u{9b}\u{202e}é"), "a\\u001b[2J\tb\n\\u000dc\\u009b\\u202eé");
    }
}
