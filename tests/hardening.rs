//! A source from a stranger, and a machine that does not cooperate.

#![cfg(unix)]

use std::os::unix::fs::symlink;
use std::path::PathBuf;
use std::process::{Command, Output};

const MAP: &str = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}\n";

struct Folder(tempfile::TempDir);

impl Folder {
    /// A folder with a chart `c` of one template, and a package `p` whose one object holds `x`.
    fn new(template: &str, cue: &str) -> Folder {
        let folder = Folder(tempfile::tempdir().unwrap());
        folder.write("c/Chart.yaml", "{apiVersion: v2, name: c, version: 1.0.0}");
        folder.write("c/templates/a.yaml", template);
        folder
            .write("p/cue.mod/module.cue", "module: \"example.com/p@v0\"\nlanguage: version: \"v0.16.0\"\n");
        let object =
            r#"objects: a: {apiVersion: "example.com/v1", kind: "Thing", metadata: name: "a", spec: x}"#;
        let rest =
            format!("meta: {{name: \"p\", version: \"1.0.0\"}}\n#Values: {{}}\nvalues: #Values\n{object}\n");
        folder.write("p/p.cue", &format!("@extern(embed)\npackage p\n{cue}\n{rest}"));
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, text: &str) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), text).unwrap();
    }

    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_cuechart"));
        command
            .args(shlex::split(line).unwrap())
            .current_dir(self.0.path())
            .env_clear()
            .env("HOME", self.0.path());
        command.env("PRIVATE", "of the environment");
        command
    }

    /// The exit code, and all that was printed.
    fn run(&self, line: &str) -> (i32, String) {
        let Output { status, stdout, stderr } = self.command(line).output().unwrap();
        (status.code().unwrap_or(-1), String::from_utf8_lossy(&[stdout, stderr].concat()).into())
    }

    /// `limits` is shell code, such as a call of `ulimit`. Its failure must not pass for one of ours.
    #[cfg(target_os = "linux")]
    fn run_under(&self, limits: &str, line: &str) -> Output {
        let words =
            ["-c", &format!("{limits} || exit 99; exec \"$0\" {line}"), env!("CARGO_BIN_EXE_cuechart")];
        Command::new("sh").args(words).current_dir(self.0.path()).output().unwrap()
    }

    #[track_caller]
    fn ends(&self, line: &str, code: i32, phrase: &str) -> String {
        let (found, said) = self.run(line);
        assert!(
            found == code && said.contains(phrase),
            "`{line}` should say {phrase:?}, but ended with {found}:\n{said:.2000}"
        );
        said
    }
}

/// Each line of the file is `LIMIT template|cue TEXT`. The budgets are cut so that unoptimised builds are quick too.
#[test]
fn every_runaway_meets_its_limit() {
    for case in include_str!("runaways.txt").lines().filter(|line| !line.starts_with('#') && !line.is_empty())
    {
        let [limit, language, text] = case.splitn(3, ' ').collect::<Vec<_>>()[..] else { panic!("{case}") };
        let text = text.replace("\\n", "\n");
        let source = if language == "cue" { "p" } else { "c" };
        let budget = match limit {
            "entries" => "entries=100000",
            _ => "work=400000,output-size=1MiB,loop-length=100000",
        };
        let line = format!("template {source} --limit {budget}");
        let (code, said) = Folder::new(&text, &text).run(&line);
        assert!(
            code == 1 && said.contains(&format!("the limit {limit} is")),
            "{case}\nended with {code}:\n{said:.2000}"
        );
    }
}

