//! A stack as a plan for other tools, in which its secrets and open inputs are references.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::Path;

use cuechart_bundle::hex;
use cuechart_data::{Code, Diagnostic, Diagnostics, Node, SourceMap, Value};
use cuechart_helm::{Document, UserValues};
use cuechart_iac::{Hole, Holes, LocalChart, Plan, relative_path};
use cuechart_registry::{Client, Digest, PublicKey, Wanted};

use super::{Lock, Missing, Release, Stack, Supplier, integers};
use crate::Source;
use crate::distribution::manifests;
use crate::source::Options;

/// The fields that say where a source is, and how to reach it.
const ORIGIN: [&str; 9] =
    ["repository", "version", "verify", "username", "password", "plainHttp", "caFile", "certFile", "keyFile"];

/// From here on, a template prints a float with an exponent.
const FIRST_WITH_EXPONENT: u64 = 1_000_000;

/// How to make a plan.
pub struct Planner<'a> {
    /// The folder that the other tool's files will be in.
    pub destination: &'a Path,
    /// Whether to fetch every source to see if it is a package. Local and pinned ones are always looked at,
    /// and so are those whose version is a constraint.
    pub fetches_all: bool,
    /// Whether the other tool can give a chart an integer, rather than only floats.
    pub has_integers: bool,
    /// Whether the other tool is cuechart's own provider, which takes any source and any constraint as it is.
    pub is_native: bool,
    /// The key that must have signed what is looked at.
    pub key: Option<PublicKey>,
    /// Fetches sources.
    pub client: &'a Client,
    /// Where the inputs' text goes.
    pub sources: &'a SourceMap,
}

/// A plan, and what goes with it.
#[derive(Debug, Default)]
pub struct Planned {
    /// The releases.
    pub plan: Plan,
    /// The charts that packages were compiled to, by path below the destination.
    pub charts: BTreeMap<String, String>,
    /// The keys of the releases whose sources were taken to be charts without a look.
    pub unseen: Vec<String>,
    /// Where such a chart differs from its package.
    pub warnings: Vec<Diagnostic>,
}

