//! The arms of the `if`s and `range`s that have been written, each with the conditions that lead to it.
//!
//! Lines still move after they are written, so a test stands between marks until its file is complete. A text of
//! the package cannot be taken for one, since control characters are always written as escapes.

use std::ops::Range;

use cuechart_term::Id;

use super::Writer;

pub const START: &str = "\u{1}";
pub const END: &str = "\u{2}";

/// One outcome of a test.
#[derive(Clone)]
pub struct Arm {
    /// The number in the test's marks.
    pub test: usize,
    pub holds: bool,
    /// What must hold, outermost first.
    pub conditions: Vec<Id>,
    pub refuses: bool,
}

impl Writer<'_> {
    /// Writes `keyword` and a test, and then the block for when that holds. Gives the test's number.
    pub(super) fn first_arm(
        &mut self,
        keyword: &str,
        test: impl std::fmt::Display,
        condition: Id,
        write: impl FnOnce(&mut Self),
    ) -> usize {
        let number = self.arms.len();
        self.action(format_args!("{keyword} {START}{number}{START}{test}{END}"));
        self.arm(number, true, condition, write);
        number
    }

    /// Writes a block that runs when `condition` holds.
    pub(super) fn arm(&mut self, test: usize, holds: bool, condition: Id, write: impl FnOnce(&mut Self)) {
        let mut conditions = self.body.arm.map_or_else(Vec::new, |outer| self.arms[outer].conditions.clone());
        conditions.push(condition);
        self.terms.budget.look(conditions.len());
        let outer = self.body.arm.replace(self.arms.len());
        self.arms.push(Arm { test, holds, conditions, refuses: false });
        write(self);
        self.body.arm = outer;
    }
}

/// The test on a line.
pub fn test_in(line: &str) -> Option<&str> {
    Some(line.rsplit_once(START)?.1.split_once(END)?.0)
}

/// Makes the test on a line stand for that on a `copy` of it too.
pub fn add_tests(line: &mut String, copy: &str) {
    if let (Some(at), Some(numbers)) = (line.rfind(START), copy.split(START).nth(1)) {
        line.insert_str(at, &format!(",{numbers}"));
    }
}

pub fn without_marks(text: &str) -> String {
    text.split(START).step_by(2).flat_map(|part| part.split(END)).collect()
}

/// A template without its marks, and where the test of each number stands in it.
pub fn unmarked(text: &str) -> (String, Vec<(usize, Range<usize>)>) {
    let (mut plain, mut tests, mut rest) = (String::new(), Vec::new(), text);
    while let Some((before, after)) = rest.split_once(START)
        && let Some((numbers, after)) = after.split_once(START)
        && let Some((test, after)) = after.split_once(END)
    {
        plain.push_str(before);
        let numbers = numbers.split(',').filter_map(|number| number.parse().ok());
        tests.extend(numbers.map(|number| (number, plain.len()..plain.len() + test.len())));
        plain.push_str(test);
        rest = after;
    }
    (plain + rest, tests)
}
