//! An installer with the package `examples/web` built in. `chart/` is the same package as a chart.
//!
//!     cargo run --example installer -- print|install [VALUES.yaml]
//!     cargo run --example installer -- seal VALUES.yaml web.bundle

use std::process::ExitCode;
use std::sync::Arc;

use cuechart::apply::{Client, Connection};
use cuechart::check::{Checks, Run};
use cuechart::data::{Code, Diagnostic, Diagnostics, SourceMap};
use cuechart::helm::UserValues;
use cuechart::live::Live;
use cuechart::package::Package;
use cuechart::release::{Request, Reuse};
use cuechart::source::{Options, Source};

const FILES: [(&str, &[u8]); 4] = [
    ("cue.mod/module.cue", include_bytes!("../web/cue.mod/module.cue")),
    ("objects.cue", include_bytes!("../web/objects.cue")),
    ("package.cue", include_bytes!("../web/package.cue")),
    ("values.cue", include_bytes!("../web/values.cue")),
];

fn main() -> ExitCode {
    let (arguments, sources) = (std::env::args().skip(1).collect::<Vec<String>>(), SourceMap::new());
    match run(&arguments.iter().map(String::as_str).collect::<Vec<&str>>(), &sources) {
        Ok(()) => ExitCode::SUCCESS,
        Err(errors) => {
            eprintln!("{}", errors.summary(&sources));
            ExitCode::FAILURE
        }
    }
}

fn run(arguments: &[&str], sources: &SourceMap) -> Result<(), Diagnostics> {
    let files = FILES.into_iter().map(|(path, bytes)| (path.to_owned(), bytes.to_vec()));
    let source = Source::Package(Box::new(Package::from_files(files.collect(), sources)?));

    let mut values = UserValues::default();
    if let Some(path) = arguments.get(1) {
        values.add_file(&*sources.read(path.as_ref())?)?;
    }
    let mut options = Options { validate: true, ..Options::default() };
    options.render.release.name = "web".into();

    let checks = Checks { is_strict: true, ..Checks::default() };
    let run = Run { source: &source, options: &options, checks: &checks, sources };
    let report = run.check(&values);
    let rendered = report.rendered.ok_or(report.diagnostics)?;
    match arguments {
        ["print", ..] => rendered.documents.iter().for_each(|document| println!("---\n{}", document.text)),
        ["seal", _, path] => {
            let (bundle, _warnings) = cuechart::seal(&run, &values, &rendered)?;
            let written = bundle.to_bytes().and_then(|bytes| std::fs::write(path, bytes));
            written.map_err(|error| Diagnostic::io("write", path.as_ref(), &error))?;
        }
        ["install", ..] => {
            let cluster = Arc::new(Live(Client::new(&Connection::default())?));
            let mut request =
                Request { source: &source, values, options, checks, reuse: Reuse::Nothing, sources };
            let outcome = request.apply(&cluster, &cuechart::apply::Options::default(), &|_| {})?;
            println!("{} is at revision {}", outcome.name, outcome.revision);
        }
        _ => return Err(Diagnostic::error(Code::Usage, "give print, install, or seal with two files").into()),
    }
    Ok(())
}
