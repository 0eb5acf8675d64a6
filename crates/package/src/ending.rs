//! What the last text in data loses when the end of its YAML is cut.

use cuechart_data::{Node, Value, yaml};

use crate::data::any_below;

/// Whether some text in `data` ends in a line break.
pub(crate) fn has_open_line(data: &Node) -> bool {
    any_below(data, &|inner: &Value| inner.as_str().is_some_and(|text| text.ends_with('\n')))
}

/// `toYaml` drops the last line break of its result, which may be that of the last text in `data`. If so, this is what
/// `fromYaml` then reads.
pub(crate) fn shortened(data: &Node) -> Option<Node> {
    let text = has_open_line(data).then(|| yaml::to_helm_string(data))?;
    let [whole, cut] = [&text[..], text.strip_suffix('\n')?].map(|text| crate::twins::parse(text, data).ok());
    cut.filter(|cut| Some(cut) != whole.as_ref())
}

/// Whether some text in `data` ends in white space other than one line break.
pub fn has_margin(data: &Node) -> bool {
    let is_loose = |text: &str| text.strip_suffix('\n').unwrap_or(text).ends_with(char::is_whitespace);
    any_below(data, &|inner: &Value| inner.as_str().is_some_and(is_loose))
}

/// Whether `data` changes if it comes last before a `---`, where Helm trims white space.
pub(crate) fn is_trimmed(data: &Node) -> bool {
    let text = yaml::to_helm_string(data);
    let [whole, cut] =
        [&text, &format!("{}\n", text.trim_end())].map(|text| crate::twins::parse(text, data).ok());
    whole != cut
}
