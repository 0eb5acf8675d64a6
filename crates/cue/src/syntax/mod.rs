//! CUE's text: a syntax tree that keeps comments and layout, its parser, and its formatter.

mod ast;
mod build;
mod comments;
mod data;
mod declarations;
mod format;
mod lexer;
mod parser;
mod quote;
mod skim;
mod strings;

pub use ast::*;
pub(crate) use data::read_data;
pub use declarations::{Declaration, declarations};
pub use format::{format_expr, format_file};
pub(crate) use parser::{Skipped, parse_code, parse_skipped};
pub use parser::{parse_expr, parse_file, parse_header};
pub use quote::{is_identifier, is_plain_label, quote, quote_bytes};
