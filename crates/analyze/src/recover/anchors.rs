//! YAML anchors on single-line values, which are written out at each alias.

use super::frames::Frame;
use super::lines::Part;
use super::rows::Row;

/// The name after `mark` at the start of a row's value, and the rest of that value.
fn marked(row: &Row, mark: char) -> Option<(&str, Vec<Part>)> {
    let (Part::Text(first), later) = row.value.split_first().filter(|_| row.has_anchor())? else {
        return None;
    };
    let (name, rest) = first.strip_prefix(mark).map(|text| text.split_once(' ').unwrap_or((text, "")))?;
    let rest =
        Some(rest.trim_start()).filter(|rest| !rest.is_empty()).map(|rest| Part::Text(rest.to_owned()));
    Some((name, rest.into_iter().chain(later.iter().cloned()).collect()))
}

/// Resolves each anchor whose aliases are all certain to mean it. Any other is left as it is.
pub fn resolve(rows: &mut [Row]) {
    for position in 0..rows.len() {
        let anchor = &rows[position];
        let Some((name, value)) = marked(anchor, '&').filter(|(_, value)| !value.is_empty()) else {
            continue;
        };
        let is_named = |row: &Row, mark: char| marked(row, mark).is_some_and(|(own, _)| own == name);
        let later = (position + 1..rows.len()).take_while(|&row| !is_named(&rows[row], '&'));
        let aliases: Vec<usize> = later.filter(|&row| is_named(&rows[row], '*')).collect();
        let sees_anchor = |&alias: &usize| {
            anchor
                .frames
                .iter()
                .all(|frame| matches!(frame, Frame::Helper(..)) || rows[alias].frames.contains(frame))
        };
        if anchor.block.is_empty() && !aliases.is_empty() && aliases.iter().all(sees_anchor) {
            for row in aliases.into_iter().chain([position]) {
                rows[row].value.clone_from(&value);
            }
        }
    }
}
