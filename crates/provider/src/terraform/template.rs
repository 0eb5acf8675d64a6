//! The data source `cuechart_template`: the objects of a release, rendered and checked without a cluster.

use cuechart_apply::Progress;
use cuechart_bundle::{Bundle, Event};
use cuechart_data::{Diagnostic, Diagnostics};
use cuechart_engine::distribution::{plain, steady};
use cuechart_engine::release::{Subject, sealed};
use cuechart_engine::stack::Assumed;

use super::protocol::{Configuration, State};
use super::value::{Attributes, dynamic};
use super::{Provider, diagnostics, objects, schema};
use crate::release::Loaded;
use crate::settings::Settings;

const TOOL: &str = "Terraform";

impl Provider {
    pub(super) fn template(&self, request: Configuration) -> State {
        let mut state = Attributes::decode(request.config.as_ref()).unwrap_or_default();
        let settings = Settings::new(&state.given(&schema::data_source()).0);
        let result = settings.load(&self.registry, None).and_then(|loaded| {
            let [plain, sensitive] = objects::apart(&render(&loaded)?);
            state.set("namespace", loaded.release.namespace.as_str());
            state.set("source_version", loaded.version());
            state.set("objects", dynamic(&plain));
            state.set("sensitive_objects", dynamic(&sensitive));
            Ok(())
        });
        State { state: Attributes::encode(Some(&state)), diagnostics: diagnostics(&settings, result) }
    }
}

/// A data source is read in each run and keeps nothing. So a generated secret is refused, and any other random text
/// is the same each time.
fn render(loaded: &Loaded<'_>) -> Result<Bundle, Diagnostics> {
    let (settings, release) = (loaded.settings, &loaded.release);
    let trim = |mut bundle: Bundle| {
        bundle
            .hooks
            .retain(|hook| release.flag("noHooks") != Some(true) && hook.hook.events != [Event::Test]);
        bundle.crds.retain(|_| release.flag("skipCrds") != Some(true));
        plain::place(&mut bundle, &[]);
        bundle
    };
    let mut request = match loaded.subject()? {
        Subject::Source(request) => request,
        Subject::Sealed(bundle) => {
            let bundle = trim(sealed::freshly_filled(&bundle)?);
            return steady::check_steady(&bundle, &[], TOOL).map(|()| bundle);
        }
    };
    let version = settings
        .fields
        .get("kubeVersion")
        .map(|node| node.as_str().unwrap_or("").parse().map_err(|error: Diagnostic| error.at(node.span)));
    let api_versions = settings.texts("apiVersions");
    Assumed { kube_version: version.transpose()?.unwrap_or_default(), api_versions, ..Assumed::default() }
        .impose(&mut request.options.render, &request.checks.crds);

    let report = request.run().check(&request.values);
    let Some(rendered) = report.rendered else { return Err(report.diagnostics) };
    let (drawn, warnings) = cuechart_engine::seal(&request.run(), &request.values, &rendered)?;
    report
        .diagnostics
        .into_iter()
        .chain(warnings)
        .for_each(|warning| settings.hear(Progress::Warning(warning)));
    let drawn = trim(drawn);
    if !rendered.observations.used_volatile {
        return Ok(drawn);
    }
    steady::check_steady(&drawn, &steady::render_again(&request.run(), &request.values)?, TOOL)?;
    steady::check_no_hashes(&drawn)?;
    request.options.render.deterministic = true;
    Ok(trim(
        cuechart_engine::seal(&request.run(), &request.values, &request.run().render(&request.values)?)?.0,
    ))
}
