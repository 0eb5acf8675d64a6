//! A release's `integers`: the values that templates get as `--set` would give them.
//!
//! Helm reads every number of a values file as a float, so `123456789012` prints as `1.23456789012e+11`. A
//! stack's `values` act the same. Only `--set` gives an integer.

use cuechart_data::{Code, Diagnostic, FileId, Node, Path, SourceMap, Span, Step, Value};
use cuechart_helm::{SetKind, UserValues};

/// The paths that the field `integers` lists.
pub(super) fn paths(fields: &Node) -> Result<Vec<Path>, Diagnostic> {
    let listed = fields.get("integers").and_then(|list| list.as_list()).unwrap_or_default();
    listed.iter().map(|written| path(written.as_str().unwrap_or(""), written.span)).collect()
}

/// The path of a value, which is written at `span`.
pub(super) fn path(text: &str, span: Span) -> Result<Path, Diagnostic> {
    parse(text).ok_or_else(|| {
        Diagnostic::error(Code::InvalidStack, "this is not the path of a value")
            .at(span)
            .with_help("write it as for --set: a.b, c[0] or d[\"e.f\"]")
    })
}

/// Lets the parser of `--set` build the path, and follows it.
fn parse(text: &str) -> Option<Path> {
    let mut built = UserValues::default();
    built.set(SetKind::Typed, &format!("{text}=0"), &SourceMap::new()).ok()?;
    let (mut steps, mut node) = (Vec::new(), &built.root);
    loop {
        let step = match &node.value {
            Value::Map(map) if map.len() == 1 => Step::Key(map.keys().next()?.clone()),
            Value::List(items) => Step::Index(items.len().checked_sub(1)?),
            Value::Int(0) => return Some(Path(steps)),
            _ => return None,
        };
        node = node.at(std::slice::from_ref(&step))?;
        steps.push(step);
    }
}

pub(crate) fn at_mut<'n>(node: &'n mut Node, path: &Path) -> Option<&'n mut Node> {
    path.0.iter().try_fold(node, |node, step| match step {
        Step::Key(key) => node.as_map_mut()?.get_mut(key),
        Step::Index(index) => node.as_list_mut()?.get_mut(*index),
    })
}

/// Makes the whole numbers at `paths` integers. `written` has the same values with all their digits.
pub(super) fn mark(values: &mut UserValues, written: &Node, paths: &[Path], sources: &SourceMap) {
    // Templates tell such an integer by its file. A second copy of the file leaves it at the user's line.
    let mut copies: Vec<(FileId, FileId)> = Vec::new();
    for path in paths {
        let Some(node) = at_mut(&mut values.root, path) else { continue };
        let whole = written.at(&path.0).filter(|whole| whole.as_f64() == node.as_f64()).unwrap_or(node);
        let Value::Int(number) = whole.value else { continue };
        let known = copies.iter().find(|(original, _)| *original == node.span.file).map(|(_, copy)| *copy);
        let copy = known.unwrap_or_else(|| match sources.get(node.span.file) {
            Some(file) => sources.add(file.name.clone(), file.text.as_str()).id,
            None => sources.add("integers", "").id,
        });
        copies.extend(known.is_none().then_some((node.span.file, copy)));
        *node = Node::new(number, Span { file: copy, ..node.span });
    }
    values.flags.extend(copies.into_iter().map(|(_, copy)| copy));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_are_those_of_set() {
        let expected = Path(vec!["a.b".into(), Step::Index(2), "c".into()]);
        assert_eq!(parse(r"a\.b[2].c").as_ref(), Some(&expected));
        assert_eq!(parse(r#"["a.b"][2].c"#).as_ref(), Some(&expected));
        for wrong in ["", "a[", "a=1,b", "a=b"] {
            assert_eq!(parse(wrong), None, "{wrong}");
        }
    }
}
