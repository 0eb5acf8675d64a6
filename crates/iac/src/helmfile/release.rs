//! From a helmfile's release to a stack's.

use std::rc::Rc;

use cuechart_data::limits::NESTING;
use cuechart_data::{Code, Diagnostic, Diagnostics, Map, Node, yaml};

use super::context::{flag, items};
use super::state::{State, folder_of, is_empty, overlay};
use super::templates::{Renderer, record};
use super::{Context, values};
use crate::names::{Unique, slug};
use crate::{Hole, Kind, Release};

type Result<T> = std::result::Result<T, Diagnostic>;

/// How often a release's fields may be rendered with what the last rendering gave.
const MOST_ROUNDS: usize = 6;

/// The booleans, with the stack's name for each and helmfile's default.
const FLAGS: [(&str, &str, bool); 7] = [
    ("createNamespace", "createNamespace", true),
    ("wait", "wait", false),
    ("waitForJobs", "waitForJobs", false),
    ("atomic", "rollbackOnFailure", false),
    ("skipCRDs", "skipCrds", false),
    ("takeOwnership", "takeOwnership", false),
    ("plainHttp", "plainHttp", false),
];

/// The other fields of a release or of `helmDefaults` that are carried over, or that change nothing in a cluster.
const UNDERSTOOD: &str = "name namespace chart directory version labels needs values valuesTemplate secrets set \
    setString setTemplate valuesPathPrefix installed installedTemplate waitTemplate condition kubeContext timeout \
    historyMax description devel disableOpenAPIValidation verify keyring inherit missingFileHandler \
    missingFileHandlerConfig skipDeps skipRefresh disableValidation disableValidationOnInstall suppressDiff \
    suppressOutputLineRegex diffArgs unitTests disableAutoDetectedKubeVersionForDiff deleteWait deleteTimeout";

/// A release with the others that it needs, each as `namespace/name`, and its own such name.
struct Translated {
    release: Release,
    id: String,
    needs: Vec<Node>,
    file: usize,
}

pub(super) fn translate(
    context: &Rc<Context>,
    states: &[State],
) -> std::result::Result<Vec<Release>, Diagnostics> {
    let (mut all, mut keys) = (Vec::new(), Unique::default());
    for (file, state) in states.iter().enumerate() {
        let translator = Translator {
            context,
            state,
            renderer: Renderer { context: context.clone(), folder: folder_of(&state.path).into() },
        };
        for field in ["hooks", "apiVersions", "kubeVersion", "chart"] {
            let given = state.spec.get(field).filter(|given| !is_empty(given));
            given
                .into_iter()
                .for_each(|given| no_counterpart(context, &state.path.display().to_string(), field, given));
        }
        for written in items(&state.spec, "releases") {
            let spec = translator.rendered(translator.inherited(written)?)?;
            if !translator.is_selected(&spec) {
                continue;
            }
            let mut release = Release { span: written.span, ..translator.release(&spec)? };
            let (name, namespace) = (release.name().to_owned(), release.namespace().to_owned());
            let is_taken = all.iter().any(|other: &Translated| other.release.name() == name);
            let wanted = if is_taken { format!("{name} {namespace}") } else { name.clone() };
            release.key = keys.take(&slug(&wanted.to_lowercase(), "-"), "-");
            all.push(Translated {
                release,
                id: format!("{namespace}/{name}"),
                needs: items(&spec, "needs").into(),
                file,
            });
        }
    }
    let needs: Vec<Vec<String>> = all.iter().map(|one| needs(context, one, &all)).collect();
    let mut releases = Vec::from_iter(
        all.iter().zip(&needs).map(|(one, needs)| Release { needs: needs.clone(), ..one.release.clone() }),
    );
    // helmfile finishes one file before it starts the next.
    let is_on = |at: &usize| all[*at].release.fields.get("enabled").is_none();
    let files: Vec<usize> = (0..all.len()).filter(is_on).collect();
    for [earlier, later] in
        Vec::from_iter(files.chunk_by(|a, b| all[*a].file == all[*b].file)).array_windows()
    {
        let is_needed = |key: &String, by: &[usize]| by.iter().any(|&at| needs[at].contains(key));
        let last =
            earlier.iter().map(|&at| all[at].release.key.clone()).filter(|key| !is_needed(key, earlier));
        for &at in later
            .iter()
            .filter(|&&at| !later.iter().any(|&other| needs[at].contains(&all[other].release.key)))
        {
            releases[at].needs.extend(last.clone().filter(|key| !needs[at].contains(key)));
        }
    }
    if releases.iter().any(|release| release.text("kubeContext").is_some()) {
        let note = "The kubeconfig's context for the releases that name none".to_owned();
        for release in releases.iter_mut().filter(|release| release.text("kubeContext").is_none()) {
            let mut holes = context.holes.borrow_mut();
            let known = holes.0.iter().position(|hole| hole.note == note).map(crate::holes::word);
            let hole =
                || Hole { name: "context".into(), kind: Kind::Text, note: note.clone(), ..Hole::default() };
            release.fields.insert("kubeContext", known.unwrap_or_else(|| holes.add(hole())));
        }
    }
    Ok(releases)
}

