//! The texts that a bundle leaves open, so that it holds no password and stays right for years.
//!
//! An object has a [`marker`] where such a text goes. The hole of that name says how to get the text, and may
//! itself hold the markers of other holes.

use std::collections::HashMap;

use cuechart_data::{Code, Diagnostic, Map, Node, Value};
use serde::{Deserialize, Serialize};

use crate::{Bundle, Object, decoded};

/// What every marker starts with.
pub const MARKER_START: &str = "<cuechart-hole:";

/// A bundle's holes lead to each other only a few deep.
const DEEPEST: usize = 32;

/// One text that is decided when the bundle is applied.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Hole {
    /// What its markers call it.
    pub name: String,
    /// Where the text comes from.
    #[serde(flatten)]
    pub filling: Filling,
}

/// Where the text of a [`Hole`] comes from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "from", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Filling {
    /// A function that draws, such as `randAlphaNum`, or that encodes, such as `b64enc`.
    Call {
        /// Its name, as charts know it.
        function: String,
        /// Its arguments.
        arguments: Vec<Node>,
    },
    /// One key of a Secret in the cluster, in base64.
    Secret {
        /// The Secret's namespace.
        namespace: String,
        /// Its name.
        secret: String,
        /// The key.
        key: String,
        /// The text if there is no such Secret, or no such key.
        otherwise: String,
        /// Whether the Secret must have the key, if it exists.
        is_required: bool,
        /// Whether the bundle is right only for letters and digits, since the source would escape the rest.
        is_plain: bool,
    },
}

/// What stands for the hole `name`, or for one `part` of a certificate.
pub fn marker(name: &str, part: Option<&str>) -> String {
    format!("{MARKER_START}{name}{}>", part.map(|part| format!("#{part}")).unwrap_or_default())
}

/// Whether `text` is empty or one marker, and the bundle holds no piece of what that stands for.
pub(crate) fn is_left_open(holes: &[Hole], text: &str) -> bool {
    let mut pending = vec![text];
    // A damaged bundle's holes may lead in a circle.
    for _ in 0..DEEPEST {
        let Some(text) = pending.pop() else { return true };
        let inner = text.strip_prefix(MARKER_START).and_then(|rest| rest.strip_suffix('>'));
        let hole = inner.and_then(|inner| {
            holes.iter().find(|hole| inner.split('#').next() == Some(&hole.name) && !inner.contains('>'))
        });
        match hole.map(|hole| &hole.filling) {
            None if text.is_empty() => {}
            None => return false,
            Some(Filling::Secret { otherwise, .. }) => pending.push(otherwise),
            Some(Filling::Call { function, arguments }) => {
                // The names in a certificate are no secret.
                let matters = |text: &&str| !function.starts_with("gen") || text.contains("PRIVATE KEY");
                let texts =
                    arguments.iter().flat_map(Node::scalars).filter_map(|(_, scalar)| scalar.as_str());
                pending.extend(texts.filter(matters));
            }
        }
    }
    false
}

/// Gives the result of a function for its arguments.
pub type Call<'a> = &'a mut dyn FnMut(&str, &[Node]) -> Result<Node, Diagnostic>;

/// Gives the Secret with a namespace and a name, if there is one.
pub type Find<'a> = &'a dyn Fn(&str, &str) -> Result<Option<Node>, Diagnostic>;

/// Replaces markers. Each hole is worked out once, when it is first needed.
pub struct Filler<'a> {
    holes: &'a [Hole],
    call: Call<'a>,
    find: Find<'a>,
    known: HashMap<&'a str, Node>,
    depth: usize,
}

fn invalid(cause: String) -> Diagnostic {
    Diagnostic::error(Code::InvalidBundle, format!("the bundle is damaged: {cause}"))
}

