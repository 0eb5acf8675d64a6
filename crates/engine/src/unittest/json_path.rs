//! The paths of helm-unittest's assertions. They are JSONPath from before its standard: the `$` may be left out, a
//! bare key may hold any character but `.` and `[`, and `=~` matches a regular expression.

use std::cmp::Ordering;
use std::rc::Rc;

use cuechart_data::limits::NESTING;
use cuechart_data::{Node, Str, regex, yaml};

/// Leads from a document to any number of its parts.
#[derive(Clone, Debug, Default)]
pub struct JsonPath(Vec<Segment>);

#[derive(Clone, Debug)]
enum Segment {
    Keys(Vec<Str>),
    /// Those below zero count from the end.
    Indexes(Vec<i64>),
    Slice(Option<i64>, Option<i64>),
    Children,
    /// The node itself, and all below it.
    Descendants,
    Filter(Filter),
}

#[derive(Clone, Debug)]
enum Filter {
    Any(Vec<Filter>),
    All(Vec<Filter>),
    Not(Box<Filter>),
    Exists(Operand),
    /// How the first may stand to the second. Values of different kinds have no order.
    Compares(Operand, &'static [Option<Ordering>], Operand),
    Matches(Operand, Rc<::regex::Regex>),
}

#[derive(Clone, Debug)]
enum Operand {
    Item(JsonPath),
    Root(JsonPath),
    Constant(Node),
}

const COMPARISONS: [(&str, &[Option<Ordering>]); 6] = [
    ("==", &[Some(Ordering::Equal)]),
    ("!=", &[Some(Ordering::Less), Some(Ordering::Greater), None]),
    ("<=", &[Some(Ordering::Less), Some(Ordering::Equal)]),
    (">=", &[Some(Ordering::Greater), Some(Ordering::Equal)]),
    ("<", &[Some(Ordering::Less)]),
    (">", &[Some(Ordering::Greater)]),
];

impl JsonPath {
    pub fn parse(text: &str) -> Option<JsonPath> {
        let rest = text
            .strip_prefix('$')
            .filter(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
            .unwrap_or(text);
        let dotted = if rest.is_empty() || rest.starts_with(['.', '[']) {
            rest.to_owned()
        } else {
            format!(".{rest}")
        };
        let mut parser = Parser { rest: &dotted, depth: 0 };
        parser.path(&['.', '[']).filter(|_| parser.rest.is_empty())
    }

    pub fn find<'n>(&self, document: &'n Node) -> Vec<&'n Node> {
        self.find_from(document, document)
    }

    fn find_from<'n>(&self, start: &'n Node, root: &'n Node) -> Vec<&'n Node> {
        self.0.iter().fold(vec![start], |nodes, segment| {
            nodes.into_iter().flat_map(|node| segment.select(node, root)).collect()
        })
    }
}

fn children(node: &Node) -> Vec<&Node> {
    let fields = node.as_map().into_iter().flat_map(|map| map.iter().map(|(_, field)| field));
    fields.chain(node.as_list().unwrap_or_default()).collect()
}

impl Segment {
    fn select<'n>(&self, node: &'n Node, root: &'n Node) -> Vec<&'n Node> {
        let items = node.as_list().unwrap_or_default();
        let position = |index: i64| if index < 0 { index.saturating_add(items.len() as i64) } else { index };
        match self {
            Segment::Keys(keys) => keys.iter().filter_map(|key| node.get(key)).collect(),
            Segment::Indexes(indexes) => indexes
                .iter()
                .filter_map(|&index| items.get(usize::try_from(position(index)).ok()?))
                .collect(),
            Segment::Slice(from, to) => {
                let [from, to] =
                    [from.unwrap_or(0), to.unwrap_or(i64::MAX)].map(|end| position(end).max(0) as usize);
                items.iter().take(to).skip(from).collect()
            }
            Segment::Children => children(node),
            Segment::Descendants => [node]
                .into_iter()
                .chain(children(node).into_iter().flat_map(|child| self.select(child, root)))
                .collect(),
            Segment::Filter(filter) => node
                .as_list()
                .unwrap_or(std::slice::from_ref(node))
                .iter()
                .filter(|item| filter.holds(item, root))
                .collect(),
        }
    }
}

