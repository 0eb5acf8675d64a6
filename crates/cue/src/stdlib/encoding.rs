//! The `encoding` packages.

use std::fmt::Write;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use cuechart_data::{Code, Diagnostic, FileId};

use super::call::{Builtin, Call, function, validator};
use crate::codec::{Input, json, toml, yaml};
use crate::eval::error::Res;
use crate::eval::export::Exact;
use crate::eval::ir::Expr;
use crate::eval::session::Session;
use crate::eval::value::{Kinds, Val};

pub(super) static JSON: &[Builtin] = &[
    function("json.Marshal", 1, |c| c.give(json::write(&c.data(0)?, None))),
    function("json.MarshalStream", 1, |c| {
        c.give(stream(c)?.iter().map(|one| json::write(one, None) + "\n").collect::<String>())
    }),
    function("json.Unmarshal", 1, |c| c.give(one_json(c)?)),
    function("json.UnmarshalStream", 1, |c| c.give(decode(c, json::read)?)),
    validator("json.Valid", 1, Kinds::TEXT, |c| c.give(json::count(input(&c.text(0)?)) == Ok(1))),
    validator("json.Validate", 2, Kinds::TEXT, |c| c.conform(one_json(c)?, c.conjunct(1)).and(c.give(true))),
    function("json.Compact", 1, |c| reformat(c, None)),
    function("json.Indent", 3, |c| reformat(c, Some((c.str(1)?, c.str(2)?)))),
    function("json.HTMLEscape", 1, |c| {
        let escape = |one: char| {
            if "<>&\u{2028}\u{2029}".contains(one) { format!("\\u{:04x}", one as u32) } else { one.into() }
        };
        c.give(c.text(0)?.chars().map(escape).collect::<String>())
    }),
];

pub(super) static YAML: &[Builtin] = &[
    function("yaml.Marshal", 1, |c| c.give(yaml::write(&c.data(0)?))),
    function("yaml.MarshalStream", 1, |c| {
        c.give(stream(c)?.iter().map(yaml::write).collect::<Vec<_>>().join("---\n"))
    }),
    function("yaml.Unmarshal", 1, |c| match decode(c, yaml::read)? {
        documents if documents.len() > 1 => c.fail("expected one document; use yaml.UnmarshalStream"),
        documents => documents.first().map_or(Ok(Val::Null), |only| c.give(*only)),
    }),
    function("yaml.UnmarshalStream", 1, |c| match decode(c, yaml::read)? {
        documents if documents.is_empty() => c.give(vec![Val::Null]),
        documents => c.give(documents),
    }),
    validator("yaml.Validate", 2, Kinds::TEXT, |c| {
        for document in decode(c, yaml::read)? {
            let complete =
                c.conform(document, c.conjunct(1)).and_then(|unified| c.session.export::<()>(unified));
            complete.map_err(|error| c.session.harden(error))?;
        }
        c.give(true)
    }),
    validator("yaml.ValidatePartial", 2, Kinds::TEXT, |c| {
        let mut failures = decode(c, yaml::read)?
            .into_iter()
            .filter_map(|document| c.conform(document, c.conjunct(1)).err());
        failures.find(|error| error.is_wrong()).map_or(c.give(true), Err)
    }),
];

pub(super) static TOML: &[Builtin] = &[
    function("toml.Marshal", 1, |c| c.give(c.check(toml::write(&c.data(0)?))?)),
    function("toml.Unmarshal", 1, |c| c.give(decode(c, toml::read)?)),
];

pub(super) static BASE64: &[Builtin] = &[
    function("base64.Encode", 2, |c| standard(c).and_then(|()| c.give(STANDARD.encode(c.bytes(1)?)))),
    function("base64.Decode", 2, |c| {
        standard(c)?;
        c.give(&c.check(cuechart_data::go::decode_base64(c.str(1)?))?[..])
    }),
    function("base64.EncodedLen", 2, |c| {
        standard(c).and_then(|()| c.give((c.int(1)?.saturating_add(2) / 3).saturating_mul(4)))
    }),
    function("base64.DecodedLen", 2, |c| standard(c).and_then(|()| c.give(c.int(1)? / 4 * 3))),
];

pub(super) static HEX: &[Builtin] = &[
    function("hex.Encode", 1, |c| c.give(hex::encode(c.bytes(0)?))),
    function("hex.Decode", 1, |c| c.give(&c.check(hex::decode(c.str(0)?))?[..])),
    function("hex.EncodedLen", 1, |c| c.give(c.int(0)?.saturating_mul(2))),
    function("hex.DecodedLen", 1, |c| c.give(c.int(0)? / 2)),
    function("hex.Dump", 1, |c| {
        let mut out = String::new();
        for (line, bytes) in c.bytes(0)?.chunks(16).enumerate() {
            let cell = |(at, byte): (usize, &u8)| format!("{byte:02x} {}", if at == 7 { " " } else { "" });
            let cells: String = bytes.iter().enumerate().map(cell).collect();
            let text: String = bytes
                .iter()
                .map(|&byte| if matches!(byte, b' '..=b'~') { byte as char } else { '.' })
                .collect();
            let _ = writeln!(out, "{:08x}  {cells:50}|{text}|", line * 16);
        }
        c.give(out)
    }),
];

fn standard<'a>(call: &Call<'_, 'a>) -> Res<'a, ()> {
    call.typed(0, Kinds::NULL).map(drop)
}

fn input(text: &str) -> Input<'_> {
    Input { text, file: FileId::NONE }
}

fn decode<'a, T>(
    call: &Call<'_, 'a>,
    read: fn(&Session<'a>, Input<'_>) -> Result<T, Diagnostic>,
) -> Res<'a, T> {
    let text = call.text(0)?;
    let result = read(call.session, input(&text));
    if let Err(error) = &result
        && error.code == Code::Limit
    {
        call.session.within_limits::<()>(Err(error.clone()), call.span)?;
    }
    call.check(result)
}

fn one_json<'a>(call: &Call<'_, 'a>) -> Res<'a, &'a Expr<'a>> {
    match decode(call, json::read)?[..] {
        [only] => Ok(only),
        _ => call.fail("invalid JSON: expected exactly one value"),
    }
}

fn reformat<'a>(call: &Call<'_, 'a>, layout: Option<(&str, &str)>) -> Res<'a, Val<'a>> {
    one_json(call)?;
    call.give(call.session.within_limits(json::reformat(&call.text(0)?, layout), call.span)?)
}

fn stream<'a>(call: &Call<'_, 'a>) -> Res<'a, Vec<Exact<'a>>> {
    call.list(0)?.iter().map(|document| call.session.export(document)).collect()
}
