//! CUE that parses can be formatted and parsed again, and evaluating it ends without a panic.

#![no_main]

use cuechart_cue::syntax::{format_file, parse_file};
use cuechart_cue::{Arena, Encoding, MemoryFiles, Program, Session};
use cuechart_data::{Code, SourceMap};

libfuzzer_sys::fuzz_target!(init: cuechart_fuzz::lower_limits(), |text: &str| {
    let sources = SourceMap::new();
    let Ok(file) = parse_file(&sources.add("a.cue", text)) else { return };
    let formatted = format_file(&file);
    if let Err(error) = parse_file(&sources.add("formatted.cue", formatted.as_str())) {
        assert_eq!(error.code, Code::Limit, "{error} in:\n{formatted}");
    }
    let (program, arena) = (Program::new(MemoryFiles([("a.cue".into(), text.into())].into()), sources), Arena::new());
    let session = Session::new(&program, &arena);
    let root = program.load("").and_then(|package| session.instantiate(&package));
    let _ = root.and_then(|root| root.validate().and_then(|()| root.encode(Encoding::Json)));
});
