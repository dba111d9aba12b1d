//! The types of the tasks.

#![expect(dead_code, reason = "only the answers are scored")]

use serde::Deserialize;
use std::collections::BTreeMap;
use structout::Structured;

macro_rules! types {
    ($($item:item)*) => { $(#[derive(Deserialize, Structured)] $item)* };
}

types! {
    /// An actor and the films they appeared in.
    pub struct Actor { name: String, #[structured(len = 1..=5)] movies: Vec<String> }
    pub struct Person { name: String, #[structured(range = 0..=130)] age: u8, city: Option<String> }
    pub struct Order { #[structured(pattern = "^[A-Z]-[0-9]{1,6}$")] id: String, product: String, quantity: u32, price: f64 }
    pub struct Meeting { topic: String, #[structured(format = "date")] date: String, online: bool }
    pub struct Book { title: String, author: Author, year: u16 }
    pub struct Author { name: String, country: String }
    pub struct Scores { scores: BTreeMap<String, u8> }
    pub struct Ingredient { name: String, grams: u16 }
    pub struct Cities(#[structured(len = ..=6)] Vec<String>);
    pub struct Recipe(#[structured(len = 1..=4)] Vec<Ingredient>);
    #[serde(rename_all = "lowercase")]
    pub enum Sentiment { Positive, Negative }
    #[serde(tag = "command", rename_all = "lowercase")]
    pub enum Command { Call { person: String }, Timer { minutes: u16 }, Stop }
}
