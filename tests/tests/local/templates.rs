//! What a chat template is given.

use crate::tiny::{model, request};
use serde_json::json;
use structout::chat::Provider;

/// A template shows its text by refusing the conversation with it.
async fn rendered(template: &str) -> String {
    let (folder, local) = model("llama");
    let settings =
        json!({"eos_token": "<end>", "pad_token": {"content": "<pad>"}, "chat_template": "old"});
    std::fs::write(
        folder.path().join("tokenizer_config.json"),
        settings.to_string(),
    )
    .unwrap();
    let source = format!(
        "{{% set all %}}{template}{{% endset %}}{{{{ raise_exception('«' + all + '»') }}}}"
    );
    std::fs::write(folder.path().join("chat_template.jinja"), source).unwrap();
    let error = local.complete(&request("Hi", 1)).await.unwrap_err();
    let text = error.message().split(['«', '»']).nth(1);
    text.unwrap_or_else(|| panic!("{error}")).to_owned()
}

#[tokio::test]
async fn a_template_gets_what_it_is_written_for() {
    for (template, expected) in [
        ("a {%- generation -%} b {%endgeneration%}c", "ab c"),
        (
            "{% if tools is none and documents is none %}none{% endif %}",
            "none",
        ),
        (
            "{% if tools is iterable and tools | length > 0 %}some{% endif %}",
            "",
        ),
        ("{{ pad_token }}{{ eos_token }}", "<pad><end>"),
    ] {
        assert_eq!(rendered(template).await, expected);
    }
}

#[tokio::test]
async fn a_template_knows_the_date() {
    let now = || std::time::UNIX_EPOCH.elapsed().unwrap().as_secs();
    let before = now();
    let seconds: u64 = rendered("{{ strftime_now('%s') }}").await.parse().unwrap();
    assert!((before..=now()).contains(&seconds));
}
