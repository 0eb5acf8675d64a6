//! Throwaway servers on 127.0.0.1: a real OCI registry, and a web server. Each stops when it is dropped.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use rcgen::{CertificateParams, KeyPair};
use serde_json::json;

/// The only user of the servers that want one.
pub const USER: &str = "ci";
/// That user's password.
pub const PASSWORD: &str = "opensesame";
/// The two, as a request carries them.
pub const BASIC: &str = "Basic Y2k6b3BlbnNlc2FtZQ==";

/// Debian's `docker-registry`.
pub struct Registry {
    /// `127.0.0.1:PORT`.
    pub host: String,
    process: Child,
}

impl Registry {
    /// Starts one that keeps its files in `folder`. If `is_guarded`, it wants a password and speaks
    /// TLS, with the authority `folder/ca.crt`.
    pub fn start(folder: &Path, is_guarded: bool) -> Result<Registry> {
        let identity = is_guarded.then(|| CertificateParams::new(["127.0.0.1".into()])).transpose()?;
        Registry::start_as(folder, identity)
    }

    /// The same, guarded if it has an `identity`, of which it makes a self-signed certificate.
    pub fn start_as(folder: &Path, identity: Option<CertificateParams>) -> Result<Registry> {
        std::fs::create_dir_all(folder)?;
        let host = TcpListener::bind("127.0.0.1:0")?.local_addr()?.to_string();
        let mut config = json!({"version": "0.1", "storage": {"filesystem": {"rootdirectory": folder}}, "http": {"addr": host}});
        if let Some(identity) = identity {
            let key = KeyPair::generate()?;
            std::fs::write(folder.join("ca.crt"), identity.self_signed(&key)?.pem())?;
            std::fs::write(folder.join("server.key"), key.serialize_pem())?;
            std::fs::write(folder.join("users"), format!("{USER}:{}\n", bcrypt::hash(PASSWORD, 4)?))?;
            config["http"]["tls"] = json!({"certificate": "ca.crt", "key": "server.key"});
            config["auth"] = json!({"htpasswd": {"realm": "test", "path": "users"}});
        }
        std::fs::write(folder.join("config.yml"), config.to_string())?;
        let mut command = Command::new("docker-registry");
        command.args(["serve", "config.yml"]).current_dir(folder).stdout(Stdio::null()).stderr(Stdio::null());
        let registry = Registry {
            host,
            process: command.spawn().context("cannot run docker-registry; install Debian's package")?,
        };
        for _ in 0..1000 {
            if TcpStream::connect(&registry.host).is_ok() {
                return Ok(registry);
            }
            std::thread::sleep(Duration::from_millis(20));
        }
        bail!("docker-registry did not start")
    }
}

impl Drop for Registry {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

/// What a [`Web`] server was asked.
#[derive(Clone, Debug, Default)]
pub struct Asked {
    pub path: String,
    pub authorization: String,
}

/// An HTTP answer, with further header lines that each end in a line break.
pub fn answer(status: u16, headers: &str, body: &[u8]) -> Vec<u8> {
    [
        format!(
            "HTTP/1.1 {status} X\r\n{headers}Connection: close\r\nContent-Length: {}\r\n\r\n",
            body.len()
        )
        .as_bytes(),
        body,
    ]
    .concat()
}

/// The answer of a server of the files in `folder`.
pub fn file(folder: &Path, asked: &Asked) -> Vec<u8> {
    std::fs::read(folder.join(asked.path.trim_start_matches('/')))
        .map_or(answer(404, "", b""), |body| answer(200, "", &body))
}

/// A web server whose answers a test decides.
pub struct Web {
    /// `127.0.0.1:PORT`.
    pub host: String,
    asked: Arc<Mutex<Vec<Asked>>>,
    is_stopping: Arc<AtomicBool>,
}

impl Web {
    pub fn start(respond: impl Fn(&Asked) -> Vec<u8> + Send + 'static) -> Result<Web> {
        let listener = TcpListener::bind("127.0.0.1:0")?;
        let web = Web {
            host: listener.local_addr()?.to_string(),
            asked: Arc::default(),
            is_stopping: Arc::default(),
        };
        let (log, is_stopping) = (web.asked.clone(), web.is_stopping.clone());
        std::thread::spawn(move || {
            for mut stream in
                listener.incoming().flatten().take_while(|_| !is_stopping.load(Ordering::Relaxed))
            {
                let mut asked = Asked::default();
                for line in
                    BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty())
                {
                    match line.split_once(' ') {
                        Some(("GET", rest)) => asked.path = rest.split(' ').next().unwrap_or("").into(),
                        Some((name, value)) if name.eq_ignore_ascii_case("authorization:") => {
                            asked.authorization = value.into()
                        }
                        _ => {}
                    }
                }
                log.lock().expect("no holder panics").push(asked.clone());
                let _ = stream.write_all(&respond(&asked));
            }
        });
        Ok(web)
    }

    /// The requests since the last call.
    pub fn asked(&self) -> Vec<Asked> {
        std::mem::take(&mut self.asked.lock().expect("no holder panics"))
    }
}

impl Drop for Web {
    fn drop(&mut self) {
        self.is_stopping.store(true, Ordering::Relaxed);
        let _ = TcpStream::connect(&self.host);
    }
}
