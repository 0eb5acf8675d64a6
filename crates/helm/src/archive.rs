//! Helm's archives: a gzipped tar with everything in one folder. Packages are packed the same way.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::Path;

use cuechart_data::limits::{self, UNPACKED_SIZE};
use cuechart_data::{Code, Diagnostic};

use crate::chart::{Budget, RawFile};

/// An archive of `files` below `folder`, which may be `.`, whose bytes depend on nothing but their paths and contents.
pub fn pack(folder: &str, files: &BTreeMap<String, Vec<u8>>) -> Result<Vec<u8>, Diagnostic> {
    let mut budget = Budget::full();
    files.iter().try_for_each(|(path, bytes)| budget.spend(bytes.len() as u64, path))?;
    let write = || {
        let mut archive =
            tar::Builder::new(flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default()));
        for (path, bytes) in files {
            let mut header = tar::Header::new_gnu();
            header.set_size(bytes.len() as u64);
            header.set_mode(0o644);
            header.set_mtime(0);
            header.set_uid(0);
            header.set_gid(0);
            archive.append_data(&mut header, format!("{folder}/{path}"), &bytes[..])?;
        }
        archive.into_inner()?.finish()
    };
    write().map_err(|error| Diagnostic::io("pack", Path::new(folder), &error))
}

/// The files of an archive, which messages call `name`, without the folder that holds them all.
pub fn unpack(name: &str, packed: &[u8]) -> Result<BTreeMap<String, Vec<u8>>, Diagnostic> {
    Ok(read(name, packed, &mut Budget::full())?.into_iter().map(|file| (file.path, file.bytes)).collect())
}

pub(crate) fn read(name: &str, packed: &[u8], budget: &mut Budget) -> Result<Vec<RawFile>, Diagnostic> {
    let damaged = |error: std::io::Error| Diagnostic::io("unpack", Path::new(name), &error);
    if !packed.starts_with(b"\x1f\x8b") {
        return Err(Diagnostic::error(
            Code::InvalidChart,
            format!("{name} is neither a folder nor a packed chart"),
        ));
    }
    // The budget does not see the long names that tar itself reads.
    let mut archive =
        tar::Archive::new(flate2::read::GzDecoder::new(packed).take(2 * UNPACKED_SIZE.get() as u64));
    let mut files = Vec::new();
    for entry in archive.entries().map_err(damaged)? {
        let entry = entry.map_err(damaged)?;
        budget.spend(entry.size(), name)?;
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).replace('\\', "/");
        let (full_path, kind) = (text(&entry.path_bytes()), entry.header().entry_type());
        let outside = |what: &str| {
            Diagnostic::error(
                Code::InvalidChart,
                format!("{name} holds {full_path:?}, which {what} outside the chart's folder"),
            )
        };
        let inner: Vec<&str> =
            full_path.split('/').skip(1).filter(|part| !matches!(*part, "" | ".")).collect();
        if is_absolute(&full_path)
            || full_path.split('/').any(|part| part == "..")
            || (kind.is_file() && inner.is_empty())
        {
            return Err(outside("is"));
        }
        if let Some(target) = entry.link_name_bytes().map(|bytes| text(&bytes)) {
            // A symbolic link starts from its own folder, and a hard one from the archive's top.
            let start = if kind.is_symlink() { inner.len() } else { 0 };
            if leaves_folder(start, &target) {
                return Err(outside("links"));
            }
        }
        if kind.is_file() {
            let size = entry.size() as usize;
            let bytes = limits::read(&Path::new(name).join(&full_path), entry, size)?;
            files.push(RawFile { path: inner.join("/"), bytes });
        }
    }
    Ok(files)
}

fn is_absolute(path: &str) -> bool {
    path.starts_with('/') || path.get(1..3) == Some(":/")
}

/// Whether following `target` from `depth` folders down ever reaches the archive's top.
fn leaves_folder(mut depth: usize, target: &str) -> bool {
    is_absolute(target)
        || target.split('/').filter(|part| !matches!(*part, "" | ".")).any(|part| {
            depth = if part == ".." { depth.saturating_sub(1) } else { depth + 1 };
            depth == 0
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with_entry(path: &str, link: &str, size: u64) -> Result<BTreeMap<String, Vec<u8>>, Diagnostic> {
        let mut header = tar::Header::new_old();
        header.as_old_mut().name[..path.len()].copy_from_slice(path.as_bytes());
        header.as_old_mut().linkname[..link.len()].copy_from_slice(link.as_bytes());
        header.set_entry_type(if link.is_empty() {
            tar::EntryType::Regular
        } else {
            tar::EntryType::Symlink
        });
        header.set_size(size);
        header.set_cksum();
        let mut archive =
            tar::Builder::new(flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast()));
        archive.append(&header, std::io::empty()).unwrap();
        unpack("a.tgz", &archive.into_inner().unwrap().finish().unwrap())
    }

    #[test]
    fn unpacks_what_was_packed() {
        let files =
            BTreeMap::from([("a".into(), b"1".to_vec()), (format!("{0}/{0}", "é".repeat(90)), Vec::new())]);
        assert_eq!(unpack("a.tgz", &pack("c", &files).unwrap()), Ok(files));
    }

    #[test]
    fn refuses_what_leaves_the_folder_or_is_too_large() {
        for (path, link) in [
            ("c/../x", ""),
            ("../x", ""),
            ("/etc/x", ""),
            ("C:\\x\\y", ""),
            ("c/l", "/etc"),
            ("c/t/l", "../../x"),
        ] {
            assert!(with_entry(path, link, 0).unwrap_err().message.contains("outside"), "{path}");
        }
        assert_eq!(with_entry("c/t/l", "../values.yaml", 0), Ok(BTreeMap::new()));
        assert_eq!(with_entry("c/big", "", UNPACKED_SIZE.get() as u64).unwrap_err().code, Code::Limit);
    }
}