impl Filter {
    fn holds(&self, item: &Node, root: &Node) -> bool {
        let every = |operand: &Operand, test: &dyn Fn(&Node) -> bool| {
            let found = match operand {
                Operand::Item(path) => path.find_from(item, root),
                Operand::Root(path) => path.find(root),
                Operand::Constant(node) => vec![node],
            };
            !found.is_empty() && found.into_iter().all(test)
        };
        match self {
            Filter::Any(parts) => parts.iter().any(|part| part.holds(item, root)),
            Filter::All(parts) => parts.iter().all(|part| part.holds(item, root)),
            Filter::Not(inner) => !inner.holds(item, root),
            Filter::Exists(operand) => every(operand, &|_| true),
            Filter::Compares(left, orders, right) => {
                every(left, &|a| every(right, &|b| orders.contains(&order(a, b))))
            }
            Filter::Matches(operand, regex) => {
                every(operand, &|node| node.as_str().is_some_and(|text| regex.is_match(text)))
            }
        }
    }
}

/// How two numbers or two texts stand to each other. Anything else is only equal or not.
pub fn order(a: &Node, b: &Node) -> Option<Ordering> {
    match (a.as_f64().zip(b.as_f64()), a.as_str().zip(b.as_str())) {
        (Some((a, b)), _) => a.partial_cmp(&b),
        (_, Some((a, b))) => Some(a.cmp(b)),
        _ => (a == b).then_some(Ordering::Equal),
    }
}

struct Parser<'t> {
    rest: &'t str,
    depth: usize,
}

/// What ends a bare word inside a filter.
const OPERATORS: [char; 12] = ['.', '[', ' ', '(', ')', '=', '!', '<', '>', '&', '|', ']'];

impl<'t> Parser<'t> {
    fn eat(&mut self, mark: &str) -> bool {
        self.rest.trim_start().strip_prefix(mark).map(|rest| self.rest = rest).is_some()
    }

