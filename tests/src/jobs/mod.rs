//! The vendors' batch APIs on loopback, written from their documentation.

mod forms;

use super::server::{Answer, Received, Server};
use serde_json::Value;
use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex, MutexGuard};
use structout_providers::Vendor;

pub const VENDORS: [Vendor; 5] = [
    Vendor::OpenAi,
    Vendor::OpenAiResponses,
    Vendor::Anthropic,
    Vendor::Gemini,
    Vendor::Mistral,
];

/// One request in a job.
#[derive(Clone)]
pub struct Asked {
    pub id: String,
    pub body: Value,
    /// The text of each turn.
    pub turns: Vec<String>,
    /// How many earlier requests have had the same first turn.
    pub earlier: usize,
}

impl Asked {
    /// The number that the first turn ends with.
    pub fn number(&self) -> usize {
        let last_word = self.turns[0].split_whitespace().next_back().unwrap();
        last_word.parse().unwrap()
    }
}

#[derive(Clone)]
pub enum Fate {
    Reply(String),
    CutOff,
    Error(u16, &'static str),
    Expired,
    Cancelled,
    Absent,
    /// This line, with the request's id put in.
    Line(Value),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    Upload,
    Create,
    List,
    Poll,
    Download,
    Cancel,
    Delete,
}

/// What is answered in place of the truth.
pub enum Mishap {
    /// Nothing is done.
    Before(Answer),
    After(Answer),
}

#[derive(Clone, Copy, PartialEq)]
pub enum End {
    Done,
    Expired,
    Cancelled,
    /// With this code, and no row run.
    Failed(&'static str),
}

pub struct Job {
    pub id: String,
    pub label: String,
    pub requests: Vec<Asked>,
    pub end: End,
    fates: Vec<Fate>,
    polls_left: usize,
}

type Damage = fn(Vec<u8>) -> Vec<u8>;
type Fates = dyn Fn(&Asked) -> Fate + Send;
type Mishaps = dyn FnMut(Step, usize) -> Option<Mishap> + Send;

pub struct State {
    pub jobs: Vec<Job>,
    pub steps: Vec<Step>,
    /// How often a new job is asked about before it ends.
    pub polls: usize,
    /// How many requests OpenAI's queue takes.
    pub queue: usize,
    /// How each of the next jobs ends, from the last to the first.
    pub ends: Vec<End>,
    /// It is told how many steps of the kind have come before.
    pub mishaps: Box<Mishaps>,
    /// What becomes of the first line in the results of the first job.
    pub damage: Option<Damage>,
    vendor: Vendor,
    fates: Box<Fates>,
    files: Vec<String>,
    seen: HashMap<String, usize>,
}

pub struct Mock {
    pub server: Server,
    pub vendor: Vendor,
    state: Arc<Mutex<State>>,
}

impl Mock {
    pub async fn new(vendor: Vendor, fates: impl Fn(&Asked) -> Fate + Send + 'static) -> Self {
        let state = Arc::new(Mutex::new(State {
            jobs: Vec::new(),
            steps: Vec::new(),
            polls: 1,
            queue: usize::MAX,
            ends: Vec::new(),
            mishaps: Box::new(|_, _| None),
            damage: None,
            vendor,
            fates: Box::new(fates),
            files: Vec::new(),
            seen: HashMap::new(),
        }));
        let shared = state.clone();
        let server = Server::new(move |request| shared.lock().unwrap().answer(&request)).await;
        Self {
            server,
            vendor,
            state,
        }
    }

    /// Each request is answered with its own number.
    pub async fn echoing(vendor: Vendor) -> Self {
        Self::new(vendor, |asked| Fate::Reply(asked.number().to_string())).await
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    /// The number of requests in each job.
    pub fn sizes(&self) -> Vec<usize> {
        let state = self.state();
        state.jobs.iter().map(|job| job.requests.len()).collect()
    }

    /// The requests that have got a reply.
    pub fn billed(&self) -> usize {
        self.state().jobs.iter().map(Job::answered).sum()
    }
}

impl Job {
    fn has_ended(&self) -> bool {
        self.polls_left == 0
    }

    fn answered(&self) -> usize {
        self.fates.iter().filter(|fate| fate.is_answer()).count()
    }
}

impl Fate {
    fn is_answer(&self) -> bool {
        matches!(self, Self::Reply(_) | Self::CutOff | Self::Line(_))
    }
}

fn step_of(request: &Received) -> Step {
    let path = request.path.split('?').next().unwrap();
    let is_list = path.ends_with("/batches") || path.ends_with("/batch/jobs");
    match &*request.method {
        "POST" if path.ends_with("/files") => Step::Upload,
        "POST" if path.ends_with("cancel") => Step::Cancel,
        "POST" => Step::Create,
        "DELETE" => Step::Delete,
        _ if is_list => Step::List,
        _ if path.contains("/files/") || path.ends_with("/results") => Step::Download,
        _ => Step::Poll,
    }
}

impl State {
    pub fn count(&self, kind: Step) -> usize {
        self.steps.iter().filter(|step| **step == kind).count()
    }

