//! A package's declarations as files, each with the imports that it needs.

use std::collections::BTreeMap;

use cuechart_cue::syntax::{BinaryOp, Decl, DeclKind, Expr, File, Ident, Import, Label, Layout, format_file};

use super::{data_label, tidy};

const STANDARD_IMPORTS: [&str; 5] = ["list", "math", "regexp", "strconv", "strings"];

/// A package's declarations, by the stem of their file.
pub struct Package {
    pub name: String,
    pub folder: String,
    pub files: BTreeMap<String, Vec<Decl>>,
    /// The import path of each name that may be referred to.
    pub imports: Vec<(String, String)>,
    /// Whether it is more than data.
    pub has_logic: bool,
}

impl Package {
    pub fn new(name: String, folder: String) -> Package {
        Package { name, folder, files: BTreeMap::new(), imports: Vec::new(), has_logic: true }
    }

    pub fn add(&mut self, stem: &str, decls: impl IntoIterator<Item = Decl>) {
        decls.into_iter().for_each(|decl| self.files.entry(stem.to_owned()).or_default().push(decl));
    }

    /// A `let` at the top of a file would clash with a parameter of its name, and three files are written later.
    pub fn may_add_to(&self, stem: &str) -> bool {
        let mut decls = self.files.get(stem).into_iter().flatten();
        !matches!(stem, "strict" | "reading" | "derived")
            && !decls.any(|decl| matches!(decl.kind, DeclKind::Let(..)))
    }

    pub fn write(self, out: &mut BTreeMap<String, String>) {
        for (stem, mut decls) in self.files {
            if self.has_logic && stem != "values" {
                super::wrap::members(&mut decls, 0);
            }
            let used = tidy::unquote(&mut decls, &mut Vec::new());
            let standard = STANDARD_IMPORTS.into_iter().filter(|name| used.contains(*name));
            let mut imports: Vec<Import> = standard.map(|name| Import::new(name, None)).collect();
            let first_other = imports.len();
            imports.extend(used.contains("helm").then(|| Import::new(cuechart_package::HELM_LIBRARY, None)));
            imports.extend(
                self.imports
                    .iter()
                    .filter(|(name, _)| used.contains(name.as_str()))
                    .map(|(name, path)| Import::new(path.as_str(), Some(name))),
            );
            if let Some(import) = imports.get_mut(first_other).filter(|_| first_other > 0) {
                import.trivia.blank_before = true;
            }
            let file =
                File { package: Some(Ident::new(self.name.as_str())), imports, decls, ..File::default() };
            out.insert(format!("{}{stem}.cue", self.folder), format_file(&file));
        }
    }
}

pub fn field(name: &str, value: Expr) -> Decl {
    Decl::field(Label::Ident(name.into()), value).after_blank()
}

/// `outer: key: value`
pub fn nested(outer: &str, key: &str, value: Expr) -> Decl {
    field(outer, Expr::structure(vec![Decl::field(data_label(key), value)]))
}

pub fn passed(names: &[&str]) -> Vec<Decl> {
    names
        .iter()
        .map(|name| Decl::field(data_label(name.trim_start_matches('_')), Expr::ident(*name)))
        .collect()
}

pub fn instance(package: &str, fields: Vec<Decl>) -> Expr {
    Expr::binary(
        BinaryOp::Unify,
        Expr::ident(package),
        Expr::inline_struct(fields).with_layout(Layout::Block),
    )
}

/// A file's stem: its path as one word, which CUE will not take for a test, a tool or a hidden file.
pub fn stem(path: &str) -> String {
    let path = path.strip_prefix("templates/").unwrap_or(path);
    let path = path.rsplit_once('.').map_or(path, |(stem, _)| stem);
    let words: Vec<&str> =
        path.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    if words.is_empty() { "unnamed".to_owned() } else { words.join("-").to_lowercase() }
}
