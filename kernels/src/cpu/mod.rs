//! Traversal on the CPU, in place. It finds the same bits as the CUDA kernels.

#[cfg(target_arch = "x86_64")]
mod avx2;
mod box_test;
mod collectors;
mod columns;
mod descent;
mod exact_test;
mod instruction_set;
mod kinds;
mod leaves;
mod local_ray;
mod packet;
mod piercing;
mod placed;
mod probe;
mod resolve;
mod stack;
mod surface;
mod sweep;
mod tour;
mod triangle_test;
mod walk;

pub use columns::Columns;
pub use descent::PACKET_RAYS;
pub use instruction_set::InstructionSet;
pub use kinds::Listed;
pub use tour::{ListedInWorld, WorldScene};
pub use walk::Scene;
