//! How long the language server takes to answer, and whether it grows.

use std::io::BufReader;
use std::path::Path;
use std::process::{ChildStdin, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use lsp_server::{Message, Notification, Request};
use serde_json::{Value, json};

use super::{charts, median, numbered_values, time};
use crate::tools;

const EDITS: usize = 1000;

struct Client(ChildStdin, BufReader<ChildStdout>);

impl Client {
    fn tell(&mut self, method: &str, params: Value) -> Result<()> {
        Ok(Message::from(Notification::new(method.into(), params)).write(&mut self.0)?)
    }

    fn ask(&mut self, method: &str, params: Value) -> Result<Value> {
        Message::from(Request::new(1.into(), method.into(), params)).write(&mut self.0)?;
        self.next()
    }

    fn next(&mut self) -> Result<Value> {
        Ok(serde_json::to_value(Message::read(&mut self.1)?.context("the server has gone")?)?)
    }
}

pub fn run(cuechart: &Path, chart: &Path) -> Result<()> {
    let helm = tools::helm()?;
    let helms = median(
        (0..7)
            .map(|_| time(&mut charts::template(Command::new(&helm), chart, chart)))
            .collect::<Result<_>>()?,
    );
    let folder = tempfile::tempdir()?;
    let (path, head) = (folder.path().join("values.yaml"), numbered_values(chart, 0));
    std::fs::write(&path, &head)?;
    let mut server =
        Command::new(cuechart).arg("lsp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let mut client = Client(
        server.stdin.take().context("no input")?,
        BufReader::new(server.stdout.take().context("no output")?),
    );
    let size = || -> Result<String> {
        let status = std::fs::read_to_string(format!("/proc/{}/status", server.id()))?;
        let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:")).context("no size")?;
        Ok(format!("{} MiB", line.trim_end_matches("kB").trim().parse::<u64>()? >> 10))
    };
    client.ask("initialize", json!({"capabilities": {}}))?;
    client.tell("initialized", json!({}))?;
    let (uri, start) = (format!("file://{}", path.display()), Instant::now());
    client.tell("textDocument/didOpen", json!({"textDocument": {"uri": uri, "version": 0, "text": head}}))?;
    client.next()?;
    let first = start.elapsed();

    let (mut checks, mut completions, mut sizes): (Vec<Duration>, Vec<Duration>, Vec<String>) =
        Default::default();
    for edit in 1..=EDITS {
        // Every other text has a mistake, which has to be explained.
        let line = if edit % 2 == 0 { format!("# {edit}") } else { format!("misspelt{edit}: 1") };
        let (changes, start) = (json!([{"text": format!("{head}{line}\n")}]), Instant::now());
        client.tell(
            "textDocument/didChange",
            json!({"textDocument": {"uri": uri, "version": edit}, "contentChanges": changes}),
        )?;
        let published = client.next()?;
        checks.push(start.elapsed());
        ensure!(published.to_string().contains("misspelt") == (edit % 2 == 1), "{published}");
        let (position, start) = (json!({"line": head.lines().count() + 1, "character": 0}), Instant::now());
        let answer = client
            .ask("textDocument/completion", json!({"textDocument": {"uri": uri}, "position": position}))?;
        completions.push(start.elapsed());
        ensure!(answer["result"].as_array().is_some_and(|keys| !keys.is_empty()), "{answer}");
        sizes.extend((edit % (EDITS / 4) == 0).then(size).transpose()?);
    }
    let [wrong, right] = [0, 1].map(|first| median(checks.iter().copied().skip(first).step_by(2).collect()));
    println!(
        "| `helm template` | Opening | Diagnostics | With a mistake | Completion | Memory after each {} edits |",
        EDITS / 4
    );
    println!("| --- | --- | --- | --- | --- | --- |");
    println!(
        "| {helms:.0?} | {first:.0?} | {right:.0?} | {wrong:.0?} | {:.1?} | {} |",
        median(completions),
        sizes.join(", ")
    );
    drop(client);
    server.wait()?;
    Ok(())
}
