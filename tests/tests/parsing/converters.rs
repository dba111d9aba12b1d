//! Lists, maps, CSV, YAML, run-time schemas and templates.

use serde_json::{Value, json};
use structout::convert::{Converter, Csv, Json, List, Map, RuntimeSchema, Yaml};
use structout::{ErrorKind, ParseError, ParseOptions, Template};
use structout_tests::paths;
use structout_tests::types::{Invoice, Person, Snippet, Ticket};

fn read<C: Converter<Output: serde::Serialize>>(
    converter: C,
    reply: &str,
) -> Result<Value, ParseError> {
    converter
        .parse(reply, &ParseOptions::new())
        .map(|parsed| json!(parsed.value))
}

#[test]
fn lists_as_people_write_them() {
    for reply in [
        "tin, Salt Lake, zinc",
        "tin,Salt Lake,zinc,\r\n",
        "\"tin\", 'Salt Lake', “zinc”",
        "tin, Salt Lake, and zinc.",
        "Here are the items: tin, Salt Lake, zinc",
        "The items:\n\n- tin\n- Salt Lake\n- zinc\n\nLet me know if you need more.",
        "1. tin\r\n2. **Salt Lake**\r\n\r\n3) zinc",
        "tin\nSalt Lake\nzinc",
        "tin,\nSalt Lake, zinc",
        "Hmm, lead</think><answer>tin, Salt Lake, zinc</answer><|im_end|>",
        "**tin, Salt Lake, zinc**",
        "# Items\n---\ntin\nSalt Lake\nzinc",
        "-tin\n-Salt Lake\n-zinc",
        "<think>lead, gold</think>\n```\ntin, Salt Lake, zinc\n```",
        "[\"tin\", \"Salt Lake\", \"zinc\"]",
    ] {
        assert_eq!(
            read(List, reply),
            Ok(json!(["tin", "Salt Lake", "zinc"])),
            "{reply}"
        );
    }
    let kept = read(
        List,
        r#"Mission: Impossible, "a, ""b""", 1,000, f(x, y), -5, Acme Inc."#,
    );
    assert_eq!(
        kept,
        Ok(json!([
            "Mission: Impossible",
            "a, \"b\"",
            "1,000",
            "f(x, y)",
            "-5",
            "Acme Inc."
        ]))
    );
    assert_eq!(
        read(List, "- Paris, France\n- Rome"),
        Ok(json!(["Paris, France", "Rome"]))
    );
    assert_eq!(read(List, "[]"), Ok(json!([])));
    assert_eq!(
        read(List, "Schindler's List: The Musical, Big"),
        Ok(json!(["Schindler's List: The Musical", "Big"]))
    );
}

#[test]
fn what_is_no_list_is_refused() {
    for reply in [
        "",
        "I'm sorry, but I can't help.",
        "a, \"b",
        "a, b, ...",
        "- a\n  - b",
        "a, b\nc, d",
        "<think>a, b",
        "a, b...",
        "a, b\n\nNotes:\n- c",
        "a, b\n```\nc\n```",
        "Fruits: apple, pear",
        "apples, pears\n\nAlso plums and figs.",
        "Airplane!\n- Big",
    ] {
        assert!(read(List, reply).is_err(), "{reply}");
    }
    assert!(
        read(List, "a; b; c")
            .unwrap_err()
            .to_string()
            .contains("';'")
    );
}

#[test]
fn a_map_takes_any_object() {
    assert_eq!(
        read(Map::new(), "Sure: {'a': [1, None], b: {}}"),
        Ok(json!({"a": [1, null], "b": {}}))
    );
    assert!(read(Map::new(), "[1, 2]").is_err());
}

#[test]
fn csv_as_models_write_it() {
    let table =
        "name,age,email,nickname,active\n\"Lee, \"\"Al\"\"\",7,,007,true\nBo,30,b@c.de,no,false\n";
    let expected = json!([
        {"name": "Lee, \"Al\"", "age": 7, "email": null, "nickname": "007", "active": true},
        {"name": "Bo", "age": 30, "email": "b@c.de", "nickname": "no", "active": false},
    ]);
    for reply in [
        table.to_owned(),
        format!("\u{feff}{}", table.replace('\n', "\r\n")),
        format!("Here are the name, age and so on:\n\n{table}\nI hope that this helps, too."),
        format!("Sure.\n```csv\n{table}```\nDone."),
        table
            .replace("name,age,email", "Name, AGE ,E-Mail")
            .replace("true", "TRUE"),
        table.replace('\n', "\n\n,,,,\n"),
        table.replace('\n', ",\n"),
        table.replace("Bo,30,", "\"Bo\" , 30, "),
    ] {
        assert_eq!(
            read(Csv::<Person>::new(), &reply).as_ref(),
            Ok(&expected),
            "{reply}"
        );
    }
    let nested = read(
        Csv::<Ticket>::new(),
        "title,priority,tags\n\"a\nb\",High,\"[\"\"x\"\"]\"\nc,low,",
    )
    .unwrap();
    assert_eq!(
        (&nested[0]["title"], &nested[0]["tags"], &nested[1]["tags"]),
        (&json!("a\nb"), &json!(["x"]), &json!([]))
    );
}

