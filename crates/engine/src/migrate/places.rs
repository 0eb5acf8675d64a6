//! The places in the new version where a key may have gone, the likeliest first.

use std::collections::HashSet;

use cuechart_data::{Node, Str};

use super::effect::Effect;
use crate::keys::{Key, Keys, likeness, overlap, words};

/// How many of a key's last steps may be kept inside a map that takes any key.
const MOST_KEPT_STEPS: usize = 4;

#[derive(Clone, Debug, Default)]
pub struct Place {
    pub path: Vec<Str>,
    pub score: f64,
    /// Whether its name or its comment says that it is the same key, whatever it does.
    pub is_namesake: bool,
    /// Whether it is a key that the new version declares, and the old did not.
    pub is_new: bool,
}

/// A key that is looking for a place.
pub struct Seeker<'a> {
    pub path: &'a [Str],
    pub value: &'a Node,
    pub effect: &'a Effect,
    /// The moves that are proved already. A key tends to follow its neighbours.
    pub moves: &'a [(&'a [Str], &'a [Str])],
}

/// Whether a value is of the sort that a key with this default takes.
pub fn fits(value: &Node, key: &Key) -> bool {
    let sort = |node: &Node| (node.as_map().is_some(), node.as_list().is_some());
    let is_unsaid = key.default.is_null() && !key.has_fields;
    // Charts often write `{}` or `[]` for whatever is empty.
    let is_empty = key.default.as_map().is_some_and(|map| map.is_empty())
        || key.default.as_list().is_some_and(<[_]>::is_empty);
    value.is_null() || is_unsaid || sort(value) == sort(&key.default) || is_empty && !key.has_fields
}

fn shared_start(a: &[Str], b: &[Str]) -> usize {
    a.iter().zip(b).take_while(|(a, b)| a == b).count()
}

/// How many last steps two paths share.
pub fn shared_end(a: &[Str], b: &[Str]) -> usize {
    a.iter().rev().zip(b.iter().rev()).take_while(|(a, b)| a == b).count()
}

impl Seeker<'_> {
    pub fn places(&self, old: &Keys, new: &Keys) -> Vec<Place> {
        let own = old.get(self.path).cloned().unwrap_or_default();
        let (comment, flags) = (words([own.comment.as_str()]), self.flag_paths());
        let fields =
            self.effect.iter().filter_map(|fact| fact.field.rsplit('.').next()).filter(|key| !key.is_empty());
        let field = fields.min_by_key(|key| key.len()).map(|key| vec![Str::from(key.trim_end_matches("[]"))]);
        // What the objects call it.
        let reached = flags.first().or(field.as_ref()).cloned().unwrap_or_default();
        let old_paths: HashSet<&[Str]> = old.0.iter().map(|key| &key.path[..]).collect();
        let mut places = Vec::new();
        for key in &new.0 {
            let Some(path) = key.path_like(self.path) else { continue };
            let is_new = !old_paths.contains(&key.path[..]);
            let (start, usual) = (if is_new { 1.0 } else { 0.0 }, Place { is_new, ..Place::default() });
            if key.is_open && (key.default.is_null() || key.default.as_map().is_some()) {
                let tails = (1..=self.path.len().min(MOST_KEPT_STEPS))
                    .map(|steps| &self.path[self.path.len() - steps..]);
                // Such a place has the key's name by design, which says nothing for it.
                places.extend(tails.chain(field.iter().chain(&flags).map(Vec::as_slice)).zip(0..).map(
                    |(tail, at)| Place {
                        path: [&path, tail].concat(),
                        score: start - 2.0,
                        is_new: is_new && at == 0,
                        is_namesake: false,
                    },
                ));
            }
            if fits(self.value, key) {
                let described =
                    if comment.len() > 2 { overlap(&comment, &words([key.comment.as_str()])) } else { 0.0 };
                let is_telling = own.default.as_f64().is_some()
                    || own.default.as_str().is_some_and(|text| !text.is_empty());
                let score = start
                    + 3.0 * described
                    + if is_telling && own.default == key.default { 1.0 } else { 0.0 };
                places.push(Place {
                    is_namesake: described > 0.8 || self.is_named_like(&path),
                    path,
                    score,
                    ..usual
                });
            }
        }
        let following = self.moves.iter().flat_map(|&(from, to)| self.following(from, to));
        let following = following.filter(|path| new.admits(path));
        places.extend(following.map(|path| Place { path, score: 4.0, is_namesake: true, is_new: false }));
        for Place { path, score, .. } in &mut places {
            // A global reaches other charts too, so a key of the chart's own comes first.
            let is_wider = path[0] == "global" && self.path[0] != "global";
            let ends_alike =
                reached.iter().rev().zip(path.iter().rev()).take_while(|(a, b)| a.eq_ignore_ascii_case(b));
            *score += likeness(self.path, path) + ends_alike.count().min(4) as f64
                - if is_wider { 2.0 } else { 0.0 };
        }
        places.sort_by(|a, b| b.score.total_cmp(&a.score));
        let mut seen = HashSet::from([self.path.to_vec()]);
        places.retain(|place| seen.insert(place.path.clone()));
        places
    }

    /// As `containerPorts.web` is for `containerPort`, and `auth.username` for `databaseUsername`.
    fn is_named_like(&self, path: &[Str]) -> bool {
        let [own, last] = [self.path, path].map(|path| words(path.last().map(Str::as_str)));
        let near = words(path.iter().rev().take(2).map(Str::as_str));
        own.iter().all(|word| near.contains(word)) || own.ends_with(&last) || path.starts_with(self.path)
    }

    /// Where the other keys of its map have gone, if they have all gone to one map.
    pub fn with_its_map(&self) -> Option<Vec<Str>> {
        let (name, parent) = self.path.split_last().filter(|(_, parent)| !parent.is_empty())?;
        let beside =
            self.moves.iter().filter(|(from, _)| from.len() == self.path.len() && from.starts_with(parent));
        let maps: HashSet<&[Str]> = beside.map(|(_, to)| &to[..to.len() - 1]).collect();
        maps.iter().next().filter(|_| maps.len() == 1).map(|map| [map, std::slice::from_ref(name)].concat())
    }

    /// The ends of the dotted flag that the key gave, such as `--a.b.c=1`. A chart may now take that path as a map.
    fn flag_paths(&self) -> Vec<Vec<Str>> {
        let flag =
            self.effect.iter().find_map(|fact| fact.text.strip_prefix("--")?.split('=').next()).unwrap_or("");
        let spelt = |word: &str| {
            self.path.iter().find(|key| key.eq_ignore_ascii_case(word)).cloned().unwrap_or(word.into())
        };
        let keys: Vec<Str> = flag.split('.').map(spelt).collect();
        (0..keys.len() - 1).map(|start| keys[start..].to_vec()).collect()
    }

    /// Where the key would be if it had moved as another has: with a map above it, or inside its own map.
    fn following(&self, from: &[Str], to: &[Str]) -> Vec<Vec<Str>> {
        let (start, end) = (shared_start(from, to), shared_end(from, to));
        let with_map = (1..=end).filter_map(|kept| {
            let (from, to) = (&from[..from.len() - kept], &to[..to.len() - kept]);
            Some([to, self.path.strip_prefix(from)?].concat())
        });
        let start = start.min(from.len() - 1);
        let inside = self.path.strip_suffix(&from[start..]).map(|map| [map, &to[start..]].concat());
        with_map.chain(inside).collect()
    }
}
