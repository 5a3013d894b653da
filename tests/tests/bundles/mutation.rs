//! No bundle makes its reader panic, hang or read outside it.

use fastrand::Rng;
use raykiln_loader::{Error, FileError, optix};
use raykiln_tests::mutation::{CHANGE_BYTES, use_changed_bundle};

#[test]
fn a_changed_bundle_is_used_or_refused_by_name() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("changed.rkb");
    use_changed_bundle(&[], &path).unwrap();
    let is_refused = |&seed: &u64| {
        let mut random = Rng::with_seed(seed);
        let mut changes = vec![0; CHANGE_BYTES * random.usize(1..4)];
        random.fill(&mut changes);
        match use_changed_bundle(&changes, &path) {
            Ok(()) => false,
            Err(Error::File(FileError::Unusable { .. })) => true,
            Err(Error::Optix(optix::Error::OutOfRange(_) | optix::Error::TooDeep(_))) => true,
            Err(other) => panic!("seed {seed}: {other}"),
        }
    };
    let refusals = (0..4000).filter(is_refused).count();
    assert!((1000..3500).contains(&refusals), "{refusals} refusals");
}
