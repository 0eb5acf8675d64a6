//! The attributes of the provider, the resource and the data source.

use serde_json::{Value as Json, json};

use super::protocol::{Attribute, Block, Capabilities, Object, Schema, Schemas};

pub(super) const RESOURCE: &str = "cuechart_release";
const DATA_SOURCE: &str = "cuechart_template";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Required,
    Optional,
    /// Optional, and otherwise decided by the provider.
    Defaulted,
    Sensitive,
    WriteOnly,
    Computed,
    SensitiveComputed,
}

/// A name, a type in Terraform's JSON, a role and a description.
pub(super) type Row = (&'static str, &'static str, Role, &'static str);

const TEXT: &str = r#""string""#;
const FLAG: &str = r#""bool""#;
const NUMBER: &str = r#""number""#;
const ANY: &str = r#""dynamic""#;
const TEXTS: &str = r#"["list","string"]"#;

use Role::{Computed, Defaulted, Optional, Required, Sensitive, SensitiveComputed, WriteOnly};

const EXEC: [Row; 4] = [
    ("command", TEXT, Required, "The program."),
    ("args", TEXTS, Optional, "Its arguments."),
    ("env", r#"["map","string"]"#, Optional, "More variables for it."),
    (
        "api_version",
        TEXT,
        Optional,
        "The version of ExecCredential that it speaks. Default: client.authentication.k8s.io/v1.",
    ),
];

pub(super) const PROVIDER: [Row; 10] = [
    (
        "kubeconfig",
        TEXT,
        Optional,
        "The path of a kubeconfig. Default: KUBE_CONFIG_PATH, or as kubectl finds it.",
    ),
    ("context", TEXT, Optional, "The kubeconfig's context."),
    ("host", TEXT, Optional, "The API server's address. With it alone, no kubeconfig is read."),
    ("token", TEXT, Sensitive, "A bearer token."),
    ("cluster_ca_certificate", TEXT, Optional, "The authorities to trust, in PEM."),
    ("client_certificate", TEXT, Optional, "A client certificate, in PEM."),
    ("client_key", TEXT, Sensitive, "Its key, in PEM."),
    ("tls_server_name", TEXT, Optional, "The name that the server's certificate must have."),
    ("insecure", FLAG, Optional, "Takes any certificate from the server."),
    (
        "exec",
        r#"["object",{"command":"string","args":["list","string"],"env":["map","string"],"api_version":"string"}]"#,
        Optional,
        "A plugin that gives credentials.",
    ),
];

/// What the resource and the data source both have.
const RENDERING: [Row; 25] = [
    ("name", TEXT, Required, "The release's name."),
    ("namespace", TEXT, Defaulted, "Its namespace. Default: default."),
    (
        "source",
        TEXT,
        Required,
        "A chart, a package or a bundle: a path, an oci:// reference, an address, or a name in `repository`.",
    ),
    ("repository", TEXT, Optional, "The address of a chart repository."),
    ("version", TEXT, Optional, "A version, or a constraint such as ^1.2. Default: the newest."),
    ("verify", TEXT, Optional, "The public key or the keyring that must have signed the source."),
    ("username", TEXT, Optional, "The login for the source."),
    ("password", TEXT, Sensitive, "Its password."),
    ("plain_http", FLAG, Optional, "Talks to the registry without TLS."),
    ("ca_file", TEXT, Optional, "More authorities to trust for the source."),
    ("cert_file", TEXT, Optional, "A client certificate for the source."),
    ("key_file", TEXT, Optional, "Its key."),
    ("values_files", TEXTS, Optional, "Files of values, under `values`."),
    ("optional_values_files", TEXTS, Optional, "More of them, which may be absent."),
    ("values", ANY, Optional, "An object, or a list of layers. A layer is an object, or YAML."),
    ("sensitive_values", ANY, Sensitive, "More layers, whose texts no plan shows."),
    (
        "integers",
        TEXTS,
        Optional,
        "If given, only the numbers at these paths are integers. The others are as in a values file.",
    ),
    (
        "lists",
        ANY,
        Optional,
        "For the path of a list, \"append\" or { key = \"name\" }: how it combines across layers.",
    ),
    ("patches", TEXTS, Optional, "Files of patches for the objects."),
    ("policies", TEXTS, Optional, "Files of CUE that the objects must meet."),
    ("crds", TEXTS, Optional, "Files of CustomResourceDefinitions to check against."),
    ("ignore", TEXTS, Optional, "The codes of diagnostics to leave out."),
    ("validate", FLAG, Optional, "False turns the checks off."),
    ("skip_crds", FLAG, Optional, "Leaves out the objects of crds/."),
    ("source_version", TEXT, Computed, "The version of the source."),
];

const OF_RESOURCE: [Row; 20] = [
    ("write_only_values", ANY, WriteOnly, "More layers, which reach neither a plan nor the state."),
    (
        "write_only_version",
        NUMBER,
        Optional,
        "If given, the release keeps the write-only values that it has until this changes.",
    ),
    ("create_namespace", FLAG, Optional, "Creates the namespace if it is missing."),
    ("wait", FLAG, Optional, "Waits until the objects are ready. Default: true."),
    ("wait_for_jobs", FLAG, Optional, "Also waits for Jobs."),
    ("timeout", TEXT, Optional, "How long each hook, and the wait, may take. Default: 5m."),
    ("rollback_on_failure", FLAG, Optional, "Undoes a revision that fails."),
    ("no_hooks", FLAG, Optional, "Runs no hooks."),
    ("take_ownership", FLAG, Optional, "Adopts objects, and a release of this name, that exist already."),
    (
        "force_conflicts",
        FLAG,
        Optional,
        "Also overwrites what controllers set, and the keys of Secrets that were edited by hand.",
    ),
    ("take_over", FLAG, Optional, "Goes on although Helm left a pending revision."),
    ("recreate", TEXTS, Optional, "Objects, as Kind/name, to make anew if a field of theirs cannot change."),
    ("history_max", NUMBER, Optional, "How many revisions to keep; 0 keeps all. Default: 10."),
    ("description", TEXT, Optional, "What the history says of each revision."),
    ("id", TEXT, Computed, "NAMESPACE/NAME."),
    ("source_digest", TEXT, Computed, "The digest of the source's files."),
    ("revision", NUMBER, Computed, "The newest revision."),
    ("status", TEXT, Computed, "Its status, such as deployed."),
    ("notes", TEXT, SensitiveComputed, "The source's notes."),
    ("objects", r#"["map",["map","string"]]"#, Computed, "Each field of each object, without secrets."),
];

const OF_DATA_SOURCE: [Row; 5] = [
    ("kube_version", TEXT, Optional, "The version of Kubernetes to render for."),
    ("api_versions", TEXTS, Optional, "More APIs that the cluster serves."),
    ("no_hooks", FLAG, Optional, "Leaves out the hooks. Tests are always left out."),
    ("objects", ANY, Computed, "The objects that show no secret, each under Kind/name."),
    ("sensitive_objects", ANY, SensitiveComputed, "The others."),
];

pub(super) fn resource() -> Vec<Row> {
    [&RENDERING[..], &OF_RESOURCE].concat()
}

pub(super) fn data_source() -> Vec<Row> {
    [&RENDERING[..], &OF_DATA_SOURCE].concat()
}

pub(super) fn is_computed(row: &Row) -> bool {
    matches!(row.2, Computed | SensitiveComputed)
}

pub(super) fn type_of(row: &Row) -> Json {
    serde_json::from_str(row.1).unwrap_or(json!("dynamic"))
}

fn attribute(&(name, kind, role, description): &Row) -> Attribute {
    // Only a nested type may leave some of its attributes out.
    let nested =
        (name == "exec").then(|| Object { attributes: EXEC.iter().map(attribute).collect(), nesting: 1 });
    Attribute {
        name: name.into(),
        kind: if nested.is_some() { Vec::new() } else { kind.into() },
        description: description.into(),
        required: role == Required,
        optional: matches!(role, Optional | Defaulted | Sensitive | WriteOnly),
        computed: matches!(role, Defaulted | Computed | SensitiveComputed),
        sensitive: matches!(role, Sensitive | WriteOnly | SensitiveComputed),
        write_only: role == WriteOnly,
        nested,
    }
}

pub(super) fn all() -> Schemas {
    let schema = |rows: &[Row], description: &str| Schema {
        version: 0,
        block: Some(Block {
            attributes: rows.iter().map(attribute).collect(),
            description: description.into(),
        }),
    };
    Schemas {
        provider: Some(schema(
            &PROVIDER,
            "Installs charts and CUE packages as releases that Helm can manage.",
        )),
        resources: [(RESOURCE.into(), schema(&resource(), "A release in a cluster."))].into(),
        data_sources: [(
            DATA_SOURCE.into(),
            schema(&data_source(), "The objects of a release, without a cluster."),
        )]
        .into(),
        capabilities: Some(Capabilities { schema_is_optional: true, moves_state: true }),
    }
}
