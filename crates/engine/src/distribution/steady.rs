//! Generated secrets, for tools that apply whatever was rendered last.
//!
//! The applier keeps a generated password by reading it from the cluster. Flux and Argo CD render, or are fed,
//! without one, so each rendering would replace the password that a database already has.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use cuechart_bundle::{Bundle, Generated, Object, decoded, is_secret, may_be_secret, stored_form};
use cuechart_data::{Code, Diagnostic, Diagnostics, Node, Path, Step, Value};
use cuechart_helm::{Document, UserValues};
use regex::Regex;

use crate::check::Run;

/// How many values a refusal suggests.
const MOST_SUGGESTED: usize = 5;

/// The objects of another rendering, with other randomness.
pub fn render_again(run: &Run<'_>, values: &UserValues) -> Result<Vec<Node>, Diagnostics> {
    let mut options = run.options.clone();
    (options.render.deterministic, options.skip_crds, options.skip_notes) = (true, true, true);
    let documents = Run { options: &options, ..*run }.render(values)?.documents;
    Ok(documents.iter().flat_map(Document::objects).cloned().collect())
}

/// Refuses a release whose next rendering would give `tool` another secret. The bundle records which keys of its
/// Secrets are generated. Its other objects are compared with `again`, from [`render_again`].
pub fn check_steady(bundle: &Bundle, again: &[Node], tool: &str) -> Result<(), Diagnostics> {
    let refusal = |object: &Object| {
        let names = if is_secret(&object.node) {
            generated_keys(bundle, object)
        } else {
            generated_fields(object, again)
        };
        let message = format!(
            "the release {} generates {} of {object} anew at each rendering, and {tool} would apply each",
            bundle.name,
            names.join(", ")
        );
        (!names.is_empty())
            .then(|| Diagnostic::error(Code::GeneratedSecret, message).with_help(help(bundle, &names)))
    };
    let refusals: Vec<Diagnostic> = bundle.everything().filter_map(refusal).collect();
    if refusals.is_empty() { Ok(()) } else { Err(Diagnostics(refusals)) }
}

/// Refuses the keys of Secrets that [`check_steady`] lets pass, such as salted hashes, for a tool that would show each
/// rendering as a change.
pub fn check_no_hashes(bundle: &Bundle) -> Result<(), Diagnostic> {
    let is_there = |secret: &&Generated| {
        bundle.everything().any(|one| is_secret(&one.node) && one.name() == secret.name)
    };
    let Some(secret) = bundle.assumptions.generated.iter().find(is_there) else { return Ok(()) };
    let message = format!("{} of Secret/{} differs at each rendering", secret.keys.join(", "), secret.name);
    Err(Diagnostic::error(Code::GeneratedSecret, message).with_help(help(bundle, &secret.keys)))
}

fn generated_keys(bundle: &Bundle, secret: &Object) -> Vec<String> {
    // A hash with another salt still admits the same password.
    static HASHES: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^(\s*([^\s:]+:)?\$2[aby]\$\d\d\$[./A-Za-z0-9]{53})+\s*$").expect("the pattern is valid")
    });
    // Matches KEY=TEXT. Digits alone may as well be a PIN, so their key must say that they are a time.
    static TIME: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^([^=]*=\d{4}-\d\d-\d\d.*|[^=]*((?i:time|date|epoch|[-_.]at)|At)=\d+|(?i:[^=]*timestamp[^=]*)=\d+)$").expect("the pattern is valid")
    });
    let stored = stored_form(&secret.node);
    let is_harmless = |key: &str| {
        let text = stored.str_in(&["data", key]).and_then(decoded).unwrap_or_default();
        HASHES.is_match(&text) || (TIME.is_match(&format!("{key}={text}")) && !names_a_secret(key))
    };
    let place = (secret.namespace(&bundle.namespace), secret.name());
    let own = bundle.assumptions.generated.iter().filter(|found| (&*found.namespace, &*found.name) == place);
    own.flat_map(|found| &found.keys).filter(|key| !is_harmless(key)).cloned().collect()
}

