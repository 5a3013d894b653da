//! The launches of `cuda/points.cu` and `cuda/world_points.cu`.

use super::pool::Pool;
use super::trace::Order;
use super::{Address, BLOCK_SIZE, Error, Kernel, Module};
use crate::Kind;
use crate::field::Needs;

/// As in `cuda/points/sorting.cuh`.
const CELLS: u32 = 1 << 21;
const CELLS_EACH: u32 = 8;
/// Fewer points do not pay for a sort.
const FEWEST_SORTED: u32 = 1 << 16;
/// With more, a warp would have too few points for its block's warps to end together.
const MOST_WINDING_BLOCKS: u32 = 1 << 13;

/// A world's kernels read only the first member.
#[repr(C)]
#[derive(Clone, Copy)]
struct Sorted<W> {
    work: W,
    cells: Address,
    order: Address,
}

/// The kernels for nearest points and for winding numbers.
pub struct Points {
    nearest: Kernel,
    wind: Kernel,
    sorting: Option<(Pool, [Kernel; 3])>,
}

impl Points {
    /// Loads those of [`crate::ptx::POINTS`], whose parameter is a [`Work`](super::trace::Work).
    pub fn new(module: &Module) -> Result<Points, Error> {
        let steps =
            [module.kernel("count_cells")?, module.kernel("start_cells")?, module.kernel("fill_cells")?];
        let sorting = Pool::new(module.context()).ok().map(|pool| (pool, steps));
        Ok(Points { nearest: module.kernel("nearest_points")?, wind: module.kernel("wind_points")?, sorting })
    }

    /// Loads those of [`crate::ptx::WORLD_POINTS`], whose parameter is a [`WorldWork`](super::world::WorldWork).
    pub fn of_world(module: &Module) -> Result<Points, Error> {
        Ok(Points {
            nearest: module.kernel("world_nearest_points")?,
            wind: module.kernel("world_wind_points")?,
            sorting: None,
        })
    }

    /// Queues a batch of points.
    ///
    /// # Safety
    /// `work_of` must give their parameter. The trees must be sound, with windings where a field needs them, and the order's memory
    /// be as it describes until the work has run.
    pub unsafe fn enqueue<W: Copy>(
        &self,
        mut order: Order,
        work_of: impl Fn(&Order) -> W,
    ) -> Result<(), Error> {
        let (stream, count) = (order.stream, order.batch.ray_count);
        // SAFETY: as the caller promised. A loan lasts until its launches are queued.
        let launch = |kernel: &Kernel, blocks, work: Sorted<W>| unsafe {
            kernel.launch(stream, blocks, BLOCK_SIZE, work)
        };
        if order.kind == Kind::Nearest {
            let (mut work, blocks) =
                (Sorted { work: work_of(&order), cells: 0, order: 0 }, count.div_ceil(BLOCK_SIZE));
            let (cells, pays) = (CELLS as usize + 1, count >= FEWEST_SORTED && !stream.is_captured());
            // With no memory for it, the answers only take longer.
            let sorting = (self.sorting.as_ref().filter(|_| pays)).and_then(|(pool, steps)| {
                Some((pool.lend(stream, cells + count as usize, cells).ok()?, steps))
            });
            if let Some((loan, steps)) = &sorting {
                (work.cells, work.order) = (loan.address, loan.address + 4 * cells as u64);
                let mut steps = steps.iter().zip([blocks, CELLS / CELLS_EACH / BLOCK_SIZE, blocks]);
                steps.try_for_each(|(step, blocks)| launch(step, blocks, work))?;
            }
            launch(&self.nearest, blocks, work)?;
            order.batch.invalid_rays = 0;
        }
        if order.batch.wanted.needs(Needs::Windings) {
            let blocks = count.div_ceil(BLOCK_SIZE / 32).min(MOST_WINDING_BLOCKS);
            launch(&self.wind, blocks, Sorted { work: work_of(&order), cells: 0, order: 0 })?;
        }
        Ok(())
    }
}
