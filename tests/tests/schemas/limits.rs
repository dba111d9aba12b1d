//! Lowering and `assert_native!` both take a type at a vendor's limit, and refuse one just past it.

#![allow(dead_code, reason = "only the shapes of these types are used")]

use crate::dialects::{lowered, native};
use rust_decimal::Decimal;
use serde::{Deserialize, Deserializer};
use serde_json::json;
use std::collections::BTreeMap;
use std::net::IpAddr;
use structout::__private::{Enum, Kind, Shape, Tagging, Variant, unfit};
use structout::Dialect::{self, Anthropic, OpenAi};
use structout::convert::RuntimeSchema;
use structout::{Client, Mode, Structured};

const OPTIONALS: &str = "more than 24 optional fields";
const UNIONS: &str = "more than 16 fields with a union type";
const DEPTH: &str = "more than 10 levels";
const PROPERTIES: &str = "more than 5,000 fields";
const ENUM_VALUES: &str = "more than 1,000 variants";
const NAME_BYTES: &str = "more than 120,000 characters";

// A tuple is lowered to an object, so each element is a property with a name of one byte.
type Four<T> = (T, T, T, T);
type Five<T> = (T, T, T, T, T);
type Eight<T> = (T, T, T, T, T, T, T, T);
type Ten<T> = (T, T, T, T, T, T, T, T, T, T);
type Sixteen<T> = Four<Four<T>>;
type Hundred<T> = Ten<Ten<T>>;

/// Declares a struct whose fields all have one type.
macro_rules! fields {
    ($name:ident, $ty:ty: $($field:ident)*) => {
        #[derive(Structured)]
        struct $name { $($field: $ty,)* }
    };
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Structured)]
enum Digit {
    Zero,
    One,
    Two,
    Three,
    Four,
    Five,
    Six,
    Seven,
    Eight,
    Nine,
}

/// Lists its ten keys at each use.
type ByDigit = BTreeMap<Digit, ()>;

#[derive(Structured)]
enum OneValue {
    Only,
}

async fn assert_limit<At: Structured, Past: Structured>(dialect: Dialect, reason: &str) {
    assert!(
        lowered::<At>(dialect).await.is_some(),
        "lowering refuses the type at the limit"
    );
    if let Some(message) = unfit(At::SHAPE, dialect, "") {
        panic!("`unfit` refuses the type at the limit:{}", message.as_str());
    }
    assert!(
        lowered::<Past>(dialect).await.is_none(),
        "lowering takes the type past the limit"
    );
    let Some(message) = unfit(Past::SHAPE, dialect, "") else {
        panic!("`unfit` takes the type past the limit");
    };
    assert!(message.as_str().contains(reason), "{}", message.as_str());
}

#[tokio::test]
async fn anthropic_takes_24_optional_fields() {
    fields!(At, Option<bool>: a b c d e f g h i j k l m n o p q r s t u v w x);
    fields!(OneMore, Option<bool>: a);
    assert_limit::<At, (At, OneMore)>(Anthropic, OPTIONALS).await;
}

#[tokio::test]
async fn anthropic_takes_16_unions() {
    fields!(At, IpAddr: a b c d e f g h i j k l m n o p);
    assert_limit::<At, (At, IpAddr)>(Anthropic, UNIONS).await;
}

#[tokio::test]
async fn the_values_of_maps_count_as_unions() {
    type Map = BTreeMap<String, Option<u8>>;
    fields!(At, Map: a b c d e f g h i j k l m n o p);
    fields!(Past, Map: a b c d e f g h i j k l m n o p q);
    structout::assert_native!(At, Anthropic);
    assert_limit::<At, Past>(Anthropic, UNIONS).await;
}

#[tokio::test]
async fn the_elements_of_tuples_count_as_unions() {
    type At = Sixteen<Option<u8>>;
    assert_limit::<At, (At, Option<u8>)>(Anthropic, UNIONS).await;
}

#[tokio::test]
async fn the_wrapper_of_a_root_counts_as_a_union() {
    type Inner = Sixteen<Option<u8>>;
    assert_limit::<Vec<Inner>, Option<Inner>>(Anthropic, UNIONS).await;
}

#[tokio::test]
async fn fields_count_as_unions_in_their_lowered_form() {
    #[derive(Structured)]
    struct InPlace(Option<u8>, bool);

    #[derive(Structured)]
    struct FiveUnions {
        number_or_string: Decimal,
        without_null: Option<Decimal>,
        first_use: InPlace,
        second_use: InPlace,
        // The next two are no unions.
        #[structured(range = 0..=1)]
        only_number: Decimal,
        only_optional: Option<u8>,
        #[serde(flatten)]
        others: BTreeMap<String, Option<u8>>,
    }

    type At = (FiveUnions, Ten<Option<u8>>, Option<u8>);
    assert_limit::<At, (At, Option<u8>)>(Anthropic, UNIONS).await;
}

#[tokio::test]
async fn openai_takes_5000_properties() {
    // With the property that holds each, these make 111 and 1,111.
    type Small = Hundred<()>;
    type Big = Ten<Small>;
    type At = (Big, Big, Big, Big, Small, Small, Small, Small, Small, ());
    type Past = (
        Big,
        Big,
        Big,
        Big,
        Small,
        Small,
        Small,
        Small,
        Small,
        (),
        (),
    );
    structout::assert_native!(At, OpenAi);
    assert_limit::<At, Past>(OpenAi, PROPERTIES).await;
}

