//! Dicts that have two places.
//!
//! `omit` and `merge` copy only the top of a map, and a dict that is read as a pure term forgets the places that it held.
//! A link remembers which two places may then be one dict. A write at either end is repeated at the other if both are
//! known to hold the same, and otherwise makes the other stale.

use cuechart_term::{Head, Id};
use rustc_hash::FxHashSet;

use super::Lowerer;
use super::store::{Place, ROOT};

/// Looking through this many links counts as one action towards the limit on work.
const LINKS_PER_STEP: usize = 256;

#[derive(Clone, PartialEq)]
pub struct Link {
    ends: [Place; 2],
    /// Whether the ends are one dict. Otherwise they are two that hold the same dicts under the same keys.
    is_whole: bool,
    /// The keys under which they do not.
    omitted: Vec<Id>,
}

/// A dict inside another, and a second place of it.
pub(super) struct Inner {
    pub own: Place,
    pub other: Place,
    /// As for a [`Link`].
    pub is_whole: bool,
}

impl Lowerer<'_> {
    /// Notes that two places may be one dict.
    pub(super) fn link(&mut self, own: Place, other: Place) {
        self.add_link(Link { ends: [own, other], is_whole: true, omitted: Vec::new() });
    }

    fn add_link(&mut self, link: Link) {
        if link.ends[0] != link.ends[1] && !self.links.contains(&link) {
            self.links.push(link);
        }
    }

    /// Notes that `dict` has got the maps that are in `source`, under the same keys.
    pub(super) fn link_parts(&mut self, dict: &Place, source: Id, omitted: &[Id]) {
        for source in self.places_of(source) {
            self.link_held(&source);
            self.add_link(Link { ends: [dict.clone(), source], is_whole: false, omitted: omitted.to_vec() });
        }
    }

    /// The same for only the `picked` keys.
    pub(super) fn link_picked(&mut self, dict: &Place, source: Id, picked: &[Id]) {
        for source in self.places_of(source) {
            self.link_held(&source);
            picked.iter().for_each(|&key| self.link(dict.join(key), source.join(key)));
        }
    }

    /// Links the places that are held at `place`, whose contents are about to be replaced by a pure term.
    pub(super) fn link_held(&mut self, place: &Place) {
        let mut pending = vec![(place.clone(), self.load(place))];
        let mut visited = FxHashSet::default();
        while let Some((own, term)) = pending.pop().filter(|_| !self.is_exhausted()) {
            if !self.ir.has_place(term) || !visited.insert((own.path.clone(), term)) {
                continue;
            }
            // Dicts that hold one another twice over have very many paths.
            self.steps += self.links.len() / LINKS_PER_STEP;
            let args = self.ir.args(term);
            match self.ir.head(term) {
                Head::Place(_) => {
                    let Some(other) = self.as_place(term) else { continue };
                    // A dict that holds itself would have no end.
                    if !self.links.iter().any(|link| link.ends[1] == other && link.ends[0].holds(&own)) {
                        pending.push((own.clone(), self.load(&other)));
                    }
                    self.link(own, other);
                }
                Head::Entry => pending.push((own.join(args[0]), args[1])),
                Head::Item => pending.push((own.join(self.any_key()), args[0])),
                Head::If => pending.extend(args[1..].iter().map(|&arm| (own.clone(), arm))),
                _ => pending.extend(args.iter().map(|&part| (own.clone(), part))),
            }
        }
    }

    /// Links the field `key` of `dict` to the places that its pure `value` was chosen from.
    pub(super) fn link_chosen(&mut self, dict: Id, key: Id, value: Id) {
        if self.named.contains_key(&value) {
            for own in self.places_of(dict) {
                self.places_of(value).into_iter().for_each(|other| self.link(own.join(key), other));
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

    /// The other places that the dict at `place` may have.
    pub(super) fn mirrors(&self, place: &Place) -> Vec<Place> {
        let (mut found, mut unused) = (vec![place.clone()], Vec::from_iter(&self.links));
        let mut position = 0;
        while let Some(known) = found.get(position).cloned() {
            unused.retain(|link| {
                let across = |from: usize| {
                    let rest = self.path_between(&link.ends[from], &known)?;
                    (link.is_whole || rest.first().is_some_and(|key| !link.omitted.contains(key)))
                        .then(|| link.ends[1 - from].below(rest))
                };
                let other = across(0).or_else(|| across(1));
                found.extend(other.clone().filter(|other| !found.contains(other)));
                other.is_none()
            });
            position += 1;
        }
        found.split_off(1)
    }

    /// The links of the dicts that lie inside the one at `place`.
    pub(super) fn inner_links(&self, place: &Place) -> Vec<Inner> {
        let inner = |(link, from): (&Link, usize)| {
            let rest = self.path_between(place, &link.ends[from])?;
            let (own, other) = (place.below(rest), link.ends[1 - from].clone());
            (!link.is_whole || !rest.is_empty()).then_some(Inner { own, other, is_whole: link.is_whole })
        };
        self.links.iter().flat_map(|link| [(link, 0), (link, 1)]).filter_map(inner).collect()
    }

    /// Leaves out the places that nothing names any more.
    pub(super) fn retain_live(&self, places: &mut Vec<Place>) {
        if places.iter().all(|place| place.cell == ROOT) {
            return;
        }
        let mut live = FxHashSet::from_iter([ROOT]);
        let variables = self.state.variables.iter().map(|(_, value)| *self.named.get(value).unwrap_or(value));
        let mut pending: Vec<Id> = variables.chain([self.cell(ROOT)]).collect();
        while !pending.is_empty() {
            let terms = self.ir.reachable(&pending, |id| if self.ir.has_place(id) { usize::MAX } else { 0 });
            let cells = terms.into_iter().filter_map(|term| Some(self.as_place(term)?.cell));
            pending = cells.filter(|&cell| live.insert(cell)).map(|cell| self.cell(cell)).collect();
        }
        places.retain(|place| live.contains(&place.cell));
    }
}
