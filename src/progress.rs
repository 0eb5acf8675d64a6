//! Showing the progress of operations and downloads on standard error.

use std::sync::LazyLock;
use std::time::Duration;

use cuechart_apply::Progress;
use cuechart_data::SourceMap;
use indicatif::{MultiProgress, ProgressBar, ProgressFinish, ProgressStyle};

use crate::{redact, report};

/// How many of the objects that are waited for are shown at once.
const MOST_SHOWN: usize = 8;

/// Prints steps and warnings as lines. On a terminal it also keeps what is being waited for in view.
pub struct Reporter<'a> {
    sources: &'a SourceMap,
    spinner: ProgressBar,
}

impl<'a> Reporter<'a> {
    pub fn new(sources: &'a SourceMap) -> Reporter<'a> {
        let reporter = Reporter { sources, spinner: ProgressBar::new_spinner() };
        reporter.draw("", String::new());
        reporter
    }

    pub fn show(&self, progress: Progress) {
        match progress {
            Progress::Step(text) => self.spinner.suspend(|| report::note(&text)),
            Progress::Warning(warning) => self.spinner.suspend(|| report::print(&[warning], self.sources)),
            Progress::Waiting(_) if self.spinner.is_hidden() => {}
            Progress::Waiting(objects) if objects.is_empty() => {
                self.spinner.disable_steady_tick();
                self.draw("", String::new());
            }
            Progress::Waiting(objects) => {
                let lines: String =
                    objects.iter().take(MOST_SHOWN).map(|line| format!("\n  {line}")).collect();
                let message = format!("waiting for {}{lines}", report::count(objects.len(), "object"));
                self.draw("{spinner} {elapsed} {msg}", redact::text(&message));
                self.spinner.enable_steady_tick(Duration::from_millis(120));
            }
        }
    }

    fn draw(&self, template: &str, message: String) {
        self.spinner
            .set_style(ProgressStyle::with_template(template).unwrap_or(ProgressStyle::default_spinner()));
        self.spinner.set_message(message);
    }
}

impl Drop for Reporter<'_> {
    fn drop(&mut self) {
        self.spinner.finish_and_clear();
    }
}

/// A line for each download and, on a terminal, a bar while it lasts.
pub fn watch_download(name: &str, length: Option<u64>) -> Box<dyn Fn(u64)> {
    static BARS: LazyLock<MultiProgress> = LazyLock::new(Default::default);
    BARS.suspend(|| report::note(&format!("downloading {name}")));
    let template = if length.is_some() { "{bar:40} {bytes}/{total_bytes}" } else { "{spinner} {bytes}" };
    let style = ProgressStyle::with_template(template).unwrap_or(ProgressStyle::default_bar());
    let bar = BARS
        .add(ProgressBar::new(length.unwrap_or(0)).with_style(style).with_finish(ProgressFinish::AndClear));
    Box::new(move |count| bar.inc(count))
}
