//! A chart's subcharts, as instances of their packages.

use cuechart_cue::syntax::{Clause, Decl, Expr, Layout};
use cuechart_data::Str;
use cuechart_term::{Id, Input};

use super::files::{Package, field, instance, passed};
use super::{Module, Printer, data_label, library, tidy};
use crate::names::{camel_case, package_name, unique};

impl Printer<'_> {
    /// Instantiates each subchart, and gives the types of their values.
    pub(super) fn subcharts(
        &mut self,
        module: &Module<'_>,
        conditions: &[(Str, Id)],
        package: &mut Package,
    ) -> Vec<(Str, Expr)> {
        let mut types = Vec::new();
        for (subchart, (_, condition)) in
            self.unit.subcharts.iter().filter(|unit| !unit.is_library()).zip(conditions)
        {
            let alias = unique(&format!("{}Chart", camel_case(&subchart.name)), |name| {
                package.imports.iter().any(|(taken, _)| taken == name)
            });
            let folder = subchart.folder();
            package.imports.push((
                alias.clone(),
                format!("{}/{}:{}", module.path, folder.trim_end_matches('/'), package_name(&subchart.path)),
            ));
            types.push((subchart.name.clone(), Expr::ident(alias.as_str()).dot("#Values")));

            let values = || Expr::ident("values");
            let own = library(
                "Subchart",
                vec![("own", values().select(&subchart.name)), ("global", Expr::ident("inherited"))],
            );
            if types.len() == 1 {
                let (all, defaults) = (self.ir.input(Input::Values), self.ir.input(Input::Defaults));
                let mut global = self.ir.field(all, "global");
                if self.ir.shape(global).is_some_and(|shape| self.shapes[shape].default.as_map().is_some()) {
                    let defaults = self.ir.field(defaults, "global");
                    global = self.ir.call(cuechart_term::Function::Prune, &[global, defaults]);
                }
                let (_, global) = self.in_body(&[global], &[], |this| this.expression(global));
                package.add("subcharts", [Decl::binding("inherited", global)]);
            }
            let mut fields = vec![Decl::field(data_label("values"), own)];
            fields.extend(passed(&["release", "cluster"]));
            let name = format!("{alias}Instance");
            let key = format!("charts/{}", subchart.name);
            let (lets, clauses) = self.in_body(&[*condition], &[], |this| {
                if this.ir.as_bool(*condition) == Some(true) { Vec::new() } else { this.clauses(*condition) }
            });
            let part = |part: &str, clauses: &[Clause]| {
                let member = Decl::field(data_label(key.as_str()), Expr::ident(name.as_str()).dot(part));
                let member = if clauses.is_empty() {
                    member
                } else {
                    Decl::comprehension(clauses.to_vec(), tidy::block(Expr::structure(vec![member])))
                };
                field(
                    part,
                    tidy::embed(lets.clone(), Expr::structure(vec![member])).with_layout(Layout::Block),
                )
            };
            package.add(
                "subcharts",
                [
                    Decl::binding(name.as_str(), instance(&alias, fields)).after_blank(),
                    part("objects", &clauses),
                ],
            );
            if subchart.walk().iter().any(|unit| unit.tree.chart.crds().next().is_some()) {
                package.add("subcharts", [part("crds", &clauses)]);
            }
        }
        types
    }
}
