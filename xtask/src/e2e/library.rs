//! The library in a program of its own: a connection from values, and runs that share it.

use std::sync::Arc;

use anyhow::Result;
use cuechart::Source;
use cuechart::apply::{Options, Progress};
use cuechart::live::Live;
use cuechart::release::{Request, Reuse};
use cuechart_data::{Code, Diagnostics, Scope, SourceMap};

use super::Test;
use super::scene::{Scene, same};

pub const TESTS: &[Test] = &[(NAMESPACE, one_of_two_runs_is_cancelled)];

const NAMESPACE: &str = "library-cancellation";

/// Nothing binds this claim, so a wait for it does not end.
const CLAIM: &str = "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: '<% .Release.Name %>'}, \
    spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}";

fn one_of_two_runs_is_cancelled(scene: &Scene<'_>) -> Result<()> {
    scene.chart(&[CLAIM.into()])?;
    scene.create_namespace()?;
    let (cluster, chart) = (Arc::new(Live(scene.world.cluster.client_by_token()?)), scene.path("chart"));
    let install = |name: &str, wait: bool| {
        let (scope, sources) = (Scope::default(), &SourceMap::new());
        let cancel_the_wait = |progress| {
            if matches!(progress, Progress::Waiting(_)) {
                scope.cancellation.cancel();
            }
        };
        let outcome = cuechart::run(&scope, || {
            let (source, mut options) =
                (&Source::load(&chart, sources)?, cuechart::source::Options::default());
            (options.render.release.name, options.render.release.namespace) = (name.into(), NAMESPACE.into());
            let (values, checks) = Default::default();
            let mut request = Request { source, values, options, checks, reuse: Reuse::Nothing, sources };
            request.apply(&cluster, &Options { wait, ..Options::default() }, &cancel_the_wait)
        });
        outcome.map(|outcome| outcome.revision).map_err(|errors: Diagnostics| errors[0].code)
    };
    let (waiting, other) = std::thread::scope(|threads| {
        let waiting = threads.spawn(|| install("waiting", true));
        let other = install("other", false);
        (waiting.join().ok(), other)
    });
    same((waiting, other), (Some(Err(Code::Interrupted)), Ok(1)))?;
    // The cancelled run has let go of its lock, and the client still serves.
    same(install("waiting", false), Ok(2))
}
