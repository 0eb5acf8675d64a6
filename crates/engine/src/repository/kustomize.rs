//! The objects of a repository as Kustomize and Flux would give them, as far as releases are made from them.
//!
//! A base is built once for each overlay that uses it, and not by itself. Names keep no prefix, suffix or hash, so that
//! the references between objects still hold.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use cuechart_data::yaml::{self, Remark};
use cuechart_data::{Code, Diagnostic, Map, Node, Span, regex};
use cuechart_helm::KubeVersion;
use cuechart_schema::Schemas;

use super::release::embedded;
use super::{CRD, Declared, Repository, items, text, unresolved};
use crate::check::change;

pub const FILES: [&str; 2] = ["kustomization.yaml", "kustomization.yml"];

/// Overlays may use one base many times over, so their number is bounded.
const MOST_BUILDS: usize = 100_000;

/// One object, after the overlays.
#[derive(Clone)]
pub struct Object {
    pub node: Node,
    /// The file and the offset of each document that it was merged from, the base first.
    pub parts: Vec<(PathBuf, u32)>,
    /// All the files that it depends on.
    pub files: BTreeSet<PathBuf>,
    /// For a generated object, the file behind each key.
    pub data_files: Vec<(String, PathBuf)>,
    pub remarks: Vec<Remark>,
    /// Why it may differ from the real one.
    pub gaps: Vec<Diagnostic>,
    /// The folder of the outermost overlay, or its own.
    pub home: PathBuf,
}

impl Object {
    fn new(node: Node, file: &Path, remarks: &[Remark]) -> Object {
        Object {
            parts: vec![(file.to_owned(), node.span.start)],
            files: BTreeSet::from([file.to_owned()]),
            data_files: Vec::new(),
            remarks: remarks.to_vec(),
            gaps: Vec::new(),
            home: file.with_file_name(""),
            node,
        }
    }

    /// Whether it has this kind, in an API group that starts with `group`.
    pub fn is(&self, group: &str, kind: &str) -> bool {
        self.node.str_in(&["kind"]) == Some(kind)
            && self.node.str_in(&["apiVersion"]).is_some_and(|own| own.starts_with(group))
    }

    pub fn name(&self) -> Option<&str> {
        text(&self.node, &["metadata", "name"])
    }

    pub fn namespace(&self) -> Option<&str> {
        text(&self.node, &["metadata", "namespace"])
    }

    /// Where its name is written.
    pub fn span(&self) -> Span {
        self.node.get_in(&["metadata", "name"]).map_or(self.node.span, |name| name.span)
    }

    /// Whether a patch's `target` selects it. One that asks for what is not known here does not.
    fn is_selected(&self, target: &Node) -> bool {
        let fits = |key: &str, own: Option<&str>| {
            text(target, &[key]).zip(own).is_none_or(|(pattern, own)| {
                regex::compile(&format!("^(?:{pattern})$")).is_ok_and(|pattern| pattern.is_match(own))
            })
        };
        let has = |key: &str, map: &str| {
            let terms = text(target, &[key]).into_iter().flat_map(|selector| selector.split(','));
            terms.into_iter().all(|term| holds(term.trim(), self.node.get_in(&["metadata", map])))
        };
        let group =
            self.node.str_in(&["apiVersion"]).map(|own| own.split_once('/').map_or("", |(group, _)| group));
        fits("kind", self.node.str_in(&["kind"]))
            && fits("group", group)
            && fits("name", self.name())
            && fits("namespace", self.namespace())
            && has("labelSelector", "labels")
            && has("annotationSelector", "annotations")
    }
}

/// Whether `labels` meet one term of a selector: `a`, `!a`, `a=b`, `a!=b`, `a in (b)` or `a notin (b)`.
fn holds(term: &str, labels: Option<&Node>) -> bool {
    let own = |key: &str| labels.and_then(|labels| labels.str_in(&[key.trim()]));
    for (operator, is_wanted) in
        [("!=", false), (" notin ", false), ("==", true), ("=", true), (" in ", true)]
    {
        if let Some((key, value)) = term.split_once(operator) {
            return (own(key) == Some(value.trim_matches([' ', '(', ')']))) == is_wanted;
        }
    }
    term.strip_prefix('!').map_or_else(|| own(term).is_some(), |key| own(key).is_none())
}

