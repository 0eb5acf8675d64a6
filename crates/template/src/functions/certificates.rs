//! Sprig's private keys and X.509 certificates.

use std::net::IpAddr;

use crypto_bigint::{U1024, U2048};
use cuechart_data::go::decode_base64;
use rand::RngExt;
use rcgen::{
    BasicConstraints, CertificateParams, DistinguishedName, DnType, ExtendedKeyUsagePurpose, IsCa, Issuer,
    KeyPair, KeyUsagePurpose, SanType, SerialNumber,
};
use rsa::PrivateKey;
use rsa::pkcs1::{DecodeRsaPrivateKey, EncodeRsaPrivateKey};
use rsa::pkcs8::EncodePrivateKey;
use x509_parser::prelude::{GeneralName, X509Certificate};

use crate::{Engine, Error, Function, GoType, Result, Struct, Value, bail, function};

/// The extension that says whether a certificate is an authority's, and its DER where that is not so.
const BASIC_CONSTRAINTS: &[u64] = &[2, 5, 29, 19];
const EMPTY_SEQUENCE: [u8; 2] = [0x30, 0];

pub(super) const FUNCTIONS: &[Function] = &[
    function("genPrivateKey", "s", |engine, a| private_key(engine, a).map(Value::from)).random(),
    function("genCA", "si", |engine, a| issue(engine, a, Role::Authority, None)).random(),
    function("genCAWithKey", "sis", |engine, a| issue(engine, a, Role::Authority, a.last())).random(),
    function("genSelfSignedCert", "saai", |engine, a| issue(engine, a, Role::SelfSigned, None)).random(),
    function("genSelfSignedCertWithKey", "saais", |engine, a| issue(engine, a, Role::SelfSigned, a.last()))
        .random(),
    function("genSignedCert", "saaia", |engine, a| issue(engine, a, Role::Signed, None)).random(),
    function("genSignedCertWithKey", "saaias", |engine, a| issue(engine, a, Role::Signed, a.last())).random(),
    function("buildCustomCert", "ss", |_, a| {
        let decode = |text: &Value, label: &str| {
            let text = decode_base64(text.text()).ok().and_then(|data| String::from_utf8(data).ok());
            let is_pem = |text: &String| pem::parse(text).is_ok_and(|block| block.tag().ends_with(label));
            text.filter(is_pem).ok_or_else(|| Error::new(format!("expected a PEM {label} in base64")))
        };
        Ok(certificate(decode(&a[0], "CERTIFICATE")?, decode(&a[1], "PRIVATE KEY")?))
    }),
];

static CERTIFICATE: GoType = GoType { name: "sprig.certificate", methods: None };

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Authority,
    SelfSigned,
    Signed,
}

pub(crate) fn certificate(certificate: String, key: String) -> Value {
    Struct::new(&CERTIFICATE, vec![("Cert", certificate.into()), ("Key", key.into())]).into()
}

fn failed(error: impl std::fmt::Display) -> Error {
    Error::new(format!("cannot make the key or certificate: {error}"))
}

fn to_pem(label: &str, der: &[u8]) -> String {
    pem::encode_config(
        &pem::Pem::new(label, der),
        pem::EncodeConfig::new().set_line_ending(pem::LineEnding::LF),
    )
}

/// Stands for a key or a certificate in a deterministic run. It depends on the name alone, since
/// the rest may itself be a certificate, given as a struct or as plain data.
fn placeholder(engine: &Engine, label: &str, arguments: &[Value]) -> Result<String> {
    Ok(to_pem(label, &engine.random(label, &arguments[..1])?.random::<[u8; 32]>()))
}

/// A key whose two primes each have `LIMBS` words.
fn rsa_key<const LIMBS: usize>() -> Result<String> {
    crate::work::spend(crate::work::STEPS_OF_A_KEY * (LIMBS / U1024::LIMBS).pow(2))?;
    let key = super::rsa_key::generate::<LIMBS>().map_err(failed)?;
    Ok(to_pem("RSA PRIVATE KEY", key.to_pkcs1_der().map_err(failed)?.as_bytes()))
}

