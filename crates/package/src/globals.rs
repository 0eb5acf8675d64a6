//! Helm copies the globals only two levels deep, so a chart and its subcharts share the maps below that.
//!
//! A converted package has such maps among its defaults as Helm fills them. Where only the user brings one, what the
//! subcharts have at the same place is added here.

use cuechart_cue::{Kinds, Value};
use cuechart_data::{Code, Diagnostic, Entry, Map, Node, Path, Step, Str};
use cuechart_helm::{Nulls, coalesce_tables};

use crate::helm_view::{Difference, map_at};
use crate::pruned;
use crate::render::SUBCHART;

/// Fills the `user`'s deep globals from those of the subcharts that are on. Tells whether that changed any.
pub(crate) fn share_deep(root: Value<'_>, user: &mut Node) -> Result<bool, Diagnostic> {
    let maps = |node: &Node| -> Vec<Entry> {
        let entries = node.as_map().map(Map::entries).unwrap_or_default();
        entries.iter().filter(|entry| entry.node.as_map().is_some()).cloned().collect()
    };
    let sections = user.get("global").map(maps).unwrap_or_default();
    let (mut has_changed, places) = (false, if sections.is_empty() { Vec::new() } else { enabled(root) });
    for (section, given) in
        sections.iter().flat_map(|section| maps(&section.node).into_iter().map(|given| (&section.key, given)))
    {
        let keys = ["global", section, &given.key];
        let mut theirs = Map::new();
        for place in &places {
            let set = user.get_in(&place.iter().map(Str::as_str).chain(keys).collect::<Vec<_>>());
            for map in [set, Some(&default_at(root, place, &keys))]
                .into_iter()
                .flatten()
                .filter_map(|node| node.as_map())
            {
                coalesce_tables(&mut theirs, map, Nulls::Keep);
            }
        }
        let own = default_at(root, &[], &keys);
        theirs.retain(|key, _| own.get(key).is_none());
        check_deletions(&given.node, &theirs, &Path(keys.map(Step::from).to_vec()))?;
        if let Some(map) = map_at(user, &keys.map(Step::from), false) {
            coalesce_tables(map, &theirs, Nulls::Keep);
            has_changed |= Some(&*map) != given.node.as_map();
        }
    }
    Ok(has_changed)
}

/// The `user`'s nulls among the globals that delete a subchart's default. Its templates then find no such key.
pub(crate) fn deletions(root: Value<'_>, user: &Node) -> Vec<Difference> {
    fn collect(given: &Node, default: &Node, path: Path, found: &mut Vec<Difference>) {
        for (key, inner) in given.as_map().into_iter().flat_map(Map::iter) {
            let (Some(default), path) = (default.get(key), path.join(Step::Key(key.clone()))) else {
                continue;
            };
            match inner.is_null() {
                true => found.push(Difference { path, held: Node::default(), original: None }),
                false => collect(inner, default, path, found),
            }
        }
    }
    let mut found = Vec::new();
    let Some(given) = user.get("global").filter(|given| pruned((*given).clone()) != **given) else {
        return found;
    };
    for place in enabled(root) {
        let path = place.iter().map(Str::as_str).chain(["global"]).map(Step::from).collect();
        collect(given, &default_at(root, &place, &["global"]), Path(path), &mut found);
    }
    found
}

/// Refuses a `global` of the `user` that is no map. Helm then passes no globals to a subchart, and the package would.
pub(crate) fn check_tables(root: Value<'_>, user: &Node) -> Result<(), Diagnostic> {
    fn find(node: &Node, path: &Path, found: &mut Vec<(Path, Node)>) {
        for (key, inner) in node.as_map().into_iter().flat_map(Map::iter) {
            let path = path.join(Step::Key(key.clone()));
            match inner.as_map() {
                Some(_) => find(inner, &path, found),
                None if key == "global" && (!inner.is_null() || path.0.len() > 1) => {
                    found.push((path, inner.clone()))
                }
                None => {}
            }
        }
    }
    let mut found = Vec::new();
    find(user, &Path::default(), &mut found);
    if found.is_empty() {
        return Ok(());
    }
    let mut places = enabled(root);
    // A library chart has no objects, but Helm gives it values and globals like any other.
    let name = |entry: &Node| Some(vec![Str::from(entry.get("alias").or(entry.get("name"))?.as_str()?)]);
    let entries =
        root.get("meta").and_then(|meta| meta.get("dependencies")?.export().ok()).unwrap_or_default();
    let is_certain = |entry: &&Node| entry.get("condition").or(entry.get("tags")).is_none();
    places.extend(entries.as_list().unwrap_or_default().iter().filter(is_certain).filter_map(name));
    for (path, given) in found {
        let owner = &path.0[..path.0.len() - 1];
        let is_owner = |place: &Vec<Str>| {
            owner.is_empty() || place.iter().cloned().map(Step::Key).eq(owner.iter().cloned())
        };
        if places.iter().any(is_owner) {
            let message = format!(
                "{path} must be a map, or Helm passes no globals on, and this is a {}",
                given.kind_name()
            );
            return Err(Diagnostic::error(Code::WrongShape, message).at(given.span).with_path(&path));
        }
    }
    Ok(())
}