/// Every object. What is wrong with the overlays goes to `declared`.
pub fn objects(repository: &Repository, declared: &mut Declared) -> Vec<Object> {
    let mut builder = Builder {
        repository,
        declared,
        used: BTreeSet::new(),
        open: Vec::new(),
        builds: 0,
        schemas: Schemas::new(KubeVersion::default().minor),
    };
    let overlays = repository.files.keys().filter(|path| FILES.iter().any(|name| path.ends_with(name)));
    let overlays: Vec<&PathBuf> = overlays
        .filter(|path| builder.overlay(path).is_some_and(|own| own.str_in(&["kind"]) != Some("Component")))
        .collect();
    let built: Vec<_> = overlays.into_iter().map(|path| (path, builder.build(path, Vec::new()))).collect();
    let mut all: Vec<Object> = built
        .into_iter()
        .filter(|(path, _)| !builder.used.contains(*path))
        .flat_map(|(_, objects)| objects)
        .collect();
    all.extend(
        repository
            .files
            .keys()
            .filter(|path| !builder.used.contains(*path))
            .flat_map(|path| builder.objects_of(path)),
    );

    // A Kustomization of Flux's is one more overlay, over all that is below its path.
    let of_flux = all.iter().filter(|object| object.is("kustomize.toolkit.fluxcd.io/", "Kustomization"));
    let (mut layered, mut covered) = (Vec::new(), BTreeSet::new());
    for flux in of_flux {
        let Some(spec) = flux.node.get("spec").filter(|spec| {
            ["patches", "components", "targetNamespace"].iter().any(|key| spec.get(key).is_some())
        }) else {
            continue;
        };
        let Some(folder) = repository.find(&repository.root, spec.str_in(&["path"]).unwrap_or("")) else {
            continue;
        };
        let is_own = |object: &Object| match builder.overlay_in(&folder) {
            Some(_) => object.home == folder,
            // Flux takes the first overlay on each way down, and does not look below it.
            None => {
                let mut above =
                    object.home.ancestors().skip(1).take_while(|above| above.starts_with(&folder));
                object.home.starts_with(&folder) && above.all(|above| builder.overlay_in(above).is_none())
            }
        };
        let own: Vec<usize> = (0..all.len()).filter(|&at| is_own(&all[at])).collect();
        let base = match builder.overlay_in(&folder).filter(|_| own.is_empty()) {
            Some(overlay) => builder.build(&overlay, Vec::new()),
            None => own.iter().map(|&at| all[at].clone()).collect(),
        };
        let mut objects = builder.transform(spec, &flux.parts[0].0, &folder, base);
        objects.iter_mut().for_each(|object| object.files.extend(flux.files.clone()));
        layered.extend(objects);
        covered.extend(own);
    }
    let uncovered =
        all.into_iter().enumerate().filter(|(at, _)| !covered.contains(at)).map(|(_, object)| object);
    uncovered.chain(layered).collect()
}

struct Builder<'a> {
    repository: &'a Repository,
    declared: &'a mut Declared,
    /// The files that some overlay uses.
    used: BTreeSet<PathBuf>,
    /// The overlays that are being built.
    open: Vec<PathBuf>,
    builds: usize,
    schemas: Schemas,
}

