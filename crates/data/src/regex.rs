//! Regular expressions in Go's syntax, which both templates and CUE use.
//!
//! The regex crate matches as Go does but spells some things differently: its `\w` and `\d` are
//! Unicode, it refuses a brace that starts no repeat, and its classes have operators.

use std::cell::RefCell;
use std::iter::Peekable;
use std::rc::Rc;
use std::str::Chars;

pub use ::regex::{Captures, Regex};
use rustc_hash::FxHashMap;

use crate::limits::OUTPUT_SIZE;
use crate::{Code, Diagnostic};

const MOST_CACHED: usize = 4096;
const STEPS_OF_A_PATTERN: usize = 8000;

thread_local! {
    static CACHE: RefCell<FxHashMap<String, Rc<Regex>>> = RefCell::default();
}

/// The steps of [work](crate::limits::WORK) that [`compile`] is about to take.
pub fn steps_to_compile(pattern: &str) -> usize {
    if CACHE.with_borrow(|cache| cache.contains_key(pattern)) { 2 } else { STEPS_OF_A_PATTERN }
}

/// Compiles a Go pattern, once a thread.
pub fn compile(pattern: &str) -> Result<Rc<Regex>, Diagnostic> {
    CACHE.with_borrow_mut(|cache| {
        if let Some(regex) = cache.get(pattern) {
            return Ok(regex.clone());
        }
        let regex = Rc::new(Regex::new(&translate(pattern)).map_err(|error| {
            let report = error.to_string();
            let cause = report.lines().last().unwrap_or_default().trim_start_matches("error: ");
            Diagnostic::error(Code::RegexSyntax, format!("invalid regular expression {pattern:?}: {cause}"))
        })?);
        if cache.len() == MOST_CACHED {
            cache.clear();
        }
        cache.insert(pattern.to_owned(), regex.clone());
        Ok(regex)
    })
}

/// A pattern that matches exactly `text`.
pub fn quote(text: &str) -> String {
    text.chars().flat_map(|c| r"\.+*?()|[]{}^$".contains(c).then_some('\\').into_iter().chain([c])).collect()
}

/// Replaces every match. Unless `replacement` is literal, `$1` and `${name}` in it stand for groups.
pub fn replace_all(
    regex: &Regex,
    text: &str,
    replacement: &str,
    is_literal: bool,
) -> Result<String, Diagnostic> {
    let (mut out, mut copied) = (String::new(), 0);
    for captures in regex.captures_iter(text) {
        let found = captures.get_match();
        out.push_str(&text[copied..found.start()]);
        match is_literal {
            true => out.push_str(replacement),
            false => expand(replacement, &captures, &mut out),
        }
        copied = found.end();
        OUTPUT_SIZE.check(out.len(), "the replacements make too much text")?;
    }
    Ok(out + &text[copied..])
}

/// Replaces `$1`, `${name}` and `$$`. Unlike the `regex` crate, Go takes only word characters in braces.
fn expand(mut replacement: &str, captures: &Captures<'_>, out: &mut String) {
    while let Some((text, rest)) = replacement.split_once('$').filter(|_| out.len() <= OUTPUT_SIZE.get()) {
        out.push_str(text);
        let inner = rest.strip_prefix('{').unwrap_or(rest);
        let (name, after) =
            inner.split_at(inner.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(inner.len()));
        let after = if rest.starts_with('{') { after.strip_prefix('}') } else { Some(after) };
        replacement = match after.filter(|_| !name.is_empty()) {
            Some(after) => {
                let group = name.parse().map_or_else(|_| captures.name(name), |index| captures.get(index));
                out.push_str(group.map_or("", |group| group.as_str()));
                after
            }
            None => {
                out.push('$');
                rest.strip_prefix('$').unwrap_or(rest)
            }
        };
    }
    out.push_str(replacement);
}

type Input<'a> = Peekable<Chars<'a>>;

/// A Go pattern as the regex crate spells it.
pub fn translate(pattern: &str) -> String {
    let mut out = String::with_capacity(pattern.len());
    let mut input = pattern.chars().peekable();
    while let Some(c) = input.next() {
        match c {
            '\\' if input.next_if_eq(&'Q').is_some() => {
                while let Some(c) = input.next().filter(|&c| c != '\\' || input.next_if_eq(&'E').is_none()) {
                    literal(c, &mut out);
                }
            }
            '\\' => {
                escape(&mut input, &mut out);
            }
            '[' => class(&mut input, &mut out),
            '{' if !starts_repeat(input.clone()) => literal(c, &mut out),
            _ => out.push(c),
        }
    }
    out
}

