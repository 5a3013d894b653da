//! Linux, and other Unixes.

use std::ffi::OsStr;
use std::fs::{self, DirBuilder, File, Metadata, Permissions};
use std::io;
use std::os::fd::{AsRawFd, FromRawFd, IntoRawFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt, fchown};
use std::path::Path;
use std::sync::OnceLock;
use std::time::{Duration, UNIX_EPOCH};

use rustix::fs::{AtFlags, CWD, Mode, OFlags, Timespec, Timestamps, UTIME_NOW};

use super::inode::Inode;

pub fn inode(metadata: &Metadata) -> Option<Inode> {
    let changed = Duration::new(metadata.ctime().try_into().ok()?, metadata.ctime_nsec() as u32);
    Some(Inode { id: [metadata.dev(), metadata.ino()], changed: UNIX_EPOCH.checked_add(changed)? })
}

/// Whether `path` still names `file`.
pub fn is_at(file: &File, path: &Path) -> bool {
    let id = |metadata: io::Result<Metadata>| metadata.ok().map(|it| (it.dev(), it.ino()));
    id(path.symlink_metadata()).is_some_and(|named| Some(named) == id(file.metadata()))
}

/// Waits for a lock that keeps out other locks, and no reader or writer.
pub fn lock(file: &File) -> io::Result<()> {
    file.lock()
}

pub fn try_lock(file: &File) -> bool {
    file.try_lock().is_ok()
}

pub fn unlock(file: &File) -> io::Result<()> {
    file.unlock()
}

/// Renames a draft over `to`, which may be open or mapped.
pub fn replace(draft: &Path, to: &Path) -> io::Result<()> {
    fs::rename(draft, to)
}

/// Deletes a file that may be open or mapped. Windows needs a folder of drafts for that.
pub fn remove(path: &Path, _drafts: &Path) -> io::Result<()> {
    fs::remove_file(path)
}

/// The path that a C program means by these bytes.
pub fn path_from_bytes(bytes: &[u8]) -> Option<&Path> {
    Some(Path::new(OsStr::from_bytes(bytes)))
}

/// Unlike `File::set_modified`, this works on another user's file that we may write, and follows no link.
pub fn touch(path: &Path) -> io::Result<()> {
    let now = Timespec { tv_sec: 0, tv_nsec: UTIME_NOW };
    let times = Timestamps { last_access: now, last_modification: now };
    Ok(rustix::fs::utimensat(CWD, path, &times, AtFlags::SYMLINK_NOFOLLOW)?)
}

/// Threads may do this to one file at once.
pub fn read_exactly(file: &File, bytes: &mut [u8], offset: u64) -> io::Result<()> {
    std::os::unix::fs::FileExt::read_exact_at(file, bytes, offset)
}

/// Opens a file to read and write, or creates it, but never through a link.
pub fn open_or_create(path: &Path) -> io::Result<File> {
    let flags = OFlags::RDWR | OFlags::CREATE | OFlags::NOFOLLOW | OFlags::CLOEXEC;
    Ok(rustix::fs::open(path, flags, Mode::from_raw_mode(0o666))?.into())
}

pub fn create_new(path: &Path, is_private: bool) -> io::Result<File> {
    let mode = if is_private { 0o600 } else { 0o666 };
    File::options().read(true).write(true).create_new(true).mode(mode).open(path)
}

/// Gives `file` the mode of `model`, and its owner and group where we may.
pub fn copy_access(model: &Metadata, file: &File) {
    let has_group = fchown(file, None, Some(model.gid())).is_ok();
    // What one group may do is not for another.
    let mode = model.mode() & if has_group { 0o777 } else { 0o707 | (model.mode() & 0o007) << 3 };
    // A file system that has no modes may refuse.
    let _ = file.set_permissions(Permissions::from_mode(mode));
    let _ = fchown(file, Some(model.uid()), None);
}

/// Creates a folder that only its owner can enter, or makes it so. Returns false if it is open to others, and another user's to close.
pub fn make_private_folder(path: &Path) -> io::Result<bool> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)?;
    let metadata = path.metadata()?;
    let close = || fs::set_permissions(path, Permissions::from_mode(metadata.mode() & !0o077)).is_ok();
    // SAFETY: it takes nothing, and cannot fail.
    let user = unsafe { libc::geteuid() };
    // An owner is refused only by a file system that has no modes.
    Ok(metadata.mode() & 0o077 == 0 || close() || metadata.uid() == user)
}

/// Another handle on an open descriptor, with the same position.
pub fn duplicate(descriptor: i32) -> io::Result<File> {
    // SAFETY: a number that is no descriptor is an error.
    match unsafe { libc::fcntl(descriptor, libc::F_DUPFD_CLOEXEC, 0) } {
        -1 => Err(io::Error::last_os_error()),
        // SAFETY: it is open, and nothing else has it.
        copy => Ok(unsafe { File::from_raw_fd(copy) }),
    }
}

