use structout::Structured;

#[derive(Structured)]
struct Outline {
    children: Vec<Outline>,
    extra: serde_json::Value,
}

structout::assert_native!(Outline, Anthropic);
structout::assert_native!(Outline, Gemini);
structout::assert_native!(Vec<Outline>, OpenAi);

fn main() {}
