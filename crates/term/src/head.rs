//! What a term can be. The arguments of each head are given in brackets.

use cuechart_data::{Kinds, Str};

use crate::Function;

/// The operation of a term.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Head {
    /// Null.
    Null,
    /// A boolean.
    Bool(bool),
    /// An integer.
    Int(i64),
    /// The bits of an `f64`.
    Float(u64),
    /// A text.
    Str(Str),
    /// What is not known until the chart is rendered.
    Input(Input),
    /// A place in a mutable dict: a cell, with the keys as arguments. Gone after lowering.
    Place(u32),
    /// What earlier rounds of a loop left in a variable. Gone after lowering.
    Carried(u32),
    /// `[collection]`. Binds the four variables below; the number tells nested loops apart.
    Loop(u32),
    /// `[loop]`
    Element,
    /// `[loop]`: a map's key or a list's index.
    Key,
    /// `[loop]`: the number of earlier rounds.
    Round,
    /// `[loop]`: inside [`Head::Steps`], the state before this round.
    State,
    /// `[loop, body]`: the bodies of all rounds, joined.
    For(Monoid),
    /// `[loop, first, next]`: the list of the states before each round and after the last.
    Steps,
    /// `[base, key]`
    Get,
    /// `[map, key]`: whether the key is there, also if it holds null.
    Has,
    /// `[value]`, where an enclosing condition has shown it not to be empty.
    Sure,
    /// `[value]` of a field that is written even when the value is null.
    OrNull,
    /// `[value]`, which the constructors do not look into. It keeps a long chain of changes to a map from multiplying.
    Opaque,
    /// `[condition, then, else]`
    If,
    /// Later arguments may rely on earlier ones, as in Go.
    And,
    /// See [`Head::And`].
    Or,
    /// `[condition]`
    Not,
    /// `[value]`: Go's test for a value that is not empty.
    Truthy,
    /// `[value, value]`
    Equal,
    /// `[value]`
    Is(Kinds),
    /// Pieces in order. A piece of another kind counts as empty; in a map, the later key wins.
    Join(Monoid),
    /// `[value]` if it is of the monoid's kind, and otherwise an empty one. A join takes it as one piece.
    As(Monoid),
    /// `[value]`: a list of one.
    Item,
    /// `[key, value]`: a map of one.
    Entry,
    /// A piece of a list or a map that adds only a comment.
    Comment(Str),
    /// `[body, arguments]`: marks what a named template gave, so that it keeps its name.
    Helper(Str),
    /// `[value]` as text.
    Show(Style),
    /// `[text]`, with every line after the first indented.
    Hang(u32),
    /// `[text]` read as YAML, where it is expected to be a plain scalar.
    Scalar,
    /// The arguments of a function.
    Call(Function),
    /// A parameter of a named template that is not inlined.
    Parameter(u32),
    /// The arguments of such a template, which has this number in its chart. It gives text, unless the typing says otherwise.
    Apply(u32),
    /// The objects of another template file, by its path in the chart.
    Objects(Str),
    /// No value. Only inputs that are refused lead here.
    Undefined,
    /// A value that no term can express. Whoever made it knows it by this number.
    Unknown(usize),
}

/// The inputs of a rendering.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Input {
    /// Helm's top-level dot.
    Root,
    /// The user's values over the defaults.
    Values,
    /// The values as the chart ships them.
    Defaults,
    /// The release's name, namespace and revision.
    Release,
    /// The cluster's version and APIs.
    Cluster,
    /// Chart.yaml.
    Meta,
    /// The chart's other files.
    Files,
}

/// What pieces can be joined to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Monoid {
    /// A text.
    Text,
    /// A list.
    List,
    /// A map.
    Map,
    /// YAML lines that make a list or a map, whichever the pieces turn out to be.
    Block,
}

/// Go's ways to print a value. They differ in what they make of null and of numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Style {
    /// `{{ x }}`: nothing for null.
    Action,
    /// `%v` and `toString`: `<nil>` for null.
    Value,
    /// `%s`: a complaint for anything but a string.
    String,
}

/// The fields of Helm's top-level dot.
pub const ROOT_FIELDS: [&str; 7] =
    ["Values", "Release", "Chart", "Capabilities", "Files", "Template", "Subcharts"];

impl Monoid {
    /// The kinds of what is joined.
    pub fn kinds(self) -> Kinds {
        match self {
            Monoid::Text => Kinds::STRING,
            Monoid::List => Kinds::LIST,
            Monoid::Map => Kinds::MAP,
            Monoid::Block => Kinds::COLLECTION,
        }
    }
}
