//! Functions on strings and numbers.

use super::{Arguments, Called, Cause, Value};

/// The longest text that one call may make.
const LONGEST: usize = 16 << 20;

pub(super) fn call(name: &str, arguments: &Arguments<'_>) -> Called {
    let (text, number) = (|at| arguments.text(at), |at| arguments.at(at)?.number());
    let numbers = || arguments.0.iter().map(Value::number).collect::<Result<Vec<_>, _>>();
    Ok(Some(match name {
        "tostring" | "tonumber" | "tobool" if *arguments.at(0)? == Value::Null => Value::Null,
        "tostring" => text(0)?.into(),
        "tonumber" => arguments.at(0)?.to_number()?,
        "tobool" => arguments.at(0)?.flag()?.into(),
        "lower" => text(0)?.to_lowercase().into(),
        "upper" => text(0)?.to_uppercase().into(),
        "title" => {
            let mut starts_word = true;
            let capitalise = |c: char| {
                let is_first = std::mem::replace(&mut starts_word, !c.is_alphanumeric() && c != '_');
                if is_first { c.to_uppercase().collect() } else { c.to_string() }
            };
            text(0)?.chars().map(capitalise).collect::<String>().into()
        }
        "trimspace" => text(0)?.trim().into(),
        "chomp" => text(0)?.trim_end_matches(['\r', '\n']).into(),
        "trim" => text(0)?.trim_matches(&text(1)?.chars().collect::<Vec<_>>()[..]).into(),
        "trimprefix" => text(0)?.strip_prefix(&text(1)?).map_or(text(0)?, String::from).into(),
        "trimsuffix" => text(0)?.strip_suffix(&text(1)?).map_or(text(0)?, String::from).into(),
        "startswith" => text(0)?.starts_with(&text(1)?).into(),
        "endswith" => text(0)?.ends_with(&text(1)?).into(),
        "strcontains" => text(0)?.contains(&text(1)?).into(),
        "basename" => text(0)?.trim_end_matches('/').rsplit('/').next().unwrap_or("").into(),
        "dirname" => match text(0)?.rsplit_once('/') {
            Some(("", _)) => "/".into(),
            Some((folder, _)) => folder.into(),
            None => ".".into(),
        },
        "split" if text(0)?.is_empty() => text(1)?.chars().map(String::from).collect(),
        "split" => text(1)?.split(&text(0)?).collect(),
        "join" => {
            let separator = text(0)?;
            let items = arguments.0[1..].iter().map(Value::items).collect::<Result<Vec<_>, _>>()?.concat();
            check_length(separator.len(), items.len())?;
            items.iter().map(Value::text).collect::<Result<Vec<_>, _>>()?.join(&separator).into()
        }
        "indent" => {
            let (width, text) = (arguments.at(0)?.index()?, text(1)?);
            check_length(width, text.matches('\n').count() + 1)?;
            text.replace('\n', &format!("\n{}", " ".repeat(width))).into()
        }
        "substr" => {
            let (chars, start, length) = (text(0)?.chars().collect::<Vec<_>>(), number(1)?, number(2)?);
            let start = if start < 0.0 { chars.len() as f64 + start } else { start };
            chars
                .iter()
                .skip(start as usize)
                .take(if length < 0.0 { usize::MAX } else { length as usize })
                .collect::<String>()
                .into()
        }
        "replace" => {
            let (subject, old, new) = (text(0)?, text(1)?, text(2)?);
            let matcher =
                old.strip_prefix('/').and_then(|rest| rest.strip_suffix('/')).map(pattern).transpose()?;
            check_length(
                new.len(),
                matcher.as_ref().map_or(subject.matches(&old).count(), |one| one.find_iter(&subject).count()),
            )?;
            matcher
                .map_or_else(|| subject.replace(&old, &new), |one| one.replace_all(&subject, &new).into())
                .into()
        }
        "regex" => matches(&text(0)?, &text(1)?)?.into_iter().next().ok_or("the pattern does not match")?,
        "regexall" => Value::List(matches(&text(0)?, &text(1)?)?),
        "format" => format(&text(0)?, &arguments.0[1..])?.into(),
        "formatlist" => {
            let (layout, rest) = (text(0)?, &arguments.0[1..]);
            let count = rest.iter().filter_map(|value| value.items().ok()).map(<[_]>::len).min().unwrap_or(1);
            let row = |at: usize| {
                rest.iter()
                    .map(|value| value.items().map_or(value, |items| &items[at]).clone())
                    .collect::<Vec<_>>()
            };
            (0..count).map(|at| format(&layout, &row(at))).collect::<Result<Value, _>>()?
        }
        "min" => Value::Number(numbers()?.into_iter().reduce(f64::min).ok_or("an argument is missing")?),
        "max" => Value::Number(numbers()?.into_iter().reduce(f64::max).ok_or("an argument is missing")?),
        "abs" => Value::Number(number(0)?.abs()),
        "ceil" => Value::Number(number(0)?.ceil()),
        "floor" => Value::Number(number(0)?.floor()),
        _ => return Ok(None),
    }))
}

