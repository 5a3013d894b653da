//! Loading cubins and launching their kernels.

use std::ffi::{CStr, CString};
use std::ptr::null_mut;
use std::sync::Arc;
use std::sync::atomic::{AtomicPtr, Ordering};

use raykiln_cache_format::parts::cuda_pipeline::Resources;

use super::driver::{self, Handle, driver};
use super::{Address, Context, Error, Stream};

/// A loaded cubin. Clones share it.
#[derive(Clone)]
pub struct Module(Arc<Loaded>);

struct Loaded {
    context: Context,
    /// Null once it is unloaded.
    handle: AtomicPtr<std::ffi::c_void>,
}

impl Module {
    /// Loads a cubin. It fails where that was made for another architecture, or by too new a driver.
    ///
    /// # Safety
    /// `cubin` must be the whole of what a compiler gave on some machine: the driver takes no length.
    pub unsafe fn load(context: &Context, cubin: &[u8]) -> Result<Module, Error> {
        let _current = context.enter()?;
        let mut handle = null_mut();
        // SAFETY: as the caller promised; the driver writes one handle.
        unsafe { driver!(cuModuleLoadData(&mut handle, cubin.as_ptr().cast()))? };
        Ok(Module(Arc::new(Loaded { context: context.clone(), handle: handle.into() })))
    }

    /// Its context.
    pub fn context(&self) -> &Context {
        &self.0.context
    }

    fn handle(&self) -> Handle {
        self.0.handle.load(Ordering::Relaxed)
    }

    /// Unloads it ahead of its clones. The driver first waits for all work in the context.
    ///
    /// # Safety
    /// Neither it nor its kernels may be used again.
    pub(super) unsafe fn unload(&self) {
        self.0.unload();
    }

    /// Where a variable is, if it has at least `bytes`.
    pub fn variable(&self, name: &CStr, bytes: usize) -> Result<Address, Error> {
        let _current = self.context().enter()?;
        let (mut address, mut size) = (0, 0);
        // SAFETY: the module is alive, and the driver writes two integers.
        unsafe { driver!(cuModuleGetGlobal_v2(&mut address, &mut size, self.handle(), name.as_ptr()))? };
        if size < bytes { Err(Error::Compile(format!("{name:?} is too small"))) } else { Ok(address) }
    }

    /// Finds a kernel, which also loads its code.
    pub fn kernel(&self, name: &str) -> Result<Kernel, Error> {
        let _current = self.context().enter()?;
        let (name, mut handle) = (CString::new(name).unwrap_or_default(), null_mut());
        // SAFETY: the module is alive, and the driver writes one handle.
        unsafe { driver!(cuModuleGetFunction(&mut handle, self.handle(), name.as_ptr()))? };
        Ok(Kernel { module: self.clone(), handle })
    }
}

impl Loaded {
    fn unload(&self) {
        let handle = self.handle.swap(null_mut(), Ordering::Relaxed);
        if !handle.is_null() {
            // SAFETY: the module is ours and is not used again; the driver waits for any kernel that still runs.
            self.context.release(|| unsafe { driver!(cuModuleUnload(handle)) });
        }
    }
}

impl Drop for Loaded {
    fn drop(&mut self) {
        self.unload();
    }
}

/// A kernel that takes one struct by value.
pub struct Kernel {
    module: Module,
    handle: Handle,
}

// SAFETY: any thread may use a kernel, and the driver's calls are thread-safe.
unsafe impl Send for Kernel {}
// SAFETY: as above.
unsafe impl Sync for Kernel {}

impl Kernel {
    /// What it uses.
    pub fn resources(&self) -> Result<Resources, Error> {
        let _current = self.module.context().enter()?;
        let attribute = |attribute| {
            let mut value = 0;
            // SAFETY: the kernel is alive, and the driver writes one integer.
            unsafe { driver!(cuFuncGetAttribute(&mut value, attribute, self.handle)) }.map(|()| value as u32)
        };
        Ok(Resources {
            registers: attribute(driver::KERNEL_REGISTERS)?,
            local_bytes: attribute(driver::KERNEL_LOCAL_BYTES)?,
            shared_bytes: attribute(driver::KERNEL_SHARED_BYTES)?,
            spilled_bytes: Resources::UNTOLD,
        })
    }

    /// How many blocks of this size the whole GPU runs at once.
    pub fn resident_blocks(&self, block_size: u32) -> Result<u32, Error> {
        let context = self.module.context();
        let _current = context.enter()?;
        let mut blocks = 0;
        // SAFETY: the kernel is alive, and the driver writes one integer.
        unsafe {
            driver!(cuOccupancyMaxActiveBlocksPerMultiprocessor(
                &mut blocks,
                self.handle,
                block_size as i32,
                0
            ))?
        };
        Ok(blocks as u32 * context.device().multiprocessors)
    }

    /// Queues `blocks` blocks of `block_size` threads. No blocks is no work.
    ///
    /// # Safety
    /// `P` must be the twin of the kernel's parameter, and the memory that it points to must be as the kernel
    /// needs it until the kernel has run.
    pub unsafe fn launch<P: Copy>(
        &self,
        stream: &Stream,
        blocks: u32,
        block_size: u32,
        parameter: P,
    ) -> Result<(), Error> {
        // SAFETY: as the caller promised.
        unsafe { self.launch_grid(stream, [blocks, 1, 1], [block_size, 1, 1], parameter) }
    }

    /// The same, in three dimensions.
    ///
    /// # Safety
    /// As for [`Kernel::launch`].
    pub unsafe fn launch_grid<P: Copy>(
        &self,
        stream: &Stream,
        grid: [u32; 3],
        block: [u32; 3],
        mut parameter: P,
    ) -> Result<(), Error> {
        if grid.contains(&0) {
            return Ok(());
        }
        let _current = self.module.context().enter()?;
        let mut parameters = [(&raw mut parameter).cast()];
        let ([x, y, z], [i, j, k], list) = (grid, block, parameters.as_mut_ptr());
        // SAFETY: as the caller promised; the driver copies the parameter before it returns.
        unsafe {
            driver!(cuLaunchKernel(self.handle, x, y, z, i, j, k, 0, stream.handle(), list, null_mut()))
        }
    }

    /// Queues at most [`Kernel::resident_blocks`], which all run at once and so may wait for each other.
    ///
    /// # Safety
    /// As for [`Kernel::launch`].
    pub unsafe fn launch_together<P: Copy>(
        &self,
        stream: &Stream,
        blocks: u32,
        block_size: u32,
        mut parameter: P,
    ) -> Result<(), Error> {
        let _current = self.module.context().enter()?;
        let mut parameters = [(&raw mut parameter).cast()];
        let (list, stream) = (parameters.as_mut_ptr(), stream.handle());
        // SAFETY: as the caller promised; the driver copies the parameter before it returns.
        unsafe {
            driver!(cuLaunchCooperativeKernel(self.handle, blocks, 1, 1, block_size, 1, 1, 0, stream, list))
        }
    }
}
