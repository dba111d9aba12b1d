//! `SCHEMA`, `FORMAT` and `SHAPE` as constants.

use crate::catalog::{Documented, Flat, FlatEnum, Internal, Lists, Numbers, Page, Tree};
use structout::Structured;
use structout_tests::types::{Action, Actor, Invoice, Outline, Ticket};

structout::assert_schema!(Actor, include_str!("actor.schema.json"));

const _: () = {
    assert!(
        Actor::SHAPE.has_fields(&["name", "movies"])
            && !Actor::SHAPE.has_fields(&["movies", "name"])
    );
    assert!(matches!(Ticket::SHAPE.position("tags"), Some(2)) && Ticket::SHAPE.field_count() == 4);
    assert!(
        Ticket::SHAPE.is_required("title")
            && !Ticket::SHAPE.is_required("tags")
            && !Ticket::SHAPE.has_field("label")
    );
    assert!(Flat::SHAPE.has_fields(&["id", "x", "y"]));
    assert!(matches!(
        (
            u8::SHAPE.depth(),
            Action::SHAPE.depth(),
            Invoice::SHAPE.depth()
        ),
        (Some(0), Some(1), Some(3))
    ));
    assert!(Outline::SHAPE.depth().is_none());
};

#[test]
fn generic_types_have_constants_too() {
    const SCHEMAS: [&str; 3] = [
        Vec::<Actor>::SCHEMA,
        Page::<Actor>::SCHEMA,
        Tree::<Actor>::SCHEMA,
    ];
    const FORMATS: [&str; 3] = [
        Vec::<Actor>::FORMAT,
        Page::<Actor>::FORMAT,
        Tree::<Actor>::FORMAT,
    ];
    assert!(
        SCHEMAS
            .iter()
            .all(|schema| schema.contains(r##"{"$ref":"#/$defs/Actor"}"##))
    );
    assert!(
        FORMATS
            .iter()
            .all(|format| format.contains("An actor and the films") && format.contains("movies"))
    );
}

#[test]
fn prompts_hold_every_doc_and_constraint() {
    let all = [
        Ticket::FORMAT,
        Invoice::FORMAT,
        Outline::FORMAT,
        Documented::FORMAT,
        Numbers::FORMAT,
        Lists::FORMAT,
        Internal::FORMAT,
    ];
    assert_eq!(all.join("\n\n") + "\n", include_str!("formats.txt"));
}

#[test]
fn a_variants_doc_reaches_the_schema() {
    assert!(
        Documented::SCHEMA
            .contains(r#"{"description":"Nothing to do.","type":"string","const":"Idle"}"#)
    );
}

#[test]
fn flattened_enums_multiply_into_closed_forms() {
    let schema: serde_json::Value = serde_json::from_str(FlatEnum::SCHEMA).unwrap();
    assert_eq!(schema["anyOf"].as_array().unwrap().len(), 4 * 2 * 2);
}

#[test]
fn docs_survive_flattening_and_tags() {
    for text in [FlatEnum::SCHEMA, FlatEnum::FORMAT] {
        assert!(
            text.contains("In centimetres.") && text.contains("A place on the grid."),
            "{text}"
        );
    }
    assert!(Internal::SCHEMA.contains("A place on the grid."));
}
