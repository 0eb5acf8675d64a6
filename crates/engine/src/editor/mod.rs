//! What an editor asks about a file of values: its mistakes, its keys, and what they mean. It knows no protocol.
//!
//! Paths are canonical, and positions are offsets in the text that the editor gave.

mod cursor;
mod guide;
mod reach;
mod repair;

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use cuechart_data::{Code, Diagnostic, Diagnostics, SourceFile, SourceMap, Span, Step, json, yaml};
use cuechart_registry::Client;

use crate::Source;
use crate::check::{Checks, Run, Setting};
use crate::repository::{Declared, Loader, Place, Release, Repository};
use crate::stack::Assumed;
use cursor::Cursor;
use guide::{Entry, Guide};

/// Each edit leaves its text in the source map. After this many bytes all is loaded anew, so that memory stays flat.
const MOST_GROWTH: usize = 2 << 20;

/// The open files of an editor, and what is known of their repositories.
pub struct Editor {
    client: Client,
    /// The folders that the editor has open.
    folders: Vec<PathBuf>,
    texts: BTreeMap<PathBuf, String>,
    /// By their roots.
    projects: HashMap<PathBuf, Project>,
}

/// A mistake in an open file.
#[derive(Debug)]
pub struct Finding {
    /// Where it is.
    pub range: Range<usize>,
    /// What it is. It shows no secret.
    pub diagnostic: Diagnostic,
    /// The text that would mend it, in place of the range.
    pub fix: Option<String>,
}

/// Something that may be written at the cursor.
#[derive(Debug)]
pub struct Completion {
    /// The key or the value.
    pub label: String,
    /// What it replaces.
    pub range: Range<usize>,
    /// The text to write.
    pub text: String,
    /// Whether it is a key.
    pub is_key: bool,
    /// Its type.
    pub detail: String,
    /// Its comment and its default, in Markdown.
    pub about: String,
}

/// A part of a source's file, which may be in an archive.
pub type Location = (Arc<SourceFile>, Range<usize>);

struct Project {
    sources: SourceMap,
    repository: Repository,
    declared: Declared,
    loader: Loader,
    /// By the keys of their origins.
    loaded: HashMap<String, Rc<(Source, std::cell::OnceCell<Guide>)>>,
    /// The text that each open file was last read with, and the errors of its syntax.
    read: HashMap<PathBuf, (String, Vec<Diagnostic>)>,
    /// The size of the source map after the last source was loaded.
    settled: usize,
}

/// What the cursor is on.
struct Subject {
    release: Release,
    loaded: Rc<(Source, std::cell::OnceCell<Guide>)>,
    /// Its `parents` start at the top of the values.
    cursor: Cursor,
    like: Assumed,
    sources: SourceMap,
}

impl Subject {
    fn entries(&self, parents: &[Step]) -> Vec<Entry> {
        let (source, guide) = &*self.loaded;
        guide.get_or_init(|| Guide::of(source, &self.sources)).entries(parents, &self.sources)
    }

    fn entry(&self, path: &[Step]) -> Option<Entry> {
        let (Step::Key(key), parents) = path.split_last()? else { return None };
        self.entries(parents).into_iter().find(|entry| entry.name == *key)
    }

    /// The path of the key at `offset`. The parser's word counts, since it also knows keys inside braces.
    fn path(&self, file: &Path, offset: usize) -> Option<Vec<Step>> {
        let settings = self
            .release
            .values(&self.sources)
            .map(|values| Setting::all(&values.root, &Default::default()))
            .unwrap_or_default();
        let is_here = |one: &&Setting| {
            matches!(one.path.0.last(), Some(Step::Key(_)))
                && one.key_span.range().contains(&offset)
                && is_in(one.key_span, file, &self.sources)
        };
        let by_lines = || Some([&self.cursor.parents[..], &[Step::Key(self.cursor.key.clone()?)]].concat());
        settings.iter().rfind(is_here).map(|one| one.path.0.clone()).or_else(by_lines)
    }
}