fn private_key(engine: &Engine, arguments: &[Value]) -> Result<String> {
    let algorithm = match arguments[0].text() {
        "" | "rsa" | "ecdsa" | "ed25519" if engine.deterministic => {
            return placeholder(engine, "PRIVATE KEY", arguments);
        }
        "" | "rsa" => return rsa_key::<{ U2048::LIMBS }>(),
        "ecdsa" => &rcgen::PKCS_ECDSA_P256_SHA256,
        "ed25519" => &rcgen::PKCS_ED25519,
        "dsa" => bail!("DSA keys are obsolete and not supported; use rsa, ecdsa or ed25519"),
        other => return Ok(format!("Unknown type {other}")),
    };
    Ok(to_pem("PRIVATE KEY", KeyPair::generate_for(algorithm).map_err(failed)?.serialized_der()))
}

fn key_pair(text: &str) -> Result<KeyPair> {
    let block = pem::parse(text).map_err(|_| failed("the key is not PEM"))?;
    let pkcs8 = match block.tag() {
        "RSA PRIVATE KEY" => {
            let key = PrivateKey::from_pkcs1_der(block.contents()).map_err(failed)?;
            key.to_pkcs8_der().map_err(failed)?.as_bytes().to_vec()
        }
        "EC PRIVATE KEY" => return elliptic_key_pair(block.contents()),
        _ => block.into_contents(),
    };
    KeyPair::try_from(pkcs8).map_err(failed)
}

/// Wraps a SEC 1 key in PKCS #8, which is all that the signer reads.
fn elliptic_key_pair(sec1: &[u8]) -> Result<KeyPair> {
    const ELLIPTIC_KEY: &[u8] = b"\x06\x07\x2a\x86\x48\xce\x3d\x02\x01";
    const CURVES: [&[u8]; 2] = [b"\x06\x08\x2a\x86\x48\xce\x3d\x03\x01\x07", b"\x06\x05\x2b\x81\x04\x00\x22"];
    let element = |tag: u8, body: &[u8]| {
        let long_form: &[u8] = if body.len() < 0x80 { &[] } else { &[0x81] };
        [&[tag], long_form, &[body.len() as u8], body].concat()
    };
    let wrapped = CURVES.map(|curve| {
        let algorithm = element(0x30, &[ELLIPTIC_KEY, curve].concat());
        element(0x30, &[element(0x02, &[0]), algorithm, element(0x04, sec1)].concat())
    });
    let pair = wrapped.into_iter().find_map(|pkcs8| KeyPair::try_from(pkcs8).ok());
    pair.ok_or_else(|| failed("an elliptic key must be on P-256 or P-384"))
}

/// The parts of a certificate, which may have passed through plain data.
pub(crate) fn certificate_and_key(value: &Value) -> Result<[Value; 2]> {
    let field = |name: &str| match value {
        Value::Struct(object) => object.field(name).cloned(),
        Value::Dict(dict) => dict.get(name),
        _ => None,
    };
    match (field("Cert"), field("Key")) {
        (Some(certificate), Some(key)) => Ok([certificate, key]),
        _ => bail!("the signer must be a certificate, but is {}", value.describe()),
    }
}

fn parameters(arguments: &[Value], role: Role) -> Result<CertificateParams> {
    let mut parameters = CertificateParams::default();
    parameters.distinguished_name = DistinguishedName::new();
    parameters.distinguished_name.push(DnType::CommonName, arguments[0].text());
    parameters.serial_number = Some(SerialNumber::from_slice(&rand::rng().random::<[u8; 16]>()));
    let days = arguments[if role == Role::Authority { 1 } else { 3 }].int().clamp(-100_000, 100_000);
    parameters.not_before = time::OffsetDateTime::now_utc();
    parameters.not_after = parameters.not_before + time::Duration::days(days);
    parameters.key_usages = vec![KeyUsagePurpose::DigitalSignature, KeyUsagePurpose::KeyEncipherment];
    parameters.extended_key_usages =
        vec![ExtendedKeyUsagePurpose::ServerAuth, ExtendedKeyUsagePurpose::ClientAuth];
    parameters.use_authority_key_identifier_extension = role == Role::Signed;
    if role == Role::Authority {
        parameters.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        parameters.key_usages.push(KeyUsagePurpose::KeyCertSign);
        return Ok(parameters);
    }
    // `IsCa::ExplicitNoCa` would also add a key identifier, which Go gives only to an authority.
    let mut no_authority = rcgen::CustomExtension::from_oid_content(BASIC_CONSTRAINTS, EMPTY_SEQUENCE.into());
    no_authority.set_criticality(true);
    parameters.custom_extensions.push(no_authority);
    for (list, is_address) in [(&arguments[2], false), (&arguments[1], true)] {
        for name in if list.is_nil() { &[] } else { list.items()? } {
            let Value::String(name) = name else {
                bail!("a name must be a string, but is {}", name.describe())
            };
            parameters.subject_alt_names.push(match is_address {
                true => SanType::IpAddress(name.parse().map_err(failed)?),
                false => SanType::DnsName(name.as_str().try_into().map_err(failed)?),
            });
        }
    }
    Ok(parameters)
}

