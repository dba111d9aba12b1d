//! Tests of the limiter's state against simulated servers, on a simulated clock.

use super::history::RowHistory;
use super::state::{LimiterState, SentRequest};
use crate::chat::{Error, ErrorKind};
use std::collections::VecDeque;
use std::time::{Duration, Instant};

const TICK: Duration = Duration::from_millis(1);
const PATIENCE: Duration = Duration::from_secs(600);

/// Takes a row's index and the seconds since the start. Gives the seconds until the response, and its error.
type Server<'a> = dyn FnMut(usize, f64) -> (f64, Option<Error>) + 'a;

struct Row {
    index: usize,
    history: Option<RowHistory>,
}

#[derive(Debug, Default)]
struct Run {
    values: usize,
    /// The rows that got an error of their own, and when.
    blamed: Vec<(usize, f64)>,
    has_stopped: bool,
    requests: usize,
    seconds: f64,
}

struct Batch {
    state: LimiterState,
    start: Instant,
    drawn: usize,
    queued: VecDeque<Row>,
    backing_off: Vec<Row>,
    in_flight: Vec<(Instant, Row, SentRequest, Option<Error>)>,
    run: Run,
}

fn run(rows: usize, concurrency: usize, server: &mut Server<'_>) -> Run {
    let start = Instant::now();
    let mut batch = Batch {
        state: LimiterState::new(concurrency, PATIENCE),
        start,
        drawn: 0,
        queued: VecDeque::new(),
        backing_off: Vec::new(),
        in_flight: Vec::new(),
        run: Run::default(),
    };
    let mut now = start;
    while (batch.drawn < rows || batch.running() > 0) && batch.state.stop_error().is_none() {
        batch.receive(now);
        batch.end_backoffs(now);
        batch.draw(rows, now);
        batch.send(server, now);
        now += TICK;
    }
    Run {
        has_stopped: batch.state.stop_error().is_some(),
        seconds: (now - start).as_secs_f64(),
        ..batch.run
    }
}

impl Batch {
    fn running(&self) -> usize {
        self.queued.len() + self.backing_off.len() + self.in_flight.len()
    }

    fn receive(&mut self, now: Instant) {
        let arrived = self.in_flight.extract_if(.., |(due, ..)| *due <= now);
        for (_, mut row, sent, error) in Vec::from_iter(arrived) {
            self.state.end_request();
            let Some(error) = error else {
                self.state.answered(sent, now);
                self.run.values += 1;
                self.end(row);
                continue;
            };
            if row.history.is_none() {
                self.state.begin_retries();
            }
            match self.state.failed(&error, sent, &mut row.history, now) {
                Ok(()) => self.backing_off.push(row),
                Err(_) => self.blame(row, now),
            }
        }
    }

    fn end_backoffs(&mut self, now: Instant) {
        for row in std::mem::take(&mut self.backing_off) {
            let history = row.history.as_ref().unwrap();
            if history.waits_until <= now {
                self.queued.push_back(row);
            } else if self.state.is_to_blame(history, now) {
                self.blame(row, now);
            } else {
                self.backing_off.push(row);
            }
        }
    }

    fn blame(&mut self, row: Row, now: Instant) {
        if self.state.stop_error().is_none() {
            let seconds = (now - self.start).as_secs_f64();
            self.run.blamed.push((row.index, seconds));
        }
        self.end(row);
    }

    fn end(&mut self, row: Row) {
        if row.history.is_some() {
            self.state.end_retries();
        }
    }

    fn draw(&mut self, rows: usize, now: Instant) {
        while self.running() == 0 || self.state.wants_prompt(self.running(), 0, now) {
            self.state.note_draw(self.drawn < rows, self.running());
            if self.drawn == rows {
                break;
            }
            let index = self.drawn;
            self.queued.push_back(Row {
                index,
                history: None,
            });
            self.drawn += 1;
        }
    }

    fn send(&mut self, server: &mut Server<'_>, now: Instant) {
        while self.state.has_room() && self.state.wait_left(now).is_none() {
            let has_met_outage = |row: &Row| row.history.iter().any(RowHistory::has_met_outage);
            let first = self.queued.iter().position(|row| !has_met_outage(row));
            let Some(row) = self.queued.remove(first.unwrap_or(0)) else {
                break;
            };
            let (seconds, error) = server(row.index, (now - self.start).as_secs_f64());
            let due = now + Duration::from_secs_f64(seconds);
            self.in_flight.push((due, row, self.state.send(now), error));
            self.run.requests += 1;
        }
    }
}

