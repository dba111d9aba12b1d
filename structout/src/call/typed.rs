//! The part of a call that knows its type. Nothing else is compiled for each type.

use super::response::Response;
use crate::answer::Syntax;
use crate::chat::{Error, ErrorKind};
use crate::constraint::Checks;
use crate::converter::{CheckResults, Converter, ErasedConverter, ValueSlot};
use crate::decode::{Decoded, Input};
use crate::report::{ParseError, Repair};
use crate::scope::ParseOptions;
use crate::sync::lock;
use crate::value::Answer;
use send_wrapper::SendWrapper;
use std::borrow::Cow;
use std::cell::OnceCell;
use std::sync::Mutex;

/// A converter with the call's checks. The driver and the caller's future or stream share it.
pub(crate) struct TypedConverter<'a, C: Converter> {
    converter: C,
    checks: Checks<'a, C::Output>,
    /// The value on its way from the driver to the caller. It is put here and taken out within one poll,
    /// and so on one thread, which keeps a call `Send` whatever its type is.
    handed_over: Mutex<Option<SendWrapper<C::Output>>>,
}

impl<'a, C: Converter> TypedConverter<'a, C> {
    pub fn new(converter: C, checks: Checks<'a, C::Output>) -> Self {
        Self {
            converter,
            checks,
            handed_over: Mutex::new(None),
        }
    }

    pub fn converter(&self) -> &C {
        &self.converter
    }

    /// The value of the call that has just ended well.
    pub fn take_value(&self) -> Result<C::Output, Error> {
        match lock(&self.handed_over).take() {
            Some(value) => Ok(value.take()),
            None => Err(no_value()),
        }
    }

    /// Puts the value into the response of the call that has just ended.
    pub fn complete(
        &self,
        outcome: Result<Response<()>, Error>,
    ) -> Result<Response<C::Output>, Error> {
        Ok(outcome?.with_value(self.take_value()?))
    }
}

fn no_value() -> Error {
    Error::new(
        ErrorKind::Invalid,
        "the converter gave no value for a valid reply",
    )
}

impl<C: Converter> ErasedConverter for TypedConverter<'_, C> {
    fn format(&self) -> Cow<'_, str> {
        self.converter.format()
    }

    fn schema(&self) -> Option<&str> {
        self.converter.schema()
    }

    fn syntax(&self) -> Option<&dyn Syntax> {
        Some(self.converter.inner()?.0.syntax())
    }

    fn new_slot(&self) -> Box<dyn ValueSlot<'_> + '_> {
        Box::new(TypedSlot {
            owner: self,
            value: OnceCell::new(),
        })
    }
}

struct TypedSlot<'c, C: Converter> {
    owner: &'c TypedConverter<'c, C>,
    value: OnceCell<C::Output>,
}

impl<'c, C: Converter> ValueSlot<'c> for TypedSlot<'c, C> {
    fn decode(&self, input: Input<'_>) -> Decoded<()> {
        let Some(inner) = self.owner.converter.inner() else {
            return Err(input.reject("the converter only reads text"));
        };
        _ = self.value.set(inner.0.decode(input)?);
        Ok(())
    }

    fn parse(&self, text: &str, options: &ParseOptions) -> Result<Vec<Repair>, ParseError> {
        let parsed = self.owner.converter.parse(text, options)?;
        _ = self.value.set(parsed.value);
        Ok(parsed.repairs)
    }

    fn clear(&mut self) {
        self.value = OnceCell::new();
    }

    fn has_only_undeclared_keys(&self) -> bool {
        match (self.owner.converter.inner(), self.value.get()) {
            (Some(inner), Some(value)) => inner.0.has_only_undeclared_keys(value),
            _ => false,
        }
    }

    fn check(&self, _: Option<&Answer>, results: &mut CheckResults<'c>) {
        if let Some(value) = self.value.get() {
            self.owner.checks.run(value, results);
        }
    }

    fn hand_over(&mut self) {
        if let Some(value) = self.value.take() {
            *lock(&self.owner.handed_over) = Some(SendWrapper::new(value));
        }
    }
}
