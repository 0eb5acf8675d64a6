//! The white space before a `---`, which Helm trims before it reads the YAML.
//!
//! That only changes a block scalar, the chart's own or one that `toYaml` printed.

use cuechart_term::{Function, Head, Id, Quoting};

use super::ending::last_data;
use super::frames::{Frame, goes_with, relative};
use super::lines::Part;
use super::rows::{Row, block_header};
use super::{Opaque, Recovery};

impl Recovery<'_> {
    /// Deals with each row that may be the last of a document that a separator may follow, or with `is_separated` does.
    ///
    /// Values are assumed to have no white space at their end. That is not enough where the chart's own space comes
    /// before an empty value, so such a block is trimmed.
    pub(super) fn mind_margin(&mut self, rows: &mut [Row], is_separated: bool) -> Result<(), Opaque> {
        let is_certain =
            |frames: &[Frame], row: &Row| row.lone_hole().is_none() && goes_with(frames, &row.frames);
        for at in rows.iter().rposition(|row| is_certain(&[], row)).unwrap_or(0)..rows.len() {
            let (row, later) = (&rows[at], &rows[at + 1..]);
            if later.iter().any(|next| is_certain(&row.frames, next)) {
                continue;
            }
            if let Some(Part::Hole(text, _)) = row.value.last() {
                let data = last_data(self.ir, *text);
                self.ir.assumed.extend(data.into_iter().map(|data| (data, Quoting::Final)));
            }
            let holes = block_header(&row.value).map(|_| last_holes(row)).unwrap_or_default();
            if !holes.iter().any(|&(hole, is_after_space)| is_after_space && self.may_print_nothing(hole)) {
                self.ir.assumed.extend(holes.into_iter().map(|(hole, _)| (hole, Quoting::Margin)));
            } else if is_separated && !row.frames.iter().any(|frame| matches!(frame, Frame::Loop(..))) {
                rows[at].is_last = Some(self.is_last(row, later));
            } else {
                return Err(Opaque("a block may end in a space, which Helm keeps only in the last document"));
            }
        }
        Ok(())
    }

    /// Whether none of the `later` rows is there.
    fn is_last(&mut self, row: &Row, later: &[Row]) -> Id {
        let empty = self.ir.str("");
        let places: Vec<Vec<Frame>> = later
            .iter()
            .map(|next| {
                let is_blank = next.lone_hole().map(|text| self.ir.equal(text, empty));
                let is_filled = is_blank.map(|is_blank| Frame::If(self.ir.not(is_blank)));
                relative(&row.frames, &next.frames).into_iter().chain(is_filled).collect()
            })
            .collect();
        let is_followed = self.under_any(&places.iter().map(Vec::as_slice).collect::<Vec<_>>());
        self.ir.not(is_followed)
    }

    fn may_print_nothing(&self, text: Id) -> bool {
        match self.ir.head(text) {
            Head::Show(_) => *self.ir.head(self.ir.arg(text, 0)) != Head::Sure,
            Head::If => self.ir.args(text)[1..].iter().any(|&arm| self.may_print_nothing(arm)),
            Head::Helper(_) | Head::Hang(_) => self.may_print_nothing(self.ir.arg(text, 0)),
            Head::Join(_) => self.ir.args(text).iter().all(|&piece| self.may_print_nothing(piece)),
            Head::Str(text) => text.is_empty(),
            head => matches!(head, Head::For(_)),
        }
    }

    /// A block's `value` without the white space at its end, if its row is the last.
    pub(super) fn trimmed_if_last(&mut self, row: &Row, header: &str, value: Id) -> Id {
        let Some(is_last) = row.is_last else { return value };
        let args = [self.ir.str(r"\s+$"), value, self.ir.str(if header.contains('-') { "" } else { "\n" })];
        let trimmed = self.ir.call(Function::RegexReplaceAll, &args);
        self.ir.choose(is_last, trimmed, value)
    }
}

/// The holes that may end a row's block, and for each whether a space of the chart's comes before it.
fn last_holes(row: &Row) -> Vec<(Id, bool)> {
    let mut holes = Vec::new();
    for line in row.block.iter().rev() {
        let own = line.parts.iter().rposition(|part| matches!(part, Part::Text(_)));
        let is_after_space =
            own.is_some_and(|own| matches!(&line.parts[own], Part::Text(text) if text.ends_with(' ')));
        for part in &line.parts[own.unwrap_or(0)..] {
            if let Part::Hole(text, _) = part {
                holes.push((*text, is_after_space));
            }
        }
        if own.is_some() && goes_with(&row.frames, &line.frames) {
            break;
        }
    }
    holes
}
