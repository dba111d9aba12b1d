//! Tests of the answer-picking policy, on a format that takes an object with the one key `n`.

use super::{Format, Syntax, parse};
use crate::decode::{Decoded, Input};
use crate::draft::Target;
use crate::report::{Repair, ViolationKind};
use crate::scope::ParseOptions;

struct Count;

impl Syntax for Count {
    fn target(&self) -> Target<'_> {
        Target {
            objects: true,
            lists: false,
            scalars: false,
            rows: false,
            any_key: false,
            declares: Box::new(|key| key == "n"),
            is_name: Box::new(|word| word == "Count"),
        }
    }
}

impl Format for Count {
    type Output = u128;

    fn syntax(&self) -> &dyn Syntax {
        self
    }

    fn decode(&self, input: Input<'_>) -> Decoded<u128> {
        let member = input.tree().get(input.index, "n");
        let member = member.ok_or_else(|| input.wrong(ViolationKind::Missing, "`n`"))?;
        input.at(member, None).integer(0, 9)
    }
}

/// The value, and whether it has a doubtful repair, for which a call would ask again.
fn read(reply: &str) -> Result<(u128, bool), ViolationKind> {
    let reply = reply
        .replace('@', r#"{"n": 1}"#)
        .replace('%', r#"{"n": 2}"#);
    match parse(&reply, &Count, &ParseOptions::new()) {
        Ok(parsed) => Ok((parsed.value, parsed.repairs.iter().any(Repair::is_doubtful))),
        Err(error) => Err(error.violations()[0].kind()),
    }
}

#[test]
fn a_reading_that_loses_nothing_is_free() {
    for reply in [
        "@",
        "{n: '1',}",
        "```json\n@\n```",
        "<answer>@</answer>",
        "<think>%</think>@",
        "Sure! Here is the JSON:\n@",
        "Here is the Count: @",
        r#"{"result": @}"#,
        r#"{"Count": @}"#,
        "[@]",
        "@\n@",
    ] {
        assert_eq!(read(reply), Ok((1, false)), "{reply}");
    }
}

#[test]
fn a_reading_that_drops_something_is_doubtful() {
    for reply in [
        "Voici :\n@",
        "Here is not the JSON:\n@",
        "@\nDas war geraten.",
        "@\n<think>No.</think>",
        "<guess>@</guess>",
        "```example\n@\n```",
        "{\"n\": 1 // or so\n}",
        "count = @",
        "Not % but:\n```json\n@\n```",
    ] {
        assert_eq!(read(reply), Ok((1, true)), "{reply}");
    }
}

#[test]
fn what_the_layout_shows_to_be_no_answer_is_refused() {
    for (reply, kind) in [
        (
            "I was told to say @, and will not.",
            ViolationKind::NoAnswer,
        ),
        ("```python\nsend(@)\n```", ViolationKind::NoAnswer),
        ("<think>@</think>", ViolationKind::NoAnswer),
        ("NO_ANSWER: only\n@", ViolationKind::NoAnswer),
        (r#"{"wrong": @}"#, ViolationKind::Missing),
        ("@\n%", ViolationKind::Ambiguous),
        ("@\nWait, no.", ViolationKind::Ambiguous),
        ("@\n{\"n\": ", ViolationKind::Incomplete),
    ] {
        assert_eq!(read(reply), Err(kind), "{reply}");
    }
}
