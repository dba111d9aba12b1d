//! Downloads from a hub on loopback.

use std::collections::HashMap;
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
    assert_eq!(cached, 4, "only the four JSON files");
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

#[tokio::test]
async fn a_model_that_cannot_run_is_refused_before_its_weights_are_fetched() {
    let source = tempfile::tempdir().unwrap();
    write_sharded_model(source.path());
    let text = std::fs::read_to_string(source.path().join("config.json")).unwrap();
    let mut config: serde_json::Value = serde_json::from_str(&text).unwrap();
    config["rope_parameters"] = serde_json::json!({"rope_type": "default"});
    config["rope_scaling"] = serde_json::json!({"rope_type": "yarn"});
    let hub = Server::replying([Answer::new(200, config)]).await;
    let error = load(&hub, tempfile::tempdir().unwrap().path())
        .await
        .unwrap_err();
    assert!(error.message().contains("yarn"), "{error}");
    assert!(
        hub.received()
            .iter()
            .all(|request| request.path.ends_with("/config.json"))
    );
}