#[test]
fn a_flag_raises_each_limit() {
    let deep = |open: &str, close: &str| format!("{}1{}", open.repeat(300), close.repeat(300));
    let aliases = "a: &a [1, 2, 3]\nb: [*a, *a]";
    let recursion = "{{define `r`}}{{if .}}{{include `r` (sub . 1)}}{{end}}{{end}}{{include `r` 1500}}";
    let cases = [
        (
            "nesting=250",
            "nesting=400",
            "",
            format!("a: {}", deep("[", "]")),
            format!("x: {}", deep("[", "]")),
        ),
        (
            "nesting=250",
            "nesting=400",
            &format!("# {{{{ {} }}}}", deep("(", ")")),
            String::new(),
            String::new(),
        ),
        ("include-depth=1000", "include-depth=2000", recursion, String::new(), String::new()),
        ("entries=500", "entries=5000", "", "\n".repeat(1000), format!("x: [{}]", "1, ".repeat(1000))),
        ("yaml-aliases=5", "yaml-aliases=50", "", aliases.into(), String::new()),
        (
            "file-size=100KiB",
            "file-size=1MiB",
            "",
            "#".repeat(200_000),
            format!("x: 1\n//{}", " ".repeat(200_000)),
        ),
        ("unpacked-size=1KiB", "unpacked-size=1MiB", "", "#".repeat(2000), String::new()),
        (
            "loop-length=10",
            "loop-length=20",
            "{{range 20}}{{end}}",
            String::new(),
            "import \"list\"\nx: list.Range(0, 20, 1)".into(),
        ),
        ("work=10", "work=100000", "{{range 20}}{{end}}", String::new(), "x: 1".into()),
        (
            "output-size=1KiB",
            "output-size=1MiB",
            "# {{repeat 2000 `a`}}",
            String::new(),
            "x: 2000 * \"a\"".into(),
        ),
        (
            "memory=8MiB",
            "memory=1GiB",
            "{{$l := list}}{{range 60}}{{$l = append $l (repeat 1000000 `a`)}}{{end}}",
            String::new(),
            String::new(),
        ),
    ];
    for (low, high, template, values, cue) in cases {
        let folder = Folder::new(&format!("{template}\n{MAP}"), &cue);
        folder.write("c/values.yaml", &values);
        for source in if cue.is_empty() { &["c"][..] } else { &["c", "p"] } {
            let name = low.split('=').next().unwrap();
            folder.ends(&format!("template {source} --limit {low}"), 1, &format!("--limit {name}="));
            folder.ends(&format!("template {source} --limit {high}"), 0, "kind: ");
        }
    }
    let folder = Folder::new(MAP, "");
    folder.ends("template c -f /dev/zero --limit file-size=1MiB", 1, "the limit file-size");
    folder.ends("template c --limit size=1", 2, "the limits are file-size");
    folder.ends("template c --limit nesting=99999", 2, "at most");
}

#[test]
#[cfg(target_os = "linux")]
fn a_large_folder_is_refused_before_it_fills_the_memory() {
    let folder = Folder::new(MAP, "");
    for number in 100..200 {
        // Sparse, so that they take no room on the disk.
        std::fs::File::create(folder.path(&format!("c/file-{number}"))).unwrap().set_len(30 << 20).unwrap();
    }
    let output = folder.run_under("ulimit -v 1048576", "template c");
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(said.contains("with file-104,") && said.contains("the limit unpacked-size"), "{said}");
}

#[test]
fn a_source_cannot_reach_outside() {
    for call in ["env `PRIVATE`", "expandenv `$PRIVATE`", "tpl `{{ env \"PRIVATE\" }}` ."] {
        Folder::new(&format!("# {{{{ {call} }}}}"), "").ends("template c", 1, "env");
    }
    let folder = Folder::new("", "");
    folder.write("private.txt", "of another folder");
    let private = folder.path("private.txt").display().to_string();
    let reads = format!(
        "{{{{ .Files.Get `../private.txt` }}}}{{{{ .Files.Get `{private}` }}}}{{{{ (.Files.Glob `../*`).AsConfig }}}}"
    );
    folder.write("c/templates/a.yaml", &format!("# [{reads}{{{{ getHostByName `localhost` }}}}]\n{MAP}"));
    assert!(!folder.ends("template c", 0, "# [").contains("another folder"));

    symlink(&private, folder.path("c/link.txt")).unwrap();
    folder.write("c/templates/a.yaml", &format!("# {{{{ .Files.Get `link.txt` }}}}\n{MAP}"));
    assert!(folder.ends("template c", 0, "c/link.txt is a link to").contains("of another folder"));

    for path in ["../private.txt", &private, "link.txt"] {
        let package = Folder::new("", &format!("x: _ @embed(file=\"{path}\")"));
        package.write("private.txt", "of another folder");
        symlink(&private, package.path("p/link.txt")).unwrap();
        assert!(!package.ends("template p", 1, "embed").contains("of another folder"));
    }
    for package in ["tool/os", "tool/file", "tool/http", "tool/exec"] {
        Folder::new("", &format!("import t \"{package}\"\nx: t")).ends("template p", 1, package);
    }
}

