//! The variables of a chart's templates.
//!
//! While lines are written it is not known how often a variable will be read, so each stands there as a number between
//! marks. Once the template is complete, one that is only read by the next line goes, and the others get their names.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::draft::{ARGUMENTS, ROOT};

const MARK: char = '\u{3}';
/// A variable stays if its one reader would get longer than this.
const LONGEST_LINE: usize = 200;
/// The variables that templates are written with as they are.
const RESERVED: [&str; 2] = ["map", "shared"];

/// What each variable is to be called, unless another has that name.
#[derive(Default)]
pub struct Variables(Vec<String>);

impl Variables {
    /// What stands for a new variable.
    pub fn add(&mut self, stem: &str) -> String {
        self.0.push(stem.to_owned());
        format!("${MARK}{}{MARK}", self.0.len() - 1)
    }

    /// The lines of one template with the names. A name is free again after the last line that has it.
    pub fn named(&self, lines: Vec<String>) -> Vec<String> {
        let spans = spans(&lines);
        let mut names: FxHashMap<usize, String> = FxHashMap::default();
        let mut busy_until: FxHashMap<String, usize> =
            RESERVED.map(|name| (name.into(), usize::MAX)).into_iter().collect();
        let mut with_names = |(at, line): (usize, &String)| {
            let mut text = String::new();
            for (position, part) in line.split(MARK).enumerate() {
                let Some(number) = part.parse::<usize>().ok().filter(|_| position % 2 == 1) else {
                    text.push_str(part);
                    continue;
                };
                text.push_str(names.entry(number).or_insert_with(|| {
                    let is_busy = |name: &str| busy_until.get(name).is_some_and(|&until| until >= at);
                    let name = cuechart_analyze::unique(&self.0[number], is_busy);
                    busy_until.insert(name.clone(), spans[&number].end - 1);
                    name
                }));
            }
            text
        };
        lines.iter().enumerate().map(&mut with_names).collect()
    }
}

/// Whether some code is just a variable.
pub fn is_variable(code: &str) -> bool {
    code.starts_with('$') && code.ends_with(MARK) && numbers(code).count() == 1
}

/// Whether some code starts with a variable, the root or the arguments, and so takes fields as it is.
pub fn starts_chain(code: &str) -> bool {
    ["$", ROOT, ARGUMENTS].iter().any(|start| code.starts_with(start))
}

/// The lines from the first to the last that have each variable.
pub fn spans(lines: &[String]) -> FxHashMap<usize, Range<usize>> {
    let mut spans: FxHashMap<usize, Range<usize>> = FxHashMap::default();
    for (at, line) in lines.iter().enumerate() {
        numbers(line).for_each(|number| spans.entry(number).or_insert(at..at).end = at + 1);
    }
    spans
}

/// A text with its variables numbered from zero, so that it can be compared with another.
pub fn renumbered(text: &str) -> String {
    let (mut new, mut seen) = (String::new(), FxHashMap::default());
    for (position, part) in text.split(MARK).enumerate() {
        let next = seen.len();
        match position % 2 {
            0 => new.push_str(part),
            _ => new.push_str(&format!("{MARK}{}{MARK}", seen.entry(part).or_insert(next))),
        }
    }
    new
}

pub fn numbers(line: &str) -> impl Iterator<Item = usize> {
    line.split(MARK).skip(1).step_by(2).filter_map(|number| number.parse().ok())
}

pub fn without_needless(lines: Vec<String>) -> Vec<String> {
    let mut counts: FxHashMap<usize, usize> = FxHashMap::default();
    lines.iter().flat_map(|line| numbers(line)).for_each(|number| *counts.entry(number).or_default() += 1);
    let mut reversed: Vec<String> = Vec::new();
    for line in lines.into_iter().rev() {
        let is_read_once = numbers(&line).next().is_some_and(|number| counts[&number] == 2);
        match reversed.last_mut().filter(|_| is_read_once).and_then(|next| Some((merged(&line, next)?, next)))
        {
            Some((both, next)) => *next = both,
            None => reversed.push(line),
        }
    }
    reversed.into_iter().rev().collect()
}

/// The `next` line with the value in the place of the variable that `declaration` declares, if it reads that.
fn merged(declaration: &str, next: &str) -> Option<String> {
    let action = declaration.trim_start().strip_prefix("{{- ")?.strip_suffix(" }}")?;
    let (variable, value) = action.split_once(" := ")?;
    let is_plain = variable.starts_with(&format!("${MARK}")) && !variable.contains(' ');
    let (before, after) = next.split_once(variable).filter(|_| is_plain)?;
    if after.starts_with(" = ") || next.len() + value.len() > LONGEST_LINE {
        return None;
    }
    let is_pipeline =
        ["{{ ", "{{- ", "= ", "(", super::arms::START].iter().any(|start| before.ends_with(start))
            && [" }}", " | ", ")", super::arms::END].iter().any(|end| after.starts_with(end));
    let is_operand = !value.contains(' ') && (starts_chain(value) || !after.starts_with('.'));
    Some(if is_pipeline || is_operand {
        format!("{before}{value}{after}")
    } else {
        format!("{before}({value}){after}")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn finished(write: impl Fn(&mut dyn FnMut() -> String) -> Vec<String>) -> Vec<String> {
        let mut variables = Variables::default();
        let lines = write(&mut || variables.add("v"));
        variables.named(without_needless(lines))
    }

    #[test]
    fn a_variable_that_only_the_next_line_reads_is_written_out() {
        let lines = finished(|new| {
            let [a, b] = [new(), new()];
            vec![
                format!("{{{{- {a} := list 1 }}}}"),
                format!("{{{{- {b} := dict }}}}"),
                format!("k: {{{{ print {a} {b}.c \"$v\" }}}}"),
            ]
        });
        assert_eq!(lines, [r#"k: {{ print (list 1) (dict).c "$v" }}"#]);
    }

    #[test]
    fn a_name_is_used_again_only_after_its_last_line() {
        let lines = finished(|new| {
            let [a, b, c] = [new(), new(), new()];
            let declare = |variable: &str| format!("{{{{- {variable} := 1 }}}}");
            let read = |first: &str, second: &str| format!("{{{{ add {first} {second} {first} {second} }}}}");
            vec![declare(&a), declare(&b), read(&a, &b), declare(&c), read(&b, &c)]
        });
        assert_eq!(lines[3..], ["{{- $v := 1 }}", "{{ add $v2 $v $v2 $v }}"]);
    }
}
