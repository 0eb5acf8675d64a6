//! Keeping secrets out of what is shown.
//!
//! A [`Mask`] first learns the secrets of everything that an output draws on, and then hides each of them
//! wherever it turns up. So nothing is hidden under one name and shown under another.

mod embedded;
mod names;
#[cfg(test)]
mod tests;
mod texts;

use std::ops::Range;

use cuechart_data::{Diagnostic, Diagnostics, Map, Node, Value, go, yaml};

use crate::{SECRET_SECTIONS, decoded, is_secret};
pub use names::may_be_secret;
use names::{names_a_secret, points_to_a_secret};
use texts::{Reach, Texts, is_unique, without};

/// What stands in a secret's place.
pub const HIDDEN: &str = "(hidden)";

/// Text shorter than this turns up by chance.
const SHORTEST_TELLING: usize = 4;

/// The texts that must not be shown. A password in an address is hidden even if the mask has not learnt it.
#[derive(Clone, Debug, Default)]
pub struct Mask {
    /// What the user declared sensitive, and the secrets that cannot be mistaken for anything else.
    certain: Texts,
    /// Secrets that may also be the name of a file, a field or an object, as the password `postgres` is.
    likely: Texts,
    /// The plain words that Secrets hold, such as the names of users.
    ordinary: Texts,
}

impl Mask {
    /// A mask that has learnt nothing yet.
    pub const fn new() -> Mask {
        Mask { certain: Texts::new(), likely: Texts::new(), ordinary: Texts::new() }
    }

    /// A mask that hides these texts.
    pub fn of<T: AsRef<str>>(texts: impl IntoIterator<Item = T>) -> Mask {
        let mut mask = Mask::new();
        mask.add_sensitive(texts);
        mask
    }

    /// Also hides these texts.
    pub fn add_sensitive<T: AsRef<str>>(&mut self, texts: impl IntoIterator<Item = T>) {
        for text in texts {
            let is_short = text.as_ref().len() < SHORTEST_TELLING;
            self.certain.add(text.as_ref(), if is_short { Reach::Word } else { Reach::Anywhere });
        }
    }

    /// Also hides those of a release's values that their names, or the names above them, show to be secrets.
    pub fn add_values(&mut self, values: &Node) {
        self.add_named("", values, Some(""));
    }

    /// Also hides the data of `object` if that is a Secret, and its fields that are named like secrets.
    pub fn add_object(&mut self, object: &Node) {
        if !is_secret(object) {
            if object.str_in(&["kind"]) != Some("CustomResourceDefinition") {
                self.add_named("", object, None);
            }
            return;
        }
        for (section, entries) in
            SECRET_SECTIONS.iter().filter_map(|&key| Some((key, object.get(key)?.as_map()?)))
        {
            for (key, text) in entries.iter().filter_map(|(key, node)| Some((key, yaml::key_text(node)?))) {
                let text = decoded(&text).filter(|_| section == "data").unwrap_or(text.into());
                if text.len() >= SHORTEST_TELLING {
                    let is_likely = is_unique(&text) || names_a_secret(key);
                    if is_likely { &mut self.likely } else { &mut self.ordinary }.add(&text, Reach::Word);
                    self.add_embedded(&text);
                }
            }
        }
    }

    /// Also hides those of `values` that end up in a Secret which has been added, perhaps as a part of its data.
    pub fn add_what_feeds_secrets(&mut self, values: &Node) {
        match &values.value {
            Value::List(items) => items.iter().for_each(|item| self.add_what_feeds_secrets(item)),
            Value::Map(map) => map.iter().for_each(|(_, inner)| self.add_what_feeds_secrets(inner)),
            Value::Bool(_) => {}
            scalar => {
                let text = yaml::key_text(scalar).unwrap_or_default();
                if text.len() >= SHORTEST_TELLING && (self.likely.hold(&text) || self.ordinary.hold(&text)) {
                    self.ordinary.add(&text, Reach::Word);
                }
            }
        }
    }

