//! The several spellings that one argument may have.

use std::time::Duration;

use predicates::Predicate;
use predicates::ord::{EqPredicate, eq};

use super::options::Faults;
use crate::Result;
use crate::trace::{Fault, StandIn, parse_duration};

/// A value, or the text that the command line takes for it.
///
/// ```
/// # use std::time::Duration;
/// # use stepdrill::{Fault, IntoValue};
/// let faults: Vec<Fault> = "28,ok".into_value()?;
/// assert_eq!(faults, [Fault::Exit(28), Fault::Ok]);
/// let time: Duration = "1m30s".into_value()?;
/// assert_eq!(time.as_secs(), 90);
/// # Ok::<(), stepdrill::Error>(())
/// ```
pub trait IntoValue<T> {
    /// The value, or why the text is not one.
    fn into_value(self) -> Result<T>;
}

impl<T> IntoValue<T> for T {
    fn into_value(self) -> Result<T> {
        Ok(self)
    }
}

impl IntoValue<Duration> for &str {
    fn into_value(self) -> Result<Duration> {
        parse_duration(self)
    }
}

impl IntoValue<StandIn> for &str {
    fn into_value(self) -> Result<StandIn> {
        self.parse()
    }
}

impl IntoValue<Vec<Fault>> for &str {
    fn into_value(self) -> Result<Vec<Fault>> {
        self.parse().map(|Faults(faults)| faults)
    }
}

impl IntoValue<Vec<Fault>> for Fault {
    fn into_value(self) -> Result<Vec<Fault>> {
        Ok(vec![self])
    }
}

impl<const N: usize> IntoValue<Vec<Fault>> for [Fault; N] {
    fn into_value(self) -> Result<Vec<Fault>> {
        Ok(self.into())
    }
}

/// A predicate, or a plain value that stands for being equal to it.
///
/// ```
/// # use stepdrill::{Drill, predicates::ord::le};
/// # let trace = Drill::open("workflows-under-test/retry-dies-early/fixed.yml")?
/// #     .step("trigger").fail("curl", "hang").run()?;
/// trace.assert().calls("curl", 2).calls("curl", le(3));
/// # Ok::<(), stepdrill::Error>(())
/// ```
pub trait IntoPredicate<T: ?Sized, P: Predicate<T>> {
    /// The predicate.
    fn into_predicate(self) -> P;
}

impl<T: ?Sized, P: Predicate<T>> IntoPredicate<T, P> for P {
    fn into_predicate(self) -> P {
        self
    }
}

impl IntoPredicate<i32, EqPredicate<i32>> for i32 {
    fn into_predicate(self) -> EqPredicate<i32> {
        eq(self)
    }
}

impl IntoPredicate<usize, EqPredicate<usize>> for usize {
    fn into_predicate(self) -> EqPredicate<usize> {
        eq(self)
    }
}

impl IntoPredicate<str, EqPredicate<String>> for &str {
    fn into_predicate(self) -> EqPredicate<String> {
        eq(self.to_owned())
    }
}
