//! Deciding for each key whether it stays, moves or is lost.

use std::collections::{BTreeMap, BTreeSet};

use cuechart_data::{Code, Diagnostic, Diagnostics, Map, Node, Span, Str};
use cuechart_helm::UserValues;
use cuechart_package::Excuses;

use super::effect::{Effect, Fact, Identity, narrowed};
use super::places::{Place, Seeker, fits, shared_end};
use super::tree::{self, get, put, take};
use super::version::{Version, others};
use crate::keys::likeness;

/// How many places are tried one by one, and how many of those also with the key's neighbours.
const MOST_TRIED: usize = 16;
const MOST_WITH_NEIGHBOURS: usize = 3;
/// How many trials a key may spend on the other places, which are tried in groups of this size.
const MOST_GROUP_TRIALS: usize = 24;
const GROUP: usize = 32;
/// A key may do nothing until its switch has moved, and that until another has.
const MOST_ROUNDS: usize = 4;
/// The share of its facts that an effect must have in common with the old one, if the key has the same name. A new
/// version often uses a value in a few places more, or fewer.
const LEAST_SHARE: f64 = 0.2;
/// A key that looks less alike than this is not worth a mention.
const LEAST_LIKENESS: f64 = 3.5;
/// What facts count for that agree only in the text around the value.
const NARROWED_WEIGHT: f64 = 0.9;

#[derive(Clone, Debug, PartialEq)]
pub enum Fate {
    Stays,
    Moves(Vec<Str>),
    /// Its place is proved, but the text cannot be edited safely.
    MovesByHand(Vec<Str>),
    /// With `is_idle`, it did nothing in the old version either.
    Lost {
        is_idle: bool,
        guess: Option<Vec<Str>>,
    },
}

/// One leaf of the user's values. A list is one leaf, since Helm never merges lists.
pub struct Item {
    pub path: Vec<Str>,
    pub key_span: Span,
    pub value: Node,
    pub fate: Fate,
}

impl Item {
    pub fn place(&self) -> &[Str] {
        if let Fate::Moves(to) = &self.fate { to } else { &self.path }
    }

    fn is_lost(&self) -> bool {
        matches!(self.fate, Fate::Lost { .. })
    }
}

/// What a key does in the old version.
#[derive(Clone)]
struct Role {
    effect: Effect,
    /// The value that it was held against.
    other: Option<Node>,
    /// Whether that shows only once its block is switched on.
    is_asleep: bool,
}

pub struct Search<'a> {
    old: &'a Version<'a>,
    new: &'a Version<'a>,
    values: &'a Node,
    pub items: Vec<Item>,
    roles: BTreeMap<usize, Option<Role>>,
    old_objects: BTreeSet<Identity>,
    /// The objects that only changed their names, by the new ones.
    renamed: BTreeMap<Identity, Identity>,
}

