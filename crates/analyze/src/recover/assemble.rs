//! Turns a tree of rows into a term.

use cuechart_data::Kinds;

use super::frames::{Frame, condition, excludes, goes_with, group, relative};
use super::lines::{Part, text_of};
use super::rows::{Lead, Row, block_header};
use super::tree::{Child, Tree};
use super::{Opaque, Position, Recovery};
use cuechart_term::{Function, Head, Id, Monoid};

/// Beyond this many rows, a node's bare values are not compared to see if they are alternatives.
const MAX_ALTERNATIVES: usize = 24;

/// A child with its term: a value if the row is bare, and otherwise an entry or an item.
struct Built<'a> {
    row: &'a Row,
    frames: &'a [Frame],
    term: Id,
}

impl Recovery<'_> {
    /// `is_file` says that nothing comes after the rows.
    pub(super) fn documents(&mut self, rows: Vec<Row>, is_file: bool) -> Result<Id, Opaque> {
        let is_loop = |frame: &&Frame| matches!(frame, Frame::Loop(..));
        let separators = rows.iter().filter(|row| row.lead == Lead::Separator);
        let splitting: Vec<Frame> =
            separators.flat_map(|row| row.frames.iter().filter(is_loop)).copied().collect();
        let loops_of = |row: &Row| {
            row.frames.iter().filter(|frame| splitting.contains(frame)).copied().collect::<Vec<_>>()
        };
        let mut documents: Vec<(Vec<Frame>, Id)> = Vec::new();
        let parts = self.separated(&rows);
        let chunks = parts.iter().enumerate().flat_map(|(at, (_, rows))| {
            rows.chunk_by(|a, b| loops_of(a) == loops_of(b)).map(move |rows| (at, rows))
        });
        for (at, rows) in chunks {
            let is_shared = |frame: &Frame| {
                (!matches!(frame, Frame::Loop(..)) || splitting.contains(frame))
                    && rows.iter().all(|row| row.frames.contains(frame))
            };
            let mut shared: Vec<Frame> = rows[0].frames.iter().copied().take_while(is_shared).collect();
            shared.extend(relative(&shared, &loops_of(&rows[0])));
            let mut rows: Vec<Row> = rows.iter().map(|row| row.outside(&shared)).collect();
            let later = parts[at + 1..].iter().map(|(separator, _)| *separator);
            let separators: Vec<&[Frame]> =
                later.filter(|later| !excludes(self.ir, later, &shared)).collect();
            if !is_file || !separators.is_empty() || shared.iter().any(|frame| is_loop(&frame)) {
                let is_separated = separators.iter().any(|separator| goes_with(&shared, separator));
                self.mind_margin(&mut rows, is_separated)?;
            }
            let mut document = self.document(rows, Position::Stream)?;
            if *self.ir.head(document) == Head::If && *self.ir.head(self.ir.arg(document, 2)) == Head::Null {
                shared.push(Frame::If(self.ir.arg(document, 0)));
                document = self.ir.arg(document, 1);
            }
            let document = self.with_items(document);
            documents.push((shared, self.ir.item(document)));
        }
        let pieces: Vec<(&[Frame], Id)> =
            documents.iter().map(|(frames, item)| (&frames[..], *item)).collect();
        Ok(group(self.ir, Monoid::List, &pieces))
    }

    /// A key whose value is null is left out, but Kubernetes takes a `List` without `items` for an object.
    fn with_items(&mut self, document: Id) -> Id {
        if *self.ir.head(document) != Head::Join(Monoid::Map) {
            return document;
        }
        let (kind, items) = (self.ir.field(document, "kind"), self.ir.field(document, "items"));
        let is_list = self.ir.as_str(kind).is_some_and(|kind| kind.ends_with("List"));
        if !is_list || !self.ir.kinds(items).may_be(Kinds::LIST) || !self.ir.kinds(items).may_be(Kinds::NULL)
        {
            return document;
        }
        let items = self.ir.join(Monoid::List, &[items]);
        let items = self.ir.record(&[("items", items)]);
        self.ir.join(Monoid::Map, &[document, items])
    }

    /// Each separator's frames, and the rows after it. The last line of one arm may come after a separator in the other.
    fn separated<'r>(&mut self, rows: &'r [Row]) -> Vec<(&'r [Frame], Vec<Row>)> {
        let mut parts: Vec<(&[Frame], Vec<Row>)> = vec![(&[], Vec::new())];
        for row in rows {
            if row.lead == Lead::Separator {
                parts.push((&row.frames, Vec::new()));
                continue;
            }
            // A row at the margin needs no row above it, so it may start a document.
            let is_own = |(separator, above): &(&[Frame], Vec<Row>)| {
                let mut places =
                    std::iter::once(*separator).chain(above.iter().map(|other| &other.frames[..]));
                row.indent == 0
                    || above.is_empty()
                    || places.any(|frames| !excludes(self.ir, frames, &row.frames))
            };
            let at = parts.iter().rposition(is_own).unwrap_or(0);
            parts[at].1.push(row.clone());
        }
        parts
    }

    pub(super) fn document(&mut self, mut rows: Vec<Row>, position: Position) -> Result<Id, Opaque> {
        rows.drain(..rows.iter().take_while(|row| row.lead == Lead::Separator).count());
        if rows.iter().any(|row| row.lead == Lead::Separator) {
            return Err(Opaque("it holds several documents"));
        }
        let tree = self.tree(rows);
        let root = tree.rows.len();
        if tree.is_text[root] {
            return Err(Opaque("a value spans lines that are not its own"));
        }
        let value = self.collection(&tree, &tree.children[root], &[], position)?;
        let strays: Vec<&[Frame]> = tree.strays.iter().map(Vec::as_slice).collect();
        let is_stray = self.under_any(&strays);
        let message = self.ir.str("with these values the chart would put a line under the wrong key");
        let error = self.ir.raw(Head::Call(Function::Fail), &[message]);
        if self.ir.kinds(value) != Kinds::MAP {
            return Ok(self.ir.choose(is_stray, error, value));
        }
        let error = self.ir.record(&[("misplaced", error)]);
        let error = self.ir.when(Monoid::Map, is_stray, error);
        Ok(self.ir.join(Monoid::Map, &[value, error]))
    }

    /// The value of a row: what follows its lead, or what its children make.
    fn value(&mut self, tree: &Tree, node: usize, position: Position) -> Result<Id, Opaque> {
        let row = &tree.rows[node];
        // An alias may be anywhere in the document.
        if row.has_anchor() {
            return Err(Opaque("it uses YAML anchors"));
        }
        if tree.is_text[node] {
            return self.as_text(tree, node);
        }
        if let Some(header) = block_header(&row.value) {
            let value = self.block_scalar(row, header);
            return Ok(self.trimmed_if_last(row, header, value));
        }
        if !row.is_open() {
            return Ok(self.scalar(&row.value, position));
        }
        self.collection(tree, &tree.children[node], &row.frames, Position::Block)
            .or_else(|_| self.as_text(tree, node))
    }

    fn collection(
        &mut self,
        tree: &Tree,
        children: &[Child],
        outer: &[Frame],
        position: Position,
    ) -> Result<Id, Opaque> {
        let (mut built, mut next) = (Vec::new(), 0);
        while let Some(child) = children.get(next) {
            if let Some((call, count)) = self.choosing_call(tree, children, next, position)? {
                built.push(call);
                next += count;
                continue;
            }
            next += 1;
            let row = &tree.rows[child.row];
            let place = match row.lead {
                Lead::Bare(false) if position == Position::Stream && children.len() > 1 => Position::Block,
                Lead::Bare(false) => position,
                _ if matches!(row.value[..], [Part::Hole(_, hang)] if hang > row.indent) => Position::Block,
                _ => Position::Inline,
            };
            let value = self.value(tree, child.row, place)?;
            let term = match &row.lead {
                Lead::Key(key) => {
                    let key = self.key(key)?;
                    self.ir.entry(key, value)
                }
                Lead::Dash => self.ir.item(value),
                _ => value,
            };
            built.push(Built { row, frames: &child.frames, term });
        }
        let alternatives = self.take_alternatives(&mut built);
        // A scalar beside other rows is one line of a longer scalar.
        if built.iter().any(|each| {
            matches!(each.row.lead, Lead::Bare(_))
                && each.row.lone_hole().is_none()
                && !self.ir.kinds(each.term).within(Kinds::COLLECTION)
        }) {
            return Err(Opaque("a value spans lines that are not its own"));
        }
        let mut without = Vec::new();
        for each in &alternatives {
            let present = condition(self.ir, each.frames);
            without.push(self.ir.not(present));
        }
        let outer = condition(self.ir, outer);
        let known = self.ir.and(&[&[outer], &without[..]].concat());
        // The other rows are only looked at without those, and need not ask again.
        let without: Vec<Frame> = without.into_iter().map(Frame::If).collect();
        let frames: Vec<Vec<Frame>> = built.iter().map(|each| relative(&without, each.frames)).collect();
        let built: Vec<Built<'_>> =
            built.into_iter().zip(&frames).map(|(each, frames)| Built { frames, ..each }).collect();
        let mut value = self.joined(&built, known);
        for (position, each) in alternatives.iter().enumerate().rev() {
            let term = each.frames.iter().rev().fold(each.term, |term, frame| match frame {
                Frame::Helper(helper, _) if children.len() == 1 => {
                    self.ir.inside_helper(*helper, |_, _| term)
                }
                _ => term,
            });
            let is_last = built.is_empty() && position + 1 == alternatives.len();
            let present = condition(self.ir, each.frames);
            value = if is_last && !self.ir.is_possible(&[known]) {
                term
            } else {
                self.ir.choose(present, term, value)
            };
        }
        Ok(value)
    }

    /// The call of a helper whose rows start at `first`, and their number, if it chooses between a bare value and
    /// others and is the whole value. That choice is then the helper's own, and not each caller's.
    fn choosing_call<'t>(
        &mut self,
        tree: &'t Tree,
        children: &'t [Child],
        first: usize,
        position: Position,
    ) -> Result<Option<(Built<'t>, usize)>, Opaque> {
        let start = &children[first].frames;
        let depth = start.iter().take_while(|frame| matches!(frame, Frame::If(_))).count();
        let Some(&Frame::Helper(helper, _)) = start.get(depth).filter(|_| children.len() <= MAX_ALTERNATIVES)
        else {
            return Ok(None);
        };
        let count =
            children[first..].iter().take_while(|child| child.frames.starts_with(&start[..=depth])).count();
        let inside = |child: &Child| Child { row: child.row, frames: child.frames[depth + 1..].to_vec() };
        let own: Vec<Child> = children[first..first + count].iter().map(inside).collect();
        let frames: Vec<&[Frame]> = own.iter().map(|child| &child.frames[..]).collect();
        let rows = own.iter().map(|child| &tree.rows[child.row]);
        let bare = rows.enumerate().find(|&(at, row)| count > 1 && self.is_alternative(row, at, &frames));
        let mut others = children[..first].iter().chain(&children[first + count..]);
        let Some((_, row)) =
            bare.filter(|_| others.all(|other| excludes(self.ir, &start[..depth], &other.frames)))
        else {
            return Ok(None);
        };
        let value = self.collection(tree, &own, &[], position)?;
        Ok(Some((
            Built { row, frames: &start[..depth], term: self.ir.inside_helper(helper, |_, _| value) },
            count,
        )))
    }

    /// Whether a row is a bare value that is never there together with another. `frames` are those of all the rows.
    fn is_alternative(&mut self, row: &Row, position: usize, frames: &[&[Frame]]) -> bool {
        let own = frames[position];
        frames.len() <= MAX_ALTERNATIVES
            && matches!(row.lead, Lead::Bare(_))
            && !own.iter().any(|frame| matches!(frame, Frame::Loop(..)))
            && frames
                .iter()
                .enumerate()
                .all(|(other, frames)| other == position || excludes(self.ir, own, frames))
    }

    /// Removes those rows.
    fn take_alternatives<'a>(&mut self, built: &mut Vec<Built<'a>>) -> Vec<Built<'a>> {
        let frames: Vec<&[Frame]> = built.iter().map(|each| each.frames).collect();
        let mut positions = 0..;
        built
            .extract_if(.., |each| {
                positions.next().is_some_and(|at| self.is_alternative(each.row, at, &frames))
            })
            .collect()
    }

    /// The list or map that rows make together; null where there are none.
    fn joined(&mut self, built: &[Built<'_>], known: Id) -> Id {
        let is_dash = |each: &&Built<'_>| each.row.lead == Lead::Dash;
        let is_key = |each: &&Built<'_>| matches!(each.row.lead, Lead::Key(_));
        let all: Vec<&Built<'_>> = built.iter().collect();
        let value = match (all.iter().any(is_key), all.iter().any(is_dash)) {
            (true, true) => {
                let (keys, others): (Vec<_>, Vec<_>) = all.iter().copied().partition(is_key);
                let not_dashes: Vec<_> = all.iter().copied().filter(|each| !is_dash(each)).collect();
                let is_map = self.presence(&keys);
                let (map, list) = (self.pieces(Monoid::Map, &not_dashes), self.pieces(Monoid::List, &others));
                self.ir.choose(is_map, map, list)
            }
            (true, false) => self.pieces(Monoid::Map, &all),
            (false, true) => self.pieces(Monoid::List, &all),
            (false, false) => self.pieces(Monoid::Block, &all),
        };
        let value = self.unless_alone(&all, value);
        let (present, null) = (self.presence(&all), self.ir.null());
        if all.is_empty() || !self.ir.implies(known, present) {
            // Asking the list whether it has items is shorter than running its loops once more to find out.
            let has_loop =
                self.ir.terms(&[present]).iter().any(|&term| matches!(self.ir.head(term), Head::For(_)));
            let present = if has_loop && all.iter().all(is_dash) {
                self.ir.raw(Head::Truthy, &[value])
            } else {
                present
            };
            self.ir.choose(present, value, null)
        } else {
            value
        }
    }

    /// `toYaml` prints even `false` or `""`. Beside other rows that is broken YAML, but without them it is the value.
    fn unless_alone(&mut self, all: &[&Built<'_>], joined: Id) -> Id {
        let (holes, others): (Vec<&Built<'_>>, Vec<_>) =
            all.iter().partition(|each| matches!(each.row.lead, Lead::Bare(_)));
        let [hole] = holes[..] else { return joined };
        let printed = match self.ir.head(hole.term) {
            Head::Call(Function::TplYaml | Function::Render) => self.ir.arg(hole.term, 0),
            _ => hole.term,
        };
        let is_in_loop = hole.frames.iter().any(|frame| matches!(frame, Frame::Loop(..)));
        if others.is_empty() || is_in_loop || !matches!(self.ir.head(printed), Head::Get | Head::Element) {
            return joined;
        }
        let has_others = self.presence(&others);
        self.ir.choose(has_others, joined, hole.term)
    }

    fn pieces(&mut self, monoid: Monoid, built: &[&Built<'_>]) -> Id {
        let mut pieces = Vec::new();
        for each in built {
            if monoid != Monoid::Block && !each.row.comments.is_empty() {
                pieces.push((
                    each.frames,
                    self.ir.raw(Head::Comment(each.row.comments.join("\n").into()), &[]),
                ));
            }
            pieces.push((each.frames, each.term));
        }
        group(self.ir, monoid, &pieces)
    }

    /// Whether any of the rows is there.
    fn presence(&mut self, built: &[&Built<'_>]) -> Id {
        let is_set = |each: &&Built<'_>| {
            let is_set = self.ir.is_set(each.term);
            [each.frames, &[Frame::If(is_set)]].concat()
        };
        let places: Vec<Vec<Frame>> = built.iter().map(is_set).collect();
        self.under_any(&places.iter().map(Vec::as_slice).collect::<Vec<_>>())
    }

    /// Whether the frames of some place all hold. Neighbours in one loop share the search through it.
    pub(super) fn under_any(&mut self, places: &[&[Frame]]) -> Id {
        let start = |frames: &[Frame]| {
            frames.iter().position(|frame| matches!(frame, Frame::Loop(..))).map_or(0, |at| at + 1)
        };
        let is_shared = |a: &&[Frame], b: &&[Frame]| start(a) > 0 && b.starts_with(&a[..start(a)]);
        let mut each = Vec::new();
        for run in places.chunk_by(is_shared) {
            let (shared, always) = (start(run[0]), self.ir.bool(true));
            let inner: Vec<&[Frame]> = run.iter().map(|frames| &frames[shared..]).collect();
            let (frames, condition) =
                if shared > 0 { (&run[0][..shared], self.under_any(&inner)) } else { (run[0], always) };
            each.push(self.under(frames, condition));
        }
        self.ir.or(&each)
    }

    /// Whether a condition holds anywhere inside some frames.
    pub(super) fn under(&mut self, frames: &[Frame], condition: Id) -> Id {
        frames.iter().rev().fold(condition, |inner, frame| match *frame {
            Frame::If(condition) => self.ir.and(&[condition, inner]),
            Frame::Loop(binder, _) => self.ir.any(binder, inner),
            Frame::Helper(..) => inner,
        })
    }

    /// A node as text to parse, which is done now if the text is constant.
    fn as_text(&mut self, tree: &Tree, node: usize) -> Result<Id, Opaque> {
        let head = &tree.rows[node];
        let under = tree.rows[node + 1..]
            .iter()
            .zip(&tree.ranks[node + 1..])
            .take_while(|(_, rank)| **rank > tree.ranks[node]);
        let mut lines: Vec<(Vec<Frame>, Id)> = vec![(Vec::new(), text_of(self.ir, &head.value, 0))];
        for (row, _) in under {
            if row.has_anchor() && head.is_open() {
                return Err(Opaque("it uses YAML anchors"));
            }
            let block = row.block.iter().map(|line| (&line.frames, 0, line.indent, &line.parts));
            for (frames, blanks, indent, parts) in
                std::iter::once((&row.frames, row.blanks, row.indent, &row.written)).chain(block)
            {
                let pieces = [
                    self.ir.str(&("\n".repeat(1 + blanks) + &" ".repeat(indent))),
                    text_of(self.ir, parts, 0),
                ];
                let mut frames = relative(&head.frames, frames);
                frames.retain(|frame| !matches!(frame, Frame::Helper(..)));
                lines.push((frames, self.ir.text(&pieces)));
            }
        }
        lines.push((Vec::new(), self.ir.str("\n")));
        let pieces: Vec<(&[Frame], Id)> = lines.iter().map(|(frames, text)| (&frames[..], *text)).collect();
        let text = group(self.ir, Monoid::Text, &pieces);
        Ok(self.parse(text, Position::Block))
    }
}
