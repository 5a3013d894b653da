//! Pins: names for entries. Each is a file that holds a key.

use std::fs::File;
use std::path::PathBuf;

use super::Store;
use super::layout::{ENTRIES, PARTS, PINS};
use crate::{Entry, Error, Fault, Key, platform};

const MAX_NAME_BYTES: usize = 200;

/// It must be a file's name, and be mistaken for neither an option nor a whole key.
fn is_pin_name(name: &str) -> bool {
    name.starts_with(char::is_alphanumeric)
        && name.chars().all(|character| character.is_alphanumeric() || "._-+@".contains(character))
        && name.len() <= MAX_NAME_BYTES
        && Key::parse(name).is_none()
        && !(cfg!(windows) && is_device(name))
}

/// Windows opens a device for these, whatever follows a dot.
fn is_device(name: &str) -> bool {
    let stem = name.split('.').next().unwrap_or_default().to_ascii_lowercase();
    matches!(
        stem.as_bytes(),
        b"con" | b"prn" | b"aux" | b"nul" | [b'c', b'o', b'm', b'0'..=b'9'] | [b'l', b'p', b't', b'0'..=b'9']
    )
}

impl Store {
    /// Fails unless `name` can be a pin's.
    pub fn check_pin_name(name: &str) -> Result<(), Error> {
        is_pin_name(name).then_some(()).ok_or_else(|| Error::BadPinName(name.to_owned()))
    }

    /// Where the pin with this name is, or would be.
    pub fn place_of_pin(&self, name: &str) -> Result<PathBuf, Error> {
        Store::check_pin_name(name).map(|()| self.path(PINS, name))
    }

    /// The file of a pin that exists. It is written only when the name moves to another entry.
    pub fn pin_path(&self, name: &str) -> Option<PathBuf> {
        self.place_of_pin(name).ok().filter(|path| path.is_file())
    }

    /// The bytes of a pin's file.
    pub fn file_of_pin(key: Key) -> Vec<u8> {
        format!("{key}\n").into()
    }

    /// The key in those, if it is whole.
    pub fn pin_in_file(bytes: &[u8]) -> Option<Key> {
        Key::parse(String::from_utf8_lossy(bytes).trim())
    }

    /// The key that is pinned as `name`, if any.
    pub fn pinned(&self, name: &str) -> Result<Option<Key>, Error> {
        let Some(path) = self.pin_path(name) else { return Ok(None) };
        let digits = match std::fs::read(&path).map_err(Error::io("read", &path)) {
            // It has just been unpinned.
            Err(error) if error.is_not_found() => return Ok(None),
            read => read?,
        };
        Store::pin_in_file(&digits).map(Some).ok_or_else(|| Fault::DamagedPin.at(&path))
    }

    /// The names of all pins, in order.
    pub fn pin_names(&self) -> Result<Vec<String>, Error> {
        Ok(self.list(PINS, |name| is_pin_name(name).then(|| name.to_owned()))?.into_keys().collect())
    }

    /// Gives an entry a name, which it takes from any other entry.
    pub fn pin(&self, name: &str, key: Key) -> Result<(), Error> {
        Store::check_pin_name(name)?;
        let _lock = self.lock()?;
        self.find(&key.to_string())?;
        self.write_pin(name, key)
    }

    /// The same for an entry that is at hand, which is put back if an eviction has just taken it.
    pub fn pin_entry(&self, name: &str, entry: &Entry) -> Result<(), Error> {
        Store::check_pin_name(name)?;
        let _lock = self.lock()?;
        self.write_entry(entry)?;
        self.write_pin(name, entry.key)
    }

    fn write_pin(&self, name: &str, key: Key) -> Result<(), Error> {
        if self.pinned(name).is_ok_and(|pinned| pinned == Some(key)) {
            return Ok(());
        }
        self.flush_entry(key)?;
        self.draft(PINS, name)?.durable().publish_bytes(&Store::file_of_pin(key))
    }

    /// A pinned entry may have no source to be baked from again, so it must outlast a power cut as its pin does.
    fn flush_entry(&self, key: Key) -> Result<(), Error> {
        let parts = self.part_keys(key).into_iter().flat_map(|keys| keys.portable);
        for path in parts.map(|part| self.part_path(part)).chain([self.entry_path(key)]) {
            // Outside Unix, only a file that is open for writing can be flushed.
            if let Ok(file) = File::options().read(true).write(!cfg!(unix)).open(&path) {
                platform::flush_to_disk(&file).map_err(Error::io("write", &path))?;
            }
        }
        [PARTS, ENTRIES].into_iter().for_each(|shelf| platform::flush_names(&self.folder(shelf)));
        Ok(())
    }

    /// Takes a name away. Its entry stays.
    pub fn unpin(&self, name: &str) -> Result<(), Error> {
        match is_pin_name(name) && self.remove(PINS, name)? {
            true => Ok(()),
            false => Err(Error::NoSuchPin { cache: self.root().into(), name: name.to_owned() }),
        }
    }
}
