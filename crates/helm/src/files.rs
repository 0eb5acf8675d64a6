//! `.Files`.

use base64::Engine as _;
use cuechart_data::{Map, yaml};
use cuechart_template::{Dict, Engine, GoType, Result, Value, bytes};

use crate::{ChartFile, Glob};

static FILES: GoType = GoType { name: "engine.files", methods: Some(methods) };

/// `.Files` for these files.
pub fn files_value(files: &[ChartFile]) -> Value {
    let dict: Dict = files.iter().map(|file| (file.path.clone(), Value::Bytes(file.bytes.clone()))).collect();
    dict.with_type(&FILES).into()
}

fn contents(value: &Value) -> &[u8] {
    if let Value::Bytes(data) = value { data } else { &[] }
}

fn methods(_: &mut Engine, receiver: &Value, name: &str, arguments: &[Value]) -> Option<Result<Value>> {
    let files = receiver.dict().ok()?;
    let file = |path: &str| files.get(path).unwrap_or_else(|| Value::Bytes([].into()));
    let as_yaml = |encode: fn(&[u8]) -> String| {
        let entries = files.entries();
        let by_name = entries
            .iter()
            .map(|(path, data)| (path.rsplit('/').next().unwrap_or(path), encode(contents(data))));
        let text = yaml::to_helm_string(&by_name.collect::<Map>().into());
        Value::from(text.strip_suffix('\n').unwrap_or(&text))
    };
    Some(Ok(match (name, arguments) {
        ("Get", [Value::String(path)]) => bytes::to_text(contents(&file(path))).into(),
        ("GetBytes", [Value::String(path)]) => file(path),
        ("Lines", [Value::String(path)]) => {
            Value::strings(bytes::to_text(contents(&file(path))).split_terminator('\n'))
        }
        ("Glob", [Value::String(pattern)]) => {
            // To Helm, a broken pattern matches everything.
            let glob = Glob::new(pattern);
            let entries = files.entries();
            let matching =
                entries.iter().filter(|(path, _)| glob.as_ref().is_none_or(|glob| glob.matches(path)));
            matching.cloned().collect::<Dict>().with_type(&FILES).into()
        }
        ("AsConfig", []) => as_yaml(|data| String::from_utf8_lossy(data).into()),
        ("AsSecrets", []) => as_yaml(|data| base64::prelude::BASE64_STANDARD.encode(data)),
        _ => return None,
    }))
}
