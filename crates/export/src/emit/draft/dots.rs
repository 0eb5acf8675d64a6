//! What the dot stands for at each line. `if .a.b` becomes `with .a.b` where its block is shorter for it.

use super::outline::{Part, Role, action, parts, role};
use super::{ARGUMENTS, ROOT, mentions};
use crate::emit::{arms, variables};

/// A template with arguments is written inside `with .root` if it names the root this often.
const MANY_ROOTS: usize = 6;
/// A `with` has to use its dot once in this many lines, or its reader loses track of it.
const LINES_PER_USE: usize = 6;

/// The lines with `with` for `if`, and `range` without its variable, wherever that is shorter.
pub fn narrowed(lines: &[String]) -> Vec<String> {
    let mut narrowed = lines.to_vec();
    narrow(lines, &parts(lines), &[], &mut narrowed);
    narrowed
}

/// `dot` has the ways to write what the dot stands for.
fn narrow(lines: &[String], parts: &[Part], dot: &[String], narrowed: &mut [String]) {
    for part in parts {
        let (start, block) = (part.lines.start, &lines[part.lines.clone()]);
        let own = match role(&block[0]) {
            Role::If => as_with(lines, part, dot),
            Role::Scope => as_bare_range(block).or_else(|| Some((block[0].clone(), Vec::new()))),
            _ => None,
        };
        narrowed[start] = from_dot(own.as_ref().map_or(&block[0], |(head, _)| head), dot);
        let mut next = start + 1;
        for (position, arm) in part.inner.iter().enumerate() {
            if position > 0 {
                narrowed[next] = from_dot(&lines[next], dot);
                next += 1;
            }
            let inner = own.as_ref().filter(|_| position == 0).map_or(dot, |(_, inner)| inner);
            cuechart_cue::with_stack(|| narrow(lines, arm, inner, narrowed));
            next = arm.last().map_or(next, |last| last.lines.end);
        }
    }
}

/// The first line of an `if` as a `with`, and its dot, if it tests a field that its block has more use for than for `dot`.
fn as_with(lines: &[String], block: &Part, dot: &[String]) -> Option<(String, Vec<String>)> {
    let head = &lines[block.lines.start];
    let test = arms::test_in(head)?;
    let plain = test.replace(['(', ')'], "");
    let (base, _) = plain.split_once('.').filter(|_| !plain.contains(' '))?;
    let body = &lines[block.lines.start + 1..block.inner[0].last()?.lines.end];
    let is_steady = match base {
        ROOT | ARGUMENTS => true,
        _ => variables::is_variable(base) && !body.iter().any(|line| line.contains(&format!("{base} = "))),
    };
    // `else with` needs a recent Go, and `with` takes no `else if`.
    // After an `else`, a reader would take an outer dot for this one.
    let next = action(&lines[block.lines.start + 1 + body.len()])?;
    if !is_steady || !(next == "end" || next == "else" && dot.is_empty()) {
        return None;
    }
    let own = vec![test.to_owned(), plain.clone()];
    let uses = body.iter().filter(|line| from_dot(line, &own) != **line).count();
    if uses * LINES_PER_USE < body.len() {
        return None;
    }
    let length = |dot: &[String]| -> usize { body.iter().map(|line| from_dot(line, dot).len()).sum() };
    let roots: usize = body.iter().map(|line| from_dot(line, &own).matches(ROOT).count()).sum();
    let is_shorter = length(&own) + "th".len() + if dot.is_empty() { roots } else { 0 } < length(dot);
    is_shorter.then(|| (head.replacen("if", "with", 1), own))
}

/// The first line of a `range` without its variable, and its dot, if all it does is to write or refuse each item.
fn as_bare_range(block: &[String]) -> Option<(String, Vec<String>)> {
    let [head, body, _] = block else { return None };
    let (variable, _) = arms::test_in(head)?.split_once(" := ")?;
    let is_bare = variables::is_variable(variable)
        && (role(body) == Role::Text || action(body)?.starts_with("fail "))
        && body.matches(variable).count() == 1
        && !body.contains(&format!("{variable}."))
        && !body.contains(&format!("{variable})."));
    is_bare.then(|| (head.replacen(&format!("{variable} := "), "", 1), vec![variable.to_owned()]))
}

/// A line in which the dot has taken the place of what it stands for. That is not null, if it has fields.
fn from_dot(line: &str, dot: &[String]) -> String {
    dot.iter().fold(line.to_owned(), |line, operand| {
        let (mut text, mut done) = (String::new(), 0);
        for at in mentions(&line, operand) {
            let end = at + operand.len();
            let parentheses = usize::from(line[done..at].ends_with('(') && line[end..].starts_with(")."));
            text.push_str(&line[done..at - parentheses]);
            done = end + parentheses;
            if !line[done..].starts_with('.') {
                text.push('.');
            }
        }
        text + &line[done..]
    })
}

/// The lines without the marks for the root and the arguments.
pub fn spelt(mut lines: Vec<String>, has_arguments: bool) -> Vec<String> {
    let roots: usize = lines.iter().map(|line| line.matches(ROOT).count()).sum();
    let is_wrapped = has_arguments && roots >= MANY_ROOTS;
    let root = if has_arguments { "$.root" } else { "$" };
    let first_dot = [if is_wrapped || !has_arguments { ROOT } else { ARGUMENTS }.to_owned()];
    // For each open block, whether it has set the dot.
    let mut open: Vec<bool> = Vec::new();
    for line in &mut lines {
        let role = role(line);
        if matches!(role, Role::Else | Role::End) {
            open.pop();
        }
        if !open.contains(&true) {
            let own = if first_dot[0] == ROOT {
                line.clone()
            } else {
                line.replace(ROOT, &format!("{ARGUMENTS}.root"))
            };
            *line = from_dot(&own, &first_dot);
        }
        *line = line.replace(ROOT, root).replace(ARGUMENTS, "$");
        if matches!(role, Role::If | Role::Scope | Role::Else) {
            open.push(role == Role::Scope);
        }
    }
    if is_wrapped {
        lines.insert(0, "{{- with .root }}".to_owned());
        lines.push("{{- end }}".to_owned());
    }
    lines
}
