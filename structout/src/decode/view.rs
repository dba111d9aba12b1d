//! An object that several types share.

use super::names::{Spelling, declares};
use crate::shape::Shape;
use std::cell::{Cell, RefCell};

/// The state of an object that several types may share, through flattening or a tag.
#[derive(Clone, Default)]
pub(super) struct View {
    /// The keys that no field has taken yet.
    pub unclaimed: RefCell<Vec<u32>>,
    /// The types that will take keys later.
    pub waiting: RefCell<Vec<&'static Shape>>,
    /// Whether a declared field is absent, so that an unknown key may be that field, misnamed.
    pub lacks_field: Cell<bool>,
    pub denies_unknown: Cell<bool>,
    /// Whether the binding itself has found a fault.
    pub is_faulty: Cell<bool>,
}

impl View {
    /// Whether a type that comes later has exactly this key.
    pub fn is_reserved(&self, key: &str) -> bool {
        self.waiting
            .borrow()
            .iter()
            .any(|shape| declares(shape, key, Spelling::Exact))
    }

    /// Runs `body` while `shapes` wait for their keys.
    pub fn before<T>(
        &self,
        shapes: impl Iterator<Item = &'static Shape>,
        body: impl FnOnce() -> T,
    ) -> T {
        let len = self.waiting.borrow().len();
        self.waiting.borrow_mut().extend(shapes);
        let outcome = body();
        self.waiting.borrow_mut().truncate(len);
        outcome
    }
}
