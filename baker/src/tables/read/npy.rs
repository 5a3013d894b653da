//! Reads the rows of a numpy array, in either byte order and either memory order.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};

use npyz::{DType, Deserialize, NpyHeader, Order, TypeRead};

use super::Schema;
use super::input::Stream;
use crate::tables::error::Fault;

/// Rows decoded at a time: few enough to stay in the processor's cache.
const BLOCK_ROWS: u64 = 4096;

pub struct NpyReader {
    data: Data,
    schema: &'static Schema,
    element: Element,
    order: Order,
    rows: u64,
    columns: usize,
    next_row: u64,
}

enum Data {
    /// With the offset of its first element.
    File(File, u64),
    /// In C order, with how many bytes it has given.
    Stream(Stream, u64),
}

fn read_header(input: impl Read) -> Result<NpyHeader, Fault> {
    NpyHeader::from_reader(input).map_err(|error| Fault::NotNpy(error.to_string()))
}

impl NpyReader {
    pub fn of_file(mut file: File, schema: &'static Schema) -> Result<Self, Fault> {
        let header = read_header(&mut file)?;
        let start = file.stream_position()?;
        Self::new(&header, Data::File(file, start), schema)
    }

    pub fn of_stream(mut stream: Stream, schema: &'static Schema) -> Result<Self, Fault> {
        let header = read_header(&mut stream)?;
        if header.order() == Order::C {
            return Self::new(&header, Data::Stream(stream, 0), schema);
        }
        // No row is whole until the last column comes.
        let mut file = tempfile::tempfile()?;
        io::copy(&mut stream, &mut file)?;
        Self::new(&header, Data::File(file, 0), schema)
    }

    fn new(header: &NpyHeader, data: Data, schema: &'static Schema) -> Result<Self, Fault> {
        let dtype = header.dtype();
        let element = Element::of(&dtype).ok_or_else(|| Fault::ElementType(dtype.descr()))?;
        let fits = |columns: u64| usize::try_from(columns).is_ok_and(|columns| schema.fits_unnamed(columns));
        let (rows, columns) = match *header.shape() {
            // What numpy makes of an empty list, and of one row on its own.
            [0] => (0, schema.required.len()),
            [columns] if fits(columns) => (1, columns as usize),
            [rows, columns] if fits(columns) => (rows, columns as usize),
            _ => return Err(Fault::Shape { shape: header.shape().to_vec(), schema }),
        };

        let reader = Self { data, schema, element, order: header.order(), rows, columns, next_row: 0 };
        if let Data::File(file, start) = &reader.data {
            reader.check_length(file.metadata()?.len().saturating_sub(*start))?;
        }
        Ok(reader)
    }

    fn check_length(&self, found: u64) -> Result<(), Fault> {
        let promised = u128::from(self.rows) * (self.columns * self.element.size) as u128;
        if u128::from(found) == promised { Ok(()) } else { Err(Fault::Length { found, promised }) }
    }

    pub fn is_f32(&self) -> bool {
        self.element.is_f32
    }

    pub fn rows(&self) -> u64 {
        self.rows
    }

    pub fn read(&mut self, at_most: usize, mut visit: impl FnMut(&[f64])) -> Result<(), Fault> {
        let end = self.rows.min(self.next_row.saturating_add(at_most as u64));
        let mut row = self.schema.default_row();
        let mut block = Vec::new();
        while self.next_row < end {
            let count = BLOCK_ROWS.min(end - self.next_row) as usize;
            let (row_stride, column_stride) = self.read_block(count, &mut block)?;
            for index in 0..count {
                for (column, value) in row[..self.columns].iter_mut().enumerate() {
                    *value = block[index * row_stride + column * column_stride];
                }
                visit(&row);
            }
            self.next_row += count as u64;
        }
        if let Data::Stream(stream, given) = &mut self.data
            && end == self.rows
        {
            let found = *given + io::copy(stream, &mut io::sink())?;
            self.check_length(found)?;
        }
        Ok(())
    }

    /// Fills `block` with the next `count` rows in the file's order, and returns its row and column strides.
    fn read_block(&mut self, count: usize, block: &mut Vec<f64>) -> Result<(usize, usize), Fault> {
        block.clear();
        match self.order {
            Order::C => {
                self.append_elements(self.next_row * self.columns as u64, count * self.columns, block)?;
                Ok((self.columns, 1))
            }
            Order::Fortran => {
                for column in 0..self.columns as u64 {
                    self.append_elements(column * self.rows + self.next_row, count, block)?;
                }
                Ok((1, count))
            }
        }
    }

    fn append_elements(&mut self, first: u64, count: usize, values: &mut Vec<f64>) -> Result<(), Fault> {
        let length = count * self.element.size;
        let mut bytes = Vec::with_capacity(length);
        match &mut self.data {
            Data::File(file, start) => {
                bytes.resize(length, 0);
                file.seek(SeekFrom::Start(*start + first * self.element.size as u64))?;
                file.read_exact(&mut bytes)?;
            }
            Data::Stream(stream, given) => {
                *given += stream.take(length as u64).read_to_end(&mut bytes)? as u64;
                if bytes.len() < length {
                    let found = *given;
                    return self.check_length(found);
                }
            }
        }
        Ok((self.element.decode)(&bytes, values)?)
    }
}

/// A type of number that an array may hold.
struct Element {
    size: usize,
    is_f32: bool,
    decode: Box<Decode>,
}

type Decode = dyn Fn(&[u8], &mut Vec<f64>) -> io::Result<()> + Send;

impl Element {
    /// Integers count too: numpy picks them for rays typed without a decimal point.
    fn of(dtype: &DType) -> Option<Self> {
        Self::widened::<f32>(dtype, f64::from)
            .map(|element| Self { is_f32: true, ..element })
            .or_else(|| Self::widened::<f64>(dtype, f64::from))
            .or_else(|| Self::widened::<i32>(dtype, f64::from))
            .or_else(|| Self::widened::<i64>(dtype, |whole| whole as f64))
    }

    fn widened<T>(dtype: &DType, widen: impl Fn(T) -> f64 + Send + 'static) -> Option<Self>
    where
        T: Deserialize<TypeReader: Send + 'static>,
    {
        let reader = T::reader(dtype).ok()?;
        let decode = move |bytes: &[u8], values: &mut Vec<f64>| {
            for element in bytes.chunks_exact(size_of::<T>()) {
                values.push(widen(reader.read_one(element)?));
            }
            Ok(())
        };
        Some(Self { size: size_of::<T>(), is_f32: false, decode: Box::new(decode) })
    }
}
