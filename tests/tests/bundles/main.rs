//! What a bundle holds, and how it is read. None of this needs a GPU.

mod builder;
mod mutation;
mod refusals;
