//! A diff as Markdown, for a pull request.

use super::{Diff, View};

impl Diff {
    /// The totals, and a block for each object that opens on a click.
    pub fn markdown(&self, view: View) -> String {
        let mut text =
            if self.is_empty() { "No changes.\n".to_owned() } else { format!("**{}**\n", self.totals()) };
        if view.is_summary && !self.is_empty() {
            let lines = self.sections().map(|section| format!("{}{}\n", section.heading, section.count()));
            return text + "\n" + &fenced(&lines.collect::<String>());
        }
        for section in self.sections() {
            // Inside a block of HTML, Markdown's own marks mean nothing.
            let heading = format!("{}{}", section.heading, section.count());
            let heading = heading.replace('&', "&amp;").replace('<', "&lt;").replace(['\n', '\r'], " ");
            text += &match section.body(view) {
                body if body.is_empty() => format!("\n<p><code>{heading}</code></p>\n"),
                body => format!(
                    "\n<details><summary><code>{heading}</code></summary>\n\n{}\n</details>\n",
                    fenced(&body)
                ),
            };
        }
        text
    }
}

/// A block in which each line has its sign first, where that gives it a colour. No text can end the block early.
fn fenced(lines: &str) -> String {
    let longest = lines.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    let line = |line: &str| {
        let indent = line.len() - line.trim_start_matches(' ').len();
        let (inner, rest) = (&line[..indent.saturating_sub(4)], &line[indent..]);
        match rest.split_at_checked(1) {
            // Deeper lines are a text's own, which has not changed.
            Some(("~", rest)) if indent <= 8 => format!("!{inner}{rest}\n"),
            Some((sign @ ("+" | "-"), rest)) if indent <= 8 => format!("{sign}{inner}{rest}\n"),
            _ => format!("{inner}{rest}\n"),
        }
    };
    format!("{fence}diff\n{}{fence}\n", lines.lines().map(line).collect::<String>())
}