impl<'a> Filler<'a> {
    /// Calls and finds nothing yet.
    pub fn new(holes: &'a [Hole], call: Call<'a>, find: Find<'a>) -> Filler<'a> {
        Filler { holes, call, find, known: HashMap::new(), depth: 0 }
    }

    /// The data without markers.
    pub fn node(&mut self, node: &Node) -> Result<Node, Diagnostic> {
        Ok(match &node.value {
            Value::String(text) if text.contains(MARKER_START) => self.text(text)?.into(),
            Value::List(items) => {
                items.iter().map(|item| self.node(item)).collect::<Result<Vec<_>, _>>()?.into()
            }
            Value::Map(map) => {
                let entries = map.iter().map(|(key, inner)| Ok((key.clone(), self.node(inner)?)));
                entries.collect::<Result<Map, Diagnostic>>()?.into()
            }
            _ => node.clone(),
        })
    }

    /// The text without markers.
    pub fn text(&mut self, text: &str) -> Result<String, Diagnostic> {
        let mut pieces = text.split(MARKER_START);
        let mut filled = pieces.next().unwrap_or("").to_owned();
        for piece in pieces {
            let (inner, after) =
                piece.split_once('>').ok_or_else(|| invalid("a marker has no end".into()))?;
            let (name, part) = inner.split_once('#').map_or((inner, None), |(name, part)| (name, Some(part)));
            let value = self.value(name)?;
            let text = part.map_or(value.as_str(), |part| value.str_in(&[part]));
            let text = text.ok_or_else(|| invalid(format!("{inner} is no text")))?;
            filled.extend([text, after]);
        }
        Ok(filled)
    }

    fn value(&mut self, name: &str) -> Result<Node, Diagnostic> {
        if let Some(known) = self.known.get(name) {
            return Ok(known.clone());
        }
        let hole = self.holes.iter().find(|hole| hole.name == name).filter(|_| self.depth < DEEPEST);
        let hole = hole.ok_or_else(|| invalid(format!("the hole {name} cannot be worked out")))?;
        self.depth += 1;
        let value = match &hole.filling {
            Filling::Call { function, arguments } => {
                let arguments = arguments.iter().map(|one| self.node(one)).collect::<Result<Vec<_>, _>>()?;
                (self.call)(function, &arguments)?
            }
            Filling::Secret { namespace, secret, key, otherwise, is_required, is_plain } => {
                let refusal = |cause: &str| {
                    Diagnostic::error(
                        Code::FalseAssumption,
                        format!("the key {key} of Secret/{secret} {cause}"),
                    )
                    .with_help("seal the bundle again with `cuechart bundle --cluster`")
                };
                let is_word = |text: String| text.chars().all(|c| c.is_ascii_alphanumeric());
                let live = (self.find)(namespace, secret)?;
                match live
                    .as_ref()
                    .and_then(|live| live.str_in(&["data", key]))
                    .filter(|text| !text.is_empty())
                {
                    Some(text) if *is_plain && !decoded(text).is_some_and(is_word) => {
                        return Err(refusal("has characters that the source may escape"));
                    }
                    Some(text) => text.into(),
                    None if *is_required && live.is_some() => return Err(refusal("is missing")),
                    None => self.text(otherwise)?.into(),
                }
            }
        };
        self.depth -= 1;
        self.known.insert(&hole.name, value.clone());
        Ok(value)
    }
}

impl Bundle {
    /// The same bundle with no hole left.
    pub fn filled(&self, call: Call<'_>, find: Find<'_>) -> Result<Bundle, Diagnostic> {
        let (mut filler, mut filled) = (Filler::new(&self.holes, call, find), self.clone());
        if std::mem::take(&mut filled.holes).is_empty() {
            return Ok(filled);
        }
        let hooks = filled.hooks.iter_mut().map(|hook| &mut hook.object);
        for object in filled.stages.iter_mut().flatten().chain(hooks) {
            let node = filler.node(&object.node)?;
            if node != object.node {
                *object = Object::from_node(object.source.clone(), node);
            }
        }
        filled.notes = filler.text(&self.notes)?;
        Ok(filled)
    }
}

#[cfg(test)]
mod tests {
    use cuechart_data::yaml;

    use super::*;

    fn fill(holes: &str, text: &str, live: &str) -> Result<String, String> {
        let holes: Vec<Hole> =
            serde_json::from_value(serde_json::json!(yaml::parse_text(holes).unwrap())).unwrap();
        let mut count = 0;
        let mut call = |function: &str, arguments: &[Node]| {
            count += 1;
            Ok(format!("{function}{count}({})", arguments[0].as_str().unwrap()).into())
        };
        let find =
            |_: &str, _: &str| Ok(Some(yaml::parse_text(live).unwrap()).filter(|live| !live.is_null()));
        Filler::new(&holes, &mut call, &find).text(text).map_err(|error| error.message.clone())
    }

    #[test]
    fn a_hole_is_drawn_once_and_only_if_the_secret_lacks_it() {
        let holes = "[{name: a, from: call, function: draw, arguments: [x]}, {name: b, from: secret, namespace: ns, \
                     secret: s, key: k, otherwise: '<cuechart-hole:a>', isRequired: true, isPlain: true}]";
        let text = "<cuechart-hole:b> <cuechart-hole:b>!";
        assert_eq!(fill(holes, text, "").unwrap(), "draw1(x) draw1(x)!");
        assert_eq!(fill(holes, text, "data: {k: YWJj}").unwrap(), "YWJj YWJj!");
        assert!(fill(holes, text, "data: {}").unwrap_err().contains("is missing"));
        assert!(fill(holes, text, "data: {k: YSJj}").unwrap_err().contains("may escape"));
    }

    #[test]
    fn a_text_of_the_users_is_not_left_open_by_standing_in_a_hole() {
        let holes = "[{name: a, from: call, function: randAlpha, arguments: [9]}, \
                     {name: b, from: call, function: b64enc, arguments: ['<cuechart-hole:a>']}, \
                     {name: c, from: call, function: genCA, arguments: [db, 365]}, \
                     {name: d, from: call, function: bcrypt, arguments: [given]}, \
                     {name: e, from: secret, namespace: ns, secret: s, key: k, otherwise: Z2l2ZW4=, isRequired: false, isPlain: false}]";
        let holes: Vec<Hole> =
            serde_json::from_value(serde_json::json!(yaml::parse_text(holes).unwrap())).unwrap();
        let are_open = ["a", "b", "c#Key", "d", "e"].map(|name| is_left_open(&holes, &marker(name, None)));
        assert_eq!(are_open, [true, true, true, false, false]);
        assert!(!is_left_open(&holes, "given<cuechart-hole:a>"));
    }

    #[test]
    fn damaged_holes_are_refused() {
        let holes = "[{name: a, from: call, function: f, arguments: ['<cuechart-hole:a>']}]";
        for text in ["<cuechart-hole:a>", "<cuechart-hole:b>", "<cuechart-hole:a"] {
            assert!(fill(holes, text, "").unwrap_err().contains("damaged"));
        }
    }
}
