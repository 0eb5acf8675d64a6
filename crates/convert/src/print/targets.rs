//! What each function is in CUE. Those that are not here are calls of the native engine.

use cuechart_cue::syntax::BinaryOp;
use cuechart_term::Function;

pub enum Target {
    /// The function of the `helm` library with the same name, capitalised, and the names of its parameters.
    Library(&'static [&'static str]),
    /// A function of CUE's standard library: its package, its name, and the arguments in its order.
    Builtin(&'static str, &'static str, &'static [usize]),
    Operator(BinaryOp),
}

pub fn of(function: Function) -> Target {
    use Function as F;
    use Target::{Builtin, Library, Operator};
    match function {
        F::Trim => Builtin("strings", "TrimSpace", &[0]),
        F::Upper => Builtin("strings", "ToUpper", &[0]),
        F::Lower => Builtin("strings", "ToLower", &[0]),
        F::Quote => Builtin("strconv", "Quote", &[0]),
        F::TrimAll => Builtin("strings", "Trim", &[1, 0]),
        F::TrimPrefix => Builtin("strings", "TrimPrefix", &[1, 0]),
        F::TrimSuffix => Builtin("strings", "TrimSuffix", &[1, 0]),
        F::Contains => Builtin("strings", "Contains", &[1, 0]),
        F::HasPrefix => Builtin("strings", "HasPrefix", &[1, 0]),
        F::HasSuffix => Builtin("strings", "HasSuffix", &[1, 0]),
        F::SplitList => Builtin("strings", "Split", &[1, 0]),
        F::Replace => Builtin("strings", "Replace", &[2, 0, 1]),
        F::Repeat => Builtin("strings", "Repeat", &[1, 0]),
        F::RegexMatch => Builtin("regexp", "Match", &[0, 1]),
        F::RegexReplaceAll => Builtin("regexp", "ReplaceAll", &[0, 1, 2]),
        F::RegexReplaceAllLiteral => Builtin("regexp", "ReplaceAllLiteral", &[0, 1, 2]),
        F::Floor => Builtin("math", "Floor", &[0]),
        F::Ceil => Builtin("math", "Ceil", &[0]),
        F::Reverse => Builtin("list", "Reverse", &[0]),
        F::Has => Builtin("list", "Contains", &[1, 0]),
        F::Fail => Builtin("", "error", &[0]),
        F::Div => Builtin("", "quo", &[0, 1]),
        F::Mod => Builtin("", "rem", &[0, 1]),
        F::Add => Operator(BinaryOp::Add),
        F::Sub => Operator(BinaryOp::Subtract),
        F::Mul => Operator(BinaryOp::Multiply),
        F::Lt => Operator(BinaryOp::Less),
        F::Le => Operator(BinaryOp::LessEqual),
        F::Gt => Operator(BinaryOp::Greater),
        F::Ge => Operator(BinaryOp::GreaterEqual),
        F::Max | F::Min | F::Addf | F::Subf | F::Mulf | F::Divf => Library(&["a", "b"]),
        F::Serves => Library(&["api", "apis"]),
        F::Until => Library(&["n"]),
        F::Trunc => Library(&["n", "s"]),
        F::Substr => Library(&["start", "end", "s"]),
        F::RegexFind | F::RegexSplit => Library(&["pattern", "s", "n"]),
        F::Split => Library(&["separator", "s"]),
        F::SemverCompare => Library(&["constraint", "version"]),
        F::Join => Library(&["separator", "of"]),
        F::Subchart => Library(&["own", "global"]),
        F::Prune => Library(&["of", "defaults"]),
        F::Without => Library(&["of", "items"]),
        F::Omit | F::Pick | F::Truths => Library(&["of", "keys"]),
        F::Tpl => Library(&["text", "context", "known"]),
        F::TplYaml | F::Render => Library(&["of", "context", "known"]),
        F::Include => Library(&["name", "context"]),
        _ if function.signature().parameters == Some(&[cuechart_term::Takes::Text]) => Library(&["s"]),
        _ => Library(&["of"]),
    }
}

/// The parameters of the `helm` library's function for one without a signature, if the library has it.
pub fn parameters_of_untyped(function: Function) -> Option<&'static [&'static str]> {
    use Function as F;
    Some(match function {
        F::Snakecase | F::Kebabcase | F::Camelcase | F::Untitle | F::Nospace | F::RegexQuoteMeta => &["s"],
        F::Dir | F::Ext | F::Clean | F::IsAbs | F::Sha512sum => &["s"],
        F::ToStrings | F::Urlquery | F::ToPrettyJson | F::ToRawJson => &["of"],
        F::Abbrev => &["n", "s"],
        F::Splitn => &["separator", "n", "s"],
        F::RegexFindAll => &["pattern", "s", "n"],
        F::UntilStep => &["start", "stop", "step"],
        _ => return None,
    })
}
