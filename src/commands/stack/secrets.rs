//! Reading a stack's secrets, and hiding each from all that is printed afterwards.

use std::cell::RefCell;
use std::process::{Command, Stdio};

use cuechart::stack::{Missing, Program, read_secret, without_last_break};
use cuechart_data::{Code, Diagnostic};

use crate::redact;

/// A stack may be loaded twice, and a program that asks for a touch or a password should not ask again.
#[derive(Default)]
pub struct Secrets(RefCell<Vec<(Program, String)>>);

impl Secrets {
    /// From its variable, its file or its program, whichever has it first.
    pub fn read(&self, missing: &Missing<'_>) -> Result<Option<String>, Diagnostic> {
        let text = match (read_secret(missing, |name| std::env::var(name).ok())?, missing) {
            (None, Missing::Secret { program: Some(program), .. }) => Some(self.output(program)?),
            (text, _) => text,
        };
        redact::hide(text.as_slice());
        Ok(text)
    }

    fn output(&self, program: &Program) -> Result<String, Diagnostic> {
        if let Some((_, text)) = self.0.borrow().iter().find(|(known, _)| known == program) {
            return Ok(text.clone());
        }
        run(program).inspect(|text| self.0.borrow_mut().push((program.clone(), text.clone())))
    }
}

/// The program has the terminal, for its questions and its errors.
fn run(Program { words, folder }: &Program) -> Result<String, Diagnostic> {
    let name = words.first().map_or("", String::as_str);
    let failure = |cause: &dyn std::fmt::Display| {
        Diagnostic::error(Code::MissingSecret, format!("{name} gives no secret: {cause}"))
    };
    let folder =
        std::path::absolute(std::path::Path::new(".").join(folder)).map_err(|error| failure(&error))?;
    let mut command = Command::new(if name.contains('/') { folder.join(name) } else { name.into() });
    command.args(words.iter().skip(1)).current_dir(folder).stdin(Stdio::inherit()).stderr(Stdio::inherit());
    let output = command.output().map_err(|error| failure(&error))?;
    if !output.status.success() {
        return Err(failure(&output.status));
    }
    let text = String::from_utf8(output.stdout).map_err(|_| failure(&"its output is not UTF-8"))?;
    Ok(without_last_break(&text).into())
}
