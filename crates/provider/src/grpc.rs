//! Answering unary gRPC calls on a Unix socket, each on a thread of its own.

use std::convert::Infallible;
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixListener;
use std::os::unix::process::parent_id;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use bytes::{Buf, BufMut, Bytes};
use cuechart_data::Scope;
use prost::Message;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::Notify;
use tokio_stream::wrappers::UnixListenerStream;
use tonic::Status;
use tonic::codec::{Codec, DecodeBuf, Decoder, EncodeBuf, Encoder};
use tonic::transport::{Identity, Server, ServerTlsConfig};

/// The most that Terraform itself sends or takes.
const LARGEST_MESSAGE: usize = 256 << 20;

/// What answers the calls.
pub(crate) trait Service: Send + Sync + 'static {
    /// `method` is such as `/package.Service/Call`. It runs under `control`'s scope.
    fn call(&self, method: &str, request: Bytes, control: &Control) -> Result<Vec<u8>, Status>;
}

/// Stops the work that is going on, or the whole server.
#[derive(Default)]
pub(crate) struct Control {
    scope: Scope,
    end: Notify,
}

impl Control {
    /// Makes every call stop at its next step, with its release in order.
    pub fn interrupt(&self) {
        self.scope.cancellation.cancel();
    }

    pub fn shut_down(&self) {
        self.end.notify_one();
    }
}

/// Decodes a request for `work`, and encodes its answer.
pub(crate) fn unary<In: Message + Default, Out: Message>(
    request: Bytes,
    work: impl FnOnce(In) -> Out,
) -> Result<Vec<u8>, Status> {
    Ok(work(In::decode(request).map_err(|error| Status::invalid_argument(error.to_string()))?)
        .encode_to_vec())
}

/// A socket that only its owner can reach, since whoever does acts with the owner's rights in a cluster.
pub(crate) fn listen(path: &Path) -> io::Result<UnixListener> {
    let listener = UnixListener::bind(path)?;
    std::fs::set_permissions(path, std::fs::Permissions::from_mode(0o600))?;
    listener.set_nonblocking(true).map(|()| listener)
}

/// Serves until it is told to end, or until the process that started it is gone. `ready` is called once it listens.
pub(crate) fn serve(
    listener: UnixListener,
    identity: Option<Identity>,
    service: impl Service,
    ready: impl FnOnce(),
) -> io::Result<()> {
    let (shared, parent) = (Arc::new((service, Control::default())), parent_id());
    let control = &shared.1;
    let answer = tower::service_fn({
        let shared = shared.clone();
        move |request| answer(shared.clone(), request)
    });
    // Dropping the runtime waits for the calls that are still at work.
    tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?.block_on(async {
        // Ctrl-C reaches the whole group of processes. The tool then says what to do.
        let (_interrupt, mut terminate) =
            (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
        let mut server = Server::builder();
        if let Some(identity) = identity {
            server =
                server.tls_config(ServerTlsConfig::new().identity(identity)).map_err(io::Error::other)?;
        }
        let connections = UnixListenerStream::new(tokio::net::UnixListener::from_std(listener)?);
        let orphaned = async {
            while parent_id() == parent {
                tokio::time::sleep(Duration::from_millis(500)).await;
            }
        };
        ready();
        let result = tokio::select! {
            result = server.serve_with_incoming(answer, connections) => result.map_err(io::Error::other),
            _ = terminate.recv() => Ok(()),
            () = orphaned => Ok(()),
            () = control.end.notified() => Ok(()),
        };
        control.interrupt();
        result
    })
}

async fn answer(
    shared: Arc<(impl Service, Control)>,
    request: http::Request<tonic::body::Body>,
) -> Result<http::Response<tonic::body::Body>, Infallible> {
    let method = request.uri().path().to_owned();
    let call = tower::service_fn(move |request: tonic::Request<Bytes>| {
        let (shared, method) = (shared.clone(), method.clone());
        let work = move || {
            cuechart_engine::run(&shared.1.scope, || shared.0.call(&method, request.into_inner(), &shared.1))
        };
        async {
            let answer = tokio::task::spawn_blocking(work)
                .await
                .map_err(|_| Status::internal("the call did not run to its end"))?;
            answer.map(tonic::Response::new)
        }
    });
    Ok(tonic::server::Grpc::new(Raw).max_decoding_message_size(LARGEST_MESSAGE).unary(call, request).await)
}

/// Leaves messages as bytes, since their type depends on the method.
struct Raw;

impl Codec for Raw {
    type Encode = Vec<u8>;
    type Decode = Bytes;
    type Encoder = Raw;
    type Decoder = Raw;

    fn encoder(&mut self) -> Raw {
        Raw
    }

    fn decoder(&mut self) -> Raw {
        Raw
    }
}

impl Encoder for Raw {
    type Item = Vec<u8>;
    type Error = Status;

    fn encode(&mut self, message: Vec<u8>, buffer: &mut EncodeBuf<'_>) -> Result<(), Status> {
        buffer.put_slice(&message);
        Ok(())
    }
}

impl Decoder for Raw {
    type Item = Bytes;
    type Error = Status;

    fn decode(&mut self, buffer: &mut DecodeBuf<'_>) -> Result<Option<Bytes>, Status> {
        Ok(Some(buffer.copy_to_bytes(buffer.remaining())))
    }
}
