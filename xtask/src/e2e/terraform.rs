//! Releases that go to and from Terraform's real Helm provider.

use super::Test;

pub const TESTS: &[Test] = &[];