/// The keys of what `one` needs. A need is `[[context/]namespace/]name`.
fn needs(context: &Context, one: &Translated, all: &[Translated]) -> Vec<String> {
    let key = |need: &Node| {
        let text = context.text(need);
        let mut parts = text.rsplitn(3, '/');
        let (name, namespace) = (parts.next()?, parts.next().filter(|namespace| !namespace.is_empty()));
        let id = format!("{}/{name}", namespace.unwrap_or(one.release.namespace()));
        let cluster = parts.next().or(one.release.text("kubeContext"));
        let mut candidates: Vec<_> =
            all.iter().filter(|other| other.id == id && other.file <= one.file).collect();
        candidates.sort_by_key(|other| other.release.text("kubeContext") != cluster);
        if candidates.is_empty() {
            let message =
                format!("{} needs {text}, which is no release before it, and goes without", one.release.key);
            context.warn(Diagnostic::warning(Code::NoSuchRelease, message).at(need.span));
        }
        candidates.first().map(|other| other.release.key.clone())
    };
    one.needs.iter().filter_map(key).collect()
}

fn no_counterpart(context: &Context, subject: &str, field: &str, given: &Node) {
    let message = format!("{subject}: a stack has no counterpart of `{field}`");
    context.warn(Diagnostic::warning(Code::NoCounterpart, message).at(given.span));
}

struct Translator<'a> {
    context: &'a Rc<Context>,
    state: &'a State,
    renderer: Renderer,
}

