//! Applying a bundle that was sealed earlier. Its holes are filled with what the release has, or else drawn.

use std::sync::Arc;

use cuechart_apply::{Client, Diff, History, Listener, Options, Outcome};
use cuechart_bundle::Bundle;
use cuechart_data::{Code, Diagnostic, Diagnostics, Node};
use cuechart_helm::{Draws, Lookup, RenderOptions, Runner};
use jiff::Timestamp;

use super::generated::{Keeper, allow_known_replacements};
use crate::live::Snapshot;

/// All that a hole may call.
const FUNCTIONS: &str = "randAlpha randAlphaNum randNumeric randAscii randBytes uuidv4 bcrypt htpasswd encryptAES \
    genPrivateKey genCA genCAWithKey genSelfSignedCert genSelfSignedCertWithKey genSignedCert genSignedCertWithKey \
    b64enc b64dec trim lower upper sha256sum";

/// Installs or upgrades the release of a bundle, if its assumptions hold.
pub fn apply(
    client: &Client,
    bundle: &Bundle,
    options: &Options,
    progress: Listener<'_>,
) -> Result<Outcome, Diagnostics> {
    cuechart_apply::apply_with(client, &bundle.namespace, &bundle.name, options, progress, |history| {
        let filled = fill(client, bundle, history, options, progress)?;
        cuechart_apply::check_assumptions(client, &filled, history, options).map(|()| filled)
    })
}

/// What [`apply`] would change. Each assumption that is false is a warning.
pub fn review(
    client: &Client,
    bundle: &Bundle,
    options: &Options,
    progress: Listener<'_>,
) -> Result<Diff, Diagnostics> {
    let history = History::read(client, &bundle.namespace, &bundle.name)?;
    let filled = fill(client, bundle, &history, options, progress)?;
    cuechart_apply::review(client, &filled, &history, options, progress)
}

/// The bundle as a first install would get it, for tools that cannot fill holes.
pub fn freshly_filled(bundle: &Bundle) -> Result<Bundle, Diagnostic> {
    let draws = Draws { now: Timestamp::now(), ..Draws::default() };
    bundle.filled(&mut caller(Arc::new(draws)), &|_, _| Ok(None))
}

pub(crate) fn caller(draws: Arc<Draws>) -> impl FnMut(&str, &[Node]) -> Result<Node, Diagnostic> {
    let mut runner =
        Runner::new(Arc::default(), &RenderOptions { draws: Some(draws), ..RenderOptions::default() });
    move |function, arguments| match FUNCTIONS.split(' ').any(|known| known == function) {
        true => runner.call(function, arguments),
        false => {
            Err(Diagnostic::error(Code::InvalidBundle, format!("a hole of the bundle calls {function:?}")))
        }
    }
}

pub(super) fn fill(
    client: &Client,
    bundle: &Bundle,
    history: &History,
    options: &Options,
    progress: Listener<'_>,
) -> Result<Bundle, Diagnostics> {
    if bundle.holes.is_empty() {
        return Ok(bundle.clone());
    }
    let cluster = &Snapshot::of(client);
    let find = |namespace: &str, name: &str| cluster.get("v1", "Secret", namespace, name);
    let filled = |draws| bundle.filled(&mut caller(draws), &find);
    let objects = &|draws| Ok(filled(draws)?.everything().skip(bundle.crds.len()).cloned().collect());
    let keeper = Keeper { objects, cluster, history };
    let drawn = keeper.keep(keeper.first(Timestamp::now())?, options.rotate_generated)?;
    if !drawn.refusals.is_empty() {
        return Err(drawn.refusals);
    }
    let mut filled = filled(Arc::new(drawn.replay()))?;
    drawn.news.into_iter().for_each(progress);
    allow_known_replacements(&mut filled, cluster)?;
    Ok(filled)
}
