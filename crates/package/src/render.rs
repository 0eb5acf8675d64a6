//! Rendering a package: values in, objects out.

use cuechart_cue::{Arena, Kinds, Session, Value};
use cuechart_data::{
    Code, Diagnostic, Diagnostics, Map, Node, Path, Span, Step, Str, Value as Data, parallel,
};
use cuechart_helm::{
    Document, Manifest, RenderOptions, Rendered, UserValues, ValuesSchema, check_kube_version, merge_values,
};

use crate::absent::{absent_defaults, without_absent_defaults};
use crate::crds::{self, CrdFile};
use crate::dependencies::{self, Subcharts};
use crate::helm_view::{Difference, restore};
use crate::natives::Natives;
use crate::values::Origin;
use crate::{Package, globals, objects, pruned, values};

/// The keys of `objects` and `crds` that hold a subchart's start with this.
pub(crate) const SUBCHART: &str = "charts/";

/// A package with this field takes `"8080"` for `8080` where a number is expected, as a template
/// that prints the value without quotes does.
pub const QUOTED_NUMBERS: &str = "_readsQuotedNumbers";

/// Writing fewer objects than this as YAML does not repay waking a thread.
const OBJECTS_PER_THREAD: usize = 8;

/// How to render a package.
#[derive(Clone, Copy, Debug)]
pub struct Options<'a> {
    /// The release and the cluster.
    pub render: &'a RenderOptions,
    /// Whether to apply `#Strict`, and to refuse unknown keys rather than drop them.
    pub validate: bool,
    /// Whether `crds` and `notes` are wanted. They can cost more than all the objects.
    pub crds: bool,
    /// See `crds`.
    pub notes: bool,
}

/// One field of `objects`, which in a converted package is one template file.
#[derive(Debug)]
pub struct Part {
    /// What Helm would call its file.
    pub source: Str,
    /// Its objects, or why there are none.
    pub objects: Result<Vec<Node>, Diagnostics>,
}

/// A package with its inputs in place.
struct Filled<'a> {
    root: Value<'a>,
    /// How its values differ from Helm's.
    differences: Vec<Difference>,
    subcharts: Option<Subcharts>,
}

/// All that is taken from the CUE.
struct Evaluated {
    parts: Vec<Part>,
    crds: Vec<CrdFile>,
    rendered: Rendered,
    subcharts: Option<Subcharts>,
}

impl Package {
    /// Renders the package as `helm template` renders a chart.
    pub fn render(&self, user: &UserValues, options: Options<'_>) -> Result<Rendered, Diagnostics> {
        let (parts, mut rendered) = self.render_parts(user, options)?;
        let (mut errors, mut all) = (Diagnostics::default(), Vec::new());
        for Part { source, objects } in parts {
            match objects {
                Ok(objects) => all.extend(objects.into_iter().map(|object| (source.clone(), object))),
                Err(found) => {
                    // A helper that fails does so in every file that uses it.
                    let new: Vec<_> = found
                        .into_iter()
                        .filter(|error| !errors.iter().any(|known| known.message == error.message))
                        .collect();
                    errors.extend(new);
                }
            }
        }
        if !errors.is_empty() {
            return Err(errors);
        }
        rendered.documents = parallel::map(&all, all.len() / OBJECTS_PER_THREAD, |(source, object)| {
            Document::from_node(source.clone(), object.clone())
        });
        Ok(rendered)
    }

    /// Like [`Package::render`], but each part succeeds or fails by itself. The documents of the
    /// result are left empty.
    pub fn render_parts(
        &self,
        user: &UserValues,
        options: Options<'_>,
    ) -> Result<(Vec<Part>, Rendered), Diagnostics> {
        if let Some(timoni) = &self.timoni {
            return Ok((timoni.render(self, user, options)?, Rendered::default()));
        }
        let kube_version = self.metadata.fields.get("kubeVersion").map_or(Span::NONE, |node| node.span);
        check_kube_version(&self.metadata.kube_version, &options.render.capabilities.kube_version)
            .map_err(|error| error.at(kube_version))?;
        let own = self.values_schema("", options)?;
        let Evaluated { mut parts, crds, mut rendered, subcharts } = match &own {
            Some(schema) => {
                parallel::both(|| self.evaluate(user, Some(schema), options), || schema.prepare()).0
            }
            None => self.evaluate(user, None, options),
        }?;
        // Written only now, the text takes the memory that evaluation has given back.
        rendered.crds = crds::manifests(&crds);
        rendered.crd_objects = Some(crds.into_iter().flat_map(|file| file.objects).collect());
        if let Some(subcharts) = subcharts {
            self.add_subcharts(&subcharts, options, &mut parts, &mut rendered)?;
        }
        Ok((parts, rendered))
    }

