use structout::Structured;

#[derive(Structured)]
#[order(name, nmae, name)]
struct Actor {
    name: String,
    movies: Vec<String>,
}

fn main() {}
