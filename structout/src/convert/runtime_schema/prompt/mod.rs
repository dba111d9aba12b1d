//! A run-time schema as the prompt that a type gets, which costs far fewer tokens than the schema.

mod domain;
mod keywords;
mod read;
mod tree;
mod write;

use crate::schema::Json;

/// The prompt, or `None` if it would lose anything that constrains or describes the answer.
///
/// It may ask for less than the schema allows: an object that lists properties and does not mention
/// `additionalProperties` is written like a closed one.
pub(super) fn compact(schema: &Json) -> Option<String> {
    let definitions = read::definitions(schema)?;
    Some(write::prompt(&definitions))
}

#[cfg(test)]
mod tests {
    use super::{Json, compact};

    /// The schema's prompt, without its first line.
    fn body(schema: &str) -> Option<String> {
        let prompt = compact(&Json::parse(schema).expect(schema))?;
        let body = prompt.strip_prefix("Answer only with JSON of this type:\n");
        Some(body.expect(schema).to_owned())
    }

    const WRITTEN: &[(&str, &str)] = &[
        ("true", "any"),
        ("{}", "any"),
        (
            r#"{"$schema":"x","$id":"y","$comment":"z","title":"Name","type":"boolean"}"#,
            "boolean",
        ),
        (
            r#"{"title":"A name","description":"a\r\n\n b\u2028c","type":"string"}"#,
            "// A name\n// a\n// b\n// c\nstring",
        ),
        (
            r#"{"type":"integer","minimum":0,"maximum":255}"#,
            "integer (0 to 255)",
        ),
        (
            r#"{"type":"integer","minimum":0,"maximum":4294967295}"#,
            "integer (>=0)",
        ),
        (
            r#"{"type":"integer","minimum":-9223372036854775808,
                "maximum":340282366920938463463374607431768211455}"#,
            "integer",
        ),
        (
            r#"{"type":"integer","maximum":4294967296}"#,
            "integer (<=4294967296)",
        ),
        (
            r#"{"type":"number","maximum":2147483647}"#,
            "number (<=2147483647)",
        ),
        (
            r#"{"type":"number","exclusiveMinimum":0,"maximum":1.5,"multipleOf":0.5}"#,
            "number (>0, <=1.5, multiple of 0.5)",
        ),
        (
            r#"{"type":"integer","not":{"const":0},"format":"int8"}"#,
            "integer (not 0, int8)",
        ),
        (
            r#"{"type":"string","minLength":2,"maxLength":2,"format":"email","pattern":"^a"}"#,
            "string (2 chars, email, matches ^a)",
        ),
        (
            r#"{"type":["integer","string","null"],"minimum":1,"format":"date"}"#,
            "integer (>=1) | string (date) | null",
        ),
        (
            r#"{"type":"integer","default":3,"examples":[1,2]}"#,
            "integer (default 3) (e.g. 1, 2)",
        ),
        (
            r#"{"type":["null","string"],"x-quoted":true}"#,
            "null | string (from the source)",
        ),
        (r#"{"enum":["a",1,null]}"#, r#""a" | 1 | null"#),
        (r#"{"type":"string","const":"a","enum":["a"]}"#, r#""a""#),
        (
            r#"{"anyOf":[{"type":"string"},{"type":"null"}],"maxLength":3}"#,
            "(string | null) (up to 3 chars)",
        ),
        (
            r#"{"anyOf":[{"type":"string","description":"Text."},{"type":"null"}]}"#,
            "// Text.\nstring | null",
        ),
        (
            r#"{"oneOf":[{"const":1,"title":"Low"},{"enum":[2,3]},{"type":"string"}]}"#,
            " // Low\n | 1\n | 2 | 3\n | string",
        ),
        (
            r#"{"oneOf":[{"properties":{"t":{"const":"a"}},"required":["t"],
                "type":"object"},{"properties":{"t":{"const":"b"}},"required":["t"],
                "type":"object"}],"discriminator":{"propertyName":"t"}}"#,
            "{\n \"t\": \"a\"\n} | {\n \"t\": \"b\"\n}",
        ),
        (
            r#"{"oneOf":[{"properties":{"a":{"type":"string"}},"required":["a"],
                "type":"object"},{"properties":{"b":{"type":"string"}},"required":["b"],
                "type":"object"}]}"#,
            "{\n \"a\": string\n} | {\n \"b\": string\n}",
        ),
        (r#"{"type":"array"}"#, "any[]"),
        (
            r#"{"items":{"type":"string"},"minItems":1,"uniqueItems":true}"#,
            "string[] (1+ items, unique)",
        ),
        (
            r#"{"type":"array","items":{"type":["string","null"]}}"#,
            "Array<string | null>",
        ),
        (
            r#"{"type":"array","prefixItems":[{"type":"string"},{"type":"integer"}],
                "minItems":2,"items":false}"#,
            "[string, integer]",
        ),
        (
            r#"{"type":"array","items":[{"type":"string"}],"minItems":1,"maxItems":1}"#,
            "[string]",
        ),
        (r#"{"type":"object"}"#, "{[key: string]: any}"),
        (r#"{"type":"object","additionalProperties":false}"#, "{\n}"),
        (
            r#"{"type":"object","additionalProperties":{"type":"integer"},
                "propertyNames":{"pattern":"^a"},"maxProperties":2}"#,
            "{[key: string (matches ^a)]: integer} (up to 2 keys)",
        ),
        (
            r#"{"properties":{"a\"\n":{"type":"string"}},
                "additionalProperties":{"description":"More."}}"#,
            "{\n \"a\\\"\\n\"?: string,\n // More.\n [key: string]: any\n}",
        ),
        (
            r#"{"properties":{"max_age":{"title":"Max Age"},"t":{"title":"Celsius"}},
                "required":["max_age"],"type":"object"}"#,
            "{\n \"max_age\": any,\n // Celsius\n \"t\"?: any\n}",
        ),
        (
            r##"{"description":"Outer.","allOf":[{"$ref":"#/definitions/a~1b"}],
                "definitions":{"a/b":{"description":"Inner.","type":"string"}}}"##,
            "// Outer.\n// Inner.\nstring",
        ),
        (
            r##"{"anyOf":[{"$ref":"#/$defs/A"},{"items":{"$ref":"#/$defs/A"}}],
                "$defs":{"A":{"description":"Text.","type":"string"},"Unused":{"if":{}}}}"##,
            "A | A[]\n// Text.\ntype A = string",
        ),
        (
            r##"{"anyOf":[{"$ref":"#/$defs/string"},{"items":{"$ref":"#/$defs/string"}}],
                "$defs":{"string":{"type":"integer"}}}"##,
            "Type$1 | Type$1[]\ntype Type$1 = integer",
        ),
        (
            r##"{"title":"Nest","items":{"$ref":"#"}}"##,
            "Nest\ntype Nest = Nest[]",
        ),
        (r##"{"$ref":"#"}"##, "Root\ntype Root = Root"),
    ];

    const DECLINED: &[&str] = &[
        "false",
        r#"{"type":"string","x-unit":"cm"}"#,
        r#"{"type":"list"}"#,
        r#"{"type":[]}"#,
        r#"{"enum":[]}"#,
        r#"{"minimum":1}"#,
        r#"{"type":"integer","minimum":"1"}"#,
        r#"{"type":"integer","minimum":1,"exclusiveMinimum":true}"#,
        r#"{"type":["integer","number"],"minimum":1}"#,
        r#"{"type":"string","pattern":"a\nb"}"#,
        r#"{"type":"string","enum":["a",1]}"#,
        r#"{"type":"string","not":{"pattern":"a"}}"#,
        r#"{"type":["integer","string"],"not":{"const":"a"}}"#,
        r#"{"allOf":[{"type":"string"},{"minLength":1}]}"#,
        r#"{"anyOf":[{"type":"string"}],"enum":["a"]}"#,
        r#"{"oneOf":[{"type":"integer"},{"type":"number"}]}"#,
        r#"{"oneOf":[{"const":1},{"const":1.0}]}"#,
        r#"{"oneOf":[{"const":"a"},{"type":"string"}]}"#,
        r#"{"oneOf":[{"items":{"type":"string"}},{"type":"string"}]}"#,
        r#"{"oneOf":[{"properties":{"a":{"const":1}},"required":["a"],
                "type":"object"},{"properties":{"b":{"const":2}},"required":["b"],
                "type":"object"}]}"#,
        r#"{"type":"array","prefixItems":[{"type":"string"}],"minItems":1}"#,
        r#"{"type":"array","prefixItems":[{"type":"string"}],"maxItems":1}"#,
        r#"{"type":"object","required":["a"]}"#,
        r#"{"type":"object","patternProperties":{"a":{"type":"string"}}}"#,
        r#"{"properties":{"a":false}}"#,
        r#"{"properties":{"a":{"type":"string"}},"propertyNames":{"maxLength":1}}"#,
        r#"{"items":{"$id":"other"}}"#,
        r##"{"$ref":"#/$defs/Missing"}"##,
        r#"{"$ref":"other.json"}"#,
        r##"{"$ref":"#/$defs/%41","$defs":{"%41":{"type":"string"},"A":{"type":"integer"}}}"##,
    ];

    /// Definitions that each refer to the next one `uses` times.
    fn chain(len: usize, uses: usize) -> String {
        let mut definitions = Vec::new();
        for position in 0..len {
            let next = format!(r##"{{"$ref":"#/$defs/D{}"}}"##, position + 1);
            let branches = vec![next; uses].join(",");
            definitions.push(format!(r#""D{position}":{{"anyOf":[{branches}]}}"#));
        }
        let definitions = definitions.join(",");
        format!(r##"{{"$ref":"#/$defs/D0","$defs":{{{definitions},"D{len}":true}}}}"##)
    }

    #[test]
    fn writes_what_it_can_say_in_full() {
        for &(schema, expected) in WRITTEN {
            assert_eq!(body(schema).as_deref(), Some(expected), "{schema}");
        }
    }

    #[test]
    fn declines_what_it_would_lose() {
        for schema in DECLINED {
            assert_eq!(body(schema), None, "{schema}");
        }
    }

    #[test]
    fn shared_definitions_are_written_once() {
        let schema = chain(25, 2);
        assert!(body(&schema).is_some_and(|body| body.len() < schema.len()));
    }

    #[test]
    fn depth_is_bounded() {
        assert_eq!(body(&chain(25, 1)).as_deref(), Some("any"));
        assert_eq!(body(&chain(5_000, 1)), None);
    }
}
