//! What the tests share.

use cuechart_cue::{Arena, Encoding, MemoryFiles, Program, Session, Stats};
use cuechart_data::{Diagnostics, SourceMap};

/// What `cue export` would do with the module, and the work that took. `tags` are as for `-t`.
pub fn export(
    files: MemoryFiles,
    tags: &[&str],
    sources: &SourceMap,
) -> (Result<String, Diagnostics>, Stats) {
    let (program, arena) = (Program::new(files, sources.clone()).with_tags(tags), Arena::new());
    let session = Session::new(&program, &arena);
    let root = program.load("").and_then(|package| session.instantiate(&package));
    (root.and_then(|root| root.validate().and_then(|()| root.encode(Encoding::Json))), session.stats())
}

/// A module of one file.
pub fn module(text: &str) -> MemoryFiles {
    MemoryFiles([("a.cue".to_owned(), text.into())].into())
}