impl Translator<'_> {
    fn inherited(&self, written: &Node) -> Result<Node> {
        let own = items(written, "inherit");
        let usual = self
            .state
            .spec
            .get("defaultInherit")
            .map_or(&[][..], |names| names.as_list().unwrap_or(std::slice::from_ref(names)));
        let usual = usual.iter().filter(|name| own.iter().all(|one| one.get("template") != Some(name)));
        let all: Vec<Node> =
            usual.map(|name| record([("template", name.clone())])).chain(own.iter().cloned()).collect();
        let mut spec = self.with_templates(written, &all, 0)?;
        let mut labels =
            spec.get("labels").filter(|own| own.as_map().is_some()).cloned().unwrap_or(Map::new().into());
        overlay(&mut labels, self.state.spec.get("commonLabels").unwrap_or(&Node::default()), false);
        let fields = spec.as_map_mut().ok_or_else(|| {
            Diagnostic::error(Code::InvalidYaml, "a release must be a map").at(written.span)
        })?;
        fields.insert("labels", labels);
        Ok(spec)
    }

    fn with_templates(&self, own: &Node, inherits: &[Node], depth: usize) -> Result<Node> {
        NESTING.check(depth, "release templates inherit from each other too deep")?;
        let mut merged = Node::from(Map::new());
        for inherit in inherits {
            let name = inherit.str_in(&["template"]).unwrap_or("");
            let absent = || {
                Diagnostic::error(Code::NoSuchTemplate, format!("there is no release template {name:?}"))
                    .at(inherit.span)
            };
            let template = self.state.spec.get_in(&["templates", name]).ok_or_else(absent)?;
            let mut template = self.with_templates(template, items(template, "inherit"), depth + 1)?;
            let is_excepted = |field: &str| items(inherit, "except").contains(&field.into());
            template
                .as_map_mut()
                .into_iter()
                .for_each(|fields| fields.retain(|field, _| !is_excepted(field)));
            overlay(&mut merged, &template, true);
        }
        overlay(&mut merged, own, true);
        Ok(merged)
    }

    /// The dot of the templates that belong to a release.
    fn dot(&self, spec: &Node) -> Node {
        let text = |node: &Node, field: &str| Node::from(self.context.field(node, field).unwrap_or_default());
        let (whole, defaults) =
            (&self.state.spec, self.state.spec.get("helmDefaults").cloned().unwrap_or_default());
        let release = record([
            ("Name", text(spec, "name")),
            ("Namespace", text(spec, "namespace")),
            ("Chart", text(spec, "chart")),
            ("ChartVersion", text(spec, "version")),
            ("Labels", spec.get("labels").cloned().unwrap_or_default()),
            (
                "KubeContext",
                text(if spec.get("kubeContext").is_some() { spec } else { &defaults }, "kubeContext"),
            ),
        ]);
        let own = [
            ("Release", release),
            ("Namespace", text(whole, "namespace")),
            ("KubeContext", text(whole, "kubeContext")),
            ("Chart", text(whole, "chart")),
        ];
        let mut dot = self.state.environment.dot();
        dot.as_map_mut()
            .into_iter()
            .for_each(|fields| own.iter().for_each(|(name, node)| _ = fields.insert(*name, node.clone())));
        dot
    }

    /// Some of a release's fields are templates, which can read the others.
    fn rendered(&self, written: Node) -> Result<Node> {
        let mut last = written.clone();
        for _ in 0..MOST_ROUNDS {
            let (dot, mut next) = (self.dot(&last), written.clone());
            for (name, field) in next.as_map_mut().into_iter().flat_map(Map::iter_mut) {
                self.render_field(name, field, &dot)?;
            }
            if next == last {
                for field in ["namespace", "kubeContext"] {
                    let over = self.state.spec.get(field).filter(|over| !is_empty(over)).cloned();
                    last.as_map_mut().zip(over).and_then(|(fields, over)| fields.insert(field, over));
                }
                return Ok(last);
            }
            last = next;
        }
        Err(Diagnostic::error(
            Code::TemplateError,
            "the fields of this release refer to each other in a circle",
        )
        .at(written.span))
    }

    fn render_field(&self, name: &str, field: &mut Node, dot: &Node) -> Result<()> {
        fn each(node: &mut Node, depth: usize, render: &dyn Fn(&mut Node) -> Result<()>) -> Result<()> {
            let Some(depth) = depth.checked_sub(1) else { return render(node) };
            node.as_list_mut().into_iter().flatten().try_for_each(|item| each(item, depth, render))?;
            node.as_map_mut()
                .into_iter()
                .flat_map(Map::iter_mut)
                .try_for_each(|(_, inner)| each(inner, depth, render))?;
            render(node)
        }
        let depth = match name {
            "name" | "chart" | "namespace" | "version" | "installedTemplate" | "waitTemplate" => 0,
            "labels" | "values" | "secrets" | "needs" => 1,
            "setTemplate" | "valuesTemplate" => usize::MAX,
            _ => return Ok(()),
        };
        each(field, depth, &|node| self.renderer.field(node, dot))
    }

    fn is_selected(&self, spec: &Node) -> bool {
        let holds = |term: &str| {
            let (key, text) = term.split_once('=').unwrap_or((term, ""));
            let (key, is_wanted) = key.strip_suffix('!').map_or((key, true), |key| (key, false));
            let holder =
                if matches!(key, "name" | "namespace" | "chart") { Some(spec) } else { spec.get("labels") };
            let own = holder.and_then(|holder| self.context.field(holder, key));
            (own.is_some_and(|own| own == text || (key == "chart" && own.rsplit('/').next() == Some(text))))
                == is_wanted
        };
        self.state.selectors.is_empty()
            || self.state.selectors.iter().any(|selector| selector.split(',').all(holds))
    }

    fn release(&self, spec: &Node) -> Result<Release> {
        let (context, mut release) = (self.context, Release::default());
        let defaults = &self.state.spec.get("helmDefaults").cloned().unwrap_or_default();
        let text = |field: &str| context.field(spec, field).map(|text| text.trim().to_owned());
        let setting = |field: &str| {
            [spec, defaults].into_iter().find_map(|holder| holder.get(field).filter(|node| !node.is_null()))
        };
        let is_on = |field: &str| {
            flag(spec, &format!("{field}Template")).or(flag(spec, field)).or(flag(defaults, field))
        };
        let invalid = |cause: &str| {
            Diagnostic::error(Code::InvalidYaml, format!("a release needs a `{cause}`")).at(spec.span)
        };
        let name = text("name").ok_or_else(|| invalid("name"))?;
        for field in ["values", "valuesTemplate", "secrets", "set", "setString", "setTemplate", "needs"] {
            if let Some(given) = spec.get(field).filter(|given| !given.is_null() && given.as_list().is_none())
            {
                return Err(
                    Diagnostic::error(Code::InvalidYaml, format!("`{field}` must be a list")).at(given.span)
                );
            }
        }

        let condition = text("condition").map(|path| {
            self.state.environment.all_values().get_in(&Vec::from_iter(path.split('.'))).cloned()
        });
        let is_enabled =
            is_on("installed") != Some(false) && condition.is_none_or(|value| value == Some(true.into()));
        let of_environment = self.state.spec.get_in(&["environments", &self.state.environment.name]);
        // `helmDefaults` fills a release's context in before the environment is asked.
        let cluster = text("kubeContext")
            .or(context.field(defaults, "kubeContext"))
            .or(of_environment.and_then(|own| context.field(own, "kubeContext")));
        let fields = &mut release.fields;
        fields.insert("name", name.as_str());
        let mut put =
            |field: &str, value: Option<Node>| _ = value.and_then(|value| fields.insert(field, value));
        put("namespace", text("namespace").map(Node::from));
        put("kubeContext", cluster.map(Node::from));
        put("enabled", (!is_enabled).then(|| false.into()));
        let chart = text("chart").or(text("directory")).ok_or_else(|| invalid("chart"))?;
        let version = text("version").or((is_on("devel") == Some(true)).then(|| ">0.0.0-0".into()));
        self.source(&chart, version, &mut put)?;
        let labels =
            spec.get("labels").and_then(|labels| labels.as_map()).filter(|labels| !labels.is_empty());
        put(
            "labels",
            labels.map(|all| {
                all.iter().map(|(key, label)| (key.clone(), context.text(label))).collect::<Map>().into()
            }),
        );
        for (own, field, default) in FLAGS {
            let value = is_on(own).unwrap_or(default);
            put(field, (value != (field == "wait")).then(|| value.into()));
        }
        put("validate", (is_on("disableOpenAPIValidation") == Some(true)).then(|| false.into()));
        put(
            "timeout",
            setting("timeout")
                .and_then(|node| node.as_i64())
                .filter(|seconds| *seconds > 0)
                .map(|seconds| format!("{seconds}s").into()),
        );
        put("historyMax", setting("historyMax").cloned());
        put("description", text("description").map(Node::from));
        let keyring = setting("keyring").filter(|_| is_on("verify") == Some(true));
        put(
            "verify",
            keyring.map(|path| context.shown(&self.renderer.folder.join(context.text(path))).into()),
        );

        let given = [spec, defaults].into_iter().filter_map(|holder| holder.as_map()).flat_map(Map::iter);
        for (field, value) in given.filter(|(_, value)| !is_empty(value)) {
            let is_understood =
                UNDERSTOOD.split(' ').chain(FLAGS.map(|(own, ..)| own)).any(|known| known == field);
            if !is_understood || (field == "verify" && keyring.is_none() && is_on("verify") == Some(true)) {
                no_counterpart(
                    context,
                    if spec.get(field).is_some() { &name } else { "helmDefaults" },
                    field,
                    value,
                );
                release.remarks.push(format!("helmfile's `{field}` has no counterpart here."));
            }
        }
        release.remarks.dedup();
        if is_enabled {
            (release.values, release.integers) =
                values::layers(&self.renderer, spec, &self.state.spec, &self.dot(spec))?;
        }
        Ok(release)
    }

    /// Puts the fields that say where `chart` is.
    fn source(
        &self,
        chart: &str,
        version: Option<String>,
        put: &mut dyn FnMut(&str, Option<Node>),
    ) -> Result<()> {
        let (context, folder) = (self.context, &self.renderer.folder);
        let (first, name) = chart.split_once('/').unwrap_or_default();
        let repository =
            items(&self.state.spec, "repositories").iter().rfind(|one| one.str_in(&["name"]) == Some(first));
        let Some(repository) = repository else {
            let is_local =
                chart.starts_with(['.', '/']) || (!chart.contains("://") && folder.join(chart).exists());
            put(
                "source",
                Some(if is_local { context.shown(&folder.join(chart)) } else { chart.into() }.into()),
            );
            put("version", version.filter(|_| !is_local).map(Node::from));
            return Ok(());
        };
        let address = context.field(repository, "url").unwrap_or_default();
        let (scheme, rest) = address.split_once("://").unwrap_or(("", &address));
        let login = rest.split('/').next().and_then(|host| host.rsplit_once('@')).map(|(login, _)| login);
        let secret = |text: String, note: String| {
            if context.has_holes(&text) { text } else { context.secret(Hole { note, ..Hole::default() }) }
        };
        let rest = login.map_or(rest.into(), |login| {
            secret(login.into(), format!("The USER:PASSWORD of the repository {first}."))
                + &rest[login.len()..]
        });
        if flag(repository, "oci") == Some(true) || scheme == "oci" {
            put("source", Some(format!("oci://{}/{name}", rest.trim_end_matches('/')).into()));
        } else {
            put("source", Some(name.into()));
            put("repository", Some(format!("{scheme}://{rest}").into()));
        }
        put("version", self.locked(name, &address)?.or(version).map(Node::from));
        put("username", context.field(repository, "username").map(Node::from));
        let password = context.field(repository, "password");
        put(
            "password",
            password.map(|text| secret(text, format!("The password of the repository {first}.")).into()),
        );
        put("plainHttp", flag(repository, "plainHttp").filter(|is_on| *is_on).map(Node::from));
        for field in ["caFile", "certFile", "keyFile"] {
            put(field, context.field(repository, field).map(|path| context.shown(&folder.join(path)).into()));
        }
        for field in ["skipTLSVerify", "passCredentials", "managed", "registryConfig", "verify"] {
            let given = repository.get(field).filter(|given| !is_empty(given));
            given
                .into_iter()
                .for_each(|given| no_counterpart(context, &format!("the repository {first}"), field, given));
        }
        Ok(())
    }

    /// The version that `helmfile deps` has chosen for a chart, if it has chosen just one.
    fn locked(&self, chart: &str, repository: &str) -> Result<Option<String>> {
        let stem = self.state.path.file_name().unwrap_or_default().to_string_lossy();
        let stem = [".gotmpl", ".yaml", ".yml"].iter().fold(&*stem, |stem, end| stem.trim_end_matches(end));
        let path = self
            .renderer
            .folder
            .join(self.context.field(&self.state.spec, "lockFilePath").unwrap_or(format!("{stem}.lock")));
        let lock = path
            .is_file()
            .then(|| yaml::parse(&*self.context.sources.read(&path)?))
            .transpose()?
            .unwrap_or_default();
        let is_it = |one: &&Node| {
            one.str_in(&["name"]) == Some(chart)
                && one.str_in(&["repository"]).is_some_and(|own| own.ends_with(repository))
        };
        let mut versions = items(&lock, "dependencies")
            .iter()
            .filter(is_it)
            .filter_map(|one| self.context.field(one, "version"));
        Ok(versions.next().filter(|_| versions.next().is_none()))
    }
}
