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

    /// Makes room for `len` elements, in memory that nothing has [held](Growing::hold). It keeps the first `kept`, as
    /// they are after the work on `stream`.
    pub fn reserve(&mut self, stream: &Stream, len: usize, kept: usize) -> Result<(), Error> {
        let capacity = self.capacity();
        if len > capacity || self.is_held() {
            let room = if len > capacity { len.max(capacity + capacity / 2) } else { capacity };
            let next = Buffer::new(stream.context(), room)?;
            if kept > 0 {
                next.copy(stream, 0, self, 0..kept)?;
            }
            stream.wait()?;
            self.0 = Arc::new(next);
        }
        Ok(())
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
