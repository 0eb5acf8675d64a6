//! `cuechart lsp`: the Language Server Protocol, over the engine's [`Editor`].

mod positions;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use cuechart::editor::{Editor, Finding, Location};
use cuechart_data::{Code, Diagnostic};
use lsp_server::{Connection, ErrorCode, Message, Notification, Request, Response};
use serde_json::{Value, json};
use url::Url;

use super::Outcome;
use crate::fetch_flags::NetworkFlags;

/// Serve an editor: mistakes, completion and hover for values, wherever `vet --recursive` finds them
#[derive(clap::Args)]
#[command(after_help = "Example:\n  cuechart lsp")]
pub struct Args {
    /// Talk over standard input and output, which is the only way
    #[arg(long)]
    stdio: bool,
    #[command(flatten)]
    network: NetworkFlags,
}

/// The protocol's numbers.
const WHOLE_TEXT: u8 = 1;
const ERROR: u8 = 1;
const WARNING: u8 = 2;
const PROPERTY: u8 = 10;
const ENUM_MEMBER: u8 = 20;

fn broken(error: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::error(Code::Io, format!("the connection to the editor broke: {error}"))
}

pub fn run(args: Args) -> Outcome {
    let (connection, threads) = Connection::stdio();
    let capabilities = json!({
        "textDocumentSync": {"openClose": true, "change": WHOLE_TEXT, "save": true},
        "completionProvider": {},
        "hoverProvider": true,
        "definitionProvider": true,
        "referencesProvider": true,
        "codeActionProvider": {"codeActionKinds": ["quickfix"]},
    });
    let given = connection.initialize(capabilities).map_err(broken)?;
    let folders = given["workspaceFolders"].as_array().into_iter().flatten().map(|folder| &folder["uri"]);
    let editor =
        Editor::new(args.network.client(), folders.chain([&given["rootUri"]]).filter_map(path_of).collect());
    let mut server = Server { editor, open: BTreeMap::new(), is_stale: false, unpacked: None };
    let send = |message: Message| connection.sender.send(message).map_err(broken);
    for message in &connection.receiver {
        match message {
            Message::Request(request) if connection.handle_shutdown(&request).map_err(broken)? => break,
            Message::Request(request) => send(server.answer(request).into())?,
            Message::Notification(notification) => {
                server.hear(&notification).into_iter().try_for_each(|one| send(one.into()))?
            }
            Message::Response(_) => {}
        }
        // While the user types faster than this checks, only the last text counts.
        if connection.receiver.is_empty() {
            server.check().into_iter().try_for_each(|one| send(one.into()))?;
        }
    }
    drop((connection, server));
    Ok(threads.join().map_err(broken)?)
}

fn path_of(uri: &Value) -> Option<PathBuf> {
    Url::parse(uri.as_str()?).ok()?.to_file_path().ok()?.canonicalize().ok()
}

struct Server {
    editor: Editor,
    open: BTreeMap<PathBuf, Document>,
    /// Whether something has changed since the last check.
    is_stale: bool,
    /// Holds the files of archives that the user was sent to.
    unpacked: Option<tempfile::TempDir>,
}

struct Document {
    uri: Value,
    version: Value,
    findings: Vec<Finding>,
}

fn published(uri: &Value, version: &Value, diagnostics: Vec<Value>) -> Notification {
    Notification::new(
        "textDocument/publishDiagnostics".into(),
        json!({"uri": uri, "version": version, "diagnostics": diagnostics}),
    )
}

fn shown(finding: &Finding, text: &str) -> Value {
    let diagnostic = &finding.diagnostic;
    let note = diagnostic.labels.first().map(|label| label.message.clone()).filter(|note| !note.is_empty());
    let lines: Vec<String> =
        [Some(diagnostic.to_string()), note, diagnostic.help.clone()].into_iter().flatten().collect();
    json!({
        "range": positions::range(text, &finding.range),
        "severity": if diagnostic.is_error() { ERROR } else { WARNING },
        "code": diagnostic.code.as_str(),
        "source": "cuechart",
        "message": lines.join("\n"),
    })
}

impl Server {
    fn hear(&mut self, Notification { method, params }: &Notification) -> Option<Notification> {
        let document = &params["textDocument"];
        if method == "workspace/didChangeWatchedFiles" {
            let changes = params["changes"].as_array().into_iter().flatten();
            changes.for_each(|change| self.editor.saved(&path_of(&change["uri"]).unwrap_or_default()));
            self.is_stale = true;
        }
        let path = path_of(&document["uri"])?;
        let text = match method.as_str() {
            "textDocument/didOpen" => document["text"].as_str()?,
            "textDocument/didChange" => params["contentChanges"].as_array()?.last()?["text"].as_str()?,
            "textDocument/didSave" => {
                self.editor.saved(&path);
                self.is_stale = true;
                return None;
            }
            "textDocument/didClose" => {
                self.editor.edit(&path, None);
                self.is_stale = true;
                return self
                    .open
                    .remove(&path)
                    .map(|closed| published(&closed.uri, &Value::Null, Vec::new()));
            }
            _ => return None,
        };
        self.editor.edit(&path, Some(text.trim_start_matches('\u{feff}').to_owned()));
        self.open.insert(
            path,
            Document {
                uri: document["uri"].clone(),
                version: document["version"].clone(),
                findings: Vec::new(),
            },
        );
        self.is_stale = true;
        None
    }

