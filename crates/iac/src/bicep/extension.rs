//! A release for cuechart's own extension of Bicep.

use cuechart_data::{Map, Node};

use super::{Deployment, Writer, holds, spellings};
use crate::holes::take_secrets;
use crate::names::set_name;
use crate::{Hole, Release, Written};

const CONFIG: &str = r#"{
  "experimentalFeaturesEnabled": {
    "extensibility": true,
    "extensionRegistry": true,
    "localDeploy": true
  },
  "extensions": {
    "cuechart": "./cuechart.tgz"
  }
}
"#;

/// `main.bicep`, `main.bicepparam` and `bicepconfig.json`, and the parameters that stand for the `sensitive` texts.
pub fn write_release(release: &Release, sensitive: &[String]) -> (Written, Vec<Hole>) {
    let (name, namespace) = (release.name(), release.namespace());
    let deployment = Deployment { name, namespace, stages: Vec::new(), sensitive, includes_secrets: true };
    let spellings: Vec<_> = sensitive.iter().flat_map(|text| spellings(text)).collect();
    let (mut writer, mut fields) = (Writer::new(&deployment, &spellings), release.fields.clone());
    if let Some(mut values) = release.values.first().cloned() {
        let secrets = take_secrets(&mut values, &|text| sensitive.iter().any(|secret| holds(text, secret)));
        fields.insert(
            "integers",
            Vec::from_iter(release.integers.iter().map(|path| Node::from(set_name(path)))),
        );
        for (name, layer) in [("values", values), ("secureValues", secrets.into())] {
            (layer != Map::new().into()).then(|| fields.insert(name, layer));
        }
    }
    let body = writer.value(&fields.into(), 0, "the values");
    let main = format!(
        "extension cuechart with {{}}\n{}\nresource release 'Release' = {body}\n",
        writer.parameters()
    );
    let given = writer
        .holes
        .0
        .iter()
        .map(|hole| format!("\nparam {} = readEnvironmentVariable('{}')\n", hole.name, hole.variable()));
    let parameters = format!("using 'main.bicep'\n{}", String::from_iter(given));
    let files = [("main.bicep", main), ("main.bicepparam", parameters), ("bicepconfig.json", CONFIG.into())];
    (
        Written { files: files.map(|(name, text)| (name.into(), text)).into(), warnings: Vec::new() },
        writer.holes.0,
    )
}
