//! The evaluator: from the syntax of a package to its values, on demand.
//!
//! Every field is a [`vertex::Vertex`] with a list of *conjuncts*: the expressions that were written for it,
//! each with the environment that its names refer to. Evaluating a vertex goes one level deep. It gives a
//! scalar, a constraint, a disjunction, or a struct or list whose children are vertices that have conjuncts
//! and have not been evaluated.
//!
//! ```cue
//! #Service: {port: *80 | int, url: "http://web:\(port)"}
//! web: #Service & {port: 8080}
//! ```
//!
//! Asking for `web.url` evaluates `web`, which adds both literals to it. That gives the child `port` two
//! conjuncts and `url` one, in an environment whose struct is `web`. So evaluating `url` finds `web.port`,
//! which is 8080. The fields of `#Service` itself are never evaluated.
//!
//! This is sound because unification does not depend on order or repetition: a field is the same whenever it
//! is evaluated, as long as it has all its conjuncts by then. `schedule` sees to that.
//!
//! | Module | Job |
//! | --- | --- |
//! | `compile`, `ir` | Resolve names and fold constants |
//! | `unify`, `structs`, `scalar` | Evaluate one vertex |
//! | `schedule` | Order the work inside a vertex that refers to itself |
//! | `reference` | Sharing, copying and structural cycles |
//! | `disjunction`, `closed` | Alternatives and defaults; closedness |
//! | `expr`, `operators`, `number`, `native` | Expressions as operands |
//! | `plain` | Data that needs no evaluation |
//! | `check`, `equivalence`, `export`, `order`, `report` | Walk finished values |

pub(crate) mod check;
mod closed;
pub(crate) mod compile;
mod disjunction;
pub(crate) mod equivalence;
pub(crate) mod error;
pub(crate) mod export;
mod expr;
pub(crate) mod ir;
pub(crate) mod label;
pub(crate) mod limits;
mod native;
pub(crate) mod number;
pub(crate) mod operators;
mod order;
mod plain;
mod reference;
pub(crate) mod report;
pub(crate) mod scalar;
mod schedule;
pub(crate) mod session;
mod structs;
pub(crate) mod unify;
pub(crate) mod value;
pub(crate) mod vertex;
