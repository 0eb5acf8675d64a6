//! The value of a term, for given inputs.

use crate::Function;
use cuechart_data::{Kinds, Map, Node, Value};
use rustc_hash::FxHashMap;

use crate::{Head, Id, Input, Ir, Monoid, Style};

/// What the inputs of a graph stand for.
#[derive(Clone, Debug, Default)]
pub struct Inputs {
    /// The chart's values.
    pub values: Node,
    /// `name`, `namespace`, `revision` and `isUpgrade`.
    pub release: Node,
    /// `version`, `major`, `minor` and `apis`.
    pub cluster: Node,
}

/// One round of a loop.
#[derive(Clone, Default)]
struct Round {
    number: usize,
    key: Node,
    element: Node,
    state: Node,
}

/// Works out terms. A variable of a loop that is not running stands for that loop's first round.
pub struct Interpreter<'a> {
    ir: &'a Ir,
    inputs: &'a Inputs,
    rounds: FxHashMap<Id, Round>,
    /// The terms that depend on no loop.
    known: FxHashMap<Id, Option<Node>>,
    /// How many more terms may be worked out.
    budget: usize,
}

/// Go's test for a value that is not empty.
pub fn is_truthy(value: &Value) -> bool {
    match value {
        Value::Null => false,
        Value::Bool(value) => *value,
        Value::Int(number) => *number != 0,
        Value::Float(number) => *number != 0.0,
        Value::String(text) => !text.is_empty(),
        Value::List(items) => !items.is_empty(),
        Value::Map(map) => !map.is_empty(),
    }
}

