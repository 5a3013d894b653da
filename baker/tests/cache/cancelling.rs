//! A bake that its caller stops.

use std::ops::ControlFlow::{Break, Continue};
use std::sync::atomic::{AtomicUsize, Ordering};

use raykiln_baker::{Baker, Error, Outcome};

use crate::shell::Shell;

#[test]
fn a_bake_stops_at_any_phase_and_leaves_no_lock_or_entry() {
    let shell = Shell::new();
    let bake = |baker: Baker| baker.bake_gltf(shell.path("cube.glb"), &Default::default());
    let stopping_after = |phases: usize| {
        let begun = AtomicUsize::new(0);
        Baker::new(shell.cache()).on_progress(move |_| match begun.fetch_add(1, Ordering::Relaxed) {
            index if index < phases => Continue(()),
            index if index == phases => Break(()),
            _ => panic!("the bake went on"),
        })
    };
    let mut phases = 0;
    while let Err(error) = bake(stopping_after(phases)) {
        assert!(matches!(error, Error::Cancelled), "{error}");
        assert_eq!(shell.store().entry_keys().unwrap(), []);
        phases += 1;
    }
    assert!(phases > 5);
    assert_eq!(bake(Baker::new(shell.cache())).unwrap().outcome, Outcome::Hit);
}
