//! A chart with its dependencies resolved: aliased, switched on or off, and imported from.

use std::sync::Arc;

use cuechart_data::semver::{Constraint, Version};
use cuechart_data::{Code, Diagnostic, Diagnostics, Map, Node, Str, parallel};
use cuechart_template::Templates;

use crate::{Chart, Dependency, Nulls, TemplateFile, coalesce_tables};

/// One use of a chart.
#[derive(Clone, Debug)]
pub struct Tree {
    /// The chart.
    pub chart: Arc<Chart>,
    /// Its alias or name, which is also the key of its values in the parent's.
    pub name: Str,
    /// Such as `shop/charts/cache`. The names of its templates start with this.
    pub path: Str,
    /// The parent's entry for it, if the parent declares it.
    pub dependency: Option<Dependency>,
    /// Its defaults. With declared dependencies, they take in theirs and what `import-values` names.
    pub defaults: Node,
    /// Its subcharts.
    pub children: Vec<Tree>,
}

/// A template file in its place in a [`Tree`].
#[derive(Clone, Debug)]
pub struct Unit<'t> {
    /// What `include` and `.Template.Name` call it, such as `shop/templates/service.yaml`.
    pub name: Str,
    /// The chart that it belongs to.
    pub owner: &'t Tree,
    /// The file.
    pub file: &'t TemplateFile,
}

impl Tree {
    /// The charts that `user_values` leave switched on.
    pub fn enabled(chart: &Arc<Chart>, user_values: &Node) -> Result<Tree, Diagnostic> {
        Tree::resolved(chart, Some(user_values))
    }

    /// Every chart, as if all conditions and tags were true.
    pub fn all(chart: &Arc<Chart>) -> Result<Tree, Diagnostic> {
        Tree::resolved(chart, None)
    }

    /// The same without the subchart at `path`, as if only that one were switched off.
    pub fn all_but(chart: &Arc<Chart>, path: &str) -> Result<Tree, Diagnostic> {
        fn remove(tree: &mut Tree, path: &str) {
            tree.children.retain(|child| child.path != path);
            tree.children.iter_mut().for_each(|child| remove(child, path));
        }
        let mut tree = Tree::plain(chart, None, "");
        tree.choose_children(None, "")?;
        remove(&mut tree, path);
        tree.import_values().map(|()| tree)
    }

    fn resolved(chart: &Arc<Chart>, user_values: Option<&Node>) -> Result<Tree, Diagnostic> {
        let is_present =
            |wanted: &Dependency| chart.subcharts.iter().any(|sub| sub.metadata.name == wanted.name);
        if let Some(missing) = chart.metadata.dependencies.iter().find(|wanted| !is_present(wanted)) {
            let message = format!("the dependency {:?} is missing from charts/", missing.name);
            let help = "fetch it with `cuechart dependency build`";
            return Err(Diagnostic::error(Code::MissingDependency, message).at(missing.span).with_help(help));
        }
        let mut tree = Tree::plain(chart, None, "");
        tree.choose_children(user_values, "")?;
        tree.import_values()?;
        Ok(tree)
    }

    fn plain(chart: &Arc<Chart>, dependency: Option<&Dependency>, prefix: &str) -> Tree {
        let name = dependency.map_or(&chart.metadata.name, Dependency::key).clone();
        let path = Str::from(format!("{prefix}{name}"));
        let children =
            chart.subcharts.iter().map(|sub| Tree::plain(sub, None, &format!("{path}/charts/"))).collect();
        Tree {
            chart: chart.clone(),
            name,
            path,
            dependency: dependency.cloned(),
            defaults: chart.values.clone(),
            children,
        }
    }

    fn choose_children(&mut self, values: Option<&Node>, key_prefix: &str) -> Result<(), Diagnostic> {
        let chart = self.chart.clone();
        let declared = &chart.metadata.dependencies;
        if declared.is_empty() {
            return Ok(());
        }
        self.children.retain(|child| !declared.iter().any(|wanted| satisfies(&child.chart, wanted)));
        for wanted in declared {
            if let Some(found) = chart.subcharts.iter().find(|sub| satisfies(sub, wanted)) {
                self.children.push(Tree::plain(found, Some(wanted), &format!("{}/charts/", self.path)));
            }
        }
        // A subchart whose version does not fit still obeys the entry of its name.
        for child in self.children.iter_mut().filter(|child| child.dependency.is_none()) {
            child.dependency = declared.iter().find(|wanted| *wanted.key() == child.name).cloned();
        }
        let values = values.map(|values| self.coalesce(values)).transpose()?;
        if let Some(values) = &values {
            self.children.retain(|child| {
                child.dependency.as_ref().is_none_or(|entry| is_enabled(entry, values, key_prefix))
            });
        }
        for child in &mut self.children {
            child.choose_children(values.as_ref(), &format!("{key_prefix}{}.", child.name))?;
        }
        Ok(())
    }

