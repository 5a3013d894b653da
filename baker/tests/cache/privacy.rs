//! Who may read a cache.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;

use crate::shell::Shell;

fn mode(path: impl AsRef<Path>) -> u32 {
    path.as_ref().metadata().unwrap().mode() & 0o777
}

#[test]
fn the_default_cache_is_its_users_own_even_if_it_was_not() {
    let mut shell = Shell::new();
    let home = shell.path("home").display().to_string();
    shell.set_variables(&[("RAYKILN_CACHE_DIR", ""), ("XDG_CACHE_HOME", ""), ("HOME", &home)]);
    let entry = shell.bake("cube.glb")["path"].as_str().unwrap().to_owned();
    let cache = Path::new(&entry).ancestors().nth(2).unwrap();
    assert!(cache.starts_with(&home) && mode(cache) == 0o700);

    fs::set_permissions(cache, Permissions::from_mode(0o755)).unwrap();
    assert_eq!((&shell.bake("cube.glb")["cache"], mode(cache)), (&"hit".into(), 0o700));
}

#[test]
fn a_cache_that_is_named_follows_the_umask() {
    let shell = Shell::new();
    fs::create_dir(shell.path("usual")).unwrap();
    for (options, folder) in [("", "cache"), (" --cache-dir team", "team")] {
        let entry = shell.bake(&format!("cube.glb{options}"))["path"].as_str().unwrap().to_owned();
        assert_eq!(
            [folder, &entry].map(|it| mode(shell.path(it))),
            ["usual", "cube.glb"].map(|it| mode(shell.path(it)))
        );
    }
}