impl<'a> Builder<'a> {
    fn overlay(&self, path: &Path) -> Option<&'a Node> {
        let is_flux = |node: &Node| node.str_in(&["apiVersion"]).is_some_and(|own| own.contains("fluxcd.io"));
        let file =
            self.repository.files.get(path).filter(|_| FILES.iter().any(|name| path.ends_with(name)))?;
        file.objects.first().filter(|node| !is_flux(node))
    }

    fn overlay_in(&self, folder: &Path) -> Option<PathBuf> {
        FILES.iter().map(|name| folder.join(name)).find(|path| self.overlay(path).is_some())
    }

    fn objects_of(&self, path: &Path) -> Vec<Object> {
        let Some(file) = self.repository.files.get(path).filter(|_| self.overlay(path).is_none()) else {
            return Vec::new();
        };
        let wanted = file.objects.iter().filter(|node| node.str_in(&["kind"]) != Some(CRD));
        wanted.map(|node| Object::new(node.clone(), path, &file.remarks)).collect()
    }

    /// What the overlay at `path` gives. A component is given the `objects` so far.
    fn build(&mut self, path: &Path, mut objects: Vec<Object>) -> Vec<Object> {
        let Some(overlay) = self.overlay(path) else { return objects };
        self.builds += 1;
        if self.open.iter().any(|open| open == path) || self.builds > MOST_BUILDS {
            let error =
                Diagnostic::error(Code::Limit, "the overlays include themselves, or each other too often");
            self.declared.add([path.to_owned()], Err(error.at(overlay.span)));
            return objects;
        }
        self.open.push(path.to_owned());
        let folder = path.with_file_name("");
        for name in ["resources", "bases"].iter().flat_map(|key| items(overlay, &[key])) {
            // Another repository's objects cannot be patched here, but those that they refer to may be listed.
            let Some(inner) = name.as_str().and_then(|name| self.repository.find(&folder, name)) else {
                continue;
            };
            let inner = self.overlay_in(&inner).unwrap_or(inner);
            objects.extend(self.objects_of(&inner));
            objects.extend(self.build(&inner, Vec::new()));
            self.used.insert(inner);
        }
        for (key, kind) in [("configMapGenerator", "ConfigMap"), ("secretGenerator", "Secret")] {
            items(overlay, &[key])
                .iter()
                .for_each(|generator| self.generate(generator, kind, path, &mut objects));
        }
        let mut objects = self.transform(overlay, path, &folder, objects);
        for object in &mut objects {
            object.files.insert(path.to_owned());
            object.home.clone_from(&folder);
        }
        self.open.pop();
        objects
    }

    fn generate(&mut self, generator: &Node, kind: &str, path: &Path, objects: &mut Vec<Object>) {
        let name = generator.get("name").cloned().unwrap_or_default();
        let earlier =
            objects.iter().position(|object| object.is("v1", kind) && object.name() == name.as_str());
        let earlier =
            earlier.map(|at| objects.remove(at)).filter(|_| generator.str_in(&["behavior"]) == Some("merge"));
        let mut object = earlier.unwrap_or_else(|| {
            let namespace = generator.get("namespace").cloned().unwrap_or_default();
            let metadata = Map::from_iter([("name", name), ("namespace", namespace)]);
            let fields =
                [("apiVersion", Node::from("v1")), ("kind", kind.into()), ("metadata", metadata.into())];
            Object::new(Map::from_iter(fields).into(), path, &[])
        });
        for entry in items(generator, &["files"]).iter().filter_map(|entry| entry.as_str()) {
            let (key, name) =
                entry.split_once('=').unwrap_or((entry.rsplit('/').next().unwrap_or(entry), entry));
            let file = self.repository.find(&path.with_file_name(""), name);
            object.data_files.extend(file.map(|file| (key.to_owned(), file)));
        }
        for literal in items(generator, &["literals"]) {
            let Some((key, value)) = literal.as_str().and_then(|text| text.split_once('=')) else { continue };
            let data = Map::from_iter([(key, Node { span: literal.span, ..value.into() })]);
            let field = if kind == "Secret" { "stringData" } else { "data" };
            cuechart_helm::merge_values(&mut object.node, Map::from_iter([(field, data)]).into());
        }
        objects.push(object);
    }

    /// Applies the components, the patches and the namespace of an `overlay`, which is in the file at `path`.
    fn transform(
        &mut self,
        overlay: &Node,
        path: &Path,
        folder: &Path,
        mut objects: Vec<Object>,
    ) -> Vec<Object> {
        for name in items(overlay, &["components"]).iter().filter_map(|name| name.as_str()) {
            let component = self.repository.find(folder, name).and_then(|inner| self.overlay_in(&inner));
            objects = component.iter().fold(objects, |objects, component| self.build(component, objects));
        }
        for entry in ["patchesStrategicMerge", "patches", "patchesJson6902"]
            .iter()
            .flat_map(|key| items(overlay, &[key]))
        {
            if let Err(problem) = self.patch(entry, path, folder, &mut objects) {
                self.declared.add(
                    [path.to_owned()],
                    Err(unresolved(format!("this patch cannot be read: {}", problem.message), entry.span)),
                );
            }
        }
        let namespace = ["namespace", "targetNamespace"].iter().find_map(|key| overlay.get(key));
        let replaces = |entry: &&Node| {
            items(entry, &["targets"]).iter().any(|target| {
                target
                    .str_in(&["select", "kind"])
                    .is_some_and(|kind| kind == "HelmRelease" || kind == "Application")
            })
        };
        for object in &mut objects {
            let metadata = object.node.as_map_mut().and_then(|map| map.get_mut("metadata")?.as_map_mut());
            metadata
                .zip(namespace)
                .into_iter()
                .for_each(|(map, name)| _ = map.insert("namespace", name.clone()));
            let replacement = items(overlay, &["replacements"]).iter().find(replaces);
            object
                .gaps
                .extend(replacement.map(|entry| unresolved("replacements are not applied", entry.span)));
        }
        objects
    }

    fn patch(
        &mut self,
        entry: &Node,
        path: &Path,
        folder: &Path,
        objects: &mut Vec<Object>,
    ) -> Result<(), Diagnostic> {
        let name = entry.str_in(&["path"]).or(entry.as_str().filter(|text| !text.contains('\n')));
        let (file, patches) = match name {
            Some(name) => {
                let file = self
                    .repository
                    .find(folder, name)
                    .ok_or_else(|| unresolved(format!("there is no {name}"), entry.span))?;
                self.used.insert(file.clone());
                let patches = yaml::parse_all(&*self.repository.open(&file)?)?;
                (file, patches)
            }
            None => (
                path.to_owned(),
                vec![embedded(
                    entry.get("patch").unwrap_or(entry),
                    &mut Vec::new(),
                    &self.repository.sources,
                )?],
            ),
        };
        for mut patch in patches.into_iter().filter(|patch| !patch.is_null()) {
            let own = ["name", "namespace"]
                .map(|key| (key, patch.get_in(&["metadata", key])))
                .into_iter()
                .chain([("kind", patch.get("kind"))]);
            let own: Node = Map::from_iter(own.filter_map(|(key, node)| Some((key, node?.clone())))).into();
            let target = entry.get("target").unwrap_or(&own);
            if patch.str_in(&["$patch"]) == Some("delete") {
                objects.retain(|object| !object.is_selected(target));
                continue;
            }
            if let Some(map) = patch.as_map_mut() {
                map.retain(|key, _| key != "apiVersion" && key != "kind");
                let metadata = map.get_mut("metadata").and_then(|metadata| metadata.as_map_mut());
                metadata.into_iter().for_each(|map| map.retain(|key, _| key != "name" && key != "namespace"));
            }
            for object in objects.iter_mut().filter(|object| object.is_selected(target)) {
                if let Err(error) = change(&mut object.node, &patch, &self.schemas) {
                    object.gaps.push(unresolved(
                        format!("this patch cannot be applied: {}", error.message),
                        entry.span,
                    ));
                }
                object.parts.extend(name.map(|_| (file.clone(), patch.span.start)));
                object
                    .remarks
                    .extend(self.repository.files.get(&file).into_iter().flat_map(|own| own.remarks.clone()));
                object.files.insert(file.clone());
            }
        }
        Ok(())
    }
}
