// At its peak it holds 16 MB of boxed nodes and 32 MB of points in a vector.
mod opaque;
use opaque::black_box;

struct Node(#[allow(dead_code)] [u64; 20]);

#[derive(Clone)]
struct Point(#[allow(dead_code)] [f64; 2]);

fn main() {
    let nodes: Vec<Box<Node>> = (0..100_000).map(|i| Box::new(Node([i; 20]))).collect();
    let points = vec![Point([1.0; 2]); 2_000_000];
    black_box((&nodes, &points));
}
