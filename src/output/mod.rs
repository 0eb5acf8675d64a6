//! Where results go: standard output, or files.

mod files;

use std::io::{ErrorKind, Write};

use cuechart_data::Diagnostic;
pub use files::*;

/// Writes to standard output. A reader that has seen enough, such as `head`, is no error.
pub fn print(bytes: &[u8]) -> Result<(), Diagnostic> {
    print_all([bytes])
}

/// The same for output in pieces, which are not joined first.
pub fn print_all<'a>(pieces: impl IntoIterator<Item = &'a [u8]>) -> Result<(), Diagnostic> {
    let mut stdout = std::io::BufWriter::with_capacity(32 << 10, std::io::stdout().lock());
    match pieces.into_iter().try_for_each(|piece| stdout.write_all(piece)).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Diagnostic::io("write to", "standard output".as_ref(), &error))
        }
        _ => Ok(()),
    }
}
