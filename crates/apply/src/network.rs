//! The threads that move the bytes of every client's requests.
//!
//! Callers block, and may themselves be inside an async program. Tokio refuses to block on one runtime, or to drop
//! one, inside another. So the runtime here only drives sockets and timers, is never dropped, and each request is
//! polled on the thread that asked.

use std::sync::LazyLock;

use tokio::runtime::{Builder, Runtime};

static RUNTIME: LazyLock<std::io::Result<Runtime>> =
    LazyLock::new(|| Builder::new_multi_thread().worker_threads(2).enable_all().build());

#[derive(Clone, Copy)]
pub(crate) struct Network(&'static Runtime);

impl Network {
    pub fn start() -> Result<Network, &'static std::io::Error> {
        RUNTIME.as_ref().map(Network)
    }

    pub fn spawn(self, work: impl Future<Output = ()> + Send + 'static) {
        self.0.spawn(work);
    }

    pub fn wait<T>(self, work: impl Future<Output = T>) -> T {
        let _entered = self.0.enter();
        // Inside a task, Tokio would make `work` yield to a scheduler that cannot run until this returns.
        pollster::block_on(tokio::task::unconstrained(work))
    }
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader, Write};
    use std::net::TcpListener;

    use crate::Client;

    /// More than Tokio lets one task do before it must yield.
    const REQUESTS: usize = 200;

    #[test]
    fn a_client_is_made_used_and_dropped_inside_an_async_program() {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = format!("http://{}", listener.local_addr().unwrap());
        let serving = std::thread::spawn(move || {
            for mut stream in listener.incoming().take(REQUESTS).map(Result::unwrap) {
                BufReader::new(&stream).lines().find(|line| line.as_ref().unwrap().is_empty());
                stream.write_all(b"HTTP/1.1 200 OK\r\nconnection: close\r\n\r\n{\"a\": \"b\"}").unwrap();
            }
        });
        tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(async {
            let client = Client::with_token(&server, "token", "").unwrap();
            for _ in 0..REQUESTS {
                assert_eq!(client.get("/a").unwrap().unwrap().str_in(&["a"]), Some("b"));
            }
        });
        serving.join().unwrap();
    }
}
