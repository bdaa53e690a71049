//! A bound on the work of a jq filter, which runs in the worker where no limit of the sandbox reaches.
//!
//! jaq has no way to be interrupted, but it asks for its table of terms at each step.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use jaq_core::Lut;
use jaq_core::data::{DataT, HasLut};
use jaq_json::Val;

pub const MOST_STEPS: u32 = 1_000_000;
/// Half of what a new thread gets.
const MOST_STACK_BYTES: usize = 1 << 20;

/// Makes jaq run with a [`Tank`].
pub struct Metered;

impl DataT for Metered {
    type V<'a> = Val;
    type Data<'a> = &'a Tank<'a>;
}

pub struct Tank<'a> {
    lut: &'a Lut<Metered>,
    steps: Cell<u32>,
    stack_start: usize,
}

struct RanDry;

impl<'a> Tank<'a> {
    pub fn new(lut: &'a Lut<Metered>) -> Self {
        Self { lut, steps: Cell::new(0), stack_start: stack_position() }
    }
}

impl<'a> HasLut<'a, Metered> for &'a Tank<'a> {
    fn lut(&self) -> &'a Lut<Metered> {
        self.steps.update(|steps| steps + 1);
        let stack = self.stack_start.abs_diff(stack_position());
        if self.steps.get() > MOST_STEPS || stack > MOST_STACK_BYTES {
            // Unlike a panic this prints nothing, and jq's `try` cannot catch it.
            resume_unwind(Box::new(RanDry));
        }
        self.lut
    }
}

/// `None` if a tank ran dry.
pub fn unless_dry<T>(work: impl FnOnce() -> T) -> Option<T> {
    match catch_unwind(AssertUnwindSafe(work)) {
        Ok(result) => Some(result),
        Err(cause) if cause.is::<RanDry>() => None,
        Err(cause) => resume_unwind(cause),
    }
}

fn stack_position() -> usize {
    let marker = 0_u8;
    std::ptr::from_ref(std::hint::black_box(&marker)).addr()
}
