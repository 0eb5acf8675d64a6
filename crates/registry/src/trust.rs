//! Which servers' certificates are believed.
//!
//! rustls wants a chain from the server's certificate to an authority, and refuses a server whose own
//! certificate is an authority's, as `openssl req -x509` makes it. Helm also takes a certificate that is
//! itself in `--ca-file`, and so do we. Its names, its dates and its purpose still count.

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};

#[derive(Debug)]
pub(crate) struct Trust {
    /// The certificates that the user named.
    named: Vec<CertificateDer<'static>>,
    /// Those, and the system's.
    authorities: RootCertStore,
    is_insecure: bool,
    algorithms: WebPkiSupportedAlgorithms,
}

impl Trust {
    pub fn new(
        named: Vec<CertificateDer<'static>>,
        is_insecure: bool,
        algorithms: WebPkiSupportedAlgorithms,
    ) -> Trust {
        let mut authorities = RootCertStore::empty();
        authorities.add_parsable_certificates(named.iter().cloned());
        authorities.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
        Trust { named, authorities, is_insecure, algorithms }
    }

    /// With no check of the certificate, a check of its key would prove nothing, and refuse old forms.
    fn unless_insecure(
        &self,
        check: impl FnOnce() -> Result<HandshakeSignatureValid, Error>,
    ) -> Result<HandshakeSignatureValid, Error> {
        if self.is_insecure { Ok(HandshakeSignatureValid::assertion()) } else { check() }
    }
}

/// What checking a chain would have checked of its first certificate.
fn check_dates_and_purpose(certificate: &CertificateDer<'_>, now: UnixTime) -> Result<(), CertificateError> {
    let (_, parsed) =
        x509_parser::parse_x509_certificate(certificate).map_err(|_| CertificateError::BadEncoding)?;
    let (dates, now) = (parsed.validity(), i64::try_from(now.as_secs()).unwrap_or(i64::MAX));
    match parsed.extended_key_usage().map_err(|_| CertificateError::BadEncoding)? {
        _ if now < dates.not_before.timestamp() => Err(CertificateError::NotValidYet),
        _ if now > dates.not_after.timestamp() => Err(CertificateError::Expired),
        Some(uses) if !uses.value.server_auth && !uses.value.any => Err(CertificateError::InvalidPurpose),
        _ => Ok(()),
    }
}

impl ServerCertVerifier for Trust {
    fn verify_server_cert(
        &self,
        own: &CertificateDer<'_>,
        chain: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        if self.is_insecure {
            return Ok(ServerCertVerified::assertion());
        }
        let parsed = ParsedCertificate::try_from(own)?;
        if self.named.iter().any(|named| named == own) {
            check_dates_and_purpose(own, now)?;
        } else {
            verify_server_cert_signed_by_trust_anchor(
                &parsed,
                &self.authorities,
                chain,
                now,
                self.algorithms.all,
            )?;
        }
        verify_server_name(&parsed, name).map(|()| ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.unless_insecure(|| verify_tls12_signature(message, certificate, signature, &self.algorithms))
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.unless_insecure(|| verify_tls13_signature(message, certificate, signature, &self.algorithms))
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
