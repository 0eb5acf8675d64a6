//! Finds the mistakes that lazy evaluation passes over: those in code that one result does not need.

use std::rc::Rc;

use cuechart_data::{Code, Diagnostics};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::syntax::DeclKind;
use crate::{Arena, Package, Program, Session};

impl Program {
    /// What is wrong with `main` whatever the top-level fields `inputs` are given: bad syntax and unknown names
    /// anywhere in it and in the module's packages that it imports, and conflicts in its fields that read no input.
    pub fn vet(&self, main: &Rc<Package>, inputs: &[&str]) -> Diagnostics {
        let arena = Arena::new();
        let session = Session::new(self, &arena);
        let (mut found, mut waiting, mut seen) =
            (Diagnostics::default(), vec![main.clone()], FxHashSet::default());
        while let Some(package) = waiting.pop() {
            if !seen.insert(package.number) {
                continue;
            }
            found.extend(session.root_of(&package).err().into_iter().flatten());
            for import in package.imports() {
                // Libraries are large, and their authors vet them.
                let folders = self.locate(&import.path, import.span).unwrap_or_default();
                if folders.iter().all(|folder| !folder.starts_with("cue.mod/")) {
                    match self.import(&import.path, import.span) {
                        Ok(imported) => waiting.push(imported),
                        Err(errors) => found.extend(errors),
                    }
                }
            }
        }
        found.extend(session.compile_deferred());
        if let (true, Ok(root)) = (found.is_empty(), session.instantiate(main)) {
            let fields = constant_fields(main, inputs).into_iter().filter_map(|name| root.get(name));
            let errors = fields.filter_map(|field| field.validate().err()).flatten();
            for error in errors.filter(|error| matches!(error.code, Code::CueConflict | Code::CueNotAllowed))
            {
                if !found.contains(&error) {
                    found.push(error);
                }
            }
        }
        found
    }
}

/// The top-level names that do not lead to one of `inputs`. Any word of a declaration counts as a reference.
fn constant_fields<'p>(package: &'p Package, inputs: &[&'p str]) -> Vec<&'p str> {
    let (mut names, mut readers) = (Vec::new(), FxHashMap::<&str, Vec<&str>>::default());
    let mut changing = inputs.to_vec();
    for file in &package.files {
        for decl in &file.syntax.decls {
            let text = &file.source.text[decl.span.range()];
            let words = text.split(|c: char| !c.is_alphanumeric() && !"_#$".contains(c));
            let name = match &decl.kind {
                DeclKind::Field(field) if field.alias.is_none() => field.label.name(),
                DeclKind::Let(name, _) => Some(&name.name),
                DeclKind::Comment | DeclKind::Attribute(_) => continue,
                _ => None,
            };
            match name {
                Some(name) => {
                    names.push(name.as_str());
                    FxHashSet::from_iter(words)
                        .into_iter()
                        .for_each(|word| readers.entry(word).or_default().push(name));
                }
                // A comprehension may add to any field that it names.
                None => changing.extend(words),
            }
        }
    }
    let mut excluded = FxHashSet::default();
    while let Some(name) = changing.pop() {
        if excluded.insert(name) {
            changing.extend(readers.remove(name).unwrap_or_default());
        }
    }
    names.retain(|name| excluded.insert(name));
    names
}
