//! Sprig's encodings: base64, base32 and JSON.

use cuechart_data::Code;
use cuechart_data::go::decode_base64;
use cuechart_data::json;
use data_encoding::{BASE32, BASE64};

use crate::{Function, Numbers, Result, Value, bytes, function};

pub(super) const FUNCTIONS: &[Function] = &[
    function("b64enc", "s", |_, a| Ok(BASE64.encode(&bytes::from_text(a[0].text())).into())),
    // Sprig gives the complaint as the result.
    function("b64dec", "s", |_, a| {
        Ok(decode_base64(a[0].text()).map_or_else(Value::from, |data| bytes::to_text(&data).into()))
    }),
    function("b32enc", "s", |_, a| Ok(BASE32.encode(&bytes::from_text(a[0].text())).into())),
    function("b32dec", "s", |_, a| {
        Ok(match BASE32.decode(a[0].text().replace(['\r', '\n'], "").as_bytes()) {
            Ok(data) => bytes::to_text(&data).into(),
            Err(error) => format!("illegal base32 data at input byte {}", error.position).into(),
        })
    }),
    function("toJson mustToJson", "a", |_, a| to_json(&a[0], true, "")),
    function("toPrettyJson mustToPrettyJson", "a", |_, a| to_json(&a[0], true, "  ")),
    function("toRawJson mustToRawJson", "a", |_, a| to_json(&a[0], false, "")),
    function("fromJson", "s", |_, a| match json::parse(a[0].text()) {
        Ok(node) => Ok(Value::from_node(&node, &Numbers::Float)),
        Err(error) if error.code == Code::Limit => Err(error.into()),
        Err(_) => Ok(Value::Nil),
    }),
    function("mustFromJson", "s", |_, a| Ok(Value::from_node(&json::parse(a[0].text())?, &Numbers::Float))),
];

fn to_json(value: &Value, escape_html: bool, indent: &str) -> Result<Value> {
    Ok(json::write(&value.to_node()?.value, json::Format { sort_keys: true, escape_html, indent }).into())
}
