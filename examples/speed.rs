//! The speed of each model given as `vendor:name`, at writing and at reading. No prompt is sent twice.

use serde_json::json;
use std::time::{Duration, Instant};
use structout::convert::Json;
use structout::{Call, Client, Error, ErrorKind, Event, Structured, Usage};

#[derive(Structured)]
#[expect(dead_code, reason = "only the time matters")]
struct Person {
    #[structured(len = ..=40)]
    name: String,
    age: u8,
    #[structured(len = ..=40)]
    city: String,
    #[structured(len = 1..=3, items(len = ..=40))]
    hobbies: Vec<String>,
}

const NAMES: [&str; 7] = ["Ada", "Kenji", "Maria", "Omar", "Ingrid", "Tariq", "Chloe"];
const CITIES: [&str; 5] = ["London", "Osaka", "Madrid", "Cairo", "Lima"];
const HOBBIES: [&str; 6] = [
    "chess", "rowing", "painting", "dancing", "cycling", "baking",
];

/// A text about a person, and what it says.
fn case(number: usize) -> (String, serde_json::Value) {
    let (name, city, age) = (NAMES[number % 7], CITIES[number % 5], 19 + number);
    let [first, second] = [number, number + 2].map(|index| HOBBIES[index % 6]);
    let text = match number % 3 {
        0 => format!("{name}, {age}, lives in {city} and likes {first} and {second}."),
        1 => format!("{name} is {age}, has moved to {city}, and enjoys {first} and {second}."),
        _ => format!("{name} of {city}, aged {age}, is fond of {first} and of {second}."),
    };
    let person = json!({"name": name, "age": age, "city": city, "hobbies": [first, second]});
    (format!("Extract the person: {text}"), person)
}

#[derive(Default)]
struct Timing {
    /// Until the first piece of the reply, and from there to the last.
    waiting: Duration,
    writing: Duration,
    tokens: u64,
}

async fn time(call: Call<'_, Json<Person>>) -> Result<Timing, Error> {
    let (start, mut events) = (Instant::now(), call.stream());
    let mut timing = Timing::default();
    while let Some(event) = events.next().await {
        if timing.waiting.is_zero() {
            timing.waiting = start.elapsed();
        }
        if let Event::Done(response) = event? {
            timing.tokens = response.usage.output_tokens;
        }
    }
    timing.writing = start.elapsed() - timing.waiting;
    Ok(timing)
}

/// Gives the time of a call.
async fn one_at_a_time(client: &Client) -> Result<Duration, Error> {
    let (start, mut tokens, mut writing) = (Instant::now(), 0, Duration::ZERO);
    for number in 0..12 {
        let timing = time(Person::generate(client, case(number).0)).await?;
        tokens += timing.tokens;
        writing += timing.writing;
    }
    let (speed, per_call) = (tokens as f64 / writing.as_secs_f64(), start.elapsed() / 12);
    println!("  {speed:.0} tokens a second, {per_call:.2?} a call with its prompt");
    Ok(per_call)
}

async fn in_a_batch(client: &Client, alone: Duration) -> Result<(), Error> {
    let start = Instant::now();
    let mut results = Person::batch(client).run((12..24).map(|number| case(number).0));
    while let Some((_, result)) = results.next().await {
        result?;
    }
    let gain = alone.div_duration_f64(start.elapsed() / 12);
    println!("  {gain:.2} times as many calls a second in a batch");
    Ok(())
}

async fn with_examples(client: &Client) -> Result<(), Error> {
    let mut waits = Vec::new();
    for number in 24..28 {
        let call = Person::generate(client, case(number).0).system("You keep a club's register.");
        let examples = (30..35).map(case);
        let call = examples.fold(call, |call, (text, person)| call.example(text, person));
        waits.push(time(call).await?.waiting);
    }
    let later = waits[1..].iter().sum::<Duration>() / 3;
    println!(
        "  with five examples, {:.2?} to the first token, and then {later:.2?}",
        waits[0]
    );
    Ok(())
}

/// A task whose values are not in its prompt, so that none can be guessed from there.
async fn on_invented_values(client: &Client) -> Result<(), Error> {
    let (mut tokens, mut writing) = (0, Duration::ZERO);
    for job in ["baker", "pilot", "judge", "nurse", "poet", "farmer"] {
        let timing = time(Person::generate(client, format!("Invent a {job}."))).await?;
        tokens += timing.tokens;
        writing += timing.writing;
    }
    let speed = tokens as f64 / writing.as_secs_f64();
    println!("  {speed:.0} tokens a second of invented values");
    Ok(())
}

/// A task with no schema either, so that each token takes a step.
async fn on_free_text(client: &Client) -> Result<(), Error> {
    let (mut tokens, mut writing) = (0, Duration::ZERO);
    for topic in ["the sea", "a winter market", "an old railway", "bees"] {
        let prompt = format!("Write a long story about {topic}.");
        let (_, until_first) = cut_off_at(client, &format!("{prompt} Go."), 1).await?;
        let (usage, whole) = cut_off_at(client, &format!("Now: {prompt}"), 120).await?;
        tokens += usage.output_tokens - 1;
        writing += whole.saturating_sub(until_first);
    }
    let speed = tokens as f64 / writing.as_secs_f64();
    println!("  {speed:.0} tokens a second of free text");
    Ok(())
}

async fn on_a_long_prompt(client: &Client) -> Result<(), Error> {
    const TOKENS: u64 = 1950;
    let text = |first: usize, count: usize| {
        String::from_iter((first..first + count).map(|number| case(number % 60).0))
    };
    let (sample, _) = cut_off_at(client, &text(7, 20), 1).await?;
    let (shorter, _) = cut_off_at(client, &text(7, 10), 1).await?;
    let count = (TOKENS - 30) * 10 / (sample.input_tokens - shorter.input_tokens).max(1);
    let (mut tokens, mut reading) = (0, Duration::ZERO);
    for first in 0..3 {
        let (usage, time) = cut_off_at(client, &text(first, count as usize), 1).await?;
        tokens += usage.input_tokens;
        reading += time;
    }
    let speed = tokens as f64 / reading.as_secs_f64();
    println!(
        "  {speed:.0} tokens a second read, of prompts of {} tokens",
        tokens / 3
    );
    Ok(())
}

/// The usage and the time of a reply of at most `max_tokens`.
async fn cut_off_at(
    client: &Client,
    prompt: &str,
    max_tokens: u32,
) -> Result<(Usage, Duration), Error> {
    let start = Instant::now();
    let usage = match client.text(prompt).max_tokens(max_tokens).response().await {
        Ok(full) => full.usage,
        Err(error) if error.kind() == ErrorKind::CutOff => error.usage(),
        Err(error) => return Err(error),
    };
    Ok((usage, start.elapsed()))
}

#[tokio::main]
async fn main() -> Result<(), Error> {
    for spec in std::env::args().skip(1) {
        println!("{spec}");
        let client = Client::new(structout_providers::from_spec(&spec)?)
            .temperature(0.0)
            .max_tokens(200)
            .attempts(1);
        client.text("Say hello.").max_tokens(1).await.ok();
        let alone = one_at_a_time(&client).await?;
        in_a_batch(&client, alone).await?;
        with_examples(&client).await?;
        on_invented_values(&client).await?;
        on_free_text(&client).await?;
        on_a_long_prompt(&client).await?;
    }
    Ok(())
}
