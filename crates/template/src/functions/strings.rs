//! Sprig's string functions. Positions count bytes, as in Go.

use cuechart_data::Str;
use cuechart_data::limits::gather;

use crate::work::check_length;
use crate::{Dict, Function, Result, Value, bail, bytes, format, function, strconv, types};

pub(super) const FUNCTIONS: &[Function] = &[
    function("hello", "", |_, _| Ok("Hello!".into())),
    function("toString", "a", |_, a| format::to_text(&a[0]).map(Value::from)),
    function("toStrings", "a", |_, a| texts(&a[0]).map(Value::strings)),
    function("trim", "s", |_, a| Ok(part_of(&a[0], a[0].text().trim()))),
    function("trimAll trimall", "ss", |_, a| {
        Ok(a[1].text().trim_matches(|c| a[0].text().contains(c)).into())
    }),
    function("trimPrefix", "ss", |_, a| {
        Ok(a[1].text().strip_prefix(a[0].text()).map_or(a[1].clone(), Value::from))
    }),
    function("trimSuffix", "ss", |_, a| {
        Ok(a[1].text().strip_suffix(a[0].text()).map_or(a[1].clone(), Value::from))
    }),
    function("nospace", "s", |_, a| Ok(a[0].text().replace(char::is_whitespace, "").into())),
    function("contains", "ss", |_, a| Ok(a[1].text().contains(a[0].text()).into())),
    function("hasPrefix", "ss", |_, a| Ok(a[1].text().starts_with(a[0].text()).into())),
    function("hasSuffix", "ss", |_, a| Ok(a[1].text().ends_with(a[0].text()).into())),
    function("replace", "sss", |_, a| {
        check_length(a[2].text().matches(a[0].text()).count().saturating_mul(a[1].text().len()))?;
        Ok(a[2].text().replace(a[0].text(), a[1].text()).into())
    }),
    function("repeat", "is", |_, a| repeat(a[1].text(), a[0].int()).map(Value::from)),
    function("indent", "is", |_, a| indent("", a[0].int(), a[1].text())),
    function("nindent", "is", |_, a| indent("\n", a[0].int(), a[1].text())),
    function("quote", "a*", |_, a| joined(a, |text, out| strconv::quote_into(out, text, '"', false))),
    function("squote", "a*", |_, a| joined(a, |text, out| out.extend(["'", text, "'"]))),
    function("cat", "a*", |_, a| joined(a, |text, out| out.push_str(text))),
    function("plural", "ssi", |_, a| Ok(a[usize::from(a[2].int() != 1)].clone())),
    function("trunc", "is", |_, a| {
        let data = bytes::from_text(a[1].text());
        let kept = usize::try_from(a[0].int().unsigned_abs()).unwrap_or(usize::MAX).min(data.len());
        Ok(match a[0].int() {
            _ if kept == data.len() => a[1].clone(),
            0.. => bytes::to_text(&data[..kept]).into(),
            _ => bytes::to_text(&data[data.len() - kept..]).into(),
        })
    }),
    function("substr", "iis", |_, a| {
        let data = bytes::from_text(a[2].text());
        let (start, end) = (a[0].int(), a[1].int());
        let to_the_end = start >= 0 && (end < 0 || end as usize > data.len());
        match data.get(start.max(0) as usize..if to_the_end { data.len() } else { end as usize }) {
            Some(part) => Ok(bytes::to_text(part).into()),
            None => bail!("{start} to {end} is out of range for text of {} bytes", data.len()),
        }
    }),
    function("abbrev", "is", |_, a| match a[0].int() {
        ..4 => Ok(a[1].clone()),
        width => Ok(bytes::to_text(&abbreviate(&bytes::from_text(a[1].text()), 0, width as usize)).into()),
    }),
    function("abbrevboth", "iis", |_, a| match (a[0].int(), a[1].int()) {
        (_, ..4) | (1.., ..7) => Ok(a[2].clone()),
        (left, width) => Ok(bytes::to_text(&abbreviate(
            &bytes::from_text(a[2].text()),
            left.max(0) as usize,
            width as usize,
        ))
        .into()),
    }),
    function("wrap", "is", |_, a| wrap(a[1].text(), a[0].int(), "\n", false)),
    function("wrapWith", "iss", |_, a| wrap(a[2].text(), a[0].int(), a[1].text(), true)),
    function("join", "sa", |_, a| {
        let texts = texts(&a[1])?;
        check_length(texts.iter().map(|text| text.len() + a[0].text().len()).sum())?;
        Ok(texts.join(a[0].text()).into())
    }),
    function("sortAlpha", "a", |_, a| {
        let mut texts =
            if matches!(a[0], Value::List(_)) { texts(&a[0])? } else { vec![format::to_text(&a[0])?] };
        texts.sort();
        Ok(Value::strings(texts))
    }),
    function("splitList", "ss", |_, a| split(a[1].text(), a[0].text(), usize::MAX).map(Value::strings)),
    function("split", "ss", |_, a| split(a[1].text(), a[0].text(), usize::MAX).map(numbered)),
    function("splitn", "sis", |_, a| {
        split(a[2].text(), a[0].text(), usize::try_from(a[1].int()).unwrap_or(usize::MAX)).map(numbered)
    }),
];

