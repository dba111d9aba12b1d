//! One type for each kind of type and each attribute.

use serde::{Deserialize, Deserializer};
use serde_json::Value;
use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, LinkedList, VecDeque};
use std::marker::PhantomData;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::num::{NonZeroI8, NonZeroU16, Saturating, Wrapping};
use std::ops;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;
use structout::Structured;

macro_rules! types {
    ($($item:item)*) => { $(#[derive(Debug, PartialEq, Deserialize, Structured)] $item)* };
}

type Maybe<T> = Option<T>;
const LIMIT: u8 = 7;
const RATE: f32 = 0.1;

types! {
    pub struct Integers { a: u8, b: i8, c: u16, d: i16, e: u32, f: i32, g: u64, h: i64, i: usize, j: isize, k: u128, l: i128 }
    pub struct Scalars { a: NonZeroU16, b: NonZeroI8, c: f64, d: bool, e: char, f: String, g: PathBuf, h: () }
    pub struct Addresses { any: IpAddr, four: Ipv4Addr, six: Ipv6Addr }
    pub struct Sockets { any: std::net::SocketAddr, four: std::net::SocketAddrV4, six: std::net::SocketAddrV6 }
    pub struct Times { span: std::time::Duration, at: std::time::SystemTime }
    pub struct Results { a: Result<u8, String>, b: Result<Point, Option<bool>> }
    pub struct Ranges { a: ops::Range<u8>, b: ops::RangeInclusive<i8>, c: ops::RangeFrom<bool>, d: ops::RangeTo<char>, e: ops::Bound<u8> }
    pub struct Thin { #[structured(range = 1..)] a: Wrapping<u8>, b: Saturating<i8>, c: std::cmp::Reverse<Option<String>>, d: Rc<std::path::Path> }
    pub struct OfSystem { a: std::ffi::CString, b: Box<std::ffi::CStr>, c: std::ffi::OsString }
    #[serde(rename_all = "lowercase")]
    pub enum Open { Idle, Sky, Level(u8), #[serde(untagged)] Number(i8), #[serde(untagged)] Other(String) }
    #[serde(tag = "kind")]
    pub enum OpenTagged { Unit, At(Point), Size { cm: u8 }, #[serde(untagged)] Pair((u8, bool)), #[serde(untagged)] Named { name: String } }
    pub enum OpenTree<T> { Leaf(T), #[serde(untagged)] Many(Vec<OpenTree<T>>) }
    pub struct Pointers<'a> { a: Box<u8>, b: Rc<str>, c: Arc<Vec<bool>>, d: Cow<'a, str>, e: Box<[u8]>, f: Box<Option<u8>> }
    pub struct Options { a: Maybe<u8>, b: Option<Option<String>>, c: Vec<Option<bool>>, d: bool }
    pub struct Sequences { a: VecDeque<u8>, b: LinkedList<bool>, c: [u8; 2], d: [String; 0], e: (u8, String), f: ((bool,), Vec<u8>) }
    pub struct Sets { a: BTreeSet<u8>, b: HashSet<String>, c: indexmap::IndexSet<bool> }
    pub struct Maps { a: HashMap<String, u8>, b: BTreeMap<i8, bool>, c: BTreeMap<Colour, Point>, d: indexmap::IndexMap<u64, String> }
    pub struct Free { any: Value, object: serde_json::Map<String, Value> }
    pub struct Foreign {
        a: chrono::NaiveDate, b: chrono::DateTime<chrono::Utc>, c: chrono::DateTime<chrono::FixedOffset>,
        d: chrono::NaiveDateTime, e: chrono::NaiveTime, f: jiff::Timestamp, g: jiff::civil::Date, h: jiff::civil::DateTime,
        i: jiff::civil::Time, j: time::Date, k: uuid::Uuid, l: url::Url,
    }

    /// A place on the grid.
    pub struct Point { x: i8, y: i8 }
    pub struct Unit;
    pub struct Empty {}
    pub struct Meters(#[structured(range = 0..=100)] u8);
    pub struct Pair(u8, #[serde(skip)] bool, Option<String>);
    #[structured(len = 1..=3)]
    pub struct Code(String);
    pub struct Newtypes { #[structured(range = 2..)] a: Meters, b: Code, c: Pair, d: Unit, e: Wrapped }
    pub struct Wrapped(Option<u8>);
    #[serde(transparent)]
    pub struct Clear { inner: Option<Point>, #[serde(skip)] note: u8 }
    pub struct HasClear { clear: Clear, r#type: u8 }

    pub struct Page<T> { items: Vec<T>, next: Option<String> }
    pub struct Grid<const N: usize> where [u8; N]: for<'a> Deserialize<'a> { #[serde(bound = "")] row: [u8; N] }
    pub struct Instances { a: Page<u8>, b: Page<Point>, c: Page<Page<bool>>, d: Grid<1>, e: Grid<2>, f: Page<u8> }
    pub struct Tagged<T> { id: u8, #[serde(skip)] marker: PhantomData<T> }
    pub struct Tree<T> { value: T, children: Vec<Tree<T>>, next: Option<Box<Self>> }
    pub struct Trees { a: Tree<u8>, b: Tree<Tree<bool>> }
    pub struct Folder { name: String, entries: Vec<Entry> }
    pub enum Entry { File(String), Folder(Folder), Paged(Page<Entry>) }
    pub struct Chain { next: Option<Box<Chain>> }
    pub struct Nest(Vec<Nest>);
    pub struct Namesakes { a: one::Config, b: two::Config }

    #[derive(Eq, PartialOrd, Ord)]
    #[serde(rename_all = "SCREAMING-KEBAB-CASE")]
    pub enum Colour { DarkRed, #[serde(rename = "sky")] Blue, #[serde(skip)] #[expect(dead_code)] Secret, HTTPGreen }
    pub enum Documented {
        /// Nothing to do.
        Idle,
        Busy,
    }
    #[serde(rename_all_fields = "camelCase")]
    pub enum External { Unit, Newtype(u8), Tuple(u8, bool), Struct { max_size: u8 }, #[serde(rename_all = "UPPERCASE")] Loud { a_b: bool } }
    #[serde(tag = "kind", rename_all = "lowercase")]
    pub enum Internal { Unit, Point(Point), Counts(BTreeMap<String, u8>), Struct { size: Option<u8> }, Nested(Adjacent) }
    #[serde(tag = "t", content = "c")]
    pub enum Adjacent { Unit, Newtype(Vec<u8>), Tuple(u8, bool), Struct { a: bool } }
    #[serde(untagged)]
    pub enum Untagged { Nothing, Number(u8), Text(String), Pair(bool, bool), Point(Point), Named { name: String } }
    #[serde(tag = "type")]
    pub enum WithOther { Known { a: u8 }, #[serde(other)] Unknown }

    #[serde(rename_all = "kebab-case", deny_unknown_fields)]
    pub struct Renamed {
        first_name: String,
        #[serde(rename(serialize = "out", deserialize = "in"), alias = "old")] second: u8,
        #[serde(skip_deserializing)] third: u8,
        #[serde(skip_serializing_if = "Option::is_none")] fourth: Option<u8>,
    }
    pub struct Defaults { #[serde(default)] a: Vec<u8>, #[serde(default = "seven")] b: u8, c: bool }
    #[derive(Default)]
    #[serde(default)]
    pub struct AllDefault { a: u8, b: String }
    pub struct Flat { id: u8, #[serde(flatten)] point: Point, #[serde(flatten)] rest: BTreeMap<String, bool> }
    pub struct FlatEnum { id: u8, #[serde(flatten)] what: Adjacent, #[serde(flatten)] size: Size, #[serde(flatten)] at: Option<Point> }
    pub enum Size {
        /// In centimetres.
        Width(u8), Height { cm: u8 } }
    #[serde(from = "Point")]
    pub struct Sum(i16);
    pub struct Bridged {
        #[serde(deserialize_with = "length_of")] #[structured(wire = String, len = 1..)] length: usize,
        #[serde(with = "time::serde::rfc3339")] #[structured(wire = String, format = "date-time")] at: time::OffsetDateTime,
        #[structured(wire = Point)] foreign: OnlySerde,
    }

    #[derive(Eq, PartialOrd, Ord)]
    pub struct UserId(#[structured(len = 1.., example = "u1")] String);
    pub struct Owner(#[structured(example = "u2")] UserId);
    pub struct Keyed { users: BTreeMap<UserId, Owner>, #[structured(items(len = ..=1))] nest: Nest }
    pub struct Sentence<'a> { words: Vec<Word<'a>> }
    pub enum Word<'a> { Plain(Cow<'a, str>), Aside(Sentence<'a>) }
    #[serde(tag = "kind")]
    pub enum TaggedWire { Counts(#[structured(wire = BTreeMap<String, u8>)] BTreeMap<String, u8>) }
    #[serde(untagged)]
    pub enum Aliased { Known(Amount), Other(String) }
    pub enum Amount { #[serde(alias = "ab")] Small }
    struct Private(u8);
    #[serde(from = "Private")]
    pub struct Public(u8);

    #[serde(untagged)]
    pub enum Lookalikes { List { p: [String; 1] }, Map { #[structured(len = 1..)] p: BTreeMap<String, u8> }, Tuple { p: (u8, bool) } }

    pub struct Numbers {
        #[structured(range = 1..=LIMIT)] a: u8,
        #[structured(range = -5..5)] b: Option<i32>,
        #[structured(exclusive_min = 0.0, range = ..=1.5)] c: f64,
        #[structured(range = RATE..)] d: f64,
        #[structured(multiple_of = 5)] e: Box<u32>,
        #[structured(multiple_of = 0.5, example = 1.5)] f: f64,
        #[structured(range = 0..256)] g: u8,
        #[structured(range = f64::EPSILON..=f32::MAX)] h: f64,
    }
    pub struct Texts {
        #[structured(len = 2)] a: String,
        #[structured(pattern = r"^\d+$", description = "Digits \"only\".")] b: String,
        #[structured(pattern = r"\w\s.")] c: Option<String>,
        #[structured(format = "email")] d: String,
        #[structured(format = "uri")] e: String,
        #[structured(format = "uuid")] f: String,
        #[structured(format = "date")] g: String,
        #[structured(format = "date-time")] h: String,
    }
    pub struct Lists {
        #[structured(len = 1..3, unique, items(range = 1..=7))] a: Vec<u8>,
        #[structured(items(len = ..=2, items(len = 1..)))] b: Option<Vec<Vec<String>>>,
        #[structured(len = 1.., items(range = ..100))] c: BTreeMap<String, u8>,
        #[structured(unique)] d: Vec<Point>,
    }
}

mod one {
    use super::{Deserialize, Structured};
    types! { pub struct Config { a: u8 } }
}

mod two {
    use super::{Deserialize, Structured};
    types! { pub struct Config { b: bool } }
}

#[derive(Debug, PartialEq, Deserialize)]
pub struct OnlySerde {
    x: i8,
    y: i8,
}

impl From<Point> for Sum {
    fn from(point: Point) -> Self {
        Self(i16::from(point.x) + i16::from(point.y))
    }
}

impl From<Private> for Public {
    fn from(private: Private) -> Self {
        Self(private.0)
    }
}

fn seven() -> u8 {
    7
}

fn length_of<'de, D: Deserializer<'de>>(deserializer: D) -> Result<usize, D::Error> {
    String::deserialize(deserializer).map(|text| text.len())
}

/// Calls `$function::<T>()` for every type of the catalog, and for plain types as the root.
macro_rules! for_each_type {
    (@all $function:ident $suffix:tt $($ty:ty,)*) => { $(for_each_type!(@one $function $suffix $ty);)* };
    (@one $function:ident [$($suffix:tt)*] $ty:ty) => { $function::<$ty>() $($suffix)* };
    ($function:ident $($suffix:tt)*) => {{
        use crate::catalog::*;
        for_each_type!(@all $function [$($suffix)*]
            Integers, Scalars, Addresses, Pointers<'static>, Options, Sequences, Sets, Maps, Free, Foreign, Point, Unit, Empty,
            Meters, Pair, Code, Newtypes, Clear, HasClear, Page<Point>, Instances, Tagged<std::fs::Permissions>, Tree<u8>, Trees,
            Folder, Entry, Chain, Nest, Namesakes, Colour, Documented, External, Internal, Adjacent, Untagged, WithOther, Renamed,
            Sockets, Times, Results, Ranges, Thin, OfSystem, Open, OpenTagged, OpenTree<bool>, std::time::Duration, Result<u8, bool>,
            Lookalikes, Keyed, Sentence<'static>, TaggedWire, Aliased, Public,
            Defaults, AllDefault, Flat, FlatEnum, Sum, Bridged, Numbers, Texts, Lists, u8, f64, bool, char, String, Option<Point>,
            Vec<Point>, Vec<Tree<u8>>, [bool; 3], (u8, Colour), std::collections::BTreeMap<u16, Vec<External>>, serde_json::Value,
        );
    }};
}
pub(crate) use for_each_type;
