//! Functions by name, and the check of their arguments that Go's reflection makes.

use rustc_hash::FxHashMap;

use crate::{Dict, Engine, Result, Value, bail, types};

/// A function that templates can call.
#[derive(Clone, Copy, Debug)]
pub struct Function {
    names: &'static str,
    parameters: &'static str,
    pub(crate) run: fn(&mut Engine, &[Value]) -> Result<Value>,
    /// Whether two calls with the same arguments may differ: randomness, the clock, the cluster.
    pub is_volatile: bool,
    /// Whether that is because of randomness.
    pub(crate) is_random: bool,
    /// How many times as much work it is as a function that copies its arguments.
    pub(crate) cost: usize,
}

/// Declares a function under one or more `names`, separated by spaces.
///
/// `parameters` has a letter for each: `s` string, `i` int, `f` float64, `b` bool, `m` a
/// `map[string]any`, `a` anything. A final `*` lets the last one come any number of times. `run`
/// only sees arguments that fit.
pub const fn function(
    names: &'static str,
    parameters: &'static str,
    run: fn(&mut Engine, &[Value]) -> Result<Value>,
) -> Function {
    Function { names, parameters, run, is_volatile: false, is_random: false, cost: 1 }
}

impl Function {
    /// Marks the function as [volatile](Function::is_volatile).
    pub const fn volatile(self) -> Function {
        Function { is_volatile: true, ..self }
    }

    /// Says how many times as much work it is as a function that copies its arguments.
    pub const fn costing(self, cost: usize) -> Function {
        Function { cost, ..self }
    }

    /// Marks the function as volatile by its randomness.
    pub(crate) const fn random(self) -> Function {
        Function { is_random: true, ..self.volatile() }
    }

    /// The letter of the parameter at `index`.
    pub(crate) fn parameter(&self, index: usize) -> u8 {
        match self.parameters.as_bytes() {
            [fixed @ .., last, b'*'] => *fixed.get(index).unwrap_or(last),
            fixed => *fixed.get(index).unwrap_or(&b'a'),
        }
    }

    pub(crate) fn check(&self, name: &str, arguments: &mut [Value]) -> Result<()> {
        let (declared, given) = (self.parameters.len(), arguments.len());
        if self.parameters.ends_with('*') {
            if given < declared - 2 {
                bail!("`{name}` takes at least {} arguments, but got {given}", declared - 2);
            }
        } else if given != declared {
            bail!("`{name}` takes {declared} arguments, but got {given}");
        }
        for (index, argument) in arguments.iter_mut().enumerate() {
            let wanted = match (self.parameter(index), &mut *argument) {
                (b'a', _)
                | (b's', Value::String(_))
                | (b'i', Value::Int(_))
                | (b'f', Value::Float(_))
                | (b'b', Value::Bool(_)) => continue,
                (b'm', Value::Missing) => {
                    *argument = Dict::new().with_type(&types::NIL_DICT).into();
                    continue;
                }
                (b'm', Value::Dict(dict)) if !std::ptr::eq(dict.go_type, &types::STRING_DICT) => {
                    if dict.go_type.methods.is_some() {
                        dict.go_type = &types::DICT;
                    }
                    continue;
                }
                (b's', _) => "a string",
                (b'i', _) => "an int",
                (b'f', _) => "a float64",
                (b'b', _) => "a bool",
                _ => "a map of any values",
            };
            bail!("argument {} of `{name}` must be {wanted}, but is {}", index + 1, argument.describe());
        }
        Ok(())
    }
}

/// The functions that an [`Engine`] offers.
#[derive(Debug, Default)]
pub struct Library {
    functions: FxHashMap<&'static str, &'static Function>,
}

impl Library {
    /// Go's built-in functions alone.
    pub fn go() -> Library {
        const NAMES: &str =
            "and or not len index print printf println html js urlquery call eq ne lt le gt ge";
        let mut library = Library::sprig();
        library.functions.retain(|name, _| NAMES.split(' ').any(|own| own == *name));
        library.add(crate::functions::GO_SLICE);
        library
    }

    /// Go's built-in functions and Sprig, without the two that read the environment.
    pub fn sprig() -> Library {
        let mut library = Library::default();
        library.functions.reserve(300);
        crate::functions::ALL.iter().for_each(|functions| library.add(functions));
        library
    }

    /// Adds functions, replacing any of the same name.
    pub fn add(&mut self, functions: &'static [Function]) {
        for function in functions {
            self.functions.extend(function.names.split(' ').map(|name| (name, function)));
        }
    }

    /// The function called `name`.
    pub fn get(&self, name: &str) -> Option<&'static Function> {
        self.functions.get(name).copied()
    }

    /// Every name, in no order.
    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        self.functions.keys().copied()
    }
}