/// The fields that differ in the other rendering, and are called like a secret or hold a key or a
/// certificate. Any other is a mere nonce.
fn generated_fields(object: &Object, again: &[Node]) -> Vec<String> {
    let is_twin = |other: &&Node| {
        let namespace = other.str_in(&["metadata", "namespace"]).filter(|name| !name.is_empty());
        (other.str_in(&["kind"]), other.str_in(&["metadata", "name"]))
            == (Some(object.kind()), Some(object.name()))
            && namespace.is_none_or(|name| name == object.namespace(""))
    };
    let mut found = Vec::new();
    if let Some(twin) = again.iter().find(is_twin) {
        compare(&object.node, twin, "", &mut found);
    }
    found
}

/// `name` is what the value goes by: its key, the `name` beside it in a list like `env`, or the flag before it.
fn compare(own: &Node, other: &Node, name: &str, found: &mut Vec<String>) {
    match (&own.value, &other.value) {
        _ if own == other => {}
        (Value::Map(map), Value::Map(others)) => {
            for (key, inner) in map.iter().filter(|(key, _)| *key != "metadata") {
                let name = own.str_in(&["name"]).filter(|_| key == "value").unwrap_or(key);
                others.get(key).into_iter().for_each(|other| compare(inner, other, name, found));
            }
        }
        (Value::List(items), Value::List(others)) => {
            let mut flag = None;
            for (inner, other) in items.iter().zip(others.iter()) {
                compare(inner, other, flag.unwrap_or(name), found);
                flag = inner.as_str().filter(|text| text.starts_with('-') && !text.contains('='));
            }
        }
        (Value::String(text), Value::String(other)) => {
            let lines: BTreeSet<&str> = other.lines().collect();
            let has_secret = |line: &str| {
                let has_login = line.split_once("://").is_some_and(|(_, rest)| rest.contains('@'));
                has_login || line.rsplit_once([':', '=']).is_some_and(|(before, _)| names_a_secret(before))
            };
            let mut changed = text.lines().filter(|line| !lines.contains(line));
            if names_a_secret(name) || changed.any(has_secret) || has_other_pem(text, other) {
                found.push(name.into());
            }
        }
        _ => found.extend(names_a_secret(name).then(|| name.into())),
    }
}

/// Whether two texts differ in their keys or certificates, also inside base64.
fn has_other_pem(text: &str, other: &str) -> bool {
    static PEM: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?s)-----BEGIN .*?-----END ").expect("the pattern is valid"));
    let blocks = |text: &str| {
        let plain = decoded(text).unwrap_or_else(|| text.into());
        Vec::from_iter(PEM.find_iter(&plain).map(|block| block.as_str().to_owned()))
    };
    blocks(text) != blocks(other)
}

/// `secretName` only says where a secret is, and a checksum only follows one.
fn names_a_secret(name: &str) -> bool {
    let name = name.trim_end_matches(['"', '\'', ' ']).to_lowercase();
    (may_be_secret(&name) || name.ends_with("key") || name.ends_with("pass") || name.contains("cookie"))
        && !name.ends_with("name")
        && !["checksum", "hash"].iter().any(|word| name.contains(word))
}

fn help(bundle: &Bundle, names: &[String]) -> String {
    let plain = |text: &str| text.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
    let mut unset = Vec::new();
    find_unset(&bundle.defaults, Path::default(), &mut unset);
    unset.retain(|path| bundle.values.at(&path.0).is_none());
    let key = |path: &Path| if let Some(Step::Key(key)) = path.0.last() { plain(key) } else { String::new() };
    let is_alike = |path: &Path| names.iter().any(|name| plain(name).ends_with(&key(path)));
    let has_alike = unset.iter().any(is_alike);
    unset.retain(|path| if has_alike { is_alike(path) } else { may_be_secret(&key(path)) });
    let suggested: Vec<String> = unset.iter().take(MOST_SUGGESTED).map(Path::to_string).collect();
    let which =
        if suggested.is_empty() { String::new() } else { format!(" (perhaps {})", suggested.join(" or ")) };
    format!(
        "give it as a value{which}, in a stack from `secrets`; or have the source use a Secret that exists"
    )
}

fn find_unset(node: &Node, path: Path, found: &mut Vec<Path>) {
    match node.as_map() {
        Some(map) => {
            map.iter().for_each(|(key, inner)| find_unset(inner, path.join(Step::Key(key.clone())), found))
        }
        None => found.extend((node.is_null() || node.as_str() == Some("")).then_some(path)),
    }
}
