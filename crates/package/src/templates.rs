//! Go templates inside a package: text in users' values, and what the converter kept.

use std::sync::Arc;

use cuechart_data::{Code, Diagnostic, Map, Node, Value as Data, yaml};
use cuechart_helm::{Glob, NO_VALUE, Observations, RenderOptions, Runner, UserValues, library};
use cuechart_template::{Numbers, Value, syntax};

use crate::context::Context;
use crate::data::any_below;
use crate::{DEFINES, KEPT_TEMPLATES, Options, Package, kept_chart};

pub(crate) struct Templates<'a> {
    package: &'a Package,
    user: &'a UserValues,
    options: Options<'a>,
    pub context: Context<'a>,
    /// For functions alone.
    functions: Runner,
    /// With the named templates, which are parsed only when some text has an action.
    named: Option<Runner>,
    defined: Option<Arc<cuechart_template::Templates>>,
    /// What a chart that was kept whole depended on.
    of_chart: Observations,
}

fn has_action(value: &Data) -> bool {
    let is_template = |text: &str| text.contains("{{");
    value.as_str().is_some_and(is_template)
        || value.as_map().is_some_and(|map| map.keys().any(|key| is_template(key)))
}

impl<'a> Templates<'a> {
    pub fn new(package: &'a Package, user: &'a UserValues, options: Options<'a>) -> Templates<'a> {
        Templates {
            package,
            user,
            options,
            context: Context::new(package, user, options.render),
            functions: Runner::new(Arc::default(), options.render),
            named: None,
            defined: None,
            of_chart: Observations::default(),
        }
    }

    pub fn chart(&mut self, folder: &str) -> Result<Node, Diagnostic> {
        let (result, observations) = kept_chart::render(self.package, folder, self.user, self.options)
            .map_err(|errors| {
                errors
                    .into_iter()
                    .next()
                    .unwrap_or(Diagnostic::error(Code::InvalidChart, "the chart does not render"))
            })?;
        self.of_chart = observations;
        Ok(result)
    }

    pub fn functions(&mut self) -> &mut Runner {
        &mut self.functions
    }

    pub fn observations(&self) -> Observations {
        // Which parts of `cluster` the CUE read is not tracked, so the version is taken to matter.
        let mut all = Observations { read_kube_version: true, ..self.functions.observations() };
        for named in self.named.iter().map(Runner::observations).chain([self.of_chart.clone()]) {
            all.used_volatile |= named.used_volatile;
            all.asked_apis.extend(named.asked_apis);
            all.lookups.extend(named.lookups);
        }
        all
    }

    pub fn call(&mut self, name: &str, arguments: &[Node]) -> Result<Node, Diagnostic> {
        if let ("glob", [pattern, files]) = (name, arguments) {
            let (glob, mut files) =
                (pattern.as_str().and_then(Glob::new), files.as_map().cloned().unwrap_or_default());
            files.retain(|path, _| glob.as_ref().is_none_or(|glob| glob.matches(path)));
            return Ok(files.into());
        }
        // A time has no form as data, so it arrives as the text that an earlier call gave.
        let time = match name {
            "ago" | "unixEpoch" | "htmlDate" | "htmlDateInZone" => 0,
            "date" | "dateInZone" | "date_in_zone" | "dateModify" | "date_modify" => 1,
            // These show whether Go holds a number as a float, as it does all that come from files.
            "toToml" | "toYamlPretty" => {
                let mut values: Vec<Value> =
                    arguments.iter().map(|node| Value::from_node(node, &self.user.numbers())).collect();
                return Ok(self.functions.engine.call(name, &mut values)?.to_node()?);
            }
            "printf"
                if arguments
                    .first()
                    .and_then(|format| format.as_str())
                    .is_some_and(|format| format.ends_with(['e', 'f'])) =>
            {
                let mut values: Vec<Value> =
                    arguments.iter().map(|node| Value::from_node(node, &Numbers::Float)).collect();
                return Ok(self.functions.engine.call(name, &mut values)?.to_node()?);
            }
            _ => return self.functions.call(name, arguments),
        };
        let engine = &mut self.functions.engine;
        let mut values: Vec<Value> =
            arguments.iter().map(|node| Value::from_node(node, &Numbers::Int)).collect();
        if let Some(text @ Value::String(_)) = values.get_mut(time) {
            *text = engine
                .call("mustToDate", &mut ["2006-01-02T15:04:05.999999999Z07:00".into(), text.clone()])?;
        }
        Ok(engine.call(name, &mut values)?.to_node()?)
    }

    pub fn tpl(&mut self, text: &Node, context: &Node, known: &Node) -> Result<Node, Diagnostic> {
        let Some(source) = text.as_str().filter(|_| has_action(text)) else { return Ok(text.clone()) };
        match known.get(source) {
            Some(result) => Ok(result.clone()),
            None => self
                .run(source, context)
                .map(|result| Node::new(result, text.span))
                .map_err(|error| error.at(text.span)),
        }
    }

    pub fn tpl_yaml(&mut self, value: &Node, context: &Node, known: &Node) -> Result<Node, Diagnostic> {
        if !any_below(value, &has_action) {
            return Ok(value.clone());
        }
        let is_unknown =
            |inner: &Data| has_action(inner) && inner.as_str().is_none_or(|text| known.get(text).is_none());
        if !any_below(value, &is_unknown) {
            return Ok(substituted(value, known));
        }
        let text = self.run(&yaml::to_helm_string(value), context).map_err(|error| error.at(value.span))?;
        yaml::parse_text(&text).map_err(|error| error.at(value.span))
    }

    pub fn include(&mut self, name: &str, context: &Node) -> Result<Node, Diagnostic> {
        let (dot, mut text) = (self.context.dot(context)?, String::new());
        self.named()?.engine.run_named(name, &dot, &mut text)?;
        Ok(Data::from(text.replace(NO_VALUE, "")).into())
    }

    fn run(&mut self, text: &str, context: &Node) -> Result<String, Diagnostic> {
        let probes = self.context.probes(context);
        if !probes.is_empty() {
            let (templates, options) =
                (self.defined()?, RenderOptions { deterministic: true, ..self.options.render.clone() });
            let mut result = |dot: &Node| {
                Runner::new(Arc::clone(&templates), &options)
                    .run_text(text, &self.context.dot(dot).ok()?)
                    .ok()
            };
            let plain = result(context);
            if plain.is_some() && probes.iter().any(|probe| result(probe) != plain) {
                let message = "this text reads a value that the chart's templates changed, which the package cannot show it";
                return Err(Diagnostic::error(Code::InvalidValues, message)
                    .with_help("write the result here, in place of the template"));
            }
        }
        let dot = self.context.dot(context)?;
        self.named()?.run_text(text, &dot)
    }

    fn named(&mut self) -> Result<&mut Runner, Diagnostic> {
        let runner = match self.named.take() {
            Some(runner) => runner,
            None => Runner::new(self.defined()?, self.options.render),
        };
        Ok(self.named.insert(runner))
    }

    fn defined(&mut self) -> Result<Arc<cuechart_template::Templates>, Diagnostic> {
        if let Some(templates) = &self.defined {
            return Ok(Arc::clone(templates));
        }
        let mut templates = cuechart_template::Templates::default();
        let stale = cuechart_data::SourceMap::new().add(crate::DEFINE_SUMS, self.package.stale_defines()?);
        for file in [self.package.file(DEFINES)?, Some(stale), self.package.file(KEPT_TEMPLATES)?]
            .into_iter()
            .flatten()
        {
            templates.add_defines(&syntax::parse_checked(&file.text, file.id, &|name| {
                library().get(name).is_some()
            })?);
        }
        Ok(Arc::clone(self.defined.insert(Arc::new(templates))))
    }
}

fn substituted(value: &Node, known: &Node) -> Node {
    let changed = match &value.value {
        Data::String(text) => return known.get(text).unwrap_or(value).clone(),
        Data::List(items) => items.iter().map(|item| substituted(item, known)).collect::<Vec<_>>().into(),
        Data::Map(map) => {
            map.iter().map(|(key, field)| (key.clone(), substituted(field, known))).collect::<Map>().into()
        }
        other => other.clone(),
    };
    Node { value: changed, span: value.span }
}
