//! Remotes as clouds and farms have them: busy, slow, strict about listing, and reached by workers that die.

use std::fs;
use std::io::Write;
use std::net::TcpListener;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use raykiln_cache_format::Store;
use serde_json::json;

use super::SECRET;
use super::server::{Server, answer_from, read_request, response};
use crate::shell::Shell;
use crate::support::*;

/// A bucket in the folder `served`, whose answers `alter` may change.
fn bucket(alter: impl Fn(&str, Vec<u8>) -> Vec<u8> + Send + 'static) -> (Shell, Server) {
    let mut shell = Shell::new();
    let folder = shell.path("served");
    let server = Server::new(move |head, body| alter(head, answer_from(&folder, head, body)));
    shell.use_s3(&format!("http://{}", server.address), "tester", SECRET);
    (shell, server)
}

fn warnings(shell: &Shell, remote: &str) -> String {
    shell.bake_afresh(&format!("cube.glb --remote {remote}"))["warnings"].to_string()
}

#[test]
fn other_programs_variables_are_none_of_its_business() {
    let (mut shell, server) = bucket(|_, answer| answer);
    shell.set_variables(&[
        ("AWS_ENDPOINT", &format!("http://{}", server.address)),
        ("AWS_SKIP_SIGNATURE", "true"),
        ("AWS_USE_FIPS_ENDPOINT", "true"),
        ("AWS_CONTAINER_AUTHORIZATION_TOKEN", "Basic abc"),
    ]);
    shell.shares("cube.glb", "s3://bucket");
}

#[test]
fn a_busy_remote_is_asked_again_and_is_not_sent_what_it_has() {
    let seen = AtomicUsize::new(0);
    let (shell, server) = bucket(move |head, answer| {
        let is_busy = !head.starts_with("HEAD") && seen.fetch_add(1, Ordering::Relaxed) < 5;
        if is_busy { response(429, b"") } else { answer }
    });
    shell.shares("cube.glb", "s3://bucket");

    // Another worker has looked before any of it was there.
    let (other, second) =
        bucket(|head, answer| if head.starts_with("GET") { response(404, b"") } else { answer });
    fs::rename(shell.path("served"), other.path("served")).unwrap();
    assert_eq!(warnings(&other, "s3://bucket"), "[]");
    let uploads =
        |server: &Server| server.requests().iter().filter(|it| it.starts_with("PUT /bucket/parts")).count();
    assert_eq!([uploads(&server), uploads(&second)], [PARTS, 0]);
}

#[test]
fn a_hit_sends_what_an_earlier_bake_could_not_and_sweeps_up_after_it() {
    let shell = Shell::new();
    assert!(warnings(&shell, "mount/shared").contains("not sent"));
    fs::create_dir_all(shell.path("mount/shared/pending")).unwrap();
    shell.write("mount/shared/pending/.raykiln-killed.tmp", "half");
    for uploads in [true, false] {
        let baked = shell.bake("cube.glb --remote mount/shared");
        assert_eq!((&baked["cache"], baked["timings_ms"].get("upload").is_some()), (&json!("hit"), uploads));
    }
    assert!(shell.files("mount/shared/pending").is_empty());
    assert_eq!(shell.bake_afresh("cube.glb --remote mount/shared")["cache"], "remote");
}

/// Answers each request for a part with a length, a real part's start, and then zeros at this pace.
fn trickling(shell: &Shell, length: Option<u64>, bytes_a_tick: usize) -> String {
    let key = key_of(&shell.bake("cube.glb"));
    let part = fs::read(Store::at(shell.path("cache")).entry_path(key)).unwrap();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    let serve = move |mut stream: std::net::TcpStream| {
        if !read_request(&stream).0.contains("/parts/") {
            return stream.write_all(&response(404, b""));
        }
        let length = length.unwrap_or(part.len() as u64);
        write!(stream, "HTTP/1.1 200 -\r\ncontent-length: {length}\r\n\r\n")?;
        stream.write_all(&part[..64])?;
        loop {
            std::thread::sleep(Duration::from_millis(200));
            stream.write_all(&vec![0; bytes_a_tick])?;
        }
    };
    std::thread::spawn(move || {
        for (stream, serve) in listener.incoming().flatten().zip(std::iter::repeat(serve)) {
            std::thread::spawn(move || serve(stream));
        }
    });
    warnings(shell, &format!("http://{address}"))
}

#[test]
fn a_download_that_drips_or_never_ends_is_given_up() {
    let shell = Shell::new();
    let [dripping, endless] = [trickling(&shell, None, 1), trickling(&shell, Some(1 << 40), 1 << 20)];
    assert!(dripping.contains("too slowly") && endless.contains("is corrupt"), "{dripping}{endless}");
}

#[test]
fn a_reader_who_may_not_list_is_not_warned_of_a_miss() {
    let (shell, _server) =
        bucket(|_, answer| if answer == response(404, b"") { response(403, b"") } else { answer });
    shell.bake("kiln.glb --remote s3://bucket");
    assert_eq!(warnings(&shell, "s3://bucket --remote-read-only"), "[]");
}

#[test]
fn a_wrong_bucket_or_region_and_missing_certificates_are_named() {
    for (status, code, words) in [
        (404, "NoSuchBucket", "no such bucket"),
        (301, "PermanentRedirect", "AWS_REGION"),
        (400, "AuthorizationHeaderMalformed", "AWS_REGION"),
    ] {
        let (shell, _server) =
            bucket(move |_, _| response(status, format!("<Error><Code>{code}</Code></Error>").as_bytes()));
        let said = warnings(&shell, "s3://bucket --remote-read-only");
        assert!(said.contains(words), "{said}");
    }
    let (mut shell, server) = bucket(|_, answer| answer);
    shell.write("none.pem", "");
    fs::create_dir(shell.path("none")).unwrap();
    shell.set_variables(&[("SSL_CERT_FILE", "none.pem"), ("SSL_CERT_DIR", "none")]);
    let said = warnings(&shell, &format!("https://{}", server.address));
    assert!(said.contains("no CA certificates"), "{said}");
}

#[test]
fn a_pinned_entrys_failed_upload_is_made_up_after_all_else_is_evicted() {
    let shell = Shell::new();
    shell.write("shared", "a file, where the remote's folder should be");
    assert!(shell.bake("cube.glb --remote shared")["warnings"].to_string().contains("not sent"));
    shell.json("pin cube cube.glb");
    shell.json("evict --all");
    fs::remove_file(shell.path("shared")).unwrap();
    shell.bake("cube.glb --remote shared");
    assert_eq!(shell.files("shared/parts").len(), PARTS);
}
