//! What kinds of value a term may have, and its shape if it is a part of the values.

use crate::Function;
use cuechart_data::Kinds;

use crate::ShapeId;
use crate::{Head, Id, Input, Ir, Monoid};

impl Ir {
    pub(super) fn shape_of_new(&self, head: &Head, args: &[Id]) -> Option<ShapeId> {
        let (shapes, values) = self.typing.as_ref()?;
        match head {
            Head::Input(Input::Values) => Some(*values),
            Head::Parameter(number) => shapes.parameter(*number),
            Head::Apply(number) => shapes.result(*number),
            Head::Sure | Head::Helper(_) | Head::As(_) => self.shape(args[0]),
            Head::Element if *self.head(self.arg(args[0], 0)) == Head::Join(Monoid::List) => {
                let shape =
                    |&item: &Id| (*self.head(item) == Head::Item).then(|| self.shape(self.arg(item, 0)))?;
                shapes.any_of(&self.args(self.arg(args[0], 0)).iter().map(shape).collect::<Option<Vec<_>>>()?)
            }
            Head::Element => shapes.element(self.shape(self.arg(args[0], 0))?),
            Head::Call(Function::Omit) => {
                shapes.without(self.shape(args[0])?, self.value(args[1])?.as_list()?)
            }
            Head::Get => shapes.field(self.shape(args[0])?, self.as_str(args[1])?),
            _ => None,
        }
    }

    pub(super) fn kinds_of_new(&self, head: &Head, args: &[Id], shape: Option<ShapeId>) -> Kinds {
        match head {
            Head::Parameter(_) | Head::Apply(_)
                if let Some(((shapes, _), shape)) = self.typing.as_ref().zip(shape) =>
            {
                shapes.kinds(shape)
            }
            Head::Null => Kinds::NULL,
            Head::Bool(_)
            | Head::And
            | Head::Or
            | Head::Not
            | Head::Truthy
            | Head::Equal
            | Head::Is(_)
            | Head::Has => Kinds::BOOL,
            Head::Int(_) | Head::Round => Kinds::INT,
            Head::Float(_) => Kinds::FLOAT,
            Head::Str(_) | Head::Show(_) | Head::Hang(_) | Head::Apply(_) => Kinds::STRING,
            Head::Input(_) | Head::Entry | Head::State => Kinds::MAP,
            Head::Item | Head::Steps => Kinds::LIST,
            Head::Join(monoid) | Head::For(monoid) | Head::As(monoid) => monoid.kinds(),
            Head::Comment(_) | Head::Undefined => Kinds::NONE,
            Head::Sure => self.kinds(args[0]) - Kinds::NULL,
            Head::Helper(_) | Head::OrNull | Head::Opaque => self.kinds(args[0]),
            Head::If => self.kinds(args[1]) | self.kinds(args[2]),
            Head::Call(name)
                if matches!(name, Function::TplYaml | Function::Render)
                    && !self.kinds(args[0]).may_be(Kinds::STRING) =>
            {
                self.kinds(args[0])
            }
            Head::Call(Function::Render) if *self.head(args[0]) == Head::Sure => Kinds::ANY - Kinds::NULL,
            Head::Call(Function::Prune | Function::Reread | Function::Whole) => self.kinds(args[0]),
            Head::Call(Function::Once) => self.kinds(args[1]),
            Head::Call(Function::Unify) => self.agreed_kinds(args[0]),
            Head::Call(Function::Reduce) if self.element_kinds(args[1]) == Kinds::INT => Kinds::INT,
            Head::Call(name) => name.signature().result,
            Head::Element => self.element_kinds(self.arg(args[0], 0)),
            Head::Key => match self.kinds(self.arg(args[0], 0)) & (Kinds::COLLECTION | Kinds::NUMBER) {
                Kinds::MAP => Kinds::STRING,
                Kinds::LIST => Kinds::INT,
                _ => Kinds::STRING | Kinds::INT,
            },
            Head::Get => match (shape, &self.typing) {
                (Some(shape), Some((shapes, _))) if self.kinds(args[0]) == Kinds::MAP => shapes.kinds(shape),
                (Some(shape), Some((shapes, _))) => shapes.kinds(shape) | Kinds::NULL,
                _ => self.fixed_field_kinds(args[0], args[1]).unwrap_or(Kinds::ANY),
            },
            Head::Place(_)
            | Head::Carried(_)
            | Head::Parameter(_)
            | Head::Loop(_)
            | Head::Scalar
            | Head::Objects(_)
            | Head::Unknown(_) => Kinds::ANY,
        }
    }

