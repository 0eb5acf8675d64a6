//! Kubernetes' Secrets.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use cuechart_data::Node;

/// The fields of a Secret that hold its data.
pub const SECRET_SECTIONS: [&str; 2] = ["data", "stringData"];

/// Whether an object is a Secret.
pub fn is_secret(object: &Node) -> bool {
    object.str_in(&["kind"]) == Some("Secret") && object.str_in(&["apiVersion"]).is_none_or(|api| api == "v1")
}

/// The text that `encoded` is the base64 of, if it is.
pub fn decoded(encoded: &str) -> Option<String> {
    String::from_utf8(BASE64_STANDARD.decode(encoded).ok()?).ok()
}

/// A Secret as the server stores it, with its `stringData` moved into `data`. Other objects stay as they are.
pub fn stored_form(object: &Node) -> Node {
    let mut stored = object.clone();
    let entries = object.get("stringData").and_then(|section| section.as_map()).filter(|_| is_secret(object));
    // What is not text is left for the server to refuse.
    let Some(entries) = entries.filter(|map| map.iter().all(|(_, node)| node.as_str().is_some())) else {
        return stored;
    };
    let mut data = object.get("data").and_then(|data| data.as_map()).cloned().unwrap_or_default();
    for (key, text) in entries.iter() {
        data.insert(key.clone(), BASE64_STANDARD.encode(text.as_str().unwrap_or("")));
    }
    if let Some(fields) = stored.as_map_mut() {
        fields.remove("stringData");
        fields.insert("data", data);
    }
    stored
}

#[cfg(test)]
mod tests {
    use cuechart_data::{json, yaml};

    use super::*;

    #[test]
    fn string_data_is_stored_as_data() {
        let secret =
            yaml::parse_text("{kind: Secret, data: {user: YWRtaW4=}, stringData: {pin: '1'}}").unwrap();
        assert_eq!(
            json::to_string(&stored_form(&secret)),
            r#"{"kind":"Secret","data":{"user":"YWRtaW4=","pin":"MQ=="}}"#
        );
    }
}