    pub fn uploads_left(&self) -> usize {
        self.files.iter().filter(|file| !file.is_empty()).count()
    }

    /// Ends each job that still runs.
    pub fn release(&mut self) {
        self.polls = 1;
        self.jobs.iter_mut().for_each(|job| job.polls_left = 0);
    }

    fn answer(&mut self, request: &Received) -> Answer {
        let step = step_of(request);
        let earlier = self.count(step);
        self.steps.push(step);
        match (self.mishaps)(step, earlier) {
            Some(Mishap::Before(answer)) => answer,
            Some(Mishap::After(answer)) => {
                self.take(step, request);
                answer
            }
            None => self.take(step, request),
        }
    }

    fn take(&mut self, step: Step, request: &Received) -> Answer {
        let vendor = self.vendor;
        assert!(
            forms::is_path_of(vendor, step, &request.path),
            "{}",
            request.path
        );
        match step {
            Step::Upload => forms::upload(vendor, request, &mut self.files),
            Step::Create => self.create(request),
            Step::Delete => {
                let number: usize = request.path.rsplit('-').next().unwrap().parse().unwrap();
                let content = self.files.get_mut(number).map(std::mem::take);
                let was_there = content.is_some_and(|content| !content.is_empty());
                Answer::new(if was_there { 200 } else { 404 }, "{}")
            }
            Step::Download if request.path.contains("job00000") && self.damage.is_some() => {
                let mut answer = act_on(vendor, &mut self.jobs[0], step, &request.path);
                let end = answer.body.iter().position(|byte| *byte == b'\n');
                let rest = answer.body.split_off(end.unwrap());
                answer.body = [self.damage.unwrap()(answer.body), rest].concat();
                answer
            }
            Step::List => Answer::new(200, forms::list(vendor, &self.jobs, &request.path)),
            _ => {
                let is_named = |job: &&mut Job| request.path.contains(&job.id);
                match self.jobs.iter_mut().find(is_named) {
                    Some(job) => act_on(vendor, job, step, &request.path),
                    None => Answer::new(404, r#"{"error": {"message": "No such job"}}"#),
                }
            }
        }
    }

    fn create(&mut self, request: &Received) -> Answer {
        let (label, lines) = forms::order(self.vendor, request, &self.files);
        self.add_job(label, &lines)
    }

    pub fn add_job(&mut self, label: String, lines: &[Value]) -> Answer {
        let requests: Vec<_> = lines.iter().map(|line| self.read(line)).collect();
        let ids: HashSet<_> = requests.iter().map(|asked| &asked.id).collect();
        assert_eq!(ids.len(), requests.len());
        let waiting = self
            .jobs
            .iter()
            .filter(|job| !job.has_ended() && job.end == End::Done);
        let queued: usize = waiting.map(|job| job.requests.len()).sum();
        let end = if queued + requests.len() > self.queue {
            End::Failed("token_limit_exceeded")
        } else {
            self.ends.pop().unwrap_or(End::Done)
        };
        let fate = |asked| match end {
            End::Failed(_) | End::Expired => Fate::Absent,
            _ => (self.fates)(asked),
        };
        let job = Job {
            id: format!("job{:05}", self.jobs.len()),
            label,
            fates: requests.iter().map(fate).collect(),
            requests,
            end,
            polls_left: self.polls,
        };
        let answer = Answer::new(200, forms::job(self.vendor, &job));
        self.jobs.push(job);
        answer
    }

    fn read(&mut self, line: &Value) -> Asked {
        let (id, body) = forms::request(self.vendor, line);
        let is_plain = |c: char| c.is_ascii_alphanumeric() || c == '-' || c == '_';
        assert!(
            (1..=64).contains(&id.len()) && id.chars().all(is_plain),
            "{id}"
        );
        let turns = forms::turns(&body);
        let seen = self.seen.entry(turns[0].clone()).or_default();
        *seen += 1;
        Asked {
            id,
            body,
            turns,
            earlier: *seen - 1,
        }
    }
}

fn act_on(vendor: Vendor, job: &mut Job, step: Step, path: &str) -> Answer {
    if step == Step::Download {
        assert!(job.has_ended());
        return Answer::new(200, forms::results(vendor, job, path));
    }
    if step == Step::Cancel {
        // The first half is done by then.
        let half = job.fates.len() / 2;
        job.fates[half..].fill(Fate::Cancelled);
        job.end = End::Cancelled;
        job.polls_left = 2;
    }
    job.polls_left = job.polls_left.saturating_sub(1);
    Answer::new(200, forms::job(vendor, job))
}