    /// `path` is given for values, where a key such as `credentials` speaks for all below it. In
    /// Kubernetes' objects such a key leads to references.
    fn add_named(&mut self, key: &str, node: &Node, path: Option<&str>) {
        match &node.value {
            Value::List(items) => {
                items.iter().for_each(|item| self.add_named(key, item, path));
                for pair in items.windows(2) {
                    let flag = pair[0].as_str().filter(|flag| flag.starts_with("--") && !flag.contains('='));
                    if flag.is_some_and(names_a_secret)
                        && !pair[1].as_str().is_some_and(|next| next.starts_with('-'))
                    {
                        self.add_secret(&pair[1]);
                    }
                }
            }
            Value::Map(map) => {
                for (key, inner) in map.iter() {
                    // An environment variable has its name beside its value.
                    let key = node.str_in(&["name"]).filter(|_| key == "value").unwrap_or(key);
                    self.add_named(key, inner, path.map(|path| format!("{path}.{key}")).as_deref());
                }
            }
            Value::Bool(_) | Value::Null => {}
            _ => {
                let text = yaml::key_text(node).unwrap_or_default();
                let shortest = if node.as_str().is_some() { SHORTEST_TELLING } else { 6 };
                let is_below_secret = |path: &str| may_be_secret(path) && !points_to_a_secret(path);
                if (names_a_secret(key) && (path.is_some() || !is_reference(key, &text)))
                    || (text.len() >= shortest && path.is_some_and(is_below_secret))
                    || text.contains("PRIVATE KEY-----")
                {
                    self.add_secret(node);
                }
                self.add_embedded(&text);
            }
        }
    }

    fn add_secret(&mut self, node: &Node) {
        // Helm reads a file's numbers as floats, and prints the large ones with an exponent.
        let spellings = match node.value {
            Value::Int(number) => vec![number.to_string(), go::format_float(number as f64)],
            Value::Float(number) => vec![go::format_json_float(number), go::format_float(number)],
            _ => node.as_str().map(String::from).into_iter().collect(),
        };
        spellings.iter().for_each(|text| self.add_text(text));
    }

    fn add_text(&mut self, text: &str) {
        match (embedded::is_literal(text), is_unique(text)) {
            (false, _) => {}
            (true, true) => self.certain.add(text, Reach::Anywhere),
            (true, false) => self.likely.add(text, Reach::Word),
        }
    }

    fn add_embedded(&mut self, text: &str) {
        let passwords = embedded::passwords_in_addresses(text).map(|place| &text[place]);
        let settings = embedded::named_settings(text).filter(|value| value.len() >= SHORTEST_TELLING);
        passwords.chain(settings).for_each(|secret| self.add_text(secret));
    }

    /// The text without what is certainly a secret. It suits any output, names and paths too.
    pub fn sensitive_text(&self, text: &str) -> String {
        hidden(text, &[&self.certain])
    }

    /// Like [`Mask::text`], but the plain words in Secrets stay, so that sentences can still be read.
    pub fn prose(&self, text: &str) -> String {
        hidden(text, &[&self.certain, &self.likely])
    }

    /// The text with every secret in it hidden.
    pub fn text(&self, text: &str) -> String {
        hidden(text, &[&self.certain, &self.likely, &self.ordinary])
    }

    /// The data with every secret in it hidden.
    pub fn node(&self, node: &Node) -> Node {
        match &node.value {
            Value::List(items) => items.iter().map(|item| self.node(item)).collect::<Vec<_>>().into(),
            Value::Map(map) => {
                let entries = map.iter().map(|(key, inner)| (self.sensitive_text(key), self.node(inner)));
                entries.collect::<Map>().into()
            }
            Value::String(text) => self.text(text).into(),
            Value::Int(_) | Value::Float(_)
                if self.text(&yaml::key_text(node).unwrap_or_default()) == HIDDEN =>
            {
                HIDDEN.into()
            }
            _ => node.clone(),
        }
    }

    /// Like [`Mask::node`], and of a Secret's data only the keys are left.
    pub fn object(&self, object: &Node) -> Node {
        let mut masked = self.node(object);
        if let Some(fields) = masked.as_map_mut().filter(|_| is_secret(object)) {
            for (_, section) in fields.iter_mut().filter(|(key, _)| SECRET_SECTIONS.contains(&key.as_str())) {
                match section.as_map_mut() {
                    Some(entries) => entries.iter_mut().for_each(|(_, value)| *value = HIDDEN.into()),
                    None => *section = HIDDEN.into(),
                }
            }
        }
        masked
    }

