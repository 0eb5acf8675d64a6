//! Reading helmfiles for one environment: their parts, their bases, their values and the files that they name.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use cuechart_data::limits::NESTING;
use cuechart_data::{Code, Diagnostic, Map, Node};
use cuechart_helm::merge_values;

use super::context::{flag, items};
use super::templates::{Renderer, record};
use super::{Context, DEFAULT_ENVIRONMENT, values};

type Result<T> = std::result::Result<T, Diagnostic>;

/// How many levels of the limit on nesting one nested helmfile counts as.
const LEVELS_PER_FILE: usize = 16;

/// One helmfile, as far as it is the same for all its releases.
pub(super) struct State {
    pub path: PathBuf,
    /// Its parts and bases, merged.
    pub spec: Node,
    pub environment: Environment,
    /// Of its releases, only those count that one of these selects, if there are any.
    pub selectors: Vec<String>,
}

/// What templates know of the environment.
#[derive(Clone)]
pub(super) struct Environment {
    pub name: String,
    pub context: String,
    defaults: Node,
    values: Node,
}

impl Environment {
    pub fn all_values(&self) -> Node {
        filled_in(&self.defaults, &self.values)
    }

    /// The dot of a template.
    pub fn dot(&self) -> Node {
        let own = [
            ("Name", self.name.as_str().into()),
            ("KubeContext", self.context.as_str().into()),
            ("Values", self.values.clone()),
        ];
        let values = self.all_values();
        record([
            ("Environment", record(own)),
            ("Namespace", "".into()),
            ("Values", values.clone()),
            ("StateValues", values),
        ])
    }

    fn with(&self, values: Option<&Node>) -> Environment {
        Environment {
            values: values.map_or(self.values.clone(), |over| filled_in(&self.values, over)),
            ..self.clone()
        }
    }
}

/// `over` on `base`, where null changes nothing. So a list with a null among its items is merged by position.
fn filled_in(base: &Node, over: &Node) -> Node {
    if let Some((mut fields, over)) = base.as_map().cloned().zip(over.as_map()) {
        for (key, inner) in over.iter() {
            fields.insert(key.clone(), fields.get(key).map_or(inner.clone(), |own| filled_in(own, inner)));
        }
        return fields.into();
    }
    match base.as_list().zip(over.as_list()).filter(|(_, over)| over.iter().any(|item| item.is_null())) {
        Some((base, over)) => {
            let item = |list: &[Node], at: usize| list.get(at).cloned().unwrap_or_default();
            Vec::from_iter(
                (0..base.len().max(over.len())).map(|at| filled_in(&item(base, at), &item(over, at))),
            )
            .into()
        }
        None => if over.is_null() { base } else { over }.clone(),
    }
}

/// Lays settings over others, as helmfile merges its structs: what is empty, false or zero changes nothing.
pub(super) fn overlay(base: &mut Node, over: &Node, appends: bool) {
    match (base.as_map().is_some(), over.as_map(), base.as_list(), over.as_list()) {
        (true, Some(over), ..) => {
            for (key, inner) in over.iter() {
                let own = base.as_map_mut().map(|fields| fields.get_or_insert_with(key, Node::default));
                own.into_iter().for_each(|own| overlay(own, inner, appends));
            }
        }
        (.., Some(own), Some(more)) if appends => *base = [own, more].concat().into(),
        _ if base.is_null() || !is_empty(over) => *base = over.clone(),
        _ => {}
    }
}

pub(super) fn is_empty(node: &Node) -> bool {
    [Node::default(), false.into(), 0.into(), "".into(), Vec::new().into(), Map::new().into()].contains(node)
}

/// The folder that the helmfile at `path` is in, or `path` itself if that is a folder.
pub(super) fn folder_of(path: &Path) -> &Path {
    if path.is_dir() { path } else { path.parent().unwrap_or(path) }
}

