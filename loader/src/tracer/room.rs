//! Memory for results, of which broadcasting can ask for more than there is.

use bytemuck::Zeroable;
use bytemuck::allocation::try_zeroed_vec;

use crate::Error;

pub fn room<T: Zeroable>(count: usize) -> Result<Vec<T>, Error> {
    try_zeroed_vec(count).map_err(|()| Error::BadQuery(format!("there is no memory for {count} results")))
}
