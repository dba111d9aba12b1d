//! A real process, killed and started again.

use crate::Place;
use std::io::{BufRead, BufReader};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::{Arc, Mutex};
use structout::chat::Stop;
use structout_providers::Vendor;
use structout_tests::bodies::body;
use structout_tests::jobs::{Asked, Fate, Mishap, Mock, VENDORS};
use structout_tests::server::{Answer, Server};
use tokio::task::spawn_blocking;

type Slot = Arc<Mutex<Option<Child>>>;

struct Program(Command);

impl Program {
    fn new(way: &str, place: &Place, vendor: Vendor, url: &str, rows: usize) -> Self {
        let mut command = Command::new(env!("CARGO_BIN_EXE_rows"));
        command
            .arg(way)
            .arg(place.path())
            .arg(format!("{vendor:?}"));
        command
            .arg(url)
            .arg(rows.to_string())
            .stdout(Stdio::piped());
        Self(command)
    }

    /// The rows that it prints before it ends. It is killed after `most`, or through `slot`.
    async fn run(&mut self, slot: &Slot, most: usize) -> Vec<usize> {
        let output = {
            let mut slot = slot.lock().unwrap();
            slot.insert(self.0.spawn().unwrap()).stdout.take().unwrap()
        };
        let rows = spawn_blocking(move || rows_in(output, most)).await.unwrap();
        kill(slot);
        rows
    }

    async fn run_to_end(&mut self) -> Vec<usize> {
        self.run(&Slot::default(), usize::MAX).await
    }
}

fn rows_in(output: ChildStdout, most: usize) -> Vec<usize> {
    let row = |line: std::io::Result<String>| {
        let line = line.unwrap();
        let (index, value) = line.split_once(' ').unwrap();
        assert_eq!(index, value);
        index.parse().unwrap()
    };
    let mut lines = BufReader::new(output).lines();
    let mut rows: Vec<_> = lines.by_ref().take(most).map(row).collect();
    // The pipe stays open, so that the program dies of the kill and not of a failed write.
    std::thread::spawn(move || lines.count());
    rows.sort_unstable();
    rows
}

fn kill(slot: &Slot) {
    if let Some(mut child) = slot.lock().unwrap().take() {
        child.kill().unwrap();
        child.wait().unwrap();
    }
}

/// Each odd row needs a second job.
fn odd_rows_slip(asked: &Asked) -> Fate {
    match (asked.number() % 2, asked.turns.len()) {
        (1, 1) => Fate::Reply("many".into()),
        _ => Fate::Reply(asked.number().to_string()),
    }
}

#[tokio::test]
async fn killed_at_each_request_a_deferred_batch_carries_on_and_pays_once() {
    for vendor in VENDORS {
        for mishap in [Mishap::Before, Mishap::After] {
            for fatal in 0.. {
                let (mock, place) = (Mock::new(vendor, odd_rows_slip).await, Place::new());
                let slot = Slot::default();
                let (victim, mut requests) = (slot.clone(), 0..);
                mock.state().mishaps = Box::new(move |_, _| {
                    (requests.next() == Some(fatal)).then(|| {
                        kill(&victim);
                        mishap(Answer::new(500, ""))
                    })
                });
                let mut program = Program::new("deferred", &place, vendor, &mock.server.url, 4);
                if program.run(&slot, usize::MAX).await.len() == 4 {
                    assert!(fatal >= 8, "{vendor:?}");
                    break;
                }
                assert_eq!(
                    program.run_to_end().await,
                    [0, 1, 2, 3],
                    "{vendor:?} at {fatal}"
                );
                assert_eq!(mock.sizes(), [4, 2], "{vendor:?} at {fatal}");
            }
        }
    }
}

#[tokio::test]
async fn killed_again_and_again_at_any_moment_it_pays_once() {
    const ROWS: usize = 200;
    let mut random = fastrand::Rng::with_seed(15);
    for vendor in VENDORS {
        let (mock, place) = (Mock::new(vendor, odd_rows_slip).await, Place::new());
        let mut program = Program::new("deferred", &place, vendor, &mock.server.url, ROWS);
        for round in 1..=25 {
            let (slot, life) = (Slot::default(), random.u64(..round * 6_000));
            let killer = async {
                tokio::time::sleep(std::time::Duration::from_micros(life)).await;
                kill(&slot);
            };
            tokio::join!(biased; program.run(&slot, usize::MAX), killer);
        }
        assert!(program.run_to_end().await.into_iter().eq(0..ROWS));
        assert_eq!(mock.billed(), ROWS * 3 / 2, "{vendor:?}");
    }
}

async fn echoing_server() -> Server {
    Server::keeping(|request, _| {
        let prompt = request.json()["messages"][0]["content"].take();
        let number = prompt.as_str().unwrap().rsplit(' ').next().unwrap();
        Answer::new(200, body(Vendor::OpenAi, number, Stop::Done))
    })
    .await
}

#[tokio::test]
async fn processes_share_a_cache_and_a_killed_one_leaves_no_torn_entry() {
    const ROWS: usize = 300;
    let (server, place) = (echoing_server().await, Place::new());
    let run = async |most| {
        let mut program = Program::new("cache", &place, Vendor::OpenAi, &server.url, ROWS);
        program.run(&Slot::default(), most).await
    };
    for most in [10, 60, 110] {
        tokio::join!(run(most), run(most + 15), run(most + 30));
    }
    let (one, other) = tokio::join!(run(usize::MAX), run(usize::MAX));
    assert_eq!((one.len(), other.len()), (ROWS, ROWS));
    let sent = server.received().len();
    assert!(run(usize::MAX).await.into_iter().eq(0..ROWS));
    assert_eq!(server.received().len(), sent);
}

/// With a limit of zero on the size of files, each write fails as on a full disk.
#[cfg(unix)]
#[tokio::test]
async fn a_full_disk_loses_no_answer_and_leaves_no_file() {
    let (server, place) = (echoing_server().await, Place::new());
    let Program(usual) = Program::new("cache", &place, Vendor::OpenAi, &server.url, 3);
    let mut limited = Command::new("sh");
    limited.args(["-c", r#"trap '' XFSZ; ulimit -f 0; exec "$0" "$@""#]);
    limited
        .arg(usual.get_program())
        .args(usual.get_args())
        .stdout(Stdio::piped());
    assert_eq!(Program(limited).run_to_end().await, [0, 1, 2]);
    assert!(place.path().is_dir() && structout_tests::files_under(&place.path()).is_empty());
}
