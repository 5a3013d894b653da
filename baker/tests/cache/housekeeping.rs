//! Listing a cache, and living in a folder that is not ours alone, or not ours at all.

use std::fs;
use std::os::unix::fs::{MetadataExt, symlink};
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::time::{SystemTime, UNIX_EPOCH};

use serde_json::json;

use crate::shell::{Shell, binary};
use crate::support::*;

#[test]
fn the_list_has_each_entry_and_the_totals() {
    let shell = Shell::new();
    assert_eq!(shell.json("inspect")["entries"], json!([]));
    let [old] = shell.aged_entries();
    shell.write("large.glb", ground(200, 1));
    let [baked, _, _] = [(); 3].map(|()| shell.bake("large.glb"));
    shell.json("pin site large.glb");

    let listing = shell.json("inspect");
    assert_eq!(keys_in(&listing), [key_of(&baked), old]);
    let [first, second] = [0, 1].map(|index| &listing["entries"][index]);
    assert_eq!(first["source"], shell.path("large.glb").canonicalize().unwrap().to_str().unwrap());
    assert_eq!(
        [&first["path"], &first["bytes"], &first["pins"]],
        [&baked["path"], &baked["bytes"], &json!(["site"])]
    );
    let age = SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_secs_f64()
        - second["last_use"].as_f64().unwrap();
    assert_eq!((age / DAY.as_secs_f64()).round(), 1.0);
    assert_eq!(listing["bytes"], first["bytes"].as_u64().unwrap() + second["bytes"].as_u64().unwrap());
    assert_eq!([&listing["hits"], &listing["misses"], &listing["remote_hits"]], [3, 2, 0]);
    assert!(listing["time_saved_ms"].as_f64() > Some(0.0));

    let [text, _] = shell.run("inspect", 0);
    for words in
        [&format!("{old:.12}"), "site", "large.glb", " ago", "2 bundles in cache", "hits: 3", "misses: 2"]
    {
        assert!(text.contains(words), "{words} in {text}");
    }
}

#[test]
fn a_cache_of_its_own_is_tagged_for_backups() {
    let shell = Shell::new();
    shell.bake("cube.glb");
    shell.json("evict --all");
    assert!(shell.text("cache/CACHEDIR.TAG").starts_with("Signature: 8a477f597d28d172789f06886806bc55"));
}

#[test]
fn a_home_folder_loses_nothing_and_stays_in_backups() {
    let shell = Shell::new();
    let key = "0123456789abcdef".repeat(4);
    let theirs = [
        "notes.txt",
        "entries/diary.rkb",
        "parts/engine.rkp",
        "pins/a.txt",
        "pending/taxes.tmp",
        "memos/b.rkm",
    ];
    let look_alikes = [format!("parts/{key}.rkp/inside"), format!("parts/{key}.txt"), format!("{key}.rkb")];
    for name in theirs.map(String::from).iter().chain(&look_alikes).map(|name| format!("cache/{name}")) {
        fs::create_dir_all(shell.path(&name).parent().unwrap()).unwrap();
        shell.write(&name, "precious");
    }
    fs::create_dir(shell.path("outside")).unwrap();
    shell.write("outside/file", "precious");
    symlink(shell.path("outside"), shell.path("cache/parts/folder")).unwrap();
    let before = shell.files("");
    let links = [
        format!("entries/{key}.rkb"),
        format!("memos/{key}.rkm"),
        "memos/counters.rkm".into(),
        "pending/.raykiln-a.tmp".into(),
    ];
    links
        .iter()
        .for_each(|name| symlink(shell.path("outside/file"), shell.path("cache").join(name)).unwrap());

    for line in [
        "bake cube.glb kiln.glb --cache-limit 1",
        "verify --repair",
        "evict --older-than 0s --stale",
        "evict --all",
    ] {
        shell.run(line, 0);
    }
    let after = shell.files("");
    assert!(before.iter().all(|(path, bytes)| after.get(path) == Some(bytes)));
    assert!(shell.entries().is_empty() && !shell.path("cache/CACHEDIR.TAG").exists());
}

