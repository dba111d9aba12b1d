//! Downloads from a hub on loopback. The environment belongs to a process, so each load runs this
//! test in a new one.

use std::path::Path;
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use structout_providers::Local;
use structout_tests::server::{Answer, Ending, Server};

async fn load(hub: &Server, home: &Path) -> String {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args([
        "--exact",
        "downloads::only_whole_files_are_cached",
        "--nocapture",
    ]);
    command
        .env("LOAD", "owner/tiny")
        .env("HF_ENDPOINT", &hub.url)
        .env("HF_HOME", home)
        .env("HF_TOKEN", "hf_secret");
    let output = tokio::task::spawn_blocking(move || command.output())
        .await
        .unwrap()
        .unwrap();
    String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
}

#[tokio::test]
async fn only_whole_files_are_cached() {
    if let Ok(name) = std::env::var("LOAD") {
        return println!("{:?}", Local::new(name).load().await);
    }
    let (source, home) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    crate::tiny::write_model(source.path(), "qwen3");
    std::fs::rename(
        source.path().join("model.safetensors"),
        source.path().join("shard-1.safetensors"),
    )
    .unwrap();
    std::fs::write(
        source.path().join("model.safetensors.index.json"),
        r#"{"weight_map": {"all": "shard-1.safetensors"}}"#,
    )
    .unwrap();

    let (files, requests, shard_requests) = (
        source.path().to_owned(),
        Arc::new(AtomicUsize::new(0)),
        AtomicUsize::new(0),
    );
    let count = requests.clone();
    let hub = Server::new(move |request| {
        count.fetch_add(1, Ordering::SeqCst);
        assert_eq!(request.headers["authorization"], "Bearer hf_secret");
        let name = request
            .path
            .strip_prefix("/owner/tiny/resolve/main/")
            .unwrap();
        let Ok(body) = std::fs::read(files.join(name)) else {
            return Answer::new(404, "");
        };
        let half = Answer {
            body: body[..body.len() / 2].to_vec(),
            ..Answer::new(200, "")
        };
        match name
            .starts_with("shard")
            .then(|| shard_requests.fetch_add(1, Ordering::SeqCst))
        {
            Some(0) => half.ending(Ending::Dropped),
            Some(1) => half,
            _ => Answer { body, ..half },
        }
    })
    .await;

    for _ in 0..2 {
        let output = load(&hub, home.path()).await;
        assert!(
            output.contains("Err(Unavailable") && !output.contains("hf_secret"),
            "{output}"
        );
        assert_eq!(
            std::fs::read_dir(home.path().join("structout/owner/tiny"))
                .unwrap()
                .count(),
            4,
            "only the four JSON files"
        );
    }
    let output = load(&hub, home.path()).await;
    assert!(
        output.contains("Ok(())") && output.contains("Downloading shard-1.safetensors"),
        "{output}"
    );
    let before = requests.load(Ordering::SeqCst);
    assert!(load(&hub, home.path()).await.contains("Ok(())"));
    assert_eq!(requests.load(Ordering::SeqCst), before);
}
