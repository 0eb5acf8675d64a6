//! What the tests need of Unix. They run nowhere else, but `cargo xtask dist` must build on Windows too.

use std::path::Path;

#[cfg(unix)]
pub use std::os::unix::fs::symlink;
#[cfg(windows)]
pub use std::os::windows::fs::symlink_file as symlink;

/// The permissions of a file.
#[cfg(unix)]
pub fn mode(file: &Path) -> std::io::Result<u32> {
    Ok(std::os::unix::fs::PermissionsExt::mode(&file.metadata()?.permissions()) & 0o777)
}

#[cfg(windows)]
pub fn mode(_: &Path) -> std::io::Result<u32> {
    Err(std::io::ErrorKind::Unsupported.into())
}
