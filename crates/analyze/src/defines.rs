//! The named templates of a tree of charts.

use std::sync::Arc;

use cuechart_data::{Diagnostic, SourceFile, Span, Str};
use cuechart_helm::Tree;
use cuechart_template::Template;
use cuechart_template::syntax::Item;
use rustc_hash::FxHashMap;

/// A named template, or a file that can be included by its path.
pub struct Define {
    template: Template,
    /// The file that holds it.
    pub source: Arc<SourceFile>,
    /// The path of its file in its chart.
    pub file: Str,
    /// The name of its chart, and whether that is a library chart.
    pub chart: Str,
    /// See `chart`.
    pub is_in_library: bool,
    /// Whether its file holds nothing but named templates.
    pub is_in_partial: bool,
    /// The comment above it.
    pub comment: String,
}

impl Define {
    /// Its items.
    pub fn body(&self) -> &[Item] {
        self.template.body()
    }

    /// Whether it is a whole file.
    pub fn is_file(&self) -> bool {
        matches!(self.template, Template::File(_))
    }

    /// Text that defines it under `name`.
    pub fn text(&self, name: &str) -> String {
        match &self.template {
            Template::Define(define) => self.source.text[define.span.range()].to_owned(),
            Template::File(file) => {
                // A definition cannot hold others, so each gives way to a comment that trims alike.
                let mut text = self.source.text.to_string();
                for item in file.body.iter().rev().filter(|item| matches!(item, Item::Define(_))) {
                    let written = &text[item.span().range()];
                    let (open, close) = (
                        if written.starts_with("{{-") { "- " } else { "" },
                        if written.ends_with("-}}") { " -" } else { "" },
                    );
                    text.replace_range(item.span().range(), &format!("{{{{{open}/* moved */{close}}}}}"));
                }
                format!("{{{{ define {name:?} }}}}{text}{{{{ end }}}}")
            }
        }
    }
}

/// The templates that win their names across the whole tree of charts.
pub type Defines = FxHashMap<Str, Define>;

/// Reads them.
pub fn read_defines(tree: &Tree) -> Result<Defines, Diagnostic> {
    let templates = tree.templates()?;
    let mut found = Defines::default();
    for unit in tree.units() {
        let file = unit.file.syntax()?;
        let define = |template: &Template, comment: String| Define {
            template: template.clone(),
            source: unit.file.source.clone(),
            file: unit.file.path.clone(),
            chart: unit.owner.chart.metadata.name.clone(),
            is_in_library: unit.owner.chart.metadata.is_library,
            is_in_partial: unit.file.is_partial(),
            comment,
        };
        found.extend(
            templates.get(&unit.name).map(|template| (unit.name.clone(), define(template, String::new()))),
        );
        for own in &file.defines {
            if let Some(template @ Template::Define(winner)) = templates.get(&own.name)
                && Arc::ptr_eq(own, winner)
            {
                found.insert(own.name.clone(), define(template, comment_above(&file.body, own.span)));
            }
        }
    }
    Ok(found)
}

/// The comment directly before an item, without the lines that show template syntax.
fn comment_above(items: &[Item], span: Span) -> String {
    let before = items.iter().take_while(|item| item.span() != span);
    let last = before.filter(|item| !matches!(item, Item::Text(text) if text.text.trim().is_empty())).last();
    let Some(Item::Comment(comment)) = last else { return String::new() };
    let is_prose = |line: &&str| {
        !line.contains("{{") && !line.starts_with("vim:") && !line.eq_ignore_ascii_case("usage:")
    };
    comment.text.lines().map(str::trim).filter(is_prose).collect::<Vec<_>>().join("\n").trim().to_owned()
}
