//! The values of one of helm-unittest's tests.

use cuechart_data::limits::ENTRIES;
use cuechart_data::yaml::Reader;
use cuechart_data::{Diagnostic, Entry, Map, Node, SourceMap, Step};
use cuechart_helm::UserValues;

use super::Suites;
use super::fields::invalid;
use super::files::beside;
use super::suite::{Test, documents};

/// `suite` is the path of its file.
pub fn of(test: &Test, suite: &str, suites: &Suites, sources: &SourceMap) -> Result<UserValues, Diagnostic> {
    let mut values = UserValues::default();
    for path in &test.files {
        let name =
            path.as_str().ok_or_else(|| invalid("`values` must hold the paths of files", path.span))?;
        let file = beside(suite, name)
            .and_then(|path| suites.text(&path, sources))
            .map_err(|error| error.at(path.span))?;
        values.add(documents(Reader::new(&file))?.into_iter().next().unwrap_or_default())?;
    }
    for entry in test.sets.iter().filter_map(|set| set.as_map()).flat_map(Map::entries) {
        let steps = steps(&entry.key).filter(|steps| matches!(steps.first(), Some(Step::Key(_))));
        let steps = steps.ok_or_else(|| invalid("this is no path such as a.b[0].[c.d]", entry.key_span))?;
        let wrap = |node: Node, step: Step| match step {
            Step::Key(key) => {
                let mut map = Map::new();
                map.insert_entry(Entry { key, key_span: entry.key_span, node });
                Ok(Node::new(map, entry.key_span))
            }
            Step::Index(index) => ENTRIES.check(index, "the index is too large").map(|()| {
                Node::new(
                    vec![Node::default(); index].into_iter().chain([node]).collect::<Vec<_>>(),
                    entry.key_span,
                )
            }),
        };
        values.add(
            steps
                .into_iter()
                .rev()
                .try_fold(entry.node.clone(), wrap)
                .map_err(|error| error.at(entry.key_span))?,
        )?;
    }
    Ok(values)
}

/// Brackets hold an index after a key, and after a dot a key that has dots of its own.
fn steps(mut path: &str) -> Option<Vec<Step>> {
    let mut steps = Vec::new();
    loop {
        let (key, mut rest) = match path.strip_prefix('[') {
            Some(inner) => inner.split_once(']')?,
            None => path.split_at(path.find(['.', '[']).unwrap_or(path.len())),
        };
        steps.push(Step::Key(Some(key).filter(|key| !key.is_empty())?.into()));
        while let Some((index, after)) = rest.strip_prefix('[').and_then(|inner| inner.split_once(']')) {
            steps.push(Step::Index(index.parse().ok()?));
            rest = after;
        }
        if rest.is_empty() {
            return Some(steps);
        }
        path = rest.strip_prefix('.')?;
    }
}

#[test]
fn a_path_has_keys_indexes_and_keys_with_dots() {
    let shown = |path: &str| steps(path).map(|steps| cuechart_data::Path(steps).to_string());
    assert_eq!(shown("a.b[1][0].[c.d/e].f").unwrap(), r#"a.b[1][0]["c.d/e"].f"#);
    assert_eq!(["", "a.", "a[x]", "a[1]b", "[a"].map(shown), [const { None }; 5]);
}
