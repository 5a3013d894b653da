//! Rays that are already on the GPU, in the application's own context.

use std::ptr::null_mut;

use cudarc::driver::sys;
use raykiln_kernels::cuda::{Buffer, Context, Device, Stream};
use raykiln_loader::{Backend, DeviceQuery, Error, Ray, Tracer};
use raykiln_tests::Answers;

use crate::{example, share_gpu};

fn current_context() -> sys::CUcontext {
    let mut context = null_mut();
    // SAFETY: the driver has started, and writes one handle.
    unsafe { sys::cuCtxGetCurrent(&mut context) }.result().unwrap();
    context
}

/// Queues both kinds of query before it waits for either.
fn answers_on(stream: &Stream, tracer: &Tracer, rays: &[Ray]) -> Answers {
    let (context, count) = (stream.context(), rays.len());
    let (rays, invalid_rays) =
        (Buffer::from_slice(stream, rays).unwrap(), Buffer::from_slice(stream, &[0]).unwrap());
    let (hits, normals) = (Buffer::new(context, count).unwrap(), Buffer::new(context, count).unwrap());
    let occluded = Buffer::from_slice(stream, &vec![7u8; count]).unwrap();
    let closest = DeviceQuery::closest_hits(rays.address(), hits.address(), count).normals(normals.address());
    let occlusion = DeviceQuery::occlusion(rays.address(), occluded.address(), count);
    for query in [closest.count_invalid_rays(invalid_rays.address()), occlusion] {
        // SAFETY: the buffers and the stream are of the tracer's context, and the reads below wait.
        unsafe { tracer.enqueue(query, stream.handle()) }.unwrap();
    }
    let flag = |byte: u8| bool::try_from(byte).unwrap();
    Answers {
        hits: hits.read_vec(stream, count).unwrap(),
        normals: normals.read_vec(stream, count).unwrap(),
        occluded: occluded.read_vec(stream, count).unwrap().into_iter().map(flag).collect(),
        invalid_rays: invalid_rays.read_vec(stream, 1).unwrap()[0],
    }
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn the_callers_context_and_streams_are_used_and_left_as_they_were() {
    let (_gpu, (bundle, rays, expected)) = (share_gpu(), example(Backend::Cuda, 100_000));
    let mut handle = null_mut();
    // SAFETY: the bake has started the driver, which writes one handle.
    unsafe { sys::cuCtxCreate_v2(&mut handle, 0, 0) }.result().unwrap();
    {
        // SAFETY: the context is destroyed only after this block.
        let (context, builder) =
            unsafe { (Context::borrowed(handle.cast()).unwrap(), Tracer::builder().context(handle.cast())) };
        let tracer = builder.backend(Backend::Cuda).build(&bundle).unwrap();
        // SAFETY: null is the default stream.
        let default_stream = unsafe { Stream::borrowed(&context, null_mut()) };
        answers_on(&default_stream, &tracer, &rays).assert_identical(&expected);
        std::thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| {
                    answers_on(&Stream::new(&context).unwrap(), &tracer, &rays).assert_identical(&expected);
                    assert!(current_context().is_null());
                });
            }
        });
    }
    assert_eq!(current_context(), handle);
    // SAFETY: nothing that was made in it is left.
    unsafe { sys::cuCtxDestroy_v2(handle) }.result().unwrap();
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn any_number_of_streams_and_threads_may_have_work_queued() {
    let (_gpu, (bundle, rays, expected)) = (share_gpu(), example(Backend::Cuda, 100_000));
    let tracer = Tracer::builder().backend(Backend::Cuda).build(&bundle).unwrap();
    let context = Context::primary(Device::open(0).unwrap()).unwrap();
    let streams = Vec::from_iter((0..100).map(|_| Stream::new(&context).unwrap()));
    let (count, rays) = (rays.len(), Buffer::from_slice(&streams[0], &rays).unwrap());
    let outputs = [(); 2].map(|()| {
        streams
            .iter()
            .map(|stream| Buffer::from_slice(stream, &vec![7u8; count]).unwrap())
            .collect::<Vec<_>>()
    });
    std::thread::scope(|scope| {
        for own in &outputs {
            scope.spawn(|| {
                for (stream, flags) in streams.iter().zip(own.iter()) {
                    let query = DeviceQuery::occlusion(rays.address(), flags.address(), count);
                    // SAFETY: the buffers and the stream are of the tracer's context, and the reads below wait.
                    unsafe { tracer.enqueue(query, stream.handle()) }.unwrap();
                }
            });
        }
    });
    for (stream, flags) in outputs.iter().flat_map(|own| streams.iter().zip(own)) {
        assert!(
            flags
                .read_vec(stream, count)
                .unwrap()
                .into_iter()
                .eq(expected.occluded.iter().map(|&flag| u8::from(flag)))
        );
    }
}

#[test]
fn a_tracer_on_the_cpu_refuses_them() {
    let tracer = Tracer::builder().backend(Backend::Cpu).build(&example(Backend::Cpu, 0).0).unwrap();
    // SAFETY: the query has no rays.
    let refusal = unsafe { tracer.enqueue(DeviceQuery::occlusion(0, 0, 0), null_mut()) };
    assert!(matches!(refusal, Err(Error::BadQuery(_))));
}
