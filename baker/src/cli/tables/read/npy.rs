//! Reads a numpy array of any type, in either byte order, from a file or a pipe.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};

use npyz::{DType, Endianness, NpyHeader, Order, TypeChar};

use crate::cli::tables::error::Fault;

/// A number of any type.
#[derive(Clone, Copy, Debug)]
pub enum AnyNumber {
    /// An integer, or a boolean as 0 or 1.
    Whole(i128),
    Real(f64),
}

impl AnyNumber {
    pub fn real(self) -> f64 {
        match self {
            AnyNumber::Whole(whole) => whole as f64,
            AnyNumber::Real(real) => real,
        }
    }
}

pub struct NpyFile {
    pub dtype: DType,
    pub shape: Vec<u64>,
    pub is_fortran: bool,
    /// Of an element; zero where that has none.
    pub size: usize,
    data: Data,
}

enum Data {
    /// With the offset of its first element.
    File(File, u64),
    /// In C order, with how many bytes it has given.
    Stream(Box<dyn Read + Send>, u64),
}

/// The limit of `numpy.load`.
const MAX_HEADER_BYTES: u64 = 10_000;
/// A plain array's header opens two. Parsing takes several times as long for each that is nested.
const MAX_BRACKETS: usize = 5;

fn read_header(mut input: impl Read) -> Result<NpyHeader, Fault> {
    let mut header = Vec::new();
    input.by_ref().take(12).read_to_end(&mut header)?;
    let rest = match *header.strip_prefix(b"\x93NUMPY").unwrap_or_default() {
        [1, _, a, b, _, _] => u16::from_le_bytes([a, b]).saturating_sub(2).into(),
        [2 | 3, _, a, b, c, d] => u32::from_le_bytes([a, b, c, d]).into(),
        _ => 0,
    };
    if rest > MAX_HEADER_BYTES {
        return Err(Fault::NotNpy(format!("its header is over the limit of {MAX_HEADER_BYTES} bytes")));
    }
    input.take(rest).read_to_end(&mut header)?;
    if header.iter().skip(10).filter(|byte| b"{[(".contains(byte)).count() > MAX_BRACKETS {
        return Err(Fault::NotPlain);
    }
    NpyHeader::from_reader(&header[..]).map_err(|error| Fault::NotNpy(error.to_string()))
}

impl NpyFile {
    pub fn of_file(mut file: File) -> Result<Self, Fault> {
        let header = read_header(&mut file)?;
        let start = file.stream_position()?;
        Ok(Self::new(&header, Data::File(file, start)))
    }

    pub fn of_stream(mut stream: impl Read + Send + 'static) -> Result<Self, Fault> {
        let header = read_header(&mut stream)?;
        if header.order() == Order::C {
            return Ok(Self::new(&header, Data::Stream(Box::new(stream), 0)));
        }
        // No row is whole until the last column comes.
        let mut file = tempfile::tempfile()?;
        io::copy(&mut stream, &mut file)?;
        Ok(Self::new(&header, Data::File(file, 0)))
    }

    fn new(header: &NpyHeader, data: Data) -> Self {
        let (dtype, is_fortran) = (header.dtype(), header.order() == Order::Fortran);
        Self { size: dtype.num_bytes().unwrap_or(0), dtype, shape: header.shape().to_vec(), is_fortran, data }
    }

    /// Fails unless there is as much data as the header promises. A pipe tells only once it `is_read`.
    pub fn check_length(&mut self, is_read: bool) -> Result<(), Fault> {
        let found = match &mut self.data {
            Data::File(file, start) => file.metadata()?.len().saturating_sub(*start),
            Data::Stream(stream, given) if is_read => *given + io::copy(stream, &mut io::sink())?,
            Data::Stream(..) => return Ok(()),
        };
        let promised =
            self.shape.iter().fold(self.size as u128, |bytes, &length| bytes.saturating_mul(length.into()));
        if u128::from(found) == promised { Ok(()) } else { Err(Fault::Length { found, promised }) }
    }

    /// The bytes of `count` elements, or of all that are left. A pipe must be read in order.
    pub fn read(&mut self, first: u64, count: u64) -> Result<Vec<u8>, Fault> {
        let length = count.saturating_mul(self.size as u64);
        let mut bytes = Vec::with_capacity(length.min(1 << 20) as usize);
        match &mut self.data {
            Data::File(file, start) => {
                file.seek(SeekFrom::Start(*start + first * self.size as u64))?;
                file.take(length).read_to_end(&mut bytes)?;
            }
            Data::Stream(stream, given) => *given += stream.take(length).read_to_end(&mut bytes)? as u64,
        }
        if (bytes.len() as u64) < length {
            self.check_length(true)?;
        }
        Ok(bytes)
    }

    /// The sort and size of its numbers. A complex one counts as two.
    pub fn number(&self) -> Option<(TypeChar, usize)> {
        let DType::Plain(plain) = &self.dtype else { return None };
        Some(match plain.type_char() {
            TypeChar::Complex => (TypeChar::Float, self.size / 2),
            sort => (sort, self.size),
        })
    }

    /// Visits the numbers among `bytes`. `None` where they are of a type that Rust lacks, or `visit` refuses one.
    pub fn decode(&self, bytes: &[u8], mut visit: impl FnMut(AnyNumber) -> Option<()>) -> Option<()> {
        let is_big = matches!(&self.dtype, DType::Plain(plain) if plain.endianness() == Endianness::Big);
        macro_rules! each {
            ($type:ty, $sort:ident) => {
                bytes.as_chunks().0.iter().try_for_each(|&it| {
                    let number = if is_big { <$type>::from_be_bytes(it) } else { <$type>::from_le_bytes(it) };
                    visit(AnyNumber::$sort(number.into()))
                })
            };
        }
        match self.number()? {
            (TypeChar::Float, 4) => each!(f32, Real),
            (TypeChar::Float, 8) => each!(f64, Real),
            (TypeChar::Int, 1) => each!(i8, Whole),
            (TypeChar::Int, 2) => each!(i16, Whole),
            (TypeChar::Int, 4) => each!(i32, Whole),
            (TypeChar::Int, 8) => each!(i64, Whole),
            (TypeChar::Uint | TypeChar::Bool, 1) => each!(u8, Whole),
            (TypeChar::Uint, 2) => each!(u16, Whole),
            (TypeChar::Uint, 4) => each!(u32, Whole),
            (TypeChar::Uint, 8) => each!(u64, Whole),
            _ => None,
        }
    }
}