fn literal(c: char, out: &mut String) {
    out.push_str(&::regex::escape(c.encode_utf8(&mut [0; 4])));
}

fn starts_repeat(mut input: Input<'_>) -> bool {
    let digits = |input: &mut Input<'_>| std::iter::from_fn(|| input.next_if(char::is_ascii_digit)).count();
    if digits(&mut input) == 0 {
        return false;
    }
    if input.next_if_eq(&',').is_some() {
        digits(&mut input);
    }
    input.next() == Some('}')
}

/// Translates what follows a backslash, and says whether that is a single character.
fn escape(input: &mut Input<'_>, out: &mut String) -> bool {
    let Some(c) = input.next() else {
        out.push('\\');
        return true;
    };
    let is_octal = |c: &char| c.is_digit(8);
    match c {
        'd' => out.push_str("[0-9]"),
        'D' => out.push_str("[^0-9]"),
        'w' => out.push_str("[0-9A-Za-z_]"),
        'W' => out.push_str("[^0-9A-Za-z_]"),
        's' => out.push_str(r"[\t\n\f\r ]"),
        'S' => out.push_str(r"[^\t\n\f\r ]"),
        'b' | 'B' => out.push_str(&format!(r"(?-u:\{c})")),
        'p' | 'P' | 'x' => {
            out.extend(['\\', c]);
            if input.peek() == Some(&'{') {
                out.extend(input.by_ref().take_while(|&c| c != '}').chain(['}']));
            } else {
                out.extend(input.by_ref().take(if c == 'x' { 2 } else { 1 }));
            }
        }
        '0'..='7' if c == '0' || input.peek().is_some_and(is_octal) => {
            let digits = [c].into_iter().chain(std::iter::from_fn(|| input.next_if(is_octal)).take(2));
            let code = digits.filter_map(|digit| digit.to_digit(8)).fold(0, |code, digit| code * 8 + digit);
            out.push_str(&format!(r"\x{{{code:x}}}"));
        }
        _ if c.is_alphanumeric() => out.extend(['\\', c]),
        _ => literal(c, out),
    }
    !"dDwWsSpP".contains(c)
}

fn class(input: &mut Input<'_>, out: &mut String) {
    out.push('[');
    out.extend(input.next_if_eq(&'^'));
    let start = out.len();
    let mut may_start_range = false;
    let mut ends_range = false;
    while let Some(c) = input.next() {
        let is_single = match c {
            ']' if out.len() > start => return out.push(']'),
            '-' if may_start_range && input.peek() != Some(&']') => {
                out.push('-');
                (may_start_range, ends_range) = (false, true);
                continue;
            }
            '[' if input.peek() == Some(&':') && input.clone().collect::<String>().contains(":]") => {
                out.push('[');
                out.extend(input.by_ref().take_while(|&c| c != ']').chain([']']));
                false
            }
            '\\' => escape(input, out),
            _ => {
                literal(c, out);
                true
            }
        };
        (may_start_range, ends_range) = (is_single && !ends_range, false);
    }
}

#[cfg(test)]
mod tests {
    use super::compile;

    #[test]
    fn reads_go_syntax() {
        let cases = [
            (r"\w+", "éab_1", "ab_1"),
            (r"a{", "a{", "a{"),
            (r"{{x}}", "{{x}}", "{{x}}"),
            (r"a{2,}", "aaa", "aaa"),
            (r"\Q.*\E+", "a.**", ".**"),
            (r"[\w-.]+", "a-b.c/d", "a-b.c"),
            (r"[a[b]+", "x[ab", "[ab"),
            (r"[]a-c&&]+", "x]&b", "]&b"),
            (r"[[:upper:]-]+", "aB-C", "B-C"),
            (r"\101\<", "A<", "A<"),
            (r"[^\d]\p{Greek}", "1aα", "aα"),
        ];
        for (pattern, text, expected) in cases {
            assert_eq!(compile(pattern).unwrap().find(text).map(|m| m.as_str()), Some(expected), "{pattern}");
        }
    }

    #[test]
    fn names_the_fault() {
        assert_eq!(compile("(a").unwrap_err().message, "invalid regular expression \"(a\": unclosed group");
    }
}
