use std::os::unix::fs::PermissionsExt;

use super::*;

fn write_as(output: &str, folder: &Path, files: &[(&str, &str)]) -> Result<(), Diagnostic> {
    let may_be_stale = &|path: &str| path.ends_with(".cue");
    Folder { path: folder, output, record_in: "", access: Access::Shared, may_be_stale }.write(files.to_vec())
}

fn write(folder: &Path, files: &[(&str, &str)]) -> Result<(), Diagnostic> {
    write_as("test", folder, files)
}

fn edit(folder: &Path, name: &str) {
    std::fs::write(folder.join(name), "mine").unwrap();
}

/// Each file but the record as `path=text`, and each empty folder as `path/`.
fn contents(folder: &Path) -> Vec<String> {
    let entries = walkdir::WalkDir::new(folder).min_depth(1).sort_by_file_name().into_iter().flatten();
    let describe = |entry: walkdir::DirEntry| {
        let path = entry.path().strip_prefix(folder).unwrap().display();
        match std::fs::read_to_string(entry.path()) {
            Ok(text) => Some(format!("{path}={text}")),
            Err(_) => entry.path().read_dir().unwrap().next().is_none().then(|| format!("{path}/")),
        }
    };
    entries.filter(|entry| entry.file_name() != RECORD).filter_map(describe).collect()
}

#[test]
fn writes_nothing_if_one_path_leaves_the_folder() {
    let top = tempfile::tempdir().unwrap();
    let error = write(&top.path().join("out"), &[("a", "1"), ("b/../../c", "2")]).unwrap_err();
    assert!(error.message.ends_with("it is outside the folder"), "{error}");
    assert_eq!(top.path().read_dir().unwrap().count(), 0);
}

#[test]
fn a_record_cannot_remove_what_is_outside_the_folder() {
    let top = tempfile::tempdir().unwrap();
    let out = top.path().join("out");
    write(&out, &[("a", "mine")]).unwrap();
    edit(top.path(), "a");
    let record = std::fs::read_to_string(out.join(RECORD)).unwrap();
    std::fs::write(out.join(RECORD), record.replace("\"a\"", "\"../a\"")).unwrap();
    write(&out, &[]).unwrap_err();
    assert_eq!(contents(top.path()), ["a=mine", "out/a=mine"]);
}

#[test]
fn removes_its_own_stale_files_and_no_others() {
    let top = tempfile::tempdir().unwrap();
    write(top.path(), &[("a", "1"), ("b/c/d", "1"), ("e", "1"), ("shared", "1")]).unwrap();
    write_as("other", top.path(), &[("other.cue", "1"), ("shared", "2")]).unwrap();
    edit(top.path(), "mine.cue");
    write(top.path(), &[("a", "2"), ("b", "2"), ("e/f", "2")]).unwrap();
    assert_eq!(contents(top.path()), ["a=2", "b=2", "e/f=2", "mine.cue=mine", "other.cue=1", "shared=2"]);
}

#[test]
fn an_edit_stays_or_stops_the_run() {
    let top = tempfile::tempdir().unwrap();
    write(top.path(), &[("a", "1"), ("b", "1")]).unwrap();
    edit(top.path(), "a");
    edit(top.path(), "c");
    write(top.path(), &[("a", "1"), ("b", "2")]).unwrap();
    for (files, name) in [
        (&[("a", "3"), ("b", "3")][..], ": a"),
        (&[("b", "3")], ": a"),
        (&[("a", "1"), ("b", "3"), ("c", "3")], ": c"),
    ] {
        assert!(write(top.path(), files).unwrap_err().message.ends_with(name));
        assert_eq!(contents(top.path()), ["a=mine", "b=2", "c=mine"]);
    }
}

#[test]
fn without_a_record_it_keeps_copies_and_guesses_nothing() {
    let top = tempfile::tempdir().unwrap();
    ["a", "b", "notes", "stale.cue"].iter().for_each(|name| edit(top.path(), name));
    let files = [("a", "1"), ("b", "mine")];
    assert!(write(top.path(), &files).unwrap_err().message.ends_with(": stale.cue"));
    std::fs::remove_file(top.path().join("stale.cue")).unwrap();
    write(top.path(), &files).unwrap();
    assert_eq!(contents(top.path()), [".cuechart-replaced/1/a.orig=mine", "a=1", "b=mine", "notes=mine"]);
}

#[test]
fn a_late_failure_undoes_the_earlier_steps() {
    let top = tempfile::tempdir().unwrap();
    write(top.path(), &[("a", "1"), ("b/c", "1")]).unwrap();
    edit(top.path(), "z");
    write(top.path(), &[("a", "2"), ("d/e", "2"), ("z/z", "2")]).unwrap_err();
    assert_eq!(contents(top.path()), ["a=1", "b/c=1", "z=mine"]);
}

#[test]
fn what_is_private_stays_private() {
    let top = tempfile::tempdir().unwrap();
    let path = top.path().join("a");
    write_private_file(&path, b"1").unwrap();
    write_file(&path, b"2").unwrap();
    assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    assert_eq!(Access::like(top.path()), Access::Private);
}