/// Unlike dropping a file, this reports a failure.
pub fn close(file: File) -> io::Result<()> {
    // SAFETY: the descriptor is ours, and is not used again.
    if unsafe { libc::close(file.into_raw_fd()) } == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}

/// Whether a file's pages are never written back: it is in tmpfs, ramfs or hugetlbfs.
pub fn lives_in_memory(file: &File) -> bool {
    const KINDS: [u32; 3] = [0x0102_1994, 0x8584_58f6, 0x9584_58f6];
    cfg!(target_os = "linux") && rustix::fs::fstatfs(file).is_ok_and(|it| KINDS.contains(&(it.f_type as u32)))
}

/// Whether a folder is on NFS or SMB, where another machine can take a file from under its mappings.
pub fn is_on_network(folder: &Path) -> bool {
    const KINDS: [u32; 3] = [0x6969, 0xff53_4d42, 0xfe53_4d42];
    cfg!(target_os = "linux")
        && rustix::fs::statfs(folder).is_ok_and(|it| KINDS.contains(&(it.f_type as u32)))
}

/// Puts a copy in memory in the place of a mapping's pages.
pub fn replace_by_copy(mapping: &memmap2::Mmap) -> io::Result<()> {
    #[cfg(target_os = "linux")]
    let mut copy = File::from(rustix::fs::memfd_create("raykiln", rustix::fs::MemfdFlags::CLOEXEC)?);
    #[cfg(not(target_os = "linux"))]
    let mut copy = tempfile::tempfile()?;
    // The kernel reads the pages, so one that is lost is an error and no signal.
    io::Write::write_all(&mut copy, mapping)?;
    let (place, flags) = (mapping.as_ptr().cast_mut().cast(), libc::MAP_SHARED | libc::MAP_FIXED);
    // SAFETY: the range is the mapping's, and each reader sees the same bytes before and after.
    match unsafe { libc::mmap(place, mapping.len(), libc::PROT_READ, flags, copy.as_raw_fd(), 0) } {
        libc::MAP_FAILED => Err(io::Error::last_os_error()),
        _ => Ok(()),
    }
}

/// A folder among the temporary files that is this user's alone.
pub fn own_temporary_folder() -> io::Result<std::path::PathBuf> {
    // SAFETY: it takes nothing, and cannot fail.
    let user = unsafe { libc::geteuid() };
    let path = std::env::temp_dir().join(format!("raykiln-{user}"));
    // Whoever made it, it is judged as it is.
    let made = DirBuilder::new().mode(0o700).create(&path);
    let found = path.symlink_metadata().map_err(|error| made.err().unwrap_or(error))?;
    let is_own = found.is_dir() && found.uid() == user && found.mode() & 0o077 == 0;
    if is_own { Ok(path) } else { Err(io::ErrorKind::PermissionDenied.into()) }
}

/// Under a limit on the address space, keeps glibc from reserving 64 MiB of it for each thread. Call it before there are any.
pub fn fit_allocator_to_limit() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: the first call writes one limit, and the second takes two numbers.
    unsafe {
        let mut limit: libc::rlimit = std::mem::zeroed();
        if libc::getrlimit(libc::RLIMIT_AS, &mut limit) == 0 && limit.rlim_cur != libc::RLIM_INFINITY {
            libc::mallopt(libc::M_ARENA_MAX, (limit.rlim_cur >> 29).clamp(1, 1024) as i32);
        }
    }
}

/// Calls `handler` with the address of a bus error. That comes from reading a mapping, never from within the
/// allocator, so the handler may allocate.
pub fn on_bus_error(handler: fn(*const u8)) {
    static HANDLER: OnceLock<fn(*const u8)> = OnceLock::new();
    extern "C" fn forward(_: libc::c_int, info: *mut libc::siginfo_t, _: *mut libc::c_void) {
        // SAFETY: with `SA_SIGINFO`, the kernel passes the signal's details.
        let address = unsafe { (*info).si_addr() };
        HANDLER.get().inspect(|handler| handler(address.cast_const().cast()));
    }
    HANDLER.get_or_init(|| handler);
    // SAFETY: zeros are an action with an empty mask, and `forward` has the type that `SA_SIGINFO` asks for.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        (action.sa_sigaction, action.sa_flags) = (forward as *const () as usize, libc::SA_SIGINFO);
        libc::sigaction(libc::SIGBUS, &action, std::ptr::null_mut());
    }
}

/// Runs no library's clean-up, which could wait for the thread that has crashed.
pub fn exit_at_once(status: i32) -> ! {
    // SAFETY: it may be called at any time.
    unsafe { libc::_exit(status) }
}
