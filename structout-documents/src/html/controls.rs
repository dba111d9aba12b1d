//! What a form's controls show.

use scraper::ElementRef;

/// The text that stands for an `input` or a `select`. `None` for any other element.
pub(super) fn shown_by(element: ElementRef<'_>) -> Option<String> {
    match element.value().name() {
        "input" => Some(input_text(element).to_owned()),
        "select" => {
            let options = || {
                element
                    .descendent_elements()
                    .filter(|child| child.value().name() == "option")
            };
            let mut chosen: Vec<_> = options()
                .filter(|option| option.attr("selected").is_some())
                .collect();
            if chosen.is_empty() && element.attr("multiple").is_none() {
                chosen.extend(options().next());
            }
            Some(
                Vec::from_iter(chosen.iter().map(|option| String::from_iter(option.text())))
                    .join(", "),
            )
        }
        _ => None,
    }
}

fn input_text(input: ElementRef<'_>) -> &str {
    match &*input.attr("type").unwrap_or_default().to_ascii_lowercase() {
        "checkbox" | "radio" if input.attr("checked").is_some() => "☒",
        "checkbox" | "radio" => "☐",
        "hidden" | "password" | "file" | "image" | "range" | "color" => "",
        _ => input.attr("value").unwrap_or_default(),
    }
}
