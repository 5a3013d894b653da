//! Windows.

use std::fs::{self, File, Metadata};
use std::io;
use std::os::windows::io::AsRawHandle;
use std::path::Path;
use std::time::{Duration, SystemTime};

use same_file::Handle;
use windows_sys::Win32::Storage::FileSystem::{
    LOCKFILE_EXCLUSIVE_LOCK, LOCKFILE_FAIL_IMMEDIATELY, LockFileEx, UnlockFile,
};
use windows_sys::Win32::System::IO::OVERLAPPED;

use super::inode::Inode;

/// A lock here keeps out readers too, so it covers one byte beyond any file's end. This is its offset's high word.
const LOCKED_BYTE: u32 = 1 << 30;

pub fn inode(_: &Metadata) -> Option<Inode> {
    None
}

pub fn is_at(file: &File, path: &Path) -> bool {
    let named = Handle::from_path(path);
    file.try_clone().and_then(Handle::from_file).is_ok_and(|open| named.is_ok_and(|named| named == open))
}

fn lock_with(file: &File, flags: u32) -> io::Result<()> {
    let mut place = OVERLAPPED::default();
    place.Anonymous.Anonymous.OffsetHigh = LOCKED_BYTE;
    // SAFETY: the handle is open and synchronous, so `place` is not used after the call.
    let is_locked = unsafe { LockFileEx(file.as_raw_handle(), flags, 0, 1, 0, &mut place) } != 0;
    if is_locked { Ok(()) } else { Err(io::Error::last_os_error()) }
}

pub fn lock(file: &File) -> io::Result<()> {
    lock_with(file, LOCKFILE_EXCLUSIVE_LOCK)
}

pub fn try_lock(file: &File) -> bool {
    lock_with(file, LOCKFILE_EXCLUSIVE_LOCK | LOCKFILE_FAIL_IMMEDIATELY).is_ok()
}

pub fn unlock(file: &File) -> io::Result<()> {
    // SAFETY: the handle is open.
    let is_unlocked = unsafe { UnlockFile(file.as_raw_handle(), 0, LOCKED_BYTE, 1, 0) } != 0;
    if is_unlocked { Ok(()) } else { Err(io::Error::last_os_error()) }
}

pub fn replace(draft: &Path, to: &Path) -> io::Result<()> {
    fs::rename(draft, to).or_else(|refusal| {
        let aside = set_aside(to, &draft.with_file_name("")).ok_or(refusal)?;
        fs::rename(draft, to).inspect_err(|_| drop(aside.keep().map(|aside| fs::rename(aside, to))))
    })
}

pub fn remove(path: &Path, drafts: &Path) -> io::Result<()> {
    set_aside(path, drafts).map_or_else(|| fs::remove_file(path), |_deleted_on_drop| Ok(()))
}

/// A mapped file cannot be replaced, and keeps its name once it is deleted; but it can be renamed. If it cannot be deleted
/// then, a later sweep takes it for a draft.
fn set_aside(path: &Path, folder: &Path) -> Option<tempfile::TempPath> {
    path.is_file().then_some(())?;
    let aside = crate::draft_names::builder().make_in(folder, |name| fs::rename(path, name));
    Some(aside.ok()?.into_temp_path())
}

/// The path that a C program means by these bytes, which must be UTF-8.
pub fn path_from_bytes(bytes: &[u8]) -> Option<&Path> {
    str::from_utf8(bytes).ok().map(Path::new)
}

/// Makes now its time of modification.
pub fn touch(path: &Path) -> io::Result<()> {
    File::options().write(true).open(path)?.set_modified(SystemTime::now())
}

pub fn read_exactly(file: &File, bytes: &mut [u8], offset: u64) -> io::Result<()> {
    let mut done = 0;
    while done < bytes.len() {
        match std::os::windows::fs::FileExt::seek_read(file, &mut bytes[done..], offset + done as u64)? {
            0 => return Err(io::ErrorKind::UnexpectedEof.into()),
            count => done += count,
        }
    }
    Ok(())
}

/// A deleted file refuses to open until its last holder has closed it, which a lock's holders do at once.
pub fn open_or_create(path: &Path) -> io::Result<File> {
    const DELETE_PENDING: i32 = 0xc000_0056_u32 as i32;
    #[link(name = "ntdll")]
    unsafe extern "system" {
        /// Win32 reports this status as a plain denial.
        safe fn RtlGetLastNtStatus() -> i32;
    }
    let open = || File::options().read(true).write(true).create(true).truncate(false).open(path);
    for _ in 0..1000 {
        match open() {
            Err(_) if RtlGetLastNtStatus() == DELETE_PENDING => std::thread::sleep(Duration::from_millis(10)),
            opened => return opened,
        }
    }
    open()
}

pub fn create_new(path: &Path, _is_private: bool) -> io::Result<File> {
    File::create_new(path)
}

pub fn copy_access(_: &Metadata, _: &File) {}

/// A user's own folders are private already.
pub fn make_private_folder(path: &Path) -> io::Result<bool> {
    std::fs::create_dir_all(path).map(|()| true)
}

pub fn duplicate(_: i32) -> io::Result<File> {
    Err(io::ErrorKind::Unsupported.into())
}

pub fn close(_: File) -> io::Result<()> {
    Ok(())
}

pub fn lives_in_memory(_: &File) -> bool {
    false
}

/// A server does not delete a file that is open here.
pub fn is_on_network(_: &Path) -> bool {
    false
}

pub fn replace_by_copy(_: &memmap2::Mmap) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

pub fn own_temporary_folder() -> io::Result<std::path::PathBuf> {
    Ok(std::env::temp_dir().join("raykiln"))
}

/// Only glibc needs this.
pub fn fit_allocator_to_limit() {}

/// A mapped file cannot be cut short here.
pub fn on_bus_error(_: fn(*const u8)) {}

pub fn exit_at_once(status: i32) -> ! {
    std::process::exit(status)
}