fn rate_limit() -> Error {
    Error::new(ErrorKind::RateLimit, "").with_status(429)
}

fn outage(status: u16) -> Error {
    Error::new(ErrorKind::Unavailable, "").with_status(status)
}

fn named_wait(seconds: u64) -> Error {
    rate_limit().with_retry_after(Duration::from_secs(seconds))
}

/// The seconds that a reply takes: `mean`, give or take `spread` times that.
fn latencies(mean: f64, spread: f64) -> impl FnMut() -> f64 {
    let mut random = fastrand::Rng::with_seed(7);
    move || mean * (1.0 + spread * (2.0 * random.f64() - 1.0))
}

#[test]
fn a_pace_is_learnt_and_mostly_reached() {
    let mut misses = Vec::new();
    for (rate, concurrency) in [(0.5, 8), (2.0, 8), (5.0, 8), (20.0, 64), (100.0, 200)] {
        for burst in [1.0, 2.0, 5.0, 20.0] {
            for (latency, spread, refusal_time) in
                [(1.0, 0.0, 0.001), (1.0, 0.5, 0.02), (0.05, 0.0, 0.001)]
            {
                let (mut level, mut last) = (burst, 0.0);
                let mut latency_of_reply = latencies(latency, spread);
                let mut bucket = |_, now: f64| {
                    level = (level + (now - last) * rate).min(burst);
                    last = now;
                    if level < 1.0 {
                        return (refusal_time, Some(rate_limit()));
                    }
                    level -= 1.0;
                    (latency_of_reply(), None)
                };
                let rows = (rate * 20.0_f64).max(40.0) + burst;
                let run = run(rows as usize, concurrency, &mut bucket);
                let share = (rows - burst) / rate / run.seconds;
                let refusals = (run.requests - run.values) as f64 / rows;
                // With no burst, a refusal that takes longer than the gap costs more than one turn.
                let is_blind = burst == 1.0 && refusal_time * rate > 1.0;
                let least = if is_blind { 0.7 } else { 0.8 };
                if run.values != rows as usize || share < least || refusals > 1.0 + 100.0 / rows {
                    misses.push(format!(
                        "{rate}/s, burst {burst}, {latency} s: {share:.2}, {run:?}"
                    ));
                }
            }
        }
    }
    assert!(misses.is_empty(), "{misses:#?}");
}

#[test]
fn a_server_that_counts_refusals_against_the_limit_is_not_flooded() {
    let (mut level, mut last) = (10.0_f64, 0.0);
    let mut bucket = |_, now: f64| {
        level = (level + (now - last) * 10.0).min(10.0);
        last = now;
        let error = (level < 1.0).then(rate_limit);
        level = (level - 1.0).max(-10.0);
        (if error.is_some() { 0.001 } else { 0.05 }, error)
    };
    let run = run(300, 8, &mut bucket);
    assert!(run.values == 300 && run.seconds < 29.0 * 2.0, "{run:?}");
}

#[test]
fn a_sliding_window_is_mostly_filled() {
    for (most, length, rows) in [(50, 1.0, 1000), (100, 60.0, 201), (10, 10.0, 100)] {
        let mut taken = VecDeque::new();
        let mut window = |_, now: f64| {
            taken.retain(|time| now - time < length);
            if taken.len() >= most {
                return (0.001, Some(rate_limit()));
            }
            taken.push_back(now);
            (0.2, None)
        };
        let run = run(rows, 200, &mut window);
        let share = length * ((rows - 1) / most) as f64 / run.seconds;
        assert!(run.values == rows && share > 0.8, "{most}: {run:?}");
    }
}

