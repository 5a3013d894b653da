//! Runs many small builds side by side.
//!
//! Building a small structure is a chain of tiny kernels that leaves the GPU nearly idle, so builds go to several
//! streams. One thread queues them all: OptiX faults where threads race through a machine's first builds.

use crate::cuda::{Context, Stream};
use crate::optix::{Error, Handle};

/// One thread cannot keep more than this busy.
pub const MAX_STREAMS: usize = 8;

/// At least one stream.
pub struct Streams(Vec<Stream>);

impl Streams {
    pub fn new(context: &Context, count: usize) -> Result<Streams, Error> {
        Ok(Streams((0..count.max(1)).map(|_| Stream::new(context)).collect::<Result<_, _>>()?))
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    pub fn first(&self) -> &Stream {
        &self.0[0]
    }

    /// Calls `queue` for each job with stream `job % count`, and waits for all the work.
    pub fn run(
        &self,
        jobs: usize,
        queue: impl Fn(&Stream, usize) -> Result<Handle, Error>,
    ) -> Result<Vec<Handle>, Error> {
        let run = |(job, stream): (usize, &Stream)| {
            let handle = queue(stream, job)?;
            // Whatever OptiX sets up in the first is then ready for the other streams.
            if job == 0 {
                stream.wait()?;
            }
            Ok(handle)
        };
        let handles = (0..jobs).zip(self.0.iter().cycle()).map(run).collect();
        self.0.iter().try_for_each(Stream::wait)?;
        handles
    }
}
