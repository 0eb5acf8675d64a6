//! helm-unittest's snapshots: for each test, the YAML of the values that it has met, by their numbers.

use std::collections::BTreeMap;

use cuechart_data::yaml::{self, Reader};
use cuechart_data::{Diagnostic, Map, Node, SourceMap, Span, Str};

use super::Suites;
use super::fields::Fields;
use super::suite::documents;

/// How many of the fields that differ a message names.
const MOST_NAMED: usize = 5;

type Texts = BTreeMap<Str, BTreeMap<usize, Str>>;

/// Those of one file of suites.
pub struct Snapshots {
    path: String,
    is_updating: bool,
    recorded: Texts,
    /// What is to be recorded, for the tests that have run.
    current: Texts,
    test: Str,
    count: usize,
}

/// Where the snapshots of the file at `suite` are.
pub fn path_for(suite: &str) -> String {
    let (folder, name) = suite.split_at(suite.rfind('/').map_or(0, |at| at + 1));
    format!("{folder}__snapshot__/{name}.snap")
}

impl Snapshots {
    pub fn read(
        suites: &Suites,
        suite: &str,
        is_updating: bool,
        sources: &SourceMap,
    ) -> Result<Snapshots, Diagnostic> {
        let (path, mut recorded) = (path_for(suite), Texts::new());
        let file = suites.has(&path).then(|| suites.text(&path, sources)).transpose()?;
        let all = file.map(|file| documents(Reader::new(&file))).transpose()?.unwrap_or_default();
        for document in &all {
            for (test, texts) in
                Fields::of(document, "a file of snapshots")?.0.as_map().into_iter().flat_map(Map::iter)
            {
                let texts = texts.as_map().into_iter().flat_map(Map::iter);
                let texts =
                    texts.filter_map(|(number, text)| Some((number.parse().ok()?, text.as_str()?.into())));
                recorded.insert(test.clone(), texts.collect());
            }
        }
        Ok(Snapshots { path, is_updating, recorded, current: Texts::new(), test: Str::new(), count: 0 })
    }

    pub fn start(&mut self, test: &str) {
        (self.test, self.count) = (test.into(), 0);
        self.current.entry(self.test.clone()).or_default();
    }

    /// The YAML of the test's next value, and how that differs from what was recorded. They are compared as data.
    pub fn next(&mut self, value: &Node, is_same: impl Fn(&Node) -> bool) -> (String, Option<String>) {
        self.count += 1;
        let (value, number) = (without_first_breaks(value), self.count);
        let text = yaml::to_pretty_string(&value);
        let old = self.recorded.get(&self.test).and_then(|texts| texts.get(&number));
        let data = old.and_then(|text| documents(Reader::of_part(text, Span::NONE)).ok());
        let data = data.map(|documents| documents.into_iter().next().unwrap_or_default());
        let difference = match &data {
            Some(data) if *data == value || is_same(data) => None,
            Some(data) => Some(format!("snapshot {number} differs{}", places(data, &value))),
            None => Some(format!("there is no snapshot {number}; --update-snapshot records it")),
        };
        let kept = old.filter(|_| difference.is_none()).cloned().unwrap_or_else(|| text.as_str().into());
        self.current.entry(self.test.clone()).or_default().insert(number, kept);
        (text, difference.filter(|_| !self.is_updating))
    }

    /// The path and the new text of the file, if it is to be updated and has changed. Tests that did not run keep theirs.
    pub fn changed(self) -> Option<(String, String)> {
        let mut all = self.recorded.clone();
        all.extend(self.current);
        all.retain(|_, texts| !texts.is_empty());
        let test = |(name, texts): (&Str, &BTreeMap<usize, Str>)| {
            let numbered: Map =
                texts.iter().map(|(number, text)| (number.to_string(), text.clone())).collect();
            let text = yaml::to_string(&Map::from_iter([(name.clone(), numbered)]).into());
            // The numbers are keys, which YAML would keep as text.
            texts.keys().fold(text, |text, number| {
                text.replacen(&format!(" \"{number}\": "), &format!(" {number}: "), 1)
            })
        };
        (self.is_updating && all != self.recorded).then(|| (self.path, all.iter().map(test).collect()))
    }
}

/// helm-unittest records each text so.
fn without_first_breaks(node: &Node) -> Node {
    let mut node = node.as_str().map_or_else(|| node.clone(), |text| text.trim_start_matches('\n').into());
    node.as_list_mut().into_iter().flatten().for_each(|item| *item = without_first_breaks(item));
    node.as_map_mut()
        .into_iter()
        .flat_map(Map::iter_mut)
        .for_each(|(_, field)| *field = without_first_breaks(field));
    node
}

/// Such as ` at spec.replicas`. It shows no value, which may be a secret.
fn places(recorded: &Node, found: &Node) -> String {
    let changes = cuechart_apply::changes(recorded, found, &[]);
    let paths: Vec<&str> =
        changes.iter().map(|change| change.path.as_str()).filter(|path| !path.is_empty()).collect();
    match paths.len() {
        0 => String::new(),
        1..=MOST_NAMED => format!(" at {}", paths.join(", ")),
        count => format!(" at {}, and {} more", paths[..MOST_NAMED].join(", "), count - MOST_NAMED),
    }
}
