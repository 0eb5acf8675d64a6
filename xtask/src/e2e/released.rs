//! What the released build stored in a cluster still opens.

use super::Test;

pub const TESTS: &[Test] = &[];
