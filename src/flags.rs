//! The flags that several commands share.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use cuechart::check::{Checks, Patch, Policy, Run, Silence, read_crds};
use cuechart::live::Live;
use cuechart::source::{Options, Source, add_values_file};
use cuechart::stack::Assumed;
use cuechart_apply::{Client, Connection, Overrides};
use cuechart_data::{Code, Diagnostic, Diagnostics, Map, Node, SourceMap, Str};
use cuechart_helm::{KubeVersion, Release, RenderOptions, Rendered, SetKind, UserValues};
use cuechart_schema::Api;

use crate::fetch_flags::SourceFlags;

/// Everything that decides what a source renders to, and how that is checked, with or without a cluster.
#[derive(clap::Args)]
pub struct InputFlags {
    #[command(flatten)]
    pub common: CommonFlags,
    /// The version of Kubernetes to render for and check against [default: 1.34.0]
    #[arg(long, value_name = "VERSION", help_heading = "Rendering")]
    kube_version: Option<KubeVersion>,
    /// More APIs that the cluster serves, as group/version or group/version/Kind
    #[arg(short, long, value_name = "API", value_delimiter = ',', help_heading = "Rendering")]
    api_versions: Vec<String>,
    /// Render as an upgrade rather than as an install
    #[arg(long, help_heading = "Rendering")]
    is_upgrade: bool,
    /// Take the version, the APIs, the schemas and the answers to `lookup` from the cluster
    #[arg(long, conflicts_with_all = ["kube_version", "is_upgrade"], help_heading = "Cluster")]
    cluster: bool,
    /// Take the version, the APIs and the schemas from a file that `save-schemas` wrote
    #[arg(long, value_name = "FILE", conflicts_with = "cluster", help_heading = "Checks")]
    schemas: Option<PathBuf>,
}

/// The part of [`InputFlags`] that commands which always use a cluster have too.
#[derive(clap::Args)]
pub struct CommonFlags {
    #[command(flatten)]
    values: ValueFlags,
    #[command(flatten)]
    render: RenderFlags,
    #[command(flatten)]
    checks: CheckFlags,
    #[command(flatten)]
    place: PlaceFlags,
    #[command(flatten)]
    pub origin: SourceFlags,
}

/// What [`InputFlags`] name, loaded.
pub struct Input {
    pub source: Source,
    pub values: UserValues,
    pub options: Options,
    pub checks: Checks,
    pub cluster: Option<Arc<Live>>,
}

impl InputFlags {
    /// Loads `source`, to be rendered as the release `name`.
    pub fn load(&self, name: Option<&str>, source: &Path, sources: &SourceMap) -> Result<Input, Diagnostics> {
        if !self.cluster && !self.common.render.no_validate {
            Api::prepare(self.kube_version.clone().unwrap_or_default().minor);
        }
        self.with_source(name, self.origin().load(source, sources)?, sources)
    }

    pub fn origin(&self) -> &SourceFlags {
        &self.common.origin
    }

    /// The same for a source that is loaded already.
    pub fn with_source(
        &self,
        name: Option<&str>,
        source: Source,
        sources: &SourceMap,
    ) -> Result<Input, Diagnostics> {
        let cluster = self.cluster.then(|| self.common.cluster()).transpose()?;
        let mut input = self.common.load(name, source, cluster, sources)?;
        let render = &mut input.options.render;
        render.release.is_upgrade = self.is_upgrade;
        input.checks.api = self.saved_schemas(sources)?;
        let like = self.assumed(input.checks.api.as_deref(), None)?;
        render.capabilities.kube_version = like.kube_version;
        if let Some(cluster) = &input.cluster {
            render.capabilities = cluster.capabilities()?;
            render.lookup = Some(cluster.clone());
            input.checks.api = input.options.validate.then(|| cluster.api()).transpose()?.map(Arc::new);
        }
        render.capabilities.api_versions.extend(like.api_versions.iter().map(Str::from));
        Ok(input)
    }

    pub fn saved_schemas(&self, sources: &SourceMap) -> Result<Option<Arc<Api>>, Diagnostic> {
        self.schemas.as_ref().map(|path| Ok(Arc::new(Api::read(&*sources.read(path)?)?))).transpose()
    }

