//! One of the two versions, which is asked what a value does by being rendered with it and with another.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::sync::Arc;

use cuechart_data::{Diagnostic, Diagnostics, Map, Node, SourceMap, Str, Value};
use cuechart_helm::{Chart, Document, Tree, UserValues, render_files};

use super::effect::{self, Effect, Identity};
use super::tree::{get, put, take};
use crate::Source;
use crate::check::assume_real_apis;
use crate::keys::Keys;
use crate::source::Options;

/// The usual names of the key that switches the others of its map on.
const SWITCHES: [&str; 2] = ["enabled", "create"];

type Rendering = Result<Rc<[Document]>, Diagnostics>;

pub struct Version<'a> {
    source: &'a Source,
    options: Options,
    sources: &'a SourceMap,
    pub keys: Keys,
    defaults: Node,
    /// Most keys are tried against the same values.
    last: RefCell<Option<(Node, Rendering)>>,
    /// The last text of each of a chart's files, and its documents.
    parsed: RefCell<BTreeMap<Str, (String, Vec<Document>)>>,
    /// A limit or a cancellation. It must not be taken for a refusal of the values.
    stop: RefCell<Option<Diagnostic>>,
}

impl<'a> Version<'a> {
    pub fn new(source: &'a Source, options: &Options, sources: &'a SourceMap) -> Version<'a> {
        let mut options = Options { validate: false, skip_crds: true, skip_notes: true, ..options.clone() };
        (options.render.deterministic, options.render.skip_values_schema) = (true, true);
        assume_real_apis(&mut options.render.capabilities);
        let defaults = source.merged_values(&UserValues::default()).unwrap_or_else(|_| source.defaults());
        let keys = Keys::of(source, sources);
        Version {
            source,
            options,
            sources,
            keys,
            defaults,
            last: RefCell::default(),
            parsed: RefCell::default(),
            stop: RefCell::default(),
        }
    }

    pub fn check_stop(&self) -> Result<(), Diagnostic> {
        self.stop.borrow().clone().map_or(Ok(()), Err)
    }

    fn render_anew(&self, values: &Node) -> Rendering {
        self.check_stop()?;
        let values = UserValues { root: values.clone(), ..UserValues::default() };
        let rendered = match self.source {
            Source::Chart(chart) => cuechart_template::freeing_cycles(|| self.render_chart(chart, &values)),
            package => package.render(&values, &self.options, self.sources).map(|all| all.documents),
        };
        let stop =
            rendered.as_ref().err().and_then(|errors| errors.iter().find(|error| error.ends_the_run()));
        self.stop.replace(stop.cloned());
        Ok(rendered?.into())
    }

    /// Reading YAML takes most of a rendering, and a trial changes few files, so each text is read only once.
    fn render_chart(&self, chart: &Arc<Chart>, values: &UserValues) -> Result<Vec<Document>, Diagnostics> {
        let tree = Tree::enabled(chart, &values.root)?;
        let (files, _) =
            render_files(&tree, &tree.coalesce(&values.root)?, &values.numbers(), &self.options.render)?;
        let (mut known, mut documents) = (self.parsed.borrow_mut(), Vec::new());
        for file in files.into_iter().filter(|file| !file.source.ends_with("NOTES.txt")) {
            if known.get(&file.source).is_none_or(|(text, _)| *text != file.text) {
                let own = file
                    .documents(self.sources)?
                    .into_iter()
                    .map(|one| Document { text: String::new(), ..one });
                known.insert(file.source.clone(), (file.text, own.collect()));
            }
            documents.extend_from_slice(&known[&file.source].1);
        }
        Ok(documents)
    }

    pub fn render(&self, values: &Node) -> Rendering {
        let mut last = self.last.borrow_mut();
        last.take_if(|(known, _)| known != values);
        last.get_or_insert_with(|| (values.clone(), self.render_anew(values))).1.clone()
    }

    pub fn objects(&self, values: &Node) -> Result<BTreeSet<Identity>, Diagnostics> {
        Ok(self.render(values)?.iter().flat_map(Document::objects).map(effect::identity).collect())
    }

    /// What it does to have `value` at each of the `paths`, and not the `other`. With `None` there, the key is left out.
    /// There is no answer if either is refused.
    pub fn effect(
        &self,
        values: &Node,
        paths: &[&[Str]],
        value: &Node,
        other: Option<&Node>,
    ) -> Option<Effect> {
        let (mut own, mut changed) = (values.clone(), values.clone());
        for path in paths {
            put(&mut own, path, value.clone());
            match other {
                Some(other) => put(&mut changed, path, other.clone()),
                None => take(&mut changed, path),
            }
        }
        Some(effect::between(&self.render(&own).ok()?, &self.render_anew(&changed).ok()?))
    }

    /// The values with every switch above `path` on, so that a key in a block that is off shows what it would do.
    pub fn awake(&self, values: &Node, path: &[Str]) -> Node {
        let mut values = values.clone();
        for (length, name) in (1..path.len()).flat_map(|length| SWITCHES.map(|name| (length, name))) {
            let switch = [&path[..length], &[name.into()]].concat();
            let now = get(&values, &switch).or_else(|| get(&self.defaults, &switch));
            if now.is_some_and(|now| now.as_bool() == Some(false)) {
                put(&mut values, &switch, true.into());
            }
        }
        values
    }
}

/// Values to try in place of this one, the most telling first. `None` leaves the key out.
pub fn others(value: &Node) -> Vec<Option<Node>> {
    let named = || Node::from(Map::from_iter([("name", "x")]));
    let found: Vec<Node> = match &value.value {
        Value::Null => vec!["x".into()],
        Value::Bool(flag) => vec![(!flag).into()],
        Value::Int(number) => vec![number.wrapping_add(1).into()],
        Value::Float(number) => vec![(number + 1.0).into()],
        // A version or a size stays one if only a digit changes.
        Value::String(text) => match text.rfind(|c: char| c.is_ascii_digit()) {
            Some(at) => vec![
                [&text[..at], if text[at..].starts_with('7') { "8" } else { "7" }, &text[at + 1..]]
                    .concat()
                    .into(),
                "".into(),
            ],
            None => vec![format!("{}x", text.trim_end()).into(), "".into()],
        },
        Value::List(items) if items.is_empty() => vec![vec![Node::from("x")].into(), vec![named()].into()],
        Value::List(_) => vec![Vec::new().into()],
        Value::Map(_) => vec![named()],
    };
    found.into_iter().map(Some).chain([None]).collect()
}
