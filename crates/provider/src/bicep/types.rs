//! The type files, from which Bicep checks and completes a `Release`.

use serde_json::{Value, json};

use super::protocol::TypeFiles;

pub(super) const RESOURCE: &str = "Release";
const FILE: &str = "types.json";

/// The positions of the types in the file.
const TEXT: usize = 0;
const SECURE_TEXT: usize = 1;
const FLAG: usize = 2;
const NUMBER: usize = 3;
const ANY: usize = 4;
const TEXTS: usize = 5;
const SECURE_OBJECT: usize = 6;
const CONFIGURATION: usize = 7;
const BODY: usize = 8;
const RELEASE: usize = 9;

/// A property's flags.
const REQUIRED: u32 = 1;
const READ_ONLY: u32 = 2;
const WRITE_ONLY: u32 = 4;
const IDENTIFIER: u32 = 16;

/// A name, a type, flags and a description.
type Property = (&'static str, usize, u32, &'static str);

const OF_CONFIGURATION: [Property; 9] = [
    ("kubeconfig", TEXT, 0, "The path of a kubeconfig. Default: as kubectl finds it."),
    ("kubeconfigText", SECURE_TEXT, 0, "A kubeconfig itself, plain or in base64."),
    ("context", TEXT, 0, "The kubeconfig's context."),
    ("host", TEXT, 0, "The API server's address. With it alone, no kubeconfig is read."),
    ("token", SECURE_TEXT, 0, "A bearer token."),
    ("clusterCaCertificate", TEXT, 0, "The authorities to trust, in PEM."),
    ("clientCertificate", TEXT, 0, "A client certificate, in PEM."),
    ("clientKey", SECURE_TEXT, 0, "Its key, in PEM."),
    ("tlsServerName", TEXT, 0, "The name that the server's certificate must have."),
];

const OF_RELEASE: [Property; 42] = [
    ("name", TEXT, REQUIRED | IDENTIFIER, "The release's name."),
    ("namespace", TEXT, IDENTIFIER, "Its namespace. Default: default."),
    (
        "source",
        TEXT,
        REQUIRED,
        "A chart, a package or a bundle: a path, an oci:// reference, an address, or a name in `repository`.",
    ),
    ("repository", TEXT, 0, "The address of a chart repository."),
    ("version", TEXT, 0, "A version, or a constraint such as ^1.2. Default: the newest."),
    ("verify", TEXT, 0, "The public key or the keyring that must have signed the source."),
    ("username", TEXT, 0, "The login for the source."),
    ("password", SECURE_TEXT, WRITE_ONLY, "Its password."),
    ("plainHttp", FLAG, 0, "Talks to the registry without TLS."),
    ("caFile", TEXT, 0, "More authorities to trust for the source."),
    ("certFile", TEXT, 0, "A client certificate for the source."),
    ("keyFile", TEXT, 0, "Its key."),
    ("valuesFiles", TEXTS, 0, "Files of values, under `values`."),
    ("optionalValuesFiles", TEXTS, 0, "More of them, which may be absent."),
    ("values", ANY, WRITE_ONLY, "An object, or a list of layers. A layer is an object, or YAML."),
    ("secureValues", SECURE_OBJECT, WRITE_ONLY, "One more layer, whose texts are never shown."),
    (
        "integers",
        TEXTS,
        0,
        "If given, only the numbers at these paths are integers. The others are as in a values file.",
    ),
    ("lists", ANY, 0, "For the path of a list, 'append' or { key: 'name' }: how it combines across layers."),
    ("patches", TEXTS, 0, "Files of patches for the objects."),
    ("policies", TEXTS, 0, "Files of CUE that the objects must meet."),
    ("crds", TEXTS, 0, "Files of CustomResourceDefinitions to check against."),
    ("ignore", TEXTS, 0, "The codes of diagnostics to leave out."),
    ("validate", FLAG, 0, "False turns the checks off."),
    ("skipCrds", FLAG, 0, "Leaves out the objects of crds/."),
    ("createNamespace", FLAG, 0, "Creates the namespace if it is missing."),
    ("wait", FLAG, 0, "Waits until the objects are ready. Default: true."),
    ("waitForJobs", FLAG, 0, "Also waits for Jobs."),
    ("timeout", TEXT, 0, "How long each hook, and the wait, may take. Default: 5m."),
    ("rollbackOnFailure", FLAG, 0, "Undoes a revision that fails."),
    ("noHooks", FLAG, 0, "Runs no hooks."),
    ("takeOwnership", FLAG, 0, "Adopts objects that exist already."),
    (
        "forceConflicts",
        FLAG,
        0,
        "Also overwrites what controllers set, and the keys of Secrets that were edited by hand.",
    ),
    ("takeOver", FLAG, 0, "Goes on although Helm left a pending revision."),
    ("recreate", TEXTS, 0, "Objects, as Kind/name, to make anew if a field of theirs cannot change."),
    ("historyMax", NUMBER, 0, "How many revisions to keep; 0 keeps all. Default: 10."),
    ("description", TEXT, 0, "What the history says of each revision."),
    ("sourceVersion", TEXT, READ_ONLY, "The version of the source."),
    ("revision", NUMBER, READ_ONLY, "The newest revision."),
    ("status", TEXT, READ_ONLY, "Its status, such as deployed."),
    ("notes", TEXT, READ_ONLY, "The source's notes, without secrets."),
    ("changes", TEXT, READ_ONLY, "In a preview, what would change, field by field."),
    ("warnings", TEXTS, READ_ONLY, "What was not done as asked."),
];

/// Whether a property may be sent back as it was given.
pub(super) fn is_readable(name: &str) -> bool {
    OF_RELEASE.iter().any(|(own, _, flags, _)| *own == name && flags & (WRITE_ONLY | READ_ONLY) == 0)
}

pub(super) fn files() -> TypeFiles {
    let inner = |position: usize| json!({"$ref": format!("#/{position}")});
    let outer = |position: usize| json!({"$ref": format!("{FILE}#/{position}")});
    let object = |name: &str, properties: &[Property]| {
        let property = |&(name, kind, flags, description): &Property| {
            (name.to_owned(), json!({"type": inner(kind), "flags": flags, "description": description}))
        };
        json!({"$type": "ObjectType", "name": name, "properties": Value::Object(properties.iter().map(property).collect())})
    };
    let types = json!([
        {"$type": "StringType"},
        {"$type": "StringType", "sensitive": true},
        {"$type": "BooleanType"},
        {"$type": "IntegerType"},
        {"$type": "AnyType"},
        {"$type": "ArrayType", "itemType": inner(TEXT)},
        {"$type": "ObjectType", "name": "SecureValues", "properties": {}, "additionalProperties": inner(ANY), "sensitive": true},
        object("Configuration", &OF_CONFIGURATION),
        object(RESOURCE, &OF_RELEASE),
        {"$type": "ResourceType", "name": RESOURCE, "body": inner(BODY), "scopeType": 0, "flags": 0},
    ]);
    let settings = json!({"name": "cuechart", "version": env!("CARGO_PKG_VERSION"), "isSingleton": false, "configurationType": outer(CONFIGURATION)});
    let index =
        json!({"resources": {RESOURCE: outer(RELEASE)}, "resourceFunctions": {}, "settings": settings});
    TypeFiles { index: format!("{index:#}\n"), files: [(FILE.into(), format!("{types:#}\n"))].into() }
}