fn is_in(span: Span, path: &Path, sources: &SourceMap) -> bool {
    sources
        .get(span.file)
        .is_some_and(|file| Path::new(file.name.as_str()).canonicalize().is_ok_and(|own| own == path))
}

impl Editor {
    /// `folders` are the roots for files that are in no marked repository.
    pub fn new(client: Client, folders: Vec<PathBuf>) -> Editor {
        Editor { client, folders, texts: BTreeMap::new(), projects: HashMap::new() }
    }

    /// Takes the text of a file that was opened or changed, or `None` for one that was closed.
    pub fn edit(&mut self, path: &Path, text: Option<String>) {
        match text {
            Some(text) => _ = self.texts.insert(path.to_owned(), text),
            None => _ = self.texts.remove(path),
        }
    }

    /// The text of an open file.
    pub fn text(&self, path: &Path) -> Option<&str> {
        self.texts.get(path).map(String::as_str)
    }

    /// Hears that a file has changed on disk. Unless it only holds values that are known already, all is loaded anew.
    pub fn saved(&mut self, path: &Path) {
        let is_open = self.texts.contains_key(path);
        self.projects.retain(|_, project| {
            let is_values =
                project.declared.releases.iter().any(|one| one.places.iter().any(|place| place.file == path));
            is_open && is_values && !project.repository.is_in_source(path)
        });
    }

    /// The project of a file, with the present texts.
    fn project(&mut self, path: &Path) -> Result<(&mut Project, &Client), Diagnostics> {
        let opened = self.folders.iter().map(PathBuf::as_path).find(|folder| path.starts_with(folder));
        let root = Repository::marked_root(path).or(opened).or(path.parent()).unwrap_or(path);
        let kept = self
            .projects
            .remove(root)
            .filter(|project| project.sources.size() < project.settled + MOST_GROWTH);
        let mut project = kept.map_or_else(|| Project::open(root, &self.client), Ok)?;
        project.update(root, &self.texts, &self.client);
        Ok((self.projects.entry(root.to_owned()).or_insert(project), &self.client))
    }

    /// The mistakes in an open file, from rendering each release that it gives values to.
    pub fn findings(&mut self, path: &Path) -> Vec<Finding> {
        let text = self.text(path).unwrap_or_default().to_owned();
        let (project, client) = match self.project(path) {
            Ok(found) => found,
            Err(errors) => {
                return errors
                    .into_iter()
                    .map(|diagnostic| Finding { range: 0..0, diagnostic, fix: None })
                    .collect();
            }
        };
        let uses_file = |release: &&Release| release.places.iter().any(|place| place.file == path);
        let releases: Vec<Release> = project.declared.releases.iter().filter(uses_file).cloned().collect();
        let mut found: Vec<Diagnostic> = project.declared.problems_in(&[path.to_owned()]).cloned().collect();
        let crds = project.repository.crds().map(|(_, crd)| crd.clone()).collect();
        let checks = Checks { is_strict: true, other_crds: crds, ..Checks::default() };
        for release in &releases {
            let checked = project.load(release, client).and_then(|loaded| {
                let (values, options) =
                    (release.values(&project.sources)?, release.options(&project.like(), &checks.other_crds));
                Ok(release.check(&loaded.0, &values, &options, &checks, &project.sources).diagnostics)
            });
            found.extend(checked.unwrap_or_else(|errors| errors));
        }
        let mut findings: Vec<Finding> = Vec::new();
        let syntax = project
            .read
            .get(path)
            .map(|(_, errors)| errors.clone())
            .filter(|_| !releases.is_empty())
            .unwrap_or_default();
        let syntax = syntax
            .into_iter()
            .map(|error| (error.labels.first().map_or(0..0, |label| label.span.range()), error));
        let placed = found.into_iter().filter_map(|one| {
            let is_own = |span: &Span| is_in(*span, path, &project.sources);
            let own = one.labels.iter().map(|label| label.span).find(is_own).map(Span::range);
            // What only the release as a whole can be blamed for is shown at the top of its values.
            let is_general = one
                .labels
                .first()
                .is_none_or(|label| releases.iter().any(|release| release.span == label.span));
            Some((own.or(is_general.then_some(0..0))?, one))
        });
        for (range, diagnostic) in syntax.chain(placed) {
            if findings
                .iter()
                .all(|known| known.range != range || known.diagnostic.message != diagnostic.message)
            {
                findings.push(Finding {
                    fix: text.get(range.clone()).and_then(|written| fix(&diagnostic, written)),
                    range,
                    diagnostic,
                });
            }
        }
        findings
    }