    fn add_subcharts(
        &self,
        Subcharts { parent, values }: &Subcharts,
        options: Options<'_>,
        parts: &mut Vec<Part>,
        rendered: &mut Rendered,
    ) -> Result<(), Diagnostics> {
        let theirs = cuechart_helm::render(parent, values, options.render, self.program.sources())?;
        for file in theirs.documents.chunk_by(|a, b| a.source == b.source) {
            let objects = file.iter().flat_map(Document::objects).cloned().collect();
            parts.push(Part { source: file[0].source.clone(), objects: Ok(objects) });
        }
        parts.sort_by(|a, b| a.source.cmp(&b.source));
        if options.crds && !theirs.crds.is_empty() {
            rendered.crds.extend(theirs.crds);
            rendered.crd_objects = None;
        }
        rendered.observations.add(theirs.observations);
        Ok(())
    }

    /// The Helm charts that it depends on, with the values that they get from it for the `user`'s.
    pub fn subcharts(
        &self,
        user: &UserValues,
        render: &RenderOptions,
    ) -> Result<Option<Subcharts>, Diagnostics> {
        if self.parent_of_charts()?.is_none() {
            return Ok(None);
        }
        let options = Options { render, validate: false, crds: false, notes: false };
        let (arena, natives) = (Arena::new(), Natives::new(self, user, options));
        let session = Session::new(&self.program, &arena).with_natives(&natives);
        Ok(self.with_inputs(&session, user, options)?.subcharts)
    }

