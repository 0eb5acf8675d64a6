//! Data as the dot of a template, in which Helm's objects are Helm's again.

use std::sync::Arc;

use cuechart_data::{Diagnostic, Map, Node, Path, Step, Str, Value as Data};
use cuechart_helm::{ChartFile, RenderOptions, UserValues, capabilities_value, files_value, values_value};
use cuechart_template::{Dict, Numbers, Value};
use rustc_hash::FxHashMap;

use crate::helm_view::{Difference, map_at, place_of, restore};
use crate::reading::Reading;
use crate::{CHART_FILES, Package, Rule, kept_chart, pruned};

/// How deep in a dot Helm's own objects are looked for.
const MAX_DEPTH: usize = 3;

pub(crate) struct Context<'a> {
    package: &'a Package,
    user: &'a UserValues,
    options: &'a RenderOptions,
    /// How the user's values were changed on their way in.
    pub differences: Vec<Difference>,
    /// What Helm would call the file whose objects are being made.
    pub file: Str,
    /// Whether the package takes the nulls of deleted defaults out of a dot by itself, so that any other is meant.
    pub is_exact: bool,
    /// The defaults that the chart did not have.
    invented: Option<Vec<Difference>>,
    /// The values that the chart wrote.
    written: Option<Vec<Path>>,
    /// The last values that a dot of each chart held, as the package and as Helm hold them.
    values: FxHashMap<Vec<Step>, (Arc<Map>, Node)>,
    /// `.Files` of each chart, by its folder.
    files: FxHashMap<String, Value>,
}

