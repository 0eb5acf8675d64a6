//! A way to the API server on which a test sees each request, and can act at an exact point.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::{Context, Result};
use cuechart_apply::Client;
use cuechart_data::json;
use serde_json::json;

use super::scene::Scene;

/// What becomes of a request.
pub enum Verdict {
    Pass,
    /// It is answered with 429, and asked to come again in a second.
    Throttle,
    /// It gets this status and body, and never reaches the server.
    Answer(u16, String),
    /// It is carried out, but never answered, and then the client is killed.
    Kill,
    /// It never arrives.
    Drop,
}

/// Runs a command whose requests `judge` sees, by method and path. Gives its exit code, which is
/// `None` if it was killed, and what it said. Watches are refused, so waits ask again and again.
pub fn run(
    scene: &Scene<'_>,
    line: &str,
    judge: impl Fn(&str, &str) -> Verdict + Sync,
) -> Result<(Option<i32>, String)> {
    let listener = TcpListener::bind("127.0.0.1:0")?;
    listener.set_nonblocking(true)?;
    let kubeconfig = json!({
        "current-context": "proxy",
        "clusters": [{"name": "proxy", "cluster": {"server": format!("http://{}", listener.local_addr()?)}}],
        "users": [{"name": "proxy", "user": {}}],
        "contexts": [{"name": "proxy", "context": {"cluster": "proxy", "user": "proxy"}}],
    });
    scene.write("proxy", &kubeconfig.to_string())?;
    let (client, must_kill) = (scene.audited_client()?, AtomicBool::new(false));
    std::thread::scope(|scope| {
        let mut running = scene.spawn(&format!("{line} --kubeconfig proxy"))?;
        while running.child.try_wait()?.is_none() {
            match listener.accept() {
                // An error means that the client has gone.
                Ok((stream, _)) => _ = scope.spawn(|| serve(stream, &client, &judge, &must_kill)),
                Err(_) if must_kill.load(Ordering::Relaxed) => running.child.kill()?,
                Err(_) => std::thread::sleep(Duration::from_millis(5)),
            }
        }
        running.finish()
    })
}

fn serve(
    stream: TcpStream,
    client: &Client,
    judge: &impl Fn(&str, &str) -> Verdict,
    must_kill: &AtomicBool,
) -> Result<()> {
    stream.set_nonblocking(false)?;
    let mut reader = BufReader::new(&stream);
    loop {
        let head: Vec<String> =
            (&mut reader).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
        let mut words = head.first().context("the client has gone")?.split(' ');
        let (method, path) = words.next().zip(words.next()).context("no request")?;
        let header = |name: &str| head.iter().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "));
        let mut body = vec![0; header("content-length").map_or(Ok(0), str::parse)?];
        reader.read_exact(&mut body)?;
        let body = json::parse(std::str::from_utf8(&body)?).ok();
        let forward = || match client.text(method.parse()?, path, header("content-type").zip(body.as_ref())) {
            Ok(text) => anyhow::Ok((200, text)),
            Err(error) => {
                Ok((error.status().unwrap_or(502), json!({"message": error.to_string()}).to_string()))
            }
        };
        let (status, text) = match judge(method, path) {
            Verdict::Pass if path.contains("watch=true") => (405, "{}\n".into()),
            Verdict::Pass => forward()?,
            Verdict::Throttle => (429, "{}".into()),
            Verdict::Answer(status, text) => (status, text),
            Verdict::Kill => {
                forward()?;
                must_kill.store(true, Ordering::Relaxed);
                continue;
            }
            Verdict::Drop => continue,
        };
        let pause = if status == 429 { "retry-after: 1\r\n" } else { "" };
        (&stream).write_all(
            format!("HTTP/1.1 {status} -\r\n{pause}content-length: {}\r\n\r\n{text}", text.len()).as_bytes(),
        )?;
    }
}