    fn until(&mut self, ends: &[char]) -> &'t str {
        let word;
        (word, self.rest) = self.rest.split_at(self.rest.find(ends).unwrap_or(self.rest.len()));
        word
    }

    /// The text between two of one of these marks. A backslash stays, unless it stands before the mark.
    fn quoted(&mut self, marks: &[char]) -> Option<String> {
        let mark = self.rest.trim_start().chars().next().filter(|mark| marks.contains(mark))?;
        let inner = &self.rest.trim_start()[1..];
        let end = inner.match_indices(mark).map(|(at, _)| at).find(|&at| !inner[..at].ends_with('\\'))?;
        self.rest = &inner[end + 1..];
        Some(inner[..end].replace(&format!("\\{mark}"), &mark.to_string()))
    }

    fn path(&mut self, ends: &[char]) -> Option<JsonPath> {
        let mut segments = Vec::new();
        while let Some(rest) = self.rest.strip_prefix(['.', '[']) {
            if std::mem::replace(&mut self.rest, rest).starts_with('[') {
                segments.push(self.bracket().filter(|_| self.eat("]"))?);
                continue;
            }
            if let Some(rest) = rest.strip_prefix('.') {
                segments.push(Segment::Descendants);
                self.rest = rest;
            }
            match self.until(ends) {
                "" if self.rest.starts_with('[') => {}
                "" => return None,
                "*" => segments.push(Segment::Children),
                key => segments.push(Segment::Keys(vec![key.into()])),
            }
        }
        Some(JsonPath(segments))
    }

    fn bracket(&mut self) -> Option<Segment> {
        if self.eat("?(") {
            return self.any().filter(|_| self.eat(")")).map(Segment::Filter);
        }
        if let Some(first) = self.quoted(&['\'', '"']) {
            let mut keys = vec![first.into()];
            while self.eat(",") {
                keys.push(self.quoted(&['\'', '"'])?.into());
            }
            return Some(Segment::Keys(keys));
        }
        let inner = self.until(&[']']).trim();
        let end =
            |text: &str| if text.trim().is_empty() { Some(None) } else { text.trim().parse().ok().map(Some) };
        Some(match inner.split_once(':') {
            _ if inner == "*" => Segment::Children,
            Some((from, to)) => Segment::Slice(end(from)?, end(to)?),
            None => Segment::Indexes(
                inner.split(',').map(|index| index.trim().parse().ok()).collect::<Option<_>>()?,
            ),
        })
    }

    fn any(&mut self) -> Option<Filter> {
        self.chain("||", |this| this.chain("&&", Parser::test).map(Filter::All)).map(Filter::Any)
    }

    fn chain(&mut self, mark: &str, part: impl Fn(&mut Self) -> Option<Filter>) -> Option<Vec<Filter>> {
        let mut parts = vec![part(self)?];
        while self.eat(mark) {
            parts.push(part(self)?);
        }
        Some(parts)
    }

    fn test(&mut self) -> Option<Filter> {
        // Counting every test, and not only those that are open, bounds the nesting too.
        self.depth += 1;
        NESTING.check(self.depth, "").ok()?;
        if self.eat("!") {
            return Some(Filter::Not(Box::new(self.test()?)));
        } else if self.eat("(") {
            return self.any().filter(|_| self.eat(")"));
        }
        let left = self.operand()?;
        if self.eat("=~") {
            return Some(Filter::Matches(left, regex::compile(&self.quoted(&['/'])?).ok()?));
        }
        Some(match COMPARISONS.into_iter().find(|(mark, _)| self.eat(mark)) {
            Some((_, orders)) => Filter::Compares(left, orders, self.operand()?),
            None => Filter::Exists(left),
        })
    }

    fn operand(&mut self) -> Option<Operand> {
        if self.eat("@") {
            return self.path(&OPERATORS).map(Operand::Item);
        } else if self.eat("$") {
            return self.path(&OPERATORS).map(Operand::Root);
        } else if let Some(text) = self.quoted(&['\'', '"']) {
            return Some(Operand::Constant(text.into()));
        }
        self.rest = self.rest.trim_start();
        let value = Some(self.until(&OPERATORS[1..])).filter(|word| !word.is_empty()).map(yaml::resolve)?;
        value.as_str().is_none().then(|| Operand::Constant(value.into()))
    }
}

#[test]
fn paths_find_their_parts() {
    let text = "{a-b: {x.y/z: 1}, l: [{name: a, port: 1}, {name: b, port: 2.5, on: [c]}, {name: 'c)'}]}";
    let document = yaml::parse_text(&text.replace("on:", "more:")).unwrap();
    let found = |path: &str| {
        let parts = JsonPath::parse(path)?.find(&document).into_iter().cloned().collect::<Vec<_>>();
        Some(cuechart_data::json::to_string(&parts.into()))
    };
    for (path, wanted) in [
        (r#"a-b["x.y/z"]"#, "[1]"),
        ("$.l[-1].name", r#"["c)"]"#),
        ("l[0,1].port", "[1,2.5]"),
        ("l[1:].name", r#"["b","c)"]"#),
        ("l[*].more[0]", r#"["c"]"#),
        ("..port", "[1,2.5]"),
        ("l[?(@.name == 'c)')].name", r#"["c)"]"#),
        ("l[?(@.port>1.5 || !(@.port))].name", r#"["b","c)"]"#),
        ("l[?(@.name =~ /^[ab]$/ && @.port != $.l[0].port)].port", "[2.5]"),
        ("l[3].absent", "[]"),
    ] {
        assert_eq!(found(path).as_deref(), Some(wanted), "{path}");
    }
    assert_eq!(["a.", "a[b]", "l[?(@.a == b)]", "l[0", "l[?(@.a]"].map(found), [const { None }; 5]);
}
