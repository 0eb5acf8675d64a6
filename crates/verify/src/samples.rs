//! Made-up values that fit what the chart does with a key.

use cuechart_data::{Kinds, Map, Node};

use cuechart_analyze::{Shape, ShapeId, Shapes};

/// How many levels of a value are filled.
const MAX_DEPTH: usize = 4;

/// A value that is not empty, of one of `kinds`. Texts differ by `key`, so that no two can be mixed up unseen.
pub fn filled(shapes: &Shapes, id: Option<ShapeId>, key: &str, kinds: Kinds) -> Option<Node> {
    match id {
        Some(id) => of_shape(shapes, id, key, kinds, MAX_DEPTH),
        None => of_kind(shapes, &Shape::default(), first_of(kinds)?, key, 0),
    }
}

/// The empty value of one of `kinds`.
pub fn empty(kinds: Kinds) -> Option<Node> {
    let all: [Node; 5] = [false.into(), "".into(), Vec::new().into(), Map::new().into(), 0.into()];
    all.into_iter().find(|node| kinds.may_be(Kinds::of(node)))
}

/// The same with other texts and numbers in its fields, so that two items do not have one name or port.
fn varied(item: &Node) -> Node {
    let other = |field: &Node| match (field.as_str(), field.as_i64()) {
        (Some(text), _) if text.starts_with("my-") => format!("{text}-too").into(),
        (_, Some(number)) => (number + 1).into(),
        _ => varied(field),
    };
    item.as_map().map_or_else(
        || item.clone(),
        |map| map.iter().map(|(key, field)| (key.clone(), other(field))).collect::<Map>().into(),
    )
}

fn first_of(kinds: Kinds) -> Option<Kinds> {
    [Kinds::STRING, Kinds::INT, Kinds::BOOL, Kinds::MAP, Kinds::LIST]
        .into_iter()
        .find(|&kind| kinds.may_be(kind))
}

fn of_shape(shapes: &Shapes, id: ShapeId, key: &str, kinds: Kinds, depth: usize) -> Option<Node> {
    let (shape, only_if) = (&shapes[id], |holds: bool, kinds: Kinds| if holds { kinds } else { Kinds::NONE });
    let uses = shape.uses;
    let is_switch = uses.is_tested && !uses.is_printed && !uses.is_whole && !uses.is_ranged;
    // The strongest evidence first.
    let likely = [
        only_if(uses.has_read_fields, Kinds::MAP),
        only_if(shape.tells.spliced != Kinds::COLLECTION, shape.tells.spliced),
        shape.sink_kinds(),
        only_if(uses.is_ranged && uses.is_keyed && shape.default.as_list().is_none(), Kinds::MAP),
        Kinds::of(&shape.default),
        uses.required,
        only_if(uses.is_ranged, Kinds::LIST),
        only_if(uses.is_whole && !uses.is_printed, Kinds::MAP),
        only_if(is_switch, Kinds::BOOL),
        Kinds::ANY,
    ];
    of_kind(
        shapes,
        shape,
        likely.into_iter().find_map(|likely| first_of(likely & kinds & shape.kinds))?,
        key,
        depth,
    )
}

fn of_kind(shapes: &Shapes, shape: &Shape, kind: Kinds, key: &str, depth: usize) -> Option<Node> {
    let word: String =
        key.chars().filter(char::is_ascii_alphabetic).take(24).collect::<String>().to_lowercase();
    let inner = |id: ShapeId, key: &str| of_shape(shapes, id, key, Kinds::ANY, depth.checked_sub(1)?);
    let item = |key: &str| shape.element.and_then(|element| inner(element, key));
    Some(match kind {
        Kinds::STRING if shape.tells.is_parsed && shape.tells.spliced == Kinds::LIST => {
            format!("- name: my-{word}\n  kind: Sample").into()
        }
        Kinds::STRING if shape.tells.is_parsed && !shape.tells.spliced.is_none() => {
            format!("a-{word}: one\nkind: two").into()
        }
        Kinds::STRING => format!("my-{word}").into(),
        Kinds::INT => 3.into(),
        Kinds::BOOL => true.into(),
        Kinds::LIST => {
            let whole = || {
                let mut item = Map::from_iter([("name", format!("my-{word}").as_str()), ("value", "010")]);
                // Where the item goes is not known, so it may have to be an object.
                if shape.sinks.is_empty() {
                    item.insert("kind", "Sample");
                }
                item.into()
            };
            let is_text = shape.uses.expected.may_be(Kinds::STRING) || shape.uses.is_printed;
            let first =
                item(key).unwrap_or_else(|| if is_text { format!("my-{word}").into() } else { whole() });
            std::iter::once(first)
                .chain(item("other").map(|second| varied(&second)))
                .collect::<Vec<_>>()
                .into()
        }
        _ => {
            let fields =
                shape.fields.iter().filter_map(|(key, field)| Some((key.clone(), inner(*field, key)?)));
            let mut map: Map = fields.collect();
            if let Some(item) = item(key) {
                map.insert(format!("a-{word}"), item);
            } else if map.is_empty() {
                map = Map::from_iter([(format!("example.com/{word}"), "true"), ("kind".into(), "two words")]);
            }
            map.into()
        }
    })
}
