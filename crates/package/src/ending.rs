//! What data loses on its way through `toYaml` and `fromYaml`.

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
