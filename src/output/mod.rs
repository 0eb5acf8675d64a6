//! Where results go: standard output, or files.

mod files;

use std::io::{ErrorKind, IsTerminal, Write};

use cuechart_data::Diagnostic;
pub use files::*;

use crate::redact;

/// Writes a report to standard output, without secrets and control characters.
pub fn print(bytes: &[u8]) -> Result<(), Diagnostic> {
    write([redact::text(&String::from_utf8_lossy(bytes)).as_bytes()])
}

/// The same for a report that is JSON.
pub fn print_json(data: serde_json::Value) -> Result<(), Diagnostic> {
    write([redact::printable(&format!("{:#}\n", redact::data(data))).as_bytes()])
}

/// Like [`print`], with each line in the colour that `colour_of` gives it, by its number in ANSI's codes.
pub fn print_coloured(text: &str, colour_of: impl Fn(&str) -> u8) -> Result<(), Diagnostic> {
    let paint = |line: &str| format!("\x1b[{}m{line}\x1b[0m\n", colour_of(line));
    write([redact::text(text).lines().map(paint).collect::<String>().as_bytes()])
}

/// Writes what the user asked to have whole, such as objects or values. A file or a pipe gets the exact
/// bytes, and a terminal no control characters.
pub fn print_whole(bytes: &[u8]) -> Result<(), Diagnostic> {
    print_all([bytes])
}

/// The same for output in pieces, which are not joined first.
pub fn print_all<'a>(pieces: impl IntoIterator<Item = &'a [u8]>) -> Result<(), Diagnostic> {
    if !std::io::stdout().is_terminal() {
        return write(pieces);
    }
    let bytes: Vec<u8> = pieces.into_iter().flatten().copied().collect();
    write([redact::printable(&String::from_utf8_lossy(&bytes)).as_bytes()])
}

/// A reader that has seen enough, such as `head`, is no error.
fn write<'a>(pieces: impl IntoIterator<Item = &'a [u8]>) -> Result<(), Diagnostic> {
    let mut stdout = std::io::BufWriter::with_capacity(32 << 10, std::io::stdout().lock());
    match pieces.into_iter().try_for_each(|piece| stdout.write_all(piece)).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Diagnostic::io("write to", "standard output".as_ref(), &error))
        }
        _ => Ok(()),
    }
}
