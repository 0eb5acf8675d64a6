//! What released builds wrote still opens. See `tests/released/README.md`.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::Command;

use cuechart::bundle::{Bundle, Event, decoded};
use cuechart::data::{Node, json, yaml};

fn released(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/released/0.1.0").join(name)
}

/// Runs a command that must succeed, with `home` as its folder and `@NAME` for a released file.
fn run(home: &Path, line: &str) -> String {
    let words = shlex::split(line).unwrap();
    let words = words.iter().map(|word| word.strip_prefix('@').map_or(word.into(), released));
    let mut command = Command::new(env!("CARGO_BIN_EXE_cuechart"));
    let output = command.args(words).current_dir(home).env_clear().env("HOME", home).output().unwrap();
    assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// The objects in `text`, and apart from them the Secret's random password.
fn objects(text: &str) -> (Vec<Node>, String) {
    let documents = cuechart::helm::split_documents(text);
    let mut objects: Vec<Node> = documents.iter().map(|text| yaml::parse_text(text).unwrap()).collect();
    let mut password = String::new();
    for data in objects.iter_mut().filter_map(|object| object.as_map_mut()?.get_mut("data")?.as_map_mut()) {
        password.extend(data.get("password").and_then(|text| decoded(text.as_str()?)));
        data.remove("password");
    }
    (objects, password)
}

#[test]
fn the_package_renders_what_its_chart_renders() {
    let home = tempfile::tempdir().unwrap();
    let render = |source: &str| {
        let values =
            "--set shelves=7 --set-literal 'greeting={{ .Release.Name | upper }} has {{ .Values.shelves }}'";
        objects(&run(home.path(), &format!("template larder @{source} --include-crds {values}")))
    };
    let ((from_package, password), (from_chart, _)) = (render("package"), render("chart"));
    assert_eq!(from_package, from_chart);
    assert_eq!(from_package.len(), 4);
    assert_eq!(from_package[2].str_in(&["data", "greeting"]), Some("LARDER has 7"));
    assert!(password.len() == 24 && password.chars().all(|c| c.is_ascii_alphanumeric()), "{password}");
    assert_ne!(render("package").1, password);
}

#[test]
fn the_package_exports_as_a_chart() {
    let home = tempfile::tempdir().unwrap();
    run(home.path(), "export helm @package -o exported");
    let [exported, original] =
        ["exported", "@chart"].map(|source| objects(&run(home.path(), &format!("template r {source}"))).0);
    assert_eq!(exported, original);
}

#[test]
fn the_bundle_opens_whole() {
    let file = std::fs::File::open(released("pantry.bundle")).unwrap();
    let bundle = Bundle::read("pantry.bundle", file).unwrap();
    assert_eq!((bundle.name.as_str(), bundle.namespace.as_str()), ("pantry", "released-bundle"));
    assert_eq!(bundle.metadata.str_in(&["appVersion"]), Some("2.4"));
    assert!(bundle.source_digest.starts_with("sha256:3c7118c2"));
    assert_eq!(json::to_string(&bundle.values), r#"{"shelves":3,"token":"not-a-real-token"}"#);
    assert_eq!(bundle.defaults.str_in(&["labels", "tier"]), Some("kitchen"));
    assert_eq!(bundle.sensitive, ["not-a-real-token"]);
    assert_eq!(bundle.notes, "The pantry has 3 shelves.\n");
    assert_eq!(bundle.assumptions.generated[0].keys, ["password"]);
    assert_eq!(
        bundle.everything().map(ToString::to_string).collect::<Vec<_>>(),
        [
            "CustomResourceDefinition/jars.pantry.example.com",
            "Secret/pantry",
            "ConfigMap/pantry",
            "ConfigMap/pantry-stocktaking"
        ]
    );
    assert_eq!(bundle.stages[1][0].node.str_in(&["data", "greeting"]), Some("Hello from pantry"));
    let hook = &bundle.hooks[0].hook;
    assert_eq!(hook.weight, 3);
    assert_eq!(hook.events, [Event::PreInstall, Event::PreUpgrade, Event::PreRollback]);
}

/// Serves the files of `folder` until the tests end, and gives the address.
fn serve(folder: PathBuf) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
            let body = std::fs::read(folder.join(&head[0].split(' ').nth(1).unwrap()[1..])).unwrap();
            write!(stream, "HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: {}\r\n\r\n", body.len())
                .and_then(|()| stream.write_all(&body))
                .unwrap();
        }
    });
    address
}

#[test]
fn the_lock_still_pins_its_source() {
    let folder = tempfile::tempdir().unwrap();
    let home = folder.path();
    run(home, "package @chart --version 1.1.0 -d shelf");
    std::fs::copy(released("pantry-1.0.0.tgz"), home.join("shelf/pantry-1.0.0.tgz")).unwrap();
    run(home, "repo index shelf");
    run(home, &format!("repo add shelf {}", serve(home.join("shelf"))));
    for name in ["stack.cue", "stack.lock"] {
        std::fs::copy(released("stack").join(name), home.join(name)).unwrap();
    }
    assert!(run(home, "stack template --locked").contains(r#"shelves: "4""#));
    let pinned = run(home, "stack lock");
    assert!(pinned.contains("1.0.0") && pinned.contains("sha256:f14169d4"), "{pinned}");
    assert!(run(home, "stack lock --update").contains("1.1.0"));
}
