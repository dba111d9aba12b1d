//! The strict parser accepts what `jsonschema` accepts, and gives the value that serde gives.

use crate::catalog::for_each_type;
use crate::instances::{Instances, validator};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::fmt::Debug;
use structout::{Structured, ViolationKind};

fn agrees<T: Structured + DeserializeOwned + PartialEq + Debug>() {
    let name = std::any::type_name::<T>();
    let schema: Value = serde_json::from_str(T::SCHEMA)
        .unwrap_or_else(|error| panic!("{name}: {error}: {}", T::SCHEMA));
    // The bounds of a 128-bit integer are faults too, since no `Value` holds them.
    let faults = Value::parse_strict(T::SCHEMA).err();
    let mut faults = faults.iter().flat_map(|error| error.violations());
    assert!(
        faults.all(|fault| fault.kind() == ViolationKind::OutOfRange),
        "{name} has a keyword twice: {}",
        T::SCHEMA
    );
    jsonschema::draft202012::meta::validate(&schema)
        .unwrap_or_else(|error| panic!("{name}: {error}"));
    let (validator, mut instances) = (validator(&schema), Instances::of(&schema));
    let (mut valid, mut invalid) = (0, 0);
    for round in 0..400 {
        let mut instance = instances.plausible();
        (0..round % 3).for_each(|_| instances.mutate(&mut instance));
        let (text, ours) = (instance.to_string(), T::parse_strict(&instance.to_string()));
        assert_eq!(
            ours.is_ok(),
            validator.is_valid(&instance),
            "{name} on {text}: {ours:?}"
        );
        let Ok(ours) = ours else {
            invalid += 1;
            continue;
        };
        valid += 1;
        assert_eq!(
            T::parse(&text).as_ref(),
            Ok(&ours),
            "{name}: the tolerant parser altered {text}"
        );
        // See `whole_floats_are_integers`.
        let theirs = serde_json::from_str::<T>(&text)
            .ok()
            .filter(|theirs| *theirs == ours);
        if theirs.is_none() && !text.contains("3.0") {
            assert_eq!(
                ours,
                serde_json::from_str::<T>(&text)
                    .unwrap_or_else(|error| panic!("{name} on {text}: {error}")),
                "{name} on {text}"
            );
        } else if theirs.is_none() {
            let text = text.replace("3.0", "3");
            assert_eq!(
                T::parse_strict(&text).unwrap(),
                serde_json::from_str::<T>(&text).unwrap(),
                "{name} on {text}"
            );
        }
    }
    assert!(
        valid >= 40 && (invalid >= 40 || name.ends_with("Value")),
        "{name}: {valid} valid and {invalid} invalid instances"
    );
}

#[test]
fn schema_strict_parser_and_serde_agree() {
    for_each_type!(agrees);
}

/// Where the three part, and why. `docs/attributes.md` lists the same.
mod exceptions {
    use super::*;
    use std::ffi::CString;
    use std::net::SocketAddrV6;
    use std::num::Saturating;
    use std::time::Duration;

    fn schema_accepts<T: Structured>(text: &str) -> bool {
        validator(&serde_json::from_str(T::SCHEMA).unwrap())
            .is_valid(&serde_json::from_str(text).unwrap())
    }

    /// JSON Schema says so, and serde does not.
    #[test]
    fn whole_floats_are_integers() {
        assert_eq!(u8::parse_strict("3.0"), Ok(3));
        assert!(serde_json::from_str::<u8>("3.0").is_err());
    }

    /// One of the two values would be lost.
    #[test]
    fn a_repeated_key_is_refused() {
        let text = r#"{"a": 1, "a": 2}"#;
        assert!(
            schema_accepts::<BTreeMap<String, u8>>(text)
                && BTreeMap::<String, u8>::parse_strict(text).is_err()
        );
    }

    /// No schema keyword says these.
    #[test]
    fn a_value_that_the_rust_type_cannot_hold_is_refused() {
        assert!(schema_accepts::<f32>("1e39") && f32::parse_strict("1e39").is_err());
        assert!(
            schema_accepts::<chrono::NaiveTime>("\"25:00:00\"")
                && chrono::NaiveTime::parse_strict("\"25:00:00\"").is_err()
        );
        let long = "0.12345678901234567890123456789012";
        assert!(
            schema_accepts::<rust_decimal::Decimal>(long)
                && rust_decimal::Decimal::parse_strict(long).is_err()
        );
    }

    #[test]
    fn a_string_that_std_cannot_hold_is_refused() {
        let nul = r#""a\u0000b""#;
        assert!(schema_accepts::<CString>(nul) && CString::parse_strict(nul).is_err());
        let address = r#""[1::2::3]:80""#;
        assert!(schema_accepts::<SocketAddrV6>(address));
        assert!(SocketAddrV6::parse_strict(address).is_err());
    }

    #[test]
    fn numbers_are_neither_clamped_nor_carried() {
        assert!(serde_json::from_str::<Saturating<u8>>("300").is_ok());
        assert!(Saturating::<u8>::parse("300").is_err());
        let span = r#"{"secs": 1, "nanos": 1500000000}"#;
        assert!(serde_json::from_str::<Duration>(span).is_ok());
        assert!(Duration::parse(span).is_err());
    }

