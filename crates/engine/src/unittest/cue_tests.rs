//! Tests in CUE: values, and constraints that the objects must meet.
//!
//! ```cue
//! tests: "three replicas": {
//!     values: replicas: 3
//!     objects: Deployment: spec: replicas: 3
//!     absent: ["Ingress"]
//! }
//! ```

use std::rc::Rc;
use std::sync::Arc;

use cuechart_bundle::is_secret;
use cuechart_cue::{Arena, Field, Program, Session, Value};
use cuechart_data::{Code, Diagnostic, Diagnostics, Node, Span, json, nearest};
use cuechart_helm::{Document, KubeVersion, Rendered, UserValues};
use cuechart_package::WithLibraries;

use super::fields::{Fields, invalid};
use super::rendering::{Cluster, Subject};
use super::{Report, Suites, Verdict};
use crate::check::{Checks, additions, vet, without_nulls, without_secrets};
use crate::source::Options;

const KEYS: [&str; 6] = ["values", "release", "cluster", "objects", "absent", "refused"];

pub fn run(
    subject: &Subject<'_>,
    suites: &Suites,
    path: &str,
    report: &mut Report,
) -> Result<(), Diagnostics> {
    let file = suites.text(path, subject.sources)?;
    let program = Program::new(WithLibraries::new(Rc::new(suites.files.clone())), subject.sources.clone());
    let (package, arena) = (program.load_files(&[(file.clone(), String::new())])?, Arena::new());
    let session = Session::new(&program, &arena);
    let root = session.instantiate(&package)?;
    root.validate()?;
    let tests = root.get("tests").map(Value::fields).unwrap_or_default();
    if tests.is_empty() {
        return Err(invalid("the file has no `tests`", Span::new(file.id, 0, 0)).into());
    }
    for test in tests {
        let run = || match (CueTest { subject, session: &session, test: &test }).failures() {
            Ok(failures) if failures.is_empty() => Verdict::Passed,
            Ok(errors) | Err(errors) => Verdict::Failed(errors),
        };
        report.add([path, "", test.name], run)?;
    }
    Ok(())
}

struct CueTest<'t, 'a> {
    subject: &'t Subject<'t>,
    session: &'a Session<'a>,
    test: &'t Field<'a>,
}

fn failure(message: impl Into<String>, span: Span) -> Diagnostic {
    Diagnostic::error(Code::TestFailed, message).at(span)
}

/// Whether `name`, which is `Kind` or `Kind/name`, means this object.
fn is_called(object: &Node, name: &str) -> bool {
    let (kind, name) = name.split_once('/').map_or((name, None), |(kind, name)| (kind, Some(name)));
    object.str_in(&["kind"]) == Some(kind)
        && name.is_none_or(|name| object.str_in(&["metadata", "name"]) == Some(name))
}

fn name_of(object: &Node) -> String {
    format!(
        "{}/{}",
        object.str_in(&["kind"]).unwrap_or(""),
        object.str_in(&["metadata", "name"]).unwrap_or("")
    )
}

