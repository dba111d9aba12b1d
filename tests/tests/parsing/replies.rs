//! Replies as models write them.

use serde_json::{Value, json};
use std::collections::BTreeMap;
use structout::{ParseError, ParseOptions, RepairKind, Structured};
use structout_tests::cases::{self, Expect};
use structout_tests::types::{Actor, Invoice};
use structout_tests::{paths, same_json, with_type};

pub fn parse(type_name: &str, reply: &str) -> Result<Value, ParseError> {
    with_type!(type_name, T => T::parse(reply).map(|value| json!(value)))
}

#[test]
fn every_case_gives_its_value_or_its_refusal() {
    let mut failures = Vec::new();
    for case in cases::slips() {
        let outcome = parse(&case.r#type, &case.reply);
        let is_right = match (&outcome, case.expect) {
            (Ok(value), Expect::Value | Expect::Either) => same_json(value, &case.value),
            (Err(error), Expect::Refuse | Expect::Either) => case
                .paths
                .iter()
                .all(|path| paths(error.violations()).contains(&&**path)),
            _ => false,
        };
        failures.extend((!is_right).then(|| format!("{}: {outcome:?}", case.id)));
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn a_reply_has_repairs_exactly_if_the_strict_parser_refuses_it() {
    for case in cases::slips() {
        with_type!(&*case.r#type, T => {
            let is_clean = T::parse_with(&case.reply, &ParseOptions::new()).is_ok_and(|parsed| parsed.repairs.is_empty());
            assert_eq!(is_clean, T::parse_strict(&case.reply).is_ok(), "{}", case.id);
        });
    }
}

#[test]
fn each_repair_has_its_kind_and_place() {
    let reply = "Here:\n{'invoice_number': \"INV-1\", \"postalCode\": 8001, \"total\": 1, \"lines\": {\"description\": \"a\", \"quantity\": \"2\", \"unitPrice\": 1,}}";
    let repairs = Invoice::parse_with(reply, &ParseOptions::new())
        .unwrap()
        .repairs;
    let expected = [
        (RepairKind::SurroundingText, ""),
        (RepairKind::Quotes, "/invoiceNumber"),
        (RepairKind::StrayComma, "/lines/0"),
        (RepairKind::Name, "/invoiceNumber"),
        (RepairKind::Scalar, "/postalCode"),
        (RepairKind::MissingList, "/lines/0"),
        (RepairKind::Scalar, "/lines/0/quantity"),
    ];
    assert_eq!(
        repairs
            .iter()
            .map(|repair| (repair.kind(), repair.path()))
            .collect::<Vec<_>>(),
        expected
    );
}

#[test]
fn a_syntax_error_says_where_it_is() {
    let error = Actor::parse("{\n \"name\": \"a\",\n \"movies\": [\"b\"}").unwrap_err();
    assert!(
        error.to_string().ends_with("got `}` at line 3, column 16"),
        "{error}"
    );
}

#[test]
fn more_replies_with_one_reading() {
    let actor = json!({"name": "a", "movies": ["b"]});
    for reply in [
        "{{\"name\": \"a\", \"movies\": [\"b\"]}}",
        "name: 'a'\nmovies: ['b']",
        "Result: \"name\": \"a\", \"movies\": [\"b\"]",
        "{\"name\": \"a\", \"movies\": [\"b\"]}\n\n- \"name\": the stage name\n- \"movies\": [1] lists them",
        "The type is {\"name\": string, \"movies\": string[]}, so:\n{\"name\": \"a\", \"movies\": [\"b\"]}",
        "I could say {\"name\": \"x </think>\n{\"name\": \"a\", \"movies\": [\"b\"]}",
        "<THINK>{\"name\": \"x\", \"movies\": []}</THINK>{\"name\": \"a\", \"movies\": [\"b\"]}",
        "Here is the record for \"a\":\n{\"name\": \"a\", \"movies\": [\"b\"]}",
        "{\"name\": \"x\", \"movies\": []} but \"name\": \"x... no.\n</think>\n{\"name\": \"a\", \"movies\": [\"b\"]}",
        "‘name’: ‘a’,\n‘movies’: [‘b’]}",
        "\"name\": \"a\",\n\"movies\": [\"b\"],\n\nHope it helps.",
        "{\"name\": \"a\", \"movies\": [\"b\"]\n\nHope this helps!",
        "\"result\": {\"name\": \"a\", \"movies\": [\"b\"]}",
        "Name: \"a\"\n\n{\"name\": \"a\", \"movies\": [\"b\"]}\n\nMovies: 1",
        "Not {\"name\": ..., \"movies\": [...]} or {\"name\": <string>} :-[\n{“name“: “a“、 #who\n“movies“: [“b“]}",
        "An open brace \"{\" starts it: {\"name\": \"a\", \"movies\": [\"b\"]}",
        "{\"name\": \"a\", \"movies\": [\"b\"]}\nI fixed a typo. Send it with {\"Accept\": \"json\"}.\n[Source: wiki]",
        "A stray '{' and no `<think>` tags:\n{\"name\": \"a\", \"movies\": [\"b\" // no more films\n], \"rating\": NaN}",
        r#"Here it is: "{\n \"name\": \"a\",\n \"movies\": [\"b\"]\n}""#,
        "Sure,\n\"name\": \"a\", \"movies\": [\"b\"]",
        "{\"name\": \"a\", \"movies\": [\"b\"]}\n\nNote: \"name\": \"a\" is a stage name.",
        "Name: \"a\"\nMovies: 1\n\n{\"name\": \"a\", \"movies\": [\"b\"]}",
        "const actor = {name: 'a', movies: ['b']};",
        "- [x] checked\n- [ ] open\n{\"name\": \"a\", \"movies\": [\"b\"]}",
        "```json\n{\"name\": \"a\", \"movies\": [\"b\"]\n```",
    ] {
        assert_eq!(parse("Actor", reply).as_ref(), Ok(&actor), "{reply}");
    }
    for reply in [
        "[Note: from memory]\n[\"a\"]\n\n[^1]: note",
        "[Final answer]\n[\"a\"]",
        "Synonyms of \"b\":\n[\"a\"]",
    ] {
        assert_eq!(parse("Vec<String>", reply), Ok(json!(["a"])), "{reply}");
    }
    for gap in [", // one\n", ";\n"] {
        assert_eq!(
            parse("Vec<Actor>", &format!("{actor}{gap}{actor}\n---")),
            Ok(json!([actor, actor])),
            "{gap}"
        );
    }
    assert_eq!(
        parse(
            "Action",
            "You asked:\n\"Is it done?\"\n{\"type\": \"done\"}"
        ),
        Ok(json!({"type": "done"}))
    );
    assert_eq!(
        parse("Scores", r#"{"Scores": {"scores": {}}}"#),
        Ok(json!({"scores": {}}))
    );
    assert_eq!(
        parse("u32", "Sure:\n```json\n{\"result\": 42}\n```"),
        Ok(json!(42))
    );
    assert!(
        parse(
            "Person",
            "\"name\": \"a\", \"age\": 3, \"active\": true\n\nDone."
        )
        .is_ok()
    );
    assert_eq!(parse("Vec<String>", "I found none. []"), Ok(json!([])));
    assert_eq!(
        parse("Vec<String>", "The years: [1984, 2001]"),
        Ok(json!(["1984", "2001"]))
    );
    assert_eq!(
        parse("Answer", r#"{"text": "a", "source": null}"#),
        Ok(json!({"text": "a"}))
    );
    assert_eq!(parse("Priority", "Priority: high"), Ok(json!("high")));
    assert_eq!(
        paths(
            parse("Scores", r#"{"scores": {"a": NaN, "b": $12}}"#)
                .unwrap_err()
                .violations()
        ),
        ["/scores/a", "/scores/b"]
    );
    assert_eq!(
        parse("u32", "It comes to:\n```json\n17\n```"),
        Ok(json!(17))
    );
    assert_eq!(parse("Priority", "**Answer:** high"), Ok(json!("high")));
    assert_eq!(
        Vec::<u8>::parse("As in [1], the primes are:\n[2, 3]"),
        Ok(vec![2, 3])
    );
    assert_eq!(Option::<u8>::parse("None"), Ok(None));
    assert_eq!(String::parse("Here it is:\n\"a b\"").as_deref(), Ok("a b"));
    assert_eq!(
        BTreeMap::<String, u8>::parse(r#"{"result": {"a": 1}}"#),
        Ok([("a".into(), 1)].into())
    );
}

#[test]
fn more_replies_that_must_be_refused() {
    for (type_name, reply) in [
        ("Snippet", "{language: string, code: string}"),
        (
            "Actor",
            r#"Here: "{\"name\": \"a\", \"movies\": [\"b\"]}", as asked."#,
        ),
        ("Vec<Actor>", "[ // none found\n]"),
        ("u32", r#"{"count": 42}"#),
        ("Snippet", r#"{"language": "js", "code": "b = "}"; }"}"#),
        ("Snippet", r#"{"language": "sh, "code": "ls"}"#),
        ("Snippet", r#"{"language": "c", "code": "\x41"}"#),
        ("Filters", r#"Use {"city": user_city} in the request."#),
        ("Snippet", r#"{"language": "py", "code": "glob("/*.txt")"}"#),
        (
            "Snippet",
            "{\"language\": \"html\", \"code\": \"<a href=\"//x.y\"></a>\"\n}",
        ),
        ("Snippet", r#"{"language": "py", "code": "x = "</b>""}"#),
        (
            "Snippet",
            "{\"language\": \"sh\", \"code\": \"echo \"# hi\"\n}",
        ),
        (
            "Snippet",
            "{\"language\": \"js\", \"code\": \"s = \"} + 1;\nfoo()\"}",
        ),
        ("Filters", "city: Lyon,\nmax_price: 1100}"),
        ("Filters", "location: \"Lyon\"\nmax_price: 1100}"),
        ("Filters", "Sorry.\nCity: \"unknown\"\nPlease tell me."),
        ("Filters", r#"{"city": "Rome"} "pets": true}"#),
        ("Filters", r#"{city: "Rome"}, pets: true"#),
        ("Filters", "Error: {}"),
        (
            "Vec<Actor>",
            "<row>{name: 'a', movies: []}</row>\n<row>{name: 'a', movies: []}</row>",
        ),
        ("Actor", r#"{"erreur": {"name": "x", "movies": []}}"#),
        ("Priority", r#"{"not": "high"}"#),
        (
            "Actor",
            "{\"name\": \"x\", \"movies\": []} maybe ['twas wrong</think> I cannot say",
        ),
        (
            "Actor",
            "{\"name\": \"a\", \"movies\": []}\nWait:\n{\"actor\": \"b\", \"films\": []}",
        ),
        (
            "Actor",
            "{\"name\": \"a\", \"movies\": []}\nor\n{\"name\"=\"b\"}",
        ),
        (
            "Actor",
            "{\"name\": \"a\", \"movies\": []}\nBetter for \"a\":\n{\"name\": \"b\", \"movies\": []}",
        ),
        (
            "Actor",
            "{\"name\": \"a\", \"movies\": []}\nOr \"name\": \"b\", \"movies\": [] is right.",
        ),
        (
            "Actor",
            r#"{"name": "a", "movies": ["b", /* and 12 more */]}"#,
        ),
        ("Actor", r#"{"name": "a", "movies": [20,000, "b"]}"#),
        ("Vec<Actor>", "[ /* the actors */ ]"),
        (
            "Vec<Actor>",
            "{\"name\": \"a\", \"movies\": []}\n// ... more",
        ),
        ("Vec<String>", r#"I could not read data["items"]."#),
        ("Vec<String>", "Sorry, unknown.\n[1]"),
        ("Vec<String>", "[\"a\"]\n\"b\"]"),
        ("u32", "42\nCorrection: 43"),
        ("u32", "Steps:\n1.\nRead it"),
        ("u32", "<answer>12"),
        ("Account", r#""id": 1, "balance": 12 million}"#),
        (
            "Snippet",
            r#""language": "html", "code": "<a href="x">y</a>""#,
        ),
        (
            "Filters",
            "{\"city\": \"Rome\"}\n\nSorry, that is wrong. Use this:\n{\"location\": \"Oslo\"}",
        ),
        ("Filters", r#"{"city": "Rome"}, "max_pr"#),
        (
            "Actor",
            "{\"name\": \"a\", \"movies\": []}\n\nWait, that is wrong:\n```json\n",
        ),
        (
            "Actor",
            r#"Maybe "name": "a", "movies": [] # not sure</think>I cannot say."#,
        ),
        ("Actor", r#"analysiswe say {"name": "a", "movies": []}"#),
        ("Actor", r#"{"name": "a", "movies": [], "awards": ["b""#),
        ("Vec<Actor>", "1. {\"name\": \"a\", \"movies\": []}\n2. "),
        ("Vec<String>", "[\"a\"]\n\nActually, make that []."),
        ("Priority", "low\n\nCorrection: urgent"),
        ("u32", "12\n\nActually, it is 13."),
        ("u32", r#"{"status_code": 429}"#),
        ("Filters", "{city: none}"),
        (
            "Scores",
            "{\"scores\": {\"a\": 1, // the rest is omitted\n}}",
        ),
        ("Actor", "[think]{\"name\": \"a\", \"movies\": []}[/think]"),
        ("Actor", "{\"name\": \"a\", \"movies\": []}\nOr:\n["),
        ("Filters", r#"{city: undefined}"#),
        ("Filters", "{\n ...\n \"city\": \"Ghent\"\n}"),
        ("Filters", r#"{"error": {"city": "unknown"}}"#),
        (
            "Actor",
            "{\"name\": \"a\", \"movies\": [\"b\", // ... 20 more\n]}",
        ),
        (
            "Actor",
            r#"{"name": "a", "movies": ["b"]} or {name: 'c', ???}"#,
        ),
        ("Answer", r#"{"text": "a", "src": "b"}"#),
        ("Answer", r#"{"text": "a", "source": {"page": 1}}"#),
        ("Account", r#"{"id": "1.000", "balance": 1}"#),
        (
            "Outline",
            r#"{"title": "a", "children": [???, {"title": "b", "children": []}]}"#,
        ),
        ("Vec<String>", r#"["a", "b"], "c"]"#),
        ("Vec<String>", "[No results]"),
        ("Vec<String>", "I do not know. Source: [1]"),
        ("Vec<Actor>", "{\"name\": \"a\", \"movies\": []},\n..."),
        ("Vec<Actor>", "{\"name\": \"a\", \"movies\": []},"),
        (
            "Vec<Actor>",
            "{\"name\": \"a\", \"movies\": []}\nNo, rather:\n{\"name\": \"b\", \"movies\": []}",
        ),
        ("Vec<Actor>", r#"{"errors": []}"#),
        ("u32", r#"{"status": 404}"#),
        ("u32", "1\n2"),
        ("bool", r#"{"not_found": true}"#),
    ] {
        let outcome = parse(type_name, reply);
        assert!(outcome.is_err(), "{reply} gave {outcome:?}");
    }
    assert!(Vec::<u8>::parse("The report [3, 4] does not say.").is_err());
    assert!(
        Vec::<u8>::parse("Sources:\n[3]").is_err()
            && Vec::<u8>::parse("[1, 2]\nOr maybe [1, 3].").is_err()
    );
    assert!(String::parse("I cannot help with that.").is_err());
    assert!(BTreeMap::<String, u8>::parse(r#"{"ada": {"maths": 1}}"#).is_err());
}

#[test]
fn separators_that_carry_meaning_are_not_ignored() {
    #[derive(Debug, PartialEq, Structured)]
    enum Grade {
        A,
        #[serde(rename = "15")]
        Fifteen,
        #[serde(other)]
        Other,
    }
    assert_eq!(
        Vec::parse(r#"["a", "A-", "1-5", 15]"#),
        Ok(vec![Grade::A, Grade::Other, Grade::Other, Grade::Fifteen])
    );
    assert!(Grade::parse("Sorry").is_err());
}

#[test]
fn white_space_that_json_does_not_have_is_a_repair() {
    for reply in ["0\u{c}", "\u{c}0", "0\u{b}", "0\u{a0}"] {
        let parsed = u32::parse_with(reply, &structout::ParseOptions::new()).unwrap();
        assert_eq!(parsed.value, 0);
        assert!(!parsed.repairs.is_empty(), "{reply:?}");
        assert!(u32::parse_strict(reply).is_err(), "{reply:?}");
    }
}
