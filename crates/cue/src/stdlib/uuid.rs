//! `uuid`.

use bigdecimal::ToPrimitive;
use bigdecimal::num_bigint::{BigInt, Sign};
use sha2::Digest;

use super::call::{Builtin, Call, function, validator};
use crate::eval::error::Res;
use crate::eval::value::{Kinds, Val};

pub(super) static CONSTANTS: &[(&str, &str)] = &[
    (
        "ns",
        r#"{
        DNS:  "6ba7b810-9dad-11d1-80b4-00c04fd430c8"
        URL:  "6ba7b811-9dad-11d1-80b4-00c04fd430c8"
        OID:  "6ba7b812-9dad-11d1-80b4-00c04fd430c8"
        X500: "6ba7b814-9dad-11d1-80b4-00c04fd430c8"
        Nil:  "00000000-0000-0000-0000-000000000000"
        }"#,
    ),
    ("variants", "{Invalid: 0, RFC4122: 1, Reserved: 2, Microsoft: 3, Future: 4}"),
];

pub(super) static FUNCTIONS: &[Builtin] = &[
    validator("uuid.Valid", 1, Kinds::STRING, |c| parse(c).and_then(|_| c.give(true))),
    function("uuid.Parse", 1, |c| c.give(format(parse(c)?))),
    function("uuid.URN", 1, |c| c.give(format!("urn:uuid:{}", format(parse(c)?)))),
    function("uuid.FromInt", 1, |c| {
        c.give(format(c.check(c.get::<BigInt>(0)?.to_u128().ok_or("out of range"))?.to_be_bytes()))
    }),
    // cue reads the bytes of the text, and not those of the UUID.
    function("uuid.ToInt", 1, |c| c.give(BigInt::from_bytes_be(Sign::Plus, c.bytes(0)?))),
    function("uuid.Version", 1, |c| c.give(i64::from(parse(c)?[6] >> 4))),
    function("uuid.Variant", 1, |c| c.give([2i64, 1, 3, 4][parse(c)?[8].leading_ones().min(3) as usize])),
    function("uuid.MD5", 2, |c| hashed::<md5::Md5>(c, 3)),
    function("uuid.SHA1", 2, |c| hashed::<sha1::Sha1>(c, 5)),
];

fn parse<'a>(call: &Call<'_, 'a>) -> Res<'a, [u8; 16]> {
    let text = call.str(0)?.to_ascii_lowercase();
    let braced = text.strip_prefix('{').and_then(|text| text.strip_suffix('}'));
    let bare = braced.or(text.strip_prefix("urn:uuid:")).unwrap_or(&text);
    let mut bytes = [0; 16];
    let is_valid = hex::decode_to_slice(bare.replace('-', ""), &mut bytes).is_ok()
        && (text.len() == 32 || format(bytes) == bare);
    if is_valid { Ok(bytes) } else { call.fail(format!("{text:?} is not a UUID")) }
}

fn format(bytes: [u8; 16]) -> String {
    [0..4, 4..6, 6..8, 8..10, 10..16].map(|part| hex::encode(&bytes[part])).join("-")
}

fn hashed<'a, D: Digest>(call: &Call<'_, 'a>, version: u8) -> Res<'a, Val<'a>> {
    let digest = D::new().chain_update(parse(call)?).chain_update(call.bytes(1)?).finalize();
    let mut bytes: [u8; 16] = std::array::from_fn(|at| digest[at]);
    bytes[6] = bytes[6] & 0x0f | version << 4;
    bytes[8] = bytes[8] & 0x3f | 0x80;
    call.give(format(bytes))
}