    #[test]
    fn a_users_function_may_refuse_more() {
        #[derive(Debug, PartialEq, Deserialize, Structured)]
        #[serde(try_from = "u8")]
        struct Even(u8);
        impl TryFrom<u8> for Even {
            type Error = &'static str;
            fn try_from(number: u8) -> Result<Self, Self::Error> {
                if number.is_multiple_of(2) {
                    Ok(Self(number))
                } else {
                    Err("it is odd")
                }
            }
        }
        assert_eq!(
            Even::parse_strict("4").unwrap(),
            serde_json::from_str("4").unwrap()
        );
        assert!(schema_accepts::<Even>("3"));
        assert_eq!(
            Vec::<Even>::parse("[2, 3]").unwrap_err().to_string(),
            "/1: it is odd"
        );
    }

    /// serde takes the first variant that fits, even if that drops a key or digits.
    #[test]
    fn an_untagged_enum_takes_the_variant_that_loses_nothing() {
        #[derive(Debug, PartialEq, Deserialize, Structured)]
        #[serde(untagged)]
        enum Either {
            Short { a: u8 },
            Long { a: u8, b: u8 },
            Float(f64),
            Integer(u64),
        }
        assert_eq!(
            Either::parse_strict(r#"{"a": 1, "b": 2}"#),
            Ok(Either::Long { a: 1, b: 2 })
        );
        assert_eq!(
            serde_json::from_value::<Either>(json!({"a": 1, "b": 2})).unwrap(),
            Either::Short { a: 1 }
        );
        assert_eq!(
            Either::parse_strict("9007199254740993"),
            Ok(Either::Integer(9007199254740993))
        );
        assert_eq!(Either::parse_strict("3"), Ok(Either::Float(3.0)));
    }

    /// The schema shows a model only the main spelling, so the others count as repairs.
    #[test]
    fn aliases_and_other_are_followed_by_the_tolerant_parser() {
        use crate::catalog::{Renamed, WithOther};
        let aliased = r#"{"first-name": "a", "old": 1}"#;
        assert_eq!(
            Renamed::parse(aliased).unwrap(),
            serde_json::from_str(aliased).unwrap()
        );
        assert!(!schema_accepts::<Renamed>(aliased) && Renamed::parse_strict(aliased).is_err());
        let unknown = r#"{"type": "New", "b": 1}"#;
        assert_eq!(
            WithOther::parse(unknown).unwrap(),
            serde_json::from_str(unknown).unwrap()
        );
        assert!(!schema_accepts::<WithOther>(unknown) && WithOther::parse_strict(unknown).is_err());
    }

    /// A key is a string, so the schema can only say that it is an integer of the type.
    #[test]
    fn the_range_of_an_integer_key_is_enforced_but_not_in_the_schema() {
        #[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Structured)]
        struct Stars(#[structured(range = 1..=5)] u8);
        assert!(
            schema_accepts::<BTreeMap<Stars, u8>>(r#"{"9": 1}"#)
                && BTreeMap::<Stars, u8>::parse(r#"{"9": 1}"#).is_err()
        );
    }

    /// serde gives such a key to both, or silently makes a broken `Option` into `None`.
    #[test]
    fn a_flattened_map_never_takes_a_key_that_another_flattened_field_declares() {
        #[derive(Debug, Structured)]
        struct Both {
            #[serde(flatten)]
            rest: BTreeMap<String, i8>,
            #[serde(flatten)]
            _at: Option<crate::catalog::Point>,
        }
        assert_eq!(
            Both::parse_strict(r#"{"x": 1, "y": 2, "z": 3}"#)
                .unwrap()
                .rest,
            [("z".into(), 3)].into()
        );
        assert!(schema_accepts::<Both>(r#"{"x": 1}"#) && Both::parse(r#"{"x": 1}"#).is_err());
    }

    /// serde reads a bare number through `f64`.
    #[test]
    fn decimals_keep_their_digits() {
        for text in [
            "1234567890.123456789012345670",
            "\"1234567890.123456789012345670\"",
        ] {
            assert_eq!(
                rust_decimal::Decimal::parse_strict(text)
                    .unwrap()
                    .to_string(),
                text.trim_matches('"')
            );
        }
        assert_eq!(
            rust_decimal::Decimal::parse_strict("15e-1")
                .unwrap()
                .to_string(),
            "1.5"
        );
        assert!(rust_decimal::Decimal::parse("\"1,50\"").is_err());
    }

    /// The crate's own serde form is not RFC 3339.
    #[test]
    fn times_of_the_time_crate_are_rfc_3339() {
        assert_eq!(
            time::OffsetDateTime::parse_strict("\"1970-01-01T01:00:10+01:00\"")
                .unwrap()
                .unix_timestamp(),
            10
        );
        assert!(time::OffsetDateTime::parse_strict("\"1970-01-01 01:00:10\"").is_err());
    }
}
