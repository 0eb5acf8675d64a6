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
mod openapi;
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

use crate::eval::ir::{Expr, Op};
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
    Package("encoding/openapi", openapi::FUNCTIONS, openapi::CONSTANTS),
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

/// The members of a package whose names `wanted` picks.
fn members<'a>(
    session: &Session<'a>,
    path: &str,
    wanted: impl Fn(&str) -> bool,
) -> Vec<(&'static str, Op<'a>)> {
    let Some(Package(_, functions, constants)) = PACKAGES.iter().find(|package| package.0 == path) else {
        return Vec::new();
    };
    let functions = functions.iter().map(|function| {
        (function.name.rsplit('.').next().unwrap_or_default(), Op::Const(Val::Function(function)))
    });
    let constants = constants
        .iter()
        .filter(|(name, _)| wanted(name))
        .filter_map(|(name, source)| Some((*name, session.compile_constant(source)?)));
    functions.filter(|(name, _)| wanted(name)).chain(constants).collect()
}

/// A package as a struct.
pub(crate) fn whole<'a>(session: &Session<'a>, path: &str, span: Span) -> &'a Expr<'a> {
    let fields = members(session, path, |_| true)
        .into_iter()
        .map(|(name, op)| session.data_field(name, session.expr(op, span), span));
    session.struct_expr(&fields.collect::<Vec<_>>(), span)
}

/// `package.label`.
pub(crate) fn member<'a>(session: &Session<'a>, path: &str, label: Label<'a>, span: Span) -> Op<'a> {
    let found = members(session, path, |name| name == label.text()).pop();
    found.map_or_else(|| Op::Select(whole(session, path, span), label), |(_, op)| op)
}
