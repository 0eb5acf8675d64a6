//! A chart as it is on disk, with the charts inside it.

use std::any::Any;
use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use cuechart_data::limits::{NESTING, UNPACKED_SIZE};
use cuechart_data::{Code, Diagnostic, Map, Node, SourceFile, SourceMap, Str, yaml};
use cuechart_template::{bytes, syntax};
use sha2::{Digest, Sha256};

use crate::metadata::with_known_spelling;
use crate::{Metadata, UserValues, ValuesSchema, archive, folder, library};

/// A loaded chart. It can be rendered any number of times, from any thread.
#[derive(Debug)]
pub struct Chart {
    /// `Chart.yaml`, with the dependencies of an older chart's `requirements.yaml`.
    pub metadata: Metadata,
    /// The defaults; always a map.
    pub values: Node,
    /// `values.yaml`.
    pub values_file: Option<Arc<SourceFile>>,
    /// `values.schema.json`.
    pub schema: Option<ValuesSchema>,
    /// Everything under `templates/`.
    pub templates: Vec<TemplateFile>,
    /// The other files, which templates see as `.Files`.
    pub files: Vec<ChartFile>,
    /// The charts under `charts/`, whether or not they are declared.
    pub subcharts: Vec<Arc<Chart>>,
    /// See [`Chart::learnt`].
    learnt: Mutex<Option<Arc<dyn Any + Send + Sync>>>,
}

/// A file under `templates/`.
#[derive(Clone, Debug)]
pub struct TemplateFile {
    /// Its path in the chart, such as `templates/service.yaml`.
    pub path: Str,
    /// Its text.
    pub source: Arc<SourceFile>,
    syntax: OnceLock<Result<Arc<syntax::File>, Diagnostic>>,
}

impl TemplateFile {
    /// Its syntax tree. It is parsed on first use, since a disabled subchart may be broken.
    pub fn syntax(&self) -> Result<&Arc<syntax::File>, Diagnostic> {
        let is_function = |name: &str| library().get(name).is_some();
        let parse = || syntax::parse_checked(&self.source.text, self.source.id, &is_function).map(Arc::new);
        self.syntax.get_or_init(parse).as_ref().map_err(Diagnostic::clone)
    }

    /// Whether its name starts with `_`, so that only its definitions count.
    pub fn is_partial(&self) -> bool {
        self.path.rsplit('/').next().is_some_and(|name| name.starts_with('_'))
    }
}

/// A file that is neither a template nor one of Helm's own.
#[derive(Clone, Debug)]
pub struct ChartFile {
    /// Its path in the chart.
    pub path: Str,
    /// Its contents.
    pub bytes: Arc<[u8]>,
}

pub(crate) struct RawFile {
    pub path: String,
    pub bytes: Vec<u8>,
}

/// How many levels of [`NESTING`] a subchart counts as.
const LEVELS_PER_CHART: usize = 8;

/// What is left of [`UNPACKED_SIZE`].
pub(crate) struct Budget(u64);

impl Budget {
    pub fn full() -> Budget {
        Budget(UNPACKED_SIZE.get() as u64)
    }

    /// For one more file, which costs something even when it is empty.
    pub fn spend(&mut self, bytes: u64, name: &str) -> Result<(), Diagnostic> {
        self.spend_on_contents(bytes.saturating_add(512), name)
    }

    pub fn spend_on_contents(&mut self, bytes: u64, name: &str) -> Result<(), Diagnostic> {
        self.0 = self
            .0
            .checked_sub(bytes)
            .ok_or_else(|| UNPACKED_SIZE.error(&format!("with {name}, the chart is too large")))?;
        Ok(())
    }
}

impl Chart {
    /// Loads a folder or a `.tgz`.
    pub fn load(path: &Path, sources: &SourceMap) -> Result<Arc<Chart>, Diagnostic> {
        let name = path.to_string_lossy();
        let mut budget = Budget::full();
        let unreadable = |error| Diagnostic::io("read", path, &error);
        let found = std::fs::metadata(path).map_err(unreadable)?;
        let files = if !found.is_dir() {
            budget.spend(found.len(), &name)?;
            archive::read(&name, &std::fs::read(path).map_err(unreadable)?, &mut budget)?
        } else if path.join("Chart.yaml").exists() {
            folder::read(path, sources, &mut budget)?
        } else {
            Vec::new()
        };
        Chart::assemble(name.trim_end_matches('/'), files, sources, &mut budget, 0)
    }

    /// Loads files from memory, by their paths in the chart. Messages call the chart's folder `place`.
    pub fn from_files(
        place: &str,
        files: impl IntoIterator<Item = (String, Vec<u8>)>,
        sources: &SourceMap,
    ) -> Result<Arc<Chart>, Diagnostic> {
        let files = files.into_iter().map(|(path, bytes)| RawFile { path, bytes }).collect();
        Chart::assemble(place, files, sources, &mut Budget::full(), 0)
    }