    /// The cluster that the flags describe. Its version may also come from `saved` schemas, or be the `usual` one.
    pub fn assumed(&self, saved: Option<&Api>, usual: Option<&KubeVersion>) -> Result<Assumed, Diagnostic> {
        let of_saved = saved.map(|api| format!("1.{}.0", api.minor).parse()).transpose()?;
        let kinds = saved.into_iter().flat_map(Api::kinds);
        let served = kinds.flat_map(|(version, kind)| [version.to_owned(), format!("{version}/{kind}")]);
        Ok(Assumed {
            kube_version: self.kube_version.clone().or(of_saved).or(usual.cloned()).unwrap_or_default(),
            api_versions: self.api_versions.iter().cloned().chain(served).collect(),
            is_upgrade: self.is_upgrade,
            clusters: None,
        })
    }
}

impl CommonFlags {
    pub fn cluster(&self) -> Result<Arc<Live>, Diagnostic> {
        Ok(Arc::new(Live(self.place.connection.client()?)))
    }

    pub fn has_namespace(&self) -> bool {
        self.place.namespace.as_ref().is_some_and(|name| !name.is_empty())
    }

    pub fn has_values(&self) -> bool {
        let ValueFlags { files, set, set_string, set_file, set_json, set_literal, set_sensitive } =
            &self.values;
        let texts = [set, set_string, set_file, set_json, set_literal, set_sensitive];
        !files.is_empty() || texts.iter().any(|flags| !flags.is_empty())
    }

    pub fn checks(&self, sources: &SourceMap) -> Result<Checks, Diagnostics> {
        self.checks.read(sources)
    }

    /// The checks that are asked for, as the fields of a stack's release. `place` says how to name a file.
    pub fn check_fields(&self, place: &dyn Fn(&Path) -> String) -> Map {
        let CheckFlags { crd, patch, policy, ignore } = &self.checks;
        let files = [("crds", crd), ("patches", patch), ("policies", policy)];
        let lists = files
            .into_iter()
            .map(|(name, paths)| (name, Vec::from_iter(paths.iter().map(|path| place(path)))));
        let lists = lists.chain([("ignore", ignore.clone())]).filter(|(_, texts)| !texts.is_empty());
        let mut fields: Map =
            lists.map(|(name, texts)| (name, Vec::from_iter(texts.into_iter().map(Node::from)))).collect();
        self.render.no_validate.then(|| fields.insert("validate", false));
        fields
    }

    /// What `--ignore` names besides codes.
    pub fn ignored_fields(&self) -> Vec<String> {
        let is_code = |text: &str| text.split(':').next().is_some_and(|word| word.parse::<Code>().is_ok());
        self.checks.ignore.iter().filter(|text| !is_code(text)).cloned().collect()
    }

    /// Loads what is needed to render `source` as the release `name`. Nothing is asked of `cluster` yet.
    pub fn load(
        &self,
        name: Option<&str>,
        source: Source,
        cluster: Option<Arc<Live>>,
        sources: &SourceMap,
    ) -> Result<Input, Diagnostics> {
        let mut options = self.render.options(name)?;
        options.render.release.namespace =
            self.place.namespace(cluster.as_ref().map(|cluster| &cluster.0)).into();
        let values = self.values.read(sources)?;
        let checks = self.checks.read(sources)?;
        Ok(Input { source, values, options, checks, cluster })
    }
}

impl Input {
    pub fn run<'a>(&'a self, sources: &'a SourceMap) -> Run<'a> {
        Run { source: &self.source, options: &self.options, checks: &self.checks, sources }
    }

