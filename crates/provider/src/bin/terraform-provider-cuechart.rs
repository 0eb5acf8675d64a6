//! The provider that Terraform and OpenTofu start.

use std::process::ExitCode;

fn main() -> ExitCode {
    #[cfg(unix)]
    let result = cuechart_provider::terraform::main();
    #[cfg(not(unix))]
    let result = Err(std::io::Error::other("it runs only on Linux and macOS"));
    result.map_or_else(
        |error| {
            eprintln!("terraform-provider-cuechart: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}