#[tokio::test]
async fn openai_takes_1000_enum_values() {
    type At = Hundred<ByDigit>;
    assert_limit::<At, (At, OneValue)>(OpenAi, ENUM_VALUES).await;
}

#[tokio::test]
async fn a_recursive_root_counts_twice_and_a_definition_once() {
    type FiveHundredValues = Five<Ten<ByDigit>>;

    #[derive(Structured)]
    struct At {
        values: FiveHundredValues,
        next: Option<Box<At>>,
    }

    #[derive(Structured)]
    struct Past {
        values: FiveHundredValues,
        one_more: OneValue,
        next: Option<Box<Past>>,
    }

    assert_limit::<At, Past>(OpenAi, ENUM_VALUES).await;
}

#[tokio::test]
async fn openai_takes_120000_bytes_of_names() {
    #[derive(PartialEq, Eq, PartialOrd, Ord, Structured)]
    enum Key {
        // 14 lines of 85 bytes.
        #[serde(rename = "\
        abcdefghijklmnopqabcdefghijklmnopqabcdefghijklmnopqabcdefghijklmnopqabcdefghijklmnopq\
        abcdefghijklmnopqabcdefghijklmnopqabcdefghijklmnopqabcdefghijklmnopqabcdefghijklmnopq\
        abcdefghijklmnopqabcdefghijklmnopqabcdefghijklmnopqabcdefghijklmnopqabcdefghijklmnopq\
        abcdefghijklmnopqabcdefghijklmnopqabcdefghijklmnopqabcdefghijklmnopqabcdefghijklmnopq\
        abcdefghijklmnopqabcdefghijklmnopqabcdefghijklmnopqabcdefghijklmnopqabcdefghijklmnopq\
        abcdefghijklmnopqabcdefghijklmnopqabcdefghijklmnopqabcdefghijklmnopqabcdefghijklmnopq\
        abcdefghijklmnopqabcdefghijklmnopqabcdefghijklmnopqabcdefghijklmnopqabcdefghijklmnopq\
        abcdefghijklmnopqabcdefghijklmnopqabcdefghijklmnopqabcdefghijklmnopqabcdefghijklmnopq\
        abcdefghijklmnopqabcdefghijklmnopqabcdefghijklmnopqabcdefghijklmnopqabcdefghijklmnopq\
        abcdefghijklmnopqabcdefghijklmnopqabcdefghijklmnopqabcdefghijklmnopqabcdefghijklmnopq\
        abcdefghijklmnopqabcdefghijklmnopqabcdefghijklmnopqabcdefghijklmnopqabcdefghijklmnopq\
        abcdefghijklmnopqabcdefghijklmnopqabcdefghijklmnopqabcdefghijklmnopqabcdefghijklmnopq\
        abcdefghijklmnopqabcdefghijklmnopqabcdefghijklmnopqabcdefghijklmnopqabcdefghijklmnopq\
        abcdefghijklmnopqabcdefghijklmnopqabcdefghijklmnopqabcdefghijklmnopqabcdefghijklmnopq")]
        Long,
    }

    // A map has 1,190 bytes, 8 for `key` and `value`, and 1 for its position: 10 + 100 * 1,199.
    type Maps = Hundred<BTreeMap<Key, ()>>;
    // 88 bytes, and the root adds the last 2.
    type Padding = Eight<Ten<()>>;
    assert_limit::<(Maps, Padding), (Maps, Padding, ())>(OpenAi, NAME_BYTES).await;
}

#[tokio::test]
async fn a_field_whose_null_differs_from_absence_adds_a_level() {
    type FourLevels<T> = Vec<Vec<Vec<Vec<T>>>>;
    type EightLevels = FourLevels<FourLevels<bool>>;
    type NineLevels = Vec<EightLevels>;

    fn present<'de, T: Deserialize<'de>, D: Deserializer<'de>>(
        deserializer: D,
    ) -> Result<Option<T>, D::Error> {
        T::deserialize(deserializer).map(Some)
    }

    #[derive(Structured)]
    struct At {
        #[serde(default, deserialize_with = "present")]
        #[structured(wire = Option<EightLevels>)]
        change: Option<Option<EightLevels>>,
    }

    #[derive(Structured)]
    struct Past {
        #[serde(default, deserialize_with = "present")]
        #[structured(wire = Option<NineLevels>)]
        change: Option<Option<NineLevels>>,
    }

    assert_limit::<At, Past>(OpenAi, DEPTH).await;
}

#[tokio::test]
async fn openai_takes_15000_bytes_in_an_enum_of_over_250_values() {
    for (count, width, fits) in [(250, 61, true), (300, 50, true), (251, 60, false)] {
        let names: Vec<_> = (0..count).map(|index| format!("{index:0width$}")).collect();

        let variant = |name: &String| Variant {
            name: name.clone().leak(),
            aliases: &[],
            doc: "",
            payload: None,
        };
        let choice = Enum {
            tagging: Tagging::External,
            variants: Vec::from_iter(names.iter().map(variant)).leak(),
            other: None,
            denies_unknown: false,
        };
        let shape = Box::leak(Box::new(Shape {
            kind: Kind::Enum(choice),
        }));
        assert_eq!(unfit(shape, OpenAi, "").is_none(), fits, "{count}");

        let schema = RuntimeSchema::from_value(json!({"type": "string", "enum": names})).unwrap();
        let model = native(OpenAi, []);
        _ = Client::new(model.clone())
            .call(schema, "")
            .mode(Mode::Native)
            .await;
        assert_eq!(model.requests().len(), usize::from(fits), "{count}");
    }
}
