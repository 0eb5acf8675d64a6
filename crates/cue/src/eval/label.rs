//! Interned field names, which compare by address.

use std::fmt;
use std::hash::{Hash, Hasher};

use crate::syntax::{is_plain_label, quote};

#[derive(Clone, Copy)]
pub(crate) struct Label<'a>(pub &'a Name<'a>);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Name<'a> {
    pub text: &'a str,
    pub class: Class,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Class {
    Regular,
    Definition,
    /// `_a` or `_#A`, which belongs to the package with this number.
    Hidden(u32),
}

impl Class {
    /// The class of a label that is written as the identifier `name` in `package`.
    pub fn of(name: &str, package: u32) -> Class {
        match name.as_bytes().first() {
            Some(b'_') => Class::Hidden(package),
            Some(b'#') => Class::Definition,
            _ => Class::Regular,
        }
    }
}

impl<'a> Label<'a> {
    pub fn text(self) -> &'a str {
        self.0.text
    }

    pub fn is_regular(self) -> bool {
        self.0.class == Class::Regular
    }

    pub fn is_definition(self) -> bool {
        match self.0.class {
            Class::Regular => false,
            Class::Definition => true,
            Class::Hidden(_) => self.0.text.starts_with("_#"),
        }
    }

    pub fn id(self) -> usize {
        std::ptr::from_ref(self.0).addr()
    }
}

impl PartialEq for Label<'_> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Eq for Label<'_> {}

impl Hash for Label<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.id().hash(state);
    }
}

impl fmt::Display for Label<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_regular() && !is_plain_label(self.text()) {
            f.write_str(&quote(self.text()))
        } else {
            f.write_str(self.text())
        }
    }
}
