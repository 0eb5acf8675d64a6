//! A resource's settings as data with positions, and diagnostics as messages that point back at them.

use std::sync::{Mutex, PoisonError};

use cuechart_apply::Progress;
use cuechart_bundle::Mask;
use cuechart_data::{
    Code, Diagnostic, Entry, FileId, Map, Node, Path, SourceMap, Span, Step, Value, json, yaml,
};

/// What the positions are in. The tool knows the real file, and finds the line from a path.
const FILE_NAME: &str = "the resource";

/// The layers of values that are secrets.
const SECRET_LAYERS: [&str; 3] = ["sensitiveValues", "secureValues", "writeOnlyValues"];

/// The flags that diagnostics advise, and that are settings here. None is the start of a later one.
const FLAGS: [&str; 9] = [
    "create-namespace",
    "force-conflicts",
    "take-ownership",
    "take-over",
    "recreate",
    "username",
    "ca-file",
    "plain-http",
    "api-versions",
];

/// A number with fewer digits turns up by chance, so it cannot be hidden wherever it does.
const FEWEST_SECRET_DIGITS: usize = 4;

pub(crate) struct Settings {
    /// Under their names in camel case, and without the null ones.
    pub fields: Map,
    pub sources: SourceMap,
    /// The texts of the secrets.
    pub sensitive: Vec<String>,
    /// Where each line of the file starts, and the tool's path to what it holds.
    lines: Vec<(u32, Path)>,
    warnings: Mutex<Vec<Diagnostic>>,
}

/// A diagnostic in words that a tool can show.
#[derive(Debug)]
pub(crate) struct Message {
    pub is_error: bool,
    pub code: Code,
    pub summary: String,
    detail: String,
    /// The setting that it is about.
    pub path: Option<Path>,
}

impl Message {
    /// The detail, whose advice names a setting where it would name a flag. `spell` is given the name in snake case.
    pub fn detail(&self, spell: fn(&str) -> String) -> String {
        let reword = |text: String, flag: &&str| {
            let setting = spell(&flag.replace('-', "_"));
            text.replace(&format!("pass --{flag}"), &format!("set --{flag}"))
                .replace(&format!("--{flag}"), &setting)
        };
        FLAGS.iter().fold(self.detail.clone(), reword)
    }
}

pub(crate) fn camel_case(name: &str) -> String {
    let capital =
        |word: &str| word.chars().take(1).flat_map(char::to_uppercase).chain(word.chars().skip(1)).collect();
    name.split('_')
        .enumerate()
        .map(|(at, word)| if at == 0 { word.to_owned() } else { capital(word) })
        .collect()
}

impl Settings {
    pub fn new(given: &Node) -> Settings {
        let (sources, mut text, mut lines) = (SourceMap::new(), String::new(), Vec::new());
        // The first pass gives the file's text, and the second the positions in it.
        placed(given, Path::default(), FileId::NONE, &mut text, &mut Vec::new());
        let file = sources.add(FILE_NAME, text).id;
        let whole = placed(given, Path::default(), file, &mut String::new(), &mut lines);
        let mut fields = Map::new();
        for entry in
            whole.as_map().map(Map::entries).unwrap_or_default().iter().filter(|entry| !entry.node.is_null())
        {
            fields.insert_entry(Entry { key: camel_case(&entry.key).into(), ..entry.clone() });
        }
        let mut settings =
            Settings { fields, sources, sensitive: Vec::new(), lines, warnings: Mutex::default() };
        let layers = SECRET_LAYERS.iter().flat_map(|name| settings.layers(name).unwrap_or_default());
        settings.sensitive = layers.flat_map(|layer| secret_texts(&layer)).collect();
        settings
    }

    pub fn text(&self, name: &str) -> Option<&str> {
        self.fields.get(name)?.as_str()
    }

    pub fn texts(&self, name: &str) -> Vec<String> {
        let list = self.fields.get(name).and_then(|list| list.as_list()).unwrap_or_default();
        list.iter().filter_map(|item| item.as_str()).map(String::from).collect()
    }

    /// The layers of one setting, which is a map or a list. A text is YAML, as `helm_release` takes it.
    pub fn layers(&self, name: &str) -> Result<Vec<Node>, Diagnostic> {
        let given = self
            .fields
            .get(name)
            .map_or(&[][..], |node| node.as_list().unwrap_or(std::slice::from_ref(node)));
        let read = |layer: &Node| {
            let Some(text) = layer.as_str() else { return Ok(layer.clone()) };
            let name = self.path_at(layer.span).map(Path::to_string).unwrap_or_default();
            let refusal = |code, what| {
                Diagnostic::error(code, format!("this layer of values is not {what}")).at(layer.span)
            };
            // The parser's words could quote a secret.
            let data =
                yaml::parse(&self.sources.add(name, text)).map_err(|_| refusal(Code::InvalidYaml, "YAML"))?;
            match data.value {
                Value::Map(_) | Value::Null => Ok(data),
                _ => Err(refusal(Code::InvalidValues, "a map")),
            }
        };
        given.iter().map(read).collect()
    }