    fn subject(&mut self, path: &Path, offset: usize) -> Option<Subject> {
        let mut cursor = Cursor::at(self.text(path)?, offset)?;
        let (project, client) = self.project(path).ok()?;
        let is_around = |place: &&Place| {
            place.file == path
                && cursor.parents.starts_with(&place.path)
                && (place.path.is_empty() || (cursor.document..=offset).contains(&(place.start as usize)))
        };
        let places = project
            .declared
            .releases
            .iter()
            .flat_map(|one| one.places.iter().filter(is_around).map(move |place| (one, place)));
        let (release, place) = places.max_by_key(|(_, place)| place.start)?;
        let (release, depth) = (release.clone(), place.path.len());
        cursor.parents.drain(..depth);
        let loaded = project.load(&release, client).ok()?;
        Some(Subject { release, loaded, cursor, like: project.like(), sources: project.sources.clone() })
    }

    /// The keys that may stand at `offset`, or the choices for the value there.
    pub fn complete(&mut self, path: &Path, offset: usize) -> Vec<Completion> {
        let Some(subject) = self.subject(path, offset) else { return Vec::new() };
        let Cursor { parents, key, word, is_in_value, .. } = &subject.cursor;
        let entries = subject.entries(parents);
        let completion = |entry: &Entry, label: &str, text: String| Completion {
            label: label.to_owned(),
            range: word.clone(),
            text,
            is_key: !is_in_value,
            detail: entry.types.clone(),
            about: entry.about(),
        };
        let written = |node: &cuechart_data::Node| yaml::to_string(node).trim_end().to_owned();
        if *is_in_value {
            let entry = entries.iter().find(|entry| Some(&entry.name) == key.as_ref());
            let choices = entry
                .into_iter()
                .flat_map(|entry| entry.choices.iter().map(move |choice| (entry, written(choice))));
            return choices.map(|(entry, text)| completion(entry, &text, text.clone())).collect();
        }
        let colon = if key.is_some() { "" } else { ": " };
        entries
            .iter()
            .map(|entry| completion(entry, &entry.name, written(&entry.name.clone().into()) + colon))
            .collect()
    }

    /// What the key at `offset` means and does, in Markdown.
    pub fn hover(&mut self, path: &Path, offset: usize) -> Option<String> {
        let subject = self.subject(path, offset)?;
        let steps = subject.path(path, offset)?;
        let entry = subject.entry(&steps);
        let (options, checks) = (subject.release.options(&subject.like, &[]), Checks::default());
        let run =
            Run { source: &subject.loaded.0, options: &options, checks: &checks, sources: &subject.sources };
        let values = subject.release.values(&subject.sources).unwrap_or_default();
        let fields = reach::fields(&run, &values, &steps, entry.as_ref().map_or(&[], |entry| &entry.choices));
        if entry.is_none() && fields.is_empty() {
            return None;
        }
        let mut parts = vec![format!(
            "`{}` {}",
            cuechart_data::Path(steps),
            entry.as_ref().map_or("", |entry| &entry.types)
        )];
        parts.extend(entry.map(|entry| entry.about()).filter(|about| !about.is_empty()));
        parts.extend((!fields.is_empty()).then(|| format!("It reaches:\n- {}", fields.join("\n- "))));
        Some(parts.join("\n\n"))
    }