#[test]
fn a_limit_on_requests_in_flight_is_filled_with_few_refusals() {
    for (seats, concurrency) in [(1, 8), (4, 8), (4, 200), (50, 200)] {
        for spread in [0.0, 0.8] {
            let mut busy_until = Vec::new();
            let mut latency_of_reply = latencies(0.5, spread);
            let mut server = |_, now: f64| {
                busy_until.retain(|end| *end > now);
                if busy_until.len() >= seats {
                    return (0.002, Some(rate_limit()));
                }
                let latency = latency_of_reply();
                busy_until.push(now + latency);
                (latency, None)
            };
            let rows = seats * 80;
            let run = run(rows, concurrency, &mut server);
            let refusals = run.requests - run.values;
            assert!(run.values == rows && run.seconds < 40.0 / 0.88, "{run:?}");
            assert!(refusals < concurrency + 30 + rows / 4, "{run:?}");
        }
    }
}

#[test]
fn a_limit_on_requests_in_flight_that_falls_to_none_is_not_flooded() {
    let mut busy_until = Vec::new();
    let mut server = |_, now: f64| {
        busy_until.retain(|end| *end > now);
        if busy_until.len() >= 4 || (20.0..80.0).contains(&now) {
            return (0.002, Some(rate_limit()));
        }
        busy_until.push(now + 0.5);
        (0.5, None)
    };
    let run = run(300, 8, &mut server);
    assert!(run.values == 300 && run.requests < 500, "{run:?}");
}

#[test]
fn failures_at_random_lose_no_row() {
    for error in [rate_limit(), outage(500), outage(503)] {
        let mut random = fastrand::Rng::with_seed(1);
        let mut server = |_, _| match random.f64() < 0.2 {
            true => (0.01, Some(error.clone())),
            false => (0.5, None),
        };
        let run = run(1000, 8, &mut server);
        assert!(run.values == 1000 && run.seconds < 125.0, "{run:?}");
    }
}

#[test]
fn one_row_that_always_fails_gets_its_error_within_a_minute() {
    let unreachable = Error::new(ErrorKind::Unavailable, "");
    let waits = [1, 5, 30, 3600].map(named_wait);
    let others = [rate_limit(), outage(500), outage(503), unreachable];
    let mut misses = Vec::new();
    for error in others.into_iter().chain(waits) {
        for (bad, concurrency) in [(0, 1), (0, 8), (20, 1), (20, 8), (99, 1), (99, 8)] {
            for latency in [0.002, 2.0, 12.0] {
                let mut first_sent = None;
                let mut server = |row, now| match row == bad {
                    true => (first_sent.get_or_insert(now), (0.002, Some(error.clone()))).1,
                    false => (latency, None),
                };
                let run = run(100, concurrency, &mut server);
                let case = format!(
                    "{:?} {error:?}, {concurrency}: {run:?}",
                    error.retry_after()
                );
                assert_eq!((run.values, run.blamed.len()), (99, 1), "{case}");
                let seconds = run.blamed[0].1 - first_sent.unwrap();
                if seconds >= 60.0 {
                    misses.push(format!("{seconds:.0} s: {case}"));
                }
            }
        }
    }
    assert!(misses.is_empty(), "{misses:#?}");
}

#[test]
fn an_outage_or_a_limit_of_minutes_loses_no_row() {
    for error in [rate_limit(), outage(500), outage(503), named_wait(20)] {
        for concurrency in [1, 8] {
            let mut server = |_, now| match now {
                5.0..300.0 => (0.01, Some(error.clone())),
                _ => (0.5, None),
            };
            let run = run(200, concurrency, &mut server);
            assert_eq!(run.values, 200, "{error:?}: {run:?}");
        }
    }
}

#[test]
fn a_server_that_fails_all_is_asked_seldom_until_the_patience_ends() {
    for (error, seconds) in [
        (outage(503), 520.0..600.0),
        (Error::new(ErrorKind::Unavailable, ""), 44.0..60.0),
        (rate_limit(), 580.0..600.0),
        (named_wait(70), 560.0..561.0),
        (named_wait(601), 0.0..1.0),
        (named_wait(u64::MAX), 0.0..1.0),
    ] {
        let run = run(2000, 8, &mut |_, _| (0.002, Some(error.clone())));
        assert!(run.has_stopped && run.blamed.is_empty(), "{run:?}");
        assert!(seconds.contains(&run.seconds), "{error:?}: {run:?}");
        assert!(run.requests < 100, "{error:?}: {run:?}");
    }
}
