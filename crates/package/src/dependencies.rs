//! The Helm charts that a package depends on.
//!
//! They are rendered as the subcharts of a chart that has no templates, so conditions, aliases and globals mean what
//! they mean to Helm. That chart's values are the package's.

use std::sync::Arc;

use cuechart_cue::Value;
use cuechart_data::semver::{Constraint, Version};
use cuechart_data::{Code, Diagnostic, Diagnostics, Map, Node, Str, yaml};
use cuechart_helm::{Chart, Dependency, UserValues, merge_values};

use crate::render::SUBCHART;
use crate::{CHART_FILES, HELM_LIBRARY, Package, QUOTED_NUMBERS, pruned};

/// The file that holds the versions which were fetched. It has Helm's format.
pub const LOCK: &str = "Chart.lock";

/// The charts that a package depends on, and what it gives them.
#[derive(Clone, Debug)]
pub struct Subcharts {
    /// A chart without templates, whose subcharts they are.
    pub parent: Arc<Chart>,
    /// Its values. Each has its origin in the package or in the user's values.
    pub values: UserValues,
}

impl Package {
    /// The entries of `meta.dependencies` that name Helm charts. The others were converted with the package.
    pub fn chart_dependencies(&self) -> Vec<&Dependency> {
        let is_converted = |name: &str| {
            let own = self.list(&format!("{SUBCHART}{name}"));
            own.iter().any(|file| file.ends_with(".cue")) && !self.has_chart(&format!("{SUBCHART}{name}"))
                || self.has_chart(&format!("{CHART_FILES}/{SUBCHART}{name}"))
        };
        let is_chart = |one: &&Dependency| {
            !is_converted(one.key())
                && (self.carries(one) || !is_converted(&one.name) && !self.has_chart(crate::KEPT_CHART))
        };
        self.metadata.dependencies.iter().filter(is_chart).collect()
    }

    fn has_chart(&self, folder: &str) -> bool {
        self.list(folder).iter().any(|file| file == "Chart.yaml")
    }

    fn carries(&self, dependency: &Dependency) -> bool {
        let is_archive = |file: &String| file.starts_with(&format!("{}-", dependency.name));
        self.list("charts").iter().any(is_archive)
            || self.has_chart(&format!("{SUBCHART}{}", dependency.name))
    }

    /// The files below `charts/` that belong to Helm charts, by their paths in the package.
    pub fn chart_files(&self) -> Result<Vec<(String, Vec<u8>)>, Diagnostic> {
        let mut files = self.files_in("charts")?;
        let folders: Vec<String> =
            files.iter().filter_map(|(path, _)| path.strip_suffix("/Chart.yaml").map(String::from)).collect();
        files.retain(|(path, _)| match path.split_once('/') {
            Some((folder, _)) => folders.iter().any(|own| own == folder),
            None => path.ends_with(".tgz"),
        });
        Ok(files.into_iter().map(|(path, bytes)| (format!("{SUBCHART}{path}"), bytes)).collect())
    }

    /// A chart without templates that has the package's Helm charts as its subcharts, whatever their state.
    pub fn carried_charts(&self) -> Result<Arc<Chart>, Diagnostic> {
        let fields =
            ["name", "version"].map(|key| (key, self.metadata.fields.get(key).cloned().unwrap_or_default()));
        let own = ("Chart.yaml".to_owned(), yaml::to_string(&Map::from_iter(fields).into()).into_bytes());
        let files = self.chart_files()?.into_iter().chain([own]);
        Chart::from_files(self.name_of("").trim_end_matches('/'), files, self.program.sources())
    }

    /// The same, once each dependency is there in its locked version. `None` if it has no Helm charts.
    pub fn parent_of_charts(&self) -> Result<Option<Arc<Chart>>, Diagnostic> {
        self.parent.get_or_init(|| self.load_parent()).clone()
    }

    fn load_parent(&self) -> Result<Option<Arc<Chart>>, Diagnostic> {
        let mut wanted = self.chart_dependencies();
        let lock = self.file(LOCK)?.map(|file| yaml::parse(&file)).transpose()?;
        if !wanted.is_empty() && lock.is_none() && self.lists_unmarked_libraries() {
            wanted.retain(|one| self.carries(one));
        }
        if wanted.is_empty() {
            return Ok(None);
        }
        let mut parent = self.carried_charts()?;
        let mut used = Vec::new();
        for dependency in &wanted {
            used.push(chosen(dependency, &parent.subcharts, lock.as_ref())?.clone());
        }
        if let Some(parent) = Arc::get_mut(&mut parent) {
            // A library's templates would only get in the way of the other charts' own.
            let runs = wanted.into_iter().zip(used).filter(|(_, chart)| !chart.metadata.is_library);
            (parent.metadata.dependencies, parent.subcharts) =
                runs.map(|(entry, chart)| (entry.clone(), chart)).unzip();
        }
        Ok(Some(parent))
    }

    /// The first format of converted packages lists library charts, and keeps no other trace of them.
    fn lists_unmarked_libraries(&self) -> bool {
        let library = self.list(&format!("cue.mod/pkg/{HELM_LIBRARY}"));
        !library.is_empty()
            && !library.iter().any(|file| file == "outside.cue")
            && self.inspect(|root| Ok(root.get(QUOTED_NUMBERS).is_some())).unwrap_or_default()
    }
}