    fn with_inputs<'a>(
        &self,
        session: &'a Session<'a>,
        user: &UserValues,
        options: Options<'_>,
    ) -> Result<Filled<'a>, Diagnostics> {
        let (parent, mut user, written) =
            (self.parent_of_charts()?, user.clone(), session.instantiate(&self.main)?);
        let passed = parent.as_ref().map(|parent| dependencies::take_undeclared(parent, written, &mut user));
        let (mut root, mut differences) = self.filled(session, &user, Origin::User, options)?;
        let under = without_absent_defaults(root, &user)?;
        let mut effective = under.clone().unwrap_or_else(|| user.clone());
        let is_shared =
            written.get(crate::READING).is_some() && globals::share_deep(root, &mut effective.root)?;
        if is_shared || under.is_some() {
            (root, differences) = self.filled(session, &effective, Origin::Completed, options)?;
        }
        if written.get(crate::READING).is_some() {
            globals::check_tables(root, &user.root)?;
            user.root.get("global").map_or(Ok(()), |_| globals::check_kinds(root))?;
        }
        differences.extend(globals::deletions(root, &effective.root));
        differences.splice(0..0, absent_defaults(root, &user.root)?);
        let given = |(parent, passed)| dependencies::subcharts(parent, root, &user, passed);
        Ok(Filled { root, differences, subcharts: parent.zip(passed).map(given).transpose()? })
    }

    fn values_schema(&self, folder: &str, options: Options<'_>) -> Result<Option<ValuesSchema>, Diagnostics> {
        if options.render.skip_values_schema {
            return Ok(None);
        }
        let Some(source) = self.file(&format!("{folder}values.schema.json"))? else { return Ok(None) };
        let carried = format!("{}/{folder}", crate::CHART_FILES);
        let files = if source.text.contains(".json") {
            self.files_in(carried.trim_end_matches('/'))?
        } else {
            Vec::new()
        };
        let file = |(path, bytes): (String, Vec<u8>)| cuechart_helm::ChartFile {
            path: path.into(),
            bytes: bytes.into(),
        };
        Ok(Some(ValuesSchema::new(source, &Vec::from_iter(files.into_iter().map(file)))))
    }

    fn evaluate(
        &self,
        user: &UserValues,
        own_schema: Option<&ValuesSchema>,
        options: Options<'_>,
    ) -> Result<Evaluated, Diagnostics> {
        let (arena, natives) = (Arena::new(), Natives::new(self, user, options));
        let session = Session::new(&self.program, &arena).with_natives(&natives);
        let Filled { root, differences, subcharts } = self.with_inputs(&session, user, options)?;
        natives.set_differences(differences.clone(), root.get(crate::READING).is_some());
        let mut parts = Vec::new();
        let mut charts = Vec::new();
        split(self.required(root, "objects")?, &self.metadata.name, "", &natives, &mut parts, &mut charts)?;
        parts.sort_by(|a, b| a.source.cmp(&b.source));
        let others = charts.iter().map(|folder| self.values_schema(folder, options));
        let others = others.collect::<Result<Vec<_>, _>>()?;
        let folders = std::iter::once("").chain(charts.iter().map(String::as_str));
        let schemas = folders.zip(std::iter::once(own_schema).chain(others.iter().map(Option::as_ref)));
        let schemas: Vec<_> = schemas.filter_map(|(folder, schema)| Some((folder, schema?))).collect();
        self.check_values(&session, root, (user, &differences), &schemas, options)?;

        let (mut rendered, mut files) = (Rendered::default(), Vec::new());
        if let Some(crds) = root.get("crds").filter(|_| options.crds) {
            crds::collect(&crds.export()?, &self.metadata.name, &mut files)?;
        }
        if let Some(notes) =
            root.get("notes").filter(|_| options.notes && parts.iter().all(|part| part.objects.is_ok()))
        {
            match notes.export() {
                Ok(notes) => rendered.notes = notes.as_str().unwrap_or_default().to_owned(),
                Err(errors) => parts.push(Part {
                    source: objects::source(&self.metadata.name, "NOTES.txt").into(),
                    objects: Err(errors),
                }),
            }
        }
        rendered.observations = natives.observations();
        Ok(Evaluated { parts, crds: files, rendered, subcharts })
    }

    /// The files of `crds` in one of its CUE packages, as that is without values. `chart` is what Helm
    /// would call it.
    pub fn crds_of(
        &self,
        package: &std::rc::Rc<cuechart_cue::Package>,
        chart: &str,
    ) -> Result<Vec<Manifest>, Diagnostics> {
        let (arena, mut found) = (Arena::new(), Vec::new());
        if let Some(crds) = Session::new(&self.program, &arena).instantiate(package)?.get("crds") {
            crds::collect(&crds.export()?, chart, &mut found)?;
        }
        Ok(crds::manifests(&found))
    }

    /// The user's values over the defaults, each leaf with its origin.
    pub fn merged_values(&self, user: &UserValues) -> Result<Node, Diagnostics> {
        let options =
            Options { render: &RenderOptions::default(), validate: false, crds: false, notes: false };
        if let Some(timoni) = &self.timoni {
            return Ok(timoni.merged_values(self, user));
        }
        let arena = Arena::new();
        let session = Session::new(&self.program, &arena);
        let (root, differences) = self.filled(&session, user, Origin::User, options)?;
        plain_values(root, differences.iter().filter(|change| change.original.is_none()))
    }

    /// The ways in which values break `#Strict`, whatever else is wrong with them.
    pub fn broken_limits(&self, user: &UserValues) -> Diagnostics {
        let broken = self.merged_values(user).map(|values| {
            let arena = Arena::new();
            let session = Session::new(&self.program, &arena);
            session
                .value(&values)
                .unify(session.instantiate(&self.main).ok()?.get("#Strict")?)
                .validate()
                .err()
        });
        broken.ok().flatten().unwrap_or_default()
    }

    /// The package with its inputs filled in, and how its values differ from Helm's.
    fn filled<'a>(
        &self,
        session: &'a Session<'a>,
        user: &UserValues,
        origin: Origin,
        options: Options<'_>,
    ) -> Result<(Value<'a>, Vec<Difference>), Diagnostics> {
        let mut root = session.instantiate(&self.main)?;
        let written = root;
        for (name, given) in [("release", release(options.render)), ("cluster", cluster(options.render))] {
            // A package declares only the fields that it reads.
            if let Some(declared) = written.get(name) {
                let fields = given.into_iter().filter(|(key, _)| declared.allows(key));
                root = root.fill(name, &fields.collect::<Map>().into());
            }
        }
        if user.root.as_map().is_none_or(Map::is_empty) {
            return Ok((root, Vec::new()));
        }
        let schema = written.get("#Values").map_or_else(|| self.required(written, "values"), Ok)?;
        let given = values::prepare(written, schema, user, origin, options.validate)?;
        root = root.fill("values", &given.values);
        root.lookup(&["values"])?.validate().map_err(|mut errors| {
            let is_narrow = |error: &&mut Diagnostic| {
                error.code == Code::CueConflict && written.get(QUOTED_NUMBERS).is_some()
            };
            errors
                .iter_mut()
                .filter(is_narrow)
                .for_each(|error| _ = error.help.get_or_insert(values::WIDENING.into()));
            errors
        })?;
        let mut differences = given.differences;
        for path in given.lists {
            let held = root
                .get("values")
                .and_then(|values| values::at(values, &path))
                .and_then(|list| list.export().ok());
            let original = given.values.at(&path.0).cloned();
            if let Some(held) = held.filter(|held| Some(held) != original.as_ref()) {
                differences.push(Difference { path, held, original });
            }
        }
        Ok((root, differences))
    }

    /// Applies `#Strict`, and the values.schema.json of each chart that is switched on.
    fn check_values<'a>(
        &self,
        session: &'a Session<'a>,
        root: Value<'a>,
        (user, differences): (&UserValues, &[Difference]),
        schemas: &[(&str, &ValuesSchema)],
        options: Options<'_>,
    ) -> Result<(), Diagnostics> {
        let strict = root.get("#Strict").filter(|_| options.validate);
        if schemas.is_empty() && strict.is_none() {
            return Ok(());
        }
        let values = plain_values(root, differences.iter().filter(|change| change.original.is_none()))?;
        let mut as_in_helm = values.clone();
        restore(&mut as_in_helm, &[], differences);
        let (mut errors, excuses) = (Diagnostics::default(), crate::Excuses::of(user));
        for (folder, schema) in schemas {
            let (mut own, mut path) = (as_in_helm.clone(), Path::default());
            for name in folder.split('/').skip(1).step_by(2) {
                let global = own.get("global").cloned();
                own = own.get(name).cloned().unwrap_or_else(|| Map::new().into());
                merge_values(
                    &mut own,
                    Map::from_iter([("global", global.unwrap_or_else(|| Map::new().into()))]).into(),
                );
                path = path.join(Step::Key(name.into()));
            }
            errors.extend(schema.check(&own, &path));
        }
        errors.extend(
            strict
                .and_then(|strict| session.value(&values).unify(strict).validate().err())
                .into_iter()
                .flatten()
                .filter(|error| !excuses.explain(error)),
        );
        if errors.has_errors() { Err(errors) } else { Ok(()) }
    }
}

