//! What a package declares about its values, and the files of a chart that say the same.
//!
//! `count: *2 | int & <=9` becomes a [`Declared`], and from that `count: 2` in values.yaml and a `maximum` in the
//! schema. What a schema cannot say becomes a check in the templates, and what neither can say is reported.

mod describe;
pub mod file;
mod limits;
pub mod parameter;
pub mod reading;
pub mod refusal;
pub mod samples;
pub mod schema;
mod typing;
pub mod while_off;

use std::rc::Rc;

use cuechart_data::{Kinds, Map, Node, Str};
pub use describe::Describer;
use indexmap::IndexMap;
pub use typing::Declarations;

/// One value.
#[derive(Clone, Debug, Default)]
pub struct Declared {
    pub kinds: Kinds,
    /// What values.yaml has for it. For a struct this is an empty map, and the fields have their own.
    /// A default that depends on other values is left to the templates.
    pub default: Option<Node>,
    pub fields: IndexMap<Str, Rc<Declared>>,
    /// What a map's other keys hold.
    pub others: Option<Rc<Declared>>,
    /// What a list holds.
    pub items: Option<Rc<Declared>>,
    pub is_closed: bool,
    /// Whether it is one of several closed structs, whose fields are not listed here.
    pub is_one_of_many: bool,
    /// Whether the package itself may give it its value, and whether it always does.
    pub is_fixed: bool,
    pub is_computed: bool,
    /// The only value that the chart takes, by `--freeze`.
    pub frozen: Option<Node>,
    /// What the package takes for a value of its own kinds.
    pub conversions: Vec<reading::Conversion>,
    /// Whether values.yaml leaves out its default, since the chart that was converted did not always have that.
    pub is_withheld: bool,
    /// Whether a null for its default is refused.
    pub is_undeletable: bool,
    /// Whether values.yaml has null for it, over the default of a subchart.
    pub is_written_null: bool,
    /// What else JSON Schema can say about it.
    pub limits: Vec<serde_json::Value>,
    pub comment: Vec<String>,
    /// Its type, as the CUE has it.
    pub written: String,
}

impl Declared {
    pub fn field(&self, key: &str) -> Option<&Rc<Declared>> {
        self.fields.get(key).or(self.others.as_ref())
    }

    pub fn at(&self, path: &[Str]) -> Option<&Declared> {
        path.iter().try_fold(self, |map, key| map.field(key).map(|field| &**field))
    }

    /// Whether its default stands for any empty value.
    pub fn falls_back(&self) -> bool {
        self.conversions.contains(&reading::Conversion::Default)
    }

    /// What a loop over it visits, if that is all alike.
    pub fn element(&self) -> Option<&Rc<Declared>> {
        match self.kinds & Kinds::COLLECTION {
            Kinds::LIST => self.items.as_ref(),
            Kinds::MAP if self.fields.is_empty() => self.others.as_ref(),
            _ => None,
        }
    }

    /// The same map, less some of its fields.
    pub fn without(&self, is_omitted: impl Fn(&str) -> bool) -> Declared {
        let fields = self
            .fields
            .iter()
            .filter(|(key, _)| !is_omitted(key))
            .map(|(key, field)| (key.clone(), field.clone()))
            .collect();
        Declared { kinds: Kinds::MAP, fields, others: self.others.clone(), ..Declared::default() }
    }

    /// Its whole default, without the fields that are null.
    pub fn defaults(&self) -> Option<Node> {
        let default = self.default.clone()?;
        if default.as_map().is_none() {
            return Some(default);
        }
        let fields = self
            .fields
            .iter()
            .filter_map(|(key, field)| Some((key.clone(), field.defaults().filter(|node| !node.is_null())?)));
        Some(fields.collect::<Map>().into())
    }
}