/// Evaluates the stack with a word for each hole. `skipped` changes those words.
fn evaluate(
    load: &dyn Fn(Supplier<'_>) -> Result<Stack, Diagnostics>,
    skipped: usize,
) -> Result<(Stack, Plan), Diagnostics> {
    let holes = RefCell::new(Holes(vec![Hole::default(); skipped]));
    let stack = load(&|missing| {
        let (name, is_secret) = match *missing {
            Missing::Input(name) => (name, false),
            Missing::Secret { name, is_yaml: false, .. } => (name, true),
            Missing::Secret { name, .. } => {
                return Err(Diagnostic::error(
                    Code::ComputedFromInput,
                    format!("the secret {name} is YAML, and only text can be exported"),
                ));
            }
        };
        Ok(Some(holes.borrow_mut().add(Hole { name: name.into(), is_secret, ..Hole::default() })))
    })?;
    let holes = holes.take();
    let plain = |release: &Release| {
        let mut fields = release.fields.as_map().cloned().unwrap_or_default();
        fields.retain(|field, _| !["needs", "valuesFiles", "integers", "lists"].contains(&field));
        let values =
            Some(release.values.root.clone()).filter(|root| root.as_map().is_some_and(|map| !map.is_empty()));
        let (key, needs) = (release.key.clone(), release.needs.clone());
        let mut integers = integers::paths(&release.fields)?;
        integers.retain(|path| match release.values.root.at(&path.0).map(|node| &node.value) {
            Some(Value::String(text)) => holes.is_input(text),
            other => matches!(other, Some(Value::Int(_))),
        });
        Ok::<_, Diagnostic>(cuechart_iac::Release {
            key,
            fields,
            needs,
            values: values.into_iter().collect(),
            integers,
            span: release.span,
            ..Default::default()
        })
    };
    let plan = Plan {
        name: stack.name.clone(),
        releases: stack.releases.iter().map(plain).collect::<Result<_, _>>()?,
        holes,
        ..Plan::default()
    };
    Ok((stack, plan))
}

/// Makes the source of `target` a chart of these `files`, among the `charts` that are written with the plan.
fn use_own_chart(
    files: BTreeMap<String, String>,
    target: &mut cuechart_iac::Release,
    charts: &mut BTreeMap<String, String>,
) {
    let digest = Digest::of(serde_json::json!(files).to_string()).hex().to_owned();
    target.local_chart = Some(LocalChart { digest, is_folder: true, inner_destination: None });
    charts.extend(files.into_iter().map(|(path, text)| (format!("charts/{}/{path}", target.key), text)));
    target.fields.retain(|field, _| !ORIGIN.contains(&field));
    target.fields.insert("source", format!("./charts/{}", target.key));
}

impl Planner<'_> {
    /// Plans the stack that `load` reads. No secret is read.
    pub fn plan(
        &self,
        load: &dyn Fn(Supplier<'_>) -> Result<Stack, Diagnostics>,
    ) -> Result<Planned, Diagnostics> {
        let (stack, plan) = evaluate(load, 0)?;
        plan.check_transparent(&evaluate(load, 100)?.1)?;
        let (lock, mut planned) = (Lock::read(&stack)?, Planned { plan, ..Planned::default() });
        for (position, release) in stack.releases.iter().enumerate() {
            self.locate(position, release, &lock, &mut planned)
                .map_err(|errors| release.blame("source", errors))?;
        }
        Ok(planned)
    }

    /// Makes a release's paths start from the destination, and its source a chart.
    fn locate(
        &self,
        position: usize,
        release: &Release,
        lock: &Lock,
        planned: &mut Planned,
    ) -> Result<(), Diagnostics> {
        let has_holes = !planned.plan.is_closed(position);
        let has_open_origin = !planned.plan.has_known_source(position);
        let target = &mut planned.plan.releases[position];
        let local =
            release.path("source").filter(|path| release.text("repository").is_none() && path.exists());
        for field in
            ["caFile", "certFile", "keyFile", "verify"].into_iter().chain(local.is_some().then_some("source"))
        {
            let path = release.path(field).filter(|path| path.exists());
            path.and_then(|path| target.fields.insert(field, relative_path(self.destination, &path)));
        }
        let pinned = lock.pinned(release);
        if self.is_native {
            for field in ["patches", "policies", "crds"] {
                for name in
                    target.fields.get_mut(field).and_then(|list| list.as_list_mut()).into_iter().flatten()
                {
                    *name =
                        relative_path(self.destination, &release.folder.join(name.as_str().unwrap_or("")))
                            .into();
                }
            }
            pinned.and_then(|(version, _)| target.fields.insert("version", version));
            return Ok(());
        }
        // The providers compare `version` with that of the chart, so a constraint fails or is never up to date.
        let is_constraint = release
            .text("version")
            .is_some_and(|text| Wanted::parse(text).is_ok_and(|wanted| wanted.exact().is_none()));
        if let Some((version, _)) = pinned {
            target.fields.insert("version", version);
        } else if is_constraint && local.is_none() && has_open_origin {
            let message = "this constraint cannot be resolved without the stack's inputs and secrets";
            let error = Diagnostic::error(Code::StaleLock, message)
                .with_help("run `cuechart stack lock`, or give the version in full");
            return Err(release.blame("version", error));
        }
        let is_wanted = self.fetches_all || pinned.is_some() || is_constraint;
        if local.is_none() && !is_wanted {
            planned.unseen.push(release.key.clone());
            return Ok(self.fit_integers(release, None, target)?);
        }
        let (mut address, client) = (release.address(self.key.as_ref())?, release.client(self.client));
        if let Some((version, digest)) = pinned {
            (address.version, address.pin) = (Wanted::parse(version)?, Some(digest.clone()));
        }
        let source = address.find(&client)?.source(&client, self.sources)?;
        self.fit_integers(release, Some(&source), target)?;
        if let Some(folder) = local.as_ref().filter(|folder| manifests::is_at(folder)) {
            use_own_chart(manifests::chart_files(folder)?, target, &mut planned.charts);
            return Ok(());
        }
        let Source::Package(package) = &source else {
            if let Some(path) = local {
                let way = relative_path(&path, self.destination);
                target.fields.remove("version");
                target.local_chart = Some(LocalChart {
                    digest: hex(&source.digest()),
                    is_folder: path.is_dir(),
                    inner_destination: way.strip_prefix("./").map(String::from),
                });
            } else if is_constraint {
                target.fields.insert("version", source.metadata().str_in(&["version"]).unwrap_or(""));
            }
            return Ok(());
        };
        let examples = Vec::from_iter((!has_holes).then(|| (release.key.clone(), release.values.clone())));
        let export = cuechart_export::export(
            package,
            &cuechart_export::Options { examples, ..Default::default() },
            self.sources,
        )?;
        let differs = |text| {
            Diagnostic::warning(
                Code::ChartDiffers,
                format!("the chart of {} differs from its package: {text}", release.key),
            )
        };
        planned.warnings.extend(export.differences.iter().map(differs));
        use_own_chart(export.files, target, &mut planned.charts);
        Ok(())
    }

    /// For a tool that has only floats, finds a form of the integers that gives the same objects.
    fn fit_integers(
        &self,
        release: &Release,
        source: Option<&Source>,
        target: &mut cuechart_iac::Release,
    ) -> Result<(), Diagnostic> {
        let paths = Vec::from_iter(
            target
                .integers
                .iter()
                .filter_map(|path| Some((path, release.values.root.at(&path.0)?.as_i64()?))),
        );
        if self.has_integers || paths.is_empty() {
            return Ok(());
        }
        let mut options = Options { skip_crds: true, skip_notes: true, ..Options::default() };
        options.render.deterministic = true;
        let objects = |values: &UserValues| {
            let documents = source?.render(values, &options, self.sources).ok()?.documents;
            Some(Vec::from_iter(documents.iter().flat_map(Document::objects).cloned()))
        };
        let is_long = |number: i64| number.unsigned_abs() >= FIRST_WITH_EXPONENT;
        let with_text = |is_text: &dyn Fn(i64) -> bool| {
            let (mut root, mut values) = (release.values.root.clone(), UserValues::default());
            for (path, number) in paths.iter().filter(|(_, number)| is_text(*number)) {
                integers::at_mut(&mut root, path)
                    .into_iter()
                    .for_each(|node| *node = Node::from(number.to_string()));
            }
            values.add(root).ok().map(|()| values)
        };
        let fitting = match objects(&release.values) {
            Some(wanted) => [with_text(&|_| false), with_text(&is_long)]
                .into_iter()
                .flatten()
                .find(|values| objects(values).as_ref() == Some(&wanted)),
            None => with_text(&|_| false).filter(|_| !paths.iter().any(|(_, number)| is_long(*number))),
        };
        let Some(values) = fitting else {
            let names = Vec::from_iter(paths.iter().map(|(path, _)| path.to_string())).join(", ");
            let message =
                format!("{} needs {names} as integers, and Pulumi gives a chart only floats", release.key);
            let help = match source {
                Some(_) => "write them as text if the chart takes that, or take them out of `integers`",
                None => "--fetch tries whether the chart gives the same objects without",
            };
            return Err(Diagnostic::error(Code::InexactInteger, message).at(release.span).with_help(help));
        };
        target.values = vec![values.root];
        Ok(())
    }
}
