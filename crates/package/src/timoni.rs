//! Timoni modules, which are rendered as they are.
//!
//! Their objects are the lists under `timoni.apply`, and the release reaches them through tags. Their
//! `values.cue` is no constraint but the lowest layer of values, which the user's replace.

use std::io;
use std::rc::Rc;

use cuechart_cue::{Arena, Files, Program, Session};
use cuechart_data::{Code, Diagnostic, Diagnostics, Map, Node, SourceMap};
use cuechart_helm::{Metadata, UserValues, merge_values};

use crate::{
    Options, Package, Part, WithLibraries, normalise_numbers, objects, read_cue_values, without_nulls,
};

const VALUES: &str = "values.cue";
/// What Timoni calls the version of a module that has not been published.
const VERSION: &str = "0.0.0-devel";

pub(crate) struct Timoni {
    /// The data in `values.cue`.
    pub values: Node,
}

/// A module less its `values.cue`.
struct WithoutValues(Rc<dyn Files>);

impl Files for WithoutValues {
    fn leads_outside(&self, path: &str) -> bool {
        self.0.leads_outside(path)
    }

    fn list(&self, folder: &str) -> Vec<String> {
        self.0.list(folder).into_iter().filter(|name| !folder.is_empty() || name != VALUES).collect()
    }

    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        self.0.read(path)
    }

    fn name(&self, path: &str) -> String {
        self.0.name(path)
    }
}

impl Timoni {
    /// The module and its program; `None` if these files are no Timoni module.
    pub fn load(
        files: &Rc<dyn Files>,
        sources: &SourceMap,
    ) -> Result<Option<(Timoni, Program)>, Diagnostics> {
        if !files.list("").iter().any(|name| name == "timoni.cue") {
            return Ok(None);
        }
        let file =
            files.read(VALUES).ok().map(|bytes| sources.add_bytes(files.name(VALUES), bytes)).transpose()?;
        // A file that refers to the rest of the module can only be evaluated with it.
        let (values, files) = match file.and_then(|file| read_cue_values(&file, sources).ok()) {
            Some(values) => (values, Rc::new(WithoutValues(files.clone())) as Rc<dyn Files>),
            None => (Map::new().into(), files.clone()),
        };
        Ok(Some((Timoni { values }, Program::new(WithLibraries::new(files), sources.clone()))))
    }

    pub fn metadata(program: &Program) -> Result<Metadata, Diagnostics> {
        let path = program.module()?.path.as_deref().ok_or_else(|| {
            Diagnostic::error(Code::InvalidPackage, "a Timoni module needs `module` in cue.mod/module.cue")
        })?;
        let fields =
            [("apiVersion", "v2"), ("name", path.rsplit('/').next().unwrap_or(path)), ("version", VERSION)];
        Ok(Metadata::from_node(&fields.into_iter().collect::<Map>().into())?)
    }

    pub fn merged_values(&self, package: &Package, user: &UserValues) -> Node {
        let mut values = package.defaults();
        merge_values(&mut values, user.root.clone());
        without_nulls(values)
    }

    /// A part for each stage of `timoni.apply`.
    pub fn render(
        &self,
        package: &Package,
        user: &UserValues,
        options: Options<'_>,
    ) -> Result<Vec<Part>, Diagnostics> {
        let release = &options.render.release;
        let tags = [
            ("name", release.name.as_str()),
            ("namespace", release.namespace.as_str()),
            ("moduleVersion", VERSION),
            ("kubeVersion", options.render.capabilities.kube_version.version.trim_start_matches('v')),
        ];
        let mut values = self.values.clone();
        merge_values(&mut values, user.root.clone());
        normalise_numbers(&mut values);
        let arena = Arena::new();
        let session = Session::new(&package.program, &arena).with_tags(&tags);
        let root = session.instantiate(&package.main)?.fill("values", &without_nulls(values));
        root.lookup(&["values"])?.validate()?;
        let stages = root.lookup(&["timoni", "apply"])?.export()?;
        let part = |(stage, node): (&cuechart_data::Str, &Node)| {
            let mut found = Vec::new();
            let objects = objects::collect(node, &mut found).map(|()| found).map_err(Diagnostics::from);
            Part { source: objects::source(&package.metadata.name, stage).into(), objects }
        };
        Ok(stages.as_map().into_iter().flat_map(Map::iter).map(part).collect())
    }
}