fn issue(engine: &Engine, arguments: &[Value], role: Role, key: Option<&Value>) -> Result<Value> {
    let parameters = parameters(arguments, role)?;
    let signer = (role == Role::Signed).then(|| certificate_and_key(&arguments[4])).transpose()?;
    let key = match key {
        Some(key) => key.text().to_owned(),
        None if engine.deterministic => placeholder(engine, "RSA PRIVATE KEY", arguments)?,
        None => rsa_key::<{ U1024::LIMBS }>()?,
    };
    if engine.deterministic {
        return Ok(certificate(placeholder(engine, "CERTIFICATE", arguments)?, key));
    }
    let pair = key_pair(&key)?;
    let issued = match signer {
        Some([certificate, key]) => {
            let issuer =
                Issuer::from_ca_cert_pem(certificate.text(), key_pair(key.text())?).map_err(failed)?;
            parameters.signed_by(&pair, &issuer)
        }
        None => parameters.self_signed(&pair),
    };
    Ok(certificate(to_pem("CERTIFICATE", issued.map_err(failed)?.der()), key))
}

/// What `inspect` says of a certificate in PEM, if it is one.
fn read<T>(text: &str, inspect: impl FnOnce(&X509Certificate<'_>) -> Option<T>) -> Option<T> {
    inspect(&x509_parser::parse_x509_certificate(pem::parse(text).ok()?.contents()).ok()?.1)
}

pub(crate) fn expiry(certificate: &str) -> Option<jiff::Timestamp> {
    read(certificate, |found| jiff::Timestamp::from_second(found.validity().not_after.timestamp()).ok())
}

/// Whether `key` is the certificate's private key.
pub(crate) fn has_key(certificate: &str, key: &str) -> bool {
    let is_its = |found: &X509Certificate<'_>| {
        Some(*found.public_key().subject_public_key.data == *key_pair(key).ok()?.public_key_raw())
    };
    read(certificate, is_its).unwrap_or(false)
}

/// Whether a certificate has the names and the signer that a call of `function` asks for. A signer
/// that `is_fresh` is not held against it.
pub(crate) fn suits(
    function: &str,
    arguments: &[Value],
    certificate: &str,
    is_fresh: impl FnOnce(&str) -> bool,
) -> bool {
    let role = if function.starts_with("genCA") { Role::Authority } else { Role::SelfSigned };
    let fits = |found: &X509Certificate<'_>| {
        let names = found
            .subject_alternative_name()
            .ok()?
            .map(|names| &names.value.general_names[..])
            .unwrap_or_default();
        let is_named = |wanted: &SanType| {
            names.iter().any(|name| match (name, wanted) {
                (GeneralName::DNSName(name), SanType::DnsName(wanted)) => *name == wanted.as_str(),
                (GeneralName::IPAddress(bytes), SanType::IpAddress(IpAddr::V4(wanted))) => {
                    *bytes == wanted.octets()
                }
                (GeneralName::IPAddress(bytes), SanType::IpAddress(IpAddr::V6(wanted))) => {
                    *bytes == wanted.octets()
                }
                _ => false,
            })
        };
        let wanted = parameters(arguments, role).ok()?.subject_alt_names;
        let common_name = found.subject().iter_common_name().next().and_then(|name| name.as_str().ok());
        if common_name.unwrap_or("") != arguments[0].text()
            || wanted.len() != names.len()
            || !wanted.iter().all(is_named)
        {
            return None;
        }
        if !function.starts_with("genSigned") {
            return Some(());
        }
        let [signer, _] = certificate_and_key(&arguments[4]).ok()?;
        read(signer.text(), |signer| found.verify_signature(Some(signer.public_key())).ok())
            .or_else(|| is_fresh(signer.text()).then_some(()))
    };
    read(certificate, fits).is_some()
}
