//! Takes the comments out of the converted chart's text, which is only there to be run.

use std::ops::Range;

use cuechart_data::SourceMap;
use cuechart_template::syntax::{self, Item};
use rustc_hash::FxHashSet;

const SPACE: [char; 4] = [' ', '\t', '\r', '\n'];

/// Templates that print what `text`'s do. Each notice of a copyright or a licence stays once.
pub(super) fn without_comments(text: &str) -> String {
    let source = SourceMap::new().add("", text);
    let Ok(file) = syntax::parse(text, source.id) else { return text.to_owned() };
    let (mut blocks, mut comments) = (vec![&file.body], Vec::new());
    while let Some(block) = blocks.pop() {
        for (position, item) in block.iter().enumerate() {
            match item {
                Item::Comment(comment) => comments.push((comment, removal(text, block, position))),
                Item::If(branches) | Item::With(branches) => {
                    blocks.extend(branches.arms.iter().map(|arm| &arm.body).chain(&branches.otherwise))
                }
                Item::Range(range) => blocks.extend(std::iter::once(&range.body).chain(&range.otherwise)),
                Item::Define(define) => blocks.push(&define.body),
                _ => {}
            }
        }
    }
    comments.sort_by_key(|(comment, _)| comment.span.range().start);
    let (mut kept, mut done, mut notices) = (String::new(), 0, FxHashSet::default());
    for (comment, removal) in comments {
        let words = comment.text.trim().to_lowercase();
        let is_notice = ["copyright", "license", "licence"].iter().any(|word| words.contains(word));
        if !(is_notice && notices.insert(words))
            && let Some((place, space)) = removal.filter(|(place, _)| place.start >= done)
        {
            kept.extend([&text[done..place.start], &space]);
            done = place.end;
        }
    }
    kept + &text[done..]
}

/// The place of a comment with the white space around it, and what can stand there instead. `None` if the trim marks of
/// its neighbours would then take other space than they do now.
fn removal(text: &str, block: &[Item], position: usize) -> Option<(Range<usize>, String)> {
    let own = block[position].span().range();
    let (before, after) =
        (text[..own.start].trim_end_matches(SPACE), text[own.end..].trim_start_matches(SPACE));
    let printed = |at: Option<usize>| match at.and_then(|at| block.get(at)) {
        Some(Item::Text(text)) => text.text.as_str(),
        _ => "",
    };
    let (earlier, later) = (printed(position.checked_sub(1)), printed(Some(position + 1)));
    let space = [
        &earlier[earlier.trim_end_matches(SPACE).len()..],
        &later[..later.len() - later.trim_start_matches(SPACE).len()],
    ]
    .concat();
    // Another comment may go too, so its marks are not relied on.
    let ends_in_comment = before.trim_end_matches(['}', '-']).trim_end_matches(SPACE).ends_with("*/");
    let starts_comment = after.trim_start_matches(['{', '-']).trim_start_matches(SPACE).starts_with("/*");
    let is_trimmed = after.starts_with("{{- ") || before.ends_with(" -}}") && earlier.is_empty();
    let place = before.len()..text.len() - after.len();
    match space.is_empty() {
        _ if ends_in_comment || starts_comment || before.ends_with('{') => None,
        true => is_trimmed.then(|| (place.clone(), text[own.end..place.end].to_owned())),
        false => (!after.starts_with("{{-") && !before.ends_with("-}}")).then_some((place, space)),
    }
}
