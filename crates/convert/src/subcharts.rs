//! How the defaults change with what the user does to a subchart. CUE's defaults cannot depend on the values, so
//! cuechart puts these changes under the user's values.

use cuechart_analyze::{Compiled, ShapeId, Shapes, Unit};
use cuechart_data::{Map, Node, Path, Step, Str};
use cuechart_helm::Tree;
use cuechart_package::Rule;

/// A subchart that can be switched off.
pub struct Optional<'a> {
    subchart: &'a Unit,
    /// The paths of its conditions.
    switches: Vec<Vec<Str>>,
    /// All the defaults once it is off.
    off: Node,
}

/// The subcharts of the tree that can be switched off.
pub fn optional(top: &Unit) -> Vec<Optional<'_>> {
    top.walk().into_iter().skip(1).filter_map(|subchart| without(top, subchart)).collect()
}

/// The package's `_whileOff`: for each subchart, how the defaults that other charts read differ while it is off.
pub fn while_off(optional: &[Optional<'_>], charts: &[Compiled<'_>], shapes: &Shapes) -> Node {
    let (mut all, top) = (Map::new(), charts[0].unit);
    let absolute = |chart: &Compiled<'_>, path: &[Str]| [&chart.unit.keys()[..], path].concat();
    for Optional { subchart, switches, off } in optional {
        let place = subchart.keys();
        let above = charts
            .iter()
            .filter(|chart| place.starts_with(&chart.unit.keys()) && chart.unit.path != subchart.path);
        let mut reads: Vec<Vec<Str>> =
            above.flat_map(|chart| chart.reads.keys().map(move |path| absolute(chart, path))).collect();
        reads.retain(|path| path.starts_with(&place));
        let is_whole = |read: &&Vec<Str>| {
            shapes.at(Shapes::ROOT, read.iter()).is_some_and(|shape| shapes[shape].shows_any_key())
                || !reads.iter().any(|other| other.len() > read.len() && other.starts_with(read))
        };
        let is_seen = |path: &[Str]| {
            !path.starts_with(&place)
                || reads.iter().any(|read| read.starts_with(path))
                || reads.iter().filter(is_whole).any(|read| path.starts_with(read))
        };
        if let Some(changes) = changes(&top.defaults, Some(off), &mut Vec::new(), switches, &is_seen) {
            all.insert(subchart.folder().trim_end_matches('/'), changes);
        }
    }
    all.into()
}

/// The package's `_ownDefaults`, for the subcharts below those charts that run template text.
pub fn own_defaults(optional: &[Optional<'_>], top: &Unit, with_text: &[&Unit]) -> Node {
    let nulls = |Optional { subchart, switches, off }: &Optional<'_>| {
        let place = subchart.keys();
        let is_gone = |path: &[Str]| {
            let [on, off] =
                [&top.defaults, off].map(|all| path.iter().try_fold(all, |map, key| map.get(key)));
            (place.starts_with(path) || path.starts_with(&place))
                && on.is_some_and(|on| on.as_map().is_some() || !on.is_null() && off.is_none())
                && off.is_none_or(|off| off.as_map().is_some())
        };
        let nulls = changes(&top.defaults, Some(off), &mut Vec::new(), switches, &is_gone)?;
        Some((subchart.folder().trim_end_matches('/').to_owned(), nulls))
    };
    let below: Vec<&Unit> = with_text.iter().flat_map(|chart| chart.walk().into_iter().skip(1)).collect();
    optional
        .iter()
        .filter(|each| below.iter().any(|chart| chart.path == each.subchart.path))
        .filter_map(nulls)
        .collect::<Map>()
        .into()
}

fn without<'a>(top: &Unit, subchart: &'a Unit) -> Option<Optional<'a>> {
    let entry = subchart
        .tree
        .dependency
        .as_ref()
        .filter(|entry| !entry.conditions.is_empty() || !entry.tags.is_empty())?;
    let mut off = Tree::all_but(&top.tree.chart, &subchart.path).ok()?.coalesce(&Map::new().into()).ok()?;
    cuechart_package::normalise_numbers(&mut off);
    let mut parent = subchart.keys();
    parent.pop();
    let absolute = |path: &str| parent.iter().cloned().chain(path.split('.').map(Str::from)).collect();
    Some(Optional { subchart, switches: entry.conditions.iter().map(|path| absolute(path)).collect(), off })
}

