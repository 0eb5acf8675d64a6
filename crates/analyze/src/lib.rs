//! Works out what a chart does with its values. This crate knows nothing of CUE's syntax.
//!
//! `lower` runs the templates on values that are not known, which gives each file's text as a pure term.
//! `recover` finds the data that this text describes, and `infer` the keys and types of the values. For
//! `replicas: {{ .Values.count }}` they give the text `"replicas: " + Show(Values.count)`, then the map
//! `{replicas: Scalar(Show(Values.count))}`, then the fact that `count` is an integer. Nothing here matches on the
//! name of a chart or a helper.

mod analysis;
mod calls;
mod chart;
mod defines;
mod effects;
mod infer;
mod lower;
mod names;
mod recover;
mod vet;

pub use analysis::{Analysis, Analyzer, Compiled, Level, Levels, Piece, Routine};
pub use calls::{Calls, Pattern};
pub use chart::{Template, Unit, folder, is_about_chart};
pub use defines::{Define, Defines, read_defines};
pub use infer::{Known, Shape, ShapeId, Shapes, Sink, Sinks, Tells, Uses};
pub use lower::{CHECKS, Lowered, Lowerer, NULL_READ_BACK, NULL_WRITTEN, PART, Reads, Unliftable, Way};
pub use names::{capitalise, unique};
pub use vet::{check_values, shapes_of};
