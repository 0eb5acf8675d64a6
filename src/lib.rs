//! The cuechart library.