/// The values that turn `on` into `off`, at the paths that are seen. The `switches` must stay, or it would be on again.
fn changes(
    on: &Node,
    off: Option<&Node>,
    path: &mut Vec<Str>,
    switches: &[Vec<Str>],
    is_seen: &impl Fn(&[Str]) -> bool,
) -> Option<Node> {
    let holds_switch = switches.iter().any(|switch| switch.starts_with(path));
    match on.as_map() {
        _ if off == Some(on) || !is_seen(path) => None,
        Some(map) if holds_switch || off.is_some_and(|off| off.as_map().is_some()) => {
            let field = |(key, inner): (&Str, &Node)| {
                path.push(key.clone());
                let change = changes(inner, off.and_then(|off| off.get(key)), path, switches, is_seen);
                path.pop();
                Some((key.clone(), change?))
            };
            Some(map.iter().filter_map(field).collect::<Map>()).filter(|map| !map.is_empty()).map(Node::from)
        }
        _ => (!holds_switch).then(|| off.cloned().unwrap_or_default()),
    }
}

/// The package's `_whileSet`. Once the user gives a subchart any value, Helm keeps the nulls among its defaults.
pub fn while_set(top: &Unit, shapes: &Shapes) -> Node {
    let nulls = |subchart: &Unit| {
        let given = Map::from_iter([(subchart.name.clone(), Map::new())]).into();
        let values = top.tree.coalesce(&given).ok()?;
        let nulls =
            seen_nulls(values.get(&subchart.name)?, shapes, shapes.field(Shapes::ROOT, &subchart.name)?)?;
        Some((format!("charts/{}", subchart.name), Map::from_iter([(subchart.name.clone(), nulls)])))
    };
    top.subcharts.iter().filter_map(nulls).collect::<Map>().into()
}

/// The nulls in `values` that the package tells from absent keys, and a null for each default that they lack.
fn seen_nulls(values: &Node, shapes: &Shapes, id: ShapeId) -> Option<Node> {
    let map = values.as_map()?;
    let field = |(key, field): &(Str, ShapeId)| match map.get(key) {
        Some(value) if !value.is_null() => Some((key.clone(), seen_nulls(value, shapes, *field)?)),
        Some(_) if shapes[*field].is_optional() => Some((key.clone(), Node::default())),
        _ => (!shapes[*field].default.is_null() && !shapes[*field].is_invented)
            .then(|| (key.clone(), Node::default())),
    };
    Some(shapes[id].fields.iter().filter_map(field).collect::<Map>())
        .filter(|map| !map.is_empty())
        .map(Node::from)
}

/// The defaults that only a parent gave a subchart, and at which a null would show. Helm keeps a null there, where it
/// deletes any other default.
pub fn kept_nulls(top: &Unit, shapes: &Shapes) -> Vec<(ShapeId, Rule)> {
    let schemas: Vec<_> = top
        .walk()
        .into_iter()
        .filter_map(|chart| Some((chart.keys(), chart.tree.chart.schema.as_ref()?)))
        .collect();
    let is_refused = |keys: &[Str]| {
        schemas.iter().filter_map(|(place, schema)| Some((keys.strip_prefix(&place[..])?, schema))).any(
            |(keys, schema)| {
                let null = keys
                    .iter()
                    .rfold(Node::default(), |inner, key| Map::from_iter([(key.clone(), inner)]).into());
                let path = Path(keys.iter().cloned().map(Step::Key).collect()).to_string();
                schema.check(&null, &Path::default()).iter().any(|error| error.path.as_ref() == Some(&path))
            },
        )
    };
    let (mut found, mut pending) = (Vec::new(), vec![(Shapes::ROOT, Vec::<Str>::new())]);
    while let Some((id, keys)) = pending.pop() {
        let shape = &shapes[id];
        if shape.is_from_parent && shape.is_asked_for {
            // The package takes a key with a default to be there unless it is null.
            found.push((id, Rule::Fixed));
        } else if shape.is_from_parent && (shape.tells_null() || is_refused(&keys)) {
            found.push((id, Rule::Kept));
        }
        pending.extend(
            shape.fields.iter().map(|(key, field)| (*field, [&keys[..], std::slice::from_ref(key)].concat())),
        );
    }
    found
}