/// The chart in `charts/` that a dependency means.
fn chosen<'c>(
    dependency: &Dependency,
    charts: &'c [Arc<Chart>],
    lock: Option<&Node>,
) -> Result<&'c Arc<Chart>, Diagnostic> {
    let Dependency { name, version, span, .. } = dependency;
    let error =
        |code: Code, message: String, help: &str| Diagnostic::error(code, message).at(*span).with_help(help);
    let Some(constraint) = Constraint::parse(version).filter(|_| !version.is_empty()) else {
        return Err(error(
            Code::InvalidVersion,
            format!("{name} needs a `version`"),
            "write one such as ^1.2",
        ));
    };
    if !dependency.imports.is_empty() {
        let help = "state those defaults in `#Values`";
        return Err(error(
            Code::InvalidPackage,
            format!("a package cannot import the values of {name}"),
            help,
        ));
    }
    let is_met = |version: &str| Version::parse(version).is_some_and(|version| constraint.matches(&version));
    // The lock has the address where the entry has a repository's name.
    let is_named = dependency.repository.starts_with('@') || dependency.repository.starts_with("alias:");
    let entries = lock.and_then(|lock| lock.get("dependencies")?.as_list()).unwrap_or_default();
    let locked: Vec<&str> = entries
        .iter()
        .filter(|entry| entry.str_in(&["name"]) == Some(name))
        .filter(|entry| is_named || entry.str_in(&["repository"]).unwrap_or("") == dependency.repository)
        .filter_map(|entry| entry.str_in(&["version"]).filter(|version| is_met(version)))
        .collect();
    let is_locked = lock.is_some() && !dependency.repository.is_empty();
    if is_locked && locked.is_empty() {
        let message = format!("{LOCK} has no version of {name} that fits this entry");
        return Err(error(Code::StaleLock, message, "run `cuechart dependency update`"));
    }
    let fits = |chart: &&Arc<Chart>| {
        let own = &chart.metadata;
        own.name == *name && is_met(&own.version) && (!is_locked || locked.contains(&own.version.as_str()))
    };
    charts.iter().find(fits).ok_or_else(|| {
        let version = locked.first().copied().unwrap_or(version);
        let help = "fetch it with `cuechart dependency build`";
        error(Code::MissingDependency, format!("{name} {version} is missing from charts/"), help)
    })
}

/// The keys at the top of the values that the subcharts of `parent` depend on.
fn keys_of(parent: &Chart) -> Vec<Str> {
    let own = |one: &Dependency| {
        let switches = one.conditions.iter().filter_map(|path| path.split('.').next()).map(Str::from);
        switches.chain([one.key().clone()]).collect::<Vec<_>>()
    };
    parent.metadata.dependencies.iter().flat_map(own).chain(["global".into(), "tags".into()]).collect()
}

/// Takes from the `user`'s values what is only for the subcharts, since the package declares no such key.
pub(crate) fn take_undeclared(parent: &Chart, package: Value<'_>, user: &mut UserValues) -> Map {
    let (declared, keys) = (package.get("#Values").or(package.get("values")), keys_of(parent));
    let is_passed = |key: &Str| keys.contains(key) && !declared.is_some_and(|values| values.allows(key));
    let mut passed = Map::new();
    if let Some(map) = user.root.as_map_mut() {
        for entry in std::mem::take(map) {
            if is_passed(&entry.key) { &mut passed } else { &mut *map }.insert_entry(entry);
        }
    }
    passed
}

/// What a package, with the `user`'s values filled in, gives its subcharts. The `passed` values go to them as they are.
pub(crate) fn subcharts(
    parent: Arc<Chart>,
    filled: Value<'_>,
    user: &UserValues,
    passed: Map,
) -> Result<Subcharts, Diagnostics> {
    let all = filled.get("values").map(Value::export).transpose()?;
    let (mut root, keys) = (pruned(all.unwrap_or_else(|| Map::new().into())), keys_of(&parent));
    keep_deletions(&mut root, &user.root);
    for condition in parent.metadata.dependencies.iter().flat_map(|one| &one.conditions) {
        keep_deleted_switch(&mut root, &user.root, &condition.split('.').collect::<Vec<_>>());
    }
    root.as_map_mut().into_iter().for_each(|map| map.retain(|key, _| keys.iter().any(|own| own == key)));
    merge_values(&mut root, passed.into());
    Ok(Subcharts { parent, values: UserValues { root, ..user.clone() } })
}

/// A null in the package only means "not set", but one of the user's deletes the subchart's default too.
fn keep_deletions(values: &mut Node, user: &Node) {
    let Some((own, given)) = values.as_map_mut().zip(user.as_map()) else { return };
    for entry in given.entries() {
        match own.get_mut(&entry.key) {
            Some(inner) => keep_deletions(inner, &entry.node),
            None if entry.node.is_null() => _ = own.insert_entry(entry.clone()),
            None => {}
        }
    }
}

/// The package reads a deleted boolean as false. Helm passes over a deleted condition, which leaves the subchart on.
fn keep_deleted_switch(values: &mut Node, user: &Node, path: &[&str]) {
    if user.get_in(path).is_some_and(|given| given.is_null()) {
        let switch = path.iter().try_fold(values, |map, key| map.as_map_mut()?.get_mut(key));
        switch.into_iter().for_each(|switch| *switch = Node::default());
    }
}
