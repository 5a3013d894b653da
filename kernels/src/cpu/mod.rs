//! Traversal on the CPU, in place. It finds the same bits as the CUDA kernels.

#[cfg(target_arch = "x86_64")]
mod avx2;
mod batch;
mod beam;
mod box_test;
mod broadside;
mod bunch;
mod collectors;
mod columns;
mod company;
mod convoy;
mod eight;
mod exact_test;
mod inlining;
mod instruction_set;
mod kinds;
mod leaves;
mod local_ray;
mod packet;
mod piercing;
mod placed;
mod points;
mod probe;
mod relay;
mod resolve;
mod scene;
mod squad;
mod stack;
mod surface;
mod sweep;
mod tour;
mod trail;
mod triangle_test;
mod walk;
mod world_kinds;
mod world_scene;

pub use columns::Columns;
pub use instruction_set::InstructionSet;
pub use kinds::Listed;
pub use scene::Scene;
pub use world_kinds::ListedInWorld;
pub use world_scene::WorldScene;