/// The helmfiles that `path` means, in order.
pub(super) fn files(path: &Path) -> Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.into()]);
    }
    let usual = ["helmfile.yaml", "helmfile.yaml.gotmpl", "helmfile.d"].map(|name| path.join(name));
    usual
        .iter()
        .find(|path| path.exists())
        .map_or_else(|| all_in(path), |path| if path.is_dir() { all_in(path) } else { files(path) })
}

fn all_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = folder.read_dir().map_err(|error| Diagnostic::io("read", folder, &error))?;
    let is_yaml = |path: &PathBuf| {
        [".yaml", ".yml"].iter().any(|end| path.to_string_lossy().trim_end_matches(".gotmpl").ends_with(end))
    };
    let mut files: Vec<PathBuf> = entries.flatten().map(|entry| entry.path()).filter(is_yaml).collect();
    files.sort();
    Ok(files)
}

/// The files and those that they name, in the order in which helmfile works on them.
pub(super) fn read(context: &Rc<Context>, files: &[PathBuf], environment: &str) -> Result<Vec<State>> {
    let (defaults, values) = (Map::new().into(), Map::new().into());
    let start = Environment { name: environment.into(), context: String::new(), defaults, values };
    let mut reader = Reader { context, start, states: Vec::new() };
    files.iter().try_for_each(|path| reader.visit(path, None, &[], 0))?;
    Ok(reader.states)
}

struct Reader<'a> {
    context: &'a Rc<Context>,
    start: Environment,
    states: Vec<State>,
}

