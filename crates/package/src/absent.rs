//! The defaults that come and go with a subchart. CUE's cannot, so the changes are put under the user's values.

use cuechart_cue::Value;
use cuechart_data::{Code, Diagnostic, Diagnostics, Map, Node, Path, Step};
use cuechart_helm::{UserValues, merge_values};

use crate::helm_view::Difference;
use crate::pruned;
use crate::render::SUBCHART;

/// Helm leaves out the defaults of a subchart that is off. This field holds, under each subchart's keys in
/// `objects`, the values that then lie under the user's.
pub const WHILE_OFF: &str = "_whileOff";

/// Helm keeps the nulls among a subchart's defaults once the user gives it any value. This field holds them in the
/// same way.
pub const WHILE_SET: &str = "_whileSet";

/// All the defaults that a subchart takes with it when it is off, as nulls. Only template text is kept from seeing
/// these, so their types need not allow a null.
pub const OWN_DEFAULTS: &str = "_ownDefaults";

/// The keys that lead to the values of the subchart in `folder`, and whether it is on.
fn subchart<'f>(root: Value<'_>, folder: &'f str) -> (Vec<&'f str>, bool) {
    let names: Vec<&str> = folder.split('/').skip(1).step_by(2).collect();
    let mut keys =
        std::iter::once("objects".to_owned()).chain(names.iter().map(|name| format!("{SUBCHART}{name}")));
    let is_on = keys.try_fold(root, |parent, key| parent.get(&key)).is_some();
    (names, is_on)
}

/// Where the package's values hold one of the [`OWN_DEFAULTS`] of a subchart that is off, and Helm's only the `user`'s value.
pub(crate) fn absent_defaults(root: Value<'_>, user: &Node) -> Result<Vec<Difference>, Diagnostics> {
    fn collect(nulls: &Node, held: Value<'_>, user: &Node, path: &Path, found: &mut Vec<Difference>) {
        for (key, inner) in nulls.as_map().into_iter().flat_map(Map::iter) {
            let (Some(held), path) = (held.get(key), path.join(Step::Key(key.clone()))) else { continue };
            if !inner.is_null() {
                collect(inner, held, user, &path, found);
            // Values that cannot be exported are reported later, with their causes.
            } else if let Some(held) = held.export().ok().filter(|held| !held.is_null()) {
                found.push(Difference { held: pruned(held), original: user.at(&path.0).cloned(), path });
            }
        }
    }
    let (mut found, all) =
        (Vec::new(), root.get(OWN_DEFAULTS).map(Value::export).transpose()?.unwrap_or_default());
    let off = all.as_map().into_iter().flat_map(Map::iter).filter(|(folder, _)| !subchart(root, folder).1);
    if let Some(values) = root.get("values") {
        off.for_each(|(_, nulls)| collect(nulls, values, user, &Path::default(), &mut found));
    }
    Ok(found)
}

/// The user's values over what [`WHILE_SET`] and [`WHILE_OFF`] have for them; `None` if that is nothing.
pub(crate) fn without_absent_defaults(
    root: Value<'_>,
    user: &UserValues,
) -> Result<Option<UserValues>, Diagnostics> {
    let mut under = Node::from(Map::new());
    for field in [WHILE_SET, WHILE_OFF] {
        let Some(all) = root.get(field) else { continue };
        for (folder, values) in all.export()?.as_map().into_iter().flat_map(Map::iter) {
            let (names, is_on) = subchart(root, folder);
            if if field == WHILE_OFF { !is_on } else { is_on && user.root.get_in(&names).is_some() } {
                if let Some(declared) = root.get("#Values").filter(|_| field == WHILE_OFF) {
                    check_deletions(values, &user.root, declared, &Path::default())?;
                }
                merge_values(&mut under, values.clone());
            }
        }
    }
    if under.as_map().is_none_or(Map::is_empty) {
        return Ok(None);
    }
    let defaults = root.get("#Values").and_then(|values| values.export().ok()).unwrap_or_default();
    spread_deletions(&mut under, &user.root, &defaults);
    merge_values(&mut under, user.root.clone());
    Ok(Some(UserValues { root: under, ..user.clone() }))
}

/// Where `under` deletes a map that the `user` gives keys in, makes it delete each of that map's defaults instead.
fn spread_deletions(under: &mut Node, user: &Node, defaults: &Node) {
    let (Some(given), Some(known)) = (user.as_map(), defaults.as_map()) else { return };
    if under.is_null() {
        *under = known
            .iter()
            .filter(|(_, default)| !default.is_null())
            .map(|(key, _)| (key.clone(), Node::default()))
            .collect::<Map>()
            .into();
    }
    for (key, inner) in under.as_map_mut().into_iter().flat_map(Map::iter_mut) {
        given
            .get(key)
            .zip(known.get(key))
            .into_iter()
            .for_each(|(user, defaults)| spread_deletions(inner, user, defaults));
    }
}

/// Refuses a null of the `user` for a default that `off` has taken out of a map that is used whole. Helm would keep
/// that null, where the package takes it for a deletion.
fn check_deletions(off: &Node, user: &Node, declared: Value<'_>, path: &Path) -> Result<(), Diagnostic> {
    for entry in user.as_map().map(Map::entries).unwrap_or_default() {
        let inner = if off.is_null() { Some(off) } else { off.get(&entry.key) };
        let (Some(inner), Some(field)) = (inner, declared.get(&entry.key)) else { continue };
        let path = path.join(Step::Key(entry.key.clone()));
        // Only an open map allows a key that nobody would declare.
        if inner.is_null() && entry.node.is_null() && declared.allows("") {
            let message = format!("{path} has no default to delete while its subchart is off");
            let error = Diagnostic::error(Code::WrongType, message).at(entry.key_span);
            return Err(error.with_path(&path).with_help("leave this key out"));
        }
        check_deletions(inner, &entry.node, field, &path)?;
    }
    Ok(())
}