    /// Where the source declares the key at `offset`, or the nearest key above it.
    pub fn definition(&mut self, path: &Path, offset: usize) -> Option<Location> {
        let subject = self.subject(path, offset)?;
        let steps = subject.path(path, offset)?;
        let span = (1..=steps.len())
            .rev()
            .find_map(|length| Some(subject.entry(&steps[..length])?.span).filter(|span| !span.is_none()))?;
        Some((subject.sources.get(span.file)?, span.range()))
    }

    /// Where the source's templates, or its CUE, name the key at `offset`.
    pub fn readers(&mut self, path: &Path, offset: usize) -> Vec<Location> {
        let readers =
            |subject: Subject| Some(reach::readers(&subject.loaded.0, &subject.path(path, offset)?));
        self.subject(path, offset).and_then(readers).unwrap_or_default()
    }
}

impl Project {
    fn open(root: &Path, client: &Client) -> Result<Project, Diagnostics> {
        let sources = SourceMap::new();
        let repository = Repository::read(root, client, &sources)?;
        let (declared, settled) = (repository.declared(), sources.size());
        Ok(Project {
            sources,
            repository,
            declared,
            settled,
            loader: Loader::default(),
            loaded: HashMap::new(),
            read: HashMap::new(),
        })
    }

    /// Reads those of the open `texts` again that have changed, and those that were closed.
    fn update(&mut self, root: &Path, texts: &BTreeMap<PathBuf, String>, client: &Client) {
        let mut changed: Vec<PathBuf> =
            self.read.extract_if(|path, _| !texts.contains_key(path)).map(|(path, _)| path).collect();
        changed.iter().for_each(|path| self.sources.shadow(path.clone(), None));
        for (path, text) in texts.iter().filter(|(path, _)| path.starts_with(root)) {
            if self.read.get(path).is_none_or(|(known, _)| known != text) {
                let (repaired, errors) = if path.extension().is_some_and(|end| end == "cue") {
                    (text.clone(), Vec::new())
                } else {
                    repair::repaired(text)
                };
                self.sources.shadow(path.clone(), Some(repaired));
                self.read.insert(path.clone(), (text.clone(), errors));
                changed.push(path.clone());
            }
        }
        if !changed.is_empty() {
            changed.iter().for_each(|path| self.repository.refresh(path, client));
            self.declared = self.repository.declared();
        }
    }

    fn like(&self) -> Assumed {
        Assumed {
            kube_version: self.repository.kube_version().cloned().unwrap_or_default(),
            ..Assumed::default()
        }
    }

    fn load(
        &mut self,
        release: &Release,
        client: &Client,
    ) -> Result<Rc<(Source, std::cell::OnceCell<Guide>)>, Diagnostics> {
        if let Some(loaded) = self.loaded.get(&release.origin.key()) {
            return Ok(loaded.clone());
        }
        let source = self
            .loader
            .load(&release.origin, client, &self.repository)
            .map_err(|errors| release.not_loaded(errors))?;
        self.settled = self.sources.size();
        Ok(self.loaded.entry(release.origin.key()).or_insert(Rc::new((source, Default::default()))).clone())
    }
}

/// What a hint puts in place of the `written` key or value, if it is about just that.
fn fix(diagnostic: &Diagnostic, written: &str) -> Option<String> {
    let meant = diagnostic.help.as_deref()?.strip_prefix("did you mean `")?.strip_suffix("`?")?;
    let written = written.trim_matches(['"', '\'']);
    let fits = match diagnostic.code {
        Code::InvalidQuantity | Code::InvalidChoice => {
            diagnostic.message.starts_with(&json::to_string(&written.into()))
        }
        // With dots, the key belongs elsewhere.
        _ => !meant.contains('.') && diagnostic.path.as_deref().is_some_and(|path| path.ends_with(written)),
    };
    (fits && meant != written && !written.is_empty()).then(|| meant.to_owned())
}
