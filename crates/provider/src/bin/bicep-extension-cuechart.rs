//! The extension that `bicep local-deploy` starts.

use std::process::ExitCode;

fn main() -> ExitCode {
    #[cfg(unix)]
    let result = cuechart_provider::bicep::main();
    #[cfg(not(unix))]
    let result = Err(std::io::Error::other("it runs only on Linux and macOS"));
    result.map_or_else(
        |error| {
            eprintln!("bicep-extension-cuechart: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}
