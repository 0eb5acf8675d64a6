//! Terms as text, for tests and for debugging.

use crate::{Head, Id, Ir};

impl Ir {
    /// A term on one line.
    pub fn display(&self, id: Id) -> String {
        let args = self.args(id);
        let parts = |ids: &[Id]| ids.iter().map(|&arg| self.display(arg)).collect::<Vec<_>>().join(", ");
        match self.head(id) {
            Head::Null => "null".to_owned(),
            Head::Bool(value) => value.to_string(),
            Head::Int(value) => value.to_string(),
            Head::Str(text) => format!("{text:?}"),
            Head::Input(input) => format!("{input:?}"),
            Head::Get if self.as_str(args[1]).is_some() => {
                format!("{}.{}", self.display(args[0]), self.display(args[1]).trim_matches('"'))
            }
            Head::Sure => format!("{}!", self.display(args[0])),
            Head::Loop(_) => self.display(args[0]),
            Head::Element | Head::Key | Head::Round | Head::State => format!("{:?}", self.head(id)),
            Head::Entry => format!("{}: {}", self.display(args[0]), self.display(args[1])),
            Head::Join(monoid) => format!("{monoid:?}[{}]", parts(&args)),
            Head::For(_) => format!("For({})", parts(&args)),
            Head::Show(_) => format!("Show({})", parts(&args)),
            Head::Helper(name) => format!("{name}<{}>", self.display(args[0])),
            Head::Call(name) => format!("{}({})", name.name(), parts(&args)),
            head => format!("{head:?}({})", parts(&args)),
        }
    }
}
