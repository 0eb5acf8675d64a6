//! The single keys and items of the user's values, and how much one looks like a field of an object.

use cuechart_data::{Node, Path, Span, Step, Value, yaml};
use cuechart_schema::Finding;

/// One key or list item of the user's values.
#[derive(Clone, Debug)]
pub(crate) struct Setting {
    pub path: Path,
    /// The key, or for an item the value.
    pub key_span: Span,
    pub node: Node,
}

impl Setting {
    /// The settings directly inside `node`, which is at `path`.
    pub(super) fn inside(node: &Node, path: &Path) -> Vec<Setting> {
        let setting =
            |step, key_span, node: &Node| Setting { path: path.join(step), key_span, node: node.clone() };
        match &node.value {
            Value::Map(map) => map
                .entries()
                .iter()
                .map(|entry| setting(Step::Key(entry.key.clone()), entry.key_span, &entry.node))
                .collect(),
            Value::List(items) => {
                items.iter().enumerate().map(|(at, item)| setting(Step::Index(at), item.span, item)).collect()
            }
            _ => Vec::new(),
        }
    }

    /// Every setting, parents first.
    pub fn all(node: &Node, path: &Path) -> Vec<Setting> {
        let with_inner = |setting: Setting| {
            let inner = Setting::all(&setting.node, &setting.path);
            std::iter::once(setting).chain(inner)
        };
        Setting::inside(node, path).into_iter().flat_map(with_inner).collect()
    }

    pub(super) fn is_scalar(&self) -> bool {
        !matches!(self.node.value, Value::Map(_) | Value::List(_))
    }
}

/// How much a setting looks like the field that a finding is about.
pub(super) fn resemblance(setting: &Setting, object: &Node, finding: &Finding) -> usize {
    let alike = |(a, b): &(&Step, &Step)| a == b || matches!((a, b), (Step::Index(_), Step::Index(_)));
    let shared_steps =
        setting.path.0.iter().rev().zip(finding.path.0.iter().rev()).take_while(alike).count().min(4);
    let Some(field) = object.at(&finding.path.0) else { return shared_steps };
    let key = |path: &Path| if let Some(Step::Key(key)) = path.0.last() { Some(key.clone()) } else { None };
    let own_text = yaml::key_text(&setting.node).filter(|text| !text.is_empty());
    let likeness =
        match (own_text, if finding.is_about_key { key(&finding.path) } else { yaml::key_text(field) }) {
            _ if finding.is_about_key && shared_steps > 0 => 30,
            _ if !finding.is_about_key && setting.node == *field => 20,
            (Some(own), Some(text)) if own == text => 20,
            (Some(own), Some(text)) if text.contains(own.as_str()) && setting.node.as_bool().is_none() => 10,
            (_, Some(text)) if key(&setting.path).is_some_and(|key| text == key) => 10,
            // As where `probes.readiness` gives `readinessProbe`.
            (_, Some(text))
                if finding.is_about_key
                    && key(&setting.path).is_some_and(|key| text.starts_with(key.as_str())) =>
            {
                10
            }
            _ => 0,
        };
    likeness + shared_steps
}

pub(super) fn remove(node: &mut Node, path: &[Step]) {
    match path {
        [Step::Key(key)] => _ = node.as_map_mut().and_then(|map| map.remove(key)),
        [Step::Index(at)] => {
            _ = node.as_list_mut().filter(|items| *at < items.len()).map(|items| items.remove(*at))
        }
        [Step::Key(key), rest @ ..] => node
            .as_map_mut()
            .and_then(|map| map.get_mut(key))
            .into_iter()
            .for_each(|inner| remove(inner, rest)),
        [Step::Index(at), rest @ ..] => node
            .as_list_mut()
            .and_then(|items| items.get_mut(*at))
            .into_iter()
            .for_each(|inner| remove(inner, rest)),
        [] => {}
    }
}
