use structout::Structured;
use validator::Validate;

#[derive(Structured, Validate)]
struct Signup {
    #[validate(must_match(other = "again"), length(min = 8))]
    password: String,
    again: String,
    #[validate(required, contains(pattern = "@"))]
    email: Option<String>,
}

#[derive(Structured, garde::Validate)]
#[garde(context(usize as limit))]
struct Note {
    #[garde(length(max = *limit))]
    text: String,
}

fn main() {}
