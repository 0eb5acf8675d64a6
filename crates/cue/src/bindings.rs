//! Which of an imported package's functions are left to the host's [`Natives`](crate::Natives).

use std::collections::BTreeSet;

use cuechart_data::Str;

/// A top-level function whose field `out` the host computes, whatever the package says it is.
#[derive(Clone, Copy, Debug)]
pub struct Intrinsic {
    /// Its name.
    pub name: &'static str,
    /// The fields that are its arguments.
    pub parameters: &'static [&'static str],
}

/// What the host knows of a package's top-level functions. The default is nothing.
#[derive(Clone, Debug, Default)]
pub struct Bindings {
    /// Those that are bound by name.
    pub intrinsics: &'static [Intrinsic],
    /// Those whose code is not what the host knows; `None` means all. Only the `@native` attributes of
    /// the others count.
    pub edited: Option<BTreeSet<Str>>,
}

impl Bindings {
    pub(crate) fn intrinsic(&self, function: &str) -> Option<&Intrinsic> {
        self.intrinsics.iter().find(|intrinsic| intrinsic.name == function)
    }

    pub(crate) fn is_unedited(&self, function: &str) -> bool {
        self.edited.as_ref().is_some_and(|edited| !edited.contains(function))
    }

    /// Whether `function` means what the host takes its name to mean.
    pub fn knows(&self, function: &str) -> bool {
        self.is_unedited(function) || self.intrinsic(function).is_some()
    }
}