    /// Checks every open file, since one may be a layer under another.
    fn check(&mut self) -> Vec<Notification> {
        let mut notifications = Vec::new();
        for (path, document) in self.open.iter_mut().filter(|_| self.is_stale) {
            document.findings = self.editor.findings(path);
            let text = self.editor.text(path).unwrap_or_default();
            notifications.push(published(
                &document.uri,
                &document.version,
                document.findings.iter().map(|one| shown(one, text)).collect(),
            ));
        }
        self.is_stale = false;
        notifications
    }

    fn answer(&mut self, Request { id, method, params }: Request) -> Response {
        let answer = match method.as_str() {
            "textDocument/completion" => Server::complete,
            "textDocument/hover" => Server::hover,
            "textDocument/definition" => Server::definition,
            "textDocument/references" => Server::references,
            "textDocument/codeAction" => Server::fixes,
            _ => {
                return Response::new_err(
                    id,
                    ErrorCode::MethodNotFound as i32,
                    format!("cuechart has no {method}"),
                );
            }
        };
        Response::new_ok(
            id,
            path_of(&params["textDocument"]["uri"]).and_then(|path| answer(self, &path, &params)),
        )
    }

    fn offset(&self, path: &Path, position: &Value) -> Option<usize> {
        positions::offset(self.editor.text(path)?, position)
    }

    fn complete(&mut self, path: &Path, params: &Value) -> Option<Value> {
        let completions = self.editor.complete(path, self.offset(path, &params["position"])?);
        let text = self.editor.text(path)?;
        let range = positions::range(text, &completions.first().map_or(0..0, |first| first.range.clone()));
        let items = completions.into_iter().map(|one| {
            json!({
                "label": one.label,
                "kind": if one.is_key { PROPERTY } else { ENUM_MEMBER },
                "detail": one.detail,
                "documentation": {"kind": "markdown", "value": one.about},
                "textEdit": {"range": range, "newText": one.text},
            })
        });
        Some(items.collect())
    }

    fn hover(&mut self, path: &Path, params: &Value) -> Option<Value> {
        let text = self.editor.hover(path, self.offset(path, &params["position"])?)?;
        Some(json!({"contents": {"kind": "markdown", "value": text}}))
    }

    fn definition(&mut self, path: &Path, params: &Value) -> Option<Value> {
        match self.editor.definition(path, self.offset(path, &params["position"])?) {
            Some(location) => self.location(&location),
            // Only the templates know this key.
            None => self.references(path, params),
        }
    }

    fn references(&mut self, path: &Path, params: &Value) -> Option<Value> {
        let readers = self.editor.readers(path, self.offset(path, &params["position"])?);
        Some(readers.iter().filter_map(|location| self.location(location)).collect())
    }

    /// An editor opens only files, so one from an archive is written out for as long as the server runs.
    fn location(&mut self, (file, range): &Location) -> Option<Value> {
        let path = Path::new(file.name.as_str()).canonicalize().ok().or_else(|| {
            self.unpacked = self.unpacked.take().or_else(|| tempfile::tempdir().ok());
            let plain = Path::new(file.name.as_str())
                .components()
                .filter(|part| matches!(part, std::path::Component::Normal(_)));
            let path = self
                .unpacked
                .as_ref()?
                .path()
                .join(plain.collect::<PathBuf>().to_string_lossy().replace(':', "-"));
            std::fs::create_dir_all(path.parent()?)
                .and_then(|()| std::fs::write(&path, &file.text))
                .ok()
                .map(|()| path)
        })?;
        Some(
            json!({"uri": Url::from_file_path(path).ok()?.as_str(), "range": positions::range(&file.text, range)}),
        )
    }

    fn fixes(&mut self, path: &Path, params: &Value) -> Option<Value> {
        let fresh = self.is_stale.then(|| self.editor.findings(path));
        let (document, text) = (self.open.get(path)?, self.editor.text(path)?);
        let [first, last] = ["start", "end"].map(|side| params["range"][side]["line"].as_u64());
        let fix = |finding: &Finding| {
            let (new, range) = (finding.fix.as_ref()?, positions::range(text, &finding.range));
            (first..=last).contains(&range["start"]["line"].as_u64()).then(|| {
                json!({
                    "title": format!("Write {new}"),
                    "kind": "quickfix",
                    "isPreferred": true,
                    "diagnostics": [shown(finding, text)],
                    "edit": {"changes": {document.uri.as_str().unwrap_or_default(): [{"range": range, "newText": new}]}},
                })
            })
        };
        Some(fresh.as_ref().unwrap_or(&document.findings).iter().filter_map(fix).collect())
    }
}
