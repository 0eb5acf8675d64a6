//! Keeping a release's secrets out of Terraform's plans.
//!
//! The provider copies all of a release's values into `metadata`, which a plan prints and which nothing can
//! mark as sensitive. It blanks only what `set_sensitive` names, and follows that name only through maps whose
//! keys have no dots. Version 3 leaves the values out altogether once `set_wo_revision` is given.

use cuechart_data::{Node, Path, Step, Value};

use crate::{Holes, Release};

/// What `set_sensitive` must set again: a text, or a list with the paths of all the texts in it.
pub(super) enum Hidden {
    Text(Path),
    List(Path, Vec<Path>),
}

/// What hides all of a release's secrets; `None` if `set_sensitive` cannot.
pub(super) fn hidden(release: &Release, holes: &Holes) -> Option<Vec<Hidden>> {
    let (finder, mut found) = (Finder { release, holes }, Vec::new());
    release.values.iter().try_for_each(|layer| finder.find(layer, Path::default(), &mut found))?;
    Some(found)
}

struct Finder<'a> {
    release: &'a Release,
    holes: &'a Holes,
}

impl Finder<'_> {
    fn is_secret(&self, text: &str) -> bool {
        self.holes.within(text).into_iter().any(|number| self.holes.0[number].is_secret)
    }

    fn has_secret(&self, node: &Node) -> bool {
        match &node.value {
            Value::String(text) => self.is_secret(text),
            Value::List(items) => items.iter().any(|item| self.has_secret(item)),
            Value::Map(map) => map.iter().any(|(key, item)| self.is_secret(key) || self.has_secret(item)),
            _ => false,
        }
    }

    fn is_known(&self, key: &str) -> bool {
        !key.is_empty() && self.holes.within(key).is_empty()
    }

    fn find(&self, node: &Node, path: Path, found: &mut Vec<Hidden>) -> Option<()> {
        match &node.value {
            _ if !self.has_secret(node) => {}
            Value::Map(map) => {
                for (key, item) in
                    map.iter().filter(|(key, item)| self.is_secret(key) || self.has_secret(item))
                {
                    if !self.is_known(key) || key.contains(crate::names::SET_SYNTAX) {
                        return None;
                    }
                    self.find(item, path.join(Step::Key(key.clone())), found)?;
                }
            }
            Value::List(_) => found.push(Hidden::List(path.clone(), self.texts(node, path)?)),
            _ => found.push(Hidden::Text(path)),
        }
        Some(())
    }

    /// One entry has one type, so it can give a list only if that has nothing but texts.
    fn texts(&self, node: &Node, path: Path) -> Option<Vec<Path>> {
        let inner: Vec<(Step, &Node)> = match &node.value {
            Value::String(_) if !self.release.integers.contains(&path) => return Some(vec![path]),
            Value::List(items) if items.iter().all(|item| item.as_list().is_none()) => {
                items.iter().enumerate().map(|(at, item)| (Step::Index(at), item)).collect()
            }
            Value::Map(map) if map.keys().all(|key| self.is_known(key)) => {
                map.iter().map(|(key, item)| (Step::Key(key.clone()), item)).collect()
            }
            _ => return None,
        };
        let texts = inner.into_iter().map(|(step, item)| self.texts(item, path.join(step)));
        Some(texts.collect::<Option<Vec<_>>>()?.concat()).filter(|texts| !texts.is_empty())
    }
}