/// Shares the text where nothing was cut off.
fn part_of(whole: &Value, part: &str) -> Value {
    if part.len() == whole.text().len() { whole.clone() } else { part.into() }
}

/// The items of a list as text, without its nils. Anything else counts as a list of one.
pub(super) fn texts(value: &Value) -> Result<Vec<Str>> {
    let items = if let Value::List(list) = value { &list.items } else { std::slice::from_ref(value) };
    items.iter().filter(|item| !item.is_nil()).map(format::to_text).collect()
}

fn joined(values: &[Value], write: fn(&str, &mut String)) -> Result<Value> {
    let mut out = String::new();
    for (at, value) in values.iter().filter(|value| !value.is_nil()).enumerate() {
        out.push_str(if at > 0 { " " } else { "" });
        write(&format::to_text(value)?, &mut out);
    }
    Ok(out.into())
}

fn repeat(text: &str, count: i64) -> Result<String> {
    let Ok(count) = usize::try_from(count) else { bail!("cannot repeat text {count} times") };
    check_length(text.len().saturating_mul(count))?;
    Ok(text.repeat(count))
}

fn indent(prefix: &str, width: i64, text: &str) -> Result<Value> {
    let margin = repeat(" ", width)?;
    let lines = memchr::memchr_iter(b'\n', text.as_bytes()).count() + 1;
    let length = margin.len().saturating_mul(lines).saturating_add(prefix.len() + text.len());
    check_length(length)?;
    let mut out = String::with_capacity(length);
    out.extend([prefix, &margin]);
    let mut start = 0;
    for end in memchr::memchr_iter(b'\n', text.as_bytes()) {
        out.extend([&text[start..=end], &margin]);
        start = end + 1;
    }
    out.push_str(&text[start..]);
    Ok(out.into())
}

/// At most `width` bytes that include the one at `offset`, with dots where text is left out.
fn abbreviate(data: &[u8], offset: usize, width: usize) -> Vec<u8> {
    if data.len() <= width {
        return data.to_vec();
    }
    let room = width - 3;
    match offset.min(data.len() - room) {
        ..=4 => [&data[..room], b"..."].concat(),
        offset if offset + room < data.len() => [&b"..."[..], &abbreviate(&data[offset..], 0, room)].concat(),
        _ => [b"...", &data[data.len() - room..]].concat(),
    }
}

fn wrap(text: &str, width: i64, line_break: &str, breaks_words: bool) -> Result<Value> {
    let width = width.max(1) as usize;
    let line_break = if line_break.is_empty() { "\n" } else { line_break };
    let data = bytes::from_text(text);
    let (mut rest, mut out) = (&data[..], Vec::new());
    while rest.len() > width {
        if rest[0] == b' ' {
            rest = &rest[1..];
            continue;
        }
        let (end, next) = match memchr::memrchr(b' ', &rest[..=width]) {
            Some(space) => (space, space + 1),
            None if breaks_words => (width, width),
            None => match memchr::memchr(b' ', &rest[width..]) {
                Some(space) => (width + space, width + space + 1),
                None => break,
            },
        };
        out.extend_from_slice(&rest[..end]);
        out.extend_from_slice(line_break.as_bytes());
        check_length(out.len())?;
        rest = &rest[next..];
    }
    out.extend_from_slice(rest);
    Ok(bytes::to_text(&out).into())
}

/// Go's `SplitN`, in which an empty separator splits between characters.
fn split<'t>(text: &'t str, separator: &str, most: usize) -> Result<Vec<&'t str>> {
    if !separator.is_empty() {
        return Ok(gather(text.splitn(most, separator))?);
    }
    let starts = gather(text.char_indices().map(|(at, _)| at).take(most))?;
    let ends = starts.iter().copied().skip(1).chain([text.len()]);
    Ok(starts.iter().zip(ends).map(|(&start, end)| &text[start..end]).collect())
}

fn numbered(parts: Vec<&str>) -> Value {
    let dict: Dict = parts.into_iter().enumerate().map(|(at, part)| (format!("_{at}"), part)).collect();
    dict.with_type(&types::STRING_DICT).into()
}