impl Reader<'_> {
    /// `given` has the values from the helmfile that names this one.
    fn visit(&mut self, path: &Path, given: Option<&Node>, selectors: &[String], depth: usize) -> Result<()> {
        NESTING.check(depth * LEVELS_PER_FILE, "helmfiles are nested too deep")?;
        let folder = folder_of(path);
        let Some((spec, environment)) = self.load(path, folder, self.start.clone(), given, false)? else {
            return Ok(());
        };
        for entry in items(&spec, "helmfiles") {
            let own = items(entry, "values");
            let values =
                (!own.is_empty()).then(|| self.values(folder, own, false, &self.start)).transpose()?;
            let listed =
                items(entry, "selectors").iter().map(|selector| self.context.text(selector)).collect();
            let inherits =
                entry.get("selectors").is_none() || flag(entry, "selectorsInherited") == Some(true);
            let selectors: Vec<String> = if inherits { selectors.into() } else { listed };
            for found in self.context.find(folder, entry.get("path").unwrap_or(entry), may_lack(&spec))? {
                for file in if found.is_dir() { all_in(&found)? } else { vec![found] } {
                    self.visit(&file, values.as_ref(), &selectors, depth + 1)?;
                }
            }
        }
        self.states.push(State { path: path.into(), spec, environment, selectors: selectors.into() });
        Ok(())
    }

    /// Each part is rendered with the values that those before it have declared. `None` if the file is not for
    /// this environment.
    fn load(
        &self,
        path: &Path,
        folder: &Path,
        mut environment: Environment,
        given: Option<&Node>,
        is_base: bool,
    ) -> Result<Option<(Node, Environment)>> {
        let (context, file) = (self.context, self.context.sources.read(path)?);
        let renderer = Renderer { context: context.clone(), folder: folder.into() };
        let (mut whole, mut lines) = (Node::from(Map::new()), 0);
        let must_declare = !is_base && environment.name != DEFAULT_ENVIRONMENT;
        for part in file.text.replace("\r\n", "\n").split("\n---\n") {
            // The blank lines keep the part's lines at their numbers.
            let text = context.sources.add(file.name.clone(), format!("{}{part}\n", "\n".repeat(lines)));
            lines += part.matches('\n').count() + 2;
            environment = environment.with(given);
            let (mut own, mut spec) = (Node::from(Map::new()), Node::from(Map::new()));
            for document in context.parse(&*renderer.file(text, &environment.dot())?)? {
                if !document.is_null() && document.as_map().is_none() {
                    return Err(
                        Diagnostic::error(Code::InvalidYaml, "a helmfile must be a map").at(document.span)
                    );
                }
                overlay(&mut own, &document, true);
            }
            for base in items(&own, "bases") {
                if is_base {
                    return Err(Diagnostic::error(Code::NotRead, "a base cannot have bases").at(base.span));
                }
                for path in context.find(folder, base, false)? {
                    let loaded = self.load(&path, folder, environment.clone(), None, true)?;
                    loaded.into_iter().for_each(|(base, _)| overlay(&mut spec, &base, true));
                }
            }
            overlay(&mut spec, &own, true);
            for name in spec.get("environments").and_then(|all| all.as_map()).into_iter().flat_map(Map::keys)
            {
                let mut known = context.environments.borrow_mut();
                if !known.iter().any(|one| one == name) {
                    known.push(name.to_string());
                }
            }
            environment = self.extended(environment, &spec, folder)?;
            overlay(&mut whole, &spec, false);
            let declared = whole.get("environments").filter(|all| !is_empty(all));
            if must_declare && declared.is_some_and(|all| all.get(&environment.name).is_none()) {
                return Ok(None);
            }
        }
        let declares_none = whole.get("environments").is_none_or(is_empty);
        Ok((!(must_declare && declares_none && given.is_none())).then_some((whole, environment)))
    }

    /// The environment with what one part declares.
    fn extended(&self, earlier: Environment, spec: &Node, folder: &Path) -> Result<Environment> {
        let own = spec.get_in(&["environments", &earlier.name]).cloned().unwrap_or_default();
        if own.str_in(&["mergeStrategy"]).is_some_and(|strategy| strategy != "override") {
            return Err(Diagnostic::error(
                Code::NoCounterpart,
                "this environment's mergeStrategy cannot be imported",
            )
            .at(own.span));
        }
        let mut values = self.values(folder, items(&own, "values"), may_lack(&own), &earlier)?;
        for name in items(&own, "secrets") {
            for path in self.context.find(folder, name, may_lack(&own) || may_lack(spec))? {
                merge_values(&mut values, values::secret_outline(self.context, &path)?);
            }
        }
        let mut defaults = earlier.defaults.clone();
        merge_values(&mut defaults, self.values(folder, items(spec, "values"), false, &earlier)?);
        let context = Some(earlier.context.clone())
            .filter(|own| !own.is_empty())
            .or(self.context.field(&own, "kubeContext"));
        Ok(Environment { defaults, context: context.unwrap_or_default(), ..earlier.with(Some(&values)) })
    }

    /// Maps and files, merged.
    fn values(
        &self,
        folder: &Path,
        entries: &[Node],
        may_lack: bool,
        environment: &Environment,
    ) -> Result<Node> {
        let mut layers = Vec::new();
        for entry in entries {
            if entry.as_map().is_some() {
                layers.push(entry.clone());
                continue;
            }
            for path in self.context.find(folder, entry, may_lack)? {
                if path.extension().is_some_and(|end| end == "hcl") {
                    return Err(
                        Diagnostic::error(Code::NotRead, "values in HCL cannot be imported").at(entry.span)
                    );
                }
                layers.extend(
                    self.context
                        .parse(&*Renderer::read(self.context, &path, &environment.dot())?)?
                        .into_iter()
                        .take(1),
                );
            }
        }
        let mut merged = Node::from(Map::new());
        layers
            .into_iter()
            .filter(|layer| layer.as_map().is_some())
            .for_each(|layer| merge_values(&mut merged, layer));
        Ok(merged)
    }
}

/// Whether a file that `holder` names may be missing.
pub(super) fn may_lack(holder: &Node) -> bool {
    holder.str_in(&["missingFileHandler"]).is_some_and(|handler| handler != "Error")
}
