//! Showing diagnostics to people.

use std::fmt;
use std::io::IsTerminal;

use cuechart::check::may_be_secret;
use cuechart_data::{Diagnostic, Label, Location, SourceMap};
use cuechart_helm::SetKind;
use miette::{
    GraphicalReportHandler, GraphicalTheme, LabeledSpan, MietteError, MietteSpanContents, SourceCode,
    SourceSpan, SpanContents,
};

use crate::redact;

/// Lines beyond this length are named, but not shown.
const LONGEST_SHOWN_LINE: usize = 400;

/// Whether to use colour on `stream`.
pub fn is_coloured(stream: &impl IsTerminal) -> bool {
    stream.is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
}

/// Prints to standard error.
pub fn print(diagnostics: &[Diagnostic], sources: &SourceMap) {
    let theme = if is_coloured(&std::io::stderr()) {
        GraphicalTheme::unicode()
    } else {
        GraphicalTheme::unicode_nocolor()
    };
    let handler = GraphicalReportHandler::new_themed(theme).with_context_lines(1).with_wrap_lines(false);
    for diagnostic in diagnostics {
        let (mut text, diagnostic) = (String::new(), redact::diagnostic(diagnostic));
        let views = views(&diagnostic, sources);
        if views.iter().try_for_each(|view| handler.render_report(&mut text, view)).is_err() {
            text = redact::text(&diagnostic.summary(sources));
        }
        // Its parts are redacted already. Doing so now would escape the colours.
        write_line(text);
    }
}

/// Prints a line to standard error.
pub fn note(text: &str) {
    write_line(redact::text(text));
}

/// If nobody is reading, the work goes on.
fn write_line(text: String) {
    let _ = std::io::Write::write_all(&mut std::io::stderr(), (text + "\n").as_bytes());
}

/// Such as `1 error` or `2 errors`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// One place of a diagnostic, since miette shows one file at a time.
#[derive(Debug, Default)]
struct View {
    heading: String,
    code: Option<&'static str>,
    severity: miette::Severity,
    snippet: Option<(Line, LabeledSpan)>,
    help: Option<String>,
}

fn views(diagnostic: &Diagnostic, sources: &SourceMap) -> Vec<View> {
    let place = |heading: String, label: Option<&Label>| {
        let location = label.and_then(|label| sources.locate(label.span));
        let snippet = label.and_then(|label| snippet(diagnostic, label, sources));
        let heading = match location {
            Some(location) if snippet.is_none() => format!("{location}: {heading}"),
            _ => heading,
        };
        View {
            heading: redact::text(&heading),
            snippet,
            severity: miette::Severity::Advice,
            ..View::default()
        }
    };
    let mut first = place(diagnostic.to_string(), diagnostic.labels.first());
    first.code = Some(diagnostic.code.as_str());
    first.help = diagnostic.help.as_deref().map(redact::text);
    first.severity = if diagnostic.is_error() { miette::Severity::Error } else { miette::Severity::Warning };
    if let (Some((_, span)), Some(label)) = (&mut first.snippet, diagnostic.labels.first()) {
        span.set_label(Some(redact::text(&label.message)).filter(|message| !message.is_empty()));
    }
    let others = diagnostic.labels.iter().skip(1).map(|label| {
        place(if label.message.is_empty() { "see also".into() } else { label.message.clone() }, Some(label))
    });
    std::iter::once(first).chain(others).collect()
}

/// One line of a file, which is all that miette gets to see of it.
#[derive(Debug)]
struct Line {
    text: String,
    location: Location,
}

impl SourceCode for Line {
    fn read_span<'a>(
        &'a self,
        _: &SourceSpan,
        lines_before: usize,
        _: usize,
    ) -> Result<Box<dyn SpanContents<'a> + 'a>, MietteError> {
        // miette asks without context for the position in its heading, and with context for the text.
        let column = if lines_before == 0 { self.location.column - 1 } else { 0 };
        let (name, span) = (redact::text(&self.location.file), (0, self.text.len()).into());
        Ok(Box::new(MietteSpanContents::new_named(
            name,
            self.text.as_bytes(),
            span,
            self.location.line - 1,
            column,
            1,
        )))
    }
}

/// The first line of a label, unless it may hold a secret.
fn snippet(diagnostic: &Diagnostic, label: &Label, sources: &SourceMap) -> Option<(Line, LabeledSpan)> {
    let file = sources.get(label.span.file)?;
    let start = label.span.start as usize;
    // A file may be one long line with thousands of mistakes, so nothing further away is looked at.
    let near = file.text.floor_char_boundary(start.saturating_sub(LONGEST_SHOWN_LINE + 1));
    let line_start = file.text.get(near..start)?.rfind('\n').map_or(near, |at| near + at + 1);
    let far = file.text.ceil_char_boundary(line_start + LONGEST_SHOWN_LINE + 2);
    let line = file.text[line_start..far].lines().next().unwrap_or("");
    if line.len() > LONGEST_SHOWN_LINE {
        return None;
    }
    let is_template = file.name.contains("/templates/") && !file.name.ends_with("(rendered)");
    let is_secret = !is_template && {
        let (help, above) =
            (diagnostic.help.as_deref().unwrap_or(""), enclosing(&file.text[..line_start], line));
        may_be_secret(&format!("{diagnostic} {help} {} {above} {line}", label.message))
    };
    if is_secret || file.name == SetKind::Sensitive.flag() || !redact::is_harmless(line) {
        return None;
    }
    let column = (start - line_start).min(line.len());
    let length = label.span.range().len().min(line.len() - column);
    let line = Line { text: format!("{line}\n"), location: sources.locate(label.span)? };
    Some((line, LabeledSpan::new(None, column, length)))
}

/// The keys of the lines among `before` that `line` is indented under, and the name beside a variable's value.
/// A file that does not parse has nothing else to tell whose value a line is.
fn enclosing(before: &str, line: &str) -> String {
    let depth_of = |line: &str| line.len() - line.trim_start().len();
    let (mut depth, mut found) = (depth_of(line), String::new());
    for line in
        before.lines().rev().filter(|line| !line.trim().is_empty() && !line.trim_start().starts_with('#'))
    {
        if depth == 0 {
            break;
        } else if depth_of(line) < depth {
            depth = depth_of(line);
            let (key, value) = line.split_once(':').unwrap_or(("", ""));
            found.extend([if key.ends_with("- name") { value } else { key }, " "]);
        }
    }
    found
}

impl fmt::Display for View {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.heading)
    }
}

impl std::error::Error for View {}

impl miette::Diagnostic for View {
    fn code(&self) -> Option<Box<dyn fmt::Display + '_>> {
        self.code.map(|code| Box::new(code) as _)
    }

    fn severity(&self) -> Option<miette::Severity> {
        Some(self.severity)
    }

    fn help(&self) -> Option<Box<dyn fmt::Display + '_>> {
        self.help.as_ref().map(|help| Box::new(help) as _)
    }

    fn source_code(&self) -> Option<&dyn SourceCode> {
        self.snippet.as_ref().map(|(source, _)| source as _)
    }

    fn labels(&self) -> Option<Box<dyn Iterator<Item = LabeledSpan> + '_>> {
        self.snippet.as_ref().map(|(_, span)| Box::new(std::iter::once(span.clone())) as _)
    }
}