impl<'a> Search<'a> {
    pub fn new(
        old: &'a Version<'a>,
        new: &'a Version<'a>,
        values: &'a UserValues,
    ) -> Result<Search<'a>, Diagnostics> {
        let old_objects = old
            .objects(&values.root)
            .map_err(|errors| explained("the old version refuses these values", errors))?;
        let (excuses, mut items) = (Excuses::of(values), Vec::new());
        let top = values.root.as_map().map_or(&[][..], Map::entries);
        let mut pending: Vec<_> = top.iter().rev().map(|entry| (entry, Vec::new(), false)).collect();
        while let Some((entry, mut path, is_excused)) = pending.pop() {
            path.push(entry.key.clone());
            // It is only there for its anchors, or for template text.
            let is_excused = is_excused || excuses.cover(entry) && !old.keys.admits(&path);
            match entry.node.as_map().filter(|map| !map.is_empty()) {
                Some(map) => {
                    pending.extend(map.entries().iter().rev().map(|inner| (inner, path.clone(), is_excused)))
                }
                None => {
                    let fate =
                        if is_excused { Fate::Stays } else { Fate::Lost { is_idle: true, guess: None } };
                    items.push(Item { path, key_span: entry.key_span, value: entry.node.clone(), fate });
                }
            }
        }
        Ok(Search {
            old,
            new,
            values: &values.root,
            items,
            roles: BTreeMap::new(),
            old_objects,
            renamed: BTreeMap::new(),
        })
    }

    pub fn run(&mut self) -> Result<(), Diagnostics> {
        let mut order: Vec<usize> = (0..self.items.len()).collect();
        order.sort_by_key(|&at| (self.items[at].value.as_bool() != Some(true), self.items[at].path.len()));
        let mut values = self.accepted();
        for _ in 0..MOST_ROUNDS {
            let mut has_moved = false;
            self.pair_objects(&values);
            for &at in &order {
                if self.items[at].is_lost() {
                    self.items[at].fate = self.fate(at, &values);
                    if matches!(self.items[at].fate, Fate::Moves(_)) {
                        (values, has_moved) = (self.accepted(), true);
                    }
                    self.old.check_stop().and(self.new.check_stop())?;
                }
            }
            if !has_moved {
                break;
            }
        }
        self.new.render(&values).map_err(|errors| {
            explained("the new version refuses these values, wherever they are put", errors)
        })?;
        for at in 0..self.items.len() {
            let item = &self.items[at];
            let is_kept = self.is_known(item) && get(&values, &item.path).is_some();
            if is_kept && matches!(item.fate, Fate::Lost { is_idle: true, .. }) {
                self.items[at].fate = Fate::Stays;
            }
        }
        // A later move may have undone an earlier one.
        self.pair_objects(&values);
        for at in order {
            if let (Fate::Moves(to), Some(Some(role))) = (&self.items[at].fate, self.roles.get(&at))
                && self.share(at, role, &values, to) < LEAST_SHARE
            {
                self.items[at].fate = Fate::Lost { is_idle: false, guess: Some(to.clone()) };
            }
        }
        Ok(self.new.check_stop()?)
    }

    /// As many of the items as the new version renders. It may refuse an old key on purpose, or break on its shape.
    fn accepted(&self) -> Node {
        let (mut kept, doubtful): (Vec<&Item>, Vec<&Item>) =
            self.items.iter().partition(|item| !item.is_lost());
        let renders = |items: &[&Item]| self.new.render(&tree::of(items.iter().copied())).is_ok();
        let (known, unknown): (Vec<&Item>, Vec<&Item>) =
            doubtful.into_iter().partition(|item| self.is_known(item));
        let mut pending = vec![&known[..]];
        while let Some(group) = pending.pop() {
            if renders(&[&kept[..], group].concat()) {
                kept.extend(group);
            } else if group.len() > 1 {
                pending.extend([&group[group.len() / 2..], &group[..group.len() / 2]]);
            }
        }
        // Only template text could read these, so they are not worth sifting.
        let all = [&kept[..], &unknown].concat();
        tree::of(if !unknown.is_empty() && renders(&all) { all } else { kept })
    }

    fn is_known(&self, Item { path, value, .. }: &Item) -> bool {
        let is_off = value.as_bool() == Some(false) || value.as_str() == Some("");
        let keeps_sort =
            |key| fits(value, key) || self.old.keys.get(path).is_some_and(|old| !fits(value, old) && is_off);
        self.new.keys.admits(path) && self.new.keys.get(path).is_none_or(keeps_sort)
    }

    fn pair_objects(&mut self, values: &Node) {
        let new = self.new.objects(values).unwrap_or_default();
        let only = |all: &BTreeSet<Identity>, others: &BTreeSet<Identity>, kind: &str| {
            let mut found = all.difference(others).filter(|(own, _)| own == kind).cloned();
            found.next().filter(|_| found.next().is_none())
        };
        let pair = |(kind, _): &Identity| {
            only(&new, &self.old_objects, kind).zip(only(&self.old_objects, &new, kind))
        };
        self.renamed = new.iter().filter_map(pair).collect();
    }

    fn role(&mut self, at: usize) -> Option<Role> {
        let Item { path, value, .. } = &self.items[at];
        let find = || {
            let awake = Some(self.old.awake(self.values, path)).filter(|awake| awake != self.values);
            let contexts =
                [(self.values, false)].into_iter().chain(awake.as_ref().map(|awake| (awake, true)));
            let mut trials =
                contexts.flat_map(|context| others(value).into_iter().map(move |other| (context, other)));
            trials.find_map(|((values, is_asleep), other)| {
                let effect = self
                    .old
                    .effect(values, &[path], value, other.as_ref())
                    .filter(|effect| !effect.is_empty())?;
                Some(Role { effect, other, is_asleep })
            })
        };
        self.roles.entry(at).or_insert_with(find).clone()
    }

    /// `values` are those that the new version renders.
    fn fate(&mut self, at: usize, values: &Node) -> Fate {
        let item = &self.items[at];
        let is_kept = self.is_known(item) && get(values, &item.path).is_some();
        let acts = |other: Option<Node>| {
            self.new
                .effect(values, &[&item.path], &item.value, other.as_ref())
                .is_some_and(|effect| !effect.is_empty())
        };
        if is_kept && others(&item.value).into_iter().any(acts) {
            return Fate::Stays;
        }
        let (role, item) = (self.role(at), &self.items[at]);
        let stays = match &role {
            Some(role) => self.share(at, role, values, &item.path) > if is_kept { 0.0 } else { LEAST_SHARE },
            // In a map that takes any key, it stays only if its neighbours turn out to.
            None => is_kept && self.new.keys.get(&item.path).is_some(),
        };
        if stays {
            return Fate::Stays;
        }
        let moves: Vec<_> = self
            .items
            .iter()
            .map(|one| (&one.path[..], one.place()))
            .filter(|(from, to)| from != to)
            .collect();
        let effect = role.as_ref().map(|role| role.effect.clone()).unwrap_or_default();
        let seeker = Seeker { path: &item.path, value: &item.value, effect: &effect, moves: &moves };
        let mut places = seeker.places(&self.old.keys, &self.new.keys);
        places.retain(|place| self.is_free(at, &place.path));
        let mut values = values.clone();
        take(&mut values, &item.path);
        let found = match &role {
            Some(role) => self.best(at, role, &values, &places),
            // It has nothing to show, so it may go with its neighbours where that changes no object either.
            None => seeker.with_its_map().filter(|to| {
                let is_idle = || {
                    self.new.effect(&values, &[to], &item.value, None).is_some_and(|effect| effect.is_empty())
                };
                *to != item.path && self.new.keys.admits(to) && self.is_free(at, to) && is_idle()
            }),
        };
        let is_close =
            |place: &Place| place.is_namesake && likeness(&item.path, &place.path) >= LEAST_LIKENESS;
        let guess = places.into_iter().take(MOST_WITH_NEIGHBOURS).find(is_close).map(|place| place.path);
        found.map_or(Fate::Lost { is_idle: role.is_none(), guess }, Fate::Moves)
    }

    /// Whether no other item is at, above or below `path`. One above it that is lost is the user's to take away.
    fn is_free(&self, at: usize, path: &[Str]) -> bool {
        let is_in_the_way = |other: &Item| {
            other.place().starts_with(path)
                || path.starts_with(other.place()) && other.value.as_map().is_none() && !other.is_lost()
        };
        !self.items.iter().enumerate().any(|(position, other)| position != at && is_in_the_way(other))
    }

    /// The first place at which the item does just what it did, or else the namesake at which it comes nearest.
    fn best(&self, at: usize, role: &Role, values: &Node, places: &[Place]) -> Option<Vec<Str>> {
        let (likely, others) = places.split_at(places.len().min(MOST_TRIED));
        let mut nearest: Option<(f64, &Place)> = None;
        for (rank, place) in likely.iter().enumerate() {
            let mut share = self.share(at, role, values, &place.path);
            if share < 1.0 && rank < MOST_WITH_NEIGHBOURS {
                let together = self.with_neighbours(at, values, &place.path);
                share = share.max(together.map_or(0.0, |values| self.share(at, role, &values, &place.path)));
            }
            if share == 1.0 {
                return Some(place.path.clone());
            } else if place.is_namesake
                && share >= LEAST_SHARE
                && nearest.is_none_or(|(best, _)| share > best)
            {
                nearest = Some((share, place));
            }
        }
        nearest.map(|(_, place)| place.path.clone()).or_else(|| self.sift(at, role, values, others))
    }

    /// The values with the other lost keys of the item's map moved in the same way. One may need the other.
    fn with_neighbours(&self, at: usize, values: &Node, to: &[Str]) -> Option<Node> {
        let from = &self.items[at].path;
        let kept = shared_end(from, to).min(from.len() - 1);
        let (from, to, mut moved) = (&from[..from.len() - kept], &to[..to.len() - kept], values.clone());
        for (position, other) in self.items.iter().enumerate().filter(|(_, other)| other.is_lost()) {
            if let Some(rest) = other.path.strip_prefix(from).filter(|_| position != at) {
                take(&mut moved, &other.path);
                put(&mut moved, &[to, rest].concat(), other.value.clone());
            }
        }
        Some(moved).filter(|moved| moved != values)
    }

    /// Finds a key that has nothing in common with the old but what it does. The item is put at many new keys at
    /// once, and a group that reaches the right field is halved.
    fn sift(&self, at: usize, role: &Role, values: &Node, places: &[Place]) -> Option<Vec<Str>> {
        let paths: Vec<&[Str]> =
            places.iter().filter(|place| place.is_new).map(|place| &place.path[..]).collect();
        let mut pending: Vec<&[&[Str]]> = paths.chunks(GROUP).rev().collect();
        for _ in 0..MOST_GROUP_TRIALS {
            match pending.pop()? {
                [only] if self.share(at, role, values, only) == 1.0 => return Some(only.to_vec()),
                [_] => {}
                group => {
                    let effect = self.new.effect(values, group, &self.items[at].value, role.other.as_ref());
                    if effect.is_none_or(|effect| !self.as_in_old(effect).is_disjoint(&role.effect)) {
                        pending.extend([&group[group.len() / 2..], &group[..group.len() / 2]]);
                    }
                }
            }
        }
        None
    }

    fn as_in_old(&self, effect: Effect) -> Effect {
        let renamed = |fact: Fact| Fact {
            object: self.renamed.get(&fact.object).cloned().unwrap_or(fact.object),
            ..fact
        };
        effect.into_iter().map(renamed).collect()
    }

    /// How much of what the item did it does at `path`, from 0 to 1.
    fn share(&self, at: usize, role: &Role, values: &Node, path: &[Str]) -> f64 {
        let values = if role.is_asleep { self.new.awake(values, path) } else { values.clone() };
        let (value, other) = (&self.items[at].value, role.other.as_ref());
        let Some(effect) = self.new.effect(&values, &[path], value, other) else { return 0.0 };
        let (new, old) = (self.as_in_old(effect), &role.effect);
        // A key for all the workloads must not take the place of one for a single workload.
        let is_foreign = |Fact { object, .. }: &Fact| {
            self.old_objects.contains(object)
                && old.iter().any(|own| own.object.0 == object.0)
                && old.iter().all(|own| own.object != *object)
        };
        if new.iter().any(is_foreign) {
            return 0.0;
        }
        let [near_old, near_new] = [old, &new].map(|effect| narrowed(effect, [Some(value), other]));
        common_share(old, &new).max(NARROWED_WEIGHT * common_share(&near_old, &near_new))
    }
}

/// It is 0 unless some of what the user's own value gave is still given.
fn common_share(old: &Effect, new: &Effect) -> f64 {
    let is_given = |fact: &Fact| fact.is_with_own;
    if old.iter().any(is_given) && !old.intersection(new).any(is_given) {
        return 0.0;
    }
    old.intersection(new).count() as f64 / old.union(new).count() as f64
}

fn explained(summary: &str, mut errors: Diagnostics) -> Diagnostics {
    errors.push(Diagnostic::error(Code::NotMigrated, summary).with_help("nothing was migrated"));
    errors
}