/// The values without their nulls, and with these `differences` from Helm's undone.
fn plain_values<'d>(
    root: Value<'_>,
    differences: impl Iterator<Item = &'d Difference>,
) -> Result<Node, Diagnostics> {
    let Some(values) = root.get("values") else { return Ok(Map::new().into()) };
    let mut values = pruned(values.export()?);
    restore(&mut values, &[], differences);
    if let Some(map) = values.as_map_mut() {
        map.retain(|key, node| key != "global" || node.as_map().is_none_or(|global| !global.is_empty()));
    }
    Ok(values)
}

/// Exports each field of a chart's `objects`, and notes the folders of the subcharts among them.
fn split(
    objects: Value<'_>,
    chart: &str,
    folder: &str,
    natives: &Natives<'_>,
    parts: &mut Vec<Part>,
    charts: &mut Vec<String>,
) -> Result<(), Diagnostics> {
    let part = |key: &str, value: Value<'_>| {
        natives.enter(objects::source(chart, key).into());
        let objects = value.export().and_then(|node| {
            let mut found = Vec::new();
            objects::collect(&node, &mut found)?;
            Ok(found)
        });
        Part { source: objects::source(chart, key).into(), objects }
    };
    objects.validate_shallow()?;
    if objects.kinds() != Kinds::STRUCT
        || objects.get("kind").is_some_and(|kind| kind.kinds() == Kinds::STRING)
    {
        parts.push(part("objects", objects));
        return Ok(());
    }
    for field in objects
        .fields()
        .into_iter()
        .filter(|field| field.presence != cuechart_cue::syntax::Presence::Optional)
    {
        if field.name.starts_with(SUBCHART) {
            let folder = format!("{folder}{}/", field.name);
            split(field.value, &format!("{chart}/{}", field.name), &folder, natives, parts, charts)?;
            charts.push(folder);
        } else {
            parts.push(part(field.name, field.value));
        }
    }
    Ok(())
}

fn release(options: &RenderOptions) -> Vec<(&'static str, Data)> {
    let release = &options.release;
    vec![
        ("name", release.name.clone().into()),
        ("namespace", release.namespace.clone().into()),
        ("revision", i64::from(release.revision).into()),
        ("isUpgrade", release.is_upgrade.into()),
    ]
}

fn cluster(options: &RenderOptions) -> Vec<(&'static str, Data)> {
    let capabilities = &options.capabilities;
    let apis: Vec<Node> =
        capabilities.api_versions.iter().map(|api| Data::from(api.clone()).into()).collect();
    vec![("version", capabilities.kube_version.version.trim_start_matches('v').into()), ("apis", apis.into())]
}
