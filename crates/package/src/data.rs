//! Small changes to plain data.

use cuechart_data::{Node, Value};

/// The data without null fields, at any depth.
pub(crate) fn without_nulls(mut node: Node) -> Node {
    drop_nulls(&mut node, true);
    node
}

/// Values without their deleted defaults. A list is never merged, so nothing in one is deleted.
pub(crate) fn pruned(mut node: Node) -> Node {
    drop_nulls(&mut node, false);
    node
}

fn drop_nulls(node: &mut Node, in_lists: bool) {
    // Data is shared, so it is only taken apart where something changes.
    if !any_below(node, &|value| {
        value.as_map().is_some_and(|map| map.iter().any(|(_, field)| field.is_null()))
    }) {
        return;
    }
    if in_lists {
        node.as_list_mut().into_iter().flatten().for_each(|item| drop_nulls(item, true));
    }
    if let Some(map) = node.as_map_mut() {
        map.retain(|_, field| {
            drop_nulls(field, in_lists);
            !field.is_null()
        });
    }
}

/// Whether `test` holds for the value or for anything in it.
pub(crate) fn any_below(value: &Value, test: &impl Fn(&Value) -> bool) -> bool {
    test(value)
        || match value {
            Value::List(items) => items.iter().any(|item| any_below(item, test)),
            Value::Map(map) => map.iter().any(|(_, field)| any_below(field, test)),
            _ => false,
        }
}

/// Turns whole floats into integers. Helm cannot tell `2.0` from `2`, and CUE would.
pub fn normalise_numbers(node: &mut Node) {
    const EXACT: f64 = (1_u64 << 53) as f64;
    match node.value {
        Value::Float(number) if number.fract() == 0.0 && number.abs() <= EXACT => {
            node.value = Value::Int(number as i64)
        }
        _ if !any_below(node, &|value| matches!(value, Value::Float(_))) => {}
        _ => {
            node.as_list_mut().into_iter().flatten().for_each(normalise_numbers);
            node.as_map_mut()
                .into_iter()
                .flat_map(|map| map.iter_mut())
                .for_each(|(_, field)| normalise_numbers(field));
        }
    }
}
