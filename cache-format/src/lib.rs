//! The bundle container, content keys and the on-disk store.
//!
//! A [`Section`] is hashed plain data. A [`Part`] is the sections that one step of a bake made, named by a
//! [`Key`]. A [`container`] file holds any number of parts, and the [`Store`] keeps one file for each.
//! [`parts`] has the records of each kind of part.

#[cfg(target_endian = "big")]
compile_error!("bundles are used in place, and are little-endian");

pub mod container;
mod crash;
mod destination;
mod draft_names;
mod entry;
mod error;
mod inert;
mod joining;
mod key;
mod lock;
mod manifest;
mod mapped_file;
mod name;
mod pack_layout;
pub mod pages;
mod part;
pub mod parts;
mod pending_file;
mod platform;
mod pretence;
mod records;
mod section;
pub mod stamp;
mod store;

pub use crash::explain_crashes;
pub use destination::Destination;
pub use entry::{Entry, PartKeys};
pub use error::{Error, Fault};
pub use inert::inert;
pub use key::{Key, KeyBuilder};
pub use lock::Lock;
pub use name::Name;
pub use part::Part;
pub use pending_file::PendingFile;
pub use platform::{fit_allocator_to_limit, path_from_bytes, touch};
pub use pretence::pretends;
pub use records::Records;
pub use section::{Section, SectionFormat};
pub use store::{Counters, EntryState, Inventory, PartDraft, Store, StoredEntry, StoredFile};
