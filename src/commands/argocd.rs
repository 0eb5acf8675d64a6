//! `cuechart argocd`.

use std::collections::BTreeMap;
use std::path::{Component, Path};

use cuechart::check::{Checks, Run};
use cuechart::distribution::{Address, plain, steady};
use cuechart::source::{Options, add_values_file};
use cuechart::stack::{Assumed, Choices, Lock, Missing, Stack};
use cuechart_bundle::{Bundle, Event, Object};
use cuechart_data::{Code, Diagnostic, Diagnostics, Node, SourceMap};
use cuechart_helm::{SetKind, UserValues};
use cuechart_registry::Client;

use super::Outcome;
use crate::fetch_flags::{NetworkFlags, VerifyFlag};
use crate::{output, report};

const STACK_FILE: &str = "stack.cue";
const WAVE: &str = "argocd.argoproj.io/sync-wave";
/// The room that each level of `needs` leaves for the waves that a source sets itself.
const WAVES_PER_LEVEL: i64 = 1000;

/// Render the current folder as a config management plugin of Argo CD
#[derive(clap::Args)]
#[command(after_help = "It reads the variables that Argo CD sets. The parameters of an Application are\n  \
    for a stack.cue:           environment, inputs\n  for a chart or a package:  release-name, values-files, set\n\n\
    Example:\n  ARGOCD_APP_NAME=shop ARGOCD_APP_NAMESPACE=shop cuechart argocd")]
pub struct Args {
    #[command(flatten)]
    verify: VerifyFlag,
    #[command(flatten)]
    network: NetworkFlags,
}

/// One entry of an Application's `spec.source.plugin.parameters`.
#[derive(Default, serde::Deserialize)]
#[serde(default)]
struct Parameter {
    name: String,
    string: Option<String>,
    array: Vec<String>,
    map: BTreeMap<String, String>,
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|text| !text.is_empty())
}

/// The parameters with these names, in that order. Any other is refused.
fn parameters<const N: usize>(names: [&str; N]) -> Result<[Parameter; N], Diagnostic> {
    let invalid = |cause: String| Diagnostic::error(Code::InvalidParameter, cause);
    let given: Option<Vec<Parameter>> = serde_json::from_str(
        &variable("ARGOCD_APP_PARAMETERS").unwrap_or("null".into()),
    )
    .map_err(|error| invalid(format!("ARGOCD_APP_PARAMETERS is malformed at column {}", error.column())))?;
    let mut found = names.map(|_| Parameter::default());
    for parameter in given.unwrap_or_default() {
        let position = names.iter().position(|name| *name == parameter.name).ok_or_else(|| {
            invalid(format!("there is no parameter {:?}", parameter.name))
                .with_help(format!("there are {}", names.join(", ")))
        })?;
        found[position] = parameter;
    }
    Ok(found)
}

pub fn run(args: Args, sources: &SourceMap) -> Outcome {
    let assumed = Assumed {
        kube_version: variable("KUBE_VERSION")
            .map(|text| text.trim_end_matches('+').parse())
            .transpose()?
            .unwrap_or_default(),
        api_versions: variable("KUBE_API_VERSIONS")
            .iter()
            .flat_map(|all| all.split(','))
            .map(String::from)
            .collect(),
        ..Assumed::default()
    };
    let client = args.network.client();
    let bundles = if Path::new(STACK_FILE).exists() {
        of_stack(&args, &assumed, &client, sources)?
    } else {
        vec![of_source(&assumed, &client, sources)?]
    };
    Ok(output::print_whole(plain::normal_stream(bundles.iter().flat_map(Bundle::everything)).as_bytes())?)
}

/// `again` has the objects of another rendering.
fn prepare(bundle: &mut Bundle, again: &[Node]) -> Outcome {
    // Argo CD maps Helm's hooks to its own, and has no use for tests.
    bundle.hooks.retain(|hook| hook.hook.events != [Event::Test]);
    steady::check_steady(bundle, again, "Argo CD")
}