impl<'a> Interpreter<'a> {
    /// An interpreter that gives up after `budget` terms.
    pub fn new(ir: &'a Ir, inputs: &'a Inputs, budget: usize) -> Interpreter<'a> {
        Interpreter { ir, inputs, rounds: FxHashMap::default(), known: FxHashMap::default(), budget }
    }

    /// `None` if the term fails, or needs what only a rendering has: templates, the cluster's objects or chance.
    pub fn value(&mut self, id: Id) -> Option<Node> {
        if let Some(known) = self.known.get(&id) {
            return known.clone();
        }
        self.budget = self.budget.checked_sub(1)?;
        let value = self.work_out(id);
        if self.ir.free(id).is_empty() {
            self.known.insert(id, value.clone());
        }
        value
    }

    fn holds(&mut self, id: Id) -> Option<bool> {
        self.value(id).map(|value| is_truthy(&value))
    }

    fn work_out(&mut self, id: Id) -> Option<Node> {
        let (ir, args) = (self.ir, self.ir.args(id));
        Some(match ir.head(id) {
            _ if ir.is_constant(id) => ir.value(id)?,
            Head::Input(Input::Values) => self.inputs.values.clone(),
            Head::Input(Input::Release) => self.inputs.release.clone(),
            Head::Input(Input::Cluster) => self.inputs.cluster.clone(),
            Head::Input(Input::Defaults) => ir.defaults.clone(),
            Head::Input(Input::Meta) => ir.meta.clone(),
            Head::Element => self.round(args[0])?.element,
            Head::Key => self.round(args[0])?.key,
            Head::Round => (self.round(args[0])?.number as i64).into(),
            Head::State => self.round(args[0])?.state,
            Head::For(monoid) => {
                let pieces =
                    self.all_rounds(args[0])?.into_iter().map(|round| self.during(args[0], round, args[1]));
                joined(*monoid, &pieces.collect::<Option<Vec<Node>>>()?)
            }
            Head::Steps => {
                let mut states = vec![self.value(args[1])?];
                for round in self.all_rounds(args[0])? {
                    let round = Round { state: states.last()?.clone(), ..round };
                    states.push(self.during(args[0], round, args[2])?);
                }
                states.into()
            }
            Head::Get => self.look_up(args[0], args[1])?.unwrap_or_default(),
            Head::Has => self.look_up(args[0], args[1])?.is_some().into(),
            Head::Sure | Head::OrNull | Head::Opaque | Head::Helper(_) => self.value(args[0])?,
            Head::If => {
                let arm = if self.holds(args[0])? { args[1] } else { args[2] };
                self.value(arm)?
            }
            head @ (Head::And | Head::Or) => {
                let neutral = *head == Head::And;
                for &test in args.iter() {
                    if self.holds(test)? != neutral {
                        return Some((!neutral).into());
                    }
                }
                neutral.into()
            }
            Head::Not => (!self.holds(args[0])?).into(),
            Head::Truthy => self.holds(args[0])?.into(),
            Head::Equal => (self.value(args[0])? == self.value(args[1])?).into(),
            Head::Is(kinds) => kinds.may_be(Kinds::of(&self.value(args[0])?.value)).into(),
            Head::Join(monoid) => joined(*monoid, &self.values(&args)?),
            Head::As(monoid) => joined(*monoid, &self.values(&args)?),
            Head::Item => self.values(&args)?.into(),
            Head::Entry => Map::from_iter([(self.value(args[0])?.as_str()?, self.value(args[1])?)]).into(),
            Head::Comment(_) => Node::default(),
            Head::Show(style) => match (self.value(args[0])?, style) {
                (value, Style::Action) if value.is_null() => "".into(),
                (value, Style::String) => (ir.folder)(Function::Printf, &["%s".into(), value])?,
                (value, _) => (ir.folder)(Function::Printf, &["%v".into(), value])?,
            },
            Head::Hang(width) => self
                .value(args[0])?
                .as_str()?
                .replace('\n', &format!("\n{}", " ".repeat(*width as usize)))
                .into(),
            Head::Scalar => (ir.folder)(Function::Parse, &self.values(&args)?)?,
            Head::Call(Function::Fail) => Node::default(),
            Head::Call(Function::Serves) => {
                self.value(args[1])?.as_list()?.contains(&self.value(args[0])?).into()
            }
            Head::Call(Function::Lookup) => Map::new().into(),
            Head::Call(name) if name.runs_tpl() => {
                let value = self.value(args[0])?;
                let is_plain = !cuechart_data::json::to_string(&value).contains("{{");
                is_plain
                    .then_some(value)
                    .filter(|value| *name != Function::Render || value.as_str().is_none())?
            }
            Head::Call(name) if !name.is_impure() => (ir.folder)(*name, &self.values(&args)?)?,
            _ => return None,
        })
    }

    fn values(&mut self, ids: &[Id]) -> Option<Vec<Node>> {
        ids.iter().map(|&id| self.value(id)).collect()
    }

    fn look_up(&mut self, base: Id, key: Id) -> Option<Option<Node>> {
        let (base, key) = (self.value(base)?, self.value(key)?);
        let item = || base.as_list()?.get(usize::try_from(key.as_i64()?).ok()?);
        Some(key.as_str().map_or_else(item, |key| base.get(key)).cloned())
    }

    fn round(&mut self, binder: Id) -> Option<Round> {
        self.rounds.get(&binder).cloned().or_else(|| self.all_rounds(binder)?.into_iter().next())
    }

    fn all_rounds(&mut self, binder: Id) -> Option<Vec<Round>> {
        let over = self.value(self.ir.arg(binder, 0))?;
        let mut pairs: Vec<(Node, Node)> = match &over.value {
            Value::Map(map) => map.iter().map(|(key, value)| (key.clone().into(), value.clone())).collect(),
            Value::List(items) => (0_i64..).map(Node::from).zip(items.iter().cloned()).collect(),
            Value::Int(count) => (0..*count).take(self.budget).map(|at| (at.into(), at.into())).collect(),
            _ => Vec::new(),
        };
        pairs.sort_by(|a, b| a.0.as_str().cmp(&b.0.as_str()));
        let round = |(number, (key, element))| Round { number, key, element, state: Node::default() };
        Some(pairs.into_iter().enumerate().map(round).collect())
    }

    fn during(&mut self, binder: Id, round: Round, body: Id) -> Option<Node> {
        let outer = self.rounds.insert(binder, round);
        let value = self.value(body);
        match outer {
            Some(outer) => self.rounds.insert(binder, outer),
            None => self.rounds.remove(&binder),
        };
        value
    }
}

fn joined(monoid: Monoid, pieces: &[Node]) -> Node {
    let has_list = || pieces.iter().any(|piece| piece.as_list().is_some());
    match monoid {
        Monoid::Text => pieces.iter().filter_map(|piece| piece.as_str()).collect::<String>().into(),
        Monoid::List => {
            pieces.iter().filter_map(|piece| piece.as_list()).flatten().cloned().collect::<Vec<_>>().into()
        }
        Monoid::Block if has_list() => joined(Monoid::List, pieces),
        Monoid::Map | Monoid::Block => {
            let entries = pieces.iter().filter_map(|piece| piece.as_map()).flat_map(Map::iter);
            entries.map(|(key, value)| (key.clone(), value.clone())).collect::<Map>().into()
        }
    }
}
