//! The expansion in hostile surroundings.

use structout::Structured;

#[no_implicit_prelude]
#[allow(dead_code, non_camel_case_types, non_upper_case_globals)]
mod shadowed {
    use ::structout as renamed;

    pub struct Result;
    pub struct Option;
    pub struct Ok;
    pub struct Err;
    pub struct Some;
    pub struct None;
    pub struct Default;
    pub struct Shape;
    pub struct str;
    pub struct u64;
    pub const input: u8 = 1;

    #[derive(renamed::Structured)]
    #[structured(crate = renamed)]
    pub struct Everything<Input, const N: usize = 1> {
        #[structured(range = input..=9)]
        pub a: u8,
        #[serde(default)]
        #[structured(pattern = "^a*$", len = ..9)]
        pub b: ::std::string::String,
        pub c: [Choice<Input>; N],
    }

    #[derive(renamed::Structured)]
    #[structured(crate = renamed)]
    pub enum Choice<Kind> {
        Ok(Kind),
        None,
        Partial { fields: u8 },
        Error(u8, u8),
    }
}

#[test]
fn shadowed_names_a_renamed_crate_and_no_prelude() {
    let value = shadowed::Everything::<bool>::parse(r#"{"a": 1, "c": [{"Ok": true}]}"#).unwrap();
    assert!(matches!(value.c, [shadowed::Choice::Ok(true)]));
}

#[forbid(warnings, deprecated, non_snake_case, unused, clippy::pedantic)]
mod strict_lints {
    #[derive(structout::Structured)]
    pub enum Quiet {
        Empty {},
        Tuple(),
        Plain,
    }
}

#[deny(deprecated)]
mod old {
    #[derive(structout::Structured)]
    #[deprecated]
    #[allow(non_snake_case)]
    pub struct Old {
        #[deprecated]
        pub oldName: Older,
    }

    #[derive(structout::Structured)]
    pub enum Older {
        #[deprecated]
        Gone,
    }
}

#[test]
#[expect(deprecated)]
fn lints_stay_quiet() {
    assert!(matches!(
        old::Old::parse(r#"{"oldName": "Gone"}"#).unwrap().oldName,
        old::Older::Gone
    ));
    assert!(matches!(
        strict_lints::Quiet::parse(r#"{"Tuple": []}"#),
        Ok(strict_lints::Quiet::Tuple())
    ));
}

#[test]
fn raw_identifiers_cfg_and_docs_that_are_not_literals() {
    #[derive(Debug, PartialEq, Structured)]
    #[doc = concat!("Version ", 2, ".")]
    #[cfg_attr(test, serde(rename_all = "PascalCase"))]
    #[order(r#type)]
    struct Raw {
        #[cfg(not(test))]
        absent: NoSuchType,
        r#match: bool,
        r#type: u8,
    }
    const { assert!(Raw::SHAPE.has_fields(&["Type", "Match"])) };
    assert!(Raw::SCHEMA.contains(r#""description":"Version 2.""#));
}

#[test]
fn types_and_values_from_macro_rules() {
    macro_rules! declare {
        ($name:ident, $field:ident: $ty:ty, $range:expr, $max:expr, $pattern:literal, $check:path, $rename:literal) => {
            #[derive(Debug, Structured)]
            #[expect(dead_code)]
            struct $name {
                #[structured(range = $range, check = $check)]
                $field: $ty,
                #[serde(rename = $rename)]
                #[structured(len = ..=$max, pattern = $pattern)]
                text: String,
            }
        };
    }
    fn is_set(value: &Option<u8>) -> Result<(), &'static str> {
        value.map(|_| ()).ok_or("say a number")
    }
    declare!(Made, number: Option<u8>, 1..=3, 1 + 1, "^a", is_set, "words");
    let error = Made::parse(r#"{"words": "bbb"}"#).unwrap_err();
    assert_eq!(
        structout_tests::paths(error.violations()),
        ["/number", "/words", "/words"]
    );
}

#[test]
fn only_what_is_read_is_bounded() {
    struct Opaque;
    trait Source {
        type Item;
    }
    impl Source for Opaque {
        type Item = u8;
    }
    #[derive(Structured)]
    struct Holder<S: Source, P, K = String> {
        #[structured(len = 1..=Self::MAX)]
        items: Vec<S::Item>,
        key: K,
        #[serde(skip)]
        _skipped: Option<P>,
    }
    impl<S: Source, P, K> Holder<S, P, K> {
        const MAX: usize = 2;
    }
    #[derive(Structured)]
    #[structured(bound = "T: Structured + Ord")]
    struct Sorted<T>(std::collections::BTreeSet<T>);

    let holder = Holder::<Opaque, Opaque>::parse(r#"{"items": [1], "key": "k"}"#).unwrap();
    assert_eq!((holder.items, &*holder.key), (vec![1], "k"));
    assert_eq!(Sorted::<u8>::parse("[2, 1]").unwrap().0.first(), Some(&1));
}