fn check_length(each: usize, count: usize) -> Result<(), Cause> {
    if each.saturating_mul(count) > LONGEST {
        Err(format!("the result is longer than {} MiB", LONGEST >> 20))
    } else {
        Ok(())
    }
}

fn pattern(source: &str) -> Result<std::rc::Rc<regex::Regex>, Cause> {
    cuechart_data::regex::compile(source).map_err(|error| error.message.clone())
}

/// Each match: its text, or a list of its groups, or a map of them if they have names.
fn matches(source: &str, text: &str) -> Result<Vec<Value>, Cause> {
    let pattern = pattern(source)?;
    let value = |found: Option<regex::Match<'_>>| found.map_or(Value::Null, |found| found.as_str().into());
    let each = pattern.captures_iter(text).map(|groups| match pattern.capture_names().flatten().count() {
        _ if groups.len() == 1 => value(groups.get(0)),
        0 => groups.iter().skip(1).map(value).collect(),
        _ => Value::Map(
            pattern.capture_names().flatten().map(|name| (name.into(), value(groups.name(name)))).collect(),
        ),
    });
    Ok(each.collect())
}

/// The verbs `s`, `v`, `d`, `f`, `t` and `q`, with a width and a precision.
fn format(layout: &str, values: &[Value]) -> Result<String, Cause> {
    let (mut result, mut rest, mut values) = (String::new(), layout, values.iter());
    while let Some((before, after)) = rest.split_once('%') {
        let (options, after) = after.split_at(
            after.find(|c: char| !c.is_ascii_digit() && !".-".contains(c)).ok_or("the format ends early")?,
        );
        let mut chars = after.chars();
        let (width, precision) = options
            .split_once('.')
            .map_or((options, None), |(width, digits)| (width, digits.parse::<u8>().ok()));
        let mut next = || values.next().ok_or("an argument is missing");
        let text = match chars.next() {
            Some('%') => "%".into(),
            Some('s') => next()?.text()?.chars().take(precision.map_or(usize::MAX, usize::from)).collect(),
            Some('v' | 'd' | 't') => next().map(|value| {
                value.text().unwrap_or_else(|_| cuechart_data::json::to_go_string(&value.to_node()))
            })?,
            Some('q') => cuechart_data::json::to_go_string(&next()?.text()?.into()),
            Some('f') => format!("{:.*}", usize::from(precision.unwrap_or(6)), next()?.number()?),
            _ => return Err("the format has a verb that is not evaluated".into()),
        };
        let size = usize::from(width.trim_start_matches('-').parse::<u8>().unwrap_or(0));
        result += before;
        result += &match width.chars().next() {
            Some('-') => format!("{text:<size$}"),
            Some('0') => format!("{text:0>size$}"),
            _ => format!("{text:>size$}"),
        };
        rest = chars.as_str();
    }
    Ok(result + rest)
}
