//! Sprig's functions on paths and URLs.

use std::fmt::Write;

use crate::{Dict, Function, Result, Value, bail, bytes, function};

pub(super) const FUNCTIONS: &[Function] = &[
    function("base osBase", "s", |_, a| {
        Ok(match a[0].text().trim_end_matches('/').rsplit('/').next() {
            _ if a[0].text().is_empty() => ".",
            Some("") | None => "/",
            Some(name) => name,
        }
        .into())
    }),
    function("dir osDir", "s", |_, a| {
        Ok(clean(&a[0].text()[..a[0].text().rfind('/').map_or(0, |at| at + 1)]).into())
    }),
    function("clean osClean", "s", |_, a| Ok(clean(a[0].text()).into())),
    function("ext osExt", "s", |_, a| {
        let name = a[0].text().rsplit('/').next().unwrap_or("");
        Ok(name.rfind('.').map_or("", |at| &name[at..]).into())
    }),
    function("isAbs osIsAbs", "s", |_, a| Ok(a[0].text().starts_with('/').into())),
    function("urlParse", "s", |_, a| Ok(parse_url(a[0].text())?.into())),
    function("urlJoin", "m", |_, a| join_url(a[0].dict()?)),
    // Rendering never uses the network; Helm too gives nothing unless told to resolve names.
    function("getHostByName", "s", |_, _| Ok("".into())),
];

fn clean(path: &str) -> String {
    let is_rooted = path.starts_with('/');
    let mut parts: Vec<&str> = Vec::new();
    for part in path.split('/') {
        match part {
            "" | "." => {}
            ".." if is_rooted || parts.last().is_some_and(|last| *last != "..") => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    match parts.join("/") {
        joined if is_rooted => format!("/{joined}"),
        joined if joined.is_empty() => ".".into(),
        joined => joined,
    }
}

/// Percent-encodes all but unreserved characters and those `kept`.
pub(super) fn escape(text: &str, kept: &[u8], space_as_plus: bool) -> String {
    let mut out = String::with_capacity(text.len());
    for &byte in bytes::from_text(text).iter() {
        if byte.is_ascii_alphanumeric() || b"-_.~".contains(&byte) || kept.contains(&byte) {
            out.push(byte.into());
        } else if byte == b' ' && space_as_plus {
            out.push('+');
        } else {
            let _ = write!(out, "%{byte:02X}");
        }
    }
    out
}

fn unescape(text: &str) -> Result<String> {
    let mut parts = text.split('%');
    let mut data = parts.next().unwrap_or("").as_bytes().to_vec();
    for part in parts {
        let digits = part.get(..2).filter(|digits| digits.bytes().all(|byte| byte.is_ascii_hexdigit()));
        let Some(byte) = digits.and_then(|digits| u8::from_str_radix(digits, 16).ok()) else {
            bail!("the URL has a `%` without two hexadecimal digits");
        };
        data.push(byte);
        data.extend_from_slice(&part.as_bytes()[2..]);
    }
    Ok(bytes::to_text(&data).into_owned())
}

fn normal_userinfo(userinfo: &str) -> Result<String> {
    let parts = userinfo.splitn(2, ':').map(|part| Ok(escape(&unescape(part)?, b"$&+,;=", false)));
    Ok(parts.collect::<Result<Vec<_>>>()?.join(":"))
}

/// The parts of a URL, as `urlParse` names them. Go's `net/url` takes relative references and normalises next to
/// nothing.
pub fn parse_url(url: &str) -> Result<Dict> {
    if url.starts_with(':') || url.contains(|c: char| c.is_ascii_control()) {
        bail!("the URL has no scheme before its colon, or has a control character");
    }
    let (rest, fragment) = url.split_once('#').unwrap_or((url, ""));
    let (rest, query) = rest.split_once('?').unwrap_or((rest, ""));
    let is_scheme = |text: &str| {
        text.starts_with(|c: char| c.is_ascii_alphabetic())
            && text.chars().all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c))
    };
    let (scheme, rest) = rest.split_once(':').filter(|(scheme, _)| is_scheme(scheme)).unwrap_or(("", rest));
    let (opaque, authority, path) = match rest.strip_prefix("//") {
        Some(rest) => {
            let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
            ("", authority, path)
        }
        None if !scheme.is_empty() && !rest.starts_with('/') => (rest, "", ""),
        None if rest.split('/').next().is_some_and(|first| first.contains(':')) => {
            bail!("the URL has a colon in its first segment, but no scheme");
        }
        None => ("", "", rest),
    };
    let (userinfo, host) = authority.rsplit_once('@').unwrap_or(("", authority));
    let (hostname, port) = host.rsplit_once(':').filter(|_| !host.ends_with(']')).unwrap_or((host, ""));
    if !port.bytes().all(|byte| byte.is_ascii_digit()) || host.contains([' ', '{', '}', '|', '\\', '^', '`'])
    {
        bail!("the URL has an invalid host or port");
    }
    let parts = [
        ("scheme", scheme.to_ascii_lowercase()),
        ("host", host.into()),
        ("hostname", hostname.trim_start_matches('[').trim_end_matches(']').into()),
        ("path", unescape(path)?),
        ("query", query.into()),
        ("opaque", opaque.into()),
        ("fragment", unescape(fragment)?),
        ("userinfo", normal_userinfo(userinfo)?),
    ];
    Ok(parts.into_iter().collect())
}

fn join_url(parts: &Dict) -> Result<Value> {
    let part = |name: &str| match parts.get(name) {
        None => Ok(String::new()),
        Some(Value::String(text)) => Ok(text.to_string()),
        Some(other) => bail!("the {name} of a URL must be a string, but is {}", other.describe()),
    };
    let marked = |before: &str, text: String, after: &str| {
        if text.is_empty() { text } else { [before, &text, after].concat() }
    };
    let (host, path) = (part("host")?, escape(&part("path")?, b"$&+,/:;=@", false));
    let authority = marked("", normal_userinfo(&part("userinfo")?)?, "@") + &host;
    let mut url = marked("", part("scheme")?, ":");
    match part("opaque")? {
        opaque if !opaque.is_empty() => url += &opaque,
        _ => {
            let has_slashes = !(authority.is_empty() && (url.is_empty() || path.is_empty()));
            let needs_root = !host.is_empty() && !path.is_empty() && !path.starts_with('/');
            url.extend([
                if has_slashes { "//" } else { "" },
                &authority,
                if needs_root { "/" } else { "" },
                &path,
            ]);
        }
    }
    url += &marked("?", part("query")?, "");
    url += &marked("#", escape(&part("fragment")?, b"$&+,/:;=?@!()*", false), "");
    Ok(url.into())
}
