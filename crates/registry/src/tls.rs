//! TLS under the HTTP client, whose own has no room for our [check of certificates](crate::trust).

use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cuechart_data::{Code, Diagnostic};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName};
use rustls::{ClientConfig, ClientConnection, StreamOwned};
use ureq::unversioned::transport::{
    Buffers, ConnectionDetails, Connector, Either, LazyBuffers, NextTimeout, Transport, TransportAdapter,
};

use crate::Result;
use crate::trust::Trust;

/// Whom to trust, and who to be.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Tls {
    /// Certificates of authorities, or of the server itself, trusted besides the system's.
    pub ca_file: Option<PathBuf>,
    /// A client certificate.
    pub cert_file: Option<PathBuf>,
    /// Its key.
    pub key_file: Option<PathBuf>,
    /// Whether to accept any server's certificate.
    pub is_insecure: bool,
}

impl Tls {
    #[expect(deprecated, reason = "the Kubernetes client uses ring too, and one stack of TLS is enough")]
    fn config(&self) -> Result<ClientConfig> {
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let named = self.ca_file.as_deref().map(certificates).transpose()?.unwrap_or_default();
        let trust = Trust::new(named, self.is_insecure, provider.signature_verification_algorithms);
        let builder = ClientConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .map_err(|error| Diagnostic::error(Code::Unreachable, error.to_string()))?
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(trust));
        let Some((chain, path)) = self.cert_file.as_ref().zip(self.key_file.as_ref()) else {
            return Ok(builder.with_no_client_auth());
        };
        let key = PrivateKeyDer::from_pem_slice(&read(path)?)
            .map_err(|_| Diagnostic::io("use", path, &"it holds no PEM private key"))?;
        builder
            .with_client_auth_cert(certificates(chain)?, key)
            .map_err(|error| Diagnostic::io("use", path, &error))
    }
}

fn read(path: &Path) -> Result<Vec<u8>> {
    std::fs::read(path).map_err(|error| Diagnostic::io("read", path, &error))
}

fn certificates(path: &Path) -> Result<Vec<CertificateDer<'static>>> {
    let found: Vec<_> = CertificateDer::pem_slice_iter(&read(path)?).flatten().collect();
    if found.is_empty() {
        Err(Diagnostic::io("use", path, &"it holds no PEM certificate"))
    } else {
        Ok(found)
    }
}

/// Puts TLS on the connections to `https` addresses.
#[derive(Debug)]
pub(crate) struct TlsConnector(Option<Arc<ClientConfig>>);

impl TlsConnector {
    /// With `None` it reads no certificates, and serves only `http`.
    pub fn new(tls: Option<&Tls>) -> Result<TlsConnector> {
        Ok(TlsConnector(tls.map(Tls::config).transpose()?.map(Arc::new)))
    }
}

impl<Plain: Transport> Connector<Plain> for TlsConnector {
    type Out = Either<Plain, Encrypted>;

    fn connect(
        &self,
        details: &ConnectionDetails<'_>,
        plain: Option<Plain>,
    ) -> std::result::Result<Option<Self::Out>, ureq::Error> {
        let plain = match plain {
            Some(plain) if details.needs_tls() => plain,
            other => return Ok(other.map(Either::A)),
        };
        let config = self.0.clone().ok_or(ureq::Error::TlsRequired)?;
        let host = details.uri.host().unwrap_or_default().trim_matches(['[', ']']);
        let name =
            ServerName::try_from(host.to_owned()).map_err(|_| ureq::Error::Tls("invalid host name"))?;
        let mut socket = TransportAdapter::new(plain.boxed(), details.current_time.clone());
        socket.set_timeout(details.timeout);
        let mut stream = StreamOwned::new(ClientConnection::new(config, name)?, socket);
        stream.conn.complete_io(&mut stream.sock)?;
        let buffers =
            LazyBuffers::new(details.config.input_buffer_size(), details.config.output_buffer_size());
        Ok(Some(Either::B(Encrypted { stream, buffers })))
    }
}

pub(crate) struct Encrypted {
    stream: StreamOwned<ClientConnection, TransportAdapter>,
    buffers: LazyBuffers,
}

impl std::fmt::Debug for Encrypted {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Encrypted")
    }
}

impl Transport for Encrypted {
    fn buffers(&mut self) -> &mut dyn Buffers {
        &mut self.buffers
    }

    fn transmit_output(
        &mut self,
        length: usize,
        timeout: NextTimeout,
    ) -> std::result::Result<(), ureq::Error> {
        self.stream.sock.set_timeout(timeout);
        Ok(self.stream.write_all(&self.buffers.output()[..length])?)
    }

    fn await_input(&mut self, timeout: NextTimeout) -> std::result::Result<bool, ureq::Error> {
        self.stream.sock.set_timeout(timeout);
        let length = self.stream.read(self.buffers.input_append_buf())?;
        self.buffers.input_appended(length);
        Ok(length > 0)
    }

    fn is_open(&mut self) -> bool {
        self.stream.sock.get_mut().is_open()
    }

    fn is_tls(&self) -> bool {
        true
    }
}
