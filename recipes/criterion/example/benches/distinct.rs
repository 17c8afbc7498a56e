use criterion::{criterion_group, criterion_main, Criterion};
use std::hint::black_box;

fn distinct(c: &mut Criterion) {
    for size in [200, 500] {
        let sample: Vec<String> = (0..size).map(|i| format!("word{i}")).collect();
        c.bench_function(&format!("{size} words"), |b| {
            b.iter(|| words::distinct(black_box(&sample)))
        });
    }
}

criterion_group!(benches, distinct);
criterion_main!(benches);