fn of_source(assumed: &Assumed, client: &Client, sources: &SourceMap) -> Result<Bundle, Diagnostics> {
    let [name, files, set] = parameters(["release-name", "values-files", "set"])?;
    let mut values = UserValues::default();
    for path in &files.array {
        check_inside_repository(path)?;
        add_values_file(&mut values, &sources.read(path.as_ref())?, sources)?;
    }
    for (path, text) in &set.map {
        values.set(SetKind::Typed, &format!("{path}={}", escaped(text)), sources)?;
    }
    let mut options = Options { validate: true, ..Options::default() };
    let release = &mut options.render.release;
    // An Application outside Argo CD's own namespace is called NAMESPACE_NAME.
    let application = variable("ARGOCD_APP_NAME").and_then(|name| name.rsplit('_').next().map(String::from));
    release.name = name.string.or(application).map_or(release.name.clone(), Into::into);
    release.namespace = variable("ARGOCD_APP_NAMESPACE").map_or(release.namespace.clone(), Into::into);
    assumed.impose(&mut options.render, &[]);
    let source =
        Address { source: ".".into(), ..Address::default() }.find(client)?.source(client, sources)?;
    let run = Run { source: &source, options: &options, checks: &Checks::default(), sources };
    let checked = run.check(&values);
    let Some(rendered) = checked.rendered else { return Err(checked.diagnostics) };
    let (mut bundle, warnings) = cuechart::seal(&run, &values, &rendered)?;
    report::print(&[checked.diagnostics.0, warnings].concat(), sources);
    prepare(&mut bundle, &steady::render_again(&run, &values)?)?;
    Ok(bundle)
}

/// A parameter is one value whatever commas it has, unless it is a list in braces, as for Argo CD's own Helm.
fn escaped(text: &str) -> String {
    let is_list = text.starts_with('{') && text.ends_with('}');
    if is_list { text.into() } else { text.replace('\\', "\\\\").replace(',', "\\,") }
}

/// Whoever may edit an Application must not read the plugin's own files through it.
fn check_inside_repository(path: &str) -> Result<(), Diagnostic> {
    let whole = Path::new(&variable("ARGOCD_APP_SOURCE_PATH").unwrap_or_default()).join(path);
    let depth = whole.components().try_fold(0_usize, |depth, part| match part {
        Component::Normal(_) => Some(depth + 1),
        Component::CurDir => Some(depth),
        Component::ParentDir => depth.checked_sub(1),
        _ => None,
    });
    depth
        .map(drop)
        .ok_or_else(|| Diagnostic::error(Code::InvalidParameter, format!("{path} is outside the repository")))
}

fn of_stack(
    args: &Args,
    assumed: &Assumed,
    client: &Client,
    sources: &SourceMap,
) -> Result<Vec<Bundle>, Diagnostics> {
    let [environment, inputs] = parameters(["environment", "inputs"])?;
    let inputs = inputs.map.iter().map(|(name, text)| format!("{name}={text}")).collect();
    let choices = Choices { environment: environment.string, inputs, ..Choices::default() };
    // Only what the Application passes is read, never the plugin's own variables or files.
    let supply = |missing: &Missing<'_>| {
        let Missing::Secret { variable: Some(name), .. } = missing else { return Ok(None) };
        Ok(variable(&format!("ARGOCD_ENV_{name}"))
            .inspect(|text| crate::redact::hide(std::slice::from_ref(text))))
    };
    let stack = Stack::load(STACK_FILE.as_ref(), &choices, &supply, client, sources)?;
    let fetched = stack.fetch(
        &mut Lock::read(&stack)?,
        args.verify.key()?.as_ref(),
        super::stack::PARALLEL,
        client,
        sources,
    )?;
    let warn = |found: &[Diagnostic]| report::print(found, sources);
    let mut bundles = fetched.placed_bundles(assumed, warn, |bundle, again| prepare(bundle, &again()?))?;
    for (release, bundle) in stack.releases.iter().zip(&mut bundles) {
        let level = stack.depth(release) as i64 * WAVES_PER_LEVEL;
        for object in plain::objects_mut(bundle).filter(|_| level > 0) {
            plain::annotate(object, WAVE, &level.saturating_add(own_wave(object)).to_string());
        }
    }
    let mut namespaces = stack.created_namespaces();
    for namespace in &mut namespaces {
        plain::annotate(namespace, WAVE, &(-WAVES_PER_LEVEL).to_string());
        plain::annotate(namespace, "argocd.argoproj.io/sync-options", "Prune=false,Delete=false");
    }
    bundles.insert(0, Bundle { stages: vec![namespaces], ..Bundle::default() });
    Ok(bundles)
}

/// Argo CD falls back on a hook's weight, which it no longer does once the object has a wave.
fn own_wave(object: &Object) -> i64 {
    let number = |key| object.node.str_in(&["metadata", "annotations", key])?.parse().ok();
    number(WAVE).or_else(|| number("helm.sh/hook-weight")).unwrap_or(0)
}