    /// The kinds that all items of a list have in common.
    fn agreed_kinds(&self, list: Id) -> Kinds {
        let certain =
            self.pieces(Monoid::List, list).into_iter().filter(|&piece| *self.head(piece) == Head::Item);
        certain.fold(self.element_kinds(list), |all, item| all & self.element_kinds(item))
    }

    /// The kinds of a field that is always there, outside the values.
    pub fn fixed_field_kinds(&self, base: Id, key: Id) -> Option<Kinds> {
        match (self.head(self.peel(base)), self.as_str(key)?.as_str()) {
            (Head::Input(Input::Release), "revision") => Some(Kinds::INT),
            (Head::Input(Input::Release), "isUpgrade") => Some(Kinds::BOOL),
            (Head::Input(Input::Cluster), "apis") => Some(Kinds::LIST),
            (Head::Input(Input::Release | Input::Cluster), _) => Some(Kinds::STRING),
            (Head::Input(Input::Meta), key) => self.meta.get(key).map(|node| Kinds::of(node)),
            (Head::Get, key) if *self.head(self.arg(self.peel(base), 0)) == Head::Input(Input::Meta) => self
                .meta
                .get(self.as_str(self.arg(self.peel(base), 1))?)?
                .get(key)
                .map(|node| Kinds::of(node)),
            (Head::Call(name), "Cert" | "Key") if name.is_random() => Some(Kinds::STRING),
            (Head::Call(Function::Split), "_0")
                if self
                    .as_str(self.arg(self.peel(base), 0))
                    .is_some_and(|separator| !separator.is_empty()) =>
            {
                Some(Kinds::STRING)
            }
            (Head::Call(Function::Semver), "Major" | "Minor" | "Patch") => Some(Kinds::INT),
            _ => None,
        }
    }

    /// The kinds that the items of a list may have.
    pub fn element_kinds(&self, list: Id) -> Kinds {
        let args = self.args(list);
        match self.head(list) {
            Head::Item => self.kinds(args[0]),
            Head::Comment(_) => Kinds::NONE,
            Head::Sure | Head::Helper(_) | Head::As(Monoid::List) => self.element_kinds(args[0]),
            Head::For(Monoid::List) => self.element_kinds(args[1]),
            // Conditions that share a list would be visited again and again.
            Head::If if self.is_empty(args[2]) => self.element_kinds(args[1]),
            Head::Join(Monoid::List) => {
                args.iter().fold(Kinds::NONE, |all, &arg| all | self.element_kinds(arg))
            }
            Head::Call(
                Function::SplitList
                | Function::RegexSplit
                | Function::RegexFindAll
                | Function::Keys
                | Function::SortAlpha
                | Function::ToStrings,
            ) => Kinds::STRING,
            Head::Call(Function::Until | Function::UntilStep) => Kinds::INT,
            Head::Call(
                Function::Uniq
                | Function::Without
                | Function::Compact
                | Function::Reverse
                | Function::Rest
                | Function::Initial,
            ) => self.element_kinds(args[0]),
            _ => self.declared_element_kinds(list).unwrap_or(Kinds::ANY),
        }
    }

    fn declared_element_kinds(&self, collection: Id) -> Option<Kinds> {
        let (shapes, _) = self.typing.as_ref()?;
        Some(shapes.kinds(shapes.element(self.shape(collection)?)?))
    }
}
