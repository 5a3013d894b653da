//! Asking a busy remote again, and leaving a dead one alone.

use std::hash::{BuildHasher, RandomState};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use super::failure::Failure;

/// How long a remote that gave no answer is left alone, so that a batch waits for it once.
const REST: Duration = Duration::from_secs(300);
/// The same for one that is still busy after all of the pauses.
const SHORT_REST: Duration = Duration::from_secs(30);
/// In seconds. Each is scaled at random, so that a farm's workers fall out of step.
const PAUSES: [f64; 4] = [1.0, 2.0, 4.0, 8.0];

#[derive(Clone, Copy)]
pub enum Direction {
    Read,
    Write,
}

/// Until when reading, and writing, is not tried.
#[derive(Default)]
pub struct Rests([Mutex<Option<Instant>>; 2]);

impl Rests {
    /// `None` while the remote rests.
    pub fn attempt<T>(
        &self,
        direction: Direction,
        work: impl Fn() -> Result<T, Failure>,
    ) -> Result<Option<T>, Failure> {
        let until =
            |direction: Direction| self.0[direction as usize].lock().unwrap_or_else(PoisonError::into_inner);
        let rests = |direction| until(direction).is_some_and(|until| Instant::now() < until);
        if rests(Direction::Read) || rests(direction) {
            return Ok(None);
        }
        let mut result = work();
        for pause in PAUSES {
            if let Err(Failure::Busy(_)) = result {
                let scale = 0.5 + f64::from(RandomState::new().hash_one(()) as u8) / 256.0;
                std::thread::sleep(Duration::from_secs_f64(pause * scale));
                result = work();
            }
        }
        match result {
            Err(Failure::Unreachable(_)) => *until(direction) = Some(Instant::now() + REST),
            Err(Failure::Busy(_)) => *until(direction) = Some(Instant::now() + SHORT_REST),
            _ => {}
        }
        result.map(Some)
    }
}