impl<'a> CueTest<'_, 'a> {
    fn data(&self, key: &str) -> Result<Node, Diagnostics> {
        Ok(self.test.value.get(key).map(Value::export).transpose()?.unwrap_or_default())
    }

    fn failures(&self) -> Result<Diagnostics, Diagnostics> {
        let fields = self.test.value.fields();
        if let Some(unknown) = fields.iter().find(|field| !KEYS.contains(&field.name)) {
            let help = nearest(unknown.name, KEYS)
                .map_or(format!("a test has {}", KEYS.join(", ")), |near| format!("did you mean `{near}`?"));
            return Err(invalid(format!("a test has no `{}`", unknown.name), unknown.span)
                .with_help(help)
                .into());
        }
        let expects = |key: &str| fields.iter().find(|field| field.name == key);
        let mut values = UserValues::default();
        values.add(self.data("values")?)?;
        let report =
            vet(&self.subject.source, &values, self.options()?, Checks::default(), self.subject.sources);
        let errors = Diagnostics(report.diagnostics.into_iter().filter(Diagnostic::is_error).collect());
        let found = match (expects("refused"), &report.rendered) {
            (Some(refused), _) if expects("objects").or(expects("absent")).is_some() => {
                vec![invalid("values that are refused give no objects to ask about", refused.span)]
            }
            (Some(refused), _) => self.refusal(refused, errors),
            (None, None) => {
                [failure("the values are refused", self.test.span)].into_iter().chain(errors).collect()
            }
            (None, Some(rendered)) => self.objects(rendered)?,
        };
        Ok(without_secrets(Diagnostics(found), &values, report.rendered.as_ref()))
    }

    fn options(&self) -> Result<Options, Diagnostics> {
        let (release, cluster) = (self.data("release")?, self.data("cluster")?);
        let (release, cluster) = (Fields::of(&release, "`release`")?, Fields::of(&cluster, "`cluster`")?);
        let mut options = Options { validate: true, ..Options::default() };
        let (own, capabilities) = (&mut options.render.release, &mut options.render.capabilities);
        own.name = release.text("name")?.unwrap_or(own.name.clone());
        own.namespace = release.text("namespace")?.unwrap_or(own.namespace.clone());
        own.is_upgrade = release.flag("isUpgrade")?;
        own.revision =
            release.number("revision")?.and_then(|number| number.try_into().ok()).unwrap_or(own.revision);
        let version = cluster.text("version")?.map(|text| text.parse::<KubeVersion>()).transpose();
        capabilities.kube_version = version.map_err(|error| error.at(cluster.0.span))?.unwrap_or_default();
        capabilities.api_versions.extend(cluster.texts("apis")?);
        options.render.lookup = Some(Arc::new(Cluster(cluster.list("objects")?.to_vec())));
        Ok(options)
    }

    /// `refused` is a constraint on the text of one of the `errors`.
    fn refusal(&self, refused: &Field<'a>, errors: Diagnostics) -> Vec<Diagnostic> {
        let is_any = refused.value.export().is_ok_and(|node| node.as_bool() == Some(true));
        let fits = |error: &Diagnostic| {
            let fits =
                |text: String| refused.value.unify(self.session.value(&text.into())).validate().is_ok();
            !error.ends_the_run() && (is_any || fits(error.to_string()) || fits(error.message.clone()))
        };
        match errors.iter().any(fits) {
            true => Vec::new(),
            false if errors.is_empty() => vec![failure("the values are not refused", refused.span)],
            false => [failure("the values are refused for another reason", refused.span)]
                .into_iter()
                .chain(errors)
                .collect(),
        }
    }

    fn objects(&self, rendered: &Rendered) -> Result<Vec<Diagnostic>, Diagnostics> {
        let (crds, mut found) = (rendered.crd_documents(self.subject.sources)?, Vec::new());
        let all: Vec<&Node> = rendered.documents.iter().chain(&crds).flat_map(Document::objects).collect();
        let absent = self.data("absent")?;
        for name in
            absent.as_list().unwrap_or(std::slice::from_ref(&absent)).iter().filter(|name| !name.is_null())
        {
            let text = name
                .as_str()
                .ok_or_else(|| invalid("`absent` must hold texts such as \"Kind/name\"", name.span))?;
            let present = all.iter().filter(|object| is_called(object, text));
            found.extend(present.map(|object| failure(format!("{} is there", name_of(object)), name.span)));
        }
        for wanted in self.test.value.get("objects").map(Value::fields).unwrap_or_default() {
            let mut meant = all.iter().filter(|object| is_called(object, wanted.name)).peekable();
            if meant.peek().is_none() {
                let names: Vec<String> = all.iter().map(|object| name_of(object)).collect();
                found.push(
                    failure(format!("there is no {}", wanted.name), wanted.span)
                        .with_help(format!("there are {}", names.join(", "))),
                );
            }
            found.extend(meant.flat_map(|object| self.breaches(&wanted, object)));
        }
        Ok(found)
    }

    fn breaches(&self, wanted: &Field<'a>, object: &Node) -> Vec<Diagnostic> {
        let (unified, name) =
            (wanted.value.unify(self.session.value(&without_nulls(object))), name_of(object));
        let breach = |error: Diagnostic| {
            let start = wanted.value.path().to_string();
            let path = error
                .path
                .as_deref()
                .map(|path| path.strip_prefix(&start).unwrap_or(path).trim_start_matches('.'));
            let cause = if is_secret(object) { "the value is not as the test says" } else { &error.message };
            let line = error.labels.iter().map(|label| label.span).find(|span| span.file == wanted.span.file);
            failure(format!("{name}: {}: {cause}", path.unwrap_or_default()), line.unwrap_or(wanted.span))
        };
        match unified.validate().and_then(|()| unified.export()) {
            Ok(full) => {
                let absent = |(path, _, leaf): (_, _, &Node)| {
                    failure(
                        format!("{name} has no {path}, which should be {}", json::to_string(leaf)),
                        leaf.span.or(wanted.span),
                    )
                };
                additions(&full, object).into_iter().map(absent).collect()
            }
            Err(errors) => errors.into_iter().map(breach).collect(),
        }
    }
}
