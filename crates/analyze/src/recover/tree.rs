//! Finds each row's parents by indentation.
//!
//! A row has several parents when the nearest shallower row is conditional: where that row is
//! absent, the one before it takes its place.

use cuechart_data::Kinds;
use cuechart_term::Function;

use super::Recovery;
use super::frames::{Frame, condition, relative, relative_to_caller};
use super::lines::Part;
use super::rows::{Lead, Row};
use cuechart_term::{Head, Id};

/// A row under a parent, with the frames that the parent does not have.
#[derive(Clone)]
pub struct Child {
    pub row: usize,
    pub frames: Vec<Frame>,
}

/// The root is the node after the last row.
pub struct Tree {
    pub rows: Vec<Row>,
    pub children: Vec<Vec<Child>>,
    /// Twice the indent, and one more for list items, which may be as deep as their key.
    pub ranks: Vec<usize>,
    /// The nodes whose rows do not stand for themselves, such as the lines of a long scalar.
    pub is_text: Vec<bool>,
    /// When a row lacks its own key, and would fall among the unknown lines of another. No chart means that.
    pub strays: Vec<Vec<Frame>>,
}

impl Recovery<'_> {
    pub(super) fn tree(&mut self, rows: Vec<Row>) -> Tree {
        let rows = self.with_maps_beside(rows);
        let count = rows.len();
        let mut tree = Tree {
            rows,
            children: vec![Vec::new(); count + 1],
            ranks: Vec::new(),
            is_text: vec![false; count + 1],
            strays: Vec::new(),
        };
        // For each row, the nearest earlier one of lower rank, and the parent that it was given.
        let (mut shallower, mut parents): (Vec<Option<usize>>, Vec<usize>) = (Vec::new(), Vec::new());
        for row in 0..count {
            let rank = self.rank(&tree, row);
            tree.ranks.push(rank);
            shallower.push(before(&tree, &shallower, row, rank));
            let parent = self.attach(&mut tree, &shallower, &parents, row);
            parents.push(parent);
        }
        tree
    }

    /// Unknown lines as deep as the key just before them are that key's value if they are a list,
    /// and its siblings if they are a map. Where a map is likely, they get a row for each case.
    fn with_maps_beside(&mut self, rows: Vec<Row>) -> Vec<Row> {
        let mut all: Vec<Row> = Vec::new();
        for row in rows {
            let follows_key = all.last().is_some_and(|key| key.is_open() && key.indent == row.indent);
            match row.lone_hole().filter(|&hole| follows_key && self.looks_like_map(hole)) {
                Some(hole) => {
                    let data = self.data(hole, super::Position::Block);
                    let is_list = self.ir.is(Kinds::LIST, data);
                    self.ir.assumed_lists.push(data);
                    for condition in [is_list, self.ir.not(is_list)] {
                        all.push(Row {
                            frames: row.frames.iter().copied().chain([Frame::If(condition)]).collect(),
                            ..row.clone()
                        });
                    }
                }
                None => all.push(row),
            }
        }
        all
    }

    fn rank(&mut self, tree: &Tree, position: usize) -> usize {
        let row = &tree.rows[position];
        if matches!(row.value.first(), Some(Part::Text(text)) if text.starts_with([']', '}']))
            && row.lead == Lead::Bare(false)
        {
            return 2 * row.indent + 2;
        }
        let Some(hole) = row.lone_hole() else { return 2 * row.indent + usize::from(row.lead == Lead::Dash) };
        // Unknown lines as deep as the key before them are its list, or else its siblings.
        let earlier = (0..position).rfind(|&earlier| tree.rows[earlier].indent <= row.indent);
        let is_list =
            earlier.filter(|&earlier| tree.rows[earlier].indent == row.indent).is_some_and(|earlier| {
                let awaits_value = earlier + 1 == position && tree.rows[earlier].is_open();
                awaits_value || tree.ranks[earlier] % 2 == 1 && !self.looks_like_map(hole)
            });
        if is_list && !self.looks_like_map(hole) {
            let data = self.data(hole, super::Position::Block);
            self.ir.assumed_lists.push(data);
        }
        2 * row.indent + usize::from(is_list)
    }

    fn looks_like_map(&self, text: Id) -> bool {
        self.ir.terms(&[text]).into_iter().find_map(|term| match self.ir.head(term) {
            Head::Call(Function::ToYaml | Function::TplYaml | Function::Render) => {
                let follow = |id: Id| match self.ir.head(id) {
                    Head::If => 3,
                    Head::Helper(_) | Head::Sure => 1,
                    _ => 0,
                };
                let kinds =
                    |id: Id| self.ir.default_of(id).map_or(self.ir.kinds(id), |default| Kinds::of(default));
                let arms = self.ir.reachable(&[self.ir.arg(term, 0)], follow).into_iter().map(kinds);
                arms.filter(|&kinds| kinds == Kinds::MAP || kinds == Kinds::LIST)
                    .map(|kinds| kinds == Kinds::MAP)
                    .next()
            }
            _ => None,
        }) == Some(true)
    }

    /// Adds a row to its parents, and gives the nearest.
    fn attach(
        &mut self,
        tree: &mut Tree,
        shallower: &[Option<usize>],
        parents: &[usize],
        row: usize,
    ) -> usize {
        let (root, rank) = (tree.rows.len(), tree.ranks[row]);
        let frames = tree.rows[row].frames.clone();
        let (mut nearest, mut is_settled) = (None, false);
        let mut taken = self.ir.bool(false);
        let mut candidate = shallower[row];
        loop {
            let (present, free) = (condition(self.ir, &frames), self.ir.not(taken));
            let Some(parent) = candidate else {
                // With none of its parents, the row would start the document.
                if nearest.is_some() && self.ir.is_possible(&[present, free]) {
                    tree.strays.push(frames.iter().copied().chain([Frame::If(free)]).collect());
                }
                break;
            };
            candidate = before(tree, shallower, parent, rank);
            let own = relative(&frames, &tree.rows[parent].frames);
            let exists = condition(self.ir, &own);
            let is_certain = self.ir.as_bool(exists) == Some(true);
            if !is_certain && !self.ir.is_possible(&[present, free, exists]) {
                continue;
            }
            self.note_strays_of_rounds(tree, row, Some(parent), free);
            let is_in_other_loop = own.iter().any(|frame| matches!(frame, Frame::Loop(..)));
            let has = |test: &dyn Fn(&Row) -> bool| {
                tree.children[parent].iter().any(|child| test(&tree.rows[child.row]))
            };
            let is_key = |row: &Row| matches!(row.lead, Lead::Key(_));
            let is_dash = |row: &Row| row.lead == Lead::Dash;
            // `if not .x` round a second `annotations:` is how charts add to a block that may not be there.
            let is_other_key = |nearest: usize| tree.rows[nearest].lead != tree.rows[parent].lead;
            if nearest.is_some_and(is_other_key)
                && has(&|child| child.lone_hole().is_some())
                && !(has(&is_key) && is_key(&tree.rows[row]))
                && !(has(&is_dash) && is_dash(&tree.rows[row]))
            {
                let frames = frames.iter().copied().chain([Frame::If(free), Frame::If(exists)]).collect();
                tree.strays.push(frames);
                break;
            }
            taken = self.ir.or(&[taken, exists]);
            let is_last = !is_in_other_loop && (is_certain || self.ir.implies(present, taken));
            if tree.rows[parent].is_open() && !is_in_other_loop {
                let mut frames = relative_to_caller(&tree.rows[parent].frames, &frames);
                let known = condition(self.ir, &tree.rows[parent].frames);
                frames.extend((!self.ir.implies(known, free)).then_some(Frame::If(free)));
                tree.children[parent].push(Child { row, frames });
                nearest.get_or_insert(parent);
            } else if nearest.is_none()
                && !is_last
                && !is_in_other_loop
                && let Some(is_filled) = self.takes_row(&tree.rows[parent], &tree.rows[row])
            {
                let tests = [free, exists, is_filled].map(Frame::If);
                tree.strays.push(frames.iter().copied().chain(tests).collect());
                taken = self.ir.not(free);
            } else if nearest.is_some() {
                // Without the nearer parent a key breaks the YAML, and anything else makes a scalar longer.
                let mut on_line = tree.rows[row..].iter().skip_while(|row| row.lead == Lead::Dash);
                if on_line
                    .next()
                    .is_some_and(|row| matches!(row.lead, Lead::Bare(_)) && row.lone_hole().is_none())
                {
                    tree.strays.push(frames.iter().copied().chain([free, exists].map(Frame::If)).collect());
                }
                break;
            } else if is_last || is_in_other_loop {
                let is_key = matches!(tree.rows[parent].lead, Lead::Key(_)) && !is_in_other_loop;
                let owner = if is_key { parent } else { parents[parent] };
                tree.is_text[owner] = true;
                return owner;
            } else {
                taken = self.ir.not(free);
            }
            if is_last {
                is_settled = true;
                break;
            }
        }
        if !is_settled {
            let free = self.ir.not(taken);
            self.note_strays_of_rounds(tree, row, None, free);
        }
        nearest.unwrap_or_else(|| {
            tree.children[root].push(Child { row, frames });
            root
        })
    }

    /// When `above` is a block of unknown lines, whose last key or item would take the deeper key or dash in `row`.
    fn takes_row(&mut self, above: &Row, row: &Row) -> Option<Id> {
        let [Part::Hole(text, 1..)] = above.value[..] else { return None };
        let is_deeper = above.indent < row.indent && matches!(row.lead, Lead::Key(_) | Lead::Dash);
        (above.lead == Lead::Bare(false) && is_deeper).then(|| {
            let data = self.data(text, super::Position::Block);
            self.ir.truthy(data)
        })
    }

    /// Where a row has no parent in its own round of a loop, and so is `free` for one before the loop, a shallower row of
    /// an earlier round would take it first.
    fn note_strays_of_rounds(&mut self, tree: &mut Tree, row: usize, parent: Option<usize>, free: Id) {
        let frames = tree.rows[row].frames.clone();
        for (depth, &frame) in frames.iter().enumerate() {
            let Frame::Loop(binder, _) = frame else { continue };
            if parent.is_some_and(|parent| tree.rows[parent].frames.contains(&frame)) {
                continue;
            }
            let is_inside = |other: &usize| tree.rows[*other].frames.contains(&frame);
            let before =
                (0..row).rev().take_while(is_inside).filter(|&other| tree.ranks[other] < tree.ranks[row]);
            let after = (row..tree.rows.len())
                .take_while(is_inside)
                .filter(|&other| tree.rows[other].indent < tree.rows[row].indent);
            let (always, mut takers) = (self.ir.bool(true), Vec::new());
            for other in before.chain(after).collect::<Vec<usize>>() {
                let own = relative(&frames[..depth], &tree.rows[other].frames);
                let present = condition(self.ir, &own);
                // A row before it that all rounds have alike is one that this round would have too.
                if other > row || self.ir.free(present).contains(&binder) {
                    takers.push(self.under(&own, always));
                }
            }
            let (is_taken, round) = (self.ir.or(&takers), self.ir.raw(Head::Round, &[binder]));
            let is_later = self.ir.truthy(round);
            let stray = [
                &frames[..depth],
                &[Frame::If(is_taken)],
                &frames[depth..],
                &[Frame::If(free), Frame::If(is_later)],
            ]
            .concat();
            let is_stray = condition(self.ir, &stray);
            if !takers.is_empty() && self.ir.is_possible(&[is_stray]) {
                tree.strays.push(stray);
            }
        }
    }
}

/// The nearest row before `position` whose rank is below `rank`.
fn before(tree: &Tree, shallower: &[Option<usize>], position: usize, rank: usize) -> Option<usize> {
    let mut earlier = position.checked_sub(1)?;
    while tree.ranks[earlier] >= rank {
        earlier = shallower[earlier]?;
    }
    Some(earlier)
}