impl<'a> Context<'a> {
    pub fn new(package: &'a Package, user: &'a UserValues, options: &'a RenderOptions) -> Context<'a> {
        let (differences, files) = (Vec::new(), FxHashMap::default());
        Context {
            package,
            user,
            options,
            differences,
            file: Str::new(),
            is_exact: false,
            invented: None,
            written: None,
            values: FxHashMap::default(),
            files,
        }
    }

    /// Whether this is an integer from `--set`, which unlike one from a file is no float to Helm.
    pub fn is_from_flag(&self, node: &Node) -> bool {
        matches!(node.value, Data::Int(_)) && self.user.flags.contains(&node.span.file)
    }

    /// Dots that differ from `context` only in the values that the chart wrote: once filled, and once deleted. Text
    /// that gives the same with each does not depend on those.
    pub fn probes(&mut self, context: &Node) -> Vec<Node> {
        let written = self.written.get_or_insert_with(|| {
            self.package.inspect(|root| Ok(Reading(root).paths(Rule::Written))).unwrap_or_default()
        });
        let place = place_of(context.str_in(&["Template", "BasePath"]).unwrap_or(""));
        let paths: Vec<&[Step]> = written.iter().filter_map(|path| path.0.strip_prefix(&place[..])).collect();
        let probe = |is_filled: bool| {
            let mut dot = context.clone();
            for path in &paths {
                let path = [&[Step::from("Values")], *path].concat();
                let Some((Step::Key(key), parents)) = path.split_last() else { continue };
                let Some(map) = map_at(&mut dot, parents, false) else { continue };
                match map.get_mut(key).and_then(|old| old.as_map_mut()) {
                    Some(old) if is_filled => _ = old.insert("written", "written"),
                    _ if is_filled => _ = map.insert(key.clone(), "written"),
                    _ => _ = map.remove(key),
                }
            }
            dot
        };
        if paths.is_empty() { Vec::new() } else { [true, false].map(probe).to_vec() }
    }

    pub fn dot(&mut self, context: &Node) -> Result<Value, Diagnostic> {
        self.convert(context, 0)
    }

    fn convert(&mut self, context: &Node, depth: usize) -> Result<Value, Diagnostic> {
        let map = match &context.value {
            Data::Map(map) if depth < MAX_DEPTH => map,
            Data::List(items) if depth < MAX_DEPTH => {
                let items: Result<Vec<Value>, _> =
                    items.iter().map(|item| self.convert(item, depth + 1)).collect();
                return items.map(Value::list);
            }
            _ if self.is_exact => return Ok(Value::from_node(context, &self.user.numbers())),
            _ => return Ok(Value::from_node(&pruned(context.clone()), &self.user.numbers())),
        };
        let (dict, folder) = (Dict::new(), context.str_in(&["Template", "BasePath"]));
        let place = place_of(folder.unwrap_or(""));
        let is_exact = self.is_exact;
        for (key, node) in map.iter().filter(|(_, node)| is_exact || !node.is_null()) {
            let value = match (key.as_str(), &node.value, folder) {
                ("Values", Data::Map(values), _) => {
                    let values = Value::from_node(&self.values(values, &place), &self.user.numbers());
                    if folder.is_some() { values_value(values.dict()?) } else { values }
                }
                ("Capabilities", Data::Map(_), _) => capabilities_value(&self.options.capabilities),
                ("Files", Data::Map(files), Some(_)) if files.is_empty() => self.kept_files(&place)?,
                ("Files", Data::Map(files), _) => {
                    let file = |(path, text): (&Str, &Node)| ChartFile {
                        path: path.clone(),
                        bytes: text.as_str().unwrap_or_default().as_bytes().into(),
                    };
                    files_value(&files.iter().map(file).collect::<Vec<_>>())
                }
                ("Template", _, Some(folder)) if node.str_in(&["Name"]) == Some("") => {
                    Dict::from_iter([("BasePath", Str::from(folder)), ("Name", self.file.clone())]).into()
                }
                ("Subcharts", Data::Map(_), Some(_)) => self.convert(node, 0)?,
                ("Release", ..) => Value::from_node(node, &Numbers::Int),
                _ => self.convert(node, depth + 1)?,
            };
            dict.insert(key.clone(), value);
        }
        pass_globals(&dict);
        Ok(dict.into())
    }

    fn values(&mut self, map: &Arc<Map>, place: &[Step]) -> Node {
        if let Some((_, values)) = self.values.get(place).filter(|(known, _)| Arc::ptr_eq(known, map)) {
            return values.clone();
        }
        let invented = self.invented.get_or_insert_with(|| {
            let paths = self.package.inspect(|root| Ok(Reading(root).paths(Rule::Unset))).unwrap_or_default();
            let unset = paths.into_iter().filter(|path| self.user.root.at(&path.0).is_none());
            unset.map(|path| Difference { path, held: "".into(), original: None }).collect()
        });
        let mut values = pruned(Data::Map(Arc::clone(map)).into());
        restore(&mut values, place, invented.iter().chain(&self.differences));
        self.values.insert(place.to_vec(), (Arc::clone(map), values.clone()));
        values
    }

    /// The files of a chart whose own templates read none, so that the package's CUE does not hold them.
    fn kept_files(&mut self, place: &[Step]) -> Result<Value, Diagnostic> {
        let names =
            place.iter().filter_map(|step| if let Step::Key(name) = step { Some(name) } else { None });
        let folder = names.fold(CHART_FILES.to_owned(), |folder, name| format!("{folder}/charts/{name}"));
        if !self.files.contains_key(&folder) {
            let own = kept_chart::files_in(self.package, &folder)?
                .into_iter()
                .filter(|(path, _)| !path.starts_with("charts/"));
            let files: Vec<ChartFile> =
                own.map(|(path, bytes)| ChartFile { path: path.into(), bytes: bytes.into() }).collect();
            self.files.insert(folder.clone(), files_value(&files));
        }
        Ok(self.files[&folder].clone())
    }
}

/// Gives a dot's values the globals that its subcharts have. In Helm both are the same maps.
fn pass_globals(dot: &Dict) {
    let inner = |dict: &Dict, key: &str| dict.get(key)?.dict().ok().cloned();
    let (Some(values), Some(subcharts)) = (inner(dot, "Values"), inner(dot, "Subcharts")) else { return };
    for (name, _) in subcharts.entries().iter() {
        let global = inner(&subcharts, name).and_then(|own| inner(&own, "Values")?.get("global"));
        if let (Some(own), Some(global)) = (inner(&values, name), global) {
            own.insert("global", global);
        }
    }
}
