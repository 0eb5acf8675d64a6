//! A Python wheel that holds only the binary, which `pip` and `uvx` put among an environment's scripts.

use std::io::{Cursor, Write};

use anyhow::{Result, bail};
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use sha2::{Digest, Sha256};
use zip::write::SimpleFileOptions;

use super::{File, VERSION};
use crate::tools;

/// Python's names for the systems that a target's binary runs on. A static one runs with either C library.
fn platforms(target: &str) -> Result<Vec<String>> {
    Ok(match target.split_once('-') {
        Some((machine, "unknown-linux-musl")) => {
            vec![format!("manylinux_2_17_{machine}"), format!("musllinux_1_1_{machine}")]
        }
        Some(("aarch64", "apple-darwin")) => vec!["macosx_11_0_arm64".into()],
        Some(("x86_64", "apple-darwin")) => vec!["macosx_10_12_x86_64".into()],
        Some(("x86_64", "pc-windows-msvc")) => vec!["win_amd64".into()],
        _ => bail!("no wheel is known for {target}"),
    })
}

/// Its name and its bytes.
pub fn build((program, binary, _): &File, target: &str) -> Result<(String, Vec<u8>)> {
    let (stem, platforms) = (format!("cuechart-{VERSION}"), platforms(target)?);
    let read = |name: &str| std::fs::read_to_string(tools::root().join(name));
    let metadata = format!(
        "Metadata-Version: 2.4\nName: cuechart\nVersion: {VERSION}\nSummary: Check Helm values, and convert charts to typed CUE\n\
         License-Expression: Apache-2.0\nLicense-File: LICENSE\nDescription-Content-Type: text/markdown\n\n{}",
        read("README.md")?
    );
    let tags: String = platforms.iter().map(|platform| format!("Tag: py3-none-{platform}\n")).collect();
    let about = |name: &str, text: String| (format!("{stem}.dist-info/{name}"), text.into_bytes(), false);
    let mut files = vec![
        (format!("{stem}.data/scripts/{program}"), binary.clone(), true),
        about("METADATA", metadata),
        about("WHEEL", format!("Wheel-Version: 1.0\nGenerator: cuechart\nRoot-Is-Purelib: false\n{tags}")),
        about("licenses/LICENSE", read("LICENSE")?),
    ];
    let line = |(path, bytes, _): &File| {
        format!("{path},sha256={},{}\n", BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(bytes)), bytes.len())
    };
    let record: String = files.iter().map(line).collect();
    files.push(about("RECORD", format!("{record}{stem}.dist-info/RECORD,,\n")));

    let mut wheel = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (path, bytes, is_program) in files {
        wheel.start_file(
            path,
            SimpleFileOptions::default().unix_permissions(if is_program { 0o755 } else { 0o644 }),
        )?;
        wheel.write_all(&bytes)?;
    }
    Ok((format!("{stem}-py3-none-{}.whl", platforms.join(".")), wheel.finish()?.into_inner()))
}
