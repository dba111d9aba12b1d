//! The rules that a caller adds to a type's own.

use crate::BoxFuture;
use crate::report::Violation;
use std::marker::PhantomData;

type Immediate<'a, T> = Box<dyn Fn(&T) -> Result<(), String> + Send + Sync + 'a>;

/// An async check that has been given its value, and no longer needs it.
type Pending<'a> = BoxFuture<'a, Vec<Violation>>;

pub(crate) struct Checks<'a, T> {
    immediate: Vec<Immediate<'a, T>>,
    awaited: Vec<Box<dyn Awaited<T> + 'a>>,
}

/// A boxed closure would name `'a` in what it returns, and a call could then not be lent for less.
trait Awaited<T>: Send + Sync {
    fn start(&self, value: &T) -> Pending<'_>;
}

struct Rule<R, F>(R, PhantomData<fn() -> F>);

impl<T, R, F> Awaited<T> for Rule<R, F>
where
    R: Fn(&T) -> F + Send + Sync,
    F: Future<Output = Vec<Violation>> + Send,
{
    fn start(&self, value: &T) -> Pending<'_> {
        Box::pin((self.0)(value))
    }
}

impl<T> Default for Checks<'_, T> {
    fn default() -> Self {
        Self {
            immediate: Vec::new(),
            awaited: Vec::new(),
        }
    }
}

impl<'a, T> Checks<'a, T> {
    pub fn add(&mut self, rule: impl Fn(&T) -> Result<(), String> + Send + Sync + 'a) {
        self.immediate.push(Box::new(rule));
    }

    pub fn add_async<F>(&mut self, rule: impl Fn(&T) -> F + Send + Sync + 'a)
    where
        F: Future<Output = Vec<Violation>> + Send + 'a,
    {
        self.awaited.push(Box::new(Rule(rule, PhantomData)));
    }

    pub fn has_async(&self) -> bool {
        !self.awaited.is_empty()
    }

    pub(crate) fn faults(&self, value: &T) -> impl Iterator<Item = Violation> {
        let messages = self.immediate.iter().filter_map(|check| check(value).err());
        messages.map(|message| Violation::new("", message))
    }

    pub(crate) fn start(&self, value: &T) -> Vec<Pending<'_>> {
        self.awaited
            .iter()
            .map(|check| check.start(value))
            .collect()
    }
}