#[test]
fn csv_faults_have_paths_or_name_their_cause() {
    let fault = |reply| read(Csv::<Person>::new(), reply).unwrap_err();
    assert_eq!(
        paths(fault("name,age,active\na,131,true\nb,,maybe").violations()),
        ["/0/age", "/1/age", "/1/active"]
    );
    assert_eq!(
        paths(fault("name,age,active\na,1,true\nLee, Al,2,true\nc,3").violations()),
        ["/1", "/2"]
    );
    assert_eq!(
        paths(fault("age,active,name\n1,true,\"Al\n2,true,Bo").violations()),
        ["/0"]
    );
    for reply in [
        "language,code\npy,x\nLet me know, thanks!",
        "language,code\npy,x\n...,...",
        "py,x\nlanguage,code\nc,y",
        "Sorry, code, and all else, is unknown",
        "language,code\npy,x\n\nlanguage,code\nc,y",
    ] {
        assert!(read(Csv::<Snippet>::new(), reply).is_err(), "{reply}");
    }
    assert_eq!(
        paths(fault("name,age,active\n,1,true\n\"\",2,true").violations()),
        ["/0/name"]
    );
    assert!(
        fault("name;age;active\na;1;true")
            .to_string()
            .contains("';'")
    );
    assert!(
        fault("name\tage\tactive\na\t1\ttrue")
            .to_string()
            .contains("'\\t'")
    );
    assert!(
        fault("a,1,true")
            .to_string()
            .contains("name,age,email,nickname,active")
    );
}

#[test]
fn yaml_as_models_write_it() {
    let yaml = "invoiceNumber: INV-1\npostalCode: 007\ntotal: 1.5 # euros\nlines:\n  - &line\n    description: no\n    quantity: 2\n    unitPrice: 1\n  - *line\n";
    let line = json!({"description": "no", "quantity": 2, "unitPrice": 1.0});
    let expected =
        json!({"invoiceNumber": "INV-1", "postalCode": "007", "total": 1.5, "lines": [line, line]});
    for reply in [
        yaml.to_owned(),
        format!("---\n{}---\n", yaml.replace('\n', "\r\n")),
        format!("Here is the invoice:\n{yaml}\nLet me know if it is wrong."),
        format!("<think>total: 2</think>\nSure!\n```yaml\n{yaml}```"),
        yaml.replace("postalCode", "Postal_Code")
            .replace("2\n", "'2'\n"),
    ] {
        assert_eq!(
            read(Yaml::<Invoice>::new(), &reply).as_ref(),
            Ok(&expected),
            "{reply}"
        );
    }
}

#[test]
fn yaml_faults_have_paths_or_name_their_cause() {
    let fault = |reply| read(Yaml::<Ticket>::new(), reply).unwrap_err();
    assert_eq!(
        paths(fault("title: ''\npriority: now\ntags: [a, ~]").violations()),
        ["/title", "/priority", "/tags/1"]
    );
    assert_eq!(
        paths(fault("title: a\ntitle: b\npriority: low").violations()),
        ["/title"]
    );
    for title in ["Bug #41 is back", "#41", "!important bug", "&more bugs"] {
        assert!(
            read(
                Yaml::<Ticket>::new(),
                &format!("title: {title}\npriority: low")
            )
            .unwrap_err()
            .to_string()
            .contains("quotes"),
            "{title}"
        );
    }
    assert!(
        fault("title: a\npriority: low\n---\ntitle: b\npriority: low")
            .to_string()
            .contains("one YAML document")
    );
}

