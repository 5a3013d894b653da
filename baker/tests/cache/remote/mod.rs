//! The shared tier. Every server is on loopback, and every cloud is given an endpoint and static credentials.

mod failures;
mod s3;
mod secrecy;
mod server;

use std::fs;

use raykiln_cache_format::parts::scene::{BUILDER, SCENE};
use raykiln_cache_format::{Part, Section, Store};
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
    let bundle = shell.cache().get(shell.bake("kiln.glb")["key"].as_str().unwrap()).unwrap();
    let label = |section: &Section| match section.name() == BUILDER.name {
        true => Section::new(&BUILDER, "cuda".into()),
        false => section.clone(),
    };
    let scene = Part::new(SCENE, bundle.scene().key(), bundle.scene().sections().iter().map(label).collect());
    Store::at(shell.path("shared")).put_part(&scene).unwrap();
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
    assert_eq!(shell.bake(&format!("kiln.glb {remote}"))["cache"], "hit");
    assert_eq!(shell.bake(&format!("cube.glb {remote}"))["warnings"], json!([]));

    let requests = server.requests();
    assert_eq!(requests.len(), 2);
    let is_right = |head: &String| {
        head.starts_with("GET /team/parts/")
            && head.contains(".rkp?token=abc ")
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
