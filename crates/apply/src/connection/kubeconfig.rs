//! Finding the cluster and the user of one context among the kubeconfig files.

use std::path::{Path, PathBuf};

use cuechart_data::{Diagnostic, Map, Node, SourceMap, yaml};

use super::{Connection, Environment, unusable};
use crate::nodes::{items, set};

/// Where a pod finds the credentials of its own account.
const ACCOUNT: &str = "/var/run/secrets/kubernetes.io/serviceaccount";

/// The settings that name files. They start from the folder of the kubeconfig that has them.
const FILE_KEYS: [&str; 4] = ["certificate-authority", "client-certificate", "client-key", "tokenFile"];

/// A cluster and a user, each as a kubeconfig has it.
pub(super) struct Context {
    pub cluster: Node,
    pub user: Node,
    pub namespace: Option<String>,
}

impl Context {
    /// With `has_server`, the caller knows the server's address, and so there need be no context.
    pub fn find(
        connection: &Connection,
        has_server: bool,
        variable: Environment<'_>,
    ) -> Result<Context, Diagnostic> {
        let listed = variable("KUBECONFIG").map(|list| std::env::split_paths(&list).collect::<Vec<_>>());
        let is_named = connection.kubeconfig.is_some() || listed.is_some();
        let paths = match &connection.kubeconfig {
            Some(path) => vec![path.clone()],
            None => listed.unwrap_or_else(|| {
                Vec::from_iter(variable("HOME").map(|home| Path::new(&home).join(".kube/config")))
            }),
        };
        // Only a file that is known to be missing is passed over. One that cannot be read may name another cluster.
        let is_there =
            |path: &&PathBuf| connection.kubeconfig.is_some() || !matches!(path.try_exists(), Ok(false));
        let files = paths.iter().filter(is_there).map(|path| read(path)).collect::<Result<Vec<_>, _>>()?;

        // Of two files that have one setting, the first wins.
        let named = |list: &str, key: &str, name: &str| {
            let mut entries = files.iter().flat_map(|file| items(file, &[list]).iter().rev());
            let entry = entries.find(|entry| entry.str_in(&["name"]) == Some(name))?;
            Some(entry.get(key).cloned().unwrap_or(Map::new().into()))
        };
        let current = || files.iter().find_map(|file| file.str_in(&["current-context"]));
        let Some(name) = connection.context.as_deref().or_else(current) else {
            let has_contexts = files.iter().any(|file| !items(file, &["contexts"]).is_empty());
            let places = paths.iter().map(|path| path.display().to_string()).collect::<Vec<_>>().join(", ");
            return match Context::of_pod(variable).filter(|_| !is_named && !has_contexts && !has_server) {
                Some(context) => Ok(context),
                None if has_server => {
                    Ok(Context { cluster: Map::new().into(), user: Map::new().into(), namespace: None })
                }
                None if files.is_empty() => Err(unusable(format!("there is none at {places}"))),
                None => Err(unusable(format!("there is no current context in {places}"))
                    .with_help("pass --kube-context")),
            };
        };
        let context = named("contexts", "context", name)
            .ok_or_else(|| unusable(format!("it has no context {name}")))?;
        let part = |list: &str, key: &str| named(list, key, context.str_in(&[key])?);
        Ok(Context {
            cluster: part("clusters", "cluster")
                .or(has_server.then(|| Map::new().into()))
                .ok_or_else(|| unusable(format!("it lacks the cluster of the context {name}")))?,
            user: part("users", "user").unwrap_or(Map::new().into()),
            namespace: context.str_in(&["namespace"]).map(String::from),
        })
    }

    fn of_pod(variable: Environment<'_>) -> Option<Context> {
        let (host, port) = (variable("KUBERNETES_SERVICE_HOST")?, variable("KUBERNETES_SERVICE_PORT")?);
        let host = if host.contains(':') { format!("[{host}]") } else { host };
        let cluster = [
            ("server", format!("https://{host}:{port}")),
            ("certificate-authority", format!("{ACCOUNT}/ca.crt")),
        ];
        let namespace = || std::fs::read_to_string(format!("{ACCOUNT}/namespace")).ok();
        Some(Context {
            cluster: Map::from_iter(cluster).into(),
            user: Map::from_iter([("tokenFile", format!("{ACCOUNT}/token"))]).into(),
            namespace: variable("POD_NAMESPACE").or_else(namespace).map(|name| name.trim().into()),
        })
    }
}

fn read(path: &Path) -> Result<Node, Diagnostic> {
    let sources = SourceMap::new();
    let text = sources.read(path).map_err(unusable)?;
    // The parser's words could quote a credential.
    let mut file = yaml::parse(&text).map_err(|error| {
        let place = error.labels.first().and_then(|label| sources.locate(label.span));
        unusable(format!(
            "{} is not YAML",
            place.map_or(path.display().to_string(), |place| place.to_string())
        ))
    })?;
    let is_list = |key: &&str| file.get(key).is_none_or(|list| list.is_null() || list.as_list().is_some());
    if !(file.is_null() || file.as_map().is_some()) || !["clusters", "contexts", "users"].iter().all(is_list)
    {
        return Err(unusable(format!("{} is not a kubeconfig", path.display())));
    }
    tidy(&mut file, std::path::absolute(path).map_err(unusable)?.parent().unwrap_or(path));
    Ok(file)
}

/// Drops the empty settings, which kubectl writes for those that are unset, and makes paths absolute.
fn tidy(node: &mut Node, folder: &Path) {
    node.as_list_mut().into_iter().flatten().for_each(|item| tidy(item, folder));
    let Some(map) = node.as_map_mut() else { return };
    map.retain(|key, inner| {
        match inner.as_str() {
            Some("") => return false,
            Some(path) if FILE_KEYS.contains(&key) || (key == "command" && path.contains('/')) => {
                set(inner, &[], folder.join(path).display().to_string());
            }
            _ if key != "extension" => tidy(inner, folder),
            _ => {}
        }
        !inner.is_null()
    });
}
