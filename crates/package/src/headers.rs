//! The copyright headers of files, which pass from a chart to its package and back.

/// The headers that some files start with, without the marks of their comments. The most usual one is first.
pub fn of_files<'a>(texts: impl Iterator<Item = &'a str>) -> Vec<String> {
    let mut counts: Vec<(String, usize)> = Vec::new();
    for header in texts.flat_map(of_file) {
        match counts.iter_mut().find(|(known, _)| *known == header) {
            Some((_, count)) => *count += 1,
            None => counts.push((header, 1)),
        }
    }
    counts.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    counts.into_iter().map(|(header, _)| header).collect()
}

/// A header as lines that start with `mark`.
pub fn commented(header: &str, mark: &str) -> String {
    header.lines().map(|line| format!("{mark} {line}").trim_end().to_owned() + "\n").collect()
}

fn of_file(mut text: &str) -> Vec<String> {
    let mut headers = Vec::new();
    while let Some((lines, rest)) = comment(text.trim_start()) {
        let is_text = |c: &char| !c.is_control() && !matches!(c, '\u{feff}' | '\u{2028}' | '\u{2029}');
        let lines = lines.iter().map(|line| line.trim().chars().filter(is_text).collect::<String>());
        let header = lines.collect::<Vec<_>>().join("\n").trim().to_owned();
        let words = header.to_lowercase();
        if !["copyright", "spdx-license-identifier", "licensed under"].iter().any(|word| words.contains(word))
        {
            break;
        }
        headers.push(header);
        text = rest;
    }
    headers
}

/// The lines of the comment that a template, YAML or CUE starts with, and the text after it.
fn comment(text: &str) -> Option<(Vec<&str>, &str)> {
    if let Some(action) = text.strip_prefix("{{") {
        let (inside, rest) = action.trim_start_matches(['-', ' ']).strip_prefix("/*")?.split_once("*/")?;
        return Some((inside.lines().collect(), rest.split_once("}}")?.1));
    }
    let mark = ["//", "#"].into_iter().find(|mark| text.starts_with(mark))?;
    let lines: Vec<&str> = text.split_inclusive('\n').take_while(|line| line.starts_with(mark)).collect();
    let rest = &text[lines.iter().map(|line| line.len()).sum()..];
    Some((lines.into_iter().map(|line| line.trim_start_matches(mark)).collect(), rest))
}
