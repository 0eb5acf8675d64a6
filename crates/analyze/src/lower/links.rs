//! Dicts that have two places.
//!
//! `omit` and `merge` copy only the top of a map, and a dict that is read as a pure term forgets the places that it held.
//! A link remembers which two places may then be one dict. A write at either end is repeated at the other if both are
//! known to hold the same. Otherwise it is a leak at the other end, or makes that stale.

use cuechart_term::{Head, Id};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Lowerer;
use super::store::Place;

/// Looking through this many links counts as one action towards the limit on work.
const LINKS_PER_STEP: usize = 256;
/// Past this many parts of one value, the conditions that choose them are no longer followed.
const MOST_WAYS: usize = 200;

/// The most links that a dict takes along when its field is replaced.
const MOST_COPIES: usize = 8;
/// Dicts that hold one another have paths without end, so links are not followed deeper than this.
pub(super) const MOST_DEPTH: usize = 8;

/// All links, found by the cell at either end.
#[derive(Default)]
pub struct Links {
    all: Vec<Link>,
    by_cell: FxHashMap<u32, Vec<usize>>,
    /// When each cell has got a link.
    tied: FxHashMap<u32, Vec<Id>>,
}

impl Links {
    fn add(&mut self, link: Link) {
        let [first, second] = &link.ends;
        if first != second && !self.at(first.cell).any(|(_, known)| *known == link) {
            self.by_cell.entry(first.cell).or_default().push(self.all.len());
            self.by_cell
                .entry(second.cell)
                .or_default()
                .extend((second.cell != first.cell).then_some(self.all.len()));
            self.all.push(link);
        }
    }

    pub fn count(&self) -> usize {
        self.all.len()
    }

    /// Forgets all but the first `count`.
    pub fn truncate(&mut self, count: usize) {
        for end in self.all.drain(count..).flat_map(|link| link.ends) {
            self.by_cell.entry(end.cell).or_default().retain(|&number| number < count);
        }
    }

    /// Those with an end in `cell`, each with its number.
    fn at(&self, cell: u32) -> impl Iterator<Item = (usize, &Link)> {
        self.by_cell.get(&cell).into_iter().flatten().map(|&number| (number, &self.all[number]))
    }
}

#[derive(Clone, PartialEq)]
struct Link {
    /// The place that got the dict, and the one that it came from.
    ends: [Place; 2],
    /// Whether the ends are one dict. Otherwise they are two that hold the same dicts under the same keys.
    is_whole: bool,
    /// The keys under which they do not.
    omitted: Vec<Id>,
    /// What must hold for it to be there.
    when: Id,
}

/// Another place that a dict may have.
#[derive(Clone)]
pub(super) struct Mirror {
    pub place: Place,
    /// What must hold for the links that lead to it to be there, and their numbers.
    when: Id,
    way: Vec<usize>,
}

/// A dict that a write may change, and a second place of it.
pub(super) struct Inner {
    pub own: Place,
    pub other: Place,
    /// As for a [`Link`].
    pub is_whole: bool,
    /// Whether the link is surely there, so that they are one dict if they hold the same term.
    pub is_certain: bool,
}

