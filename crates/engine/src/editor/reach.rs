//! What one value does: the fields that change with it, and the code that names it.

use cuechart_data::{Map, Node, Path, Step, Value};
use cuechart_helm::{Chart, Document, Rendered, UserValues};

use super::Location;
use crate::Source;
use crate::check::Run;

/// A longer list ends in a count.
const MOST_FIELDS: usize = 12;

/// The fields that differ when the value at `path` is another, as lines of Markdown.
pub fn fields(run: &Run<'_>, values: &UserValues, path: &[Step], choices: &[Node]) -> Vec<String> {
    let mut options = run.options.clone();
    (options.validate, options.skip_crds, options.render.skip_values_schema) = (false, true, true);
    let run = Run { options: &options, ..*run };
    let merged = run.source.merged_values(values).unwrap_or_default();
    let own = merged.at(path).cloned().unwrap_or_default();
    let mut altered = values.clone();
    let other = choices.iter().find(|choice| **choice != own).cloned().unwrap_or_else(|| another(&own));
    let (Some(()), Ok(before)) = (set(&mut altered.root, path, other), run.render(values)) else {
        return Vec::new();
    };
    let Ok(after) = run.render(&altered) else { return Vec::new() };

    let (before, after, mut lines) = (objects(&before), objects(&after), Vec::new());
    let name = |object: &Node| {
        [&["kind"][..], &["metadata", "name"]].map(|keys| object.str_in(keys).unwrap_or("")).join(" ")
    };
    for (key, object) in &before {
        match after.iter().find(|(other, _)| other == key) {
            Some((_, twin)) => differences(object, twin, &Path::default(), &mut |path| {
                lines.push(format!("`{path}` of {}", name(object)))
            }),
            None => lines.push(format!("whether there is {}", name(object))),
        }
    }
    let added = after.iter().filter(|(key, _)| before.iter().all(|(other, _)| other != key));
    lines.extend(added.map(|(_, object)| format!("whether there is {}", name(object))));
    let more = lines.len().saturating_sub(MOST_FIELDS);
    lines.truncate(MOST_FIELDS);
    lines.extend((more > 0).then(|| format!("{more} more")));
    lines
}

/// Each object by its file and its position there, since the value may be a part of its name.
fn objects(rendered: &Rendered) -> Vec<((&str, usize), &Node)> {
    let files = rendered.documents.chunk_by(|a, b| a.source == b.source);
    files
        .flat_map(|file| {
            file.iter()
                .flat_map(Document::objects)
                .enumerate()
                .map(|(at, object)| ((file[0].source.as_str(), at), object))
        })
        .collect()
}

fn another(own: &Node) -> Node {
    match &own.value {
        Value::Bool(flag) => (!flag).into(),
        Value::String(text) => format!("{text}x").into(),
        Value::Null => "x".into(),
        Value::Map(map) if map.is_empty() => Map::from_iter([("x", "x")]).into(),
        Value::Map(map) => {
            Map::from_iter(map.iter().map(|(key, inner)| {
                (key.clone(), if inner.is_null() { inner.clone() } else { another(inner) })
            }))
            .into()
        }
        Value::List(items) => items
            .iter()
            .cloned()
            .chain([items.last().cloned().unwrap_or_else(|| Map::new().into())])
            .collect::<Vec<_>>()
            .into(),
        number => (number.as_f64().unwrap_or_default() as i64).wrapping_add(1).into(),
    }
}

fn set(values: &mut Node, path: &[Step], value: Node) -> Option<()> {
    let mut node = values;
    for step in path {
        node = match step {
            Step::Key(key) => node.as_map_mut()?.get_or_insert_with(key, || Map::new().into()),
            Step::Index(at) => node.as_list_mut()?.get_mut(*at)?,
        };
    }
    *node = value;
    Some(())
}

fn differences(a: &Node, b: &Node, path: &Path, found: &mut impl FnMut(&Path)) {
    let absent = Node::default();
    match (&a.value, &b.value) {
        _ if a == b => {}
        (Value::Map(own), Value::Map(other))
            if own.keys().eq(other.keys()) || own.keys().chain(other.keys()).all(|key| key != "x") =>
        {
            for key in own.keys().chain(other.keys().filter(|key| !own.contains_key(key))) {
                differences(
                    own.get(key).unwrap_or(&absent),
                    other.get(key).unwrap_or(&absent),
                    &path.join(Step::Key(key.clone())),
                    found,
                );
            }
        }
        (Value::List(own), Value::List(other)) if own.len() == other.len() => {
            own.iter()
                .zip(other.iter())
                .enumerate()
                .for_each(|(at, (a, b))| differences(a, b, &path.join(Step::Index(at)), found));
        }
        _ => found(path),
    }
}

/// Where the code spells out `path`, or else the longest start of it that it does.
pub fn readers(source: &Source, path: &[Step]) -> Vec<Location> {
    let keys: Vec<&str> = path
        .iter()
        .map_while(|step| if let Step::Key(key) = step { Some(key.as_str()) } else { None })
        .collect();
    let naming = |keys: &[&str]| match source {
        Source::Chart(chart) => in_chart(chart, keys),
        Source::Package(package) => {
            let files = package.code_files().into_iter();
            files.flat_map(|file| places(&file, &format!("values.{}", keys.join(".")))).collect()
        }
    };
    (1..=keys.len())
        .rev()
        .map(|length| naming(&keys[..length]))
        .find(|found| !found.is_empty())
        .unwrap_or_default()
}

fn in_chart(chart: &Chart, keys: &[&str]) -> Vec<Location> {
    let Some((first, rest)) = keys.split_first() else { return Vec::new() };
    let spelt = format!("Values.{}", keys.join("."));
    let mut found: Vec<Location> =
        chart.templates.iter().flat_map(|file| places(&file.source, &spelt)).collect();
    let name = chart
        .metadata
        .dependencies
        .iter()
        .find(|one| one.key() == first)
        .map_or(*first, |one| one.name.as_str());
    for subchart in &chart.subcharts {
        match *first {
            "global" => found.extend(in_chart(subchart, keys)),
            _ if subchart.metadata.name == name => found.extend(in_chart(subchart, rest)),
            _ => {}
        }
    }
    found
}

fn places(file: &std::sync::Arc<cuechart_data::SourceFile>, spelt: &str) -> Vec<Location> {
    let ranges = file.text.match_indices(spelt).map(|(start, _)| start..start + spelt.len());
    let is_whole = |range: &std::ops::Range<usize>| {
        !file.text[range.end..].starts_with(|next: char| next.is_alphanumeric() || next == '_')
    };
    ranges.filter(is_whole).map(|range| (file.clone(), range)).collect()
}
