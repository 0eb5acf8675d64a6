//! From a resource's settings to a release with its source.

use std::sync::Arc;

use cuechart_apply::{Options, Outcome};
use cuechart_bundle::{Bundle, hex};
use cuechart_data::{Code, Diagnostic, Diagnostics, Map, Node, Path, Value};
use cuechart_engine::Source;
use cuechart_engine::live::Live;
use cuechart_engine::release::Subject;
use cuechart_engine::stack::Release;
use cuechart_registry::{Client, Places, Wanted};

use crate::settings::Settings;

/// The settings that are no fields of a stack's release, beside the layers of values.
const OTHERS: [&str; 6] =
    ["writeOnlyVersion", "kubeVersion", "apiVersions", "forceConflicts", "takeOver", "recreate"];

/// All that is needed to uninstall.
const FOR_UNINSTALLING: [&str; 5] = ["name", "namespace", "wait", "timeout", "noHooks"];

pub(crate) fn registry_client() -> Client {
    let cue_registry = std::env::var("CUE_REGISTRY").unwrap_or_default();
    Client::new(cuechart_registry::Settings {
        places: Places::from_environment(),
        cue_registry,
        ..Default::default()
    })
}

/// A release, with its source or its bundle at hand.
pub(crate) struct Loaded<'a> {
    pub settings: &'a Settings,
    pub release: Release,
    content: Result<Source, Bundle>,
    /// Whether it came from a registry or a repository.
    pub is_published: bool,
}

impl Settings {
    /// Reads the files of values, but fetches nothing.
    pub fn release(&self) -> Result<Release, Diagnostics> {
        let (mut fields, mut layers, mut integers) = (self.fields.clone(), Vec::new(), Vec::<Path>::new());
        for name in Settings::layer_names() {
            layers.extend(self.layers(name)?);
            // Without a list of them, each whole number that the tool gives is an integer. Those in YAML are as in Helm.
            let given = fields.remove(name).filter(|_| !self.fields.contains_key("integers"));
            for layer in given.iter().flat_map(|node| node.as_list().unwrap_or(std::slice::from_ref(node))) {
                let whole =
                    layer.scalars().into_iter().filter(|(_, scalar)| matches!(scalar.value, Value::Int(_)));
                integers.extend(whole.map(|(path, _)| path));
            }
        }
        fields.retain(|name, _| !OTHERS.contains(&name));
        fields.insert("values", layers);
        let mut release = Release::new(&fields, &integers, "".as_ref(), &self.sources)?;
        release.values.sensitive.clone_from(&self.sensitive);
        Ok(release)
    }

    /// With `version`, that one is fetched in place of the newest that the settings allow.
    pub fn load(&self, shared: &Client, version: Option<&str>) -> Result<Loaded<'_>, Diagnostics> {
        let release = self.release()?;
        let (mut address, client) = (release.address(None)?, release.client(shared));
        let loaded = (|| {
            if let Some(version) =
                version.filter(|version| address.version.is_open() || address.version.admits(version))
            {
                address.version = Wanted::parse(version)?;
            }
            let found = address.find(&client)?;
            let content = if found.is_bundle() {
                Err(found.bundle()?)
            } else {
                Ok(found.source(&client, &self.sources)?)
            };
            Ok::<_, Diagnostics>((content, found.remote.is_some()))
        })();
        let (content, is_published) = loaded.map_err(|errors| release.blame("source", errors))?;
        if let Err(bundle) = &content {
            let refusal =
                |field, cause: String| Err(release.blame(field, Diagnostic::error(Code::Usage, cause)));
            if (&bundle.name, &bundle.namespace) != (&release.name, &release.namespace) {
                return refusal(
                    "name",
                    format!(
                        "the bundle is for the release {} in the namespace {}",
                        bundle.name, bundle.namespace
                    ),
                );
            } else if release.values.root != Map::new().into()
                || ["patches", "policies"].iter().any(|name| self.fields.contains_key(name))
            {
                return refusal(
                    "source",
                    "the source is a bundle, whose values and objects are sealed in it".into(),
                );
            }
        }
        Ok(Loaded { settings: self, release, content, is_published })
    }

    /// Uninstalls the release, if it is there.
    pub fn uninstall(&self, cluster: &Live) -> Result<(), Diagnostics> {
        let mut fields = self.fields.clone();
        fields.retain(|name, _| FOR_UNINSTALLING.contains(&name));
        fields.insert("source", "none");
        let release = Release::new(&fields, &[], "".as_ref(), &self.sources)?;
        let options = release.options(&Options::default());
        match cuechart_apply::uninstall(&cluster.0, &release.namespace, &release.name, &options, &|one| {
            self.hear(one)
        }) {
            Err(errors) if errors.iter().any(|error| error.code != Code::NoRelease) => Err(errors),
            _ => Ok(()),
        }
    }
}

impl Loaded<'_> {
    pub fn subject(&self) -> Result<Subject<'_>, Diagnostics> {
        Ok(match &self.content {
            Ok(source) => Subject::Source(Box::new(self.release.request(source, &self.settings.sources)?)),
            Err(bundle) => Subject::Sealed(Box::new(bundle.clone())),
        })
    }

    pub fn options(&self) -> Options {
        let is_on = |name: &str| self.settings.fields.get(name) == Some(&true.into());
        let recreate = self.settings.texts("recreate");
        let own = Options {
            force_conflicts: is_on("forceConflicts"),
            take_over: is_on("takeOver"),
            recreate,
            ..Options::default()
        };
        self.release.options(&own)
    }

    pub fn version(&self) -> String {
        let metadata: Node =
            self.content.as_ref().map_or_else(|bundle| bundle.metadata.clone(), Source::metadata);
        metadata.str_in(&["version"]).unwrap_or("").into()
    }

    pub fn digest(&self) -> String {
        self.content.as_ref().map_or_else(
            |bundle| bundle.source_digest.clone(),
            |source| format!("sha256:{}", hex(&source.digest())),
        )
    }

    pub fn apply(&self, cluster: &Arc<Live>, options: &Options) -> Result<Outcome, Diagnostics> {
        cluster.0.rediscover();
        self.subject()?.apply(cluster, options, &|progress| self.settings.hear(progress))
    }
}