    /// Renders and checks, and prints any warnings.
    pub fn render(&self, sources: &SourceMap) -> Result<Rendered, Diagnostics> {
        let report = self.run(sources).check(&self.values);
        let Some(rendered) = report.rendered else { return Err(report.diagnostics) };
        self.cluster.iter().try_for_each(|cluster| cluster.confirm(&rendered))?;
        crate::report::print(&report.diagnostics, sources);
        Ok(rendered)
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Checks")]
struct CheckFlags {
    /// A file of CustomResourceDefinitions to check objects against
    #[arg(long, value_name = "FILE")]
    crd: Vec<PathBuf>,
    /// A file of strategic merge patches or JSON patches, applied before the checks
    #[arg(long, value_name = "FILE")]
    patch: Vec<PathBuf>,
    /// A CUE file of your own constraints on objects
    #[arg(long, value_name = "FILE")]
    policy: Vec<PathBuf>,
    /// Silence a diagnostic, everywhere or at and below one path. In diff and compare, any other text names fields to
    /// leave out, such as helm.sh/chart
    #[arg(long, value_name = "CODE[:PATH]")]
    ignore: Vec<String>,
}

impl CheckFlags {
    fn read(&self, sources: &SourceMap) -> Result<Checks, Diagnostics> {
        let crds = read_crds(&self.crd, sources)?;
        let mut checks = Checks {
            crds,
            silenced: self.ignore.iter().cloned().map(Silence::from).collect(),
            ..Checks::default()
        };
        for path in &self.policy {
            checks.policies.push(Policy::new(sources.read(path)?, sources)?);
        }
        for path in &self.patch {
            checks.patches.extend(Patch::read(&*sources.read(path)?)?);
        }
        Ok(checks)
    }
}

/// A cluster, and a namespace in it.
#[derive(clap::Args)]
#[command(next_help_heading = "Cluster")]
pub struct PlaceFlags {
    /// The namespace of the release [default: that of the kubeconfig's context, or default]
    #[arg(short, long, env = "HELM_NAMESPACE")]
    namespace: Option<String>,
    #[command(flatten)]
    connection: ConnectionFlags,
}

impl PlaceFlags {
    fn namespace(&self, client: Option<&Client>) -> String {
        let named = self.namespace.as_deref().filter(|name| !name.is_empty());
        named.or(client.map(|client| client.default_namespace.as_str())).unwrap_or("default").into()
    }

    /// The client and the namespace.
    pub fn connect(&self) -> Result<(Client, String), Diagnostic> {
        let client = self.connection.client()?;
        let namespace = self.namespace(Some(&client));
        Ok((client, namespace))
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Cluster")]
pub struct ConnectionFlags {
    /// The kubeconfig file [default: $KUBECONFIG, or ~/.kube/config]
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// The kubeconfig's context to use
    #[arg(long, value_name = "NAME", env = "HELM_KUBECONTEXT")]
    kube_context: Option<String>,
    /// The address of the API server
    #[arg(long, value_name = "URL", env = "HELM_KUBEAPISERVER", hide_env_values = true)]
    kube_apiserver: Option<String>,
    /// A bearer token for the API server
    #[arg(long, value_name = "TOKEN", env = "HELM_KUBETOKEN", hide_env_values = true)]
    kube_token: Option<String>,
    /// The certificates of the authorities to trust
    #[arg(long, value_name = "FILE", env = "HELM_KUBECAFILE")]
    kube_ca_file: Option<String>,
    /// The name that the server's certificate must have
    #[arg(long, value_name = "NAME", env = "HELM_KUBETLS_SERVER_NAME")]
    kube_tls_server_name: Option<String>,
    /// Take any certificate from the server
    #[arg(long, value_name = "BOOL", env = "HELM_KUBEINSECURE_SKIP_TLS_VERIFY", num_args = 0..=1, require_equals = true,
        default_missing_value = "true")]
    kube_insecure_skip_tls_verify: Option<String>,
    /// The user to act as
    #[arg(long, value_name = "USER", env = "HELM_KUBEASUSER")]
    kube_as_user: Option<String>,
    /// A group to act as
    #[arg(long, value_name = "GROUP", env = "HELM_KUBEASGROUPS", value_delimiter = ',')]
    kube_as_group: Vec<String>,
}

impl ConnectionFlags {
    pub fn client(&self) -> Result<Client, Diagnostic> {
        self.client_for(None)
    }

    /// A client for the `context` that a stack names. No flag or variable may lead elsewhere.
    pub fn client_for(&self, context: Option<&str>) -> Result<Client, Diagnostic> {
        let other_context =
            self.kube_context.as_deref().filter(|own| !own.is_empty() && Some(*own) != context);
        let other = other_context.or(self.kube_apiserver.as_deref().filter(|own| !own.is_empty()));
        if let Some((context, other)) = context.zip(other) {
            let error = Diagnostic::error(
                Code::Usage,
                format!("the stack is for the context {context}, and not for {other}"),
            );
            return Err(
                error.with_help("leave out --kube-context and --kube-apiserver, and unset their variables")
            );
        }
        // Going on would start a second history beside the one that Helm keeps elsewhere.
        let driver = std::env::var("HELM_DRIVER").unwrap_or_default();
        if !matches!(driver.as_str(), "" | "secret" | "secrets") {
            let message = format!("HELM_DRIVER is {driver}, but cuechart keeps releases only in Secrets");
            return Err(Diagnostic::error(Code::HelmDriver, message)
                .with_help("unset it, or use Helm for these releases"));
        }
        // Helm gives its plugins all of these variables, with the unset ones empty.
        let given = |setting: &Option<String>| setting.clone().filter(|text| !text.is_empty());
        let is_true = |word: &str| matches!(word, "1" | "t" | "T" | "true" | "TRUE" | "True");
        let overrides = Overrides {
            server: given(&self.kube_apiserver),
            token: given(&self.kube_token),
            ca_file: given(&self.kube_ca_file).map(PathBuf::from),
            ca_text: None,
            user: None,
            tls_server_name: given(&self.kube_tls_server_name),
            is_insecure: self.kube_insecure_skip_tls_verify.as_deref().is_some_and(is_true),
            as_user: given(&self.kube_as_user),
            as_groups: self.kube_as_group.iter().filter(|group| !group.is_empty()).cloned().collect(),
        };
        crate::redact::hide(overrides.token.as_slice());
        Client::with_overrides(
            &Connection {
                kubeconfig: self.kubeconfig.clone(),
                context: context.map(String::from).or(given(&self.kube_context)),
            },
            &overrides,
        )
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Values")]
pub struct ValueFlags {
    /// A file of values, or - for standard input; later files win
    #[arg(short = 'f', long = "values", value_name = "FILE", value_delimiter = ',')]
    files: Vec<PathBuf>,
    /// Set values: a.b=1,c[0]=x,d["e.f"]=y
    #[arg(long, value_name = "PATH=VALUE")]
    set: Vec<String>,
    /// Set values that are always strings
    #[arg(long, value_name = "PATH=TEXT")]
    set_string: Vec<String>,
    /// Set values to the text of files
    #[arg(long, value_name = "PATH=FILE")]
    set_file: Vec<String>,
    /// Set values from JSON
    #[arg(long, value_name = "PATH=JSON")]
    set_json: Vec<String>,
    /// Set one string, in which nothing is special
    #[arg(long, value_name = "PATH=TEXT")]
    set_literal: Vec<String>,
    /// Set strings that diffs, logs and errors must not show
    #[arg(long, value_name = "PATH=TEXT")]
    set_sensitive: Vec<String>,
}

impl ValueFlags {
    /// Layers the files and flags in Helm's order.
    pub fn read(&self, sources: &SourceMap) -> Result<UserValues, Diagnostics> {
        let mut values = UserValues::default();
        for path in &self.files {
            let file = if path.as_os_str() == "-" {
                let bytes = cuechart_data::limits::read("standard input".as_ref(), std::io::stdin(), 0)?;
                sources.add_bytes("<stdin>", bytes)?
            } else {
                sources.read(path)?
            };
            add_values_file(&mut values, &file, sources)?;
            // A secret that a later file replaces is a secret still.
            crate::redact::hide_values(&values);
        }
        let flags = [
            (SetKind::Json, &self.set_json),
            (SetKind::Typed, &self.set),
            (SetKind::String, &self.set_string),
            (SetKind::File, &self.set_file),
            (SetKind::Literal, &self.set_literal),
            (SetKind::Sensitive, &self.set_sensitive),
        ];
        for (kind, texts) in flags {
            texts.iter().try_for_each(|text| values.set(kind, text, sources))?;
        }
        crate::redact::hide_values(&values);
        Ok(values)
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Rendering")]
pub struct RenderFlags {
    /// Do not check against Kubernetes' schemas, nor for unknown values
    #[arg(long)]
    no_validate: bool,
    /// Do not check against the chart's values.schema.json
    #[arg(long)]
    skip_schema_validation: bool,
}

impl RenderFlags {
    /// The options for the release `name`.
    pub fn options(&self, name: Option<&str>) -> Result<Options, Diagnostic> {
        let mut release = Release::default();
        release.name = name.map_or(release.name, Str::from);
        cuechart::release::check_name(&release.name)?;
        let render = RenderOptions {
            release,
            skip_values_schema: self.skip_schema_validation,
            ..RenderOptions::default()
        };
        Ok(Options { render, validate: !self.no_validate, ..Options::default() })
    }
}
