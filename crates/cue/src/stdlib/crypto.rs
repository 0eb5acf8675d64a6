//! The `crypto` packages.

use hmac::digest::block_api::BlockSizeUser;
use hmac::{KeyInit, Mac, SimpleHmac};
use md5::Md5;
use ring::signature::{self, UnparsedPublicKey};
use sha1::Sha1;
use sha2::{Digest, Sha224, Sha256, Sha384, Sha512, Sha512_224, Sha512_256};

use super::call::{Builtin, Call, function};
use crate::eval::error::Res;
use crate::eval::value::Val;

pub(super) static ED25519: &[Builtin] = &[function("ed25519.Valid", 3, |c| match c.bytes(0)? {
    key if key.len() == 32 => {
        c.give(UnparsedPublicKey::new(&signature::ED25519, key).verify(c.bytes(1)?, c.bytes(2)?).is_ok())
    }
    _ => c.fail("a public key has 32 bytes"),
})];
pub(super) static MD5: &[Builtin] = &[function("md5.Sum", 1, sum::<Md5>)];
pub(super) static SHA1: &[Builtin] = &[function("sha1.Sum", 1, sum::<Sha1>)];
pub(super) static SHA256: &[Builtin] =
    &[function("sha256.Sum256", 1, sum::<Sha256>), function("sha256.Sum224", 1, sum::<Sha224>)];
pub(super) static SHA512: &[Builtin] = &[
    function("sha512.Sum512", 1, sum::<Sha512>),
    function("sha512.Sum384", 1, sum::<Sha384>),
    function("sha512.Sum512_224", 1, sum::<Sha512_224>),
    function("sha512.Sum512_256", 1, sum::<Sha512_256>),
];
pub(super) static SHA512_CONSTANTS: &[(&str, &str)] =
    &[("Size", "64"), ("Size224", "28"), ("Size256", "32"), ("Size384", "48"), ("BlockSize", "128")];

pub(super) static HMAC: &[Builtin] = &[function("hmac.Sign", 3, |c| match c.str(0)? {
    "MD5" => sign::<Md5>(c),
    "SHA1" => sign::<Sha1>(c),
    "SHA224" => sign::<Sha224>(c),
    "SHA256" => sign::<Sha256>(c),
    "SHA384" => sign::<Sha384>(c),
    "SHA512" => sign::<Sha512>(c),
    "SHA512_224" => sign::<Sha512_224>(c),
    "SHA512_256" => sign::<Sha512_256>(c),
    other => c.fail(format!("there is no hash function {other}")),
})];
pub(super) static HMAC_CONSTANTS: &[(&str, &str)] = &[
    ("MD5", r#""MD5""#),
    ("SHA1", r#""SHA1""#),
    ("SHA224", r#""SHA224""#),
    ("SHA256", r#""SHA256""#),
    ("SHA384", r#""SHA384""#),
    ("SHA512", r#""SHA512""#),
    ("SHA512_224", r#""SHA512_224""#),
    ("SHA512_256", r#""SHA512_256""#),
];

fn sum<'a, D: Digest>(call: &Call<'_, 'a>) -> Res<'a, Val<'a>> {
    call.give(&D::digest(call.bytes(0)?)[..])
}

fn sign<'a, D: Digest + BlockSizeUser>(call: &Call<'_, 'a>) -> Res<'a, Val<'a>> {
    let mac = call.check(SimpleHmac::<D>::new_from_slice(call.bytes(1)?))?;
    call.give(&mac.chain_update(call.bytes(2)?).finalize().into_bytes()[..])
}
