use structout::Structured;

struct Address;

#[derive(Structured)]
struct Person {
    address: Address,
}

#[derive(Structured)]
struct Company {
    #[structured(len = 1..)]
    sites: Vec<Address>,
    name: String,
}

#[derive(Structured)]
enum Target {
    Post(Address),
    Nowhere,
}

#[derive(Structured)]
struct Home(Option<Address>);

fn main() {
    _ = Person::parse(Person::SCHEMA);
}