#[test]
fn a_closed_pipe_is_no_error() {
    let folder = Folder::new(MAP, "x: 1");
    for line in [
        "template c",
        "vet c",
        "values c",
        "convert c -o out",
        "bundle r c -o b",
        "create new",
        "completion bash",
        "--help",
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let status =
            folder.command(line).stdout(writer.try_clone().unwrap()).stderr(writer).status().unwrap();
        assert_eq!(status.code(), Some(0), "{line}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_or_a_read_only_folder_leaves_nothing_behind() {
    let folder = Folder::new(&format!("# {{{{ randAscii 20000 | b64enc }}}}\n{MAP}"), "");
    let output =
        folder.command("template c").stdout(std::fs::File::create("/dev/full").unwrap()).output().unwrap();
    assert!(
        output.status.code() == Some(1) && String::from_utf8_lossy(&output.stderr).contains("No space left")
    );
    folder.write(
        "c/large.txt",
        &(0..20_000u32).map(|number| number.wrapping_mul(2_654_435_761).to_string()).collect::<String>(),
    );
    for line in ["template c --output-dir out", "convert c -o out", "bundle r c -o out", "package c -d out"] {
        // No permission binds root, but not even root can write to /proc.
        folder.ends(&line.replace(" out", " /proc/out"), 1, "cannot write");
        // With the signal ignored, a limit on the size of files fails a write as a full disk does.
        assert_eq!(folder.run_under("trap '' XFSZ; ulimit -f 2", line).status.code(), Some(1), "{line}");
        let entries = walkdir::WalkDir::new(folder.path("")).min_depth(1).into_iter().map(Result::unwrap);
        let is_new = |path: &PathBuf| {
            path.is_file() && !path.starts_with(folder.path("c")) && !path.starts_with(folder.path("p"))
        };
        assert_eq!(entries.map(walkdir::DirEntry::into_path).find(is_new), None, "{line}");
    }
}

#[test]
fn names_may_have_spaces_and_accents() {
    let folder = Folder::new("", "");
    folder.write("mon café/Chart.yaml", "{apiVersion: v2, name: c, version: 1.0.0}");
    folder.write("mon café/values.yaml", "v: default");
    folder.write(
        "mon café/templates/été chaud.yaml",
        "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\ndata:\n  k: {{ .Values.v | quote }}\n",
    );
    folder.write("mes valeurs é.yaml", "v: thé");
    folder.ends("convert 'mon café' -o 'le paquet é'", 0, "");
    folder.ends("package 'mon café' -d 'à part'", 0, "");
    for source in ["mon café", "le paquet é", "à part/c-1.0.0.tgz"] {
        folder.ends(&format!("template '{source}' -f 'mes valeurs é.yaml'"), 0, "thé");
        folder.ends(&format!("bundle r '{source}' -o 'scellé ici'"), 0, "sealed 1 object");
    }
}

#[test]
fn the_command_line_helps() {
    let folder = Folder::new("", "");
    folder.ends("instal", 2, "'install'");
    folder.ends("completion zsh", 0, "--rollback-on-failure");
}

/// Only such a program gets its addresses randomised.
#[test]
#[cfg(target_os = "linux")]
fn the_binary_is_position_independent() {
    use std::io::Read;
    /// `ET_DYN`, where a program with fixed addresses has `ET_EXEC`.
    const RELOCATABLE: u16 = 3;
    let mut header = [0; 18];
    std::fs::File::open(env!("CARGO_BIN_EXE_cuechart")).unwrap().read_exact(&mut header).unwrap();
    assert_eq!(&header[..4], b"\x7fELF");
    assert_eq!(u16::from_ne_bytes([header[16], header[17]]), RELOCATABLE);
}

#[test]
fn a_link_to_nothing_is_named() {
    let folder = Folder::new(MAP, "x: 1");
    symlink("gone.yaml", folder.path("c/templates/b.yaml")).unwrap();
    let (code, said) = folder.run("template c");
    assert!(code == 1 && said.contains("b.yaml") && said.contains("a link to nothing"), "{said}");
}