#[test]
fn a_link_in_place_of_one_of_its_folders_is_not_followed() {
    let shell = Shell::new();
    shell.bake("cube.glb --cache-dir other");
    shell.bake("kiln.glb");
    fs::remove_dir_all(shell.path("cache/parts")).unwrap();
    symlink(shell.path("other/parts"), shell.path("cache/parts")).unwrap();
    let before = shell.files("other");
    for line in ["evict --all", "verify --repair", "bake kiln.glb"] {
        shell.refuses(line, 1, &["cache/parts is a link"]);
    }
    assert!(shell.files("other") == before);

    symlink("other", shell.path("linked")).unwrap();
    assert_eq!(keys_in(&shell.json("evict --all --cache-dir linked")).len(), 1);
}

#[test]
fn a_read_only_cache_serves_hits_and_a_miss_is_baked_elsewhere() {
    const NOBODY: u32 = 65534;
    let shell = Shell::new();
    shell.json("pin kiln kiln.glb");
    fs::copy(binary(), shell.path("raykiln")).unwrap();
    let chmod = |mode| {
        assert!(Command::new("chmod").args(["-R", mode]).arg(shell.path("")).status().unwrap().success())
    };
    chmod("a=rX");
    let temporary = tempfile::tempdir().unwrap();
    fs::set_permissions(&temporary, std::os::unix::fs::PermissionsExt::from_mode(0o777)).unwrap();
    let run = |line: &str| {
        let mut command = Command::new(shell.path("raykiln"));
        command
            .env_clear()
            .env("TMPDIR", temporary.path())
            .current_dir(shell.path(""))
            .args(line.split(' '))
            .args(["--cache-dir", "cache", "--json"]);
        // Modes do not bind root.
        if shell.path("").metadata().unwrap().uid() == 0 {
            command.uid(NOBODY).gid(NOBODY);
        }
        // A process that another test is just starting may hold the copy open for a moment.
        let is_busy = |result: &std::io::Result<_>| {
            result.as_ref().is_err_and(|error| error.kind() == std::io::ErrorKind::ExecutableFileBusy)
        };
        let output =
            std::iter::repeat_with(|| command.output()).find(|result| !is_busy(result)).unwrap().unwrap();
        (output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
    };
    let before = shell.files("cache");
    let served =
        ["bake kiln.glb --cache-limit 1", "inspect kiln", "inspect", "verify", "evict --all --dry-run"]
            .map(run);
    let (missed, refused) = (run("bake cube.glb"), ["pin cube cube.glb", "evict --all"].map(run));
    let after = shell.files("cache");
    chmod("u+w");

    assert!(served.iter().all(|(status, text)| *status == 0 && !text.contains("warning:")), "{served:?}");
    assert!(served[0].1.contains(r#""cache":"hit""#) && before == after);
    let elsewhere = format!(r#""path":"{}/raykiln-"#, temporary.path().display());
    assert!(
        missed.0 == 0 && missed.1.contains(&elsewhere) && missed.1.contains("Permission denied"),
        "{missed:?}"
    );
    assert!(
        refused.iter().all(|(status, text)| *status == 1 && text.contains("Permission denied")),
        "{refused:?}"
    );
}

#[test]
fn completions_know_the_commands_and_options() {
    let shell = Shell::new();
    for name in ["bash", "zsh", "fish", "powershell"] {
        let [script, _] = shell.run(&format!("completions {name}"), 0);
        assert!(script.contains("unpin") && script.contains("older-than"), "{name}");
    }
    shell.write("script", &shell.run("completions bash", 0)[0]);
    let complete = "source ./script; COMP_WORDS=(raykiln evict --ol); COMP_CWORD=2; _raykiln raykiln --ol evict; echo $COMPREPLY";
    let output = Command::new("bash").current_dir(shell.path("")).args(["-c", complete]).output().unwrap();
    assert_eq!(output.stdout, b"--older-than\n");
}
