//! Reading a packed chart.

use std::io::Read;
use std::path::Path;

use cuechart_data::Diagnostic;

use crate::chart::{Budget, RawFile};

/// The files of a gzipped tar, without the folder that holds them all.
pub(crate) fn read(name: &str, packed: &[u8], budget: &mut Budget) -> Result<Vec<RawFile>, Diagnostic> {
    let damaged = |error: std::io::Error| Diagnostic::io("unpack", Path::new(name), &error);
    if !packed.starts_with(b"\x1f\x8b") {
        return Err(Diagnostic::error(
            "invalid-chart",
            format!("{name} is neither a folder nor a packed chart"),
        ));
    }
    let mut archive = tar::Archive::new(flate2::read::GzDecoder::new(packed));
    let mut files = Vec::new();
    for entry in archive.entries().map_err(damaged)? {
        let mut entry = entry.map_err(damaged)?;
        budget.spend(entry.size(), name)?;
        if !entry.header().entry_type().is_file() {
            continue;
        }
        let full_path = String::from_utf8_lossy(&entry.path_bytes()).replace('\\', "/");
        let parts: Vec<&str> =
            full_path.split('/').skip(1).filter(|part| !matches!(*part, "" | ".")).collect();
        if parts.is_empty() || parts.contains(&"..") {
            let message = format!("{name} holds {full_path:?}, which is outside the chart's folder");
            return Err(Diagnostic::error("invalid-chart", message));
        }
        let mut bytes = Vec::with_capacity(entry.size() as usize);
        entry.read_to_end(&mut bytes).map_err(damaged)?;
        files.push(RawFile { path: parts.join("/"), bytes });
    }
    Ok(files)
}
