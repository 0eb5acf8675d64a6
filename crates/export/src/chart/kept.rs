//! The files of a chart that a package keeps as they were.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use cuechart_data::{Code, Diagnostic, Diagnostics, Str, yaml};
use cuechart_package::{CHART_FILES, ENCODED};

use super::{Builder, SCHEMA};
use crate::compile::Compiled;
use crate::values::file;

const HELMIGNORE: &str = ".helmignore";

impl Builder<'_> {
    /// Adds the chart that the package only wraps, with the package's `meta` and values.
    pub(super) fn whole_chart(&mut self, folder: &Str, compiled: &Compiled) -> Result<(), Diagnostics> {
        if !compiled.terms.is_empty(compiled.checks) {
            let message =
                format!("the chart in {folder}/ is kept whole, so only a schema can limit its values");
            let help = "leave out --freeze, and move other limits into its templates";
            return Err(Diagnostic::error(Code::NotExportable, message).with_help(help).into());
        }
        let defaults = self.package.inspect(|root| root.lookup(&["values"])?.export())?;
        // The comments are lost where a null matters, as it does over a subchart's default.
        let commented = Some(file::text(&compiled.values))
            .filter(|text| yaml::parse_text(text).is_ok_and(|read| read == defaults));
        let own = [
            ("Chart.yaml", yaml::to_string(&self.package.metadata.fields)),
            ("values.yaml", commented.unwrap_or_else(|| yaml::to_string(&defaults))),
            (SCHEMA, format!("{:#}\n", self.schema(compiled, &format!("{folder}/"))?)),
        ];
        self.files = self.kept_files(&format!("{folder}/"))?.into_iter().collect();
        self.files.extend(own.map(|(path, text)| (path.to_owned(), text.into_bytes())));
        self.runs_templates = true;
        Ok(())
    }

    /// Adds the files that only template text reads, to each chart that has a folder.
    pub(super) fn other_files(&mut self) -> Result<(), Diagnostic> {
        for (path, bytes) in self.kept_files(&format!("{CHART_FILES}/"))? {
            let mut owner = 0;
            while let Some((name, _)) =
                path[owner..].strip_prefix("charts/").and_then(|rest| rest.split_once('/'))
            {
                owner += "charts/".len() + name.len() + 1;
            }
            if self.files.contains_key(&format!("{}Chart.yaml", &path[..owner])) {
                self.files.entry(path).or_insert(bytes);
            }
        }
        Ok(())
    }

    /// The files below one of the package's folders, by their paths in it. Those that are not text are decoded.
    pub(super) fn kept_files(&self, folder: &str) -> Result<Vec<(String, Vec<u8>)>, Diagnostic> {
        let own = |(path, bytes): (String, Vec<u8>)| {
            let path = path.strip_prefix(folder)?;
            let decoded = path
                .strip_suffix(ENCODED)
                .and_then(|path| Some((path, BASE64_STANDARD.decode(&bytes).ok()?)));
            let (path, bytes) =
                decoded.filter(|(_, bytes)| str::from_utf8(bytes).is_err()).unwrap_or((path, bytes));
            Some((path.to_owned(), bytes))
        };
        let all = self.package.files()?.into_iter().chain(self.package.template_files()?);
        let mut files: Vec<(String, Vec<u8>)> = all.filter_map(own).collect();
        // A package does not list its hidden files.
        let ignored = self.package.file(&format!("{folder}{HELMIGNORE}"))?;
        files.extend(ignored.map(|file| (HELMIGNORE.to_owned(), file.text.as_bytes().to_vec())));
        Ok(files)
    }
}