/// Refuses a global that is no map where a subchart's type needs one. Its logic would take that conflict for an absent key.
pub(crate) fn check_kinds(root: Value<'_>) -> Result<(), Diagnostic> {
    fn check(given: &Node, schema: Value<'_>, path: Path) -> Result<(), Diagnostic> {
        let structs = schema.alternatives().into_iter().map(|(one, _)| one);
        let structs: Vec<Value<'_>> = structs.filter(|one| one.kinds() == Kinds::STRUCT).collect();
        for (key, inner) in
            given.as_map().into_iter().flat_map(Map::iter).filter(|(_, inner)| !inner.is_null())
        {
            let Some(field) = structs.iter().find_map(|one| one.field(key)) else { continue };
            let path = path.join(Step::Key(key.clone()));
            // At the top, Helm does not let anything else replace a map.
            let is_held_back =
                || path.0.len() == 2 && field.default().is_some_and(|own| own.kinds() == Kinds::STRUCT);
            if !field.kinds().admits(crate::values::kinds(inner))
                && field.kinds().admits(Kinds::STRUCT)
                && !is_held_back()
            {
                let message = format!("a subchart needs a map here, and this is a {}", inner.kind_name());
                return Err(Diagnostic::error(Code::WrongShape, message).at(inner.span).with_path(&path));
            }
            check(inner, field, path)?;
        }
        Ok(())
    }
    let places = enabled(root);
    let given = (!places.is_empty())
        .then(|| root.get("values")?.get("global")?.export().ok())
        .flatten()
        .unwrap_or_default();
    let mut schemas = places.iter().filter_map(|place| schema_at(root, place, &["global"]));
    schemas.try_for_each(|schema| check(&given, schema, Path(vec![Step::from("global")])))
}

/// The type at some keys of the chart whose values are at `place`.
fn schema_at<'a>(root: Value<'a>, place: &[Str], keys: &[&str]) -> Option<Value<'a>> {
    let mut keys =
        std::iter::once("#Values").chain(place.iter().map(Str::as_str)).chain(keys.iter().copied());
    keys.try_fold(root, |map, key| map.get(key))
}

/// The defaults there.
pub(crate) fn default_at(root: Value<'_>, place: &[Str], keys: &[&str]) -> Node {
    schema_at(root, place, keys).and_then(|found| found.export().ok()).map(pruned).unwrap_or_default()
}

fn enabled(root: Value<'_>) -> Vec<Vec<Str>> {
    root.get("objects").map(subcharts).unwrap_or_default()
}

/// The keys of the values of each subchart in a chart's `objects`, parents first.
fn subcharts(objects: Value<'_>) -> Vec<Vec<Str>> {
    let mut places = Vec::new();
    for field in objects.fields() {
        let Some(name) = field.name.strip_prefix(SUBCHART) else { continue };
        let below = std::iter::once(Vec::new()).chain(subcharts(field.value));
        places.extend(below.map(|rest| [vec![Str::from(name)], rest].concat()));
    }
    places
}

/// Refuses a null for what only a subchart has. In Helm it is gone for all the charts, and the package would keep it.
fn check_deletions(given: &Node, theirs: &Map, path: &Path) -> Result<(), Diagnostic> {
    for entry in given.as_map().map(Map::entries).unwrap_or_default() {
        let (Some(default), path) = (theirs.get(&entry.key), path.join(Step::Key(entry.key.clone()))) else {
            continue;
        };
        if entry.node.is_null() {
            let message = format!(
                "{path} cannot be deleted here: it is a subchart's default, which Helm shares with the other charts"
            );
            return Err(Diagnostic::error(Code::WrongType, message).at(entry.key_span).with_path(&path));
        }
        default.as_map().map_or(Ok(()), |inner| check_deletions(&entry.node, inner, &path))?;
    }
    Ok(())
}
