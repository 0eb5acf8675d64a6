//! Values that are written in CUE.

use std::rc::Rc;
use std::sync::Arc;

use cuechart_cue::{Arena, MemoryFiles, Program, Session};
use cuechart_data::{Diagnostics, Node, SourceFile, SourceMap};

use crate::WithLibraries;

/// Evaluates a values file by itself. If its only field is `values`, as in Timoni's and in a file
/// meant for the stock cue, the values are what that holds.
pub fn read_cue_values(file: &Arc<SourceFile>, sources: &SourceMap) -> Result<Node, Diagnostics> {
    let program = Program::new(WithLibraries::new(Rc::new(MemoryFiles::default())), sources.clone());
    let package = program.load_files(&[(file.clone(), String::new())])?;
    let arena = Arena::new();
    let session = Session::new(&program, &arena);
    let root = session.instantiate(&package)?;
    root.validate()?;
    let data = root.export()?;
    let inner = data.as_map().filter(|map| map.len() == 1).and_then(|map| map.get("values"));
    Ok(inner.filter(|inner| inner.as_map().is_some()).unwrap_or(&data).clone())
}
