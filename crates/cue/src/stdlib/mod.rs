//! CUE's predeclared names and its standard library.
//!
//! A package is a table of [`Builtin`]s. One that returns a boolean may also be called without its
//! first argument, which makes it a validator.

mod call;
mod crypto;
mod encoding;
mod list;
mod math;
mod net;
mod path;
mod predeclared;
mod regexp;
mod strconv;
mod strings;
mod text;
mod time;
mod uuid;

pub(crate) use call::Builtin;
pub(crate) use path::glob;
pub(crate) use predeclared::predeclared;
pub(crate) use strconv::parse_bool;

use cuechart_data::Span;

use crate::eval::ir::Op;
use crate::eval::label::Label;
use crate::eval::session::Session;
use crate::eval::value::Val;

/// An import path, its functions, and its constants as CUE expressions.
struct Package(&'static str, &'static [Builtin], &'static [(&'static str, &'static str)]);

static PACKAGES: &[Package] = &[
    Package("crypto/ed25519", crypto::ED25519, &[("PublicKeySize", "32")]),
    Package("crypto/hmac", crypto::HMAC, crypto::HMAC_CONSTANTS),
    Package("crypto/md5", crypto::MD5, &[("Size", "16"), ("BlockSize", "64")]),
    Package("crypto/sha1", crypto::SHA1, &[("Size", "20"), ("BlockSize", "64")]),
    Package("crypto/sha256", crypto::SHA256, &[("Size", "32"), ("Size224", "28"), ("BlockSize", "64")]),
    Package("crypto/sha512", crypto::SHA512, crypto::SHA512_CONSTANTS),
    Package("encoding/base64", encoding::BASE64, &[]),
    Package("encoding/csv", text::CSV, &[]),
    Package("encoding/hex", encoding::HEX, &[]),
    Package("encoding/json", encoding::JSON, &[]),
    Package("encoding/toml", encoding::TOML, &[]),
    Package("encoding/yaml", encoding::YAML, &[]),
    Package("html", text::HTML, &[]),
    Package("list", list::FUNCTIONS, list::CONSTANTS),
    Package("math", math::FUNCTIONS, math::CONSTANTS),
    Package("math/bits", math::BITS, &[]),
    Package("net", net::FUNCTIONS, &[("IPv4len", "4"), ("IPv6len", "16")]),
    Package("path", path::FUNCTIONS, path::CONSTANTS),
    Package("regexp", regexp::FUNCTIONS, &[]),
    Package("strconv", strconv::FUNCTIONS, &[("IntSize", "64")]),
    Package("strings", strings::FUNCTIONS, &[]),
    Package("struct", list::STRUCT, &[]),
    Package("text/tabwriter", text::TABWRITER, &[]),
    Package("text/template", text::TEMPLATE, &[]),
    Package("time", time::FUNCTIONS, time::CONSTANTS),
    Package("uuid", uuid::FUNCTIONS, uuid::CONSTANTS),
];

pub(crate) fn has_package(path: &str) -> bool {
    PACKAGES.iter().any(|package| package.0 == path)
}

/// The import path of the package that is called `name`.
pub(crate) fn package_named(name: &str) -> Option<&'static str> {
    PACKAGES.iter().map(|package| package.0).find(|path| path.rsplit('/').next() == Some(name))
}

/// `package.label`.
pub(crate) fn member<'a>(session: &Session<'a>, path: &str, label: Label<'a>, span: Span) -> Op<'a> {
    let Some(Package(_, functions, constants)) = PACKAGES.iter().find(|package| package.0 == path) else {
        return Op::Bottom;
    };
    let short = |function: &Builtin| function.name.rsplit('.').next().unwrap_or_default();
    if let Some(function) = functions.iter().find(|function| short(function) == label.text()) {
        return Op::Const(Val::Function(function));
    }
    let constant = constants.iter().find(|constant| constant.0 == label.text());
    constant.and_then(|(_, source)| session.compile_constant(source)).unwrap_or_else(|| {
        // Selecting from the names that there are gives the usual error, with its suggestion.
        let names = functions.iter().map(short).chain(constants.iter().map(|constant| constant.0));
        let fields: Vec<_> =
            names.map(|name| session.data_field(name, session.constant(Val::Null, span), span)).collect();
        Op::Select(session.struct_expr(&fields, span), label)
    })
}