    fn import_values(&mut self) -> Result<(), Diagnostic> {
        self.children.iter_mut().try_for_each(Tree::import_values)?;
        if self.children.iter().all(|child| child.dependency.is_none()) {
            return Ok(());
        }
        let mut defaults = self.coalesced(&Node::default(), Nulls::Keep)?;
        let mut imported = Map::new();
        for child in &self.children {
            for import in child.dependency.iter().flat_map(|dependency| &dependency.imports) {
                let Some(found) = at_path(&defaults, &format!("{}.{}", child.name, import.child)) else {
                    continue;
                };
                let keys = import.parent.rsplit('.').filter(|_| import.parent != ".");
                let nested = keys.fold(found.clone(), |inner, key| Map::from_iter([(key, inner)]).into());
                if let (Some(_), Some(nested)) = (found.as_map(), nested.as_map()) {
                    coalesce_tables(&mut imported, nested, Nulls::Keep);
                }
            }
        }
        defaults.as_map_mut().into_iter().for_each(|own| coalesce_tables(own, &imported, Nulls::Keep));
        self.defaults = defaults;
        Ok(())
    }

    /// The subchart called `name`.
    pub fn child(&self, name: &str) -> Option<&Tree> {
        self.children.iter().find(|child| child.name == name)
    }

    /// This chart and all below it, parents first.
    pub fn walk(&self) -> Vec<&Tree> {
        std::iter::once(self).chain(self.children.iter().flat_map(Tree::walk)).collect()
    }

    /// Every template file, in the order that Helm parses and runs them: deepest first, then in
    /// reverse alphabetical order. Of a library chart, only the partials count.
    pub fn units(&self) -> Vec<Unit<'_>> {
        let mut units = Vec::new();
        for owner in self.walk() {
            let files = owner
                .chart
                .templates
                .iter()
                .filter(|file| file.is_partial() || !owner.chart.metadata.is_library);
            units.extend(files.map(|file| Unit {
                name: format!("{}/{}", owner.path, file.path).into(),
                owner,
                file,
            }));
        }
        // Where two subcharts have one name, the files of the later win.
        units.reverse();
        units.sort_by_cached_key(|unit| {
            std::cmp::Reverse((unit.name.matches('/').count(), unit.name.clone()))
        });
        units.dedup_by(|a, b| a.name == b.name);
        units
    }

    /// Parses the templates ahead of their use, on several threads.
    pub(crate) fn parse_templates(&self) {
        /// Less text than this does not repay waking a thread.
        const BYTES_PER_THREAD: usize = 6 << 10;
        let mut files: Vec<_> = self.walk().into_iter().flat_map(|owner| &owner.chart.templates).collect();
        // With the large ones first, the threads finish together.
        files.sort_by_key(|file| std::cmp::Reverse(file.source.text.len()));
        let threads = files.iter().map(|file| file.source.text.len()).sum::<usize>() / BYTES_PER_THREAD;
        // An error is kept, and reported where the result is used.
        parallel::map(&files, threads, |file| drop(file.syntax()));
    }

    /// The one namespace that the tree's templates share, holding the winner of each name.
    pub fn templates(&self) -> Result<Templates, Diagnostic> {
        let mut templates = Templates::default();
        for unit in self.units() {
            templates.add(unit.name, unit.file.syntax()?);
        }
        Ok(templates)
    }

    /// Checks coalesced values against the `values.schema.json` of every chart in the tree.
    pub fn check_values(&self, values: &Node) -> Diagnostics {
        let mut found = Diagnostics::default();
        self.check_section(values, &cuechart_data::Path::default(), &mut found);
        found
    }

    fn check_section(&self, values: &Node, path: &cuechart_data::Path, found: &mut Diagnostics) {
        if let Some(schema) = &self.chart.schema {
            found.extend(schema.check(values, path));
        }
        for child in &self.children {
            if let Some(section) = values.get(&child.name) {
                child.check_section(section, &path.join(cuechart_data::Step::Key(child.name.clone())), found);
            }
        }
    }
}

fn satisfies(chart: &Chart, wanted: &Dependency) -> bool {
    let versions = || Constraint::parse(&wanted.version).zip(Version::parse(&chart.metadata.version));
    chart.metadata.name == wanted.name
        && versions().is_some_and(|(constraint, version)| constraint.matches(&version))
}

fn at_path<'n>(values: &'n Node, dotted: &str) -> Option<&'n Node> {
    dotted.split('.').try_fold(values, |node, key| node.get(key))
}

fn is_enabled(dependency: &Dependency, values: &Node, key_prefix: &str) -> bool {
    let condition = |path: &Str| at_path(values, &format!("{key_prefix}{path}"))?.as_bool();
    let tags = dependency.tags.iter().filter_map(|tag| values.get_in(&["tags", tag])?.as_bool());
    dependency.conditions.iter().find_map(condition).or(tags.reduce(|a, b| a || b)).unwrap_or(true)
}
