//! Runs the binary on each folder of `tests/golden`. See the README there.

use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::Command;

fn copy(from: &Path, to: &Path) {
    std::fs::create_dir_all(to).unwrap();
    for entry in from.read_dir().unwrap().map(Result::unwrap) {
        match entry.path() {
            path if path.is_dir() => copy(&path, &to.join(entry.file_name())),
            path => _ = std::fs::copy(path, to.join(entry.file_name())).unwrap(),
        }
    }
}

/// Splits at spaces, except between single quotes.
fn words(line: &str) -> Vec<String> {
    let mut is_quoted = false;
    let is_gap = |c: char| {
        is_quoted ^= c == '\'';
        c == ' ' && !is_quoted
    };
    line.split(is_gap).map(|word| word.replace('\'', "")).collect()
}

fn listing(folder: &Path) -> String {
    let Ok(entries) = folder.read_dir() else { return "(no such folder)\n".into() };
    let mut names: Vec<String> =
        entries.map(|entry| format!("{}\n", entry.unwrap().file_name().display())).collect();
    names.sort();
    names.concat()
}

/// What a session shows after one command.
fn run(line: &str, folder: &Path) -> String {
    let mut words = words(line);
    let variables: Vec<String> =
        words.drain(..words.iter().take_while(|word| word.contains('=')).count()).collect();
    let read = |name: &str| std::fs::read(folder.join(name)).unwrap();
    match &words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["cat", name] => String::from_utf8(read(name)).unwrap(),
        ["ls", name] => listing(&folder.join(name)),
        ["cmp", a, b] => if read(a) == read(b) { "same\n" } else { "different\n" }.into(),
        ["cp", from, to] => std::fs::write(folder.join(to), read(from)).map(|()| String::new()).unwrap(),
        ["rm", name] => std::fs::remove_file(folder.join(name)).map(|()| String::new()).unwrap(),
        ["mode", name] => format!("{:o}\n", folder.join(name).metadata().unwrap().mode() & 0o777),
        ["cuechart", arguments @ ..] => {
            let mut command = Command::new(env!("CARGO_BIN_EXE_cuechart"));
            command
                .args(arguments)
                .current_dir(folder)
                .env_clear()
                .envs(variables.iter().filter_map(|word| word.split_once('=')))
                .env("HOME", folder)
                .env("KUBECONFIG", "kubeconfig");
            let output = command.output().unwrap();
            let said: String = String::from_utf8_lossy(&output.stderr)
                .lines()
                .map(|line| format!("! {line}").trim_end().to_owned() + "\n")
                .collect();
            let status =
                if output.status.success() { String::new() } else { format!("[{}]\n", output.status) };
            format!("{}{said}{status}", String::from_utf8_lossy(&output.stdout))
        }
        _ => panic!("a session cannot run `{line}`"),
    }
}

#[test]
fn every_session_goes_as_recorded() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let cases: Vec<_> = root
        .join("tests/golden")
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.is_dir())
        .collect();
    assert!(!cases.is_empty());
    let mut failures = String::new();
    for case in cases {
        let folder = tempfile::tempdir().unwrap();
        copy(&case, folder.path());
        copy(&root.join("examples"), &folder.path().join("examples"));
        let recorded = std::fs::read_to_string(case.join("session.txt")).unwrap();
        let replay = |line: &str| match line.strip_prefix("$ ") {
            Some(command) => format!("{line}\n{}", run(command, folder.path())),
            None if line.starts_with("## ") => format!("{line}\n"),
            None => String::new(),
        };
        let found: String = recorded.lines().map(replay).collect();
        if std::env::var_os("UPDATE_GOLDEN").is_some() {
            std::fs::write(case.join("session.txt"), found).unwrap();
        } else if found != recorded {
            let difference = similar::TextDiff::from_lines(&recorded, &found).unified_diff().to_string();
            failures += &format!("{}\n{difference}\n", case.display());
        }
    }
    assert!(failures.is_empty(), "{failures}If these changes are meant, run again with UPDATE_GOLDEN=1.");
}
