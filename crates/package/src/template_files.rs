//! A converted chart's files that are templates themselves, such as those that it gives to `tpl`.
//!
//! Their logic has become CUE. Only template text in users' values can still ask for them, so they stand in
//! [`DEFINES`] with the other templates, each as one comment: `{{- /* file ["path", "text"] */ -}}`.

use cuechart_data::{Diagnostic, Node, json};

use crate::{DEFINES, Package};

const START: &str = "{{- /* file ";
const END: &str = " */ -}}";

/// The line of [`DEFINES`] that stands for the file at `path` in a package.
pub fn template_file_line(path: &str, text: &str) -> String {
    let pair = json::to_string(&vec![Node::from(path), Node::from(text)].into());
    format!("{START}{}{END}\n", pair.replace("*/", "*\\/"))
}

impl Package {
    /// The files that stand in [`DEFINES`], by the paths that they would have in the package.
    pub fn template_files(&self) -> Result<Vec<(String, Vec<u8>)>, Diagnostic> {
        let file = |line: &str| {
            let pair = json::parse(line.strip_prefix(START)?.strip_suffix(END)?).ok()?;
            let [path, text] = pair.as_list()? else { return None };
            Some((path.as_str()?.to_owned(), text.as_str()?.into()))
        };
        Ok(self.file(DEFINES)?.iter().flat_map(|defines| defines.text.lines()).filter_map(file).collect())
    }
}
