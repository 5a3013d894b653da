//! An array on the GPU that grows.

use std::any::Any;
use std::ops::Deref;
use std::sync::Arc;

use bytemuck::Pod;

use super::{Buffer, Context, Error, Stream};

pub struct Growing<T>(Arc<Buffer<T>>);

impl<T: Pod + Send + Sync> Growing<T> {
    pub fn new(context: &Context) -> Result<Self, Error> {
        Ok(Growing(Arc::new(Buffer::new(context, 0)?)))
    }

    /// What is to take its place: one with room for `len` elements, in memory that nothing has [held](Growing::hold). It has
    /// the first `kept`, as they are after the work on `stream`.
    pub fn grown(&self, stream: &Stream, len: usize, kept: usize) -> Result<Self, Error> {
        let capacity = self.capacity();
        if len <= capacity && !self.is_held() {
            return Ok(Growing(self.0.clone()));
        }
        let next = Buffer::new(
            stream.context(),
            if len > capacity { len.max(capacity + capacity / 2) } else { capacity },
        )?;
        if kept > 0 {
            next.copy(stream, 0, self, 0..kept)?;
        }
        stream.wait().map(|()| Growing(Arc::new(next)))
    }

    /// Keeps today's memory alive.
    pub fn hold(&self) -> Arc<dyn Any + Send + Sync> {
        self.0.clone()
    }

    pub fn is_held(&self) -> bool {
        Arc::strong_count(&self.0) > 1
    }
}

impl<T> Deref for Growing<T> {
    type Target = Buffer<T>;

    fn deref(&self) -> &Buffer<T> {
        &self.0
    }
}
