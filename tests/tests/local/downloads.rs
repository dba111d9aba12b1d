//! Downloads from a hub on loopback.

use serde_json::json;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;
use structout::{Error, ErrorKind};
use structout_providers::Local;
use structout_tests::server::{Answer, Ending, Received, Server};

const SHARD: &str = "shard-1.safetensors";
const TOKEN: &str = "hf_secret";

/// The names of the files that a hub was asked for.
type Log = Arc<Mutex<Vec<String>>>;

fn write_sharded_model(folder: &Path) {
    crate::tiny::write_model(folder, "qwen3");
    std::fs::rename(folder.join("model.safetensors"), folder.join(SHARD)).unwrap();
    let index = json!({"weight_map": {"all": SHARD}});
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

async fn load_with(hub: &Server, variables: &[(&'static str, &str)]) -> Result<(), Error> {
    let mut all = HashMap::from([("HF_ENDPOINT", hub.url.clone())]);
    all.extend(
        variables
            .iter()
            .map(|(name, value)| (*name, (*value).to_owned())),
    );
    let env = move |name: &str| all.get(name).cloned();
    Local::new("owner/tiny").with_env(env).load().await
}

async fn load(hub: &Server, home: &Path) -> Result<(), Error> {
    load_with(
        hub,
        &[("HF_HOME", home.to_str().unwrap()), ("HF_TOKEN", TOKEN)],
    )
    .await
}

#[tokio::test]
async fn only_whole_files_are_cached() {
    let source = tempfile::tempdir().unwrap();
    write_sharded_model(source.path());
    let log = Log::default();
    let hub = unreliable_hub(source.path().to_owned(), log.clone()).await;
    let home = tempfile::tempdir().unwrap();
    let cache = home.path().join("structout/owner/tiny");

    let error = load(&hub, home.path()).await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Unavailable, "{error}");
    assert!(!format!("{error:?}").contains(TOKEN), "{error}");
    let cached = std::fs::read_dir(&cache).unwrap().count();
    assert_eq!(cached, 5, "only the four JSON files and the lock");
    load(&hub, home.path()).await.unwrap();
    assert_eq!(shard_requests(&log), 3);
    assert!(cache.join(SHARD).exists());

    log.lock().unwrap().clear();
    load(&hub, home.path()).await.unwrap();
    assert!(log.lock().unwrap().is_empty(), "a cached model is fetched");
}

#[tokio::test]
async fn a_resumed_download_stays_at_its_commit_and_takes_the_optional_files() {
    let source = tempfile::tempdir().unwrap();
    write_sharded_model(source.path());
    std::fs::write(source.path().join("generation_config.json"), "{}").unwrap();
    std::fs::write(source.path().join("chat_template.jinja"), "new").unwrap();
    let files = source.path().to_owned();
    let hub = Server::keeping(move |request, earlier| {
        let name = request.path.rsplit('/').next().unwrap();
        let commit = if earlier == 0 { "c1" } else { "c2" };
        match std::fs::read(files.join(name)) {
            _ if earlier == 3 => Answer::new(503, ""),
            Ok(body) => Answer {
                body,
                ..Answer::new(200, "").header("x-repo-commit", commit)
            },
            Err(_) => Answer::new(404, ""),
        }
    })
    .await;
    let home = tempfile::tempdir().unwrap();
    load(&hub, home.path()).await.unwrap_err();
    load(&hub, home.path()).await.unwrap();
    for request in &hub.received()[1..] {
        assert!(request.path.contains("/resolve/c1/"), "{}", request.path);
    }
    let folder = home.path().join("structout/owner/tiny/c1");
    for name in ["generation_config.json", "chat_template.jinja", SHARD] {
        assert!(folder.join(name).exists(), "{name}");
    }
}

#[tokio::test]
async fn the_token_comes_from_where_the_hubs_library_keeps_it() {
    let user = tempfile::tempdir().unwrap();
    std::fs::create_dir(user.path().join("hf")).unwrap();
    std::fs::write(user.path().join("hf/token"), "logged-in\n").unwrap();
    std::fs::write(user.path().join("other"), "by-path").unwrap();
    let stored = "[oauth-work]\nhf_token = of-profile\n";
    std::fs::write(user.path().join("stored_tokens"), stored).unwrap();
    let mut variables = vec![("HOME", user.path().to_str().unwrap())];
    for (variable, token) in [
        (("HF_HOME", "~/hf"), "logged-in"),
        (("HF_TOKEN_PATH", "$HOME/other"), "by-path"),
        (("HUGGING_FACE_HUB_TOKEN", "older"), "older"),
        (("HF_TOKEN", "newer"), "newer"),
        (("HF_PROFILE", "work"), "of-profile"),
    ] {
        variables.push(variable);
        let hub = Server::replying([Answer::new(404, "")]).await;
        load_with(&hub, &variables).await.unwrap_err();
        assert_eq!(
            hub.received()[0].headers["authorization"],
            format!("Bearer {token}")
        );
    }
}

#[tokio::test]
async fn offline_mode_and_a_whole_snapshot_send_nothing() {
    let hub = Server::replying([Answer::new(404, "")]).await;
    let home = tempfile::tempdir().unwrap();
    let repository = home.path().join("hub/models--owner--tiny");
    let snapshot = repository.join("snapshots/c1");
    std::fs::create_dir_all(&snapshot).unwrap();
    std::fs::create_dir(repository.join("refs")).unwrap();
    std::fs::write(repository.join("refs/main"), "c1").unwrap();
    write_sharded_model(&snapshot);
    load(&hub, home.path()).await.unwrap();

    std::fs::remove_file(snapshot.join(SHARD)).unwrap();
    for name in ["HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE"] {
        let variables = [("HF_HOME", home.path().to_str().unwrap()), (name, "True")];
        let error = load_with(&hub, &variables).await.unwrap_err();
        assert!(error.message().contains(name), "{error}");
    }
    assert_eq!(hub.received().len(), 0);
}

#[tokio::test]
async fn a_model_on_the_disk_loads_while_the_hub_is_down() {
    let hub = Server::replying([Answer::new(503, "")]).await;
    let home = tempfile::tempdir().unwrap();
    let folder = home.path().join("structout/owner/tiny");
    std::fs::create_dir_all(&folder).unwrap();
    write_sharded_model(&folder);
    load(&hub, home.path()).await.unwrap();
}

#[tokio::test]
async fn a_public_model_loads_despite_an_expired_token_a_rate_limit_and_a_weak_connection() {
    let source = tempfile::tempdir().unwrap();
    write_sharded_model(source.path());
    let files = source.path().to_owned();
    let hub = Server::keeping(move |request, earlier| {
        let name = request.path.rsplit('/').next().unwrap();
        let range = request.headers.get("range");
        let start = range.map_or(0, |range| range[6..range.len() - 1].parse().unwrap());
        let status = if range.is_some() { 206 } else { 200 };
        match std::fs::read(files.join(name)) {
            _ if request.headers.contains_key("authorization") => Answer::new(401, ""),
            _ if earlier == 3 => Answer::new(429, "").header("retry-after", "0"),
            Err(_) => Answer::new(404, ""),
            Ok(body) => {
                let most = if name == SHARD {
                    body.len() / 8
                } else {
                    body.len()
                };
                let end = body.len().min(start + most);
                let ending = if end < body.len() {
                    Ending::Dropped
                } else {
                    Ending::Clean
                };
                let body = body[start..end].to_vec();
                Answer {
                    body,
                    ..Answer::new(status, "").ending(ending)
                }
            }
        }
    })
    .await;
    load(&hub, tempfile::tempdir().unwrap().path())
        .await
        .unwrap();
}

/// A hub at one commit that honours ranges. While `is_down` is set, it stalls in the middle of the shard.
async fn stalling_hub(files: PathBuf, is_down: Arc<AtomicBool>) -> Server {
    Server::keeping(move |request, _| {
        let name = request.path.rsplit('/').next().unwrap();
        let Ok(mut body) = std::fs::read(files.join(name)) else {
            return Answer::new(404, "");
        };
        let mut answer = Answer::new(200, "");
        if request.method == "HEAD" {
            return answer.header("x-repo-commit", "c1");
        }
        if let Some(range) = request.headers.get("range") {
            let start: usize = range[6..range.len() - 1].parse().unwrap();
            if start >= body.len() {
                return Answer::new(416, "");
            }
            let range = format!("bytes {start}-{}/{}", body.len() - 1, body.len());
            answer = Answer::new(206, "").header("content-range", &range);
            body.drain(..start);
        }
        if name == SHARD && is_down.load(Ordering::SeqCst) {
            body.truncate(body.len() / 2);
            answer = answer.ending(Ending::Stalled);
        }
        Answer { body, ..answer }
    })
    .await
}

/// The `Range` header of each request for the shard.
fn shard_ranges(hub: &Server) -> Vec<Option<String>> {
    let requests = hub.received().into_iter();
    let of_shard = requests.filter(|request| request.path.ends_with(SHARD));
    of_shard
        .map(|request| request.headers.get("range").cloned())
        .collect()
}

#[tokio::test]
async fn a_download_that_was_stopped_goes_on_in_the_next_run_and_only_once() {
    let source = tempfile::tempdir().unwrap();
    write_sharded_model(source.path());
    let shard = std::fs::read(source.path().join(SHARD)).unwrap();
    let is_down = Arc::new(AtomicBool::new(true));
    let hub = stalling_hub(source.path().to_owned(), is_down.clone()).await;
    let home = tempfile::tempdir().unwrap();
    let path = home.path().join("structout/owner/tiny/c1").join(SHARD);
    let partial = path.with_added_extension("part");

    let half = shard.len() as u64 / 2;
    let has_half = async {
        while !partial.metadata().is_ok_and(|file| file.len() == half) {
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
    };
    tokio::select! {
        outcome = load(&hub, home.path()) => panic!("{outcome:?}"),
        () = has_half => is_down.store(false, Ordering::SeqCst),
    }
    let (one, other) = tokio::join!(load(&hub, home.path()), load(&hub, home.path()));
    one.and(other).unwrap();
    assert_eq!(shard_ranges(&hub), [None, Some(format!("bytes={half}-"))]);
    assert!(std::fs::read(&path).unwrap() == shard && !partial.exists());

    // A file that lacks only its name needs no request, and one that is too long is fetched anew.
    std::fs::rename(&path, &partial).unwrap();
    load(&hub, home.path()).await.unwrap();
    assert_eq!(shard_ranges(&hub).len(), 2);
    std::fs::remove_file(&path).unwrap();
    std::fs::write(&partial, vec![0; shard.len() + 1]).unwrap();
    load(&hub, home.path()).await.unwrap();
    assert!(std::fs::read(&path).unwrap() == shard);
}

#[tokio::test]
async fn a_model_that_cannot_run_is_refused_before_its_weights_are_fetched() {
    let source = tempfile::tempdir().unwrap();
    write_sharded_model(source.path());
    let text = std::fs::read_to_string(source.path().join("config.json")).unwrap();
    let granite = "granitemoehybrid";
    for (changes, cause) in [
        (
            json!({"rope_parameters": {"rope_type": "default"}, "rope_scaling": {"rope_type": "yarn"}}),
            "yarn",
        ),
        (
            json!({"model_type": granite, "layer_types": ["attention", "mamba"]}),
            "mamba",
        ),
        (
            json!({"model_type": granite, "num_local_experts": 64}),
            "experts",
        ),
        (
            json!({"model_type": "smollm3", "no_rope_layers": [1]}),
            "no_rope_layers",
        ),
        (json!({"hidden_act": "gelu"}), "gelu"),
    ] {
        let mut config: serde_json::Map<_, _> = serde_json::from_str(&text).unwrap();
        config.extend(changes.as_object().unwrap().clone());
        let hub = Server::replying([Answer::new(200, json!(config))]).await;
        let home = tempfile::tempdir().unwrap();
        let error = load(&hub, home.path()).await.unwrap_err();
        assert!(error.message().contains(cause), "{error}");
        let is_for_config = |request: &Received| request.path.ends_with("/config.json");
        assert!(hub.received().iter().all(is_for_config));
        let kept = structout_tests::files_under(home.path());
        assert!(
            !kept
                .iter()
                .any(|path| path.ends_with("config.json") || path.ends_with("revision"))
        );
    }
}
