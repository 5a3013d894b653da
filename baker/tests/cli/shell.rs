//! Runs the `raykiln` binary in a folder of its own.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::Value;
use tempfile::TempDir;

pub struct Shell {
    folder: TempDir,
    variables: Vec<(&'static str, String)>,
    /// What is run.
    pub binary: PathBuf,
}

/// Found beside the tests rather than where it was built, as the GPU kit moves both.
pub fn binary() -> PathBuf {
    std::env::current_exe().unwrap().ancestors().nth(2).unwrap().join("raykiln")
}

impl Shell {
    /// Its folder has `cube.glb`, `kiln.glb`, and `rays.csv` with 3,600 rays down at the kiln. The cache is `cache`.
    pub fn new() -> Shell {
        Shell::in_folder(tempfile::tempdir().unwrap())
    }

    pub fn in_folder(folder: TempDir) -> Shell {
        let shell = Shell { folder, variables: Vec::new(), binary: binary() };
        shell.write("cube.glb", include_bytes!("../../../fixtures/cube.glb"));
        shell.write("kiln.glb", include_bytes!("../../../fixtures/kiln.glb"));
        let ray = |n: i32| format!("0,20,0,{},-100,{}\n", n % 60 - 30, n / 60 - 30);
        shell.write("rays.csv", String::from_iter((0..3600).map(ray)));
        shell
    }

    /// The same, on any machine as if it had no GPU.
    pub fn without_gpu() -> Shell {
        let mut shell = Shell::new();
        shell.set_variables(&[("CUDA_VISIBLE_DEVICES", "")]);
        shell
    }

    /// For the commands from here on, in place of any earlier ones.
    pub fn set_variables(&mut self, variables: &[(&'static str, &str)]) {
        self.variables = variables.iter().map(|&(name, value)| (name, value.to_owned())).collect();
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    /// Every file below a folder, with its contents.
    pub fn files(&self, folder: impl AsRef<Path>) -> BTreeMap<PathBuf, Vec<u8>> {
        let paths = fs::read_dir(self.path(folder)).into_iter().flatten().map(|file| file.unwrap().path());
        let below = |path: PathBuf| match fs::read(&path) {
            Ok(contents) => BTreeMap::from([(path, contents)]),
            Err(_) => self.files(path),
        };
        paths.flat_map(below).collect()
    }

    /// `line` is the arguments, split at each space.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(&self.binary);
        // The developer's own remote, credentials and proxy must stay out of it.
        for (name, _) in std::env::vars_os() {
            let upper = name.to_string_lossy().to_uppercase();
            let has_prefix = ["RAYKILN_", "AWS_", "AZURE_", "GOOGLE_"].iter().any(|it| upper.starts_with(it));
            if has_prefix && upper != "RAYKILN_PRETEND" || upper.ends_with("_PROXY") || upper == "MAKELEVEL" {
                command.env_remove(name);
            }
        }
        command.current_dir(&self.folder).env("RAYKILN_CACHE_DIR", "cache").envs(self.variables.clone());
        command.args(line.split(' '));
        command
    }

    /// Runs a command that must end with `status`, and returns its standard output and error.
    pub fn run(&self, line: &str, status: i32) -> [String; 2] {
        let Output { status: found, stdout, stderr } = self.command(line).output().unwrap();
        let [stdout, stderr] = [stdout, stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert_eq!(found.code(), Some(status), "raykiln {line}\n{stdout}{stderr}");
        [stdout, stderr]
    }

    /// Runs a command that must succeed, with `--json`.
    pub fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.run(&format!("{line} --json"), 0)[0]).unwrap()
    }

    /// Runs a command that must end with `status`, print no result, and say all of `words`.
    pub fn refuses(&self, line: &str, status: i32, words: &[&str]) {
        let [stdout, stderr] = self.run(line, status);
        assert!(
            stdout.is_empty() && words.iter().all(|word| stderr.contains(word)),
            "raykiln {line}\n{stdout}{stderr}"
        );
    }
}
