//! Runs the `helm` library's functions for one rendering.

use std::cell::RefCell;

use cuechart_data::{Diagnostic, Node, Str, Value, json};
use cuechart_helm::{Observations, UserValues};
use rustc_hash::FxHashMap;

use crate::helm_view::Difference;
use crate::templates::Templates;
use crate::{HELM_LIBRARY, Options, Package, normalise_numbers, twins};

pub(crate) struct Natives<'a> {
    templates: RefCell<Templates<'a>>,
    /// The results of calls that may differ from one time to the next, by their arguments.
    drawn: RefCell<FxHashMap<String, Node>>,
    asked_apis: RefCell<Vec<Str>>,
}

impl<'a> Natives<'a> {
    pub fn new(package: &'a Package, user: &'a UserValues, options: Options<'a>) -> Natives<'a> {
        Natives {
            templates: RefCell::new(Templates::new(package, user, options)),
            drawn: RefCell::default(),
            asked_apis: RefCell::default(),
        }
    }

    /// Lets templates see the values as Helm would hold them.
    pub fn set_differences(&self, differences: Vec<Difference>, is_exact: bool) {
        let context = &mut self.templates.borrow_mut().context;
        (context.differences, context.is_exact) = (differences, is_exact);
    }

    /// Tells templates whose objects are being made.
    pub fn enter(&self, file: Str) {
        self.templates.borrow_mut().context.file = file;
    }

    pub fn observations(&self) -> Observations {
        let mut observations = self.templates.borrow().observations();
        observations.asked_apis.extend(self.asked_apis.borrow().iter().cloned());
        observations
    }

    /// CUE may evaluate one expression several times, and a password must not change in between.
    fn once(
        &self,
        arguments: &[Node],
        call: impl FnOnce() -> Result<Node, Diagnostic>,
    ) -> Result<Node, Diagnostic> {
        let key = json::to_string(&Value::from(arguments.to_vec()));
        if let Some(known) = self.drawn.borrow().get(&key) {
            return Ok(known.clone());
        }
        call().inspect(|result| drop(self.drawn.borrow_mut().insert(key, result.clone())))
    }
}

impl cuechart_cue::Natives for Natives<'_> {
    fn call(&self, package: &str, function: &str, arguments: &[Node]) -> Option<Result<Node, Diagnostic>> {
        if package != HELM_LIBRARY {
            return None;
        }
        let mut templates = self.templates.borrow_mut();
        let result = match (function, arguments) {
            ("Tpl", [text, context, known]) => templates.tpl(text, context, known),
            ("Render", [text, context, known]) if text.as_str().is_some() => templates
                .tpl(text, context, known)
                .and_then(|result| twins::parse(result.as_str().unwrap_or_default(), text)),
            ("TplYaml" | "Render", [value, context, known]) => templates.tpl_yaml(value, context, known),
            ("Serves", [api, apis]) => {
                self.asked_apis.borrow_mut().push(api.as_str()?.into());
                Ok(Value::Bool(apis.as_list()?.contains(api)).into())
            }
            ("Include", [name, context]) => templates.include(name.as_str()?, context),
            ("Chart", [folder]) => self.once(arguments, || templates.chart(folder.as_str().unwrap_or(""))),
            ("KindOf", [number]) if templates.context.is_from_flag(number) => Ok("int64".into()),
            ("Native", [name, values, _]) => {
                let values: Vec<Node> = values.as_list()?.to_vec();
                let name = name.as_str()?;
                self.once(arguments, || templates.call(name, &values))
            }
            _ => twins::call(templates.functions(), function, arguments)?,
        };
        Some(result.map(|mut node| {
            if matches!(
                function,
                "Native" | "TplYaml" | "Render" | "Scalar" | "Parse" | "ParseAll" | "Float64"
            ) || function.starts_with("From")
            {
                normalise_numbers(&mut node);
            }
            node
        }))
    }
}