    /// [`Mask::diagnostic`] on each.
    pub fn diagnostics(&self, diagnostics: Diagnostics) -> Diagnostics {
        Diagnostics(diagnostics.into_iter().map(|diagnostic| self.diagnostic(diagnostic)).collect())
    }

    /// Hides the secrets in a diagnostic. What comes before its first colon names the subject, which
    /// stays readable even if some Secret holds that name.
    pub fn diagnostic(&self, mut diagnostic: Diagnostic) -> Diagnostic {
        // The value may be one that no mask has met: an error can come before the values are known.
        let last_key = diagnostic.path.as_deref().and_then(|path| path.rsplit('.').next());
        let is_about_secret = last_key.is_some_and(names_a_secret);
        let hide = |text: &str| match is_about_secret {
            true => without(text, literals(text).into_iter()),
            false => text.to_owned(),
        };
        let message = hide(&self.prose(&diagnostic.message));
        diagnostic.message = match message.split_once(": ") {
            Some((subject, cause)) => format!("{subject}: {}", self.text(cause)),
            None => message,
        };
        diagnostic.path = diagnostic.path.as_deref().map(|path| self.sensitive_text(path));
        diagnostic.help = diagnostic.help.as_deref().map(|help| self.text(help));
        diagnostic.labels.iter_mut().for_each(|label| label.message = hide(&self.text(&label.message)));
        diagnostic
    }
}

/// Whether an object's field with a secret's name holds something else: a Secret's name, a file or a script.
fn is_reference(key: &str, text: &str) -> bool {
    let is_name = text.bytes().all(|byte| byte.is_ascii_lowercase() || b"-./".contains(&byte));
    text.starts_with('/') || text.trim().contains('\n') || (is_name && key.to_lowercase().ends_with("secret"))
}

fn hidden(text: &str, sets: &[&Texts]) -> String {
    let is_inside = |place: &Range<usize>| {
        decoded(&text[place.clone()])
            .is_some_and(|inner| sets.iter().any(|set| set.find(&inner).next().is_some()))
    };
    let known = sets.iter().flat_map(|set| set.find(text));
    without(
        text,
        known.chain(base64_runs(text).filter(is_inside)).chain(embedded::passwords_in_addresses(text)),
    )
}

/// The parts of a text that may be base64, as in `Basic dXNlcjpwYXNz`.
fn base64_runs(text: &str) -> impl Iterator<Item = Range<usize>> {
    let is_digit = |c: char| c.is_ascii_alphanumeric() || c == '+' || c == '/';
    text.split(move |c| !is_digit(c)).filter(|run| run.len() >= 6).map(move |run| {
        let start = run.as_ptr().addr() - text.as_ptr().addr();
        let padding = text[start + run.len()..].bytes().take(2).take_while(|&byte| byte == b'=').count();
        start..start + run.len() + padding
    })
}

/// The quoted texts and long numbers of a message, except for the patterns of constraints.
fn literals(message: &str) -> Vec<Range<usize>> {
    let (mut found, mut at) = (Vec::new(), 0);
    while let Some(next) = message[at..].find(|c: char| c == '"' || c.is_ascii_digit()) {
        let (before, rest) = message.split_at(at + next);
        let mut is_escaped = false;
        let length = match rest.strip_prefix('"') {
            Some(quoted) => {
                let is_end = |c: char| {
                    let is_end = c == '"' && !is_escaped;
                    is_escaped = c == '\\' && !is_escaped;
                    is_end
                };
                quoted.find(is_end).map_or(rest.len(), |end| end + 2)
            }
            None => rest.find(|c: char| !c.is_ascii_digit()).unwrap_or(rest.len()),
        };
        at = before.len() + length;
        match rest.starts_with('"') {
            true if length > 2 && !before.ends_with('~') => found.push(before.len()..at),
            false if length >= SHORTEST_TELLING => found.push(before.len()..at),
            _ => {}
        }
    }
    found
}