    /// The names of all the settings that hold values, in the order of their layers.
    pub fn layer_names() -> impl Iterator<Item = &'static str> {
        ["values"].into_iter().chain(SECRET_LAYERS)
    }

    /// Where a diagnostic points, in the tool's terms.
    pub fn path_of(&self, diagnostic: &Diagnostic) -> Option<&Path> {
        // A layer in YAML is a file of its own, named after its path.
        let layer = |span: Span| {
            let name = &self.sources.get(span.file)?.name;
            self.lines.iter().map(|(_, path)| path).find(|path| path.to_string() == *name)
        };
        diagnostic.labels.iter().find_map(|label| self.path_at(label.span).or_else(|| layer(label.span)))
    }

    fn path_at(&self, span: Span) -> Option<&Path> {
        self.sources.get(span.file).filter(|file| file.name == FILE_NAME)?;
        let line = self.lines.partition_point(|(start, _)| *start <= span.start).checked_sub(1)?;
        Some(&self.lines[line].1).filter(|path| !path.0.is_empty())
    }

    /// Keeps the warnings among an operation's progress.
    pub fn hear(&self, progress: Progress) {
        if let Progress::Warning(warning) = progress {
            let mut warnings = self.warnings.lock().unwrap_or_else(PoisonError::into_inner);
            if !warnings.contains(&warning) {
                warnings.push(warning);
            }
        }
    }

    /// The warnings so far and then `more`, without secrets.
    pub fn messages(&self, more: impl IntoIterator<Item = Diagnostic>) -> Vec<Message> {
        let warnings = std::mem::take(&mut *self.warnings.lock().unwrap_or_else(PoisonError::into_inner));
        let mask = Mask::of(self.sensitive.iter().map(String::as_str).chain(self.text("password")));
        let message = |diagnostic: Diagnostic| {
            let (path, diagnostic) = (self.path_of(&diagnostic).cloned(), mask.diagnostic(diagnostic));
            let elsewhere = diagnostic.labels.iter().filter(|label| self.path_at(label.span).is_none());
            let places = elsewhere
                .filter_map(|label| Some(format!("{} {}", self.sources.locate(label.span)?, label.message)));
            let help = diagnostic.help.iter().map(|help| format!("Help: {help}"));
            let lines: Vec<String> = places
                .map(|line| line.trim().to_owned())
                .chain(help)
                .chain([format!("Code: {}", diagnostic.code)])
                .collect();
            Message {
                is_error: diagnostic.is_error(),
                code: diagnostic.code,
                summary: mask.sensitive_text(&diagnostic.to_string()),
                detail: mask.sensitive_text(&lines.join("\n")),
                path,
            }
        };
        warnings.into_iter().chain(more).map(message).collect()
    }
}

/// `node` with positions in `file`, to which it adds a line for itself and for each of its members.
fn placed(node: &Node, path: Path, file: FileId, text: &mut String, lines: &mut Vec<(u32, Path)>) -> Node {
    let start = text.len();
    text.push_str(&if node.as_map().is_some() || node.as_list().is_some() {
        "...".into()
    } else {
        json::to_string(node)
    });
    let span = Span::new(file, start, text.len());
    text.push('\n');
    lines.push((span.start, path.clone()));
    let value = match &node.value {
        Value::List(items) => {
            let items = items
                .iter()
                .enumerate()
                .map(|(at, item)| placed(item, path.join(Step::Index(at)), file, text, lines));
            Vec::from_iter(items).into()
        }
        Value::Map(map) => {
            let mut fields = Map::new();
            for (key, inner) in map.iter() {
                let path = path.join(Step::Key(key.clone()));
                let key_span = placed(&key.clone().into(), path.clone(), file, text, lines).span;
                fields.insert_entry(Entry {
                    key: key.clone(),
                    key_span,
                    node: placed(inner, path, file, text, lines),
                });
            }
            fields.into()
        }
        scalar => scalar.clone(),
    };
    Node { value, span }
}

/// What must be hidden if all of `node` is secret.
pub(crate) fn secret_texts(node: &Node) -> Vec<String> {
    let text = |(_, scalar): (Path, &Node)| match &scalar.value {
        Value::String(text) => (!text.is_empty()).then(|| text.to_string()),
        Value::Int(number) => Some(number.to_string()).filter(|digits| digits.len() >= FEWEST_SECRET_DIGITS),
        _ => None,
    };
    node.scalars().into_iter().filter_map(text).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_message_points_at_its_setting_and_shows_no_secret() {
        let given = "{values: [{a: [1, 2]}, 'b: 3'], write_only_values: {token: canary-7}, version: null}";
        let settings = Settings::new(&yaml::parse_text(given).unwrap());
        assert_eq!(
            Vec::from_iter(settings.fields.keys().map(|key| key.as_str())),
            ["values", "writeOnlyValues"]
        );
        let layers = settings.layers("values").unwrap();
        let spans =
            [layers[0].get("a").unwrap().as_list().unwrap()[1].span, layers[1].get("b").unwrap().span];
        let messages =
            settings.messages(spans.map(|span| Diagnostic::error(Code::WrongType, "not canary-7").at(span)));
        let found = messages.iter().map(|one| format!("{} {}", one.path.as_ref().unwrap(), one.summary));
        assert_eq!(Vec::from_iter(found), ["values[0].a[1] not (hidden)", "values[1] not (hidden)"]);
    }
}
