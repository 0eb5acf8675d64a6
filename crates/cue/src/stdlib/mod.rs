//! CUE's predeclared names and its standard library.
//!
//! A package is a table of [`Builtin`]s. One that returns a boolean may also be called without its
//! first argument, which makes it a validator.

mod call;
mod crypto;
mod encoding;
mod list;
mod math;
mod path;
mod predeclared;
mod regexp;
mod strconv;
mod strings;

pub(crate) use call::Builtin;
pub(crate) use path::glob;
pub(crate) use predeclared::predeclared;
pub(crate) use strconv::parse_bool;

use crate::eval::ir::Op;
use crate::eval::session::Session;
use crate::eval::value::Val;

/// An import path, its functions, and its constants as CUE expressions.
struct Package(&'static str, &'static [Builtin], &'static [(&'static str, &'static str)]);

static PACKAGES: &[Package] = &[
    Package("crypto/hmac", crypto::HMAC, crypto::HMAC_CONSTANTS),
    Package("crypto/md5", crypto::MD5, &[("Size", "16"), ("BlockSize", "64")]),
    Package("crypto/sha1", crypto::SHA1, &[("Size", "20"), ("BlockSize", "64")]),
    Package("crypto/sha256", crypto::SHA256, &[("Size", "32"), ("Size224", "28"), ("BlockSize", "64")]),
    Package("crypto/sha512", crypto::SHA512, crypto::SHA512_CONSTANTS),
    Package("encoding/base64", encoding::BASE64, &[]),
    Package("encoding/hex", encoding::HEX, &[]),
    Package("encoding/json", encoding::JSON, &[]),
    Package("encoding/toml", encoding::TOML, &[]),
    Package("encoding/yaml", encoding::YAML, &[]),
    Package("list", list::FUNCTIONS, list::CONSTANTS),
    Package("math", math::FUNCTIONS, math::CONSTANTS),
    Package("math/bits", math::BITS, &[]),
    Package("path", path::FUNCTIONS, path::CONSTANTS),
    Package("regexp", regexp::FUNCTIONS, &[]),
    Package("strconv", strconv::FUNCTIONS, &[("IntSize", "64")]),
    Package("strings", strings::FUNCTIONS, &[]),
    Package("struct", list::STRUCT, &[]),
];

pub(crate) fn has_package(path: &str) -> bool {
    PACKAGES.iter().any(|package| package.0 == path)
}

/// The import path of the package that is called `name`.
pub(crate) fn package_named(name: &str) -> Option<&'static str> {
    PACKAGES.iter().map(|package| package.0).find(|path| path.rsplit('/').next() == Some(name))
}

pub(crate) fn member<'a>(session: &Session<'a>, path: &str, name: &str) -> Option<Op<'a>> {
    let Package(_, functions, constants) = PACKAGES.iter().find(|package| package.0 == path)?;
    if let Some(function) = functions.iter().find(|function| function.name.rsplit('.').next() == Some(name)) {
        return Some(Op::Const(Val::Function(function)));
    }
    let (_, source) = constants.iter().find(|constant| constant.0 == name)?;
    session.compile_constant(source)
}
