//! Answers for rays on the GPU, in memory from their own library.

use std::ptr;

use pyo3::exceptions::PyMemoryError;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};
use raykiln_loader::{DeviceQuery, Field, Kind, Scalar, Tracer};

use super::question::{Column, dtype_of};
use super::strides::Batch;
use super::{Answer, Library, Question, Rays};
use crate::error::from_loader;

/// As CUDA aligns its own allocations.
const ARRAY_ALIGNMENT: usize = 256;

fn place_in_hit(field: Field) -> Option<usize> {
    Field::Hit.columns().iter().position(|&(name, _)| name == field.name())
}

/// The fields that the kernel writes. Rays finish in no order, so a whole hit is sooner written than its five parts.
fn stored(columns: &[Column]) -> Vec<Field> {
    let fields = || columns.iter().map(|column| column.field);
    if fields().filter_map(place_in_hit).count() < Field::Hit.columns().len() {
        return fields().collect();
    }
    [Field::Hit].into_iter().chain(fields().filter(|&field| place_in_hit(field).is_none())).collect()
}

/// One allocation for several arrays. An idle GPU waits for all that precedes a launch, so they are made after it.
struct Block {
    memory: Py<PyAny>,
    address: u64,
    /// Where each array begins.
    offsets: Vec<usize>,
}

impl Block {
    /// With `count` elements of each size.
    fn new(library: &Bound<PyAny>, count: usize, sizes: impl Iterator<Item = usize>) -> PyResult<Block> {
        let too_large = || PyMemoryError::new_err("the results do not fit in memory; ask for fewer at once");
        let (mut offsets, mut end) = (Vec::new(), 0usize);
        for size in sizes {
            offsets.push(end);
            // Even an empty array has an address, since a null one asks for nothing.
            let bytes = count.max(1).checked_mul(size).and_then(|bytes| bytes.checked_add(end));
            let bytes = bytes.filter(|&bytes| bytes < 1 << 62).ok_or_else(too_large)?;
            end = bytes.next_multiple_of(ARRAY_ALIGNMENT);
        }
        let (memory, address) = library.call_method1(intern!(library.py(), "block"), (end,))?.extract()?;
        Ok(Block { memory, address, offsets })
    }

    fn of_columns(library: &Bound<PyAny>, count: usize, columns: &[Column]) -> PyResult<Block> {
        Block::new(library, count, stored(columns).into_iter().map(Field::bytes))
    }

    fn addresses(&self, columns: &[Column]) -> Vec<(Field, u64)> {
        stored(columns)
            .into_iter()
            .zip(self.offsets.iter().map(|&offset| self.address + offset as u64))
            .collect()
    }

    fn array<'py>(
        &self,
        library: &Bound<'py, PyAny>,
        index: usize,
        shape: &[usize],
        dtype: &Bound<'py, PyAny>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let (py, offset) = (library.py(), self.offsets[index]);
        library.call_method1(intern!(py, "view"), (&self.memory, offset, PyTuple::new(py, shape)?, dtype))
    }

    fn answer<'py>(
        &self,
        library: &Bound<'py, PyAny>,
        columns: &[Column],
        shape: &[usize],
        splits: Option<Bound<'py, PyAny>>,
    ) -> PyResult<Answer<'py>> {
        let (py, arrays) = (library.py(), PyDict::new(library.py()));
        let (stored, of_hits) = (stored(columns), [shape, &[Field::Hit.columns().len()]].concat());
        for column in columns {
            let dtype = column.dtype.bind(py);
            let array = match stored.iter().position(|&field| field == column.field) {
                Some(index) => self.array(library, index, &column.shape(shape), dtype)?,
                None => self
                    .array(library, 0, &of_hits, dtype)?
                    .get_item((py.Ellipsis(), place_in_hit(column.field)))?,
            };
            arrays.set_item(&column.name, array)?;
        }
        Ok(Answer(arrays, PyTuple::new(py, shape)?, splits, 0))
    }
}

/// Queues the query on `stream`, which is the library's current one. Only all hits are waited for.
pub fn answer_on_gpu<'py>(
    library: &Library<'py>,
    tracer: &Tracer,
    question: &Question,
    rays: &Rays<'py>,
    (stream, counter): (usize, u64),
) -> PyResult<Answer<'py>> {
    let (library, kind, columns) = (&library.object, question.kind, question.columns(rays.is_f64));
    let batch = Batch::whole(&rays.shape);
    let query = match rays.whole_rays(&batch) {
        Some(address) if rays.is_f64 => DeviceQuery::new(kind, address, batch.count).in_f64(),
        Some(address) => DeviceQuery::new(kind, address, batch.count),
        None => DeviceQuery::of_arrays(kind, rays.arrays(&batch, |address, _| address)),
    };
    let query = query.count_invalid_rays(counter);
    if kind == Kind::All {
        return all_hits(library, tracer, (query, batch.count), columns, stream);
    }

    let block = Block::of_columns(library, batch.count.saturating_mul(kind.places()), columns)?;
    let query = block.addresses(columns).into_iter().fold(query, |query, (field, at)| query.field(field, at));
    // SAFETY: the arrays are on this GPU and of these sizes, and their library frees them in the stream's order.
    let enqueue = || unsafe { tracer.enqueue(query, ptr::with_exposed_provenance_mut(stream)) };
    library.py().detach(enqueue).map_err(from_loader)?;
    block.answer(library, columns, &question.shape(&rays.shape), None)
}

fn all_hits<'py>(
    library: &Bound<'py, PyAny>,
    tracer: &Tracer,
    (query, count): (DeviceQuery, usize),
    columns: &[Column],
    stream: usize,
) -> PyResult<Answer<'py>> {
    let splits = Block::new(library, count + 1, [Scalar::Long.bytes()].into_iter())?;
    let (py, shared, mut block) = (library.py(), library.as_unbound(), None);
    let room = |total| {
        let made = block.insert(Python::attach(|py| Block::of_columns(shared.bind(py), total, columns)));
        made.as_ref().map_or(Vec::new(), |block| block.addresses(columns))
    };
    // SAFETY: as for any other query.
    let list = || unsafe {
        tracer.all_hits_on_gpu(query, splits.address, ptr::with_exposed_provenance_mut(stream), room)
    };
    let total = py.detach(list).map_err(from_loader)?;
    let block = block.unwrap_or_else(|| Block::of_columns(library, total, columns))?;
    let splits = splits.array(library, 0, &[count + 1], &dtype_of(py, Scalar::Long)?)?;
    block.answer(library, columns, &[total], Some(splits))
}