#[test]
fn yaml_aliases_and_depth_are_bounded() {
    let levels = (1..30).map(|level| {
        format!(
            "k{level}: &a{level} [*a{0}, *a{0}, *a{0}, *a{0}]\n",
            level - 1
        )
    });
    let bomb: String = ["k0: &a0 [x]\n".to_owned()]
        .into_iter()
        .chain(levels)
        .collect();
    assert!(
        read(Yaml::<Value>::new(), &bomb)
            .unwrap_err()
            .to_string()
            .contains("16 MiB")
    );
    assert!(read(Yaml::<Value>::new(), &"- ".repeat(10_000)).is_err());
    assert!(read(Yaml::<Value>::new(), "&a [*a]").is_err());
}

#[test]
fn a_run_time_schema_reports_every_error_with_its_path() {
    let schema = json!({
        "type": "object",
        "properties": {"name": {"type": "string"}, "tags": {"type": "array", "items": {"format": "email"}}, "age": {"maximum": 130}},
        "required": ["name"],
    });
    let converter = RuntimeSchema::from_value(&schema).unwrap();
    assert_eq!(
        read(&converter, "```json\n{name: 'a',}\n```"),
        Ok(json!({"name": "a"}))
    );
    let error = read(&converter, r#"{"tags": ["a@b.c", "d"], "age": 200}"#).unwrap_err();
    let mut found = paths(error.violations());
    found.sort_unstable();
    assert_eq!(found, ["/age", "/name", "/tags/1"]);
}

#[test]
fn a_bad_run_time_schema_is_refused() {
    for schema in [
        "{",
        r#"{"type": 5}"#,
        r#"{"pattern": "("}"#,
        r##"{"$ref": "#/nowhere"}"##,
        r#"{"$ref": "urn:example:other"}"#,
    ] {
        assert_eq!(
            RuntimeSchema::new(schema).unwrap_err().kind(),
            ErrorKind::Config,
            "{schema}"
        );
    }
}

#[test]
fn templates_expand_once_and_leave_json_alone() {
    let template = Template::new(r#"{format}|{actor}|{"a": {"b": {year}}}|{{actor}}|{ x }|{}"#);
    let prompt = template
        .render([("actor", "{year}{format}"), ("year", "1988")])
        .unwrap()
        .with_format("F");
    assert_eq!(
        prompt.messages()[0].text,
        r#"F|{year}{format}|{"a": {"b": 1988}}|{actor}|{ x }|{}"#
    );
    assert_eq!(
        template.render([("other", 1)]).unwrap_err().message(),
        "the template needs a value for {actor}, {year}"
    );
}

#[test]
fn reasoning_marks_and_fences_inside_values_are_kept() {
    let code = "a\n<think>b</think>\n```\nc\n";
    let yaml = format!(
        "Sure!\nlanguage: md\ncode: |\n  {}\n\nEnjoy!",
        code.trim_end().replace('\n', "\n  ")
    );
    assert_eq!(read(Yaml::<Snippet>::new(), &yaml).unwrap()["code"], code);
    assert_eq!(
        read(
            Csv::<Snippet>::new(),
            &format!("language,code\nmd,\"{code}\"")
        )
        .unwrap()[0]["code"],
        code
    );
}

#[test]
fn data_that_starts_like_a_reasoning_channel_is_data() {
    #[derive(serde::Serialize, structout::Structured)]
    #[serde(rename_all = "camelCase")]
    struct Sample {
        analysis_date: String,
    }
    let sample = json!({"analysisDate": "May"});
    let yaml = read(Yaml::<Sample>::new(), "analysisDate: May");
    assert_eq!(yaml.as_ref(), Ok(&sample));
    let csv = read(Csv::<Sample>::new(), "analysisDate\nMay");
    assert_eq!(csv, Ok(json!([sample])));
}

#[test]
fn a_number_is_kept_or_refused_and_never_rounded() {
    let any_object = RuntimeSchema::new(r#"{"type": "object"}"#).unwrap();
    let outcomes = |number: &str| {
        let reply = format!(r#"{{"n": {number}}}"#);
        [
            read(Json::<Value>::new(), &reply),
            read(Map::new(), &reply),
            read(&any_object, &reply),
        ]
    };
    for kept in [
        "18446744073709551615",
        "-9223372036854775808",
        "0.1",
        "1.5e+300",
    ] {
        for outcome in outcomes(kept) {
            assert_eq!(outcome.unwrap()["n"].to_string(), kept);
        }
    }
    for too_long in [
        "12345678901234567890123",
        "18446744073709551616",
        "0.12345678901234567890123",
        "1e-999",
    ] {
        for outcome in outcomes(too_long) {
            assert_eq!(
                paths(outcome.unwrap_err().violations()),
                ["/n"],
                "{too_long}"
            );
        }
    }
}