    fn assemble(
        place: &str,
        raw_files: Vec<RawFile>,
        sources: &SourceMap,
        budget: &mut Budget,
        depth: usize,
    ) -> Result<Arc<Chart>, Diagnostic> {
        NESTING.check(depth * LEVELS_PER_CHART, "charts are nested too deep")?;
        let mut chart = Chart {
            metadata: Metadata::default(),
            values: Map::new().into(),
            values_file: None,
            schema: None,
            templates: Vec::new(),
            files: Vec::new(),
            subcharts: Vec::new(),
            learnt: Mutex::default(),
        };
        let (mut description, mut requirements, mut schema) = (None, None, None);
        let mut inner: BTreeMap<String, Vec<RawFile>> = BTreeMap::new();
        for RawFile { path, mut bytes } in raw_files {
            if bytes.starts_with("\u{feff}".as_bytes()) {
                bytes.drain(..3);
            }
            let name = format!("{place}/{path}");
            match (path.as_str(), path.strip_prefix("charts/")) {
                ("Chart.yaml", _) => description = Some(sources.add_bytes(name, bytes)?),
                ("Chart.lock", _) => {}
                ("values.yaml", _) => chart.values_file = Some(sources.add_bytes(name, bytes)?),
                ("values.schema.json", _) => schema = Some(sources.add_bytes(name, bytes)?),
                (_, Some(rest)) if !rest.ends_with(".prov") => {
                    let (subchart, path) = rest.split_once('/').unwrap_or((rest, ""));
                    inner.entry(subchart.into()).or_default().push(RawFile { path: path.into(), bytes });
                }
                _ if path.starts_with("templates/") => {
                    let text = String::from_utf8(bytes)
                        .unwrap_or_else(|error| bytes::to_text(error.as_bytes()).into());
                    let source = sources.add(name, text);
                    chart.templates.push(TemplateFile { path: path.into(), source, syntax: OnceLock::new() });
                }
                _ => {
                    if path == "requirements.yaml" {
                        requirements = Some(sources.add_bytes(name, bytes.clone())?);
                    }
                    chart.files.push(ChartFile { path: path.into(), bytes: bytes.into() });
                }
            }
        }
        chart.schema = schema.map(|source| ValuesSchema::new(source, &chart.files));
        let missing = || Diagnostic::error(Code::InvalidChart, format!("{place} has no Chart.yaml"));
        chart.metadata = metadata(&*description.ok_or_else(missing)?, requirements.as_deref())?;
        if let Some(file) = &chart.values_file {
            let mut values = UserValues::default();
            values.add_file(file)?;
            chart.values = values.root;
        }
        for (name, mut files) in inner.into_iter().filter(|(name, _)| !name.starts_with(['_', '.'])) {
            let place = format!("{place}/charts/{name}");
            if name.ends_with(".tgz") && files[0].path.is_empty() {
                files = archive::read(&place, &files[0].bytes, budget)?;
            }
            chart.subcharts.push(Chart::assemble(&place, files, sources, budget, depth + 1)?);
        }
        Ok(Arc::new(chart))
    }

    /// What `learn` finds out about it. That is kept, so that many sets of values pay for one analysis.
    pub fn learnt<T: Any + Send + Sync>(&self, learn: impl FnOnce() -> Option<T>) -> Option<Arc<T>> {
        let mut kept = self.learnt.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = kept.clone().and_then(|known| known.downcast().ok()) {
            return Some(known);
        }
        let learnt = Arc::new(learn()?);
        *kept = Some(learnt.clone());
        Some(learnt)
    }

    /// A copy in which these fields of `Chart.yaml` have other texts.
    pub fn restamped(&self, fields: &[(&str, &str)]) -> Result<Chart, Diagnostic> {
        let mut all = self.metadata.fields.clone();
        for &(key, text) in fields {
            all.as_map_mut().into_iter().for_each(|map| _ = map.insert(key, text));
        }
        Ok(Chart {
            metadata: Metadata::from_node(&all)?,
            values: self.values.clone(),
            values_file: self.values_file.clone(),
            schema: self.schema.as_ref().map(|schema| ValuesSchema::new(schema.source.clone(), &self.files)),
            templates: self.templates.clone(),
            files: self.files.clone(),
            subcharts: self.subcharts.clone(),
            learnt: Mutex::default(),
        })
    }

    /// The manifests under `crds/`, without those of subcharts.
    pub fn crds(&self) -> impl Iterator<Item = &ChartFile> {
        let is_manifest = |path: &str| {
            let extension = path.rsplit('.').next().unwrap_or("");
            ["yaml", "yml", "json"].iter().any(|known| extension.eq_ignore_ascii_case(known))
        };
        self.files.iter().filter(move |file| file.path.starts_with("crds/") && is_manifest(&file.path))
    }

    /// A SHA-256 digest of everything that can affect rendering, the same for a folder and its archive.
    pub fn digest(&self) -> [u8; 32] {
        let metadata = cuechart_data::json::to_go_string(&self.metadata.fields);
        let mut parts: Vec<(&str, &[u8])> = vec![("Chart.yaml", metadata.as_bytes())];
        parts.extend(self.values_file.iter().map(|file| ("values.yaml", file.text.as_bytes())));
        parts.extend(self.schema.iter().map(|schema| ("values.schema.json", schema.source.text.as_bytes())));
        parts.extend(self.templates.iter().map(|file| (file.path.as_str(), file.source.text.as_bytes())));
        parts.extend(self.files.iter().map(|file| (file.path.as_str(), &file.bytes[..])));
        let subcharts: Vec<[u8; 32]> = self.subcharts.iter().map(|subchart| subchart.digest()).collect();
        parts.extend(subcharts.iter().map(|digest| ("charts/", &digest[..])));
        parts.sort();
        let mut hash = Sha256::new();
        for (path, bytes) in parts {
            hash.update(format!("{path}\0{}\0", bytes.len()));
            hash.update(bytes);
        }
        hash.finalize().into()
    }
}

fn metadata(description: &SourceFile, requirements: Option<&SourceFile>) -> Result<Metadata, Diagnostic> {
    let mut node = with_known_spelling(&yaml::parse(description)?);
    let Some(fields) = node.as_map_mut() else {
        return Err(Diagnostic::error(Code::InvalidChart, format!("{} must hold a map", description.name)));
    };
    let requirements = with_known_spelling(&requirements.map(yaml::parse).transpose()?.unwrap_or_default());
    if let Some(dependencies) = requirements.get("dependencies") {
        fields.insert("dependencies", dependencies.clone());
    }
    Metadata::from_node(&node)
}
