//! The shared tier. Every server is on loopback, and every cloud is given an endpoint and static credentials.

mod failures;
mod farms;
mod pins;
mod s3;
mod secrecy;
mod server;

use std::fs;
use std::io::Write;
use std::net::TcpListener;

use raykiln_cache_format::Store;
use raykiln_fixtures::Level;
use serde_json::{Value, json};

use self::server::Server;
use crate::shell::Shell;
use crate::support::*;

const SECRET: &str = "c2VjcmV0LXNlY3JldA";

impl Shell {
    /// Bakes on a machine whose cache is empty.
    fn bake_afresh(&self, arguments: &str) -> Value {
        let _ = fs::remove_dir_all(self.path("cache"));
        self.bake(arguments)
    }

    /// One machine bakes `scene` with the remote, and another then fetches the same bundle.
    #[track_caller]
    fn shares(&self, scene: &str, remote: &str) {
        for outcome in ["miss", "remote"] {
            let baked = self.bake_afresh(&format!("{scene} --remote {remote} -o {outcome}.rkb"));
            assert_eq!([&baked["cache"], &baked["warnings"]], [&json!(outcome), &json!([])]);
            assert_eq!(baked["timings_ms"].get("build").is_some(), outcome == "miss");
        }
        assert!(self.read("miss.rkb") == self.read("remote.rkb"));
    }

    fn use_s3(&mut self, endpoint: &str, key_id: &str, secret: &str) {
        self.set_variables(&[
            ("AWS_ENDPOINT", endpoint),
            ("AWS_ACCESS_KEY_ID", key_id),
            ("AWS_SECRET_ACCESS_KEY", secret),
        ]);
    }
}

#[test]
fn a_folder_is_read_through_written_back_and_is_a_cache_itself() {
    let mut shell = Shell::new();
    shell.shares("kiln.glb", "shared");
    shell.shares("cube.glb", &format!("file://{}", shell.path("shared").display()));
    shell.write("large.glb", ground(400, 1));
    shell.shares("large.glb", "shared");
    assert_eq!(shell.json("inspect")["remote_hits"], 1);
    assert_eq!(shell.json("verify --cache-dir shared")["entry_count"], 3);

    shell.set_variables(&[("RAYKILN_REMOTE", "shared")]);
    shell.json("trace kiln.glb --rays rays.csv -o hits.csv");
    assert_eq!(
        [&shell.json("inspect")["remote_hits"], &shell.bake("kiln.glb")["cache"]],
        [&json!(2), &json!("hit")]
    );
}

#[test]
fn an_edit_sends_and_fetches_only_its_own_parts() {
    let (shell, level) = (Shell::new(), Level::new(200, 16));
    shell.bake_level(&level, "--remote shared");
    let before = shell.files("shared/parts").len();
    // A machine that has never seen the level builds one pack too.
    fs::remove_dir_all(shell.path("cache")).unwrap();
    let edited = shell.bake_level(&level.edited(5), "--remote shared");
    assert!(edited["cache"] == "miss" && (1..=1 << 14).contains(&built_triangles(&edited)));
    assert_eq!(shell.files("shared/parts").len(), before + PARTS);

    let fetched = shell.bake_afresh("level.glb --remote shared");
    assert!(fetched["cache"] == "remote" && fetched["timings_ms"].get("import").is_none());
    fs::remove_dir_all(shell.path("shared/memos")).unwrap();
    assert_eq!(shell.bake_afresh("level.glb --remote shared")["cache"], "remote");
}

#[test]
fn many_parts_are_asked_for_at_once() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (shell, address) = (Shell::new(), listener.local_addr().unwrap());
    // After the memo, it answers nothing until four requests are waiting.
    std::thread::spawn(move || {
        let mut requests = listener.incoming().flatten().inspect(|stream| drop(server::read_request(stream)));
        for waiting in [1, 4].into_iter().chain(std::iter::repeat(1)) {
            let streams = Vec::from_iter(requests.by_ref().take(waiting));
            streams.into_iter().for_each(|mut stream| stream.write_all(&server::response(404, b"")).unwrap());
        }
    });
    assert_eq!(
        shell.bake_level(&Level::new(200, 16), &format!("--remote http://{address}"))["warnings"],
        json!([])
    );
}

