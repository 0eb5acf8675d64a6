//! Sprig's regular expressions.

use std::rc::Rc;

use cuechart_data::limits::gather;
use cuechart_data::regex::{self, Regex};

use crate::work::{check_count, spend};
use crate::{Function, Result, Value, function, types};

pub(super) const FUNCTIONS: &[Function] = &[
    function("regexMatch", "ss", |_, a| {
        Ok(compile(a[0].text()).is_ok_and(|regex| regex.is_match(a[1].text())).into())
    }),
    function("mustRegexMatch", "ss", |_, a| Ok(compile(a[0].text())?.is_match(a[1].text()).into())),
    function("regexFind mustRegexFind", "ss", |_, a| {
        Ok(compile(a[0].text())?.find(a[1].text()).map_or("", |found| found.as_str()).into())
    }),
    function("regexFindAll mustRegexFindAll", "ssi", |_, a| {
        let regex = compile(a[0].text())?;
        let matches = regex.find_iter(a[1].text()).take(limit(&a[2])).map(|found| found.as_str());
        Ok(strings_or_nil(gather(matches)?))
    }),
    function("regexReplaceAll mustRegexReplaceAll", "sss", |_, a| replace(a, false)),
    function("regexReplaceAllLiteral mustRegexReplaceAllLiteral", "sss", |_, a| replace(a, true)),
    function("regexSplit mustRegexSplit", "ssi", |_, a| split(a[0].text(), a[1].text(), limit(&a[2]))),
    function("regexQuoteMeta", "s", |_, a| Ok(regex::quote(a[0].text()).into())),
];

fn compile(pattern: &str) -> Result<Rc<Regex>> {
    spend(regex::steps_to_compile(pattern))?;
    Ok(regex::compile(pattern)?)
}

fn limit(count: &Value) -> usize {
    usize::try_from(count.int()).unwrap_or(usize::MAX)
}

fn strings_or_nil(parts: Vec<&str>) -> Value {
    if parts.is_empty() { Value::typed_list(&types::NIL_STRINGS, []) } else { Value::strings(parts) }
}

fn replace(arguments: &[Value], is_literal: bool) -> Result<Value> {
    let regex = compile(arguments[0].text())?;
    Ok(regex::replace_all(&regex, arguments[1].text(), arguments[2].text(), is_literal)?.into())
}

fn split(pattern: &str, text: &str, most: usize) -> Result<Value> {
    let regex = compile(pattern)?;
    if most == 0 {
        return Ok(strings_or_nil(Vec::new()));
    }
    if text.is_empty() && !pattern.is_empty() {
        return Ok(Value::strings([""]));
    }
    let (mut parts, mut start, mut end) = (Vec::new(), 0, 0);
    for found in regex.find_iter(text) {
        if parts.len() + 1 >= most {
            break;
        }
        end = found.start();
        if found.end() != 0 {
            parts.push(&text[start..end]);
        }
        check_count(parts.len() as u128)?;
        start = found.end();
    }
    if end != text.len() {
        parts.push(&text[start..]);
    }
    Ok(Value::strings(parts))
}
