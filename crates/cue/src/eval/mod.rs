//! The evaluator.
//!
//! Every field is a [`vertex::Vertex`]: a list of conjuncts, each an expression with its environment.
//! A vertex is evaluated once, on demand, and only one level deep: that yields a scalar, a constraint,
//! a disjunction, or a body whose children are unevaluated vertices in turn. Unifying with a reference
//! adds the conjuncts of its target, so that references inside them find the new struct. Where nothing
//! is added, the target is shared instead.
//!
//! | Module | Job |
//! | --- | --- |
//! | `compile`, `ir` | Resolve names and fold constants |
//! | `unify`, `structs`, `scalar` | Evaluate one vertex |
//! | `schedule` | Order the work inside a vertex that refers to itself |
//! | `reference` | Sharing, copying and structural cycles |
//! | `disjunction`, `closed` | Alternatives and defaults; closedness |
//! | `expr`, `operators`, `number`, `native` | Expressions as operands |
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