impl Lowerer<'_> {
    fn add_link(&mut self, link: Link) {
        let when = self.fixed_condition(&[link.when]);
        for end in &link.ends {
            let known = self.links.tied.entry(end.cell).or_default();
            known.extend((!known.contains(&when)).then_some(when));
        }
        self.links.add(link);
    }

    /// Notes that two places may be one dict.
    pub(super) fn link(&mut self, own: Place, other: Place) {
        let when = self.ir.bool(true);
        self.add_link(Link { ends: [own, other], is_whole: true, omitted: Vec::new(), when });
    }

    /// Notes that `dict` has got the maps that are in `source`, under the same keys, if `condition` holds.
    pub(super) fn link_parts(&mut self, condition: Id, dict: &Place, source: Id, omitted: &[Id]) {
        let source = self.with_places(source);
        for (when, source) in self.targets(condition, source) {
            self.link_held(&source);
            let (omitted, when) = (omitted.to_vec(), self.without_rounds(&[when]));
            self.add_link(Link { ends: [dict.clone(), source], is_whole: false, omitted, when });
        }
    }

    /// The same for only the `picked` keys.
    pub(super) fn link_picked(&mut self, dict: &Place, source: Id, picked: &[Id]) {
        for source in self.places_of(source) {
            self.link_held(&source);
            picked.iter().for_each(|&key| self.link(dict.join(key), source.join(key)));
        }
    }

    /// Gives `copy`, which takes over the dict at `place`, the links of that dict.
    pub(super) fn copy_links(&mut self, place: &Place, copy: &Place) {
        let mut copies = Vec::new();
        for ((_, link), near) in self.links.at(place.cell).flat_map(|link| [(link, 0), (link, 1)]) {
            let mut moved = link.clone();
            if let Some(rest) = self.path_between(place, &link.ends[near]) {
                moved.ends[near] = copy.below(rest);
            } else if let Some(rest) =
                self.path_between(&link.ends[near], place).filter(|rest| !link.omitted.contains(&rest[0]))
            {
                moved = Link { is_whole: true, omitted: Vec::new(), ..moved };
                (moved.ends[near], moved.ends[1 - near]) = (copy.clone(), link.ends[1 - near].below(rest));
            } else {
                continue;
            }
            copies.push(moved);
        }
        if copies.len() > MOST_COPIES {
            // They can be reached through the old place, at the price of taking that for the same dict.
            return self.link(copy.clone(), place.clone());
        }
        copies.into_iter().for_each(|link| self.add_link(link));
    }

    /// Links the places that are held at `place`, whose contents are about to be replaced by a pure term.
    pub(super) fn link_held(&mut self, place: &Place) {
        let (always, contents) = (self.ir.bool(true), self.load(place));
        self.link_within(always, place.clone(), contents);
    }

    /// Links the field `key` of `dict`, which has got `value` under all its names, to the places of which it holds only a copy.
    pub(super) fn link_copy(&mut self, dict: Id, key: Id, value: Id) {
        let (always, places) = (self.ir.bool(true), self.with_places(value));
        for (condition, own) in self.targets(always, dict) {
            let known = self.fixed_condition(&[condition]);
            let others = self.own_links(known, &own).into_iter().map(|link| link.other);
            for field in others.chain([own]).map(|dict| dict.join(key)).collect::<Vec<_>>() {
                if self.load(&field) != places {
                    self.link_within(condition, field, places);
                }
            }
        }
    }

    /// Links the places in `value` to where they lie once a copy of it is at `place`.
    fn link_within(&mut self, condition: Id, place: Place, value: Id) {
        let mut pending = vec![(place, value, self.without_rounds(&[condition]))];
        let mut visited = FxHashSet::default();
        while let Some((own, term, when)) = pending.pop().filter(|_| !self.is_exhausted()) {
            if !self.ir.has_place(term) || !visited.insert((own.path.clone(), term, when)) {
                continue;
            }
            // Dicts that hold one another twice over have very many paths.
            self.steps += self.links.by_cell.get(&own.cell).map_or(0, Vec::len) / LINKS_PER_STEP;
            let args = self.ir.args(term);
            match self.ir.head(term) {
                Head::Place(_) => {
                    let Some(other) = self.as_place(term) else { continue };
                    // A dict that holds itself would have no end.
                    let is_around = |link: &Link| link.ends[1] == other && link.ends[0].holds(&own);
                    if !self
                        .links
                        .at(other.cell)
                        .any(|(_, link)| is_around(link) && (link.ends[0] != own || link.when == when))
                    {
                        pending.push((own.clone(), self.load(&other), when));
                    }
                    self.add_link(Link { ends: [own, other], is_whole: true, omitted: Vec::new(), when });
                }
                Head::Entry => pending.push((own.join(args[0]), args[1], when)),
                Head::Item => pending.push((own.join(self.any_key()), args[0], when)),
                Head::If => {
                    for (test, arm) in [(args[0], args[1]), (self.ir.not(args[0]), args[2])] {
                        let tests = [when, test];
                        let when = self.without_rounds(if visited.len() < MOST_WAYS { &tests } else { &[] });
                        pending
                            .extend((self.ir.as_bool(when) != Some(false)).then(|| (own.clone(), arm, when)));
                    }
                }
                _ => pending.extend(args.iter().map(|&part| (own.clone(), part, when))),
            }
        }
    }

    /// A key that may be any other.
    pub(super) fn any_key(&mut self) -> Id {
        self.ir.raw(Head::Carried(0), &[])
    }

    /// The keys that lead from `outer` to `inner`, if that may lie there. A key that is no constant may be any.
    pub(super) fn path_between<'p>(&self, outer: &Place, inner: &'p Place) -> Option<&'p [Id]> {
        let may_be_one = |(&a, &b): (&Id, &Id)| a == b || !self.ir.is_constant(a) || !self.ir.is_constant(b);
        let rest = inner.path.get(outer.path.len()..).filter(|_| outer.cell == inner.cell)?;
        outer.path.iter().zip(&inner.path).all(may_be_one).then_some(rest)
    }

    /// Whether a write into the dict at `written` may change the one at `place`. A deep write also goes into inner dicts.
    pub(super) fn is_reached(&self, place: &Place, written: &Place, is_deep: bool) -> bool {
        self.path_between(place, written).is_some() || is_deep && self.path_between(written, place).is_some()
    }

    /// The other places that the dict at `place` may have: where it may have come from, and where all those have gone.
    /// Two sources of one place are not thereby one dict.
    pub(super) fn mirrors(&mut self, known: Id, place: &Place) -> Vec<Mirror> {
        let mut found = vec![Mirror { place: place.clone(), when: self.ir.bool(true), way: Vec::new() }];
        for from in [0, 1] {
            let mut position = 0;
            while let Some(start) = found.get(position).cloned().filter(|_| !self.is_exhausted()) {
                self.steps += found.len() / LINKS_PER_STEP;
                for (number, other, when) in self.across(&start, from) {
                    let when = self.ir.and(&[start.when, when]);
                    let is_new = |mirror: &Mirror| {
                        mirror.place != other || mirror.when != when && self.ir.as_bool(mirror.when).is_none()
                    };
                    if found.iter().all(is_new) && self.ir.is_possible(&[known, when]) {
                        found.push(Mirror { place: other, when, way: [&start.way[..], &[number]].concat() });
                    }
                }
                position += 1;
            }
        }
        found.split_off(1)
    }

    /// The number, the far place and the condition of each new link whose end `from` holds the dict at `start`.
    fn across(&self, start: &Mirror, from: usize) -> Vec<(usize, Place, Id)> {
        let cross = |(number, link): (usize, &Link)| {
            let rest = self.path_between(&link.ends[from], &start.place)?;
            let is_linked = link.is_whole || rest.first().is_some_and(|key| !link.omitted.contains(key));
            (is_linked && !start.way.contains(&number))
                .then(|| (number, link.ends[1 - from].below(rest), link.when))
        };
        self.links.at(start.place.cell).filter_map(cross).collect()
    }

    /// The far ends of the links that hold the dict at `place` or lie in it, whatever their conditions.
    pub(super) fn linked_places(&self, place: &Place) -> Vec<Place> {
        let far = |link: &Link, from: usize| {
            let (near, far) = (&link.ends[from], &link.ends[1 - from]);
            let rest = self.path_between(near, place).or(self.path_between(place, near).map(|_| &[][..]))?;
            rest.first().is_none_or(|key| !link.omitted.contains(key)).then(|| far.below(rest))
        };
        self.links.at(place.cell).flat_map(|(_, link)| [far(link, 0), far(link, 1)]).flatten().collect()
    }

    /// The dict at `place` with each of its other places, where `known` holds.
    pub(super) fn own_links(&mut self, known: Id, place: &Place) -> Vec<Inner> {
        let mut found: Vec<Inner> = Vec::new();
        for Mirror { place: other, when, .. } in self.mirrors(known, place) {
            let is_certain = self.ir.implies(known, when);
            match found.iter_mut().find(|link| link.other == other) {
                Some(link) => link.is_certain |= is_certain,
                None => found.push(Inner { own: place.clone(), other, is_whole: true, is_certain }),
            }
        }
        found
    }

    /// The same for the dicts that lie inside it.
    pub(super) fn inner_links(&mut self, known: Id, place: &Place) -> Vec<Inner> {
        let (any, mut inside, mut found) = (self.any_key(), Vec::new(), Vec::new());
        self.add_ends(place, place, &mut inside);
        let mut position = 0;
        while let Some((own, is_whole)) = inside.get(position).cloned().filter(|_| !self.is_exhausted()) {
            position += 1;
            if is_whole {
                found.extend(self.own_links(known, &own));
                continue;
            }
            for Inner { mut other, .. } in self.own_links(known, &own.join(any)) {
                if other.path.pop() == Some(any) {
                    // The dicts that both hold may have come from a third place.
                    if own.path.len() < place.path.len() + MOST_DEPTH {
                        self.add_ends(&other, &own, &mut inside);
                    }
                    found.push(Inner { own: own.clone(), other, is_whole, is_certain: false });
                }
            }
        }
        found
    }

    /// Adds the ends of links that lie in `place`, each as a place in `dict`, with whether its link is whole.
    fn add_ends(&self, place: &Place, dict: &Place, ends: &mut Vec<(Place, bool)>) {
        for (_, link) in self.links.at(place.cell) {
            for rest in link.ends.iter().filter_map(|end| self.path_between(place, end)) {
                let own = (dict.below(rest), link.is_whole);
                ends.extend(((!link.is_whole || !rest.is_empty()) && !ends.contains(&own)).then_some(own));
            }
        }
    }

    /// The conditions under which `cell` has got a link.
    pub(super) fn link_conditions(&self, cell: u32) -> Vec<Id> {
        self.links.tied.get(&cell).cloned().unwrap_or_default()
    }
}
