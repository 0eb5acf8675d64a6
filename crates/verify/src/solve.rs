//! Changes a draft until a term has the value that is wanted. It follows the term back to the inputs, and
//! gives up where it cannot.

use cuechart_data::{Kinds, Map, Node, Step};
use cuechart_term::Function;

use crate::draft::{Draft, Want};
use cuechart_analyze::Shapes;
use cuechart_term::{Head, Id, Input, Inputs, Interpreter, Ir, Monoid};

/// How many terms the interpreter may visit for one answer.
const EVALUATION_BUDGET: usize = 3000;

pub struct Solver<'a> {
    pub ir: &'a Ir,
    pub shapes: &'a Shapes,
    /// Where the chart's values are among those of the tree.
    pub place: &'a [Step],
    /// The release and the cluster, as the draft has not changed them.
    pub inputs: &'a Inputs,
    pub draft: &'a mut Draft,
    /// Whether to leave alone, and unpinned, what is as wanted already.
    pub is_repair: bool,
    /// How many more terms may be visited.
    pub budget: usize,
}

impl Solver<'_> {
    pub fn condition(&mut self, term: Id, holds: bool) -> bool {
        self.want(term, &[], &Want::truth(holds))
    }

    /// Runs `work`, and undoes it if it fails.
    pub fn attempt(&mut self, work: impl FnOnce(&mut Self) -> bool) -> bool {
        let Draft { values, is_upgrade, apis, pins } = &*self.draft;
        let saved = (values.clone(), *is_upgrade, apis.len(), pins.len());
        let has_worked = work(self);
        if !has_worked {
            (self.draft.values, self.draft.is_upgrade) = (saved.0, saved.1);
            self.draft.apis.truncate(saved.2);
            self.draft.pins.truncate(saved.3);
        }
        has_worked
    }

    fn value(&mut self, term: Id) -> Option<Node> {
        if self.ir.is_constant(term) {
            return self.ir.value(term);
        }
        let mut inputs = Inputs { values: self.draft.values.at(self.place)?.clone(), ..self.inputs.clone() };
        inputs.release.as_map_mut()?.insert("isUpgrade", self.draft.is_upgrade);
        if !self.draft.apis.is_empty() {
            inputs.cluster.as_map_mut()?.get_mut("apis")?.as_list_mut()?.extend_from_slice(&self.draft.apis);
        }
        self.budget = self.budget.saturating_sub(5);
        Interpreter::new(self.ir, &inputs, EVALUATION_BUDGET).value(term)
    }

    /// `None` if the term cannot be worked out.
    fn is_met(&mut self, term: Id, inner: &[Step], want: &Want) -> Option<bool> {
        self.value(term).map(|value| want.holds(value.at(inner).filter(|found| !found.is_null())))
    }

    fn any(&mut self, terms: &[Id], inner: &[Step], want: &Want) -> bool {
        terms.iter().any(|&term| self.attempt(|this| this.want(term, inner, want)))
    }

    fn all(&mut self, terms: &[Id], inner: &[Step], want: &Want) -> bool {
        terms.iter().all(|&term| self.want(term, inner, want))
    }

    /// Makes the part of `term` at `inner` what is wanted.
    fn want(&mut self, term: Id, inner: &[Step], want: &Want) -> bool {
        let Some(budget) = self.budget.checked_sub(1) else { return false };
        self.budget = budget;
        let (ir, args, holds) = (self.ir, self.ir.args(term), want.holds(Some(&true.into())));
        let below = |step: Step| [&[step], inner].concat();
        if ir.is_constant(term) || (self.is_repair && !matches!(ir.head(term), Head::Join(_))) {
            match self.is_met(term, inner, want) {
                Some(is_met) if is_met || ir.is_constant(term) => return is_met,
                _ => {}
            }
        }
        match ir.head(term) {
            Head::Input(Input::Values) => {
                // A parent's globals win over those of its subcharts.
                let is_global = inner.first() == Some(&"global".into()) && !self.place.is_empty();
                let is_inherited = is_global && self.draft.values.at(inner).is_some();
                (!is_inherited || self.draft.demand(self.shapes, inner, want))
                    && self.draft.demand(self.shapes, &[self.place, inner].concat(), want)
            }
            Head::Input(Input::Release) if inner == ["isUpgrade".into()] => {
                self.draft.is_upgrade |= holds;
                self.draft.is_upgrade == holds
            }
            Head::Get | Head::Has => {
                let Some(key) = self.value(args[1]) else { return self.is_repair };
                let step = key.as_str().map_or(Step::Index(0), Step::from);
                match ir.head(term) {
                    Head::Has => {
                        self.want(args[0], &[step], if holds { &Want::Present } else { &Want::Absent })
                    }
                    _ => self.want(args[0], &below(step), want),
                }
            }
            Head::Element => self.want(ir.arg(args[0], 0), &below(Step::Index(0)), want),
            Head::Sure
            | Head::OrNull
            | Head::Opaque
            | Head::As(_)
            | Head::Helper(_)
            | Head::Show(_)
            | Head::Hang(_)
            | Head::Scalar => self.want(args[0], inner, want),
            Head::Truthy => self.condition(args[0], holds),
            Head::Not => self.condition(args[0], !holds),
            head @ (Head::And | Head::Or) if (*head == Head::And) == holds => {
                self.all(&args, &[], &Want::truth(holds))
            }
            Head::And | Head::Or => self.any(&args, &[], &Want::truth(holds)),
            Head::Is(kinds) => {
                self.want(args[0], &[], &Want::Of(if holds { *kinds } else { Kinds::ANY - *kinds }))
            }
            Head::Equal => match self.value(args[1]) {
                Some(other) => {
                    self.want(args[0], &[], &if holds { Want::Equal(other) } else { Want::Unequal(other) })
                }
                None => !holds,
            },
            Head::If => {
                let first = self.is_met(args[0], &[], &Want::Filled) != Some(false);
                [first, !first].into_iter().any(|outcome| {
                    self.attempt(|this| {
                        this.want(args[2 - usize::from(outcome)], inner, want)
                            && this.condition(args[0], outcome)
                    })
                })
            }
            Head::Item | Head::Entry => match inner.split_first() {
                None => want.holds(Some(&vec![Node::default()].into())),
                Some((Step::Key(key), _)) if ir.as_str(args[0]) != Some(key) => want.holds(None),
                Some((_, rest)) => self.want(args[args.len() - 1], rest, want),
            },
            Head::Join(Monoid::Text) if !matches!(want, Want::Filled | Want::Empty) => {
                self.by_value(term, inner, want)
            }
            Head::Join(_) if want.holds(None) => self.all(&args, inner, want),
            Head::Join(_) => self.any(&args, inner, want),
            Head::For(_) if want.holds(None) => {
                self.attempt(|this| this.want(args[1], inner, want))
                    || self.condition(ir.arg(args[0], 0), false)
            }
            Head::For(_) => self.condition(ir.arg(args[0], 0), true) && self.want(args[1], inner, want),
            Head::Call(name) => {
                self.attempt(|this| this.call(*name, &args, inner, want))
                    && self.is_met(term, inner, want) != Some(false)
                    || self.by_value(term, inner, want)
            }
            _ => self.by_value(term, inner, want),
        }
    }

    /// A repair hopes for the best where it cannot tell.
    fn by_value(&mut self, term: Id, inner: &[Step], want: &Want) -> bool {
        self.is_met(term, inner, want).unwrap_or(self.is_repair)
    }

    fn call(&mut self, name: Function, args: &[Id], inner: &[Step], want: &Want) -> bool {
        let (holds, ir) = (want.holds(Some(&true.into())), self.ir);
        match (name, args) {
            (Function::Merge | Function::MergeOverwrite, _) if want.holds(None) => {
                self.all(args, inner, want)
            }
            (Function::Merge | Function::MergeOverwrite, _) => self.any(args, inner, want),
            (Function::Serves, &[api, _]) if holds => {
                self.value(api).map(|api| self.draft.apis.push(api)).is_some()
            }
            (Function::Contains | Function::HasPrefix | Function::HasSuffix, &[part, text]) => {
                self.value(part).is_some_and(|part| {
                    self.want(text, &[], &if holds { Want::Equal(part) } else { Want::Unequal(part) })
                })
            }
            (Function::Has, &[item, list]) if holds => match (ir.value(list), self.value(item)) {
                (Some(options), _) => options
                    .as_list()
                    .and_then(<[Node]>::first)
                    .is_some_and(|first| self.want(item, &[], &Want::Equal(first.clone()))),
                (None, item) => {
                    item.is_some_and(|item| self.want(list, &[], &Want::Equal(vec![item].into())))
                }
            },
            (Function::Gt | Function::Ge | Function::Lt | Function::Le, &[number, bound]) => {
                self.value(bound).and_then(|bound| bound.as_i64()).is_some_and(|bound| {
                    let step = if matches!(name, Function::Gt | Function::Ge) == holds { 1 } else { -1 };
                    let candidates = [bound, bound.saturating_add(step)];
                    let is_strict = matches!(name, Function::Gt | Function::Lt) == holds;
                    self.want(number, &[], &Want::Equal(candidates[usize::from(is_strict)].into()))
                })
            }
            (Function::Len, &[value]) => self.condition(value, !want.holds(Some(&0.into()))),
            (Function::Keys | Function::Values | Function::ToYaml | Function::ToJson, &[value])
                if inner.is_empty() =>
            {
                self.want(value, &[], want)
            }
            (
                Function::Join
                | Function::Trunc
                | Function::TrimSuffix
                | Function::TrimPrefix
                | Function::SplitList,
                &[_, value],
            ) => self.want(value, &[], want),
            (
                Function::Tpl
                | Function::TplYaml
                | Function::Render
                | Function::Reread
                | Function::Omit
                | Function::Pick
                | Function::Without
                | Function::Uniq
                | Function::Compact
                | Function::SortAlpha
                | Function::Int
                | Function::Float64
                | Function::Lower
                | Function::Upper
                | Function::Trim
                | Function::Quote
                | Function::B64enc,
                &[value, ..],
            ) => self.want(value, inner, want),
            _ => false,
        }
    }
}

/// What the inputs other than the values are in a rendering with `options`.
pub fn inputs(options: &cuechart_helm::RenderOptions) -> Inputs {
    let (release, version) = (&options.release, &options.capabilities.kube_version);
    let apis: Vec<Node> = options.capabilities.api_versions.iter().cloned().map(Node::from).collect();
    let release: [(&str, Node); 3] = [
        ("name", release.name.clone().into()),
        ("namespace", release.namespace.clone().into()),
        ("revision", i64::from(release.revision).into()),
    ];
    let cluster: [(&str, Node); 4] = [
        ("version", version.version.trim_start_matches('v').into()),
        ("major", version.major.to_string().into()),
        ("minor", version.minor.to_string().into()),
        ("apis", apis.into()),
    ];
    Inputs {
        values: Node::default(),
        release: Map::from_iter(release).into(),
        cluster: Map::from_iter(cluster).into(),
    }
}