#[test]
fn a_read_only_remote_is_sent_nothing() {
    let mut shell = Shell::new();
    shell.bake("kiln.glb --remote shared");
    let before = shell.files("shared");
    assert_eq!(shell.bake_afresh("kiln.glb --remote shared --remote-read-only")["cache"], "remote");
    assert_eq!(shell.bake_afresh("cube.glb --remote shared --remote-read-only")["cache"], "miss");
    shell.set_variables(&[("RAYKILN_REMOTE_READ_ONLY", "1")]);
    shell.bake_afresh("cube.glb --remote shared");
    assert!(shell.files("shared") == before);
    assert!(
        shell.bake_afresh("cube.glb --remote absent")["warnings"][0]
            .as_str()
            .unwrap()
            .contains("No such file")
    );
}

#[test]
fn a_scene_that_a_gpu_built_is_a_hit_without_one() {
    let shell = Shell::without_gpu();
    shell.bake("kiln.glb --remote shared");
    for (path, file) in shell.files("shared/memos") {
        let mut memo: Value = serde_json::from_slice(Store::memo_in_file(&file).unwrap()).unwrap();
        memo["is_from_gpu"] = true.into();
        fs::write(path, Store::file_of_memo(memo.to_string().as_bytes())).unwrap();
    }
    let baked = shell.json("bake kiln.glb --remote shared --cache-dir laptop");
    assert_eq!([&baked["cache"], &baked["builder"]], ["remote", "cuda"]);
}

#[test]
fn http_is_only_read_and_a_local_hit_asks_it_nothing() {
    let shell = Shell::new();
    shell.bake("kiln.glb --cache-dir served/team");
    let server = Server::of_folder(shell.path("served"));
    let remote = format!("--remote http://me:p%40ss@{}/team/?token=abc", server.address);
    assert_eq!(shell.bake(&format!("kiln.glb {remote}"))["cache"], "remote");
    let parts = shell.files("cache/parts").len();
    assert_eq!(shell.bake(&format!("kiln.glb {remote}"))["cache"], "hit");
    assert_eq!(server.requests().len(), 1 + parts, "a memo, and each part");
    assert_eq!(shell.bake(&format!("cube.glb {remote}"))["warnings"], json!([]));

    let requests = server.requests();
    let is_right = |head: &String| {
        (head.starts_with("GET /team/parts/") || head.starts_with("GET /team/memos/"))
            && head.contains("?token=abc ")
            && head.contains("Basic bWU6cEBzcw==")
    };
    assert!(requests.iter().all(is_right), "{requests:?}");
}

#[test]
fn each_cloud_is_reached_by_its_own_variables() {
    let mut shell = Shell::new();
    let server = Server::of_folder(shell.path("served"));
    let endpoint = format!("http://{}", server.address);
    shell.use_s3(&endpoint, "tester", SECRET);
    shell.shares("cube.glb", "s3://amazon/a/b");

    let account = json!({ "gcs_base_url": endpoint, "disable_oauth": true, "client_email": "", "private_key": "", "private_key_id": "" });
    shell.set_variables(&[("GOOGLE_SERVICE_ACCOUNT_KEY", &account.to_string())]);
    shell.shares("cube.glb", "gs://google/a/b/");

    let key = format!("{SECRET}==");
    shell.set_variables(&[
        ("AZURE_STORAGE_ENDPOINT", &endpoint),
        ("AZURE_STORAGE_ACCOUNT_NAME", "tester"),
        ("AZURE_STORAGE_ACCOUNT_KEY", &key),
    ]);
    shell.shares("cube.glb", "az://azure/a/b");
    for bucket in ["amazon", "google", "azure"] {
        assert_eq!(shell.json(&format!("verify --cache-dir served/{bucket}/a/b"))["entry_count"], 1);
    }
}
