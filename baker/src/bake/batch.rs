//! Baking many scenes.

use std::sync::mpsc;
use std::thread::{self, ScopedJoinHandle};

use super::bake;
use super::job::Job;
use crate::{Baked, Baker, Error, Subject};

impl Baker {
    /// Bakes each subject, and reports its index and result, in order. While one is built and written the next is
    /// imported, so two are in memory at most. A failure stops nothing.
    pub fn bake_all(&self, subjects: &[Subject], mut report: impl FnMut(usize, Result<Baked, Error>)) {
        let mut finish = |(index, job): (usize, ScopedJoinHandle<_>)| {
            report(index, job.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        };
        thread::scope(|scope| {
            let mut previous = None;
            for (index, &subject) in subjects.iter().enumerate() {
                let (importing, imported) = mpsc::channel();
                let job = scope.spawn(move || bake(Job::new(self, subject, Some(importing))));
                previous.replace((index, job)).map(&mut finish);
                let Err(mpsc::RecvError) = imported.recv();
            }
            previous.map(finish);
        });
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Mutex;
    use std::time::Duration;

    use raykiln_loader::{Backend, Cache};

    use super::*;
    use crate::import::ImportOptions;

    #[test]
    fn the_next_scene_is_imported_while_one_is_built() {
        let (folder, options) = (tempfile::tempdir().unwrap(), ImportOptions::default());
        let (imports, seen) = mpsc::channel();
        let seen = Mutex::new(seen);
        // The first build does not go on until both imports have begun.
        let meet = move |phase| match phase {
            "import" => imports.send(()).unwrap(),
            "build" => {
                static FIRST: std::sync::Once = std::sync::Once::new();
                let wait = |_| seen.lock().unwrap().recv_timeout(Duration::from_secs(60)).unwrap();
                FIRST.call_once(|| (0..2).for_each(wait));
            }
            _ => {}
        };
        let baker = Baker::new(Cache::open(folder.path())).backend(Backend::Cpu).on_phase(meet);
        let paths = ["cube.glb", "kiln.glb"].map(raykiln_fixtures::path);
        let mut reported = Vec::new();
        baker.bake_all(&paths.each_ref().map(|path| Subject::Gltf(path, &options)), |index, baked| {
            reported.push((index, baked.unwrap().files));
        });
        assert_eq!(reported, [0, 1].map(|index| (index, vec![paths[index].clone()])));
    }
}
