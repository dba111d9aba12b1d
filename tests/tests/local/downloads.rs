//! Downloads from a hub on loopback.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use structout::{Error, ErrorKind};
use structout_providers::Local;
use structout_tests::server::{Answer, Ending, Server};

const SHARD: &str = "shard-1.safetensors";
const TOKEN: &str = "hf_secret";

/// The names of the files that a hub was asked for.
type Log = Arc<Mutex<Vec<String>>>;

fn write_sharded_model(folder: &Path) {
    crate::tiny::write_model(folder, "qwen3");
    std::fs::rename(folder.join("model.safetensors"), folder.join(SHARD)).unwrap();
    let index = serde_json::json!({"weight_map": {"all": SHARD}});
    let path = folder.join("model.safetensors.index.json");
    std::fs::write(path, index.to_string()).unwrap();
}

fn shard_requests(log: &Log) -> usize {
    let names = log.lock().unwrap();
    names.iter().filter(|name| *name == SHARD).count()
}

/// Sends half of the shard twice, first with a dropped connection and then with a clean end.
async fn unreliable_hub(files: PathBuf, log: Log) -> Server {
    Server::new(move |request| {
        assert_eq!(request.headers["authorization"], format!("Bearer {TOKEN}"));
        let name = request
            .path
            .strip_prefix("/owner/tiny/resolve/main/")
            .unwrap();
        log.lock().unwrap().push(name.to_owned());
        let Ok(body) = std::fs::read(files.join(name)) else {
            return Answer::new(404, "");
        };
        let half = Answer {
            body: body[..body.len() / 2].to_vec(),
            ..Answer::new(200, "")
        };
        match shard_requests(&log) {
            1 if name == SHARD => half.ending(Ending::Dropped),
            2 if name == SHARD => half,
            _ => Answer { body, ..half },
        }
    })
    .await
}

async fn load(hub: &Server, home: &Path) -> Result<(), Error> {
    let endpoint = hub.url.clone();
    let home = home.to_str().unwrap().to_owned();
    let env = move |name: &str| match name {
        "HF_ENDPOINT" => Some(endpoint.clone()),
        "HF_HOME" => Some(home.clone()),
        "HF_TOKEN" => Some(TOKEN.to_owned()),
        _ => None,
    };
    Local::new("owner/tiny").with_env(env).load().await
}

#[tokio::test]
async fn only_whole_files_are_cached() {
    let source = tempfile::tempdir().unwrap();
    write_sharded_model(source.path());
    let log = Log::default();
    let hub = unreliable_hub(source.path().to_owned(), log.clone()).await;
    let home = tempfile::tempdir().unwrap();
    let cache = home.path().join("structout/owner/tiny");

    for _ in 0..2 {
        let error = load(&hub, home.path()).await.unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Unavailable, "{error}");
        assert!(!format!("{error:?}").contains(TOKEN), "{error}");
        let cached = std::fs::read_dir(&cache).unwrap().count();
        assert_eq!(cached, 4, "only the four JSON files");
    }
    load(&hub, home.path()).await.unwrap();
    assert_eq!(shard_requests(&log), 3);
    assert!(cache.join(SHARD).exists());

    log.lock().unwrap().clear();
    load(&hub, home.path()).await.unwrap();
    assert!(log.lock().unwrap().is_empty(), "a cached model is fetched");
}
